//! What a reader must know beside the tables.

use weighbridge_cli::text::{grouped, plural};
use weighbridge_record::{MissingCause, Stage, Usd, Vocabulary};

use crate::numbers::{dollars, percent, share};
use crate::sums::{ByName, Count, Days, Sums};
use crate::table::Cell;
use crate::tables::{Data, TABLES};
use crate::tally::{Tally, View};

/// Real transcripts leave a few percent of their tokens unexplained. This many means a format we misread.
const DRIFT_PERCENT: f64 = 25.0;

fn period(tally: &Tally) -> String {
    match tally.total.days() {
        Some(Days { first, last }) if first == last => first.to_string(),
        Some(Days { first, last }) => format!("{first} to {last}"),
        None => "no dates".into(),
    }
}

/// What the report covers, one sentence to a period.
pub fn scope(data: Data) -> Vec<String> {
    let now = data.now;
    let mut scope = Vec::new();
    if now.is_empty() {
        return scope;
    }
    if now.is_demo {
        scope.push("This is the demo: a made-up sample, not your data.".into());
    }
    let label = data.settings.label.map(|label| format!("{label}, ")).unwrap_or_default();
    let mut totals = totals(now);
    if data.settings.is_summary {
        scope.push(format!("{label}{}: {}.", period(now), bill(now)));
        scope.push(format!("That is for {}.", totals.join(", ")));
    } else {
        totals.extend(now.total.priced().map(dollars));
        scope.push(format!("{label}{}: {}.", period(now), totals.join(", ")));
    }
    match data.before {
        None => {}
        Some(before) if before.is_empty() => scope.push("The period compared with has no records.".into()),
        Some(before) => {
            let then = dollars(before.total.usd);
            let change = Cell::Change(now.total.usd - before.total.usd);
            scope.push(format!("Against {}: {then} then, a change of {}.", period(before), change.display()));
        }
    }
    scope
}

/// The bill as a clause, with anything that it is known to leave out.
fn bill(tally: &Tally) -> String {
    if tally.total[Count::BilledTokens] == 0 && share_without_usage(tally).is_some() {
        return "no usage was logged, so the bill is unknown".into();
    }
    let Some(usd) = tally.total.priced() else { return "no model that was used has a price".into() };
    let gap = if tally.total.unpriced_tokens() > 0 { ", without the models that have no price" } else { "" };
    let subject = if tally.is_partial() { "this part of the bill" } else { "the bill" };
    format!("{subject} is {} at API list prices{gap}", dollars(usd))
}

/// Whether the model was never asked anything, as in a session that was opened and closed.
pub fn is_idle(tally: &Tally) -> bool {
    let total = &tally.total;
    total.usd == Usd::ZERO
        && [Count::Requests, Count::Calls, Count::BilledTokens].iter().all(|&count| total[count] == 0)
}

/// Whether the requests that were counted are those of the whole bill.
pub fn has_all_requests(tally: &Tally) -> bool {
    !tally.has_rows_without_requests && views_differ(tally).is_none()
}

fn totals(tally: &Tally) -> Vec<String> {
    let mut totals = Vec::new();
    if !tally.has_rows {
        let transcripts = plural(tally.transcript_count(), "transcript");
        totals.push(match tally.transcripts.subagents.len() as u64 {
            0 => transcripts,
            subagents => format!("{transcripts} ({} of subagents)", grouped(subagents)),
        });
    }
    totals.push(match tally.view {
        View::Content => plural(tally.total[Count::Calls], "call"),
        View::Requests => plural(tally.total[Count::Requests], "request"),
    });
    totals.push(plural(tally.total[Count::BilledTokens], "billed token"));
    totals
}

/// `a (10 tokens), b (5 tokens)`, or `None` if there are no models.
fn list_of_models(tokens: &ByName<u64>) -> Option<String> {
    let models: Vec<String> =
        tokens.0.iter().map(|(model, tokens)| format!("{model} ({})", plural(*tokens, "token"))).collect();
    (!models.is_empty()).then(|| models.join(", "))
}

/// What makes the report's numbers less than they seem.
pub fn warnings(now: &Tally) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(models) = list_of_models(&now.total.named().unpriced) {
        warnings.push(format!(
            "Unpriced, and so missing from every dollar figure: {models}. Add prices with --prices: to intercept for saved records, or to pair, on the transcripts, for rows and for records from 0.1.0."
        ));
    }
    if let Some(models) = list_of_models(&now.total.named().agent_priced) {
        warnings.push(format!("Priced from the agent's own logged cost, for lack of a list price: {models}. The split within a session is an estimate."));
    }
    warnings.extend(views_differ(now));
    if now.has_rows_without_requests && now.has_requests() {
        warnings.push("Some rows were saved without requests, as 0.1.0 saved them, so `requests` and `miss_usd` leave them out.".into());
    }
    warnings.extend(lower_bound(now));
    if now.has_undated {
        warnings.push("Some logs have no dates. They are dated by their file's modification time, or for a pipe by when it was read, so their days may be wrong.".into());
    }
    warnings.extend(drift(now));
    for stage in Stage::ALL {
        let coverage = now.coverage(stage);
        if coverage.with > 0 && coverage.without > 0 {
            let stage = stage.name();
            let calls = plural(coverage.without, "call");
            warnings.push(format!(
                "{calls} did not go through {stage}, so the figures that it gives leave them out."
            ));
        }
    }
    warnings
}

/// Says so if the content and the requests are not of the same bill. A row has only one view's cost.
fn views_differ(tally: &Tally) -> Option<String> {
    let content = &tally.content_cells.total;
    let requests = &tally.request_cells.total;
    let is_requests_alone = tally.view == View::Requests && tally.content_cells.is_empty();
    if tally.has_rows || tally.request_cells.is_empty() || is_requests_alone || tally.do_views_agree() {
        return None;
    }
    let bill =
        |sums: &Sums| format!("{} ({})", dollars(sums.usd), plural(sums[Count::BilledTokens], "token"));
    Some(format!(
        "The content comes to {} and the requests to {}: a filter kept more of one, or some records were saved without requests. Each table is of its own view, content or requests.",
        bill(content),
        bill(requests)
    ))
}

/// Names the tables that cannot be made of input with no requests.
fn tables_without_requests(tally: &Tally) -> Option<String> {
    if tally.has_requests() || tally.total[Count::BilledTokens] == 0 {
        return None;
    }
    let tables = TABLES.iter().filter(|table| table.needs_requests() && table.goes_with.is_none());
    let names: Vec<&str> = tables.map(|table| table.name).collect();
    Some(format!(
        "This input has no requests: it is too old (0.1.0 saved none), or was filtered. They are needed for the tables {}, and for --by hour, block, turn and miss.",
        names.join(", ")
    ))
}

/// Says by about how much the bill is too low, and why, if that comes to a cent.
fn lower_bound(tally: &Tally) -> Option<String> {
    let is_visible = |usd: &Usd| usd.dollars() >= 0.005;
    let missing = tally.total.missing_usd().filter(is_visible)?;
    let mut causes: Vec<_> = tally.total.named().missing.0.iter().collect();
    causes.sort_by_key(|(_, usd)| std::cmp::Reverse(*usd));
    let mut parts = Vec::new();
    for (cause, usd) in &causes {
        let words = match MissingCause::named(cause) {
            Some(MissingCause::Compaction) => "compactions with no usage",
            Some(MissingCause::Subagent) => "subagents with no transcript",
            Some(MissingCause::Output) => "placeholder output counts",
            None => "other causes",
        };
        if causes.len() == 1 {
            parts.push(words.to_owned());
        } else if parts.is_empty() || is_visible(usd) {
            parts.push(format!("{words} ({})", dollars(*usd)));
        }
    }
    Some(format!("The bill is a lower bound, by about {}: {}.", dollars(missing), parts.join(", ")))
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
    let missing = share_without_usage(tally)?;
    Some(format!(
        "No usage was found for {} of the calls, so their cost is missing. Either the log omits it, or the transcript format has changed.",
        percent(missing)
    ))
}

/// The share of the calls that have no usage, if it is so large that their dollars are no guide.
pub fn share_without_usage(tally: &Tally) -> Option<f64> {
    let total = &tally.total;
    share(total[Count::CallsWithoutUsage] as f64, total[Count::Calls] as f64)
        .filter(|share| *share >= DRIFT_PERCENT)
}

/// `None` for a selection of `unlogged` records alone, which says nothing about the format.
fn unexplained_share(tally: &Tally) -> Option<f64> {
    let total = &tally.total;
    let has_other_kinds =
        total[Count::Chars] > 0 || total[Count::UnloggedTokens] < total[Count::BilledTokens];
    let unexplained = total[Count::UnloggedTokens].saturating_sub(total[Count::SideTokens]);
    share(unexplained as f64, total[Count::BilledTokens] as f64).filter(|_| has_other_kinds)
}

/// How to read the numbers, for the foot of the report.
pub fn notes(data: Data) -> Vec<String> {
    let total = data.total();
    let mut notes = Vec::new();
    if total.usd > Usd::ZERO {
        notes.push(
            "Dollars are API list prices. On a subscription they are a relative measure, not what you pay."
                .into(),
        );
    }
    let measured = total[Count::MeasuredTokens] as f64;
    let estimated = total[Count::EstimatedTokens] as f64;
    let is_in_full = data.settings.is_whole_report() && !data.settings.is_summary;
    if let Some(part) = share(measured, measured + estimated).filter(|_| is_in_full) {
        notes.push(format!("{} of the logged content's tokens were measured from the API's usage counts; the rest are estimated.", percent(part)));
    }
    if data.settings.is_whole_report() {
        notes.extend(tables_without_requests(data.now));
    }
    if let Some(ratio) = data.settings.chars_per_token {
        let tokens = grouped(total.estimate_tokens(ratio) as u64);
        notes.push(format!("Est. tokens, {tokens} in all, are an estimate at {ratio} characters a token, as in Angel Cruz's article on shunt, and not what was billed."));
    }
    notes
}
