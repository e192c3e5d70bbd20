//! The change in sentences.

use weighbridge_cli::text::{grouped, plural};

use super::measure::{Finding, Measure, Verdict};
use super::range::{FEWEST_SESSIONS, Range, Sides};
use super::sums::SplitSums;
use crate::numbers::{share, signed_percent};

/// The mix of models differs if this percentage of requests would have to change model to make it the same.
const DIFFERENT_MIX: f64 = 10.0;

/// A measure's value as people read it.
pub fn value(measure: Measure, value: f64) -> String {
    match measure {
        Measure::ContextTokens => grouped(value.round() as u64),
        Measure::MissRate => format!("{value:.2}%"),
        _ if value < 1.0 => format!("${value:.4}"),
        _ => format!("${value:.2}"),
    }
}

/// `-41% to -17%`.
pub fn range(range: Range) -> String {
    let end = |end: f64| if end < 1000.0 { signed_percent(end) } else { "over +999%".into() };
    format!("{} to {}", end(range.low), end(range.high))
}

/// The sentences that open the report: cost per request, and any other measure that changed.
pub fn opening(sums: &SplitSums, findings: &[Finding]) -> String {
    let requests = sums.requests();
    if requests.before == 0 || requests.after == 0 {
        let side = if requests.before == 0 { "before" } else { "after" };
        return format!("Cannot tell: there is no request {side} the split.");
    }
    let mut sentences = Vec::new();
    for finding in findings {
        if finding.measure == Measure::UsdPerRequest {
            sentences.push(cost_per_request(finding));
        } else if finding.verdict() != Verdict::CannotTell {
            sentences.push(format!("The {} is {}.", finding.measure.words(), finding.verdict().words()));
        }
    }
    sentences.join(" ")
}

fn cost_per_request(finding: &Finding) -> String {
    let Sides { before: Some(before), after: Some(after) } =
        finding.values.map(|side| Some(value(finding.measure, (*side)?)))
    else {
        return "Cannot tell whether cost per request changed: one side has no request with a price.".into();
    };
    let change = finding.change().map(|change| format!(" ({})", signed_percent(change))).unwrap_or_default();
    let went = format!("it went from {before} to {after}{change}");
    let mut text = match finding.verdict() {
        Verdict::CannotTell if finding.range.is_none() => format!(
            "Cannot tell whether cost per request changed: {went}, but that rests on too few sessions."
        ),
        Verdict::CannotTell => format!(
            "Cannot tell whether cost per request changed: {went}, but sessions differ that much by chance."
        ),
        verdict => format!("Cost per request is {} after the split: {went}.", verdict.words()),
    };
    let is_telling =
        finding.same_model_verdict() != Verdict::CannotTell || finding.verdict() != Verdict::CannotTell;
    if let Some(same) = finding.same_model.filter(|_| is_telling) {
        let change = signed_percent(same.change);
        text += &format!(
            " For a typical session on the same model, the change is {change} ({}).",
            range(same.range)
        );
    }
    text
}

/// Says so if the sides used different models, naming the one whose share moved most.
pub fn model_mix(sums: &SplitSums) -> Option<String> {
    let all = sums.requests();
    let mut shares = Vec::new();
    for (model, requests) in &sums.models {
        let before = share(requests.before as f64, all.before as f64)?;
        let after = share(requests.after as f64, all.after as f64)?;
        shares.push((if model.is_empty() { "an unnamed model" } else { model }, Sides { before, after }));
    }
    let shift = |share: &Sides<f64>| (share.after - share.before).abs();
    let moved = shares.iter().map(|(_, share)| shift(share)).sum::<f64>() / 2.0;
    let (model, Sides { before, after }) =
        shares.iter().max_by(|a, b| shift(&a.1).total_cmp(&shift(&b.1)))?;
    (moved >= DIFFERENT_MIX).then(|| {
        format!("The mix of models differs, which moves every overall figure: {model} went from {before:.0}% of requests to {after:.0}%.")
    })
}

/// What goes under the table.
pub fn notes(sums: &SplitSums, findings: &[Finding]) -> Vec<String> {
    let requests = sums.requests();
    let mut notes = vec![format!(
        "Before: {} in {}. After: {} in {}.",
        plural(requests.before, "request"),
        plural(sums.count_sessions(|active| active.before), "session"),
        plural(requests.after, "request"),
        plural(sums.count_sessions(|active| active.after), "session"),
    )];
    let spanning = sums.count_sessions(|active| active.before && active.after);
    if spanning > 0 {
        notes.push(format!(
            "On both sides: {}. A session's context grows as it goes on, which raises the figures after the split.",
            plural(spanning, "session")
        ));
    }
    notes.push("A range is a 99% interval, from leaving out each session in turn. \"Same model\" is the change in a typical session, against sessions on its own model. A verdict needs either range to leave out zero. It says that a figure changed, not why.".into());
    if findings.iter().any(|finding| finding.range.is_none()) {
        notes.push(format!(
            "A range needs {FEWEST_SESSIONS} sessions on each side, with no one or two doing most of the work. That of a day needs as many days, and that of misses needs a miss."
        ));
    }
    notes
}
