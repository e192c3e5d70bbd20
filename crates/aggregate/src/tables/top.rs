//! `top`: the costliest files, commands, MCP servers and single results, and where to find each.

use weighbridge_record::call::mcp_server;

use super::{Data, TOP_ROWS};
use crate::groups::{self, Group, key_of};
use crate::table::{Builder, Cell, Table};
use crate::tally::{Count, Example, OTHER};

pub const FIELDS: [&str; 4] = ["tool", "family", "command", "target"];

struct Row<'a> {
    what: &'static str,
    name: String,
    group: Group<'a>,
}

fn file(cell: &Group) -> Option<String> {
    let is_file = matches!(&*cell.text(1)?, "read" | "edit") && cell.text(3) != cell.text(2);
    cell.text(3).filter(|_| is_file).map(|path| key_of(&path))
}

fn command(cell: &Group) -> Option<String> {
    cell.text(2).map(|command| key_of(&command))
}

fn server(cell: &Group) -> Option<String> {
    mcp_server(&cell.text(0)?).map(key_of)
}

fn single_results<'a>(data: Data<'a>, cells: &[Group<'a>]) -> Vec<Row<'a>> {
    let mut rest = Group::default();
    for cell in cells.iter().filter(|cell| cell.value(0).is_some()) {
        let sums = rest.sums.to_mut();
        sums.usd += cell.sums.result_usd;
        sums[Count::Calls] += cell.sums[Count::Calls];
        sums[Count::Chars] = sums[Count::Chars].saturating_add(cell.sums[Count::ResultChars]);
    }
    let mut rows = Vec::new();
    for example in &data.now.costliest.list {
        let mut group = Group::default();
        let (sums, left) = (group.sums.to_mut(), rest.sums.to_mut());
        (sums[Count::Calls], sums[Count::Chars], sums.usd) = (1, example.chars, example.usd);
        left.usd = left.usd - example.usd;
        [Count::Calls, Count::Chars]
            .into_iter()
            .for_each(|count| left[count] = left[count].saturating_sub(sums[count]));
        group.example = Some(example);
        rows.push(Row { what: "result", name: example.name.clone(), group });
    }
    rows.extend((rest.sums[Count::Calls] > 0).then(|| Row {
        what: "result",
        name: OTHER.into(),
        group: rest,
    }));
    for row in &mut rows {
        row.group.is_unique = true;
        row.group.sums.to_mut().extras_mut().unpriced.clone_from(&data.total().extras().unpriced);
    }
    rows
}

pub fn table(data: Data) -> Table {
    let data = data.comparable_on(&FIELDS);
    let cells = groups::by(&FIELDS, data.now, data.before);
    let mut rows = Vec::new();
    for (what, key) in [("file", file as fn(&Group) -> _), ("command", command), ("server", server)] {
        let mut offenders = groups::regroup(cells.iter().cloned(), key);
        groups::arrange(&mut offenders, &[what], data.options, data.options.limit.or(Some(TOP_ROWS)));
        rows.extend(offenders.into_iter().map(|group| Row {
            what,
            name: group.text(0).unwrap_or_default().into(),
            group,
        }));
    }
    if !data.now.has_rows {
        rows.extend(single_results(data, &cells));
    }
    let mut table = Builder::<Row>::new("top", "Top offenders", rows);
    table.text("what", "what", |row| Cell::text(row.what));
    table.text("name", "name", |row| Cell::text(&row.name));
    table.number("calls", "calls", |row| Cell::Count(row.group.sums[Count::Calls]));
    data.cost_columns(&mut table, |row| &row.group);
    let title = if data.total().priced().is_none() { "characters" } else { "" };
    table.number("chars", title, |row| Cell::Count(row.group.sums[Count::Chars]));
    let of = |part: fn(&Example) -> &str| move |row: &Row| Cell::text(row.group.example.map_or("", part));
    table.text("", "day", of(|example| &example.day));
    table.text(
        "",
        "session",
        of(|example| match example.session.len() {
            // A UUID's first part is enough for --session.
            36 => &example.session[..example.session.floor_char_boundary(8)],
            _ => &example.session,
        }),
    );
    table.text("project", "", of(|example| &example.project));
    table.text("session", "", of(|example| &example.session));
    table.text("subagent", "", of(|example| &example.subagent));
    table.text("ts", "", of(|example| &example.ts));
    table.text("id", "", of(|example| &example.id));
    table.table.notes.push(
        "Day and session are those of the costliest result; `pair --session ID` prints its records.".into(),
    );
    table.table
}
