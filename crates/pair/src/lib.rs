//! pair: transcripts in, one record out for each thing that entered a context window, and for each request.
//!
//! It joins three parts: `weighbridge_transcripts` reads events, `weighbridge_ledger` books them, and `emit`
//! turns what was booked into records.

#![warn(missing_docs)]

mod args;
mod costs;
mod demo;
mod emit;
mod period;
mod relay;
mod requests;

use std::io::IsTerminal;
use std::path::Path;

pub use args::{Args, Options};
pub use period::period;
use weighbridge_cli::Output;
use weighbridge_cli::run::{Result, Status, Stop};
use weighbridge_ledger::{Done, Ledger, Memory, Notes, Period, Prices};
use weighbridge_record::Record;
pub use weighbridge_transcripts::Bodies;
use weighbridge_transcripts::time::Time;
use weighbridge_transcripts::{Event, Input, Key, Settings, Transcripts};

use crate::emit::Emitter;
use crate::relay::Relay;

/// What the records are wanted for.
#[derive(Default)]
pub struct Job<'a> {
    /// Whether they need their `result` and `text`.
    pub bodies: Bodies,
    /// Whether a long run may show its progress on the terminal.
    pub show_progress: bool,
    /// The file that the run will replace. It must not be one of the transcripts.
    pub output: Option<&'a Path>,
}

/// Writes the records that `source` gives, as the `pair` command does. `source` is [`each_record`], or the
/// like for an archive, whose records keep classify's fields because their text is gone.
pub fn write_records(
    args: &Args,
    source: impl FnOnce(Job, &mut (dyn FnMut(&mut Record) -> Result<()> + Send)) -> Result<Status>,
) -> Result<Status> {
    let mut output = Output::open_apart(&args.output)?;
    let file = args.output.output.as_deref();
    let job = Job {
        bodies: if args.no_text { Bodies::Drop } else { Bodies::Keep },
        show_progress: file.is_some() || !std::io::stdout().is_terminal(),
        output: file,
    };
    let status = source(job, &mut |record| {
        record.write_classified_line(&mut output.buffer);
        output.flush_if_full()
    })?;
    output.finish(status)
}

/// Calls `visit` on every record, one at a time and on any thread. No two records have the same id.
pub fn each_record(
    options: &Options,
    prices: &Prices,
    job: Job,
    visit: &mut (dyn FnMut(&mut Record) -> Result<()> + Send),
) -> Result<Status> {
    let read = read(options, prices, job, None, &mut |_, record| visit(record))?;
    Ok(read.status)
}

/// Is given the keys of the files that a run has found, and returns what is archived and will not be replaced.
pub type Recall<'a> = &'a mut dyn FnMut(Vec<Key>) -> Result<Vec<Memory>>;

/// How a run went.
pub struct Outcome {
    /// Whether all could be read.
    pub status: Status,
    /// What each file held. Empty unless the run was for an archive.
    pub notes: Notes,
    /// The time of the last thing in any transcript.
    latest: Option<Time>,
}

/// [`each_record`] for an archive. What `recall` returns counts as history that has been paid for, and
/// `visit` is also given the key of each record's file.
pub fn each_record_beyond(
    options: &Options,
    prices: &Prices,
    job: Job,
    recall: Recall,
    visit: &mut (dyn FnMut(Key, &mut Record) -> Result<()> + Send),
) -> Result<Outcome> {
    read(options, prices, job, Some(recall), visit)
}

fn read(
    options: &Options,
    prices: &Prices,
    job: Job,
    recall: Option<Recall>,
    visit: &mut (impl FnMut(Key, &mut Record) -> Result<()> + Send + ?Sized),
) -> Result<Outcome> {
    if options.live && !options.paths.is_empty() {
        return Err(Stop::Usage("--live goes with an archive's folder, and with no other path".into()));
    }
    let period = period(options)?;
    let demo = options.demo.then(demo::transcript);
    let input = match &demo {
        Some(text) => Input::Text(text),
        None if options.paths.is_empty() => Input::DefaultFolders(options.only_agent()),
        None => Input::Paths(&options.paths),
    };
    let settings = Settings {
        input,
        since: period.since,
        threads: options.threads(),
        bodies: job.bodies,
        strict: options.strict,
        quiet: options.quiet,
        show_progress: job.show_progress && !options.quiet,
    };
    let mut transcripts = Transcripts::find(&settings)?;
    if let Some(output) = job.output.filter(|output| transcripts.includes(output)) {
        let output = output.display();
        return Err(Stop::Usage(format!("-o {output} is one of the files being read; write somewhere else")));
    }

    // An archive must know what every file holds. It passes over empty months as a matter of course.
    let is_for_archive = recall.is_some();
    // `--strict` answers for every line, and a damaged one could hide what ties its file to the selection.
    let may_skip = options.is_filtered() && !is_for_archive && !options.strict;
    let others = if may_skip { transcripts.set_aside(options) } else { None };
    let mut emitter = Emitter::new(options, &period);
    let mut outcome = book(transcripts, &period, prices, recall, &mut emitter, visit)?;
    // Only the other files can tell why there was nothing.
    if let Some(others) = others.filter(|_| !emitter.any_selected()) {
        let rest = book(others, &period, prices, None, &mut emitter, visit)?;
        outcome.status = outcome.status.max(rest.status);
        outcome.latest = outcome.latest.max(rest.latest);
    }
    emitter.close(outcome.latest.filter(|_| !is_for_archive));
    Ok(outcome)
}

/// Reads `transcripts` into a ledger of their own, and emits all that it books.
fn book(
    transcripts: Transcripts,
    period: &Period,
    prices: &Prices,
    recall: Option<Recall>,
    emitter: &mut Emitter,
    visit: &mut (impl FnMut(Key, &mut Record) -> Result<()> + Send + ?Sized),
) -> Result<Outcome> {
    let mut ledger = Ledger::new(period, prices, transcripts.bytes());
    if let Some(recall) = recall {
        ledger.recall(recall(transcripts.files().collect())?);
    }
    let relay = Relay::new(|done: Done| emitter.emit_all(&done, visit));
    let mut latest = transcripts.stale_until;
    let mut book = |event: Event| {
        if let Event::Message { message, .. } = &event {
            latest = latest.max(Some(message.time));
        }
        let done = ledger.book(event);
        if done.is_empty() {
            return Ok(());
        }
        let bytes = done.bytes();
        relay.push(done, bytes)
    };
    let status = transcripts.read(&mut book, &|| relay.help())?;
    relay.finish()?;
    let (rest, notes) = ledger.close();
    emitter.emit_all(&rest, visit)?;
    Ok(Outcome { status, notes, latest })
}
