//! Finds the calls whose results an agent has cleared.

use foldhash::HashMap;
use smallvec::SmallVec;
use weighbridge_transcripts::Key;

use super::context::Context;
use super::shared::Shared;
use crate::EntryId;

/// A window's calls whose results have not been cleared. Most windows see no clearing, so each clearing
/// adds the calls since the one before.
#[derive(Default)]
pub(super) struct Uncleared {
    /// By the key of the call's id, which a provider may reuse.
    calls: HashMap<Key, SmallVec<[EntryId; 1]>>,
    /// How many of the window's entries have been looked at.
    known: usize,
}

impl Context {
    /// The agent cleared the results of the calls with these ids.
    pub fn clear_results(&mut self, ids: &[Key], shared: &mut Shared) {
        self.close_response(shared);
        for entry in &self.window.entries()[self.uncleared.known..] {
            if let Some(call) = &entry.content.call {
                self.uncleared.calls.entry(Key::of(&call.id)).or_default().push(entry.id);
            }
        }
        self.uncleared.known = self.window.entries().len();
        let mut cleared = Vec::new();
        for id in ids {
            let Some(calls) = self.uncleared.calls.get_mut(id) else { continue };
            cleared.extend_from_slice(calls);
            calls.retain(|call| self.window.get(*call).is_some_and(|entry| entry.content.body.is_none()));
        }
        self.window.clear_results(&cleared);
    }
}
