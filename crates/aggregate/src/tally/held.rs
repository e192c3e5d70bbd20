//! A record given twice counts once, so what each one adds is held until the input ends.

use foldhash::HashMap;
use weighbridge_record::{Record, Stage};
use xxhash_rust::xxh3::xxh3_64;

use super::coverage::StagesRun;
use super::marks::Mark;
use super::overhead::Finding;
use super::overlap::{Arrival, billed_twice};
use super::packed::{PackedSavings, SavingNames};
use super::sizes::ResultSet;
use super::view::View;
use super::{parts, visits};
use crate::sums::{Count, Sums};
use crate::transcript::TranscriptId;

/// Contributions are held in blocks of this many, because growing one long vector needs its memory twice.
const BLOCK: usize = 4096;

/// Whether a record can arrive twice.
#[derive(Clone, Copy, PartialEq)]
pub enum Ids {
    /// No: the records come straight from pair, and each is counted at once.
    Unique,
    /// Yes: they come from files, and those with the same id count once.
    MayRepeat,
}

/// Sums, and the cell of the tally that they go to.
pub struct CellSums {
    /// The cell's position.
    pub cell: u32,
    /// What to add to it.
    pub sums: Sums,
}

/// What one record adds to a tally.
pub struct Contribution {
    /// The view that its cells are in.
    pub view: View,
    /// The position of the record's own cell.
    pub cell: u32,
    /// What goes to that cell: everything, or all but the cost if there are `charges`.
    pub sums: Sums,
    /// The cost, if it is split over several cells.
    pub charges: Box<[CellSums]>,
    /// The set of results whose sizes it counts in.
    pub result_set: Option<ResultSet>,
    /// The stages that the record went through.
    pub stages: StagesRun,
    /// What it means for the overhead.
    pub overhead: Option<Finding>,
    /// What it carries or uses of the tools that can be turned off.
    pub parts: Box<[parts::Finding]>,
    /// The file that it reads or edits.
    pub visit: Option<Box<visits::Finding>>,
}

impl Contribution {
    /// Of two records with one id, the one saved later has been billed more, or has gained its result.
    fn completeness(&self) -> impl Ord + use<> {
        let mut billed = self.sums[Count::BilledTokens];
        for charge in &self.charges {
            billed = billed.saturating_add(charge.sums[Count::BilledTokens]);
        }
        let is_intercepted = self.stages[Stage::Intercept as usize];
        let is_classified = self.stages[Stage::Classify as usize];
        (billed, self.sums[Count::Chars], is_intercepted, is_classified)
    }
}

struct Packed {
    contribution: Contribution,
    savings: PackedSavings,
}

/// The most complete contribution so far for each record's id.
#[derive(Default)]
pub struct Held {
    /// By a hash of the id.
    positions: HashMap<u64, u32>,
    blocks: Vec<Vec<Packed>>,
    names: SavingNames,
    /// In the order of the positions.
    arrivals: Vec<Arrival>,
    /// The session of each transcript that had a record twice.
    sessions: HashMap<TranscriptId, String>,
}

impl Held {
    /// Holds what `record` adds, unless a record with the same `id` was at least as complete.
    pub fn hold(&mut self, id: &str, record: &Record, mark: Mark, mut contribution: Contribution) {
        let id = xxh3_64(id.as_bytes());
        let next = self.positions.len();
        let position = *self.positions.entry(id).or_insert(next as u32) as usize;
        if let Some(arrival) = self.arrivals.get_mut(position) {
            arrival.repeat(record);
            let session = || record.session.as_deref().unwrap_or_default().to_owned();
            self.sessions.entry(TranscriptId::of(record)).or_insert_with(session);
        } else {
            self.arrivals.push(Arrival::of(record, mark));
        }

        let savings = PackedSavings::take(&mut contribution.sums, &mut self.names);
        let new = Packed { contribution, savings };
        if position / BLOCK == self.blocks.len() {
            self.blocks.push(Vec::with_capacity(BLOCK));
        }
        let block = &mut self.blocks[position / BLOCK];
        match block.get_mut(position % BLOCK) {
            None => block.push(new),
            Some(old) if old.contribution.completeness() < new.contribution.completeness() => *old = new,
            Some(_) => {}
        }
    }

    /// The mark of each record.
    pub fn marks(&self) -> impl Iterator<Item = Mark> {
        self.arrivals.iter().map(|arrival| arrival.mark)
    }

    /// Gives up all that is to be counted, in the order in which the ids first came. Fails if periods
    /// overlap so that some cost cannot be counted once.
    pub fn release(self) -> Result<impl Iterator<Item = Contribution>, String> {
        let mut left_out = billed_twice(&self.arrivals).map_err(|overlap| {
            format!(
                "records of overlapping periods bill session {} twice from {}. Give one run that covers them all, or periods that meet",
                self.sessions.get(&overlap.transcript).map_or("", String::as_str),
                overlap.from
            )
        })?;
        left_out.sort_unstable();
        let names = self.names;
        let all = self.blocks.into_iter().flatten().enumerate();
        let kept = all.filter(move |(position, _)| left_out.binary_search(position).is_err());
        Ok(kept.map(move |(_, Packed { mut contribution, savings })| {
            savings.put_back(&mut contribution.sums, &names);
            contribution
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_records_with_one_id_the_most_billed_counts() {
        let mut held = Held::default();
        for (id, billed) in [("a", 5), ("b", 1), ("a", 9), ("a", 7)] {
            let mut sums = Sums::default();
            sums[Count::BilledTokens] = billed;
            let contribution = Contribution {
                view: View::Content,
                cell: 0,
                sums,
                charges: [].into(),
                result_set: None,
                stages: [true; 3],
                overhead: None,
                parts: [].into(),
                visit: None,
            };
            let mut record = Record::default();
            record.id = Some(id.into());
            held.hold(id, &record, Mark::of(&record).unwrap(), contribution);
        }
        let billed: Vec<u64> = held.release().unwrap().map(|kept| kept.sums[Count::BilledTokens]).collect();
        assert_eq!(billed, [9, 1]);
    }
}
