//! Sets each request against its window's previous one: how long it waited, and whether it missed the cache.

use std::sync::Arc;

use weighbridge_record::Miss;
use weighbridge_transcripts::Label;
use weighbridge_transcripts::time::Time;
use weighbridge_transcripts::{CacheDiagnosis, Shape, Usage};

use crate::Model;
use crate::names::plain_name;

/// A request's last few tokens are never cached, so a smaller shortfall than this is no miss,
const LEAST_MISSED_TOKENS: u64 = 2_000;
/// and nor is a smaller share of what could have been read.
const LEAST_MISSED_PERCENT: u64 = 5;

/// The two lifetimes of Anthropic's cache, in seconds.
const SHORT_TTL: u64 = 300;
const LONG_TTL: u64 = 3_600;

/// Where a request stood in its window.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Standing {
    /// The size of the window's previous prompt. `None` at the start, and after a compaction.
    pub previous_tokens: Option<u64>,
    /// What the window would hold with no conversation in it, if that can be told.
    pub baseline_tokens: Option<u64>,
    /// It is the first request since a compaction.
    pub after_compaction: bool,
    /// The time since the window's previous request.
    pub idle_seconds: Option<u64>,
    /// How many seconds the cache lasted, if the transcript shows that.
    pub cache_ttl: Option<u64>,
    /// Set if it missed the cache.
    pub miss: Option<Missed>,
}

/// A cache miss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Missed {
    /// Why it happened.
    pub cause: Miss,
    /// What could have been read from the cache, and was not.
    pub tokens: u64,
}

/// All about a request that decides whether the cache serves it.
#[derive(Clone)]
pub(super) struct Sent {
    pub model: Arc<Model>,
    /// `None` in a log without dates.
    pub time: Option<Time>,
    pub usage: Usage,
    pub shape: Option<Arc<Shape>>,
    pub effort: Option<Label>,
    pub diagnosis: Option<CacheDiagnosis>,
    /// The lifetime that it asked for, in seconds.
    pub asked_ttl: Option<u64>,
    /// It went through Anthropic's API, which logs every cache write and has the two known lifetimes.
    pub is_anthropic: bool,
}

impl Sent {
    fn written(&self) -> u64 {
        self.usage.cache_write + self.usage.cache_write_1h
    }

    /// How long most of what it wrote to the cache lasts.
    fn ttl(&self) -> Option<u64> {
        if !self.is_anthropic || self.written() == 0 {
            return None;
        }
        Some(if self.usage.cache_write_1h >= self.usage.cache_write { LONG_TTL } else { SHORT_TTL })
    }
}

/// What a window's requests so far have left in the cache.
#[derive(Default)]
pub(super) struct Cache {
    last: Option<Sent>,
    /// The lifetime of the latest write.
    ttl: Option<u64>,
    /// Some request has logged a write.
    logs_writes: bool,
    /// The window has been compacted since `last`.
    pub is_compacted: bool,
}

impl Cache {
    /// Takes the window's next request, which must have a prompt, and says where it stands.
    pub fn serve(&mut self, sent: Sent) -> Standing {
        self.logs_writes |= sent.written() > 0;
        let mut standing = Standing {
            after_compaction: self.is_compacted,
            cache_ttl: self.ttl.or(sent.ttl()).or(sent.asked_ttl),
            ..Standing::default()
        };
        if let Some(last) = &self.last {
            let waited = sent.time.zip(last.time).map(|(now, then)| now - then);
            standing.idle_seconds = waited.map(|millis| millis.max(0).unsigned_abs() / 1000);
            if !self.is_compacted {
                standing.previous_tokens = Some(last.usage.prompt());
                standing.miss = missed_tokens(last.usage.prompt(), &sent.usage)
                    .map(|tokens| Missed { cause: self.cause(last, &sent, &standing), tokens });
            }
        }
        self.ttl = sent.ttl().or(self.ttl);
        self.is_compacted = false;
        self.last = Some(sent);
        standing
    }

    /// Why `sent` missed: the first cause that fits.
    fn cause(&self, last: &Sent, sent: &Sent, standing: &Standing) -> Miss {
        let is_other_model = plain_name(&last.model.name) != plain_name(&sent.model.name);
        if is_other_model || sent.diagnosis == Some(CacheDiagnosis::ModelChanged) {
            return Miss::Model;
        }
        if standing.idle_seconds.zip(standing.cache_ttl).is_some_and(|(idle, ttl)| idle > ttl) {
            return Miss::Expired;
        }
        let change = match sent.diagnosis {
            Some(CacheDiagnosis::ToolsChanged) => Some(Miss::Tools),
            Some(CacheDiagnosis::SystemChanged) => Some(Miss::System),
            Some(CacheDiagnosis::MessagesChanged) => Some(Miss::Messages),
            // With the previous request gone, no change to this one is to blame.
            Some(CacheDiagnosis::PreviousNotFound) => None,
            _ => logged_change(last, sent),
        };
        if let Some(change) = change {
            return change;
        }
        // Other providers fill their caches without logging a write.
        let would_log_a_write = sent.is_anthropic || self.logs_writes;
        if sent.written() == 0 && would_log_a_write { Miss::Uncached } else { Miss::Unknown }
    }
}

/// What a request could have read of a `previous` prompt and did not, if that is enough to be a miss.
fn missed_tokens(previous: u64, usage: &Usage) -> Option<u64> {
    let readable = previous.min(usage.prompt());
    let missed = readable.saturating_sub(usage.cache_read);
    let is_large_share = missed.saturating_mul(100) > readable.saturating_mul(LEAST_MISSED_PERCENT);
    (missed > LEAST_MISSED_TOKENS && is_large_share).then_some(missed)
}

/// The first thing in the prompt that the transcript shows to differ between two requests.
fn logged_change(last: &Sent, sent: &Sent) -> Option<Miss> {
    if let (Some(before), Some(now)) = (&last.shape, &sent.shape) {
        if before.tools != now.tools {
            return Some(Miss::Tools);
        }
        if before.system != now.system {
            return Some(Miss::System);
        }
    }
    let is_other_effort = last.effort.is_some() && sent.effort.is_some() && last.effort != sent.effort;
    (is_other_effort || last.usage.fast != sent.usage.fast).then_some(Miss::Settings)
}
