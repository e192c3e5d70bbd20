//! stream-json dates only its user lines. An undated line takes the nearest date in its session, or else
//! the file's modification time.

use std::sync::Arc;

use super::line::Event;
use crate::period::Time;

/// A run of undated lines is held back until a date comes, but not for ever.
const MAX_HELD: usize = 500;

pub struct Dates {
    fallback: Time,
    last: Option<(Time, Arc<str>)>,
    held: Vec<Event>,
}

impl Dates {
    pub fn new(fallback: Time) -> Self {
        Dates { fallback, last: None, held: Vec::new() }
    }

    /// Passes on the events that can now be dated, in order.
    pub fn push(&mut self, event: Event, mut dated: impl FnMut(Event, Time)) {
        let Some(time) = event.time else {
            self.held.push(event);
            if self.held.len() > MAX_HELD {
                self.release(None, &mut dated);
            }
            return;
        };
        self.release(Some((time, &event.session)), &mut dated);
        match &mut self.last {
            Some((last, session)) if Arc::ptr_eq(session, &event.session) => *last = time,
            last => *last = Some((time, event.session.clone())),
        }
        dated(event, time);
    }

    pub fn release(&mut self, next: Option<(Time, &Arc<str>)>, dated: &mut impl FnMut(Event, Time)) {
        let (count, last) = (self.held.len(), self.last.as_ref().map(|(time, session)| (*time, session)));
        for (number, event) in self.held.drain(..).enumerate() {
            let sides = if number * 2 < count { [last, next] } else { [next, last] };
            let nearest = sides.into_iter().flatten().min_by_key(|(_, session)| **session != event.session);
            dated(event, nearest.map_or(self.fallback, |(time, _)| time));
        }
    }
}
