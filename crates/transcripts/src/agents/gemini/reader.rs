//! Settles a chat's replacements and rewinds, and then sends it.

use foldhash::HashMap;

use super::line::{Answer, Line, Turn};
use crate::agent::{self, Reader};
use crate::event::{Event, Events, Message, MessageNumber, Place, Response};
use crate::key::Key;
use crate::source::{Source, read_side_file};

enum Step {
    Turn(Turn),
    /// Takes back the turn with this id, and all after it.
    Rewind(Key),
}

/// Holds a chat until its end, since any of its messages may yet be replaced.
#[derive(Default)]
pub struct GeminiReader {
    session: String,
    project: String,
    steps: Vec<Step>,
    /// Where each turn is in `steps`, by its id.
    positions: HashMap<Key, usize>,
}

impl Reader for GeminiReader {
    fn read(&mut self, line: agent::Line, source: &Source, events: &mut Events) {
        let Ok(line) = line.downcast::<Line>() else { return };
        let is_header = !line.project.is_empty() || self.session.is_empty();
        if is_header {
            // A stream may hold several chats.
            if line.session != self.session && !self.session.is_empty() {
                self.finish(source, events);
            }
            self.session = line.session;
            self.project = line.project;
        }
        self.steps.extend(line.rewind_to.map(Step::Rewind));
        for turn in line.turns {
            let next = self.steps.len();
            let at = turn.id.map_or(next, |id| *self.positions.entry(id).or_insert(next));
            match self.steps.get_mut(at) {
                Some(replaced) => *replaced = Step::Turn(turn),
                None => self.steps.push(Step::Turn(turn)),
            }
        }
    }

    fn finish(&mut self, source: &Source, events: &mut Events) {
        let GeminiReader { session, project, steps, .. } = std::mem::take(self);
        if steps.is_empty() {
            return;
        }
        let session_key = Key::of(&session);
        let project = project_root(source).unwrap_or(project);
        let place = Place { agent: super::NAME, project, session, ..Place::default() };
        let window = events.open(place, false, Vec::new());

        let mut time = source.modified;
        let mut last_message = None;
        let mut message_before: HashMap<Key, Option<MessageNumber>> = HashMap::default();
        for (number, step) in steps.into_iter().enumerate() {
            match step {
                // What was rewound was billed all the same, so it has been sent too.
                Step::Rewind(id) => {
                    events.send(Event::Rewind { window, after: message_before.get(&id).copied().flatten() });
                }
                Step::Turn(turn) => {
                    let id = turn.id.unwrap_or(session_key.and_number(number as u64));
                    message_before.insert(id, last_message);
                    time = turn.time.unwrap_or(time);
                    let key = id.and_number(time as u64);
                    let response = turn.answer.map(|Answer { model, usage }| Response {
                        key,
                        model,
                        usage,
                        is_final: true,
                        ..Response::default()
                    });
                    let message =
                        Message { time, key, line: key, folder: None, response, blocks: turn.blocks.into() };
                    last_message = Some(events.message(window, message));
                }
            }
        }
        events.send(Event::Close { window });
    }
}

/// A chat names its project only by a hash. The folder above `chats` may know the path.
fn project_root(source: &Source) -> Option<String> {
    let folder = source.path.ancestors().nth(2)?;
    read_side_file(&folder.join(".project_root")).map(|path| path.trim().into())
}
