//! Chooses the tables that were asked for and that the records allow.

use weighbridge_cli::run::{Result, Stop};

use crate::answer::answer;
use crate::budget::{self, Budget};
use crate::notes::{notes, scope, warnings};
use crate::settings::{Format, Layout, Settings};
use crate::summary::Summary;
use crate::table::Table;
use crate::tables::by::{self, Rows};
use crate::tables::{Data, Need, Spec, TABLES};
use crate::tally::{Keeping, Plan, RequestDetail, View};

/// The fields of the rows that end a JSON report. Every report of tables groups on them.
const REPORT_FIELDS: [&str; 3] = ["kind", "tool", "server"];
/// The levels of a flame graph, or of the picture of the bill.
pub const STACK_FIELDS: [&str; 3] = ["kind", "tool", "target"];

fn wanted_tables(settings: &Settings) -> impl Iterator<Item = &'static Spec> {
    TABLES.iter().filter(|table| table.is_wanted(settings))
}

/// What a tally must keep, for this report and these budgets.
pub fn plan<'a>(settings: &Settings<'a>, budgets: &'a [Budget]) -> Plan<'a> {
    let is_page = settings.format == Format::Html;
    let is_bare_grouping = !settings.by().is_empty() && budgets.is_empty() && !is_page;
    let mut plan = Plan {
        fields: settings.by(),
        view: View::of_fields(&settings.by()),
        label: settings.label,
        examples: None,
        requests: if is_page { RequestDetail::EachWithHeld } else { RequestDetail::Nothing },
        contents: Keeping { all: false, text: settings.shows_text },
        keeps_overhead: false,
        keeps_marks: settings.format == Format::Json,
        keeps_savings: !is_bare_grouping || settings.format == Format::Json,
        keeps_visits: !is_bare_grouping,
    };
    if plan.fields.is_empty() {
        plan.fields.extend(REPORT_FIELDS);
    }
    for need in wanted_tables(settings).flat_map(|table| table.needs) {
        match *need {
            Need::Fields(fields) | Need::FieldsIfKept(fields) => plan.fields.extend(fields),
            Need::Examples(count) => plan.examples = settings.limit.or(Some(count)),
            Need::Requests => plan.requests = plan.requests.max(RequestDetail::Each),
            Need::Contents => plan.contents.all = true,
            Need::Overhead => plan.keeps_overhead = true,
            Need::Stage(_) | Need::Records => {}
        }
    }
    if settings.is_whole_report() {
        plan.fields.extend(STACK_FIELDS);
        if is_page {
            plan.fields.push("day");
        }
    }
    if settings.is_summary {
        plan.fields.push("model");
        plan.requests = RequestDetail::Totals;
        plan.examples = None;
        plan.keeps_overhead = false;
    }
    plan.fields.extend(budgets.iter().filter_map(Budget::field));
    plan
}

/// All that a renderer prints.
pub struct Report<'a> {
    /// What it was made from.
    pub data: Data<'a>,
    /// The sentence that opens it.
    pub answer: Option<String>,
    /// What the report covers.
    pub scope: Vec<String>,
    /// What makes its numbers less than they seem. Every format passes these on.
    pub warnings: Vec<String>,
    /// A sentence for each.
    pub budgets_crossed: Vec<String>,
    /// Its tables, in order.
    pub tables: Vec<Table<'a>>,
    /// Its sums in the form that aggregate reads back, for the formats that print those.
    pub rows: Option<Rows<'a>>,
    /// What goes at its foot.
    pub notes: Vec<String>,
}

impl<'a> Report<'a> {
    /// Makes the report. It fails if the input does not allow what was asked for by name.
    pub fn new(data: Data<'a>, budgets: &[Budget]) -> Result<Self> {
        let settings = data.settings;
        if settings.by().is_empty() {
            for tally in [Some(data.now), data.before].into_iter().flatten() {
                tally.require_view(View::Content, "the report").map_err(Stop::Failed)?;
            }
        }
        let has_content = !data.now.content_cells.is_empty();
        let has_answer = data.now.is_empty()
            || (has_content
                && !settings.is_summary
                && wanted_tables(&settings).any(|table| table.opens_with_answer));
        let mut report = Report {
            data,
            answer: has_answer.then(|| answer(data.now)),
            scope: scope(data),
            warnings: warnings(data.now),
            budgets_crossed: budget::crossed(budgets, data.now)?,
            tables: Vec::new(),
            rows: None,
            notes: notes(data),
        };
        report.warnings.extend(crate::compare::differences(data));
        if let Layout::By(_) = settings.layout {
            let is_mistake = settings.by().iter().any(|field| data.now.is_unknown_field(field));
            report.add_grouping().map_err(if is_mistake { Stop::Usage } else { Stop::Failed })?;
        } else if settings.format == Format::Folded {
            report.rows = Some(by::rows(data, report.usable(&STACK_FIELDS), settings.limit));
        } else if !settings.is_summary {
            report.add_tables().map_err(Stop::Failed)?;
        }
        Ok(report)
    }

    fn add_grouping(&mut self) -> std::result::Result<(), String> {
        let data = self.data;
        let fields = data.settings.by();
        for field in &fields {
            data.now.require_field(field)?;
            if let Some(before) = data.before.filter(|before| before.has_rows) {
                before.require_field(field).map_err(|cause| format!("--compare: {cause}"))?;
            }
        }
        if let Some(before) = data.before {
            let subject = format!("--by {}", fields.join(","));
            before.require_view(data.now.view, &subject).map_err(|cause| format!("--compare: {cause}"))?;
        }
        let rows = by::rows(data, fields, data.settings.limit);
        self.tables.push(by::table(data, &rows));
        self.rows = Some(rows);
        Ok(())
    }

    fn add_tables(&mut self) -> std::result::Result<(), String> {
        let data = self.data;
        for table in wanted_tables(&data.settings) {
            // Input with no content would give tables of zeros.
            if data.settings.is_whole_report() && data.now.view == View::Requests && !table.needs_requests() {
                continue;
            }
            match table.check(data.now) {
                Ok(()) => self.tables.push((table.build)(data)),
                Err(_) if data.settings.is_whole_report() => {}
                Err(cause) => return Err(cause),
            }
        }
        if let Some(headline) = wanted_tables(&data.settings).find_map(|table| table.headline) {
            self.answer.get_or_insert_with(|| headline(data));
        }
        // People are not shown a table with no rows, so they are told that it has none.
        if let Some(table) = self.tables.first().filter(|_| self.filled_tables().next().is_none()) {
            let words = format!(
                "The {} table is empty. {}",
                table.name,
                table.why_empty.as_deref().unwrap_or_default()
            );
            self.answer.get_or_insert_with(|| words.trim_end().into());
        }
        self.warnings.extend(wanted_tables(&data.settings).find_map(|table| table.choice?(data)));
        if data.settings.is_whole_report() && data.settings.format == Format::Json {
            self.rows = Some(by::rows(Data { before: None, ..data }, self.usable(&REPORT_FIELDS), None));
        }
        Ok(())
    }

    /// Those of `fields` that the records can be grouped on.
    pub fn usable(&self, fields: &[&'a str]) -> Vec<&'a str> {
        fields.iter().copied().filter(|field| self.data.now.can_group_on(field)).collect()
    }

    /// What is printed in place of the tables, if it is the default report and there is anything to sum up.
    pub fn summary(&self) -> Option<Summary<'a>> {
        (self.data.settings.is_summary && !self.data.now.is_empty()).then(|| Summary::of(self))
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
