//! One context window's books: what is in it, and what each request owes for that.
//!
//! Each record is an *entry*. Its content arrives as *pieces* with estimated sizes, which wait for the next
//! request. That request's logged prompt size corrects the estimates, and each piece takes a *slot*: its
//! stretch of the prompt. From then on every request charges the slot, until its content leaves.

mod baseline;
mod booking;
mod entries;
mod growth;
mod held;
mod leaving;
mod lookup;
mod run;
mod scale;
mod sizing;
mod slots;
mod sums;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use baseline::Baseline;
pub use baseline::{NewSection, Section};
use booking::UnloggedEntry;
use entries::Entries;
pub use entries::{Entry, EntryId};
pub use held::Held;
use leaving::Sifted;
pub use scale::Scale;
use sizing::Incoming;
pub use sizing::{Piece, count_thinking};
pub use slots::Class;
use slots::Slots;
use weighbridge_record::Kind;

use crate::{Estimate, Model, Tokenizer};

/// How many changes between compactions settle the accounts first. Each settlement visits every slot.
const MAX_EARLY_SETTLEMENTS: u32 = 200;

/// The books of one conversation with a model. `T` is what the caller keeps about each entry.
///
/// In the transcript's order, [`add`](Self::add) an entry for each record, [`enter`](Self::enter) what the
/// model is sent, and book each [`request`](Self::request). [`compact`](Self::compact) and
/// [`close`](Self::close) hand the entries back with their costs.
pub struct Window<T> {
    entries: Entries<T>,
    /// What requests have carried and is still there.
    slots: Slots,
    /// The first of what waits for the next request, chiefly the last response. Its tokenizer is known.
    pending: Vec<Incoming>,
    /// What clearings have done with `pending`.
    sifted: Sifted,
    /// What has entered since. Its tokenizer is the next request's.
    entered: Vec<Piece>,
    last_model: Option<Arc<Model>>,
    baseline: Baseline,
    unlogged: Option<UnloggedEntry>,
    /// Entries that may have been rewound, until the next request tells. In order, with no overlap.
    rewound: Vec<Range<EntryId>>,
    /// How often a change of tokenizer has resized the slots since the last compaction.
    rescalings: u32,
    /// How often [`Self::settle_early`] has settled since the last compaction.
    early_settlements: u32,
    /// The transcript goes on from history that it does not hold.
    pub continues: bool,
}

impl<T> Default for Window<T> {
    fn default() -> Self {
        Window {
            entries: Entries::new(),
            slots: Slots::default(),
            pending: Vec::new(),
            sifted: Sifted::default(),
            entered: Vec::new(),
            last_model: None,
            baseline: Baseline::default(),
            unlogged: None,
            rewound: Vec::new(),
            rescalings: 0,
            early_settlements: 0,
            continues: false,
        }
    }
}

impl<T> Window<T> {
    /// Opens an entry, which costs nothing until a [`Piece`] names it. See [`Entry::counted`] for `counted`.
    pub fn add(&mut self, content: T, counted: bool) -> EntryId {
        self.entries.add(content, counted)
    }

    /// Says what kind of record an entry is, which decides where [`held`](Self::held) counts its content.
    pub fn set_kind(&mut self, id: EntryId, kind: Kind) {
        if let Some(entry) = self.get(id) {
            entry.kind = Some(kind);
        }
    }

    /// What the window holds. Just after a request that logged its prompt, it adds up to exactly that prompt.
    pub fn held(&self) -> Held {
        self.slots.held()
    }

    /// Stops counting an entry that no request has carried yet.
    pub fn uncount(&mut self, id: EntryId) {
        self.entries.uncount(id);
    }

    /// The id that the next entry will get.
    pub fn next_id(&self) -> EntryId {
        self.entries.next_id
    }

    /// The entries that no compaction has handed back, oldest first. Their costs are not up to date.
    pub fn entries(&self) -> &[Entry<T>] {
        &self.entries.list
    }

    /// The entry with this id, unless a compaction has handed it back.
    pub fn get(&mut self, id: EntryId) -> Option<&mut Entry<T>> {
        self.entries.get(id)
    }

    /// Notes content that the next request will carry.
    pub fn enter(&mut self, pieces: &[Piece]) {
        self.entered.extend_from_slice(pieces);
    }

    /// Replaces the estimate of a call's result, if no request has carried it yet.
    pub fn revise_result(&mut self, call: EntryId, estimate: Estimate) {
        let is_its_result = |piece: &&mut Piece| piece.entry == call && piece.class == Class::Result;
        if let Some(piece) = self.entered.iter_mut().find(is_its_result) {
            piece.estimate = estimate;
        }
    }

    /// How many buckets (a day, a model and a branch) have been charged since the last compaction.
    pub fn bucket_count(&self) -> usize {
        self.slots.buckets.len()
    }

    /// Ends the window, and returns its entries with their final sizes and costs.
    pub fn close(mut self) -> Vec<Entry<T>> {
        self.take_waiting_as_estimated();
        self.settle();
        self.entries.list
    }

    /// Brings the entries' accounts up to date with the requests so far.
    fn settle(&mut self) {
        self.slots.settle(|bucket, slot, owed| self.entries.pay(bucket, slot, owed));
    }

    /// Settles ahead of a change to the slots, unless there have been many. No amount depends on it, but an
    /// entry lists its costs as they are settled, so this keeps them nearer to the order of their requests.
    fn settle_early(&mut self) {
        if self.early_settlements < MAX_EARLY_SETTLEMENTS {
            self.early_settlements += 1;
            self.settle();
        }
    }

    /// Takes everything that no request has carried yet, sized as well as is known so far.
    fn take_waiting(&mut self, tokenizer: Tokenizer) -> Vec<Incoming> {
        let mut waiting = std::mem::take(&mut self.pending);
        waiting.extend(self.entered.drain(..).map(|piece| Incoming::estimated(piece, tokenizer)));
        waiting
    }

    /// Takes what waits when no request may come to size it, and records its sizes under the last model.
    fn take_waiting_as_estimated(&mut self) -> Vec<Incoming> {
        let model = self.last_model.clone();
        let tokenizer = model.as_ref().map_or_else(Tokenizer::default, |model| model.tokenizer);
        let waiting = self.take_waiting(tokenizer);
        self.record_sizes(&waiting[self.sifted.count..], model.as_ref());
        waiting
    }

    /// Writes the pieces' sizes to their entries, and `model` to those that have none.
    fn record_sizes(&mut self, pieces: &[Incoming], model: Option<&Arc<Model>>) {
        // An `unlogged` entry's size is a sum over many pieces, which `unlogged_entry` keeps.
        for incoming in pieces.iter().filter(|incoming| incoming.piece.class != Class::Unlogged) {
            if let Some(Entry { account, .. }) = self.entries.get(incoming.piece.entry) {
                account.part_mut(incoming.piece.class.part()).size = Some(incoming.size);
                if account.model.is_none() {
                    account.model = model.cloned();
                }
            }
        }
    }
}
