//! A record given twice counts once, so what each one adds is held until the input ends.
//!
//! Most input has no such record. So each is also counted as it comes, and what is held is packed small and never
//! read again. Only if some id turns out to have come twice are the sums cleared, and made anew from the records
//! that count. Rows are not held, so the first of them ends this counting ahead too.

mod bytes;
mod choice;
mod journal;
mod overlap;
mod packed;

pub use choice::has_repeats;
pub use journal::Journal;
pub use packed::{Candidate, Transcript};

use self::packed::PackedRecords;
use super::Tally;
use super::coverage::count_stages;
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

/// All that the records so far would add to a tally.
#[derive(Default)]
pub struct Held {
    pub records: PackedRecords,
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
        if self.held.as_ref().is_some_and(|held| has_repeats(held.records.ids.iter().copied())) {
            self.stop_counting_ahead();
        }
        let Some(held) = self.held.take().filter(|held| held.is_uncounted) else { return Ok(()) };
        if self.has_rows {
            self.check_against_rows(&held.records)?;
        }
        let counts = choice::choose(&held.records)?;
        let mut stages = self.stages;
        held.records.replay(
            |record, _, candidate| {
                if counts[record] {
                    count_stages(&mut stages, candidate.stages, candidate.is_call.into());
                }
            },
            |record, cell, amount| {
                if counts[record] {
                    self.sums_mut(cell).add_amount(amount);
                }
            },
        );
        self.stages = stages;
        for held in held.findings.iter().filter(|held| counts[held.record]) {
            self.count_finding(&held.finding);
        }
        Ok(())
    }

    /// Fails if a row holds one of `records`.
    fn check_against_rows(&self, records: &PackedRecords) -> Result<(), String> {
        let mut outcome = Ok(());
        records.each(|_, _, candidate| {
            if let (Ok(()), Some(mark)) = (&outcome, candidate.mark) {
                outcome = self.saved_rows.check_record(&self.label, mark);
            }
        });
        outcome
    }
}
