//! The causes of cache misses in plain words, and what avoids each.

use weighbridge_record::Miss;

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

/// What avoids such a miss, as a sentence that holds for every agent.
pub fn remedy(miss: Miss) -> &'static str {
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
