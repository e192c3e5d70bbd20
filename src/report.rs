//! The report: the stages' own functions, with no NDJSON between them.

use weighbridge_aggregate::{Aggregator, Ids};
use weighbridge_archive::Sources;
use weighbridge_classify::Classifier;
use weighbridge_cli::OutputArgs;
use weighbridge_cli::run::{Result, Status};
use weighbridge_intercept::Interceptor;
use weighbridge_ledger::PriceArgs;
use weighbridge_pair::{Bodies, Job};

// clap would print a doc comment here as the help of each command that has these options.
#[derive(clap::Args)]
#[group(id = "report")]
pub struct Options {
    #[command(flatten, next_help_heading = "Reading (pair)")]
    pub pair: weighbridge_pair::Options,
    #[command(flatten)]
    pub prices: PriceArgs,
    #[command(flatten, next_help_heading = "Families (classify)")]
    pub classify: weighbridge_classify::Options,
    #[command(flatten, next_help_heading = "Savers (intercept)")]
    pub intercept: weighbridge_intercept::Options,
    #[command(flatten, next_help_heading = "The report (aggregate)")]
    pub aggregate: weighbridge_aggregate::Options,
    #[command(flatten)]
    pub output: OutputArgs,
}

/// Runs `weighbridge` with no subcommand.
pub fn run(mut options: Options) -> Result<Status> {
    if let [path] = &options.pair.paths[..] {
        crate::guess::check_is_not_a_command(path)?;
    }
    if options.pair.session.len() == 1 {
        options.aggregate.default_to_story(&options.output);
    }
    options.aggregate.zone = options.pair.tz.clone();
    let mut pipe = Pipe::new(&options)?;
    let status = pipe.read()?;
    if status == Status::Incomplete {
        crate::guess::point_to_aggregate(&options.pair.paths);
    }
    pipe.finish(status)
}

/// The four stages, joined.
pub struct Pipe<'a> {
    sources: Sources,
    classifier: Classifier,
    interceptor: Interceptor,
    aggregator: Aggregator<'a>,
    output: &'a OutputArgs,
    /// Whether a long run may show its progress on the terminal.
    pub show_progress: bool,
}

impl<'a> Pipe<'a> {
    /// Checks the options, and loads the files that they name, `--compare`'s included.
    pub fn new(options: &'a Options) -> Result<Self> {
        let sources = Sources::open(&options.pair, &options.prices)?;
        Ok(Pipe {
            classifier: Classifier::new(&options.classify)?,
            interceptor: Interceptor::new(&options.intercept, sources.prices())?,
            aggregator: Aggregator::new(&options.aggregate, &options.output, Ids::Unique)?,
            sources,
            output: &options.output,
            show_progress: true,
        })
    }

    /// Takes every record through the stages, and returns whether all could be read.
    pub fn read(&mut self) -> Result<Status> {
        let needs_text = self.interceptor.needs_text() || self.aggregator.needs_text();
        let job = Job {
            bodies: if needs_text { Bodies::Keep } else { Bodies::Drop },
            show_progress: self.show_progress,
            output: self.output.output.as_deref(),
        };
        let status = self.sources.each_record(job, &mut |record| {
            self.classifier.classify(record);
            self.interceptor.pass_on(record, |record| self.aggregator.add(record))
        })?;
        self.interceptor.catch_up(|record| self.aggregator.add(record))?;
        Ok(status)
    }

    /// Whether no record has been read.
    pub fn is_empty(&self) -> bool {
        self.aggregator.is_empty()
    }

    /// Prints the report. No file is written if `status` is [`Status::Incomplete`].
    pub fn finish(self, status: Status) -> Result<Status> {
        self.interceptor.close();
        self.aggregator.finish(status)
    }
}
