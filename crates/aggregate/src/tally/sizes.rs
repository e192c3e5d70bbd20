//! How many results there are of each length.

use std::collections::BTreeMap;

use foldhash::HashMap;
use weighbridge_record::Record;
use weighbridge_record::call::Role;

/// The sets of results whose sizes are tabled.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ResultSet {
    /// Of a tool that reads files.
    Read,
    /// Of a shell command that prints a file, such as `cat`.
    CatFamily,
    /// Of any other shell command.
    OtherShell,
}

/// The size of one result.
pub struct Finding {
    set: ResultSet,
    lines: u64,
    chars: u64,
}

impl Finding {
    /// That of `call`, if its result is in one of the sets and its lines were counted.
    pub fn of(call: &Record) -> Option<Self> {
        let lines = call.lines?;
        let set = match call.role()? {
            Role::Read => ResultSet::Read,
            Role::Shell if call.cat_family == Some(true) => ResultSet::CatFamily,
            Role::Shell => ResultSet::OtherShell,
            _ => return None,
        };
        Some(Finding { set, lines, chars: call.result_chars.unwrap_or(0) })
    }
}

/// A number of results, and their size together.
#[derive(Clone, Copy, Default)]
pub struct Results {
    /// How many there are.
    pub calls: u64,
    /// Their characters.
    pub chars: u64,
}

impl Results {
    fn add(&mut self, other: Results) {
        self.calls += other.calls;
        self.chars = self.chars.saturating_add(other.chars);
    }
}

/// Results by their set and their length in lines.
#[derive(Default)]
pub struct Sizes(HashMap<(ResultSet, u64), Results>);

impl Sizes {
    /// Counts one result.
    pub fn count(&mut self, finding: &Finding) {
        self.0
            .entry((finding.set, finding.lines))
            .or_default()
            .add(Results { calls: 1, chars: finding.chars });
    }

    /// One histogram of all the results in `sets`.
    pub fn histogram(&self, sets: &[ResultSet]) -> Histogram {
        let mut joined = Histogram::default();
        for (&(set, lines), &results) in &self.0 {
            if sets.contains(&set) {
                joined.add(lines, results);
            }
        }
        joined
    }
}

/// Results by their length in lines.
#[derive(Default)]
pub struct Histogram(BTreeMap<u64, Results>);

impl Histogram {
    fn add(&mut self, lines: u64, results: Results) {
        self.0.entry(lines).or_default().add(results);
    }

    /// The results of `lines` lines or more.
    pub fn at_least(&self, lines: u64) -> Results {
        let mut sum = Results::default();
        for (_, &results) in self.0.range(lines..) {
            sum.add(results);
        }
        sum
    }

    /// The median length, if there are any results.
    pub fn median(&self) -> Option<f64> {
        let calls = self.at_least(0).calls;
        let lower = self.length_at(calls.checked_sub(1)? / 2)?;
        let upper = self.length_at(calls / 2)?;
        Some((lower as f64 + upper as f64) / 2.0)
    }

    /// The length of the result at `rank`, where the shortest is at 0.
    fn length_at(&self, rank: u64) -> Option<u64> {
        let mut passed = 0;
        for (&lines, results) in &self.0 {
            passed += results.calls;
            if passed > rank {
                return Some(lines);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn median_of(lengths: &[u64]) -> Option<f64> {
        let mut sizes = Sizes::default();
        for &lines in lengths {
            sizes.count(&Finding { set: ResultSet::Read, lines, chars: 1 });
        }
        sizes.histogram(&[ResultSet::Read]).median()
    }

    #[test]
    fn the_median_counts_each_result_of_a_length() {
        assert_eq!(median_of(&[]), None);
        assert_eq!(median_of(&[1, 1, 9]), Some(1.0));
        assert_eq!(median_of(&[1, 1, 2, 9]), Some(1.5));
    }
}
