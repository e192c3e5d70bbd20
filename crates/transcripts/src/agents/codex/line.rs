//! One line of a rollout: `{timestamp, type, payload}`.

use std::borrow::Cow;

use compact_str::CompactString;
use weighbridge_json::{Result, Scanner, Str};
use weighbridge_record::Kind;

use crate::agent::{Parsed, read_string, read_tokens};
use crate::block::{Block, Call, Outcome};
use crate::content::estimate::Estimate;
use crate::content::{Bodies, Content, read_input};
use crate::event::Place;
use crate::key::Key;
use crate::time::{Time, parse_time};
use crate::usage::Usage;

/// User-role text that the agent wrote, not the person.
const INJECTED: [&str; 7] = [
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md",
    "<turn_aborted>",
    "<subagent_notification>",
    "<recommended_plugins>",
    "<skill>",
];
/// A rough size for the history that a compaction restates, partly encrypted.
const RESTATED_HISTORY: u32 = 8000;

/// A line that bears on the context window or its bill.
pub struct Line {
    /// When it was logged.
    pub time: Option<Time>,
    /// What it says.
    pub entry: Entry,
}

/// What a line says.
pub enum Entry {
    /// A session begins, or its replay does.
    Session {
        /// The session's id.
        id: Key,
        /// The session that it is a fork of.
        forked_from: Option<Key>,
        /// Whose window it is.
        place: Place,
    },
    /// A turn begins, or its settings are stated.
    Turn {
        /// The turn's id.
        id: Option<Key>,
        /// The model's name, or empty.
        model: CompactString,
    },
    /// The model made this.
    Output(Block),
    /// The model was given this.
    Input(Block),
    /// What the latest request was billed.
    Usage {
        /// The request's own counts.
        last: Usage,
        /// The thread's running total, which a `token_usage_record` lacks.
        total: Option<Usage>,
        /// The provider's id for the response.
        response: Option<Key>,
    },
    /// History was replaced with this summary.
    Compaction(Block),
}

/// The members of `payload` as they were logged, whatever its type.
#[derive(Default)]
struct Payload<'a> {
    kind: &'a str,
    id: &'a str,
    role: &'a str,
    name: &'a str,
    call_id: &'a str,
    turn_id: &'a str,
    model: &'a str,
    forked_from: &'a str,
    response_id: &'a str,
    place: Place,
    is_subagent: bool,
    input: Option<Cow<'a, str>>,
    content: Content<'a>,
    last: Option<Usage>,
    total: Option<Usage>,
}

fn read_usage(scanner: &mut Scanner) -> Result<Option<Usage>> {
    let is_object = scanner.peek()? == b'{';
    let mut usage = Usage::default();
    scanner.object(|scanner, key| {
        match key {
            "input_tokens" => usage.input = read_tokens(scanner)?,
            "cached_input_tokens" => usage.cache_read = read_tokens(scanner)?,
            "cache_write_input_tokens" => usage.cache_write = read_tokens(scanner)?,
            "output_tokens" => usage.output = read_tokens(scanner)?,
            _ => scanner.skip()?,
        }
        Ok(())
    })?;
    // The input count includes the cached tokens.
    usage.cache_read = usage.cache_read.min(usage.input);
    usage.cache_write = usage.cache_write.min(usage.input - usage.cache_read);
    usage.input -= usage.cache_read + usage.cache_write;
    Ok(is_object.then_some(usage))
}

fn read_content<'a>(scanner: &mut Scanner<'a>, content: &mut Content<'a>) -> Result<()> {
    match scanner.peek()? {
        b'[' => scanner.array(|scanner| read_content(scanner, content)),
        b'{' => scanner.object(|scanner, key| match key {
            "text" | "content" => read_content(scanner, content),
            "image_url" => scanner
                .name()
                .map(|url| content.add_image(url.split_once("base64,").map_or("", |(_, data)| data))),
            _ => scanner.skip(),
        }),
        _ => scanner.string().map(|text| content.add_text(text)),
    }
}

/// A function's arguments are JSON inside a string; a custom tool's input is free text.
///
/// Both become an object: `"{\"a\":1}"` gives `{"a":1}`, and `"ls"` gives `{"input":"ls"}`.
fn as_object(input: &str, call_kind: &str) -> String {
    let Some(text) = Str::of(input) else { return input.into() };
    if call_kind == "function_call" {
        let json = text.text();
        let mut spare = String::new();
        let mut scanner =
            weighbridge_json::read_line(json.as_bytes(), weighbridge_json::Spelling::Canonical, &mut spare);
        if let Ok(object) = read_input(&mut scanner)
            && object.starts_with('{')
            && scanner.peek().is_err()
        {
            return object.into_owned();
        }
    }
    format!("{{\"input\":{input}}}")
}

impl<'a> Payload<'a> {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        scanner.object(|scanner, key| {
            match key {
                "type" => self.kind = scanner.name()?,
                "id" => self.id = scanner.name()?,
                "role" => self.role = scanner.name()?,
                "name" => self.name = scanner.name()?,
                "call_id" => self.call_id = scanner.name()?,
                "turn_id" => self.turn_id = scanner.name()?,
                "model" => self.model = scanner.name()?,
                "forked_from_id" => self.forked_from = scanner.name()?,
                "response_id" => self.response_id = scanner.name()?,
                "cwd" => self.place.project = read_string(scanner)?,
                "parent_thread_id" => self.place.session = read_string(scanner)?,
                "agent_role" if scanner.peek()? == b'"' => self.place.subagent_type = read_string(scanner)?,
                "source" | "thread_spawn" => self.read(scanner)?,
                "subagent" => {
                    self.is_subagent = true;
                    if scanner.peek()? == b'"' {
                        self.place.subagent_type = read_string(scanner)?
                    } else {
                        self.read(scanner)?
                    }
                }
                "arguments" | "input" | "action" => self.input = Some(read_input(scanner)?),
                "content" | "output" | "summary" | "message" => read_content(scanner, &mut self.content)?,
                "info" => self.read(scanner)?,
                "last_token_usage" | "usage" => self.last = read_usage(scanner)?,
                "total_token_usage" => self.total = read_usage(scanner)?,
                _ => scanner.skip()?,
            }
            Ok(())
        })
    }

    fn into_session(mut self) -> Entry {
        self.place.agent = super::NAME;
        if self.is_subagent {
            self.place.subagent = self.id.into();
        }
        if !self.is_subagent || self.place.session.is_empty() {
            self.place.session = self.id.into();
        }
        Entry::Session { id: Key::of(self.id), forked_from: Key::of_id(self.forked_from), place: self.place }
    }

    fn into_item(self, bodies: Bodies) -> Option<Entry> {
        let call = |id, name| {
            let input = as_object(self.input.as_deref().unwrap_or("{}"), self.kind);
            Entry::Output(Block::Call(Call::new(id, name, &input)))
        };
        Some(match (self.kind, self.role) {
            ("message", "assistant") => Entry::Output(Block::text(Kind::Reply, self.content, bodies)),
            ("message", role) => {
                let is_prompt =
                    role == "user" && !INJECTED.iter().any(|tag| self.content.escaped().starts_with(tag));
                Entry::Input(Block::text(
                    if is_prompt { Kind::Prompt } else { Kind::Injected },
                    self.content,
                    bodies,
                ))
            }
            ("reasoning", _) => Entry::Output(Block::text(Kind::Thinking, self.content, bodies)),
            ("function_call" | "custom_tool_call", _) => call(self.call_id, self.name),
            ("local_shell_call", _) => call(self.call_id, "local_shell"),
            ("web_search_call", _) => {
                call(if self.id.is_empty() { "web_search" } else { self.id }, "web_search")
            }
            (kind, _) if kind.ends_with("_call_output") => {
                Entry::Input(tool_result(self.call_id, self.content, bodies))
            }
            _ => return None,
        })
    }
}

/// A shell result starts with a header that has its exit code, and a timing that differs on every run.
fn tool_result(call_id: &str, content: Content, bodies: Bodies) -> Block {
    let text = content.escaped();
    let header = text[..text.floor_char_boundary(2000)].find("\\nOutput:\\n").map_or("", |end| &text[..end]);
    let code = ["exited with code ", "Exit code: "].iter().find_map(|label| header.split_once(label));
    let is_error = code.is_some_and(|(_, code)| !code.starts_with('0'));
    let fingerprint = (!header.is_empty()).then(|| Key::of(&text[header.len()..]));
    let mut outcome = Outcome::new(call_id, content, is_error, bodies);
    if outcome.body.images == 0 {
        outcome.body.fingerprint = fingerprint.unwrap_or(outcome.body.fingerprint);
    }
    Block::Result(outcome)
}

/// Reads one line as a [`Line`].
pub fn parse(scanner: &mut Scanner, bodies: Bodies) -> Result<Parsed> {
    let mut kind = "";
    let mut timestamp = "";
    let mut payload: Option<Payload> = None;
    scanner.object(|scanner, key| match key {
        "type" => scanner.name().map(|name| kind = name),
        "timestamp" => scanner.name().map(|text| timestamp = text),
        "payload" => payload.get_or_insert_default().read(scanner),
        _ => scanner.skip(),
    })?;
    let Some(mut payload) = payload else { return Ok(Parsed::Foreign) };
    let entry =
        match (kind, payload.kind) {
            ("session_meta", _) => Some(payload.into_session()),
            ("turn_context", _) | ("event_msg", "task_started") => {
                Some(Entry::Turn { id: Key::of_id(payload.turn_id), model: payload.model.into() })
            }
            ("response_item", _) => payload.into_item(bodies),
            ("event_msg", "token_count") | ("token_usage_record", _) => payload.last.map(|last| {
                Entry::Usage { last, total: payload.total, response: Key::of_id(payload.response_id) }
            }),
            ("compacted", _) => {
                payload.content.add_unseen(Estimate::opaque(RESTATED_HISTORY));
                Some(Entry::Compaction(Block::text(Kind::Summary, payload.content, bodies)))
            }
            ("event_msg", _) => None,
            _ => return Ok(Parsed::Foreign),
        };
    let Some(entry) = entry else { return Ok(Parsed::Idle) };
    Ok(Parsed::Line(Box::new(Line { time: parse_time(timestamp), entry })))
}
