//! The record that flows through the pipe, and what every stage shares: NDJSON in and out, errors and
//! exit statuses.

pub mod call;
pub mod config;
mod field;
mod filter;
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
pub use filter::filter;
pub use money::Usd;
pub use output::{Output, OutputArgs};
pub use reader::{Source, read_records};
pub use record::{Charge, Getter, Growth, Kind, Record, STRAY_RESULT, Stage, VERSION};
pub use savings::{Saving, scenario};
