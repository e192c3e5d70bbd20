//! What one request was billed, as a `session.usage_record` or a compaction states it.

use compact_str::CompactString;
use weighbridge_json::{Result, Scanner};

use crate::agent::read_tokens;
use crate::event::Purpose;
use crate::key::Key;
use crate::usage::Usage;

/// A cache that lasts this many seconds is written at the dearer rate.
const AN_HOUR: u64 = 3600;

/// One request's counts and circumstances. A part that is not logged is empty.
#[derive(Default)]
pub struct Bill {
    /// The model that served it.
    pub model: CompactString,
    /// Its counts.
    pub usage: Usage,
    /// The part of the output that was reasoning.
    pub reasoning: u64,
    /// The reasoning effort that was asked for.
    pub effort: CompactString,
    /// How long the cache lasts, in seconds.
    pub cache_seconds: Option<u32>,
    /// How long the request took, in milliseconds.
    pub duration: u64,
    /// The provider's id for the response, which its messages give too.
    pub response_id: Option<Key>,
    /// The id of the call that started the subagent which made it.
    pub parent_call: CompactString,
    /// What Copilot says that it was for, such as `conversation-agent`.
    interaction: CompactString,
}

impl Bill {
    /// Reads an object of counts. `None` if it bills nothing.
    pub fn read(scanner: &mut Scanner) -> Result<Option<Bill>> {
        let mut bill = Bill::default();
        let mut cache_seconds = 0;
        scanner.object(|scanner, key| {
            match key {
                "model" => bill.model = scanner.name()?.into(),
                "inputTokens" => bill.usage.input = read_tokens(scanner)?,
                "outputTokens" => bill.usage.output = read_tokens(scanner)?,
                "cacheReadTokens" => bill.usage.cache_read = read_tokens(scanner)?,
                "cacheWriteTokens" => bill.usage.cache_write = read_tokens(scanner)?,
                "reasoningTokens" => bill.reasoning = read_tokens(scanner)?,
                "reasoningEffort" => bill.effort = scanner.name()?.into(),
                "cacheTtlSeconds" => cache_seconds = read_tokens(scanner)?,
                "duration" => bill.duration = read_tokens(scanner)?,
                "apiCallId" => bill.response_id = Key::of_id(scanner.name()?),
                "parentToolCallId" => bill.parent_call = scanner.name()?.into(),
                "interactionType" => bill.interaction = scanner.name()?.into(),
                _ => scanner.skip()?,
            }
            Ok(())
        })?;
        // Copilot's input includes what was read from the cache and written to it, whatever the provider.
        let usage = &mut bill.usage;
        usage.input = usage.input.saturating_sub(usage.cache_read + usage.cache_write);
        if cache_seconds >= AN_HOUR {
            usage.cache_write_1h = std::mem::take(&mut usage.cache_write);
        }
        bill.cache_seconds = u32::try_from(cache_seconds).ok().filter(|&seconds| seconds > 0);
        Ok((bill.usage.billed() > 0).then_some(bill))
    }

    /// Why the request was made, if it was no turn of the thread whose event logs it.
    pub fn side_purpose(&self, is_subagents: bool) -> Option<Purpose> {
        match self.interaction.as_str() {
            "" | "conversation-agent" | "conversation-subagent" | "conversation-user" => None,
            "conversation-background" if is_subagents => None,
            "conversation-compaction" => Some(Purpose::Compaction),
            _ => Some(Purpose::Side),
        }
    }
}
