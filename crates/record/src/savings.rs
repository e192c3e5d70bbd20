//! What one scenario would save. The same shape serves a record and a sum of records.

use crate::field::object;
use crate::{Text, Usd};

/// The built-in scenarios. A record names only those that reach it, so a report needs this list to show
/// the ones that reach nothing.
pub mod scenario {
    pub const SHUNT: &str = "shunt";
    pub const SHUNT_UNKNOWN: &str = "shunt-unknown";
    pub const RTK: &str = "rtk";
    pub const CAP_OUTPUT: &str = "cap-output";
    pub const SCREENSHOTS: &str = "screenshots";
    pub const REPEAT_READS: &str = "repeat-reads";
    pub const ARTICLE: &str = "article";
    pub const ARTICLE_ANY_BASH: &str = "article-any-bash";

    /// shunt's default threshold, and the ends of the range of savings that Spotify measured.
    pub const SHUNT_MIN_LINES: u64 = 350;
    pub const SHUNT_CLAIMS: [f64; 2] = [0.82, 0.94];

    pub const SAVERS: [&str; 5] = [SHUNT, RTK, CAP_OUTPUT, SCREENSHOTS, REPEAT_READS];
    /// Other readings of shunt's reach, given for comparison and never ranked.
    pub const COMPARISONS: [&str; 3] = [SHUNT_UNKNOWN, ARTICLE, ARTICLE_ANY_BASH];
    /// A change of habit is enough for these.
    pub const HABITS: [&str; 3] = [CAP_OUTPUT, SCREENSHOTS, REPEAT_READS];
    /// These match on fields that classify adds.
    pub const NEED_CLASSIFY: [&str; 3] = [RTK, SCREENSHOTS, REPEAT_READS];
}

object! {
    /// `calls`, `chars` and `usd` are the reach: what the scenario touches.
    Saving {
        always {
            calls: u64,
            chars: u64,
            usd: Usd,
            saved_chars: u64,
            saved_usd: Usd,
            net_usd: Usd,
        }
        optional {
            /// The part of `saved_usd` on files that were edited later.
            edited_usd: Usd,
            requests_usd: Usd,
            worker_usd: Usd,
            /// The net saving at either end of the saver's claimed range.
            net_low_usd: Usd,
            net_high_usd: Usd,
            claim: Text<'a>,
            assumes: Text<'a>,
        }
    }
}

impl Saving<'_> {
    /// Adds the numbers, and leaves the words as they are.
    pub fn add(&mut self, other: &Saving) {
        self.calls = self.calls.saturating_add(other.calls);
        self.chars = self.chars.saturating_add(other.chars);
        self.saved_chars = self.saved_chars.saturating_add(other.saved_chars);
        self.usd += other.usd;
        self.saved_usd += other.saved_usd;
        self.net_usd += other.net_usd;
        for (sum, part) in [
            (&mut self.edited_usd, other.edited_usd),
            (&mut self.requests_usd, other.requests_usd),
            (&mut self.worker_usd, other.worker_usd),
            (&mut self.net_low_usd, other.net_low_usd),
            (&mut self.net_high_usd, other.net_high_usd),
        ] {
            if let Some(part) = part {
                *sum.get_or_insert_default() += part;
            }
        }
    }
}
