//! The costliest calls, and where to find them.

use std::cmp::Ordering;

use weighbridge_record::{Record, Text, Usd};

#[derive(Clone, Default)]
pub struct Example {
    pub usd: Usd,
    pub chars: u64,
    pub id: String,
    pub name: String,
    pub ts: String,
    pub day: String,
    pub project: String,
    pub session: String,
    pub subagent: String,
}

impl Example {
    pub fn of(record: &Record) -> Self {
        let text = |field: &Option<Text>| field.as_deref().unwrap_or_default().to_owned();
        let (usd, chars, _) = rank(record);
        Example {
            usd,
            chars,
            id: text(&record.id),
            name: format!("{} {}", text(&record.tool), text(&record.target)).trim_end().into(),
            ts: text(&record.ts),
            day: text(&record.day),
            project: text(&record.project),
            session: text(&record.session),
            subagent: text(&record.subagent),
        }
    }

    /// The id settles ties, so that the order of the records does not matter.
    pub fn rank(&self) -> (Usd, u64, &str) {
        (self.usd, self.chars, &self.id)
    }

    pub fn loses_to(&self, record: &Record) -> bool {
        self.rank() < rank(record)
    }
}

fn rank<'r>(record: &'r Record) -> (Usd, u64, &'r str) {
    (
        record.result_usd.unwrap_or_default(),
        record.result_chars.unwrap_or(0),
        record.id.as_deref().unwrap_or_default(),
    )
}

/// The costliest results so far.
pub struct Costliest {
    pub list: Vec<Example>,
    limit: usize,
    /// The last that made the list when it was last cut.
    floor: Option<Example>,
}

impl Costliest {
    pub fn new(limit: usize) -> Self {
        Costliest { list: Vec::new(), limit, floor: None }
    }

    pub fn offer(&mut self, record: &Record) {
        if self.floor.as_ref().is_none_or(|floor| floor.loses_to(record)) {
            self.list.push(Example::of(record));
            if self.list.len() > self.limit.saturating_mul(2).max(64) {
                self.cut();
            }
        }
    }

    /// Sorts the list and cuts it to its limit.
    pub fn cut(&mut self) {
        let costliest_first = |a: &Example, b: &Example| -> Ordering { b.rank().cmp(&a.rank()) };
        self.list.sort_by(|a, b| a.id.cmp(&b.id).then(costliest_first(a, b)));
        self.list.dedup_by(|a, b| a.id == b.id && !a.id.is_empty());
        self.list.sort_by(costliest_first);
        self.list.truncate(self.limit);
        self.floor = self.list.last().filter(|_| self.list.len() == self.limit).cloned();
    }
}
