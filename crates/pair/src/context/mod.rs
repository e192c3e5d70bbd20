//! One context window as a transcript tells it: removes replays, gathers each response's lines, and feeds
//! the ledger.

mod books;
mod calls;
mod files;
mod item;
mod lineage;
mod responses;
mod seen;

use std::sync::Arc;

use foldhash::HashMap;
use weighbridge_ledger::{Class, Entry, EntryId, Piece, Window};
use weighbridge_record::Kind;

pub use books::Books;
pub use files::FileUse;
pub use item::Item;

use self::calls::Unpaired;
use self::files::Files;
use self::responses::OpenResponse;
use self::seen::Sighting;
use crate::key::Key;
use crate::message::{Block, Message, Place, Response};
use crate::period::Time;

/// Several times the largest real window. Past it the older half is let go, so that a transcript which
/// never marks its compactions cannot fill memory.
pub const MAX_WEIGHT: u64 = 32 << 20;

/// A point in a window's history.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    entries: u32,
    responses: u32,
}

/// What the blocks of one message have in common.
#[derive(Clone, Copy)]
struct Arrival {
    time: Time,
    line: Key,
    in_period: bool,
    /// It belongs to the open response.
    generated: bool,
}

pub struct Context {
    pub place: Arc<Place>,
    /// The working folder now. The project is the one that the session started in.
    pub folder: String,
    has_own_content: bool,
    pub weight: u64,
    number: u32,
    window: Window<Box<Item>>,
    open: Option<OpenResponse>,
    responses: u32,
    compacted_at: u32,
    unpaired: Unpaired,
    files: Files,
    contents: HashMap<Key, EntryId>,
}

impl Context {
    /// `continues` says that the transcript goes on from history which it does not hold.
    pub fn new(place: Place, continues: bool, books: &mut Books) -> Self {
        let mut window = Window::default();
        window.continues = continues;
        Context {
            folder: place.project.clone(),
            place: Arc::new(place),
            has_own_content: false,
            weight: 0,
            number: books.next_window(),
            window,
            open: None,
            responses: 0,
            compacted_at: 0,
            unpaired: Unpaired::default(),
            files: Files::default(),
            contents: HashMap::default(),
        }
    }

    pub fn add(&mut self, message: Message, books: &mut Books) {
        let request = message.response.as_ref().and_then(Response::witness);
        let generated = message.response.is_some_and(|response| self.respond(response, message.time, books));
        let in_period = books.emitter.period.contains(message.time);
        let arrival = Arrival { time: message.time, line: message.line, in_period, generated };
        for (number, block) in message.blocks.into_iter().enumerate() {
            let (key, alias) = block.identity(message.key, number, request);
            self.add_block(key, alias, block, arrival, books);
        }
        if self.weight > MAX_WEIGHT {
            self.let_older_half_go(books);
        }
    }

    fn let_older_half_go(&mut self, books: &mut Books) {
        let (mut weight, mut oldest_kept) = (0, EntryId::MAX);
        for entry in self.window.entries().iter().rev() {
            weight += entry.content.weight();
            if weight > MAX_WEIGHT / 2 {
                break;
            }
            oldest_kept = entry.id;
        }
        self.restart(|entry| entry.id >= oldest_kept, books);
    }

    fn add_block(&mut self, key: Key, alias: Option<Key>, block: Block, arrival: Arrival, books: &mut Books) {
        let sighting = books.seen.claim(key, alias, self.number);
        self.has_own_content |= sighting == Sighting::First;
        match block {
            Block::Call(call) => self.add_call(key, sighting, call, arrival, books),
            Block::Result(outcome) => self.add_result(key, sighting, outcome, arrival, books),
            Block::Text { .. } if sighting == Sighting::Here => {}
            Block::Text { kind, body, source } => {
                let estimate = body.estimate;
                let mut item = Item::new(kind, key, arrival.time, &self.place);
                (item.body, item.source) = (Some(body), source);
                let class = match kind {
                    Kind::Thinking => Class::Thinking,
                    Kind::Prompt => Class::Prompt,
                    _ => Class::Other,
                };
                let entry = self.add_item(item, sighting, arrival);
                self.enter(Piece { entry, class, estimate }, arrival.generated);
            }
        }
    }

    fn add_item(&mut self, mut item: Box<Item>, sighting: Sighting, arrival: Arrival) -> EntryId {
        item.line = arrival.line;
        self.weight += item.weight();
        self.window.add(item, arrival.in_period && sighting == Sighting::First)
    }

    fn enter(&mut self, piece: Piece, generated: bool) {
        match &mut self.open {
            Some(open) if generated => open.blocks.push(piece),
            Some(open) => open.after.push(piece),
            None => self.enter_now(&[piece]),
        }
    }

    /// By now the last request has shown what is still in the window, so a repeat can be told.
    fn enter_now(&mut self, pieces: &[Piece]) {
        self.window.enter(pieces);
        for piece in pieces {
            let item = self.window.get(piece.entry).map(|entry| &entry.content).filter(|item| !item.is_error);
            let Some(body) = item.and_then(|item| item.body.as_ref()).filter(|body| body.chars > 0) else {
                continue;
            };
            let earlier = self.contents.insert(body.fingerprint, piece.entry).filter(|&id| id != piece.entry);
            if earlier.and_then(|id| self.window.get(id)).is_some_and(|entry| entry.present)
                && let Some(entry) = self.window.get(piece.entry)
            {
                entry.content.repeat = true;
            }
        }
    }

    pub fn is_only_replay(&self) -> bool {
        !self.has_own_content && self.window.next_id() > 0
    }

    pub fn mark(&self) -> Mark {
        Mark { entries: self.window.next_id() as u32, responses: self.responses }
    }

    /// The next message follows on from `mark`, not from the end.
    pub fn rewind(&mut self, mark: Mark, books: &mut Books) {
        if mark.responses < self.responses && mark.responses >= self.compacted_at {
            self.close_response(books);
            self.window.rewind(mark.entries.into()..self.window.next_id());
        }
    }

    /// Whether a marker with this key is new to this window.
    pub fn is_new(&self, key: Key, books: &mut Books) -> bool {
        books.seen.claim(key, None, self.number) != Sighting::Here
    }

    /// Restarts the window. The messages of the `preserved` lines stay in it.
    pub fn compact(&mut self, preserved: &[Key], books: &mut Books) {
        self.restart(|entry| preserved.contains(&entry.content.line), books);
        (self.compacted_at, self.files) = (self.responses, Files::default());
    }

    pub fn responded_since_compaction(&self) -> bool {
        self.responses > self.compacted_at
    }

    fn restart(&mut self, stays: impl Fn(&Entry<Box<Item>>) -> bool, books: &mut Books) {
        self.close_response(books);
        self.enter_early_results();
        self.window.compact(stays).for_each(|entry| books.finish(entry));
        self.contents.retain(|_, id| self.window.get(*id).is_some());
        self.files.forget_reads(|id| self.window.get(id).is_none());
        self.unpaired.forget_oldest();
        self.weight = self.window.entries().iter().map(|entry| entry.content.weight()).sum();
    }

    pub fn close(mut self, books: &mut Books) {
        self.close_response(books);
        self.enter_early_results();
        self.window.close().into_iter().for_each(|entry| books.finish(entry));
    }
}
