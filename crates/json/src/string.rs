//! A JSON string in its written form.

use std::borrow::Cow;

use crate::escape::Escape;

/// A valid JSON string, quotation marks included. It is decoded only when [`Str::text`] is called.
///
/// ```
/// let string = weighbridge_json::Str::of(r#""a\tb""#).unwrap();
/// assert_eq!(string.escaped(), r"a\tb");
/// assert_eq!(string.text(), "a\tb");
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Str<'a>(pub(crate) &'a str);

impl<'a> Str<'a> {
    /// `value`, a valid JSON value, if it is a string.
    pub fn of(value: &'a str) -> Option<Self> {
        value.starts_with('"').then_some(Str(value))
    }

    /// The string as it is written, with its quotation marks.
    pub fn json(self) -> &'a str {
        self.0
    }

    /// The contents, still escaped.
    #[inline]
    pub fn escaped(self) -> &'a str {
        &self.0[1..self.0.len() - 1]
    }

    /// The contents, decoded. Nothing is allocated unless there is an escape.
    #[inline]
    pub fn text(self) -> Cow<'a, str> {
        if has_backslash(self.0.as_bytes()) {
            Cow::Owned(self.decoded())
        } else {
            Cow::Borrowed(self.escaped())
        }
    }

    /// Empty if an escape is bad, which [`crate::read_line`] rules out.
    fn decoded(self) -> String {
        let mut rest = self.escaped();
        let mut text = String::with_capacity(rest.len());
        while let Some(at) = memchr::memchr(b'\\', rest.as_bytes()) {
            let Escape { meaning: Some(meaning), length } = Escape::read(&rest.as_bytes()[at..]) else {
                return String::new();
            };
            text.push_str(&rest[..at]);
            text.push(meaning);
            rest = &rest[at + length..];
        }
        text.push_str(rest);
        text
    }

    /// Lines, as `grep -c ''` counts them.
    pub fn lines(self) -> u64 {
        crate::counts::lines(self.escaped())
    }
}

/// Looks at eight bytes at a time, because most strings are shorter than it takes memchr to start.
#[inline(always)]
fn has_backslash(bytes: &[u8]) -> bool {
    let Some(last_word) = bytes.last_chunk() else {
        return bytes.contains(&b'\\');
    };
    // The last word overlaps the others, to cover the bytes that are left over.
    let (words, _) = bytes.as_chunks();
    words.iter().any(word_has_backslash) || word_has_backslash(last_word)
}

/// With no early exit, this compiles to one vector comparison.
#[inline(always)]
fn word_has_backslash(word: &[u8; 8]) -> bool {
    word.iter().fold(false, |found, &byte| found | (byte == b'\\'))
}

/// `text` as a JSON string.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The text of a key that [`crate::Scanner::object`] gave.
pub fn key_text(key: &str) -> Cow<'_, str> {
    if !key.contains('\\') {
        return Cow::Borrowed(key);
    }
    let quoted = format!("\"{key}\"");
    Cow::Owned(Str(&quoted).decoded())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backslash_is_found_at_every_place_in_every_length() {
        for length in 0..26 {
            assert!(!has_backslash(&vec![b'a'; length]));
            for place in 0..length {
                let mut bytes = vec![b'a'; length];
                bytes[place] = b'\\';
                assert!(has_backslash(&bytes), "{place} of {length}");
            }
        }
    }
}
