//! What shunt would have saved, gross and net. docs/savings.md works an example through.

use std::borrow::Cow;

use weighbridge_cli::run::{Result, Stop};
use weighbridge_ledger::{Prices, Rates};
use weighbridge_record::{Named, Reason, Record, Saving, Text, Usd, Verdict, scenario};

use crate::Options;
use crate::verdict::file_of;

const SWEEP: [u64; 8] = [50, 100, 200, 350, 500, 750, 1000, 1500];

pub struct Shunt {
    threshold: u64,
    sweep: Vec<(u64, &'static str)>,
    rate: f64,
    extra_requests: u64,
    worker: Rates,
    claim: &'static str,
    assumes: &'static str,
}

/// `90%`, `82.5%`.
pub fn percent(rate: f64) -> String {
    format!("{}%", (rate * 1e6).round() / 1e4)
}

impl Shunt {
    pub fn new(options: &Options, prices: &Prices) -> Result<Self> {
        let (model, threshold) = (&options.worker_model, options.threshold());
        let worker = prices.rates(model).ok_or_else(|| {
            Stop::Usage(format!("--worker-model {model}: no price is known; add one with --prices"))
        })?;
        let mut sweep = [&SWEEP[..], &[threshold]].concat();
        sweep.sort_unstable();
        sweep.dedup();
        let assumes = format!(
            "Whole reads of files over {threshold} lines go to {model}, for {} more requests; a file edited later saves nothing.",
            options.extra_requests
        );
        Ok(Shunt {
            threshold,
            sweep: sweep.into_iter().map(|lines| (lines, &*lines.to_string().leak())).collect(),
            rate: options.rate,
            extra_requests: options.extra_requests.into(),
            worker,
            claim: percent(options.rate).leak(),
            assumes: assumes.leak(),
        })
    }

    pub fn replay(&self, record: &mut Record, savings: &mut Vec<(Text<'static>, Saving<'static>)>) {
        let (file, was_blocked) = (file_of(record), record.shunt_blocked == Some(true));
        let (verdict, reason) = match file {
            _ if was_blocked => (Verdict::Block, Reason::AlreadyBlocked),
            Ok(length) => length.judge(self.threshold),
            Err(reason) => (Verdict::Pass, reason),
        };
        (record.verdict, record.reason) = (Some(verdict.into()), Some(reason.into()));
        record.eligible = Some(verdict == Verdict::Block);
        (record.min_lines, record.sweep) = (file.ok().map(|_| self.threshold), None);
        // Where shunt really ran, the bill already has both its saving and its cost.
        let Some(length) = file.ok().filter(|_| !was_blocked) else { return };
        let saving = self.saving(record);
        let Saving { calls, chars, usd, saved_chars, saved_usd, net_usd, .. } = saving;
        let brief = Saving { calls, chars, usd, saved_chars, saved_usd, net_usd, ..Saving::default() };
        let blocking = self.sweep.iter().filter(|(lines, _)| length.judge(*lines).0 == Verdict::Block);
        let sweep: Vec<_> = blocking.map(|&(_, name)| (Cow::Borrowed(name), brief.clone())).collect();
        record.sweep = (!sweep.is_empty()).then_some(Named(sweep));
        let (name, assumes) = match verdict {
            Verdict::Block => (scenario::SHUNT, self.assumes),
            Verdict::Unknown => {
                (scenario::SHUNT_UNKNOWN, "Every read of a file whose length is not shown is blocked too.")
            }
            Verdict::Pass => return,
        };
        savings.push((
            name.into(),
            Saving { claim: Some(self.claim.into()), assumes: Some(assumes.into()), ..saving },
        ));
    }

    fn saving(&self, record: &Record) -> Saving<'static> {
        let (chars, usd) = (record.result_chars.unwrap_or(0), record.result_usd.unwrap_or_default());
        let saved_chars = (chars as f64 * self.rate).round() as u64;
        let reach = Saving { calls: 1, chars, usd, saved_chars, ..Saving::default() };
        if record.result_usd.is_none() {
            return reach;
        }
        let tokens = record.result_tokens.unwrap_or(0);
        let turns = if record.shares_turn == Some(true) { 0 } else { self.extra_requests };
        let requests = record.turn_usd.unwrap_or_default().times(turns);
        let worker =
            |rate: f64| self.worker.input.times(tokens) + self.worker.output.times(tokens).scaled(1.0 - rate);
        let edited = |rate: f64| if record.edited_later == Some(true) { usd.scaled(rate) } else { Usd::ZERO };
        let net = |rate: f64| usd.scaled(rate) - edited(rate) - requests - worker(rate);
        Saving {
            saved_usd: usd.scaled(self.rate),
            net_usd: net(self.rate),
            edited_usd: Some(edited(self.rate)),
            requests_usd: Some(requests),
            worker_usd: Some(worker(self.rate)),
            net_low_usd: Some(net(scenario::SHUNT_CLAIMS[0])),
            net_high_usd: Some(net(scenario::SHUNT_CLAIMS[1])),
            ..reach
        }
    }
}
