//! The layers that amounts are stacked in.

use maud::{Markup, html};

use super::axis::key;
use crate::tally::Request;

/// One layer of a stack.
#[derive(Clone)]
pub struct Series {
    /// What the legend calls it.
    pub name: String,
    /// The CSS class of its colour.
    pub colour: &'static str,
}

impl Series {
    /// A layer of this name and colour.
    pub fn new(name: &str, colour: &'static str) -> Self {
        Series { name: name.into(), colour }
    }
}

/// A sort of content that a context holds.
pub struct HeldSort {
    /// Its key in a request's `held`.
    pub key: &'static str,
    name: &'static str,
    colour: &'static str,
}

/// From the bottom up. What changes least is lowest, so that the layers above it are easy to follow.
pub const HELD_SORTS: [HeldSort; 9] = [
    HeldSort { key: "overhead", name: "system prompt and tools", colour: "grey" },
    HeldSort { key: "summary", name: "summary or earlier history", colour: "brown" },
    HeldSort { key: "injected", name: "injected by the agent", colour: "teal" },
    HeldSort { key: "prompts", name: "your prompts", colour: "pink" },
    HeldSort { key: "replies", name: "replies", colour: "green" },
    HeldSort { key: "thinking", name: "thinking", colour: "violet" },
    HeldSort { key: "inputs", name: "tool inputs", colour: "amber" },
    HeldSort { key: "results", name: "tool results", colour: "blue" },
    HeldSort { key: "unlogged", name: "not in the transcript", colour: "pale" },
];

/// The layers of a context: the [`HELD_SORTS`], and then what is of none of them.
pub fn held_sorts() -> Vec<Series> {
    let mut series = HELD_SORTS.map(|sort| Series::new(sort.name, sort.colour)).to_vec();
    series.push(Series::new("not broken down", "muted"));
    series
}

/// The layers of a cost, from the bottom up, in the order of [`cost_by_class`]. They share no colour with a
/// context's layers, which are drawn just above them.
pub fn billing_classes() -> Vec<Series> {
    vec![
        Series::new("cache reads", "indigo"),
        Series::new("cache writes", "coral"),
        Series::new("fresh input", "yellow"),
        Series::new("output", "pine"),
    ]
}

/// A request's dollars in each of the [`billing_classes`].
pub fn cost_by_class(request: &Request) -> [f64; 4] {
    let usd = request.usd_by_class;
    [usd.cache_read, usd.cache_write, usd.input, usd.output].map(|usd| usd.dollars())
}

/// Adds each of `amounts` to the sum in its place.
pub fn add_to(sums: &mut [f64], amounts: &[f64]) {
    for (sum, amount) in sums.iter_mut().zip(amounts) {
        *sum += amount;
    }
}

/// The legend's entries for the layers that have anything in them. `name` puts a layer's total in words.
pub fn keys(series: &[Series], totals: &[f64], name: impl Fn(f64) -> String) -> Markup {
    html! {
        @for (layer, &total) in series.iter().zip(totals) {
            @if total > 0.0 { (key(layer.colour, &layer.name, &name(total))) }
        }
    }
}
