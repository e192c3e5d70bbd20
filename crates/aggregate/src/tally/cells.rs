//! The sums of one view, with a cell for each combination of the fields that the report groups on.

use super::View;
use super::marks::Mark;
use crate::key::Key;
use crate::names::{Name, Names};
use crate::paged::Paged;
use crate::sums::Sums;

/// One cell of a tally.
#[derive(Clone, Copy, Debug)]
pub struct CellId {
    /// The view that it is in.
    pub view: View,
    /// Its position among that view's cells.
    pub position: usize,
}

/// The mark of something that a cell holds.
pub struct CellMark {
    /// The cell's position.
    pub cell: usize,
    /// The mark.
    pub mark: Mark,
}

/// The cells of one view, in the order in which they were first met.
#[derive(Default)]
pub struct Cells {
    /// The text of each cell's [`Key`].
    keys: Names,
    /// Each cell's sums.
    pub sums: Paged<Sums>,
    /// The marks of all the cells, if the plan asks for them.
    pub marks: Option<Paged<CellMark>>,
    /// All the cells together, once the tally is closed.
    pub total: Sums,
}

impl Cells {
    /// No cells yet.
    pub fn new(keeps_marks: bool) -> Self {
        Cells { marks: keeps_marks.then(Paged::default), ..Cells::default() }
    }

    /// The position of the cell for `key`. The cell is made if need be.
    pub fn position_of(&mut self, key: &[u8]) -> usize {
        let position = self.keys.intern(key).position();
        if position == self.sums.len() {
            self.sums.push(Sums::default());
        }
        position
    }

    /// The key of the cell at `position`.
    pub fn key(&self, position: usize) -> Key<'_> {
        Key::borrowed(self.keys.text(Name::at(position)))
    }

    /// Each cell's key.
    pub fn keys(&self) -> impl Iterator<Item = Key<'_>> {
        (0..self.sums.len()).map(|position| self.key(position))
    }

    /// Notes that the cell at position `cell` holds what `mark` stands for.
    pub fn mark(&mut self, cell: usize, mark: Mark) {
        if let Some(marks) = &mut self.marks {
            marks.push(CellMark { cell, mark });
        }
    }

    /// Sets every cell's sums to nothing. The cells and their marks stay.
    pub fn clear_sums(&mut self) {
        for sums in self.sums.iter_mut() {
            *sums = Sums::default();
        }
    }

    /// Gives each cell the key at its position in `keys`. Cells that get the same key become one.
    pub fn rekey(&mut self, keys: &[Vec<u8>]) {
        let old = std::mem::take(self);
        let positions: Vec<usize> = keys.iter().map(|key| self.position_of(key)).collect();
        for (&position, sums) in positions.iter().zip(old.sums.iter()) {
            self.sums[position].add(sums);
        }
        self.marks = old.marks;
        for marked in self.marks.iter_mut().flat_map(Paged::iter_mut) {
            marked.cell = positions[marked.cell];
        }
    }

    /// Works out the total. No cell can be added after this.
    pub fn close(&mut self) {
        self.keys.close();
        for sums in self.sums.iter() {
            self.total.add(sums);
        }
    }

    /// Whether no record or row was of this view.
    pub fn is_empty(&self) -> bool {
        self.sums.last().is_none()
    }
}
