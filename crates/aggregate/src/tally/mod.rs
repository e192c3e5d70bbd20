//! Adds up records and rows. There is one cell of sums for each combination of the fields that the report
//! groups on, in each [`View`]; every table is a roll-up of those cells.

mod allows;
mod blocks;
mod cells;
mod closing;
mod contents;
mod coverage;
mod dimension;
mod examples;
mod extent;
mod findings;
mod held;
mod marks;
pub mod overhead;
pub mod parts;
mod plan;
mod records;
mod request_totals;
mod requests;
mod rows;
mod saved_rows;
mod scenario_text;
mod sessions;
mod sizes;
mod transcripts;
mod view;
pub mod visits;

use std::collections::BTreeMap;

use weighbridge_cli::run::{Result, Stop};
use weighbridge_record::{Entry, Row, Stage};

pub use blocks::block_end;
pub use cells::{CellId, CellMark, Cells};
pub use contents::{Content, Contents, Keeping};
pub use coverage::Coverage;
pub use dimension::{is_time, row_key};
pub use examples::Example;
pub use held::Ids;
pub use marks::{Mark, sample_as_text};
pub use plan::Plan;
pub use request_totals::{RequestTotals, SessionTotal};
pub use requests::{ByClass, LARGE_CONTEXT, Request, RequestDetail, Requests};
pub use scenario_text::ScenarioText;
pub use sessions::{Compaction, Session, Spend, seconds_spanned};
pub use sizes::{ResultSet, Results};
pub use transcripts::TranscriptId;
pub use view::View;

use self::dimension::Dimension;
use self::examples::Examples;
use self::extent::Extent;
use self::held::Held;
use self::overhead::Overhead;
use self::parts::Parts;
use self::saved_rows::SavedRows;
use self::sizes::Sizes;
use self::transcripts::Transcripts;
use self::visits::Visits;
pub use crate::names::Name;
use crate::sums::Sums;

/// The sums of one period. Add records and rows to it, then [`Tally::close`] it before reading it.
pub struct Tally {
    /// The fields that the cells are told apart by, in the order of their keys.
    pub dimensions: Vec<Dimension>,
    /// The content's cells. A saved row of content brings its count of requests with it.
    pub content_cells: Cells,
    /// The requests' cells. Their cost is the same bill over again.
    pub request_cells: Cells,
    /// The view that the report is of.
    pub view: View,
    planned_view: Option<View>,
    /// The whole input, with the cost that [`Tally::view`] gives.
    pub total: Sums,
    /// Results by their length. Rows add nothing to these.
    pub sizes: Sizes,
    /// The costliest results, if the plan asks for them.
    pub examples: Option<Examples>,
    /// As much of the requests as the plan asks for.
    pub requests: Requests,
    /// The content records that the plan asks for.
    pub contents: Contents,
    /// What requests carry before any work, if the plan asks for it.
    pub overhead: Overhead,
    /// The tools, MCP servers and skills that can be turned off.
    pub parts: Parts,
    /// What each session read of each file.
    pub visits: Visits,
    keeps_overhead: bool,
    keeps_savings: bool,
    keeps_visits: bool,
    /// By the name of each scenario that was met.
    pub scenarios: BTreeMap<String, ScenarioText>,
    /// The highest threshold that a call was judged by.
    pub min_lines: Option<u64>,
    /// Some of the input was rows, so what only records can tell is not known.
    pub has_rows: bool,
    /// Some row was of content.
    has_content_rows: bool,
    /// Some row was of requests.
    has_request_rows: bool,
    /// Some row has a cost and does not say how many requests it took.
    pub has_rows_without_requests: bool,
    /// Some of the input was the demo's made-up sample.
    pub is_demo: bool,
    /// Some of the input came from logs with no dates.
    pub has_undated: bool,
    /// The transcripts that the records came from.
    pub transcripts: Transcripts,
    stages: [Coverage; Stage::ALL.len()],
    extent: Extent,
    /// `None` if no id can repeat.
    held: Option<Held>,
    saved_rows: SavedRows,
    /// The label of records and rows that have none.
    label: Option<String>,
    /// Some dimension is a time, the model or the branch, so each charge goes to a cell of its own.
    splits_cost: bool,
    /// The key that is being built. It is kept to spare an allocation for each record.
    key: Vec<u8>,
    /// The cells of the record's charges, if its cost is split. It is kept for the same reason.
    charge_cells: Vec<CellId>,
}

impl Tally {
    /// An empty tally.
    pub fn new(plan: &Plan, ids: Ids) -> Self {
        let mut dimensions: Vec<Dimension> = Vec::new();
        let for_blocks = if plan.fields.contains(&"block") { &blocks::FIELDS[..] } else { &[] };
        for &field in plan.fields.iter().chain(for_blocks) {
            if dimensions.iter().all(|known| known.name != field) {
                dimensions.push(Dimension::new(field, plan.label));
            }
        }
        Tally {
            splits_cost: dimensions.iter().any(Dimension::splits_cost),
            dimensions,
            content_cells: Cells::new(plan.keeps_marks),
            request_cells: Cells::new(plan.keeps_marks),
            view: View::Content,
            planned_view: plan.view,
            total: Sums::default(),
            sizes: Sizes::default(),
            examples: plan.examples.map(Examples::new),
            requests: Requests::new(plan.requests, ids),
            contents: Contents::new(plan.contents),
            overhead: Overhead::default(),
            parts: Parts::default(),
            visits: Visits::default(),
            keeps_overhead: plan.keeps_overhead,
            keeps_savings: plan.keeps_savings,
            keeps_visits: plan.keeps_visits,
            scenarios: BTreeMap::new(),
            min_lines: None,
            saved_rows: SavedRows::default(),
            label: plan.label.map(String::from),
            has_rows: false,
            has_content_rows: false,
            has_request_rows: false,
            has_rows_without_requests: false,
            is_demo: false,
            has_undated: false,
            transcripts: Transcripts::default(),
            stages: Default::default(),
            extent: Extent::default(),
            held: (ids == Ids::MayRepeat).then(Held::default),
            key: Vec::new(),
            charge_cells: Vec::new(),
        }
    }

    /// Adds a line of input. A usage error is about that line.
    pub fn add_entry(&mut self, entry: Entry) -> Result<()> {
        match entry {
            Entry::Record(record) => self.add_record(record),
            Entry::Row(line) => Row::parse(line).and_then(|row| self.add_row(&row)).map_err(Stop::Usage)?,
            // The rows that end the report hold its sums.
            Entry::TableLine { in_report: true } => {}
            Entry::TableLine { in_report: false } => {
                let advice = "save rows with `--by FIELD --format json`";
                return Err(Stop::Usage(format!("a table's rows cannot be added up again; {advice}")));
            }
        }
        Ok(())
    }

    /// The cell for the key that was just built. It is made if need be.
    fn cell_of_key(&mut self, view: View) -> CellId {
        let cells = match view {
            View::Content => &mut self.content_cells,
            View::Requests => &mut self.request_cells,
        };
        CellId { view, position: cells.position_of(&self.key) }
    }

    fn sums_mut(&mut self, cell: CellId) -> &mut Sums {
        &mut self.cells_mut(cell.view).sums[cell.position]
    }

    /// The cells of one view.
    pub fn cells(&self, view: View) -> &Cells {
        match view {
            View::Content => &self.content_cells,
            View::Requests => &self.request_cells,
        }
    }

    fn cells_mut(&mut self, view: View) -> &mut Cells {
        match view {
            View::Content => &mut self.content_cells,
            View::Requests => &mut self.request_cells,
        }
    }

    /// Whether there was no record and no row.
    pub fn is_empty(&self) -> bool {
        self.content_cells.is_empty() && self.request_cells.is_empty()
    }

    /// How many transcripts the records came from.
    pub fn transcript_count(&self) -> u64 {
        (self.transcripts.main_threads.len() + self.transcripts.subagents.len()) as u64
    }
}
