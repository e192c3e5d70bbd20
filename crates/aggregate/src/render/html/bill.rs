//! The bill as boxes: kinds, then tools. The last column lists what is largest within each box.

use maud::{Markup, html};
use weighbridge_cli::text::printable;

use super::axis::sized;
use super::measure::Measure;
use super::paths::shortened;
use crate::groups::{self, Group};
use crate::key::Key;
use crate::numbers::share;
use crate::report::{Report, STACK_FIELDS};
use crate::tables::tools::plain_name;

/// The percentage of the picture's height that a line of text takes. A smaller box joins "other".
const LINE: f64 = 2.9;
const COLOURS: usize = 6;
/// Kinds and tools get boxes. Targets are too many and too small for them.
const LEVELS_WITH_BOXES: usize = 2;

/// The picture, or nothing if the input cannot be split up.
pub fn bill(report: &Report) -> Markup {
    let fields = report.usable(&STACK_FIELDS);
    let measure = Measure::of(report.data);
    let cells = groups::by(&fields, report.data.now, None);
    html! {
        @if !fields.is_empty() && measure.whole > 0.0 {
            section #bill {
                h2 { "What " (measure.noun()) " is made of" }
                p.caption { "A tool's box holds its inputs as well as its results. Beside a box are its largest parts." }
                div.icicle { (boxes(&cells.iter().collect::<Vec<_>>(), 0, measure)) }
            }
        }
    }
}

/// The values that `cells` have at `level`, largest first.
fn parts<'t>(cells: &[&Group<'t>], level: usize, measure: Measure) -> Vec<Group<'t>> {
    let name = |key: &Key| key.text(level).map(|name| Key::of_name(&name));
    let mut parts = groups::regroup(cells.iter().map(|&cell| cell.clone()), name);
    groups::sort_by_size(&mut parts, measure.metric);
    parts
}

fn label(part: &Group, level: usize) -> String {
    let name = part.name();
    printable(if level == 0 { plain_name(&name) } else { &name }).into()
}

/// One level of the picture, and beside each of its boxes the next.
fn boxes(cells: &[&Group], level: usize, measure: Measure) -> Markup {
    let all = parts(cells, level, measure);
    let large = all.iter().take_while(|part| measure.share(measure.amount(&part.sums)) >= LINE).count();
    let mut shown = all.clone();
    if all.len() > large + 1 {
        groups::cut(&mut shown, 1, large);
    }
    let whole: f64 = cells.iter().map(|cell| measure.amount(&cell.sums)).sum();
    html! {
        @for (number, part) in shown.iter().enumerate() {
            @let amount = measure.amount(&part.sums);
            @let lines = (measure.share(amount) / LINE) as usize;
            @let class = if level == 0 { format!("node c{}", number % COLOURS) } else { "node".into() };
            div class=(class) style=(sized("height", share(amount, whole).unwrap_or(0.0))) {
                div.box title={ (label(part, level)) ": " (measure.name(amount)) } {
                    @if lines > 0 {
                        span { (label(part, level)) }
                        b { (format!("{:.0}%", measure.share(amount))) }
                    }
                }
                @if part.key.is_rest() {
                    (list(&all[large..], level, lines, measure))
                } @else {
                    (within(cells, &part.name(), level, lines, measure))
                }
            }
        }
    }
}

/// What goes beside the box `name`, which is `lines` high.
fn within(cells: &[&Group], name: &str, level: usize, lines: usize, measure: Measure) -> Markup {
    let next = level + 1;
    let is_within = |cell: &&Group| cell.key.text(level).as_deref() == Some(name);
    let inner: Vec<&Group> = cells.iter().copied().filter(is_within).collect();
    if inner.iter().all(|cell| cell.key.value(next).is_none()) {
        html! {}
    } else if next < LEVELS_WITH_BOXES {
        html! { div.inner { (boxes(&inner, next, measure)) } }
    } else {
        list(&parts(&inner, next, measure), next, lines, measure)
    }
}

fn list(parts: &[Group], level: usize, lines: usize, measure: Measure) -> Markup {
    let labels: Vec<String> = parts.iter().take(lines).map(|part| label(part, level)).collect();
    html! {
        ol.largest {
            @for (part, label) in parts.iter().zip(&labels) {
                @let amount = measure.amount(&part.sums);
                li title=(label) {
                    span { (shortened(label, &labels)) }
                    @if measure.is_cost() { (measure.name(amount)) } @else { (format!("{:.1}%", measure.share(amount))) }
                }
            }
        }
    }
}
