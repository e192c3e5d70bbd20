//! The line's words. Nothing but numbers comes from the event, so its text never reaches the terminal.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use weighbridge_aggregate::{dollars, tokens};
use weighbridge_cli::text::plural;

use crate::context::{Cache, Context};
use crate::outlook::Outlook;

const SEPARATOR: &str = " · ";

/// `next $0.10 · $1.25 when cold at 14:32 · compacting pays back in 4 requests`
pub fn in_dollars(context: &Context, outlook: &Outlook) -> String {
    let cold = dollars(outlook.cold_usd);
    let cache = match context.cache {
        Cache::Warm { until: Some(until) } => format!("{cold} when cold at {}", clock(until)),
        Cache::Warm { until: None } => format!("{cold} when cold"),
        Cache::Cold => "cache is cold".into(),
        Cache::Unused => "no cache".into(),
    };
    let mut parts = vec![format!("next {}", dollars(outlook.next_usd)), cache];
    if let Some(requests) = outlook.payback_requests {
        parts.push(format!("compacting pays back in {}", plural(requests, "request")));
    }
    parts.join(SEPARATOR)
}

/// `next 200k tokens · cold at 14:32 · no price`, where the last part is the `reason` that it has no dollars.
pub fn in_tokens(context: &Context, reason: &str) -> String {
    let mut parts = vec![format!("next {} tokens", tokens(context.tokens))];
    match context.cache {
        Cache::Warm { until: Some(until) } => parts.push(format!("cold at {}", clock(until))),
        Cache::Warm { until: None } => {}
        Cache::Cold => parts.push("cache is cold".into()),
        Cache::Unused => parts.push("no cache".into()),
    }
    parts.push(reason.into());
    parts.join(SEPARATOR)
}

/// The local time of day. A countdown would be wrong for as long as the client leaves the line standing.
fn clock(time: Timestamp) -> String {
    let local = TimeZone::system().to_datetime(time);
    format!("{:02}:{:02}", local.hour(), local.minute())
}
