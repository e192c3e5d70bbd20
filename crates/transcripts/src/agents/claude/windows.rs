//! Sends each line of a file to its context window: a main thread's or a subagent's.

use crate::label::Label;
use foldhash::HashMap;
use weighbridge_record::Kind;

use super::line::{Entry, Line, Link};
use crate::block::{Block, Blocks};
use crate::event::{Event, Message, MessageNumber, Place, WindowId};
use crate::key::{Key, Occurrences};
use crate::response::LineMarks;
use crate::sink::Events;
use crate::source::Source;
use crate::time::Time;
use crate::totals::Totals;

/// Nothing marks the end of a window, so the least recently used ones are closed past this many.
const MAX_OPEN: usize = 64;
/// They are also closed when the idle ones hold more than this many bytes between them.
const MAX_IDLE_WEIGHT: u64 = 16 << 20;
/// A line's parent is nearly always recent, so the table of lines starts afresh at this size.
const MAX_POSITIONS: usize = 200_000;

/// A window that lines may still be sent to.
struct OpenWindow {
    id: WindowId,
    place: Place,
    /// The session of `place`.
    session: Option<Label>,
    is_subagent: bool,
    /// The subagent's id, if its lines name it.
    subagent: Option<Label>,
    last_message: Option<MessageNumber>,
    /// Roughly the bytes that have entered since its last compaction.
    weight: u64,
}

/// Where a line left its window.
#[derive(Clone, Copy)]
struct Position {
    window: WindowId,
    last_message: Option<MessageNumber>,
}

/// The windows of one file.
#[derive(Default)]
pub struct Windows {
    /// The most recently used is last.
    open: Vec<OpenWindow>,
    /// By the line's uuid, for the lines that name it as their parent.
    positions: HashMap<Key, Position>,
    /// Some line has named a parent, so a prompt without one starts over.
    has_parents: bool,
    occurrences: Occurrences,
}

impl Windows {
    /// Notes a line that is not context. A later line that names it as its parent follows its own parent.
    pub fn link(&mut self, link: &Link) {
        if let Some(&position) = self.positions.get(&link.parent) {
            self.positions.insert(link.uuid, position);
        }
    }

    /// Sends the events of one line.
    pub fn add(&mut self, line: Box<Line>, time: Time, source: &Source, events: &mut Events) {
        let key = line.origin.unwrap_or_else(|| self.occurrences.identify(line.fingerprint));
        let parent = line.parent.and_then(|parent| self.positions.get(&parent).copied());
        let is_subagent = line.is_sidechain || source.subagent.is_some();
        let parent_window = parent.map(|parent| parent.window);
        let at = match self.find(&line, parent_window, is_subagent, source) {
            Some(at) => at,
            None => self.open_for(&line, key, parent_window, source, events),
        };
        self.open[at..].rotate_left(1);
        let totalled_in = line.is_streamed.then(|| self.main_thread_of_current(line.session));
        let starts_over = line.parent.is_none() && self.has_parents;
        self.has_parents |= line.parent.is_some();

        let Some(current) = self.open.last_mut() else { return };
        let window = current.id;
        current.follow(&line, events);
        if line.is_prompt() {
            if let Some(after) = parent.and_then(|parent| parent.last_message) {
                events.send(Event::Rewind { window, after: Some(after) });
            } else if starts_over || parent_window == Some(window) {
                events.send(Event::Rewind { window, after: None });
            }
        }
        if let Some(shape) = line.shape {
            events.send(Event::Shape { window, shape });
        }
        match line.entry {
            Entry::Message { mut response, blocks } => {
                current.weight += weight(&blocks);
                if let Some(response) = &mut response {
                    response.totalled_in = totalled_in.flatten();
                    response.marks = Some(marks(key, line.time, line.parent, &blocks));
                }
                let message = Message {
                    time,
                    key,
                    line: line.uuid.unwrap_or_default(),
                    folder: line.cwd,
                    branch: line.branch,
                    response,
                    blocks,
                };
                current.last_message = Some(events.message(window, message));
                if line.tells_of_limit {
                    events.send(Event::LimitHit { window, time });
                }
            }
            Entry::Compaction(preserved) => {
                current.weight = 0;
                events.send(Event::Compaction { window, key: Some(key), preserved });
            }
            Entry::Loaded(tools) => events.send(Event::Loaded { window, tools }),
            Entry::Rewrite { call, input } => events.send(Event::Rewrite { window, call, input }),
            Entry::ClearedResults(calls) => events.send(Event::Clearing { window, calls }),
            Entry::Totals(totals) => {
                events.send(Event::Totals { window, totals: Totals { key, time, ..totals } })
            }
            Entry::Start { .. } => {}
        }

        if self.positions.len() >= MAX_POSITIONS {
            self.positions.clear();
        }
        if let Some(uuid) = line.uuid {
            self.positions.insert(uuid, Position { window, last_message: current.last_message });
        }
        self.close_idle(line.session, events);
    }

    /// The key of the session that the line with this uuid is in, if its window is open.
    pub fn session_of(&self, line: Key) -> Option<Key> {
        let window = self.positions.get(&line)?.window;
        self.open.iter().find(|open| open.id == window).map(|open| Key::of(&open.place.session))
    }

    /// Closes every window, the least recently used first.
    pub fn close(self, events: &mut Events) {
        for open in self.open {
            events.send(Event::Close { window: open.id });
        }
    }

    /// The position in `open` of the window that `line` belongs to, if it does not start one.
    fn find(
        &self,
        line: &Line,
        parent: Option<WindowId>,
        is_subagent: bool,
        source: &Source,
    ) -> Option<usize> {
        if line.subagent.is_some() {
            return self
                .open
                .iter()
                .rposition(|open| open.subagent == line.subagent && open.session == line.session);
        }
        let is_same_sort = |open: &OpenWindow| open.is_subagent == is_subagent;
        if let Some(at) = self.open.iter().rposition(|open| Some(open.id) == parent && is_same_sort(open)) {
            return Some(at);
        }
        // Version 1.0 keeps subagents in the main file, unnamed. Each starts with a prompt that has no parent.
        if is_subagent && source.subagent.is_none() && line.is_prompt() && line.parent.is_none() {
            return None;
        }
        let is_in_session = |open: &OpenWindow| open.session == line.session || line.session.is_none();
        self.open.iter().rposition(|open| is_same_sort(open) && is_in_session(open))
    }

    /// Opens a window for `line`, and returns its position in `open`.
    fn open_for(
        &mut self,
        line: &Line,
        key: Key,
        parent: Option<WindowId>,
        source: &Source,
        events: &mut Events,
    ) -> usize {
        let is_named = line.subagent.is_some();
        let is_subagent = line.is_sidechain || source.subagent.is_some();
        let mut place = Place {
            agent: super::NAME,
            project: Label::text(line.cwd).into(),
            session: Label::text(line.session).into(),
            is_undated: line.is_undated,
            ..Place::default()
        };
        if is_subagent {
            place.subagent = match &source.subagent {
                _ if is_named => Label::text(line.subagent).into(),
                Some(from_file_name) => from_file_name.clone(),
                None => key.to_string(),
            };
            place.subagent_type = source.subagent_type.clone();
            place.started_by =
                if line.is_streamed { Key::of_id(Label::text(line.subagent)) } else { source.started_by };
        }
        // A fork goes on from its replayed history under a new session id, or a new subagent id.
        let may_be_its_history = |open: &&OpenWindow| {
            if open.is_subagent { is_named && Some(open.id) == parent } else { !is_subagent }
        };
        let may_follow = self.open.iter().rev().filter(may_be_its_history).map(|open| open.id).collect();
        self.open.push(OpenWindow {
            id: events.open(place.clone(), line.parent.is_some(), may_follow),
            place,
            session: line.session,
            is_subagent,
            subagent: line.subagent,
            last_message: None,
            weight: 0,
        });
        self.open.len() - 1
    }

    /// The main thread of `session`, or the current window if the log has none.
    fn main_thread_of_current(&self, session: Option<Label>) -> Option<WindowId> {
        let current = self.open.last()?;
        let is_main = |open: &&OpenWindow| !open.is_subagent && open.session == session;
        let main = self.open.iter().rfind(is_main).filter(|_| current.is_subagent);
        Some(main.unwrap_or(current).id)
    }

    /// A main thread is idle while its subagents work, so that of the current session stays open.
    fn close_idle(&mut self, session: Option<Label>, events: &mut Events) {
        while let Some((_, idle)) = self.open.split_last() {
            let idle_weight: u64 = idle.iter().map(|open| open.weight).sum();
            if idle.len() < MAX_OPEN && idle_weight <= MAX_IDLE_WEIGHT {
                return;
            }
            let can_close = |open: &OpenWindow| open.is_subagent || open.session != session;
            let Some(oldest) = idle.iter().position(can_close) else { return };
            events.send(Event::Close { window: self.open.remove(oldest).id });
        }
    }
}

impl OpenWindow {
    /// Keeps the window's place up with what its lines say.
    fn follow(&mut self, line: &Line, events: &mut Events) {
        let has_new_session = line.session.is_some() && self.session != line.session;
        let has_new_project = line.cwd.is_some() && (has_new_session || self.place.project.is_empty());
        let has_new_type =
            self.is_subagent && self.place.subagent_type.is_empty() && line.subagent_type.is_some();
        if has_new_session {
            self.session = line.session;
            self.place.session = Label::text(line.session).into();
        }
        if has_new_project {
            self.place.project = Label::text(line.cwd).into();
        }
        if has_new_type {
            self.place.subagent_type = Label::text(line.subagent_type).into();
        }
        let has_new_dating = self.place.is_undated != line.is_undated;
        self.place.is_undated = line.is_undated;
        if has_new_session || has_new_project || has_new_type || has_new_dating {
            events.send(Event::Move { window: self.id, place: self.place.clone() });
        }
    }
}

/// The marks of a response's line. A call's id stands for its content, as inputs can be long.
fn marks(origin: Key, time: Option<Time>, parent: Option<Key>, blocks: &Blocks) -> LineMarks {
    let add_block = |content: Key, block: &Block| match block {
        Block::Call(call) => content.and(&call.id),
        _ => content.and_key(block.fingerprint()),
    };
    let content = blocks.iter().fold(Key::default(), add_block);
    let is_reply = matches!(blocks[..], [Block::Text { kind: Kind::Reply, .. }]);
    let stamp = time.map(|time| content.and_number(time as u64));
    LineMarks { origin, stamp, parent, reply: is_reply.then_some(content) }
}

fn weight(blocks: &Blocks) -> u64 {
    blocks.iter().map(Block::weight).sum()
}
