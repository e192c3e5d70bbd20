//! The causes of cache misses in plain words, and what avoids each.

use weighbridge_cli::text::grouped;
use weighbridge_record::Miss;
use weighbridge_record::worlds::Lifetime;

use crate::tally::Request;

/// What happened, in a few words that fit a table's column.
pub fn cause(miss: Miss) -> &'static str {
    match miss {
        Miss::Model => "model switched",
        Miss::Expired => "cache expired",
        Miss::Tools => "tools changed",
        Miss::System => "system prompt changed",
        Miss::Messages => "history changed",
        Miss::Settings => "effort or speed changed",
        Miss::Uncached => "nothing was cached",
        Miss::Unknown => "cause not logged",
    }
}

/// What avoids the misses among `requests` that have this cause, in sentences that hold for every agent.
///
/// Only Anthropic's API logs how long its cache lasts. Elsewhere a miss after a long break keeps the cause
/// `unknown`, and yet the scenario `compact-before-break` counts it.
pub fn remedy<'r>(miss: Miss, requests: impl IntoIterator<Item = &'r Request>) -> String {
    let is_after_break = |request: &&Request| {
        request.miss == Some(miss)
            && request.is_in_window()
            && request.idle_seconds > Some(Lifetime::Hour.seconds())
    };
    let after_break = requests.into_iter().filter(is_after_break).count() as u64;
    if miss != Miss::Unknown || after_break == 0 {
        return usual_remedy(miss).into();
    }
    format!(
        "{} came after a break of over an hour, which a cache may not outlast. Compact before such a break. A smaller context makes any miss cheaper.",
        grouped(after_break)
    )
}

fn usual_remedy(miss: Miss) -> &'static str {
    match miss {
        Miss::Model => "Each model has its own cache: choose one at the start, or compact before you switch.",
        Miss::Expired => "Compact before a long break, or start a new session after it.",
        Miss::Tools => "Connect MCP servers and plugins before the first prompt, and leave them as they are.",
        Miss::System => "Change the output style, or upgrade the agent, between sessions.",
        Miss::Messages => "Look for a plugin or proxy that edits or clears earlier messages.",
        Miss::Settings => "Set the effort and fast mode before the first prompt.",
        Miss::Uncached => "Check that caching is on, and that your gateway passes it through.",
        Miss::Unknown => "The transcript shows nothing to change. A smaller context makes any miss cheaper.",
    }
}
