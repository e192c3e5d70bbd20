//! Finds records of overlapping periods, which bill one request under two sets of ids.
//!
//! A run that starts partway through a transcript bills what its first request carries in to `earlier`, or
//! to a `baseline` with no size. A run that started sooner bills the same tokens to the content itself. Both
//! have the response to that request, so it arrives more often than the record that carries in.

use std::collections::BTreeMap;

use jiff::Timestamp;
use weighbridge_record::{Kind, Record, SIDE_REQUESTS};

use crate::tally::marks::Mark;
use crate::tally::transcripts::TranscriptId;

/// How a record depends on where its period starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    /// It is a response's block, and is the same in every period that has it.
    Response,
    /// It stands for what the period's first request carried in.
    CarriedIn,
    /// It is the ledger's own, and is named after the first request that the period charges it for.
    Remainder,
    /// It is a request, which has one id in every period. Older files lack these, so repeats tell nothing.
    Request,
    /// It tells nothing, and is never billed under another id.
    Other,
}

impl Part {
    /// Every part, in the order above.
    pub const ALL: [Part; 5] = [Part::Response, Part::CarriedIn, Part::Remainder, Part::Request, Part::Other];

    /// The part that `record`, which has this mark, plays.
    pub fn of(record: &Record, mark: Mark) -> Self {
        match record.known_kind() {
            Some(Kind::Request) => Part::Request,
            _ if mark.time == 0 || record.source.as_deref() == Some(SIDE_REQUESTS) => Part::Other,
            Some(Kind::Call | Kind::Reply | Kind::Thinking) => Part::Response,
            Some(Kind::Earlier) => Part::CarriedIn,
            Some(Kind::Baseline) if record.tokens == Some(0) => Part::CarriedIn,
            Some(Kind::Baseline | Kind::Unlogged) => Part::Remainder,
            _ => Part::Other,
        }
    }
}

/// What is kept of each id.
pub struct Arrival {
    transcript: TranscriptId,
    part: Part,
    mark: Mark,
    /// How many records had the id.
    times: u32,
    /// Its size, if it is a baseline.
    baseline_tokens: u64,
    /// The fewest billed tokens of the records that had the id.
    least_billed: u64,
    /// The most.
    most_billed: u64,
}

impl Arrival {
    /// The first record with an id. `billed` is its billed tokens.
    pub fn first(
        transcript: TranscriptId,
        part: Part,
        mark: Mark,
        baseline_tokens: u64,
        billed: u64,
    ) -> Self {
        Arrival {
            transcript,
            part,
            mark,
            times: 1,
            baseline_tokens,
            least_billed: billed,
            most_billed: billed,
        }
    }

    /// Whether records with this id were billed differently.
    fn varies(&self) -> bool {
        self.least_billed != self.most_billed
    }

    /// Notes another record with the same id, which was billed this many tokens.
    pub fn repeat(&mut self, billed: u64) {
        self.times = self.times.saturating_add(1);
        self.least_billed = self.least_billed.min(billed);
        self.most_billed = self.most_billed.max(billed);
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
    for arrival in arrivals.iter().filter(|arrival| arrival.times > 1 && arrival.part != Part::Request) {
        by_transcript.entry(arrival.transcript.0).or_default();
    }
    for (position, arrival) in
        arrivals.iter().enumerate().filter(|(_, arrival)| arrival.part != Part::Request)
    {
        if let Some(positions) = by_transcript.get_mut(&arrival.transcript.0) {
            positions.push(position);
        }
    }
    let mut twice = Vec::new();
    for mut positions in by_transcript.into_values() {
        positions.sort_by_key(|&position| arrivals[position].mark.time);
        twice.extend(within_transcript(arrivals, &positions)?);
    }
    Ok(twice)
}

/// A request at which some runs start.
struct Start {
    time: u64,
    /// How many runs start there.
    runs: u32,
}

/// `positions` are those of one transcript's records, in order of time.
fn within_transcript(arrivals: &[Arrival], positions: &[usize]) -> Result<Vec<usize>, Overlap> {
    let all = || positions.iter().map(|&at| &arrivals[at]);
    let responses: Vec<&Arrival> = all().filter(|arrival| arrival.part == Part::Response).collect();
    let responses_from = |time| &responses[responses.partition_point(|response| response.mark.time < time)..];
    let runs_at = |time| responses_from(time).first().map_or(0, |response| response.times);
    let baseline_time = all().find(|arrival| arrival.baseline_tokens > 0).map(|first| first.mark.time);
    let baseline = sum(all().filter(|it| Some(it.mark.time) == baseline_time).map(|it| it.baseline_tokens));

    let runs_from_the_top = all().find(|arrival| arrival.mark.is_content()).map_or(0, |first| first.times);
    let overlap = |time: u64| Overlap {
        transcript: arrivals[positions[0]].transcript,
        from: Timestamp::from_millisecond(time as i64).unwrap_or_default(),
    };

    let mut twice = Vec::new();
    let mut starts = Vec::new();
    let carried_in: Vec<usize> =
        positions.iter().copied().filter(|&at| arrivals[at].part == Part::CarriedIn).collect();
    for together in carried_in.chunk_by(|&a, &b| arrivals[a].mark.time == arrivals[b].mark.time) {
        let records = || together.iter().map(|&at| &arrivals[at]);
        let time = arrivals[together[0]].mark.time;
        let mut runs = records().map(|record| record.times).min().unwrap_or(0);
        // A run that ends within a response also has an `earlier`, for the blocks that it cut off. That is
        // far less than a start, which carries in the whole baseline.
        let is_small = sum(records().map(|record| record.most_billed)) < baseline / 2;
        if is_small && runs_at(time) <= runs_from_the_top {
            if runs_at(time) > runs {
                twice.extend(together);
            }
            continue;
        }
        if !is_small && together.len() == 1 && sum(records().map(|record| record.least_billed)) < baseline / 2
        {
            runs -= 1;
        }
        if runs_at(time) > runs {
            starts.push(Start { time, runs });
            continue;
        }
        // Runs can also part between two requests. Then they differ in what they carry in and in nothing
        // after it, or else in the last block before it.
        let (before, after) = responses.split_at(responses.len() - responses_from(time).len());
        let differs_alone = records().any(Arrival::varies) && !after.iter().any(|response| response.varies());
        let shares_a_block = before.last().is_some_and(|last| last.varies() && runs_at(time) < last.times);
        if (differs_alone && runs_at(time) > 1) || shares_a_block {
            return Err(overlap(time));
        }
    }

    let Some(start) = starts.first() else { return Ok(twice) };
    let is_covered = responses_from(start.time).iter().all(|response| response.times > start.runs);
    if starts.len() > 1 || !is_covered {
        return Err(overlap(start.time));
    }
    let is_of_shorter_period = |arrival: &Arrival| match arrival.part {
        Part::CarriedIn if arrival.mark.time == start.time => true,
        Part::CarriedIn | Part::Remainder => arrival.mark.time >= start.time && arrival.times <= start.runs,
        Part::Response | Part::Request | Part::Other => false,
    };
    twice.extend(positions.iter().filter(|&&at| is_of_shorter_period(&arrivals[at])));
    Ok(twice)
}

fn sum(tokens: impl Iterator<Item = u64>) -> u64 {
    tokens.fold(0, u64::saturating_add)
}
