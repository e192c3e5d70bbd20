//! A window's content in prompt order, and what each position owes.
//!
//! The cache covers a prefix, so a request's bill is a few rates, each on a prefix of the window. A request
//! only notes those, and one backward pass for each day and model hands out many requests' costs at once.

use foldhash::HashSet;
use weighbridge_record::Usd;

use super::held::{Held, Sort};
use super::run::Run;
use crate::account::BucketKey;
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
    pub fn add(&mut self, rate: TokenRate, tokens: u64) {
        self.tokens = self.tokens.saturating_add(rate.requests.saturating_mul(tokens));
        self.usd += rate.usd.times(tokens);
    }
}

/// What one token owes.
#[derive(Clone, Copy, Default)]
pub(super) struct TokenRate {
    /// The number of requests that bill it.
    pub requests: u64,
    /// Negative for a discount on another rate.
    pub usd: Usd,
}

impl TokenRate {
    pub fn add(&mut self, other: TokenRate) {
        self.requests += other.requests;
        self.usd += other.usd;
    }

    /// One request's price for the token.
    fn base(usd: Usd) -> Self {
        TokenRate { requests: 1, usd }
    }

    /// A change to the price of a token that a base rate has counted.
    fn correction(usd: Usd) -> Self {
        TokenRate { requests: 0, usd }
    }
}

/// The stretch of the prompt that one piece takes.
pub(super) struct Slot {
    pub entry: EntryId,
    pub class: Class,
    pub sort: Sort,
    pub tokens: u64,
    /// Charged requests that carried it, as of the last settlement.
    pub requests: u64,
}

impl Slot {
    /// A slot that `requests` have carried before.
    pub fn new(entry: EntryId, class: Class, tokens: u64, requests: u64) -> Self {
        Slot { entry, class, sort: Sort::of(class, None), tokens, requests }
    }
}

/// The slots of a window. The baseline's are apart, so that they can be replaced without settling the rest.
#[derive(Default)]
pub(super) struct Slots {
    /// The start of the prompt.
    pub baseline: Run,
    /// All that follows it.
    pub messages: Run,
    /// The days and models that have been charged since this was last cleared.
    pub buckets: HashSet<BucketKey>,
}

impl Slots {
    /// The tokens in all slots.
    pub fn total(&self) -> u64 {
        self.baseline.total() + self.messages.total()
    }

    /// The tokens of the baseline.
    pub fn baseline_tokens(&self) -> u64 {
        self.baseline.total()
    }

    /// The tokens in all slots, by sort.
    pub fn held(&self) -> Held {
        let mut held = self.messages.held();
        held.add(Sort::Overhead, self.baseline.total());
        held
    }

    /// Adds a message's slot at the end, unless it would be empty.
    pub fn push(&mut self, entry: EntryId, class: Class, tokens: u64) {
        self.messages.push(Slot::new(entry, class, tokens, 0));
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
    pub fn charge(&mut self, bucket: &Bucket, usage: &Usage, rates: &Rates) -> Owed {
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
        for (length, rate) in prefixes {
            beyond.add(rate, length.saturating_sub(total));
        }
        let start = self.baseline.total();
        self.baseline.charge(bucket, prefixes.into_iter());
        self.messages
            .charge(bucket, prefixes.into_iter().map(|(end, rate)| (end.saturating_sub(start), rate)));
        self.buckets.insert(BucketKey::of(bucket).without_meter());
        beyond
    }

    /// Calls `pay` with what each slot owes for each day and model, and forgets the charges.
    pub fn settle(&mut self, mut pay: impl FnMut(&Bucket, &Slot, Owed)) {
        self.baseline.settle(&mut pay);
        self.messages.settle(&mut pay);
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
            branch: None,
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
        assert_eq!(slots.charge(&bucket(), &usage, &RATES).tokens, 0);
        let [first, second] = settle(&mut slots);
        assert_eq!(first.usd, Usd(90 + 10 * 20));
        assert_eq!(second.usd, Usd(10 * 20 + 30 * 12 + 10 * 10));
    }

    #[test]
    fn a_slot_pays_nothing_for_requests_before_it_entered() {
        let mut slots = slots(&[100]);
        let bucket = bucket();
        slots.charge(&bucket, &Usage { cache_write: 100, ..Usage::default() }, &RATES);
        slots.push(1, Class::Other, 50);
        slots.charge(&bucket, &Usage { cache_read: 120, cache_write: 30, ..Usage::default() }, &RATES);
        let [first, second] = settle(&mut slots);
        assert_eq!(first, Paid { tokens: 200, usd: Usd(1300), requests: 2 });
        assert_eq!(second, Paid { tokens: 50, usd: Usd(380), requests: 1 });
        assert_eq!(settle(&mut slots), [Paid::default(); 2], "nothing is paid twice");
    }

    #[test]
    fn cut_tokens_pay_only_for_the_requests_before_the_cut() {
        let mut slots = slots(&[100, 50]);
        let bucket = bucket();
        slots.charge(&bucket, &Usage { cache_read: 120, input: 30, ..Usage::default() }, &RATES);
        slots.messages.cut(0, 70);
        slots.charge(&bucket, &Usage { input: 80, ..Usage::default() }, &RATES);
        slots.messages.cut(0, 30);
        slots.charge(&bucket, &Usage { cache_read: 50, ..Usage::default() }, &RATES);
        let [first, second] = settle(&mut slots);
        assert_eq!(first, Paid { tokens: 130, usd: Usd(100 + 300), requests: 2 });
        assert_eq!(second, Paid { tokens: 150, usd: Usd(320 + 500 + 50), requests: 3 });
    }

    #[test]
    fn a_settlement_visits_each_slot_once_however_many_cuts_there_were() {
        let mut slots = slots(&[10; 1000]);
        let bucket = bucket();
        for at in 0..1000 {
            slots.charge(&bucket, &Usage { input: slots.total(), ..Usage::default() }, &RATES);
            slots.messages.cut(at, 10);
        }
        let mut visits = 0;
        slots.settle(|_, slot, owed| {
            visits += 1;
            assert_eq!(owed.tokens, 10 * (slot.entry + 1));
        });
        assert_eq!(visits, 1000);
    }

    #[test]
    fn the_part_of_a_prompt_beyond_the_slots_is_returned() {
        let mut slots = slots(&[100]);
        let beyond =
            slots.charge(&bucket(), &Usage { cache_read: 110, input: 5, ..Usage::default() }, &RATES);
        assert_eq!(beyond.tokens, 15);
        assert_eq!(beyond.usd, Usd(10 + 5 * 10));
        assert_eq!(settle(&mut slots)[0].usd, Usd(100));
    }

    #[test]
    fn a_prefix_covers_only_whole_slots() {
        let slots = slots(&[100, 50]);
        assert_eq!([99, 100, 149, 150].map(|length| slots.messages.covered_by(length)), [0, 1, 1, 2]);
    }
}
