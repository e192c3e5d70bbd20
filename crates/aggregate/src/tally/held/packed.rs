//! Records as they are held: what tells which of those with one id counts, and the amounts that each adds.

use weighbridge_record::{Kind, Record, Stage};

use super::bytes::{Packer, Unpacker};
use super::journal::{self, Journal};
use super::overlap::Part;
use crate::paged::Paged;
use crate::sums::Amount;
use crate::tally::CellId;
use crate::tally::coverage::StagesRun;
use crate::tally::marks::Mark;
use crate::tally::transcripts::TranscriptId;

/// What is needed of one record to choose among those with its id.
#[derive(Clone, Copy)]
pub struct Candidate {
    /// `None` for a record with no id, which always counts.
    pub mark: Option<Mark>,
    /// The stages that it went through.
    pub stages: StagesRun,
    /// Whether it is a call.
    pub is_call: bool,
    /// How it depends on where its period starts.
    pub part: Part,
    /// The billed tokens that it adds to the tally.
    billed_tokens: u64,
    /// Those that it states, which its charges may not add up to.
    pub stated_tokens: u64,
    chars: u64,
    /// Its size, if it is a baseline.
    pub baseline_tokens: u64,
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
    pub fn completeness(&self) -> Completeness {
        Completeness {
            billed_tokens: self.billed_tokens,
            chars: self.chars,
            is_intercepted: self.stages[Stage::Intercept as usize],
            is_classified: self.stages[Stage::Classify as usize],
        }
    }
}

/// Greater for the more complete of two records.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Completeness {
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

/// Records, each packed as its candidate and then its amounts. They are numbered in the order in which they came.
#[derive(Default)]
pub struct PackedRecords {
    bytes: Packer,
    /// A hash of the id of each that has one.
    pub ids: Paged<u64>,
    count: usize,
    last_transcript: Option<TranscriptId>,
}

impl PackedRecords {
    /// How many there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Where the amounts of the record that was started last go. They must be ended before the next is.
    #[inline]
    pub fn journal(&mut self) -> Journal<'_> {
        Journal(&mut self.bytes)
    }

    /// Starts the next record. It has a mark if and only if it has an `id`.
    pub fn start(&mut self, id: Option<u64>, transcript: Transcript, candidate: &Candidate) {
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

    /// Calls `visit` on each candidate, with its record's number and transcript.
    pub fn each<'c>(&'c self, visit: impl FnMut(usize, Transcript<'c>, Candidate)) {
        self.replay(visit, |_, _, _| {});
    }

    /// The same, and calls `add` on each amount, with its record's number and its cell.
    pub fn replay<'c>(
        &'c self,
        mut visit: impl FnMut(usize, Transcript<'c>, Candidate),
        mut add: impl FnMut(usize, CellId, Amount),
    ) {
        let mut transcript = Transcript { id: TranscriptId(0), session: "" };
        let mut record = 0;
        self.bytes.each_record(|bytes| {
            let flags = bytes.byte();
            if flags & STARTS_TRANSCRIPT != 0 {
                transcript = Transcript { id: TranscriptId(bytes.hash()), session: bytes.text() };
            }
            visit(record, transcript, unpack(flags, bytes));
            journal::replay(bytes, |cell, amount| add(record, cell, amount));
            record += 1;
        });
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
