//! `tools`: where the bill and the characters go. A tool's row is its results; its inputs are in a row of
//! their own, and so is each other kind of content.

use foldhash::HashMap;
use weighbridge_record::{Kind, Stage, Usd, Word};

use super::data::Data;
use super::spec::{Need, Sorting, Spec};
use crate::groups::{self, Group};
use crate::key::{ContentKey, Key};
use crate::numbers::{percent, percent_of, share};
use crate::sums::{Count, Metric, Sums};
use crate::table::{Builder, Cell, Table};
use crate::tally::Tally;

/// The table's entry in the list.
pub const SPEC: Spec =
    Spec { sorting: Sorting::ByContent, ..Spec::new("tools", &[Need::Fields(&["tool"])], table) };

/// The whole report lists this many tools to people.
const TOOLS_SHOWN: usize = 12;

struct Row<'a> {
    name: String,
    /// `call` for a tool's results. The row of all tools' inputs has a word of its own.
    kind: Word<'a, Kind>,
    group: Group<'a>,
    /// The cost of a tool's results and inputs together.
    with_inputs: Option<Usd>,
}

fn results_of(calls: &Sums) -> Sums {
    let mut results = calls.clone();
    results[Count::Chars] = calls[Count::ResultChars];
    results.usd = calls.result_usd;
    results
}

fn inputs_of(calls: &Sums) -> Sums {
    let mut inputs = calls.clone();
    inputs[Count::Chars] = calls[Count::Chars].saturating_sub(calls[Count::ResultChars]);
    inputs[Count::ResultChars] = 0;
    inputs[Count::Lines] = 0;
    inputs.usd = calls.usd - calls.result_usd;
    inputs
}

/// `group` with only a part of its sums, in both periods.
fn narrowed<'a>(group: &Group<'a>, part_of: fn(&Sums) -> Sums) -> Group<'a> {
    Group {
        sums: part_of(&group.sums).into(),
        before: group.before.as_ref().map(|sums| Box::new(part_of(sums).into())),
        ..group.clone()
    }
}

/// What a kind of record is called for people, in words that need no glossary.
pub fn plain_name(kind: &str) -> &str {
    match Word::of(kind.into()).known() {
        Some(Kind::Baseline) => "system prompt and tool list",
        Some(Kind::Injected) => "reminders, skills, instructions",
        Some(Kind::Earlier) => "history from before these logs",
        Some(Kind::Unlogged) => "billed, but not in the logs",
        Some(Kind::Summary) => "summaries of compactions",
        _ => kind_name(kind),
    }
}

/// What it is called for programs.
fn kind_name(kind: &str) -> &str {
    match Word::of(kind.into()).known() {
        Some(Kind::Call) => "tool calls",
        Some(Kind::Prompt) => "prompts",
        Some(Kind::Reply) => "replies",
        Some(Kind::Summary) => "summaries",
        _ => kind,
    }
}

/// Whether a group on [`ContentKey::FIELDS`] is of tool calls.
pub fn is_of_calls(group: &Group) -> bool {
    let key = ContentKey::of(&group.key);
    !group.key.is_rest() && (key.tool.is_some() || key.kind == Some(Kind::Call.into()))
}

/// `Tool results are 30% of the bill and 50% of all characters`.
pub fn share_of_results(tally: &Tally) -> String {
    let total = &tally.total;
    let groups = groups::by(&ContentKey::FIELDS, tally, None);
    let usd: Usd = groups.into_iter().filter(is_of_calls).map(|calls| calls.sums.result_usd).sum();
    let of_chars = percent_of(total[Count::ResultChars] as f64, total[Count::Chars] as f64);
    match share(usd.dollars(), total.usd.dollars()).map(percent) {
        Some(of_bill) => format!("Tool results are {of_bill} of the bill and {of_chars} of all characters"),
        None => format!("Tool results are {of_chars} of all characters"),
    }
}

/// Groups of calls on [`ContentKey::FIELDS`], added up by tool.
pub fn by_tool(calls: Vec<Group>) -> Vec<Group> {
    groups::regroup(calls, |key| Some(Key::of_name(ContentKey::of(key).tool.as_deref().unwrap_or("unknown"))))
}

/// Whether content other than calls can be told apart, in both periods.
pub fn has_kinds(data: Data) -> bool {
    data.now.can_group_on("kind") && data.before.is_none_or(|before| before.can_group_on("kind"))
}

/// A row for each tool's results, and one for the inputs of them all.
fn tool_rows<'a>(data: Data<'a>, calls: Vec<Group<'a>>) -> Vec<Row<'a>> {
    let tools = by_tool(calls);
    let mut all_calls = Group::default();
    let mut whole_costs = HashMap::default();
    for tool in &tools {
        all_calls.absorb(tool);
        whole_costs.insert(tool.name(), tool.sums.priced());
    }
    let settings = data.settings;
    let is_brief = settings.is_whole_report() && settings.format.is_for_people();
    let mut results: Vec<Group> = tools.iter().map(|tool| narrowed(tool, results_of)).collect();
    settings.order.arrange(&mut results, &["tool"], settings.limit.or(is_brief.then_some(TOOLS_SHOWN)));

    let mut rows = Vec::new();
    let mut listed = Usd::ZERO;
    for group in results {
        let name = group.name();
        let with_inputs = if group.key.is_rest() {
            all_calls.sums.priced().map(|usd| usd - listed)
        } else {
            whole_costs.get(&name).copied().flatten()
        };
        listed += with_inputs.unwrap_or_default();
        rows.push(Row { name, kind: Kind::Call.into(), group, with_inputs });
    }
    if !tools.is_empty() {
        let group = narrowed(&all_calls, inputs_of);
        rows.push(Row {
            name: "tool inputs".into(),
            kind: Word::Other("input".into()),
            group,
            with_inputs: None,
        });
    }
    rows
}

/// A row for each other kind of content, or one for it all if rows were saved without their kind.
fn kind_rows<'a>(data: Data<'a>, others: Vec<Group<'a>>) -> Vec<Row<'a>> {
    let has_kinds = has_kinds(data);
    let mut kinds = groups::regroup(others, |key| match ContentKey::of(key).kind {
        Some(kind) if has_kinds => Some(Key::of_name(kind.as_str())),
        _ => Some(Key::of_name("other content")),
    });
    groups::sort_by_size(&mut kinds, Metric::Usd);
    let row = |group: Group<'a>| {
        let kind = Word::of(group.name().into());
        Row { name: kind_name(kind.as_str()).into(), kind, group, with_inputs: None }
    };
    kinds.into_iter().map(row).collect()
}

fn table(data: Data) -> Table {
    let data = data.comparable_on(&["tool"]);
    let groups = groups::by(&ContentKey::FIELDS, data.now, data.before);
    let (calls, others) = groups.into_iter().partition(is_of_calls);
    let mut rows = tool_rows(data, calls);
    rows.extend(kind_rows(data, others));

    let mut table =
        Builder::<Row>::new(SPEC.name, "Where it goes, with each tool's results apart from its inputs", rows);
    let of_tool = |count| {
        move |row: &Row| match row.kind {
            Word::Known(Kind::Call) => Cell::Count(row.group.sums[count]),
            _ => Cell::Empty,
        }
    };
    table.text("tool", "", |row| Cell::text(&row.name));
    table.text("", "results of, or other content", |row| match row.kind.known() {
        Some(Kind::Call) | None => Cell::text(&row.name),
        Some(kind) => Cell::text(plain_name(kind.name())),
    });
    table.text("kind", "", |row| Cell::text(row.kind.as_str()));
    table.number("calls", "calls", of_tool(Count::Calls));
    data.cost_columns(&mut table, |row| &row.group);
    data.char_columns(&mut table, |row| &row.group);
    let title = if data.before.is_some() { "" } else { "with inputs" };
    table.number("with_inputs_usd", title, |row| row.with_inputs.map_or(Cell::Empty, Cell::Usd));
    table.number("result_chars", "", of_tool(Count::ResultChars));
    if data.now.has_run(Stage::Classify) {
        table.number("lines", "", of_tool(Count::Lines));
    }
    table.note(share_of_results(data.now) + ".");
    if !title.is_empty() {
        table.note("\"With inputs\" is a tool's whole cost, by which the summary ranks it.");
    }
    Table { is_overview: true, ..table.finish() }
}
