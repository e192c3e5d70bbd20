//! Makes a line safe to copy from: valid UTF-8, with no lone surrogate or raw control character.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::Scanner;
use crate::escape::{Escape, push_escaped};
use crate::index::{Condition, Index};

/// How much of a valid line's spelling a reader wants to keep.
#[derive(Clone, Copy)]
pub enum Spelling {
    /// Leave valid escapes as they are.
    Original,
    /// Drop needless escapes, so that equal text has equal bytes.
    Canonical,
}

impl Spelling {
    /// The worst condition that needs no mending.
    fn tolerated(self) -> Condition {
        match self {
            Spelling::Original => Condition::Ornate,
            Spelling::Canonical => Condition::Canonical,
        }
    }
}

/// Opens the first of several `lines`, in the same pass that finds its end. `room` is scratch space.
///
/// This is for the usual line, which runs from `{` to `}` and a newline, and needs no mending. For any other, and
/// for one that ends in the last 63 bytes, it may give `None`: split that line off, and call [`read_line`].
#[inline]
pub fn read_usual_line<'a>(
    lines: &'a [u8],
    spelling: Spelling,
    room: &'a mut Vec<u64>,
) -> Option<Scanner<'a>> {
    if !lines.starts_with(b"{") {
        return None;
    }
    let (index, length) = Index::up_to_control(lines, room)?;
    if !lines[..=length].ends_with(b"}\n") || index.condition > spelling.tolerated() {
        return None;
    }
    let text = simdutf8::basic::from_utf8(&lines[..length]).ok()?;
    Some(Scanner::with_index(text, index))
}

/// Opens `line` for scanning. A flaw costs one replacement character; the mended copy lives in `spare`.
///
/// ```
/// use weighbridge_json::{Spelling, read_line};
///
/// let mut spare = String::new();
/// let scanner = read_line(br#"{"text":"caf\u00e9 \ud83d"}"#, Spelling::Canonical, &mut spare);
/// assert_eq!(scanner.text(), "{\"text\":\"café \u{fffd}\"}");
/// ```
pub fn read_line<'a>(line: &'a [u8], spelling: Spelling, spare: &'a mut String) -> Scanner<'a> {
    match simdutf8::basic::from_utf8(line) {
        Ok(text) => {
            let scanner = Scanner::new(text);
            if scanner.condition() <= spelling.tolerated() {
                return scanner;
            }
            *spare = mend(text);
        }
        Err(_) => *spare = mend(&line.to_str_lossy()),
    }
    Scanner::new(spare)
}

/// `text` with every escape made canonical, and every flaw replaced.
fn mend(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut in_string = false;
    let mut rest = text;
    while let Some(at) = rest.bytes().position(|byte| matches!(byte, b'"' | b'\\' | ..0x20)) {
        out.push_str(&rest[..at]);
        let mut length = 1;
        match rest.as_bytes()[at] {
            b'"' => {
                in_string = !in_string;
                out.push('"');
            }
            b'\\' => {
                let escape = Escape::read(&rest.as_bytes()[at..]);
                push_escaped(&mut out, escape.meaning.unwrap_or(char::REPLACEMENT_CHARACTER));
                length = escape.length;
            }
            control if in_string => push_escaped(&mut out, char::from(control)),
            b'\t' | b'\r' | b'\n' => out.push(' '),
            // Any other control character between tokens is a syntax error, and must remain one.
            _ => out.push('?'),
        }
        rest = &rest[at + length..];
    }
    out.push_str(rest);
    out
}

/// Valid JSON without the spaces between its tokens. [`read_line`] has made all such white space into spaces.
pub fn compact(json: &str) -> Cow<'_, str> {
    // Nearly all JSON is compact already, and the scanner tells that without a look at each character.
    let mut scanner = Scanner::new(json);
    if scanner.skip().is_ok() && !scanner.spaced && scanner.position() == json.len() {
        return json.into();
    }
    let mut out = String::with_capacity(json.len());
    let mut in_string = false;
    let mut is_escaped = false;
    for c in json.chars() {
        if c == '"' && !is_escaped {
            in_string = !in_string;
        }
        is_escaped = c == '\\' && !is_escaped;
        if in_string || c != ' ' {
            out.push(c);
        }
    }
    out.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_control_character_is_escaped_in_a_string_and_stays_an_error_outside() {
        assert_eq!(mend("[\t\"a\tb\x01\"\x01]"), r#"[ "a\tb\u0001"?]"#);
    }

    #[test]
    fn a_usual_line_is_read_alike_wherever_it_ends_and_whatever_follows() {
        for length in 0..200 {
            let line = format!(r#"{{"a":"{}\r\\"}}"#, "é".repeat(length / 2) + &"x".repeat(length % 2));
            let lines = format!("{line}\n{}", r#"\"\u"#.repeat(20));
            let mut room = vec![u64::MAX; 3];
            let mut scanner = read_usual_line(lines.as_bytes(), Spelling::Canonical, &mut room).unwrap();
            assert_eq!(scanner.raw(), Ok(&*line));
            assert_eq!(scanner.text(), line);
        }
    }

    #[test]
    fn a_string_that_its_line_cuts_short_does_not_end_in_the_next() {
        let lines = format!("{{\"a}}\n{}", "\"".repeat(64));
        let mut room = Vec::new();
        let mut scanner = read_usual_line(lines.as_bytes(), Spelling::Canonical, &mut room).unwrap();
        assert_eq!(scanner.skip(), Err(crate::Error::Cut));
    }

    #[test]
    fn a_line_that_needs_trimming_or_mending_is_not_usual() {
        for line in [&b" {}"[..], b"{} ", b"{}\r", b"{\"\t\":1}", br#"{"\/":1}"#, b"{\"\xff\":1}"] {
            let lines = [line, &[b'\n'; 64]].concat();
            assert!(read_usual_line(&lines, Spelling::Canonical, &mut Vec::new()).is_none());
        }
    }

    #[test]
    fn compacting_keeps_the_spaces_of_strings() {
        assert_eq!(compact(r#"{ "a \" b": "\\", "c": 1 }"#), r#"{"a \" b":"\\","c":1}"#);
    }
}
