//! Brings a window to the size that a request logged, and sizes what entered on the way.

use weighbridge_record::{Growth, Kind};

use super::Window;
use super::held::Sort;
use super::sizing::{self, Incoming, room_of, total_room};
use super::slots::Slot;
use crate::{Class, Piece, Request};

/// Estimates may overshoot by this much before it counts as a sign that older content left.
const ESTIMATE_SLACK: u64 = 500;
/// A change of tokenizer is taken to shrink content to no less than this part of its size,
const LEAST_TOKENIZER_FACTOR: f64 = 0.7;
/// and to grow it to no more than this.
const GREATEST_TOKENIZER_FACTOR: f64 = 1.4;
/// Each change of tokenizer visits every slot. Past this many between compactions, the change in size is
/// taken as any other: as `unlogged` growth, or as content that left.
const MAX_RESCALINGS: u32 = 500;

impl<T> Window<T> {
    /// Gives everything that waits a slot. Afterwards the slots add up to exactly the request's prompt.
    ///
    /// Say that the slots hold 10,000 tokens. A response of 200 waits, known from its output count, and so
    /// does a result estimated at 1,000:
    ///
    /// | Prompt | Growth | Outcome |
    /// |--:|--:|---|
    /// | 11,400 | 1,200 | plausible, so the result is measured at 1,200 |
    /// | 15,200 | 5,000 | too much: the estimate stands, and 4,000 are `unlogged` |
    /// | 10,500 | 300 | too little: if the cache held, the result gets a slot of 300; if not, 700 are shed |
    /// | 8,000 | none | 3,200 are shed |
    pub(super) fn grow_to(&mut self, request: &Request, make: &impl Fn(Kind) -> T) {
        let prompt = request.usage.prompt();
        let mut waiting = self.take_waiting(request.model.tokenizer);
        self.drop_cleared(&mut waiting);
        if !self.baseline.is_open() {
            self.open_baseline(&mut waiting, request, make);
        } else {
            self.follow_shape(request, make);
            self.follow_rewind(&mut waiting, prompt);
            self.follow_dropped_thinking(&mut waiting, request);
            self.follow_tokenizer(&waiting, request);
            self.measure_or_shed(&mut waiting, request);
        }
        squeeze(&mut waiting, prompt - self.slots.total());
        self.record_sizes(&waiting, Some(&request.model));
        for incoming in waiting.drain(..) {
            let Piece { entry, class, .. } = incoming.piece;
            let sort = Sort::of(class, self.entries.get(entry).and_then(|entry| entry.kind));
            self.slots.messages.push(Slot { sort, ..Slot::new(entry, class, incoming.room, 0) });
        }
        // The response reuses the allocation.
        self.pending = waiting;

        let unexplained = prompt - self.slots.total();
        if unexplained > 0 {
            let entry = self.unlogged_entry(request, unexplained, make);
            self.slots.push(entry, Class::Unlogged, unexplained);
        }
    }

    /// Rescales the slots after a change of tokenizer, under which the same content is about a fifth apart.
    fn follow_tokenizer(&mut self, waiting: &[Incoming], request: &Request) {
        if self.last_model.as_ref().is_none_or(|last| last.tokenizer == request.model.tokenizer) {
            return;
        }
        if self.rescalings == MAX_RESCALINGS {
            return;
        }
        self.rescalings += 1;
        let old_size = self.slots.total().max(1);
        let new_size = request.usage.prompt().saturating_sub(total_room(waiting));
        let factor =
            (new_size as f64 / old_size as f64).clamp(LEAST_TOKENIZER_FACTOR, GREATEST_TOKENIZER_FACTOR);
        self.baseline.rescale(factor);
        self.settle();
        for run in [&mut self.slots.baseline, &mut self.slots.messages] {
            run.rebuild(|slots| {
                for slot in slots {
                    slot.tokens = (slot.tokens as f64 * factor) as u64;
                }
            });
        }
    }

    /// Sizes what waits by the window's growth, or sheds older content if the prompt is too small for both.
    fn measure_or_shed(&mut self, waiting: &mut [Incoming], request: &Request) {
        let prompt = request.usage.prompt();
        let placed = self.slots.total();
        let expected = placed + total_room(waiting);
        let known = placed + room_of(waiting, |incoming| incoming.fixed);
        if let Some(growth) = prompt.checked_sub(known) {
            let is_exact = !waiting.iter().any(|incoming| incoming.unsure);
            self.record_growth_sample(waiting, growth, is_exact);
            if sizing::split_growth(waiting, growth, is_exact) {
                return;
            }
            // If the cache served all but 2% of the old content, nothing left and the estimates are at fault.
            let cache_is_whole = request.usage.cache_read >= placed - placed / 50;
            if cache_is_whole || expected <= prompt + ESTIMATE_SLACK {
                return;
            }
        }
        self.shed(waiting, expected - prompt, request.usage.cache_read);
    }

    /// Keeps the growth as a sample for the fit, if one result and at most a short response account for it.
    fn record_growth_sample(&mut self, waiting: &[Incoming], growth: u64, is_exact: bool) {
        let guessed_response = room_of(waiting, |incoming| incoming.unsure && incoming.is_adjustable());
        let may_hide_thinking = waiting.iter().any(|incoming| incoming.unsure && incoming.is_thinking());
        if may_hide_thinking || guessed_response * 4 > growth {
            return;
        }
        let mut entered = waiting.iter().filter(|incoming| incoming.is_adjustable() && !incoming.unsure);
        if let Some(only) = entered.next()
            && entered.next().is_none()
            && only.piece.class == Class::Result
            && let Some(entry) = self.get(only.piece.entry)
        {
            entry.account.growth = Some(Growth { tokens: growth - guessed_response, is_exact });
        }
    }
}

/// Shrinks the room of what waits until it fits in `free` tokens. Estimates give way before known sizes.
fn squeeze(waiting: &mut [Incoming], free: u64) {
    let fixed = room_of(waiting, |incoming| incoming.fixed);
    if fixed > free {
        sizing::share(waiting, free, |_| true);
    } else if total_room(waiting) > free {
        sizing::share(waiting, free - fixed, Incoming::is_adjustable);
    }
}
