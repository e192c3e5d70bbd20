//! Gives records what a transcript tells only later: a session's title and pull requests, and a limit that was hit.
//!
//! A session's requests and its first prompt wait here for as long as its main thread is being read.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use weighbridge_transcripts::time::{HOUR, Time};
use weighbridge_transcripts::{Key, SessionNote, Title};

use super::item::Finished;
use super::requests::{BilledRequest, move_all};

/// Past this many waiting requests they go on with what is known, so that a huge transcript cannot fill memory.
const MAX_WAITING: usize = 20_000;
/// A plan's block lasts five hours, so an older request is not of the block whose limit was hit.
const BLOCK: Time = 5 * HOUR;

/// A pull request, and when its session first linked it.
struct Link {
    name: Arc<str>,
    time: Time,
}

/// What has been told of one session.
#[derive(Default)]
struct Told {
    title: Option<Title>,
    /// In the order in which they were linked.
    links: Vec<Link>,
    linked_names: HashSet<Arc<str>>,
}

impl Told {
    /// Work leads up to its pull request, so it belongs to the next one to be linked, or else to the last.
    fn pull_request_at(&self, time: Time) -> Option<Arc<str>> {
        let next = self.links.partition_point(|link| link.time < time);
        self.links.get(next).or(self.links.last()).map(|link| link.name.clone())
    }
}

/// The records of one session that wait.
#[derive(Default)]
struct Waiting {
    first_prompt: Option<Finished>,
    requests: Vec<BilledRequest>,
}

/// A window's latest response.
#[derive(Clone, Copy)]
pub(super) struct LatestResponse {
    pub key: Key,
    pub time: Time,
}

/// The entries and requests that are about to become records.
pub(super) struct Outgoing<'a> {
    pub entries: &'a mut Vec<Finished>,
    pub requests: &'a mut Vec<BilledRequest>,
}

/// What has been told of a run's sessions, which go by the key of their id.
#[derive(Default)]
pub(super) struct Links {
    told: HashMap<Key, Told>,
    /// The keys of the responses after which a limit was hit.
    limit_hits: HashSet<Key>,
    /// The sessions whose first prompt has been met.
    prompted: HashSet<Key>,
    waiting: IndexMap<Key, Waiting, foldhash::fast::RandomState>,
    waiting_requests: usize,
}

impl Links {
    /// Takes what a transcript told. Of two titles by the same author, the later stands.
    pub fn note(&mut self, session: Key, note: SessionNote) {
        let told = self.told.entry(session).or_default();
        match note {
            SessionNote::Title(title) => {
                if told.title.as_ref().is_none_or(|known| known.author <= title.author) {
                    told.title = Some(title);
                }
            }
            SessionNote::PullRequest(link) => {
                let name: Arc<str> = link.name.into();
                // The agent writes the same link again and again.
                if told.linked_names.insert(name.clone()) {
                    told.links.push(Link { name, time: link.time.unwrap_or(Time::MAX) });
                }
            }
        }
    }

    /// A plan's limit was hit at `time`, in a window whose latest response was `latest`.
    pub fn note_limit(&mut self, latest: Option<LatestResponse>, time: Time) {
        self.limit_hits.extend(latest.filter(|latest| time - latest.time < BLOCK).map(|latest| latest.key));
    }

    /// Takes out what must wait, puts back what need wait no longer, and completes all that goes on.
    /// `is_being_read` says whether more may yet be told of a session.
    pub fn pass(&mut self, outgoing: Outgoing, is_being_read: impl Fn(Key) -> bool) {
        let is_first_prompt = |entry: &mut Finished| {
            let item = &entry.content;
            let begins_turn = item.turn == Some(item.key) && item.place.subagent.is_empty();
            begins_turn && self.prompted.insert(Key::of(&item.place.session))
        };
        for prompt in outgoing.entries.extract_if(.., is_first_prompt) {
            let session = Key::of(&prompt.content.place.session);
            self.waiting.entry(session).or_default().first_prompt = Some(prompt);
        }
        self.waiting_requests += outgoing.requests.len();
        // Nearly always they are all of one session. They then move together, and leave the loop nothing to do.
        if let [first, others @ ..] = &outgoing.requests[..]
            && others.iter().all(|request| request.place.session == first.place.session)
        {
            let waiting = self.waiting.entry(Key::of(&first.place.session)).or_default();
            move_all(outgoing.requests, &mut waiting.requests);
        }
        for request in outgoing.requests.drain(..) {
            self.waiting.entry(Key::of(&request.place.session)).or_default().requests.push(request);
        }

        let is_full = self.waiting_requests > MAX_WAITING;
        self.waiting.retain(|session, waiting| {
            let told = self.told.get(session);
            let goes_on_waiting = is_being_read(*session);
            if is_full || !goes_on_waiting {
                self.waiting_requests -= waiting.requests.len();
                for request in &mut waiting.requests {
                    request.pull_request = told.and_then(|told| told.pull_request_at(request.time));
                    request.limit_hit = self.limit_hits.contains(&request.key);
                }
                move_all(&mut waiting.requests, outgoing.requests);
            }
            if !goes_on_waiting && let Some(mut prompt) = waiting.first_prompt.take() {
                prompt.content.title = told.and_then(|told| Some(told.title.as_ref()?.json.clone()));
                outgoing.entries.insert(0, prompt);
            }
            goes_on_waiting
        });
    }
}
