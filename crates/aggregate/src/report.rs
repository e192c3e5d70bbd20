//! Chooses the tables that were asked for and that the records allow, and says what a reader must know.

use weighbridge_record::run::{Result, Stop};
use weighbridge_record::text::{grouped, plural};
use weighbridge_record::{Kind, Stage, Usd};

use crate::args::{Format, TableName};
use crate::table::{Cell, Table, dollars, percent, share};
use crate::tables::by::Rows;
use crate::tables::{self, Data};
use crate::tally::{Count, Tally};
use crate::{Options, groups};

/// Real transcripts leave a few percent of their tokens unexplained. This many means a format we misread.
const DRIFT_PERCENT: f64 = 25.0;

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

fn period(tally: &Tally) -> String {
    match tally.total.days {
        Some((first, last)) if first == last => first.to_string(),
        Some((first, last)) => format!("{first} to {last}"),
        None => "no dates".into(),
    }
}

fn scope(Data { options, now, before }: Data) -> Vec<String> {
    if now.is_empty() {
        return Vec::new();
    }
    let (total, [sessions, subagents]) = (&now.total, now.transcripts.each_ref().map(|set| set.len() as u64));
    let mut facts = Vec::new();
    if !now.has_rows {
        let split =
            if subagents > 0 { format!(" ({} of subagents)", grouped(subagents)) } else { String::new() };
        facts.push(plural(sessions + subagents, "transcript") + &split);
    }
    facts.extend([plural(total[Count::Calls], "call"), plural(total[Count::BilledTokens], "billed token")]);
    facts.extend(total.priced().map(dollars));
    let label = options.label.as_ref().map(|label| format!("{label}, ")).unwrap_or_default();
    let mut scope = vec![format!("{label}{}: {}.", period(now), facts.join(", "))];
    scope.extend(before.map(|before| match before.is_empty() {
        true => "The period compared with has no records.".into(),
        false => format!(
            "Against {}: {} then, a change of {}.",
            period(before),
            dollars(before.total.usd),
            Cell::Change(total.usd - before.total.usd).display()
        ),
    }));
    if now.is_demo {
        scope.insert(0, "This is the demo: a made-up sample, not your data.".into());
    }
    scope
}

fn warnings(data: Data) -> Vec<String> {
    let (now, total, mut warnings) = (data.now, data.total(), Vec::new());
    let unpriced = total
        .extras()
        .unpriced
        .0
        .iter()
        .map(|(model, tokens)| format!("{model} ({})", plural(*tokens, "token")));
    let unpriced: Vec<String> = unpriced.collect();
    if !unpriced.is_empty() {
        warnings.push(format!(
            "Unpriced, and so missing from every dollar figure: {}. Add prices with --prices.",
            unpriced.join(", ")
        ));
    }
    if let Some(unexplained) = unexplained_share(now).filter(|&unexplained| unexplained >= DRIFT_PERCENT) {
        warnings.push(format!(
            "Little content was recognised for the usage that is logged: {} of billed tokens are unlogged. The totals hold, but not the split. Either the log omits per-request usage, or the transcript format has changed.",
            percent(unexplained)
        ));
    }
    for (stage, coverage) in [("classify", now.classified), ("intercept", now.intercepted)] {
        if coverage.with > 0 && coverage.without > 0 {
            let calls = plural(coverage.without, "call");
            warnings.push(format!(
                "{calls} did not go through {stage}, so the figures that it gives leave them out."
            ));
        }
    }
    warnings
}

/// `None` for a selection of the ledger's own records, which says nothing about the format.
fn unexplained_share(tally: &Tally) -> Option<f64> {
    tally.dimensions.iter().find(|dimension| dimension.name == "kind" && !dimension.lost)?;
    let kinds = groups::by(&["kind"], tally, None);
    let unlogged = kinds.iter().find(|group| group.text(0).as_deref() == Some(Kind::Unlogged.name()))?;
    share(unlogged.sums[Count::BilledTokens] as f64, tally.total[Count::BilledTokens] as f64)
        .filter(|_| kinds.len() > 1)
}

fn notes(data: Data) -> Vec<String> {
    let (total, mut notes) = (data.total(), Vec::new());
    if total.usd > Usd::ZERO {
        notes.push(
            "Dollars are API list prices. On a subscription they are a relative measure, not what you pay."
                .into(),
        );
    }
    let (measured, estimated) = (total[Count::MeasuredTokens] as f64, total[Count::EstimatedTokens] as f64);
    if let Some(part) = share(measured, measured + estimated).filter(|_| data.options.is_whole_report()) {
        notes.push(format!("{} of the logged content's tokens were measured from the API's usage counts; the rest are estimated.", percent(part)));
    }
    if let Some(ratio) = data.options.chars_per_token {
        let tokens = grouped((total[Count::Chars] as f64 / ratio).round() as u64);
        notes.push(format!("Est. tokens, {tokens} in all, are the article's estimate at {ratio} characters a token, not what was billed."));
    }
    notes
}
