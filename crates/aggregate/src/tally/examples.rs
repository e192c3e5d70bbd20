//! The costliest results, and where to find them.

use weighbridge_record::{Record, Text, Usd};

/// The list of the costliest is not cut until it has more than this many, so that it is seldom sorted.
const MIN_LENGTH_TO_CUT: usize = 64;

/// One call. A field that its record lacks is empty.
#[derive(Clone, Default)]
pub struct Example {
    /// The cost of its result.
    pub usd: Usd,
    /// The characters of its result.
    pub chars: u64,
    /// Its record's id.
    pub id: String,
    /// Its tool and target: `Read src/main.rs`.
    pub name: String,
    /// When it was made.
    pub ts: String,
    /// The day of that.
    pub day: String,
    /// The folder of its session.
    pub project: String,
    /// Its session's id.
    pub session: String,
    /// Its subagent's id.
    pub subagent: String,
}

/// Orders results by cost. The id settles ties, so that the order of the records does not matter.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank<'a> {
    usd: Usd,
    chars: u64,
    id: &'a str,
}

impl<'a> Rank<'a> {
    fn of(call: &'a Record) -> Self {
        Rank {
            usd: call.result_usd.unwrap_or_default(),
            chars: call.result_chars.unwrap_or(0),
            id: call.id.as_deref().unwrap_or_default(),
        }
    }
}

impl Example {
    fn of(call: &Record) -> Self {
        let text = |field: &Option<Text>| field.as_deref().unwrap_or_default().to_owned();
        let rank = Rank::of(call);
        Example {
            usd: rank.usd,
            chars: rank.chars,
            id: rank.id.into(),
            name: format!("{} {}", text(&call.tool), text(&call.target)).trim_end().into(),
            ts: text(&call.ts),
            day: text(&call.day),
            project: text(&call.project),
            session: text(&call.session),
            subagent: text(&call.subagent),
        }
    }

    /// Its place among others: the costlier, the greater.
    pub fn rank(&self) -> Rank<'_> {
        Rank { usd: self.usd, chars: self.chars, id: &self.id }
    }
}

/// The costliest result of each cell, and the costliest few of all.
pub struct Examples {
    by_cell: Vec<Option<Box<Example>>>,
    /// The costliest of all. After [`Examples::cut`] they are in order, and within the limit.
    pub costliest: Vec<Example>,
    limit: usize,
    /// The last that made the list when it was last cut. Nothing cheaper can make it.
    floor: Option<Example>,
}

impl Examples {
    /// Keeps the `limit` costliest of all.
    pub fn new(limit: usize) -> Self {
        Examples { by_cell: Vec::new(), costliest: Vec::new(), limit, floor: None }
    }

    /// The costliest result of the cell at this position.
    pub fn of_cell(&self, cell: usize) -> Option<&Example> {
        self.by_cell.get(cell)?.as_deref()
    }

    /// Keeps `call`, which is in `cell`, if it is among the costliest so far.
    pub fn offer(&mut self, cell: usize, call: &Record) {
        let rank = Rank::of(call);
        if self.by_cell.len() <= cell {
            self.by_cell.resize_with(cell + 1, || None);
        }
        if self.of_cell(cell).is_none_or(|best| best.rank() < rank) {
            self.by_cell[cell] = Some(Box::new(Example::of(call)));
        }
        if self.floor.as_ref().is_none_or(|floor| floor.rank() < rank) {
            self.costliest.push(Example::of(call));
            if self.costliest.len() > self.limit.saturating_mul(2).max(MIN_LENGTH_TO_CUT) {
                self.cut();
            }
        }
    }

    /// Sorts the costliest, keeps one of each id, and cuts them to the limit.
    pub fn cut(&mut self) {
        let costliest_first = |a: &Example, b: &Example| b.rank().cmp(&a.rank());
        self.costliest.sort_by(|a, b| a.id.cmp(&b.id).then(costliest_first(a, b)));
        self.costliest.dedup_by(|a, b| a.id == b.id && !a.id.is_empty());
        self.costliest.sort_by(costliest_first);
        self.costliest.truncate(self.limit);
        let is_full = self.costliest.len() == self.limit;
        self.floor = if is_full { self.costliest.last().cloned() } else { None };
    }
}
