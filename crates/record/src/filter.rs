//! Records in and out again, for the stages that only add fields.

use std::path::PathBuf;

use weighbridge_cli::run::{Result, Status};
use weighbridge_cli::{Output, OutputArgs};

use crate::{Entry, Line, ObjectWriter, Record, Stage, read_entries};

/// Runs a stage that sees one record at a time: `step` sets that stage's fields, and every other field but
/// those in `dropped` is copied as it was written. Rows and table lines pass through unchanged.
pub fn filter(
    paths: &[PathBuf],
    output: &OutputArgs,
    stage: Stage,
    dropped: &[&str],
    mut step: impl FnMut(&mut Record),
) -> Result<Status> {
    // Records may be rewritten in place. What has been read by now is rules, families or prices.
    output.check_is_not_an_input()?;
    let mut output = Output::open(output)?;
    let outcome = read_entries(paths, |entry, line| {
        match entry {
            Entry::Record(record) => {
                step(record);
                write_record(record, line, stage, dropped, &mut output.buffer);
            }
            Entry::Row(_) | Entry::TableLine { .. } => {
                output.buffer.extend_from_slice(line.text.as_bytes());
                output.buffer.push(b'\n');
            }
        }
        if line.is_last_at_hand { output.flush() } else { Ok(()) }
    });
    match outcome {
        Ok(status) => output.finish(status),
        Err(stop) => {
            // Pass on the records before the fault. The fault is the error to report, even if this fails too.
            let _ = output.flush();
            Err(stop)
        }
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
            if !is_written && !dropped.contains(&key) && Record::stage_of(key) != Some(stage) {
                let out = object.next();
                for piece in ["\"", key, "\":", value] {
                    out.extend_from_slice(piece.as_bytes());
                }
            }
        });
        object
    };
    record.write_fields(stage, &mut object);
    object.close_line();
}
