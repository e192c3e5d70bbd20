//! The requests that lines have logged, kept to be set against the agent's totals.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use weighbridge_transcripts::time::Time;
use weighbridge_transcripts::{Key, Place, Response, Usage, WindowId};

use super::tally::Tally;
use crate::books::context::Context;
use crate::books::seen::Seen;
use crate::books::shared::Shared;
use crate::{Model, Request};

/// One request, or one pass of it, as a line logged it.
#[derive(Clone)]
pub struct Logged {
    /// The same for every copy of it.
    pub key: Key,
    /// When it was logged.
    pub time: Time,
    /// The key of its session's id.
    pub session: Key,
    /// The file that logged it.
    pub file: Key,
    /// The model that it went to.
    pub model: Arc<Model>,
    /// Its usage. A copy that is read later may raise the output.
    pub usage: Usage,
    /// False if its output count may be a placeholder.
    pub is_final: bool,
    /// It is a main thread's own, and not a subagent's or a compaction's.
    pub is_main: bool,
    /// It was logged apart from every window, as a compaction's is.
    pub is_apart: bool,
}

/// Every logged request of the agents that keep totals.
#[derive(Default)]
pub struct Requests {
    /// Each main thread's, in order and with those that it replays. A stream's has its subagents' too.
    pub by_thread: HashMap<WindowId, Vec<Logged>>,
    /// Those of each session's subagents and compactions, which have files of their own.
    pub by_session: HashMap<Key, Vec<Logged>>,
}

impl Requests {
    /// Gives the revised key and counts to each copy that has only a response's earlier lines.
    pub fn revise(&mut self, seen: &Seen) {
        for request in self.by_thread.values_mut().chain(self.by_session.values_mut()).flatten() {
            if let Some(revision) = seen.last_revision(request.key) {
                request.key = revision.key;
                request.usage = revision.usage;
            }
        }
    }

    /// A thread's requests.
    pub fn of_thread(&self, thread: WindowId) -> &[Logged] {
        self.by_thread.get(&thread).map_or(&[], Vec::as_slice)
    }

    /// The requests of a session's subagents and compactions.
    pub fn of_session(&self, session: Key) -> &[Logged] {
        self.by_session.get(&session).map_or(&[], Vec::as_slice)
    }
}

impl Context {
    /// Notes every pass of a response, a replayed one too, as the agent's totals will include them.
    pub(in crate::books) fn note_for_totals(
        &self,
        response: &Response,
        request: &Request,
        place: &Place,
        shared: &mut Shared,
    ) {
        let is_main = place.subagent.is_empty();
        let thread = response.totalled_in.or(is_main.then_some(self.id));
        let first = Logged {
            key: response.key,
            time: request.time,
            session: Key::of(&place.session),
            file: place.file,
            model: request.model.clone(),
            usage: response.usage,
            is_final: response.is_final,
            is_main,
            is_apart: false,
        };
        // The output that is booked under the response's key covers all the model's own passes.
        for (number, pass) in (0..).zip(&response.later_passes) {
            let key = response.key.and("pass").and_number(number);
            shared.totals.note(Logged { key, usage: Usage { output: 0, ..*pass }, ..first.clone() }, thread);
        }
        for (number, aside) in (0..).zip(&response.asides) {
            let key = response.aside_key(number);
            let model = shared.models.get(&aside.model);
            shared.totals.note(Logged { key, model, usage: aside.usage, ..first.clone() }, thread);
        }
        shared.totals.note(first, thread);
    }
}

/// Leaves one of each request, the earliest first.
pub fn keep_distinct(requests: &mut Vec<&Logged>) {
    let mut keys = HashSet::default();
    requests.retain(|request| keys.insert(request.key));
    requests.sort_by_key(|request| request.time);
}

/// What has been booked for these requests.
pub fn tally_of<'a>(requests: impl IntoIterator<Item = &'a Logged>, seen: &Seen) -> Tally {
    let mut tally = Tally::default();
    for request in requests {
        let output = request.usage.output.max(seen.output(request.key));
        tally.add(&request.model.name, &Usage { output, ..request.usage });
    }
    tally
}
