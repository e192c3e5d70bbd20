//! Prices the requests of a model that the table lacks, from what their session's entries came to.
//!
//! The entries have been scaled to the agent's logged cost, each with its own rounding. To have the same total
//! to the last digit, the requests share out the entries' sum, in proportion to their notional costs.

use indexmap::IndexMap;
use weighbridge_record::Usd;

use crate::BilledRequest;
use crate::logged_cost::{NOTIONAL_RATES, Subject};
use crate::prices::{Dollars, Unit};

/// What one session paid for one model.
#[derive(Default)]
struct Pool {
    /// The sum of its entries' costs. `None` if the agent logged no cost.
    usd: Option<Usd>,
    requests: Vec<BilledRequest>,
}

/// The requests that wait for the end of the run, when every entry has its price.
#[derive(Default)]
pub(crate) struct AgentPriced {
    pools: IndexMap<Subject, Pool, foldhash::fast::RandomState>,
}

impl AgentPriced {
    /// Notes that an entry was given `usd` of a logged cost.
    pub fn note(&mut self, subject: Subject, usd: Usd) {
        *self.pools.entry(subject).or_default().usd.get_or_insert_default() += usd;
    }

    /// Takes out of `requests` those whose model the table lacks.
    #[inline]
    pub fn hold(&mut self, requests: &mut Vec<BilledRequest>) {
        for request in requests.extract_if(.., |request| request.model.price.is_none()) {
            let subject = Subject::new(&request.place.session, &request.model.name);
            self.pools.entry(subject).or_default().requests.push(request);
        }
    }

    /// Prices the requests that were held, and gives them all back.
    pub fn settle(&mut self, requests: &mut Vec<BilledRequest>) {
        self.move_unclaimed();
        for (_, mut pool) in self.pools.drain(..) {
            if let Some(usd) = pool.usd {
                share_out(usd, &mut pool.requests);
            }
            requests.append(&mut pool.requests);
        }
    }

    /// A session's entry may have been carried only by another session's requests, as after a resume under a
    /// new id. Its cost then goes to the next session that has requests of that model.
    fn move_unclaimed(&mut self) {
        for at in 0..self.pools.len() {
            let Some(usd) = self.pools[at].usd.filter(|_| self.pools[at].requests.is_empty()) else {
                continue;
            };
            let model_at = |at: usize| self.pools.get_index(at).map(|(subject, _)| &subject.model);
            let mut others = (at..self.pools.len()).chain((0..at).rev());
            let heir = others
                .find(|&other| model_at(other) == model_at(at) && !self.pools[other].requests.is_empty());
            if let Some(heir) = heir {
                *self.pools[heir].usd.get_or_insert_default() += usd;
            }
        }
    }
}

/// Divides `usd` among `requests`, leaving nothing over.
fn share_out(usd: Usd, requests: &mut [BilledRequest]) {
    let notional_rate = |unit: Unit| *unit.rate_in(&mut { NOTIONAL_RATES });
    let notional: Usd = requests.iter().map(|request| NOTIONAL_RATES.cost(&request.usage)).sum();
    let scale = usd.dollars() / notional.dollars();
    let mut usd_left = usd;
    let mut notional_left = notional;
    for request in requests {
        request.dollars = Dollars::of(&request.usage, |unit, count| {
            let weight = notional_rate(unit).times(count).min(notional_left);
            let share = (i128::from(usd_left.0) * i128::from(weight.0)).checked_div(notional_left.0.into());
            let share = Usd(share.unwrap_or(0) as i64);
            usd_left = usd_left - share;
            notional_left = notional_left - weight;
            Some(share)
        });
        request.dollars.miss =
            request.miss_usd(|unit| Some(notional_rate(unit))).map(|miss| miss.scaled(scale));
        request.is_agent_priced = true;
    }
}
