//! The scenarios that no one record can tell, because they compare sessions with each other.

pub mod hot_files;
pub mod unused_tools;

use weighbridge_cli::text::grouped;
use weighbridge_record::{Evidence, Saving};

/// An action names this many things of a sort. The scenario's table has them all.
const NAMED: usize = 3;

/// What such a scenario found.
pub struct Found {
    /// Its reach, and its net saving with a low and a high end.
    pub saving: Saving<'static>,
    /// What its figure rests on.
    pub evidence: Evidence,
    /// What to do, naming the tools or files. It has no full stop.
    pub action: String,
    /// The tools to put in Claude Code's `permissions.deny`.
    pub deny: Vec<String>,
    /// The skills to set to [`unused_tools::SKILL_OVERRIDE`] in Claude Code's `skillOverrides`.
    pub skills: Vec<String>,
}

/// Why the input cannot tell a scenario, as a sentence for the report.
pub type LeftOut = String;

/// `a`, `a and b`, `a, b and c`, or `a, b, c and 2 more`.
fn in_words(names: &[&str]) -> String {
    match names {
        [] => String::new(),
        [only] => (*only).into(),
        [first @ .., last] if names.len() <= NAMED => format!("{} and {last}", first.join(", ")),
        _ => format!("{} and {} more", names[..NAMED].join(", "), grouped((names.len() - NAMED) as u64)),
    }
}
