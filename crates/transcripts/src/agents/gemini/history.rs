//! Works out what happened to a chat's window from its log's replacements, rewinds and patches.
//!
//! The client keeps only the latest state of each message. What was billed is each message as it was first
//! sent, so a patch never rewrites a turn: it becomes a step that takes content out of the window.

use foldhash::{HashMap, HashSet};
use weighbridge_record::Kind;

use super::line::{Patch, Turn};
use crate::block::{Block, Outcome};
use crate::key::Key;

/// One thing that happened to the window. Steps refer to turns by their place in [`History::steps`].
pub enum Step {
    /// A message entered.
    Turn(Turn),
    /// This turn and all after it were taken back. `None` takes back everything.
    Rewind(Option<usize>),
    /// The results of the calls with these ids were masked.
    Clearing(Vec<Key>),
    /// Every turn left but these.
    Compaction(Vec<usize>),
    /// Nothing: the turn that stood here was the client restating its history.
    Withdrawn,
}

/// A message of the client's present history.
#[derive(Clone, Copy)]
struct Live {
    id: Option<Key>,
    /// The turn that first had its content. A copy has its own id, and the step of its original.
    step: usize,
}

/// A chat so far.
#[derive(Default)]
pub struct History {
    /// What happened, in order.
    pub steps: Vec<Step>,
    /// Where each logged turn is in `steps`, by its id.
    positions: HashMap<Key, usize>,
    live: Vec<Live>,
}

impl History {
    /// Adds a message, or replaces the one with its id.
    pub fn add(&mut self, mut turn: Turn) {
        if let Some(&at) = turn.id.and_then(|id| self.positions.get(&id)) {
            self.steps[at] = Step::Turn(turn);
            return;
        }
        for result in std::mem::take(&mut turn.results) {
            self.take_sent_result(result);
        }
        let step = self.steps.len();
        self.positions.extend(turn.id.map(|id| (id, step)));
        self.live.push(Live { id: turn.id, step });
        self.steps.push(Step::Turn(turn));
    }

    /// The user's turn after a call has its result as it was sent. The call's own copy may be absent or longer.
    fn take_sent_result(&mut self, mut sent: Outcome) {
        let last_answer = self.steps.iter_mut().rev().find_map(|step| match step {
            Step::Turn(turn) if turn.answer.is_some() => Some(turn),
            _ => None,
        });
        let Some(Turn { blocks, .. }) = last_answer else { return };
        let is_its_call = |block: &Block| matches!(block, Block::Call(call) if call.id == sent.call_id);
        let Some(call) = blocks.iter().position(is_its_call) else { return };
        match blocks.get_mut(call + 1) {
            // Only the call's own copy says which images are its.
            Some(Block::Result(logged)) if logged.body.images > 0 => {}
            Some(Block::Result(logged)) => {
                sent.is_error |= logged.is_error;
                *logged = sent;
            }
            _ => blocks.insert(call + 1, Block::Result(sent)),
        }
    }

    /// Takes back the message with this id, and all after it.
    pub fn rewind(&mut self, id: Key) {
        let at = self.live.iter().rposition(|live| live.id == Some(id));
        self.steps.push(Step::Rewind(at.map(|at| self.live[at].step)));
        self.live.truncate(at.unwrap_or(0));
    }

    /// Follows a `$patch`.
    ///
    /// To compress `context A B C`, a main thread logs `summary thanks C'` as new messages, and then removes
    /// `A B C`. A subagent writes `summary thanks C'` over its first messages, and removes the rest. Either
    /// way the steps are a compaction that `C` outlives, and then `summary` and `thanks`.
    pub fn patch(&mut self, patch: Patch) {
        let mut removed: HashSet<Key> = patch.removed.into_iter().collect();
        let is_written_over =
            !removed.is_empty() && patch.updates.iter().any(|turn| self.is_new_summary(turn));
        let restated = if is_written_over {
            removed.extend(patch.updates.iter().filter_map(|turn| turn.id));
            patch.updates
        } else {
            self.clear_masked_results(&patch.updates);
            self.take_restated_turns(&removed)
        };
        self.replace(&removed, restated);
    }

    fn turn(&self, step: usize) -> Option<&Turn> {
        match self.steps.get(step)? {
            Step::Turn(turn) => Some(turn),
            _ => None,
        }
    }

    fn is_new_summary(&self, update: &Turn) -> bool {
        let mut turns = self.live.iter().filter_map(|live| self.turn(live.step));
        update.has_summary_tag && !turns.any(|turn| is_copy(update, turn))
    }

    /// A masked result keeps only a short preview. One that a patch merely restates keeps its size.
    fn clear_masked_results(&mut self, updates: &[Turn]) {
        let mut new_sizes: HashMap<&str, u64> = HashMap::default();
        for update in updates {
            for result in update.results.iter().chain(results(update)) {
                new_sizes.insert(&result.call_id, result.body.chars);
            }
        }
        if new_sizes.is_empty() {
            return;
        }
        let mut masked = Vec::new();
        for result in self.live.iter().filter_map(|live| self.turn(live.step)).flat_map(results) {
            if new_sizes.get(result.call_id.as_str()).is_some_and(|size| size * 2 < result.body.chars) {
                masked.push(Key::of(&result.call_id));
            }
        }
        if !masked.is_empty() {
            self.steps.push(Step::Clearing(masked));
        }
    }

    /// Takes back the turns that the client wrote by itself just before it removed `removed`.
    ///
    /// They are those after the last billed or removed turn, if one of them poses as the model's.
    fn take_restated_turns(&mut self, removed: &HashSet<Key>) -> Vec<Turn> {
        let may_be_restated = |live: &&Live| {
            let is_unbilled = |turn: &Turn| turn.answer.as_ref().is_none_or(|it| it.usage.billed() == 0);
            let is_logged_here = live.id.is_some_and(|id| self.positions.get(&id) == Some(&live.step));
            is_logged_here && !is_among(live, removed) && self.turn(live.step).is_some_and(is_unbilled)
        };
        let run: Vec<Live> = self.live.iter().rev().take_while(may_be_restated).copied().collect();
        let poses_as_model = |live: &Live| self.turn(live.step).is_some_and(|turn| turn.answer.is_some());
        if !self.live.iter().any(|live| is_among(live, removed)) || !run.iter().any(poses_as_model) {
            return Vec::new();
        }
        self.live.truncate(self.live.len() - run.len());
        let mut turns = Vec::new();
        for live in run.iter().rev() {
            let emptied = std::mem::replace(&mut self.steps[live.step], Step::Withdrawn);
            if let Step::Turn(turn) = emptied {
                turns.push(turn);
            }
        }
        self.positions.retain(|id, _| !turns.iter().any(|turn| turn.id == Some(*id)));
        turns
    }

    /// Takes `removed` out of the window, but for what `restated` copies, and adds the rest of `restated`.
    fn replace(&mut self, removed: &HashSet<Key>, restated: Vec<Turn>) {
        let Some(first_removed) = self.live.iter().position(|live| is_among(live, removed)) else { return };
        let is_tail = self.live[first_removed..].iter().all(|live| is_among(live, removed));
        if is_tail && restated.is_empty() {
            self.steps.push(Step::Rewind(Some(self.live[first_removed].step)));
            self.live.truncate(first_removed);
            return;
        }
        let leaving: Vec<Live> = self.live.extract_if(.., |live| is_among(live, removed)).collect();
        let originals = self.find_originals(&restated, &leaving);
        let has_content = |step| self.turn(step).is_some_and(|turn| !turn.blocks.is_empty());
        if leaving.iter().any(|live| has_content(live.step) && !originals.contains(&Some(live.step))) {
            let staying = self.live.iter().map(|live| live.step).chain(originals.iter().flatten().copied());
            self.steps.push(Step::Compaction(staying.collect()));
        }
        let mut may_be_summary = true;
        for (mut turn, original) in restated.into_iter().zip(originals) {
            self.live.push(Live { id: turn.id, step: original.unwrap_or(self.steps.len()) });
            if original.is_some() {
                may_be_summary = false;
                continue;
            }
            turn.blocks.retain(|block| matches!(block, Block::Text { .. }));
            for block in &mut turn.blocks {
                if let Block::Text { kind, .. } = block
                    && *kind != Kind::Injected
                {
                    *kind =
                        if may_be_summary && *kind == Kind::Prompt { Kind::Summary } else { Kind::Injected };
                    may_be_summary = false;
                }
            }
            // No request made it, and its id may be an older message's.
            self.steps.push(Step::Turn(Turn { id: None, answer: None, ..turn }));
        }
    }

    /// The step that each of `copies` is a copy of, if any. What is kept is the end, so the search runs backwards.
    fn find_originals(&self, copies: &[Turn], mut candidates: &[Live]) -> Vec<Option<usize>> {
        let mut originals = vec![None; copies.len()];
        for (copy, original) in copies.iter().zip(&mut originals).rev() {
            let is_original = |live: &Live| self.turn(live.step).is_some_and(|turn| is_copy(copy, turn));
            if let Some(at) = candidates.iter().rposition(is_original) {
                *original = Some(candidates[at].step);
                candidates = &candidates[..at];
            }
        }
        originals
    }
}

fn is_among(live: &Live, ids: &HashSet<Key>) -> bool {
    live.id.is_some_and(|id| ids.contains(&id))
}

fn results(turn: &Turn) -> impl Iterator<Item = &Outcome> {
    turn.blocks.iter().filter_map(|block| match block {
        Block::Result(result) => Some(result),
        _ => None,
    })
}

/// A copy names one of its original's calls, or else has its text.
fn is_copy(copy: &Turn, original: &Turn) -> bool {
    let has_text = |fingerprint| {
        copy.blocks
            .iter()
            .any(|block| matches!(block, Block::Text { body, .. } if body.fingerprint == fingerprint))
    };
    original.blocks.iter().any(|block| match block {
        Block::Call(call) => copy.restated_calls.contains(&Key::of(&call.id)),
        Block::Text { body, .. } => copy.restated_calls.is_empty() && has_text(body.fingerprint),
        Block::Result(_) => false,
    })
}
