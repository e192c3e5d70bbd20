//! What all windows share, and the way out for their finished entries.

use indexmap::IndexMap;
use weighbridge_cli::run::Result;
use weighbridge_ledger::{Entry, Models, Prices};

use super::files::Length;
use super::item::Item;
use super::lineage::Lineage;
use super::seen::Seen;
use crate::emit::Emitter;
use crate::key::Key;
use crate::period::Period;
use crate::{Options, Visit};

/// The most that unpaired calls and results may hold while they wait.
const MAX_STRAY_WEIGHT: u64 = 16 << 20;

pub struct Books<'a> {
    pub seen: Seen,
    pub models: Models<'a>,
    pub emitter: Emitter<'a>,
    pub lineage: Lineage,
    windows: u32,
    /// A result can come after a compaction, or only in a fork of its call's transcript.
    strays: IndexMap<Key, Entry<Box<Item>>>,
    stray_weight: u64,
}

impl<'a> Books<'a> {
    pub fn new(options: &'a Options, period: Period, prices: &'a Prices, visit: &'a mut Visit<'a>) -> Self {
        Books {
            seen: Seen::default(),
            models: Models::new(prices),
            emitter: Emitter::new(options, period, visit),
            lineage: Lineage::default(),
            windows: 0,
            strays: IndexMap::new(),
            stray_weight: 0,
        }
    }

    pub(super) fn next_window(&mut self) -> u32 {
        self.windows += 1;
        self.windows
    }

    /// Whether a finished window left this call waiting for its result.
    pub(super) fn awaits(&self, pairing: Key, call: Key) -> bool {
        self.strays.get(&pairing).is_some_and(|stray| stray.content.key == call)
    }

    pub(super) fn finish(&mut self, entry: Entry<Box<Item>>) {
        let item = &entry.content;
        if !entry.counted {
            return;
        }
        if item.stray_result.is_none() && (item.call.is_none() || item.body.is_some()) {
            return self.emitter.emit(&entry);
        }
        let other = self.strays.swap_remove(&item.pairing);
        self.stray_weight -= other.as_ref().map_or(0, |other| other.content.weight());
        match other {
            Some(other) if other.content.call.is_some() && item.call.is_none() => self.join(other, entry),
            Some(other) if other.content.call.is_none() && item.call.is_some() => self.join(entry, other),
            other => {
                if let Some(displaced) = other {
                    self.emitter.emit(&displaced);
                }
                self.stray_weight += item.weight();
                self.strays.insert(item.pairing, entry);
            }
        }
        if self.stray_weight > MAX_STRAY_WEIGHT {
            self.give_up_on_strays();
        }
    }

    fn join(&mut self, mut call: Entry<Box<Item>>, result: Entry<Box<Item>>) {
        if let (Some(outcome), Some(made)) = (result.content.stray_result, &call.content.call) {
            let length = Length::shown_by(&made.file, &outcome);
            call.content.answer(*outcome, length);
        }
        call.account.adopt_result(result.account);
        self.emitter.emit(&call);
    }

    fn give_up_on_strays(&mut self) {
        self.strays.drain(..).for_each(|(_, entry)| self.emitter.emit(&entry));
        self.stray_weight = 0;
    }

    pub fn close(mut self) -> Result<()> {
        self.give_up_on_strays();
        self.emitter.close()
    }
}
