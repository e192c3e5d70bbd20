//! The pictures that judge savers: the lengths of results, and each claim beside its net saving.

use maud::{Markup, html};
use weighbridge_cli::text::{grouped, plural, printable};

use super::bars::bar;
use super::measure::Measure;
use crate::numbers::{percent, share};
use crate::scenarios;
use crate::tables::{Data, shunt};
use crate::tally::ResultSet;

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
    let measure = Measure::of(data);
    html! {
        p.caption { "Each saver's cut of what it touches, and its net saving on all of " (measure.noun()) "." }
        div.bars {
            @for row in scenarios::ranked(data.now).iter().filter(|row| !row.is_comparison && row.saving.chars > 0) {
                @let saving = &row.saving;
                @let reach = measure.pick(saving.usd, saving.chars);
                @let gross = measure.pick(saving.saved_usd, saving.saved_chars);
                @let net = measure.pick(saving.net_usd, saving.saved_chars);
                strong { (printable(&row.name)) }
                (bar("claimed", share(gross, reach).unwrap_or(0.0), "muted", &row.text.claim))
                (bar("net", measure.share(net).abs(), if net < 0.0 { "loss" } else { "accent" }, &percent(measure.share(net))))
            }
        }
    }
}
