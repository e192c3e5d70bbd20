//! The context that the next request will carry, and the state of its cache.

use jiff::Timestamp;
use weighbridge_intercept::costs::USUAL_BASELINE_TOKENS;
use weighbridge_ledger::plain_name;
use weighbridge_record::worlds::Lifetime;

use crate::event::{Event, PromptCache};
use crate::transcript::Ends;

/// Whether the next request finds its context in the cache.
#[derive(Clone, Copy, PartialEq)]
pub enum Cache {
    /// It does, until this time if the client gives one.
    Warm { until: Option<Timestamp> },
    /// It must write the context again.
    Cold,
    /// The provider has no cache, or caching is turned off.
    Unused,
}

/// All that the next request's price depends on.
pub struct Context<'e> {
    pub model: &'e str,
    /// The size of the last request's prompt.
    pub tokens: u64,
    /// What a compaction cannot remove. The first request's size stands for it, so it errs on the high side.
    pub baseline_tokens: u64,
    pub cache: Cache,
    pub lifetime: Lifetime,
    pub is_fast: bool,
    pub is_us_only: bool,
}

impl<'e> Context<'e> {
    /// `None` before a window's first request, when its size is not known.
    pub fn of(event: &'e Event, ends: &Ends, now: Timestamp) -> Option<Self> {
        let tokens = event.context_window.as_ref()?.current_usage.as_ref()?.tokens();
        if tokens == 0 {
            return None;
        }
        let model = event.model.as_ref().and_then(|model| model.id.as_deref()).unwrap_or_default();
        let untold = PromptCache::default();
        let told = event.prompt_cache.as_ref().unwrap_or(&untold);
        let last = ends.last.as_ref();
        // The transcript can lag behind the event. The sizes agree only if both speak of the same request.
        let has_changed_model =
            last.is_some_and(|last| last.usage.tokens() == tokens && are_two_claudes(&last.model, model));
        let lifetime = match told.ttl.as_deref() {
            Some("1h") => Lifetime::Hour,
            None if last.is_some_and(|last| last.usage.wrote_for_an_hour()) => Lifetime::Hour,
            _ => Lifetime::FiveMinutes,
        };
        // The client calls the cache warm after `/model`, but each model has a cache of its own.
        let cache = match cache_of(told, now) {
            Cache::Warm { .. } if has_changed_model => Cache::Cold,
            cache => cache,
        };
        let baseline_tokens = ends.first.as_ref().map_or(USUAL_BASELINE_TOKENS, |first| first.usage.tokens());
        Some(Context {
            model,
            tokens,
            baseline_tokens: baseline_tokens.min(tokens),
            cache,
            lifetime,
            is_fast: event.fast_mode == Some(true),
            is_us_only: last.or(ends.first.as_ref()).is_some_and(|request| request.usage.is_us_only()),
        })
    }
}

fn cache_of(told: &PromptCache, now: Timestamp) -> Cache {
    let until = told.expires_at.and_then(|seconds| Timestamp::from_second(seconds as i64).ok());
    if told.caching_observed == Some(false) {
        Cache::Unused
    } else if told.warm == Some(false) || until.is_some_and(|until| until <= now) {
        Cache::Cold
    } else {
        Cache::Warm { until }
    }
}

/// A gateway can answer under another name than it was asked for, so only Claudes' names tell of a change.
fn are_two_claudes(one: &str, other: &str) -> bool {
    let names = [plain_name(one), plain_name(other)];
    names[0] != names[1] && names.iter().all(|name| name.starts_with("claude-"))
}
