//! The top of the page: the bill, a few figures that say why it is that large, what to change, and
//! shunt's verdict.

use maud::{Markup, html};
use weighbridge_cli::text::{grouped, printable};
use weighbridge_record::{Stage, Usd};

use crate::numbers::{dollars, share};
use crate::report::Report;
use crate::summary::{Passage, Style, changes};
use crate::tables::shunt;
use crate::tally::{LARGE_CONTEXT, Request, Requests, Session, Spend, Tally};

/// A part of the bill that has one cause. Causes overlap.
struct Cause {
    usd: Usd,
    words: String,
}

fn cost<'r>(requests: impl IntoIterator<Item = &'r Request>) -> Usd {
    Spend::of(requests).usd.unwrap_or_default()
}

fn causes(kept: &Requests) -> Vec<Cause> {
    let sum = |part: fn(&Request) -> Usd| kept.all().fold(Usd::ZERO, |sum, request| sum + part(request));
    let mut causes = vec![
        Cause { usd: sum(|request| request.usd_by_class.cache_read), words: "reading context again".into() },
        Cause {
            usd: cost(kept.all().filter(|request| request.has_large_context())),
            words: format!("requests over {} tokens", grouped(LARGE_CONTEXT)),
        },
        Cause { usd: sum(|request| request.miss_usd), words: "extra for cache misses".into() },
    ];
    let sessions = Session::all(kept);
    if let [costliest, _, ..] = &sessions[..] {
        let words = format!("the costliest of {} sessions", grouped(sessions.len() as u64));
        causes.push(Cause { usd: costliest.spend.usd.unwrap_or_default(), words });
    }
    causes
}

/// The causes as shares of the bill. They are left out unless the requests are of the same bill as the heading.
fn figures(requests: &Requests, bill: Usd) -> Markup {
    let is_same_bill = (cost(requests.all()) - bill).dollars().abs() < 0.005;
    html! {
        @if is_same_bill {
            ul.figures {
                @for cause in causes(requests) {
                    @if let Some(part) = share(cause.usd.dollars(), bill.dollars()).filter(|part| *part >= 0.5) {
                        li { b { (format!("{part:.0}%")) } " " (dollars(cause.usd)) span { (cause.words) } }
                    }
                }
            }
        }
    }
}

/// The changes, in the words of the default report.
fn what_to_change(tally: &Tally) -> Markup {
    html! {
        div.changes {
            @for Passage { style, text } in changes::passages(tally) {
                @match style {
                    Style::Heading => h2 { (text) },
                    Style::Item => p { b { (text) } },
                    Style::Detail => p.detail { (text) },
                    Style::Code => p.detail { code { (text) } },
                    Style::Opening | Style::Plain => p { (text) },
                }
            }
        }
    }
}

/// The page's header.
pub fn head(report: &Report) -> Markup {
    let now = report.data.now;
    let bill = now.total.usd;
    let has_advice =
        report.data.settings.is_whole_report() && !now.is_empty() && now.has_run(Stage::Intercept);
    html! {
        header {
            p.brand { "weighbridge" }
            h1 { @if bill > Usd::ZERO { (dollars(bill)) } @else { "Report" } }
            @for text in &report.scope { p.scope { (printable(text)) } }
            @for text in report.alerts() { p.alert { (printable(text)) } }
            @if report.data.settings.is_whole_report() { (figures(&now.requests, bill)) }
            @if has_advice { (what_to_change(now)) }
            @if let Some(answer) = &report.answer {
                p.answer {
                    @if has_advice { (shunt::introduction(now)) " " }
                    (printable(answer))
                    @if has_advice && let Some(rtk) = changes::rtk(now) { " " (rtk) }
                }
            }
        }
    }
}
