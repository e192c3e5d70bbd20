//! Makes a line safe to copy from: valid UTF-8, with no lone surrogate or raw control character.

use bstr::ByteSlice;

use crate::Scanner;
use crate::escape::{Escape, push_escaped};
use crate::index::Condition;

/// How much of a valid line's spelling a reader wants to keep.
#[derive(Clone, Copy)]
pub enum Spelling {
    /// Leave valid escapes as they are.
    Original,
    /// Drop needless escapes, so that equal text has equal bytes.
    Canonical,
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
    let tolerated = match spelling {
        Spelling::Original => Condition::Ornate,
        Spelling::Canonical => Condition::Canonical,
    };
    match simdutf8::basic::from_utf8(line) {
        Ok(text) => {
            let scanner = Scanner::new(text);
            if scanner.condition() <= tolerated {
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
pub fn compact(json: &str) -> String {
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
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_control_character_is_escaped_in_a_string_and_stays_an_error_outside() {
        assert_eq!(mend("[\t\"a\tb\x01\"\x01]"), r#"[ "a\tb\u0001"?]"#);
    }

    #[test]
    fn compacting_keeps_the_spaces_of_strings() {
        assert_eq!(compact(r#"{ "a \" b": "\\", "c": 1 }"#), r#"{"a \" b":"\\","c":1}"#);
    }
}
