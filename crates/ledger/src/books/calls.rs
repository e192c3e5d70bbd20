//! Pairs a window's calls with their results, in either order.

use indexmap::IndexMap;
use smallvec::SmallVec;
use weighbridge_record::{Kind, STRAY_RESULT};
use weighbridge_transcripts::{Call, EMPTY_WEIGHT, Key, Label, Outcome, RANDOM_ID, is_anthropics};

use super::context::{Arrival, Context};
use super::item::{Finished, Item};
use super::seen::Sighting;
use super::shared::Shared;
use crate::request::Turn;
use crate::{Class, EntryId, Piece};

/// How many unanswered call ids a window remembers past a restart.
const MAX_OPEN_CALLS: usize = 10_000;

/// A call that waits for its result.
struct OpenCall {
    /// `None` for a replay of a call that this window has already paired.
    entry: Option<EntryId>,
    replayed: bool,
    key: Key,
}

/// A result that was logged before its call.
struct EarlyResult {
    key: Key,
    sighting: Sighting,
    outcome: Outcome,
    arrival: Arrival,
}

/// One window's calls and results that wait for their other half, by the key of the call's id.
#[derive(Default)]
pub(super) struct Unpaired {
    /// By id; the nearest is last.
    calls: IndexMap<Key, SmallVec<[OpenCall; 1]>, foldhash::fast::RandomState>,
    results: IndexMap<Key, EarlyResult, foldhash::fast::RandomState>,
    /// Calls of the latest response whose ids the window already had.
    repeats: Vec<RepeatedCall>,
}

/// A call that is either written again or run again. Only a result with other content shows the latter.
struct RepeatedCall {
    key: Key,
    call: Call,
    arrival: Arrival,
}

impl Unpaired {
    /// A new response begins, so no further result will come for a repeated call.
    pub fn forget_repeats(&mut self) {
        self.repeats.clear();
    }

    /// Keeps only the newest [`MAX_OPEN_CALLS`] ids, once there are twice as many, so that few restarts sort.
    pub fn forget_oldest(&mut self) {
        if self.calls.len() >= 2 * MAX_OPEN_CALLS {
            let excess = self.calls.len() - MAX_OPEN_CALLS;
            self.calls.sort_by_key(|_, waiting| waiting.last().and_then(|call| call.entry));
            self.calls.drain(..excess);
        }
    }

    /// Takes the latest waiting call with this id.
    fn take_call(&mut self, id: Key) -> Option<OpenCall> {
        let waiting = self.calls.get_mut(&id)?;
        let nearest = waiting.pop();
        if waiting.is_empty() {
            self.calls.swap_remove(&id);
        }
        nearest
    }
}

impl Context {
    /// The entries that can belong to the last response, the newest first. Looking no further keeps a search
    /// for each response from growing with the window.
    pub(super) fn latest_entries(&self) -> impl Iterator<Item = &Finished> {
        const MORE_THAN_ANY_RESPONSE: usize = 1000;
        self.window.entries().iter().rev().take(MORE_THAN_ANY_RESPONSE)
    }

    /// The key by which halves meet outside their window. Only Anthropic's ids are unique across sessions.
    fn pairing_key(&self, id: &str) -> Key {
        if is_anthropics(id) { Key::of(id) } else { Key::of(id).and(&self.place.session) }
    }

    /// Adds a call, and pairs it with its result if that came first.
    pub(super) fn add_call(
        &mut self,
        key: Key,
        sighting: Sighting,
        call: Call,
        arrival: Arrival,
        shared: &mut Shared,
    ) {
        let id = Key::of(&call.id);
        if sighting == Sighting::Here {
            // Its result will be written again too, and must not be taken for a later call's.
            if !is_anthropics(&call.id) {
                let placeholder = OpenCall { entry: None, replayed: true, key };
                self.unpaired.calls.entry(id).or_insert_with(|| [placeholder].into());
            } else if arrival.generated {
                self.unpaired.repeats.push(RepeatedCall { key, call, arrival });
            }
            return;
        }
        let mut item = Item::new(Kind::Call, key, arrival.time, &self.place);
        if sighting == Sighting::First && key != id {
            // A provider may reuse a call's id, but no two records may share one.
            let could_be_unique = call.id.len() >= RANDOM_ID || is_anthropics(&call.id);
            let is_unique = could_be_unique && shared.seen.claim(id, None, self.id) == Sighting::First;
            if !is_unique {
                item.id = format!("{}:{key}", call.id);
            }
        }
        for read in self.files.called(&call.file, self.window.next_id(), Label::text(self.folder)) {
            if let Some(entry) = self.window.get(read) {
                entry.content.edited_later = true;
            }
        }
        let estimate = call.estimate;
        item.pairing = self.pairing_key(&call.id);
        item.call = Some(call);
        let entry = self.add_item(item, sighting, arrival);
        self.enter(Piece { entry, class: Class::Other, estimate }, arrival.generated);
        match self.unpaired.results.swap_remove(&id) {
            Some(early) => {
                self.weight -= weight(&early.outcome);
                self.answer(entry, early.outcome, shared);
            }
            None => {
                let open = OpenCall { entry: Some(entry), replayed: sighting != Sighting::First, key };
                self.unpaired.calls.entry(id).or_default().push(open);
            }
        }
    }

    /// Gives a result to the nearest waiting call with its id, or keeps it until the call comes.
    ///
    /// Say a transcript ends on a call, and a fork replays the call and then has its result. The record is the
    /// first transcript's, which waits among the strays. So the result becomes a stray too, and joins it there.
    pub(super) fn add_result(
        &mut self,
        key: Key,
        sighting: Sighting,
        outcome: Outcome,
        arrival: Arrival,
        shared: &mut Shared,
    ) {
        let id = Key::of(&outcome.call_id);
        if sighting == Sighting::Here && !self.unpaired.calls.contains_key(&id) {
            self.add_rerun(&outcome, shared);
        }
        let Some(open) = self.unpaired.take_call(id) else {
            if sighting != Sighting::Here {
                self.weight += weight(&outcome);
                let early = EarlyResult { key, sighting, outcome, arrival };
                if let Some(displaced) = self.unpaired.results.insert(id, early) {
                    self.enter_early_result(displaced);
                }
            }
            return;
        };
        let in_window = open.entry.filter(|&entry| self.window.get(entry).is_some());
        let may_be_awaited = open.replayed || in_window.is_none();
        if may_be_awaited && shared.strays.awaits(self.pairing_key(&outcome.call_id), open.key) {
            // The call's record waits among the strays. It counts, so its result does.
            self.add_stray(key, Sighting::First, outcome, Arrival { in_period: true, ..arrival });
        } else if let Some(entry) = in_window {
            self.answer(entry, outcome, shared);
        } else if open.entry.is_some() {
            // The call has left the window with no record to complete, but requests still carry the result.
            self.add_stray(key, Sighting::First, outcome, Arrival { in_period: false, ..arrival });
        }
    }

    /// Adds a repeated call as one of its own, if `outcome` is a result that its id has not had yet.
    fn add_rerun(&mut self, outcome: &Outcome, shared: &mut Shared) {
        let repeats = &self.unpaired.repeats;
        let Some(at) = repeats.iter().position(|repeat| repeat.call.id == outcome.call_id) else { return };
        let content = outcome.body.fingerprint;
        let has_this_result = |item: &Item| {
            item.call.as_ref().is_some_and(|call| call.id == outcome.call_id)
                && item.body.as_ref().is_some_and(|body| body.fingerprint == content)
        };
        if self.latest_entries().any(|entry| has_this_result(&entry.content)) {
            return;
        }
        let RepeatedCall { key, call, arrival } = self.unpaired.repeats.remove(at);
        let key = key.and_key(content);
        let sighting = shared.seen.claim(key, None, self.id);
        if sighting != Sighting::Here {
            self.add_call(key, sighting, call, arrival, shared);
        }
    }

    fn answer(&mut self, id: EntryId, mut outcome: Outcome, shared: &mut Shared) {
        self.definitions.loading.extend(outcome.loads.take().map(|loads| (id, loads)));
        let estimate = outcome.body.estimate;
        self.weight += u64::from(outcome.body.bytes);
        if let Some(entry) = self.window.get(id)
            && let Some(call) = &entry.content.call
        {
            let length = self.files.answered(&call.file, &outcome, Label::text(self.folder));
            entry.content.answer(outcome, length);
        }
        self.note_answer(id, shared);
        self.enter(Piece { entry: id, class: Class::Result, estimate }, false);
    }

    /// Adds a result as an entry of its own.
    fn add_stray(&mut self, key: Key, sighting: Sighting, outcome: Outcome, arrival: Arrival) {
        let estimate = outcome.body.estimate;
        let mut item = Item::new(Kind::Injected, key, arrival.time, &self.place);
        item.pairing = self.pairing_key(&outcome.call_id);
        item.source = STRAY_RESULT.into();
        item.stray_result = Some(Box::new(outcome));
        let entry = self.add_item(item, sighting, arrival);
        self.enter(Piece { entry, class: Class::Result, estimate }, false);
    }

    /// A result whose call did not come in the next response was content all the same.
    pub(super) fn enter_early_results(&mut self) {
        if !self.unpaired.results.is_empty() {
            for early in std::mem::take(&mut self.unpaired.results).into_values() {
                self.enter_early_result(early);
            }
        }
    }

    fn enter_early_result(&mut self, early: EarlyResult) {
        self.weight -= weight(&early.outcome);
        self.add_stray(early.key, early.sighting, early.outcome, early.arrival);
    }

    /// Gives a response's calls what they share: its prompt's size, and the cost of one more turn.
    ///
    /// Were a hook to deny several of its reads, one more turn would follow, not one for each. So of reads
    /// of 400, 900 and 900 lines the second stands for the turn, and the others get `shares_turn`.
    pub(super) fn note_turn(&mut self, blocks: &[Piece], prompt_tokens: u64, turn: Option<Turn>) {
        let turn_usd = turn.as_ref().and_then(Turn::usd);
        let mut longest: Option<WholeRead> = None;
        for block in blocks {
            let Some(entry) = self.window.get(block.entry) else { continue };
            let item = &mut entry.content;
            let Some(call) = &item.call else { continue };
            item.context_tokens = prompt_tokens;
            item.turn_usd = turn_usd;
            if turn_usd.is_none() {
                entry.account.turn_to_price = turn.clone().map(Box::new);
            }
            if call.file.is_whole_read()
                && !item.denied
                && let Some(lines) = item.length.min
            {
                item.shares_turn = true;
                if longest.as_ref().is_none_or(|longest| lines > longest.lines) {
                    longest = Some(WholeRead { entry: block.entry, lines });
                }
            }
        }
        if let Some(entry) = longest.and_then(|read| self.window.get(read.entry)) {
            entry.content.shares_turn = false;
        }
    }
}

/// A call that read a whole file of at least `lines` lines.
struct WholeRead {
    entry: EntryId,
    lines: u32,
}

/// Roughly the bytes that an early result holds.
fn weight(outcome: &Outcome) -> u64 {
    EMPTY_WEIGHT + u64::from(outcome.body.bytes)
}
