//! `tools`: where the bill and the characters go. A tool's row is its results; its inputs are in a row of
//! their own, and so is each other kind of content.

use weighbridge_record::{Kind, Usd};

use super::Data;
use crate::groups::{self, Group, Held, key_of};
use crate::table::{Builder, Cell, Table, percent, share};
use crate::tally::{Count, Metric, Sums, Tally};

/// The whole report lists this many tools to people.
const SHOWN: usize = 12;

struct Row<'a> {
    name: String,
    kind: String,
    group: Group<'a>,
    /// The cost of a tool's results and inputs together.
    with_inputs: Option<Usd>,
}

fn results_of(sums: &Sums) -> Sums {
    let mut results = sums.clone();
    (results[Count::Chars], results.usd) = (sums[Count::ResultChars], sums.result_usd);
    results
}

fn inputs_of(sums: &Sums) -> Sums {
    let mut inputs = sums.clone();
    (inputs[Count::Chars], inputs.usd) =
        (sums[Count::Chars].saturating_sub(sums[Count::ResultChars]), sums.usd - sums.result_usd);
    (inputs[Count::ResultChars], inputs[Count::Lines]) = (0, 0);
    inputs
}

fn part<'a>(group: &Group<'a>, of: fn(&Sums) -> Sums) -> Group<'a> {
    let mut part = group.clone();
    (part.sums, part.before) =
        (Held::Own(of(&group.sums).into()), group.before.as_ref().map(|sums| Held::Own(of(sums).into())));
    part
}

/// What a kind of record is called in a report.
pub fn kind_name(kind: &str) -> &str {
    match kind {
        "call" => "tool calls",
        "prompt" => "prompts",
        "reply" => "replies",
        "summary" => "summaries",
        other => other,
    }
}

/// Of a group on tool and kind.
fn is_call(cell: &Group) -> bool {
    !cell.is_rest() && (cell.value(0).is_some() || cell.text(1).is_some_and(|kind| kind == Kind::Call.name()))
}

/// `Tool results are 30% of the bill and 50% of all characters`.
pub fn share_of_results(tally: &Tally) -> String {
    let usd: Usd = groups::by(&["tool", "kind"], tally, None)
        .iter()
        .filter(|cell| is_call(cell))
        .map(|cell| cell.sums.result_usd)
        .sum();
    let of_bill =
        share(usd.dollars(), tally.total.usd.dollars()).map(|it| format!("{} of the bill and ", percent(it)));
    let of_chars =
        share(tally.total[Count::ResultChars] as f64, tally.total[Count::Chars] as f64).unwrap_or(0.0);
    format!("Tool results are {}{} of all characters", of_bill.unwrap_or_default(), percent(of_chars))
}

pub fn table(data: Data) -> Table {
    let options = data.options;
    let data = data.comparable_on(&["tool"]);
    let has_kinds = data.before.into_iter().chain([data.now]).all(|tally| tally.lacks("kind").is_none());
    let cells = groups::by(&["tool", "kind"], data.now, data.before);
    let (calls, others): (Vec<_>, Vec<_>) = cells.into_iter().partition(is_call);
    let tools = groups::regroup(calls, |cell| Some(key_of(&cell.text(0).unwrap_or("unknown".into()))));
    let mut all_calls = Group::default();
    tools.iter().for_each(|tool| all_calls.absorb(tool));

    let mut results: Vec<Group> = tools.iter().map(|tool| part(tool, results_of)).collect();
    let is_brief = options.is_whole_report() && options.format.is_for_people();
    groups::arrange(&mut results, &["tool"], options, options.limit.or(is_brief.then_some(SHOWN)));
    let wholes: foldhash::HashMap<_, _> =
        tools.iter().map(|tool| (tool.text(0), tool.sums.priced())).collect();
    let (mut rows, mut listed) = (Vec::new(), Usd::ZERO);
    for group in results {
        let rest = all_calls.sums.priced().map(|usd| usd - listed);
        let with_inputs = if group.is_rest() {
            rest
        } else {
            wholes.get(&group.text(0).map(|name| name.into_owned().into())).copied().flatten()
        };
        listed += with_inputs.unwrap_or_default();
        rows.push(Row {
            name: group.text(0).unwrap_or_default().into(),
            kind: Kind::Call.name().into(),
            group,
            with_inputs,
        });
    }
    if !tools.is_empty() {
        rows.push(Row {
            name: "tool inputs".into(),
            kind: "input".into(),
            group: part(&all_calls, inputs_of),
            with_inputs: None,
        });
    }
    let mut kinds = groups::regroup(others, |cell| {
        Some(key_of(&cell.text(1).filter(|_| has_kinds).unwrap_or("other content".into())))
    });
    groups::sort_by_size(&mut kinds, Metric::Usd);
    for group in kinds {
        let kind = group.text(0).unwrap_or_default().into_owned();
        rows.push(Row { name: kind_name(&kind).into(), kind, group, with_inputs: None });
    }

    let has = |kind: Kind| rows.iter().any(|row| row.kind == kind.name());
    let glossary = [
        (Kind::Baseline, "baseline is the system prompt and tool definitions"),
        (Kind::Unlogged, "unlogged is billed but absent from the transcripts"),
        (Kind::Earlier, "earlier is history carried in from before the period or from a parent transcript"),
    ];
    let glossary: Vec<&str> =
        glossary.into_iter().filter(|(kind, _)| has(*kind)).map(|(_, words)| words).collect();
    let mut table = Builder::<Row>::new("tools", "Where it goes", rows);
    let of_tool = |count| {
        move |row: &Row| {
            if row.kind == Kind::Call.name() { Cell::Count(row.group.sums[count]) } else { Cell::Empty }
        }
    };
    table.text("tool", "results of, or kind", |row| Cell::text(&row.name));
    table.text("kind", "", |row| Cell::text(&row.kind));
    table.number("calls", "calls", of_tool(Count::Calls));
    data.cost_columns(&mut table, |row| &row.group);
    data.char_columns(&mut table, |row| &row.group);
    let title = if data.before.is_some() { "" } else { "with inputs" };
    table.number("with_inputs_usd", title, |row| row.with_inputs.map_or(Cell::Empty, Cell::Usd));
    table.number("result_chars", "", of_tool(Count::ResultChars));
    if !data.now.classified.is_missing() {
        table.number("lines", "", of_tool(Count::Lines));
    }
    table.table.notes.push(share_of_results(data.now) + ".");
    if !glossary.is_empty() {
        table.table.notes.push(format!("Of the rows with no characters, {}.", glossary.join("; ")));
    }
    table.table
}
