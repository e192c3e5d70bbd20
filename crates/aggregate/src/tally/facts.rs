//! A record given twice counts once, so what each one adds is held until the input ends.

use foldhash::HashMap;
use weighbridge_record::Record;
use xxhash_rust::xxh3::xxh3_64;

use super::{Count, Sums};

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
pub enum Sized {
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
    pub sized: Option<Sized>,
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
    blocks: Vec<Vec<Fact>>,
}

impl Facts {
    pub fn new(ids: Ids) -> Self {
        Facts { ids, positions: HashMap::default(), blocks: Vec::new() }
    }

    /// Holds the fact, or gives it back if it can be counted at once.
    pub fn offer(&mut self, id: Option<&str>, fact: Fact) -> Option<Fact> {
        let Some(id) = id.filter(|_| self.ids == Ids::MayRepeat) else { return Some(fact) };
        let next = self.positions.len();
        let at = *self.positions.entry(xxh3_64(id.as_bytes())).or_insert(next as u32) as usize;
        if at / BLOCK == self.blocks.len() {
            self.blocks.push(Vec::with_capacity(BLOCK));
        }
        let block = &mut self.blocks[at / BLOCK];
        match block.get_mut(at % BLOCK) {
            None => block.push(fact),
            Some(held) if held.rank() < fact.rank() => *held = fact,
            Some(_) => {}
        }
        None
    }

    pub fn take(&mut self) -> impl Iterator<Item = Fact> + use<> {
        self.positions = HashMap::default();
        std::mem::take(&mut self.blocks).into_iter().flatten()
    }
}
