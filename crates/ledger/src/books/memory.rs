//! What the ledger must know of a deleted file to book the others as if it were still there.
//!
//! An archive saves a [`Memory`] of each file, and hands it back once the file is gone. A fork's copy of that
//! file is then still a replay, and the fork's running totals still start from its parent's.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use weighbridge_transcripts::time::Time;
use weighbridge_transcripts::{Block, Key, Message, Place, WindowId};

use super::totals::TotalsMemory;
use super::{Done, Ledger};

/// Stands for the windows of all deleted files. Readers count theirs up from 1.
const DELETED_WINDOW: WindowId = WindowId(u32::MAX);

/// What one file was credited with. It holds hashes and counts, and no text. Archives save it, so a field
/// must keep its name and meaning.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// The blocks, responses and markers that were met in it first.
    keys: Vec<Key>,
    outputs: Vec<Output>,
    /// The requests that carried no window, and were charged to its records.
    asides: Vec<Key>,
    totals: TotalsMemory,
}

/// Output tokens that a file was charged for a response.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Output {
    response: Key,
    tokens: u64,
}

/// One time that a key was met.
pub struct Meeting {
    key: Key,
    is_first: bool,
    /// Whose window it was in.
    pub place: Arc<Place>,
    /// The time of its message.
    pub time: Time,
    /// Its message is the result of a call.
    pub is_result: bool,
}

/// What a run found in one file.
#[derive(Default)]
pub struct FileNotes {
    /// What to recall when the file is gone.
    pub memory: Memory,
    /// Its keys in order, replays too, apart from those that were recalled.
    pub meetings: Vec<Meeting>,
}

impl FileNotes {
    /// A memory of only the chosen meetings, and of the file's running totals if `with_totals`.
    pub fn part<'a>(&self, meetings: impl Iterator<Item = &'a Meeting>, with_totals: bool) -> Memory {
        let keys: Vec<Key> = meetings.filter(|met| met.is_first).map(|met| met.key).collect();
        let chosen: HashSet<Key> = keys.iter().copied().collect();
        let outputs = self.memory.outputs.iter().filter(|output| chosen.contains(&output.response));
        let totals = if with_totals { self.memory.totals.clone() } else { TotalsMemory::default() };
        Memory { keys, outputs: outputs.copied().collect(), asides: Vec::new(), totals }
    }
}

/// What a run found in all its files.
#[derive(Default)]
pub struct Notes {
    /// By the file's key.
    pub files: HashMap<Key, FileNotes>,
    /// The requests that were logged apart from every window.
    asides_met: HashSet<Key>,
}

impl Notes {
    /// Whether `file` still has all that it had when `saved` was taken.
    pub fn still_has(&self, file: Key, saved: &Memory) -> bool {
        let Some(notes) = self.files.get(&file) else { return false };
        let met: HashSet<Key> = notes.meetings.iter().map(|meeting| meeting.key).collect();
        saved.keys.iter().all(|key| met.contains(key))
            && saved.asides.iter().all(|key| self.asides_met.contains(key))
            && saved.totals.checkpoints() <= notes.memory.totals.checkpoints()
    }
}

/// Takes the [`Notes`] while the ledger books.
#[derive(Default)]
pub struct Journal {
    notes: Notes,
    recalled: HashSet<Key>,
    recalled_asides: HashSet<Key>,
    /// Whose event is being booked.
    place: Arc<Place>,
    time: Time,
    is_result: bool,
}

impl Journal {
    /// The keys that follow are met at `place`.
    pub fn turn_to(&mut self, place: &Arc<Place>) {
        self.place = place.clone();
    }

    /// The keys that follow are those of `message`.
    pub fn begin(&mut self, message: &Message) {
        self.time = message.time;
        self.is_result = matches!(message.blocks.first(), Some(Block::Result(_)));
    }

    /// Notes that `key` was met.
    pub fn note(&mut self, key: Key, is_first: bool) {
        if !is_first && self.recalled.contains(&key) {
            return;
        }
        let file = self.notes.files.entry(self.place.file).or_default();
        let place = self.place.clone();
        file.meetings.push(Meeting { key, is_first, place, time: self.time, is_result: self.is_result });
        if is_first {
            file.memory.keys.push(key);
        }
    }

    /// Notes that `tokens` more of a response's output were charged.
    pub fn note_output(&mut self, response: Key, tokens: u64) {
        if tokens > 0 {
            let file = self.notes.files.entry(self.place.file).or_default();
            file.memory.outputs.push(Output { response, tokens });
        }
    }

    /// Notes a request that was logged apart, and returns whether the archive has paid for it.
    pub fn holds_aside(&mut self, request: Key) -> bool {
        self.notes.asides_met.insert(request);
        self.recalled_asides.contains(&request)
    }

    /// Notes that a record of `file` paid for a request that was logged apart.
    pub fn note_aside(&mut self, request: Key, file: Key) {
        if self.notes.asides_met.contains(&request) {
            self.notes.files.entry(file).or_default().memory.asides.push(request);
        }
    }
}

impl Ledger<'_> {
    /// Takes `memories` for files that have been read and paid for, and starts to take notes. Call it before
    /// any event. Entries that the memories themselves bring about have the default key as their file.
    pub fn recall(&mut self, memories: Vec<Memory>) {
        let shared = &mut self.shared;
        let mut journal = Journal::default();
        for memory in memories {
            for key in memory.keys {
                shared.seen.claim(key, None, DELETED_WINDOW);
                journal.recalled.insert(key);
            }
            for output in memory.outputs {
                let booked = shared.seen.output(output.response);
                shared.seen.raise_output(output.response, booked + output.tokens);
            }
            journal.recalled_asides.extend(memory.asides);
            shared.totals.recall(memory.totals, &mut shared.models);
        }
        shared.seen.journal = Some(journal);
    }

    /// Ends the run. Returns what had to wait for that, and the notes that were taken since [`recall`](Self::recall).
    pub fn close(mut self) -> (Done, Notes) {
        if let Some(journal) = &mut self.shared.seen.journal {
            for (file, totals) in self.shared.totals.memories() {
                journal.notes.files.entry(file).or_default().memory.totals = totals;
            }
        }
        self.settle();
        let journal = self.shared.seen.journal.take().unwrap_or_default();
        (self.shared.take_done(), journal.notes)
    }
}
