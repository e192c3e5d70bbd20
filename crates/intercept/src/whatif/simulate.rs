//! One request under a compaction window and a cache lifetime together.

use weighbridge_record::Usd;
use weighbridge_record::worlds::{Lifetime, Outcome, World, Worlds};

use super::compaction::{Cycle, is_cramped, reaches};
use super::costs::TokenRates;
use super::lifetime::tokens_under;
use super::request::{End, Request};
use super::tokens::Tokens;

/// What a request would have been billed in one world.
pub struct Bill {
    /// For the request itself.
    pub request_usd: Usd,
    /// For the compactions that would have come just before it.
    pub compactions_usd: Usd,
    compactions: u64,
    /// The baseline's part of both.
    baseline_usd: Usd,
}

impl Bill {
    /// The lifetime decides how the prompt is billed, and then the window takes tokens off it.
    pub fn of(request: &Request, world: World, end: End) -> Bill {
        Bill::of_tokens(request, tokens_in(request, world, end), world, end)
    }

    /// `tokens` are the request's under the world's lifetime.
    fn of_tokens(request: &Request, mut tokens: Tokens, world: World, end: End) -> Bill {
        let mut baseline = { tokens }.take_first(request.baseline_tokens);
        let mut compactions = 0;
        let mut compactions_usd = Usd::ZERO;
        if let Some(window) = world.window {
            let mut cycle = Cycle::new(window, request, tokens.read, end);
            let so_far = cycle.compactions_by(tokens.prompt());
            let before = cycle.compactions_by(request.previous_tokens.unwrap_or(0));
            compactions = so_far.saturating_sub(before);
            // The cache holds only the previous prompt, so what filled the window goes to the summary fresh.
            cycle.0.cached_tokens = tokens.read.saturating_sub(before * cycle.step());
            tokens.take_first(so_far * cycle.step());
            if compactions > 0 {
                let rates = request.rates.at(cycle.0.context_tokens);
                let rates = TokenRates::new(&rates, world.lifetime.or(request.lifetime));
                compactions_usd = cycle.0.cost(&rates).times(compactions);
                baseline.read += request.baseline_tokens * compactions;
            }
        }
        let rates = request.rates.at(tokens.prompt());
        Bill {
            request_usd: tokens.cost(&rates),
            compactions_usd,
            compactions,
            baseline_usd: baseline.cost(&rates),
        }
    }

    fn saving_on(&self, request: &Request) -> Usd {
        request.cost - self.request_usd - self.compactions_usd
    }
}

fn tokens_in(request: &Request, world: World, end: End) -> Tokens {
    world.lifetime.map_or(request.tokens, |lifetime| tokens_under(request, lifetime, end))
}

fn outcome(request: &Request, world: World) -> Outcome {
    let likely_tokens = tokens_in(request, world, End::Net);
    let bill = Bill::of_tokens(request, likely_tokens, world, End::Net);
    let net_usd = bill.saving_on(request);
    let saving_at = |end| {
        let tokens = tokens_in(request, world, end);
        // A window has cautious assumptions of its own, and no hopeful ones.
        let is_as_likely = tokens == likely_tokens && (end == End::High || world.window.is_none());
        if is_as_likely { net_usd } else { Bill::of_tokens(request, tokens, world, end).saving_on(request) }
    };
    Outcome {
        net_usd,
        net_low_usd: saving_at(End::Low),
        net_high_usd: saving_at(End::High),
        baseline_usd: bill.baseline_usd,
        compactions: bill.compactions,
        cramped: world.window.is_some_and(|window| is_cramped(window, request)).into(),
    }
}

/// Simulates the request with each of `windows` and none, under each lifetime that would change it.
pub fn worlds(request: &Request, windows: &[u64], chosen_window: Option<u64>) -> Worlds {
    let changes = |lifetime: &Lifetime| {
        let other_writes = match lifetime {
            Lifetime::Hour => request.tokens.write_5m,
            Lifetime::FiveMinutes => request.tokens.write_1h,
        };
        request.lifetime.is_some_and(|in_force| in_force != *lifetime || other_writes > 0)
    };
    let mut worlds = Worlds::new(chosen_window);
    let reaching = windows.iter().copied().filter(|&window| reaches(window, request));
    for window in std::iter::once(None).chain(reaching.map(Some)) {
        let mut world = World { window, lifetime: None };
        worlds.set(request.threads, world, &outcome(request, world));
        for lifetime in Lifetime::ALL.into_iter().filter(changes) {
            world.lifetime = Some(lifetime);
            worlds.set(request.threads, world, &outcome(request, world));
        }
    }
    worlds
}
