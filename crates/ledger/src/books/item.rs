//! A record in the making.

use std::sync::Arc;

use compact_str::CompactString;
use weighbridge_record::{Kind, Usd, tools};
use weighbridge_transcripts::Label;
use weighbridge_transcripts::time::Time;
use weighbridge_transcripts::{Body, Call, EMPTY_WEIGHT, Key, Notice, Outcome, Place};

use super::files::Length;
use super::missing::Missing;
use crate::Entry;

/// An item that will cost no more, with its account.
pub type Finished = Entry<Box<Item>>;

/// All that is known of one thing that entered a window, apart from its size and cost.
pub struct Item {
    /// What sort of thing it is.
    pub kind: Kind,
    /// The same for every replay of it.
    pub key: Key,
    /// The record's id. If empty, a call goes by its own id, and anything else by its kind and key.
    pub id: String,
    /// How a compaction that preserves its message refers to it.
    pub(super) line: Key,
    /// When it was logged.
    pub time: Time,
    /// Whose window it entered.
    pub place: Arc<Place>,
    /// The key of the prompt that it serves. For a prompt that begins a turn, its own.
    pub turn: Option<Key>,
    /// The git branch on which it entered.
    pub branch: Option<Label>,
    /// On a session's first prompt, the session's title as a JSON string.
    pub title: Option<Box<str>>,
    /// What injected it. Empty for other kinds.
    pub source: CompactString,
    /// The tool whose definition it is. Empty for anything else.
    pub defines: CompactString,
    /// The input that a hook ran the call with, as JSON.
    pub updated_input: Option<Box<str>>,
    /// The text, or a call's result.
    pub body: Option<Body>,
    /// The tool and its input, if it is a call.
    pub call: Option<Call>,
    /// How a call without its result, or a result without its call, finds the other.
    pub(super) pairing: Key,
    /// Set if it is a result whose call has not been found.
    pub stray_result: Option<Box<Outcome>>,
    /// The call's result was an error.
    pub is_error: bool,
    /// What is known of the length of the file that the call read.
    pub length: Length,
    /// A hook denied the read because of the file's length.
    pub denied_by_hook: bool,
    /// Any hook, a permission rule or the user kept the call from running.
    pub denied: bool,
    /// It read a whole file, and another call of its response stands for their turn: the longest such read.
    pub shares_turn: bool,
    /// A later call in the window edited the file that it read.
    pub edited_later: bool,
    /// The same content was still in the window when it entered.
    pub repeat: bool,
    /// The size of the prompt whose response made the call. Zero if none was logged.
    pub context_tokens: u64,
    /// What one more request on that prompt would have cost.
    pub turn_usd: Option<Usd>,
    /// Cost that it caused, and that the transcript does not log.
    pub missing: Option<Missing>,
}

impl Item {
    /// An item with no content yet. It is boxed because entries are moved about.
    pub(super) fn new(kind: Kind, key: Key, time: Time, place: &Arc<Place>) -> Box<Self> {
        Box::new(Item {
            kind,
            key,
            id: String::new(),
            line: Key::default(),
            time,
            place: place.clone(),
            turn: None,
            branch: None,
            title: None,
            source: CompactString::default(),
            defines: CompactString::default(),
            updated_input: None,
            body: None,
            call: None,
            pairing: Key::default(),
            stray_result: None,
            is_error: false,
            length: Length::default(),
            denied_by_hook: false,
            denied: false,
            shares_turn: false,
            edited_later: false,
            repeat: false,
            context_tokens: 0,
            turn_usd: None,
            missing: None,
        })
    }

    /// Gives a call its result.
    pub(super) fn answer(&mut self, outcome: Outcome, length: Length) {
        self.denied_by_hook = matches!(outcome.shown.notice, Notice::Blocked { .. });
        let is_bash = self.call.as_ref().is_some_and(|call| call.tool == tools::BASH);
        self.denied = self.denied_by_hook || outcome.shown.is_denial || (is_bash && outcome.no_command_ran);
        self.is_error = outcome.is_error;
        self.body = Some(outcome.body);
        self.length = length;
    }

    /// Whether it is a call without its result, or a result without its call.
    pub(super) fn lacks_other_half(&self) -> bool {
        self.stray_result.is_some() || (self.call.is_some() && self.body.is_none())
    }

    /// Its text or result, with or without a call.
    pub fn text_or_result(&self) -> Option<&Body> {
        self.body.as_ref().or(self.stray_result.as_ref().map(|outcome| &outcome.body))
    }

    /// Roughly the bytes that it holds in this run.
    pub(super) fn bytes_held(&self) -> usize {
        let dropped = self.text_or_result().filter(|body| body.json.is_none()).map_or(0, |body| body.bytes);
        (self.weight() - u64::from(dropped)) as usize
    }

    /// Roughly the bytes that it holds when bodies are kept.
    pub(crate) fn weight(&self) -> u64 {
        let body = self.text_or_result().map_or(0, |body| u64::from(body.bytes));
        let input = self.call.as_ref().map_or(0, |call| call.input.len() as u64);
        EMPTY_WEIGHT + body + input
    }
}
