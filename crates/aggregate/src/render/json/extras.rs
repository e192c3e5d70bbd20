//! A row's `marks` and `parts`, which the tally keeps by cell and not in the sums.

use std::cell::LazyCell;
use std::ops::Range;

use foldhash::HashMap;
use weighbridge_record::{Named, PartSums};

use crate::groups::Group;
use crate::key::Key;
use crate::paged::Paged;
use crate::sums::Count;
use crate::tables::by::Rows;
use crate::tally::parts::{self, CellPart};
use crate::tally::{CellMark, Cells, Mark, Tally, View, sample_as_text};

/// For each of `view`'s cells, the place among `rows` of the group that has it.
fn places(rows: &Rows, tally: &Tally, view: View) -> Vec<Option<u32>> {
    let cells = tally.cells(view);
    let mut places = vec![None; cells.sums.len()];
    if view == tally.view && rows.groups.iter().any(|group| group.cell.is_some()) {
        for (group, place) in rows.groups.iter().zip(0..) {
            if let Some(cell) = group.cell {
                places[cell.position()] = Some(place);
            }
        }
    } else if !cells.is_empty() {
        let positions: Vec<usize> = rows.fields.iter().filter_map(|field| tally.position_of(field)).collect();
        let by_key: HashMap<&Key, u32> = rows.groups.iter().map(|group| &group.key).zip(0..).collect();
        for (place, key) in places.iter_mut().zip(cells.keys()) {
            *place = by_key.get(&key.select(&positions)).copied();
        }
    }
    let rest = LazyCell::new(|| rows.groups.iter().rposition(|group| group.key.is_rest()));
    for place in places.iter_mut().filter(|place| place.is_none()) {
        *place = rest.map(|rest| rest as u32);
    }
    places
}

/// Something, and the place of its row.
struct Placed<T> {
    place: u32,
    item: T,
}

/// `items`, each with the position of its cell, in the order of their rows.
fn placed<T>(items: impl Iterator<Item = (usize, T)>, places: &[Option<u32>]) -> Vec<Placed<T>> {
    let mut placed = Vec::with_capacity(items.size_hint().0);
    placed.extend(items.filter_map(|(cell, item)| Some(Placed { place: places[cell]?, item })));
    placed.sort_unstable_by_key(|placed| placed.place);
    placed
}

/// Those of `placed` that are of these `rows`.
fn of_rows<T>(placed: &[Placed<T>], rows: Range<usize>) -> impl Iterator<Item = &T> {
    let start = placed.partition_point(|placed| (placed.place as usize) < rows.start);
    placed[start..]
        .iter()
        .take_while(move |placed| (placed.place as usize) < rows.end)
        .map(|placed| &placed.item)
}

/// One view's marks.
struct Marks<'t> {
    all: &'t Paged<CellMark>,
    /// Positions in `all`.
    by_row: Vec<Placed<u32>>,
}

impl<'t> Marks<'t> {
    fn new(cells: &'t Cells, places: &[Option<u32>]) -> Option<Self> {
        let all = cells.marks.as_ref()?;
        Some(Marks { all, by_row: placed(all.iter().map(|marked| marked.cell).zip(0..u32::MAX), places) })
    }

    fn of_rows(&self, rows: Range<usize>) -> impl Iterator<Item = Mark> {
        of_rows(&self.by_row, rows).map(|&position| self.all[position as usize].mark)
    }
}

/// The marks and parts of some rows.
pub struct Extras<'t> {
    view: View,
    content_marks: Option<Marks<'t>>,
    request_marks: Option<Marks<'t>>,
    /// `None` if they cannot be told.
    parts: Option<Vec<Placed<CellPart<'t>>>>,
}

impl<'t> Extras<'t> {
    /// Sorts what `tally` keeps by cell into `rows`.
    pub fn new(rows: &Rows, tally: &'t Tally) -> Self {
        let of_content = places(rows, tally, View::Content);
        let has_parts = tally.view == View::Content && !tally.parts.is_incomplete;
        Extras {
            view: tally.view,
            content_marks: Marks::new(&tally.content_cells, &of_content),
            request_marks: Marks::new(&tally.request_cells, &places(rows, tally, View::Requests)),
            parts: has_parts.then(|| placed(tally.parts.by_cell(), &of_content)),
        }
    }

    /// Brings the marks of these `rows` into the processor's cache, as [`crate::groups::fetch`] does a group.
    pub fn fetch(&self, rows: Range<usize>) {
        for marks in [&self.content_marks, &self.request_marks].into_iter().flatten() {
            std::hint::black_box(marks.of_rows(rows.clone()).fold(0, |all, mark| all ^ mark.time));
        }
    }

    /// The `marks` of `group`, which is at `place`.
    pub fn marks(&self, place: usize, group: &Group) -> Option<String> {
        // A row of content is marked by its content alone, whether or not requests came with it.
        let is_of_requests = self.view == View::Requests || group.sums.is_of_requests_alone();
        let marks = if is_of_requests { &self.request_marks } else { &self.content_marks };
        sample_as_text(marks.as_ref()?.of_rows(place..place + 1).collect())
    }

    /// Its `parts`. An empty set says that its calls used none.
    pub fn parts(&self, place: usize, group: &Group) -> Option<Named<'static, PartSums<'static>>> {
        let parts = parts::to_row(of_rows(self.parts.as_ref()?, place..place + 1));
        (group.sums[Count::Calls] > 0 || !parts.0.is_empty()).then_some(parts)
    }
}
