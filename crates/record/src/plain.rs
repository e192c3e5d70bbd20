//! A quick reader for values that are spelled just as the stages write them.
//!
//! Nearly every line of the pipe was written by a stage, with no spaces, exponents or escapes in its fields. This
//! reads only that spelling. On anything else it gives `None`, and the [`Scanner`] reads the value again, so
//! every verdict on damage is the scanner's.

use weighbridge_json::Scanner;

/// Eight bytes of the text, with the first as the lowest. Looking at them together spares a guess at each
/// whether the value ends there.
type Eight = u64;

const fn each_byte(byte: u8) -> Eight {
    Eight::from_le_bytes([byte; 8])
}

/// The top bit of each byte.
const TOPS: Eight = each_byte(0x80);

/// A count of this many digits is below the scanner's limit of 2^53.
const MAX_COUNT_DIGITS: u32 = 15;

/// The powers of ten that an [`Eight`] of digits, or a dollar's decimal places, call for.
pub(crate) const POWERS_OF_TEN: [u64; 11] =
    [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000, 1_000_000_000, 10_000_000_000];

/// A run of decimal digits.
pub(crate) struct Digits {
    pub value: u64,
    pub length: u32,
}

/// A cursor in a line. After a method has given `None`, the cursor is of no more use.
#[derive(Clone, Copy)]
pub struct Plain<'a> {
    line: &'a str,
    /// The end of `line` that has not been read.
    rest: &'a [u8],
}

impl<'a> Plain<'a> {
    /// Starts at the first byte of `line`.
    pub(crate) fn new(line: &'a str) -> Self {
        Plain { line, rest: line.as_bytes() }
    }

    /// Starts where `scanner` is.
    #[inline(always)]
    pub(crate) fn at(scanner: &Scanner<'a>) -> Self {
        Plain { line: scanner.text(), rest: &scanner.text().as_bytes()[scanner.position()..] }
    }

    /// The offset in the line of the next byte.
    #[inline(always)]
    pub(crate) fn position(self) -> usize {
        self.line.len() - self.rest.len()
    }

    /// Passes over `text` if it comes next, and says whether it did.
    #[inline(always)]
    pub(crate) fn eat(&mut self, text: &str) -> bool {
        self.expect(text).is_some()
    }

    /// Passes over `text`, which must come next.
    #[inline(always)]
    pub(crate) fn expect(&mut self, text: &str) -> Option<()> {
        self.rest = self.rest.strip_prefix(text.as_bytes())?;
        Some(())
    }

    /// Reads `open`, then items with commas between them, then `close`.
    #[inline(always)]
    pub(crate) fn list(
        &mut self,
        [open, close]: [&str; 2],
        mut item: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.expect(open)?;
        loop {
            item(self)?;
            if !self.eat(",") {
                return self.expect(close);
            }
        }
    }

    /// A string that has no escape.
    #[inline(always)]
    pub(crate) fn text(&mut self) -> Option<&'a str> {
        self.expect("\"")?;
        let start = self.position();
        let stops = loop {
            let eight = self.next_eight();
            match first_equal(eight, b'"') | first_equal(eight, b'\\') {
                0 => self.rest = self.rest.get(8..)?,
                stops => break stops,
            }
        };
        self.rest = self.rest.get(stops.trailing_zeros() as usize / 8..)?;
        let text = self.line.get(start..self.position())?;
        self.expect("\"").map(|()| text)
    }

    /// A whole number that is not negative.
    #[inline(always)]
    pub(crate) fn count(&mut self) -> Option<u64> {
        let whole = self.whole_part().filter(|whole| whole.length <= MAX_COUNT_DIGITS)?;
        self.is_at_end_of_number().then_some(whole.value)
    }

    /// The digits that a number starts with. A zero stands alone, since JSON allows none before others.
    #[inline(always)]
    pub(crate) fn whole_part(&mut self) -> Option<Digits> {
        if self.eat("0") { Some(Digits { value: 0, length: 1 }) } else { self.digits() }
    }

    /// From one to sixteen digits. More may follow.
    #[inline(always)]
    pub(crate) fn digits(&mut self) -> Option<Digits> {
        let mut digits = leading_digits(self.next_eight());
        self.rest = self.rest.get(digits.length as usize..)?;
        if digits.length == 8 {
            let more = leading_digits(self.next_eight());
            self.rest = self.rest.get(more.length as usize..)?;
            digits.value = digits.value * POWERS_OF_TEN[more.length as usize] + more.value;
            digits.length += more.length;
        }
        (digits.length > 0).then_some(digits)
    }

    /// Whether no digit, fraction or exponent follows those that were read.
    #[inline(always)]
    pub(crate) fn is_at_end_of_number(self) -> bool {
        !matches!(self.rest.first(), Some(b'0'..=b'9' | b'.' | b'e' | b'E'))
    }

    /// The next eight bytes, with zeros past the end of the line.
    #[inline(always)]
    fn next_eight(self) -> Eight {
        match self.rest.first_chunk() {
            Some(bytes) => Eight::from_le_bytes(*bytes),
            None => padded(self.rest),
        }
    }
}

#[cold]
#[inline(never)]
fn padded(few: &[u8]) -> Eight {
    few.iter().rev().fold(0, |eight, &byte| eight << 8 | Eight::from(byte))
}

/// Sets the top bit of the first byte that equals `byte`, and perhaps of some after it.
#[inline(always)]
fn first_equal(eight: Eight, byte: u8) -> Eight {
    let differences = eight ^ each_byte(byte);
    differences.wrapping_sub(each_byte(1)) & !differences & TOPS
}

/// The digits that `eight` starts with.
///
/// `123,"usd` becomes the bytes 0 0 0 0 0 1 2 3. Three steps then join neighbours: into 00 00 01 23, into
/// 0000 0123, and into 123.
#[inline(always)]
fn leading_digits(eight: Eight) -> Digits {
    let values = eight ^ each_byte(b'0');
    let others = (values.wrapping_add(each_byte(0x80 - 10)) | values) & TOPS;
    let length = others.trailing_zeros() / 8;
    let ones = values.unbounded_shl(8 * (8 - length));
    let twos = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    Digits { value: (fours * 10_000 + (fours >> 32)) & 0xffff_ffff, length }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_of_every_length_is_read_wherever_the_line_ends() {
        for length in 1..=15 {
            let digits = &"987654321098765"[..length];
            for after in ["", ",", "}", r#","usd":99999999"#, "é"] {
                let line = format!("{digits}{after}");
                let mut plain = Plain::new(&line);
                assert_eq!(plain.count(), digits.parse().ok(), "{line}");
                assert_eq!(plain.position(), length);
            }
        }
    }

    #[test]
    fn other_spellings_of_a_number_are_left_to_the_scanner() {
        for json in ["", "01", "1.0", "1e3", "1E3", "-1", " 1", ":", "/", "1234567890123456", "null"] {
            assert_eq!(Plain::new(json).count(), None, "{json}");
        }
        assert_eq!(Plain::new("0,").count(), Some(0));
    }

    #[test]
    fn a_string_is_read_only_if_it_is_closed_and_has_no_escape() {
        for length in 0..20 {
            let text = "é#!]".chars().cycle().take(length).collect::<String>();
            assert_eq!(Plain::new(&format!(r#""{text}","\n""#)).text(), Some(&*text));
            assert_eq!(Plain::new(&format!(r#""{text}""#)).text(), Some(&*text));
            assert_eq!(Plain::new(&format!(r#""{text}\"""#)).text(), None);
            assert_eq!(Plain::new(&format!(r#""{text}"#)).text(), None);
        }
    }
}
