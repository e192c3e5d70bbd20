//! A window's entries, found by id, and which of them pays for a piece of content.

use weighbridge_record::Kind;

use super::slots::{Owed, Slot};
use crate::{Account, Bucket};

/// Names an entry within its window. A later entry has a higher id.
pub type EntryId = u64;

/// One record in the making: the caller's content, and what it has cost.
pub struct Entry<T> {
    /// As [`Window::add`](crate::Window::add) returned it.
    pub id: EntryId,
    /// Whatever the caller keeps about it. The window never looks inside.
    pub content: T,
    /// False for content from outside the period or replayed from another transcript. What requests pay
    /// for it goes to the window's `earlier` entry.
    pub counted: bool,
    /// False once it has left the window.
    pub present: bool,
    /// Its size and cost, complete once a compaction or the window's closing has handed the entry back.
    pub account: Account,
    /// What kind of record it is, if the caller has said.
    pub(crate) kind: Option<Kind>,
}

pub(super) struct Entries<T> {
    /// In order of id.
    pub list: Vec<Entry<T>>,
    pub next_id: EntryId,
    /// The entry that pays for those that are not counted.
    pub earlier: Option<EntryId>,
    has_uncounted: bool,
}

impl<T> Entries<T> {
    pub fn new() -> Self {
        Entries { list: Vec::new(), next_id: 0, earlier: None, has_uncounted: false }
    }

    pub fn add(&mut self, content: T, counted: bool) -> EntryId {
        let id = self.next_id;
        self.next_id += 1;
        self.has_uncounted |= !counted;
        self.list.push(Entry {
            id,
            content,
            counted,
            present: true,
            account: Account::default(),
            kind: None,
        });
        id
    }

    pub fn get(&mut self, id: EntryId) -> Option<&mut Entry<T>> {
        let at = self.position(id)?;
        Some(&mut self.list[at])
    }

    pub fn uncount(&mut self, id: EntryId) {
        if let Some(entry) = self.get(id) {
            entry.counted = false;
            self.has_uncounted = true;
        }
    }

    /// Notes that an entry's content has left the window.
    pub fn mark_absent(&mut self, id: EntryId) {
        if let Some(entry) = self.get(id) {
            entry.present = false;
        }
    }

    /// Whether there is uncounted content, and no `earlier` entry to pay for it.
    pub fn needs_earlier(&self) -> bool {
        self.has_uncounted && self.earlier.is_none()
    }

    /// The account that pays for an entry: its own if it is counted, and otherwise `earlier`'s.
    pub fn payer(&mut self, id: EntryId) -> Option<&mut Account> {
        let at = match self.position(id) {
            Some(at) if self.list[at].counted => at,
            _ => self.position(self.earlier?)?,
        };
        Some(&mut self.list[at].account)
    }

    /// Charges what a slot owes to the account that pays for it.
    pub fn pay(&mut self, bucket: &Bucket, slot: &Slot, owed: Owed) {
        if let Some(account) = self.payer(slot.entry) {
            let part = slot.class.part();
            account.charge(bucket, part, owed.tokens, owed.usd);
            let paid_for = account.part_mut(part);
            paid_for.requests = paid_for.requests.max(slot.requests);
        }
    }

    fn position(&self, id: EntryId) -> Option<usize> {
        // Ids are consecutive but for the few entries that outlive a compaction, so counting back from the
        // last entry nearly always finds it.
        let steps_back = self.list.last()?.id.checked_sub(id)?;
        if let Some(at) = (self.list.len() - 1).checked_sub(steps_back as usize)
            && self.list[at].id == id
        {
            return Some(at);
        }
        self.list.binary_search_by_key(&id, |entry| entry.id).ok()
    }
}
