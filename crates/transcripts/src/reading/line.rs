//! One physical line, whole or damaged, into parsed lines.

use weighbridge_json::{Error, Scanner, Spelling};

use super::formats::{self, AgentLine};
use crate::agent::Parsed;
use crate::content::Bodies;

/// The search for whole records on a damaged line may read it this many times over.
const SALVAGE_EFFORT: usize = 16;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Eq, Ord)]
pub enum Holds {
    #[default]
    Nothing,
    Foreign,
    /// Of no known format, but with token counts: probably a transcript that has changed shape.
    ForeignUsage,
    Transcript,
}

/// Appends the records of `bytes` to `lines`. Returns what the line held, and the damage if any was lost.
pub fn parse(
    bytes: &[u8],
    bodies: Bodies,
    spare: &mut String,
    lines: &mut Vec<AgentLine>,
) -> (Holds, Option<Error>) {
    let mut scanner = weighbridge_json::read_line(bytes, Spelling::Canonical, spare);
    let mut content = Holds::Nothing;
    while let Ok(first) = scanner.peek() {
        let start = scanner.position();
        let parsed = if first == b'{' { formats::parse(&mut scanner, bodies) } else { Err(Error::Syntax) };
        content = content.max(match parsed {
            Ok((_, Parsed::Foreign)) if scanner.text()[start..scanner.position()].contains("_tokens\"") => {
                Holds::ForeignUsage
            }
            Ok((_, Parsed::Foreign)) => Holds::Foreign,
            Ok((_, Parsed::Idle)) => Holds::Transcript,
            Ok((agent, Parsed::Line(line) | Parsed::Bare(line))) => {
                lines.push(AgentLine { agent, line });
                Holds::Transcript
            }
            Err(error) => {
                let before = lines.len();
                scanner.restart(start);
                lines.extend(formats::parse_torn(&mut scanner, bodies));
                let resume = if lines.len() > before { scanner.position() } else { start + 1 };
                salvage(&mut scanner, resume, bodies, lines);
                return match lines.len() > before {
                    true => (Holds::Transcript, Some(Error::Syntax)),
                    false => (
                        content.max(if first == b'{' { Holds::Nothing } else { Holds::Foreign }),
                        Some(error),
                    ),
                };
            }
        });
    }
    (content, None)
}

/// Tries each `{"` from `at` on as the start of a record.
fn salvage(scanner: &mut Scanner, mut at: usize, bodies: Bodies, lines: &mut Vec<AgentLine>) {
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
            if let Ok((agent, Parsed::Line(line))) = formats::parse(scanner, bodies) {
                lines.push(AgentLine { agent, line });
            }
        }
    }
}
