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
mod paths;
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
    let is_of_a_session = report.filled_tables().any(|table| table.chart == Some(Chart::Context));
    let (with_curves, mut others): (Vec<_>, Vec<_>) =
        report.filled_tables().partition(|table| table.chart == Some(Chart::SessionCurves));
    others.sort_by_key(|table| !table.is_overview);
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
                    @if is_of_a_session { (context::context(&report.data.now.requests)) }
                    @if has_charts && !is_of_a_session { (trend::days(report.data)) }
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
        // It opens the page, apart from its table.
        Chart::Context => html! {},
        Chart::SessionCurves => sessions::curves(&data.now.requests, data.settings.limit),
        Chart::Bars => bars::of_table(table, Measure::of(data)),
        Chart::Groups => {
            let Some(rows) = &report.rows else { return html! {} };
            trend::of_groups(data, &rows.groups, &rows.fields)
                .unwrap_or_else(|| bars::of_groups(&rows.groups, rows.fields.len(), Measure::of(data)))
        }
    }
}
