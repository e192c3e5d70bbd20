//! One physical line, whole or damaged, into parsed lines.

use weighbridge_json::{Error, Scanner};

use super::formats::{self, AgentLine, Answer};
use crate::agent::{MAX_PARTS, Parsed};
use crate::content::Bodies;

/// The search for whole records on a damaged line may read it this many times over.
const SALVAGE_EFFORT: usize = 16;

/// How much some text looks like a transcript. A file has the best match of any of its lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Eq, Ord)]
pub enum FormatMatch {
    /// It is blank, or too damaged to tell.
    #[default]
    Nothing,
    /// It is of no known format.
    Foreign,
    /// Of no known format, but with token counts: probably a transcript that has changed shape.
    ForeignUsage,
    /// Some agent knows it.
    Transcript,
}

/// What a physical line turned out to be.
pub struct Finding {
    /// The best match of any record on it.
    pub format: FormatMatch,
    /// Why part of it was lost, if any was.
    pub damage: Option<Error>,
}

/// Appends the records of the scanner's line to `lines`.
///
/// A writer that is killed leaves half a record, and the next writes straight after it. So
/// `{"type":"us{"type":"user",…}` gives the second record, and is reported as damaged.
pub fn parse(scanner: &mut Scanner, bodies: Bodies, lines: &mut Vec<AgentLine>) -> Finding {
    scanner.limit_parts(MAX_PARTS);
    let mut format = FormatMatch::Nothing;
    while let Ok(first_byte) = scanner.peek() {
        let start = scanner.position();
        let parsed = if first_byte == b'{' {
            parse_object(scanner, bodies, lines)
        } else {
            format = format.max(FormatMatch::Foreign);
            Err(Error::Syntax)
        };
        match parsed {
            Ok(found) => format = format.max(found),
            Err(Error::TooMany) => {
                return Finding { format: FormatMatch::Transcript, damage: Some(Error::TooMany) };
            }
            Err(error) => {
                if recover(scanner, start, bodies, lines) {
                    return Finding { format: FormatMatch::Transcript, damage: Some(Error::Syntax) };
                }
                return Finding { format, damage: Some(error) };
            }
        }
    }
    Finding { format, damage: None }
}

/// Reads the object at the scanner's position, and appends it to `lines` if a reader needs it.
fn parse_object(
    scanner: &mut Scanner,
    bodies: Bodies,
    lines: &mut Vec<AgentLine>,
) -> Result<FormatMatch, Error> {
    let start = scanner.position();
    let Answer { agent, parsed } = formats::parse(scanner, bodies)?;
    match parsed {
        Parsed::Foreign => {
            let has_usage = scanner.text()[start..scanner.position()].contains("_tokens\"");
            Ok(if has_usage { FormatMatch::ForeignUsage } else { FormatMatch::Foreign })
        }
        Parsed::Idle => Ok(FormatMatch::Transcript),
        Parsed::Line(line) | Parsed::Bare(line) => {
            lines.push(AgentLine { agent, line });
            Ok(FormatMatch::Transcript)
        }
    }
}

/// Appends what is whole of the damaged record at `start`, and any records after it. Returns whether there
/// was anything.
fn recover(scanner: &mut Scanner, start: usize, bodies: Bodies, lines: &mut Vec<AgentLine>) -> bool {
    let count_before = lines.len();
    let mut resume_at = start + 1;
    scanner.restart(start);
    if let Some(line) = formats::parse_torn(scanner, bodies) {
        lines.push(line);
        resume_at = scanner.position();
    }
    salvage(scanner, resume_at, bodies, lines);
    lines.len() > count_before
}

/// Tries each `{"` from `at` on as the start of a record.
fn salvage(scanner: &mut Scanner, mut at: usize, bodies: Bodies, lines: &mut Vec<AgentLine>) {
    let text = scanner.text().as_bytes();
    let opener = memchr::memmem::Finder::new("{\"");
    let mut effort = text.len() * SALVAGE_EFFORT;
    while let Some(offset) = opener.find(&text[at..]) {
        let start = at + offset;
        scanner.restart(start);
        at = start + 1;
        let is_whole = scanner.skip().is_ok();
        let Some(left) = effort.checked_sub(scanner.position() - start) else { return };
        effort = left;
        if is_whole {
            at = scanner.position();
            scanner.restart(start);
            if let Ok(Answer { agent, parsed: Parsed::Line(line) }) = formats::parse(scanner, bodies) {
                lines.push(AgentLine { agent, line });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RECORD: &str =
        r#"{"type":"user","uuid":"u","sessionId":"s","message":{"role":"user","content":"hi"}}"#;

    #[track_caller]
    fn check(text: &str, records: usize, format: FormatMatch, damage: Option<Error>) {
        let mut lines = Vec::new();
        let finding = parse(&mut Scanner::new(text), Bodies::Keep, &mut lines);
        assert_eq!(lines.len(), records);
        assert_eq!(finding.format, format);
        assert!(finding.damage == damage);
    }

    #[test]
    fn whole_records_survive_damage_on_their_line() {
        check(&RECORD.repeat(2), 2, FormatMatch::Transcript, None);
        check(&format!("{}{RECORD}", &RECORD[..11]), 1, FormatMatch::Transcript, Some(Error::Syntax));
        check(&format!("{RECORD}{}", &RECORD[..11]), 1, FormatMatch::Transcript, Some(Error::Cut));
    }

    #[test]
    fn a_line_of_too_many_blocks_is_refused_but_a_long_list_that_is_not_read_is_no_fault() {
        let list = format!("[{}0]", "0,".repeat(MAX_PARTS));
        let too_many = RECORD.replace(r#""hi""#, &list);
        check(&format!("{RECORD}{too_many}"), 1, FormatMatch::Transcript, Some(Error::TooMany));
        check(
            &RECORD.replace(r#""role":"user""#, &format!(r#""data":{list}"#)),
            1,
            FormatMatch::Transcript,
            None,
        );
    }

    #[test]
    fn foreign_lines_give_no_records() {
        check("hello", 0, FormatMatch::Foreign, Some(Error::Syntax));
        check(r#"{"spent_tokens":1}"#, 0, FormatMatch::ForeignUsage, None);
    }
}
