//! Gemini CLI chats: one document, or a log in which a later line replaces an earlier one with its id.

use compact_str::CompactString;
use foldhash::HashMap;
use weighbridge_json::{Result, Scanner};
use weighbridge_ledger::Usage;
use weighbridge_record::Kind;

use super::{Parsed, owned, tokens};
use crate::content::{Bodies, Content, read_input};
use crate::context::{Books, Context, Mark};
use crate::key::Key;
use crate::message::{Block, Call, Message, Outcome, Place, Response};
use crate::period::{Time, parse_time};
use crate::sources::Source;

#[derive(Default)]
pub struct Line {
    session: String,
    project: String,
    rewind_to: Option<Key>,
    turns: Vec<Turn>,
}

struct Turn {
    id: Key,
    time: Option<Time>,
    /// The model and its usage, unless the person wrote this.
    answer: Option<(CompactString, Usage)>,
    blocks: Vec<Block>,
}

#[derive(Default)]
struct Fields<'a> {
    line: Line,
    is_update: bool,
    id: &'a str,
    kind: &'a str,
    timestamp: &'a str,
    model: &'a str,
    usage: Usage,
    thoughts: Option<Content<'a>>,
    content: Content<'a>,
    calls: Vec<Block>,
}

/// Gathers text and images from a string or from parts. Returns whether a part reports an error.
fn read_parts<'a>(scanner: &mut Scanner<'a>, content: &mut Content<'a>, in_result: bool) -> Result<bool> {
    let mut failed = false;
    match scanner.peek()? {
        b'[' => {
            scanner.array(|scanner| read_parts(scanner, content, in_result).map(|part| failed |= part))?
        }
        b'{' => scanner.object(|scanner, key| {
            match key {
                "text" | "subject" | "description" | "output" | "error" | "response" | "parts" => {
                    failed |= read_parts(scanner, content, in_result)? || key == "error";
                }
                // A user turn may restate the results that the turn before it holds.
                "functionResponse" if in_result => failed |= read_parts(scanner, content, in_result)?,
                "inlineData" => {
                    scanner
                        .field("data", Scanner::string)?
                        .into_iter()
                        .for_each(|data| content.add_image(data.escaped()));
                }
                _ => scanner.skip()?,
            }
            Ok(())
        })?,
        _ => scanner.string()?.into_iter().for_each(|text| content.add_text(text)),
    }
    Ok(failed)
}

fn read_call(scanner: &mut Scanner, blocks: &mut Vec<Block>, bodies: Bodies) -> Result<()> {
    let (mut id, mut name, mut input, mut result, mut failed) = ("", "", "{}".into(), None, false);
    scanner.object(|scanner, key| {
        match key {
            "id" => id = scanner.name()?,
            "name" => name = scanner.name()?,
            "args" => input = read_input(scanner)?,
            "status" => failed |= scanner.name()? == "error",
            "result" if scanner.peek()? != b'n' => {
                failed |= read_parts(scanner, result.get_or_insert_default(), true)?
            }
            _ => scanner.skip()?,
        }
        Ok(())
    })?;
    blocks.push(Block::Call(Call::new(id, name, &input)));
    blocks.extend(result.map(|content| Block::Result(Outcome::new(id, content, failed, bodies))));
    Ok(())
}

impl<'a> Fields<'a> {
    fn read(&mut self, scanner: &mut Scanner<'a>, depth: u8, bodies: Bodies) -> Result<()> {
        scanner.object(|scanner, key| {
            match key {
                "sessionId" => self.line.session = owned(scanner)?,
                "projectHash" => self.line.project = owned(scanner)?,
                "$rewindTo" => self.line.rewind_to = Key::of_id(scanner.name()?),
                "$set" if depth == 0 => self.is_update = self.read(scanner, 1, bodies).map(|()| true)?,
                "messages" if depth < 2 => scanner.array(|scanner| {
                    let mut message = Fields::default();
                    message.read(scanner, 2, bodies).map(|()| self.line.turns.extend(message.turn(bodies)))
                })?,
                "id" => self.id = scanner.name()?,
                "type" => self.kind = scanner.name()?,
                "timestamp" => self.timestamp = scanner.name()?,
                "model" => self.model = scanner.name()?,
                "tokens" => self.read_tokens(scanner)?,
                "content" => drop(read_parts(scanner, &mut self.content, false)?),
                "thoughts" => drop(read_parts(scanner, self.thoughts.get_or_insert_default(), false)?),
                "toolCalls" => scanner.array(|scanner| read_call(scanner, &mut self.calls, bodies))?,
                _ => scanner.skip()?,
            }
            Ok(())
        })
    }

    /// `input` includes `cached`; `thoughts` and `tool` come on top of `output` and `input`.
    fn read_tokens(&mut self, scanner: &mut Scanner) -> Result<()> {
        let mut usage = Usage::default();
        scanner.object(|scanner, key| match key {
            "input" | "tool" => tokens(scanner).map(|count| usage.input += count),
            "output" | "thoughts" => tokens(scanner).map(|count| usage.output += count),
            "cached" => tokens(scanner).map(|count| usage.cache_read = count),
            _ => scanner.skip(),
        })?;
        let cache_read = usage.cache_read.min(usage.input);
        self.usage = Usage { input: usage.input - cache_read, cache_read, ..usage };
        Ok(())
    }

    fn turn(&mut self, bodies: Bodies) -> Option<Turn> {
        let kind = match self.kind {
            "user" => Kind::Prompt,
            "gemini" => Kind::Reply,
            _ => return None,
        };
        let texts = [
            (Kind::Thinking, self.thoughts.take().unwrap_or_default()),
            (kind, std::mem::take(&mut self.content)),
        ];
        let texts = texts.into_iter().map(|(kind, content)| Block::text(kind, content, bodies));
        let has_content = |block: &Block| matches!(block, Block::Text { body, .. } if body.chars > 0);
        Some(Turn {
            id: Key::of(self.id),
            time: parse_time(self.timestamp),
            answer: (kind == Kind::Reply).then(|| (self.model.into(), self.usage)),
            blocks: texts.filter(has_content).chain(self.calls.drain(..)).collect(),
        })
    }
}

pub fn parse(scanner: &mut Scanner, bodies: Bodies) -> Result<Parsed<Line>> {
    let mut fields = Fields::default();
    fields.read(scanner, 0, bodies)?;
    let is_message =
        !fields.id.is_empty() && matches!(fields.kind, "user" | "gemini" | "info" | "error" | "warning");
    let line = &fields.line;
    let is_header = !line.session.is_empty() && (!line.project.is_empty() || !line.turns.is_empty());
    if !(is_message || is_header || fields.is_update || line.rewind_to.is_some()) {
        return Ok(Parsed::Foreign);
    }
    let turn = fields.turn(bodies);
    fields.line.turns.extend(turn);
    Ok(Parsed::Line(fields.line))
}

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
            let at = *self.positions.entry(turn.id).or_insert(self.steps.len());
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
        for step in self.steps.drain(..) {
            match step {
                // What was rewound was billed all the same.
                Step::Rewind(id) => context.rewind(marks.get(&id).copied().unwrap_or_default(), books),
                Step::Turn(turn) => {
                    marks.insert(turn.id, context.mark());
                    time = turn.time.unwrap_or(time);
                    let key = turn.id.and_number(time as u64);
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
                            blocks: turn.blocks,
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
