//! aggregate's command line.

use std::path::PathBuf;

use weighbridge_cli::OutputArgs;
use weighbridge_cli::run::{Result, Stop};

use crate::budget::Budget;
use crate::tally::Metric;

const EXAMPLES: &str = "Examples:
  pair --since 30d | classify | intercept | aggregate
  pair | classify | aggregate --by family,program --limit 20
  pair | classify | intercept | aggregate --by kind,tool -f json --label laptop > laptop.ndjson
  cat laptop.ndjson desktop.ndjson | aggregate --by tool
  pair --since 7d | aggregate --fail-if 'usd>200' --fail-if 'tool=Read:usd_pct>30'";

/// Add up records, or rows that it printed earlier, into a report
#[derive(clap::Parser)]
#[command(name = "aggregate", version, after_help = EXAMPLES)]
pub struct Args {
    /// Files of records or rows, or - for stdin [default: stdin]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Tsv,
    Csv,
    /// One object per row
    Json,
    Markdown,
    /// One offline page
    Html,
    /// Stacks for flame graph tools
    Folded,
}

impl Format {
    pub fn is_for_people(self) -> bool {
        matches!(self, Format::Table | Format::Markdown | Format::Html)
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum TableName {
    Tools,
    Sizes,
    Savings,
    /// shunt's saving at other thresholds
    Sweep,
    Top,
}

#[derive(clap::Args)]
#[group(id = "aggregate")]
pub struct Options {
    /// One row for each value of these fields: any of a record's, or week, month, server, label
    #[arg(long, value_name = "FIELD[,FIELD]", value_delimiter = ',', value_parser = field, conflicts_with = "table")]
    pub by: Vec<String>,
    /// Only this table of the report
    #[arg(long, value_enum)]
    pub table: Option<TableName>,
    /// How to print
    #[arg(short, long, value_enum, default_value = "table")]
    pub format: Format,
    /// Order rows by a sum, largest first, or by a --by field [default: usd; dates in order]
    #[arg(long, value_name = "FIELD")]
    pub sort: Option<String>,
    /// Turn the order round
    #[arg(long)]
    pub reverse: bool,
    /// Keep this many rows, and add up the rest as "other"
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// The line counts of the sizes table
    #[arg(long, value_name = "N[,N]", value_delimiter = ',', default_value = "50,100,350")]
    pub thresholds: Vec<u64>,
    /// Also show the article's estimate of tokens: characters divided by N
    #[arg(long, value_name = "N", value_parser = ratio)]
    pub chars_per_token: Option<f64>,
    /// Whose rows these are
    #[arg(long, value_name = "NAME")]
    pub label: Option<String>,
    /// Show each row against an earlier period's saved records or rows
    #[arg(long, value_name = "FILE")]
    pub compare: Option<PathBuf>,
    /// Exit 3 if this holds, such as 'usd>200' or 'tool=Read:usd_pct>30'. May be repeated
    #[arg(long, value_name = "BUDGET")]
    pub fail_if: Vec<Budget>,
}

fn field(name: &str) -> std::result::Result<String, &'static str> {
    let name = name.trim().trim_start_matches('.');
    if name.is_empty() { Err("expected a field's name") } else { Ok(name.into()) }
}

fn ratio(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse().ok().filter(|ratio| (0.1..=100.0).contains(ratio)).ok_or("expected a number such as 4")
}

impl Options {
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(sort) =
            self.sort.as_ref().filter(|sort| Metric::named(sort).is_none() && !self.by.contains(sort))
        {
            return Err(Stop::Usage(format!(
                "--sort {sort}: expected a --by field or one of {}",
                Metric::names()
            )));
        }
        if let Some(field) =
            self.by.iter().enumerate().find_map(|(at, field)| self.by[..at].contains(field).then_some(field))
        {
            return Err(Stop::Usage(format!("--by names `{field}` twice")));
        }
        if self.format == Format::Folded && self.table.is_some() {
            return Err(Stop::Usage(
                "--format folded prints stacks, not a table; choose their frames with --by".into(),
            ));
        }
        Ok(())
    }

    pub(crate) fn shows(&self, table: TableName) -> bool {
        let goes_with_savings = table == TableName::Sweep && self.format.is_for_people();
        self.by.is_empty()
            && self.table.is_none_or(|only| only == table || only == TableName::Savings && goes_with_savings)
    }

    pub(crate) fn is_whole_report(&self) -> bool {
        self.by.is_empty() && self.table.is_none()
    }

    /// Every field that something asked for groups on.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &str> {
        let when = |wanted: bool, fields: &'static [&'static str]| if wanted { fields } else { &[] };
        (self.by.iter().map(String::as_str))
            .chain(when(self.by.is_empty(), &["kind", "tool"]).iter().copied())
            .chain(when(self.shows(TableName::Top), &["family", "command", "target"]).iter().copied())
            .chain(when(self.is_whole_report() && self.format == Format::Html, &["day"]).iter().copied())
            .chain(self.fail_if.iter().filter_map(Budget::field))
    }
}
