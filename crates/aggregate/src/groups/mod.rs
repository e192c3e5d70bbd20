//! Rolls a tally's cells up into groups.

mod group;
mod order;
mod size_order;

use indexmap::IndexMap;
use indexmap::map::Entry;

pub use group::{Group, GroupSums, fetch};
pub use order::{Order, cut};
pub use size_order::sort_by_size;

use crate::key::Key;
use crate::tally::{Name, Tally, View};

/// One group for each cell of `view`.
fn cells(tally: &Tally, view: View) -> impl Iterator<Item = Group<'_>> {
    let examples = tally.examples.as_ref().filter(|_| view == View::Content);
    let cells = tally.cells(view);
    cells.sums.iter().enumerate().map(move |(position, sums)| Group {
        key: cells.key(position),
        cell: Some(Name::at(position)),
        sums: GroupSums::Borrowed(sums),
        example: examples.and_then(|examples| examples.of_cell(position)),
        ..Group::default()
    })
}

/// Adds up the groups that `new_key` gives the same key, and leaves out those that it gives none.
pub fn regroup<'t>(
    groups: impl IntoIterator<Item = Group<'t>>,
    new_key: impl Fn(&Key) -> Option<Key<'static>>,
) -> Vec<Group<'t>> {
    let mut merged: IndexMap<Key, Group, foldhash::fast::RandomState> = IndexMap::default();
    for group in groups {
        let Some(key) = new_key(&group.key) else { continue };
        match merged.entry(key) {
            Entry::Occupied(mut known) => known.get_mut().absorb(&group),
            Entry::Vacant(free) => {
                free.insert(group);
            }
        }
    }
    merged.into_iter().map(|(key, group)| Group { key, cell: None, ..group }).collect()
}

/// Groups the content on `fields`, which must be in the tallies' plan. Each group gets its sums in `before` too.
///
/// From cells on tool and day, `(Read, Monday) $1`, `(Read, Tuesday) $2` and `(Bash, Monday) $4`,
/// grouping on `["tool"]` gives `Read $3` and `Bash $4`.
pub fn by<'t>(fields: &[&str], now: &'t Tally, before: Option<&'t Tally>) -> Vec<Group<'t>> {
    in_view(View::Content, fields, now, before)
}

/// The same for either view.
pub fn in_view<'t>(view: View, fields: &[&str], now: &'t Tally, before: Option<&'t Tally>) -> Vec<Group<'t>> {
    let positions: Vec<usize> = fields.iter().filter_map(|field| now.position_of(field)).collect();
    let keeps_whole_keys = positions.iter().copied().eq(0..now.dimensions.len());
    if keeps_whole_keys && before.is_none() {
        return cells(now, view).collect();
    }
    let as_earlier =
        |cell: Group<'t>| Group { key: cell.key, before: Some(cell.sums.into()), ..Group::default() };
    let earlier = before.into_iter().flat_map(|before| cells(before, view)).map(as_earlier);
    regroup(cells(now, view).chain(earlier), |key| Some(key.select(&positions)))
}

/// Adds the requests' own sums, such as `miss_usd` and their savings, to `groups` of content on `fields`.
/// Returns the groups of the requests that share their key with no content. None of this changes a cost.
pub fn add_requests<'t>(groups: &mut [Group<'t>], fields: &[&str], now: &'t Tally) -> Vec<Group<'t>> {
    let mut requests: IndexMap<Key, GroupSums, foldhash::fast::RandomState> =
        in_view(View::Requests, fields, now, None).into_iter().map(|group| (group.key, group.sums)).collect();
    for group in groups {
        if let Some(sums) = requests.swap_remove(&group.key) {
            group.sums.to_mut().add(&sums.without_cost());
        }
    }
    let alone = |(key, sums): (Key<'t>, GroupSums)| {
        let mut kept = sums.without_cost();
        kept.include_days(sums.days().unwrap_or_default());
        Group { key, sums: kept.into(), ..Group::default() }
    };
    requests.into_iter().map(alone).collect()
}
