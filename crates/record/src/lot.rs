//! Billed tokens that await a list price, and a record's totals of its charges.

use std::collections::BTreeMap;

use crate::field::object;
use crate::{Charge, Kind, Named, Record, Text, Usd};

object! {
    /// Tokens that were billed on the same terms, with all that a price can depend on.
    Lot {
        always {
            /// The model of the requests.
            model: Text<'a>,
            /// The start of the hour in which they were made: RFC 3339, in UTC.
            hour: Text<'a>,
        }
        optional {
            /// The day of the charge that it is part of.
            day: Text<'a>,
            /// That charge's branch.
            branch: Text<'a>,
            /// Their prompts were at most this large. Absent for a sum over requests of unknown sizes.
            prompt_max: u64,
            /// Their prompts were at least this large.
            prompt_min: u64,
            /// `priority` or `flex`.
            service_tier: Text<'a>,
            /// They ran in fast mode.
            fast: bool,
            /// They were kept within the United States.
            us_only: bool,
            /// The tokens are of a call's result.
            is_result: bool,
            /// Prompt tokens that were neither read from the cache nor written to it.
            input: u64,
            /// Prompt tokens read from the cache.
            cache_read: u64,
            /// Prompt tokens written to the cache for five minutes.
            cache_write: u64,
            /// Prompt tokens written to the cache for an hour.
            cache_write_1h: u64,
            /// Generated tokens.
            output: u64,
            /// Web searches that the provider ran.
            web_searches: u64,
        }
    }
}

impl<'a> Record<'a> {
    /// The whole cost of a record that lists no charges, which falls on its own day, model and branch.
    pub fn only_charge(&self) -> Charge<'a> {
        Charge {
            billed_tokens: self.billed_tokens.unwrap_or(0),
            day: self.day.clone(),
            model: self.model.clone(),
            branch: self.branch.clone(),
            usd: self.usd,
            result_usd: self.result_usd,
            agent_priced: self.agent_priced.is_some().then_some(true),
        }
    }

    /// Whether part of its cost can be that of calls' results.
    pub fn has_results(&self) -> bool {
        matches!(self.known_kind(), Some(Kind::Call | Kind::Earlier))
    }

    /// Sets `usd`, `result_usd`, `unpriced` and `agent_priced` to the totals of `charges`. The charges are
    /// kept unless those totals say it all: one charge, on the record's own day, model and branch.
    pub fn set_charges(&mut self, charges: Vec<Charge<'a>>) {
        let is_priced = charges.is_empty() || charges.iter().any(|charge| charge.usd.is_some());
        let result_usd: Usd = charges.iter().filter_map(|charge| charge.result_usd).sum();
        self.usd = is_priced.then(|| charges.iter().filter_map(|charge| charge.usd).sum());
        self.result_usd = (is_priced && self.has_results()).then_some(result_usd);
        self.unpriced = tokens_by_model(&charges, |charge| charge.usd.is_none());
        self.agent_priced = tokens_by_model(&charges, |charge| charge.agent_priced == Some(true));
        let falls_elsewhere = |charge: &Charge| {
            charge.day != self.day || charge.model != self.model || charge.branch != self.branch
        };
        self.charges = (charges.len() > 1 || charges.iter().any(falls_elsewhere)).then_some(charges);
    }
}

/// `None` if no charge is chosen.
fn tokens_by_model<'a>(charges: &[Charge<'a>], is_chosen: fn(&Charge) -> bool) -> Option<Named<'a, u64>> {
    let mut models: BTreeMap<Text, u64> = BTreeMap::new();
    for charge in charges.iter().filter(|charge| is_chosen(charge)) {
        let tokens = models.entry(charge.model.clone().unwrap_or("unknown".into())).or_default();
        *tokens = tokens.saturating_add(charge.billed_tokens);
    }
    (!models.is_empty()).then(|| Named(models.into_iter().collect()))
}
