//! A window's content in prompt order, with running sums of what each position has cost.
//!
//! The cache covers a prefix, so a request's bill is a few rates, each on a prefix of the window. A rate is
//! noted on the last slot that it covers, and one backward pass hands out many requests' costs at once.

use weighbridge_record::Usd;

use crate::{EntryId, Part, Rates, Usage};

/// What a slot holds, in the order in which content is taken to have left when a window shrinks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Thinking,
    Unlogged,
    Result,
    Other,
    Prompt,
    Baseline,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Owed {
    pub tokens: u64,
    pub usd: Usd,
}

pub(crate) struct Slot {
    pub entry: EntryId,
    pub class: Class,
    pub tokens: u64,
    /// The position just after it.
    pub end: u64,
    /// Owed by every token of this slot and of those before it.
    per_token: Owed,
    /// Owed by this slot alone, from prefixes that ended inside it.
    partial: Owed,
    /// Requests that carried it, as of the last settlement.
    carried: u64,
}

impl Class {
    pub(crate) fn part(self) -> Part {
        if self == Class::Result { Part::Result } else { Part::Body }
    }
}

#[derive(Default)]
pub(crate) struct Slots {
    pub list: Vec<Slot>,
}

impl Slots {
    pub fn total(&self) -> u64 {
        self.list.last().map_or(0, |slot| slot.end)
    }

    pub fn push(&mut self, entry: EntryId, class: Class, tokens: u64) {
        if tokens > 0 {
            let (end, none) = (self.total() + tokens, Owed::default());
            self.list.push(Slot { entry, class, tokens, end, per_token: none, partial: none, carried: 0 });
        }
    }

    /// Closes the gaps after sizes were changed. Nothing may be owed.
    pub fn repack(&mut self) {
        self.list.retain(|slot| slot.tokens > 0);
        let mut end = 0;
        for slot in &mut self.list {
            end += slot.tokens;
            slot.end = end;
        }
    }

    /// Charges a prompt to the slots, and returns the part of it that lies beyond them.
    pub fn charge(&mut self, usage: &Usage, rates: &Rates) -> Owed {
        // A longer cache lifetime must come earlier in a prompt than a shorter one.
        let read = usage.cache_read;
        let (hour, prompt) = (read + usage.cache_write_1h, usage.prompt());
        let steps = [
            (prompt, 1, rates.input),
            (hour + usage.cache_write, 0, rates.cache_write - rates.input),
            (hour, 0, rates.cache_write_1h - rates.cache_write),
            (read, 0, rates.cache_read - rates.cache_write_1h),
        ];
        let mut beyond = Owed::default();
        for (length, tokens, usd) in steps {
            let covered = self.covered_by(length);
            let mut rest = length;
            if let Some(last) = self.list[..covered].last_mut() {
                last.per_token.tokens += tokens;
                last.per_token.usd += usd;
                rest -= last.end;
            }
            let owed = self.list.get_mut(covered).map_or(&mut beyond, |slot| &mut slot.partial);
            owed.tokens += tokens * rest;
            owed.usd += usd.times(rest);
        }
        beyond
    }

    /// How many slots lie wholly in the first `length` tokens.
    pub fn covered_by(&self, length: u64) -> usize {
        self.list.partition_point(|slot| slot.end <= length)
    }

    /// Hands out what each slot owes, with the number of requests that have carried it in all.
    pub fn settle(&mut self, mut pay: impl FnMut(&Slot, Owed, u64)) {
        let mut per_token = Owed::default();
        for slot in self.list.iter_mut().rev() {
            let (noted, partial) = (std::mem::take(&mut slot.per_token), std::mem::take(&mut slot.partial));
            per_token.tokens += noted.tokens;
            per_token.usd += noted.usd;
            slot.carried += per_token.tokens;
            let tokens = per_token.tokens.saturating_mul(slot.tokens) + partial.tokens;
            pay(slot, Owed { tokens, usd: per_token.usd.times(slot.tokens) + partial.usd }, slot.carried);
        }
    }
}
