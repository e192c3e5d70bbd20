//! What a reader must know beside the tables.

use weighbridge_cli::text::{grouped, plural};
use weighbridge_record::{Kind, Usd};

use crate::groups;
use crate::table::{Cell, dollars, percent, share};
use crate::tables::Data;
use crate::tally::{Count, Coverage, Tally};

/// Real transcripts leave a few percent of their tokens unexplained. This many means a format we misread.
const DRIFT_PERCENT: f64 = 25.0;

fn period(tally: &Tally) -> String {
    match tally.total.days {
        Some((first, last)) if first == last => first.to_string(),
        Some((first, last)) => format!("{first} to {last}"),
        None => "no dates".into(),
    }
}

pub fn scope(Data { options, now, before }: Data) -> Vec<String> {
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

pub fn warnings(data: Data) -> Vec<String> {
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
    warnings.extend(drift(now));
    if now.may_overlap {
        warnings.push("These records seem to come from overlapping periods. Content counts once, but `earlier` records can bill its re-reads twice; add up adjacent periods instead.".into());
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

/// Says so if the usage and the content that were recognised do not go together.
pub fn drift(tally: &Tally) -> Option<String> {
    let is_drift = |share: &f64| *share >= DRIFT_PERCENT;
    if let Some(unexplained) = unexplained_share(tally).filter(is_drift) {
        return Some(format!(
            "Little content was recognised for the usage that is logged: {} of billed tokens are unlogged. The totals hold, but not the split. Either the log omits per-request usage, or the transcript format has changed.",
            percent(unexplained)
        ));
    }
    let Coverage { with, without } = tally.with_usage;
    let missing = share(without as f64, (with + without) as f64).filter(is_drift)?;
    Some(format!(
        "No usage was found for {} of the calls, so their cost is missing. Either the log omits it, or the transcript format has changed.",
        percent(missing)
    ))
}

/// `None` for a selection of the ledger's own records, which says nothing about the format.
fn unexplained_share(tally: &Tally) -> Option<f64> {
    tally.dimensions.iter().find(|dimension| dimension.name == "kind" && !dimension.lost)?;
    let kinds = groups::by(&["kind"], tally, None);
    let unlogged = kinds.iter().find(|group| group.text(0).as_deref() == Some(Kind::Unlogged.name()))?;
    share(unlogged.sums[Count::BilledTokens] as f64, tally.total[Count::BilledTokens] as f64)
        .filter(|_| kinds.len() > 1)
}

pub fn notes(data: Data) -> Vec<String> {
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
