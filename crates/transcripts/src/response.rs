//! A model's response, as its lines log it.

use compact_str::CompactString;

use crate::circumstances::Circumstances;
use crate::event::WindowId;
use crate::key::Key;
use crate::usage::Usage;

/// A model's response, and what its request was billed.
#[derive(Clone, Default)]
pub struct Response {
    /// The provider's id, which need not be unique.
    pub id: String,
    /// The same for every line and replay of this response.
    pub key: Key,
    /// A second identity, where a replay may keep only one of the two.
    pub alias: Option<Key>,
    /// What tells this line from another request's, in a format whose `key` may not.
    pub marks: Option<LineMarks>,
    /// The model's name, as it was logged.
    pub model: CompactString,
    /// What the first pass over the window was billed.
    pub usage: Usage,
    /// Further passes of the same model over the same window, when the server ran tools.
    pub later_passes: Vec<Usage>,
    /// What was billed with it for no content of this window, such as an advisor's pass.
    pub asides: Vec<Aside>,
    /// The key of the provider's id for the request, if that is logged. A replay may have another.
    pub request_id: Option<Key>,
    /// The part of the output that was thinking. Zero if the transcript does not say.
    pub thinking_tokens: u64,
    /// False if the output count may be a placeholder.
    pub is_final: bool,
    /// The window whose [`Totals`](crate::Totals) will include this response, in a log that has totals.
    pub totalled_in: Option<WindowId>,
    /// How and where its request was made.
    pub circumstances: Circumstances,
}

/// What a copy of one line of a response keeps of it.
#[derive(Clone, Copy)]
pub struct LineMarks {
    /// The id of the line that it is a copy of, or else its own.
    pub origin: Key,
    /// Its time and content, if it has a time of its own.
    pub stamp: Option<Key>,
    /// The id of the line before it.
    pub parent: Option<Key>,
    /// Its content, if that is one text for the person.
    pub reply: Option<Key>,
}

impl LineMarks {
    /// The marks of which a copy has at least one.
    pub fn own(self) -> impl Iterator<Item = Key> {
        std::iter::once(self.origin).chain(self.stamp)
    }
}

/// A pass that was billed with a response, and is no part of its own usage.
#[derive(Clone)]
pub struct Aside {
    /// The model that ran it.
    pub model: CompactString,
    /// What it was billed.
    pub usage: Usage,
    /// Why it ran.
    pub cause: AsideCause,
}

/// Why an [`Aside`] ran.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AsideCause {
    /// The response called its advisor.
    Advisor,
    /// A model began the response and declined to go on, so that another served it.
    Declined,
    /// The server compacted the window.
    Compaction,
    /// The log does not say, or not in a known word.
    Unknown,
}

impl Response {
    /// A response with a real prompt identifies its blocks even when a replay gives their lines new ids.
    pub fn witness(&self) -> Option<Key> {
        (self.usage.prompt() > 0).then_some(self.key)
    }

    /// The key of the one of its `asides` with this number, from 0.
    pub fn aside_key(&self, number: u64) -> Key {
        self.key.aside().and_number(number)
    }

    /// The output tokens of all the model's own passes.
    pub fn output(&self) -> u64 {
        self.later_passes.iter().fold(self.usage.output, |sum, pass| sum + pass.output)
    }
}
