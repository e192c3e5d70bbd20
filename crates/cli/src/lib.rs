//! What every executable shares: the runner, files in and out, the files that users write, and safe text.

#![warn(missing_docs)]

mod chunks;
mod compression;
pub mod config;
pub mod input;
mod output;
pub mod run;
pub mod text;

pub use output::{Output, OutputArgs};
