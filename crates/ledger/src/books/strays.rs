//! Calls and results that left their windows alone. A result can come after a compaction, or only in a
//! fork of its call's transcript.

use indexmap::IndexMap;
use weighbridge_transcripts::Key;

use super::files::Length;
use super::item::Finished;

/// The most bytes that strays may hold while they wait.
const MAX_WEIGHT: u64 = 16 << 20;

/// The halves that wait, by their `pairing` key.
#[derive(Default)]
pub struct Strays {
    waiting: IndexMap<Key, Finished>,
    weight: u64,
}

impl Strays {
    /// Whether a finished window left this call waiting for its result.
    pub fn awaits(&self, pairing: Key, call: Key) -> bool {
        self.waiting.get(&pairing).is_some_and(|stray| stray.content.key == call)
    }

    /// Joins `half` with its other half if that is waiting, and otherwise lets it wait.
    pub fn offer(&mut self, half: Finished, finished: &mut Vec<Finished>) {
        let pairing = half.content.pairing;
        if let Some(other) = self.waiting.swap_remove(&pairing) {
            self.weight -= other.content.weight();
            match (half.content.call.is_some(), other.content.call.is_some()) {
                (true, false) => return finished.push(join(half, other)),
                (false, true) => return finished.push(join(other, half)),
                // A provider reused the id. The nearer half takes the place of the older.
                _ => finished.push(other),
            }
        }
        self.weight += half.content.weight();
        self.waiting.insert(pairing, half);
        if self.weight > MAX_WEIGHT {
            self.give_up(finished);
        }
    }

    /// Finishes all that wait as they are.
    pub fn give_up(&mut self, finished: &mut Vec<Finished>) {
        finished.extend(self.waiting.drain(..).map(|(_, half)| half));
        self.weight = 0;
    }
}

fn join(mut call: Finished, result: Finished) -> Finished {
    if let (Some(outcome), Some(made)) = (result.content.stray_result, &call.content.call) {
        let length = Length::shown_by(&made.file, &outcome);
        call.content.answer(*outcome, length);
    }
    call.account.adopt_result(result.account);
    call
}
