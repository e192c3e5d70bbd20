//! Identities as 64-bit hashes. They end up in record ids, so the function must never change.

use std::fmt;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A hash of some parts in order, such as `Key::of(session).and(message_id)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key(u64);

impl Key {
    /// The key whose only part is `text`.
    pub fn of(text: &str) -> Key {
        Key(0).and(text)
    }

    /// `None` for an id that is absent.
    pub fn of_id(id: &str) -> Option<Key> {
        (!id.is_empty()).then(|| Key::of(id))
    }

    /// This key with `text` as a further part.
    pub fn and(self, text: &str) -> Key {
        Key(xxh3_64_with_seed(text.as_bytes(), self.0))
    }

    /// This key with `number` as a further part.
    pub fn and_number(self, number: u64) -> Key {
        Key(xxh3_64_with_seed(&number.to_le_bytes(), self.0))
    }

    /// This key with another as a further part.
    pub fn and_key(self, other: Key) -> Key {
        self.and_number(other.0)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// Gives things without an id one: their content, and how often it has come before in the same file.
#[derive(Default)]
pub struct Occurrences(HashMap<Key, u64>);

impl Occurrences {
    /// Counts one more occurrence of `content`, and returns its number, from 1.
    pub fn next(&mut self, content: Key) -> u64 {
        let count = self.0.entry(content).or_default();
        *count += 1;
        *count
    }

    /// Starts every count again.
    pub fn clear(&mut self) {
        if !self.0.is_empty() {
            self.0 = HashMap::default();
        }
    }

    /// Counts one more occurrence of `content`, and returns a key for that occurrence alone.
    pub fn identify(&mut self, content: Key) -> Key {
        content.and_number(self.next(content))
    }
}
