//! The sums of one view, with a cell for each combination of the fields that the report groups on.

use indexmap::IndexMap;

use super::marks::Mark;
use crate::sums::Sums;

/// The cells of one view.
#[derive(Default)]
pub struct Cells {
    /// Sums by the text of a [`Key`](crate::key::Key), in the order in which they were first met.
    pub sums: IndexMap<Box<str>, Sums, foldhash::fast::RandomState>,
    /// The marks of what each cell holds, by its position, if the plan asks for them.
    pub marks: Option<Vec<Vec<Mark>>>,
    /// All the cells together, once the tally is closed.
    pub total: Sums,
}

impl Cells {
    /// No cells yet.
    pub fn new(keeps_marks: bool) -> Self {
        Cells { marks: keeps_marks.then(Vec::new), ..Cells::default() }
    }

    /// The position of the cell for `key`. The cell is made if need be.
    pub fn position_of(&mut self, key: &[u8]) -> usize {
        let key = str::from_utf8(key).unwrap_or_default();
        if let Some(position) = self.sums.get_index_of(key) {
            return position;
        }
        self.sums.insert(key.into(), Sums::default());
        if let Some(marks) = &mut self.marks {
            marks.push(Vec::new());
        }
        self.sums.len() - 1
    }

    /// Notes that the cell at `position` holds what `new` stand for.
    pub fn mark(&mut self, position: usize, new: impl IntoIterator<Item = Mark>) {
        if let Some(marks) = &mut self.marks {
            marks[position].extend(new);
        }
    }

    /// Gives each cell the key at its position in `keys`. Cells that get the same key become one.
    pub fn rekey(&mut self, keys: &[Vec<u8>]) {
        let old = std::mem::replace(self, Cells::new(self.marks.is_some()));
        let mut old_marks = old.marks.into_iter().flatten();
        for (key, sums) in keys.iter().zip(old.sums.values()) {
            let position = self.position_of(key);
            self.sums[position].add(sums);
            self.mark(position, old_marks.next().unwrap_or_default());
        }
    }

    /// Works out the total.
    pub fn close(&mut self) {
        for sums in self.sums.values() {
            self.total.add(sums);
        }
    }

    /// Whether no record or row was of this view.
    pub fn is_empty(&self) -> bool {
        self.sums.is_empty()
    }
}
