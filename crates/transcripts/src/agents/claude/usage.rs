//! What a response was billed.

use weighbridge_json::{Result, Scanner};

use crate::agent::{read_list, read_tokens};
use crate::response::{Aside, AsideCause, Response};
use crate::usage::Usage;

/// A `usage` object as it was logged: a whole response's, or that of one pass over the window.
#[derive(Default)]
pub struct RawUsage<'a> {
    /// The counts at its top level.
    pub counts: Usage,
    /// The part of the output that was thinking, or zero.
    pub thinking_tokens: u64,
    kind: &'a str,
    model: &'a str,
    /// The list of passes.
    iterations_json: Option<&'a str>,
    /// The list has more than the one ordinary pass that nearly every response has.
    has_other_passes: bool,
    iterations: Vec<RawUsage<'a>>,
}

impl<'a> RawUsage<'a> {
    /// Reads `message.usage`.
    pub fn read(scanner: &mut Scanner<'a>) -> Result<Self> {
        let mut raw = Self::read_pass(scanner)?;
        let says_more = raw.has_other_passes || raw.counts.billed() == 0;
        if let Some(json) = raw.iterations_json.filter(|_| says_more) {
            read_list(json, |scanner| {
                raw.iterations.push(Self::read_pass(scanner)?);
                Ok(())
            })?;
        }
        Ok(raw)
    }

    fn read_pass(scanner: &mut Scanner<'a>) -> Result<Self> {
        let mut raw = RawUsage::default();
        let mut written = None;
        let mut for_minutes = 0;
        let mut for_an_hour = 0;
        let usage = &mut raw.counts;
        scanner.object(|scanner, key| {
            match key {
                "input_tokens" => usage.input = read_tokens(scanner)?,
                "cache_read_input_tokens" => usage.cache_read = read_tokens(scanner)?,
                "cache_creation_input_tokens" => written = Some(read_tokens(scanner)?),
                "output_tokens" => usage.output = read_tokens(scanner)?,
                "cache_creation" => scanner.object(|scanner, key| match key {
                    "ephemeral_5m_input_tokens" => read_tokens(scanner).map(|count| for_minutes = count),
                    "ephemeral_1h_input_tokens" => read_tokens(scanner).map(|count| for_an_hour = count),
                    _ => scanner.skip(),
                })?,
                "server_tool_use" => scanner.object(|scanner, key| match key {
                    "web_search_requests" => read_tokens(scanner).map(|count| usage.web_searches = count),
                    _ => scanner.skip(),
                })?,
                "output_tokens_details" => {
                    raw.thinking_tokens =
                        scanner.field("thinking_tokens", Scanner::count)?.unwrap_or_default()
                }
                "speed" => usage.fast = scanner.name()? == "fast",
                "inference_geo" => usage.us_only = scanner.name()? == "us",
                "type" => raw.kind = scanner.name()?,
                "model" => raw.model = scanner.name()?,
                "iterations" => {
                    let mut passes = 0;
                    let start = scanner.position();
                    scanner.array(|scanner| {
                        passes += 1;
                        let kind = scanner.field("type", |scanner| scanner.name().map(Some))?;
                        raw.has_other_passes |= passes > 1 || kind.is_some_and(|kind| kind != "message");
                        Ok(())
                    })?;
                    raw.iterations_json = Some(&scanner.text()[start..scanner.position()]);
                }
                _ => scanner.skip()?,
            }
            Ok(())
        })?;
        let written = written.unwrap_or(for_minutes + for_an_hour);
        usage.cache_write_1h = for_an_hour.min(written);
        usage.cache_write = written - usage.cache_write_1h;
        Ok(raw)
    }

    /// Sets the usage, later passes and asides of `response`.
    ///
    /// With several passes the top level is the sum of the model's own, and leaves out the others, such as
    /// an advisor's. So input of 30, with passes of 10, an advisor's 99 and 20, gives a first pass of 10, a
    /// later pass of 20 and an aside of 99. If the passes do not add up, the top level stands alone.
    ///
    /// After a fallback the top level is the pass that served. The passes before it were declined, and are
    /// billed at their own models only if they produced output.
    pub fn fill(self, response: &mut Response) {
        let Usage { fast, us_only, web_searches, .. } = self.counts;
        let fallback = self.iterations.iter().rposition(|pass| pass.kind == "fallback_message");
        let serving_model = fallback.map_or("", |at| self.iterations[at].model);
        if !serving_model.is_empty() {
            response.model = serving_model.into();
        }
        let mut own = Vec::new();
        let mut hourly_tokens_left = self.counts.cache_write_1h;
        for (at, pass) in self.iterations.iter().enumerate() {
            let mut usage = Usage { us_only, web_searches: 0, ..pass.counts };
            let precedes_fallback = fallback.is_some_and(|fallback| at < fallback);
            let cause = match pass.kind {
                "message" | "" if precedes_fallback => AsideCause::Declined,
                "fallback_message" if pass.model != serving_model => AsideCause::Declined,
                "message" | "fallback_message" | "" => {
                    // A pass may leave the cache lifetime to the top level.
                    let written = usage.cache_write + usage.cache_write_1h;
                    if usage.cache_write_1h == 0 {
                        usage.cache_write_1h = written.min(hourly_tokens_left);
                        usage.cache_write = written - usage.cache_write_1h;
                    }
                    hourly_tokens_left = hourly_tokens_left.saturating_sub(usage.cache_write_1h);
                    own.push(Usage { fast, ..usage });
                    continue;
                }
                "advisor_message" => AsideCause::Advisor,
                "compaction" => AsideCause::Compaction,
                _ => AsideCause::Unknown,
            };
            if cause != AsideCause::Declined || usage.output > 0 {
                let model = if pass.model.is_empty() { response.model.clone() } else { pass.model.into() };
                response.asides.push(Aside { model, usage, cause });
            }
        }
        response.usage = self.counts;
        let adds_up = own.len() > 1 && own.iter().map(Usage::billed).sum::<u64>() == self.counts.billed();
        if adds_up || (self.counts.billed() == 0 && !own.is_empty()) {
            response.usage = Usage { web_searches, ..own.remove(0) };
            response.later_passes = own;
        }
    }
}
