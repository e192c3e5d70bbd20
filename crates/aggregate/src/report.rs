//! Chooses the tables that were asked for and that the records allow.

use weighbridge_cli::run::{Result, Stop};
use weighbridge_record::Stage;

use crate::Options;
use crate::args::{Format, TableName};
use crate::notes::{notes, scope, warnings};
use crate::table::Table;
use crate::tables::by::Rows;
use crate::tables::{self, Data};
use crate::tally::Tally;

pub struct Report<'a> {
    pub data: Data<'a>,
    pub answer: Option<String>,
    /// What the report covers.
    pub scope: Vec<String>,
    /// What makes its numbers less than they seem. Every format passes these on.
    pub warnings: Vec<String>,
    pub budgets_crossed: Vec<String>,
    pub tables: Vec<Table<'a>>,
    pub rows: Option<Rows<'a>>,
    pub notes: Vec<String>,
}

fn obstacle(table: TableName, tally: &Tally) -> Option<String> {
    match table {
        TableName::Tools => tally.lacks("tool"),
        TableName::Sizes if tally.has_rows => {
            Some("the sizes table needs records: sizes cannot be merged from rows".into())
        }
        TableName::Sizes => tally.lacks_stage(Stage::Classify, "the sizes table"),
        TableName::Savings | TableName::Sweep => tally.lacks_stage(Stage::Intercept, "the savings table"),
        TableName::Top => (tally.lacks_stage(Stage::Classify, "the top table"))
            .or_else(|| tables::top::FIELDS.iter().find_map(|field| tally.lacks(field))),
    }
}

impl<'a> Report<'a> {
    pub fn new(options: &'a Options, now: &'a Tally, before: Option<&'a Tally>) -> Result<Self> {
        let data = Data { options, now, before };
        let answer =
            (options.shows(TableName::Savings) || now.is_empty()).then(|| crate::answer::answer(now));
        let (scope, warnings, notes) = (scope(data), warnings(data), notes(data));
        let budgets_crossed = crate::budget::crossed(&options.fail_if, now)?;
        let mut report =
            Report { data, answer, scope, warnings, budgets_crossed, tables: Vec::new(), rows: None, notes };
        if !options.by.is_empty() {
            for field in &options.by {
                let earlier = || {
                    before.filter(|it| it.has_rows)?.lacks(field).map(|cause| format!("--compare: {cause}"))
                };
                now.lacks(field).or_else(earlier).map_or(Ok(()), |cause| Err(Stop::Failed(cause)))?;
            }
            let rows = tables::by::rows(data, options.by.iter().map(String::as_str).collect(), options.limit);
            (report.tables, report.rows) = (vec![tables::by::table(data, &rows)], Some(rows));
            return Ok(report);
        }
        if options.format == Format::Folded {
            report.rows =
                Some(tables::by::rows(data, report.usable(&["kind", "tool", "target"]), options.limit));
            return Ok(report);
        }
        for (name, build) in [
            (TableName::Tools, tables::tools::table as fn(Data<'a>) -> Table<'a>),
            (TableName::Sizes, tables::sizes::table),
            (TableName::Savings, tables::savings::table),
            (TableName::Sweep, tables::savings::sweep),
            (TableName::Top, tables::top::table),
        ] {
            match options.shows(name).then(|| obstacle(name, now)) {
                Some(Some(cause)) if options.table.is_some() => return Err(Stop::Failed(cause)),
                Some(None) => report.tables.push(build(data)),
                _ => {}
            }
        }
        if options.is_whole_report() && options.format == Format::Json {
            report.rows =
                Some(tables::by::rows(Data { before: None, ..data }, report.usable(&["kind", "tool"]), None));
        }
        Ok(report)
    }

    /// Those of `fields` that the records can be grouped on.
    pub fn usable(&self, fields: &[&'a str]) -> Vec<&'a str> {
        fields.iter().copied().filter(|field| self.data.now.lacks(field).is_none()).collect()
    }

    /// What people should see before any table.
    pub fn alerts(&self) -> impl Iterator<Item = &String> {
        self.budgets_crossed.iter().chain(&self.warnings)
    }

    /// The tables that have something to show to people.
    pub fn filled_tables(&self) -> impl Iterator<Item = &Table<'a>> {
        self.tables.iter().filter(|table| table.rows > 0 && !self.data.now.is_empty())
    }
}
