//! Which prompt each thing serves, and on which branch.
//!
//! A *turn* is a prompt with all the work that it set off, and goes by the key of that prompt. A main thread
//! is in the turn of its latest prompt. A subagent is in the turn that started it, however long it runs.

use std::sync::Arc;

use foldhash::HashMap;
use weighbridge_record::{Kind, tools};
use weighbridge_transcripts::Label;
use weighbridge_transcripts::time::Time;
use weighbridge_transcripts::{Key, Message, Place};

use super::context::Context;
use super::item::Item;
use crate::{Entry, EntryId};

/// What a window is working on, and where. A part that the transcript has not given is `None`.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Work {
    /// The key of the prompt that it serves.
    pub turn: Option<Key>,
    pub branch: Option<Label>,
    pub entrypoint: Option<Label>,
}

/// A window's work from some time on.
struct Change {
    time: Time,
    work: Work,
}

/// What each window was working on when. Subagents and side requests are read later, and look it up here.
#[derive(Default)]
pub(super) struct Timelines {
    /// In order of time, by the key of the subagent's id, or else the session's.
    changes: HashMap<Key, Vec<Change>>,
    /// The turn of each call that starts a subagent, by the keys of its session's id and its own.
    calls: HashMap<Key, Key>,
}

impl Timelines {
    /// What the window of `place` was working on at `time`, or else its session's main thread.
    pub fn work_at(&self, place: &Place, time: Time) -> Work {
        let work = self.find(owner(place), time).or_else(|| self.find(Key::of(&place.session), time));
        work.cloned().unwrap_or_default()
    }

    fn find(&self, owner: Key, time: Time) -> Option<&Work> {
        let changes = self.changes.get(&owner)?;
        let later = changes.partition_point(|change| change.time <= time);
        changes[..later].last().map(|change| &change.work)
    }

    fn note(&mut self, place: &Place, time: Time, mut work: Work) {
        let changes = self.changes.entry(owner(place)).or_default();
        let at = changes.partition_point(|change| change.time <= time);
        // A second log of the same session, such as a stream's, may tell less than the first.
        if let Some(Change { work: known, .. }) = changes[..at].last() {
            work.turn = work.turn.or(known.turn);
            work.branch = work.branch.or(known.branch);
            work.entrypoint = work.entrypoint.or(known.entrypoint);
        }
        changes.insert(at, Change { time, work });
    }
}

fn owner(place: &Place) -> Key {
    Key::of_id(&place.subagent).unwrap_or_else(|| Key::of(&place.session))
}

/// One window's way through its turns.
#[derive(Default)]
pub(super) struct Course {
    /// As of its latest message.
    pub work: Work,
    /// What the [`Timelines`] were last told, and of which place.
    noted_work: Work,
    noted_place: Option<Arc<Place>>,
}

impl Course {
    /// Takes a message's branch and entrypoint. A response that lacks them is given the window's last.
    pub fn follow(&mut self, message: &mut Message) {
        keep_latest(&mut self.work.branch, &mut message.branch);
        if let Some(response) = &mut message.response {
            keep_latest(&mut self.work.branch, &mut response.circumstances.branch);
            keep_latest(&mut self.work.entrypoint, &mut response.circumstances.entrypoint);
        }
    }

    fn tell(&mut self, place: &Arc<Place>, time: Time, timelines: &mut Timelines) {
        let has_same_place = self.noted_place.as_ref().is_some_and(|noted| Arc::ptr_eq(noted, place));
        if !has_same_place || self.noted_work != self.work {
            self.noted_work = self.work.clone();
            self.noted_place = Some(place.clone());
            timelines.note(place, time, self.work.clone());
        }
    }
}

/// Leaves both with the value of `stated`, or of `latest` if nothing was stated.
fn keep_latest(latest: &mut Option<Label>, stated: &mut Option<Label>) {
    *latest = stated.or(*latest);
    *stated = *latest;
}

/// Where a window stood before a message's blocks were added.
#[derive(Clone, Copy)]
pub(super) struct BeforeBlocks {
    pub next_entry: EntryId,
    pub own_blocks: u64,
}

impl Context {
    /// Moves on to the turn that a message begins, if it begins one, and puts its entries in their turn.
    pub(super) fn follow_turn(&mut self, before: BeforeBlocks, time: Time, timelines: &mut Timelines) {
        let newest = self.window.entries().iter().rev();
        let prompt = leading_prompt(newest.take_while(|entry| entry.id >= before.next_entry));
        let turn = if self.place.subagent.is_empty() {
            prompt
        } else {
            self.new_turn_of_subagent(prompt, before, time, timelines)
        };
        self.course.work.turn = turn.or(self.course.work.turn);
        self.course.tell(&self.place, time, timelines);

        let Some(turn) = self.course.work.turn else { return };
        for id in before.next_entry..self.window.next_id() {
            let Some(Entry { content: item, .. }) = self.window.get(id) else { continue };
            item.turn = Some(turn);
            if let Some(call) = item.call.as_ref().filter(|call| tools::starts_subagent(&call.tool)) {
                timelines.calls.insert(Key::of(&item.place.session).and_key(Key::of(&call.id)), turn);
            }
        }
    }

    /// A subagent joins a turn with its first content that is no replay, and again when it is sent a further
    /// prompt. If its parent's transcript is absent, its own prompt stands in.
    fn new_turn_of_subagent(
        &self,
        prompt: Option<Key>,
        before: BeforeBlocks,
        time: Time,
        timelines: &Timelines,
    ) -> Option<Key> {
        let is_own = self.own_blocks > before.own_blocks;
        let is_start = before.own_blocks == 0;
        if !is_own {
            // A replayed prompt is its parent's, and stands until it has content of its own.
            return prompt.filter(|_| is_start);
        }
        if !is_start && prompt.is_none() {
            return None;
        }
        let session = Key::of(&self.place.session);
        let call = self.place.started_by.filter(|_| is_start || self.responses == 0);
        let callers_turn = call.and_then(|call| timelines.calls.get(&session.and_key(call)).copied());
        callers_turn.or_else(|| timelines.find(session, time)?.turn).or(prompt)
    }
}

/// The prompt that stands for a message, given its entries from the last: its first text, or else its first image.
fn leading_prompt<'a>(entries: impl Iterator<Item = &'a Entry<Box<Item>>>) -> Option<Key> {
    let is_image = |item: &Item| item.body.as_ref().is_some_and(|body| body.images > 0);
    let asks_nothing = |item: &Item| item.body.as_ref().is_some_and(|body| body.is_interruption);
    let prompts = entries.filter(|entry| entry.content.kind == Kind::Prompt && !asks_nothing(&entry.content));
    prompts.min_by_key(|entry| (is_image(&entry.content), entry.id)).map(|entry| entry.content.key)
}
