//! What one record measured and cost.

use std::sync::Arc;

use jiff::civil::Date;
use weighbridge_record::{Growth, Usd};

use crate::Model;

/// A call enters the window twice: as its input, and later as its result. Everything else is one body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    /// A call's input, or the whole of anything that is not a call.
    Body,
    /// What a call returned.
    Result,
}

/// The day and model that a cost falls on.
#[derive(Clone)]
pub struct Bucket {
    /// The day of the requests that paid, in the period's time zone.
    pub day: Date,
    /// The model that those requests went to.
    pub model: Arc<Model>,
    /// False if the requests have no price. A finished entry's dollars are then zero.
    pub priced: bool,
}

impl PartialEq for Bucket {
    fn eq(&self, other: &Bucket) -> bool {
        // `Models` makes each model once, so its address identifies it.
        self.day == other.day && Arc::ptr_eq(&self.model, &other.model) && self.priced == other.priced
    }
}

/// What one record was billed on one day, by one model.
pub struct Cost {
    /// That day and model.
    pub bucket: Bucket,
    /// Billed tokens. A result of 100 tokens that three requests carried counts 300.
    pub tokens: u64,
    /// The price of those tokens.
    pub usd: Usd,
    /// The part of `usd` that paid for a call's result.
    pub result_usd: Usd,
}

impl Cost {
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
    /// One cost for each day and model that billed it.
    pub costs: Vec<Cost>,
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
            self.charge(&cost.bucket, Part::Result, cost.tokens, cost.usd);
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
        let cost = self.cost_in(bucket);
        cost.tokens = cost.tokens.saturating_add(tokens);
        cost.usd += usd;
        if part == Part::Result {
            cost.result_usd += usd;
        }
    }

    /// The cost in `bucket`, which starts at zero.
    fn cost_in(&mut self, bucket: &Bucket) -> &mut Cost {
        if let Some(at) = self.costs.iter().rposition(|cost| cost.bucket == *bucket) {
            return &mut self.costs[at];
        }
        // Most records have one cost, and a plain push would allocate for four.
        self.costs.reserve_exact(1);
        self.costs.push_mut(Cost { bucket: bucket.clone(), tokens: 0, usd: Usd::ZERO, result_usd: Usd::ZERO })
    }
}
