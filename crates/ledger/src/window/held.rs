//! What a window holds, by the sort of content.

use weighbridge_record::Kind;

use super::Class;

/// What a stretch of a prompt is, as a reader would group it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    /// The system prompt and the tools' definitions.
    Overhead,
    /// What the person wrote.
    Prompts,
    /// What the model wrote for the person.
    Replies,
    /// The model's reasoning.
    Thinking,
    /// Calls' arguments.
    Inputs,
    /// What calls returned.
    Results,
    /// Text that the agent added.
    Injected,
    /// A compaction's summary.
    Summary,
    /// Tokens that nothing in the transcript explains.
    Unlogged,
}

impl Sort {
    const ALL: [Sort; 9] = [
        Sort::Overhead,
        Sort::Prompts,
        Sort::Replies,
        Sort::Thinking,
        Sort::Inputs,
        Sort::Results,
        Sort::Injected,
        Sort::Summary,
        Sort::Unlogged,
    ];

    /// The sort of a piece. Only [`Class::Other`] needs the `kind` of its record.
    pub(super) fn of(class: Class, kind: Option<Kind>) -> Self {
        match (class, kind) {
            (Class::Baseline, _) => Sort::Overhead,
            (Class::Prompt, _) => Sort::Prompts,
            (Class::Thinking, _) => Sort::Thinking,
            (Class::Result, _) => Sort::Results,
            (Class::Unlogged, _) => Sort::Unlogged,
            (Class::Other, Some(Kind::Reply)) => Sort::Replies,
            (Class::Other, Some(Kind::Call)) => Sort::Inputs,
            (Class::Other, Some(Kind::Summary)) => Sort::Summary,
            (Class::Other, _) => Sort::Injected,
        }
    }

    /// Its key in a record's `held`.
    fn name(self) -> &'static str {
        match self {
            Sort::Overhead => "overhead",
            Sort::Prompts => "prompts",
            Sort::Replies => "replies",
            Sort::Thinking => "thinking",
            Sort::Inputs => "inputs",
            Sort::Results => "results",
            Sort::Injected => "injected",
            Sort::Summary => "summary",
            Sort::Unlogged => "unlogged",
        }
    }
}

/// Tokens by the sort of content that they are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Held([u64; Sort::ALL.len()]);

impl Held {
    /// How many sorts of content it tells apart.
    pub const SORTS: usize = Sort::ALL.len();

    /// The name and tokens of each sort that has any.
    pub fn parts(&self) -> impl Iterator<Item = (&'static str, u64)> {
        Sort::ALL.into_iter().map(Sort::name).zip(self.0).filter(|&(_, tokens)| tokens > 0)
    }

    /// The same, made to add up to `prompt`. The slots are those of a request's first pass, so what a later
    /// pass has beyond them is `unlogged`, and what it lacks is taken from the last sorts first.
    pub(crate) fn fitted_to(mut self, prompt: u64) -> Self {
        let mut left = prompt;
        for tokens in &mut self.0 {
            *tokens = left.min(*tokens);
            left -= *tokens;
        }
        self.add(Sort::Unlogged, left);
        self
    }

    pub(super) fn of(&self, sort: Sort) -> u64 {
        self.0[sort as usize]
    }

    pub(super) fn add(&mut self, sort: Sort, tokens: u64) {
        self.0[sort as usize] += tokens;
    }

    pub(super) fn remove(&mut self, sort: Sort, tokens: u64) {
        self.0[sort as usize] -= tokens;
    }
}
