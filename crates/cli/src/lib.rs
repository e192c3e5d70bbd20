//! What every executable shares: the runner, files in and out, the files that users write, and safe text.

#![warn(missing_docs)]

mod chunks;
mod compression;
pub mod config;
mod destination;
pub mod input;
mod lock;
mod output;
pub mod parallel;
pub mod process;
pub mod run;
pub mod text;
mod tips;

pub use destination::replace_file;
pub use lock::lock;
pub use output::{Output, OutputArgs};
