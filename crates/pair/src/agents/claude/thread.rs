//! Sends each line of a file to its context window: the main thread's or a subagent's.

use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;
use weighbridge_record::Kind;

use super::dates::Dates;
use super::line::{Event, Line, What};
use super::totals::Run;
use crate::context::{Books, Context, MAX_WEIGHT, Mark};
use crate::key::{Key, Occurrences};
use crate::message::{Block, Message, Place, Response};
use crate::period::Time;
use crate::sources::Source;

/// Nothing marks the end of a window, so the least recently used ones are closed past this many.
const MAX_OPEN: usize = 64;
const MAX_LINKS: usize = 200_000;

struct Open {
    number: u32,
    session: Arc<str>,
    /// `None` for a main thread; empty for a subagent whose lines do not name it.
    subagent: Option<CompactString>,
    context: Box<Context>,
    run: Run,
}

pub struct Thread<'s> {
    dates: Dates,
    windows: Windows<'s>,
}

struct Windows<'s> {
    source: &'s Source,
    /// The most recently used is last.
    open: Vec<Open>,
    opened: u32,
    /// For each line, its window and how far that had got.
    links: HashMap<Key, (u32, Mark)>,
    has_parents: bool,
    occurrences: Occurrences,
}

impl<'s> Thread<'s> {
    pub fn new(source: &'s Source) -> Self {
        let (links, occurrences) = Default::default();
        let windows = Windows { source, open: Vec::new(), opened: 0, links, has_parents: false, occurrences };
        Thread { dates: Dates::new(source.modified), windows }
    }

    pub fn feed(&mut self, line: Line, books: &mut Books) {
        match line {
            Line::Event(event) => self.dates.push(*event, |event, time| self.windows.add(event, time, books)),
            Line::Link { uuid, parent } => {
                if let Some(&link) = self.windows.links.get(&parent) {
                    self.windows.links.insert(uuid, link);
                }
            }
        }
    }

    pub fn close(&mut self, books: &mut Books) {
        self.dates.release(None, &mut |event, time| self.windows.add(event, time, books));
        self.windows.open.drain(..).for_each(|open| open.context.close(books));
    }
}

fn has_text(blocks: &[Block], wanted: Kind) -> bool {
    blocks.iter().any(|block| matches!(block, Block::Text { kind, .. } if *kind == wanted))
}

impl Event {
    /// A turn that the person began. Only these can rewind: parallel calls fork the chain all the time.
    fn is_prompt(&self) -> bool {
        let is_result = |block: &Block| matches!(block, Block::Result(_));
        matches!(&self.what, What::Message(None, blocks) if has_text(blocks, Kind::Prompt) && !blocks.iter().any(is_result))
    }
}

impl Windows<'_> {
    fn find(&self, event: &Event, parent: Option<u32>) -> Option<usize> {
        let last = |wanted: &dyn Fn(&Open) -> bool| self.open.iter().rposition(wanted);
        let is_side = event.is_sidechain || self.source.subagent.is_some();
        let by_parent = || last(&|open| Some(open.number) == parent && open.subagent.is_some() == is_side);
        if !event.subagent.is_empty() {
            let is_named = |open: &Open| open.subagent.as_ref() == Some(&event.subagent);
            return last(&|open| is_named(open) && open.session == event.session)
                .or_else(|| by_parent().filter(|&at| self.open[at].context.is_only_replay()));
        }
        let in_session = |open: &Open| open.session == event.session || event.session.is_empty();
        if is_side {
            let starts_one = event.is_prompt() && event.parent.is_none() && self.source.subagent.is_none();
            return by_parent()
                .or_else(|| last(&|open| !starts_one && open.subagent.is_some() && in_session(open)));
        }
        // A fork goes on from its replayed history under a new session id.
        by_parent()
            .or_else(|| last(&|open| open.subagent.is_none() && in_session(open)))
            .or_else(|| last(&|open| open.subagent.is_none() && open.context.is_only_replay()))
    }

    fn open_for(&mut self, event: &Event, key: Key, books: &mut Books) -> usize {
        let is_side = event.is_sidechain || self.source.subagent.is_some();
        let mut place = Place { agent: "claude", project: event.cwd.to_string(), ..Place::default() };
        place.session = event.session.to_string();
        if is_side {
            let named = Some(event.subagent.to_string()).filter(|name| !name.is_empty());
            place.subagent = named.or(self.source.subagent.clone()).unwrap_or_else(|| key.to_string());
            place.subagent_type = self.source.subagent_type.clone();
        }
        books.lineage.share_project(&mut place);
        self.opened += 1;
        self.open.push(Open {
            number: self.opened,
            session: event.session.clone(),
            subagent: is_side.then(|| event.subagent.clone()),
            context: Box::new(Context::new(place, event.parent.is_some(), books)),
            run: Run::default(),
        });
        self.open.len() - 1
    }

    fn add(&mut self, event: Event, time: Time, books: &mut Books) {
        let key = event.origin.unwrap_or_else(|| self.occurrences.identify(event.fingerprint));
        let parent = event.parent.and_then(|parent| self.links.get(&parent).copied());
        let at = self
            .find(&event, parent.map(|(number, _)| number))
            .unwrap_or_else(|| self.open_for(&event, key, books));
        self.open[at..].rotate_left(1);
        let Some((open, others)) = self.open.split_last_mut() else { return };
        open.follow(&event, books);
        if event.is_prompt() {
            match parent {
                Some((number, mark)) if number == open.number => open.context.rewind(mark, books),
                None if event.parent.is_none() && self.has_parents => {
                    open.context.rewind(Mark::default(), books)
                }
                _ => {}
            }
        }
        self.has_parents |= event.parent.is_some();
        let (context, line) = (&mut open.context, event.uuid.unwrap_or_default());
        match event.what {
            What::Message(response, blocks) => {
                // Old versions write a summary with no boundary before it.
                if has_text(&blocks, Kind::Summary)
                    && context.responded_since_compaction()
                    && context.is_new(key, books)
                {
                    context.compact(&[], books);
                }
                if let Some(response) = response.as_ref().filter(|_| event.is_streamed) {
                    let is_main =
                        |other: &&mut Open| other.subagent.is_none() && other.session == event.session;
                    let main = others.iter_mut().rfind(is_main).filter(|_| open.subagent.is_some());
                    main.map_or(&mut open.run, |main| &mut main.run).note(response, open.subagent.is_none());
                }
                context.add(Message { time, key, line, response, blocks }, books);
            }
            What::Compaction(preserved) if context.is_new(key, books) => context.compact(&preserved, books),
            What::ClearedResults(ids) => context.clear_results(&ids, books),
            What::Totals(totals) => {
                others
                    .iter_mut()
                    .filter(|other| other.session == event.session)
                    .for_each(|it| it.context.close_response(books));
                context.close_response(books);
                let response =
                    Response { key, asides: open.run.excess(totals, books), ..Response::default() };
                context.add_totals(&response, time, books);
            }
            What::Compaction(_) | What::Start => {}
        }
        if self.links.len() >= MAX_LINKS {
            self.links.clear();
        }
        self.links.extend(event.uuid.map(|uuid| (uuid, (open.number, context.mark()))));
        self.close_idle(&event.session, books);
    }

    /// A main thread is idle while its subagents work, so it is closed last.
    fn close_idle(&mut self, session: &str, books: &mut Books) {
        while let Some((_, idle)) = self.open.split_last()
            && (idle.len() >= MAX_OPEN
                || idle.iter().map(|open| open.context.weight).sum::<u64>() > MAX_WEIGHT / 2)
            && let Some(at) =
                idle.iter().position(|open| open.subagent.is_some() || *open.session != *session)
        {
            self.open.remove(at).context.close(books);
        }
    }
}

impl Open {
    /// Keeps the window's place up with what its lines say.
    fn follow(&mut self, event: &Event, books: &mut Books) {
        let context = &mut self.context;
        let moved = self.session != event.session && !event.session.is_empty();
        let renamed = !event.subagent.is_empty() && self.subagent.as_ref() != Some(&event.subagent);
        if moved || renamed || context.place.project.is_empty() && !event.cwd.is_empty() {
            let place = Arc::make_mut(&mut context.place);
            if moved {
                (self.session, place.session) = (event.session.clone(), event.session.to_string());
            }
            if renamed {
                (self.subagent, place.subagent) = (Some(event.subagent.clone()), event.subagent.to_string());
            }
            if !event.cwd.is_empty() {
                place.project = event.cwd.to_string();
            }
            books.lineage.share_project(place);
        }
        if self.subagent.is_some()
            && context.place.subagent_type.is_empty()
            && !event.subagent_type.is_empty()
        {
            Arc::make_mut(&mut context.place).subagent_type = event.subagent_type.to_string();
        }
        if *context.folder != *event.cwd && !event.cwd.is_empty() {
            context.folder = event.cwd.to_string();
        }
    }
}
