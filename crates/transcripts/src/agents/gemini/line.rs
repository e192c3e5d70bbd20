//! A whole chat, or one line of its log.

use compact_str::CompactString;
use weighbridge_json::{Result, Scanner};
use weighbridge_record::Kind;

use crate::agent::{Parsed, read_string, read_tokens};
use crate::block::{Block, Call, Outcome};
use crate::content::{Bodies, Content, read_input};
use crate::key::Key;
use crate::time::{Time, parse_time};
use crate::usage::Usage;

/// What one JSON object adds to a chat.
#[derive(Default)]
pub struct Line {
    /// The session's id, or empty.
    pub session: String,
    /// The hash of the project's folder, or empty.
    pub project: String,
    /// The turn to take back, with all after it.
    pub rewind_to: Option<Key>,
    /// Its messages, in order.
    pub turns: Vec<Turn>,
}

/// One message, by the person or the model.
pub struct Turn {
    /// A later turn with the same id replaces this one.
    pub id: Option<Key>,
    /// When it was logged.
    pub time: Option<Time>,
    /// The model and its usage, unless the person wrote this.
    pub answer: Option<Answer>,
    /// Its thoughts, its text, and then each call with its result.
    pub blocks: Vec<Block>,
}

/// Who made a turn, and what it was billed.
pub struct Answer {
    /// The model's name.
    pub model: CompactString,
    /// The request's counts.
    pub usage: Usage,
}

/// Where an object stands in its line.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Top,
    Update,
    Message,
}

/// What a list of parts belongs to.
#[derive(Clone, Copy, PartialEq)]
enum PartsOf {
    Message,
    Result,
}

/// The members of a chat, an update or a message, as they were logged.
#[derive(Default)]
struct RawObject<'a> {
    line: Line,
    is_update: bool,
    id: &'a str,
    kind: &'a str,
    timestamp: &'a str,
    model: &'a str,
    usage: Usage,
    thoughts: Option<Content<'a>>,
    content: Content<'a>,
    calls: Vec<Block>,
}

/// Gathers text and images from a string or from parts. Returns whether a part reports an error.
fn read_parts<'a>(scanner: &mut Scanner<'a>, content: &mut Content<'a>, owner: PartsOf) -> Result<bool> {
    let mut failed = false;
    match scanner.peek()? {
        b'[' => scanner.array(|scanner| read_parts(scanner, content, owner).map(|part| failed |= part))?,
        b'{' => scanner.object(|scanner, key| {
            match key {
                "text" | "subject" | "description" | "output" | "error" | "response" | "parts" => {
                    failed |= read_parts(scanner, content, owner)? || key == "error";
                }
                // A user turn may restate the results that the turn before it holds.
                "functionResponse" if owner == PartsOf::Result => {
                    failed |= read_parts(scanner, content, owner)?
                }
                "inlineData" => {
                    if let Some(data) = scanner.field("data", Scanner::string)? {
                        content.add_image(data.escaped());
                    }
                }
                _ => scanner.skip()?,
            }
            Ok(())
        })?,
        _ => content.add_text(scanner.string()?),
    }
    Ok(failed)
}

fn read_call(scanner: &mut Scanner, blocks: &mut Vec<Block>, bodies: Bodies) -> Result<()> {
    let mut id = "";
    let mut name = "";
    let mut input = "{}".into();
    let mut result = None;
    let mut failed = false;
    scanner.object(|scanner, key| {
        match key {
            "id" => id = scanner.name()?,
            "name" => name = scanner.name()?,
            "args" => input = read_input(scanner)?,
            "status" => failed |= scanner.name()? == "error",
            "result" if scanner.peek()? != b'n' => {
                failed |= read_parts(scanner, result.get_or_insert_default(), PartsOf::Result)?
            }
            _ => scanner.skip()?,
        }
        Ok(())
    })?;
    blocks.push(Block::Call(Call::new(id, name, &input)));
    blocks.extend(result.map(|content| Block::Result(Outcome::new(id, content, failed, bodies))));
    Ok(())
}

impl<'a> RawObject<'a> {
    fn read(&mut self, scanner: &mut Scanner<'a>, level: Level, bodies: Bodies) -> Result<()> {
        scanner.object(|scanner, key| {
            match key {
                "sessionId" => self.line.session = read_string(scanner)?,
                "projectHash" => self.line.project = read_string(scanner)?,
                "$rewindTo" => self.line.rewind_to = Key::of_id(scanner.name()?),
                "$set" if level == Level::Top => {
                    self.read(scanner, Level::Update, bodies)?;
                    self.is_update = true;
                }
                "messages" if level != Level::Message => scanner.array(|scanner| {
                    let mut message = RawObject::default();
                    message.read(scanner, Level::Message, bodies)?;
                    self.line.turns.extend(message.take_turn(bodies));
                    Ok(())
                })?,
                "id" => self.id = scanner.name()?,
                "type" => self.kind = scanner.name()?,
                "timestamp" => self.timestamp = scanner.name()?,
                "model" => self.model = scanner.name()?,
                "tokens" => self.read_tokens(scanner)?,
                "content" => {
                    read_parts(scanner, &mut self.content, PartsOf::Message)?;
                }
                "thoughts" => {
                    read_parts(scanner, self.thoughts.get_or_insert_default(), PartsOf::Message)?;
                }
                "toolCalls" => scanner.array(|scanner| read_call(scanner, &mut self.calls, bodies))?,
                _ => scanner.skip()?,
            }
            Ok(())
        })
    }

    /// `input` includes `cached`; `thoughts` and `tool` come on top of `output` and `input`.
    fn read_tokens(&mut self, scanner: &mut Scanner) -> Result<()> {
        let mut usage = Usage::default();
        scanner.object(|scanner, key| match key {
            "input" | "tool" => read_tokens(scanner).map(|count| usage.input += count),
            "output" | "thoughts" => read_tokens(scanner).map(|count| usage.output += count),
            "cached" => read_tokens(scanner).map(|count| usage.cache_read = count),
            _ => scanner.skip(),
        })?;
        let cache_read = usage.cache_read.min(usage.input);
        self.usage = Usage { input: usage.input - cache_read, cache_read, ..usage };
        Ok(())
    }

    fn take_turn(&mut self, bodies: Bodies) -> Option<Turn> {
        let kind = match self.kind {
            "user" => Kind::Prompt,
            "gemini" => Kind::Reply,
            _ => return None,
        };
        let texts = [
            (Kind::Thinking, self.thoughts.take().unwrap_or_default()),
            (kind, std::mem::take(&mut self.content)),
        ];
        let texts = texts.into_iter().map(|(kind, content)| Block::text(kind, content, bodies));
        let has_content = |block: &Block| matches!(block, Block::Text { body, .. } if body.chars > 0);
        Some(Turn {
            id: Key::of_id(self.id),
            time: parse_time(self.timestamp),
            answer: (kind == Kind::Reply).then(|| Answer { model: self.model.into(), usage: self.usage }),
            blocks: texts.filter(has_content).chain(self.calls.drain(..)).collect(),
        })
    }
}

/// Reads a whole chat, or one line of its log, as a [`Line`].
pub fn parse(scanner: &mut Scanner, bodies: Bodies) -> Result<Parsed> {
    let mut raw = RawObject::default();
    raw.read(scanner, Level::Top, bodies)?;
    let is_message =
        !raw.id.is_empty() && matches!(raw.kind, "user" | "gemini" | "info" | "error" | "warning");
    let line = &raw.line;
    let is_header = !line.session.is_empty() && (!line.project.is_empty() || !line.turns.is_empty());
    if !(is_message || is_header || raw.is_update || line.rewind_to.is_some()) {
        return Ok(Parsed::Foreign);
    }
    let turn = raw.take_turn(bodies);
    raw.line.turns.extend(turn);
    Ok(Parsed::Line(Box::new(raw.line)))
}

/// The header and the whole messages of a document that is damaged further on.
pub fn parse_torn(scanner: &mut Scanner, bodies: Bodies) -> Option<Line> {
    let mut raw = RawObject::default();
    raw.read(scanner, Level::Top, bodies).err()?;
    Some(raw.line).filter(|line| !line.session.is_empty() && !line.turns.is_empty())
}
