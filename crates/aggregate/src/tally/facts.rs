//! A record given twice counts once, so what each one adds is held until the input ends.

use foldhash::{HashMap, HashSet};
use weighbridge_record::{Kind, Record};
use xxhash_rust::xxh3::xxh3_64;

use super::packed::{Names, PackedSavings};
use super::{Count, Sums, transcript_of};

/// Held in blocks, because growing one long vector would need its memory twice.
const BLOCK: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Ids {
    /// As pair gives them.
    Unique,
    MayRepeat,
}

/// The sets of results whose sizes are tabled.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ResultSet {
    Read,
    CatFamily,
    OtherShell,
}

/// What one record adds.
pub struct Fact {
    cell: u32,
    pub sums: Sums,
    /// Its cost, if that is spread over several cells.
    spread: Box<[(u32, Sums)]>,
    pub sized: Option<ResultSet>,
    pub classified: bool,
    pub intercepted: bool,
}

impl Fact {
    pub fn new(cell: usize, sums: Sums, record: &Record) -> Self {
        let (classified, intercepted) =
            (record.lines.is_some(), record.verdict.is_some() || record.savings.is_some());
        Fact { cell: cell as u32, sums, spread: Box::default(), sized: None, classified, intercepted }
    }

    pub fn spread(&mut self, cell: usize, cost: Sums) {
        self.sums.clear_cost();
        let mut parts = std::mem::take(&mut self.spread).into_vec();
        parts.push((cell as u32, cost));
        self.spread = parts.into();
    }

    pub fn parts(&self) -> impl Iterator<Item = (usize, &Sums)> {
        let spread = self.spread.iter().map(|(cell, sums)| (*cell as usize, sums));
        std::iter::once((self.cell as usize, &self.sums)).chain(spread)
    }

    /// Of two records with one id, the one saved later has been billed more, or has gained its result.
    fn rank(&self) -> (u64, u64, bool, bool) {
        let billed = self.parts().fold(0, |sum, (_, sums)| sums[Count::BilledTokens].saturating_add(sum));
        (billed, self.sums[Count::Chars], self.intercepted, self.classified)
    }
}

pub struct Facts {
    ids: Ids,
    positions: HashMap<u64, u32>,
    blocks: Vec<Vec<(Fact, PackedSavings)>>,
    names: Names,
    /// The transcripts that had a record twice; and for each `earlier` record, its transcript and whether it
    /// came twice.
    repeated: HashSet<u64>,
    earlier: HashMap<u64, (u64, bool)>,
}

impl Facts {
    pub fn new(ids: Ids) -> Self {
        Facts {
            ids,
            positions: HashMap::default(),
            blocks: Vec::new(),
            names: Names::default(),
            repeated: HashSet::default(),
            earlier: HashMap::default(),
        }
    }

    /// Holds the fact, or gives it back if it can be counted at once.
    pub fn offer(&mut self, record: &Record, mut fact: Fact) -> Option<Fact> {
        let Some(id) = record.id.as_deref().filter(|_| self.ids == Ids::MayRepeat) else { return Some(fact) };
        let (id, next) = (xxh3_64(id.as_bytes()), self.positions.len());
        let at = *self.positions.entry(id).or_insert(next as u32) as usize;
        if at < next {
            self.repeated.insert(transcript_of(record));
        }
        if record.known_kind() == Some(Kind::Earlier) {
            self.earlier.insert(id, (transcript_of(record), at < next));
        }
        if at / BLOCK == self.blocks.len() {
            self.blocks.push(Vec::with_capacity(BLOCK));
        }
        let (savings, block) =
            (PackedSavings::take(&mut fact.sums, &mut self.names), &mut self.blocks[at / BLOCK]);
        match block.get_mut(at % BLOCK) {
            None => block.push((fact, savings)),
            Some(held) if held.0.rank() < fact.rank() => *held = (fact, savings),
            Some(_) => {}
        }
        None
    }

    /// Whether a transcript came from two runs, only one of which started partway through it.
    pub fn may_overlap(&self) -> bool {
        self.earlier.values().any(|(transcript, twice)| !twice && self.repeated.contains(transcript))
    }

    pub fn take(&mut self) -> impl Iterator<Item = Fact> + use<> {
        let Facts { blocks, names, .. } = std::mem::replace(self, Facts::new(self.ids));
        blocks.into_iter().flatten().map(move |(mut fact, savings)| {
            savings.put_back(&mut fact.sums, &names);
            fact
        })
    }
}
