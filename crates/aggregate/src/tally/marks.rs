//! A row's marks: a small sample of its records, by which two rows are seen to hold the same one.

use std::collections::BTreeMap;

use weighbridge_record::time::parse_timestamp;
use weighbridge_record::{Charge, Kind, Record};
use xxhash_rust::xxh3::xxh3_64_with_seed;

const MILLISECONDS_IN_A_DAY: u64 = 86_400_000;
/// The bits of a hash that a mark keeps.
const HASH_BITS: u32 = 48;
const HASH_MASK: u64 = (1 << HASH_BITS) - 1;
/// The bits that come after the time in a mark's text.
const TIME_SHIFT: u32 = HASH_BITS + 4;
/// A mark's length as text: 12 digits of time, 1 for its sort, and 12 of hash.
const DIGITS: usize = 25;

/// Stands for one record, or one of its charges. Marks sort by time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Mark {
    /// When the record entered, in milliseconds from 1970. Zero if that is not known.
    pub time: u64,
    /// The hash, and above it one bit for [`Mark::is_content`].
    pub sort_and_hash: u64,
}

fn hash_of<const N: usize>(seed: u64, parts: [Option<&str>; N]) -> u64 {
    let add = |hash, part: Option<&str>| xxh3_64_with_seed(part.unwrap_or_default().as_bytes(), hash);
    parts.into_iter().fold(seed, add) & HASH_MASK
}

impl Mark {
    fn new(time: u64, is_content: bool, hash: u64) -> Self {
        Mark { time, sort_and_hash: u64::from(is_content) << HASH_BITS | hash }
    }

    /// The mark of `record`, whose id has the `xxh3_64` hash `id`.
    pub fn of(record: &Record, id: u64) -> Self {
        let time = record.ts.as_deref().and_then(parse_timestamp);
        Mark::new(
            time.and_then(|time| time.as_millisecond().try_into().ok()).unwrap_or(0),
            !record.known_kind().is_some_and(Kind::is_from_ledger),
            hash_of(id, [record.session.as_deref()]),
        )
    }

    /// The mark of one of the record's charges, which can be all that a day's, model's or branch's row holds.
    pub fn of_charge(self, charge: &Charge) -> Self {
        let hash =
            hash_of(self.hash(), [charge.day.as_deref(), charge.model.as_deref(), charge.branch.as_deref()]);
        Mark::new(self.time, false, hash)
    }

    /// Whether it is logged content, which every period that holds its time has. The ledger's own records and
    /// charges depend on where the period starts.
    pub fn is_content(self) -> bool {
        self.sort_and_hash > HASH_MASK
    }

    fn hash(self) -> u64 {
        self.sort_and_hash & HASH_MASK
    }

    fn parse(text: &str) -> Option<Self> {
        let number = u128::from_str_radix(text, 16).ok().filter(|_| text.len() == DIGITS)?;
        Some(Mark::new(
            (number >> TIME_SHIFT) as u64,
            (number >> HASH_BITS) & 1 == 1,
            number as u64 & HASH_MASK,
        ))
    }

    fn write(self, text: &mut String) {
        let number = u128::from(self.time) << TIME_SHIFT | u128::from(self.sort_and_hash);
        let digit = |place: usize| char::from(b"0123456789abcdef"[(number >> (4 * place)) as usize % 16]);
        text.extend((0..DIGITS).rev().map(digit));
    }
}

/// Reads a row's `marks`.
pub fn parse_marks(text: &str) -> Result<Vec<Mark>, String> {
    let marks: Option<Vec<Mark>> = text.split_whitespace().map(Mark::parse).collect();
    marks.ok_or_else(|| "`marks` must be as aggregate wrote it".into())
}

/// The sample of `marks` as a row has it, unless there are none.
pub fn sample_as_text(marks: Vec<Mark>) -> Option<String> {
    let mut text = String::with_capacity(DIGITS);
    for mark in sample(marks) {
        if !text.is_empty() {
            text.push(' ');
        }
        mark.write(&mut text);
    }
    (!text.is_empty()).then_some(text)
}

/// Keeps each day's least hash, and content whose hash is less than all before it, or than all after it.
///
/// Of hashes 7, 4, 9, 2, 8, 5 in order of time, that is 7, 4, 2 and 5: about 2 ln n of n. Where the end of
/// one period is the start of another, both keep the least hash of what they share, however little that is.
/// A sample of samples is the sample of the whole, so merged rows have the marks that one run would give.
fn sample(mut marks: Vec<Mark>) -> Vec<Mark> {
    if marks.len() < 2 {
        return marks;
    }
    marks.sort_unstable();
    let content = marks.iter().filter(|mark| mark.is_content());
    let mut kept = new_lows(content.clone());
    kept.extend(new_lows(content.rev()));
    let mut least_by_day = BTreeMap::new();
    for mark in &marks {
        let least =
            least_by_day.entry((mark.time / MILLISECONDS_IN_A_DAY, mark.is_content())).or_insert(*mark);
        if mark.hash() < least.hash() {
            *least = *mark;
        }
    }
    kept.extend(least_by_day.into_values());
    kept.sort_unstable();
    kept.dedup();
    kept
}

/// The marks whose hash is less than all before them.
fn new_lows<'m>(marks: impl Iterator<Item = &'m Mark>) -> Vec<Mark> {
    let mut lows: Vec<Mark> = Vec::new();
    for mark in marks {
        if lows.last().is_none_or(|low| mark.hash() < low.hash()) {
            lows.push(*mark);
        }
    }
    lows
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marks(times: std::ops::Range<u64>) -> Vec<Mark> {
        let mark = |time| Mark::new(time, true, hash_of(time, [None]));
        times.map(mark).collect()
    }

    #[test]
    fn periods_that_share_even_one_record_share_a_mark() {
        let first = sample(marks(0..500));
        assert!(first.len() < 30);
        for start in 1..=500 {
            let shares = sample(marks(start..1000)).iter().any(|mark| first.contains(mark));
            assert_eq!(shares, start < 500, "{start}");
        }
    }

    #[test]
    fn saved_samples_merge_into_the_sample_of_the_whole() {
        let saved = |times| parse_marks(&sample_as_text(marks(times)).unwrap()).unwrap();
        assert_eq!(sample([saved(0..300), saved(300..900)].concat()), sample(marks(0..900)));
    }
}
