//! A JSON string in its written form.

use std::borrow::Cow;

/// A valid JSON string, quotation marks included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Str<'a>(pub(crate) &'a str);

impl<'a> Str<'a> {
    /// `value`, a valid JSON value, if it is a string.
    pub fn of(value: &'a str) -> Option<Self> {
        value.starts_with('"').then_some(Str(value))
    }

    pub fn json(self) -> &'a str {
        self.0
    }

    /// The contents, still escaped.
    #[inline]
    pub fn escaped(self) -> &'a str {
        &self.0[1..self.0.len() - 1]
    }

    #[inline]
    pub fn text(self) -> Cow<'a, str> {
        if has_backslash(self.0.as_bytes()) {
            Cow::Owned(self.decoded())
        } else {
            Cow::Borrowed(self.escaped())
        }
    }

    fn decoded(self) -> String {
        serde_json::from_str(self.0).unwrap_or_default()
    }

    /// Lines, as `grep -c ''` counts them.
    pub fn lines(self) -> u64 {
        crate::counts::lines(self.escaped())
    }
}

/// Most strings are shorter than it takes memchr to start.
#[inline(always)]
fn has_backslash(bytes: &[u8]) -> bool {
    let within = |word: &[u8; 8]| word.iter().fold(false, |any, &byte| any | (byte == b'\\'));
    match bytes.last_chunk() {
        Some(last) => bytes.as_chunks().0.iter().any(within) || within(last),
        None => bytes.contains(&b'\\'),
    }
}

/// `text` as a JSON string.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The text of a key that [`crate::Scanner::object`] gave.
pub fn key_text(key: &str) -> Cow<'_, str> {
    if key.contains('\\') { Cow::Owned(Str(&format!("\"{key}\"")).text().into_owned()) } else { key.into() }
}
