//! The pictures that judge savers: the lengths of results, and each claim beside its net saving.

use maud::{Markup, html};
use weighbridge_cli::text::{grouped, plural, printable};
use weighbridge_record::Evidence;
use weighbridge_record::catalog::{self, Adoption};

use super::bars::bar;
use super::measure::Measure;
use crate::numbers::{percent, share};
use crate::scenarios::{self, Scenario};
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

/// Each saver's cut of what it touches, beside its claim and its net saving.
pub fn claims(data: Data) -> Markup {
    let measure = Measure::of(data);
    html! {
        p.caption {
            "Each saver's cut of what it touches, and its net saving on all of " (measure.noun()) ". "
            "A claimed range is drawn to its low end."
        }
        div.bars {
            @for row in scenarios::ranked(data.now).iter().filter(|row| !row.is_comparison && row.saving.chars > 0) {
                @let saving = &row.saving;
                @let reach = measure.pick(saving.usd, saving.chars);
                @let cut = share(measure.pick(saving.saved_usd, saving.saved_chars), reach).unwrap_or(0.0);
                @let net = measure.share(measure.pick(saving.net_usd, saving.saved_chars));
                @let net_label = if row.evidence == Evidence::Claimed { "net, if so" } else { "net" };
                strong { (printable(&row.name)) }
                @if let Some(claimed) = tested_claim(row) {
                    (bar(Evidence::Claimed.name(), claimed, "pale", &row.text.claim))
                }
                @let colour = if row.evidence == Evidence::Claimed { "pale" } else { "muted" };
                (bar(row.evidence.name(), cut, colour, &format!("{cut:.0}%")))
                (bar(net_label, net.abs(), if net < 0.0 { "loss" } else { "accent" }, &percent(net)))
            }
        }
    }
}

/// The least percentage that a saver's makers claim, if its figure rests on something else: 59 for `59-99%`.
/// A built-in habit has no makers, and its `claim` is only what the model supposes.
fn tested_claim(row: &Scenario) -> Option<f64> {
    let has_makers = catalog::describe(&row.name).is_none_or(|known| known.adoption == Adoption::Plugin);
    if !has_makers || row.evidence == Evidence::Claimed {
        return None;
    }
    let low_end = row.text.claim.strip_suffix('%')?.split('-').next()?;
    low_end.trim().parse().ok().filter(|percent| (0.0..=100.0).contains(percent))
}
