//! `message.usage`.

use compact_str::CompactString;
use weighbridge_json::{Result, Scanner};

use crate::agent::read_tokens;
use crate::event::{Response, Totals};
use crate::usage::Usage;

#[derive(Default)]
pub struct Logged<'a> {
    pub usage: Usage,
    kind: &'a str,
    model: &'a str,
    iterations: Vec<Logged<'a>>,
}

impl<'a> Logged<'a> {
    pub fn read(scanner: &mut Scanner<'a>) -> Result<Self> {
        Self::read_pass(scanner, true)
    }

    fn read_pass(scanner: &mut Scanner<'a>, is_top: bool) -> Result<Self> {
        let mut logged = Logged::default();
        let (mut written, mut for_minutes, mut for_an_hour) = (None, 0, 0);
        let (usage, mut iterations) = (&mut logged.usage, None);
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
                "type" => logged.kind = scanner.name()?,
                "model" => logged.model = scanner.name()?,
                "iterations" if is_top => {
                    // Nearly every response has one pass, which the top level already describes.
                    let mut passes = 0;
                    let start = scanner.position();
                    scanner.array(|scanner| scanner.skip().map(|()| passes += 1))?;
                    iterations = (passes > 1).then(|| &scanner.text()[start..scanner.position()]);
                }
                _ => scanner.skip()?,
            }
            Ok(())
        })?;
        let written = written.unwrap_or(for_minutes + for_an_hour);
        usage.cache_write_1h = for_an_hour.min(written);
        usage.cache_write = written - usage.cache_write_1h;
        if let Some(json) = iterations {
            Scanner::new(json)
                .array(|scanner| Self::read_pass(scanner, false).map(|pass| logged.iterations.push(pass)))?;
        }
        Ok(logged)
    }

    /// With several passes the top level is the sum of the model's own, and leaves out the others, such as
    /// an advisor's.
    pub fn fill(self, response: &mut Response) {
        let Usage { fast, us_only, .. } = self.usage;
        let (mut own, mut hours_left) = (Vec::new(), self.usage.cache_write_1h);
        for pass in self.iterations {
            let mut usage = Usage { us_only, ..pass.usage };
            if matches!(pass.kind, "message" | "") {
                // A pass may leave the cache lifetime to the top level.
                let written = usage.cache_write + usage.cache_write_1h;
                if usage.cache_write_1h == 0 {
                    usage.cache_write_1h = written.min(hours_left);
                    usage.cache_write = written - usage.cache_write_1h;
                }
                hours_left = hours_left.saturating_sub(usage.cache_write_1h);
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
        response.usage = self.usage;
        if own.len() > 1 && own.iter().map(Usage::billed).sum::<u64>() == self.usage.billed() {
            response.usage = own.remove(0);
            response.later_passes = own;
        }
    }
}

/// Reads the `modelUsage` and `usage` of stream-json's closing `result` line.
pub fn read_totals(model_usage: &str, turn_usage: &str) -> Totals {
    let mut by_model = Vec::new();
    let _ = Scanner::new(model_usage).object(|scanner, model| {
        let mut usage = Usage { is_total: true, ..Usage::default() };
        scanner.object(|scanner, key| {
            match key {
                "inputTokens" => usage.input = read_tokens(scanner)?,
                "cacheReadInputTokens" => usage.cache_read = read_tokens(scanner)?,
                "cacheCreationInputTokens" => usage.cache_write = read_tokens(scanner)?,
                "outputTokens" => usage.output = read_tokens(scanner)?,
                _ => scanner.skip()?,
            }
            Ok(())
        })?;
        by_model.push((model.into(), usage));
        Ok(())
    });
    let turn = Logged::read(&mut Scanner::new(turn_usage)).unwrap_or_default().usage;
    Totals { by_model, turn, ..Totals::default() }
}
