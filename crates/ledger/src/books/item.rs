//! A record in the making.

use std::sync::Arc;

use compact_str::CompactString;
use weighbridge_record::{Kind, Usd};
use weighbridge_transcripts::time::Time;
use weighbridge_transcripts::{Body, Call, Key, Notice, Outcome, Place};

use super::files::Length;
use crate::Entry;

/// An item that will cost no more, with its account.
pub type Finished = Entry<Box<Item>>;

pub struct Item {
    pub kind: Kind,
    pub key: Key,
    /// Empty if the id is the call's own, or else the kind and the key.
    pub id: String,
    pub line: Key,
    pub time: Time,
    pub place: Arc<Place>,
    pub source: CompactString,
    /// The text, or a call's result.
    pub body: Option<Body>,
    pub call: Option<Call>,
    /// How a call without its result, or a result without its call, finds the other.
    pub pairing: Key,
    pub stray_result: Option<Box<Outcome>>,
    pub is_error: bool,
    pub length: Length,
    pub shunt_blocked: bool,
    pub shares_turn: bool,
    pub edited_later: bool,
    pub repeat: bool,
    pub context_tokens: u64,
    pub turn_usd: Option<Usd>,
}

impl Item {
    pub fn new(kind: Kind, key: Key, time: Time, place: &Arc<Place>) -> Box<Self> {
        Box::new(Item {
            kind,
            key,
            id: String::new(),
            line: Key::default(),
            time,
            place: place.clone(),
            source: CompactString::default(),
            body: None,
            call: None,
            pairing: Key::default(),
            stray_result: None,
            is_error: false,
            length: Length::default(),
            shunt_blocked: false,
            shares_turn: false,
            edited_later: false,
            repeat: false,
            context_tokens: 0,
            turn_usd: None,
        })
    }

    pub fn answer(&mut self, outcome: Outcome, length: Length) {
        self.shunt_blocked = matches!(outcome.shown.notice, Notice::Blocked { .. });
        (self.is_error, self.body, self.length) = (outcome.is_error, Some(outcome.body), length);
    }

    /// Whether it is a call without its result, or a result without its call.
    pub fn lacks_other_half(&self) -> bool {
        self.stray_result.is_some() || self.call.is_some() && self.body.is_none()
    }

    /// Roughly the bytes that it holds when bodies are kept.
    pub fn weight(&self) -> u64 {
        let body = self.body.as_ref().or(self.stray_result.as_ref().map(|outcome| &outcome.body));
        500 + body.map_or(0, |body| body.bytes.into())
            + self.call.as_ref().map_or(0, |call| call.input.len() as u64)
    }
}
