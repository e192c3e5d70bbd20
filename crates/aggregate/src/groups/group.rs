//! A group: the records that share a key, in this period and in the one compared with.

use std::ops::Deref;
use std::sync::LazyLock;

use weighbridge_record::Usd;

use crate::key::Key;
use crate::sums::{Count, Sums};
use crate::tally::{Example, Name};

/// Like a `Cow`, but two words wide, so that a million groups are cheap to hold and to sort.
#[derive(Clone)]
pub enum GroupSums<'t> {
    /// The sums of one cell of a tally.
    Borrowed(&'t Sums),
    /// Sums that were worked out for the group.
    Owned(Box<Sums>),
}

impl Default for GroupSums<'_> {
    fn default() -> Self {
        static ZERO: LazyLock<Sums> = LazyLock::new(Sums::default);
        GroupSums::Borrowed(&ZERO)
    }
}

impl From<Sums> for GroupSums<'_> {
    fn from(sums: Sums) -> Self {
        GroupSums::Owned(Box::new(sums))
    }
}

impl Deref for GroupSums<'_> {
    type Target = Sums;

    fn deref(&self) -> &Sums {
        match self {
            GroupSums::Borrowed(sums) => sums,
            GroupSums::Owned(sums) => sums,
        }
    }
}

impl GroupSums<'_> {
    /// The sums, to be changed. Borrowed ones are copied first.
    pub fn to_mut(&mut self) -> &mut Sums {
        match self {
            GroupSums::Owned(sums) => sums,
            GroupSums::Borrowed(sums) => {
                *self = sums.clone().into();
                self.to_mut()
            }
        }
    }
}

/// The records that share a key.
#[derive(Clone, Default)]
pub struct Group<'t> {
    /// What they share.
    pub key: Key<'t>,
    /// Its place among the tally's cells, if it is one of them under that cell's whole key.
    pub cell: Option<Name>,
    /// What they add up to.
    pub sums: GroupSums<'t>,
    /// The same in the period compared with, if that had the group.
    pub before: Option<Box<GroupSums<'t>>>,
    /// The costliest result among them.
    pub example: Option<&'t Example>,
    /// It can have no counterpart in another period.
    pub is_unique: bool,
}

impl<'t> Group<'t> {
    /// Its one value as people write it, or "" if that is null.
    pub fn name(&self) -> String {
        self.key.name().unwrap_or_default().into_owned()
    }

    /// Its cost in the period compared with, unless that has no price or no meaning.
    pub fn usd_before(&self) -> Option<Usd> {
        match &self.before {
            _ if self.is_unique => None,
            Some(before) => before.priced(),
            None => Some(Usd::ZERO),
        }
    }

    /// How much more it costs than in that period.
    pub fn usd_change(&self) -> Option<Usd> {
        Some(self.sums.priced()? - self.usd_before()?)
    }

    /// One of its counts in that period.
    pub fn count_before(&self, count: Count) -> u64 {
        self.before.as_ref().map_or(0, |before| before[count])
    }

    /// Adds `other` to this group, which keeps its key.
    pub fn absorb(&mut self, other: &Group<'t>) {
        self.sums.to_mut().add(&other.sums);
        if let Some(before) = &other.before {
            self.before.get_or_insert_default().to_mut().add(before);
        }
        if other.example.map(Example::rank) >= self.example.map(Example::rank) {
            self.example = other.example;
        }
    }
}

/// Brings the key and sums of `group` into the processor's cache.
///
/// Once a million groups are sorted, theirs lie all over memory, and to print each would mean a wait for each.
/// Called on a batch of groups with nothing in between, this lets those waits overlap.
#[inline]
pub fn fetch(group: &Group) {
    group.key.fetch();
    group.sums.fetch();
}
