//! One backslash escape of a JSON string: reading it, and writing it the canonical way.

use std::fmt::Write;

/// The length of `\u00e9`.
const CODED_LENGTH: usize = 6;

/// An escape as it was found.
#[derive(Debug, PartialEq)]
pub(crate) struct Escape {
    /// Absent for a bad escape or a lone surrogate.
    pub meaning: Option<char>,
    /// Its bytes, with the backslash. A bad escape is the backslash alone.
    pub length: usize,
}

impl Escape {
    /// Reads the escape that starts `bytes`.
    pub fn read(bytes: &[u8]) -> Escape {
        let meaning = match bytes.get(1) {
            Some(b'n') => '\n',
            Some(b't') => '\t',
            Some(b'r') => '\r',
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            Some(&byte @ (b'"' | b'\\' | b'/')) => char::from(byte),
            _ => return Self::read_coded(bytes),
        };
        Escape { meaning: Some(meaning), length: 2 }
    }

    /// Reads `\u00e9`, or a surrogate pair such as `\ud83d\ude00`.
    fn read_coded(bytes: &[u8]) -> Escape {
        let Some(first) = code_unit(bytes) else {
            return Escape { meaning: None, length: 1 };
        };
        match (first, code_unit(&bytes[CODED_LENGTH..])) {
            (0xd800..0xdc00, Some(second @ 0xdc00..0xe000)) => {
                let code = 0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00);
                Escape { meaning: char::from_u32(code), length: 2 * CODED_LENGTH }
            }
            _ => Escape { meaning: char::from_u32(first), length: CODED_LENGTH },
        }
    }
}

/// The UTF-16 code unit of the `\u` escape that starts `bytes`.
fn code_unit(bytes: &[u8]) -> Option<u32> {
    let digits = bytes.get(..CODED_LENGTH)?.strip_prefix(b"\\u")?;
    let mut unit = 0;
    for &digit in digits {
        unit = unit * 16 + char::from(digit).to_digit(16)?;
    }
    Some(unit)
}

/// Appends `c`, escaped only if JSON requires it.
pub(crate) fn push_escaped(out: &mut String, c: char) {
    match c {
        '"' => out.push_str("\\\""),
        '\\' => out.push_str("\\\\"),
        '\n' => out.push_str("\\n"),
        '\t' => out.push_str("\\t"),
        '\r' => out.push_str("\\r"),
        '\u{8}' => out.push_str("\\b"),
        '\u{c}' => out.push_str("\\f"),
        ..' ' => {
            let _ = write!(out, "\\u{:04x}", u32::from(c));
        }
        _ => out.push(c),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_surrogate_pair_is_one_escape() {
        assert_eq!(Escape::read(br"\ud83d\uDE00!"), Escape { meaning: Some('\u{1f600}'), length: 12 });
    }

    #[test]
    fn a_lone_surrogate_does_not_take_the_next_escape_with_it() {
        assert_eq!(Escape::read(br"\ud83d\u0041"), Escape { meaning: None, length: 6 });
    }

    #[test]
    fn a_bad_or_cut_escape_is_only_its_backslash() {
        for text in [r"\x", r"\u12", r"\u12g4", r"\"] {
            assert_eq!(Escape::read(text.as_bytes()), Escape { meaning: None, length: 1 }, "{text}");
        }
    }
}
