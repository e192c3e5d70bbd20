//! Gives a rollout's lines their identities, and each response its usage.

use std::sync::Arc;

use foldhash::HashMap;
use weighbridge_record::Kind;

use super::limits::Allowance;
use super::line::{Entry, Line, Origin, Session, Settings};
use super::script::Script;
use super::usage::{Bill, Count, Meter, Position, key_with_counts};
use crate::agent::{self, Reader};
use crate::block::{Block, Outcome};
use crate::circumstances::Circumstances;
use crate::event::{Event, Message, MessageNumber, Place, Purpose, SideRequest, WindowId};
use crate::key::{Key, Occurrences};
use crate::response::Response;
use crate::shape::Shape;
use crate::sink::Events;
use crate::source::Source;
use crate::time::Time;

/// A response has far fewer blocks. More than this means that usage is not being logged.
const MAX_HELD: usize = 500;

/// Deeper chains of forks than this are loops.
const MAX_GENERATIONS: usize = 1000;

/// Which session each fork came from. It outlasts a file, since a fork's parent is in another.
#[derive(Default)]
struct Forks {
    /// Only of the forks that replay.
    parents: HashMap<Key, Key>,
    /// Each session's latest shape with tools. A fork that replays nothing goes on with its parent's.
    shapes: HashMap<Key, Arc<Shape>>,
}

impl Forks {
    /// `session`, then the one it was forked from, and so on.
    fn ancestry(&self, session: Key) -> impl Iterator<Item = Key> {
        std::iter::successors(Some(session), |child| self.parents.get(child).copied()).take(MAX_GENERATIONS)
    }
}

/// Reads the rollouts of a run, and remembers how they are related.
#[derive(Default)]
pub struct CodexReader {
    forks: Forks,
    rollout: Option<Rollout>,
}

impl Reader for CodexReader {
    fn read(&mut self, line: agent::Line, source: &Source, events: &mut Events) {
        let Ok(line) = line.downcast::<Line>() else { return };
        let rollout =
            self.rollout.get_or_insert_with(|| Rollout { time: source.modified, ..Rollout::default() });
        rollout.feed(*line, &mut self.forks, events);
    }

    fn finish(&mut self, _source: &Source, events: &mut Events) {
        if let Some(mut rollout) = self.rollout.take() {
            rollout.close(events);
        }
    }
}

/// The state of the file being read.
#[derive(Default)]
struct Rollout {
    window: Option<WindowId>,
    place: Place,
    session: Key,
    /// The first session of this one's family of forks.
    root: Key,
    turn: Key,
    settings: Settings,
    circumstances: Circumstances,
    allowance: Allowance,
    /// When the plan ran out in this turn. The turn may go on, so the ledger is told when it ends.
    limit_hit: Option<Time>,
    meter: Meter,
    shape: Arc<Shape>,
    /// The ledger has not been told of `shape` yet.
    is_shape_new: bool,
    time: Time,
    /// Some line has given a time.
    is_dated: bool,
    occurrences: Occurrences,
    /// Usage is logged after its response, and sometimes after that response's results too.
    held: Vec<Held>,
    /// A script's call cannot be sent until it is known what the script ran.
    running: Vec<Script>,
    /// Messages that have their usage, and wait only for the running scripts.
    ready: Vec<Message>,
    /// The last request left no content. If a compaction comes next, it was that compaction's.
    contentless: Option<Message>,
    last_sent: Option<MessageNumber>,
    /// For each prompt since the last compaction, the message before it.
    before_prompts: Vec<Option<MessageNumber>>,
}

/// A message that waits for the usage of its request.
enum Held {
    /// Part of the response.
    Output(Message),
    /// What answered the response.
    Input(Message),
}

impl Held {
    /// A search has a fee. Opening a page or finding text in one has none.
    fn is_search(&self) -> bool {
        let Held::Output(message) = self else { return false };
        let [Block::Call(call)] = message.blocks.as_slice() else { return false };
        call.tool == "web_search" && weighbridge_json::member(&call.input, "type") == Some("\"search\"")
    }
}

impl Rollout {
    fn feed(&mut self, line: Line, forks: &mut Forks, events: &mut Events) {
        if line.allowance == Some(Allowance::UsedUp) && self.allowance == Allowance::Left {
            self.limit_hit = Some(line.time.unwrap_or(self.time));
        }
        self.allowance = line.allowance.unwrap_or(self.allowance);
        let Some(entry) = line.entry else { return };
        self.time = line.time.unwrap_or(self.time);
        self.is_dated |= line.time.is_some();
        if self.held.len() + self.ready.len() > MAX_HELD {
            self.flush(events);
        }
        match entry {
            Entry::Compaction(_) => self.bill_compaction(events),
            Entry::Usage { .. } | Entry::Settings(_) | Entry::Named { .. } => {}
            _ => self.release_contentless(events),
        }
        match entry {
            Entry::Session(session) => self.start(session, forks, events),
            Entry::Turn { id, settings } => {
                self.flush(events);
                self.turn = id.unwrap_or(self.turn);
                self.settings.update(settings);
            }
            Entry::Settings(settings) => self.settings.update(settings),
            Entry::System(estimate) => self.change_shape(forks, |shape| shape.system = estimate),
            Entry::Tools(tools) => self.change_shape(forks, |shape| {
                shape.tools.retain(|old| !tools.iter().any(|new| new.tool == old.tool));
                shape.tools.extend(tools);
            }),
            Entry::Output(block) => {
                self.state_shape(events);
                if let Block::Call(call) = &block {
                    self.running.extend(Script::of(call, self.time));
                }
                let message = self.message(block);
                self.held.push(Held::Output(message));
            }
            Entry::Input(block) => {
                if let Block::Result(result) = &block {
                    self.running.retain(|script| script.call_id != result.call_id);
                }
                let message = self.message(block);
                self.add_input(message, events);
            }
            Entry::Command(command) => Script::assign(&mut self.running, command),
            Entry::ScriptResult { whole, output } => {
                let message = self.end_script(whole, &output);
                self.add_input(message, events);
            }
            Entry::Usage { count, reasoning, settings } => self.bill(count, reasoning, settings, events),
            Entry::Compaction(summary) => {
                self.flush(events);
                self.before_prompts.clear();
                let message = self.message(summary);
                let window = self.window(events);
                events.send(Event::Compaction { window, key: None, preserved: Vec::new() });
                self.last_sent = Some(events.message(window, message));
            }
            Entry::Rollback(turns) => self.roll_back(turns, events),
            Entry::Named { thread, note } => {
                events.send(Event::Note { session: thread.unwrap_or(self.session), note })
            }
        }
    }

    /// A file's first `session_meta` is its own. Later ones belong to the ancestors that it replays, or to
    /// the next file of a stream.
    fn start(&mut self, session: Session, forks: &mut Forks, events: &mut Events) {
        let Session { id, origin, mut place, mut shape, circumstances } = session;
        place.is_undated = !self.is_dated;
        let is_replayed = self.window.is_some() && forks.ancestry(self.session).any(|session| session == id);
        if let Origin::Replays(parent) = origin {
            forks.parents.insert(id, parent);
        }
        if !is_replayed {
            self.close(events);
            let window = events.open(place.clone(), !matches!(origin, Origin::Fresh), Vec::new());
            *self = Rollout {
                window: Some(window),
                place,
                session: id,
                circumstances,
                time: self.time,
                is_dated: self.is_dated,
                ..Rollout::default()
            };
            if let Origin::Inherits(parent) = origin {
                events.send(Event::Inherit { window, parent });
                self.meter.is_inherited = true;
                if let Some(inherited) = forks.shapes.get(&parent) {
                    shape.tools = inherited.tools.clone();
                }
            }
            if shape != Shape::default() {
                self.change_shape(forks, |empty| *empty = shape);
            }
        }
        self.root = forks.ancestry(self.session).last().unwrap_or(id);
    }

    fn change_shape(&mut self, forks: &mut Forks, change: impl FnOnce(&mut Shape)) {
        change(Arc::make_mut(&mut self.shape));
        self.is_shape_new = true;
        if !self.shape.tools.is_empty() {
            forks.shapes.insert(self.session, self.shape.clone());
        }
    }

    /// The shape is logged in several lines, so it is sent only when a response begins.
    fn state_shape(&mut self, events: &mut Events) {
        if self.is_shape_new && self.held.is_empty() && self.ready.is_empty() {
            self.is_shape_new = false;
            let window = self.window(events);
            events.send(Event::Shape { window, shape: self.shape.clone() });
        }
    }

    fn add_input(&mut self, message: Message, events: &mut Events) {
        let awaits_usage = !self.held.is_empty();
        self.held.push(Held::Input(message));
        if !awaits_usage {
            self.release(None, events);
        }
    }

    /// Divides a script's waiting call among the commands that it ran, and returns their results.
    fn end_script(&mut self, whole: Outcome, output: &str) -> Message {
        let at = self.running.iter().position(|script| script.call_id == whole.call_id);
        let script = at.map(|at| self.running.remove(at)).filter(|script| !script.commands.is_empty());
        let mut message = self.message(Block::Result(whole));
        let Some(script) = script else { return message };
        let held = self.held.iter_mut().map(|(Held::Output(message) | Held::Input(message))| message);
        for waiting in self.ready.iter_mut().chain(held).rev() {
            if let [Block::Call(call)] = waiting.blocks.as_slice()
                && call.id == script.call_id
                && let Some(Block::Result(whole)) = message.blocks.pop()
            {
                waiting.blocks = script.calls(call);
                message.blocks = script.results(whole, output);
                break;
            }
        }
        message
    }

    fn roll_back(&mut self, turns: usize, events: &mut Events) {
        self.flush(events);
        let kept = self.before_prompts.len().saturating_sub(turns);
        if let Some(&after) = self.before_prompts.get(kept) {
            let window = self.window(events);
            events.send(Event::Rewind { window, after });
            self.before_prompts.truncate(kept);
        }
    }

    fn window(&mut self, events: &mut Events) -> WindowId {
        let unnamed = || Place { agent: super::NAME, is_undated: !self.is_dated, ..Place::default() };
        *self.window.get_or_insert_with(|| events.open_fresh(unnamed()))
    }

    /// Gives a block a key that its replay in a fork gets too.
    ///
    /// A call or result has an id, so its family of forks is scope enough. Text is also placed by its turn and
    /// the running total: "yes" in two turns has two keys, and a fork's copies of them have the same two.
    fn message(&mut self, block: Block) -> Message {
        let has_id = matches!(&block, Block::Call(call) if call.tool != "web_search")
            || matches!(block, Block::Result(_));
        let scope = if has_id {
            self.root
        } else {
            key_with_counts(self.root.and_key(self.turn), &self.meter.total.unwrap_or_default())
        };
        let key = self.occurrences.identify(scope.and_key(block.fingerprint()));
        let branch = self.circumstances.branch;
        Message {
            time: self.time,
            key,
            line: key,
            folder: None,
            branch,
            response: None,
            blocks: [block].into(),
        }
    }

    /// Sends the held response with its usage, unless this line only repeats an earlier count.
    fn bill(&mut self, count: Count, thinking_tokens: u64, served_by: Settings, events: &mut Events) {
        let position = Position { root: self.root, turn: self.turn, has_output: !self.held.is_empty() };
        let Some(Bill { key, alias, mut usage }) = self.meter.bill(count, position) else { return };
        self.release_contentless(events);
        self.state_shape(events);
        let mut settings = self.settings.clone();
        settings.update(served_by);
        usage.service_tier = settings.tier.unwrap_or_default();
        usage.web_searches = self.held.iter().filter(|held| held.is_search()).count() as u64;
        let response = Box::new(Response {
            key,
            alias,
            model: settings.model,
            usage,
            thinking_tokens,
            is_final: true,
            circumstances: Circumstances { effort: settings.effort, ..self.circumstances },
            ..Response::default()
        });
        if self.held.is_empty() {
            let response = Some(response);
            let blocks = Default::default();
            self.contentless = Some(Message {
                time: self.time,
                key,
                line: key,
                folder: None,
                branch: None,
                response,
                blocks,
            });
        } else {
            self.release(Some(response), events);
        }
    }

    /// A request that left no content was billed all the same.
    fn release_contentless(&mut self, events: &mut Events) {
        if let Some(message) = self.contentless.take() {
            self.ready.push(message);
            self.release(None, events);
        }
    }

    /// Sends the request that wrote the summary which comes next, if its usage was logged.
    fn bill_compaction(&mut self, events: &mut Events) {
        let Some(Message { time, response: Some(response), .. }) = self.contentless.take() else { return };
        let Response { key, model, usage, .. } = *response;
        let place = Place { agent: super::NAME, ..self.place.clone() };
        let purpose = Purpose::Compaction;
        events.send(Event::SideRequest(SideRequest { key, place, sent: time, time, model, usage, purpose }));
    }

    /// Passes on what was held: the response's own blocks, and then what answered them.
    fn release(&mut self, response: Option<Box<Response>>, events: &mut Events) {
        let held = std::mem::take(&mut self.held);
        let response = response.or_else(|| match held.first()? {
            Held::Output(first) => Some(Box::new(Response {
                key: first.key,
                model: self.settings.model.clone(),
                circumstances: self.circumstances,
                ..Response::default()
            })),
            Held::Input(_) => None,
        });
        for waiting in held {
            let message = match waiting {
                Held::Output(message) => Message { response: response.clone(), ..message },
                Held::Input(message) => message,
            };
            self.ready.push(message);
        }
        if self.running.is_empty() {
            self.send_ready(events);
        }
    }

    fn send_ready(&mut self, events: &mut Events) {
        for message in std::mem::take(&mut self.ready) {
            if matches!(message.blocks.first(), Some(Block::Text { kind: Kind::Prompt, .. })) {
                self.before_prompts.push(self.last_sent);
            }
            let window = self.window(events);
            self.last_sent = Some(events.message(window, message));
        }
    }

    /// Sends everything, and waits no longer for usage or for scripts.
    fn flush(&mut self, events: &mut Events) {
        self.running.clear();
        self.ready.extend(self.contentless.take());
        self.release(None, events);
        if let Some(time) = self.limit_hit.take()
            && let Some(window) = self.window
        {
            events.send(Event::LimitHit { window, time });
        }
    }

    fn close(&mut self, events: &mut Events) {
        self.flush(events);
        if let Some(window) = self.window.take() {
            events.send(Event::Close { window });
        }
    }
}
