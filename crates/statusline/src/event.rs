//! The object that Claude Code gives a `statusLine` command. Older clients lack some of its fields.

use std::io::Read;
use std::path::PathBuf;

use serde::Deserialize;

/// An event is a few kilobytes. Input that goes on beyond this is something else.
const LONGEST_EVENT_BYTES: u64 = 1 << 20;

/// The parts of the event that decide the line.
#[derive(Deserialize)]
pub struct Event {
    pub transcript_path: Option<PathBuf>,
    /// The model of the next request, which after `/model` is not that of the last.
    pub model: Option<Model>,
    pub context_window: Option<ContextWindow>,
    pub prompt_cache: Option<PromptCache>,
    pub fast_mode: Option<bool>,
}

/// A model as the client names it.
#[derive(Deserialize)]
pub struct Model {
    pub id: Option<String>,
}

/// The main thread's window.
#[derive(Deserialize)]
pub struct ContextWindow {
    /// The last request's. It is null before the first request, and all zeros after a compaction.
    pub current_usage: Option<PromptUsage>,
}

/// The prompt's part of a request's usage, in the event and the transcript alike.
#[derive(Deserialize)]
pub struct PromptUsage {
    input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    cache_creation: Option<CacheCreation>,
    inference_geo: Option<String>,
}

#[derive(Deserialize)]
struct CacheCreation {
    ephemeral_1h_input_tokens: Option<u32>,
}

/// What the client knows of the cache.
#[derive(Default, Deserialize)]
pub struct PromptCache {
    pub warm: Option<bool>,
    /// False if no response has shown a cache read or write.
    pub caching_observed: Option<bool>,
    /// `5m` or `1h`.
    pub ttl: Option<String>,
    /// Seconds since 1970.
    pub expires_at: Option<f64>,
}

impl Event {
    /// Reads the first JSON value of `input`, without waiting for the input to close.
    pub fn read(input: impl Read) -> serde_json::Result<Event> {
        Event::deserialize(&mut serde_json::Deserializer::from_reader(input.take(LONGEST_EVENT_BYTES)))
    }
}

impl PromptUsage {
    /// The size of the whole prompt.
    pub fn tokens(&self) -> u64 {
        let parts = [self.input_tokens, self.cache_creation_input_tokens, self.cache_read_input_tokens];
        parts.into_iter().flatten().map(u64::from).sum()
    }

    /// Whether it wrote to the one-hour cache.
    pub fn wrote_for_an_hour(&self) -> bool {
        self.cache_creation.as_ref().and_then(|it| it.ephemeral_1h_input_tokens).is_some_and(|it| it > 0)
    }

    /// Whether it paid for US-only inference.
    pub fn is_us_only(&self) -> bool {
        self.inference_geo.as_deref() == Some("us")
    }
}
