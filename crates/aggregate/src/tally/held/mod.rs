//! A record given twice counts once, so what each one adds is held until the input ends.
//!
//! Most input has no such record. So each is also counted as it comes, and what is held is packed small and never
//! read again. Only if some id turns out to have come twice are the sums cleared, and made anew from the records
//! that count. Rows are not held, so the first of them ends this counting ahead too.

mod bytes;
mod copies;
mod journal;
mod overlap;

pub use copies::{Candidate, Transcript, has_repeats};
pub use journal::Journal;

use self::copies::Candidates;
use super::Tally;
use super::findings::Finding;
use crate::paged::Paged;
use crate::sums::Adder;

/// Whether a record can arrive twice.
#[derive(Clone, Copy, PartialEq)]
pub enum Ids {
    /// No: the records come straight from pair, and nothing is held.
    Unique,
    /// Yes: they come from files, and those with the same id count once.
    MayRepeat,
}

/// A finding, and the number of its record.
pub struct HeldFinding {
    pub record: usize,
    pub finding: Finding,
}

/// All that the records so far would add to a tally. Records are numbered in the order in which they came.
#[derive(Default)]
pub struct Held {
    pub candidates: Candidates,
    pub journal: Journal,
    pub findings: Paged<HeldFinding>,
    /// The tally's sums leave all of this out. Otherwise they have all of it, repeats included.
    pub is_uncounted: bool,
}

impl Tally {
    /// Takes the records that are held out of the sums. Until a row has come, that leaves nothing in them.
    pub(super) fn stop_counting_ahead(&mut self) {
        let Some(held) = self.held.as_mut().filter(|held| !held.is_uncounted) else { return };
        held.is_uncounted = true;
        self.content_cells.clear_sums();
        self.request_cells.clear_sums();
        self.stages = Default::default();
        self.clear_findings();
    }

    /// Sees to it that the sums have each id once. Fails if the input overlaps.
    pub(super) fn release_held(&mut self) -> Result<(), String> {
        if self.held.as_ref().is_some_and(|held| held.candidates.has_repeats()) {
            self.stop_counting_ahead();
        }
        let Some(held) = self.held.take().filter(|held| held.is_uncounted) else { return Ok(()) };
        let mut overlap = Ok(());
        held.candidates.each(|_, _, candidate| {
            if let (Ok(()), Some(mark)) = (&overlap, candidate.mark) {
                overlap = self.saved_rows.check_record(&self.label, mark);
            }
        });
        overlap?;

        let counts = held.candidates.choose()?;
        held.candidates.each(|record, _, candidate| {
            if counts[record] {
                self.count_stages(candidate.stages, candidate.is_call.into());
            }
        });
        held.journal.replay(|record, cell, amount| {
            if counts[record] {
                self.sums_mut(cell).add_amount(amount);
            }
        });
        for held in held.findings.iter().filter(|held| counts[held.record]) {
            self.count_finding(&held.finding);
        }
        Ok(())
    }
}
