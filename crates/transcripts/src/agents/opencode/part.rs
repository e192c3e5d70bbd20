//! Parses one part of a message into what OpenCode sends the model for it.

use std::borrow::Cow;

use weighbridge_json::{Result, Scanner, Str};
use weighbridge_record::Kind;

use super::line::{Tokens, read_time, read_usage};
use crate::agent::read_string;
use crate::block::{Block, Call, Outcome};
use crate::content::evidence::Notice;
use crate::content::{Bodies, Content, read_input};
use crate::key::Key;
use crate::subagent::SubagentReport;
use crate::time::Time;

/// How the errors open that stand in for a call which the person, or a rule of theirs, denied.
const DENIALS: [&str; 2] = ["The user rejected permission", "The user has specified a rule"];

/// A part that bears on the window or the bill.
pub enum Part {
    /// Text, reasoning or an attached file. Plain text is a prompt here, whoever wrote it.
    Text {
        /// What it says.
        block: Block,
        /// When the model had written it.
        ended: Option<Time>,
    },
    /// A call, with its result.
    Tool(Box<Tool>),
    /// A request has ended.
    StepFinish(Tokens),
    /// A summary is asked for.
    Compaction {
        /// The key of the id of the first message that is to stay.
        tail_start: Option<Key>,
    },
}

/// A call, and what became of it.
pub struct Tool {
    /// The call.
    pub call: Call,
    /// Its result, unless it is still running.
    pub result: Option<Outcome>,
    /// When each stage was reached.
    pub times: Times,
}

/// The times of a part.
#[derive(Clone, Copy, Default)]
pub struct Times {
    /// When it began.
    pub start: Option<Time>,
    /// When it ended.
    pub end: Option<Time>,
    /// When its result was pruned from the window. The row keeps the text.
    pub pruned: Option<Time>,
}

/// The members of a part, with those of a call's `state` among them.
#[derive(Default)]
struct Members<'a> {
    kind: &'a str,
    text: Option<Str<'a>>,
    is_synthetic: bool,
    is_ignored: bool,
    url: &'a str,
    attachments: Vec<&'a str>,
    tokens: Tokens,
    tail_start: &'a str,
    tool: &'a str,
    call_id: &'a str,
    status: &'a str,
    input: Option<Cow<'a, str>>,
    output: Option<Str<'a>>,
    error: Option<Str<'a>>,
    times: Times,
    details: Details<'a>,
}

/// A call's `metadata`, which the model does not see.
#[derive(Default)]
struct Details<'a> {
    /// Set for a command that ran. One that was killed has no status, and counts as failed.
    has_succeeded: Option<bool>,
    is_truncated: bool,
    is_interrupted: bool,
    output_so_far: Option<Str<'a>>,
    subagent: SubagentReport,
}

/// Reads the part at the scanner's position. `None` for one that is never sent, such as a snapshot.
pub fn parse(scanner: &mut Scanner, bodies: Bodies) -> Result<Option<Part>> {
    let mut part = Members::default();
    scanner.object(|scanner, key| part.read(scanner, key))?;
    let text =
        |kind, content| Part::Text { block: Block::text(kind, content, bodies), ended: part.times.end };
    Ok(match part.kind {
        "text" if part.is_ignored => None,
        "text" if part.is_synthetic => Some(text(Kind::Injected, Content::of(part.text))),
        "text" => Some(text(Kind::Prompt, Content::of(part.text))),
        "reasoning" => Some(text(Kind::Thinking, Content::of(part.text))),
        // An attached text file or folder is sent as a synthetic text, which is a part of its own.
        "file" => {
            let mut content = Content::default();
            add_media(&mut content, part.url).then(|| text(Kind::Prompt, content))
        }
        "tool" => Some(Part::Tool(Box::new(part.into_tool(bodies)))),
        "step-finish" => Some(Part::StepFinish(part.tokens)),
        "compaction" => Some(Part::Compaction { tail_start: Key::of_id(part.tail_start) }),
        _ => None,
    })
}

impl<'a> Members<'a> {
    fn read(&mut self, scanner: &mut Scanner<'a>, key: &str) -> Result<()> {
        match key {
            "type" => self.kind = scanner.name()?,
            "text" => self.text = scanner.string()?,
            "synthetic" => self.is_synthetic = scanner.flag()?,
            "ignored" => self.is_ignored = scanner.flag()?,
            "url" => self.url = scanner.name()?,
            "tokens" => self.tokens = read_usage(scanner)?,
            "tail_start_id" => self.tail_start = scanner.name()?,
            "tool" => self.tool = scanner.name()?,
            "callID" => self.call_id = scanner.name()?,
            "time" => self.times = read_times(scanner)?,
            "state" => scanner.object(|scanner, key| self.read_state(scanner, key))?,
            _ => scanner.skip()?,
        }
        Ok(())
    }

    fn read_state(&mut self, scanner: &mut Scanner<'a>, key: &str) -> Result<()> {
        match key {
            "status" => self.status = scanner.name()?,
            "input" => self.input = Some(read_input(scanner)?),
            "output" => self.output = scanner.string()?,
            "error" => self.error = scanner.string()?,
            "time" => self.times = read_times(scanner)?,
            "metadata" => scanner.object(|scanner, key| self.details.read(scanner, key))?,
            "attachments" => scanner.array(|scanner| {
                self.attachments.extend(scanner.field("url", Scanner::string)?.map(Str::escaped));
                Ok(())
            })?,
            _ => scanner.skip()?,
        }
        Ok(())
    }

    fn into_tool(self, bodies: Bodies) -> Tool {
        let call = Call::new(self.call_id, self.tool, self.input.as_deref().unwrap_or("{}"));
        let times = self.times;
        let has_ended = matches!(self.status, "completed" | "error");
        Tool { call, times, result: has_ended.then(|| self.into_result(bodies)) }
    }

    fn into_result(self, bodies: Bodies) -> Outcome {
        let details = self.details;
        let has_thrown = self.status == "error";
        let text = if has_thrown {
            details.output_so_far.filter(|_| details.is_interrupted).or(self.error)
        } else {
            self.output
        };
        let mut content = Content::of(text);
        for url in self.attachments {
            add_media(&mut content, url);
        }
        let is_error = has_thrown || details.has_succeeded == Some(false);
        let mut result = Outcome::new(self.call_id, content, is_error, bodies);

        let text = text.map_or("", Str::escaped);
        let shown = &mut result.shown;
        shown.lacks_status &= details.has_succeeded.is_none();
        let message = text.trim_start_matches("Error: ");
        shown.is_denial |= has_thrown && DENIALS.iter().any(|words| message.starts_with(words));
        if has_thrown && message.starts_with("File not found") {
            shown.notice = Notice::Missing;
        } else if let Some(lines) = stated_length(text).filter(|_| self.tool == "read") {
            shown.notice = Notice::Length(lines);
        } else if details.is_truncated {
            shown.notice = Notice::Cut(0);
        }
        if self.tool == "task" && !details.subagent.id.is_empty() {
            result.body.subagent = Some(Box::new(details.subagent));
        }
        result
    }
}

impl<'a> Details<'a> {
    fn read(&mut self, scanner: &mut Scanner<'a>, key: &str) -> Result<()> {
        match key {
            "exit" => self.has_succeeded = Some(scanner.count()? == Some(0)),
            "truncated" => self.is_truncated = scanner.flag()?,
            "interrupted" => self.is_interrupted = scanner.flag()?,
            "output" => self.output_so_far = scanner.string()?,
            "sessionId" => self.subagent.id = read_string(scanner)?.into(),
            "model" => {
                let model = scanner.field("modelID", Scanner::string)?;
                self.subagent.model = model.map(|model| model.text().into()).unwrap_or_default();
            }
            _ => scanner.skip()?,
        }
        Ok(())
    }
}

fn read_times(scanner: &mut Scanner) -> Result<Times> {
    let mut times = Times::default();
    scanner.object(|scanner, key| match key {
        "start" => read_time(scanner).map(|time| times.start = time),
        "end" => read_time(scanner).map(|time| times.end = time),
        "compacted" => read_time(scanner).map(|time| times.pruned = time),
        _ => scanner.skip(),
    })?;
    Ok(times)
}

/// Adds the image or PDF in a `data:` address, and returns whether it has one.
fn add_media(content: &mut Content, url: &str) -> bool {
    match url.split_once(',') {
        Some((heading, base64)) if heading.starts_with("data:image/") => content.add_image(base64),
        Some((heading, base64)) if heading.starts_with("data:application/pdf") => {
            content.add_document(base64)
        }
        _ => return false,
    }
    true
}

/// The file's length, from the note that ends a read's escaped text: `(End of file - total 30 lines)` or
/// `(Showing lines 1-20 of 30. …)`. Rows begin with their number, so none of them is taken for the note.
fn stated_length(text: &str) -> Option<u32> {
    let note = &text[memchr::memmem::rfind(text.as_bytes(), br"\n\n(")?..];
    let note = note.split_once(')')?.0;
    let (_, from_number) = note.split_once("total ").or_else(|| note.split_once(" of "))?;
    from_number.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_tells_the_files_length_unless_it_was_capped() {
        assert_eq!(stated_length(r"1: a\n\n(End of file - total 1 lines)\n</content>"), Some(1));
        assert_eq!(stated_length(r"1: a\n\n(Showing lines 1-1 of 30. Go on at 2.)"), Some(30));
        assert_eq!(stated_length(r"1: a\n\n(Capped. Showing lines 1-1. Go on at 2.)"), None);
    }
}
