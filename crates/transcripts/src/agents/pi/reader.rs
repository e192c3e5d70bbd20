//! Turns a session's entries into events, as they come.

use std::sync::Arc;

use compact_str::CompactString;

use super::entry::{Change, Compaction, Entry};
use super::message::{Subagent, Turn};
use super::prompt::Prompt;
use super::tree::{Jump, Step, Tree, place_key};
use crate::agent::{Line, Reader};
use crate::event::{Event, Message, MessageNumber, Place, Purpose, SideRequest, WindowId};
use crate::key::{Key, Occurrences};
use crate::label::Label;
use crate::sink::Events;
use crate::source::Source;
use crate::time::Time;
use crate::usage::Usage;

/// Reads one session at a time.
#[derive(Default)]
pub struct PiReader {
    session: Option<Session>,
}

impl Reader for PiReader {
    fn read(&mut self, line: Line, source: &Source, events: &mut Events) {
        let Ok(entry) = line.downcast::<Entry>() else { return };
        let time = entry.time.unwrap_or(source.modified);
        if let Change::Header { session, project } = entry.change {
            // A stream may hold several sessions.
            self.finish(source, events);
            self.session = Some(Session::open(Place { session, project, ..Place::default() }, time, events));
            return;
        }
        let session = self.session.get_or_insert_with(|| {
            // The header is lost, but a file is named `TIME_SESSION.jsonl`.
            let name = weighbridge_cli::input::bare_name(&source.path).trim_end_matches(".jsonl");
            let session = name.split_once('_').map_or(name, |(_, id)| id).into();
            Session::open(Place { session, ..Place::default() }, time, events)
        });
        session.add(*entry, events);
    }

    fn finish(&mut self, _source: &Source, events: &mut Events) {
        if let Some(session) = self.session.take() {
            events.send(Event::Close { window: session.window });
        }
    }
}

/// The session that is being read.
struct Session {
    place: Place,
    window: WindowId,
    tree: Tree,
    /// The prompt that the window was last told of.
    stated_prompt: Arc<Prompt>,
    /// How many entries have come.
    entries: u64,
    occurrences: Occurrences,
    /// The time of the latest entry.
    time: Time,
    /// The latest model. A summary's or a tool's usage names none, and is taken to be this one's.
    model: CompactString,
    effort: Option<Label>,
}

/// How later events refer to a turn that has been sent.
struct Sent {
    key: Key,
    /// The last message that the window holds after it.
    last_message: Option<MessageNumber>,
}

/// A window, and the last message that it holds.
#[derive(Clone, Copy)]
struct End {
    window: WindowId,
    last_message: Option<MessageNumber>,
}

impl Session {
    fn open(mut place: Place, time: Time, events: &mut Events) -> Session {
        place.agent = super::NAME;
        Session {
            window: events.open_fresh(place.clone()),
            place,
            tree: Tree::default(),
            stated_prompt: Arc::default(),
            entries: 0,
            occurrences: Occurrences::default(),
            time,
            model: CompactString::default(),
            effort: None,
        }
    }

    fn add(&mut self, entry: Entry, events: &mut Events) {
        self.entries += 1;
        let id = entry.id.unwrap_or(place_key(self.entries));
        if self.tree.has(id) {
            return;
        }
        let jump = self.tree.go_to(entry.parent);
        self.follow(jump, events);
        self.time = entry.time.unwrap_or(self.time);
        let mut step = Step { id, last_message: self.tree.last_message(), ..Step::default() };
        match entry.change {
            Change::Turn(turn) => {
                self.time = entry.time.or(turn.made).unwrap_or(self.time);
                self.add_turn(turn, &mut step, events);
            }
            Change::Prompt(change) => self.tree.prompt = Arc::new(self.tree.prompt.with(&change)),
            Change::Compaction(compaction) => self.compact(compaction, &mut step, events),
            Change::BranchSummary { summary, usage } => {
                let key = self.add_turn(summary, &mut step, events);
                self.bill_aside(key, &self.model, usage, Purpose::Side, events);
            }
            Change::Usage { model, usage } => {
                let key = id.and_number(self.time as u64);
                self.bill_aside(
                    key,
                    if model.is_empty() { &self.model } else { &model },
                    usage,
                    Purpose::Side,
                    events,
                );
            }
            Change::Edit(target) => self.edit(target, &mut step, events),
            Change::Model(model) => self.model = model,
            Change::Effort(effort) => self.effort = Label::of(&effort),
            Change::Title(note) => events.send(Event::Note { session: Key::of(&self.place.session), note }),
            Change::Header { .. } | Change::Nothing => {}
        }
        self.tree.push(step);
    }

    fn follow(&mut self, jump: Jump, events: &mut Events) {
        match jump {
            Jump::None => {}
            Jump::Back(after) => events.send(Event::Rewind { window: self.window, after }),
            Jump::Elsewhere | Jump::Afresh => {
                let left = self.window;
                self.window = events.open(self.place.clone(), jump == Jump::Elsewhere, Vec::new());
                events.send(Event::Close { window: left });
                self.stated_prompt = Arc::default();
            }
        }
    }

    /// Sends a turn of the main thread, notes it in its `step`, and returns its key.
    fn add_turn(&mut self, mut turn: Turn, step: &mut Step, events: &mut Events) -> Key {
        if let Some(response) = &mut turn.response {
            self.model.clone_from(&response.model);
            let effort = &mut response.circumstances.effort;
            *effort = effort.or(self.effort);
            self.state_prompt(events);
        }
        step.call = turn.answers();
        let end = End { window: self.window, last_message: step.last_message };
        let sent = self.send(turn, self.time, end, events);
        step.line = Some(sent.key).filter(|_| sent.last_message != end.last_message);
        step.last_message = sent.last_message;
        sent.key
    }

    fn state_prompt(&mut self, events: &mut Events) {
        if Arc::ptr_eq(&self.stated_prompt, &self.tree.prompt) {
            return;
        }
        self.stated_prompt = self.tree.prompt.clone();
        if let Some(shape) = self.stated_prompt.shape() {
            events.send(Event::Shape { window: self.window, shape: Arc::new(shape) });
        }
    }

    /// Sends a turn to any window, after the work that its tool did.
    fn send(&mut self, mut turn: Turn, time: Time, end: End, events: &mut Events) -> Sent {
        let key = self.occurrences.identify(turn.fingerprint(time));
        for (number, subagent) in (0..).zip(std::mem::take(&mut turn.subagents)) {
            let place = Place {
                subagent: key.and_number(number).to_string(),
                started_by: turn.answers(),
                ..self.place.clone()
            };
            self.send_subagent(subagent, place, events);
        }
        self.bill_aside(key, &self.model, Usage { is_total: true, ..turn.tool_usage }, Purpose::Side, events);
        if let Some(response) = &mut turn.response {
            response.key = key;
        }
        let Turn { response, blocks, is_dropped, .. } = turn;
        let message = Message { time, key, line: key, folder: None, branch: None, response, blocks };
        let number = events.message(end.window, message);
        if is_dropped {
            events.send(Event::Rewind { window: end.window, after: end.last_message });
            return Sent { key, last_message: end.last_message };
        }
        Sent { key, last_message: Some(number) }
    }

    fn send_subagent(&mut self, subagent: Subagent, place: Place, events: &mut Events) {
        let window = events.open_fresh(Place { subagent_type: subagent.sort, ..place });
        let mut end = End { window, last_message: None };
        for turn in subagent.turns {
            let time = turn.made.unwrap_or(self.time);
            end.last_message = self.send(turn, time, end, events).last_message;
        }
        events.send(Event::Close { window });
    }

    fn compact(&mut self, compaction: Compaction, step: &mut Step, events: &mut Events) {
        let preserved = self.tree.compact(compaction.first_kept);
        events.send(Event::Compaction { window: self.window, key: None, preserved });
        if let Some(whole) = &compaction.prompt {
            self.tree.prompt = Arc::new(Prompt::default().with(whole));
        }
        let key = self.add_turn(compaction.summary, step, events);
        // The next summary replaces this one, whatever else stays.
        step.line = None;
        self.bill_aside(key, &self.model, compaction.usage, Purpose::Compaction, events);
    }

    /// Takes out a result, or the latest message. The ledger learns of any other loss from the next prompt's size.
    fn edit(&mut self, target: Key, step: &mut Step, events: &mut Events) {
        let Some(edited) = self.tree.step(target) else { return };
        if let Some(call) = edited.call {
            events.send(Event::Clearing { window: self.window, calls: vec![call] });
        } else if edited.line.is_some() && edited.last_message == step.last_message {
            step.last_message = self.tree.message_before(target);
            events.send(Event::Rewind { window: self.window, after: step.last_message });
        }
    }

    /// Sends a request that the entry with this `key` logs beside the conversation, if it was billed anything.
    fn bill_aside(&self, key: Key, model: &str, usage: Usage, purpose: Purpose, events: &mut Events) {
        if usage.billed() == 0 {
            return;
        }
        events.send(Event::SideRequest(SideRequest {
            key: key.aside(),
            place: self.place.clone(),
            sent: self.time,
            time: self.time,
            model: model.into(),
            usage,
            purpose,
        }));
    }
}
