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
mod held;
mod marks;
pub mod overhead;
mod overlap;
mod packed;
pub mod parts;
mod requests;
mod saved_rows;
mod scenario_text;
mod sessions;
mod sizes;
mod view;
pub mod visits;

use std::collections::BTreeMap;

use foldhash::HashSet;
use weighbridge_cli::run::{Result, Stop};
use weighbridge_record::{Charge, Entry, Record, Row, Stage, Value};

pub use blocks::block_end;
pub use cells::Cells;
pub use contents::{Content, Contents, Keeping};
pub use coverage::Coverage;
pub use dimension::{is_time, row_key};
pub use examples::Example;
pub use held::Ids;
pub use marks::{Mark, sample_as_text};
pub use requests::{ByClass, Name, Request, Requests};
pub use scenario_text::ScenarioText;
pub use sessions::{Compaction, Session, Spend, seconds_spanned};
pub use sizes::{ResultSet, Results};
pub use view::View;

use self::coverage::StagesRun;
use self::dimension::Dimension;
use self::examples::Examples;
use self::held::{CellSums, Contribution, Held};
use self::marks::parse_marks;
use self::overhead::Overhead;
use self::parts::Parts;
use self::saved_rows::{RowIdentity, SavedRows};
use self::sizes::Sizes;
use self::visits::Visits;
use crate::key;
use crate::sums::{Count, Sums};
use crate::transcript::TranscriptId;

/// What a tally must keep for the report that will be made of it.
pub struct Plan<'a> {
    /// The fields to group on. One may be named twice.
    pub fields: Vec<&'a str>,
    /// The view that the report is of. `None` if either will do: then it is the content's, if there is any.
    pub view: Option<View>,
    /// The label of records and rows that have none.
    pub label: Option<&'a str>,
    /// How many of the costliest results to keep, if the report names any.
    pub examples: Option<usize>,
    /// Rows may be printed, which need the marks of their records.
    pub keeps_marks: bool,
    /// Some table needs the requests one by one.
    pub keeps_requests: bool,
    /// What is kept of content records one by one.
    pub contents: Keeping,
    /// Some table needs the overhead.
    pub keeps_overhead: bool,
}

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
    /// Every request, if the plan asks for them.
    pub requests: Requests,
    keeps_requests: bool,
    /// The content records that the plan asks for.
    pub contents: Contents,
    /// What requests carry before any work, if the plan asks for it.
    pub overhead: Overhead,
    /// The tools, MCP servers and skills that can be turned off.
    pub parts: Parts,
    /// What each session read of each file.
    pub visits: Visits,
    keeps_overhead: bool,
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
    /// The transcripts of main threads.
    pub main_threads: HashSet<TranscriptId>,
    /// The transcripts of subagents.
    pub subagents: HashSet<TranscriptId>,
    stages: [Coverage; Stage::ALL.len()],
    ids: Ids,
    held: Held,
    saved_rows: SavedRows,
    /// The label of records and rows that have none.
    label: Option<String>,
    /// Some dimension is a time, the model or the branch, so each charge goes to a cell of its own.
    splits_cost: bool,
    /// The key that is being built. It is kept to spare an allocation for each record.
    key: Vec<u8>,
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
            requests: Requests::default(),
            keeps_requests: plan.keeps_requests,
            contents: Contents::new(plan.contents),
            overhead: Overhead::default(),
            parts: Parts::default(),
            visits: Visits::default(),
            keeps_overhead: plan.keeps_overhead,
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
            main_threads: HashSet::default(),
            subagents: HashSet::default(),
            stages: Default::default(),
            ids,
            held: Held::default(),
            key: Vec::new(),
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

    /// Adds one record.
    pub fn add_record(&mut self, record: &Record) {
        if !record.is_request() {
            self.contents.add(record, &mut self.requests);
        } else if self.keeps_requests {
            self.requests.add(record);
        }
        self.is_demo |= record.demo == Some(true);
        self.has_undated |= record.undated == Some(true);
        self.min_lines = self.min_lines.max(record.min_lines);
        scenario_text::note(&mut self.scenarios, &record.savings);
        let transcripts =
            if record.subagent.is_some() { &mut self.subagents } else { &mut self.main_threads };
        transcripts.insert(TranscriptId::of(record));

        let contribution = self.contribution_of(record);
        if record.is_call()
            && let Some(examples) = &mut self.examples
        {
            examples.offer(contribution.cell as usize, record);
        }
        let may_repeat = self.ids == Ids::MayRepeat;
        let mark = if may_repeat || self.content_cells.marks.is_some() { Mark::of(record) } else { None };
        if let Some(mark) = mark {
            self.mark_cells(record, mark, &contribution);
        }
        match (&record.id, mark) {
            (Some(id), Some(mark)) if may_repeat => self.held.hold(id, record, mark, contribution),
            _ => self.count(contribution),
        }
    }

    /// Notes which cells hold `record` and its charges.
    fn mark_cells(&mut self, record: &Record, mark: Mark, contribution: &Contribution) {
        let Some(marks) = &mut self.cells_mut(contribution.view).marks else { return };
        marks[contribution.cell as usize].push(mark);
        for (position, charge) in record.charges.iter().flatten().enumerate() {
            let cell = contribution.charges.get(position).map_or(contribution.cell, |split| split.cell);
            marks[cell as usize].push(mark.of_charge(charge));
        }
    }

    fn contribution_of(&mut self, record: &Record) -> Contribution {
        let view = View::of_record(record);
        let cell = self.cell_of(record, None);
        let mut sums = match view {
            View::Content => Sums::of_record(record),
            View::Requests => Sums::of_request(record),
        };
        let mut charges = Vec::new();
        for charge in record.charges.iter().flatten() {
            if self.splits_cost {
                sums.clear_cost();
                let cell = self.cell_of(record, Some(charge));
                let mut charged = Sums::of_charge(charge);
                charged.note_unlogged(record);
                charges.push(CellSums { cell, sums: charged });
            } else {
                sums.include_day(charge.day.as_deref());
            }
        }
        Contribution {
            view,
            cell,
            sums,
            parts: self.parts.find(record, cell, &charges),
            visit: self.visits.find(record),
            charges: charges.into(),
            result_set: if record.is_call() { ResultSet::of(record) } else { None },
            stages: Stage::ALL.map(|stage| record.went_through(stage)),
            overhead: if self.keeps_overhead { self.overhead.find(record) } else { None },
        }
    }

    fn count(&mut self, contribution: Contribution) {
        let sums = &contribution.sums;
        self.count_stages(contribution.stages, sums[Count::Calls]);
        if let Some(finding) = &contribution.overhead {
            self.overhead.count(finding);
        }
        self.parts.count(&contribution.parts);
        if let Some(finding) = &contribution.visit {
            self.visits.count(finding);
        }
        if let Some(set) = contribution.result_set {
            self.sizes.add(set, sums[Count::Lines], sums[Count::ResultChars]);
        }
        let cells = &mut self.cells_mut(contribution.view).sums;
        cells[contribution.cell as usize].add(sums);
        for charge in &contribution.charges {
            cells[charge.cell as usize].add(&charge.sums);
        }
    }

    fn count_stages(&mut self, stages: StagesRun, calls: u64) {
        for (coverage, has_run) in self.stages.iter_mut().zip(stages) {
            coverage.add(has_run, calls);
        }
    }

    fn add_row(&mut self, row: &Row) -> std::result::Result<(), String> {
        self.has_rows = true;
        self.has_request_rows |= row.of_requests;
        self.has_content_rows |= !row.of_requests;
        self.has_rows_without_requests |= row.sums.requests.is_none() && row.sums.billed_tokens > 0;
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
        let contribution = Contribution {
            view,
            cell: cell as u32,
            sums,
            charges: [].into(),
            result_set: None,
            stages,
            overhead: None,
            parts: self.parts.find_in_row(row, cell as u32)?,
            visit: self.visits.find_in_row(row),
        };
        let marks = parse_marks(row.marks.as_deref().unwrap_or_default())?;
        if marks.is_empty() {
            self.saved_rows.hold_unmarked(identity, contribution);
        } else if self.saved_rows.is_new(identity, &marks)? {
            self.count(contribution);
            self.cells_mut(view).mark(cell, marks);
        }
        Ok(())
    }

    /// The position of the cell for `record`, or for one of its charges.
    fn cell_of(&mut self, record: &Record, charge: Option<&Charge>) -> u32 {
        self.key.clear();
        for dimension in &mut self.dimensions {
            let value = dimension.of_record(record, charge);
            key::push_value(&mut self.key, value.as_ref());
            dimension.is_seen |= value.is_some();
        }
        self.cell_of_key(View::of_record(record)) as u32
    }

    /// The position of the cell for the key that was just built. The cell is made if need be.
    fn cell_of_key(&mut self, view: View) -> usize {
        match view {
            View::Content => self.content_cells.position_of(&self.key),
            View::Requests => self.request_cells.position_of(&self.key),
        }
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
        (self.main_threads.len() + self.subagents.len()) as u64
    }
}
