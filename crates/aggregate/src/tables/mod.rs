//! The report's tables. To add one, write a file with its [`Spec`], and name that in [`TABLES`]: it is then
//! a value of `--table`, and appears in every format.

pub mod brief;
pub mod by;
mod cache;
mod data;
mod overhead;
mod ranking;
mod savings;
pub mod sessions;
pub mod shunt;
mod sizes;
mod spec;
pub mod story;
pub mod tools;
mod top;

use clap::builder::PossibleValue;

pub use data::Data;
pub use spec::{Need, Spec};

/// Every table, in the order of the report.
pub const TABLES: &[Spec] = &[
    tools::SPEC,
    sizes::SPEC,
    savings::SPEC,
    shunt::SWEEP,
    top::SPEC,
    sessions::SPEC,
    story::reasons::SPEC,
    story::timeline::SPEC,
    story::largest::SPEC,
    story::turns::SPEC,
    cache::classes::SPEC,
    cache::misses::SPEC,
    cache::worst::SPEC,
    cache::context::SPEC,
    overhead::SPEC,
];

impl clap::ValueEnum for Spec {
    fn value_variants<'a>() -> &'a [Self] {
        TABLES
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let value = PossibleValue::new(self.name);
        Some(match self.help {
            Some(help) => value.help(help),
            None => value,
        })
    }
}
