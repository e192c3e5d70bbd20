//! aggregate's command line.

use std::path::PathBuf;

use weighbridge_cli::OutputArgs;
use weighbridge_cli::run::{Result, Stop};
use weighbridge_ledger::moment::{bound, now_in};

use crate::budget::Budget;
use crate::groups::Order;
use crate::render::text;
use crate::settings::{Format, Layout, Settings};
use crate::sums::Metric;
use crate::tables::{TableChoice, change, story};
use crate::tally::View;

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
    /// What to report, and how
    #[command(flatten)]
    pub options: Options,
    /// The time zone of --split-at [default: the system's]
    #[arg(long, value_name = "ZONE", requires = "split_at", allow_hyphen_values = true)]
    pub tz: Option<String>,
    /// Where to write it
    #[command(flatten)]
    pub output: OutputArgs,
}

// clap would print a doc comment here as the help of each program that has these options.
#[allow(missing_docs)]
#[derive(clap::Args, Clone)]
#[group(id = "aggregate")]
pub struct Options {
    /// One row for each value of these fields: any of a record's, or week, month, block, server, label
    #[arg(long, value_name = "FIELD[,FIELD]", value_delimiter = ',', value_parser = parse_field, conflicts_with = "table")]
    pub by: Vec<String>,
    /// Only this table of the report, or all of them in full
    #[arg(long, value_enum, ignore_case = true)]
    pub table: Option<TableChoice>,
    /// How to print [default: what the name of -o ends in, such as .html, or else table]
    #[arg(short, long, value_enum, ignore_case = true)]
    pub format: Option<Format>,
    /// Order rows by a sum such as cost or calls, largest first, or by a --by field [default: cost; dates in order]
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
    /// Also show a rough estimate of tokens: characters divided by N
    #[arg(long, value_name = "N", value_parser = parse_ratio)]
    pub chars_per_token: Option<f64>,
    /// Show sessions' titles and the first lines of prompts. The report is then not safe to mail
    #[arg(long)]
    pub show_text: bool,
    /// Whose rows these are
    #[arg(long, value_name = "NAME")]
    pub label: Option<String>,
    /// Show each row against an earlier period's saved records or rows
    #[arg(long, value_name = "FILE")]
    pub compare: Option<PathBuf>,
    /// Test whether costs changed at this time, given as for --since: 2026-09-01, 7d
    #[arg(long, value_name = "TIME", conflicts_with_all = ["by", "compare"])]
    pub split_at: Option<String>,
    /// The program's `--tz`, in which `--split-at` is read.
    #[arg(skip)]
    pub zone: Option<String>,
    /// Exit 3 if this holds, such as 'usd>200' or 'tool=Read:usd_pct>30'. May be repeated
    #[arg(long, value_name = "BUDGET")]
    pub fail_if: Vec<Budget>,
}

fn parse_field(name: &str) -> std::result::Result<String, &'static str> {
    let name = name.trim().trim_start_matches('.');
    if name.is_empty() { Err("expected a field's name") } else { Ok(name.into()) }
}

fn parse_ratio(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse().ok().filter(|ratio| (0.1..=100.0).contains(ratio)).ok_or("expected a number such as 4")
}

impl Options {
    /// For a run on one session: people get its story, unless they asked for something else.
    pub fn default_to_story(&mut self, output: &OutputArgs) {
        if self.chosen_format(output).is_for_people()
            && self.by.is_empty()
            && self.compare.is_none()
            && self.split_at.is_none()
        {
            self.table.get_or_insert(TableChoice::One(story::timeline::SPEC));
        }
    }

    fn chosen_format(&self, output: &OutputArgs) -> Format {
        self.format.or_else(|| Format::of_file(output.output.as_deref()?)).unwrap_or(Format::Table)
    }

    /// What `--sort` names. Tables head the sum `usd` with "cost", so that word stands for it.
    fn sort_field(&self) -> Option<&str> {
        let sort = self.sort.as_deref()?;
        let is_cost = sort.eq_ignore_ascii_case("cost") && !self.by.iter().any(|field| field == sort);
        Some(if is_cost { "usd" } else { sort })
    }

    /// The moment of `--split-at`, which goes with the change table and with nothing else.
    fn split(&self, layout: Layout, format: Format) -> Result<Option<jiff::Timestamp>> {
        let is_change = layout == Layout::OneTable(change::NAME) && format != Format::Folded;
        match &self.split_at {
            None if is_change => Err(Stop::Usage("--table change needs --split-at TIME".into())),
            None => Ok(None),
            Some(time) if is_change => bound("--split-at", Some(time), &now_in(self.zone.as_deref())?),
            Some(_) => {
                Err(Stop::Usage("--split-at gives --table change, and no other table or stacks".into()))
            }
        }
    }

    /// Checks the options against each other, and gives the settings that they stand for.
    pub(crate) fn settings(&self, output: &OutputArgs) -> Result<Settings<'_>> {
        let format = self.chosen_format(output);
        let sort = self.sort_field();
        if let (Some(sort), Some(TableChoice::One(table))) = (sort, &self.table) {
            table.check_sort(sort)?;
        }
        if let Some(sort) = sort
            && Metric::named(sort).is_none()
            && !self.by.iter().any(|field| field == sort)
        {
            let sums = Metric::names();
            return Err(Stop::Usage(format!("--sort {sort}: expected a --by field or one of {sums}")));
        }
        for (position, field) in self.by.iter().enumerate() {
            if self.by[..position].contains(field) {
                return Err(Stop::Usage(format!("--by names `{field}` twice")));
            }
        }
        let fields: Vec<&str> = self.by.iter().map(String::as_str).collect();
        let sum = sort.filter(|sort| !fields.contains(sort));
        View::check_agreement(&fields, sum).map_err(|cause| Stop::Usage(format!("--by: {cause}")))?;
        if format == Format::Folded && self.table.is_some() {
            let advice = "--format folded prints stacks, not a table; choose their frames with --by";
            return Err(Stop::Usage(advice.into()));
        }
        let layout = match &self.table {
            Some(TableChoice::One(table)) => Layout::OneTable(table.name),
            Some(TableChoice::All) => Layout::WholeReport,
            None if self.split_at.is_some() => Layout::OneTable(change::NAME),
            None if self.by.is_empty() => Layout::WholeReport,
            None => Layout::By(&self.by),
        };
        Ok(Settings {
            layout,
            is_summary: layout == Layout::WholeReport
                && self.table.is_none()
                && matches!(format, Format::Table | Format::Markdown),
            format,
            width: text::width_for(output),
            order: Order { sort, reverse: self.reverse },
            limit: self.limit,
            thresholds: &self.thresholds,
            chars_per_token: self.chars_per_token,
            split_at: self.split(layout, format)?,
            label: self.label.as_deref(),
            shows_text: self.show_text,
        })
    }
}
