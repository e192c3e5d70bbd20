//! Brings a window to the size that a request logged: sizes what entered, and works out what left.

use weighbridge_record::{Growth, Kind};

use super::{Window, position};
use crate::account::Size;
use crate::sizing::{self, Incoming, room_of};
use crate::{Class, Part, Request};

/// A first request this much larger than its logged content carries history, not just a system prompt.
const LARGEST_CONTINUED_BASELINE: u64 = 50_000;
/// Estimates may overshoot by this much before it counts as a sign that older content left.
const ESTIMATE_SLACK: u64 = 500;

impl<T> Window<T> {
    /// Afterwards the slots add up to exactly the request's prompt.
    pub(super) fn grow_to(&mut self, request: &Request, make: &impl Fn(Kind) -> T) {
        let prompt = request.usage.prompt();
        let mut waiting = self.waiting(request.model.tokenizer);
        if self.started {
            self.follow_rewind(&mut waiting, prompt);
            self.follow_thinking(&mut waiting, request);
            self.follow_tokenizer(&waiting, request);
            self.measure(&mut waiting, request);
        } else {
            self.open_with(prompt.saturating_sub(room_of(&waiting, |_| true)), request, make);
        }
        let free = prompt - self.slots.total();
        let fixed = room_of(&waiting, |piece| piece.fixed);
        if fixed > free {
            sizing::share(&mut waiting, free, |_| true);
        } else if room_of(&waiting, |_| true) > free {
            sizing::share(&mut waiting, free - fixed, |piece| !piece.fixed);
        }
        self.note_sizes(&waiting, Some(&request.model));
        for incoming in waiting.drain(..) {
            self.slots.push(incoming.piece.entry, incoming.piece.class, incoming.room);
        }
        self.generated = waiting;
        let unexplained = prompt - self.slots.total();
        if unexplained > 0 {
            let entry = self.unlogged_entry(request, unexplained, make);
            self.slots.push(entry, Class::Unlogged, unexplained);
        }
    }

    fn open_with(&mut self, tokens: u64, request: &Request, make: &impl Fn(Kind) -> T) {
        let is_history = self.continues && tokens > LARGEST_CONTINUED_BASELINE;
        let id = self.add(make(Kind::Baseline), request.charged && !is_history);
        if let Some(entry) = self.get(id) {
            entry.account.sizes[Part::Body as usize] = Some(Size { tokens, measured: false });
        }
        self.slots.push(id, Class::Baseline, tokens);
        (self.baseline, self.started, self.rewound) = (Some(id), true, None);
    }

    /// Evicts what `leaves` picks if the prompt's size is nearer to the window without it than with it.
    fn evict_if_nearer(
        &mut self,
        waiting: &mut [Incoming],
        prompt: u64,
        leaves: impl Fn(u64, Class) -> bool,
    ) {
        let placed = self.slots.list.iter().filter(|slot| leaves(slot.entry, slot.class));
        let leaving = placed.map(|slot| slot.tokens).sum::<u64>()
            + room_of(waiting, |incoming| leaves(incoming.piece.entry, incoming.piece.class));
        let expected = self.slots.total() + room_of(waiting, |_| true);
        if prompt.abs_diff(expected - leaving) < prompt.abs_diff(expected) {
            self.evict(waiting, leaves);
        }
    }

    fn follow_rewind(&mut self, waiting: &mut [Incoming], prompt: u64) {
        if let Some(entries) = self.rewound.take() {
            self.evict_if_nearer(waiting, prompt, |id, class| {
                class != Class::Baseline && entries.contains(&id)
            });
        }
    }

    fn follow_thinking(&mut self, waiting: &mut [Incoming], request: &Request) {
        let waits = |class| waiting.iter().any(|incoming| incoming.piece.class == class);
        if !request.model.keeps_thinking
            && waits(Class::Prompt)
            && (self.slots.thinking > 0 || waits(Class::Thinking))
        {
            self.evict_if_nearer(waiting, request.usage.prompt(), |_, class| class == Class::Thinking);
        }
    }

    /// Under another tokenizer the same content has another size, about a fifth apart.
    fn follow_tokenizer(&mut self, waiting: &[Incoming], request: &Request) {
        if self.model.as_ref().is_some_and(|last| last.tokenizer != request.model.tokenizer) {
            let kept = request.usage.prompt().saturating_sub(room_of(waiting, |_| true));
            let factor = (kept as f64 / self.slots.total().max(1) as f64).clamp(0.7, 1.4);
            self.settle();
            self.slots.list.iter_mut().for_each(|slot| slot.tokens = (slot.tokens as f64 * factor) as u64);
            self.slots.repack();
        }
    }

    fn measure(&mut self, waiting: &mut [Incoming], request: &Request) {
        let (prompt, before) = (request.usage.prompt(), self.slots.total());
        let expected = before + room_of(waiting, |_| true);
        if let Some(growth) = prompt.checked_sub(before + room_of(waiting, |piece| piece.fixed)) {
            let is_exact = !waiting.iter().any(|piece| piece.unsure);
            self.note_growth(waiting, growth, is_exact);
            if sizing::split_growth(waiting, growth, is_exact) {
                return;
            }
            let cache_is_whole = request.usage.cache_read >= before - before / 50;
            if cache_is_whole || expected <= prompt + ESTIMATE_SLACK {
                return;
            }
        }
        self.shed(waiting, expected - prompt, request.usage.cache_read);
    }

    /// Keeps the growth as a sample for the fit, if one result and at most a short response account for it.
    fn note_growth(&mut self, waiting: &[Incoming], growth: u64, is_exact: bool) {
        let guessed = room_of(waiting, |incoming| incoming.unsure && !incoming.fixed);
        let hides_thinking = waiting.iter().any(|it| it.unsure && it.piece.class == Class::Thinking);
        let mut open = waiting.iter().filter(|incoming| !incoming.fixed && !incoming.unsure);
        if let (Some(Incoming { piece, .. }), None) = (open.next(), open.next())
            && piece.class == Class::Result
            && guessed * 4 <= growth
            && !hides_thinking
            && let Some(entry) = self.get(piece.entry)
        {
            entry.account.growth = Some(Growth { tokens: growth - guessed, is_exact });
        }
    }

    /// The window shrank with no marker. What the cache still covered is known to have stayed; of the rest,
    /// thinking goes first, then old results, as agents and the API clear them.
    fn shed(&mut self, waiting: &mut [Incoming], mut excess: u64, cached: u64) {
        for incoming in waiting.iter_mut().filter(|piece| piece.fixed && piece.piece.class <= Class::Unlogged)
        {
            let cut = excess.min(incoming.room);
            (incoming.room, excess) = (incoming.room - cut, excess - cut);
        }
        // What has only just entered is squeezed by the caller, sooner than cut into the cached prefix.
        let fresh = room_of(waiting, |_| true);
        let first_uncached = self.slots.covered_by(cached);
        self.settle();
        let slots = &mut self.slots.list;
        let mut order: Vec<usize> = (0..slots.len()).collect();
        let is_safe = |at: usize, class| at < first_uncached || class == Class::Baseline;
        order.sort_by_key(|&at| (is_safe(at, slots[at].class), slots[at].class));
        let mut spared = false;
        for at in order {
            let slot = &mut slots[at];
            if !spared && is_safe(at, slot.class) {
                (excess, spared) = (excess.saturating_sub(fresh), true);
            }
            if excess == 0 {
                break;
            }
            let cut = excess.min(slot.tokens);
            (slot.tokens, excess) = (slot.tokens - cut, excess - cut);
            if slot.tokens < cut
                && let Some(at) = position(&self.entries, slot.entry)
            {
                self.entries[at].present = false;
            }
        }
        self.slots.repack();
    }
}
