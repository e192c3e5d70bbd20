//! Lines that tell of a whole session: its title, its pull requests, and that a plan's limit stopped it.

use weighbridge_json::{Result, Scanner, Str, member};

use crate::agent::read_list;
use crate::content::Bodies;
use crate::key::Key;
use crate::note::{PullRequest, SessionNote, TitleAuthor};
use crate::time::parse_time;

/// The `type` of each line that may be a [`NoteLine`].
pub const KINDS: [&str; 4] = ["ai-title", "custom-title", "summary", "pr-link"];

/// A line with a title or a link.
pub struct NoteLine {
    /// The session that it tells of.
    pub about: About,
    /// What it tells.
    pub note: SessionNote,
}

/// How a line names a session.
#[derive(Clone, Copy)]
pub enum About {
    /// By the key of its id.
    Session(Key),
    /// By one of its lines. Old versions start a file with summaries of any of the project's sessions.
    Line(Key),
}

/// The members of such a line, as they were logged.
#[derive(Default)]
struct RawNote<'a> {
    session: &'a str,
    leaf: &'a str,
    title: Option<Str<'a>>,
    repository: &'a str,
    url: &'a str,
    number: Option<u64>,
    timestamp: &'a str,
}

impl NoteLine {
    /// Reads a line of one of the [`KINDS`]. `None` if it tells nothing.
    pub fn read(kind: &str, line: &str, bodies: Bodies) -> Result<Option<Self>> {
        let mut raw = RawNote::default();
        Scanner::new(line).object(|scanner, key| {
            match key {
                "sessionId" => raw.session = scanner.name()?,
                "leafUuid" => raw.leaf = scanner.name()?,
                "aiTitle" | "customTitle" | "summary" => raw.title = scanner.string()?,
                "prRepository" => raw.repository = scanner.name()?,
                "prUrl" => raw.url = scanner.name()?,
                "prNumber" => raw.number = scanner.count()?,
                "timestamp" => raw.timestamp = scanner.name()?,
                _ => scanner.skip()?,
            }
            Ok(())
        })?;
        let title = |author| SessionNote::title(raw.title?, author, bodies);
        let note = match kind {
            "pr-link" => raw.pull_request().map(SessionNote::PullRequest),
            "custom-title" => title(TitleAuthor::Person),
            "ai-title" => title(TitleAuthor::Agent),
            _ => title(TitleAuthor::Summary),
        };
        let about = Key::of_id(raw.session).map(About::Session).or(Key::of_id(raw.leaf).map(About::Line));
        Ok(about.zip(note).map(|(about, note)| NoteLine { about, note }))
    }
}

impl RawNote<'_> {
    fn pull_request(&self) -> Option<PullRequest> {
        let number = self.number?;
        let mut candidates = [self.repository, repository_in(self.url).unwrap_or_default()].into_iter();
        let repository = candidates.find(|name| is_repository_name(name))?;
        Some(PullRequest { name: format!("{repository}#{number}"), time: parse_time(self.timestamp) })
    }
}

/// The `owner/repo` of `https://host/owner/repo/pull/12`.
fn repository_in(url: &str) -> Option<&str> {
    let (_, from_host) = url.split_once("://")?;
    let (_, path) = from_host.split_once('/')?;
    let (repository, _) = path.split_once("/pull/").or_else(|| path.split_once("/-/merge_requests/"))?;
    Some(repository)
}

/// The name goes into reports that are mailed, so it must not be a URL, which can hold a password.
fn is_repository_name(name: &str) -> bool {
    name.contains('/') && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./".contains(letter))
}

/// Whether a line that Claude Code wrote in the model's place says that a plan's limit was hit.
pub fn tells_of_limit(line: &str) -> bool {
    let Some(content) = member(line, "message").and_then(|message| member(message, "content")) else {
        return false;
    };
    let mut text = Str::of(content);
    // The line has been scanned once, so this cannot fail.
    let _ = read_list(content, |scanner| {
        text = text.or(scanner.field("text", Scanner::string)?);
        Ok(())
    });
    text.is_some_and(|text| is_limit_notice(&text.text()))
}

/// The wording changes between versions. The line's `error` is no help: it is `rate_limit` for any 429.
fn is_limit_notice(text: &str) -> bool {
    let text = text.to_lowercase().replace('’', "'");
    let is_yours = text.starts_with("you've hit your") || text.starts_with("you've reached your");
    let is_reached =
        text.contains("usage limit reached") || (text.contains("limit reached") && text.contains("reset"));
    let is_used_up = text.starts_with("you're out of") && text.contains("usage");
    !text.starts_with("api error") && ((is_yours && text.contains("limit")) || is_reached || is_used_up)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plans_limit_is_told_from_other_errors() {
        for text in [
            "Claude AI usage limit reached|1700000000",
            "5-hour limit reached ∙ resets 4am",
            "Opus weekly limit reached ∙ resets Mar 3",
            "You've hit your limit · resets 4am (UTC)",
            "You’ve hit your session limit · resets 4am",
            "You're out of extra usage · resets 4am",
        ] {
            assert!(is_limit_notice(text), "{text}");
        }
        for text in
            ["API Error: Rate limit reached", "API Error: 529", "Context limit reached", "Prompt is too long"]
        {
            assert!(!is_limit_notice(text), "{text}");
        }
    }

    #[test]
    fn a_pull_requests_name_has_nothing_else_of_its_url() {
        let name = |repository, url| {
            let raw = RawNote { repository, url, number: Some(12), ..RawNote::default() };
            raw.pull_request().map(|link| link.name)
        };
        let url = "https://me:secret@git.example/shop/cart/pull/12?token=secret";
        assert_eq!(name("shop/till", url).as_deref(), Some("shop/till#12"));
        assert_eq!(name("", url).as_deref(), Some("shop/cart#12"));
        assert_eq!(name(url, ""), None);
    }
}
