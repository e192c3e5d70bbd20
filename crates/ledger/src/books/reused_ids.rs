//! Tells requests apart where a provider gives several the same id.
//!
//! A request is known by its id and its input counts. Behind some gateways every response has one id, and two
//! requests can have equal counts. A copy keeps its line's id or else its time, so those must agree too.

use foldhash::HashMap;
use indexmap::IndexMap;
use smallvec::SmallVec;
use weighbridge_record::Kind;
use weighbridge_transcripts::{Block, Key, LineMarks, Message, RANDOM_ID, Response};

/// What a run has shown about response ids.
pub struct ResponseIds {
    /// By the key of each id that is long enough to be random. The values lie in order, so adding one is cheap.
    long_ids: IndexMap<Key, FirstUse, foldhash::fast::RandomState>,
    /// The request that a line belongs to, by the key that it was logged with and each of its marks.
    requests: HashMap<Key, Key>,
}

/// The first line that had an id.
struct FirstUse {
    logged: Key,
    /// Its [`LineMarks::own`] marks. If it has only one, that stands twice.
    marks: [Key; 2],
    reply: Option<Key>,
    /// Another request has had the id since.
    is_reused: bool,
}

/// The latest response of a window, and what has come since.
struct Latest {
    id: Key,
    /// The key that it was logged with.
    logged: Key,
    /// The key of the request that it was found to be.
    request: Key,
    request_id: Option<Key>,
    call_ids: SmallVec<[Key; 2]>,
    has_usage: bool,
    is_final: bool,
    is_interrupted: bool,
    has_prompt_after: bool,
}

/// The responses of one window.
#[derive(Default)]
pub(super) struct Responses {
    latest: Option<Latest>,
    /// The requests with doubtful ids, by the key that they were logged with.
    earlier: HashMap<Key, Key>,
}

fn call_ids(blocks: &[Block]) -> impl Iterator<Item = Key> {
    blocks.iter().filter_map(|block| match block {
        Block::Call(call) => Some(Key::of(&call.id)),
        _ => None,
    })
}

impl Latest {
    /// Whether a line with the same id can be a further line of it. Results come between the lines of a
    /// response that makes several calls.
    fn goes_on_in(&self, line: &Response, blocks: &[Block]) -> bool {
        if !self.is_interrupted {
            return true;
        }
        let is_other_request = self.request_id.zip(line.request_id).is_some_and(|(a, b)| a != b);
        let has_ended_turn = self.is_final && self.call_ids.is_empty();
        let repeats_a_call = call_ids(blocks).any(|id| self.call_ids.contains(&id));
        !(is_other_request || self.has_prompt_after || has_ended_turn || repeats_a_call)
    }
}

impl ResponseIds {
    /// Room for the ids of about so many responses, as growing step by step copies them all several times.
    pub fn expecting(responses: usize) -> Self {
        let long_ids = IndexMap::with_capacity_and_hasher(responses, Default::default());
        ResponseIds { long_ids, requests: HashMap::default() }
    }

    /// Whether the id of `line`, which begins a response, may be another request's too. A long id is in doubt
    /// once it has come with other counts, or with another reply.
    fn is_in_doubt(
        &mut self,
        line: &Response,
        marks: LineMarks,
        may_be_late: bool,
        is_known: impl Fn() -> bool,
    ) -> bool {
        if line.id.len() < RANDOM_ID {
            return true;
        }
        let own_marks = [marks.origin, marks.stamp.unwrap_or(marks.origin)];
        let new = FirstUse { logged: line.key, marks: own_marks, reply: marks.reply, is_reused: false };
        if line.usage.prompt() == 0 {
            return self.long_ids.get(&Key::of(&line.id)).is_some_and(|first| first.is_reused);
        }
        let first = self.long_ids.entry(Key::of(&line.id)).or_insert(new);
        let has_other_counts = first.logged != line.key && !is_known();
        let has_other_reply = first.reply.zip(marks.reply).is_some_and(|(a, b)| a != b);
        if !first.is_reused && (has_other_counts || (has_other_reply && !may_be_late)) {
            first.is_reused = true;
            for mark in first.marks {
                self.requests.insert(first.logged.and_key(mark), first.logged);
            }
        }
        first.is_reused
    }

    fn request_of(&self, logged: Key, marks: LineMarks) -> Option<Key> {
        marks.own().find_map(|mark| self.requests.get(&logged.and_key(mark)).copied())
    }

    /// The line before is noted too, as a copy that lacks it may be read first.
    fn note(&mut self, logged: Key, marks: LineMarks, request: Key) {
        for mark in marks.own().chain(marks.parent) {
            self.requests.entry(logged.and_key(mark)).or_insert(request);
        }
    }
}

impl Responses {
    /// Gives a message's response the key of its request. `has_met` says whether the run has had a key.
    ///
    /// Say two sessions each log a response `msg_0` of 900 tokens, at different times, and a fork copies the
    /// first under a new line id. The copy has the first's time, and gets its key. The second gets its own.
    pub(super) fn identify(
        &mut self,
        message: &mut Message,
        ids: &mut ResponseIds,
        has_met: impl Fn(Key) -> bool,
    ) {
        let Some(line) = &mut message.response else { return self.note_other(&message.blocks) };
        let Some(marks) = line.marks.filter(|_| !line.id.is_empty()) else { return };
        let id = Key::of(&line.id);
        let logged = line.key;
        let has_usage = line.usage.prompt() > 0;
        let with_same_id = self.latest.as_ref().filter(|latest| latest.id == id);
        let open = with_same_id.filter(|latest| latest.goes_on_in(line, &message.blocks));
        if !has_usage && open.is_some_and(|open| open.has_usage) {
            // It adds only an output count, and is joined to its response by its id.
            return;
        }
        let continued = open.filter(|open| open.logged == logged).map(|open| open.request);
        let is_revision = open.is_some_and(|open| {
            let names_same_request = open.request_id.is_some() && open.request_id == line.request_id;
            !open.is_final && (!open.is_interrupted || names_same_request)
        });
        // Where ids differ from one response to the next, one that comes back is a late line.
        let may_be_late = with_same_id.is_none() && self.latest.is_some();
        let is_known = || is_revision || has_met(logged);
        if ids.is_in_doubt(line, marks, may_be_late || open.is_some(), is_known) {
            let late = self.earlier.get(&logged).copied().filter(|_| may_be_late);
            let known = ids.request_of(logged, marks).or(continued).or(late);
            line.key = known.unwrap_or_else(|| logged.and_key(marks.stamp.unwrap_or(marks.origin)));
            ids.note(logged, marks, line.key);
            self.earlier.insert(logged, line.key);
        }
        let earlier_lines = self.latest.take().filter(|latest| latest.request == line.key);
        let mut calls = earlier_lines.map(|latest| latest.call_ids).unwrap_or_default();
        calls.extend(call_ids(&message.blocks));
        self.latest = Some(Latest {
            id,
            logged,
            request: line.key,
            request_id: line.request_id,
            call_ids: calls,
            has_usage,
            is_final: line.is_final,
            is_interrupted: false,
            has_prompt_after: false,
        });
    }

    fn note_other(&mut self, blocks: &[Block]) {
        let Some(latest) = &mut self.latest else { return };
        // A prompt with a source was queued, and enters in the middle of a turn.
        let is_prompt = |block: &Block| matches!(block, Block::Text { kind: Kind::Prompt, source, .. } if source.is_empty());
        latest.is_interrupted = true;
        latest.has_prompt_after |= blocks.iter().any(is_prompt);
    }
}
