//! Reads JSON lines without decoding them.
//!
//! Most bytes of a transcript are never needed, and the rest is mostly counted or copied. One vector pass
//! finds where strings end; a [`Scanner`] then walks the structure and hands out slices. Every byte is
//! still checked, and a property test holds the verdicts and values to serde_json's.

#![warn(missing_docs)]

mod block;
mod counts;
mod escape;
mod index;
mod mend;
mod scanner;
mod string;

pub use counts::Counts;
pub use mend::{Spelling, compact, read_line, read_usual_line};
pub use scanner::{Error, MAX_DEPTH, Result, Scanner};
pub use string::{Str, key_text, quote};

/// Calls `visit` with each key and raw value of `object`, which must be valid JSON.
pub fn members<'a>(object: &'a str, mut visit: impl FnMut(&'a str, &'a str)) {
    let _ = Scanner::new(object).object(|scanner, key| {
        visit(key, scanner.raw()?);
        Ok(())
    });
}

/// The value of `key` in `object`, as it is written. If the key is repeated, the last one counts.
///
/// ```
/// assert_eq!(weighbridge_json::member(r#"{"a": [1, 2], "b": "x"}"#, "a"), Some("[1, 2]"));
/// ```
pub fn member<'a>(object: &'a str, key: &str) -> Option<&'a str> {
    let mut found = None;
    members(object, |name, value| {
        if string::key_text(name) == key {
            found = Some(value);
        }
    });
    found
}
