//! What one record measured and cost.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use foldhash::HashMap;
use jiff::civil::Date;
use weighbridge_record::{Growth, Lot, Usd};
use weighbridge_transcripts::Label;

use crate::Model;
use crate::prices::{Terms, Unit};
use crate::request::Turn;

/// Up to this many costs, a search is quicker than an index.
const FEW_COSTS: usize = 8;

/// A call enters the window twice: as its input, and later as its result. Everything else is one body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// A call's input, or the whole of anything that is not a call.
    Body,
    /// What a call returned.
    Result,
}

/// The day, model and branch that a cost falls on.
#[derive(Clone)]
pub struct Bucket {
    /// The day of the requests that paid, in the period's time zone.
    pub day: Date,
    /// The model that those requests went to.
    pub model: Arc<Model>,
    /// The git branch on which they were made.
    pub branch: Option<Label>,
    /// False if the requests have no price. A finished entry's dollars are then zero.
    pub priced: bool,
    /// If set, what is charged to this bucket is a count, and neither dollars nor further billed tokens.
    pub(crate) meter: Option<Meter>,
}

/// Counts one unit that has no list price. It is charged beside the real bucket, at a rate of 1, so the
/// count is split over the entries exactly as dollars would have been.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Meter {
    pub terms: Terms,
    pub unit: Unit,
}

/// What the units of one lot have in common, within a cost.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LotKey {
    terms: Terms,
    part: Part,
}

/// Tells one [`Bucket`] from another.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct BucketKey {
    day: Date,
    /// `Models` makes each model once, so its address identifies it.
    model: usize,
    branch: Option<Label>,
    priced: bool,
    meter: Option<Meter>,
}

impl BucketKey {
    /// The key of the real bucket that a meter is charged beside.
    pub fn without_meter(self) -> Self {
        BucketKey { meter: None, ..self }
    }

    pub fn of(bucket: &Bucket) -> Self {
        BucketKey {
            day: bucket.day,
            model: Arc::as_ptr(&bucket.model).addr(),
            branch: bucket.branch,
            priced: bucket.priced,
            meter: bucket.meter,
        }
    }
}

impl Eq for Bucket {}

impl Hash for Bucket {
    fn hash<H: Hasher>(&self, state: &mut H) {
        BucketKey::of(self).hash(state);
    }
}

impl PartialEq for Bucket {
    fn eq(&self, other: &Bucket) -> bool {
        BucketKey::of(self) == BucketKey::of(other)
    }
}

/// What one record was billed on one day and branch, by one model.
pub struct Cost {
    /// That day, model and branch.
    pub bucket: Bucket,
    /// Billed tokens. A result of 100 tokens that three requests carried counts 300.
    pub tokens: u64,
    /// The price of those tokens.
    pub usd: Usd,
    /// The part of `usd` that paid for a call's result.
    pub result_usd: Usd,
    /// How many of each [`Unit`] have no list price.
    unlisted: BTreeMap<LotKey, [u64; Unit::ALL.len()]>,
}

impl Cost {
    /// Whether all of it has a list price.
    pub fn is_at_list_price(&self) -> bool {
        self.bucket.priced && self.unlisted.is_empty()
    }

    /// How many of its tokens `usd` leaves out.
    pub fn unpriced_tokens(&self) -> u64 {
        if !self.bucket.priced {
            return self.tokens;
        }
        if self.is_agent_priced() {
            return 0;
        }
        // Only cache prices can be lacking here, so every unit is a token.
        self.unlisted.values().flatten().fold(0, |sum, count| count.saturating_add(sum))
    }

    /// What has no list price, in the detail that pricing it afterwards needs.
    pub fn lots(&self) -> impl Iterator<Item = Lot<'_>> {
        self.unlisted.iter().map(|(key, counts)| Lot {
            day: Some(self.bucket.day.to_string().into()),
            branch: self.bucket.branch.as_deref().map(Into::into),
            is_result: (key.part == Part::Result).then_some(true),
            ..key.terms.lot(&self.bucket.model.name, |unit| counts[unit as usize])
        })
    }

    fn count_unlisted(&mut self, key: LotKey, unit: Unit, count: u64) {
        let sum = &mut self.unlisted.entry(key).or_default()[unit as usize];
        *sum = sum.saturating_add(count);
    }

    /// Whether its dollars come from the agent's logged cost, because the table lacks the model.
    pub fn is_agent_priced(&self) -> bool {
        self.bucket.priced && self.bucket.model.price.is_none()
    }

    /// Whether the table lacks the model, and the dollars are yet to be scaled to a logged cost.
    pub(crate) fn is_notional(&self) -> bool {
        !self.bucket.priced && self.bucket.model.price.is_none()
    }
}

/// How large a piece of content is.
#[derive(Clone, Copy, Default)]
pub(crate) struct Size {
    pub tokens: u64,
    /// True if logged usage gave the size, false if it is an estimate.
    pub measured: bool,
}

/// What is known of one [`Part`] of a record.
#[derive(Clone, Copy, Default)]
pub(crate) struct PartAccount {
    /// `None` until the part has been sized.
    pub size: Option<Size>,
    /// The number of charged requests that carried it.
    pub requests: u64,
}

/// One record's size, and its share of the bill.
#[derive(Default)]
pub struct Account {
    pub(crate) body: PartAccount,
    pub(crate) result: PartAccount,
    /// One cost for each day, model and branch that billed it.
    pub costs: Vec<Cost>,
    /// Where each bucket is in `costs`, past the first [`FEW_COSTS`].
    pub(crate) later_costs: HashMap<Bucket, usize>,
    /// For a call, one more request, if that has no list price.
    pub turn_to_price: Option<Box<Turn>>,
    /// The model of the first request that made or carried it.
    pub model: Option<Arc<Model>>,
    /// The window's growth, plausible or not, where this result was all that entered.
    pub growth: Option<Growth>,
}

impl Account {
    /// The size of a part, counted once however many requests carried it. Zero if there is no such part.
    pub fn tokens(&self, part: Part) -> u64 {
        let size = match part {
            Part::Body => self.body.size,
            Part::Result => self.result.size,
        };
        size.map_or(0, |size| size.tokens)
    }

    /// Whether its size comes from logged usage and not from an estimate. A call is judged by its result.
    pub fn measured(&self) -> bool {
        self.result.size.or(self.body.size).is_some_and(|size| size.measured)
    }

    /// How many charged requests carried it after the first.
    pub fn rereads(&self) -> u64 {
        self.body.requests.max(self.result.requests).saturating_sub(1)
    }

    /// Takes over the account of a result that was booked apart from its call.
    pub fn adopt_result(&mut self, other: Account) {
        self.result = other.result;
        for cost in other.costs {
            self.add_cost(cost, Part::Result);
        }
    }

    /// Takes over all of another account's cost, as that of `part`.
    pub(crate) fn add_cost(&mut self, cost: Cost, part: Part) {
        self.charge(&cost.bucket, part, cost.tokens, cost.usd);
        for (key, counts) in cost.unlisted {
            for (unit, count) in Unit::ALL.into_iter().zip(counts) {
                self.cost_in(&cost.bucket).count_unlisted(LotKey { part, ..key }, unit, count);
            }
        }
    }

    pub(crate) fn part_mut(&mut self, part: Part) -> &mut PartAccount {
        match part {
            Part::Body => &mut self.body,
            Part::Result => &mut self.result,
        }
    }

    /// Adds billed tokens, and their price, to the cost in `bucket`.
    pub(crate) fn charge(&mut self, bucket: &Bucket, part: Part, tokens: u64, usd: Usd) {
        if tokens == 0 && usd == Usd::ZERO {
            return;
        }
        if let Some(Meter { terms, unit }) = bucket.meter {
            let cost = self.cost_in(&Bucket { meter: None, ..bucket.clone() });
            return cost.count_unlisted(LotKey { terms, part }, unit, usd.0.unsigned_abs());
        }
        let cost = self.cost_in(bucket);
        cost.tokens = cost.tokens.saturating_add(tokens);
        cost.usd += usd;
        if part == Part::Result {
            cost.result_usd += usd;
        }
    }

    /// The cost in `bucket`, which starts at zero.
    fn cost_in(&mut self, bucket: &Bucket) -> &mut Cost {
        let among_first = self.costs.iter().take(FEW_COSTS).position(|cost| cost.bucket == *bucket);
        if let Some(at) = among_first.or_else(|| self.later_costs.get(bucket).copied()) {
            return &mut self.costs[at];
        }
        if self.costs.len() < FEW_COSTS {
            // Most records have one cost, and a plain push would allocate for four.
            self.costs.reserve_exact(1);
        } else {
            self.later_costs.insert(bucket.clone(), self.costs.len());
        }
        self.costs.push_mut(Cost {
            bucket: bucket.clone(),
            tokens: 0,
            usd: Usd::ZERO,
            result_usd: Usd::ZERO,
            unlisted: BTreeMap::new(),
        })
    }
}
