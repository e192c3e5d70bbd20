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
    #[inline]
    pub fn and_number(self, number: u64) -> Key {
        Key(xxh3_64_with_seed(&number.to_le_bytes(), self.0))
    }

    /// This key with another as a further part.
    pub fn and_key(self, other: Key) -> Key {
        self.and_number(other.0)
    }

    /// The key of a request that was billed beside the one with this key. No turn can have it.
    pub fn aside(self) -> Key {
        self.and("aside")
    }

    /// Appends its 16 hexadecimal digits to `text`.
    pub fn write_to(self, text: &mut String) {
        const DIGITS: &[u8; 16] = b"0123456789abcdef";
        let digits: [u8; 16] = std::array::from_fn(|at| DIGITS[(self.0 >> (60 - 4 * at)) as usize & 0xf]);
        text.push_str(str::from_utf8(&digits).unwrap_or_default());
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut digits = String::with_capacity(16);
        self.write_to(&mut digits);
        f.write_str(&digits)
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
