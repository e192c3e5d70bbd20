//! aggregate: records, or its own rows, into a report.
//!
//! A `tally` adds them up, `tables` turns the sums into one table model, and `render` prints that.

mod answer;
mod args;
mod budget;
mod groups;
pub mod merge;
mod notes;
mod render;
mod report;
mod table;
mod tables;
mod tally;

use weighbridge_cli::run::{Result, Status, Stop, warn};
use weighbridge_cli::{Output, OutputArgs};
use weighbridge_record::{Record, read_records};

pub use args::{Args, Options};
pub use tally::Ids;

use crate::report::Report;
use crate::tally::Tally;

pub fn run(args: Args) -> Result<Status> {
    let mut aggregator = Aggregator::new(&args.options, &args.output, Ids::MayRepeat)?;
    let status = read_records(&args.files, |record, _| aggregator.add(record))?;
    aggregator.finish(status)
}

pub struct Aggregator<'a> {
    options: &'a Options,
    output: Output,
    now: Tally,
    before: Option<Tally>,
}

impl<'a> Aggregator<'a> {
    pub fn new(options: &'a Options, output: &OutputArgs, ids: Ids) -> Result<Self> {
        options.check()?;
        let earlier = |path| {
            let mut tally = Tally::new(options, Ids::MayRepeat);
            match read_records(std::slice::from_ref(path), |record, _| tally.add(record))? {
                Status::Success => Ok(tally.close()),
                _ => Err(Stop::Failed("--compare needs a file that can be read whole".into())),
            }
        };
        let before = options.compare.as_ref().map(earlier).transpose()?;
        Ok(Aggregator { options, output: Output::open(output)?, now: Tally::new(options, ids), before })
    }

    /// Whether a grouping looks at the text of results.
    pub fn needs_text(&self) -> bool {
        self.options.fields().any(Record::needs_text)
    }

    pub fn add(&mut self, record: &Record) -> Result<()> {
        self.now.add(record)
    }

    /// Prints the report. `status` is how reading went.
    pub fn finish(mut self, status: Status) -> Result<Status> {
        let now = self.now.close();
        let report = Report::new(self.options, &now, self.before.as_ref())?;
        report.budgets_crossed.iter().for_each(|budget| warn(budget));
        let status = if report.budgets_crossed.is_empty() { status } else { status.max(Status::OverBudget) };
        match render::render(&report, &mut self.output) {
            Err(Stop::PipeClosed) => return Ok(status),
            other => other?,
        }
        self.output.finish(status)
    }
}
