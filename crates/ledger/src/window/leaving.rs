//! How content leaves a window: by a compaction, a clearing, a rewind, dropped thinking, or with no marker.

use std::ops::Range;

use super::Window;
use super::entries::Entries;
use super::sizing::{Incoming, room_of, total_room};
use super::slots::Slot;
use crate::{Class, Entry, EntryId, Request};

impl<T> Window<T> {
    /// The agent cleared these calls' results, which cost nothing from here on. The calls' inputs stay.
    pub fn clear_results(&mut self, calls: &[EntryId]) {
        self.evict_between_requests(|id, class| class == Class::Result && calls.contains(&id));
    }

    /// The transcript suggests that these entries were rewound. The next request's size decides.
    pub fn rewind(&mut self, entries: Range<EntryId>) {
        self.rewound = Some(entries);
    }

    /// Restarts the window with its baseline and the entries that `stays` picks, and returns the others
    /// with their final costs. They are removed as the iterator yields them, so run it to its end.
    pub fn compact(&mut self, stays: impl Fn(&Entry<T>) -> bool) -> impl Iterator<Item = Entry<T>> {
        let always_stays = |id| self.baseline.has_entry(id) || Some(id) == self.entries.earlier;
        let staying = self.entries().iter().filter(|entry| always_stays(entry.id) || stays(entry));
        let staying_ids: Vec<EntryId> = staying.map(|entry| entry.id).collect();
        let leaves = move |id| staying_ids.binary_search(&id).is_err();
        self.evict_between_requests(|id, _| leaves(id));
        self.unlogged = None;
        self.rewound = None;
        self.last_prompt = None;
        self.entries.list.extract_if(.., move |entry| leaves(entry.id))
    }

    /// Carries out a suggested rewind, if the prompt's size bears it out.
    pub(super) fn follow_rewind(&mut self, waiting: &mut [Incoming], prompt: u64) {
        if let Some(rewound) = self.rewound.take() {
            let leaves = |id, class| class != Class::Baseline && rewound.contains(&id);
            self.evict_if_nearer(waiting, prompt, leaves);
        }
    }

    /// Drops thinking at a user's turn, if the model does so and the prompt's size bears it out.
    pub(super) fn follow_dropped_thinking(&mut self, waiting: &mut [Incoming], request: &Request) {
        if request.model.keeps_thinking {
            return;
        }
        let starts_turn = waiting.iter().any(|incoming| incoming.piece.class == Class::Prompt);
        let has_thinking = self.slots.has_thinking() || waiting.iter().any(Incoming::is_thinking);
        if starts_turn && has_thinking {
            self.evict_if_nearer(waiting, request.usage.prompt(), |_, class| class == Class::Thinking);
        }
    }

    /// Takes `excess` tokens out of a window that shrank with no marker. The first `cached` tokens were read
    /// from the cache, so they are known to have stayed. Until enough has gone, it takes:
    ///
    /// 1. the last response's thinking and unlogged output;
    /// 2. slots beyond the cache, by [`Class`] and then oldest first, as agents and the API clear them;
    /// 3. the rest of what waits, which is left for the caller to squeeze;
    /// 4. the cached slots, and the baseline last.
    ///
    /// Say that the slots are a baseline of 1,000, results A and B of 2,000 each, and thinking of 800, and
    /// that the excess is 2,300. With nothing cached, the thinking goes and A is cut to 500. With 3,000
    /// cached, A is known to have stayed, so the thinking goes and B is cut to 500.
    pub(super) fn shed(&mut self, waiting: &mut [Incoming], mut excess: u64, cached: u64) {
        for incoming in waiting.iter_mut() {
            if incoming.fixed && matches!(incoming.piece.class, Class::Thinking | Class::Unlogged) {
                let cut = excess.min(incoming.room);
                incoming.room -= cut;
                excess -= cut;
            }
        }
        let first_uncached = self.slots.covered_by(cached);
        self.settle();
        self.slots.resize(|slots| {
            let mut exposed = Vec::new();
            let mut protected = Vec::new();
            for (at, slot) in slots.iter_mut().enumerate() {
                if at < first_uncached || slot.class == Class::Baseline {
                    protected.push(slot);
                } else {
                    exposed.push(slot);
                }
            }
            excess = cut_slots(exposed, excess, &mut self.entries);
            excess = excess.saturating_sub(total_room(waiting));
            cut_slots(protected, excess, &mut self.entries);
        });
    }

    /// Evicts what `leaves` picks if the prompt's size is nearer to the window without it than with it.
    fn evict_if_nearer(
        &mut self,
        waiting: &mut [Incoming],
        prompt: u64,
        leaves: impl Fn(EntryId, Class) -> bool,
    ) {
        let from_slots = self.slots.tokens_where(|slot| leaves(slot.entry, slot.class));
        let from_waiting = room_of(waiting, |incoming| leaves(incoming.piece.entry, incoming.piece.class));
        let size_with = self.slots.total() + total_room(waiting);
        let size_without = size_with - from_slots - from_waiting;
        if prompt.abs_diff(size_without) < prompt.abs_diff(size_with) {
            self.evict(waiting, leaves);
        }
    }

    /// Evicts what `leaves` picks on the transcript's word, with no request to check it against.
    fn evict_between_requests(&mut self, leaves: impl Fn(EntryId, Class) -> bool) {
        let mut waiting = self.take_waiting_as_estimated();
        self.evict(&mut waiting, leaves);
        waiting.retain(|incoming| incoming.room > 0);
        self.pending = waiting;
    }

    /// Takes what `leaves` picks out of the slots and out of what waits. It costs nothing from here on.
    fn evict(&mut self, waiting: &mut [Incoming], leaves: impl Fn(EntryId, Class) -> bool) {
        self.settle();
        self.slots.resize(|slots| {
            for slot in slots.iter_mut().filter(|slot| leaves(slot.entry, slot.class)) {
                slot.tokens = 0;
                self.entries.mark_absent(slot.entry);
            }
        });
        for incoming in waiting {
            if leaves(incoming.piece.entry, incoming.piece.class) {
                incoming.room = 0;
                incoming.fixed = true;
                self.entries.mark_absent(incoming.piece.entry);
            }
        }
    }
}

/// Cuts up to `excess` tokens from `slots`, by class and then oldest first, and returns the excess that is
/// left. An entry that loses more than half of a slot counts as gone.
fn cut_slots<T>(mut slots: Vec<&mut Slot>, mut excess: u64, entries: &mut Entries<T>) -> u64 {
    slots.sort_by_key(|slot| slot.class);
    for slot in slots {
        if excess == 0 {
            break;
        }
        let cut = excess.min(slot.tokens);
        slot.tokens -= cut;
        excess -= cut;
        if slot.tokens < cut {
            entries.mark_absent(slot.entry);
        }
    }
    excess
}
