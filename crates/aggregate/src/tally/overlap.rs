//! Finds records of overlapping periods, which bill one request under two sets of ids.
//!
//! A run that starts partway through a transcript bills what its first request carries in to `earlier`, or
//! to a `baseline` with no size. A run that started sooner bills the same tokens to the content itself. Both
//! have the response to that request, so it arrives more often than the record that carries in.

use std::collections::BTreeMap;

use jiff::Timestamp;
use weighbridge_record::{Kind, Record, SIDE_REQUESTS};

use super::marks::Mark;
use crate::transcript::TranscriptId;

/// How a record depends on where its period starts.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// It is a response's block, and is the same in every period that has it.
    Response,
    /// It stands for what the period's first request carried in.
    CarriedIn,
    /// It is the ledger's own, and is named after the first request that the period charges it for.
    Remainder,
    /// It tells nothing, and is never billed under another id.
    Other,
}

/// What is kept of each id.
pub struct Arrival {
    transcript: TranscriptId,
    part: Part,
    /// The record's mark.
    pub mark: Mark,
    /// How many records had the id.
    pub times: u32,
}

impl Arrival {
    /// The first arrival of `record`.
    pub fn of(record: &Record, mark: Mark) -> Self {
        let part = match record.known_kind() {
            _ if mark.second == 0 || record.source.as_deref() == Some(SIDE_REQUESTS) => Part::Other,
            Some(Kind::Call | Kind::Reply | Kind::Thinking) => Part::Response,
            Some(Kind::Earlier) => Part::CarriedIn,
            Some(Kind::Baseline) if record.tokens == Some(0) => Part::CarriedIn,
            Some(Kind::Baseline | Kind::Unlogged) => Part::Remainder,
            _ => Part::Other,
        };
        Arrival { transcript: TranscriptId::of(record), part, mark, times: 1 }
    }
}

/// An overlap whose cost cannot be told apart.
pub struct Overlap {
    /// The transcript that has it.
    pub transcript: TranscriptId,
    /// When it starts.
    pub from: Timestamp,
}

/// The positions of the records whose cost a longer period also has, under other ids.
///
/// Given all of a session and its second half, those are the half's `earlier`, `baseline` and first
/// `unlogged`. Given its first two thirds and its last two, no choice of records gives the bill.
pub fn billed_twice(arrivals: &[Arrival]) -> Result<Vec<usize>, Overlap> {
    let mut by_transcript: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
    for arrival in arrivals.iter().filter(|arrival| arrival.times > 1) {
        by_transcript.entry(arrival.transcript.0).or_default();
    }
    for (position, arrival) in arrivals.iter().enumerate() {
        if let Some(positions) = by_transcript.get_mut(&arrival.transcript.0) {
            positions.push(position);
        }
    }
    let mut twice = Vec::new();
    for mut positions in by_transcript.into_values() {
        positions.sort_by_key(|&position| arrivals[position].mark.second);
        twice.extend(within_transcript(arrivals, &positions)?);
    }
    Ok(twice)
}

/// `positions` are those of one transcript's records, in order of time.
fn within_transcript(arrivals: &[Arrival], positions: &[usize]) -> Result<Vec<usize>, Overlap> {
    let having = |part| positions.iter().map(|&at| &arrivals[at]).filter(move |it| it.part == part);
    let responses: Vec<&Arrival> = having(Part::Response).collect();
    let responses_from = |start: &Arrival| {
        &responses[responses.partition_point(|response| response.mark.second < start.mark.second)..]
    };
    let starts_inside_another =
        |start: &&Arrival| responses_from(start).first().is_some_and(|first| first.times > start.times);
    let mut starts = having(Part::CarriedIn).filter(starts_inside_another);
    let Some(start) = starts.next() else { return Ok(Vec::new()) };

    let second = start.mark.second;
    let is_only_start = starts.all(|other| other.mark.second == second);
    let is_covered = responses_from(start).iter().all(|response| response.times > start.times);
    if !is_only_start || !is_covered {
        let from = Timestamp::from_second(second.into()).unwrap_or_default();
        return Err(Overlap { transcript: start.transcript, from });
    }
    let is_of_shorter_period = |arrival: &Arrival| {
        let is_from_ledger = matches!(arrival.part, Part::CarriedIn | Part::Remainder);
        is_from_ledger && arrival.mark.second >= second && arrival.times <= start.times
    };
    Ok(positions.iter().copied().filter(|&at| is_of_shorter_period(&arrivals[at])).collect())
}
