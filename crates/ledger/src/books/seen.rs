//! Everything met so far in any transcript, so that a replay counts once.

use foldhash::HashMap;
use weighbridge_transcripts::{Key, Usage, WindowId};

use super::key_table::KeyTable;
use super::memory::Journal;

/// About how many bytes of transcript bring one new key.
const BYTES_PER_KEY: u64 = 2000;
/// The most keys to make room for in advance.
const MAX_EXPECTED: u64 = 1_500_000;
/// Readers number windows from 1. An `Option` would make every key's entry larger.
const NO_WINDOW: WindowId = WindowId(0);

/// Whether a block or response has been met before. A later variant is the closer repeat.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sighting {
    /// Never met before, so it gets a record.
    First,
    /// Replayed into another window, whose requests pay for carrying it.
    Elsewhere,
    /// Written again in the window that already has it.
    Here,
}

/// What is remembered about one key.
#[derive(Clone, Copy)]
struct KeyState {
    last_window: WindowId,
    /// For a response, the output tokens booked so far.
    output_booked: u32,
}

/// What a later line made of a response.
pub struct Revision {
    /// Its key from then on.
    pub key: Key,
    /// Its counts.
    pub usage: Usage,
}

/// The keys of all the blocks, responses and markers of a run.
#[derive(Default)]
pub struct Seen {
    keys: KeyTable<KeyState>,
    /// By the key that a response had before its counts were revised.
    superseded: HashMap<Key, Revision>,
    /// Where each key was met, if an archive has asked for that.
    pub journal: Option<Journal>,
}

impl Seen {
    /// Notes that `window` holds a thing. It has been met before if either of its keys has.
    pub fn claim(&mut self, key: Key, alias: Option<Key>, window: WindowId) -> Sighting {
        let by_key = self.claim_key(key, window);
        match alias {
            Some(alias) => by_key.max(self.claim_key(alias, window)),
            None => by_key,
        }
    }

    /// Whether any window has held the thing with this key.
    pub fn has(&self, key: Key) -> bool {
        self.keys.get(key).is_some()
    }

    fn claim_key(&mut self, key: Key, window: WindowId) -> Sighting {
        let sighting = match std::mem::replace(&mut self.state(key).last_window, window) {
            NO_WINDOW => Sighting::First,
            last if last == window => Sighting::Here,
            _ => Sighting::Elsewhere,
        };
        if let Some(journal) = &mut self.journal {
            journal.note(key, sighting == Sighting::First);
        }
        sighting
    }

    fn state(&mut self, key: Key) -> &mut KeyState {
        self.keys.get_or(key, KeyState { last_window: NO_WINDOW, output_booked: 0 })
    }

    /// Makes room for the keys of this many bytes of transcripts, as growing step by step moves every key twice.
    pub fn expect(&mut self, bytes: u64) {
        self.keys.reserve((bytes / BYTES_PER_KEY).min(MAX_EXPECTED) as usize);
    }

    /// Raises a response's booked output to `output`, and returns by how much it rose.
    pub fn raise_output(&mut self, response: Key, output: u64) -> u64 {
        let state = self.state(response);
        let rise = output.saturating_sub(state.output_booked.into());
        state.output_booked = state.output_booked.saturating_add(rise as u32);
        if let Some(journal) = &mut self.journal {
            journal.note_output(response, rise);
        }
        rise
    }

    /// Notes that a response's counts were revised, which changed its key. What was booked goes with it.
    pub fn supersede(&mut self, old: Key, new: Revision) {
        self.raise_output(new.key, self.output(old));
        self.superseded.insert(old, new);
    }

    /// Whether a later line revised the counts that this key stands for.
    pub fn is_superseded(&self, response: Key) -> bool {
        self.superseded.contains_key(&response)
    }

    /// The last revision of the counts that this key stands for. None leads back to a superseded key.
    pub fn last_revision(&self, response: Key) -> Option<&Revision> {
        std::iter::successors(self.superseded.get(&response), |revision| self.superseded.get(&revision.key))
            .last()
    }

    /// The output tokens booked so far for a response, in all windows.
    pub fn output(&self, response: Key) -> u64 {
        self.keys.get(response).map_or(0, |state| state.output_booked.into())
    }
}
