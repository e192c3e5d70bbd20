//! A record given twice counts once, so what each one adds is held until the input ends.

use foldhash::{HashMap, HashSet};
use weighbridge_record::{Kind, Record, Stage};
use xxhash_rust::xxh3::xxh3_64;

use super::coverage::StagesRun;
use super::packed::{PackedSavings, SavingNames};
use super::sizes::ResultSet;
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

/// What is known of an `earlier` record.
struct Earlier {
    transcript: TranscriptId,
    came_twice: bool,
}

/// The most complete contribution so far for each record's id.
#[derive(Default)]
pub struct Held {
    /// By a hash of the id.
    positions: HashMap<u64, u32>,
    blocks: Vec<Vec<Packed>>,
    names: SavingNames,
    /// The transcripts that had a record twice.
    repeated: HashSet<TranscriptId>,
    /// By a hash of the id.
    earlier: HashMap<u64, Earlier>,
}

impl Held {
    /// Holds what `record` adds, unless a record with the same `id` was at least as complete.
    pub fn hold(&mut self, id: &str, record: &Record, mut contribution: Contribution) {
        let id = xxh3_64(id.as_bytes());
        let next = self.positions.len();
        let position = *self.positions.entry(id).or_insert(next as u32) as usize;
        let came_twice = position < next;
        if came_twice {
            self.repeated.insert(TranscriptId::of(record));
        }
        if record.known_kind() == Some(Kind::Earlier) {
            self.earlier.insert(id, Earlier { transcript: TranscriptId::of(record), came_twice });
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

    /// Whether a transcript came from two runs, only one of which started partway through it.
    pub fn may_overlap(&self) -> bool {
        self.earlier
            .values()
            .any(|earlier| !earlier.came_twice && self.repeated.contains(&earlier.transcript))
    }

    /// Gives up all that is held, in the order in which the ids first came.
    pub fn release(self) -> impl Iterator<Item = Contribution> {
        let names = self.names;
        self.blocks.into_iter().flatten().map(move |Packed { mut contribution, savings }| {
            savings.put_back(&mut contribution.sums, &names);
            contribution
        })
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
            let contribution =
                Contribution { cell: 0, sums, charges: [].into(), result_set: None, stages: [true; 3] };
            held.hold(id, &Record::default(), contribution);
        }
        let billed: Vec<u64> = held.release().map(|kept| kept.sums[Count::BilledTokens]).collect();
        assert_eq!(billed, [9, 1]);
    }
}
