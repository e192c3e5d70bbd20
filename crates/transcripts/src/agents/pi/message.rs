//! One of pi's messages: its content, and what it was billed.

use std::borrow::Cow;

use crate::label::Label;
use weighbridge_json::{Result, Scanner, Str};
use weighbridge_record::Kind;

use super::prompt::{Prompt, measure};
use crate::agent::{read_count, read_string, read_tokens};
use crate::block::{Block, Blocks, Call, Outcome};
use crate::content::{Bodies, Content, read_input};
use crate::key::Key;
use crate::response::Response;
use crate::time::Time;
use crate::usage::Usage;

/// The tool of pi's subagent extension. Its result's `details` have each subagent's messages.
const SUBAGENT_TOOL: &str = "subagent";
/// Subagents of subagents are followed this deep, which bounds the stack.
const MAX_DEPTH: u8 = 8;
/// A time beyond this many milliseconds is damage.
const LATEST_TIME: u64 = crate::time::END_OF_TIME as u64;

/// Content that entered a window, from whichever side.
#[derive(Default)]
pub struct Turn {
    /// When the message was made, by its own clock. Every copy has the same.
    pub made: Option<Time>,
    /// Its content.
    pub blocks: Blocks,
    /// Set if a model made it. The reader gives it its key.
    pub response: Option<Box<Response>>,
    /// It is a response that failed or was stopped, which pi leaves out of later requests.
    pub is_dropped: bool,
    /// What the tool that gave this result spent on requests of its own.
    pub tool_usage: Usage,
    /// The subagents that ran to give this result.
    pub subagents: Vec<Subagent>,
}

/// One run of a subagent.
#[derive(Default)]
pub struct Subagent {
    /// The name of its definition, such as `scout`.
    pub sort: String,
    /// Its whole conversation.
    pub turns: Vec<Turn>,
}

impl Turn {
    /// A turn with one block, which no model made.
    pub fn of(block: Block) -> Turn {
        Turn { blocks: [block].into(), ..Turn::default() }
    }

    /// What every copy of this turn has in common, given the time at which its entry was `logged`.
    pub fn fingerprint(&self, logged: Time) -> Key {
        let mut key = Key::of(super::NAME).and_number(self.made.unwrap_or(logged) as u64);
        if let Some(response) = &self.response {
            key = key.and(&response.id).and_number(response.usage.prompt()).and_number(response.usage.output);
        }
        self.blocks.iter().fold(key, |key, block| key.and_key(block.fingerprint()))
    }

    /// The key of the id of the call that it answers, if it is a result.
    pub fn answers(&self) -> Option<Key> {
        match self.blocks.first()? {
            Block::Result(result) => Some(Key::of(&result.call_id)),
            _ => None,
        }
    }
}

/// One block of a message's content, as it was logged.
#[derive(Default)]
struct Part<'a> {
    kind: &'a str,
    text: Option<Str<'a>>,
    base64: &'a str,
    id: &'a str,
    name: &'a str,
    arguments: Option<Cow<'a, str>>,
}

/// The members of a message, as they were logged. Some entries have them at their own top level.
#[derive(Default)]
pub struct RawMessage<'a> {
    /// Whose message it is, such as `user` or `toolResult`.
    pub role: &'a str,
    /// The model that was asked for.
    pub model: &'a str,
    /// The thinking level that was asked for.
    pub effort: &'a str,
    /// What its request, or its tool's, was billed.
    pub usage: Usage,
    parts: Vec<Part<'a>>,
    made: Option<Time>,
    served_by: &'a str,
    response_id: &'a str,
    stop_reason: &'a str,
    thinking_tokens: u64,
    call_id: &'a str,
    tool: &'a str,
    is_error: bool,
    custom_type: &'a str,
    command: Option<Str<'a>>,
    output: Option<Str<'a>>,
    is_excluded: bool,
    prompt: Prompt,
    subagents: Vec<Subagent>,
    /// How many subagents it is nested in.
    depth: u8,
}

impl<'a> RawMessage<'a> {
    /// Reads the message at the scanner's position.
    pub fn read(&mut self, scanner: &mut Scanner<'a>, bodies: Bodies) -> Result<()> {
        scanner.object(|scanner, key| self.read_member(scanner, key, bodies))
    }

    /// Reads one member of a message.
    pub fn read_member(&mut self, scanner: &mut Scanner<'a>, key: &str, bodies: Bodies) -> Result<()> {
        // The tool's name may come after its details.
        let may_be_subagents = self.tool.is_empty() || self.tool == SUBAGENT_TOOL;
        match key {
            "role" => self.role = scanner.name()?,
            "content" => self.read_content(scanner)?,
            "timestamp" => {
                self.made = read_count(scanner)?.filter(|&time| time < LATEST_TIME).map(|time| time as Time);
            }
            "model" | "modelId" => self.model = scanner.name()?,
            "responseModel" => self.served_by = scanner.name()?,
            "responseId" => self.response_id = scanner.name()?,
            "thinkingLevel" => self.effort = scanner.name()?,
            "stopReason" => self.stop_reason = scanner.name()?,
            "usage" => self.read_usage(scanner)?,
            "toolCallId" => self.call_id = scanner.name()?,
            "toolName" => self.tool = scanner.name()?,
            "isError" => self.is_error = scanner.flag()?,
            "details" if may_be_subagents && self.depth < MAX_DEPTH => {
                scanner.object(|scanner, key| match key {
                    "results" => scanner.array(|scanner| self.read_subagent(scanner, bodies)),
                    _ => scanner.skip(),
                })?;
            }
            "customType" => self.custom_type = scanner.name()?,
            "command" => self.command = scanner.string()?,
            "output" => self.output = scanner.string()?,
            "excludeFromContext" => self.is_excluded = scanner.flag()?,
            _ => self.prompt.read_member(scanner, key)?,
        }
        Ok(())
    }

    fn read_content(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        if scanner.peek()? != b'[' {
            self.parts.push(Part { kind: "text", text: scanner.string()?, ..Part::default() });
            return Ok(());
        }
        scanner.array(|scanner| {
            let mut part = Part::default();
            scanner.object(|scanner, key| {
                match key {
                    "type" => part.kind = scanner.name()?,
                    "text" | "thinking" => part.text = scanner.string()?,
                    "data" => part.base64 = scanner.string()?.map_or("", Str::escaped),
                    "id" => part.id = scanner.name()?,
                    "name" => part.name = scanner.name()?,
                    "arguments" => part.arguments = Some(read_input(scanner)?),
                    _ => scanner.skip()?,
                }
                Ok(())
            })?;
            self.parts.push(part);
            Ok(())
        })
    }

    /// `cacheWrite1h` is a part of `cacheWrite`, and `reasoning` of `output`. The others do not overlap.
    fn read_usage(&mut self, scanner: &mut Scanner) -> Result<()> {
        let mut usage = Usage::default();
        scanner.object(|scanner, key| {
            match key {
                "input" => usage.input = read_tokens(scanner)?,
                "output" => usage.output = read_tokens(scanner)?,
                "cacheRead" => usage.cache_read = read_tokens(scanner)?,
                "cacheWrite" => usage.cache_write = read_tokens(scanner)?,
                "cacheWrite1h" => usage.cache_write_1h = read_tokens(scanner)?,
                "reasoning" => self.thinking_tokens = read_tokens(scanner)?,
                _ => scanner.skip()?,
            }
            Ok(())
        })?;
        usage.cache_write_1h = usage.cache_write_1h.min(usage.cache_write);
        usage.cache_write -= usage.cache_write_1h;
        self.usage = usage;
        Ok(())
    }

    fn read_subagent(&mut self, scanner: &mut Scanner<'a>, bodies: Bodies) -> Result<()> {
        let mut subagent = Subagent::default();
        scanner.object(|scanner, key| match key {
            "agent" => read_string(scanner).map(|name| subagent.sort = name),
            "messages" => scanner.array(|scanner| {
                let mut message = RawMessage { depth: self.depth + 1, ..RawMessage::default() };
                message.read(scanner, bodies)?;
                subagent.turns.extend(message.into_turn(bodies));
                Ok(())
            }),
            _ => scanner.skip(),
        })?;
        if !subagent.turns.is_empty() {
            self.subagents.push(subagent);
        }
        Ok(())
    }

    /// Its text and images.
    fn content(&self) -> Content<'a> {
        let mut content = Content::default();
        for part in &self.parts {
            match part.kind {
                "text" => content.add_text(part.text),
                "image" => content.add_image(part.base64),
                _ => {}
            }
        }
        content
    }

    /// What it says of the system prompt and tools, as a system message.
    pub fn into_prompt(self) -> Prompt {
        let content = self.content();
        let mut prompt = self.prompt;
        if !content.escaped().is_empty() {
            prompt.instructions = measure(content.escaped());
        }
        prompt
    }

    /// What it adds to the window. `None` if it never reaches the model.
    pub fn into_turn(self, bodies: Bodies) -> Option<Turn> {
        let made = self.made;
        let turn = match self.role {
            "user" => Turn::of(Block::text(Kind::Prompt, self.content(), bodies)),
            "assistant" => self.into_response(bodies)?,
            "toolResult" => {
                let result = Outcome::new(self.call_id, self.content(), self.is_error, bodies);
                // Subagents' messages have their own usage, which the tool's would count again.
                let tool_usage = if self.subagents.is_empty() { self.usage } else { Usage::default() };
                Turn { tool_usage, subagents: self.subagents, ..Turn::of(Block::Result(result)) }
            }
            "bashExecution" if !self.is_excluded => {
                let mut content = Content::of(self.command);
                content.add_text(self.output);
                Turn::of(Block::injected(content, "shell", bodies))
            }
            // Version 2 calls an extension's message a hook's.
            "custom" | "hookMessage" => {
                let source = if self.custom_type.is_empty() { "extension" } else { self.custom_type };
                Turn::of(Block::injected(self.content(), source, bodies))
            }
            _ => return None,
        };
        Some(Turn { made, ..turn })
    }

    fn into_response(self, bodies: Bodies) -> Option<Turn> {
        let mut blocks = Blocks::new();
        for part in &self.parts {
            blocks.push(match part.kind {
                "text" => Block::text(Kind::Reply, Content::of(part.text), bodies),
                "thinking" => Block::text(Kind::Thinking, Content::of(part.text), bodies),
                "toolCall" => {
                    Block::Call(Call::new(part.id, part.name, part.arguments.as_deref().unwrap_or("{}")))
                }
                _ => continue,
            });
        }
        // A request that the provider refused leaves an empty message.
        if blocks.is_empty() && self.usage.billed() == 0 {
            return None;
        }
        let is_dropped = matches!(self.stop_reason, "error" | "aborted");
        let mut response = Response {
            id: self.response_id.into(),
            model: if self.served_by.is_empty() { self.model } else { self.served_by }.into(),
            usage: self.usage,
            thinking_tokens: self.thinking_tokens.min(self.usage.output),
            is_final: !is_dropped,
            ..Response::default()
        };
        response.circumstances.effort = Label::of(self.effort);
        Some(Turn { blocks, response: Some(Box::new(response)), is_dropped, ..Turn::default() })
    }
}
