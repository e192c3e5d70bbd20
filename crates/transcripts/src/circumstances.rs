//! What a transcript says about a request, beside its model and its usage.

use std::sync::Arc;

/// How and where a request was made. A part that the transcript does not give is `None`.
///
/// The texts are shared between the responses that repeat them, so a clone allocates nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Circumstances {
    /// The git branch that was checked out.
    pub branch: Option<Arc<str>>,
    /// How the agent was started, such as `cli` or `codex_exec`.
    pub entrypoint: Option<Arc<str>>,
    /// The reasoning effort that was asked for, such as `high`.
    pub effort: Option<Arc<str>>,
    /// The skill that the agent was following.
    pub skill: Option<Arc<str>>,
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

/// The last value of a text that nearly every line repeats.
#[derive(Default)]
pub(crate) struct Repeated(Option<Arc<str>>);

impl Repeated {
    /// `text`, allocated only if it differs from the last one. `None` if it is empty.
    pub fn share(&mut self, text: &str) -> Option<Arc<str>> {
        if text.is_empty() {
            return None;
        }
        if self.0.as_deref() != Some(text) {
            self.0 = Some(text.into());
        }
        self.0.clone()
    }
}
