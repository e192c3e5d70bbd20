//! One line of a rollout: `{timestamp, type, payload}`.

use crate::label::Label;
use compact_str::CompactString;
use weighbridge_json::{Result, Scanner, Str, quote};
use weighbridge_record::Kind;

use super::item::{as_object, tool_name, tool_result};
use super::limits::Allowance;
use super::payload::Payload;
use super::script::Command;
use super::usage::Count;
use crate::agent::Parsed;
use crate::block::{Block, Call, Outcome};
use crate::circumstances::Circumstances;
use crate::content::estimate::{Estimate, Form};
use crate::content::{Bodies, Content};
use crate::event::Place;
use crate::key::Key;
use crate::note::{SessionNote, TitleAuthor};
use crate::shape::{Definition, Shape};
use crate::time::{Time, parse_time};
use crate::usage::ServiceTier;

/// User-role text that the agent wrote, not the person.
const INJECTED: [&str; 8] = [
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md",
    "<turn_aborted>",
    "<subagent_notification>",
    "<recommended_plugins>",
    "<skill>",
    "<user_shell_command>",
];
/// A rough size for the history that a compaction restates, partly encrypted.
const RESTATED_HISTORY: u32 = 8000;

/// A line that bears on the context window or its bill.
pub struct Line {
    /// When it was logged.
    pub time: Option<Time>,
    /// How much of the plan is left, if it tells.
    pub allowance: Option<Allowance>,
    /// What else it says.
    pub entry: Option<Entry>,
}

/// What a line says.
pub enum Entry {
    /// A session begins, or its replay does.
    Session(Session),
    /// A turn begins.
    Turn {
        /// The turn's id.
        id: Option<Key>,
        /// What it runs with.
        settings: Settings,
    },
    /// The thread's settings were stated.
    Settings(Settings),
    /// The system prompt was stated, as a message.
    System(Estimate),
    /// Requests carry these tools too.
    Tools(Vec<Definition>),
    /// The model made this.
    Output(Block),
    /// The model was given this.
    Input(Block),
    /// A command has ended.
    Command(Command),
    /// The model was given what a script printed.
    ScriptResult {
        /// All of it, as one result.
        whole: Outcome,
        /// The JSON that it was read from.
        output: Box<str>,
    },
    /// What the latest request was billed.
    Usage {
        /// The counts.
        count: Count,
        /// The part of the request's output that was reasoning.
        reasoning: u64,
        /// What served it, where the line says so.
        settings: Settings,
    },
    /// History was replaced with this summary.
    Compaction(Block),
    /// The user took back so many turns.
    Rollback(usize),
    /// A thread was named.
    Named {
        /// The key of its id.
        thread: Option<Key>,
        /// Its title.
        note: SessionNote,
    },
}

/// A `session_meta` line.
pub struct Session {
    /// The session's id.
    pub id: Key,
    /// Where its history starts.
    pub origin: Origin,
    /// Whose window it is.
    pub place: Place,
    /// Its system prompt, and the tools that its host added.
    pub shape: Shape,
    /// Its branch and entrypoint. Codex logs them only here.
    pub circumstances: Circumstances,
}

/// Where a session's history starts.
#[derive(Clone, Copy)]
pub enum Origin {
    /// With its own first line.
    Fresh,
    /// With this session's, which its file repeats.
    Replays(Key),
    /// With this session's, which its file only refers to.
    Inherits(Key),
}

/// What a request runs with.
#[derive(Clone, Default)]
pub struct Settings {
    /// The model's name, or empty.
    pub model: CompactString,
    /// The service tier, if the line states one.
    pub tier: Option<ServiceTier>,
    /// The reasoning effort, if the line states one.
    pub effort: Option<Label>,
}

impl Settings {
    /// Takes over what `newer` states.
    pub fn update(&mut self, newer: Settings) {
        if !newer.model.is_empty() {
            self.model = newer.model;
        }
        self.tier = newer.tier.or(self.tier);
        self.effort = newer.effort.or(self.effort);
    }
}

impl Payload<'_> {
    fn settings(&self) -> Settings {
        Settings { model: self.model.into(), tier: self.service_tier, effort: self.circumstances.effort }
    }

    fn into_session(mut self) -> Entry {
        self.place.agent = super::NAME;
        if self.is_subagent {
            self.place.subagent = self.id.into();
        }
        if !self.is_subagent || self.place.session.is_empty() {
            self.place.session = self.id.into();
        }
        let mut shape = Shape { tools: self.definitions(), ..Shape::default() };
        if let Some(text) = self.base_instructions {
            shape.add_system(text);
        }
        let origin = match Key::of_id(self.history_base) {
            Some(base) => Origin::Inherits(base),
            None => Key::of_id(self.forked_from).map_or(Origin::Fresh, Origin::Replays),
        };
        let circumstances = self.circumstances;
        Entry::Session(Session { id: Key::of(self.id), origin, place: self.place, shape, circumstances })
    }

    fn into_item(self, bodies: Bodies) -> Option<Entry> {
        let call = |id, name: &str| {
            let input = as_object(self.input.as_deref().unwrap_or("{}"), self.kind);
            Entry::Output(Block::Call(Call::new(id, name, &input)))
        };
        Some(match self.kind {
            "message" => self.into_message(bodies),
            "agent_message" => {
                let body = self.content.finish(Form::Plain, bodies);
                Entry::Input(Block::Text { kind: Kind::Injected, body, source: self.kind.into() })
            }
            "additional_tools" => Entry::Tools(self.definitions()),
            "reasoning" => Entry::Output(Block::text(Kind::Thinking, self.content, bodies)),
            "function_call" | "custom_tool_call" => call(self.call_id, &tool_name(self.namespace, self.name)),
            "local_shell_call" => call(self.call_id, "local_shell"),
            "tool_search_call" => call(self.call_id, "tool_search"),
            "web_search_call" => call(if self.id.is_empty() { "web_search" } else { self.id }, "web_search"),
            "tool_search_output" => {
                let definitions = quote(self.tools);
                let content = Content::of(Str::of(&definitions));
                Entry::Input(Block::Result(Outcome::new(self.call_id, content, false, bodies)))
            }
            kind if kind.ends_with("_call_output") => {
                let is_scripts = self.content.escaped().starts_with("Script ");
                let whole = tool_result(self.call_id, self.content, bodies);
                if is_scripts {
                    Entry::ScriptResult { whole, output: self.content_json.into() }
                } else {
                    Entry::Input(Block::Result(whole))
                }
            }
            _ => return None,
        })
    }

    fn into_message(self, bodies: Bodies) -> Entry {
        if self.role == "assistant" {
            return Entry::Output(Block::text(Kind::Reply, self.content, bodies));
        }
        if self.content_kinds == ["model.base_instructions"] {
            return Entry::System(self.content.finish(Form::Plain, Bodies::Drop).estimate);
        }
        let may_be_users = |kind: &&str| kind.starts_with("user.") || *kind == "unknown";
        let is_prompt = self.role == "user"
            && (self.content_kinds.is_empty() || self.content_kinds.iter().any(may_be_users))
            && !INJECTED.iter().any(|tag| self.content.escaped().starts_with(tag));
        Entry::Input(Block::text(if is_prompt { Kind::Prompt } else { Kind::Injected }, self.content, bodies))
    }

    fn into_event(self, bodies: Bodies) -> Option<Entry> {
        match self.kind {
            "thread_settings_applied" => Some(Entry::Settings(self.settings())),
            "token_count" if self.last.is_some() || self.total.is_some() => {
                let count = Count::Event { last: self.last, total: self.total };
                Some(Entry::Usage { count, reasoning: self.reasoning, settings: self.settings() })
            }
            "item_completed" => self.command.finish(self.started_at).map(Entry::Command),
            "thread_name_updated" => {
                let note = SessionNote::title(self.thread_name?, TitleAuthor::Agent, bodies)?;
                Some(Entry::Named { thread: Key::of_id(self.thread_id), note })
            }
            "thread_rolled_back" => Some(Entry::Rollback(self.num_turns as usize)),
            _ => None,
        }
    }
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
    let allowance = payload.allowance;
    let entry = match (kind, payload.kind) {
        ("session_meta", _) => Some(payload.into_session()),
        ("turn_context", _) | ("event_msg", "task_started") => {
            Some(Entry::Turn { id: Key::of_id(payload.turn_id), settings: payload.settings() })
        }
        ("response_item", _) => payload.into_item(bodies),
        ("event_msg", _) => payload.into_event(bodies),
        ("token_usage_record", _) => payload.last.map(|usage| {
            let count = Count::Record { usage, response: Key::of_id(payload.response_id) };
            Entry::Usage { count, reasoning: payload.reasoning, settings: payload.settings() }
        }),
        ("compacted", _) => {
            payload.content.add_unseen(Estimate::opaque(RESTATED_HISTORY));
            Some(Entry::Compaction(Block::text(Kind::Summary, payload.content, bodies)))
        }
        ("world_state", _) => None,
        _ => return Ok(Parsed::Foreign),
    };
    if entry.is_none() && allowance.is_none() {
        return Ok(Parsed::Idle);
    }
    Ok(Parsed::Line(Box::new(Line { time: parse_time(timestamp), allowance, entry })))
}
