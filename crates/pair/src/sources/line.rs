//! One physical line, whole or damaged, into parsed lines.

use weighbridge_json::{Error, Scanner, Spelling};

use crate::agents::{self, Line, Parsed};
use crate::content::Bodies;

/// The search for whole records on a damaged line may read it this many times over.
const SALVAGE_EFFORT: usize = 16;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Eq, Ord)]
pub enum Content {
    #[default]
    Nothing,
    Foreign,
    Transcript,
}

/// Appends the records of `bytes` to `lines`. Returns what the line held, and the damage if any was lost.
pub fn parse(
    bytes: &[u8],
    bodies: Bodies,
    spare: &mut String,
    lines: &mut Vec<Line>,
) -> (Content, Option<Error>) {
    let mut scanner = weighbridge_json::read_line(bytes, Spelling::Canonical, spare);
    let mut content = Content::Nothing;
    while let Ok(first) = scanner.peek() {
        let start = scanner.position();
        let parsed = if first == b'{' { agents::parse(&mut scanner, bodies) } else { Err(Error::Syntax) };
        content = content.max(match parsed {
            Ok(Parsed::Foreign) => Content::Foreign,
            Ok(Parsed::Idle) => Content::Transcript,
            Ok(Parsed::Line(line) | Parsed::Bare(line)) => {
                lines.push(line);
                Content::Transcript
            }
            Err(error) => {
                let before = lines.len();
                salvage(&mut scanner, start + 1, bodies, lines);
                return match lines.len() > before {
                    true => (Content::Transcript, Some(Error::Syntax)),
                    false => (
                        content.max(if first == b'{' { Content::Nothing } else { Content::Foreign }),
                        Some(error),
                    ),
                };
            }
        });
    }
    (content, None)
}

/// Tries each `{"` from `at` on as the start of a record.
fn salvage(scanner: &mut Scanner, mut at: usize, bodies: Bodies, lines: &mut Vec<Line>) {
    let text = scanner.text().as_bytes();
    let (opener, mut effort) = (memchr::memmem::Finder::new("{\""), text.len() * SALVAGE_EFFORT);
    while let Some(start) = opener.find(&text[at..]).map(|offset| at + offset) {
        scanner.restart(start);
        at = start + 1;
        let is_whole = scanner.skip().is_ok();
        let Some(left) = effort.checked_sub(scanner.position() - start) else { return };
        effort = left;
        if is_whole {
            at = scanner.position();
            scanner.restart(start);
            if let Ok(Parsed::Line(line)) = agents::parse(scanner, bodies) {
                lines.push(line);
            }
        }
    }
}
