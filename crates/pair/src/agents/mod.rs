//! One module for each agent's format. Each has a `parse`, which sees one line and runs on any thread, and
//! a `Thread`, which sees a file's lines in order and turns them into messages for a context.

mod claude;
mod codex;
mod gemini;
pub mod head;
pub mod places;

use weighbridge_json::{Result, Scanner};

use crate::content::Bodies;
use crate::context::Books;
use crate::sources::Source;

pub enum Line {
    Claude(claude::Line),
    Codex(Box<codex::Line>),
    Gemini(Box<gemini::Line>),
}

/// What an agent's module makes of a JSON object.
pub enum Parsed<T> {
    Foreign,
    /// Of its format, and of no consequence.
    Idle,
    Line(T),
    /// A line without the envelope that tells it from an object nested in another line.
    Bare(T),
}

impl<T> Parsed<T> {
    fn map(self, wrap: impl FnOnce(T) -> Line) -> Parsed<Line> {
        match self {
            Parsed::Foreign => Parsed::Foreign,
            Parsed::Idle => Parsed::Idle,
            Parsed::Line(line) => Parsed::Line(wrap(line)),
            Parsed::Bare(line) => Parsed::Bare(wrap(line)),
        }
    }
}

type Reader = fn(&mut Scanner, Bodies) -> Result<Parsed<Line>>;

/// Reads the object at the scanner's position. Its first keys usually say whose it is.
pub fn parse(scanner: &mut Scanner, bodies: Bodies) -> Result<Parsed<Line>> {
    let start = scanner.position();
    let opening = &scanner.text().as_bytes()[start..];
    let readers: [Reader; 3] = [
        |scanner, bodies| Ok(claude::parse(scanner, bodies)?.map(Line::Claude)),
        |scanner, bodies| Ok(codex::parse(scanner, bodies)?.map(|line| Line::Codex(Box::new(line)))),
        |scanner, bodies| Ok(gemini::parse(scanner, bodies)?.map(|line| Line::Gemini(Box::new(line)))),
    ];
    let likeliest = usize::from(opening.starts_with(b"{\"timestamp\""));
    for reader in readers.iter().cycle().skip(likeliest).take(readers.len()) {
        scanner.restart(start);
        match reader(scanner, bodies)? {
            Parsed::Foreign => {}
            parsed => return Ok(parsed),
        }
    }
    Ok(Parsed::Foreign)
}

/// What is whole of a damaged object that holds many messages.
pub fn parse_torn(scanner: &mut Scanner, bodies: Bodies) -> Option<Line> {
    gemini::parse_torn(scanner, bodies).map(|line| Line::Gemini(Box::new(line)))
}

/// The state of one source. A stream may hold several agents' transcripts, one after another.
pub struct Threads<'s> {
    claude: claude::Thread<'s>,
    codex: codex::Thread,
    gemini: gemini::Thread<'s>,
}

impl<'s> Threads<'s> {
    pub fn new(source: &'s Source) -> Self {
        Threads {
            claude: claude::Thread::new(source),
            codex: codex::Thread::new(source),
            gemini: gemini::Thread::new(source),
        }
    }

    pub fn feed(&mut self, line: Line, books: &mut Books) {
        match line {
            Line::Claude(line) => self.claude.feed(line, books),
            Line::Codex(line) => self.codex.feed(*line, books),
            Line::Gemini(line) => self.gemini.feed(*line, books),
        }
    }

    pub fn close(mut self, books: &mut Books) {
        self.claude.close(books);
        self.codex.close(books);
        self.gemini.close(books);
    }
}

/// A token count. Anything beyond 32 bits is damage.
fn tokens(scanner: &mut Scanner) -> Result<u64> {
    Ok(scanner.count()?.filter(|&count| count <= u32::MAX.into()).unwrap_or(0))
}

fn owned(scanner: &mut Scanner) -> Result<String> {
    Ok(scanner.string()?.map(|text| text.text().into_owned()).unwrap_or_default())
}
