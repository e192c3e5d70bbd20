//! Folded stacks, for flame graph tools: `call;Read;src/main.rs 1234`.

use weighbridge_cli::Output;
use weighbridge_cli::run::Result;
use weighbridge_cli::text::printable;

use crate::report::Report;
use crate::sums::Metric;

/// Weights are whole numbers, so dollars are counted in millionths.
const PER_DOLLAR: f64 = 1e6;

/// Prints one stack for each group that weighs something.
pub fn render(report: &Report, output: &mut Output) -> Result<()> {
    let Some(rows) = &report.rows else { return Ok(()) };
    let default = report.data.measure();
    let metric = report.data.settings.order.sort.and_then(Metric::named).unwrap_or(default);
    let scale = if matches!(metric, Metric::Count(_)) { 1.0 } else { PER_DOLLAR };
    for group in rows.groups.iter() {
        let frames = (0..rows.fields.len())
            .filter_map(|position| group.key.text(position))
            .map(|frame| printable(&frame).replace(';', ":"));
        let stack = frames.collect::<Vec<_>>().join(";");
        let stack = if stack.is_empty() { "(none)" } else { &stack };
        let weight = (group.sums.get(metric) * scale).round() as u64;
        if weight > 0 {
            super::line(output, &format!("{stack} {weight}"))?;
        }
    }
    Ok(())
}
