//! The ledger itself: events in, finished entries out.

mod calls;
mod clearing;
mod context;
mod copied_texts;
mod definitions;
mod files;
mod item;
mod key_table;
mod links;
mod memory;
mod missing;
mod requests;
mod responses;
mod reused_ids;
mod searches;
mod seen;
mod shared;
mod side;
mod strays;
#[cfg(test)]
mod tests;
mod totals;
mod turns;

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;
pub use item::{Finished, Item};
pub use memory::{FileNotes, Meeting, Memory, Notes};
pub use requests::{BilledRequest, Missed, Standing};
use weighbridge_transcripts::{Event, Key, Message, MessageNumber, Place, Totals, WindowId};

use self::context::Context;
use self::links::Outgoing;
use self::shared::Shared;
use crate::logged_cost::LoggedCosts;
use crate::period::Period;
use crate::prices::Prices;
use crate::window::Scale;

/// What is ready to become records, in the order of these fields.
#[derive(Default)]
pub struct Done {
    /// What was paid for.
    pub entries: Vec<Finished>,
    /// When it was paid, and why.
    pub requests: Vec<BilledRequest>,
}

impl Done {
    /// Whether there is nothing.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.requests.is_empty()
    }

    /// Roughly the bytes that it holds.
    pub fn bytes(&self) -> usize {
        let entries: usize = self.entries.iter().map(|entry| entry.content.bytes_held()).sum();
        entries + size_of_val(&self.requests[..])
    }
}

/// What a reader's window id stands for.
struct Handle {
    /// The key of its context. A window that follows a replay shares the replay's.
    context: WindowId,
    place: Arc<Place>,
}

/// Removes replays, pairs calls with their results, and splits each request's bill over what it carried.
///
/// An entry is finished when it leaves its window or the window closes, since it costs nothing after that.
pub struct Ledger<'a> {
    shared: Shared<'a>,
    handles: HashMap<WindowId, Handle>,
    /// By the id of the window that opened each.
    contexts: IndexMap<WindowId, Box<Context>, foldhash::fast::RandomState>,
    /// Each session's project, by the key of the session's id.
    projects: HashMap<Key, Box<str>>,
    /// Closed windows' scales, for their forks, by the key of the subagent's or session's id.
    scales: HashMap<Key, Scale>,
    logged_costs: LoggedCosts,
}

impl<'a> Ledger<'a> {
    /// A ledger that charges the requests in `period`, with room for `expected_bytes` of transcripts.
    pub fn new(period: &'a Period, prices: &'a Prices, expected_bytes: u64) -> Self {
        Ledger {
            shared: Shared::new(period, prices, expected_bytes),
            handles: HashMap::default(),
            contexts: IndexMap::default(),
            projects: HashMap::default(),
            scales: HashMap::default(),
            logged_costs: LoggedCosts::default(),
        }
    }

    /// Books one event, and returns the entries and requests that it finished.
    pub fn book(&mut self, event: Event) -> Done {
        let is_close = matches!(event, Event::Close { .. });
        match event {
            Event::Open { window, place, continues, may_follow } => {
                self.open(window, place, continues, &may_follow);
            }
            Event::Inherit { window, parent } => {
                let scale = self.scales.get(&parent).copied();
                self.with_context(window, |context, _| context.window.inherit(scale));
            }
            Event::Move { window, place } => {
                let place = self.with_sessions_project(place);
                if let Some(handle) = self.handles.get_mut(&window) {
                    handle.place = place;
                }
            }
            Event::Message { window, number, message } => self.add_message(window, number, message),
            Event::Shape { window, shape } => {
                self.with_context(window, |context, _| context.definitions.shape = Some(shape))
            }
            Event::Loaded { window, tools } => {
                self.with_context(window, |context, _| context.definitions.learn(tools))
            }
            Event::Rewrite { window, call, input } => {
                self.with_context(window, |context, _| context.rewrite(call, input))
            }
            Event::Compaction { window, key, preserved } => {
                self.with_context(window, |context, shared| context.compact(key, &preserved, shared));
            }
            Event::Clearing { window, calls } => {
                self.with_context(window, |context, shared| context.clear_results(&calls, shared));
            }
            Event::Rewind { window, after } => {
                self.with_context(window, |context, shared| context.rewind(after, shared));
            }
            Event::Totals { window, totals } => self.add_totals(window, totals),
            Event::SideRequest(request) => side::note(request, &mut self.shared),
            Event::Note { session, note } => self.shared.links.note(session, note),
            Event::LimitHit { window, time } => self.with_context(window, |context, shared| {
                shared.links.note_limit(context.latest_response, time)
            }),
            Event::Close { window } => self.close_window(window),
        }
        let is_reading_a_session = || self.handles.values().any(|handle| handle.place.subagent.is_empty());
        self.logged_costs.settle(&mut self.shared.finished, is_reading_a_session);
        self.logged_costs.requests.hold(&mut self.shared.requests);
        if is_close || !self.shared.finished.is_empty() || !self.shared.requests.is_empty() {
            self.pass_links();
        }
        self.shared.take_done()
    }

    /// Holds back the records that later lines may tell more about, and completes the others.
    fn pass_links(&mut self) {
        let main_threads = self.handles.values().filter(|handle| handle.place.subagent.is_empty());
        let being_read: Vec<Key> = main_threads.map(|handle| Key::of(&handle.place.session)).collect();
        let outgoing = Outgoing { entries: &mut self.shared.finished, requests: &mut self.shared.requests };
        self.shared.links.pass(outgoing, |session| being_read.contains(&session));
    }

    fn settle(&mut self) {
        side::settle(&mut self.shared, |place| in_sessions_project(place, &self.projects));
        missing::settle(&mut self.shared);
        self.shared.strays.give_up(&mut self.shared.finished);
        self.logged_costs.settle(&mut self.shared.finished, || false);
        self.logged_costs.requests.hold(&mut self.shared.requests);
        self.logged_costs.requests.settle(&mut self.shared.requests);
        self.handles.clear();
        self.pass_links();
    }

    fn open(&mut self, window: WindowId, place: Place, continues: bool, may_follow: &[WindowId]) {
        let place = self.with_sessions_project(place);
        let mut candidates = may_follow.iter().filter_map(|earlier| self.handles.get(earlier));
        let replay = candidates.find(|handle| self.contexts[&handle.context].is_only_replay());
        let context = replay.map_or(window, |handle| handle.context);
        if context == window {
            self.contexts.insert(window, Box::new(Context::new(window, place.clone(), continues)));
        }
        self.handles.insert(window, Handle { context, place });
    }

    /// A subagent belongs to its session's project, wherever the shell had gone when it started.
    fn with_sessions_project(&mut self, mut place: Place) -> Arc<Place> {
        if !place.subagent.is_empty() {
            place = in_sessions_project(place, &self.projects);
        } else if let Some(session) = Key::of_id(&place.session) {
            self.projects.insert(session, place.project.as_str().into());
        }
        Arc::new(place)
    }

    #[inline]
    fn with_context(&mut self, window: WindowId, act: impl FnOnce(&mut Context, &mut Shared)) {
        let Some(handle) = self.handles.get(&window) else { return };
        let context = &mut self.contexts[&handle.context];
        if !Arc::ptr_eq(&context.place, &handle.place) {
            context.place = handle.place.clone();
        }
        if let Some(journal) = &mut self.shared.seen.journal {
            journal.turn_to(&handle.place);
        }
        act(context, &mut self.shared);
    }

    fn add_message(&mut self, window: WindowId, number: MessageNumber, mut message: Message) {
        if let Some(response) = &mut message.response {
            // Totals go by context, which a main thread's window may share with the one before it.
            response.totalled_in =
                response.totalled_in.and_then(|main| Some(self.handles.get(&main)?.context));
        }
        if let Some(journal) = &mut self.shared.seen.journal {
            journal.begin(&message);
        }
        self.with_context(window, |context, shared| context.add(number, message, shared));
    }

    /// Totals cover a session's subagents too, so all its responses are noted before them.
    fn add_totals(&mut self, window: WindowId, totals: Totals) {
        let Some(handle) = self.handles.get(&window) else { return };
        self.logged_costs.note(&handle.place.session, &totals);
        self.shared.gaps.note_totals(&handle.place.session, totals.time);
        for context in self.contexts.values_mut() {
            if context.place.session == handle.place.session {
                context.close_response(&mut self.shared);
            }
        }
        self.with_context(window, |context, shared| {
            shared.totals.add(totals, context.id, context.place.clone(), context.first_message);
        });
    }

    fn close_window(&mut self, window: WindowId) {
        let Some(closed) = self.handles.remove(&window) else { return };
        let is_still_used = self.handles.values().any(|handle| handle.context == closed.context);
        if !is_still_used && let Some(mut context) = self.contexts.shift_remove(&closed.context) {
            context.close_response(&mut self.shared);
            let id = Key::of_id(&closed.place.subagent).unwrap_or(Key::of(&closed.place.session));
            self.scales.extend(context.window.scale().map(|scale| (id, scale)));
            context.close(&mut self.shared);
        }
    }
}

/// `place`, with the project that its session's main thread has in `projects`, if it has one.
fn in_sessions_project(mut place: Place, projects: &HashMap<Key, Box<str>>) -> Place {
    if let Some(project) = projects.get(&Key::of(&place.session)).filter(|project| !project.is_empty()) {
        place.project = project.to_string();
    }
    place
}
