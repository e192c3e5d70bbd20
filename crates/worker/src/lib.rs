//! `bulk-read` and `code-write`: work that goes to the model in `WEIGHBRIDGE_WORKER`, so that the files do
//! not enter the agent's context.

#![warn(missing_docs)]

mod answer;
pub mod bulk_read;
pub mod code_write;
mod process;
mod prompt;

use weighbridge_cli::run::{Result, Status};
use weighbridge_cli::{Output, OutputArgs};

/// Ends a run by printing `text`.
fn print(text: &[u8]) -> Result<Status> {
    let mut output = Output::open(&OutputArgs::default())?;
    output.buffer.extend_from_slice(text);
    output.finish(Status::Success)
}
