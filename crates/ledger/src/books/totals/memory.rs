//! A file's requests and running totals, in the form in which an archive saves them.

use std::collections::BTreeMap;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use weighbridge_transcripts::time::Time;
use weighbridge_transcripts::{Key, Place, Totals, Usage, WindowId};

use super::{Checkpoint, Logged, RunningTotals, Tally};
use crate::model::Models;

/// What one file added to the [`RunningTotals`].
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TotalsMemory {
    threads: Vec<SavedThread>,
    /// The requests of subagents and compactions.
    others: Vec<SavedRequest>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct SavedThread {
    requests: Vec<SavedRequest>,
    checkpoints: Vec<SavedCheckpoint>,
}

/// A [`Logged`].
#[derive(Clone, Serialize, Deserialize)]
struct SavedRequest {
    key: Key,
    time: Time,
    session: Key,
    model: CompactString,
    usage: Usage,
    is_final: bool,
    is_main: bool,
    is_apart: bool,
}

/// A [`Checkpoint`].
#[derive(Clone, Serialize, Deserialize)]
struct SavedCheckpoint {
    totals: Totals,
    session: Key,
    first_message: Option<Key>,
    requests: usize,
}

impl SavedRequest {
    fn of(request: &Logged) -> Self {
        let &Logged { key, time, session, usage, is_final, is_main, is_apart, .. } = request;
        let model = request.model.name.as_str().into();
        SavedRequest { key, time, session, model, usage, is_final, is_main, is_apart }
    }

    fn restore(self, models: &mut Models) -> Logged {
        let SavedRequest { key, time, session, model, usage, is_final, is_main, is_apart } = self;
        let model = models.get(&model);
        Logged { key, time, session, file: Key::default(), model, usage, is_final, is_main, is_apart }
    }
}

impl TotalsMemory {
    /// How many times the file stated its totals.
    pub fn checkpoints(&self) -> usize {
        self.threads.iter().map(|thread| thread.checkpoints.len()).sum()
    }
}

/// A thread, and the file that has it.
struct FiledThread {
    file: Key,
    saved: SavedThread,
}

impl RunningTotals {
    /// What each file of this run added, by the file's key, in an order that is the same on every run.
    pub fn memories(&self) -> HashMap<Key, TotalsMemory> {
        let is_read = |file: Key| file != Key::default();
        let mut threads = BTreeMap::new();
        for (&thread, requests) in &self.requests.by_thread {
            if let Some(first) = requests.first().filter(|first| is_read(first.file)) {
                let requests = requests.iter().map(SavedRequest::of).collect();
                let saved = SavedThread { requests, checkpoints: Vec::new() };
                threads.insert(thread, FiledThread { file: first.file, saved });
            }
        }
        for checkpoint in self.checkpoints.iter().filter(|checkpoint| is_read(checkpoint.place.file)) {
            let empty = FiledThread { file: checkpoint.place.file, saved: SavedThread::default() };
            let &Checkpoint { session, first_message, requests, .. } = checkpoint;
            let saved =
                SavedCheckpoint { totals: checkpoint.totals.clone(), session, first_message, requests };
            threads.entry(checkpoint.thread).or_insert(empty).saved.checkpoints.push(saved);
        }

        let mut memories: HashMap<Key, TotalsMemory> = HashMap::default();
        for thread in threads.into_values() {
            memories.entry(thread.file).or_default().threads.push(thread.saved);
        }
        let mut sessions: Vec<_> = self.requests.by_session.iter().collect();
        sessions.sort_by_cached_key(|(session, _)| session.to_string());
        let others = sessions.into_iter().flat_map(|(_, requests)| requests);
        for request in others.filter(|request| is_read(request.file)) {
            memories.entry(request.file).or_default().others.push(SavedRequest::of(request));
        }
        memories
    }

    /// Adds what a deleted file had added.
    pub fn recall(&mut self, memory: TotalsMemory, models: &mut Models) {
        for request in memory.others {
            self.note(request.restore(models), None);
        }
        for saved in memory.threads {
            // Readers count their windows up from 1, so these are counted down.
            let thread = WindowId(u32::MAX - self.requests.by_thread.len() as u32);
            let logged: Vec<Logged> =
                saved.requests.into_iter().map(|request| request.restore(models)).collect();
            for SavedCheckpoint { totals, session, first_message, requests } in saved.checkpoints {
                self.checkpoints.push(Checkpoint {
                    count: Tally::of_totals(&totals.by_model),
                    totals,
                    place: Arc::new(Place::default()),
                    session,
                    thread,
                    first_message,
                    requests: requests.min(logged.len()),
                });
            }
            self.requests.by_thread.insert(thread, logged);
        }
    }
}
