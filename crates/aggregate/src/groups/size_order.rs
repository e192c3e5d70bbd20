//! Sorts groups by size.
//!
//! A comparison of two groups would miss the processor's cache for the sums of each. So their positions are sorted
//! by one number, those that tie on it by the next, and so on, and the groups are moved only at the end.

use super::group::Group;
use crate::sums::{Count, Metric};

/// The keys' first eight bytes are the number after the three sums.
const FIRST_KEY_STEP: usize = 3;
/// Groups that still tie after this many numbers are compared by their whole keys.
const STEPS: usize = FIRST_KEY_STEP + 8;

/// A group's position, and the number that it is being sorted by.
struct Ranked {
    number: u64,
    position: usize,
}

/// Largest first. Tokens and characters settle ties, which is all there is where nothing has a price. Then the
/// key does.
pub fn sort_by_size(groups: &mut [Group], metric: Metric) {
    let mut ranked: Vec<Ranked> = (0..groups.len()).map(|position| Ranked { number: 0, position }).collect();
    sort_from(0, &mut ranked, groups, metric);
    rearrange(groups, &mut ranked);
}

/// Sorts `ranked`, whose groups tie on every number before that of `step`.
fn sort_from(step: usize, ranked: &mut [Ranked], groups: &[Group], metric: Metric) {
    if step == STEPS {
        return ranked.sort_unstable_by_key(|ranked| &groups[ranked.position].key);
    }
    for ranked in ranked.iter_mut() {
        let group = &groups[ranked.position];
        // The bits of a float that is not negative sort as the float does, and inverted bits sort in reverse.
        ranked.number = match step {
            0 => !group.sums.get(metric).max(0.0).to_bits(),
            1 => !group.sums[Count::BilledTokens],
            2 => !group.sums[Count::Chars],
            _ => group.key.sort_number(step - FIRST_KEY_STEP),
        };
    }
    ranked.sort_unstable_by_key(|ranked| ranked.number);
    for tied in ranked.chunk_by_mut(|one, next| one.number == next.number).filter(|tied| tied.len() > 1) {
        sort_from(step + 1, tied, groups, metric);
    }
}

/// Moves to each place the group from the position that `order` has there. A second list would double the memory.
///
/// With the order 2, 0, 1, place 0 gets group 2, which frees place 2 for group 1, which frees place 1 for group 0.
fn rearrange(groups: &mut [Group], order: &mut [Ranked]) {
    for start in 0..groups.len() {
        let mut place = start;
        loop {
            let source = std::mem::replace(&mut order[place].position, place);
            if source == start || source == place {
                break;
            }
            groups.swap(place, source);
            place = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cmp::Reverse;

    use weighbridge_record::Usd;

    use super::*;
    use crate::key::Key;

    #[test]
    fn the_order_is_that_of_comparing_each_sum_in_turn_and_then_the_keys() {
        let group = |number: u64| {
            let name = format!("{}{number}", "x".repeat(number as usize * 37 % 5 * 20));
            let mut group = Group { key: Key::of_name(&name), ..Group::default() };
            group.sums.to_mut().usd = Usd(number as i64 % 3);
            group.sums.to_mut()[Count::BilledTokens] = number % 2;
            group.sums.to_mut()[Count::Chars] = number % 7;
            group
        };
        let mut groups: Vec<Group> = (0..1000).map(group).collect();
        let mut expected = groups.clone();
        expected.sort_by_key(|it| {
            (Reverse((it.sums.usd, it.sums[Count::BilledTokens], it.sums[Count::Chars])), it.key.clone())
        });
        sort_by_size(&mut groups, Metric::Usd);
        assert!(groups.iter().map(Group::name).eq(expected.iter().map(Group::name)));
    }
}
