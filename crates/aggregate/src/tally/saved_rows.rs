//! Tells a row that is given twice from one that only looks alike, and finds rows that overlap.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use weighbridge_record::{Row, Value};

use super::dimension::row_key;
use super::marks::Mark;
use super::rows::Contribution;
use crate::sums::{Count, Sums};

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What a row is compared with others by.
pub struct RowIdentity {
    /// Rows with different labels are different people's, and always add.
    label: Option<String>,
    /// A hash of the fields that it was grouped on.
    grouping: u64,
    /// A hash of their values.
    key: u64,
    /// A hash of both, and of its period and main sums.
    whole: u64,
    /// Its first and last day, in words.
    period: Option<String>,
}

impl RowIdentity {
    /// `label` is that of `--label`, for a row that has none.
    pub fn of(row: &Row, sums: &Sums, label: Option<&str>) -> Self {
        let text_of = |field: &str| match row.value(field)? {
            Value::Text(text) => Some(text.into_owned()),
            other => Some(format!("{other:?}")),
        };
        let values: Vec<_> = row.by.iter().map(|field| text_of(&row_key(field))).collect();
        let grouping = hash_of(&row.by);
        let key = hash_of((values, row.other));
        let period = sums.days().map(|days| format!("{} to {}", days.first, days.last));
        let counts = [Count::Calls, Count::Chars, Count::BilledTokens].map(|count| sums[count]);
        let whole = hash_of((grouping, key, &period, counts, sums.usd.0));
        RowIdentity { label: text_of("label").or(label.map(String::from)), grouping, key, whole, period }
    }
}

/// Rows with no marks that follow one another and could be from one run: no group comes twice.
#[derive(Default)]
struct Batch {
    /// A hash of the label and grouping that they share.
    origin: u64,
    keys: HashSet<u64>,
    /// A hash of all of them, in any order.
    whole: u64,
    /// They have a label, or sums that two people would not both have by chance.
    is_distinctive: bool,
    rows: Vec<Contribution>,
}

/// The row in which a mark was first met.
struct Holder {
    whole: u64,
    period: Option<Arc<str>>,
}

/// What is remembered of the rows so far.
#[derive(Default)]
pub struct SavedRows {
    holders_by_label: HashMap<Option<String>, HashMap<Mark, Holder>>,
    batch: Batch,
    batches_met: HashSet<u64>,
    unmarked: Vec<Contribution>,
}

impl SavedRows {
    /// Whether a row with marks is to be counted: not if it has been. Fails if only part of it has been.
    pub fn is_new(&mut self, row: RowIdentity, marks: &[Mark]) -> Result<bool, String> {
        let holders = self.holders_by_label.entry(row.label.clone()).or_default();
        let known: Vec<&Holder> = marks.iter().filter_map(|mark| holders.get(mark)).collect();
        if let Some(other) = known.iter().find(|holder| holder.whole != row.whole) {
            let whose = row.label.map(|label| format!(" of `{label}`")).unwrap_or_default();
            return Err(format!(
                "rows{whose} overlap: this one ({}) holds some of the same records as one before it ({}). Give only one of the two, or save periods that meet",
                row.period.as_deref().unwrap_or("no dates"),
                other.period.as_deref().unwrap_or("no dates"),
            ));
        }
        let is_new = known.is_empty();
        let period: Option<Arc<str>> = row.period.map(Into::into);
        holders.extend(marks.iter().map(|&mark| (mark, Holder { whole: row.whole, period: period.clone() })));
        Ok(is_new)
    }

    /// Fails if a row with this label holds the record that has `mark`.
    pub fn check_record(&self, label: &Option<String>, mark: Mark) -> Result<(), String> {
        let holder = self.holders_by_label.get(label).and_then(|holders| holders.get(&mark));
        let Some(holder) = holder else { return Ok(()) };
        let period = holder.period.as_deref().unwrap_or("no dates");
        Err(format!(
            "rows and records overlap: a row ({period}) holds some of the records. Give only one of the two"
        ))
    }

    /// Holds a row that has no marks. One such row can equal another person's by chance, so only a whole
    /// run's rows are taken for a repeat.
    pub fn hold_unmarked(&mut self, row: RowIdentity, contribution: Contribution) {
        let origin = hash_of((&row.label, row.grouping));
        if origin != self.batch.origin || self.batch.keys.contains(&row.key) {
            self.end_batch();
        }
        let is_billed = row.period.is_some() && contribution.sums[Count::BilledTokens] > 0;
        self.batch.origin = origin;
        self.batch.keys.insert(row.key);
        self.batch.whole = self.batch.whole.wrapping_add(row.whole);
        self.batch.is_distinctive |= row.label.is_some() || is_billed;
        self.batch.rows.push(contribution);
    }

    fn end_batch(&mut self) {
        let batch = std::mem::take(&mut self.batch);
        let is_new = self.batches_met.insert(hash_of((batch.origin, batch.whole)));
        if is_new || !batch.is_distinctive {
            self.unmarked.extend(batch.rows);
        }
    }

    /// Gives up the rows with no marks that are to be counted.
    pub fn release(mut self) -> Vec<Contribution> {
        self.end_batch();
        self.unmarked
    }
}
