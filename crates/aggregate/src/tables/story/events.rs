//! The moments of a session that its timeline has rows for.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use weighbridge_record::{Miss, Usd};

use crate::tally::{Compaction, Session};

/// Growth gets a row each time that the main thread gains one part in this many of its peak.
const GROWTH_STEPS: u64 = 4;

/// What happened at a request.
pub enum Event {
    /// It was the session's first in the period.
    Start,
    /// The main thread's context had grown by a step since the last row.
    Growth,
    /// Its window was compacted.
    Compaction(Compaction),
    /// It missed the cache.
    Miss(Miss),
    /// It was the main thread's last.
    End,
}

impl Event {
    /// Its name for programs.
    pub fn key(&self) -> &'static str {
        match self {
            Event::Start => "start",
            Event::Growth => "growth",
            Event::Compaction(_) => "compaction",
            Event::Miss(_) => "miss",
            Event::End => "end",
        }
    }
}

/// The events that get a row.
pub struct Events {
    /// By the place of each one's request in the session. The first request always has one.
    pub shown: BTreeMap<usize, Event>,
    /// How many compactions and misses the limit cut.
    pub left_out: usize,
}

/// Chooses at most `limit` compactions and misses, and adds the start, the end and the steps of growth.
///
/// The main thread's compactions come first, since they shape its curve; then whatever cost most.
pub fn choose(session: &Session, limit: usize) -> Events {
    let mut all = BTreeMap::new();
    for (position, request) in session.requests.iter().enumerate() {
        all.extend(request.miss.map(|miss| (position, Event::Miss(miss))));
    }
    for compaction in session.compactions() {
        all.insert(compaction.position, Event::Compaction(compaction));
    }
    let mut ranked: Vec<(usize, Event)> = all.into_iter().collect();
    ranked.sort_by_key(|(position, event)| {
        let request = session.requests[*position];
        let shapes_curve = matches!(event, Event::Compaction(_)) && request.subagent == session.stand_in;
        Reverse((shapes_curve, cost(session, *position, event), request.missed_tokens))
    });
    let left_out = ranked.len().saturating_sub(limit);
    let mut shown: BTreeMap<usize, Event> = ranked.into_iter().take(limit).collect();
    shown.entry(0).or_insert(Event::Start);
    if let Some(last) = session.requests.iter().rposition(|request| session.is_in_main_thread(request)) {
        shown.entry(last).or_insert(Event::End);
    }
    add_growth(session, &mut shown);
    Events { shown, left_out }
}

/// What the event at `position` itself cost, if it is of a sort that costs and its request has a price.
pub fn cost(session: &Session, position: usize, event: &Event) -> Option<Usd> {
    let request = session.requests[position];
    request.usd?;
    match event {
        Event::Start | Event::Growth | Event::End => None,
        Event::Compaction(compaction) => Some(compaction.usd),
        Event::Miss(_) => Some(request.miss_usd),
    }
}

fn add_growth(session: &Session, shown: &mut BTreeMap<usize, Event>) {
    let peak = session.main_thread().map(|request| request.context_tokens).max().unwrap_or(0);
    let step = (peak / GROWTH_STEPS).max(1);
    // The main thread's smallest context since the last row.
    let mut lowest: Option<u64> = None;
    for (position, request) in session.requests.iter().enumerate() {
        if shown.contains_key(&position) {
            lowest = None;
        }
        if !session.is_in_main_thread(request) {
            continue;
        }
        let size = request.context_tokens;
        let base = lowest.map_or(size, |lowest| lowest.min(size));
        lowest = Some(base);
        if size - base >= step {
            shown.insert(position, Event::Growth);
            lowest = Some(size);
        }
    }
}
