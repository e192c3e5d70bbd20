//! Everything met so far in any transcript, so that a replay counts once.

use foldhash::HashMap;
use weighbridge_transcripts::Key;

const BYTES_PER_KEY: u64 = 2500;
const MAX_EXPECTED: u64 = 1_500_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sighting {
    First,
    /// Replayed into another window, whose requests pay for carrying it.
    Elsewhere,
    /// Written again in the window that already has it.
    Here,
}

#[derive(Default)]
pub struct Seen {
    /// The last window to hold each thing, and for a response the output counted so far.
    keys: HashMap<Key, (u32, u32)>,
}

impl Seen {
    /// `window` is never 0. A thing has been met if either of its keys has.
    pub fn claim(&mut self, key: Key, alias: Option<Key>, window: u32) -> Sighting {
        let mut claim = |key| match std::mem::replace(&mut self.keys.entry(key).or_default().0, window) {
            0 => Sighting::First,
            last if last == window => Sighting::Here,
            _ => Sighting::Elsewhere,
        };
        claim(key).max(alias.map_or(Sighting::First, claim))
    }

    /// Makes room for the keys of this many bytes of transcripts, as growing step by step moves every key twice.
    pub fn expect(&mut self, bytes: u64) {
        self.keys.reserve((bytes / BYTES_PER_KEY).min(MAX_EXPECTED) as usize);
    }

    /// Raises a response's output count to `output`, and returns by how much it rose.
    pub fn raise_output(&mut self, response: Key, output: u64) -> u64 {
        let counted = &mut self.keys.entry(response).or_default().1;
        let rise = output.saturating_sub((*counted).into());
        *counted = counted.saturating_add(rise as u32);
        rise
    }

    pub fn output(&self, response: Key) -> u64 {
        self.keys.get(&response).map_or(0, |&(_, output)| output.into())
    }
}
