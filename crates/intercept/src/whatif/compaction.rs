//! A request under a smaller compaction window, or after a compaction before a break.

use weighbridge_record::Usd;
use weighbridge_record::worlds::{Lifetime, WINDOW_MARGIN};

use super::costs::{CAUTIOUS_RESTORED_TOKENS, Compaction, RESTORED_TOKENS, TokenRates};
use super::request::{End, Request};

/// A window that would restart at or over its trigger is taken to be compacted once in this many tokens of work.
const LEAST_STEP: u64 = 10_000;

fn restored_tokens(end: End) -> u64 {
    if end == End::Low { CAUTIOUS_RESTORED_TOKENS } else { RESTORED_TOKENS }
}

/// How a window fills and is compacted, again and again.
///
/// A window of 150,000 is compacted at 117,000. With a baseline of 20,000 it restarts at 30,000, so each
/// compaction removes 87,000. By a real prompt of 210,000 there would have been two, at 117,000 and 204,000, and
/// the prompt would be 36,000.
pub struct Cycle(pub Compaction);

impl Cycle {
    /// The cycle of `window` for a request that finds `cached_tokens` in the cache.
    pub fn new(window: u64, request: &Request, cached_tokens: u64, end: End) -> Self {
        Cycle(Compaction {
            context_tokens: trigger(window),
            cached_tokens,
            baseline_tokens: request.baseline_tokens,
            restored_tokens: restored_tokens(end),
        })
    }

    /// How many tokens each compaction removes.
    pub fn step(&self) -> u64 {
        self.0.removed_tokens().max(LEAST_STEP)
    }

    /// How many compactions there would have been by the time a real prompt had this size.
    pub fn compactions_by(&self, prompt: u64) -> u64 {
        let trigger = self.0.context_tokens;
        if prompt <= trigger { 0 } else { 1 + (prompt - trigger) / self.step() }
    }
}

/// The size of prompt at which `window` is compacted.
fn trigger(window: u64) -> u64 {
    window.saturating_sub(WINDOW_MARGIN)
}

/// Whether `window` would have been compacted by the time of this request.
///
/// A real compaction's own request is left as it is. It is about as large as the window in force allows, so to
/// shrink it would be to count that setting's saving again.
pub fn reaches(window: u64, request: &Request) -> bool {
    request.is_turn && request.tokens.prompt() > trigger(window)
}

/// Whether `window` is compacted at under one and a half times the size that it restarts at.
pub fn is_cramped(window: u64, request: &Request) -> bool {
    2 * trigger(window) < 3 * (request.baseline_tokens + RESTORED_TOKENS)
}

/// What a compaction before a break would have changed.
pub struct BeforeBreak {
    /// What the request after the break would not have paid.
    pub saved_usd: Usd,
    /// The price of the request that writes the summary.
    pub summary_usd: Usd,
}

impl BeforeBreak {
    /// `None` unless the request missed the cache after a wait that outlasts it. Where the lifetime is not logged,
    /// that is a wait of over an hour.
    pub fn of(request: &Request, end: End) -> Option<Self> {
        request.miss?;
        if !request.is_turn || !request.outwaited(request.lifetime.unwrap_or(Lifetime::Hour)) {
            return None;
        }
        let context_tokens = request.previous_tokens?.min(request.tokens.prompt());
        let compaction = Compaction {
            restored_tokens: restored_tokens(end),
            ..Compaction::usual(context_tokens, request.baseline_tokens)
        };
        // What is restored stays among the request's writes, so only the summary is paid for apart.
        let mut tokens = request.tokens;
        let unread = tokens.take_unread(compaction.removed_tokens());
        tokens.take_first(compaction.removed_tokens() - unread);
        let rates = TokenRates::new(&request.rates.at(context_tokens), request.lifetime);
        Some(BeforeBreak {
            saved_usd: request.cost - request.rates.cost(&tokens),
            summary_usd: compaction.summary_cost(&rates),
        })
    }

    /// The saving after the summary's price.
    pub fn net_usd(&self) -> Usd {
        self.saved_usd - self.summary_usd
    }
}
