//! Chooses which of the records with one id counts.

use foldhash::HashMap;
use weighbridge_record::{Kind, Record, Stage};

use super::bytes::{Packer, Unpacker};
use super::overlap::{Arrival, Part, billed_twice};
use crate::paged::Paged;
use crate::tally::coverage::StagesRun;
use crate::tally::marks::Mark;
use crate::tally::transcripts::TranscriptId;

/// What the choice needs to know of one record.
#[derive(Clone, Copy)]
pub struct Candidate {
    /// `None` for a record with no id, which always counts.
    pub mark: Option<Mark>,
    /// The stages that it went through.
    pub stages: StagesRun,
    /// Whether it is a call.
    pub is_call: bool,
    part: Part,
    /// The billed tokens that it adds to the tally.
    billed_tokens: u64,
    /// Those that it states, which its charges may not add up to.
    stated_tokens: u64,
    chars: u64,
    /// Its size, if it is a baseline.
    baseline_tokens: u64,
}

impl Candidate {
    /// `billed_tokens` are those that `record` adds to the tally.
    pub fn of(record: &Record, mark: Option<Mark>, billed_tokens: u64) -> Self {
        let is_baseline = record.known_kind() == Some(Kind::Baseline);
        Candidate {
            mark,
            stages: Stage::ALL.map(|stage| record.went_through(stage)),
            is_call: record.is_call(),
            part: mark.map_or(Part::Other, |mark| Part::of(record, mark)),
            billed_tokens,
            stated_tokens: record.billed_tokens.unwrap_or(0),
            chars: record.chars.or(record.result_chars).filter(|_| !record.is_request()).unwrap_or(0),
            baseline_tokens: record.tokens.filter(|_| is_baseline).unwrap_or(0),
        }
    }

    /// Of two records with one id, the one saved later has been billed more, or has gained its result.
    fn completeness(&self) -> Completeness {
        Completeness {
            billed_tokens: self.billed_tokens,
            chars: self.chars,
            is_intercepted: self.stages[Stage::Intercept as usize],
            is_classified: self.stages[Stage::Classify as usize],
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Completeness {
    billed_tokens: u64,
    chars: u64,
    is_intercepted: bool,
    is_classified: bool,
}

/// The transcript of the candidates that follow.
#[derive(Clone, Copy)]
pub struct Transcript<'a> {
    pub id: TranscriptId,
    pub session: &'a str,
}

// The bits of a packed candidate's first byte. Each stage has one after these.
const STARTS_TRANSCRIPT: u8 = 1;
const HAS_MARK: u8 = 1 << 1;
const IS_CALL: u8 = 1 << 2;
const FIRST_STAGE: u8 = 1 << 3;

/// Every record's candidate, packed.
#[derive(Default)]
pub struct Candidates {
    bytes: Packer,
    /// A hash of the id of each that has one.
    ids: Paged<u64>,
    count: usize,
    last_transcript: Option<TranscriptId>,
}

/// The best so far of the records with one id.
struct Leader {
    record: usize,
    completeness: Completeness,
}

impl Candidates {
    /// How many there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Adds the next record's. It has a mark if and only if it has an `id`.
    pub fn push(&mut self, id: Option<u64>, transcript: Transcript, candidate: &Candidate) {
        self.count += 1;
        if let Some(id) = id {
            self.ids.push(id);
        }
        let starts_transcript = self.last_transcript.replace(transcript.id) != Some(transcript.id);
        let bit = |is_set, bit| if is_set { bit } else { 0 };
        let mut flags = bit(starts_transcript, STARTS_TRANSCRIPT)
            | bit(candidate.mark.is_some(), HAS_MARK)
            | bit(candidate.is_call, IS_CALL);
        for (stage, has_run) in candidate.stages.into_iter().enumerate() {
            flags |= bit(has_run, FIRST_STAGE << stage);
        }
        let bytes = &mut self.bytes;
        bytes.start_record();
        bytes.byte(flags);
        if starts_transcript {
            bytes.hash(transcript.id.0);
            bytes.text(transcript.session);
        }
        if let Some(mark) = candidate.mark {
            bytes.hash(mark.time);
            bytes.hash(mark.sort_and_hash);
        }
        bytes.byte(candidate.part as u8);
        bytes.number(candidate.billed_tokens);
        bytes.number(candidate.stated_tokens.wrapping_sub(candidate.billed_tokens));
        bytes.number(candidate.chars);
        bytes.number(candidate.baseline_tokens);
    }

    /// Calls `visit` on each, with its record's number and transcript.
    pub fn each<'c>(&'c self, mut visit: impl FnMut(usize, Transcript<'c>, Candidate)) {
        let mut transcript = Transcript { id: TranscriptId(0), session: "" };
        let mut record = 0;
        self.bytes.each_record(|bytes| {
            let flags = bytes.byte();
            if flags & STARTS_TRANSCRIPT != 0 {
                transcript = Transcript { id: TranscriptId(bytes.hash()), session: bytes.text() };
            }
            visit(record, transcript, unpack(flags, bytes));
            record += 1;
        });
    }

    /// Whether any id came twice.
    pub fn has_repeats(&self) -> bool {
        has_repeats(self.ids.iter().copied().collect())
    }

    /// For each record, whether it counts. Fails if periods overlap so that some cost cannot be counted once.
    pub fn choose(&self) -> Result<Vec<bool>, String> {
        let mut counts = vec![false; self.count];
        let mut ids = self.ids.iter();
        // The other two lists are in the order of these positions.
        let mut positions: HashMap<u64, usize> = HashMap::default();
        let mut arrivals: Vec<Arrival> = Vec::new();
        let mut leaders: Vec<Leader> = Vec::new();
        let mut sessions_with_repeats: HashMap<TranscriptId, &str> = HashMap::default();
        self.each(|record, transcript, candidate| {
            let Some(mark) = candidate.mark else {
                counts[record] = true;
                return;
            };
            let id = *ids.next().expect("a record with a mark has an id");
            let position = *positions.entry(id).or_insert(arrivals.len());
            let contender = Leader { record, completeness: candidate.completeness() };
            let Some(leader) = leaders.get_mut(position) else {
                let Candidate { part, baseline_tokens, stated_tokens, .. } = candidate;
                arrivals.push(Arrival::first(transcript.id, part, mark, baseline_tokens, stated_tokens));
                leaders.push(contender);
                return;
            };
            arrivals[position].repeat(candidate.stated_tokens);
            sessions_with_repeats.entry(transcript.id).or_insert(transcript.session);
            if leader.completeness < contender.completeness {
                *leader = contender;
            }
        });
        let left_out = billed_twice(&arrivals).map_err(|overlap| {
            format!(
                "records of overlapping periods bill session {} twice from {}. Give one run that covers them all, or periods that meet",
                sessions_with_repeats.get(&overlap.transcript).unwrap_or(&""),
                overlap.from
            )
        })?;
        for leader in &leaders {
            counts[leader.record] = true;
        }
        for position in left_out {
            counts[leaders[position].record] = false;
        }
        Ok(counts)
    }
}

fn unpack(flags: u8, bytes: &mut Unpacker) -> Candidate {
    let mark = (flags & HAS_MARK != 0).then(|| Mark { time: bytes.hash(), sort_and_hash: bytes.hash() });
    let part = Part::ALL[usize::from(bytes.byte())];
    let billed_tokens = bytes.number();
    Candidate {
        mark,
        stages: Stage::ALL.map(|stage| flags & (FIRST_STAGE << stage as u8) != 0),
        is_call: flags & IS_CALL != 0,
        part,
        billed_tokens,
        stated_tokens: bytes.number().wrapping_add(billed_tokens),
        chars: bytes.number(),
        baseline_tokens: bytes.number(),
    }
}

/// Whether any of `ids` comes twice. To sort them once is quicker than to look each up as it comes.
pub fn has_repeats(mut ids: Vec<u64>) -> bool {
    ids.sort_unstable();
    ids.windows(2).any(|pair| pair[0] == pair[1])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_records_with_one_id_the_first_most_billed_counts_and_one_with_no_id_always_does() {
        let mut candidates = Candidates::default();
        for (id, billed) in [(Some(1), 5), (Some(2), 1), (None, 0), (Some(1), 9), (Some(1), 9), (None, 0)] {
            let record = Record::default();
            let candidate = Candidate::of(&record, id.map(|id| Mark::of(&record, id)), billed);
            candidates.push(id, Transcript { id: TranscriptId(7), session: "s" }, &candidate);
        }
        assert!(candidates.has_repeats());
        assert_eq!(candidates.choose().unwrap(), [false, true, true, true, false, true]);
    }
}
