//! What every agent's module makes of its transcripts, and all that the rest of pair knows of them.

use compact_str::CompactString;
use weighbridge_json::Counts;
use weighbridge_record::Kind;

use crate::content::estimate::{Estimate, Form};
use crate::content::evidence::Shown;
use crate::content::file_use::FileUse;
use crate::content::{Bodies, Body, Content, within_reach_of_jq};
use crate::key::Key;

/// An id this long is random. A shorter one, such as `search:0`, may come again in any turn or session.
pub const RANDOM_ID: usize = 20;

/// Anthropic's call ids survive every kind of replay. Other providers' may be reused.
pub fn is_anthropics(call_id: &str) -> bool {
    call_id.starts_with("toolu_")
}

/// Nearly every line has one block.
pub type Blocks = smallvec::SmallVec<[Block; 1]>;

pub enum Block {
    /// `source` says what injected it.
    Text {
        kind: Kind,
        body: Body,
        source: CompactString,
    },
    Call(Call),
    Result(Outcome),
}

impl Block {
    pub fn text(kind: Kind, content: Content, bodies: Bodies) -> Block {
        Block::Text { kind, body: content.finish(Form::Plain, bodies), source: CompactString::default() }
    }

    /// The keys by which a replay of this block is known. It is block `number` of its message.
    pub fn identity(&self, message: Key, number: usize, witness: Option<Key>) -> (Key, Option<Key>) {
        match self {
            Block::Call(call) if is_anthropics(&call.id) && call.id.len() >= RANDOM_ID => {
                (Key::of(&call.id), None)
            }
            Block::Call(call) if is_anthropics(&call.id) => (self.fingerprint(), None),
            Block::Result(result) if is_anthropics(&result.call_id) => {
                (Key::of(&result.call_id).and("result"), None)
            }
            _ => (
                message.and_number(number as u64),
                witness.map(|request| request.and_key(self.fingerprint())),
            ),
        }
    }

    /// Roughly the bytes that it takes to hold when bodies are kept.
    pub fn weight(&self) -> u64 {
        match self {
            Block::Text { body, .. } => 500 + u64::from(body.bytes),
            Block::Call(call) => 500 + call.input.len() as u64,
            Block::Result(outcome) => outcome.body.bytes.into(),
        }
    }

    pub fn fingerprint(&self) -> Key {
        match self {
            Block::Text { kind, body, .. } => body.fingerprint.and(kind.name()),
            Block::Call(call) => Key::of(&call.id).and(&call.tool).and(&call.input),
            Block::Result(outcome) => outcome.body.fingerprint.and(&outcome.call_id),
        }
    }
}

pub struct Call {
    pub id: String,
    pub tool: CompactString,
    pub input: Box<str>,
    pub chars: u64,
    pub estimate: Estimate,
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

pub struct Outcome {
    pub call_id: String,
    pub is_error: bool,
    pub body: Body,
    pub shown: Shown,
}

impl Outcome {
    pub fn new(call_id: &str, content: Content, is_error: bool, bodies: Bodies) -> Self {
        let (body, shown) = content.finish_result(is_error, bodies);
        Outcome { call_id: call_id.into(), is_error, body, shown }
    }
}
