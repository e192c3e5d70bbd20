//! Rolls a tally's cells up into groups, and puts those in order.

use std::borrow::Cow;
use std::cmp::{Ordering, Reverse};

use indexmap::IndexMap;
use weighbridge_record::{Usd, Value};

use crate::Options;
use crate::tally::{Count, Dimension, Example, Metric, REST, Sums, Tally};

/// Like a `Cow`, but two words wide, so that a million groups are cheap to hold and to sort.
#[derive(Clone)]
pub enum Held<'t> {
    Cell(&'t Sums),
    Own(Box<Sums>),
}

impl Default for Held<'_> {
    fn default() -> Self {
        Held::Own(Box::default())
    }
}

impl std::ops::Deref for Held<'_> {
    type Target = Sums;

    fn deref(&self) -> &Sums {
        match self {
            Held::Cell(sums) => sums,
            Held::Own(sums) => sums,
        }
    }
}

impl Held<'_> {
    pub fn to_mut(&mut self) -> &mut Sums {
        match self {
            Held::Own(sums) => sums,
            Held::Cell(sums) => {
                *self = Held::Own(Box::new(sums.clone()));
                self.to_mut()
            }
        }
    }
}

#[derive(Clone)]
pub struct Group<'t> {
    /// Each field's value as JSON, with a newline after it.
    key: Cow<'t, str>,
    pub sums: Held<'t>,
    /// The same group in the period compared with.
    pub before: Option<Held<'t>>,
    pub example: Option<&'t Example>,
    /// It can have no counterpart in another period.
    pub is_unique: bool,
}

impl Default for Group<'_> {
    fn default() -> Self {
        Group::of("", &NOTHING)
    }
}

static NOTHING: std::sync::LazyLock<Sums> = std::sync::LazyLock::new(Sums::default);

impl<'t> Group<'t> {
    fn of(key: &'t str, sums: &'t Sums) -> Self {
        Group { key: key.into(), sums: Held::Cell(sums), before: None, example: None, is_unique: false }
    }

    fn parts(&self) -> impl Iterator<Item = &str> {
        self.key.split_terminator('\n')
    }

    pub fn json(&self) -> impl Iterator<Item = &str> {
        self.parts().map(|json| if json == REST { "\"other\"" } else { json })
    }

    /// Whether it stands for all that a limit cut, here or when its rows were saved.
    pub fn is_rest(&self) -> bool {
        self.parts().any(|json| json == REST)
    }

    pub fn value(&self, at: usize) -> Option<Value<'_>> {
        Value::of_json(self.json().nth(at)?)
    }

    /// The value as people write it.
    pub fn text(&self, at: usize) -> Option<Cow<'_, str>> {
        match self.value(at)? {
            Value::Text(text) => Some(text),
            _ => self.json().nth(at).map(Cow::Borrowed),
        }
    }

    pub fn usd_before(&self) -> Option<Usd> {
        self.before.as_ref().map_or(Some(Usd::ZERO), |before| before.priced()).filter(|_| !self.is_unique)
    }

    pub fn usd_change(&self) -> Option<Usd> {
        Some(self.sums.priced()? - self.usd_before()?)
    }

    pub fn absorb(&mut self, other: &Group<'t>) {
        self.sums.to_mut().add(&other.sums);
        if let Some(before) = &other.before {
            self.before.get_or_insert_default().to_mut().add(before);
        }
        self.example = self.example.into_iter().chain(other.example).max_by_key(|example| example.rank());
    }
}

/// One group for each cell.
fn cells(tally: &Tally) -> impl Iterator<Item = Group<'_>> {
    tally.cells.iter().enumerate().map(|(at, (key, sums))| Group {
        example: tally.examples.as_ref().and_then(|examples| examples.get(at)?.as_deref()),
        ..Group::of(key, sums)
    })
}

/// Adds up the groups that `key` gives the same key, and leaves out those that it gives none.
pub fn regroup<'t>(
    groups: impl IntoIterator<Item = Group<'t>>,
    key: impl Fn(&Group) -> Option<String>,
) -> Vec<Group<'t>> {
    let mut merged: IndexMap<String, Group, foldhash::fast::RandomState> = IndexMap::default();
    for group in groups {
        match key(&group).map(|key| merged.entry(key)) {
            Some(indexmap::map::Entry::Occupied(mut known)) => known.get_mut().absorb(&group),
            Some(indexmap::map::Entry::Vacant(free)) => drop(free.insert(group)),
            None => {}
        }
    }
    merged.into_iter().map(|(key, group)| Group { key: key.into(), ..group }).collect()
}

/// A key of one value.
pub fn key_of(text: &str) -> String {
    weighbridge_json::quote(text) + "\n"
}

/// Groups on `fields`, which must be among the tally's. Each group gets its sums in `before` too.
pub fn by<'t>(fields: &[&str], now: &'t Tally, before: Option<&'t Tally>) -> Vec<Group<'t>> {
    let position = |field: &&str| now.dimensions.iter().position(|dimension| dimension.name == *field);
    let positions: Vec<usize> = fields.iter().filter_map(position).collect();
    if before.is_none() && positions.iter().copied().eq(0..now.dimensions.len()) {
        return cells(now).collect();
    }
    let earlier = before.into_iter().flat_map(cells).map(|cell| Group {
        key: cell.key,
        before: Some(cell.sums),
        ..Group::default()
    });
    let key = |cell: &Group| {
        Some(positions.iter().flat_map(|&at| [cell.parts().nth(at).unwrap_or("null"), "\n"]).collect())
    };
    regroup(cells(now).chain(earlier), key)
}

fn compare_values(a: &Group, b: &Group, at: usize) -> Ordering {
    match (a.value(at), b.value(at)) {
        (Some(Value::Number(a)), Some(Value::Number(b))) => a.total_cmp(&b),
        (Some(Value::Text(a)), Some(Value::Text(b))) => a.cmp(&b),
        _ => {
            let [a, b] = [a, b].map(|group| {
                group
                    .json()
                    .nth(at)
                    .map(|json| (json.starts_with(|c: char| c == '-' || c.is_ascii_digit()), json))
            });
            a.cmp(&b)
        }
    }
}

/// Largest first. Tokens and characters settle ties, which is all there is where nothing has a price.
pub fn sort_by_size(groups: &mut Vec<Group>, metric: Metric) {
    // Sorting the sizes, and not the groups that point at them, spares a cache miss for each comparison.
    let size = |(at, group): (usize, &Group)| {
        let amount = group.sums.get(metric).max(0.0).to_bits();
        let start = group
            .key
            .bytes()
            .chain([0; 16])
            .take(16)
            .fold(0_u128, |start, byte| start << 8 | u128::from(byte));
        (Reverse((amount, group.sums[Count::BilledTokens], group.sums[Count::Chars])), start, at)
    };
    let mut order: Vec<_> = groups.iter().enumerate().map(size).collect();
    order.sort_unstable_by(|a, b| {
        (a.0, a.1).cmp(&(b.0, b.1)).then_with(|| groups[a.2].key.cmp(&groups[b.2].key))
    });
    *groups = order.into_iter().map(|(.., at)| std::mem::take(&mut groups[at])).collect();
}

/// Applies `--sort`, `--reverse` and `limit` to groups on `fields`.
pub fn arrange(groups: &mut Vec<Group>, fields: &[&str], options: &Options, limit: Option<usize>) {
    let first_is_time = fields.first().copied().filter(|field| Dimension::is_time(field));
    let sort = options.sort.as_deref().or(first_is_time);
    sort_by_size(groups, sort.and_then(Metric::named).unwrap_or(Metric::Usd));
    if let Some(at) = fields.iter().position(|field| Some(*field) == sort) {
        groups.sort_by(|a, b| compare_values(a, b, at));
    }
    if options.reverse {
        groups.reverse();
    }
    cut(groups, fields.len(), limit.unwrap_or(usize::MAX));
}

/// Keeps `limit` groups, and adds up the rest as one, together with any that an earlier limit made.
pub fn cut(groups: &mut Vec<Group>, fields: usize, limit: usize) {
    let key = format!("{REST}\n").repeat(fields);
    let mut cut: Vec<Group> = groups.extract_if(.., |group| group.key == key).collect();
    cut.extend(groups.drain(limit.min(groups.len())..));
    if !cut.is_empty() {
        let mut rest = Group { key: key.into(), ..Group::default() };
        cut.iter().for_each(|group| rest.absorb(group));
        groups.push(Group { example: None, ..rest });
    }
}
