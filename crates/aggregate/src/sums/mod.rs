//! What is added up for any set of records. To add a sum, give it a [`Count`], a line in
//! [`add_content`], and a field in [`RowSums`](weighbridge_record::RowSums).

mod amount;
mod last_seen;
mod metric;
mod named;
mod record;
mod row;
mod simulated;

use std::ops::{Index, IndexMut};

use jiff::civil::Date;
use weighbridge_record::{Saving, Usd};

pub use amount::{Adder, Amount, SavingList};
pub use last_seen::{LastSeen, Signs};
pub use metric::{COUNTS, Count, Metric};
pub use named::{ByName, NamedSums};
pub use record::{add_charge, add_content, add_cost, add_day, add_request, add_savings, billed_tokens};
pub use simulated::Simulated;

use self::metric::COMMON_COUNTS;

/// The first and last day with content or cost.
#[derive(Clone, Copy)]
pub struct Days {
    /// The earliest.
    pub first: Date,
    /// The latest.
    pub last: Date,
}

impl Default for Days {
    /// No day at all: the first that is included becomes both ends.
    fn default() -> Self {
        Days { first: Date::MAX, last: Date::MIN }
    }
}

/// The sums of a set of records. Index it with a [`Count`]. A report may hold millions, so it is small.
#[derive(Clone, Default)]
pub struct Sums {
    counts: [u64; COMMON_COUNTS],
    /// The cost of the tokens that have a price. Show [`Sums::priced`] instead.
    pub usd: Usd,
    /// The results' part of `usd`.
    pub result_usd: Usd,
    days: Days,
    rare: Option<Box<Rare>>,
}

/// The sums that little content adds to.
#[derive(Clone, Default)]
struct Rare {
    counts: [u64; COUNTS.len() - COMMON_COUNTS],
    miss_usd: Usd,
    limit_hit: bool,
    named: Option<Box<NamedSums>>,
    simulated: Option<Box<Simulated>>,
}

impl Index<Count> for Sums {
    type Output = u64;

    #[inline]
    fn index(&self, count: Count) -> &u64 {
        match (count as usize).checked_sub(COMMON_COUNTS) {
            None => &self.counts[count as usize],
            Some(position) => self.rare.as_ref().map_or(&0, |rare| &rare.counts[position]),
        }
    }
}

impl IndexMut<Count> for Sums {
    #[inline]
    fn index_mut(&mut self, count: Count) -> &mut u64 {
        match (count as usize).checked_sub(COMMON_COUNTS) {
            None => &mut self.counts[count as usize],
            Some(position) => &mut self.rare_mut().counts[position],
        }
    }
}

fn add_counts<const N: usize>(sums: &mut [u64; N], parts: &[u64; N]) {
    for (sum, part) in sums.iter_mut().zip(parts) {
        *sum = sum.saturating_add(*part);
    }
}

impl Sums {
    fn rare_mut(&mut self) -> &mut Rare {
        self.rare.get_or_insert_default()
    }

    /// What these sums of requests add to those of content, which has the cost and its days already.
    pub fn without_cost(&self) -> Sums {
        let mut sums = self.clone();
        sums.clear_cost();
        sums.clear_days();
        sums
    }

    /// Whether they count requests, and have no content or cost. Such is a team's row of the kind `request`.
    pub fn is_of_requests_alone(&self) -> bool {
        let is_counted = |&(count, _): &(Count, &str)| (self[count] > 0) == (count == Count::Requests);
        COUNTS.iter().all(is_counted) && self.usd == Usd::ZERO && self.named().missing.is_empty()
    }

    /// The part of the bill that cache misses added.
    pub fn miss_usd(&self) -> Usd {
        self.rare.as_ref().map_or(Usd::ZERO, |rare| rare.miss_usd)
    }

    /// Whether one of the requests was the last before a plan's limit was hit.
    pub fn limit_hit(&self) -> bool {
        self.rare.as_ref().is_some_and(|rare| rare.limit_hit)
    }

    /// The estimate of all the cost that was not logged, if there is any.
    pub fn missing_usd(&self) -> Option<Usd> {
        let missing = &self.named().missing;
        (!missing.is_empty()).then(|| missing.0.iter().map(|(_, usd)| *usd).sum())
    }

    /// The period, if any record had a day.
    pub fn days(&self) -> Option<Days> {
        (self.days.first <= self.days.last).then_some(self.days)
    }

    /// Widens the period to hold `other`.
    #[inline]
    pub fn include_days(&mut self, other: Days) {
        self.days.first = self.days.first.min(other.first);
        self.days.last = self.days.last.max(other.last);
    }

    /// Forgets the period.
    pub fn clear_days(&mut self) {
        self.days = Days::default();
    }

    /// The sums that go by name.
    pub fn named(&self) -> &NamedSums {
        static EMPTY: NamedSums = NamedSums {
            savings: ByName(Vec::new()),
            sweep: ByName(Vec::new()),
            unpriced: ByName(Vec::new()),
            missing: ByName(Vec::new()),
            agent_priced: ByName(Vec::new()),
        };
        self.rare.as_ref().and_then(|rare| rare.named.as_deref()).unwrap_or(&EMPTY)
    }

    /// The same, to be changed.
    pub fn named_mut(&mut self) -> &mut NamedSums {
        self.rare_mut().named.get_or_insert_default()
    }

    /// Takes out the cost, for when another view's is added instead.
    pub fn clear_cost(&mut self) {
        self[Count::BilledTokens] = 0;
        self[Count::UnloggedTokens] = 0;
        self[Count::SideTokens] = 0;
        self.usd = Usd::ZERO;
        self.result_usd = Usd::ZERO;
        if let Some(named) = &mut self.rare_mut().named {
            named.unpriced.0.clear();
            named.agent_priced.0.clear();
        }
    }

    /// Adds `other` to these sums.
    pub fn add(&mut self, other: &Sums) {
        add_counts(&mut self.counts, &other.counts);
        self.usd += other.usd;
        self.result_usd += other.result_usd;
        self.include_days(other.days);
        let Some(other) = &other.rare else { return };
        let rare = self.rare_mut();
        add_counts(&mut rare.counts, &other.counts);
        rare.miss_usd += other.miss_usd;
        rare.limit_hit |= other.limit_hit;
        if let Some(simulated) = &other.simulated {
            rare.simulated.get_or_insert_default().add(simulated);
        }
        if let Some(named) = &other.named {
            rare.named.get_or_insert_default().add(named);
        }
    }

    /// Reads a part of each line of the processor's cache that it lies on, for [`crate::groups::fetch`].
    #[inline]
    pub fn fetch(&self) {
        std::hint::black_box(
            self.counts[0]
                ^ self.counts[COMMON_COUNTS - 1]
                ^ self.usd.0 as u64
                ^ u64::from(self.rare.is_some()),
        );
    }

    /// One sum as a plain number.
    pub fn get(&self, metric: Metric) -> f64 {
        match metric {
            Metric::Count(count) => self[count] as f64,
            Metric::Usd => self.usd.dollars(),
            Metric::ResultUsd => self.result_usd.dollars(),
            Metric::MissUsd => self.miss_usd().dollars(),
        }
    }

    /// What `scenario` would save: nothing, if it reaches none of the records.
    pub fn saving(&self, scenario: &str) -> Saving<'static> {
        self.named().savings.get(scenario).cloned().unwrap_or_default()
    }

    /// What Claude Code's requests would have cost under other settings, if any went through intercept.
    pub fn simulated(&self) -> Option<&Simulated> {
        self.rare.as_ref()?.simulated.as_deref()
    }

    /// The billed tokens of all models with no price.
    pub fn unpriced_tokens(&self) -> u64 {
        self.named().unpriced.0.iter().fold(0, |sum, (_, tokens)| tokens.saturating_add(sum))
    }

    /// The dollars, unless all the tokens are of models with no price. Those are not free.
    pub fn priced(&self) -> Option<Usd> {
        let is_all_unpriced = self.usd == Usd::ZERO && !self.named().unpriced.is_empty();
        if is_all_unpriced { None } else { Some(self.usd) }
    }

    /// The article's estimate of tokens: characters divided by a fixed ratio, to a whole number.
    pub fn estimate_tokens(&self, chars_per_token: f64) -> f64 {
        (self[Count::Chars] as f64 / chars_per_token).round()
    }
}
