//! Gives a rollout's lines their identities, and each response its usage.

use compact_str::CompactString;
use weighbridge_ledger::Usage;

use super::line::{Line, What};
use crate::context::{Books, Context};
use crate::key::{Key, Occurrences};
use crate::message::{Block, Message, Place, Response};
use crate::period::Time;
use crate::sources::Source;

/// A response has far fewer blocks. More than this means that usage is not being logged.
const MAX_HELD: usize = 500;

pub struct Thread {
    context: Option<Context>,
    session: Key,
    /// The first session of this one's family of forks.
    root: Key,
    turn: Key,
    model: CompactString,
    total: Option<Usage>,
    time: Time,
    occurrences: Occurrences,
    /// Usage is logged after its response, and sometimes after that response's results too.
    held: Vec<(Message, bool)>,
}

fn with_counts(key: Key, usage: &Usage) -> Key {
    key.and_number(usage.prompt()).and_number(usage.cache_read).and_number(usage.output)
}

impl Thread {
    pub fn new(source: &Source) -> Self {
        let (session, root, turn, model, occurrences) = Default::default();
        Thread {
            context: None,
            session,
            root,
            turn,
            model,
            total: None,
            time: source.modified,
            occurrences,
            held: Vec::new(),
        }
    }

    pub fn feed(&mut self, line: Line, books: &mut Books) {
        self.time = line.time.unwrap_or(self.time);
        if self.held.len() > MAX_HELD {
            self.release(None, books);
        }
        match line.what {
            What::Session { id, forked_from, place } => self.start(id, forked_from, place, books),
            What::Turn { id, model } => {
                self.release(None, books);
                self.turn = id.unwrap_or(self.turn);
                if !model.is_empty() {
                    self.model = model;
                }
            }
            What::Output(block) => {
                let message = self.message(block);
                self.held.push((message, true));
            }
            What::Input(block) => {
                let (message, was_idle) = (self.message(block), self.held.is_empty());
                self.held.push((message, false));
                if was_idle {
                    self.release(None, books);
                }
            }
            What::Usage { last, total, response } => self.bill(last, total, response, books),
            What::Compaction(summary) => {
                self.release(None, books);
                let (message, context) = (self.message(summary), self.context(books));
                context.compact(&[], books);
                context.add(message, books);
            }
        }
    }

    /// A file's first `session_meta` is its own. Later ones belong to the ancestors that it replays, or to
    /// the next file of a stream.
    fn start(&mut self, id: Key, forked_from: Option<Key>, mut place: Place, books: &mut Books) {
        let is_replayed =
            self.context.is_some() && books.lineage.ancestry(self.session).any(|session| session == id);
        if let Some(parent) = forked_from {
            books.lineage.note_fork(id, parent);
        }
        if !is_replayed {
            self.close(books);
            books.lineage.share_project(&mut place);
            self.context = Some(Context::new(place, forked_from.is_some(), books));
            (self.session, self.turn, self.total, self.occurrences) =
                (id, Key::default(), None, Occurrences::default());
        }
        self.root = books.lineage.ancestry(self.session).last().unwrap_or(id);
    }

    fn context(&mut self, books: &mut Books) -> &mut Context {
        self.context
            .get_or_insert_with(|| Context::new(Place { agent: "codex", ..Place::default() }, false, books))
    }

    fn message(&mut self, block: Block) -> Message {
        let has_id = matches!(&block, Block::Call(call) if call.tool != "web_search")
            || matches!(block, Block::Result(_));
        let scope = if has_id {
            self.root
        } else {
            with_counts(self.root.and_key(self.turn), &self.total.unwrap_or_default())
        };
        let key = self.occurrences.identify(scope.and_key(block.fingerprint()));
        Message { time: self.time, key, line: key, response: None, blocks: [block].into() }
    }

    fn bill(&mut self, usage: Usage, total: Option<Usage>, response: Option<Key>, books: &mut Books) {
        let is_repeat = total.is_some() && std::mem::replace(&mut self.total, total) == total;
        if is_repeat || usage.billed() == 0 || response.is_some_and(|id| self.occurrences.next(id) > 1) {
            return;
        }
        // The nth `token_count` with these counts is the nth `token_usage_record` with them.
        let counts = with_counts(self.root.and_key(self.turn), &usage);
        let key = counts.and_number(self.occurrences.next(counts.and_number(total.is_some().into())));
        let alias = total.map(|total| with_counts(with_counts(self.root, &total), &usage));
        let response =
            Response { key, alias, model: self.model.clone(), usage, is_final: true, ..Response::default() };
        self.release(Some(response), books);
    }

    /// Passes on what was held: the response's own blocks, and then what answered them.
    fn release(&mut self, response: Option<Response>, books: &mut Books) {
        let mut held = std::mem::take(&mut self.held);
        if let Some(response) = response.as_ref().filter(|_| held.is_empty()) {
            let (key, time) = (response.key, self.time);
            held.push((Message { time, key, line: key, response: None, blocks: Default::default() }, true));
        }
        let unbilled = |key| Response { key, model: self.model.clone(), ..Response::default() };
        let response = response.or_else(|| {
            held.first().filter(|(_, is_output)| *is_output).map(|(first, _)| unbilled(first.key))
        });
        for (mut message, is_output) in held {
            message.response = response.clone().filter(|_| is_output);
            self.context(books).add(message, books);
        }
    }

    pub fn close(&mut self, books: &mut Books) {
        self.release(None, books);
        if let Some(context) = self.context.take() {
            context.close(books);
        }
    }
}
