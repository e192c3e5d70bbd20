//! What a reader makes of a transcript, and all that the ledger knows of it.

use std::sync::Arc;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use weighbridge_cli::run::Result;
use weighbridge_record::Usd;

use crate::block::Blocks;
use crate::circumstances::Circumstances;
use crate::key::Key;
use crate::note::SessionNote;
use crate::shape::{Definition, Shape};
use crate::time::Time;
use crate::usage::Usage;

/// One context window: a session's main thread, or a subagent. No two windows of a run share an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WindowId(pub u32);

/// A message's place among all the messages of a run. A rewind refers to a message by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MessageNumber(pub u64);

/// One thing that happened to a context window. Every window gets an `Open` first and a `Close` last.
#[expect(clippy::large_enum_variant, reason = "nearly every event is a message")]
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
    /// The [`Source::key`](crate::source::Source::key) of the file that tells of it. [`Events`] fills it in.
    pub file: Key,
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
    pub folder: Option<Arc<str>>,
    /// The git branch at that moment, if the transcript gives it.
    pub branch: Option<Arc<str>>,
    /// Set if a model made it. One response can span several messages.
    pub response: Option<Response>,
    /// Its content.
    pub blocks: Blocks,
}

/// A model's response, and what its request was billed.
#[derive(Clone, Default)]
pub struct Response {
    /// The provider's id, which need not be unique.
    pub id: String,
    /// The same for every line and replay of this response.
    pub key: Key,
    /// A second identity, where a replay may keep only one of the two.
    pub alias: Option<Key>,
    /// What tells this line from another request's, in a format whose `key` may not.
    pub marks: Option<LineMarks>,
    /// The model's name, as it was logged.
    pub model: CompactString,
    /// What the first pass over the window was billed.
    pub usage: Usage,
    /// Further passes of the same model over the same window, when the server ran tools.
    pub later_passes: Vec<Usage>,
    /// What was billed with it for no content of this window, such as an advisor's pass.
    pub asides: Vec<Aside>,
    /// The key of the provider's id for the request, if that is logged. A replay may have another.
    pub request_id: Option<Key>,
    /// The part of the output that was thinking. Zero if the transcript does not say.
    pub thinking_tokens: u64,
    /// False if the output count may be a placeholder.
    pub is_final: bool,
    /// The window whose [`Totals`] will include this response, in a log that has totals.
    pub totalled_in: Option<WindowId>,
    /// How and where its request was made.
    pub circumstances: Circumstances,
}

/// What a copy of one line of a response keeps of it.
#[derive(Clone, Copy)]
pub struct LineMarks {
    /// The id of the line that it is a copy of, or else its own.
    pub origin: Key,
    /// Its time and content, if it has a time of its own.
    pub stamp: Option<Key>,
    /// The id of the line before it.
    pub parent: Option<Key>,
    /// Its content, if that is one text for the person.
    pub reply: Option<Key>,
}

impl LineMarks {
    /// The marks of which a copy has at least one.
    pub fn own(self) -> impl Iterator<Item = Key> {
        std::iter::once(self.origin).chain(self.stamp)
    }
}

/// A pass that was billed with a response, and is no part of its own usage.
#[derive(Clone)]
pub struct Aside {
    /// The model that ran it.
    pub model: CompactString,
    /// What it was billed.
    pub usage: Usage,
    /// Why it ran.
    pub cause: AsideCause,
}

/// Why an [`Aside`] ran.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AsideCause {
    /// The response called its advisor.
    Advisor,
    /// A model began the response and declined to go on, so that another served it.
    Declined,
    /// The server compacted the window.
    Compaction,
    /// The log does not say, or not in a known word.
    Unknown,
}

impl Response {
    /// A response with a real prompt identifies its blocks even when a replay gives their lines new ids.
    pub fn witness(&self) -> Option<Key> {
        (self.usage.prompt() > 0).then_some(self.key)
    }

    /// The output tokens of all the model's own passes.
    pub fn output(&self) -> u64 {
        self.later_passes.iter().fold(self.usage.output, |sum, pass| sum + pass.output)
    }
}

/// An agent's own count of what it was billed. It is true where its lines' usage is zero or a placeholder.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    /// The same for every copy of this count.
    pub key: Key,
    /// When it was logged.
    pub time: Time,
    /// The running count, subagents and side requests included, by model.
    pub by_model: Vec<ModelTotal>,
    /// Where it was logged, which decides what it covers.
    pub form: TotalsForm,
}

/// One model's part of some [`Totals`].
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelTotal {
    /// The model's name, as the totals give it.
    pub model: CompactString,
    /// Its tokens and web searches.
    pub usage: Usage,
    /// False if the count does not say how long cache writes last. `usage` then has them all as short ones.
    pub tells_lifetimes: bool,
    /// What the agent says that `usage` cost, searches included. `None` unless it knew the model's price.
    #[serde(skip)]
    pub logged_usd: Option<Usd>,
}

/// The two places in which an agent logs [`Totals`].
#[derive(Clone, Serialize, Deserialize)]
pub enum TotalsForm {
    /// In a saved transcript. The count carries on across resumes, and a fork's starts from its parent's.
    Saved {
        /// When the count began. A session and all its forks have the same.
        started: Option<Time>,
        /// The time of the session's next line, if it went on.
        resumed: Option<Time>,
    },
    /// At the end of a turn in the log of a stream.
    Streamed(TurnTotals),
}

/// What a stream tells of the turn that some [`Totals`] end.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TurnTotals {
    /// What the main thread alone was billed in this turn.
    pub main_thread: Usage,
    /// What the count has gained since the process began or last stated it, if that is logged.
    pub since_last: Option<Vec<ModelTotal>>,
    /// The count may have started from that of an earlier process, which the log does not show.
    pub may_carry_on: bool,
    /// The turn had a subagent or a compaction, whose requests use the cache and may leave no line.
    pub may_hide_cached_requests: bool,
    /// The turn did nothing but compact the window.
    pub is_only_compaction: bool,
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

impl Default for TotalsForm {
    fn default() -> Self {
        TotalsForm::Saved { started: None, resumed: None }
    }
}

/// Where readers send their events. It numbers windows and messages.
pub struct Events<'a> {
    receive: &'a mut (dyn FnMut(Event) -> Result<()> + Send),
    /// The receiver's first error. No event is sent after it.
    outcome: Result<()>,
    /// A place without dates has been sent.
    any_undated: bool,
    /// A reader has met a response whose usage is not logged.
    any_missing_usage: bool,
    windows: u32,
    messages: u64,
    /// The key of the source that is being read.
    pub(crate) file: Key,
}

impl<'a> Events<'a> {
    /// Events that go to `receive`, one at a time.
    pub fn new(receive: &'a mut (dyn FnMut(Event) -> Result<()> + Send)) -> Self {
        Events {
            receive,
            outcome: Ok(()),
            any_undated: false,
            any_missing_usage: false,
            windows: 0,
            messages: 0,
            file: Key::default(),
        }
    }

    /// Sends any event but `Open` and `Message`, which have methods of their own.
    #[inline]
    pub fn send(&mut self, mut event: Event) {
        if let Event::Open { place, .. }
        | Event::Move { place, .. }
        | Event::SideRequest(SideRequest { place, .. }) = &mut event
        {
            self.any_undated |= place.is_undated;
            place.file = self.file;
        }
        if self.outcome.is_ok() {
            self.outcome = (self.receive)(event);
        }
    }

    /// Sends an [`Event::Open`], and returns the new window's id.
    pub fn open(&mut self, place: Place, continues: bool, may_follow: Vec<WindowId>) -> WindowId {
        self.windows += 1;
        let window = WindowId(self.windows);
        self.send(Event::Open { window, place, continues, may_follow });
        window
    }

    /// Sends an [`Event::Message`], and returns the message's number.
    #[inline]
    pub fn message(&mut self, window: WindowId, message: Message) -> MessageNumber {
        self.messages += 1;
        let number = MessageNumber(self.messages);
        self.send(Event::Message { window, number, message });
        number
    }

    /// Whether an undated place has been sent since this was last asked.
    pub fn take_undated(&mut self) -> bool {
        std::mem::take(&mut self.any_undated)
    }

    /// Notes that the source has a response whose usage is not logged, so that the user is told.
    pub fn note_missing_usage(&mut self) {
        self.any_missing_usage = true;
    }

    /// Whether that has been noted since this was last asked.
    pub fn take_missing_usage(&mut self) -> bool {
        std::mem::take(&mut self.any_missing_usage)
    }

    /// Takes the receiver's error, if it had one. Reading must stop then.
    pub fn take_outcome(&mut self) -> Result<()> {
        std::mem::replace(&mut self.outcome, Ok(()))
    }
}
