//! Gathers each message's parts, and sends them as requests, results, prunings and compactions.

use std::collections::BTreeMap;

use crate::label::Label;
use compact_str::CompactString;
use weighbridge_record::Kind;

use super::line::{Info, Line, Session, Stamp, Tokens};
use super::part::{Part, Tool};
use crate::agent::{self, Reader};
use crate::block::{Block, Blocks};
use crate::circumstances::Circumstances;
use crate::event::{Event, Message, MessageNumber, Place, Purpose, SideRequest, WindowId};
use crate::key::Key;
use crate::response::Response;
use crate::sink::Events;
use crate::source::Source;
use crate::time::Time;

/// Reads one session after another.
#[derive(Default)]
pub struct OpenCodeReader {
    session: Session,
    window: Option<WindowId>,
    /// The message whose parts are coming.
    draft: Option<Draft>,
    /// The time of the latest message.
    time: Option<Time>,
    /// The model of the latest response.
    model: CompactString,
    /// The key of the latest message from the person.
    turn: Key,
    last_sent: Option<MessageNumber>,
    /// The messages so far, for a compaction to find its tail among.
    sent: Vec<Sent>,
    /// Where the tail starts that the coming summary leaves in the window.
    tail_start: Option<Key>,
    /// The calls whose results are yet to be pruned, by when that happened.
    prunings: BTreeMap<Time, Vec<Key>>,
}

struct Sent {
    id: Key,
    key: Key,
}

#[derive(Default)]
struct Draft {
    stamp: Stamp,
    info: Info,
    /// A message nearly always has one.
    steps: Vec<Step>,
}

/// What one request gave, and the results of its calls.
#[derive(Default)]
struct Step {
    blocks: Blocks,
    /// When the last of `blocks` was written.
    written: Option<Time>,
    results: Blocks,
    /// When the last of `results` came.
    answered: Option<Time>,
    /// Set once the request has ended.
    tokens: Option<Tokens>,
}

impl Draft {
    fn open_step(&mut self) -> &mut Step {
        if self.steps.last().is_none_or(|step| step.tokens.is_some()) {
            self.steps.push(Step::default());
        }
        let last = self.steps.len() - 1;
        &mut self.steps[last]
    }
}

impl Reader for OpenCodeReader {
    fn read(&mut self, line: agent::Line, source: &Source, events: &mut Events) {
        let Ok(line) = line.downcast::<Line>() else { return };
        match *line {
            Line::Session(session) => {
                self.finish(source, events);
                self.session = session;
            }
            Line::Message(stamp, info) => {
                self.send_draft(source, events);
                self.draft = Some(Draft { stamp, info, steps: Vec::new() });
            }
            Line::Part(stamp, part) => {
                if self.draft.as_ref().is_some_and(|draft| draft.stamp != stamp) {
                    self.send_draft(source, events);
                }
                self.add_part(stamp, part);
            }
        }
    }

    fn finish(&mut self, source: &Source, events: &mut Events) {
        self.send_draft(source, events);
        let OpenCodeReader { session, window, .. } = std::mem::take(self);
        let Some(window) = window else { return };
        if let Some(note) = session.title.filter(|_| session.id == session.main) {
            events.send(Event::Note { session: Key::of(&session.main), note });
        }
        events.send(Event::Close { window });
    }
}

impl OpenCodeReader {
    fn add_part(&mut self, stamp: Stamp, part: Part) {
        let draft = self.draft.get_or_insert_with(|| Draft { stamp, ..Draft::default() });
        match part {
            Part::Text { block, ended } => {
                let step = draft.open_step();
                step.blocks.push(block);
                step.written = step.written.max(ended);
            }
            Part::Tool(tool) => {
                let Tool { call, result, times } = *tool;
                if let Some(time) = times.pruned {
                    self.prunings.entry(time).or_default().push(Key::of(&call.id));
                }
                let step = draft.open_step();
                step.blocks.push(Block::Call(call));
                step.written = step.written.max(times.start);
                step.results.extend(result.map(Block::Result));
                step.answered = step.answered.max(times.end);
            }
            Part::StepFinish(tokens) => {
                draft.info.is_assistant = true;
                draft.open_step().tokens = Some(tokens);
            }
            Part::Compaction { tail_start } => self.tail_start = tail_start,
        }
    }

    fn place(&self, agent: &str) -> Place {
        let Session { id, main, directory, .. } = &self.session;
        let place = Place {
            agent: super::NAME,
            project: directory.clone(),
            session: main.clone(),
            ..Place::default()
        };
        if id == main { place } else { Place { subagent: id.clone(), subagent_type: agent.into(), ..place } }
    }

    /// A fork's copy of a message has a new id, so a message is known by its time and by the prompt of its turn.
    /// Time alone would not do: subagents that start together may share it.
    fn send_draft(&mut self, source: &Source, events: &mut Events) {
        let Some(Draft { stamp, info, mut steps }) = self.draft.take() else { return };
        let time = stamp.created.or(self.time).unwrap_or(source.modified);
        self.time = Some(time);
        let window = self.window.unwrap_or_else(|| events.open_fresh(self.place(&info.agent)));
        self.window = Some(window);
        while let Some(pruning) = self.prunings.first_entry().filter(|pruning| *pruning.key() <= time) {
            events.send(Event::Clearing { window, calls: pruning.remove() });
        }

        if !info.is_assistant {
            let blocks = steps.iter().flat_map(|step| &step.blocks);
            self.turn = blocks.fold(Key::of(super::NAME), |key, block| key.and_key(block.fingerprint()));
        }
        let key = self.turn.and_number(time as u64).and_number(info.is_assistant.into());
        if !info.model.is_empty() {
            self.model = info.model.clone();
        }
        // The message's own count repeats that of its last step.
        if steps.iter().all(|step| step.tokens.is_none()) && info.tokens.usage.billed() > 0 {
            steps.resize_with(1, Step::default);
            steps[0].tokens = Some(info.tokens);
        }
        let before = self.last_sent;
        for (number, step) in steps.into_iter().enumerate() {
            let at = Position { window, time, line: key, key: key.and_number(number as u64) };
            if info.is_summary {
                self.send_summary(step, &info, at, events);
            } else {
                self.send_step(step, &info, at, events);
            }
        }
        if info.is_failed && self.last_sent != before {
            events.send(Event::Rewind { window, after: before });
            self.last_sent = before;
        }
        self.sent.push(Sent { id: stamp.id, key });
    }

    fn send_step(&mut self, mut step: Step, info: &Info, at: Position, events: &mut Events) {
        if info.is_assistant {
            relabel(&mut step.blocks, Kind::Reply);
        }
        let effort = Label::of(if info.variant == "default" { "" } else { &info.variant });
        let tokens = step.tokens.unwrap_or_default();
        let response = info.is_assistant.then(|| {
            Box::new(Response {
                key: at.request(tokens),
                model: self.model.clone(),
                usage: tokens.usage,
                thinking_tokens: tokens.reasoning,
                is_final: true,
                circumstances: Circumstances { effort, ..Circumstances::default() },
                ..Response::default()
            })
        });
        let folder = Label::of(&info.folder);
        let time = step.written.unwrap_or(at.time);
        let message = Message { time, folder, response, ..at.message(step.blocks) };
        self.last_sent = Some(events.message(at.window, message));
        if !step.results.is_empty() {
            let time = step.answered.unwrap_or(time);
            let message = Message { time, folder, key: at.key.and("results"), ..at.message(step.results) };
            self.last_sent = Some(events.message(at.window, message));
        }
    }

    /// The request for a summary has a prompt of its own, so it is billed apart from the window.
    fn send_summary(&mut self, mut step: Step, info: &Info, at: Position, events: &mut Events) {
        let time = step.written.or(info.completed).unwrap_or(at.time);
        if let Some(tokens) = step.tokens {
            events.send(Event::SideRequest(SideRequest {
                key: at.request(tokens).aside(),
                place: self.place(""),
                sent: at.time,
                time,
                model: self.model.clone(),
                usage: tokens.usage,
                purpose: Purpose::Compaction,
            }));
        }
        if !info.is_finished || info.is_failed {
            return;
        }
        let tail_start = self.tail_start.take();
        let tail = self.sent.iter().skip_while(|sent| Some(sent.id) != tail_start);
        let preserved = tail.map(|sent| sent.key).collect();
        events.send(Event::Compaction { window: at.window, key: Some(at.key.and("compaction")), preserved });
        step.blocks.retain(|block| matches!(block, Block::Text { kind: Kind::Prompt, .. }));
        relabel(&mut step.blocks, Kind::Summary);
        self.last_sent = Some(events.message(at.window, Message { time, ..at.message(step.blocks) }));
    }
}

/// Where a step stands.
#[derive(Clone, Copy)]
struct Position {
    window: WindowId,
    /// When its message was created.
    time: Time,
    /// Its message's key.
    line: Key,
    /// Its own key.
    key: Key,
}

impl Position {
    fn message(self, blocks: Blocks) -> Message {
        let Position { time, key, line, .. } = self;
        Message { time, key, line, folder: None, branch: None, response: None, blocks }
    }

    fn request(self, tokens: Tokens) -> Key {
        let usage = tokens.usage;
        [usage.input, usage.cache_read, usage.cache_write, usage.output]
            .into_iter()
            .fold(self.key, Key::and_number)
    }
}

/// Gives plain text the kind that its author calls for.
fn relabel(blocks: &mut Blocks, new_kind: Kind) {
    for block in blocks {
        if let Block::Text { kind: kind @ Kind::Prompt, .. } = block {
            *kind = new_kind;
        }
    }
}
