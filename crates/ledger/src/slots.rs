//! A window's content in prompt order, with running sums of what each position has cost.
//!
//! The cache covers a prefix, so a request's bill is a few rates, each on a prefix of the window. A request
//! only notes those, and one backward pass for each day and model hands out many requests' costs at once.

use weighbridge_record::Usd;

use crate::account::Bucket;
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
    /// The tokens of thinking among them.
    pub thinking: u64,
    unsettled: Vec<(Bucket, Vec<Note>)>,
}

/// A rate on a prefix of the window: on its first `slots` slots, and on `rest` tokens of the next.
struct Note {
    slots: usize,
    rest: u64,
    per_token: Owed,
}

impl Owed {
    fn add(&mut self, per_token: Owed, tokens: u64) {
        self.tokens = self.tokens.saturating_add(per_token.tokens.saturating_mul(tokens));
        self.usd += per_token.usd.times(tokens);
    }
}

impl Slots {
    pub fn total(&self) -> u64 {
        self.list.last().map_or(0, |slot| slot.end)
    }

    pub fn push(&mut self, entry: EntryId, class: Class, tokens: u64) {
        if tokens > 0 {
            self.thinking += if class == Class::Thinking { tokens } else { 0 };
            self.list.push(Slot { entry, class, tokens, end: self.total() + tokens, carried: 0 });
        }
    }

    /// Closes the gaps after sizes were changed. Nothing may be owed.
    pub fn repack(&mut self) {
        self.list.retain(|slot| slot.tokens > 0);
        let mut end = 0;
        self.thinking = 0;
        for slot in &mut self.list {
            self.thinking += if slot.class == Class::Thinking { slot.tokens } else { 0 };
            end += slot.tokens;
            slot.end = end;
        }
    }

    /// Charges a prompt to the slots, and returns the part of it that lies beyond them.
    pub fn charge(&mut self, bucket: Bucket, usage: &Usage, rates: &Rates) -> Owed {
        // A longer cache lifetime must come earlier in a prompt than a shorter one.
        let read = usage.cache_read;
        let (hour, prompt) = (read + usage.cache_write_1h, usage.prompt());
        let steps = [
            (prompt, 1, rates.input),
            (hour + usage.cache_write, 0, rates.cache_write - rates.input),
            (hour, 0, rates.cache_write_1h - rates.cache_write),
            (read, 0, rates.cache_read - rates.cache_write_1h),
        ];
        let at = self.unsettled.iter().rposition(|(known, _)| *known == bucket).unwrap_or_else(|| {
            self.unsettled.push((bucket, Vec::new()));
            self.unsettled.len() - 1
        });
        let mut beyond = Owed::default();
        for (length, tokens, usd) in steps {
            let (slots, per_token) = (self.covered_by(length), Owed { tokens, usd });
            let mut rest = length - self.list[..slots].last().map_or(0, |slot| slot.end);
            if slots == self.list.len() {
                beyond.add(per_token, std::mem::take(&mut rest));
            }
            self.unsettled[at].1.push(Note { slots, rest, per_token });
        }
        beyond
    }

    /// How many slots lie wholly in the first `length` tokens.
    pub fn covered_by(&self, length: u64) -> usize {
        self.list.partition_point(|slot| slot.end <= length)
    }

    /// Hands out what each slot owes, with the number of requests that have carried it in all.
    pub fn settle(&mut self, mut pay: impl FnMut(&Bucket, &Slot, Owed, u64)) {
        for (bucket, mut notes) in self.unsettled.drain(..) {
            notes.sort_unstable_by_key(|note| note.slots);
            let mut per_token = Owed::default();
            for (at, slot) in self.list.iter_mut().enumerate().rev() {
                while let Some(note) = notes.pop_if(|note| note.slots > at) {
                    per_token.add(note.per_token, 1);
                }
                let mut owed = Owed::default();
                owed.add(per_token, slot.tokens);
                for note in notes.iter().rev().take_while(|note| note.slots == at) {
                    owed.add(note.per_token, note.rest);
                }
                slot.carried += per_token.tokens;
                pay(&bucket, slot, owed, slot.carried);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Models, PriceArgs, Prices};

    const RATES: Rates = Rates {
        input: Usd(10),
        output: Usd(50),
        cache_read: Usd(1),
        cache_write: Usd(12),
        cache_write_1h: Usd(20),
    };

    fn bucket() -> Bucket {
        let prices = Prices::load(&PriceArgs::default()).unwrap();
        Bucket { day: 0, model: Models::new(&prices).get("any"), priced: true }
    }

    fn slots(sizes: &[u64]) -> Slots {
        let mut slots = Slots::default();
        for (entry, &tokens) in (0..).zip(sizes) {
            slots.push(entry, Class::Other, tokens);
        }
        slots
    }

    /// What a slot was handed in one settlement.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    struct Paid {
        tokens: u64,
        usd: Usd,
        requests: u64,
    }

    fn settle(slots: &mut Slots) -> [Paid; 2] {
        let mut all = [Paid::default(); 2];
        slots.settle(|_, slot, owed, requests| {
            let paid = &mut all[slot.entry as usize];
            paid.tokens += owed.tokens;
            paid.usd += owed.usd;
            paid.requests = requests;
        });
        all
    }

    #[test]
    fn a_slot_pays_the_rates_of_its_position() {
        let mut slots = slots(&[100, 50]);
        let usage =
            Usage { cache_read: 90, cache_write_1h: 20, cache_write: 30, input: 10, ..Usage::default() };
        assert_eq!(slots.charge(bucket(), &usage, &RATES).tokens, 0);
        let [first, second] = settle(&mut slots);
        assert_eq!(first.usd, Usd(90 + 10 * 20));
        assert_eq!(second.usd, Usd(10 * 20 + 30 * 12 + 10 * 10));
    }

    #[test]
    fn a_slot_pays_nothing_for_requests_before_it_entered() {
        let mut slots = slots(&[100]);
        let bucket = bucket();
        slots.charge(bucket.clone(), &Usage { cache_write: 100, ..Usage::default() }, &RATES);
        slots.push(1, Class::Other, 50);
        slots.charge(bucket, &Usage { cache_read: 120, cache_write: 30, ..Usage::default() }, &RATES);
        let [first, second] = settle(&mut slots);
        assert_eq!(first, Paid { tokens: 200, usd: Usd(1300), requests: 2 });
        assert_eq!(second, Paid { tokens: 50, usd: Usd(380), requests: 1 });
        assert_eq!(settle(&mut slots), [Paid::default(); 2], "nothing is paid twice");
    }

    #[test]
    fn the_part_of_a_prompt_beyond_the_slots_is_returned() {
        let mut slots = slots(&[100]);
        let beyond = slots.charge(bucket(), &Usage { cache_read: 110, input: 5, ..Usage::default() }, &RATES);
        assert_eq!(beyond.tokens, 15);
        assert_eq!(beyond.usd, Usd(10 + 5 * 10));
        assert_eq!(settle(&mut slots)[0].usd, Usd(100));
    }

    #[test]
    fn a_prefix_covers_only_whole_slots() {
        let slots = slots(&[100, 50]);
        assert_eq!([99, 100, 149, 150].map(|length| slots.covered_by(length)), [0, 1, 1, 2]);
    }
}
