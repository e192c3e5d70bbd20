//! pair: transcripts in, one record out for each thing that entered a context window.
//!
//! Threads read and parse (`sources`, `agents`), and then take turns, in a fixed order, to remove replays,
//! pair calls with results and keep the books (`context`). So the output never depends on the
//! number of threads.

mod agents;
mod args;
mod content;
mod context;
mod demo;
mod emit;
mod key;
mod media;
mod message;
mod period;
mod progress;
mod shown;
mod sources;

use std::io::IsTerminal;

use weighbridge_cli::Output;
use weighbridge_cli::run::{Result, Status};
use weighbridge_ledger::Prices;
use weighbridge_record::Record;

pub use args::{Args, Options};
pub use content::Bodies;

use crate::agents::Threads;
use crate::context::Books;
use crate::period::Period;
use crate::progress::Progress;
use crate::sources::Losses;

/// What the records are wanted for.
#[derive(Default)]
pub struct Job<'a> {
    pub bodies: Bodies,
    pub show_progress: bool,
    /// The file that the run will replace.
    pub output: Option<&'a std::path::Path>,
}

/// Takes the records one at a time, on any thread.
pub type Visit<'a> = dyn FnMut(&mut Record) -> Result<()> + Send + 'a;

pub fn run(args: Args) -> Result<Status> {
    let prices = Prices::load(&args.prices)?;
    let mut output = Output::open(&args.output)?;
    let show_progress = args.output.output.is_some() || !std::io::stdout().is_terminal();
    let job = Job { bodies: Bodies::Keep, show_progress, output: args.output.output.as_deref() };
    let status = each_record(&args.options, &prices, job, &mut |record| {
        record.write_line(&mut output.buffer);
        output.flush_if_full()
    })?;
    output.finish(status)
}

/// Calls `visit` on every record. No two have the same id.
pub fn each_record(
    options: &Options,
    prices: &Prices,
    Job { bodies, show_progress, output }: Job,
    visit: &mut Visit,
) -> Result<Status> {
    let period = Period::new(options)?;
    let mut losses = Losses::new(options);
    let sources = sources::find(options, &period, &mut losses)?;
    sources::refuse_to_overwrite(&sources, output)?;
    let bytes = sources.iter().map(|source| source.length).sum();
    let mut progress = Progress::new(show_progress && !options.quiet, bytes);
    let mut books = Books::new(options, period, prices, visit);
    books.seen.expect(bytes);
    let mut threads: Option<(usize, Threads)> = None;
    sources::read(&sources, options.threads(), bodies, |mut batch| {
        let source = &sources[batch.source];
        if let Some((_, finished)) = threads.take_if(|(number, _)| *number != batch.source) {
            finished.close(&mut books);
        }
        let (_, open) = threads.get_or_insert_with(|| (batch.source, Threads::new(source)));
        batch.lines.drain(..).for_each(|line| open.feed(line, &mut books));
        losses.note(source, &batch);
        progress.advance(batch.bytes);
        books.emitter.outcome()
    })?;
    if let Some((_, open)) = threads {
        open.close(&mut books);
    }
    books.close()?;
    drop(progress);
    Ok(losses.report())
}
