//! The parts of a message, in one form for every agent: text, tool calls and their results.

use compact_str::CompactString;
use weighbridge_json::Counts;
use weighbridge_record::Kind;

use crate::content::estimate::{Estimate, Form};
use crate::content::evidence::ReadEvidence;
use crate::content::file_use::FileUse;
use crate::content::{Bodies, Body, Content, MeasuredResult, Subject, within_reach_of_jq};
use crate::key::Key;
use crate::shape::Loads;

/// An id this long is random. A shorter one, such as `search:0`, may come again in any turn or session.
pub const RANDOM_ID: usize = 20;

/// Roughly the bytes that it takes to hold a text or a call, beside its content.
pub const EMPTY_WEIGHT: u64 = 500;

/// Anthropic's call ids survive every kind of replay. Other providers' may be reused.
pub fn is_anthropics(call_id: &str) -> bool {
    call_id.starts_with("toolu_")
}

/// A message's blocks. They are large, and lie apart so that a message is quick to pass on.
pub type Blocks = Vec<Block>;

/// One part of a message.
pub enum Block {
    /// Anything that is neither a call nor a result.
    Text {
        /// What sort of text it is.
        kind: Kind,
        /// The text and its size.
        body: Body,
        /// What injected it, or empty.
        source: CompactString,
    },
    /// The model calls a tool.
    Call(Call),
    /// A tool answers.
    Result(Outcome),
}

/// The keys by which a replay of a block is known.
pub struct Identity {
    /// The first.
    pub key: Key,
    /// A second, where a replay may keep only one of the two.
    pub alias: Option<Key>,
}

impl Block {
    /// Text that `source` put into the window.
    pub fn injected(content: Content, source: &str, bodies: Bodies) -> Block {
        Block::Text { kind: Kind::Injected, body: content.finish(Form::Plain, bodies), source: source.into() }
    }

    /// A text block with no source.
    pub fn text(kind: Kind, content: Content, bodies: Bodies) -> Block {
        Block::Text { kind, body: content.finish(Form::Plain, bodies), source: CompactString::default() }
    }

    /// The keys by which a replay of this block is known. It is block `number` of its message.
    ///
    /// For example, the result of call `toolu_…` is known by that id alone, wherever it is replayed. A text is
    /// known by its message and position, and also, given a `witness` (its request), by what it says there.
    pub fn identity(&self, message: Key, number: usize, witness: Option<Key>) -> Identity {
        let by = |key| Identity { key, alias: None };
        match self {
            Block::Call(call) if is_anthropics(&call.id) && call.id.len() >= RANDOM_ID => {
                by(Key::of(&call.id))
            }
            // A gateway may number its calls `toolu_1`, `toolu_2` in every session.
            Block::Call(call) if is_anthropics(&call.id) => {
                by(witness.unwrap_or_default().and_key(self.fingerprint()))
            }
            Block::Result(result) if is_anthropics(&result.call_id) => {
                by(Key::of(&result.call_id).and("result"))
            }
            _ => Identity {
                key: message.and_number(number as u64),
                alias: witness.map(|request| request.and_key(self.fingerprint())),
            },
        }
    }

    /// Roughly the bytes that it takes to hold when bodies are kept.
    pub fn weight(&self) -> u64 {
        match self {
            Block::Text { body, .. } => EMPTY_WEIGHT + u64::from(body.bytes),
            Block::Call(call) => EMPTY_WEIGHT + call.input.len() as u64,
            Block::Result(outcome) => outcome.body.bytes.into(),
        }
    }

    /// A hash of what the block says, wherever it stands.
    pub fn fingerprint(&self) -> Key {
        match self {
            Block::Text { kind, body, .. } => body.fingerprint.and(kind.name()),
            Block::Call(call) => Key::of(&call.id).and(&call.tool).and(&call.input),
            Block::Result(outcome) => outcome.body.fingerprint.and(&outcome.call_id),
        }
    }
}

/// The model's call of a tool.
pub struct Call {
    /// The id that its result refers to.
    pub id: String,
    /// The tool's name, or `unknown`.
    pub tool: CompactString,
    /// The arguments, as compact JSON.
    pub input: Box<str>,
    /// The characters in the arguments.
    pub chars: u64,
    /// The call's estimated tokens.
    pub estimate: Estimate,
    /// What it does to a file.
    pub file: FileUse,
}

impl Call {
    /// `input` is compact JSON.
    pub fn new(id: &str, tool: &str, input: &str) -> Self {
        let counts = Counts::of_source(input);
        Call {
            id: id.into(),
            tool: if tool.is_empty() { "unknown" } else { tool }.into(),
            input: within_reach_of_jq(input),
            chars: counts.chars.into(),
            estimate: Estimate::text(&counts, Form::Call),
            file: FileUse::of(tool, input),
        }
    }
}

/// A tool's result.
pub struct Outcome {
    /// The id of the call that it answers.
    pub call_id: String,
    /// The call failed or was denied.
    pub is_error: bool,
    /// The result's text and size.
    pub body: Body,
    /// What the text shows about a file that was read.
    pub shown: ReadEvidence,
    /// If the call was a shell command, it never started. That is the only sign of a hook's denial in the
    /// versions of Claude Code that pass on the hook's own words.
    pub no_command_ran: bool,
    /// The deferred tools that it loads, if any.
    pub loads: Option<Box<Loads>>,
}

impl Outcome {
    /// Measures `content` as the result of a call.
    pub fn new(call_id: &str, content: Content, is_error: bool, bodies: Bodies) -> Self {
        let MeasuredResult { body, shown } = content.finish_result(is_error, bodies);
        Outcome { call_id: call_id.into(), is_error, body, shown, no_command_ran: false, loads: None }
    }

    /// Notes that the result loads these deferred tools, and adds a rough size for them.
    pub fn load(&mut self, tools: Vec<CompactString>) {
        if !tools.is_empty() {
            let loads = Loads { tools, rest: self.body.estimate };
            self.body.subject = loads.server().map(|server| Box::new(Subject::LoadedServer(server.into())));
            self.body.estimate = loads.estimate(|_| None);
            self.loads = Some(Box::new(loads));
        }
    }
}
