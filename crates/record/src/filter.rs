//! Records in and out again, for the stages that only add fields.

use std::path::PathBuf;

use crate::{ObjectWriter, Record, Stage, read_records};
use weighbridge_cli::run::{Result, Status};
use weighbridge_cli::{Output, OutputArgs};

/// Runs a stage that sees one record at a time: `step` sets that stage's fields, and every other field but
/// those in `dropped` is copied as it was written.
pub fn filter(
    paths: &[PathBuf],
    output: &OutputArgs,
    stage: Stage,
    dropped: &[&str],
    mut step: impl FnMut(&mut Record),
) -> Result<Status> {
    let mut output = Output::open(output)?;
    let status = read_records(paths, |record, source| {
        let out = &mut output.buffer;
        if record.is_row() || record.is_view() {
            out.extend_from_slice(source.line.as_bytes());
            out.push(b'\n');
        } else {
            step(record);
            let mut object = if source.spaced || record.had[stage as usize] || !dropped.is_empty() {
                let mut object = ObjectWriter::open(out);
                weighbridge_json::members(source.line, |key, value| {
                    if !dropped.contains(&key) && Record::stage_of(key) != Some(stage) {
                        let out = object.next();
                        ["\"", key, "\":", value]
                            .iter()
                            .for_each(|piece| out.extend_from_slice(piece.as_bytes()));
                    }
                });
                object
            } else {
                out.extend_from_slice(&source.line.as_bytes()[..source.line.len() - 1]);
                ObjectWriter::resume(out)
            };
            record.write_fields(stage, &mut object);
            object.close_line();
        }
        if source.last_at_hand { output.flush() } else { Ok(()) }
    });
    match status {
        Ok(status) => output.finish(status),
        Err(stop) => {
            let _ = output.flush();
            Err(stop)
        }
    }
}
