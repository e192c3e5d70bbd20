//! Dates a file's lines, and passes them on to their windows.

use super::dates::Dates;
use super::line::{Entry, Line, Link};
use super::model_calls::{CallLine, ModelCalls};
use super::notes::{About, NoteLine};
use super::shapes::Shapes;
use super::turns::Turns;
use super::windows::Windows;
use crate::agent::{self, Reader};
use crate::event::Event;
use crate::key::Key;
use crate::note::SessionNote;
use crate::sink::Events;
use crate::source::Source;

/// The state of the file being read.
#[derive(Default)]
pub struct ClaudeReader {
    dates: Dates,
    shapes: Shapes,
    windows: Windows,
    turns: Turns,
    model_calls: ModelCalls,
    /// Notes that name their session by a line, which may be yet to come.
    notes_by_line: Vec<(Key, SessionNote)>,
}

impl Reader for ClaudeReader {
    fn read(&mut self, line: agent::Line, source: &Source, events: &mut Events) {
        match line.downcast::<Line>() {
            Ok(mut line) => {
                if line.is_streamed {
                    self.turns.follow(&mut line);
                }
                if matches!(line.entry, Entry::Message { response: Some(_), .. }) {
                    let is_files_thread = !line.is_sidechain || source.subagent.is_some();
                    line.shape = self.shapes.of_response(line.request, is_files_thread);
                }
                let add = |line, time| self.windows.add(line, time, source, events);
                self.dates.push(line, source.modified, add);
            }
            Err(other) => {
                if let Some(link) = other.downcast_ref::<Link>() {
                    self.windows.link(link);
                    if let Some(shape) = &link.snapshot {
                        self.shapes.note_snapshot(shape);
                    }
                } else if let Some(request) = other.downcast_ref() {
                    self.shapes.note(request);
                } else if let Some(NoteLine { about, note }) = other.downcast_ref() {
                    let note = note.clone();
                    match *about {
                        About::Session(session) => events.send(Event::Note { session, note }),
                        About::Line(line) => self.notes_by_line.push((line, note)),
                    }
                } else if let Ok(line) = other.downcast::<CallLine>()
                    && let Some(request) = self.model_calls.add(*line, source.modified)
                {
                    events.send(Event::SideRequest(request));
                }
            }
        }
    }

    fn finish(&mut self, source: &Source, events: &mut Events) {
        let ClaudeReader { dates, mut windows, notes_by_line, .. } = std::mem::take(self);
        dates.finish(source.modified, |line, time| windows.add(line, time, source, events));
        for (line, note) in notes_by_line {
            if let Some(session) = windows.session_of(line) {
                events.send(Event::Note { session, note });
            }
        }
        windows.close(events);
    }
}
