//! What a transcript says about a request, beside its model and its usage.

use crate::label::Label;

/// How and where a request was made. A part that the transcript does not give is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Circumstances {
    /// The git branch that was checked out.
    pub branch: Option<Label>,
    /// How the agent was started, such as `cli` or `codex_exec`.
    pub entrypoint: Option<Label>,
    /// The reasoning effort that was asked for, such as `high`.
    pub effort: Option<Label>,
    /// The skill that the agent was following.
    pub skill: Option<Label>,
    /// Why the API says that it missed the cache. It may say so when little was missed.
    pub diagnosis: Option<CacheDiagnosis>,
    /// How long the request asked the cache to last, in seconds.
    pub cache_seconds: Option<u32>,
}

/// The API's own reason for a cache miss.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CacheDiagnosis {
    /// The model changed.
    ModelChanged,
    /// The tools' definitions changed.
    ToolsChanged,
    /// The system prompt changed.
    SystemChanged,
    /// Earlier messages changed.
    MessagesChanged,
    /// The API has forgotten the previous request, as it does after a long break.
    PreviousNotFound,
    /// The API could not tell, or told in a word that is not known here.
    Unavailable,
}
