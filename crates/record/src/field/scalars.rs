//! Reads and writes numbers, flags, text and JSON that is left as it is.

use std::borrow::Cow;

use weighbridge_json::{Result, Scanner, Str};

use super::{Field, Json, Text, Value};
use crate::{Plain, Usd};

impl<'a> Field<'a> for u64 {
    const EXPECTED: &'static str = "a whole number, not negative";

    #[inline(always)]
    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        scanner.count()
    }

    #[inline(always)]
    fn read_plain(plain: &mut Plain<'a>) -> Option<Self> {
        plain.count()
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        match *self {
            digit @ 0..10 => out.push(b'0' + digit as u8),
            number => out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
        }
    }

    fn value(&self) -> Option<Value<'_>> {
        Some(Value::Number(*self as f64))
    }
}

impl<'a> Field<'a> for f64 {
    const EXPECTED: &'static str = "a number";

    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        Ok(scanner.raw()?.parse().ok().filter(|number: &f64| number.is_finite()))
    }

    fn write(&self, out: &mut Vec<u8>) {
        // serde_json would write a whole number as `3.0`.
        let is_whole = self.fract() == 0.0 && self.abs() < 1e15;
        if is_whole {
            out.extend_from_slice(itoa::Buffer::new().format(*self as i64).as_bytes());
        } else {
            let _ = serde_json::to_writer(out, self);
        }
    }
}

impl<'a> Field<'a> for Usd {
    const EXPECTED: &'static str = "a number of dollars";

    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        Ok(Usd::parse(scanner.raw()?))
    }

    #[inline(always)]
    fn read_plain(plain: &mut Plain<'a>) -> Option<Self> {
        Usd::read_decimal(plain)
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        self.write_decimal(out);
    }

    fn value(&self) -> Option<Value<'_>> {
        Some(Value::Number(self.dollars()))
    }
}

impl<'a> Field<'a> for bool {
    const EXPECTED: &'static str = "true or false";

    #[inline(always)]
    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        if matches!(scanner.peek()?, b'0' | b'1') {
            return Ok(crate::dataframe::flag(scanner.raw()?));
        }
        scanner.boolean()
    }

    #[inline(always)]
    fn read_plain(plain: &mut Plain<'a>) -> Option<Self> {
        if plain.eat("true") { Some(true) } else { plain.expect("false").map(|()| false) }
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(if *self { b"true" } else { b"false" });
    }

    fn value(&self) -> Option<Value<'_>> {
        Some(Value::Flag(*self))
    }
}

impl<'a> Field<'a> for Text<'a> {
    const EXPECTED: &'static str = "a string";
    const IS_TEXT: bool = true;

    #[inline(always)]
    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        Ok(scanner.string()?.map(Str::text))
    }

    #[inline(always)]
    fn read_plain(plain: &mut Plain<'a>) -> Option<Self> {
        plain.text().map(Cow::Borrowed)
    }

    fn as_text(&self) -> Option<&str> {
        Some(self)
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        if needs_escaping(self) {
            let _ = serde_json::to_writer(out, self);
        } else {
            out.push(b'"');
            out.extend_from_slice(self.as_bytes());
            out.push(b'"');
        }
    }

    fn value(&self) -> Option<Value<'_>> {
        Some(Value::Text(Cow::Borrowed(self)))
    }
}

/// Looks at sixteen, eight or four bytes at a time, as the text's length allows.
#[inline(always)]
fn needs_escaping(text: &str) -> bool {
    let bytes = text.as_bytes();
    any_needs_escaping::<16>(bytes)
        .or_else(|| any_needs_escaping::<8>(bytes))
        .or_else(|| any_needs_escaping::<4>(bytes))
        .unwrap_or_else(|| bytes.iter().any(|&byte| is_special(byte)))
}

/// `None` if there are fewer than `N` bytes.
#[inline(always)]
fn any_needs_escaping<const N: usize>(bytes: &[u8]) -> Option<bool> {
    // With no early exit, this compiles to a few vector comparisons.
    let has_special = |chunk: &[u8; N]| chunk.iter().fold(false, |found, &byte| found | is_special(byte));
    // The last chunk overlaps the others, to cover the bytes that are left over.
    let last = bytes.last_chunk()?;
    let (chunks, _) = bytes.as_chunks();
    Some(has_special(last) | chunks.iter().any(has_special))
}

#[inline(always)]
fn is_special(byte: u8) -> bool {
    (byte < 0x20) | (byte == b'"') | (byte == b'\\')
}

impl<'a> Field<'a> for Json<'a> {
    const EXPECTED: &'static str = "JSON";

    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        Ok(Some(Json(scanner.raw()?)))
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.0.as_bytes());
    }

    fn value(&self) -> Option<Value<'_>> {
        Value::of_json(self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_needs_escaping_is_found_at_every_place_in_every_length() {
        for length in 0..40 {
            assert!(!needs_escaping(&"é".repeat(length)));
            for place in 0..length {
                for special in ["\"", "\\", "\x1f"] {
                    let text = format!("{}{special}{}", " ".repeat(place), " ".repeat(length - place - 1));
                    assert!(needs_escaping(&text), "{text:?}");
                }
            }
        }
    }
}
