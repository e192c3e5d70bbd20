//! One context window as a transcript tells it: removes replays, and feeds the rest to its [`Window`].

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use weighbridge_record::Kind;
use weighbridge_transcripts::Label;
use weighbridge_transcripts::time::Time;
use weighbridge_transcripts::{Block, Identity, Key, Message, MessageNumber, Place, Response, WindowId};

use super::calls::Unpaired;
use super::clearing::Uncleared;
use super::copied_texts::RecentTexts;
use super::definitions::Definitions;
use super::files::Files;
use super::item::Item;
use super::links::LatestResponse;
use super::missing::Trail;
use super::requests::RequestLog;
use super::responses::OpenResponse;
use super::reused_ids::Responses;
use super::seen::Sighting;
use super::shared::Shared;
use super::turns::{BeforeBlocks, Course};
use crate::{Class, Entry, EntryId, Piece, Window};

/// A rewind goes back to a recent message, so the older half of the marks is dropped at this many.
const MAX_MARKS: usize = 200_000;

/// Several times the largest real window. Past it the older half is let go, so that a transcript which
/// never marks its compactions cannot fill memory.
const MAX_WEIGHT: u64 = 32 << 20;

/// Each entry has a cost for each day, model and branch that carried it, so the two counts multiply. The older half
/// of the entries is let go past this many combinations of those,
const MAX_BUCKETS: usize = 200;
/// or past this many costs.
const MAX_COSTS: usize = 2_000_000;

/// How many entries and responses a window had had at some point.
#[derive(Clone, Copy, Default)]
struct Position {
    entries: u32,
    responses: u32,
}

/// Where a window stood after a message.
struct Mark {
    message: MessageNumber,
    position: Position,
}

/// What the blocks of one message have in common.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    /// When the message was logged.
    pub(super) time: Time,
    /// How a compaction that preserves the message refers to it.
    pub(super) line: Key,
    /// Whether its blocks fall in the period, and so get records.
    pub(super) in_period: bool,
    /// It belongs to the open response.
    pub(super) generated: bool,
}

/// One window's state between events. `calls` and `responses` hold more of its methods.
pub struct Context {
    /// Whose window it is.
    pub place: Arc<Place>,
    /// The working folder now. The project is the one that the session started in.
    pub folder: Option<Label>,
    /// How many of its blocks were met here first.
    pub(super) own_blocks: u64,
    /// What it takes to know a copied text.
    pub(super) texts: RecentTexts,
    /// What it takes to tell requests with one id apart.
    identities: Responses,
    /// Roughly the bytes that its entries and early results hold.
    pub weight: u64,
    /// The window that opened it.
    pub(super) id: WindowId,
    /// One for each recent message, in order.
    marks: Vec<Mark>,
    /// The key of its first message, which a fork has in common with its parent.
    pub(super) first_message: Option<Key>,
    /// Its entries, and what each has cost.
    pub(super) window: Window<Box<Item>>,
    /// What the transcript has said about its tools.
    pub(super) definitions: Definitions,
    /// The latest response, until it is booked.
    pub(super) open: Option<OpenResponse>,
    /// How many responses it has had.
    pub(super) responses: u32,
    /// What `responses` was at the last compaction.
    pub(super) compacted_at: u32,
    /// Calls and results that wait for their other half.
    pub(super) unpaired: Unpaired,
    /// Calls whose results may yet be cleared.
    pub(super) uncleared: Uncleared,
    /// What its calls have shown about files.
    pub(super) files: Files,
    /// What it takes to estimate the cost that it does not log.
    pub(super) trail: Trail,
    /// Its requests, and what they have left in the cache.
    pub(super) requests: RequestLog,
    /// The turn and branch that it is on.
    pub(super) course: Course,
    /// Its latest response that was billed.
    pub(super) latest_response: Option<LatestResponse>,
    /// The latest entry with each body, by the body's fingerprint.
    latest_by_content: HashMap<Key, EntryId>,
}

impl Context {
    /// `continues` says that the transcript goes on from history which it does not hold.
    pub fn new(id: WindowId, place: Arc<Place>, continues: bool) -> Self {
        let mut window = Window::default();
        window.continues = continues;
        Context {
            folder: Label::of(&place.project),
            place,
            own_blocks: 0,
            texts: RecentTexts::default(),
            identities: Responses::default(),
            weight: 0,
            id,
            marks: Vec::new(),
            first_message: None,
            window,
            definitions: Definitions::default(),
            open: None,
            responses: 0,
            compacted_at: 0,
            unpaired: Unpaired::default(),
            uncleared: Uncleared::default(),
            files: Files::default(),
            trail: Trail::default(),
            requests: RequestLog::default(),
            course: Course::default(),
            latest_response: None,
            latest_by_content: HashMap::default(),
        }
    }

    /// Takes in a message's usage and blocks.
    pub fn add(&mut self, number: MessageNumber, mut message: Message, shared: &mut Shared) {
        self.identities.identify(&mut message, &mut shared.response_ids, |key| shared.seen.has(key));
        self.first_message.get_or_insert(message.key);
        self.course.follow(&mut message);
        self.folder = message.folder.or(self.folder);
        // Old versions of Claude Code write a summary with no marker before it.
        let is_summary = |block: &Block| matches!(block, Block::Text { kind: Kind::Summary, .. });
        if message.blocks.iter().any(is_summary) && self.responses > self.compacted_at {
            self.compact(Some(message.key), &[], shared);
        }
        let witness = message.response.as_deref().and_then(Response::witness);
        let is_response = message.response.is_some();
        let generated = match message.response {
            Some(response) => {
                self.settle_texts(response.key, shared);
                self.respond(response, message.time, shared)
            }
            None => false,
        };
        if !generated && let Some(open) = &mut self.open {
            open.is_interrupted = true;
        }
        let in_period = shared.period.contains(message.time);
        let arrival = Arrival { time: message.time, line: message.line, in_period, generated };
        let before = BeforeBlocks { next_entry: self.window.next_id(), own_blocks: self.own_blocks };
        for (index, block) in message.blocks.into_iter().enumerate() {
            let Identity { key, alias } = block.identity(message.key, index, witness);
            let alias = if is_response { alias } else { self.texts.alias(&block, message.time) };
            self.add_block(key, alias, block, arrival, shared);
        }
        self.follow_turn(before, message.time, &mut shared.timelines);
        if generated && let Some(open) = &self.open {
            self.requests.turn = self.course.work.turn;
            if open.response.usage.billed() > 0 {
                self.latest_response = Some(LatestResponse { key: open.response.key, time: open.time });
            }
        }
        if self.weight > MAX_WEIGHT {
            self.let_older_half_go(MAX_WEIGHT, shared);
        } else if self.has_too_many_costs() {
            self.let_older_half_go(self.weight, shared);
        }
        if self.marks.len() >= MAX_MARKS {
            self.marks.drain(..MAX_MARKS / 2);
        }
        let position = Position { entries: self.window.next_id() as u32, responses: self.responses };
        self.marks.push(Mark { message: number, position });
    }

    fn has_too_many_costs(&self) -> bool {
        let bucket_count = self.window.bucket_count();
        bucket_count > MAX_BUCKETS || bucket_count * self.window.entries().len() > MAX_COSTS
    }

    /// Keeps the newest entries, up to half of `full_weight`.
    fn let_older_half_go(&mut self, full_weight: u64, shared: &mut Shared) {
        let mut weight = 0;
        let mut oldest_kept = EntryId::MAX;
        for entry in self.window.entries().iter().rev() {
            weight += entry.content.weight();
            if weight > full_weight / 2 {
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
        let sighting = shared.seen.claim(key, alias, self.id);
        self.own_blocks += u64::from(sighting == Sighting::First);
        match block {
            Block::Call(call) => self.add_call(key, sighting, call, arrival, shared),
            Block::Result(outcome) => self.add_result(key, sighting, outcome, arrival, shared),
            Block::Text { .. } if sighting == Sighting::Here => {}
            Block::Text { kind, body, source } => {
                let estimate = body.estimate;
                let mut item = Item::new(kind, key, arrival.time, &self.place);
                item.body = Some(body);
                item.source = source;
                let class = match kind {
                    Kind::Thinking => Class::Thinking,
                    Kind::Prompt => Class::Prompt,
                    _ => Class::Other,
                };
                let entry = self.add_item(item, sighting, arrival);
                self.texts.note_entry(entry, sighting);
                self.note_text(entry, sighting, shared);
                self.enter(Piece { entry, class, estimate }, arrival.generated);
            }
        }
    }

    /// Opens an entry. It gets a record only if it is in the period and no replay.
    pub(super) fn add_item(&mut self, mut item: Box<Item>, sighting: Sighting, arrival: Arrival) -> EntryId {
        item.line = arrival.line;
        self.weight += item.weight();
        item.turn = self.course.work.turn;
        item.branch = self.course.work.branch;
        let kind = item.kind;
        let id = self.window.add(item, arrival.in_period && sighting == Sighting::First);
        self.window.set_kind(id, kind);
        id
    }

    /// Sends a piece to the window, or holds it until the open response is booked.
    /// `generated` says that the piece is part of that response.
    pub(super) fn enter(&mut self, piece: Piece, generated: bool) {
        match &mut self.open {
            Some(open) if generated => open.blocks.push(piece),
            Some(open) => open.after.push(piece),
            None => self.enter_now(&[piece]),
        }
    }

    /// Enters pieces at once. The last request has shown what is still in the window, so a repeat can be told.
    pub(super) fn enter_now(&mut self, pieces: &[Piece]) {
        self.window.enter(pieces);
        for piece in pieces {
            self.note_repeat(piece.entry);
        }
    }

    /// Marks an entry whose content the window already holds. Errors and empty bodies are never repeats.
    fn note_repeat(&mut self, id: EntryId) {
        let Some(entry) = self.window.get(id) else { return };
        let Some(body) = &entry.content.body else { return };
        if entry.content.is_error || body.chars == 0 {
            return;
        }
        let Some(earlier) = self.latest_by_content.insert(body.fingerprint, id) else { return };
        let is_repeat = earlier != id && self.window.get(earlier).is_some_and(|entry| entry.present);
        if is_repeat && let Some(entry) = self.window.get(id) {
            entry.content.repeat = true;
        }
    }

    /// Whether it has content, and all of that was met in another window first.
    pub fn is_only_replay(&self) -> bool {
        self.own_blocks == 0 && self.window.next_id() > 0
    }

    /// The next message follows on from message `after`, or from the start, and not from the end.
    pub fn rewind(&mut self, after: Option<MessageNumber>, shared: &mut Shared) {
        let Some(target) = self.position_after(after) else { return };
        let undoes_a_response = target.responses < self.responses;
        let crosses_a_compaction = target.responses < self.compacted_at;
        if undoes_a_response && !crosses_a_compaction {
            self.close_response(shared);
            self.window.rewind(target.entries.into()..self.window.next_id());
        }
    }

    /// Where the window stood after a message, or at its start. `None` for another window's message.
    fn position_after(&self, message: Option<MessageNumber>) -> Option<Position> {
        let Some(message) = message else { return Some(Position::default()) };
        let at = self.marks.binary_search_by_key(&message, |mark| mark.message).ok()?;
        Some(self.marks[at].position)
    }

    /// Restarts the window, unless it has had the marker with this key before. The messages of the
    /// `preserved` lines stay in it.
    pub fn compact(&mut self, marker: Option<Key>, preserved: &[Key], shared: &mut Shared) {
        if marker.is_some_and(|key| shared.seen.claim(key, None, self.id) == Sighting::Here) {
            return;
        }
        let preserved: HashSet<&Key> = preserved.iter().collect();
        self.restart(|entry| preserved.contains(&entry.content.line), shared);
        self.note_compaction(shared);
        self.requests.note_compaction();
        self.compacted_at = self.responses;
        self.files = Files::default();
    }

    /// Finishes every entry but those that stay.
    fn restart(&mut self, stays: impl Fn(&Entry<Box<Item>>) -> bool, shared: &mut Shared) {
        self.close_response(shared);
        self.enter_early_results();
        for entry in self.window.compact(stays) {
            shared.finish(entry);
        }
        self.requests.release(shared);
        self.latest_by_content.retain(|_, id| self.window.get(*id).is_some());
        self.files.forget_reads(|id| self.window.get(id).is_none());
        self.unpaired.forget_oldest();
        self.uncleared = Uncleared::default();
        self.weight = self.window.entries().iter().map(|entry| entry.content.weight()).sum();
    }

    /// Ends the window, and finishes all its entries.
    pub fn close(mut self, shared: &mut Shared) {
        self.close_response(shared);
        self.enter_early_results();
        self.requests.release(shared);
        shared.finished.reserve(self.window.entries().len());
        for entry in self.window.close() {
            shared.finish(entry);
        }
    }
}
