//! Claude Code's own counts of what a session was billed: `cost-state`, and stream-json's `result`.

use weighbridge_json::{Result, Scanner};
use weighbridge_record::Usd;

use super::usage::RawUsage;
use crate::agent::{read_count, read_tokens};
use crate::totals::{ModelTotal, Totals, TotalsForm, TurnTotals};
use crate::usage::Usage;

/// A logged cost above this many dollars is damage.
const MAX_DOLLARS: f64 = 1e6;

/// The members of a line that hold totals, each as its JSON. One that is absent is empty.
#[derive(Default)]
pub struct RawTotals<'a> {
    by_model: &'a str,
    since_last: &'a str,
    turn: &'a str,
    start_time: &'a str,
    has_unknown_cost: &'a str,
}

impl<'a> RawTotals<'a> {
    /// Takes the value of the line's member `key` if it is one of these, and otherwise skips it.
    #[inline]
    pub fn read_member(&mut self, scanner: &mut Scanner<'a>, key: &str) -> Result<()> {
        match key {
            "modelUsage" => self.by_model = scanner.raw()?,
            "model_usage_since_last_result" => self.since_last = scanner.raw()?,
            "usage" => self.turn = scanner.raw()?,
            "startTime" => self.start_time = scanner.raw()?,
            "hasUnknownModelCost" => self.has_unknown_cost = scanner.raw()?,
            _ => scanner.skip()?,
        }
        Ok(())
    }

    /// The totals of a `cost-state` line.
    pub fn saved(&self) -> Totals {
        Totals {
            by_model: read_models(self.by_model, self.has_unknown_cost == "false"),
            form: TotalsForm::Saved { started: self.start_time.parse().ok(), resumed: None },
            ..Totals::default()
        }
    }

    /// The totals of a `result` line.
    pub fn streamed(&self) -> Totals {
        let main_thread = RawUsage::read(&mut Scanner::new(self.turn)).unwrap_or_default().counts;
        let since_last = self.since_last.starts_with('{').then(|| read_models(self.since_last, false));
        Totals {
            by_model: read_models(self.by_model, false),
            form: TotalsForm::Streamed(TurnTotals { main_thread, since_last, ..TurnTotals::default() }),
            ..Totals::default()
        }
    }
}

/// Reads a `modelUsage` object. A model's cost is kept if the line vouches for all its costs, or if the model's
/// own `costBasis` says that it comes from list prices. Claude Code guesses at the others.
fn read_models(json: &str, costs_are_known: bool) -> Vec<ModelTotal> {
    let mut models = Vec::new();
    let _ = Scanner::new(json).object(|scanner, model| {
        let mut usage = Usage { is_total: true, ..Usage::default() };
        let mut written = 0;
        let mut for_an_hour = None;
        let mut dollars = None;
        let mut cost_is_known = costs_are_known;
        scanner.object(|scanner, key| {
            match key {
                "inputTokens" => usage.input = read_sum(scanner)?,
                "cacheReadInputTokens" => usage.cache_read = read_sum(scanner)?,
                "cacheCreationInputTokens" => written = read_sum(scanner)?,
                "cacheCreationEphemeral1hInputTokens" => for_an_hour = Some(read_sum(scanner)?),
                "outputTokens" => usage.output = read_sum(scanner)?,
                "webSearchRequests" => usage.web_searches = read_tokens(scanner)?,
                "costUSD" => dollars = scanner.raw()?.parse::<f64>().ok(),
                "costBasis" => cost_is_known = scanner.name()? == "list",
                _ => scanner.skip()?,
            }
            Ok(())
        })?;
        usage.cache_write_1h = for_an_hour.unwrap_or(0).min(written);
        usage.cache_write = written - usage.cache_write_1h;
        let dollars = dollars.filter(|dollars| cost_is_known && (0.0..MAX_DOLLARS).contains(dollars));
        models.push(ModelTotal {
            model: model.into(),
            usage,
            tells_lifetimes: for_an_hour.is_some(),
            logged_usd: dollars.map(Usd::from_dollars),
        });
        Ok(())
    });
    models
}

/// Reads a sum of token counts. A long session's cache reads can pass 32 bits, but beyond 36 is damage.
fn read_sum(scanner: &mut Scanner) -> Result<u64> {
    Ok(read_count(scanner)?.filter(|&count| count < 1 << 36).unwrap_or(0))
}
