//! Hands each event of a session to its thread.

use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;

use super::line::{Entry, Line, Surroundings};
use super::thread::Thread;
use crate::agent::{self, Reader};
use crate::block::{Block, Blocks};
use crate::content::Body;
use crate::event::{Event, Message, Place};
use crate::key::Key;
use crate::sink::Events;
use crate::source::Source;
use crate::time::Time;

/// The main thread's position among a session's threads.
const MAIN: usize = 0;

/// Reads one session at a time.
#[derive(Default)]
pub struct CopilotReader {
    session: Option<Session>,
}

impl Reader for CopilotReader {
    fn read(&mut self, line: agent::Line, source: &Source, events: &mut Events) {
        let Ok(line) = line.downcast::<Line>() else { return };
        // A stream may hold several sessions.
        if matches!(line.entry, Entry::Start(..)) {
            self.finish(source, events);
        }
        self.session.get_or_insert_with(|| Session::open(&line, source, events)).feed(*line, events);
    }

    fn finish(&mut self, _source: &Source, events: &mut Events) {
        let Some(session) = self.session.take() else { return };
        // A subagent can be written to again after it has answered, so none is closed sooner.
        for thread in session.threads.into_iter().rev() {
            thread.close(events);
        }
    }
}

/// The state of the session being read.
struct Session {
    threads: Vec<Thread>,
    /// The positions of the subagents, by their own ids and by those of the calls that started them.
    subagents: HashMap<CompactString, usize>,
    assets: HashMap<Key, Body>,
    surroundings: Surroundings,
    time: Time,
}

impl Session {
    fn open(first: &Line, source: &Source, events: &mut Events) -> Self {
        let mut place = Place { agent: super::NAME, is_undated: first.time.is_none(), ..Place::default() };
        if let Entry::Start(id, surroundings) = &first.entry {
            place.session = id.clone();
            place.project = surroundings.folder.as_deref().unwrap_or_default().into();
        }
        // The first event may be lost. A session's folder is named by its id.
        if place.session.is_empty() {
            let folder = source.path.parent().and_then(|folder| folder.file_name());
            place.session =
                folder.map_or_else(|| first.key.to_string(), |name| name.to_string_lossy().into());
        }
        Session {
            threads: vec![Thread::open(place, events)],
            subagents: HashMap::default(),
            assets: HashMap::default(),
            surroundings: Surroundings::default(),
            time: source.modified,
        }
    }

    /// The position of the thread that `line` belongs to. A subagent's first event opens its window.
    fn thread_of(&mut self, line: &Line, events: &mut Events) -> usize {
        let id = if line.subagent.is_empty() { &line.parent_call } else { &line.subagent };
        if id.is_empty() {
            return MAIN;
        }
        if let Some(&position) = self.subagents.get(id) {
            return position;
        }
        let main = &mut self.threads[MAIN];
        main.release(events);
        let subagent_type =
            if let Entry::Subagent(sort) = &line.entry { sort.clone() } else { String::new() };
        let started_by = Key::of_id(&line.parent_call);
        let place = Place { subagent: id.to_string(), subagent_type, started_by, ..main.place.clone() };
        let position = self.threads.len();
        self.threads.push(Thread::open(place, events));
        self.subagents.insert(id.clone(), position);
        self.subagents.insert(line.parent_call.clone(), position);
        position
    }

    fn feed(&mut self, line: Line, events: &mut Events) {
        self.time = line.time.unwrap_or(self.time);
        let position = self.thread_of(&line, events);
        let thread = &mut self.threads[position];
        let window = thread.window;
        if !line.model.is_empty() {
            thread.model = line.model;
        }
        let event = Message {
            time: self.time,
            key: line.key,
            line: line.key,
            folder: self.surroundings.folder,
            branch: self.surroundings.branch,
            response: None,
            blocks: Blocks::new(),
        };
        match line.entry {
            Entry::Start(_, surroundings) | Entry::Moved(surroundings) => {
                if surroundings.folder.is_some() {
                    self.surroundings = surroundings;
                }
            }
            Entry::ModelChange | Entry::Subagent(_) => {}
            Entry::System(shape) => {
                thread.release(events);
                events.send(Event::Shape { window, shape: Arc::new(shape) });
            }
            Entry::Input(mut blocks, assets) => {
                if let Some(block) = blocks.last_mut() {
                    assets
                        .iter()
                        .filter_map(|id| self.assets.get(id))
                        .for_each(|asset| add_asset(block, asset));
                }
                thread.input(Message { blocks, ..event }, events);
            }
            Entry::Output(blocks, response_id) => {
                thread.output(Message { blocks, ..event }, response_id, events)
            }
            Entry::Asset(id, measures) => {
                self.assets.insert(id, measures);
            }
            Entry::Usage(bill) => thread.bill(bill, event, events),
            Entry::CompactionStart => thread.begin_compaction(events),
            Entry::CompactionEnd { summary, bill } => thread.end_compaction(summary, bill, event, events),
            Entry::Cleared => {
                thread.release(events);
                events.send(Event::Rewind { window, after: None });
            }
            Entry::LimitHit => {
                thread.release(events);
                events.send(Event::LimitHit { window, time: self.time });
            }
            Entry::Named(note) => events.send(Event::Note { session: Key::of(&thread.place.session), note }),
        }
    }
}

/// Adds the measures of an image or a document to those of the block that refers to it.
fn add_asset(block: &mut Block, asset: &Body) {
    let body = match block {
        Block::Text { body, .. } => body,
        Block::Result(outcome) => &mut outcome.body,
        Block::Call(_) => return,
    };
    body.chars += asset.chars;
    body.images += asset.images;
    body.estimate += asset.estimate;
    body.fingerprint = body.fingerprint.and_key(asset.fingerprint);
}
