//! One offline page, with no scripts. maud escapes all text.

mod axis;
mod bars;
mod bill;
mod calendar;
mod columns;
mod context;
mod curve;
mod head;
mod measure;
mod savers;
mod series;
mod sessions;
mod table;
mod trend;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use weighbridge_cli::Output;
use weighbridge_cli::run::Result;
use weighbridge_cli::text::printable;

use self::measure::Measure;
use crate::report::Report;
use crate::table::{Chart, Table};

/// Prints `report` as a page: the bill, when it was spent, in which sessions and on what, and then the other
/// tables. One session's context takes the place of the days.
pub fn render(report: &Report, output: &mut Output) -> Result<()> {
    let has_charts = report.data.settings.is_whole_report() && !report.data.now.is_empty();
    let mut others: Vec<&Table> = report.filled_tables().collect();
    others.sort_by_key(|table| !table.is_overview);
    let mut take = |chart| others.extract_if(.., |table| table.chart == Some(chart)).collect::<Vec<_>>();
    let openers = take(Chart::Context);
    let with_curves = take(Chart::SessionCurves);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "weighbridge report" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                (head::head(report))
                main {
                    @for table in &openers { (section(report, table)) }
                    @if has_charts && openers.is_empty() { (trend::days(report.data)) }
                    @for table in with_curves { (section(report, table)) }
                    @if has_charts { (bill::bill(report)) }
                    @for table in others { (section(report, table)) }
                }
                footer { @for note in &report.notes { p { (printable(note)) } } }
            }
        }
    };
    super::line(output, &page.into_string())
}

fn section(report: &Report, table: &Table) -> Markup {
    html! {
        section id=(table.name) {
            h2 { (printable(&table.title)) }
            @if let Some(asked) = table.chart { (chart(report, table, asked)) }
            (table::rows(table))
        }
    }
}

fn chart(report: &Report, table: &Table, chart: Chart) -> Markup {
    let data = report.data;
    match chart {
        Chart::ResultLengths => savers::sizes(data),
        Chart::Claims => savers::claims(data),
        Chart::Context => context::context(&data.now.requests),
        Chart::SessionCurves => sessions::curves(&data.now.requests, table.rows),
        Chart::Bars { label, usd } => bars::of_table(table, label, usd, Measure::of(data)),
        Chart::Groups => {
            let Some(rows) = &report.rows else { return html! {} };
            trend::of_groups(data, &rows.groups, &rows.fields)
                .unwrap_or_else(|| bars::of_groups(&rows.groups, rows.fields.len(), Measure::of(data)))
        }
    }
}
