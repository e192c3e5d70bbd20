//! What a transcript says about a session as a whole. It may say so anywhere, even after its last message.

use weighbridge_json::Str;

use crate::content::Bodies;
use crate::time::Time;

/// One such statement.
#[derive(Clone, Debug, PartialEq)]
pub enum SessionNote {
    /// The session has this title.
    Title(Title),
    /// The session is linked to this pull request.
    PullRequest(PullRequest),
}

/// A session's title. It is transcript text.
#[derive(Clone, Debug, PartialEq)]
pub struct Title {
    /// The text, as a JSON string.
    pub json: Box<str>,
    /// Where it comes from.
    pub author: TitleAuthor,
}

/// Where a title comes from. A later variant is the better title.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum TitleAuthor {
    /// The agent summed the session up, for its list of sessions to resume.
    Summary,
    /// The agent named the session.
    Agent,
    /// The person named it.
    Person,
}

/// A pull request that a session opened or worked on.
#[derive(Clone, Debug, PartialEq)]
pub struct PullRequest {
    /// Such as `owner/repo#12`. It has no host, and nothing else of a URL.
    pub name: String,
    /// When the link was logged.
    pub time: Option<Time>,
}

impl SessionNote {
    /// `None` if the text is empty, or if the run keeps no text.
    pub(crate) fn title(text: Str, author: TitleAuthor, bodies: Bodies) -> Option<Self> {
        let is_kept = matches!(bodies, Bodies::Keep) && !text.escaped().is_empty();
        // Decoding mends a lone surrogate, which a strict reader of the record would refuse.
        let title = || Title { json: weighbridge_json::quote(&text.text()).into(), author };
        is_kept.then(|| SessionNote::Title(title()))
    }
}
