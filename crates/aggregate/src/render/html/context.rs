//! One session: its context over time, stacked by what it held, and under that what each request cost.

use maud::{Markup, html};
use weighbridge_cli::text::{grouped, plural, printable};
use weighbridge_record::Usd;

use super::axis::{self, Label, Scale, Unit, sized};
use super::calendar::{Period, axis_label, local_time};
use super::curve::{self, Curve, Step};
use super::series::{self, Series, add_to};
use crate::numbers::{dollars, share};
use crate::tally::{Requests, Session};

/// A wide page gives each step about three pixels.
const MOST_STEPS: usize = 300;
/// This many of the costliest misses are marked with their cost.
const MISSES_NAMED: usize = 4;
/// The percentage of the width that such a label needs on a phone.
const LABEL_WIDTH: f64 = 18.0;

/// The charts of the costliest session of `requests`.
pub fn context(requests: &Requests) -> Markup {
    let Some(session) = Session::all(requests).into_iter().next() else { return html! {} };
    let curve = Curve::of(&session.requests, MOST_STEPS);
    if curve.peak() == 0 {
        return html! {};
    }
    let labels = clock_labels(&curve, requests);
    let thread = if curve.requests[0].subagent.is_some() { "longest subagent" } else { "main thread" };
    html! {
        section #context {
            h2 { "What the context held, in tokens" }
            p.caption {
                "Session " (printable(session.short_id)) ": the " (thread) "'s "
                (plural(curve.requests.len() as u64, "request")) " in order, without the pauses. "
                "Each pays for all that is under the curve. The peak is " (grouped(curve.peak())) " tokens."
            }
            (held_chart(&curve, &labels, requests))
            (cost_chart(&curve, &labels))
        }
    }
}

fn clock_labels(curve: &Curve, requests: &Requests) -> Vec<Label> {
    axis::spread_labels(curve.steps.len(), |place| {
        axis_label(local_time(curve.steps[place].first, requests), Period::Hour, jiff::SignedDuration::ZERO)
    })
}

/// Stacked areas. `steps` has each step's amount in each layer.
fn stack(series: &[Series], steps: &[Vec<f64>], scale: Scale) -> Markup {
    let is_used = |&layer: &usize| steps.iter().any(|amounts| amounts[layer] > 0.0);
    html! {
        svg viewBox={ "0 0 " (steps.len()) " 1000" } preserveAspectRatio="none" {
            // Each area reaches the foot, and the lower ones are painted over it.
            @for layer in (0..series.len()).rev().filter(is_used) {
                @let tops = steps.iter().map(|amounts| amounts[..=layer].iter().sum::<f64>());
                path class=(series[layer].colour) d=(curve::area(tops, scale)) {}
            }
        }
    }
}

fn held_chart(curve: &Curve, labels: &[Label], requests: &Requests) -> Markup {
    let series = series::held_sorts();
    let mut totals = vec![0.0; series.len()];
    for request in &curve.requests {
        add_to(&mut totals, &curve::layers(request, requests));
    }
    let all: f64 = totals.iter().sum();
    let of_all = |total| match share(total, all).unwrap_or(0.0) {
        ..0.5 => "<1%".into(),
        part => format!("{part:.0}%"),
    };
    let steps: Vec<Vec<f64>> = curve.steps.iter().map(|step| curve::layers(step.largest, requests)).collect();
    let scale = Scale::up_to(curve.peak() as f64, Unit::Count);
    let drawing = html! { (stack(&series, &steps, scale)) (marks(curve, scale, requests)) };
    html! {
        ul.legend { (series::keys(&series, &totals, of_all)) }
        ul.legend { (mark_keys(curve)) }
        div.tall { (axis::frame("Context by request, stacked by what it held", scale, labels, drawing)) }
    }
}

fn mark_keys(curve: &Curve) -> Markup {
    let compactions: u64 = curve.steps.iter().map(|step| step.compactions).sum();
    let misses: usize = curve.steps.iter().map(|step| step.misses.len()).sum();
    let extra = curve.steps.iter().fold(Usd::ZERO, |sum, step| sum + step.miss_usd());
    let extra = if extra > Usd::ZERO { format!("+{}", dollars(extra)) } else { String::new() };
    let noun = if misses == 1 { "cache miss" } else { "cache misses" };
    html! {
        @if compactions > 0 { (axis::key("cut", &plural(compactions, "compaction"), "")) }
        @if misses > 0 { (axis::key("miss", &format!("{} {noun}", grouped(misses as u64)), &extra)) }
    }
}

/// The places of the costliest misses that are far enough apart for their labels.
fn places_to_name(costs: &[Usd]) -> Vec<usize> {
    let mut places: Vec<usize> = (0..costs.len()).filter(|&place| costs[place] > Usd::ZERO).collect();
    places.sort_by_key(|&place| std::cmp::Reverse(costs[place]));
    let apart = costs.len() as f64 * LABEL_WIDTH / 100.0;
    let mut named: Vec<usize> = Vec::new();
    for place in places {
        if named.len() < MISSES_NAMED && named.iter().all(|other| other.abs_diff(place) as f64 >= apart) {
            named.push(place);
        }
    }
    named
}

/// A line for each compaction, and a pointer on the curve for each miss.
pub fn marks_of(curve: &Curve, scale: Scale, miss: impl Fn(usize, &Step) -> MissText) -> Markup {
    let along = |place: f64| place / curve.steps.len() as f64 * 100.0;
    html! {
        @for (place, step) in curve.steps.iter().enumerate() {
            @if step.compactions > 0 {
                // The drop comes after a step whose largest prompt is from before the compaction.
                @let edge = if step.first.after_compaction { place } else { place + 1 };
                i.cut style=(sized("left", along(edge as f64))) {}
            }
            @if !step.misses.is_empty() {
                @let text = miss(place, step);
                @let left = along(place as f64 + 0.5);
                @let height = scale.height(step.largest.context_tokens as f64);
                i.miss.late[left > 90.0] title=[text.tooltip] style={ (sized("left", left)) (sized("bottom", height)) } {
                    @if let Some(label) = text.label { span { (label) } }
                }
            }
        }
    }
}

/// What the mark of a step's misses says.
#[derive(Default)]
pub struct MissText {
    tooltip: Option<String>,
    label: Option<String>,
}

fn marks(curve: &Curve, scale: Scale, requests: &Requests) -> Markup {
    let named = places_to_name(&curve.steps.iter().map(Step::miss_usd).collect::<Vec<_>>());
    marks_of(curve, scale, |place, step| {
        let Some(worst) = step.misses.iter().max_by_key(|request| request.miss_usd) else {
            return MissText::default();
        };
        let cause = worst.miss.map_or("", |miss| miss.name());
        let time = Period::Hour.describe(local_time(worst, requests));
        let extra = if worst.usd.is_some() { format!("+{}", dollars(worst.miss_usd)) } else { String::new() };
        MissText {
            tooltip: Some(format!("{time}: cache miss ({cause}) {extra}")),
            label: named.contains(&place).then(|| format!("{cause}\n{extra}")),
        }
    })
}

fn cost_chart(curve: &Curve, labels: &[Label]) -> Markup {
    let mut series = series::billing_classes();
    series.push(Series::new("subagents and side requests", "grey"));
    let steps: Vec<Vec<f64>> = curve.steps.iter().map(|step| step.usd.to_vec()).collect();
    let mut totals = vec![0.0; series.len()];
    steps.iter().for_each(|amounts| add_to(&mut totals, amounts));
    let peak = steps.iter().map(|amounts| amounts.iter().sum()).fold(0.0, f64::max);
    let scale = Scale::up_to(peak, Unit::Dollars);
    let title = match curve.run {
        1 => "Cost of each request".into(),
        run => format!("Cost, {} requests at a time", grouped(run as u64)),
    };
    html! {
        @if peak > 0.0 {
            h3 { (title) }
            ul.legend { (series::keys(&series, &totals, |total| dollars(Usd::from_dollars(total)))) }
            (axis::frame(&title, scale, labels, stack(&series, &steps, scale)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_misses_too_close_for_two_labels_the_costlier_is_named() {
        let mut costs = vec![Usd::ZERO; 100];
        costs[10] = Usd(5);
        costs[12] = Usd(9);
        costs[60] = Usd(1);
        assert_eq!(places_to_name(&costs), [12, 60]);
    }
}
