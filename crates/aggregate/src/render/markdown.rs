//! Markdown, for mail and chat.

use weighbridge_cli::Output;
use weighbridge_cli::run::Result;
use weighbridge_cli::text::printable;

use super::line;
use crate::report::Report;
use crate::summary::{Passage, Style};
use crate::table::Table;

/// Text that stays text: no markup, link, image, HTML or mention.
fn escaped(text: &str) -> String {
    let mut out = String::new();
    for c in printable(text).chars() {
        match c {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '@' => out.push_str("&#64;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '!' => out.extend(['\\', c]),
            '/' if out.ends_with(':') => out.push_str("\\/"),
            '.' if out.ends_with("www") => out.push_str("\\."),
            '(' if out.ends_with(']') => out.push_str("\\("),
            _ => out.push(c),
        }
    }
    out
}

fn row(output: &mut Output, cells: impl Iterator<Item = String>) -> Result<()> {
    line(output, &format!("| {} |", cells.collect::<Vec<_>>().join(" | ")))
}

fn list(output: &mut Output, notes: &[String]) -> Result<()> {
    notes.iter().try_for_each(|note| line(output, &format!("- {}", escaped(note))))
}

/// Prints `report`, with a heading for each table.
pub fn render(report: &Report, output: &mut Output) -> Result<()> {
    if let Some(summary) = report.summary() {
        summary.head.iter().try_for_each(|text| passage(text, output))?;
        summary.tables.iter().try_for_each(|table| section(table, output))?;
        return summary.foot.iter().try_for_each(|text| passage(text, output));
    }
    if let Some(answer) = &report.answer {
        line(output, &format!("**{}**\n", escaped(answer)))?;
    }
    for text in report.scope.iter().chain(report.alerts()) {
        line(output, &format!("{}\n", escaped(text)))?;
    }
    for table in report.filled_tables() {
        section(table, output)?;
    }
    report.notes.iter().try_for_each(|note| line(output, &format!("{}\n", escaped(note))))
}

fn section(table: &Table, output: &mut Output) -> Result<()> {
    let columns = table.for_people();
    line(output, &format!("## {}\n", escaped(&table.title)))?;
    row(output, columns.iter().map(|column| escaped(column.title)))?;
    row(output, columns.iter().map(|column| if column.is_text { "---" } else { "--:" }.into()))?;
    for number in 0..table.rows {
        row(output, columns.iter().map(|column| escaped(column.cell(number).display().trim())))?;
    }
    line(output, "")?;
    if !table.notes.is_empty() {
        list(output, &table.notes)?;
        line(output, "")?;
    }
    Ok(())
}

fn passage(passage: &Passage, output: &mut Output) -> Result<()> {
    let text = escaped(&passage.text);
    let marked = match passage.style {
        Style::Heading => format!("## {text}"),
        Style::Opening | Style::Plain | Style::Item => text,
        Style::Detail => format!("   {text}"),
        // It is one line of JSON, so it cannot close the fence.
        Style::Code => format!("```json\n{}\n```", passage.text),
    };
    line(output, &format!("{marked}\n"))
}
