//! Pairs a window's calls with their results, in either order.

use indexmap::IndexMap;
use smallvec::SmallVec;
use weighbridge_record::{Kind, STRAY_RESULT};
use weighbridge_transcripts::{Call, Key, Outcome, RANDOM_ID, is_anthropics};

use super::context::{Arrival, Context};
use super::item::Item;
use super::seen::Sighting;
use super::shared::Shared;
use crate::{Class, EntryId, Piece, Request};

const MAX_OPEN_CALLS: usize = 10_000;

struct OpenCall {
    /// `None` for a replay of a call that this window has already paired.
    entry: Option<EntryId>,
    replayed: bool,
    key: Key,
}

struct EarlyResult {
    key: Key,
    sighting: Sighting,
    outcome: Outcome,
    arrival: Arrival,
}

#[derive(Default)]
pub(super) struct Unpaired {
    /// By id; the nearest is last.
    calls: IndexMap<Key, SmallVec<[OpenCall; 1]>, foldhash::fast::RandomState>,
    results: IndexMap<Key, EarlyResult, foldhash::fast::RandomState>,
}

impl Unpaired {
    pub fn forget_oldest(&mut self) {
        if let Some(excess) = self.calls.len().checked_sub(MAX_OPEN_CALLS) {
            self.calls.sort_by_key(|_, waiting| waiting.last().and_then(|call| call.entry));
            self.calls.drain(..excess);
        }
    }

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
    fn pairing(&self, id: &str) -> Key {
        if is_anthropics(id) { Key::of(id) } else { Key::of(id).and(&self.place.session) }
    }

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
            if !is_anthropics(&call.id) {
                self.unpaired
                    .calls
                    .entry(id)
                    .or_insert_with(|| [OpenCall { entry: None, replayed: true, key }].into());
            }
            return;
        }
        let mut item = Item::new(Kind::Call, key, arrival.time, &self.place);
        let could_be_unique = call.id.len() >= RANDOM_ID || is_anthropics(&call.id);
        if sighting == Sighting::First && key != id {
            let is_unique = could_be_unique && shared.seen.claim(id, None, self.id.0) == Sighting::First;
            item.id = if is_unique { String::new() } else { format!("{}:{key}", call.id) };
        }
        for read in self.files.called(&call.file, self.window.next_id(), &self.folder) {
            if let Some(entry) = self.window.get(read) {
                entry.content.edited_later = true;
            }
        }
        let estimate = call.estimate;
        (item.pairing, item.call) = (self.pairing(&call.id), Some(call));
        let entry = self.add_item(item, sighting, arrival);
        self.enter(Piece { entry, class: Class::Other, estimate }, arrival.generated);
        match self.unpaired.results.swap_remove(&id) {
            Some(early) => {
                self.weight -= weight(&early.outcome);
                self.answer(entry, early.outcome);
            }
            None => {
                let open = OpenCall { entry: Some(entry), replayed: sighting != Sighting::First, key };
                self.unpaired.calls.entry(id).or_default().push(open);
            }
        }
    }

    pub(super) fn add_result(
        &mut self,
        key: Key,
        sighting: Sighting,
        outcome: Outcome,
        arrival: Arrival,
        shared: &Shared,
    ) {
        let id = Key::of(&outcome.call_id);
        let Some(open) = self.unpaired.take_call(id) else {
            if sighting != Sighting::Here {
                self.weight += weight(&outcome);
                let displaced =
                    self.unpaired.results.insert(id, EarlyResult { key, sighting, outcome, arrival });
                if let Some(early) = displaced {
                    self.enter_early_result(early);
                }
            }
            return;
        };
        let entry = open.entry.filter(|&entry| self.window.get(entry).is_some());
        let is_awaited = (open.replayed || entry.is_none())
            && shared.strays.awaits(self.pairing(&outcome.call_id), open.key);
        match entry {
            Some(entry) if !is_awaited => self.answer(entry, outcome),
            None if !is_awaited && open.entry.is_none() => {}
            // It belongs to a call that has left this window, and counts if that call does.
            _ => self.add_stray(key, Sighting::First, outcome, Arrival { in_period: is_awaited, ..arrival }),
        }
    }

    fn answer(&mut self, id: EntryId, outcome: Outcome) {
        let estimate = outcome.body.estimate;
        self.weight += u64::from(outcome.body.bytes);
        if let Some(entry) = self.window.get(id)
            && let Some(call) = &entry.content.call
        {
            let length = self.files.answered(&call.file, &outcome, &self.folder);
            entry.content.answer(outcome, length);
        }
        self.enter(Piece { entry: id, class: Class::Result, estimate }, false);
    }

    fn add_stray(&mut self, key: Key, sighting: Sighting, outcome: Outcome, arrival: Arrival) {
        let estimate = outcome.body.estimate;
        let mut item = Item::new(Kind::Injected, key, arrival.time, &self.place);
        (item.pairing, item.source) = (self.pairing(&outcome.call_id), STRAY_RESULT.into());
        item.stray_result = Some(Box::new(outcome));
        let entry = self.add_item(item, sighting, arrival);
        self.enter(Piece { entry, class: Class::Result, estimate }, false);
    }

    /// A result whose call did not come in the next response was content all the same.
    pub(super) fn enter_early_results(&mut self) {
        if !self.unpaired.results.is_empty() {
            std::mem::take(&mut self.unpaired.results)
                .into_values()
                .for_each(|early| self.enter_early_result(early));
        }
    }

    fn enter_early_result(&mut self, early: EarlyResult) {
        self.weight -= weight(&early.outcome);
        self.add_stray(early.key, early.sighting, early.outcome, early.arrival);
    }

    /// The agent cleared the results of the calls with these ids.
    pub fn clear_results(&mut self, ids: &[Key], shared: &mut Shared) {
        self.close_response(shared);
        let is_cleared = |call: &Call| ids.contains(&Key::of(&call.id));
        let cleared =
            self.window.entries().iter().filter(|entry| entry.content.call.as_ref().is_some_and(is_cleared));
        self.window.clear_results(&cleared.map(|entry| entry.id).collect::<Vec<_>>());
    }

    /// Gives a response's calls what they share: its window's size, and one turn however many are blocked.
    pub(super) fn note_turn(&mut self, blocks: &[Piece], request: &Request) {
        let mut longest: Option<(u32, EntryId)> = None;
        for block in blocks {
            let Some(item) = self.window.get(block.entry).map(|entry| &mut entry.content) else { continue };
            let Some(call) = &item.call else { continue };
            (item.context_tokens, item.turn_usd) = (request.usage.prompt(), request.one_more());
            if let Some(lines) = item.length.min.filter(|_| call.file.is_whole_read() && !item.shunt_blocked)
            {
                item.shares_turn = true;
                longest = longest.filter(|&(most, _)| most >= lines).or(Some((lines, block.entry)));
            }
        }
        if let Some(entry) = longest.and_then(|(_, id)| self.window.get(id)) {
            entry.content.shares_turn = false;
        }
    }
}

fn weight(outcome: &Outcome) -> u64 {
    500 + u64::from(outcome.body.bytes)
}
