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

#[derive(Default)]
pub struct Line {
    pub session: String,
    pub project: String,
    pub rewind_to: Option<Key>,
    pub turns: Vec<Turn>,
}

pub struct Turn {
    pub id: Option<Key>,
    pub time: Option<Time>,
    /// The model and its usage, unless the person wrote this.
    pub answer: Option<(CompactString, Usage)>,
    pub blocks: Vec<Block>,
}

#[derive(Default)]
struct Fields<'a> {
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
fn read_parts<'a>(scanner: &mut Scanner<'a>, content: &mut Content<'a>, in_result: bool) -> Result<bool> {
    let mut failed = false;
    match scanner.peek()? {
        b'[' => {
            scanner.array(|scanner| read_parts(scanner, content, in_result).map(|part| failed |= part))?
        }
        b'{' => scanner.object(|scanner, key| {
            match key {
                "text" | "subject" | "description" | "output" | "error" | "response" | "parts" => {
                    failed |= read_parts(scanner, content, in_result)? || key == "error";
                }
                // A user turn may restate the results that the turn before it holds.
                "functionResponse" if in_result => failed |= read_parts(scanner, content, in_result)?,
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
    let (mut id, mut name, mut input, mut result, mut failed) = ("", "", "{}".into(), None, false);
    scanner.object(|scanner, key| {
        match key {
            "id" => id = scanner.name()?,
            "name" => name = scanner.name()?,
            "args" => input = read_input(scanner)?,
            "status" => failed |= scanner.name()? == "error",
            "result" if scanner.peek()? != b'n' => {
                failed |= read_parts(scanner, result.get_or_insert_default(), true)?
            }
            _ => scanner.skip()?,
        }
        Ok(())
    })?;
    blocks.push(Block::Call(Call::new(id, name, &input)));
    blocks.extend(result.map(|content| Block::Result(Outcome::new(id, content, failed, bodies))));
    Ok(())
}

impl<'a> Fields<'a> {
    fn read(&mut self, scanner: &mut Scanner<'a>, depth: u8, bodies: Bodies) -> Result<()> {
        scanner.object(|scanner, key| {
            match key {
                "sessionId" => self.line.session = read_string(scanner)?,
                "projectHash" => self.line.project = read_string(scanner)?,
                "$rewindTo" => self.line.rewind_to = Key::of_id(scanner.name()?),
                "$set" if depth == 0 => self.is_update = self.read(scanner, 1, bodies).map(|()| true)?,
                "messages" if depth < 2 => scanner.array(|scanner| {
                    let mut message = Fields::default();
                    message.read(scanner, 2, bodies).map(|()| self.line.turns.extend(message.turn(bodies)))
                })?,
                "id" => self.id = scanner.name()?,
                "type" => self.kind = scanner.name()?,
                "timestamp" => self.timestamp = scanner.name()?,
                "model" => self.model = scanner.name()?,
                "tokens" => self.read_tokens(scanner)?,
                "content" => drop(read_parts(scanner, &mut self.content, false)?),
                "thoughts" => drop(read_parts(scanner, self.thoughts.get_or_insert_default(), false)?),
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

    fn turn(&mut self, bodies: Bodies) -> Option<Turn> {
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
            answer: (kind == Kind::Reply).then(|| (self.model.into(), self.usage)),
            blocks: texts.filter(has_content).chain(self.calls.drain(..)).collect(),
        })
    }
}

pub fn parse(scanner: &mut Scanner, bodies: Bodies) -> Result<Parsed> {
    let mut fields = Fields::default();
    fields.read(scanner, 0, bodies)?;
    let is_message =
        !fields.id.is_empty() && matches!(fields.kind, "user" | "gemini" | "info" | "error" | "warning");
    let line = &fields.line;
    let is_header = !line.session.is_empty() && (!line.project.is_empty() || !line.turns.is_empty());
    if !(is_message || is_header || fields.is_update || line.rewind_to.is_some()) {
        return Ok(Parsed::Foreign);
    }
    let turn = fields.turn(bodies);
    fields.line.turns.extend(turn);
    Ok(Parsed::Line(Box::new(fields.line)))
}

/// The header and the whole messages of a document that is damaged further on.
pub fn parse_torn(scanner: &mut Scanner, bodies: Bodies) -> Option<Line> {
    let mut fields = Fields::default();
    fields.read(scanner, 0, bodies).err()?;
    Some(fields.line).filter(|line| !line.session.is_empty() && !line.turns.is_empty())
}
