//! A window's content in prompt order, and what each position owes.
//!
//! The cache covers a prefix, so a request's bill is a few rates, each on a prefix of the window. A request
//! only notes those, and one backward pass for each day and model hands out many requests' costs at once.

use weighbridge_record::Usd;

use crate::{Bucket, EntryId, Part, Rates, Usage};

/// What a piece of content is, in the order in which content is taken to have left when a window shrinks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// A model's reasoning.
    Thinking,
    /// Tokens that usage shows, and that nothing in the transcript explains.
    Unlogged,
    /// What a call returned.
    Result,
    /// Anything else, such as a response's text or a call's input.
    Other,
    /// A user's message, which starts a turn.
    Prompt,
    /// The system prompt and the tools' definitions.
    Baseline,
}

impl Class {
    /// The part of its entry that content of this class is.
    pub(super) fn part(self) -> Part {
        if self == Class::Result { Part::Result } else { Part::Body }
    }
}

/// Billed tokens and their price.
#[derive(Clone, Copy, Default)]
pub(super) struct Owed {
    pub tokens: u64,
    pub usd: Usd,
}

impl Owed {
    fn add(&mut self, rate: TokenRate, tokens: u64) {
        self.tokens = self.tokens.saturating_add(rate.requests.saturating_mul(tokens));
        self.usd += rate.usd.times(tokens);
    }
}

/// What one token owes.
#[derive(Clone, Copy, Default)]
struct TokenRate {
    /// The number of requests that bill it.
    requests: u64,
    /// Negative for a discount on another rate.
    usd: Usd,
}

impl TokenRate {
    /// One request's price for the token.
    fn base(usd: Usd) -> Self {
        TokenRate { requests: 1, usd }
    }

    /// A change to the price of a token that a base rate has counted.
    fn correction(usd: Usd) -> Self {
        TokenRate { requests: 0, usd }
    }
}

/// A rate on a prefix of the window.
struct PrefixCharge {
    /// The prefix holds this many slots in full,
    whole_slots: usize,
    /// and this many tokens of the next.
    extra_tokens: u64,
    rate: TokenRate,
}

/// The charges of one day and model that are yet to be handed out.
struct Unsettled {
    bucket: Bucket,
    charges: Vec<PrefixCharge>,
}

/// The stretch of the prompt that one piece takes.
pub(super) struct Slot {
    pub entry: EntryId,
    pub class: Class,
    pub tokens: u64,
    /// The position just after it.
    end: u64,
    /// Charged requests that carried it, as of the last settlement.
    pub requests: u64,
}

impl Slot {
    /// A slot that has no position yet, and that `requests` have carried before.
    pub fn new(entry: EntryId, class: Class, tokens: u64, requests: u64) -> Self {
        Slot { entry, class, tokens, end: 0, requests }
    }
}

/// The slots of a window, in prompt order and with no gaps.
#[derive(Default)]
pub(super) struct Slots {
    list: Vec<Slot>,
    has_thinking: bool,
    unsettled: Vec<Unsettled>,
}

impl Slots {
    /// The tokens in all slots.
    pub fn total(&self) -> u64 {
        self.list.last().map_or(0, |slot| slot.end)
    }

    /// The tokens of the baseline, which comes first if there is one.
    pub fn baseline_tokens(&self) -> u64 {
        self.list.iter().take_while(|slot| slot.class == Class::Baseline).map(|slot| slot.tokens).sum()
    }

    /// The tokens in the chosen slots.
    pub fn tokens_where(&self, is_chosen: impl Fn(&Slot) -> bool) -> u64 {
        self.list.iter().filter(|slot| is_chosen(slot)).map(|slot| slot.tokens).sum()
    }

    /// Puts `slots` in the place of the baseline's. Charges must be settled first.
    pub fn replace_baseline(&mut self, slots: Vec<Slot>) {
        let count = self.list.partition_point(|slot| slot.class == Class::Baseline);
        self.list.splice(..count, slots);
        self.resize(|_| {});
    }

    pub fn has_thinking(&self) -> bool {
        self.has_thinking
    }

    /// How many slots lie wholly in the first `length` tokens.
    pub fn covered_by(&self, length: u64) -> usize {
        self.list.partition_point(|slot| slot.end <= length)
    }

    /// Adds a slot at the end, unless it would be empty.
    pub fn push(&mut self, entry: EntryId, class: Class, tokens: u64) {
        if tokens > 0 {
            self.has_thinking |= class == Class::Thinking;
            self.list.push(Slot { entry, class, tokens, end: self.total() + tokens, requests: 0 });
        }
    }

    /// Lets `change` set the slots' `tokens`, then drops the empty slots and closes the gaps.
    /// Charges refer to positions, so they must be settled first.
    pub fn resize(&mut self, change: impl FnOnce(&mut [Slot])) {
        debug_assert!(self.unsettled.is_empty());
        change(&mut self.list);
        self.list.retain(|slot| slot.tokens > 0);
        self.has_thinking = false;
        let mut end = 0;
        for slot in &mut self.list {
            self.has_thinking |= slot.class == Class::Thinking;
            end += slot.tokens;
            slot.end = end;
        }
    }

    /// Charges a prompt to the slots, and returns the part of it that lies beyond them.
    ///
    /// A prompt runs: cache reads, one-hour writes, five-minute writes, fresh input. (The API wants the
    /// longer lifetime first.) So all of it is charged as input, and ever shorter prefixes are corrected.
    /// For 90 tokens read at a price of 1, 20 written at 20, 30 written at 12, and 10 of input at 10:
    ///
    /// | Prefix | Rate | Its tokens then cost |
    /// |--:|--:|--:|
    /// | 150 | 10 | 10 |
    /// | 140 | +2 | 12 |
    /// | 110 | +8 | 20 |
    /// | 90 | -19 | 1 |
    ///
    /// No slot is visited until [`Slots::settle`].
    pub fn charge(&mut self, bucket: Bucket, usage: &Usage, rates: &Rates) -> Owed {
        let end_of_reads = usage.cache_read;
        let end_of_1h_writes = end_of_reads + usage.cache_write_1h;
        let end_of_writes = end_of_1h_writes + usage.cache_write;
        // A meter counts tokens that the request's own bucket has billed.
        let whole = if bucket.meter.is_some() { TokenRate::correction } else { TokenRate::base };
        let prefixes = [
            (usage.prompt(), whole(rates.input)),
            (end_of_writes, TokenRate::correction(rates.cache_write - rates.input)),
            (end_of_1h_writes, TokenRate::correction(rates.cache_write_1h - rates.cache_write)),
            (end_of_reads, TokenRate::correction(rates.cache_read - rates.cache_write_1h)),
        ];
        let total = self.total();
        let mut beyond = Owed::default();
        let charges = prefixes.map(|(length, rate)| {
            beyond.add(rate, length.saturating_sub(total));
            self.prefix_charge(length.min(total), rate)
        });
        match self.unsettled.iter_mut().rfind(|unsettled| unsettled.bucket == bucket) {
            Some(unsettled) => unsettled.charges.extend(charges),
            None => self.unsettled.push(Unsettled { bucket, charges: charges.into() }),
        }
        beyond
    }

    fn prefix_charge(&self, length: u64, rate: TokenRate) -> PrefixCharge {
        let whole_slots = self.covered_by(length);
        let end_of_whole_slots = self.list[..whole_slots].last().map_or(0, |slot| slot.end);
        PrefixCharge { whole_slots, extra_tokens: length - end_of_whole_slots, rate }
    }

    /// Calls `pay` with what each slot owes for each day and model, and forgets the charges.
    ///
    /// A prefix that holds a slot holds all before it too, so the pass goes backward with a running sum of
    /// rates. For slots of 100 and 50 tokens, after the example of [`Slots::charge`]:
    ///
    /// | Slot | Prefixes that hold it | Prefixes that end in it | It owes |
    /// |---|---|---|--:|
    /// | second | 50 tokens at 10 | 40 at +2, and 10 at +8 | 660 |
    /// | first | 100 tokens at 10 + 2 + 8 | 90 at -19 | 290 |
    pub fn settle(&mut self, mut pay: impl FnMut(&Bucket, &Slot, Owed)) {
        for Unsettled { bucket, mut charges } in self.unsettled.drain(..) {
            charges.sort_unstable_by_key(|charge| charge.whole_slots);
            let mut running = TokenRate::default();
            for (at, slot) in self.list.iter_mut().enumerate().rev() {
                while let Some(charge) = charges.pop_if(|charge| charge.whole_slots > at) {
                    running.requests += charge.rate.requests;
                    running.usd += charge.rate.usd;
                }
                let mut owed = Owed::default();
                owed.add(running, slot.tokens);
                let ending_here = charges.iter().rev().take_while(|charge| charge.whole_slots == at);
                for charge in ending_here {
                    owed.add(charge.rate, charge.extra_tokens);
                }
                slot.requests += running.requests;
                pay(&bucket, slot, owed);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Models;
    use crate::{PriceArgs, Prices};

    const RATES: Rates = Rates {
        input: Usd(10),
        output: Usd(50),
        cache_read: Usd(1),
        cache_write: Usd(12),
        cache_write_1h: Usd(20),
        web_search: Usd(0),
    };

    fn bucket() -> Bucket {
        let prices = Prices::load(&PriceArgs::default()).unwrap();
        Bucket {
            day: jiff::civil::Date::ZERO,
            model: Models::new(&prices).get("any"),
            priced: true,
            meter: None,
        }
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
        slots.settle(|_, slot, owed| {
            let paid = &mut all[slot.entry as usize];
            paid.tokens += owed.tokens;
            paid.usd += owed.usd;
            paid.requests = slot.requests;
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
