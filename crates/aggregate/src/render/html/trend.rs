//! Charts along an axis of time: the days of a period, and groupings on a field of time.

use jiff::civil::DateTime;
use maud::{Markup, html};

use super::axis::{self, Label, Scale, sized};
use super::calendar::{Period, axis_label};
use super::columns::{Column, Columns};
use super::measure::Measure;
use super::series::{self, Series};
use crate::groups::{self, Group};
use crate::numbers::share;
use crate::tables::Data;

/// A period of more days than this is drawn in weeks, and so on, so that a phone can show each stack.
const MOST_PLACES: usize = 100;
/// A grouping keeps the period that was asked for up to this many columns.
const MOST_COLUMNS: usize = 400;
/// The colours of the largest values of a second field.
const COLOURS: [&str; 6] = ["blue", "amber", "green", "violet", "teal", "pink"];

/// The section that shows when the period's money went.
pub fn days(data: Data) -> Markup {
    if !data.now.can_group_on("day") {
        return html! {};
    }
    let measure = Measure::of(data);
    let days = plain(&groups::by(&["day"], data.now, None), 0, Period::Day, measure);
    let highest_day = highest(&days, measure);
    let mut columns = days.joined_until(|columns| columns.starts().nth(MOST_PLACES).is_none());
    if measure.is_cost() {
        columns.split_by_class(&data.now.requests);
    }
    columns.mark_limits(&data.now.requests);
    html! {
        @if let Some(highest_day) = highest_day {
            section #trend {
                h2 { (measure.title()) " by " (columns.period.name()) }
                p.caption { (highest_day) }
                (draw(&columns, measure))
            }
        }
    }
}

/// The chart of `groups` on `fields`, if one of those is a time. The first other field gives the layers.
pub fn of_groups(data: Data, groups: &[Group], fields: &[&str]) -> Option<Markup> {
    let time = fields.iter().position(|field| Period::of_field(field).is_some())?;
    let period = Period::of_field(fields[time])?;
    let measure = Measure::of(data);
    let layer_field = fields.iter().position(|field| Period::of_field(field).is_none());
    let columns = match layer_field {
        Some(field) => layered(groups, time, field, period, measure),
        None => plain(groups, time, period, measure),
    };
    let highest = highest(&columns, measure)?;
    let mut columns = columns.joined_until(|columns| columns.by_start.len() <= MOST_COLUMNS);
    if layer_field.is_none() && measure.is_cost() {
        columns.split_by_class(&data.now.requests);
    }
    columns.mark_limits(&data.now.requests);
    let undated = groups.iter().filter(|group| start_of(group, time, period).is_none());
    let undated: f64 = undated.map(|group| measure.amount(&group.sums)).sum();
    Some(html! {
        p.caption {
            (highest)
            @if columns.period != period { " Each column is a " (columns.period.name()) "." }
            @if undated > 0.0 { " Not drawn: " (measure.name(undated)) " in rows with no " (period.name()) "." }
        }
        (draw(&columns, measure))
    })
}

fn start_of(group: &Group, time: usize, period: Period) -> Option<DateTime> {
    period.parse(&group.key.text(time)?)
}

/// Columns of the groups, whose field at `time` names a period. `layer` says which layer a group is in.
fn fill(
    mut columns: Columns,
    groups: &[Group],
    time: usize,
    measure: Measure,
    layer: impl Fn(&Group) -> usize,
) -> Columns {
    for group in groups {
        if let Some(start) = start_of(group, time, columns.period) {
            columns.add(start, layer(group), measure.amount(&group.sums));
        }
    }
    columns
}

/// Columns of one layer.
fn plain(groups: &[Group], time: usize, period: Period, measure: Measure) -> Columns {
    fill(Columns::new(period, vec![Series::new("all", "blue")]), groups, time, measure, |_| 0)
}

/// Columns with a layer for each of the largest values of the field at `field`, and one for the rest.
fn layered(groups: &[Group], time: usize, field: usize, period: Period, measure: Measure) -> Columns {
    let mut values =
        groups::regroup(groups.iter().cloned(), |key| (!key.is_rest()).then(|| key.select(&[field])));
    groups::sort_by_size(&mut values, measure.metric);
    values.truncate(COLOURS.len());
    let mut series: Vec<Series> = Vec::new();
    for (value, colour) in values.iter().zip(COLOURS) {
        series.push(Series::new(&value.key.name().unwrap_or("(none)".into()), colour));
    }
    series.push(Series::new("all the rest", "grey"));
    fill(Columns::new(period, series), groups, time, measure, |group| {
        let key = group.key.select(&[field]);
        values.iter().position(|value| value.key == key).unwrap_or(values.len())
    })
}

/// A sentence on the highest column, unless all are empty.
fn highest(columns: &Columns, measure: Measure) -> Option<String> {
    let (&start, column) = columns.by_start.iter().max_by(|a, b| a.1.total().total_cmp(&b.1.total()))?;
    let period = columns.period;
    let amount = measure.name(column.total());
    (column.total() > 0.0)
        .then(|| format!("The highest {} is {}, at {amount}.", period.name(), period.describe(start)))
}

fn draw(columns: &Columns, measure: Measure) -> Markup {
    let Some(&first) = columns.by_start.keys().next() else { return html! {} };
    let period = columns.period;
    let length = columns.length();
    let along = |time: DateTime| time.duration_since(first).as_secs_f64() / length.as_secs_f64() * 100.0;
    let peak = columns.by_start.values().map(Column::total).fold(0.0, f64::max);
    let scale = Scale::up_to(peak, measure.unit());
    let drawing = html! {
        @for (&start, column) in &columns.by_start {
            @let width = along(period.end(start)) - along(start);
            div.column.limit[column.limit_hit] title=(tooltip(columns, start, measure))
                style={ (sized("left", along(start))) (sized("width", width)) (sized("height", scale.height(column.total()))) } {
                @for (layer, &amount) in columns.series.iter().zip(&column.amounts) {
                    @if amount > 0.0 {
                        i class=(layer.colour) style=(sized("height", share(amount, column.total()).unwrap_or(0.0))) {}
                    }
                }
            }
        }
    };
    html! {
        ul.legend {
            @if columns.series.len() > 1 { (series::keys(&columns.series, &columns.totals(), |total| measure.name(total))) }
            @if columns.by_start.values().any(|column| column.limit_hit) { (axis::key("miss", "limit hit", "")) }
        }
        (axis::frame(&format!("{} by {}", measure.title(), period.name()), scale, &labels(columns, first), drawing))
    }
}

/// Dates at even steps from `first`, each at the start of a period.
fn labels(columns: &Columns, first: DateTime) -> Vec<Label> {
    let length = columns.length();
    if columns.period > Period::Day {
        let starts: Vec<DateTime> = columns.starts().collect();
        return axis::spread_labels(starts.len(), |place| axis_label(starts[place], columns.period, length));
    }
    // These are counted and not listed: one wrong date can put millions of hours between the ends.
    let hours: i64 = if columns.period == Period::Day { 24 } else { 1 };
    axis::spread_labels((length.as_hours() / hours) as usize, |place| {
        let time = first.saturating_add(jiff::SignedDuration::from_hours(place as i64 * hours));
        axis_label(time, columns.period, length)
    })
}

fn tooltip(columns: &Columns, start: DateTime, measure: Measure) -> String {
    format!("{}: {}", columns.period.describe(start), measure.name(columns.by_start[&start].total()))
}
