//! Adds up records and rows. There is one cell of sums for each combination of the fields that the report
//! groups on; every table is a roll-up of those cells.

mod coverage;
mod dimension;
mod examples;
mod held;
mod marks;
mod overlap;
mod packed;
mod requests;
mod saved_rows;
mod sessions;
mod sizes;

use std::collections::BTreeMap;

use foldhash::HashSet;
use indexmap::IndexMap;
use weighbridge_cli::run::{Result, Stop};
use weighbridge_record::{Charge, Entry, Named, Record, Row, Saving, Stage, Value};

pub use coverage::Coverage;
pub use dimension::{is_time, row_key};
pub use examples::Example;
pub use held::Ids;
pub use marks::{Mark, sample_as_text};
pub use requests::{ByClass, Name, Request, Requests};
pub use sessions::{Session, Spend, seconds_spanned};
pub use sizes::{ResultSet, Results};

use self::coverage::StagesRun;
use self::dimension::Dimension;
use self::examples::Examples;
use self::held::{CellSums, Contribution, Held};
use self::marks::parse_marks;
use self::saved_rows::{RowIdentity, SavedRows};
use self::sizes::Sizes;
use crate::key;
use crate::sums::{Count, Sums};
use crate::transcript::TranscriptId;

/// What a tally must keep for the report that will be made of it.
pub struct Plan<'a> {
    /// The fields to group on. One may be named twice.
    pub fields: Vec<&'a str>,
    /// The label of records and rows that have none.
    pub label: Option<&'a str>,
    /// How many of the costliest results to keep, if the report names any.
    pub examples: Option<usize>,
    /// Rows may be printed, which need the marks of their records.
    pub keeps_marks: bool,
    /// Some table needs the requests one by one.
    pub keeps_requests: bool,
}

/// What intercept says of a scenario in words. Either may be empty.
#[derive(Clone, Default)]
pub struct ScenarioText {
    /// The saving that its makers claim.
    pub claim: String,
    /// What its figures take for granted.
    pub assumes: String,
}

/// The sums of one period. Add records and rows to it, then [`Tally::close`] it before reading it.
pub struct Tally {
    /// The fields that the cells are told apart by, in the order of their keys.
    pub dimensions: Vec<Dimension>,
    /// Sums by the text of a [`key::Key`], in the order in which they were first met.
    pub cells: IndexMap<Box<str>, Sums, foldhash::fast::RandomState>,
    /// All the cells together.
    pub total: Sums,
    /// Results by their length. Rows add nothing to these.
    pub sizes: Sizes,
    /// The costliest results, if the plan asks for them.
    pub examples: Option<Examples>,
    /// Every request, if the plan asks for them.
    pub requests: Requests,
    keeps_requests: bool,
    /// By the name of each scenario that was met.
    pub scenarios: BTreeMap<String, ScenarioText>,
    /// The highest threshold that a call was judged by.
    pub min_lines: Option<u64>,
    /// The marks of what each cell holds, by its position, if the plan asks for them.
    pub marks: Option<Vec<Vec<Mark>>>,
    /// Some of the input was rows, so what only records can tell is not known.
    pub has_rows: bool,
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
    /// Some dimension is a time or the model, so each charge goes to a cell of its own.
    splits_cost: bool,
    /// The key that is being built. It is kept to spare an allocation for each record.
    key: Vec<u8>,
}

impl Tally {
    /// An empty tally.
    pub fn new(plan: &Plan, ids: Ids) -> Self {
        let mut dimensions: Vec<Dimension> = Vec::new();
        for &field in &plan.fields {
            if dimensions.iter().all(|known| known.name != field) {
                dimensions.push(Dimension::new(field, plan.label));
            }
        }
        Tally {
            splits_cost: dimensions.iter().any(Dimension::splits_cost),
            dimensions,
            cells: IndexMap::default(),
            total: Sums::default(),
            sizes: Sizes::default(),
            examples: plan.examples.map(Examples::new),
            requests: Requests::default(),
            keeps_requests: plan.keeps_requests,
            scenarios: BTreeMap::new(),
            min_lines: None,
            marks: plan.keeps_marks.then(Vec::new),
            saved_rows: SavedRows::default(),
            label: plan.label.map(String::from),
            has_rows: false,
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
        if record.is_request() {
            if self.keeps_requests {
                self.requests.add(record);
            }
            return;
        }
        self.is_demo |= record.demo == Some(true);
        self.has_undated |= record.undated == Some(true);
        self.min_lines = self.min_lines.max(record.min_lines);
        self.note_scenarios(&record.savings);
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
        let mark = if may_repeat || self.marks.is_some() { Mark::of(record) } else { None };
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
        let Some(marks) = &mut self.marks else { return };
        marks[contribution.cell as usize].push(mark);
        for (position, charge) in record.charges.iter().flatten().enumerate() {
            let cell = contribution.charges.get(position).map_or(contribution.cell, |split| split.cell);
            marks[cell as usize].push(mark.of_charge(charge));
        }
    }

    fn contribution_of(&mut self, record: &Record) -> Contribution {
        let cell = self.cell_of(record, None);
        let mut sums = Sums::of_record(record);
        let mut charges = Vec::new();
        for charge in record.charges.iter().flatten() {
            if self.splits_cost {
                sums.clear_cost();
                let cell = self.cell_of(record, Some(charge));
                charges.push(CellSums { cell, sums: Sums::of_charge(charge) });
            } else {
                sums.include_day(charge.day.as_deref());
            }
        }
        Contribution {
            cell,
            sums,
            charges: charges.into(),
            result_set: if record.is_call() { ResultSet::of(record) } else { None },
            stages: Stage::ALL.map(|stage| record.went_through(stage)),
        }
    }

    fn count(&mut self, contribution: Contribution) {
        let sums = &contribution.sums;
        self.count_stages(contribution.stages, sums[Count::Calls]);
        if let Some(set) = contribution.result_set {
            self.sizes.add(set, sums[Count::Lines], sums[Count::ResultChars]);
        }
        self.cells[contribution.cell as usize].add(sums);
        for charge in &contribution.charges {
            self.cells[charge.cell as usize].add(&charge.sums);
        }
    }

    fn count_stages(&mut self, stages: StagesRun, calls: u64) {
        for (coverage, has_run) in self.stages.iter_mut().zip(stages) {
            coverage.add(has_run, calls);
        }
    }

    fn add_row(&mut self, row: &Row) -> std::result::Result<(), String> {
        self.has_rows = true;
        self.is_demo |= row.origin.demo;
        self.has_undated |= row.origin.undated;
        if let Some(Value::Number(lines)) = row.value("min_lines") {
            self.min_lines = self.min_lines.max(Some(lines as u64));
        }
        self.note_scenarios(&row.savings);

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
        let cell = self.cell_of_key();
        let sums = Sums::of_row(row);
        let identity = RowIdentity::of(row, &sums, self.label.as_deref());
        let stages = Stage::ALL.map(|stage| row.went_through(stage));
        let contribution =
            Contribution { cell: cell as u32, sums, charges: [].into(), result_set: None, stages };
        let marks = parse_marks(row.marks.as_deref().unwrap_or_default())?;
        if marks.is_empty() {
            self.saved_rows.hold_unmarked(identity, contribution);
        } else if self.saved_rows.is_new(identity, &marks)? {
            self.count(contribution);
            if let Some(by_cell) = &mut self.marks {
                by_cell[cell].extend(marks);
            }
        }
        Ok(())
    }

    /// Keeps each scenario's words, or says that they are mixed if the input has more than one wording.
    fn note_scenarios(&mut self, savings: &Option<Named<Saving>>) {
        for (name, saving) in savings.iter().flat_map(|named| &named.0) {
            let claim = saving.claim.as_deref().unwrap_or_default();
            let assumes = saving.assumes.as_deref().unwrap_or_default();
            let Some(known) = self.scenarios.get_mut(name.as_ref()) else {
                let text = ScenarioText { claim: claim.into(), assumes: assumes.into() };
                self.scenarios.insert(name.to_string(), text);
                continue;
            };
            if known.claim != claim {
                "mixed".clone_into(&mut known.claim);
            }
            if known.assumes != assumes {
                "Mixed settings.".clone_into(&mut known.assumes);
            }
        }
    }

    /// The position of the cell for `record`, or for one of its charges.
    fn cell_of(&mut self, record: &Record, charge: Option<&Charge>) -> u32 {
        self.key.clear();
        for dimension in &mut self.dimensions {
            let value = dimension.of_record(record, charge);
            key::push_value(&mut self.key, value.as_ref());
            dimension.is_seen |= value.is_some();
        }
        self.cell_of_key() as u32
    }

    /// The position of the cell for the key that was just built. The cell is made if need be.
    fn cell_of_key(&mut self) -> usize {
        let key = str::from_utf8(&self.key).unwrap_or_default();
        if let Some(position) = self.cells.get_index_of(key) {
            return position;
        }
        self.cells.insert(key.into(), Sums::default());
        if let Some(marks) = &mut self.marks {
            marks.push(Vec::new());
        }
        self.cells.len() - 1
    }

    /// Ends the input: counts what was held, and works out the total. Fails if the input overlaps.
    pub fn close(mut self) -> Result<Self> {
        let held = std::mem::take(&mut self.held);
        let saved_rows = std::mem::take(&mut self.saved_rows);
        saved_rows.check_records(&self.label, held.marks()).map_err(Stop::Failed)?;
        for contribution in held.release().map_err(Stop::Failed)?.chain(saved_rows.release()) {
            self.count(contribution);
        }
        for sums in self.cells.values() {
            self.total.add(sums);
        }
        if let Some(examples) = &mut self.examples {
            examples.cut();
        }
        self.requests.close();
        Ok(self)
    }

    /// Whether there was no record and no row.
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// How many transcripts the records came from.
    pub fn transcript_count(&self) -> u64 {
        (self.main_threads.len() + self.subagents.len()) as u64
    }

    /// How many calls went through `stage`, and how many did not.
    pub fn coverage(&self, stage: Stage) -> Coverage {
        self.stages[stage as usize]
    }

    /// Whether `stage` has run. It is taken to have, unless there are calls and none went through it.
    pub fn has_run(&self, stage: Stage) -> bool {
        !self.coverage(stage).is_missing()
    }

    /// Fails, saying that `subject` needs `stage`, unless that has run.
    pub fn require_stage(&self, stage: Stage, subject: &str) -> std::result::Result<(), String> {
        if self.has_run(stage) {
            return Ok(());
        }
        let name = stage.name();
        Err(format!("{subject} needs fields that `{name}` adds: pair | classify | intercept | aggregate"))
    }

    /// The place of `field` in the cells' keys, if it is in the plan.
    pub fn position_of(&self, field: &str) -> Option<usize> {
        self.dimensions.iter().position(|dimension| dimension.name == field)
    }

    /// Fails, saying why, if the input does not allow grouping on `field`, which is one of the plan's.
    pub fn require_field(&self, field: &str) -> std::result::Result<(), String> {
        let Some(position) = self.position_of(field) else { return Ok(()) };
        let dimension = &self.dimensions[position];
        if dimension.is_lost {
            return Err(format!("some rows were saved without `{field}`; save them with `--by {field}`"));
        }
        if dimension.is_seen || self.is_empty() {
            return Ok(());
        }
        match dimension.stage() {
            Some(stage) => self.require_stage(stage, &format!("`{field}`")),
            None => Err(format!("no record has a field `{field}`")),
        }
    }

    /// Whether `field`, which is one of the plan's, is no stage's and was met in no record or row.
    pub fn is_unknown_field(&self, field: &str) -> bool {
        let is_unknown = |dimension: &Dimension| dimension.stage().is_none() && !dimension.is_seen;
        self.position_of(field).is_some_and(|position| is_unknown(&self.dimensions[position]))
    }

    /// Whether `field` is in the plan, and the input allows grouping on it.
    pub fn can_group_on(&self, field: &str) -> bool {
        self.position_of(field).is_some() && self.require_field(field).is_ok()
    }
}
