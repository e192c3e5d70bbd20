//! What requests that logged no usage probably cost. docs/ledger.md has the errors of these estimates.

use weighbridge_record::Usd;
use weighbridge_transcripts::time::{MINUTE, Time};
use weighbridge_transcripts::{Call, SubagentReport, Usage};

use crate::Request;

/// The output of a compaction whose summary is encrypted or not logged.
const USUAL_COMPACTION_OUTPUT: u64 = 4000;
/// A model analyses the conversation before it writes the summary, and only the summary is kept.
const OUTPUT_PERCENT_OF_SUMMARY: u64 = 140;
/// The size of a subagent's first prompt.
const SUBAGENT_BASELINE: u64 = 12_000;
/// What a subagent generates for each call that it makes.
const OUTPUT_PER_CALL: u64 = 150;

/// A window as its last request left it.
#[derive(Clone)]
pub struct LastRequest {
    /// That request.
    pub request: Request,
    /// When it was answered.
    pub time: Time,
    /// The estimated tokens that entered after its response.
    pub entered: u64,
}

/// A compaction sends the whole window once more, and has a summary of `summary_tokens` written.
pub fn compaction(last: &LastRequest, time: Time, summary_tokens: u64) -> Option<Usd> {
    let previous = last.request.usage;
    let lifetime = if previous.cache_write_1h > 0 { 60 * MINUTE } else { 5 * MINUTE };
    // The summary is logged when it is complete, which takes minutes.
    let is_warm = time - last.time <= lifetime + 3 * MINUTE;
    let uses_cache = previous.input < previous.prompt();
    let cache_read = if is_warm && uses_cache { previous.prompt() } else { 0 };
    let usage = Usage {
        input: previous.billed() + last.entered - cache_read,
        cache_read,
        cache_write: 0,
        cache_write_1h: 0,
        output: match summary_tokens {
            0 => USUAL_COMPACTION_OUTPUT,
            tokens => tokens * OUTPUT_PERCENT_OF_SUMMARY / 100,
        },
        web_searches: 0,
        ..previous
    };
    Some(last.request.rates(&usage)?.cost(&usage))
}

/// All of a subagent's requests together, from the size of its last one and the number of its calls.
///
/// Say that it made 20 calls and ended on a prompt of 52,000 tokens. Calls come two or three to a response, so
/// that is 9.5 requests. The window grew evenly from 12,000, so each but the first read 32,000 from the cache
/// on average, and each of the 52,000 was written to it once. With no figures it is taken to be one request.
pub fn subagent_usage(report: &SubagentReport, answer_tokens: u64) -> Usage {
    let last_output = report.last_output.max(answer_tokens);
    let last_prompt = match report.last_request_tokens {
        0 => SUBAGENT_BASELINE,
        tokens => tokens.saturating_sub(last_output),
    };
    let average_prompt = (SUBAGENT_BASELINE.min(last_prompt) + last_prompt) / 2;
    let later_requests = if report.calls == 0 { 0.0 } else { (0.5 + 0.4 * report.calls as f64).max(1.0) };
    Usage {
        cache_write: last_prompt,
        cache_read: (average_prompt as f64 * later_requests) as u32 as u64,
        output: last_output + report.calls.min(100_000) * OUTPUT_PER_CALL,
        is_total: true,
        ..Usage::default()
    }
}

/// The model of a subagent whose report names none: the one that its call asked for, or else its parent's.
/// Versions that old ran Explore on Haiku.
pub fn subagent_model<'a>(call: &Call, parent: &'a str) -> &'a str {
    let argument = |name| weighbridge_json::member(&call.input, name).map(|json| json.trim_matches('"'));
    let is_explore = argument("subagent_type") == Some("Explore");
    match argument("model").or(is_explore.then_some("haiku")) {
        Some(family) if parent.contains(family) => parent,
        Some("haiku") => "claude-haiku-4-5",
        Some("sonnet") => "claude-sonnet-4-6",
        Some("opus") => "claude-opus-4-6",
        _ => parent,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subagent_rereads_its_average_window_for_each_later_request() {
        let report = SubagentReport {
            last_request_tokens: 53_000,
            last_output: 1000,
            calls: 20,
            ..Default::default()
        };
        let usage = subagent_usage(&report, 0);
        assert_eq!((usage.cache_write, usage.cache_read, usage.output), (52_000, 272_000, 4000));
    }

    #[test]
    fn a_call_that_asks_for_a_model_does_not_run_on_its_parents() {
        let model = |input| subagent_model(&Call::new("id", "Agent", input), "claude-opus-4-8");
        assert_eq!(model(r#"{"model":"haiku"}"#), "claude-haiku-4-5");
        assert_eq!(model(r#"{"model":"opus","subagent_type":"Explore"}"#), "claude-opus-4-8");
        assert_eq!(model("{}"), "claude-opus-4-8");
    }
}
