//! stream-json dates only its user lines. An undated line takes the nearest date in its session, or else
//! the file's modification time. Totals sum up what came before them, and so take the date before.

use super::line::{Entry, Line};
use crate::label::Label;
use crate::time::Time;
use crate::totals::{Totals, TotalsForm};

/// A run of undated lines is held back until a date comes, but not for ever.
const MAX_HELD: usize = 500;

/// The date of a line that has one.
struct Dated {
    time: Time,
    session: Option<Label>,
}

/// Gives every line of one file a time.
#[derive(Default)]
pub struct Dates {
    last: Option<Dated>,
    #[expect(clippy::vec_box, reason = "lines are large, and arrive in boxes")]
    held: Vec<Box<Line>>,
}

impl Dates {
    /// Takes the next line, and passes on those that can now be dated, in order.
    pub fn push(&mut self, line: Box<Line>, fallback: Time, mut pass_on: impl FnMut(Box<Line>, Time)) {
        let Some(time) = line.time else {
            self.held.push(line);
            if self.held.len() > MAX_HELD {
                self.release(None, fallback, &mut pass_on);
            }
            return;
        };
        let dated = Dated { time, session: line.session };
        self.release(Some(&dated), fallback, &mut pass_on);
        self.last = Some(dated);
        pass_on(line, time);
    }

    /// Passes on the undated lines at the end of the file.
    pub fn finish(mut self, fallback: Time, mut pass_on: impl FnMut(Box<Line>, Time)) {
        self.release(None, fallback, &mut pass_on);
    }

    /// The first half of the held lines prefers the date before them, and the second half the one after.
    /// A date of the line's own session wins over either.
    fn release(&mut self, next: Option<&Dated>, fallback: Time, pass_on: &mut impl FnMut(Box<Line>, Time)) {
        let count = self.held.len();
        if count == 0 {
            return;
        }
        let last = self.last.as_ref();
        for (number, mut line) in self.held.drain(..).enumerate() {
            if let Entry::Totals(Totals { form: TotalsForm::Saved { resumed, .. }, .. }) = &mut line.entry {
                *resumed = next.filter(|next| next.session == line.session).map(|next| next.time);
            }
            let looks_back = number * 2 < count || matches!(line.entry, Entry::Totals(_));
            let sides = if looks_back { [last, next] } else { [next, last] };
            let nearest = sides.into_iter().flatten().min_by_key(|dated| dated.session != line.session);
            line.is_undated = nearest.is_none();
            pass_on(line, nearest.map_or(fallback, |dated| dated.time));
        }
    }
}
