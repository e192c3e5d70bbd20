//! What a reader makes of a transcript, and all that the ledger knows of it.

use std::sync::Arc;

use compact_str::CompactString;

use crate::block::Blocks;
use crate::key::Key;
use crate::label::Label;
use crate::note::SessionNote;
use crate::response::Response;
use crate::shape::{Definition, Shape};
use crate::time::Time;
use crate::totals::Totals;
use crate::usage::Usage;

/// One context window: a session's main thread, or a subagent. No two windows of a run share an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WindowId(pub u32);

/// A message's place among all the messages of a run. A rewind refers to a message by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MessageNumber(pub u64);

/// One thing that happened to a context window. Every window gets an `Open` first and a `Close` last.
pub enum Event {
    /// A window begins.
    Open {
        /// The new window.
        window: WindowId,
        /// Whose window it is.
        place: Place,
        /// The transcript goes on from history that it does not hold.
        continues: bool,
        /// Open windows that this one may be the sequel of, the likeliest first.
        ///
        /// A fork's file can start with a copy of its parent's lines, under the parent's ids, and then go on
        /// under its own. Only the ledger can tell a copy from an original, so it makes the choice.
        may_follow: Vec<WindowId>,
    },
    /// A new window starts with another's history, and its transcript has none of that.
    Inherit {
        /// The new window.
        window: WindowId,
        /// The key of the other window's id: its subagent's, or else its session's.
        parent: Key,
    },
    /// Later lines gave a window another session, project or subagent, or told more about it.
    Move {
        /// The window.
        window: WindowId,
        /// Whose window it is from here on.
        place: Place,
    },
    /// Content entered a window.
    Message {
        /// The window.
        window: WindowId,
        /// How a rewind refers to this message.
        number: MessageNumber,
        /// What entered.
        message: Message,
    },
    /// The responses that begin after this were asked for with this system prompt and these tools.
    ///
    /// It states the whole shape, and may repeat the last one. It holds across compactions.
    Shape {
        /// The window.
        window: WindowId,
        /// The measures of the system prompt and of each tool.
        shape: Arc<Shape>,
    },
    /// The definitions of deferred tools, which an earlier result has loaded.
    Loaded {
        /// The window.
        window: WindowId,
        /// Their measures.
        tools: Vec<Definition>,
    },
    /// A hook changed a call's input. The window still holds what the model wrote.
    Rewrite {
        /// The window.
        window: WindowId,
        /// The key of the call's id.
        call: Key,
        /// The input that ran, as compact JSON.
        input: Box<str>,
    },
    /// The agent replaced a window's history with a summary, which comes as the next message.
    Compaction {
        /// The window.
        window: WindowId,
        /// The marker's identity, if the agent may write the same marker again.
        key: Option<Key>,
        /// The messages that stay in the window, by their [`Message::line`].
        preserved: Vec<Key>,
    },
    /// The agent took some calls' results out of a window.
    Clearing {
        /// The window.
        window: WindowId,
        /// The keys of those calls' ids.
        calls: Vec<Key>,
    },
    /// The next message follows on from an earlier point, so what came after that may have left the window.
    Rewind {
        /// The window.
        window: WindowId,
        /// The last message that stays. `None` goes back to the window's start.
        after: Option<MessageNumber>,
    },
    /// The agent stated its own count of what a session was billed.
    Totals {
        /// The session's main window.
        window: WindowId,
        /// The count.
        totals: Totals,
    },
    /// The agent logged a request that belongs to no window.
    SideRequest(SideRequest),
    /// The transcript told something of a session as a whole. It comes before that session's windows close.
    Note {
        /// The key of the session's id.
        session: Key,
        /// What it told.
        note: SessionNote,
    },
    /// A plan's limit was hit after the window's latest response.
    LimitHit {
        /// The window.
        window: WindowId,
        /// When that was logged.
        time: Time,
    },
    /// Nothing more will happen to a window.
    Close {
        /// The window.
        window: WindowId,
    },
}

/// Whose window it is. A part that the transcript does not give is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    /// The agent's name, as `--agent` takes it.
    pub agent: &'static str,
    /// The folder that the session started in.
    pub project: String,
    /// The session's id. A subagent has its parent's.
    pub session: String,
    /// The subagent's id, or empty for a main thread.
    pub subagent: String,
    /// What sort of subagent it is, such as `Explore`.
    pub subagent_type: String,
    /// The key of the id of the call that started the subagent, if the transcript gives it.
    pub started_by: Option<Key>,
    /// Its lines have no dates, so their time is that of their file, or for a pipe that of the run.
    pub is_undated: bool,
    /// The key of the file that tells of it. A reader leaves this to be filled in when its event is sent.
    pub file: Key,
}

impl Place {
    /// Whether it is one of the subagents in which some versions of Claude Code compact.
    pub fn is_compacting(&self) -> bool {
        self.subagent.starts_with("acompact-")
    }
}

/// Blocks that entered a window together.
pub struct Message {
    /// When it was logged.
    pub time: Time,
    /// The same for every replay of this message, as far as its own id can tell.
    pub key: Key,
    /// How a compaction that preserves it refers to it.
    pub line: Key,
    /// The working folder at that moment, if the transcript gives it. Relative paths start there.
    pub folder: Option<Label>,
    /// The git branch at that moment, if the transcript gives it.
    pub branch: Option<Label>,
    /// Set if a model made it. One response can span several messages.
    pub response: Option<Box<Response>>,
    /// Its content.
    pub blocks: Blocks,
}

/// Why a request was made that leaves no response in a window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// To write a compaction's summary.
    Compaction,
    /// For anything else, such as a title.
    Side,
}

/// A request that the agent logged apart from every window.
pub struct SideRequest {
    /// The same for every copy of it.
    pub key: Key,
    /// The session that made it.
    pub place: Place,
    /// When it was sent.
    pub sent: Time,
    /// When its usage was logged.
    pub time: Time,
    /// The model's name, as it was logged.
    pub model: CompactString,
    /// What it was billed.
    pub usage: Usage,
    /// Why it was made.
    pub purpose: Purpose,
}
