//! One line of a Claude Code transcript.

use std::sync::Arc;

use crate::label::Label;
use weighbridge_record::Kind;

use super::blocks::SHELL_INPUT;
use crate::block::{Block, Blocks};
use crate::key::Key;
use crate::response::Response;
use crate::shape::{Definition, Shape};
use crate::time::Time;
use crate::totals::Totals;

/// A line that is not context, but that a later line may name as its parent.
pub struct Link {
    /// Its own id.
    pub uuid: Key,
    /// The id of the line before it.
    pub parent: Key,
    /// The system prompt and tools, if the line is a snapshot of them.
    pub snapshot: Option<Arc<Shape>>,
}

/// A line that does something to a context window.
pub struct Line {
    /// Its own id.
    pub uuid: Option<Key>,
    /// The id of the line that this is a copy of, or else its own.
    pub origin: Option<Key>,
    /// Stands in for a missing id.
    pub fingerprint: Key,
    /// The id of the line that it follows on from.
    pub parent: Option<Key>,
    /// When it was logged.
    pub time: Option<Time>,
    /// Neither it nor a line near it has a time, as the reader has found.
    pub is_undated: bool,
    /// The session's id.
    pub session: Option<Label>,
    /// The working folder.
    pub cwd: Option<Label>,
    /// The git branch.
    pub branch: Option<Label>,
    /// It says that a plan's limit was hit.
    pub tells_of_limit: bool,
    /// It belongs to a subagent.
    pub is_sidechain: bool,
    /// It comes from stream-json, and not from a saved transcript.
    pub is_streamed: bool,
    /// The subagent's id, or in stream-json that of the call that started it.
    pub subagent: Option<Label>,
    /// What sort of subagent that is.
    pub subagent_type: Option<Label>,
    /// The id of the `api-request` line that a response answers.
    pub request: Option<Key>,
    /// That request's shape, once the reader has looked it up.
    pub shape: Option<Arc<Shape>>,
    /// What it does.
    pub entry: Entry,
}

/// What a line does to its window.
pub enum Entry {
    /// Content entered it.
    Message {
        /// Set if a model made it.
        response: Option<Box<Response>>,
        /// Its content.
        blocks: Blocks,
    },
    /// History was replaced with a summary, except for the lines with these ids.
    Compaction(Vec<Key>),
    /// The results of the calls with these ids were taken out.
    ClearedResults(Vec<Key>),
    /// The definitions of these deferred tools were loaded.
    Loaded(Vec<Definition>),
    /// A hook changed a call's input.
    Rewrite {
        /// The key of the call's id.
        call: Key,
        /// The input that ran, as compact JSON.
        input: Box<str>,
    },
    /// A stream's session began.
    Start {
        /// Its totals are known not to include those of an earlier process.
        counts_from_zero: bool,
    },
    /// Claude Code's own count of what the session was billed.
    Totals(Totals),
}

impl Line {
    /// A turn that the person began. Only these can rewind: parallel calls fork the chain all the time.
    pub fn is_prompt(&self) -> bool {
        let Entry::Message { response: None, blocks } = &self.entry else { return false };
        let has_prompt = blocks.iter().any(|block| match block {
            // A prompt with a source was queued, and enters in the middle of a turn.
            Block::Text { kind: Kind::Prompt, source, .. } => source.is_empty(),
            Block::Text { source, .. } => source == SHELL_INPUT,
            _ => false,
        });
        has_prompt && !blocks.iter().any(|block| matches!(block, Block::Result(_)))
    }
}
