//! What one record measured and cost.

use std::sync::Arc;

use weighbridge_record::{Growth, Usd};

use crate::Model;

/// A call enters the window twice: as its input, and later as its result. Everything else is one body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Body,
    Result,
}

/// The day and model that a cost falls on.
#[derive(Clone)]
pub struct Bucket {
    pub day: i32,
    pub model: Arc<Model>,
    /// False if the model has no price, which leaves the dollars at zero.
    pub priced: bool,
}

pub struct Cost {
    pub bucket: Bucket,
    pub tokens: u64,
    pub usd: Usd,
    pub result_usd: Usd,
}

impl PartialEq for Bucket {
    fn eq(&self, other: &Bucket) -> bool {
        self.day == other.day && Arc::ptr_eq(&self.model, &other.model) && self.priced == other.priced
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Size {
    pub tokens: u64,
    pub measured: bool,
}

#[derive(Default)]
pub struct Account {
    pub(crate) sizes: [Option<Size>; 2],
    /// Charged requests that carried each part.
    pub(crate) carried: [u64; 2],
    pub costs: Vec<Cost>,
    /// The model of the first request that made or carried it.
    pub model: Option<Arc<Model>>,
    /// The window's growth, plausible or not, where this result was all that entered.
    pub growth: Option<Growth>,
}

impl Account {
    pub fn tokens(&self, part: Part) -> u64 {
        self.sizes[part as usize].map_or(0, |size| size.tokens)
    }

    pub fn measured(&self) -> bool {
        let [body, result] = self.sizes;
        result.or(body).is_some_and(|size| size.measured)
    }

    pub fn rereads(&self) -> u64 {
        self.carried[0].max(self.carried[1]).saturating_sub(1)
    }

    pub(crate) fn charge(&mut self, bucket: &Bucket, part: Part, tokens: u64, usd: Usd) {
        if tokens == 0 {
            return;
        }
        let at = self.costs.iter().rposition(|cost| cost.bucket == *bucket).unwrap_or_else(|| {
            self.costs.reserve_exact(1);
            self.costs.push(Cost {
                bucket: bucket.clone(),
                tokens: 0,
                usd: Usd::ZERO,
                result_usd: Usd::ZERO,
            });
            self.costs.len() - 1
        });
        let cost = &mut self.costs[at];
        cost.tokens = cost.tokens.saturating_add(tokens);
        cost.usd += usd;
        if part == Part::Result {
            cost.result_usd += usd;
        }
    }

    /// Takes over the account of a result that was booked apart from its call.
    pub fn adopt_result(&mut self, result: Account) {
        let at = Part::Result as usize;
        (self.sizes[at], self.carried[at]) = (result.sizes[at], result.carried[at]);
        for Cost { bucket, tokens, usd, .. } in result.costs {
            self.charge(&bucket, Part::Result, tokens, usd);
        }
    }
}
