//! The record that flows through the pipe, and what every stage shares: NDJSON in and out, errors and
//! exit statuses.

pub mod call;
pub mod config;
mod field;
pub mod input;
mod money;
mod output;
mod reader;
mod record;
pub mod run;
mod savings;
pub mod text;
pub mod whole_read;

pub use field::{Field, Json, Named, ObjectWriter, Text, Value};
pub use money::Usd;
pub use output::{Output, OutputArgs};
pub use reader::{Source, filter, read_records};
pub use record::{Charge, Getter, Growth, Kind, Record, Stage, VERSION};
pub use savings::{Saving, scenario};
