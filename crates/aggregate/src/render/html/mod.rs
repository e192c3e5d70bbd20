//! One offline page, with no scripts. maud escapes all text.

mod charts;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use weighbridge_cli::Output;
use weighbridge_cli::run::Result;
use weighbridge_cli::text::printable;

use crate::report::Report;
use crate::table::{Chart, Table};

/// Prints `report` as a page: the bill and its overview, the days, and then the other tables.
pub fn render(report: &Report, output: &mut Output) -> Result<()> {
    let has_charts = report.data.settings.is_whole_report() && !report.data.now.is_empty();
    let (overviews, details): (Vec<_>, Vec<_>) = report.filled_tables().partition(|table| table.is_overview);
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
                header {
                    p.brand { "weighbridge" }
                    @if let Some(answer) = &report.answer { h1 { (printable(answer)) } }
                    @for text in &report.scope { p.scope { (printable(text)) } }
                    @for text in report.alerts() { p.alert { (printable(text)) } }
                }
                main {
                    @if has_charts { (charts::bill(report)) }
                    @for table in overviews { (section(report, table)) }
                    @if has_charts { (charts::trend(report)) }
                    @for table in details { (section(report, table)) }
                }
                footer { @for note in &report.notes { p { (printable(note)) } } }
            }
        }
    };
    super::line(output, &page.into_string())
}

fn section(report: &Report, table: &Table) -> Markup {
    let chart = table.chart.map(|chart| match chart {
        Chart::ResultLengths => charts::sizes(report.data),
        Chart::Claims => charts::claims(report.data),
    });
    let columns = table.for_people();
    html! {
        section id=(table.name) {
            h2 { (printable(&table.title)) }
            @if let Some(chart) = chart { (chart) }
            div.scroll tabindex="0" {
                table {
                    thead { tr { @for column in &columns { th.text[column.is_text] { (printable(column.title)) } } } }
                    tbody {
                        @for row in 0..table.rows {
                            tr { @for column in &columns {
                                @let cell = column.cell(row);
                                @let shown = cell.display();
                                td.text[column.is_text].long[shown.len() > 30] { (shown) }
                            } }
                        }
                    }
                }
            }
            @if !table.notes.is_empty() { ul.notes { @for note in &table.notes { li { (printable(note)) } } } }
        }
    }
}
