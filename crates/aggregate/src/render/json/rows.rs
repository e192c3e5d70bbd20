//! Groups as the rows that aggregate reads back.

use std::ops::Range;

use weighbridge_record::{
    Json, Named, Record, Row, RowBefore, RowOrigin, RowSums, RowValues, Saving, Stage, Text, VERSION,
};

use super::extras::Extras;
use crate::groups;
use crate::key::OTHER_JSON;
use crate::sums::{Count, Days, Sums};
use crate::table::BATCH;
use crate::tables::Data;
use crate::tables::by::Rows;
use crate::tally::{Tally, View, row_key};

/// Writes the rows of a report.
pub struct RowWriter<'a> {
    data: Data<'a>,
    rows: &'a Rows<'a>,
    extras: Extras<'a>,
    /// The key of each field that they are grouped on.
    keys: Vec<Text<'a>>,
    /// The days on which the whole input was billed.
    billed: Option<Days>,
}

impl<'a> RowWriter<'a> {
    /// A writer of `rows`, which were made of `data`.
    pub fn new(data: Data<'a>, rows: &'a Rows<'a>) -> Self {
        let keys = rows.fields.iter().map(|field| row_key(field)).collect();
        RowWriter { data, rows, extras: Extras::new(rows, data.now), keys, billed: data.now.billed_days() }
    }

    /// A line for each of the rows at `places`.
    pub fn lines(&self, places: Range<usize>) -> Vec<u8> {
        let mut lines = Vec::new();
        for place in places.clone() {
            if place % BATCH == 0 {
                let batch = place..places.end.min(place + BATCH);
                self.rows.groups[batch.clone()].iter().for_each(groups::fetch);
                self.extras.fetch(batch);
            }
            self.row(place).write(&mut lines);
            lines.push(b'\n');
        }
        lines
    }

    fn row(&self, place: usize) -> Row<'_> {
        let data = self.data;
        let fields = &self.rows.fields;
        let group = &self.rows.groups[place];
        let sums = &*group.sums;
        let mut values = RowValues::default();
        for ((field, key), json) in fields.iter().zip(&self.keys).zip(group.key.json()) {
            // "other" would be the wrong type for a field such as `eligible`.
            let is_mistyped = json == OTHER_JSON && !Record::takes_text(field);
            values.0.push((Text::Borrowed(key), Json(if is_mistyped { "null" } else { json })));
        }
        let is_compared = data.before.is_some() && !data.settings.is_whole_report();
        let savings = savings(data.now, sums);
        Row {
            v: VERSION,
            by: fields.iter().map(|&field| field.into()).collect(),
            values,
            other: group.key.is_rest(),
            of_requests: data.now.view == View::Requests,
            sums: row_sums(data.now, sums),
            tokens_estimate: data.settings.chars_per_token.map(|ratio| sums.estimate_tokens(ratio)),
            before: is_compared.then(|| RowBefore {
                usd_before: group.usd_before(),
                usd_change: group.usd_change(),
                calls_before: group.count_before(Count::Calls),
                chars_before: group.count_before(Count::Chars),
                billed_tokens_before: group.count_before(Count::BilledTokens),
            }),
            origin: origin(data, sums, fields, self.billed),
            sweep: if savings.is_some() { sums.named().sweep.to_named() } else { None },
            savings,
            parts: self.extras.parts(place, group),
            worlds: sums.simulated().map(|simulated| simulated.worlds.clone()),
            last_seen: sums.simulated().and_then(|simulated| simulated.last_seen.to_row()),
            marks: self.extras.marks(place, group).map(Text::from),
        }
    }
}

/// A row's savings, with their words. An empty set tells a later run that the calls went through intercept.
fn savings<'a>(tally: &'a Tally, sums: &'a Sums) -> Option<Named<'a, Saving<'a>>> {
    let Some(mut savings): Option<Named<'a, Saving<'a>>> = sums.named().savings.to_named() else {
        let is_intercepted = sums[Count::Calls] > 0 && tally.has_run(Stage::Intercept);
        return is_intercepted.then(|| Named(Vec::new()));
    };
    let unless_empty = |text: &'a str| (!text.is_empty()).then_some(Text::Borrowed(text));
    for (name, saving) in &mut savings.0 {
        if let Some(text) = tally.scenarios.get(name.as_ref()) {
            saving.claim = unless_empty(&text.claim);
            saving.assumes = unless_empty(&text.assumes);
            saving.action = unless_empty(&text.action);
            saving.evidence = text.evidence.map(Into::into);
        }
    }
    Some(savings)
}

/// Leaves out what the line already has among the `fields` that it is grouped on.
/// `billed` is the days on which the whole input was billed.
pub fn origin<'a>(data: Data<'a>, sums: &Sums, fields: &[&str], billed: Option<Days>) -> RowOrigin<'a> {
    let both = sums.days().zip(billed).filter(|_| sums[Count::BilledTokens] > 0);
    RowOrigin {
        first_billed_day: both
            .filter(|(own, billed)| own.first < billed.first)
            .map(|(_, billed)| billed.first.to_string().into()),
        last_billed_day: both
            .filter(|(own, billed)| own.last > billed.last)
            .map(|(_, billed)| billed.last.to_string().into()),
        partial: data.now.is_partial(),
        label: data.settings.label.filter(|_| !fields.contains(&"label")).map(Text::from),
        first_day: sums.days().map(|days| days.first.to_string().into()),
        last_day: sums.days().map(|days| days.last.to_string().into()),
        demo: data.now.is_demo && !fields.contains(&"demo"),
        undated: data.now.has_undated && !fields.contains(&"undated"),
    }
}

/// Leaves out the sums that nothing counted.
pub fn row_sums<'a>(tally: &Tally, sums: &'a Sums) -> RowSums<'a> {
    let mut row = sums.to_row();
    if !tally.has_run(Stage::Classify) || tally.view == View::Requests {
        row.lines = None;
    }
    if !tally.has_requests() {
        row.requests = None;
        row.miss_usd = None;
    }
    row
}
