//! Adds a saved row to a tally.

use weighbridge_record::{Row, Stage, Value};

use super::coverage::{StagesRun, count_stages};
use super::findings::Finding;
use super::marks::parse_marks;
use super::saved_rows::RowIdentity;
use super::{CellId, Tally, View, scenario_text};
use crate::key;
use crate::sums::{Count, Sums};

/// What one row adds to a tally.
pub struct Contribution {
    cell: CellId,
    /// What goes to its cell.
    pub sums: Sums,
    stages: StagesRun,
    findings: Vec<Finding>,
}

impl Tally {
    /// Adds one row, unless it has been. An error is about that row.
    pub(super) fn add_row(&mut self, row: &Row) -> Result<(), String> {
        self.stop_counting_ahead();
        self.has_rows = true;
        self.has_request_rows |= row.of_requests;
        self.has_content_rows |= !row.of_requests;
        self.has_rows_without_requests |= row.sums.requests.is_none() && row.sums.billed_tokens > 0;
        self.extent.note_row(row);
        self.is_demo |= row.origin.demo;
        self.has_undated |= row.origin.undated;
        if let Some(Value::Number(lines)) = row.value("min_lines") {
            self.min_lines = self.min_lines.max(Some(lines as u64));
        }
        scenario_text::note(&mut self.scenarios, &row.savings);

        self.key.clear();
        for dimension in &mut self.dimensions {
            if dimension.is_kept_by(row) {
                key::push_value(&mut self.key, dimension.of_row(row).as_ref());
                dimension.is_seen = true;
            } else {
                key::push_value(&mut self.key, None);
                dimension.is_lost = true;
            }
        }
        let sums = Sums::of_row(row);
        let view =
            if row.of_requests || sums.is_of_requests_alone() { View::Requests } else { View::Content };
        let cell = self.cell_of_key(view);
        let identity = RowIdentity::of(row, &sums, self.label.as_deref());
        let stages = Stage::ALL.map(|stage| row.went_through(stage));
        let mut findings: Vec<Finding> =
            self.parts.find_in_row(row, cell)?.into_iter().map(Finding::Part).collect();
        findings.extend(self.visits.find_in_row(row).map(Finding::Visit));
        let contribution = Contribution { cell, sums, stages, findings };
        let marks = parse_marks(row.marks.as_deref().unwrap_or_default())?;
        if marks.is_empty() {
            self.saved_rows.hold_unmarked(identity, contribution);
        } else if self.saved_rows.is_new(identity, &marks)? {
            self.count_row(&contribution);
            for mark in marks {
                self.cells_mut(view).mark(cell.position, mark);
            }
        }
        Ok(())
    }

    pub(super) fn count_row(&mut self, row: &Contribution) {
        count_stages(&mut self.stages, row.stages, row.sums[Count::Calls]);
        for finding in &row.findings {
            self.count_finding(finding);
        }
        self.sums_mut(row.cell).add(&row.sums);
    }
}
