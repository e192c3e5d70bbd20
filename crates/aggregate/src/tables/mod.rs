//! The report's tables. To add one, write a file with its [`Spec`], and name that in [`TABLES`]: it is then
//! a value of `--table`, and appears in every format.

mod across;
mod advice;
pub mod brief;
pub mod by;
pub mod cache;
pub mod change;
mod data;
mod overhead;
pub mod ranking;
mod savings;
pub mod sessions;
pub mod shunt;
pub mod sizes;
mod spec;
pub mod story;
pub mod tools;
pub mod top;

use std::sync::LazyLock;

use clap::builder::PossibleValue;

pub use data::Data;
pub use spec::{Need, Sorting, Spec};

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
    across::UNUSED,
    across::HOT_FILES,
    change::SPEC,
    advice::SPEC,
    advice::COMPACTION,
];

/// A value of `--table`.
#[derive(Clone, Copy)]
pub enum TableChoice {
    /// Every table of the whole report, in full.
    All,
    /// This one.
    One(Spec),
}

impl clap::ValueEnum for TableChoice {
    fn value_variants<'a>() -> &'a [Self] {
        static CHOICES: LazyLock<Vec<TableChoice>> = LazyLock::new(|| {
            [TableChoice::All].into_iter().chain(TABLES.iter().copied().map(TableChoice::One)).collect()
        });
        &CHOICES
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let TableChoice::One(table) = self else {
            return Some(PossibleValue::new("all").help("The whole report, with every column and note"));
        };
        let value = PossibleValue::new(table.name);
        Some(match table.help {
            Some(help) => value.help(help),
            None => value,
        })
    }
}
