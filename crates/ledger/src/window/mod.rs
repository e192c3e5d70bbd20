//! One context window's books: what is in it, and what each request owes for that.

mod growth;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use weighbridge_record::{Kind, Usd};

use crate::account::{Bucket, Size};
use crate::sizing::{self, Incoming};
use crate::slots::{Owed, Slots};
use crate::{Account, Class, Estimate, Model, Part, Piece, Request, Tokenizer};

/// Rises with each entry of a window.
pub type EntryId = u64;

pub struct Entry<T> {
    pub id: EntryId,
    pub content: T,
    /// False for content from outside the period or replayed from another transcript. What requests pay
    /// for it goes to the window's `earlier` entry.
    pub counted: bool,
    /// False once it has left the window.
    pub present: bool,
    pub account: Account,
}

pub struct Window<T> {
    /// In order of id.
    entries: Vec<Entry<T>>,
    next_id: EntryId,
    slots: Slots,
    /// The last response, then what has entered since.
    generated: Vec<Incoming>,
    entered: Vec<Piece>,
    model: Option<Arc<Model>>,
    started: bool,
    has_uncounted: bool,
    baseline: Option<EntryId>,
    earlier: Option<EntryId>,
    /// There is one `unlogged` entry for each day, and for each side of the period's bounds.
    unlogged: Option<(EntryId, i32, bool)>,
    rewound: Option<Range<EntryId>>,
    /// The transcript goes on from history that it does not hold.
    pub continues: bool,
}

impl<T> Default for Window<T> {
    fn default() -> Self {
        Window {
            entries: Vec::new(),
            next_id: 0,
            slots: Slots::default(),
            generated: Vec::new(),
            entered: Vec::new(),
            model: None,
            started: false,
            has_uncounted: false,
            baseline: None,
            earlier: None,
            unlogged: None,
            rewound: None,
            continues: false,
        }
    }
}

fn position<T>(entries: &[Entry<T>], id: EntryId) -> Option<usize> {
    // Ids are consecutive but for the few entries that outlive a compaction.
    let guess = (entries.len() as u64 + id).checked_sub(entries.last()?.id + 1).map(|at| at as usize);
    let hit = guess.filter(|&at| entries.get(at).is_some_and(|entry| entry.id == id));
    hit.or_else(|| entries.binary_search_by_key(&id, |entry| entry.id).ok())
}

/// The account that pays for entry `id`.
fn payer<T>(entries: &mut [Entry<T>], id: EntryId, earlier: Option<EntryId>) -> Option<&mut Account> {
    let own = position(entries, id).filter(|&at| entries[at].counted);
    let at = own.or_else(|| position(entries, earlier?))?;
    Some(&mut entries[at].account)
}

impl<T> Window<T> {
    pub fn add(&mut self, content: T, counted: bool) -> EntryId {
        let id = self.next_id;
        self.next_id += 1;
        self.has_uncounted |= !counted;
        self.entries.push(Entry { id, content, counted, present: true, account: Account::default() });
        id
    }

    pub fn next_id(&self) -> EntryId {
        self.next_id
    }

    pub fn entries(&self) -> &[Entry<T>] {
        &self.entries
    }

    pub fn get(&mut self, id: EntryId) -> Option<&mut Entry<T>> {
        position(&self.entries, id).map(|at| &mut self.entries[at])
    }

    /// Notes content that the next request will carry.
    pub fn enter(&mut self, pieces: &[Piece]) {
        self.entered.extend_from_slice(pieces);
    }

    /// Books a request and the blocks of its response. `make` gives the content of a ledger entry.
    pub fn request(&mut self, request: &Request, blocks: &[Piece], make: &impl Fn(Kind) -> T) {
        if request.usage.prompt() > 0 {
            self.grow_to(request, make);
        }
        self.model = Some(request.model.clone());
        if request.charged && self.has_uncounted && self.earlier.is_none() {
            self.earlier = Some(self.add(make(Kind::Earlier), true));
        }
        let mut output = Owed::default();
        for usage in std::iter::once(&request.usage).chain(&request.later_passes) {
            let rates = request.rates(usage).unwrap_or_default();
            output.tokens += usage.output;
            output.usd += rates.output.times(usage.output);
            if request.charged {
                let beyond = self.slots.charge(bucket(request), usage, &rates);
                self.charge_unlogged(request, beyond, make);
            }
        }
        self.generate(request, blocks, output, make);
    }

    /// Books tokens that were billed for no content of this window.
    pub fn request_aside(&mut self, request: &Request, make: &impl Fn(Kind) -> T) {
        let usd = request.usage.cost(&request.rates(&request.usage).unwrap_or_default());
        self.charge_unlogged(request, Owed { tokens: request.usage.billed(), usd }, make);
    }

    fn generate(&mut self, request: &Request, blocks: &[Piece], output: Owed, make: &impl Fn(Kind) -> T) {
        let tokenizer = request.model.tokenizer;
        // If the request logged no prompt, what came before it is still waiting to be sized.
        self.generated = self.waiting(tokenizer);
        let first = self.generated.len();
        self.generated.extend(blocks.iter().map(|&piece| Incoming::estimated(piece, tokenizer)));
        let blocks = &mut self.generated[first..];
        let measured = request.output_is_final && output.tokens > 0;
        let fixed = measured || output.tokens > sizing::room_of(blocks, |_| true);
        let unexplained = sizing::split_output(blocks, output.tokens);
        let (mut left, bucket) = (output, bucket(request));
        for block in blocks {
            let usd = match block.room {
                all if all == left.tokens => left.usd,
                some => Usd(output.usd.0 / output.tokens as i64).times(some),
            };
            left = Owed { tokens: left.tokens - block.room, usd: left.usd - usd };
            if request.charged
                && let Some(account) = payer(&mut self.entries, block.piece.entry, self.earlier)
            {
                account.charge(&bucket, Part::Body, block.room, usd);
            }
            if fixed {
                block.size = Size { tokens: block.room, measured: measured && unexplained == 0 };
            }
            (block.room, block.fixed, block.unsure) = (block.size.tokens, fixed, !measured);
            if let Some(at) = position(&self.entries, block.piece.entry) {
                self.entries[at].account.model = Some(request.model.clone());
            }
        }
        self.charge_unlogged(request, left, make);
        if unexplained > 0 {
            let entry = self.unlogged_entry(request, unexplained, make);
            let piece = Piece { entry, class: Class::Unlogged, estimate: Estimate::default() };
            let size = Size::default();
            self.generated.push(Incoming { piece, size, room: unexplained, fixed: true, unsure: !measured });
        }
    }

    /// The entry that takes what `request` leaves unexplained, grown by `tokens`.
    fn unlogged_entry(&mut self, request: &Request, tokens: u64, make: &impl Fn(Kind) -> T) -> EntryId {
        let id = match self.unlogged {
            Some((id, day, charged)) if (day, charged) == (request.day, request.charged) => id,
            _ => self.add(make(Kind::Unlogged), request.charged),
        };
        self.unlogged = Some((id, request.day, request.charged));
        if let Some(entry) = self.get(id) {
            entry.account.sizes[Part::Body as usize].get_or_insert_default().tokens += tokens;
        }
        id
    }

    fn charge_unlogged(&mut self, request: &Request, owed: Owed, make: &impl Fn(Kind) -> T) {
        if request.charged && owed.tokens > 0 {
            let id = self.unlogged_entry(request, 0, make);
            if let Some(entry) = self.get(id) {
                entry.account.charge(&bucket(request), Part::Body, owed.tokens, owed.usd);
            }
        }
    }

    fn settle(&mut self) {
        self.slots.settle(|bucket, slot, owed, carried| {
            if let Some(account) = payer(&mut self.entries, slot.entry, self.earlier) {
                let part = slot.class.part();
                account.charge(bucket, part, owed.tokens, owed.usd);
                account.carried[part as usize] = account.carried[part as usize].max(carried);
            }
        });
    }

    /// Everything that no request has carried yet, sized as well as is known so far.
    fn waiting(&mut self, tokenizer: Tokenizer) -> Vec<Incoming> {
        let mut waiting = std::mem::take(&mut self.generated);
        waiting.extend(self.entered.drain(..).map(|piece| Incoming::estimated(piece, tokenizer)));
        waiting
    }

    fn note_sizes(&mut self, pieces: &[Incoming], model: Option<&Arc<Model>>) {
        for sized in pieces.iter().filter(|sized| sized.piece.class != Class::Unlogged) {
            if let Some(entry) = self.get(sized.piece.entry) {
                entry.account.sizes[sized.piece.class.part() as usize] = Some(sized.size);
                entry.account.model = entry.account.model.take().or_else(|| model.cloned());
            }
        }
    }

    /// Takes content out of the window. It costs nothing from here on.
    fn evict(&mut self, waiting: &mut [Incoming], leaves: impl Fn(EntryId, Class) -> bool) {
        self.settle();
        let placed = self.slots.list.iter_mut().map(|slot| (slot.entry, slot.class, &mut slot.tokens));
        for sized in waiting.iter_mut().filter(|sized| leaves(sized.piece.entry, sized.piece.class)) {
            sized.fixed = true;
        }
        let unplaced =
            waiting.iter_mut().map(|sized| (sized.piece.entry, sized.piece.class, &mut sized.room));
        for (id, _, tokens) in placed.chain(unplaced).filter(|&(id, class, _)| leaves(id, class)) {
            *tokens = 0;
            if let Some(at) = position(&self.entries, id) {
                self.entries[at].present = false;
            }
        }
        self.slots.repack();
    }

    fn evict_now(&mut self, leaves: impl Fn(EntryId, Class) -> bool) {
        let model = self.model.clone();
        let mut waiting =
            self.waiting(model.as_ref().map_or_else(Tokenizer::default, |model| model.tokenizer));
        self.note_sizes(&waiting, model.as_ref());
        self.evict(&mut waiting, leaves);
        waiting.retain(|sized| sized.room > 0);
        self.generated = waiting;
    }

    /// The agent cleared these calls' results.
    pub fn clear_results(&mut self, calls: &[EntryId]) {
        self.evict_now(|id, class| class == Class::Result && calls.contains(&id));
    }

    /// The transcript suggests that these entries were rewound. The next request's size decides.
    pub fn rewind(&mut self, entries: Range<EntryId>) {
        self.rewound = Some(entries);
    }

    /// Restarts the window with its baseline and the entries that `stays` picks, and returns the others.
    pub fn compact(&mut self, stays: impl Fn(&Entry<T>) -> bool) -> impl Iterator<Item = Entry<T>> {
        let is_pinned = |id| Some(id) == self.baseline || Some(id) == self.earlier;
        let staying = self.entries.iter().filter(|entry| is_pinned(entry.id) || stays(entry));
        let staying: Vec<EntryId> = staying.map(|entry| entry.id).collect();
        let leaves = move |id| staying.binary_search(&id).is_err();
        self.evict_now(|id, _| leaves(id));
        (self.unlogged, self.rewound) = (None, None);
        self.entries.extract_if(.., move |entry| leaves(entry.id))
    }

    pub fn close(mut self) -> Vec<Entry<T>> {
        self.evict_now(|_, _| false);
        self.entries
    }
}

fn bucket(request: &Request) -> Bucket {
    let priced = request.rates(&request.usage).is_some();
    Bucket { day: request.day, model: request.model.clone(), priced }
}
