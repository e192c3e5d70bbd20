//! Claude Code: its transcripts, Cowork's, and `claude -p --output-format stream-json`.

mod attachment;
mod blocks;
mod dates;
mod line;
mod thread;
mod totals;
mod usage;

pub use line::{Line, parse};
pub use thread::Thread;
