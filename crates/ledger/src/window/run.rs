//! Slots that lie end to end, and the charges on them that are yet to be handed out.
//!
//! Neither a charge nor a cut visits other slots. A slot keeps its index until the next settlement, even
//! if it is cut to nothing, and that settlement works out what the lost tokens owed while they were there.

use std::ops::Range;

use indexmap::IndexMap;
use weighbridge_record::Usd;

use super::held::{Held, Sort};
use super::lookup::Lookup;
use super::slots::{Owed, Slot, TokenRate};
use super::sums::{Lengths, Reach, TailSums};
use crate::account::BucketKey;
use crate::{Bucket, Class, EntryId};

/// A rate on a prefix of the slots.
struct PrefixCharge {
    prefix: Reach,
    rate: TokenRate,
    /// How many cuts had been made by then.
    cuts_before: usize,
}

/// The charges of one day and model, oldest first.
struct Unsettled {
    bucket: Bucket,
    charges: Vec<PrefixCharge>,
}

/// Tokens that the slot at index `at` has lost.
struct Cut {
    at: usize,
    tokens: u64,
    /// They were its last.
    empties: bool,
}

/// Slots in prompt order, with no gaps.
#[derive(Default)]
pub(super) struct Run {
    list: Vec<Slot>,
    lengths: Lengths,
    held: Held,
    lookup: Lookup,
    unsettled: IndexMap<BucketKey, Unsettled, foldhash::fast::RandomState>,
    /// Those since the last settlement, oldest first.
    cuts: Vec<Cut>,
}

impl Run {
    /// The tokens in all slots.
    pub fn total(&self) -> u64 {
        self.lengths.total()
    }

    pub fn thinking_tokens(&self) -> u64 {
        self.held.of(Sort::Thinking)
    }

    pub fn held(&self) -> Held {
        self.held
    }

    /// The slots, among them any that were emptied since the last settlement.
    pub fn list(&self) -> &[Slot] {
        &self.list
    }

    /// How many slots lie wholly in the first `length` tokens.
    pub fn covered_by(&self, length: u64) -> usize {
        self.lengths.reach(length).whole
    }

    /// Adds a slot at the end, unless it is empty.
    pub fn push(&mut self, slot: Slot) {
        if slot.tokens > 0 {
            self.held.add(slot.sort, slot.tokens);
            self.lengths.push(slot.tokens);
            self.list.push(slot);
        }
    }

    fn lookup(&mut self) -> &mut Lookup {
        self.lookup.catch_up(&self.list);
        &mut self.lookup
    }

    /// The index of the first slot of a class that is not empty, from index `from` on.
    pub fn first_of(&mut self, class: Class, from: usize) -> Option<usize> {
        self.lookup().first_of(class, from)
    }

    /// The indexes of these entries' slots that are not empty.
    pub fn of_entries(&mut self, entries: &Range<EntryId>) -> Vec<usize> {
        self.lookup().of_entries(entries)
    }

    /// The tokens in these entries' slots.
    pub fn tokens_of(&mut self, entries: &Range<EntryId>) -> u64 {
        self.lookup().tokens_of(entries)
    }

    /// Takes up to `most` tokens from the slot at index `at`, and returns how many it took.
    pub fn cut(&mut self, at: usize, most: u64) -> u64 {
        self.lookup.catch_up(&self.list);
        let slot = &mut self.list[at];
        let tokens = most.min(slot.tokens);
        slot.tokens -= tokens;
        self.held.remove(slot.sort, tokens);
        self.lengths.shorten(at, tokens);
        self.lookup.note_cut(at, slot, tokens);
        self.cuts.push(Cut { at, tokens, empties: slot.tokens == 0 });
        tokens
    }

    /// Lets `change` alter the slots at will, then drops the empty ones and closes the gaps.
    /// Charges refer to positions, so they must be settled first.
    pub fn rebuild(&mut self, change: impl FnOnce(&mut Vec<Slot>)) {
        debug_assert!(self.unsettled.is_empty());
        let mut slots = std::mem::take(self).list;
        slots.retain(|slot| slot.tokens > 0);
        change(&mut slots);
        for slot in slots {
            self.push(slot);
        }
    }

    /// Charges each rate on as many of the first tokens as it comes with, or on all if there are fewer.
    pub fn charge(&mut self, bucket: &Bucket, prefixes: impl Iterator<Item = (u64, TokenRate)>) {
        let unsettled = match self.unsettled.last_mut() {
            // Nearly every request has the day, model and branch of the one before.
            Some((_, latest)) if latest.bucket == *bucket => latest,
            _ => {
                let new = || Unsettled { bucket: bucket.clone(), charges: Vec::new() };
                self.unsettled.entry(BucketKey::of(bucket)).or_insert_with(new)
            }
        };
        let cuts_before = self.cuts.len();
        for (length, rate) in prefixes {
            let prefix = self.lengths.reach(length.min(self.lengths.total()));
            match unsettled.charges.last_mut() {
                Some(last) if last.prefix == prefix && last.cuts_before == cuts_before => last.rate.add(rate),
                _ => unsettled.charges.push(PrefixCharge { prefix, rate, cuts_before }),
            }
        }
    }

    /// Calls `pay` with what each slot owes for each day and model, and forgets the charges.
    ///
    /// A prefix that holds a slot holds all before it too, so the pass goes backward with a running sum of
    /// rates. For slots of 100 and 50 tokens, after the example of `Slots::charge`:
    ///
    /// | Slot | Prefixes that hold it | Prefixes that end in it | It owes |
    /// |---|---|---|--:|
    /// | second | 50 tokens at 10 | 40 at +2, and 10 at +8 | 660 |
    /// | first | 100 tokens at 10 + 2 + 8 | 90 at -19 | 290 |
    pub fn settle(&mut self, mut pay: impl FnMut(&Bucket, &Slot, Owed)) {
        for Unsettled { bucket, mut charges } in std::mem::take(&mut self.unsettled).into_values() {
            let owed_for_cuts = self.settle_cuts(&charges);
            charges.sort_unstable_by_key(|charge| charge.prefix.whole);
            let mut running = TokenRate::default();
            for (at, slot) in self.list.iter_mut().enumerate().rev() {
                while let Some(charge) = charges.pop_if(|charge| charge.prefix.whole > at) {
                    running.add(charge.rate);
                }
                let mut owed = owed_for_cuts.get(at).copied().unwrap_or_default();
                owed.add(running, slot.tokens);
                for charge in charges.iter().rev().take_while(|charge| charge.prefix.whole == at) {
                    owed.add(charge.rate, charge.prefix.extra);
                }
                if slot.tokens > 0 {
                    slot.requests += running.requests;
                }
                pay(&bucket, slot, owed);
            }
        }
        self.cuts.clear();
    }

    /// What each slot owes for the tokens that it lost, under the charges that held it whole before it lost
    /// them. Empty if there were no cuts. It also counts the requests that carried the emptied slots.
    ///
    /// Say that a slot of 100 is charged at 10, cut to 30, and charged at 1. Its 70 owe 700 here, and the
    /// backward pass charges the other 30 at 11.
    fn settle_cuts(&mut self, charges: &[PrefixCharge]) -> Vec<Owed> {
        if self.cuts.is_empty() {
            return Vec::new();
        }
        let mut owed = vec![Owed::default(); self.list.len()];
        let mut requests = TailSums::default();
        let mut prices = TailSums::default();
        let mut charges = charges.iter().peekable();
        for (number, cut) in self.cuts.iter().enumerate() {
            while let Some(charge) = charges.next_if(|charge| charge.cuts_before <= number) {
                requests.add(charge.prefix.whole, charge.rate.requests as i64);
                prices.add(charge.prefix.whole, charge.rate.usd.0);
            }
            let rate =
                TokenRate { requests: requests.from(cut.at + 1) as u64, usd: Usd(prices.from(cut.at + 1)) };
            owed[cut.at].add(rate, cut.tokens);
            if cut.empties {
                self.list[cut.at].requests += rate.requests;
            }
        }
        owed
    }
}
