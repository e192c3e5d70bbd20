//! What a table says of itself, so that nothing else has to know it by name.

use weighbridge_cli::run::{self, Stop, warn};
use weighbridge_record::Stage;

use super::data::Data;
use super::ranking;
use crate::settings::{Layout, Settings};
use crate::sums::{Count, Metric};
use crate::table::Table;
use crate::tally::{Tally, View};

/// Something that a table cannot be made without.
#[derive(Clone, Copy)]
pub enum Need {
    /// The records went through this stage.
    Stage(Stage),
    /// The input can be grouped on these fields.
    Fields(&'static [&'static str]),
    /// The tally groups on these fields too, though the table can do without them.
    FieldsIfKept(&'static [&'static str]),
    /// The input is records, with no rows.
    Records,
    /// The input has request records, and the tally keeps them one by one.
    Requests,
    /// The tally keeps content records one by one.
    Contents,
    /// The tally keeps what requests carry before any work.
    Overhead,
    /// The tally keeps the costliest results: this many, unless `--limit` says otherwise.
    Examples(usize),
}

/// What `--sort` can do to a table.
#[derive(Clone, Copy)]
pub enum Sorting {
    /// Nothing: its rows have one order.
    Fixed,
    /// Order it by any sum of content.
    ByContent,
    /// Order it by one of the sums of requests in [`ranking::SUMS`].
    ByRequests,
}

/// One table of the report.
#[derive(Clone, Copy)]
pub struct Spec {
    /// Its name in `--table`, and for programs.
    pub name: &'static str,
    /// What `--help` says of it, if the name is not enough.
    pub help: Option<&'static str>,
    /// What it needs. The first that is not met is the one reported.
    pub needs: &'static [Need],
    /// People who ask for the table of this name get this one too.
    pub goes_with: Option<&'static str>,
    /// Whoever asks for the table of this name gets this one too, in every format.
    pub part_of: Option<&'static str>,
    /// It is part of the whole report. Otherwise it must be asked for.
    pub is_in_whole_report: bool,
    /// A report that has this table opens with the one-sentence answer.
    pub opens_with_answer: bool,
    /// Makes the words that open a report with this table, in place of that answer.
    pub headline: Option<fn(Data) -> String>,
    /// Says which part of the input the table is of, if it is not of all.
    pub choice: Option<fn(Data) -> Option<String>>,
    /// What `--sort` can do to it.
    pub sorting: Sorting,
    /// Makes the table, once its needs are met.
    pub build: fn(Data) -> Table,
}

impl Spec {
    /// A table that stands alone.
    pub const fn new(name: &'static str, needs: &'static [Need], build: fn(Data) -> Table) -> Self {
        Spec {
            name,
            help: None,
            needs,
            goes_with: None,
            part_of: None,
            is_in_whole_report: true,
            opens_with_answer: false,
            headline: None,
            choice: None,
            sorting: Sorting::Fixed,
            build,
        }
    }

    /// Whether the table was asked for.
    pub fn is_wanted(&self, settings: &Settings) -> bool {
        match settings.layout {
            Layout::WholeReport => self.is_in_whole_report,
            Layout::OneTable(name) if name == self.name || self.part_of == Some(name) => true,
            Layout::OneTable(name) => self.goes_with == Some(name) && settings.format.is_for_people(),
            Layout::By(_) => false,
        }
    }

    /// Fails if the table, asked for by name, has no sum `sort` to be ordered by. One with a fixed order only
    /// warns, since 0.1.0 let that pass.
    pub fn check_sort(&self, sort: &str) -> run::Result<()> {
        let name = self.name;
        let is_of_requests = Metric::named(sort).and_then(View::of_metric) == Some(View::Requests);
        let cause = match self.sorting {
            Sorting::ByRequests if !ranking::SUMS.contains(&sort) => {
                format!("the {name} table sorts by one of {}", ranking::SUMS.join(", "))
            }
            Sorting::ByContent if is_of_requests => {
                format!("that is a sum of requests, and the {name} table is of content")
            }
            Sorting::ByRequests | Sorting::ByContent => return Ok(()),
            Sorting::Fixed => {
                warn(&format!("--sort {sort} changes nothing: the {name} table has a fixed order"));
                return Ok(());
            }
        };
        Err(Stop::Usage(format!("--sort {sort}: {cause}")))
    }

    /// Whether it is made of request records.
    pub fn needs_requests(&self) -> bool {
        self.needs.iter().any(|need| matches!(need, Need::Requests))
    }

    /// Fails, saying why, if the table cannot be made of `tally`.
    pub fn check(&self, tally: &Tally) -> Result<(), String> {
        let subject = format!("the {} table", self.goes_with.unwrap_or(self.name));
        let is_billed = tally.total[Count::BilledTokens] > 0;
        for need in self.needs {
            match need {
                Need::Stage(stage) => tally.require_stage(*stage, &subject)?,
                Need::Fields(fields) => fields.iter().try_for_each(|field| tally.require_field(field))?,
                Need::Records if tally.has_rows => {
                    return Err(format!("{subject} needs records: {} cannot be merged from rows", self.name));
                }
                Need::Requests if tally.has_rows => {
                    return Err(format!(
                        "the {} table needs request records, and rows hold only sums; give it records, as `pair | classify --drop-text` saves them",
                        self.name
                    ));
                }
                Need::Requests if tally.requests.is_empty() && is_billed => {
                    return Err(format!(
                        "the {} table needs request records, and there are none: 0.1.0 saved none, and a filter can drop them",
                        self.name
                    ));
                }
                Need::FieldsIfKept(_)
                | Need::Records
                | Need::Requests
                | Need::Contents
                | Need::Overhead
                | Need::Examples(_) => {}
            }
        }
        Ok(())
    }
}
