//! The record that flows through the pipe, and its NDJSON form.

pub mod call;
mod field;
mod filter;
mod money;
mod reader;
mod record;
mod savings;
mod words;

pub use field::{Field, Json, Named, ObjectWriter, Text, Value};
pub use filter::filter;
pub use money::Usd;
pub use reader::{Source, read_records};
pub use record::{Charge, Getter, Growth, Record, STRAY_RESULT, Stage, VERSION};
pub use savings::{Saving, scenario};
pub use words::{Kind, ReadShape, Reason, Verdict, Vocabulary, Word};
