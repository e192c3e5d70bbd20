//! aggregate: records, or its own rows, into a report.
//!
//! A `tally` adds them up, `tables` turns the sums into one table model, and `render` prints that.

#![warn(missing_docs)]

mod across;
mod advice;
mod answer;
mod args;
mod budget;
mod compare;
mod groups;
mod key;
pub mod merge;
mod misses;
mod names;
mod notes;
mod numbers;
mod paged;
mod render;
mod report;
mod scenarios;
mod settings;
mod summary;
mod sums;
mod table;
mod tables;
mod tally;

use std::path::Path;

use weighbridge_cli::run::{Result, Status, Stop, warn};
use weighbridge_cli::{Output, OutputArgs};
use weighbridge_record::{Entry, Record, read_entries};

pub use args::{Args, Options};
pub use numbers::dollars;
pub use settings::Format;
pub use tables::TableChoice;
pub use tables::brief::tokens;
pub use tally::Ids;

use crate::budget::Budget;
use crate::report::Report;
use crate::settings::Settings;
use crate::tables::Data;
use crate::tally::{Plan, Tally};

/// Runs the `aggregate` program.
pub fn run(mut args: Args) -> Result<Status> {
    args.options.zone = args.tz;
    let mut aggregator = Aggregator::new(&args.options, &args.output, Ids::MayRepeat)?;
    let status = read_entries(&args.files, |entry, _| aggregator.add_entry(entry))?;
    aggregator.finish(status)
}

/// A report in the making: add records to it, then finish it.
pub struct Aggregator<'a> {
    settings: Settings<'a>,
    budgets: &'a [Budget],
    output: Output,
    now: Tally,
    before: Option<Tally>,
}

/// Reads the period of `--compare`.
fn read_earlier(path: &Path, plan: &Plan) -> Result<Tally> {
    let mut tally = Tally::new(plan, Ids::MayRepeat);
    match read_entries(&[path.into()], |entry, _| tally.add_entry(entry))? {
        Status::Success => tally.close(),
        _ => Err(Stop::Failed("--compare needs a file that can be read whole".into())),
    }
}

impl<'a> Aggregator<'a> {
    /// Checks the options, reads the period to compare with, and opens the output.
    pub fn new(options: &'a Options, output: &OutputArgs, ids: Ids) -> Result<Self> {
        let settings = options.settings(output)?;
        let budgets = &options.fail_if;
        let plan = report::plan(&settings, budgets);
        let before = options.compare.as_ref().map(|path| read_earlier(path, &plan)).transpose()?;
        Ok(Aggregator {
            settings,
            budgets,
            output: Output::open_apart(output)?,
            now: Tally::new(&plan, ids),
            before,
        })
    }

    /// Whether the report shows transcript text, or a grouping looks at it.
    pub fn needs_text(&self) -> bool {
        self.settings.shows_text
            || self.now.dimensions.iter().any(|dimension| Record::needs_text(&dimension.name))
    }

    /// Whether nothing has been added.
    pub fn is_empty(&self) -> bool {
        self.now.is_empty()
    }

    /// Adds a record.
    pub fn add(&mut self, record: &Record) -> Result<()> {
        self.now.add_record(record);
        Ok(())
    }

    /// Adds a line of input, which may also be a row.
    pub fn add_entry(&mut self, entry: Entry) -> Result<()> {
        self.now.add_entry(entry)
    }

    /// Prints the report. `status` is how reading went.
    pub fn finish(mut self, mut status: Status) -> Result<Status> {
        let now = self.now.close()?;
        let data = Data { settings: self.settings, now: &now, before: self.before.as_ref() };
        let report = Report::new(data, self.budgets)?;
        for budget in &report.budgets_crossed {
            warn(budget);
            status = status.max(Status::OverBudget);
        }
        match render::render(&report, &mut self.output) {
            Ok(()) => self.output.finish(status),
            Err(Stop::PipeClosed) => Ok(status),
            Err(stop) => Err(stop),
        }
    }
}
