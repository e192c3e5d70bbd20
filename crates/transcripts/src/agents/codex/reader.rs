//! Gives a rollout's lines their identities, and each response its usage.

use compact_str::CompactString;
use foldhash::HashMap;

use super::line::{Entry, Line};
use crate::agent::{self, Reader};
use crate::block::Block;
use crate::event::{Event, Events, Message, Place, Response, WindowId};
use crate::key::{Key, Occurrences};
use crate::source::Source;
use crate::time::Time;
use crate::usage::Usage;

/// A response has far fewer blocks. More than this means that usage is not being logged.
const MAX_HELD: usize = 500;

/// Deeper chains of forks than this are loops.
const MAX_GENERATIONS: usize = 1000;

/// Which session each fork came from. It outlasts a file, since a fork's parent is in another.
#[derive(Default)]
struct Forks {
    parents: HashMap<Key, Key>,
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
    session: Key,
    /// The first session of this one's family of forks.
    root: Key,
    turn: Key,
    model: CompactString,
    total: Option<Usage>,
    time: Time,
    occurrences: Occurrences,
    /// Usage is logged after its response, and sometimes after that response's results too.
    held: Vec<Held>,
}

/// A message that waits for the usage of its request.
enum Held {
    /// Part of the response.
    Output(Message),
    /// What answered the response.
    Input(Message),
}

fn key_with_counts(key: Key, usage: &Usage) -> Key {
    key.and_number(usage.prompt()).and_number(usage.cache_read).and_number(usage.output)
}

impl Rollout {
    fn feed(&mut self, line: Line, forks: &mut Forks, events: &mut Events) {
        self.time = line.time.unwrap_or(self.time);
        if self.held.len() > MAX_HELD {
            self.release(None, events);
        }
        match line.entry {
            Entry::Session { id, forked_from, place } => self.start(id, forked_from, place, forks, events),
            Entry::Turn { id, model } => {
                self.release(None, events);
                self.turn = id.unwrap_or(self.turn);
                if !model.is_empty() {
                    self.model = model;
                }
            }
            Entry::Output(block) => {
                let message = self.message(block);
                self.held.push(Held::Output(message));
            }
            Entry::Input(block) => {
                let message = self.message(block);
                let awaits_usage = !self.held.is_empty();
                self.held.push(Held::Input(message));
                if !awaits_usage {
                    self.release(None, events);
                }
            }
            Entry::Usage { last, total, response } => self.bill(last, total, response, events),
            Entry::Compaction(summary) => {
                self.release(None, events);
                let message = self.message(summary);
                let window = self.window(events);
                events.send(Event::Compaction { window, key: None, preserved: Vec::new() });
                events.message(window, message);
            }
        }
    }

    /// A file's first `session_meta` is its own. Later ones belong to the ancestors that it replays, or to
    /// the next file of a stream.
    fn start(
        &mut self,
        id: Key,
        forked_from: Option<Key>,
        place: Place,
        forks: &mut Forks,
        events: &mut Events,
    ) {
        let is_replayed = self.window.is_some() && forks.ancestry(self.session).any(|session| session == id);
        if let Some(parent) = forked_from {
            forks.parents.insert(id, parent);
        }
        if !is_replayed {
            self.close(events);
            self.window = Some(events.open(place, forked_from.is_some(), Vec::new()));
            self.session = id;
            self.turn = Key::default();
            self.total = None;
            self.occurrences = Occurrences::default();
        }
        self.root = forks.ancestry(self.session).last().unwrap_or(id);
    }

    fn window(&mut self, events: &mut Events) -> WindowId {
        let unnamed = || Place { agent: super::NAME, ..Place::default() };
        *self.window.get_or_insert_with(|| events.open(unnamed(), false, Vec::new()))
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
            key_with_counts(self.root.and_key(self.turn), &self.total.unwrap_or_default())
        };
        let key = self.occurrences.identify(scope.and_key(block.fingerprint()));
        Message { time: self.time, key, line: key, folder: None, response: None, blocks: [block].into() }
    }

    /// Sends the held response with its usage, unless this line only repeats an earlier count.
    fn bill(&mut self, usage: Usage, total: Option<Usage>, response: Option<Key>, events: &mut Events) {
        let is_repeat = total.is_some() && total == self.total;
        self.total = total.or(self.total);
        if is_repeat || usage.billed() == 0 || response.is_some_and(|id| self.occurrences.next(id) > 1) {
            return;
        }
        // The nth `token_count` with these counts is the nth `token_usage_record` with them.
        let counts = key_with_counts(self.root.and_key(self.turn), &usage);
        let key = counts.and_number(self.occurrences.next(counts.and_number(total.is_some().into())));
        let alias = total.map(|total| key_with_counts(key_with_counts(self.root, &total), &usage));
        let response =
            Response { key, alias, model: self.model.clone(), usage, is_final: true, ..Response::default() };
        self.release(Some(response), events);
    }

    /// Passes on what was held: the response's own blocks, and then what answered them.
    fn release(&mut self, response: Option<Response>, events: &mut Events) {
        let mut held = std::mem::take(&mut self.held);
        // A request that left no content was billed all the same.
        if let Some(response) = &response
            && held.is_empty()
        {
            let key = response.key;
            held.push(Held::Output(Message {
                time: self.time,
                key,
                line: key,
                folder: None,
                response: None,
                blocks: Default::default(),
            }));
        }
        let response = response.or_else(|| match held.first()? {
            Held::Output(first) => {
                Some(Response { key: first.key, model: self.model.clone(), ..Response::default() })
            }
            Held::Input(_) => None,
        });
        for waiting in held {
            let message = match waiting {
                Held::Output(message) => Message { response: response.clone(), ..message },
                Held::Input(message) => message,
            };
            let window = self.window(events);
            events.message(window, message);
        }
    }

    fn close(&mut self, events: &mut Events) {
        self.release(None, events);
        if let Some(window) = self.window.take() {
            events.send(Event::Close { window });
        }
    }
}
