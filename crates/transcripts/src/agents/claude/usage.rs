//! What a response was billed.

use compact_str::CompactString;
use weighbridge_json::{Result, Scanner};

use crate::agent::read_tokens;
use crate::event::Response;
use crate::usage::Usage;

/// A `usage` object as it was logged: a whole response's, or that of one pass over the window.
#[derive(Default)]
pub struct RawUsage<'a> {
    /// The counts at its top level.
    pub counts: Usage,
    kind: &'a str,
    model: &'a str,
    /// The list of passes, if there are several.
    iterations_json: Option<&'a str>,
    iterations: Vec<RawUsage<'a>>,
}

impl<'a> RawUsage<'a> {
    /// Reads `message.usage`.
    pub fn read(scanner: &mut Scanner<'a>) -> Result<Self> {
        let mut raw = Self::read_pass(scanner)?;
        if let Some(json) = raw.iterations_json {
            Scanner::new(json).array(|scanner| {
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
                "speed" => usage.fast = scanner.name()? == "fast",
                "inference_geo" => usage.us_only = scanner.name()? == "us",
                "type" => raw.kind = scanner.name()?,
                "model" => raw.model = scanner.name()?,
                "iterations" => {
                    // Nearly every response has one pass, which the top level already describes.
                    let mut passes = 0;
                    let start = scanner.position();
                    scanner.array(|scanner| scanner.skip().map(|()| passes += 1))?;
                    raw.iterations_json = (passes > 1).then(|| &scanner.text()[start..scanner.position()]);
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
    pub fn fill(self, response: &mut Response) {
        let Usage { fast, us_only, .. } = self.counts;
        let mut own = Vec::new();
        let mut hourly_tokens_left = self.counts.cache_write_1h;
        for pass in self.iterations {
            let mut usage = Usage { us_only, ..pass.counts };
            if matches!(pass.kind, "message" | "") {
                // A pass may leave the cache lifetime to the top level.
                let written = usage.cache_write + usage.cache_write_1h;
                if usage.cache_write_1h == 0 {
                    usage.cache_write_1h = written.min(hourly_tokens_left);
                    usage.cache_write = written - usage.cache_write_1h;
                }
                hourly_tokens_left = hourly_tokens_left.saturating_sub(usage.cache_write_1h);
                own.push(Usage { fast, ..usage });
            } else {
                let model = if pass.model.is_empty() {
                    response.model.clone()
                } else {
                    CompactString::new(pass.model)
                };
                response.asides.push((model, usage));
            }
        }
        response.usage = self.counts;
        if own.len() > 1 && own.iter().map(Usage::billed).sum::<u64>() == self.counts.billed() {
            response.usage = own.remove(0);
            response.later_passes = own;
        }
    }
}
