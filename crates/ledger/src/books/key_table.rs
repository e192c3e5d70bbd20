//! A large table of keys that is mostly used from the processor's cache.

use foldhash::HashMap;
use weighbridge_transcripts::Key;

/// So many keys take about 64 kB.
const RECENT_KEYS: usize = 3_500;

/// A map that holds a value for hundreds of thousands of keys.
///
/// A key has no neighbours, so in one large table each new key would wait for main memory. Here the latest keys
/// have a small table. They move to the large one together, and the processor overlaps those waits. To learn
/// that the large table lacks a key takes only its control bytes, one for each place.
pub(super) struct KeyTable<V> {
    recent: HashMap<Key, V>,
    /// A key that is in `recent` too has its current value there.
    older: HashMap<Key, V>,
}

impl<V> Default for KeyTable<V> {
    fn default() -> Self {
        KeyTable { recent: HashMap::default(), older: HashMap::default() }
    }
}

impl<V: Copy> KeyTable<V> {
    /// Makes room for this many more keys.
    pub fn reserve(&mut self, keys: usize) {
        self.older.reserve(keys);
    }

    pub fn get(&self, key: Key) -> Option<&V> {
        self.recent.get(&key).or_else(|| self.older.get(&key))
    }

    /// The value of `key`, which is `first` if it had none.
    #[inline]
    pub fn get_or(&mut self, key: Key, first: V) -> &mut V {
        if self.recent.len() >= RECENT_KEYS {
            self.move_recent();
        }
        self.recent.entry(key).or_insert_with(|| self.older.get(&key).copied().unwrap_or(first))
    }

    #[cold]
    fn move_recent(&mut self) {
        self.older.extend(self.recent.drain());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_keeps_its_changes_however_long_ago_they_were_made() {
        let keys = || (0..3 * RECENT_KEYS as u64).map(|number| Key::default().and_number(number));
        let mut table = KeyTable::default();
        for round in 1..=3 {
            for key in keys() {
                *table.get_or(key, 0) += 1;
            }
            assert!(keys().all(|key| table.get(key) == Some(&round)));
        }
        assert_eq!(table.get(Key::of("absent")), None);
    }
}
