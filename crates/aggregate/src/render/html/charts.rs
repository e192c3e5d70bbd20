//! The page's pictures, as boxes sized by CSS so that their labels stay readable on a phone.

use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::civil::Date;
use maud::{Markup, html};
use weighbridge_cli::text::{grouped, plural, printable};
use weighbridge_record::Usd;

use crate::groups::{self, Group};
use crate::key::Key;
use crate::numbers::{dollars, percent, share};
use crate::report::{Report, STACK_FIELDS};
use crate::scenarios;
use crate::sums::{Days, Metric};
use crate::tables::tools::kind_name;
use crate::tables::{Data, shunt};
use crate::tally::ResultSet;

/// A smaller share than this has no room for a label, and joins "other".
const SMALLEST_BOX: f64 = 2.6;
const MOST_DAYS: usize = 1100;
const COLOURS: usize = 6;

/// Dollars, or characters where nothing has a price.
#[derive(Clone, Copy)]
struct Scale {
    metric: Metric,
    whole: f64,
}

impl Scale {
    fn of(data: Data) -> Self {
        let metric = data.measure();
        Scale { metric, whole: data.total().get(metric) }
    }

    fn share(self, amount: f64) -> f64 {
        share(amount, self.whole).unwrap_or(0.0)
    }

    fn name(self, amount: f64) -> String {
        if self.metric == Metric::Usd {
            dollars(Usd::from_dollars(amount))
        } else {
            plural(amount as u64, "character")
        }
    }

    /// Whichever of the two is on this scale.
    fn pick(self, usd: Usd, chars: u64) -> f64 {
        if self.metric == Metric::Usd { usd.dollars() } else { chars as f64 }
    }

    fn noun(self) -> &'static str {
        if self.metric == Metric::Usd { "the bill" } else { "the context" }
    }
}

fn sized(property: &str, share: f64) -> String {
    format!("{property}:{:.2}%", share.clamp(0.0, 100.0))
}

/// One level of the picture, and under each of its boxes the next.
fn boxes(cells: &[&Group], level: usize, scale: Scale) -> Markup {
    let name = |key: &Key| key.text(level).map(|name| Key::of_name(&name));
    let mut parts = groups::regroup(cells.iter().map(|&cell| cell.clone()), name);
    groups::sort_by_size(&mut parts, scale.metric);
    let large =
        parts.iter().take_while(|part| scale.share(part.sums.get(scale.metric)) >= SMALLEST_BOX).count();
    if parts.len() > large + 1 {
        groups::cut(&mut parts, 1, large);
    }
    let whole: f64 = cells.iter().map(|cell| cell.sums.get(scale.metric)).sum();
    html! {
        @for (number, part) in parts.iter().enumerate() {
            @let amount = part.sums.get(scale.metric);
            @let text = part.name();
            @let label = printable(if level == 0 { kind_name(&text) } else { &text });
            @let inner: Vec<&Group> = cells.iter().copied().filter(|cell| !part.key.is_rest() && cell.key.text(level).as_deref() == Some(&text)).collect();
            div class=(if level == 0 { format!("node c{}", number % COLOURS) } else { "node".into() }) style=(sized("height", share(amount, whole).unwrap_or(0.0))) {
                div.box title={ (label) ": " (scale.name(amount)) } {
                    @if scale.share(amount) >= SMALLEST_BOX {
                        span { (label.rsplit('/').next().unwrap_or_default()) }
                        b { (format!("{:.0}%", scale.share(amount))) }
                    }
                }
                @if inner.iter().any(|cell| cell.key.value(level + 1).is_some()) { div.inner { (boxes(&inner, level + 1, scale)) } }
            }
        }
    }
}

/// The bill as nested boxes: kinds, then tools, then targets.
pub fn bill(report: &Report) -> Markup {
    let fields = report.usable(&STACK_FIELDS);
    let scale = Scale::of(report.data);
    let cells = groups::by(&fields, report.data.now, None);
    html! {
        @if !fields.is_empty() && scale.whole > 0.0 {
            section #bill {
                h2 { "Where " (scale.noun()) " goes, by " (fields.join(", ")) }
                p.caption { "A tool's box holds its inputs as well as its results." }
                div.icicle { (boxes(&cells.iter().collect::<Vec<_>>(), 0, scale)) }
            }
        }
    }
}

/// A column for each day of the period.
pub fn trend(report: &Report) -> Markup {
    let now = report.data.now;
    let scale = Scale::of(report.data);
    let Some(Days { first, last }) = now.total.days.filter(|_| now.can_group_on("day")) else {
        return html! {};
    };
    let of_day = |day: &Group| Some((day.name().parse().ok()?, day.sums.get(scale.metric)));
    let amounts: BTreeMap<Date, f64> = groups::by(&["day"], now, None).iter().filter_map(of_day).collect();
    let back = last.series((-1).day()).take_while(|day| *day >= first).take(MOST_DAYS);
    let mut days: Vec<(Date, f64)> =
        back.map(|day| (day, amounts.get(&day).copied().unwrap_or(0.0))).collect();
    days.reverse();
    let (peak_day, peak) = days.iter().copied().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((last, 0.0));
    html! {
        section #trend {
            h2 { "By day" }
            p.caption { "The highest day is " (peak_day) ", at " (scale.name(peak)) "." }
            div.columns.sparse[days.len() <= 62] {
                @for (day, amount) in &days {
                    div title={ (day) ": " (scale.name(*amount)) } style=(sized("height", share(*amount, peak).unwrap_or(0.0))) {}
                }
            }
            div.axis { span { (days.first().map_or(first, |day| day.0)) } span { (last) } }
        }
    }
}

fn bar(label: &str, width: f64, class: &str, value: &str) -> Markup {
    html! {
        span.label { (printable(label)) }
        span.track { span class={ "fill " (class) } style=(sized("width", width)) {} }
        span.value { (printable(value)) }
    }
}

/// Bars of characters by the length of results, with the threshold marked.
pub fn sizes(data: Data) -> Markup {
    let histogram = data.now.sizes.histogram(&[ResultSet::Read, ResultSet::CatFamily]);
    let first_blocked = shunt::threshold(data.now) + 1;
    let mut edges = vec![0, 51, 101, 201, 501, 1001, first_blocked];
    edges.sort_unstable();
    edges.dedup();
    let all = histogram.at_least(0).chars as f64;
    html! {
        p.caption { "Characters of Read and cat-family results, by their length in lines." }
        div.bars {
            @for (at, &from) in edges.iter().enumerate() {
                @let to = edges.get(at + 1);
                @let chars = histogram.at_least(from).chars - to.map_or(0, |&to| histogram.at_least(to).chars);
                @let part = share(chars as f64, all).unwrap_or(0.0);
                @let from_name = grouped(from);
                @let label = to.map_or(format!("{from_name} or more"), |to| format!("{from_name} to {}", grouped(to - 1)));
                @if from == first_blocked { span.threshold { "shunt's threshold: " (plural(from - 1, "line")) } }
                (bar(&label, part, if from >= first_blocked { "accent" } else { "muted" }, &percent(part)))
            }
        }
    }
}

/// Each saver's claim beside its net saving.
pub fn claims(data: Data) -> Markup {
    let scale = Scale::of(data);
    html! {
        p.caption { "Each saver's cut of what it touches, and its net saving on all of " (scale.noun()) "." }
        div.bars {
            @for row in scenarios::ranked(data.now).iter().filter(|row| !row.is_comparison && row.saving.chars > 0) {
                @let saving = &row.saving;
                @let reach = scale.pick(saving.usd, saving.chars);
                @let gross = scale.pick(saving.saved_usd, saving.saved_chars);
                @let net = scale.pick(saving.net_usd, saving.saved_chars);
                strong { (printable(&row.name)) }
                (bar("claimed", share(gross, reach).unwrap_or(0.0), "muted", &row.text.claim))
                (bar("real", scale.share(net).abs(), if net < 0.0 { "loss" } else { "accent" }, &percent(scale.share(net))))
            }
        }
    }
}
