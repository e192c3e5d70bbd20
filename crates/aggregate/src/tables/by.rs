//! `--by`: one row for each value of some fields.

use std::rc::Rc;

use foldhash::HashMap;
use weighbridge_record::{Stage, Value};

use super::data::Data;
use crate::groups::{self, Group};
use crate::key::Key;
use crate::sums::Count;
use crate::table::{Builder, Cell, Table};
use crate::tally::{Mark, Tally, row_key, sample_as_text};

/// Groups that can be printed as rows, which aggregate reads back.
pub struct Rows<'a> {
    /// The fields that were grouped on.
    pub fields: Vec<&'a str>,
    /// The groups, in order.
    pub groups: Rc<Vec<Group<'a>>>,
}

/// Groups on `fields`, in the order asked for and within `limit`.
pub fn rows<'a>(data: Data<'a>, fields: Vec<&'a str>, limit: Option<usize>) -> Rows<'a> {
    let mut groups = groups::by(&fields, data.now, data.before);
    data.settings.order.arrange(&mut groups, &fields, limit);
    Rows { fields, groups: Rc::new(groups) }
}

impl Rows<'_> {
    /// The marks of each group, as a row has them.
    pub fn marks(&self, tally: &Tally) -> Vec<Option<String>> {
        let positions: Vec<usize> = self.fields.iter().filter_map(|field| tally.position_of(field)).collect();
        let places: HashMap<&Key, usize> = self.groups.iter().map(|group| &group.key).zip(0..).collect();
        let rest = self.groups.iter().rposition(|group| group.key.is_rest());
        let mut by_group: Vec<Vec<Mark>> = vec![Vec::new(); self.groups.len()];
        for (cell, marks) in tally.cells.keys().zip(tally.marks.iter().flatten()) {
            let key = Key::borrowed(cell).select(&positions);
            if let Some(place) = places.get(&key).copied().or(rest) {
                by_group[place].extend(marks);
            }
        }
        by_group.into_iter().map(sample_as_text).collect()
    }
}

/// The same groups as a table.
pub fn table<'a>(data: Data<'a>, rows: &Rows<'a>) -> Table<'a> {
    let mut table =
        Builder::<Group>::new("by", &format!("By {}", rows.fields.join(", ")), rows.groups.clone());
    let for_people = data.settings.format.is_for_people();
    for (position, field) in rows.fields.iter().enumerate() {
        table.text(row_key(field), field, move |group| match group.key.value(position) {
            None if for_people => Cell::text("(none)"),
            Some(Value::Number(number)) => Cell::Number(number),
            _ => Cell::text(group.key.text(position).unwrap_or_default()),
        });
    }
    let count = |count| move |group: &Group| Cell::Count(group.sums[count]);
    table.number("calls", "calls", count(Count::Calls));
    data.cost_columns(&mut table, |group| group);
    table.number("billed_tokens", "billed tokens", count(Count::BilledTokens));
    data.char_columns(&mut table, |group| group);
    table.number("result_chars", "", count(Count::ResultChars));
    if data.now.has_run(Stage::Classify) {
        table.number("lines", "", count(Count::Lines));
    }
    table.number("tokens", "", count(Count::Tokens));
    table.number("result_tokens", "", count(Count::ResultTokens));
    table.number("result_usd", "", |group| {
        group.sums.priced().map_or(Cell::Empty, |_| Cell::Usd(group.sums.result_usd))
    });
    table.number("unpriced_tokens", "", |group| Cell::Count(group.sums.unpriced_tokens()));
    Table { is_overview: true, ..table.finish() }
}
