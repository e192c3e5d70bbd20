//! The costliest sessions, each with a small curve of its context.

use maud::{Markup, html};
use weighbridge_cli::text::{plural, printable};

use super::axis::{self, Scale, Unit, compact};
use super::context::{MissText, marks_of};
use super::curve::{self, Curve};
use crate::numbers::dollars;
use crate::tables::sessions::folder_name;
use crate::tally::{Requests, Session};

const MOST_SESSIONS: usize = 12;
const MOST_STEPS: usize = 60;

/// The curves of the costliest sessions, within `limit`. They share a scale, so that their heights can be compared.
pub fn curves(requests: &Requests, limit: Option<usize>) -> Markup {
    let mut sessions = Session::all(requests);
    sessions.truncate(limit.unwrap_or(MOST_SESSIONS).min(MOST_SESSIONS));
    let curves: Vec<Curve> =
        sessions.iter().map(|session| Curve::of(&session.requests, MOST_STEPS)).collect();
    let peak = curves.iter().map(Curve::peak).max().unwrap_or(0);
    let scale = Scale::up_to(peak as f64, Unit::Count);
    html! {
        @if peak > 0 {
            p.caption { "Each session's context, request by request. Every box is " (compact(scale.top())) " tokens high." }
            ul.legend { (axis::key("blue", "context", "")) (axis::key("cut", "compaction", "")) (axis::key("miss", "cache miss", "")) }
            div.curves { @for (session, curve) in sessions.iter().zip(&curves) { (figure(session, curve, scale)) } }
        }
    }
}

fn figure(session: &Session, curve: &Curve, scale: Scale) -> Markup {
    let heights = curve.steps.iter().map(|step| step.largest.context_tokens as f64);
    let project = session.chief(|request| request.project);
    let folder = folder_name(project);
    html! {
        figure {
            figcaption {
                p { span { (printable(session.short_id)) } b { (session.spend.usd.map(dollars).unwrap_or_default()) } }
                p title=(printable(project)) { span { (printable(folder)) } (plural(session.spend.requests, "request")) }
            }
            div.area role="img" aria-label={ "Context, with a peak of " (plural(curve.peak(), "token")) } {
                svg viewBox={ "0 0 " (curve.steps.len()) " 1000" } preserveAspectRatio="none" {
                    path.blue d=(curve::area(heights, scale)) {}
                }
                (marks_of(curve, scale, |_, _| MissText::default()))
            }
        }
    }
}
