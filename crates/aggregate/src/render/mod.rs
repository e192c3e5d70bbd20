//! One file for each output format.

mod blocks;
mod delimited;
mod folded;
mod html;
mod json;
mod markdown;
pub mod text;

use weighbridge_cli::Output;
use weighbridge_cli::run::{Result, warn};

use crate::report::Report;
use crate::settings::Format;

/// Prints `report`. Formats for programs have no place for warnings, so those go to stderr.
pub fn render(report: &Report, output: &mut Output) -> Result<()> {
    let format = report.data.settings.format;
    if !format.is_for_people() {
        report.warnings.iter().for_each(|warning| warn(warning));
    }
    match format {
        Format::Table => text::render(report, output),
        Format::Tsv => delimited::render(report, b'\t', output),
        Format::Csv => delimited::render(report, b',', output),
        Format::Json => json::render(report, output),
        Format::Markdown => markdown::render(report, output),
        Format::Html => html::render(report, output),
        Format::Folded => folded::render(report, output),
    }
}

fn lines(output: &mut Output, lines: &[u8]) -> Result<()> {
    output.buffer.extend_from_slice(lines);
    output.flush_if_full()
}

fn line(output: &mut Output, text: &str) -> Result<()> {
    output.buffer.extend_from_slice(text.as_bytes());
    output.buffer.push(b'\n');
    output.flush_if_full()
}
