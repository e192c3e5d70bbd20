//! Token counts, as a provider bills them.

use serde::{Deserialize, Serialize};

/// How soon OpenAI was asked to serve a request, which changes its price.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum ServiceTier {
    /// The list price.
    #[default]
    Standard,
    /// Faster and dearer. Codex calls it fast mode.
    Priority,
    /// Slower and cheaper.
    Flex,
}

/// What a request was billed. The five counts do not overlap, whatever the provider's own do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// Prompt tokens that were neither read from the cache nor written to it.
    pub input: u64,
    /// Prompt tokens read from the cache.
    pub cache_read: u64,
    /// Prompt tokens written to the cache for five minutes.
    pub cache_write: u64,
    /// Prompt tokens written to the cache for an hour.
    pub cache_write_1h: u64,
    /// Tokens that the model generated, its reasoning included.
    pub output: u64,
    /// Web searches that the provider ran. Each has a fee, on top of the tokens.
    pub web_searches: u64,
    /// The service tier that the request asked for.
    pub service_tier: ServiceTier,
    /// The request ran in fast mode, which costs more.
    pub fast: bool,
    /// The request was kept within the United States, which costs more.
    pub us_only: bool,
    /// This is a sum over many requests, so no long-context tier can be told from it.
    pub is_total: bool,
}

impl Usage {
    /// The size of the prompt, which is the whole context window.
    pub fn prompt(&self) -> u64 {
        self.input + self.cache_read + self.cache_write + self.cache_write_1h
    }

    /// All the tokens, in and out.
    pub fn billed(&self) -> u64 {
        self.prompt() + self.output
    }
}
