//! One context window of a session: puts each response together with its usage.

use compact_str::CompactString;

use super::usage::Bill;
use crate::block::Block;
use crate::circumstances::Circumstances;
use crate::event::{Event, Message, Place, Purpose, SideRequest, WindowId};
use crate::key::Key;
use crate::label::Label;
use crate::response::Response;
use crate::sink::Events;
use crate::time::Time;

/// A response has far fewer messages than this.
const MAX_HELD: usize = 500;

/// The main thread, or a subagent.
pub struct Thread {
    /// Its window.
    pub window: WindowId,
    /// Whose window it is.
    pub place: Place,
    /// The model that was last named. It stands for that of a response with no usage.
    pub model: CompactString,
    /// The events of the latest response. They are held, since its usage is an event of its own.
    held: Held,
    /// The messages that have come since a running compaction began. Its summary does not replace them.
    since_compaction_began: Option<Vec<Key>>,
    /// The running compaction has had a usage record, so its last event only repeats the counts.
    is_compaction_billed: bool,
}

#[derive(Default)]
struct Held {
    response_id: Option<Key>,
    /// A message with no blocks, for the event that states the usage.
    billed: Option<Message>,
    messages: Vec<Message>,
}

impl Thread {
    /// Opens a window for `place`.
    pub fn open(place: Place, events: &mut Events) -> Self {
        Thread {
            window: events.open_fresh(place.clone()),
            place,
            model: CompactString::default(),
            held: Held::default(),
            since_compaction_began: None,
            is_compaction_billed: false,
        }
    }

    /// Takes what the model was given.
    pub fn input(&mut self, message: Message, events: &mut Events) {
        self.release(events);
        self.send(message, events);
    }

    /// Takes a part of a response.
    pub fn output(&mut self, message: Message, response_id: Option<Key>, events: &mut Events) {
        if self.is_another_response(response_id) || self.held.messages.len() >= MAX_HELD {
            self.release(events);
        }
        self.held.response_id = response_id.or(self.held.response_id);
        self.held.messages.push(message);
    }

    /// Takes a request's usage. `event` is a message with no blocks, for the event that states it.
    pub fn bill(&mut self, bill: Bill, mut event: Message, events: &mut Events) {
        if let Some(purpose) = bill.side_purpose(!self.place.subagent.is_empty()) {
            self.is_compaction_billed |= purpose == Purpose::Compaction;
            return self.bill_apart(bill, purpose, &event, events);
        }
        // Usage comes before its response, so it is that of the held one only if their ids say so.
        let is_of_held = bill.response_id.is_some() && bill.response_id == self.held.response_id;
        if self.held.billed.is_some() || !is_of_held {
            self.release(events);
        }
        let circumstances = Circumstances {
            branch: event.branch,
            effort: Label::of(&bill.effort),
            cache_seconds: bill.cache_seconds,
            ..Circumstances::default()
        };
        event.response = Some(Box::new(Response {
            key: event.key,
            model: self.model_of(&bill),
            usage: bill.usage,
            thinking_tokens: bill.reasoning.min(bill.usage.output),
            is_final: true,
            circumstances,
            ..Response::default()
        }));
        self.held.response_id = bill.response_id;
        self.held.billed = Some(event);
    }

    /// A compaction begins.
    pub fn begin_compaction(&mut self, events: &mut Events) {
        self.release(events);
        self.since_compaction_began = Some(Vec::new());
        self.is_compaction_billed = false;
    }

    /// A compaction ends, at `event`. Even one that failed may have been billed.
    pub fn end_compaction(
        &mut self,
        summary: Option<Block>,
        bill: Option<Bill>,
        event: Message,
        events: &mut Events,
    ) {
        self.release(events);
        let preserved = self.since_compaction_began.take().unwrap_or_default();
        let is_billed = std::mem::take(&mut self.is_compaction_billed);
        if let Some(bill) = bill.filter(|_| !is_billed) {
            self.bill_apart(bill, Purpose::Compaction, &event, events);
        }
        let Some(summary) = summary else { return };
        events.send(Event::Compaction { window: self.window, key: Some(event.key), preserved });
        self.send(Message { blocks: [summary].into(), ..event }, events);
    }

    /// Sends the held response.
    pub fn release(&mut self, events: &mut Events) {
        let Held { billed, messages, .. } = std::mem::take(&mut self.held);
        let Some(first) = messages.first() else {
            // A request that left no content was billed all the same.
            return billed.into_iter().for_each(|event| self.send(event, events));
        };
        let response = billed.and_then(|event| event.response).unwrap_or_else(|| {
            events.note_missing_usage();
            let circumstances = Circumstances { branch: first.branch, ..Circumstances::default() };
            Box::new(Response {
                key: first.key,
                model: self.model.clone(),
                circumstances,
                ..Response::default()
            })
        });
        for message in messages {
            self.send(Message { response: Some(response.clone()), ..message }, events);
        }
    }

    /// Sends what is held, and closes the window.
    pub fn close(mut self, events: &mut Events) {
        self.release(events);
        events.send(Event::Close { window: self.window });
    }

    fn is_another_response(&self, response_id: Option<Key>) -> bool {
        response_id.zip(self.held.response_id).is_some_and(|(this, held)| this != held)
    }

    fn model_of(&self, bill: &Bill) -> CompactString {
        if bill.model.is_empty() { self.model.clone() } else { bill.model.clone() }
    }

    fn bill_apart(&self, bill: Bill, purpose: Purpose, event: &Message, events: &mut Events) {
        events.send(Event::SideRequest(SideRequest {
            key: event.key.aside(),
            place: self.place.clone(),
            sent: (event.time - bill.duration as Time).max(0),
            time: event.time,
            model: self.model_of(&bill),
            usage: bill.usage,
            purpose,
        }));
    }

    fn send(&mut self, message: Message, events: &mut Events) {
        if let Some(keys) = &mut self.since_compaction_began {
            keys.push(message.line);
        }
        events.message(self.window, message);
    }
}
