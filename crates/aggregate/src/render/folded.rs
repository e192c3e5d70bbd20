//! Folded stacks, for flame graph tools: `call;Read;src/main.rs 1234`.

use weighbridge_cli::Output;
use weighbridge_cli::run::Result;
use weighbridge_cli::text::printable;

use crate::report::Report;
use crate::tally::Metric;

/// Weights are whole numbers, so dollars are counted in millionths.
const PER_DOLLAR: f64 = 1e6;

pub fn render(report: &Report, output: &mut Output) -> Result<()> {
    let Some(rows) = &report.rows else { return Ok(()) };
    let default = report.data.measure();
    let metric = report.data.options.sort.as_deref().and_then(Metric::named).unwrap_or(default);
    let scale = if matches!(metric, Metric::Count(_)) { 1.0 } else { PER_DOLLAR };
    for group in rows.groups.iter() {
        let frames = (0..rows.fields.len())
            .filter_map(|at| group.text(at))
            .map(|frame| printable(&frame).replace(';', ":"));
        let stack = Some(frames.collect::<Vec<_>>().join(";")).filter(|stack| !stack.is_empty());
        let weight = (group.sums.get(metric) * scale).round() as u64;
        if weight > 0 {
            super::line(output, &format!("{} {weight}", stack.as_deref().unwrap_or("(none)")))?;
        }
    }
    Ok(())
}
