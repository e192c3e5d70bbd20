//! One context window as a transcript tells it: removes replays, gathers each response's lines, and feeds
//! the ledger.

use std::sync::Arc;

use foldhash::HashMap;
use weighbridge_record::Kind;
use weighbridge_transcripts::time::Time;
use weighbridge_transcripts::{Block, Key, Message, MessageNumber, Place, Response, WindowId};

use super::calls::Unpaired;
use super::files::Files;
use super::item::Item;
use super::responses::OpenResponse;
use super::seen::Sighting;
use super::shared::Shared;
use super::totals::Run;
use crate::{Class, Entry, EntryId, Piece, Window};

/// A rewind goes back to a recent message, so the older half of the marks is dropped at this many.
const MAX_MARKS: usize = 200_000;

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
pub(super) struct Arrival {
    pub(super) time: Time,
    pub(super) line: Key,
    pub(super) in_period: bool,
    /// It belongs to the open response.
    pub(super) generated: bool,
}

pub struct Context {
    pub place: Arc<Place>,
    /// The working folder now. The project is the one that the session started in.
    pub folder: Arc<str>,
    pub(super) has_own_content: bool,
    pub weight: u64,
    pub(super) id: WindowId,
    /// Where the window stood after each message, in order.
    marks: Vec<(MessageNumber, Mark)>,
    pub(super) run: Run,
    pub(super) window: Window<Box<Item>>,
    pub(super) open: Option<OpenResponse>,
    pub(super) responses: u32,
    pub(super) compacted_at: u32,
    pub(super) unpaired: Unpaired,
    pub(super) files: Files,
    pub(super) contents: HashMap<Key, EntryId>,
}

impl Context {
    /// `continues` says that the transcript goes on from history which it does not hold.
    pub fn new(id: WindowId, place: Arc<Place>, continues: bool) -> Self {
        let mut window = Window::default();
        window.continues = continues;
        Context {
            folder: place.project.as_str().into(),
            place,
            has_own_content: false,
            weight: 0,
            id,
            marks: Vec::new(),
            run: Run::default(),
            window,
            open: None,
            responses: 0,
            compacted_at: 0,
            unpaired: Unpaired::default(),
            files: Files::default(),
            contents: HashMap::default(),
        }
    }

    pub fn add(&mut self, number: MessageNumber, message: Message, shared: &mut Shared) {
        if let Some(folder) = message.folder {
            self.folder = folder;
        }
        // Old versions of Claude Code write a summary with no marker before it.
        let is_summary = |block: &Block| matches!(block, Block::Text { kind: Kind::Summary, .. });
        if message.blocks.iter().any(is_summary) && self.responses > self.compacted_at {
            self.compact(Some(message.key), &[], shared);
        }
        let request = message.response.as_ref().and_then(Response::witness);
        let generated = message.response.is_some_and(|response| self.respond(response, message.time, shared));
        let in_period = shared.period.contains(message.time);
        let arrival = Arrival { time: message.time, line: message.line, in_period, generated };
        for (number, block) in message.blocks.into_iter().enumerate() {
            let (key, alias) = block.identity(message.key, number, request);
            self.add_block(key, alias, block, arrival, shared);
        }
        if self.weight > MAX_WEIGHT {
            self.let_older_half_go(shared);
        }
        if self.marks.len() >= MAX_MARKS {
            self.marks.drain(..MAX_MARKS / 2);
        }
        self.marks.push((number, Mark { entries: self.window.next_id() as u32, responses: self.responses }));
    }

    fn let_older_half_go(&mut self, shared: &mut Shared) {
        let (mut weight, mut oldest_kept) = (0, EntryId::MAX);
        for entry in self.window.entries().iter().rev() {
            weight += entry.content.weight();
            if weight > MAX_WEIGHT / 2 {
                break;
            }
            oldest_kept = entry.id;
        }
        self.restart(|entry| entry.id >= oldest_kept, shared);
    }

    fn add_block(
        &mut self,
        key: Key,
        alias: Option<Key>,
        block: Block,
        arrival: Arrival,
        shared: &mut Shared,
    ) {
        let sighting = shared.seen.claim(key, alias, self.id.0);
        self.has_own_content |= sighting == Sighting::First;
        match block {
            Block::Call(call) => self.add_call(key, sighting, call, arrival, shared),
            Block::Result(outcome) => self.add_result(key, sighting, outcome, arrival, shared),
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

    pub(super) fn add_item(&mut self, mut item: Box<Item>, sighting: Sighting, arrival: Arrival) -> EntryId {
        item.line = arrival.line;
        self.weight += item.weight();
        self.window.add(item, arrival.in_period && sighting == Sighting::First)
    }

    pub(super) fn enter(&mut self, piece: Piece, generated: bool) {
        match &mut self.open {
            Some(open) if generated => open.blocks.push(piece),
            Some(open) => open.after.push(piece),
            None => self.enter_now(&[piece]),
        }
    }

    /// By now the last request has shown what is still in the window, so a repeat can be told.
    pub(super) fn enter_now(&mut self, pieces: &[Piece]) {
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

    /// The next message follows on from message `after`, or from the start, and not from the end.
    pub fn rewind(&mut self, after: Option<MessageNumber>, shared: &mut Shared) {
        let mark = match after.map(|after| self.marks.binary_search_by_key(&after, |&(number, _)| number)) {
            None => Mark::default(),
            Some(Ok(at)) => self.marks[at].1,
            // It is another window's message.
            Some(Err(_)) => return,
        };
        if mark.responses < self.responses && mark.responses >= self.compacted_at {
            self.close_response(shared);
            self.window.rewind(mark.entries.into()..self.window.next_id());
        }
    }

    /// Restarts the window, unless it has had the marker with this key before. The messages of the
    /// `preserved` lines stay in it.
    pub fn compact(&mut self, marker: Option<Key>, preserved: &[Key], shared: &mut Shared) {
        if marker.is_some_and(|key| shared.seen.claim(key, None, self.id.0) == Sighting::Here) {
            return;
        }
        self.restart(|entry| preserved.contains(&entry.content.line), shared);
        self.compacted_at = self.responses;
        self.files = Files::default();
    }

    fn restart(&mut self, stays: impl Fn(&Entry<Box<Item>>) -> bool, shared: &mut Shared) {
        self.close_response(shared);
        self.enter_early_results();
        self.window.compact(stays).for_each(|entry| shared.finish(entry));
        self.contents.retain(|_, id| self.window.get(*id).is_some());
        self.files.forget_reads(|id| self.window.get(id).is_none());
        self.unpaired.forget_oldest();
        self.weight = self.window.entries().iter().map(|entry| entry.content.weight()).sum();
    }

    pub fn close(mut self, shared: &mut Shared) {
        self.close_response(shared);
        self.enter_early_results();
        self.window.close().into_iter().for_each(|entry| shared.finish(entry));
    }
}
