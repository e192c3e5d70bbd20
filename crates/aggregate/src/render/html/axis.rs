//! Scales with round marks, and the frame that a plot is drawn in. Labels are HTML and not part of any
//! drawing, so they keep their size on a phone.

use maud::{Markup, html};
use weighbridge_cli::text::printable;

/// A scale has at most this many steps.
const MOST_STEPS: f64 = 5.0;
/// A phone has room for this many labels along a plot.
const MOST_LABELS: usize = 4;

/// What a scale counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    /// Dollars.
    Dollars,
    /// Tokens or characters.
    Count,
}

/// An upright scale from zero to a round number.
#[derive(Clone, Copy)]
pub struct Scale {
    step: f64,
    steps: u32,
    unit: Unit,
}

impl Scale {
    /// The lowest scale that holds `peak`, in steps of 1, 2 or 5 times a power of ten.
    /// For $147.54 it is $0, $50, $100, $150.
    pub fn up_to(peak: f64, unit: Unit) -> Self {
        let smallest_step = if unit == Unit::Dollars { 0.0001 } else { 1.0 };
        let rough = (peak / MOST_STEPS).max(smallest_step);
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|step| *step >= rough);
        let step = step.unwrap_or(10.0 * power);
        Scale { step, steps: (peak / step).ceil().max(1.0) as u32, unit }
    }

    /// How far up `amount` is, in percent.
    pub fn height(self, amount: f64) -> f64 {
        amount / self.top() * 100.0
    }

    /// The amount at its highest mark.
    pub fn top(self) -> f64 {
        self.step * f64::from(self.steps)
    }

    fn marks(self) -> impl Iterator<Item = f64> {
        (0..=self.steps).map(move |number| self.step * f64::from(number))
    }

    fn name(self, amount: f64) -> String {
        match self.unit {
            Unit::Count => compact(amount),
            Unit::Dollars if self.step >= 1.0 || amount == 0.0 => format!("${}", compact(amount)),
            Unit::Dollars if self.step >= 0.009 => format!("${amount:.2}"),
            Unit::Dollars => format!("${amount:.4}"),
        }
    }
}

/// A round number in few characters: `950`, `200k`, `1.5M`.
pub fn compact(amount: f64) -> String {
    for (size, suffix) in [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")] {
        if amount >= size {
            return format!("{}{suffix}", (amount / size * 10.0).round() / 10.0);
        }
    }
    format!("{amount:.0}")
}

/// A CSS declaration of a length in percent.
pub fn sized(property: &str, percent: f64) -> String {
    format!("{property}:{:.2}%;", percent.clamp(0.0, 100.0))
}

/// A label under a plot.
pub struct Label {
    /// How far along it starts, in percent.
    pub left: f64,
    /// What it says.
    pub text: String,
}

/// Labels for `places` equal places in a row, evenly spread. Each has a quarter of the width to its right.
pub fn spread_labels(places: usize, name: impl Fn(usize) -> String) -> Vec<Label> {
    let every = places.div_ceil(MOST_LABELS).max(1);
    let has_room = |place: &usize| (places - place) * (MOST_LABELS + 1) >= places;
    let label = |place: usize| Label { left: place as f64 / places as f64 * 100.0, text: name(place) };
    (0..places).step_by(every).filter(has_room).map(label).collect()
}

/// `drawing` between its axes. `description` is for those who cannot see it.
pub fn frame(description: &str, scale: Scale, labels: &[Label], drawing: Markup) -> Markup {
    html! {
        div.plot role="img" aria-label=(printable(description)) {
            div.area {
                @for mark in scale.marks() {
                    div.rule style=(sized("bottom", scale.height(mark))) { span { (scale.name(mark)) } }
                }
                (drawing)
            }
            div.along { @for label in labels { span style=(sized("left", label.left)) { (label.text) } } }
        }
    }
}

/// One entry of a legend. `class` gives it its colour or shape.
pub fn key(class: &str, name: &str, value: &str) -> Markup {
    html! { li { i class=(class) {} (printable(name)) @if !value.is_empty() { " " b { (value) } } } }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(peak: f64, unit: Unit) -> String {
        let scale = Scale::up_to(peak, unit);
        scale.marks().map(|mark| scale.name(mark)).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_scale_has_round_marks_that_differ() {
        assert_eq!(names(147.54, Unit::Dollars), "$0 $50 $100 $150");
        assert_eq!(names(1.2, Unit::Dollars), "$0 $0.50 $1.00 $1.50");
        assert_eq!(names(0.0035, Unit::Dollars), "$0 $0.0010 $0.0020 $0.0030 $0.0040");
        assert_eq!(names(1_400_000.0, Unit::Count), "0 500k 1M 1.5M");
        assert_eq!(names(0.0, Unit::Count), "0 1");
    }

    #[test]
    fn a_peak_fits_and_fills_over_half_of_its_scale() {
        for power in 0..200 {
            let peak = 0.01 * 1.17f64.powi(power);
            let height = Scale::up_to(peak, Unit::Dollars).height(peak);
            assert!((50.0..100.001).contains(&height), "{peak}: {height}");
        }
    }

    #[test]
    fn labels_leave_room_for_their_text() {
        for places in 1..300 {
            let mut edges: Vec<f64> =
                spread_labels(places, |_| String::new()).iter().map(|label| label.left).collect();
            edges.push(100.0);
            assert!(edges.len() > 1 && edges.windows(2).all(|pair| pair[1] - pair[0] > 19.9), "{places}");
        }
    }
}
