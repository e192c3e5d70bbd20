//! Holds a chat until its end, and then sends it.

use std::path::Path;

use foldhash::HashMap;

use super::history::{History, Step};
use super::line::{Answer, Line};
use crate::agent::{self, Reader};
use crate::event::{Event, Message, MessageNumber, Place};
use crate::key::Key;
use crate::note::SessionNote;
use crate::response::Response;
use crate::sink::Events;
use crate::source::{Source, read_side_file};

/// Holds a chat until its end, since any of its messages may yet be replaced.
#[derive(Default)]
pub struct GeminiReader {
    session: String,
    project: String,
    is_subagent: bool,
    title: Option<SessionNote>,
    history: History,
}

/// How later steps refer to a turn that has been sent.
struct Sent {
    key: Key,
    /// The message before it.
    follows: Option<MessageNumber>,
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
            self.is_subagent |= line.is_subagent;
        }
        self.title = line.title.or(self.title.take());
        if let Some(id) = line.rewind_to {
            self.history.rewind(id);
        }
        if let Some(patch) = line.patch {
            self.history.patch(patch);
        }
        for turn in line.turns {
            self.history.add(turn);
        }
    }

    fn finish(&mut self, source: &Source, events: &mut Events) {
        let chat = std::mem::take(self);
        if chat.history.steps.is_empty() {
            return;
        }
        let session_key = Key::of(&chat.session);
        let first_time = chat.history.steps.iter().find_map(|step| match step {
            Step::Turn(turn) => turn.time,
            _ => None,
        });
        let place = Place { is_undated: first_time.is_none(), ..chat.place(&source.path) };
        let window = events.open_fresh(place);
        if let Some(note) = chat.title {
            events.send(Event::Note { session: session_key, note });
        }

        let mut time = first_time.unwrap_or(source.modified);
        let mut last_message = None;
        let mut sent: HashMap<usize, Sent> = HashMap::default();
        for (number, step) in chat.history.steps.into_iter().enumerate() {
            match step {
                // What was rewound was billed all the same, so it has been sent too.
                Step::Rewind(first) => {
                    let after = first.and_then(|step| sent.get(&step)?.follows);
                    events.send(Event::Rewind { window, after });
                }
                Step::Clearing(calls) => events.send(Event::Clearing { window, calls }),
                Step::Compaction(staying) => {
                    let preserved = staying.iter().filter_map(|step| Some(sent.get(step)?.key)).collect();
                    events.send(Event::Compaction { window, key: None, preserved });
                }
                Step::Withdrawn => {}
                Step::Turn(turn) => {
                    let id = turn.id.unwrap_or(session_key.and_number(number as u64));
                    time = turn.time.unwrap_or(time);
                    let key = id.and_number(time as u64);
                    sent.insert(number, Sent { key, follows: last_message });
                    let response = turn.answer.map(|Answer { model, usage, thinking_tokens }| {
                        Box::new(Response {
                            key,
                            model,
                            usage,
                            thinking_tokens,
                            is_final: true,
                            ..Response::default()
                        })
                    });
                    let message = Message {
                        time,
                        key,
                        line: key,
                        folder: None,
                        branch: None,
                        response,
                        blocks: turn.blocks,
                    };
                    last_message = Some(events.message(window, message));
                }
            }
        }
        events.send(Event::Close { window });
    }
}

impl GeminiReader {
    /// A chat is `PROJECT/chats/NAME`, and a subagent's is `PROJECT/chats/PARENT/NAME`. Only that path names
    /// the parent. A chat names its project by a hash, but a file in `PROJECT` may know the path.
    fn place(&self, path: &Path) -> Place {
        let mut place = Place { agent: super::NAME, session: self.session.clone(), ..Place::default() };
        let mut chats = path.parent();
        if self.is_subagent {
            place.subagent = self.session.clone();
            if let Some(folder) = chats
                && let Some(parent_session) = folder.file_name()
                && folder.parent().is_some_and(|above| above.ends_with("chats"))
            {
                place.session = parent_session.to_string_lossy().into();
                chats = folder.parent();
            }
        }
        let root =
            chats.and_then(Path::parent).and_then(|folder| read_side_file(&folder.join(".project_root")));
        place.project = root.map_or_else(|| self.project.clone(), |root| root.trim().into());
        place
    }
}
