//! The record that flows through the pipe, and its NDJSON form.

mod agents;
mod backlog;
pub mod call;
pub mod catalog;
mod dataframe;
mod entry;
mod field;
mod filter;
mod lot;
mod money;
mod nested;
mod parts;
pub mod paths;
mod reader;
mod record;
mod row;
mod savings;
pub mod serde_field;
pub mod session;
pub mod tools;
mod words;
pub mod worlds;

pub use agents::{Agent, Agents, Profile};
pub use backlog::Backlog;
pub use entry::Entry;
pub use field::{Field, Json, Named, ObjectWriter, Text, Value};
pub use filter::{Step, filter};
pub use lot::Lot;
pub use money::Usd;
pub use parts::PartSums;
pub use reader::{Line, read_entries};
pub use record::{
    Charge, Getter, Growth, Record, SIDE_REQUESTS, STRAY_RESULT, SYSTEM_PROMPT, Stage, VERSION,
};
pub use row::{Row, RowBefore, RowOrigin, RowSums, RowValues};
pub use savings::{Saving, scenario};
pub use words::{Evidence, Kind, Miss, MissingCause, Purpose, ReadShape, Reason, Verdict, Vocabulary, Word};
