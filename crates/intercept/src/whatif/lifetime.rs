//! A request's tokens under another cache lifetime.

use weighbridge_record::Miss;
use weighbridge_record::worlds::Lifetime;

use super::request::{End, Request};
use super::tokens::Tokens;

/// How the request would have been billed with the cache's lifetime set to `lifetime`.
pub fn tokens_under(request: &Request, lifetime: Lifetime, end: End) -> Tokens {
    let mut tokens = request.tokens;
    let is_a_change = request.lifetime != Some(lifetime);
    match lifetime {
        Lifetime::Hour => {
            if is_a_change {
                let regained = tokens.take_unread(reads_regained(request, end));
                tokens.read += regained;
            }
            Tokens { write_1h: tokens.written(), write_5m: 0, ..tokens }
        }
        Lifetime::FiveMinutes => {
            let lost = if is_a_change { reads_lost(request, end) } else { 0 };
            Tokens { read: tokens.read - lost, write_1h: 0, write_5m: tokens.written() + lost, ..tokens }
        }
    }
}

/// What an hour's cache would still have held. Sessions share their baseline's cache, and one request cannot show
/// whether another session had just run. So only the high end has a window's first request find it there.
fn reads_regained(request: &Request, end: End) -> u64 {
    if request.miss == Some(Miss::Expired) && !request.outwaited(Lifetime::Hour) {
        request.missed_tokens
    } else if end == End::High && is_first(request) {
        request.baseline_tokens.saturating_sub(request.tokens.read)
    } else {
        0
    }
}

/// What the request read that a cache of five minutes would have dropped. At the high end another session keeps
/// the baseline warm through a wait. At the low end, none had run just before a window's first request.
fn reads_lost(request: &Request, end: End) -> u64 {
    let read = request.tokens.read;
    if request.outwaited(Lifetime::FiveMinutes) {
        if end == End::High { read.saturating_sub(request.baseline_tokens) } else { read }
    } else if end == End::Low && is_first(request) {
        read
    } else {
        0
    }
}

fn is_first(request: &Request) -> bool {
    request.is_turn && request.previous_tokens.is_none() && request.idle_seconds.is_none()
}
