//! A row's `marks` and `parts`, which the tally keeps by cell and not in the sums.

use std::cell::LazyCell;

use foldhash::HashMap;
use weighbridge_record::{Named, PartSums};

use crate::groups::Group;
use crate::key::Key;
use crate::sums::Count;
use crate::tables::by::Rows;
use crate::tally::{Cells, Mark, Tally, View, sample_as_text};

type RowParts = Named<'static, PartSums<'static>>;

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

/// A mark's position among its view's, and the place of its row.
struct PlacedMark {
    place: u32,
    position: u32,
}

/// One view's marks that have not been taken.
struct Marks<'t> {
    cells: &'t Cells,
    /// The last row's come first.
    left: Vec<PlacedMark>,
}

impl<'t> Marks<'t> {
    fn new(cells: &'t Cells, places: &[Option<u32>]) -> Self {
        let mut left = Vec::new();
        if let Some(marks) = &cells.marks {
            left.reserve_exact(marks.len());
            let placed = marks
                .iter()
                .zip(0..)
                .filter_map(|(marked, position)| Some(PlacedMark { place: places[marked.cell]?, position }));
            left.extend(placed);
        }
        left.sort_unstable_by_key(|mark| std::cmp::Reverse(mark.place));
        Marks { cells, left }
    }

    /// Brings the next `count` marks into the processor's cache, as [`crate::groups::fetch`] does for a group.
    fn fetch(&self, count: usize) {
        let Some(marks) = &self.cells.marks else { return };
        for placed in self.left.iter().rev().take(count) {
            std::hint::black_box(marks[placed.position as usize].mark);
        }
    }

    /// Takes those of the row at `place`, which is the next.
    fn take(&mut self, place: usize) -> Vec<Mark> {
        let Some(marks) = &self.cells.marks else { return Vec::new() };
        let own = std::iter::from_fn(|| self.left.pop_if(|mark| mark.place as usize == place));
        own.map(|placed| marks[placed.position as usize].mark).collect()
    }
}

/// The marks and parts of some rows. Ask for each row's once, in order.
pub struct Extras<'t> {
    view: View,
    content_marks: Marks<'t>,
    request_marks: Marks<'t>,
    /// By the row's place. `None` if they cannot be told.
    parts: Option<HashMap<usize, RowParts>>,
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
            parts: has_parts.then(|| tally.parts.to_rows(|cell| Some(of_content[cell]? as usize))),
        }
    }

    /// Makes ready for about `count` more rows.
    pub fn fetch(&self, count: usize) {
        self.content_marks.fetch(count);
        self.request_marks.fetch(count);
    }

    /// The `marks` of `group`, which is at `place`.
    pub fn marks(&mut self, place: usize, group: &Group) -> Option<String> {
        let of_content = self.content_marks.take(place);
        let of_requests = self.request_marks.take(place);
        // A row of content is marked by its content alone, whether or not requests came with it.
        let is_of_requests = self.view == View::Requests || group.sums.is_of_requests_alone();
        sample_as_text(if is_of_requests { of_requests } else { of_content })
    }

    /// Its `parts`. An empty set says that its calls used none.
    pub fn parts(&mut self, place: usize, group: &Group) -> Option<RowParts> {
        let own = self.parts.as_mut()?.remove(&place);
        own.or_else(|| (group.sums[Count::Calls] > 0).then(|| Named(Vec::new())))
    }
}
