//! What a file has in common with any file that can affect its records, found by a search of its bytes.
//!
//! The ledger lets one file affect another only through something that both name: a session, a line, a
//! response, a call, a subagent, a summary's time, or the start of a running count. Each is a *tie*. To find
//! too many ties only makes a run slower, so the search need not know where in a line it is. To find too few
//! changes an answer: whatever the ledger learns to match across files must be added here.

use std::borrow::Cow;
use std::sync::LazyLock;

use bstr::ByteSlice;
use foldhash::HashSet;
use memchr::arch::all::packedpair::HeuristicFrequencyRank;
use memchr::memmem::{Finder, FinderBuilder};
use weighbridge_json::{Spelling, read_line};

use crate::agent::read_string;
use crate::key::Key;
use crate::source::{first_time, last_time};
use crate::time::Time;

/// How the name of every member that is looked for ends. Within a string the quotation mark would be escaped.
const NAME_END: &str = "d\":";
/// The members that name a line, a response, a call, a subagent or a thread.
const THING_NAMES: [&str; 11] = [
    "id",
    "uuid",
    "messageUuid",
    "tool_use_id",
    "agentId",
    "parent_tool_use_id",
    "call_id",
    "thread_id",
    "parent_thread_id",
    "forked_from_id",
    "toolCallId",
];
/// Lines repeat what those just before them name, so a key is compared with this many before it is kept.
const RECENT: usize = 4;

static NAME_ENDS: LazyLock<Finder> =
    LazyLock::new(|| FinderBuilder::new().build_forward_with_ranker(QuotesAreCommon, NAME_END));

/// Makes the search look for a needle's other bytes first.
struct QuotesAreCommon;

impl HeuristicFrequencyRank for QuotesAreCommon {
    fn rank(&self, byte: u8) -> u8 {
        u8::from(byte == b'"')
    }
}

/// Which sessions a run is for. One is wanted if both its id and its folder fit.
pub trait Selection: Sync {
    /// Whether a session with this id may be wanted.
    fn fits_session(&self, id: &str) -> bool;

    /// Whether a session that started in this folder may be wanted.
    fn fits_folder(&self, folder: &str) -> bool;
}

/// Adds the ties that only one agent's format has. It is given a file's bytes in runs of whole lines.
pub type FindTies = fn(&[u8], &mut Ties);

/// The [`FindTies`] of a format whose files are tied by nothing but the ids that they name.
pub fn only_ids(_lines: &[u8], _ties: &mut Ties) {}

/// What a member's value stands for.
enum Named {
    Session,
    Folder,
    /// Anything else that has an id. Some agents give a session's under such a name.
    Thing,
}

impl Named {
    /// What the member stands for whose name ends `bytes`. One table serves all agents, since a file may be
    /// several agents' transcripts joined.
    fn by_end_of(bytes: &[u8]) -> Option<Named> {
        let is =
            |name: &str| bytes.strip_suffix(name.as_bytes()).is_some_and(|before| before.ends_with(b"\""));
        if is("cwd") {
            Some(Named::Folder)
        } else if is("sessionId") || is("session_id") {
            Some(Named::Session)
        } else if bytes.ends_with(br#""modelInfo":{"id"#) {
            // Copilot gives a model's name there.
            None
        } else {
            THING_NAMES.into_iter().any(is).then_some(Named::Thing)
        }
    }
}

/// Every session numbers the items of its to-do list from 1, and Claude Code logs every session's compactions
/// under one subagent's name.
fn is_in_any_session(id: &str) -> bool {
    (id.len() <= 3 && id.bytes().all(|byte| byte.is_ascii_digit())) || id == "model-calls"
}

/// The first and last time in a file.
#[derive(Clone, Copy)]
pub struct Times {
    /// The earliest.
    pub first: Time,
    /// The latest.
    pub last: Time,
}

/// A string as it was last written, with its quotation marks. Nearly every line repeats it.
#[derive(Default)]
struct Repeated(Vec<u8>);

impl Repeated {
    /// The string with which `bytes` start, unless it is the same as the last.
    fn next<'a>(&mut self, bytes: &'a [u8]) -> Option<Cow<'a, str>> {
        if !self.0.is_empty() && bytes.starts_with(&self.0) {
            return None;
        }
        let written = Written::starting(bytes)?;
        written.json.clone_into(&mut self.0);
        written.text()
    }
}

/// What the search has found in one file.
#[derive(Default)]
pub struct Ties {
    /// Every tie. One may be listed several times.
    pub keys: Vec<Key>,
    /// Those of them that are sessions.
    pub sessions: HashSet<Key>,
    /// The keys of its working folders. They are no ties.
    pub folders: HashSet<Key>,
    /// When each of its running counts began.
    pub count_starts: Vec<Time>,
    /// `None` if it has no dates.
    pub times: Option<Times>,
    /// Some id in it fits the selection.
    pub has_fitting_session: bool,
    /// Some folder in it fits the selection.
    pub has_fitting_folder: bool,
    last_session: Repeated,
    last_folder: Repeated,
}

impl Ties {
    /// Adds a tie.
    pub fn add(&mut self, key: Key) {
        if !self.keys[self.keys.len().saturating_sub(RECENT)..].contains(&key) {
            self.keys.push(key);
        }
    }

    /// Adds a tie for something that is known by its time.
    pub fn add_time(&mut self, time: Time) {
        self.add(Key::default().and_number(time as u64));
    }

    /// Adds the ids, folders and times of some whole lines.
    pub fn search(&mut self, lines: &[u8], selection: &dyn Selection) {
        for at in NAME_ENDS.find_iter(lines) {
            if let Some(named) = Named::by_end_of(&lines[..=at]) {
                self.add_member(named, lines[at + NAME_END.len()..].trim_ascii_start(), selection);
            }
        }
        for time in first_time(lines).into_iter().chain(last_time(lines)) {
            let times = self.times.get_or_insert(Times { first: time, last: time });
            times.first = times.first.min(time);
            times.last = times.last.max(time);
        }
    }

    /// `bytes` start with the member's value.
    fn add_member(&mut self, named: Named, bytes: &[u8], selection: &dyn Selection) -> Option<()> {
        match named {
            Named::Folder => {
                let folder = self.last_folder.next(bytes)?;
                self.folders.insert(Key::of(&folder));
                self.has_fitting_folder |= selection.fits_folder(&folder);
            }
            Named::Session => {
                let id = self.last_session.next(bytes)?;
                self.sessions.insert(Key::of(&id));
                self.add(Key::of(&id));
                self.has_fitting_session |= selection.fits_session(&id);
            }
            Named::Thing => {
                let id = Written::starting(bytes)?.text()?;
                self.has_fitting_session |= selection.fits_session(&id);
                if !is_in_any_session(&id) {
                    self.add(Key::of(&id));
                }
            }
        }
        Some(())
    }
}

/// The letters, digits, hyphens and underscores with which `bytes` start.
pub fn first_word(bytes: &[u8]) -> &str {
    let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    bytes[..bytes.iter().take_while(is_in_word).count()].to_str().unwrap_or_default()
}

/// A member's value, if that is a whole number or a word such as `true`. `bytes` start just after its name.
pub fn word_after_name(bytes: &[u8]) -> &str {
    bytes.trim_ascii_start().strip_prefix(b":").map_or("", |value| first_word(value.trim_ascii_start()))
}

/// A JSON string as a file has it.
struct Written<'a> {
    /// With its quotation marks.
    json: &'a [u8],
    has_escapes: bool,
}

impl<'a> Written<'a> {
    /// The string with which `bytes` start.
    fn starting(bytes: &'a [u8]) -> Option<Self> {
        let contents = bytes.strip_prefix(b"\"")?;
        let mut has_escapes = false;
        let mut end = 0;
        loop {
            end += memchr::memchr2(b'"', b'\\', contents.get(end..)?)?;
            if contents[end] == b'"' {
                return Some(Written { json: &bytes[..end + 2], has_escapes });
            }
            has_escapes = true;
            end += 2;
        }
    }

    /// Its text, mended as the parser would mend it. An empty one names nothing.
    fn text(&self) -> Option<Cow<'a, str>> {
        let text = match str::from_utf8(&self.json[1..self.json.len() - 1]) {
            Ok(plain) if !self.has_escapes => Cow::Borrowed(plain),
            _ => Cow::Owned(
                read_string(&mut read_line(self.json, Spelling::Canonical, &mut String::new())).ok()?,
            ),
        };
        (!text.is_empty()).then_some(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Only(&'static str);

    impl Selection for Only {
        fn fits_session(&self, id: &str) -> bool {
            id == self.0
        }

        fn fits_folder(&self, folder: &str) -> bool {
            folder == self.0
        }
    }

    fn search(lines: &str, wanted: &'static str) -> Ties {
        let mut ties = Ties::default();
        ties.search(lines.as_bytes(), &Only(wanted));
        ties
    }

    #[test]
    fn ids_are_found_at_any_depth_and_with_any_spacing_but_not_within_a_string() {
        let line = r#"{"uuid": "u","message":{"id":"m","content":"{\"id\":\"quoted\"}"},"sessionId":"s"}"#;
        let ties = search(line, "s");
        assert_eq!(ties.keys, ["u", "m", "s"].map(Key::of));
        assert!(ties.has_fitting_session && !ties.has_fitting_folder);
    }

    #[test]
    fn what_unrelated_sessions_have_in_common_is_no_tie() {
        let line = r#"{"agentId":"model-calls","todos":[{"id":"12"}],"leafUuid":"l","uuid":"","id":null}"#;
        assert_eq!(search(line, "").keys, []);
        assert_eq!(search(r#"{"modelInfo":{"id":"some-model"}}"#, "").keys, []);
    }

    #[test]
    fn a_folder_is_decoded_before_it_is_compared() {
        assert!(search(r#"{"cwd":"C:\\caf\u00e9\\"}"#, r"C:\café\").has_fitting_folder);
    }

    #[test]
    fn a_line_that_is_cut_short_hides_nothing_after_it() {
        assert!(search("{\"uuid\":\"torn\n{\"sessionId\":\"s\"}\n{\"id\":\"cut\\", "s").has_fitting_session);
    }
}
