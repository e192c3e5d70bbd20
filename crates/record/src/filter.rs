//! Records in and out again, for the stages that only add fields.

use std::path::PathBuf;

use weighbridge_cli::run::{Result, Status};
use weighbridge_cli::{Output, OutputArgs};

use crate::{Backlog, Entry, Line, ObjectWriter, Record, Stage, read_entries};

/// What a stage does to each record. A closure is one.
pub trait Step {
    /// Sets the stage's fields.
    fn apply(&mut self, record: &mut Record);

    /// Whether records should wait in a backlog, for [`Step::prepare`] to see.
    fn looks_ahead(&self) -> bool {
        false
    }

    /// Does the slow work for the records that [`Step::apply`] will be given next.
    fn prepare(&mut self, _backlog: &Backlog) -> Result<()> {
        Ok(())
    }
}

impl<F: FnMut(&mut Record)> Step for F {
    fn apply(&mut self, record: &mut Record) {
        self(record)
    }
}

/// Runs a stage that sees one record at a time: `step` sets that stage's fields, and every other field but
/// those in `dropped` is copied as it was written. Rows and table lines pass through unchanged.
pub fn filter(
    paths: &[PathBuf],
    output: &OutputArgs,
    stage: Stage,
    dropped: &[&str],
    step: &mut impl Step,
) -> Result<Status> {
    // Records may be rewritten in place. What has been read by now is rules, families or prices.
    output.check_is_not_an_input()?;
    let mut output = Output::open(output)?;
    let mut filter = Filter { stage, dropped, step, backlog: Backlog::default() };
    let outcome = read_entries(paths, |entry, line| {
        if filter.step.looks_ahead() {
            filter.backlog.push_line(line);
            if line.is_last_at_hand || filter.backlog.is_full() {
                filter.catch_up(&mut output.buffer)?;
            }
        } else {
            filter.pass_on(entry, line, &mut output.buffer);
        }
        if line.is_last_at_hand { output.flush() } else { Ok(()) }
    });
    let outcome = filter.catch_up(&mut output.buffer).and(outcome);
    match outcome {
        Ok(status) => output.finish(status),
        Err(stop) => {
            // Pass on the records before the fault. The fault is the error to report, even if this fails too.
            let _ = output.flush();
            Err(stop)
        }
    }
}

/// A stage at work.
struct Filter<'a, S> {
    stage: Stage,
    dropped: &'a [&'a str],
    step: &'a mut S,
    backlog: Backlog,
}

impl<S: Step> Filter<'_, S> {
    fn pass_on(&mut self, entry: Entry, line: &Line, out: &mut Vec<u8>) {
        match entry {
            Entry::Record(record) => {
                self.step.apply(record);
                write_record(record, line, self.stage, self.dropped, out);
            }
            Entry::Row(_) | Entry::TableLine { .. } => {
                out.extend_from_slice(line.text.as_bytes());
                out.push(b'\n');
            }
        }
    }

    /// Passes on the lines that wait.
    fn catch_up(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let backlog = std::mem::take(&mut self.backlog);
        self.step.prepare(&backlog)?;
        backlog.each_entry(|entry, line| {
            self.pass_on(entry, line, out);
            Ok(())
        })
    }
}

/// Writes the members of `line` that stay, and then `stage`'s fields of `record`.
fn write_record(record: &Record, line: &Line, stage: Stage, dropped: &[&str], out: &mut Vec<u8>) {
    let stays_whole =
        !record.is_repriced && !line.is_spaced && !record.had[stage as usize] && dropped.is_empty();
    let mut object = if stays_whole {
        let unclosed = &line.text[..line.text.len() - 1];
        out.extend_from_slice(unclosed.as_bytes());
        ObjectWriter::resume(out)
    } else {
        let mut object = ObjectWriter::open(out);
        if record.is_repriced {
            record.write_fields(Stage::Pair, &mut object);
        }
        weighbridge_json::members(line.text, |key, value| {
            let is_written = record.is_repriced && Record::stage_of(key) == Some(Stage::Pair);
            let is_replaced = record.had[stage as usize] && Record::stage_of(key) == Some(stage);
            if !is_written && !is_replaced && !dropped.contains(&key) {
                let out = object.next();
                out.push(b'"');
                out.extend_from_slice(key.as_bytes());
                out.extend_from_slice(b"\":");
                out.extend_from_slice(value.as_bytes());
            }
        });
        object
    };
    record.write_fields(stage, &mut object);
    object.close_line();
}
