//! What shunt would have saved, gross and net. docs/savings.md works an example through.

use weighbridge_cli::run::{Result, Stop};
use weighbridge_ledger::{Prices, Rates};
use weighbridge_record::{Named, Reason, Record, Saving, Usd, Verdict, scenario};
use weighbridge_shunt::claims;
use weighbridge_shunt::rule::{Length, Ruling};

use crate::{Options, Savings, percent};

/// The thresholds that are tried beside the one in force.
const SWEEP: [u64; 8] = [50, 100, 200, 350, 500, 750, 1000, 1500];
const UNKNOWN_ASSUMES: &str = "Every read of a file whose length is not shown is blocked too.";

/// One threshold of the sweep.
struct SweepStep {
    lines: u64,
    /// Its key in a record's `sweep`.
    name: &'static str,
}

/// Replays shunt over calls. Its words last as long as the process, and records borrow them.
pub struct Replay {
    threshold: u64,
    sweep: Vec<SweepStep>,
    rate: f64,
    extra_requests: u64,
    worker: Rates,
    claim: &'static str,
    assumes: &'static str,
}

/// The money of one delegated read, at one rate of saving.
struct Delegation {
    /// What the shorter result saves.
    saved: Usd,
    /// The part of that which is lost, because the file is edited later and has to be read after all.
    edited: Usd,
    /// What the agent's extra requests cost.
    requests: Usd,
    /// What the worker model costs.
    worker: Usd,
}

impl Delegation {
    fn net(&self) -> Usd {
        self.saved - self.edited - self.requests - self.worker
    }
}

impl Replay {
    /// Fails if the worker model has no price.
    pub fn new(options: &Options, prices: &Prices) -> Result<Self> {
        let model = &options.worker_model;
        let worker = prices.rates(model).ok_or_else(|| {
            Stop::Usage(format!("--worker-model {model}: no price is known; add one with --prices"))
        })?;
        let threshold = options.threshold();
        let mut thresholds = SWEEP.to_vec();
        thresholds.push(threshold);
        thresholds.sort_unstable();
        thresholds.dedup();
        let sweep = thresholds.into_iter().map(|lines| SweepStep { lines, name: lines.to_string().leak() });
        let assumes = format!(
            "Whole reads of files over {threshold} lines go to {model}, for {} more requests; a file edited later saves nothing.",
            options.extra_requests
        );
        Ok(Replay {
            threshold,
            sweep: sweep.collect(),
            rate: options.rate,
            extra_requests: options.extra_requests.into(),
            worker,
            claim: percent(options.rate).leak(),
            assumes: assumes.leak(),
        })
    }

    /// Gives a call its verdict and its sweep, and adds to `savings` what a block would save.
    pub fn apply(&self, record: &mut Record, savings: &mut Savings) {
        let length = Length::of_call(record);
        let was_blocked = record.shunt_blocked == Some(true);
        let ruling = match length {
            _ if was_blocked => Ruling { verdict: Verdict::Block, reason: Reason::AlreadyBlocked },
            Ok(length) => length.judge(self.threshold),
            Err(reason) => Ruling { verdict: Verdict::Pass, reason },
        };
        record.verdict = Some(ruling.verdict.into());
        record.reason = Some(ruling.reason.into());
        record.eligible = Some(ruling.verdict == Verdict::Block);
        record.min_lines = length.is_ok().then_some(self.threshold);
        record.sweep = None;

        let Ok(length) = length else { return };
        // Where shunt really ran, the bill already has both its saving and its cost. Any other denial
        // leaves no file in the window to save on.
        if record.was_denied() {
            return;
        }
        let mut saving = self.saving(record);
        let sweep = self.sweep(length, &saving);
        record.sweep = (!sweep.is_empty()).then_some(Named(sweep));
        saving.claim = Some(self.claim.into());
        match ruling.verdict {
            Verdict::Block => {
                saving.assumes = Some(self.assumes.into());
                savings.push((scenario::SHUNT.into(), saving));
            }
            Verdict::Unknown => {
                saving.assumes = Some(UNKNOWN_ASSUMES.into());
                savings.push((scenario::SHUNT_UNKNOWN.into(), saving));
            }
            Verdict::Pass => {}
        }
    }

    /// The totals of `saving`, under each threshold that would block a file of this length.
    fn sweep(&self, length: Length, saving: &Saving) -> Savings {
        let Saving { calls, chars, usd, saved_chars, saved_usd, net_usd, .. } = *saving;
        let totals = Saving { calls, chars, usd, saved_chars, saved_usd, net_usd, ..Saving::default() };
        let blocking = self.sweep.iter().filter(|step| length.is_blocked(step.lines));
        blocking.map(|step| (step.name.into(), totals.clone())).collect()
    }

    /// What delegating this read would save. A call with no price saves only characters.
    fn saving(&self, record: &Record) -> Saving<'static> {
        let chars = record.result_chars.unwrap_or(0);
        let saved_chars = (chars as f64 * self.rate).round() as u64;
        let unpriced = Saving { calls: 1, chars, saved_chars, ..Saving::default() };
        let Some(usd) = record.result_usd else { return unpriced };
        let delegation = self.delegation(record, self.rate);
        Saving {
            usd,
            saved_usd: delegation.saved,
            net_usd: delegation.net(),
            edited_usd: Some(delegation.edited),
            requests_usd: Some(delegation.requests),
            worker_usd: Some(delegation.worker),
            net_low_usd: Some(self.delegation(record, claims::RATE_LOW).net()),
            net_high_usd: Some(self.delegation(record, claims::RATE_HIGH).net()),
            ..unpriced
        }
    }

    /// Prices a delegation. At a rate of 0.9, a result of 10,000 tokens that cost $0.50 saves $0.45. Against
    /// that, the worker reads 10,000 tokens and writes 1,000, and the agent makes its extra requests.
    fn delegation(&self, record: &Record, rate: f64) -> Delegation {
        let saved = record.result_usd.unwrap_or_default().scaled(rate);
        let tokens = record.result_tokens.unwrap_or(0);
        // Reads in one response share their extra requests.
        let extra_requests = if record.shares_turn == Some(true) { 0 } else { self.extra_requests };
        Delegation {
            saved,
            edited: if record.edited_later == Some(true) { saved } else { Usd::ZERO },
            requests: record.turn_usd.unwrap_or_default().times(extra_requests),
            worker: self.worker.input.times(tokens) + self.worker.output.times(tokens).scaled(1.0 - rate),
        }
    }
}
