//! Knows a copy of a prompt, or of any other text that the model did not write, when its line has a new id.
//!
//! Words and a time do not identify a text: subagents that start together are given the same reminders in the
//! same millisecond. Its place in a conversation does. So a text is a copy if the same words came before the
//! same response, or came after the same response at the same time.

use weighbridge_record::Kind;
use weighbridge_transcripts::time::Time;
use weighbridge_transcripts::{Block, Key, Occurrences};

use super::context::Context;
use super::seen::Sighting;
use super::shared::Shared;
use crate::EntryId;

/// The texts that one window has had since its latest response.
#[derive(Default)]
pub(super) struct RecentTexts {
    /// Stands for the latest response or summary, and the prompts since.
    follows: Option<Key>,
    occurrences: Occurrences,
    /// The words of the block being added, if it is such a text, and how often they have come.
    adding: Option<Key>,
    unanswered: Vec<Unanswered>,
}

/// A text that no response has followed yet.
struct Unanswered {
    entry: EntryId,
    words: Key,
    /// It was taken for new.
    is_first: bool,
}

impl RecentTexts {
    /// Takes the next block that is no part of a response, and gives a text its identity by what it follows.
    pub(super) fn alias(&mut self, block: &Block, time: Time) -> Option<Key> {
        self.adding = None;
        let Block::Text { kind, .. } = block else { return None };
        let fingerprint = block.fingerprint();
        if *kind == Kind::Summary {
            // A fork's file may start here, with nothing of what came before.
            self.follows = Some(fingerprint.and_number(time as u64));
            self.occurrences.clear();
            self.unanswered.clear();
        }
        let words = self.occurrences.identify(fingerprint);
        self.adding = Some(words);
        let follows = self.follows?;
        if *kind == Kind::Prompt {
            self.follows = Some(follows.and_key(words));
        }
        Some(follows.and_key(words).and_number(time as u64))
    }

    /// Notes the entry that the block last given to [`Self::alias`] has become.
    pub(super) fn note_entry(&mut self, entry: EntryId, sighting: Sighting) {
        if let Some(words) = self.adding.take() {
            self.unanswered.push(Unanswered { entry, words, is_first: sighting == Sighting::First });
        }
    }
}

impl Context {
    /// A line of `response` has come. A text that came before it elsewhere too gets no record here.
    pub(super) fn settle_texts(&mut self, response: Key, shared: &mut Shared) {
        for text in self.texts.unanswered.drain(..) {
            let key = response.and("answers").and_key(text.words);
            let is_copy = shared.seen.claim(key, None, self.id) != Sighting::First;
            if is_copy && text.is_first {
                self.own_blocks -= 1;
                self.window.uncount(text.entry);
            }
        }
        self.texts.follows = Some(response);
        self.texts.adding = None;
        self.texts.occurrences.clear();
    }
}
