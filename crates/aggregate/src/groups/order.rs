//! Puts groups in order, and cuts them to a limit.

use jiff::Timestamp;
use weighbridge_record::Value;

use super::group::Group;
use super::sort_by_size;
use crate::key::Key;
use crate::sums::Metric;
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
            groups.sort_by_cached_key(|group| SortValue::of(&group.key, position));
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

/// A value of a key, in the order that `--sort` gives: text by its spelling, then all else by its JSON, and last
/// numbers by size.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SortValue {
    Text(String),
    Other(Option<String>),
    Number(i64),
}

impl SortValue {
    fn of(key: &Key, position: usize) -> Self {
        match key.value(position) {
            Some(Value::Text(text)) => SortValue::Text(text.into_owned()),
            // A float's bits sort as it does, once those of a negative one are turned round.
            Some(Value::Number(number)) if number.is_sign_negative() => {
                SortValue::Number(number.to_bits() as i64 ^ i64::MAX)
            }
            Some(Value::Number(number)) => SortValue::Number(number.to_bits() as i64),
            _ => SortValue::Other(key.json().nth(position).map(String::from)),
        }
    }
}

/// Keeps `limit` groups, and adds up the rest as one, together with any that an earlier limit made.
pub fn cut(groups: &mut Vec<Group>, field_count: usize, limit: usize) {
    let mut rest = Group { key: Key::of_rest(field_count), ..Group::default() };
    let earlier: Vec<Group> = groups.extract_if(.., |group| group.key == rest.key).collect();
    if earlier.is_empty() && groups.len() <= limit {
        return;
    }
    for group in earlier.into_iter().chain(groups.drain(limit.min(groups.len())..)) {
        rest.absorb(&group);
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
    fn values_of_mixed_types_go_text_first_and_numbers_last() {
        let sorted =
            ["\"\\n\"\n", "\"A\"\n", "[1]\n", "false\n", "null\n", "-10\n", "-2.5\n", "0\n", "9\n", "10\n"];
        let mut groups: Vec<Group> =
            sorted.iter().zip(0..).map(|(key, cost)| group(Key::borrowed(key), cost)).collect();
        Order { sort: Some("mine"), reverse: false }.arrange(&mut groups, &["mine"], None);
        assert!(groups.iter().map(|group| &group.key).eq(&sorted.map(Key::borrowed)));
    }

    #[test]
    fn days_go_in_order_of_date() {
        let mut groups = vec![group(Key::of_name("2026-03-02"), 9), group(Key::of_name("2026-03-01"), 1)];
        Order::default().arrange(&mut groups, &["day"], None);
        assert_eq!(groups[0].name(), "2026-03-01");
    }
}
