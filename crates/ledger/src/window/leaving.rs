//! How content leaves a window: by a compaction, a clearing, a rewind, dropped thinking, or with no marker.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::Window;
use super::entries::Entries;
use super::run::Run;
use super::sizing::{Incoming, room_of, total_room};
use crate::{Class, Entry, EntryId, Request};

/// The classes of messages, in the order in which they are shed.
const SHED_ORDER: [Class; 5] = [Class::Thinking, Class::Unlogged, Class::Result, Class::Other, Class::Prompt];

/// The waiting pieces that a clearing has been through, so that the next need not go through them again.
#[derive(Default)]
pub(super) struct Sifted {
    /// They are the first this many, and their sizes are recorded.
    pub count: usize,
    /// Where each entry's result is among them.
    results: HashMap<EntryId, usize>,
}

impl<T> Window<T> {
    /// The agent cleared these calls' results, which cost nothing from here on. The calls' inputs stay.
    pub fn clear_results(&mut self, calls: &[EntryId]) {
        self.pending = self.take_waiting_as_estimated();
        for (at, incoming) in self.pending.iter().enumerate().skip(self.sifted.count) {
            if incoming.piece.class == Class::Result {
                self.sifted.results.insert(incoming.piece.entry, at);
            }
        }
        self.sifted.count = self.pending.len();
        self.settle_early();
        for &call in calls {
            if let Some(at) = self.sifted.results.remove(&call) {
                evict_waiting(&mut self.pending[at], &mut self.entries);
            }
            for at in self.slots.messages.of_entries(&(call..call + 1)) {
                if self.slots.messages.list()[at].class == Class::Result {
                    cut_slot(&mut self.slots.messages, at, u64::MAX, &mut self.entries);
                }
            }
        }
    }

    /// Drops the pieces that clearings have left with no room.
    pub(super) fn drop_cleared(&mut self, waiting: &mut Vec<Incoming>) {
        let sifted = std::mem::take(&mut self.sifted);
        waiting.extract_if(..sifted.count, |incoming| incoming.room == 0).for_each(drop);
    }

    /// The transcript suggests that these entries, which reach to the latest, were rewound. The next
    /// request's size decides, for them and for any others that were suggested since the last request.
    pub fn rewind(&mut self, mut entries: Range<EntryId>) {
        while let Some(earlier) = self.rewound.pop_if(|earlier| earlier.end >= entries.start) {
            entries.start = entries.start.min(earlier.start);
        }
        self.rewound.push(entries);
    }

    /// Restarts the window with its baseline and the entries that `stays` picks, and returns the others
    /// with their final costs. They are removed as the iterator yields them, so run it to its end.
    pub fn compact(&mut self, stays: impl Fn(&Entry<T>) -> bool) -> impl Iterator<Item = Entry<T>> {
        let baseline: HashSet<EntryId> = self.baseline.entries().collect();
        let always_stays = |id| baseline.contains(&id) || Some(id) == self.entries.earlier;
        let staying = self.entries().iter().filter(|entry| always_stays(entry.id) || stays(entry));
        let staying_ids: Vec<EntryId> = staying.map(|entry| entry.id).collect();
        let leaves = move |id| staying_ids.binary_search(&id).is_err();
        self.pending = self.take_waiting_as_estimated();
        self.sifted = Sifted::default();
        self.settle();
        self.slots.messages.rebuild(|slots| {
            for slot in slots.extract_if(.., |slot| leaves(slot.entry)) {
                self.entries.mark_absent(slot.entry);
            }
        });
        for incoming in self.pending.iter_mut().filter(|incoming| leaves(incoming.piece.entry)) {
            evict_waiting(incoming, &mut self.entries);
        }
        self.pending.retain(|incoming| incoming.room > 0);
        self.slots.buckets.clear();
        self.rescalings = 0;
        self.early_settlements = 0;
        self.unlogged = None;
        self.rewound.clear();
        self.entries.list.extract_if(.., move |entry| leaves(entry.id))
    }

    /// Carries out a suggested rewind, if the prompt's size bears it out.
    pub(super) fn follow_rewind(&mut self, waiting: &mut [Incoming], prompt: u64) {
        if self.rewound.is_empty() {
            return;
        }
        let rewound = std::mem::take(&mut self.rewound);
        let leaves = |incoming: &Incoming| {
            let id = incoming.piece.entry;
            rewound
                .get(rewound.partition_point(|range| range.end <= id))
                .is_some_and(|range| range.contains(&id))
        };
        let in_slots = rewound.iter().map(|range| self.slots.messages.tokens_of(range)).sum();
        if self.evict_waiting_if_nearer(waiting, prompt, in_slots, leaves) {
            for range in &rewound {
                for at in self.slots.messages.of_entries(range) {
                    cut_slot(&mut self.slots.messages, at, u64::MAX, &mut self.entries);
                }
            }
        }
    }

    /// Drops thinking at a user's turn, if the model does so and the prompt's size bears it out.
    pub(super) fn follow_dropped_thinking(&mut self, waiting: &mut [Incoming], request: &Request) {
        if request.model.keeps_thinking {
            return;
        }
        let starts_turn = waiting.iter().any(|incoming| incoming.piece.class == Class::Prompt);
        let in_slots = self.slots.messages.thinking_tokens();
        if starts_turn
            && self.evict_waiting_if_nearer(waiting, request.usage.prompt(), in_slots, Incoming::is_thinking)
            && in_slots > 0
        {
            cut_class(&mut self.slots.messages, Class::Thinking, 0, in_slots, &mut self.entries);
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
        self.settle_early();
        let first_uncached =
            self.slots.messages.covered_by(cached.saturating_sub(self.slots.baseline_tokens()));
        for class in SHED_ORDER {
            excess = cut_class(&mut self.slots.messages, class, first_uncached, excess, &mut self.entries);
        }
        excess = excess.saturating_sub(total_room(waiting));
        for class in SHED_ORDER {
            excess = cut_class(&mut self.slots.messages, class, 0, excess, &mut self.entries);
        }
        cut_class(&mut self.slots.baseline, Class::Baseline, 0, excess, &mut self.entries);
    }

    /// Returns whether the prompt's size is nearer to the window without some content than with it: `in_slots`
    /// tokens, and the waiting pieces that `leaves` picks. If so it evicts those, and leaves the slots to the caller.
    fn evict_waiting_if_nearer(
        &mut self,
        waiting: &mut [Incoming],
        prompt: u64,
        in_slots: u64,
        leaves: impl Fn(&Incoming) -> bool,
    ) -> bool {
        let size_with = self.slots.total() + total_room(waiting);
        let size_without = size_with - in_slots - room_of(waiting, &leaves);
        let is_nearer = prompt.abs_diff(size_without) < prompt.abs_diff(size_with);
        if is_nearer {
            self.settle_early();
            for incoming in waiting.iter_mut().filter(|incoming| leaves(incoming)) {
                evict_waiting(incoming, &mut self.entries);
            }
        }
        is_nearer
    }
}

/// Takes a piece out before any request has carried it.
fn evict_waiting<T>(incoming: &mut Incoming, entries: &mut Entries<T>) {
    incoming.room = 0;
    incoming.fixed = true;
    entries.mark_absent(incoming.piece.entry);
}

/// Cuts up to `excess` tokens from the slots of a class, oldest first from index `from` on, and returns the
/// excess that is left.
fn cut_class<T>(run: &mut Run, class: Class, from: usize, mut excess: u64, entries: &mut Entries<T>) -> u64 {
    while excess > 0
        && let Some(at) = run.first_of(class, from)
    {
        excess -= cut_slot(run, at, excess, entries);
    }
    excess
}

/// Cuts up to `most` tokens from a slot, and returns how many. An entry that loses more than half of a slot
/// counts as gone.
fn cut_slot<T>(run: &mut Run, at: usize, most: u64, entries: &mut Entries<T>) -> u64 {
    let cut = run.cut(at, most);
    let slot = &run.list()[at];
    if slot.tokens < cut {
        entries.mark_absent(slot.entry);
    }
    cut
}
