//! Texts that are kept once each, and known by a number.

use std::hash::BuildHasher;
use std::num::NonZeroU32;

use hashbrown::HashTable;

use crate::paged::Paged;

/// Stands for a text, such as a session's id or a cell's key, among the [`Names`] that it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(NonZeroU32);

impl Name {
    /// The name of the text that was met after `position` others.
    pub fn at(position: usize) -> Self {
        Name(NonZeroU32::MIN.saturating_add(position as u32))
    }

    /// How many other texts were met before its own.
    pub fn position(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// A string of this length gets [`LONG_ROOM`] at once. Room that is never written to costs nothing, and each
/// doubling would leave the old copy behind in the allocator.
const LONG_BYTES: usize = 1 << 20;
const LONG_ROOM: usize = 64 << 20;

/// Distinct texts, end to end in one string.
#[derive(Default)]
pub struct Names {
    joined: String,
    /// Where each text ends in `joined`.
    ends: Paged<usize>,
    index: HashTable<Name>,
    hasher: foldhash::fast::RandomState,
}

impl Names {
    /// The name for `text`, which must be UTF-8. It is checked only if it is new.
    pub fn intern(&mut self, text: &[u8]) -> Name {
        let hash = self.hasher.hash_one(text);
        if let Some(&name) = self.index.find(hash, |&name| self.bytes(name) == text) {
            return name;
        }
        if self.index.len() == self.index.capacity() {
            self.grow_index();
        }
        let name = Name::at(self.ends.len());
        if self.joined.len() > LONG_BYTES && self.joined.capacity() < LONG_ROOM {
            self.joined.reserve(LONG_ROOM);
        }
        self.joined.push_str(str::from_utf8(text).unwrap_or_default());
        self.ends.push(self.joined.len());
        self.add_to_index(name, hash);
        name
    }

    /// Makes the index anew, twice as large. hashbrown would keep both for a time, and look at the texts in an order
    /// that misses the processor's cache for each.
    fn grow_index(&mut self) {
        self.index = HashTable::new();
        self.index = HashTable::with_capacity((2 * self.ends.len()).max(1));
        for name in (0..self.ends.len()).map(Name::at) {
            self.add_to_index(name, self.hasher.hash_one(self.bytes(name)));
        }
    }

    fn add_to_index(&mut self, name: Name, hash: u64) {
        self.index.insert_unique(hash, name, |_| unreachable!("the index is grown before it is full"));
    }

    /// The same, but quicker if the answer is `likely`, as it is along a run of one session's records.
    #[inline]
    pub fn intern_likely(&mut self, text: &str, likely: Option<Name>) -> Name {
        match likely {
            Some(name) if self.bytes(name) == text.as_bytes() => name,
            _ => self.intern(text.as_bytes()),
        }
    }

    /// The text that `name` stands for.
    #[inline]
    pub fn text(&self, name: Name) -> &str {
        &self.joined[self.span(name)]
    }

    fn bytes(&self, name: Name) -> &[u8] {
        &self.joined.as_bytes()[self.span(name)]
    }

    fn span(&self, name: Name) -> std::ops::Range<usize> {
        let start = name.position().checked_sub(1).map_or(0, |before| self.ends[before]);
        start..self.ends[name.position()]
    }

    /// Frees the index. Call it only once nothing more will be interned.
    pub fn close(&mut self) {
        self.index = HashTable::new();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_text_has_one_name_whatever_was_likely() {
        let mut names = Names::default();
        let texts: Vec<String> = (0..1000).map(|length| "é".repeat(length)).collect();
        for (position, text) in texts.iter().enumerate().chain(texts.iter().enumerate()) {
            let name = names.intern_likely(text, position.checked_sub(1).map(Name::at));
            assert_eq!(name.position(), position);
            assert_eq!(names.text(name), text);
        }
    }
}
