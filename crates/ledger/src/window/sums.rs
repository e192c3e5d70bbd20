//! Sums over part of a list whose values change, each in logarithmic time. Both are Fenwick trees.

use foldhash::HashMap;

/// The lowest set bit, which is how many values a node of a tree sums.
fn span(node: usize) -> usize {
    node & node.wrapping_neg()
}

/// Lengths laid end to end.
#[derive(Default)]
pub(super) struct Lengths {
    /// Counted from 1, node `n` sums the `span(n)` lengths that end with the `n`th.
    nodes: Vec<u64>,
    total: u64,
}

/// Where a distance from the start ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Reach {
    /// It covers this many lengths in full,
    pub whole: usize,
    /// and goes this far beyond them.
    pub extra: u64,
}

impl Lengths {
    pub fn total(&self) -> u64 {
        self.total
    }

    pub fn push(&mut self, length: u64) {
        let node = self.nodes.len() + 1;
        let mut sum = length;
        let mut child = node - 1;
        while child > node - span(node) {
            sum += self.nodes[child - 1];
            child -= span(child);
        }
        self.nodes.push(sum);
        self.total += length;
    }

    /// Takes `cut` from the length at index `at`.
    pub fn shorten(&mut self, at: usize, cut: u64) {
        let mut node = at + 1;
        while let Some(sum) = self.nodes.get_mut(node - 1) {
            *sum -= cut;
            node += span(node);
        }
        self.total -= cut;
    }

    /// With lengths of 100, 0 and 50, a distance of 120 covers two, and 20 more.
    pub fn reach(&self, distance: u64) -> Reach {
        if distance >= self.total {
            return Reach { whole: self.nodes.len(), extra: distance - self.total };
        }
        let mut reach = Reach { whole: 0, extra: distance };
        let mut step = self.nodes.len().next_power_of_two();
        while step > 0 {
            if let Some(&sum) = self.nodes.get(reach.whole + step - 1)
                && sum <= reach.extra
            {
                reach.whole += step;
                reach.extra -= sum;
            }
            step /= 2;
        }
        reach
    }
}

/// Amounts under keys, which may be far apart.
#[derive(Default)]
pub(super) struct TailSums {
    /// Node `n` sums the `span(n)` keys from `n - 1` on.
    nodes: HashMap<usize, i64>,
    last_node: usize,
}

impl TailSums {
    pub fn add(&mut self, key: usize, amount: i64) {
        let mut node = key + 1;
        self.last_node = self.last_node.max(node);
        while node > 0 {
            let sum = self.nodes.entry(node).or_default();
            *sum = sum.saturating_add(amount);
            node -= span(node);
        }
    }

    /// The sum under `key` and all higher keys.
    pub fn from(&self, key: usize) -> i64 {
        let mut sum: i64 = 0;
        let mut node = key + 1;
        while node <= self.last_node {
            sum = sum.saturating_add(self.nodes.get(&node).copied().unwrap_or(0));
            node += span(node);
        }
        sum
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_distance_ends_where_a_walk_would_end() {
        let mut plain: Vec<u64> = (0..37).map(|at| at % 5 + 1).collect();
        let mut lengths = Lengths::default();
        for at in 0..plain.len() {
            lengths.push(plain[at]);
            if at % 3 == 0 {
                lengths.shorten(at / 2, plain[at / 2]);
                plain[at / 2] = 0;
            }
        }
        for distance in 0..lengths.total() + 2 {
            let mut walked = Reach { whole: 0, extra: distance };
            while plain.get(walked.whole).is_some_and(|&length| length <= walked.extra) {
                walked.extra -= plain[walked.whole];
                walked.whole += 1;
            }
            assert_eq!(lengths.reach(distance), walked);
        }
    }

    #[test]
    fn a_tail_sums_its_own_key_and_all_higher_ones() {
        let mut sums = TailSums::default();
        sums.add(0, 1);
        sums.add(7, 10);
        sums.add(1_000_000, 100);
        sums.add(7, -5);
        assert_eq!(
            [0, 1, 7, 8, 1_000_000, 1_000_001].map(|key| sums.from(key)),
            [106, 105, 105, 100, 100, 0]
        );
    }
}
