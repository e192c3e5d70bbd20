//! Requests that carried no window: those that the agent logs apart, and those that only its totals show.
//!
//! They are booked when the run ends. A compaction's usage is in another file than its summary, so summaries
//! wait until then.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use weighbridge_record::{Kind, SIDE_REQUESTS};
use weighbridge_transcripts::time::{MINUTE, Time};
use weighbridge_transcripts::{Key, Place, Purpose, SideRequest, TotalsForm, Usage};

use super::item::{Finished, Item};
use super::requests::BilledRequest;
use super::responses::new_request;
use super::shared::Shared;
use super::totals::{Excess, Logged};
use crate::{Part, Window};

/// The most bytes that waiting summaries may hold. Past it, a compaction's request gets a record of its own.
const MAX_HELD_WEIGHT: u64 = 64 << 20;
/// A summary is logged within this long of its request.
const SUMMARY_LAG: Time = MINUTE;

/// What waits for the end of the run.
#[derive(Default)]
pub struct SideRequests {
    logged: Vec<SideRequest>,
    keys: HashSet<Key>,
    summaries: Vec<Finished>,
    /// The positions in `summaries` of those that have no request yet, by the key of their session's id.
    unclaimed: HashMap<Key, Vec<usize>>,
    weight: u64,
}

/// One or more requests that are booked together, on one record.
struct Booking<'a> {
    /// Names the record, if the booking gets one of its own.
    key: Key,
    place: &'a Arc<Place>,
    time: Time,
    /// `None` for what logged requests were billed beyond their placeholder counts.
    purpose: Option<Purpose>,
    /// When the first request was sent, as far as is known.
    sent: Time,
    by_model: Vec<(&'a str, Usage)>,
}

impl Booking<'_> {
    /// The purpose that its request records state.
    fn stated_purpose(&self) -> weighbridge_record::Purpose {
        match self.purpose {
            None => weighbridge_record::Purpose::Turn,
            Some(Purpose::Compaction) => weighbridge_record::Purpose::Compaction,
            Some(Purpose::Side) => weighbridge_record::Purpose::Side,
        }
    }
}

impl SideRequests {
    /// Keeps a summary until the run ends, and gives any other entry back.
    #[inline]
    pub fn hold(&mut self, entry: Finished) -> Option<Finished> {
        if entry.content.kind != Kind::Summary || self.weight > MAX_HELD_WEIGHT {
            return Some(entry);
        }
        self.weight += entry.content.weight();
        self.unclaimed.entry(Key::of(&entry.content.place.session)).or_default().push(self.summaries.len());
        self.summaries.push(entry);
        None
    }

    /// The summary that a compaction wrote: the nearest of those logged while it ran.
    fn claim_summary(&mut self, compaction: &Booking) -> Option<&mut Finished> {
        let unclaimed = self.unclaimed.get_mut(&Key::of(&compaction.place.session))?;
        let time_of = |at: &usize| self.summaries[*at].content.time;
        let times = compaction.sent..=compaction.time + SUMMARY_LAG;
        let during = unclaimed.iter().copied().filter(|at| times.contains(&time_of(at)));
        let nearest = during.min_by_key(|at| time_of(at).abs_diff(compaction.time))?;
        unclaimed.retain(|&at| at != nearest);
        self.summaries.get_mut(nearest)
    }

    /// Prices a booking, and charges its cause or else an `unlogged` entry. Every request aside passes here.
    fn book(&mut self, booking: &Booking, shared: &mut Shared) {
        let is_compaction = booking.purpose == Some(Purpose::Compaction);
        let summary = if is_compaction { self.claim_summary(booking) } else { None };
        let payer = summary.as_ref().map_or(booking.place, |summary| &summary.content.place);
        let work = shared.timelines.work_at(payer, booking.time);
        let make = |kind| {
            let mut item = Item::new(kind, booking.key, booking.time, booking.place);
            item.branch = work.branch;
            if booking.purpose.is_some() {
                item.source = SIDE_REQUESTS.into();
            }
            item
        };
        let mut window = Window::default();
        for &(model, usage) in &booking.by_model {
            let mut request = new_request(model, usage, booking.time, shared);
            request.branch = work.branch;
            window.request_aside(&request, &make);
            let key = booking.key.and(model);
            let Some(mut billed) = BilledRequest::new(key, &request, usage, booking.stated_purpose(), payer)
            else {
                continue;
            };
            billed.circumstances.branch = work.branch;
            billed.circumstances.entrypoint = work.entrypoint;
            billed.turn = match &summary {
                Some(summary) => summary.content.turn,
                // A sum may be over requests of any of the session's turns.
                None => work.turn.filter(|_| !usage.is_total),
            };
            shared.requests.push(billed);
        }
        if let Some(journal) = &mut shared.seen.journal {
            journal.note_aside(booking.key, payer.file);
        }
        let Some(summary) = summary else { return shared.finished.extend(window.close()) };
        for cost in window.close().into_iter().flat_map(|entry| entry.account.costs) {
            summary.account.add_cost(cost, Part::Body);
        }
    }

    fn book_excess(&mut self, excess: &Excess, shared: &mut Shared) {
        let totals = &excess.checkpoint.totals;
        let understated = Booking {
            key: excess.key,
            place: &excess.checkpoint.place,
            time: totals.time,
            purpose: None,
            sent: totals.time - SUMMARY_LAG,
            by_model: excess.understated.usages().collect(),
        };
        self.book(&understated, shared);
        let is_only_compaction =
            matches!(&totals.form, TotalsForm::Streamed(turn) if turn.is_only_compaction);
        let side = Booking {
            key: excess.key.and(SIDE_REQUESTS),
            purpose: Some(if is_only_compaction { Purpose::Compaction } else { Purpose::Side }),
            by_model: excess.side.usages().collect(),
            ..understated
        };
        self.book(&side, shared);
    }
}

/// Takes a request that the agent logged apart, unless a copy of it has been met.
pub fn note(request: SideRequest, shared: &mut Shared) {
    if !shared.side.keys.insert(request.key) {
        return;
    }
    let logged = Logged {
        key: request.key,
        time: request.time,
        session: Key::of(&request.place.session),
        file: request.place.file,
        model: shared.models.get(&request.model),
        usage: request.usage,
        is_final: true,
        is_main: false,
        is_apart: true,
    };
    shared.totals.note(logged, None);
    if request.purpose == Purpose::Compaction {
        shared.gaps.note_logged_compaction(&request.place.session, request.time);
    }
    if !shared.seen.journal.as_mut().is_some_and(|journal| journal.holds_aside(request.key)) {
        shared.side.logged.push(request);
    }
}

/// Books them all, and finishes the summaries. `locate` gives a request's place its session's project.
pub fn settle(shared: &mut Shared, locate: impl Fn(Place) -> Place) {
    let mut side = std::mem::take(&mut shared.side);
    for request in std::mem::take(&mut side.logged) {
        let booking = Booking {
            key: request.key,
            place: &Arc::new(locate(request.place)),
            time: request.time,
            purpose: Some(request.purpose),
            sent: request.sent,
            by_model: vec![(&request.model, request.usage)],
        };
        side.book(&booking, shared);
    }
    let mut totals = std::mem::take(&mut shared.totals);
    for excess in totals.excesses(&shared.seen) {
        side.book_excess(&excess, shared);
    }
    for summary in side.summaries {
        shared.release(summary);
    }
}
