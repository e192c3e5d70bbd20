//! Makes a line safe to copy from: valid UTF-8, with no lone surrogate or raw control character.

use std::fmt::Write;

use bstr::ByteSlice;

use crate::Scanner;
use crate::index::{Condition, escape};

/// How much of a valid line's spelling a reader wants to keep.
#[derive(Clone, Copy)]
pub enum Spelling {
    /// Leave valid escapes as they are.
    Original,
    /// Drop needless escapes, so that equal text has equal bytes.
    Canonical,
}

/// Opens `line` for scanning. A flaw costs one replacement character; the mended copy lives in `spare`.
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

fn mend(mut text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut in_string = false;
    while let Some(at) = text.bytes().position(|byte| matches!(byte, b'"' | b'\\' | ..0x20)) {
        out.push_str(&text[..at]);
        let mut length = 1;
        match text.as_bytes()[at] {
            b'"' => {
                in_string = !in_string;
                out.push('"');
            }
            b'\\' => {
                let meaning;
                (meaning, length) = escape(&text.as_bytes()[at..]);
                push_escaped(&mut out, meaning.unwrap_or(char::REPLACEMENT_CHARACTER));
            }
            control if in_string => push_escaped(&mut out, char::from(control)),
            b'\t' | b'\r' | b'\n' => out.push(' '),
            _ => out.push('?'),
        }
        text = &text[at + length..];
    }
    out + text
}

fn push_escaped(out: &mut String, c: char) {
    match c {
        '"' => out.push_str("\\\""),
        '\\' => out.push_str("\\\\"),
        '\n' => out.push_str("\\n"),
        '\t' => out.push_str("\\t"),
        '\r' => out.push_str("\\r"),
        '\u{8}' => out.push_str("\\b"),
        '\u{c}' => out.push_str("\\f"),
        ..' ' => drop(write!(out, "\\u{:04x}", u32::from(c))),
        _ => out.push(c),
    }
}

/// Valid JSON without the spaces between its tokens.
pub fn compact(json: &str) -> String {
    let (mut in_string, mut escaped) = (false, false);
    let keep = |&c: &char| {
        in_string ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        in_string || c != ' '
    };
    json.chars().filter(keep).collect()
}
