//! What one scenario would save. The same shape serves a record and a sum of records.

use crate::field::object;
use crate::{Agents, Evidence, Text, Usd, Word};

/// The built-in scenarios. A record names only those that reach it, so a report needs this list to show
/// the ones that reach nothing.
pub mod scenario {
    /// shunt, on the reads that it is known to block.
    pub const SHUNT: &str = "shunt";
    /// shunt, on the reads whose file's length the transcript does not show.
    pub const SHUNT_UNKNOWN: &str = "shunt-unknown";
    /// rtk, which compresses the output of shell commands.
    pub const RTK: &str = "rtk";
    /// Shell output cut to a number of lines.
    pub const CAP_OUTPUT: &str = "cap-output";
    /// Text in place of screenshots.
    pub const SCREENSHOTS: &str = "screenshots";
    /// No second read of what is still in the window.
    pub const REPEAT_READS: &str = "repeat-reads";
    /// The article's approximation of shunt: long results of reads and of the cat family.
    pub const ARTICLE: &str = "article";
    /// The same, with the long results of any shell command.
    pub const ARTICLE_ANY_BASH: &str = "article-any-bash";
    /// A smaller compaction window.
    pub const COMPACT_EARLIER: &str = "compact-earlier";
    /// A cache of an hour, for main threads.
    pub const CACHE_1H: &str = "cache-1h";
    /// A cache of five minutes, for main threads.
    pub const CACHE_5M: &str = "cache-5m";
    /// A cache of an hour, for subagents.
    pub const CACHE_1H_SUBAGENTS: &str = "cache-1h-subagents";
    /// A cache of five minutes, for subagents.
    pub const CACHE_5M_SUBAGENTS: &str = "cache-5m-subagents";
    /// A compaction before each break that outlasts the cache.
    pub const COMPACT_BEFORE_BREAK: &str = "compact-before-break";
    /// No tools, MCP servers or skills that are never used.
    pub const UNUSED_TOOLS: &str = "unused-tools";
    /// Less read of the files that session after session reads.
    pub const HOT_FILES: &str = "hot-files";
    /// The same requests to a cheaper model.
    pub const CHEAPER_MODEL: &str = "cheaper-model";

    /// The scenarios that a report ranks.
    pub const SAVERS: [&str; 5] = [SHUNT, RTK, CAP_OUTPUT, SCREENSHOTS, REPEAT_READS];
    /// Other readings of shunt's reach, given for comparison and never ranked.
    pub const COMPARISONS: [&str; 3] = [SHUNT_UNKNOWN, ARTICLE, ARTICLE_ANY_BASH];
    /// A change of habit is enough for these.
    pub const HABITS: [&str; 3] = [CAP_OUTPUT, SCREENSHOTS, REPEAT_READS];
    /// These are worked out on request records.
    pub const ON_REQUESTS: [&str; 7] = [
        COMPACT_EARLIER,
        CACHE_1H,
        CACHE_5M,
        CACHE_1H_SUBAGENTS,
        CACHE_5M_SUBAGENTS,
        COMPACT_BEFORE_BREAK,
        CHEAPER_MODEL,
    ];
    /// These match on fields that classify adds.
    pub const NEED_CLASSIFY: [&str; 3] = [RTK, SCREENSHOTS, REPEAT_READS];
}

object! {
    /// `calls`, `chars` and `usd` are the reach: what the scenario touches.
    Saving {
        always {
            /// The calls that it touches.
            calls: u64,
            /// The characters that it touches.
            chars: u64,
            /// What those characters cost.
            usd: Usd,
            /// The characters that it removes.
            saved_chars: u64,
            /// The gross saving: what the removed characters cost.
            saved_usd: Usd,
            /// The saving after the saver's own costs. It can be negative.
            net_usd: Usd,
        }
        optional {
            /// The part of `saved_usd` on files that were edited later.
            edited_usd: Usd,
            /// The cost of the requests that the saver adds.
            requests_usd: Usd,
            /// The cost of the model that the saver delegates to.
            worker_usd: Usd,
            /// The net saving at the low end of its range.
            net_low_usd: Usd,
            /// The net saving at the high end of that range.
            net_high_usd: Usd,
            /// What the saver claims, such as `90%`.
            claim: Text<'a>,
            /// What the figures take for granted, as a sentence.
            assumes: Text<'a>,
            /// What the figures rest on, where the catalog does not say or says otherwise.
            evidence: Word<'a, Evidence>,
            /// What to do to get the saving, for a user's own rule.
            action: Text<'a>,
            /// The agents whose records are in a row's sum. A record has its own `agent` instead.
            agents: Agents,
        }
    }
}

impl Saving<'_> {
    /// Adds the numbers, and leaves the words as they are.
    pub fn add(&mut self, other: &Saving) {
        self.add_for(other, other.agents);
    }

    /// The same, where `other` is of these `agents`, whatever it says itself.
    pub fn add_for(&mut self, other: &Saving, agents: Option<Agents>) {
        self.calls = self.calls.saturating_add(other.calls);
        self.chars = self.chars.saturating_add(other.chars);
        self.saved_chars = self.saved_chars.saturating_add(other.saved_chars);
        self.usd += other.usd;
        self.saved_usd += other.saved_usd;
        if self.net_low_usd.or(other.net_low_usd).is_some() {
            self.net_low_usd = Some(self.low() + other.low());
        }
        if self.net_high_usd.or(other.net_high_usd).is_some() {
            self.net_high_usd = Some(self.high() + other.high());
        }
        self.net_usd += other.net_usd;
        add_optional(&mut self.edited_usd, other.edited_usd);
        add_optional(&mut self.requests_usd, other.requests_usd);
        add_optional(&mut self.worker_usd, other.worker_usd);
        if let Some(agents) = agents {
            self.agents = Some(agents.union(self.agents.unwrap_or_default()));
        }
    }

    /// The low end of the net saving. A saving with no range has its net at both ends.
    pub fn low(&self) -> Usd {
        self.net_low_usd.unwrap_or(self.net_usd)
    }

    /// The high end of the net saving.
    pub fn high(&self) -> Usd {
        self.net_high_usd.unwrap_or(self.net_usd)
    }
}

/// A sum stays absent until some part of it is present.
fn add_optional(sum: &mut Option<Usd>, part: Option<Usd>) {
    if let Some(part) = part {
        *sum.get_or_insert_default() += part;
    }
}
