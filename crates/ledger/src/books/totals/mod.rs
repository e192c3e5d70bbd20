//! An agent's own running totals. They include requests that leave no line, and they are true where a line's
//! usage is zero or a placeholder. So what they hold beyond the lines is booked too.
//!
//! A session's subagents and forks are in other files, so the two are compared once everything has been read.

mod cleared;
mod logged;
mod memory;
mod saved;
mod streamed;
mod tally;

use std::sync::Arc;

pub use logged::Logged;
pub use memory::TotalsMemory;
pub use tally::Tally;
use weighbridge_transcripts::{Key, Place, Totals, TotalsForm, Usage, WindowId};

use self::logged::Requests;
use super::seen::Seen;
use crate::names::plain_name;

/// One statement of the totals, and where it stood.
pub struct Checkpoint {
    /// As they were logged.
    pub totals: Totals,
    /// Whose they are.
    pub place: Arc<Place>,
    /// The key of the session's id.
    session: Key,
    thread: WindowId,
    /// The thread's first message, which a fork has in common with its parent.
    first_message: Option<Key>,
    /// How many of the thread's requests came before it.
    requests: usize,
    /// The running count.
    count: Tally,
}

/// What the count gained up to one checkpoint, beyond all that lines logged.
pub struct Excess<'a> {
    /// The checkpoint.
    pub checkpoint: &'a Checkpoint,
    /// The same for every copy of the checkpoint.
    pub key: Key,
    /// What logged requests were billed beyond their zero or placeholder counts.
    pub understated: Tally,
    /// Requests that left no line.
    pub side: Tally,
}

impl<'a> Excess<'a> {
    /// Divides `left`, which the count has beyond `requests`. If most of a model's requests logged no prompt,
    /// all of that model's part may be theirs. If one logged a placeholder, the output may be.
    fn new(checkpoint: &'a Checkpoint, key: Key, left: &Tally, requests: &[&Logged]) -> Self {
        let mut doubtful = Tally::default();
        for (model, usage) in left.usages().filter(|(_, usage)| usage.billed() > 0) {
            let plain = plain_name(model);
            let is_its_own =
                |request: &&&Logged| request.model.name == model || plain_name(&request.model.name) == plain;
            let its_own: Vec<&Logged> = requests.iter().filter(is_its_own).copied().collect();
            let without_prompt = its_own.iter().filter(|request| request.usage.prompt() == 0).count();
            if without_prompt * 2 > its_own.len() {
                doubtful.add(model, &usage);
            } else if its_own.iter().any(|request| !request.is_final) {
                doubtful.add(model, &Usage { output: usage.output, ..Usage::default() });
            }
        }
        let side = left.without(&doubtful);
        Excess { checkpoint, key, understated: left.without(&side), side }
    }
}

/// Gathers logged requests and totals, and says in the end how the two differ.
#[derive(Default)]
pub struct RunningTotals {
    requests: Requests,
    checkpoints: Vec<Checkpoint>,
}

impl RunningTotals {
    /// Notes a request. `thread` is its main thread, if that is in the same file.
    pub fn note(&mut self, request: Logged, thread: Option<WindowId>) {
        if !request.is_main {
            self.requests.by_session.entry(request.session).or_default().push(request.clone());
        }
        if let Some(thread) = thread {
            self.requests.by_thread.entry(thread).or_default().push(request);
        }
    }

    /// Notes totals that come after all the requests noted so far for `thread`.
    pub fn add(&mut self, totals: Totals, thread: WindowId, place: Arc<Place>, first_message: Option<Key>) {
        self.checkpoints.push(Checkpoint {
            count: Tally::of_totals(&totals.by_model),
            totals,
            session: Key::of(&place.session),
            place,
            thread,
            first_message,
            requests: self.requests.of_thread(thread).len(),
        });
    }

    /// The excess at each checkpoint. Whatever several of them have in common is given once.
    pub fn excesses<'a>(&'a mut self, seen: &Seen) -> Vec<Excess<'a>> {
        self.requests.revise(seen);
        let (saved, streamed): (Vec<_>, Vec<_>) = self
            .checkpoints
            .iter()
            .partition(|checkpoint| matches!(checkpoint.totals.form, TotalsForm::Saved { .. }));
        cleared::hand_over(&saved, &mut self.requests, seen);
        let mut excesses = saved::excesses(&saved, &self.requests, seen);
        excesses.extend(streamed::excesses(&streamed, &saved, &self.requests, seen));
        excesses
    }
}
