//! Where the bill goes, in one short ranking: tools by their whole cost, among the other kinds of content.

use crate::groups::{self, Group};
use crate::key::{ContentKey, Key};
use crate::sums::Count;
use crate::table::{Builder, Cell, Table};
use crate::tables::{Data, tools};

/// Tools and other kinds each have rows of their own, so that neither crowds the other out.
const TOOLS_SHOWN: usize = 5;
const KINDS_SHOWN: usize = 6;

/// The table, unless the input cannot be grouped by tool.
pub fn table(data: Data) -> Option<Table> {
    tools::SPEC.check(data.now).ok()?;
    let data = data.comparable_on(&["tool"]);
    let all = groups::by(&ContentKey::FIELDS, data.now, data.before);
    let (calls, others): (Vec<_>, Vec<_>) = all.into_iter().partition(tools::is_of_calls);
    let has_kinds = tools::has_kinds(data);
    let mut kinds = groups::regroup(others, |key| {
        if key.is_rest() {
            return Some(Key::of_rest(1));
        }
        let kind = ContentKey::of(key).kind.filter(|_| has_kinds);
        Some(Key::of_name(kind.as_ref().map_or("all but tools", |kind| tools::plain_name(kind.as_str()))))
    });
    let mut rows = tools::by_tool(calls);
    let settings = data.settings;
    settings.order.arrange(&mut rows, &["tool"], settings.limit.or(Some(TOOLS_SHOWN)));
    settings.order.arrange(&mut kinds, &["kind"], settings.limit.or(Some(KINDS_SHOWN)));
    rows.extend(kinds);
    settings.order.arrange(&mut rows, &["tool"], None);

    let title = "Where it goes (each thing is paid for again by every later request that carries it)";
    let mut table = Builder::<Group>::new(tools::SPEC.name, title, rows);
    let is_tool = |group: &Group| group.sums[Count::Calls] > 0;
    table.text("", "tool, or other content", |group| Cell::text(group.name()));
    table.number("", "calls", move |group| match is_tool(group) {
        true => Cell::Count(group.sums[Count::Calls]),
        false => Cell::Empty,
    });
    data.cost_columns(&mut table, |group| group);
    if data.before.is_none() && data.total().priced().is_some() {
        table.number("", "results' part", move |group| match group.sums.priced() {
            Some(_) if is_tool(group) => Cell::Usd(group.sums.result_usd),
            _ => Cell::Empty,
        });
    }
    data.char_columns(&mut table, |group| group);
    table.note(tools::share_of_results(data.now) + ".");
    Some(table.finish()).filter(|table| table.rows > 0)
}
