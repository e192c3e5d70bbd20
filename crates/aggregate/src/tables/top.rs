//! `top`: the costliest files, commands, MCP servers and single results, and where to find each.

use weighbridge_record::Stage;
use weighbridge_record::session::short_id;

use super::data::Data;
use super::spec::{Need, Sorting, Spec};
use crate::groups::{self, Group};
use crate::key::{CallKey, Key, OTHER};
use crate::sums::{Count, Sums};
use crate::table::{Builder, Cell, Table};
use crate::tally::Example;
use crate::tally::visits::whole_path;

/// Offenders of each sort, unless `--limit` says otherwise.
const ROWS: usize = 5;

/// The table's entry in the list.
pub const SPEC: Spec = Spec {
    sorting: Sorting::ByContent,
    ..Spec::new(
        "top",
        &[
            Need::Stage(Stage::Classify),
            Need::Fields(&CallKey::FIELDS),
            Need::FieldsIfKept(&[CallKey::FOLDER]),
            Need::Examples(ROWS),
        ],
        table,
    )
};

/// A sort of thing that can be costly.
#[derive(Clone, Copy)]
enum Offender {
    File,
    Command,
    Server,
    Result,
}

impl Offender {
    fn name(self) -> &'static str {
        match self {
            Offender::File => "file",
            Offender::Command => "command",
            Offender::Server => "server",
            Offender::Result => "result",
        }
    }

    /// The offender of this sort that the calls with `key` count towards.
    fn key_for(self, key: CallKey) -> Option<Key<'static>> {
        match self {
            // Where a shell call's file is not known, its target is its command.
            Offender::File if CallKey::touches_file(key.family.as_deref()) && key.target != key.command => {
                Some(Key::of_name(&whole_path(key.target.as_deref()?, key.folder.as_deref())))
            }
            Offender::Command => key.command.as_deref().map(Key::of_name),
            Offender::File | Offender::Server | Offender::Result => None,
        }
    }
}

struct Row<'a> {
    what: Offender,
    name: String,
    group: Group<'a>,
}

/// The costliest single results, and a row for all the others.
fn single_results<'a>(data: Data<'a>, groups: &[Group<'a>]) -> Vec<Row<'a>> {
    let row = |name: &str, mut sums: Sums, example| {
        // With these, a result that has no price shows no cost, and not $0.
        sums.named_mut().unpriced.clone_from(&data.total().named().unpriced);
        let group = Group { sums: sums.into(), example, is_unique: true, ..Group::default() };
        Row { what: Offender::Result, name: name.into(), group }
    };
    let mut rest = Sums::default();
    for calls in groups.iter().filter(|group| CallKey::of(&group.key).tool.is_some()) {
        rest.usd += calls.sums.result_usd;
        rest[Count::Calls] += calls.sums[Count::Calls];
        rest[Count::Chars] = rest[Count::Chars].saturating_add(calls.sums[Count::ResultChars]);
    }
    let mut rows = Vec::new();
    for example in data.now.examples.iter().flat_map(|examples| &examples.costliest) {
        let mut sums = Sums::default();
        sums.usd = example.usd;
        sums[Count::Calls] = 1;
        sums[Count::Chars] = example.chars;
        rows.push(row(&example.name, sums, Some(example)));
        rest.usd = rest.usd - example.usd;
        rest[Count::Calls] = rest[Count::Calls].saturating_sub(1);
        rest[Count::Chars] = rest[Count::Chars].saturating_sub(example.chars);
    }
    if rest[Count::Calls] > 0 {
        rows.push(row(OTHER, rest, None));
    }
    rows
}

/// Each MCP server's calls, with what it costs by being there. None, if saved rows do not tell that.
fn servers(data: Data<'_>) -> Vec<Group<'_>> {
    if !data.now.can_group_on("server") {
        return Vec::new();
    }
    let before = data.comparable_on(&["server"]).before;
    let mut servers = groups::by(&["server"], data.now, before);
    servers.retain(|server| server.key.name().is_some());
    for server in &mut servers {
        server.is_unique = before.is_none();
    }
    servers
}

/// `data` without an earlier period whose files and commands are not known.
pub fn comparable(data: Data) -> Data {
    data.comparable_on(&CallKey::FIELDS)
}

/// The groups of calls. Rows that were saved without `project` leave both periods' paths as they were written.
fn calls(data: Data<'_>) -> Vec<Group<'_>> {
    let mut fields = CallKey::FIELDS.to_vec();
    if [Some(data.now), data.before].into_iter().flatten().all(|tally| tally.can_group_on(CallKey::FOLDER)) {
        fields.push(CallKey::FOLDER);
    }
    groups::by(&fields, data.now, data.before)
}

/// The calls that read or edited a file, added up by file.
pub fn files(data: Data<'_>) -> Vec<Group<'_>> {
    groups::regroup(calls(data), |key| Offender::File.key_for(CallKey::of(key)))
}

fn table(data: Data) -> Table {
    let data = comparable(data);
    let groups = calls(data);
    let mut rows = Vec::new();
    for what in [Offender::File, Offender::Command, Offender::Server] {
        let mut offenders = match what {
            Offender::Server => servers(data),
            _ => groups::regroup(groups.iter().cloned(), |key| what.key_for(CallKey::of(key))),
        };
        data.settings.order.arrange(&mut offenders, &[what.name()], data.settings.limit.or(Some(ROWS)));
        rows.extend(offenders.into_iter().map(|group| Row { what, name: group.name(), group }));
    }
    if !data.now.has_rows {
        rows.extend(single_results(data, &groups));
    }
    let mut table = Builder::<Row>::new(SPEC.name, "Top offenders", rows);
    table.text("what", "what", |row| Cell::text(row.what.name()));
    table.text("name", "name", |row| Cell::text(&row.name));
    table.number("calls", "calls", |row| Cell::Count(row.group.sums[Count::Calls]));
    data.cost_columns(&mut table, |row| &row.group);
    let title = if data.total().priced().is_none() { "characters" } else { "" };
    table.number("chars", title, |row| Cell::Count(row.group.sums[Count::Chars]));
    let of = |part: fn(&Example) -> &str| move |row: &Row| Cell::text(row.group.example.map_or("", part));
    table.text("", "day", of(|example| &example.day));
    table.text("", "session", of(|example| short_id(&example.session, &[])));
    table.text("project", "", of(|example| &example.project));
    table.text("session", "", of(|example| &example.session));
    table.text("subagent", "", of(|example| &example.subagent));
    table.text("ts", "", of(|example| &example.ts));
    table.text("id", "", of(|example| &example.id));
    table.note("Day and session are those of the costliest result; `pair --session ID` prints its records.");
    table.finish()
}
