//! Dates a file's lines, and passes them on to their windows.

use super::dates::Dates;
use super::line::Line;
use super::windows::Windows;
use crate::agent::{self, Reader};
use crate::event::Events;
use crate::source::Source;

/// The state of the file being read.
#[derive(Default)]
pub struct ClaudeReader {
    dates: Dates,
    windows: Windows,
}

impl Reader for ClaudeReader {
    fn read(&mut self, line: agent::Line, source: &Source, events: &mut Events) {
        match line.downcast::<Line>() {
            Ok(line) => {
                let add = |line, time| self.windows.add(line, time, source, events);
                self.dates.push(line, source.modified, add);
            }
            Err(other) => {
                if let Some(link) = other.downcast_ref() {
                    self.windows.link(link);
                }
            }
        }
    }

    fn finish(&mut self, source: &Source, events: &mut Events) {
        let ClaudeReader { dates, mut windows } = std::mem::take(self);
        dates.finish(source.modified, |line, time| windows.add(line, time, source, events));
        windows.close(events);
    }
}
