//! Bars that lie flat, each with its name and its value.

use maud::{Markup, html};
use weighbridge_cli::text::printable;

use super::axis::sized;
use super::measure::Measure;
use super::paths::shortened;
use super::table::leading_column;
use crate::groups::{self, Group};
use crate::numbers::share;
use crate::table::Table;

/// A chart has at most this many bars, and one for the rest.
const MOST_BARS: usize = 15;

/// One row of a `div.bars`. `width` is in percent, and `class` gives the colour.
pub fn bar(label: &str, width: f64, class: &str, value: &str) -> Markup {
    html! {
        span.label title=(printable(label)) { (printable(label)) }
        span.track { span class={ "fill " (class) } style=(sized("width", width)) {} }
        span.value { (printable(value)) }
    }
}

struct Bar {
    label: String,
    amount: f64,
    colour: &'static str,
}

/// The longest bar fills its track. One bar alone compares nothing, and is not drawn.
fn draw(bars: &[Bar], measure: Measure) -> Markup {
    let longest = bars.iter().map(|bar| bar.amount).fold(0.0, f64::max);
    html! {
        @if bars.len() > 1 && longest > 0.0 {
            div.bars.named {
                @for row in bars {
                    (bar(&row.label, share(row.amount, longest).unwrap_or(0.0), row.colour, &measure.name(row.amount)))
                }
            }
        }
    }
}

/// A bar for each of the largest groups on `field_count` fields.
pub fn of_groups(groups: &[Group], field_count: usize, measure: Measure) -> Markup {
    let mut groups = groups.to_vec();
    groups::sort_by_size(&mut groups, measure.metric);
    groups::cut(&mut groups, field_count, MOST_BARS);
    let values = |group: &Group| -> Vec<String> {
        (0..field_count).filter_map(|position| group.key.text(position)).map(String::from).collect()
    };
    let all_values: Vec<String> = groups.iter().flat_map(values).collect();
    let bar = |group: &Group| {
        let amount = measure.amount(&group.sums);
        if group.key.is_rest() {
            return Bar { label: "all the rest".into(), amount, colour: "muted" };
        }
        let own = values(group);
        let names: Vec<&str> = own.iter().map(|value| shortened(value, &all_values)).collect();
        let label = if names.is_empty() { "(none)".into() } else { names.join(" · ") };
        Bar { label, amount, colour: "accent" }
    };
    draw(&groups.iter().map(bar).collect::<Vec<_>>(), measure)
}

/// A bar for each of a table's first rows, named by its first cell and as long as its cost.
pub fn of_table(table: &Table, measure: Measure) -> Markup {
    let columns = table.for_people();
    let amounts = leading_column(table, &columns).map(|place| columns[place]);
    let (Some(labels), Some(amounts)) = (columns.first(), amounts) else {
        return html! {};
    };
    let bar = |row| {
        let amount = amounts.cell(row).number()?;
        Some(Bar { label: labels.cell(row).display().into(), amount, colour: "accent" })
    };
    draw(&(0..table.rows).filter_map(bar).take(MOST_BARS).collect::<Vec<_>>(), measure)
}
