//! A whole chat, or one line of its log.

use compact_str::CompactString;
use weighbridge_json::{Result, Scanner};
use weighbridge_record::Kind;

use super::parts::{Parts, Piece, content};
use crate::agent::{Parsed, read_string, read_tokens};
use crate::block::{Block, Call, Outcome};
use crate::content::{Bodies, read_input};
use crate::key::Key;
use crate::note::{SessionNote, TitleAuthor};
use crate::time::{Time, parse_time};
use crate::usage::Usage;

/// How user-role text starts when the agent wrote it, and the `source` of its record.
const INJECTED: [(&str, &str); 3] = [
    ("<session_context>", "session_context"),
    ("<hook_context>", "hook_context"),
    ("I ran the following shell command:", "shell"),
];
/// The tag around the summary that a compression writes.
const SUMMARY_TAG: &str = "<state_snapshot>";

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
    /// The header says that this is a subagent's chat.
    pub is_subagent: bool,
    /// What a `$patch` line changes.
    pub patch: Option<Patch>,
    /// The chat's summary, which is its title.
    pub title: Option<SessionNote>,
}

/// A change to messages that were logged earlier. Their order costs nothing, so `orderIds` is not read.
#[derive(Default)]
pub struct Patch {
    /// The new content of messages, by their ids. An update does not say whose message it is.
    pub updates: Vec<Turn>,
    /// The ids of the messages that leave the history.
    pub removed: Vec<Key>,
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
    /// The results that it carries to the model, of an earlier turn's calls.
    pub results: Vec<Outcome>,
    /// The ids of calls that it restates, as a copy of an earlier turn does.
    pub restated_calls: Vec<Key>,
    /// Its text has the tag of a compression's summary.
    pub has_summary_tag: bool,
}

/// Who made a turn, and what it was billed.
pub struct Answer {
    /// The model's name.
    pub model: CompactString,
    /// The request's counts.
    pub usage: Usage,
    /// The part of the output that was thinking.
    pub thinking_tokens: u64,
}

/// Where an object stands in its line.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Top,
    Update,
    Message,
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
    thinking_tokens: u64,
    thoughts: Parts<'a>,
    content: Parts<'a>,
    calls: Vec<Block>,
}

fn read_call(scanner: &mut Scanner, blocks: &mut Vec<Block>, bodies: Bodies) -> Result<()> {
    let mut id = "";
    let mut name = "";
    let mut input = "{}".into();
    let mut result: Option<Parts> = None;
    let mut failed = false;
    scanner.object(|scanner, key| {
        match key {
            "id" => id = scanner.name()?,
            "name" => name = scanner.name()?,
            "args" => input = read_input(scanner)?,
            "status" => failed |= scanner.name()? == "error",
            "result" if scanner.peek()? != b'n' => result.get_or_insert_default().read(scanner)?,
            _ => scanner.skip()?,
        }
        Ok(())
    })?;
    blocks.push(Block::Call(Call::new(id, name, &input)));
    if let Some(parts) = result {
        let mut outcome = parts.into_outcome(id, bodies);
        outcome.is_error |= failed;
        blocks.push(Block::Result(outcome));
    }
    Ok(())
}

/// A patch lists its updates, or is itself the update of one message.
fn read_patch(scanner: &mut Scanner, bodies: Bodies) -> Result<Patch> {
    let mut patch = Patch::default();
    let mut own = RawObject::default();
    scanner.object(|scanner, key| match key {
        "updates" => scanner.array(|scanner| {
            let mut update = RawObject::default();
            update.read(scanner, Level::Message, bodies)?;
            patch.updates.push(update.take_as(Kind::Prompt, bodies));
            Ok(())
        }),
        "removeIds" => scanner.array(|scanner| scanner.name().map(|id| patch.removed.extend(Key::of_id(id)))),
        _ => own.read_member(scanner, key, Level::Message, bodies),
    })?;
    if !own.id.is_empty() {
        patch.updates.push(own.take_as(Kind::Prompt, bodies));
    }
    Ok(patch)
}

/// A piece of a user's message as an `injected` block, if the agent wrote it.
fn as_injected(piece: Piece, bodies: Bodies) -> Option<Block> {
    let Piece::Text(text) = piece else { return None };
    let (_, source) = INJECTED.iter().find(|(start, _)| text.escaped().starts_with(start))?;
    Some(Block::injected(content(&[piece]), source, bodies))
}

impl<'a> RawObject<'a> {
    fn read(&mut self, scanner: &mut Scanner<'a>, level: Level, bodies: Bodies) -> Result<()> {
        scanner.object(|scanner, key| self.read_member(scanner, key, level, bodies))
    }

    fn read_member(
        &mut self,
        scanner: &mut Scanner<'a>,
        key: &str,
        level: Level,
        bodies: Bodies,
    ) -> Result<()> {
        match key {
            "kind" => self.line.is_subagent = scanner.name()? == "subagent",
            "$patch" if level == Level::Top => {
                self.line.patch = Some(read_patch(scanner, bodies)?);
                self.is_update = true;
            }
            "sessionId" => self.line.session = read_string(scanner)?,
            "projectHash" => self.line.project = read_string(scanner)?,
            "summary" if level != Level::Message => {
                let text = scanner.string()?;
                self.line.title =
                    text.and_then(|text| SessionNote::title(text, TitleAuthor::Summary, bodies));
            }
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
            "content" => self.content.read(scanner)?,
            "thoughts" => self.thoughts.read(scanner)?,
            "toolCalls" => scanner.array(|scanner| read_call(scanner, &mut self.calls, bodies))?,
            _ => scanner.skip()?,
        }
        Ok(())
    }

    /// `input` includes `cached`; `thoughts` and `tool` come on top of `output` and `input`.
    fn read_tokens(&mut self, scanner: &mut Scanner) -> Result<()> {
        let mut usage = Usage::default();
        scanner.object(|scanner, key| match key {
            "input" | "tool" => read_tokens(scanner).map(|count| usage.input += count),
            "output" => read_tokens(scanner).map(|count| usage.output = count),
            "thoughts" => read_tokens(scanner).map(|count| self.thinking_tokens = count),
            "cached" => read_tokens(scanner).map(|count| usage.cache_read = count),
            _ => scanner.skip(),
        })?;
        usage.output += self.thinking_tokens;
        let cache_read = usage.cache_read.min(usage.input);
        self.usage = Usage { input: usage.input - cache_read, cache_read, ..usage };
        Ok(())
    }

    fn take_turn(&mut self, bodies: Bodies) -> Option<Turn> {
        match self.kind {
            "user" => Some(self.take_as(Kind::Prompt, bodies)),
            "gemini" => Some(self.take_as(Kind::Reply, bodies)),
            _ => None,
        }
    }

    /// This message as a turn whose own text is of `kind`.
    fn take_as(&mut self, kind: Kind, bodies: Bodies) -> Turn {
        let parts = std::mem::take(&mut self.content);
        let mut blocks = vec![Block::text(Kind::Thinking, content(&self.thoughts.pieces), bodies)];
        let mut own = Vec::new();
        for &piece in &parts.pieces {
            // An image beside a response is a part of that call's result.
            if matches!(piece, Piece::Image(_)) && parts.has_responses() {
                continue;
            }
            match as_injected(piece, bodies).filter(|_| kind == Kind::Prompt) {
                Some(block) => blocks.push(block),
                None => own.push(piece),
            }
        }
        let own = content(&own);
        let has_summary_tag = kind == Kind::Prompt && own.escaped().contains(SUMMARY_TAG);
        blocks.push(Block::text(kind, own, bodies));
        blocks.retain(|block| matches!(block, Block::Text { body, .. } if body.chars > 0));
        blocks.append(&mut self.calls);
        Turn {
            id: Key::of_id(self.id),
            time: parse_time(self.timestamp),
            answer: (kind == Kind::Reply).then(|| Answer {
                model: self.model.into(),
                usage: self.usage,
                thinking_tokens: self.thinking_tokens,
            }),
            blocks,
            results: parts.outcomes(bodies).collect(),
            restated_calls: parts.call_ids.iter().filter_map(|id| Key::of_id(id)).collect(),
            has_summary_tag,
        }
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
