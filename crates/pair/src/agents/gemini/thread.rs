//! Settles a chat's replacements and rewinds, and then books it.

use foldhash::HashMap;

use super::line::{Line, Turn};
use crate::context::{Books, Context, Mark};
use crate::key::Key;
use crate::message::{Message, Place, Response};
use crate::sources::Source;

enum Step {
    Turn(Turn),
    Rewind(Key),
}

/// Holds a chat until its end, since any of its messages may yet be replaced.
pub struct Thread<'s> {
    source: &'s Source,
    place: Place,
    steps: Vec<Step>,
    positions: HashMap<Key, usize>,
}

impl<'s> Thread<'s> {
    pub fn new(source: &'s Source) -> Self {
        Thread { source, place: Place::default(), steps: Vec::new(), positions: HashMap::default() }
    }

    pub fn feed(&mut self, line: Line, books: &mut Books) {
        if !line.project.is_empty() || self.place.session.is_empty() {
            if line.session != self.place.session && !self.place.session.is_empty() {
                self.close(books);
            }
            (self.place.session, self.place.project) = (line.session, line.project);
        }
        self.steps.extend(line.rewind_to.map(Step::Rewind));
        for turn in line.turns {
            let next = self.steps.len();
            let at = turn.id.map_or(next, |id| *self.positions.entry(id).or_insert(next));
            match self.steps.get_mut(at) {
                Some(step) => *step = Step::Turn(turn),
                None => self.steps.push(Step::Turn(turn)),
            }
        }
    }

    pub fn close(&mut self, books: &mut Books) {
        let mut place = Place { agent: "gemini", ..std::mem::take(&mut self.place) };
        if self.steps.is_empty() {
            return;
        }
        // A chat names its project only by a hash; the folder beside `chats` may know the path.
        if let Some(root) = self
            .source
            .path
            .ancestors()
            .nth(2)
            .and_then(|folder| crate::sources::read_note(&folder.join(".project_root")))
        {
            place.project = root.trim().into();
        }
        let (mut context, mut time) = (Context::new(place, false, books), self.source.modified);
        let mut marks: HashMap<Key, Mark> = HashMap::default();
        for (number, step) in self.steps.drain(..).enumerate() {
            match step {
                // What was rewound was billed all the same.
                Step::Rewind(id) => context.rewind(marks.get(&id).copied().unwrap_or_default(), books),
                Step::Turn(turn) => {
                    let id =
                        turn.id.unwrap_or_else(|| Key::of(&context.place.session).and_number(number as u64));
                    marks.insert(id, context.mark());
                    time = turn.time.unwrap_or(time);
                    let key = id.and_number(time as u64);
                    let answer = |(model, usage)| Response {
                        key,
                        model,
                        usage,
                        is_final: true,
                        ..Response::default()
                    };
                    context.add(
                        Message {
                            time,
                            key,
                            line: key,
                            response: turn.answer.map(answer),
                            blocks: turn.blocks.into(),
                        },
                        books,
                    );
                }
            }
        }
        self.positions.clear();
        context.close(books);
    }
}
