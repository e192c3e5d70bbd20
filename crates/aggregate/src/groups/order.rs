//! Puts groups in order, and cuts them to a limit.

use std::cmp::{Ordering, Reverse};

use jiff::Timestamp;
use weighbridge_record::Value;

use super::group::Group;
use crate::key::Key;
use crate::sums::{Count, Metric};
use crate::tally::is_time;

/// `--sort` and `--reverse`.
#[derive(Clone, Copy, Default)]
pub struct Order<'a> {
    /// The name of a sum, or of a field that is grouped on.
    pub sort: Option<&'a str>,
    /// Turn the order round.
    pub reverse: bool,
}

impl Order<'_> {
    /// Orders groups on `fields`, and cuts them to `limit`. Dates go in order by default; all else by cost.
    pub fn arrange(self, groups: &mut Vec<Group>, fields: &[&str], limit: Option<usize>) {
        let leading_time = fields.first().copied().filter(|field| is_time(field));
        let sort = self.sort.or(leading_time);
        sort_by_size(groups, sort.and_then(Metric::named).unwrap_or(Metric::Usd));
        if let Some(position) = fields.iter().position(|&field| Some(field) == sort) {
            groups.sort_by(|a, b| compare_values(&a.key, &b.key, position));
            // Hours are written in their own zones, and those differ within a team and when the clocks change.
            if matches!(sort, Some("hour" | "block")) {
                groups.sort_by_cached_key(|group| group.key.text(position)?.parse::<Timestamp>().ok());
            }
        }
        if self.reverse {
            groups.reverse();
        }
        cut(groups, fields.len(), limit.unwrap_or(usize::MAX));
    }
}

/// Numbers go by size and text by spelling. Of mixed types numbers come last, and the rest go by their JSON.
fn compare_values(a: &Key, b: &Key, position: usize) -> Ordering {
    match (a.value(position), b.value(position)) {
        (Some(Value::Number(a)), Some(Value::Number(b))) => a.total_cmp(&b),
        (Some(Value::Text(a)), Some(Value::Text(b))) => a.cmp(&b),
        (Some(Value::Number(_)), _) => Ordering::Greater,
        (_, Some(Value::Number(_))) => Ordering::Less,
        _ => a.json().nth(position).cmp(&b.json().nth(position)),
    }
}

/// What a group is sorted by, most telling first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SortKey {
    /// The bits of a float that is not negative, which sort as the float does.
    amount: Reverse<u64>,
    billed_tokens: Reverse<u64>,
    chars: Reverse<u64>,
    key_prefix: u128,
}

/// Largest first. Tokens and characters settle ties, which is all there is where nothing has a price.
pub fn sort_by_size(groups: &mut Vec<Group>, metric: Metric) {
    let sort_key = |group: &Group| SortKey {
        amount: Reverse(group.sums.get(metric).max(0.0).to_bits()),
        billed_tokens: Reverse(group.sums[Count::BilledTokens]),
        chars: Reverse(group.sums[Count::Chars]),
        key_prefix: group.key.sort_prefix(),
    };
    // Sorting these, and not the groups that point at their sums, spares a cache miss for each comparison.
    let mut order: Vec<(usize, SortKey)> = groups.iter().map(sort_key).enumerate().collect();
    order.sort_unstable_by(|(a, a_key), (b, b_key)| {
        a_key.cmp(b_key).then_with(|| groups[*a].key.cmp(&groups[*b].key))
    });
    *groups = order.into_iter().map(|(position, _)| std::mem::take(&mut groups[position])).collect();
}

/// Keeps `limit` groups, and adds up the rest as one, together with any that an earlier limit made.
pub fn cut(groups: &mut Vec<Group>, field_count: usize, limit: usize) {
    let mut rest = Group { key: Key::of_rest(field_count), ..Group::default() };
    let mut removed: Vec<Group> = groups.extract_if(.., |group| group.key == rest.key).collect();
    removed.extend(groups.drain(limit.min(groups.len())..));
    if removed.is_empty() {
        return;
    }
    for group in &removed {
        rest.absorb(group);
    }
    rest.example = None;
    groups.push(rest);
}

#[cfg(test)]
mod tests {
    use weighbridge_record::Usd;

    use super::*;

    fn group(key: Key<'static>, cost: i64) -> Group<'static> {
        let mut group = Group { key, ..Group::default() };
        group.sums.to_mut().usd = Usd(cost);
        group
    }

    #[test]
    fn what_an_earlier_limit_cut_joins_the_rest_and_a_real_other_does_not() {
        let mut groups =
            vec![group(Key::of_rest(1), 9), group(Key::of_name("git"), 1), group(Key::of_name("other"), 5)];
        Order::default().arrange(&mut groups, &["family"], Some(1));
        let found: Vec<_> = groups.iter().map(|group| (group.key.is_rest(), group.sums.usd)).collect();
        assert_eq!(found, [(false, Usd(5)), (true, Usd(10))]);
    }

    #[test]
    fn days_go_in_order_of_date() {
        let mut groups = vec![group(Key::of_name("2026-03-02"), 9), group(Key::of_name("2026-03-01"), 1)];
        Order::default().arrange(&mut groups, &["day"], None);
        assert_eq!(groups[0].name(), "2026-03-01");
    }
}
