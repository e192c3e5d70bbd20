//! Finds slots by their class or their entry, without a pass over the window.

use std::collections::BTreeSet;
use std::ops::Range;

use super::slots::Slot;
use super::sums::TailSums;
use crate::{Class, EntryId};

/// The indexes of the slots that are not empty. Most windows never lose content, so it is filled on demand.
#[derive(Default)]
pub(super) struct Lookup {
    /// How many slots it has taken in.
    known: usize,
    by_class: BTreeSet<(Class, usize)>,
    by_entry: BTreeSet<(EntryId, usize)>,
    tokens_by_entry: TailSums,
}

impl Lookup {
    /// Takes in the slots that were added since the last call.
    pub fn catch_up(&mut self, slots: &[Slot]) {
        for (at, slot) in slots.iter().enumerate().skip(self.known) {
            self.by_class.insert((slot.class, at));
            self.by_entry.insert((slot.entry, at));
            self.tokens_by_entry.add(slot.entry as usize, slot.tokens as i64);
        }
        self.known = slots.len();
    }

    /// Notes that `slot`, which it knows at index `at`, has lost `tokens`.
    pub fn note_cut(&mut self, at: usize, slot: &Slot, tokens: u64) {
        self.tokens_by_entry.add(slot.entry as usize, -(tokens as i64));
        if slot.tokens == 0 {
            self.by_class.remove(&(slot.class, at));
            self.by_entry.remove(&(slot.entry, at));
        }
    }

    /// The first slot of a class, from index `from` on.
    pub fn first_of(&self, class: Class, from: usize) -> Option<usize> {
        self.by_class.range((class, from)..(class, usize::MAX)).next().map(|&(_, at)| at)
    }

    /// The slots of these entries.
    pub fn of_entries(&self, entries: &Range<EntryId>) -> Vec<usize> {
        self.by_entry.range((entries.start, 0)..(entries.end, 0)).map(|&(_, at)| at).collect()
    }

    /// The tokens in the slots of these entries.
    pub fn tokens_of(&self, entries: &Range<EntryId>) -> u64 {
        let sums = &self.tokens_by_entry;
        (sums.from(entries.start as usize) - sums.from(entries.end as usize)) as u64
    }
}
