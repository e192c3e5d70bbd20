//! Parses one row, which [`super::tables`] has made a line of:
//!
//! ```text
//! {"opencode":"session","id":"ses_2","main":"ses_1","directory":"/shop","title":"Look around"}
//! {"opencode":"message","id":"msg_1","created":1790000000000,"data":{"role":"user",…}}
//! {"opencode":"part","id":"msg_1","created":1790000000000,"data":{"type":"text",…}}
//! ```
//!
//! A part repeats its message's id and time, so that it counts even if the message's own row is damaged.

use compact_str::CompactString;
use weighbridge_json::{Result, Scanner};

use super::part::{self, Part};
use crate::agent::{read_string, read_tokens};
use crate::content::Bodies;
use crate::key::Key;
use crate::note::{SessionNote, TitleAuthor};
use crate::time::{END_OF_TIME, Time};
use crate::usage::Usage;

/// How every line begins.
pub const OPENING: &str = r#"{"opencode":"#;
/// How the titles begin that sessions have until a model names them.
const PLACEHOLDER_TITLE: &str = "New session - ";

/// One row.
pub enum Line {
    /// A session begins.
    Session(Session),
    /// A message begins.
    Message(Stamp, Info),
    /// A part of a message.
    Part(Stamp, Part),
}

/// A main thread or a subagent.
#[derive(Default)]
pub struct Session {
    /// Its own id.
    pub id: String,
    /// Its main thread's id, which may be its own.
    pub main: String,
    /// The folder that it started in.
    pub directory: String,
    /// Its title, if it has a real one.
    pub title: Option<SessionNote>,
}

/// Which message a row belongs to.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Stamp {
    /// The key of its id. A fork's copy has another.
    pub id: Key,
    /// When it was created. A fork's copy has the same.
    pub created: Option<Time>,
}

/// What a message's own row says.
#[derive(Default)]
pub struct Info {
    /// A model made it, or a command that the person ran.
    pub is_assistant: bool,
    /// It answers a request for a compaction's summary.
    pub is_summary: bool,
    /// The model came to an end.
    pub is_finished: bool,
    /// It ended in an error other than the person's interruption, so later requests leave it out.
    pub is_failed: bool,
    /// The model's name.
    pub model: CompactString,
    /// Which of OpenCode's agents it is for, such as `build` or `explore`.
    pub agent: CompactString,
    /// The model's variant, which is its reasoning effort.
    pub variant: CompactString,
    /// The working folder.
    pub folder: String,
    /// When it and its calls had ended.
    pub completed: Option<Time>,
    /// What its last step was billed.
    pub tokens: Tokens,
}

/// What one request was billed.
#[derive(Clone, Copy, Default)]
pub struct Tokens {
    /// All of it.
    pub usage: Usage,
    /// The part of the output that was reasoning.
    pub reasoning: u64,
}

/// Reads the line at the scanner's position. `None` if it tells nothing of the window or the bill.
pub fn parse(scanner: &mut Scanner, bodies: Bodies) -> Result<Option<Line>> {
    let mut table = "";
    let mut session = Session::default();
    let mut stamp = Stamp::default();
    let mut line = None;
    scanner.object(|scanner, key| {
        match key {
            "opencode" => table = scanner.name()?,
            "id" if table == "session" => session.id = read_string(scanner)?,
            "id" => stamp.id = Key::of(scanner.name()?),
            "created" => stamp.created = read_time(scanner)?,
            "main" => session.main = read_string(scanner)?,
            "directory" => session.directory = read_string(scanner)?,
            "title" => {
                let title = scanner.string()?.filter(|title| !title.escaped().starts_with(PLACEHOLDER_TITLE));
                session.title = title.and_then(|title| SessionNote::title(title, TitleAuthor::Agent, bodies));
            }
            "data" if table == "message" => line = Some(Line::Message(stamp, read_info(scanner)?)),
            "data" => line = part::parse(scanner, bodies)?.map(|part| Line::Part(stamp, part)),
            _ => scanner.skip()?,
        }
        Ok(())
    })?;
    Ok(if table == "session" { Some(Line::Session(session)) } else { line })
}

fn read_info(scanner: &mut Scanner) -> Result<Info> {
    let mut info = Info::default();
    scanner.object(|scanner, key| {
        match key {
            "role" => info.is_assistant = scanner.name()? == "assistant",
            "summary" => info.is_summary = scanner.flag()?,
            "finish" => info.is_finished = !scanner.name()?.is_empty(),
            "error" => {
                let name = scanner.field("name", Scanner::string)?;
                info.is_failed = name.is_some_and(|name| name.escaped() != "MessageAbortedError");
            }
            "modelID" => info.model = read_string(scanner)?.into(),
            "agent" | "mode" => info.agent = read_string(scanner)?.into(),
            "variant" => info.variant = read_string(scanner)?.into(),
            "path" => {
                let folder = scanner.field("cwd", Scanner::string)?;
                info.folder = folder.map(|folder| folder.text().into()).unwrap_or_default();
            }
            "time" => info.completed = scanner.field("completed", read_time)?,
            "tokens" => info.tokens = read_usage(scanner)?,
            _ => scanner.skip()?,
        }
        Ok(())
    })?;
    Ok(info)
}

/// Reads a time in milliseconds.
pub fn read_time(scanner: &mut Scanner) -> Result<Option<Time>> {
    let time = scanner.count()?.and_then(|count| Time::try_from(count).ok());
    Ok(time.filter(|time| (1..END_OF_TIME).contains(time)))
}

/// Reads `tokens`, whose `input` leaves out the cache and whose `output` leaves out reasoning.
///
/// Where `total` is reached without the reasoning, `output` has it already.
pub fn read_usage(scanner: &mut Scanner) -> Result<Tokens> {
    let mut usage = Usage::default();
    let mut reasoning = 0;
    let mut total = 0;
    scanner.object(|scanner, key| match key {
        "total" => read_tokens(scanner).map(|count| total = count),
        "input" => read_tokens(scanner).map(|count| usage.input = count),
        "output" => read_tokens(scanner).map(|count| usage.output = count),
        "reasoning" => read_tokens(scanner).map(|count| reasoning = count),
        "cache" => scanner.object(|scanner, key| match key {
            "read" => read_tokens(scanner).map(|count| usage.cache_read = count),
            "write" => read_tokens(scanner).map(|count| usage.cache_write = count),
            _ => scanner.skip(),
        }),
        _ => scanner.skip(),
    })?;
    if total != usage.billed() || reasoning > usage.output {
        usage.output += reasoning;
    }
    Ok(Tokens { usage, reasoning })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_counts_once_whether_or_not_the_output_has_it() {
        for json in [
            r#"{"total":150,"input":100,"output":20,"reasoning":30}"#,
            r#"{"total":150,"input":100,"output":50,"reasoning":30}"#,
            r#"{"input":100,"output":20,"reasoning":30}"#,
        ] {
            let output = read_usage(&mut Scanner::new(json)).ok().map(|tokens| tokens.usage.output);
            assert_eq!(output, Some(50), "{json}");
        }
    }
}
