//! Rolls a tally's cells up into groups.

mod group;
mod order;

use indexmap::IndexMap;
use indexmap::map::Entry;

pub use group::{Group, GroupSums};
pub use order::{Order, cut, sort_by_size};

use crate::key::Key;
use crate::tally::Tally;

/// One group for each cell.
fn cells(tally: &Tally) -> impl Iterator<Item = Group<'_>> {
    tally.cells.iter().enumerate().map(|(position, (key, sums))| Group {
        key: Key::borrowed(key),
        sums: GroupSums::Borrowed(sums),
        example: tally.examples.as_ref().and_then(|examples| examples.of_cell(position)),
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
    merged.into_iter().map(|(key, group)| Group { key, ..group }).collect()
}

/// Groups on `fields`, which must be in the tallies' plan. Each group gets its sums in `before` too.
///
/// From cells on tool and day, `(Read, Monday) $1`, `(Read, Tuesday) $2` and `(Bash, Monday) $4`,
/// grouping on `["tool"]` gives `Read $3` and `Bash $4`.
pub fn by<'t>(fields: &[&str], now: &'t Tally, before: Option<&'t Tally>) -> Vec<Group<'t>> {
    let positions: Vec<usize> = fields.iter().filter_map(|field| now.position_of(field)).collect();
    let keeps_whole_keys = positions.iter().copied().eq(0..now.dimensions.len());
    if keeps_whole_keys && before.is_none() {
        return cells(now).collect();
    }
    let as_earlier = |cell: Group<'t>| Group { key: cell.key, before: Some(cell.sums), ..Group::default() };
    let earlier = before.into_iter().flat_map(cells).map(as_earlier);
    regroup(cells(now).chain(earlier), |key| Some(key.select(&positions)))
}
