//! What a text is made of, counted without decoding it.

use fearless_simd::{Level, Simd, dispatch};

use crate::block::{EscapeBits, Escapes, each_block};

/// Masks for which backslashes start an escape. A mask spares the loop a branch.
const ALL_BACKSLASHES: u64 = u64::MAX;
const NO_BACKSLASHES: u64 = 0;

/// The features of a text from which its tokens are estimated. A run is a stretch of one class, unbroken.
///
/// ```
/// let counts = weighbridge_json::Counts::of_escaped(r"Café 42\n");
/// assert_eq!(counts.chars, 8);
/// assert_eq!(counts.letters, 3);
/// assert_eq!(counts.digit_runs, 1);
/// assert_eq!(counts.high_bytes, 2);
/// assert_eq!(counts.lines(), 1);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    /// Unicode scalar values.
    pub chars: u32,
    /// ASCII letters.
    pub letters: u32,
    /// Runs of ASCII letters: roughly, words.
    pub letter_runs: u32,
    /// ASCII capitals, which count among the letters too.
    pub capitals: u32,
    /// ASCII digits.
    pub digits: u32,
    /// Runs of digits.
    pub digit_runs: u32,
    /// ASCII punctuation and symbols.
    pub marks: u32,
    /// Runs of punctuation and symbols.
    pub mark_runs: u32,
    /// Spaces, without tabs or newlines.
    pub spaces: u32,
    /// Runs of spaces.
    pub space_runs: u32,
    /// Tabs.
    pub tabs: u32,
    /// Newlines.
    pub newlines: u32,
    /// The UTF-8 bytes of all characters that are not ASCII.
    pub high_bytes: u32,
    /// Whether the last character is a newline.
    pub ends_in_newline: bool,
}

impl Counts {
    /// Counts what the canonically escaped contents of a JSON string stand for.
    pub fn of_escaped(text: &str) -> Self {
        dispatch!(Level::new(), simd => count(simd, text.as_bytes(), ALL_BACKSLASHES))
    }

    /// Counts JSON source as it is written.
    pub fn of_source(json: &str) -> Self {
        dispatch!(Level::new(), simd => count(simd, json.as_bytes(), NO_BACKSLASHES))
    }

    /// Lines, as `grep -c ''` counts them.
    pub fn lines(&self) -> u64 {
        let has_unfinished_line = self.chars > 0 && !self.ends_in_newline;
        u64::from(self.newlines) + u64::from(has_unfinished_line)
    }
}

/// The lines of escaped text, however a newline is spelled, for when nothing else is wanted of it.
pub(crate) fn lines(text: &str) -> u64 {
    dispatch!(Level::new(), simd => count_lines(simd, text.as_bytes()))
}

#[inline(always)]
fn count_lines<S: Simd>(simd: S, bytes: &[u8]) -> u64 {
    const CODED_NEWLINE: &[u8] = b"u000a";
    let mut escapes = Escapes::default();
    let mut newlines = 0;
    let mut last_line_start = 0;
    each_block(
        simd,
        bytes,
        #[inline(always)]
        |number, block| {
            let block_start = number * 64;
            let escaped = escapes.next(block.is(b'\\')).escaped;
            let short_newlines = escaped & block.is(b'n');
            newlines += u64::from(short_newlines.count_ones());
            if short_newlines != 0 {
                last_line_start = block_start + 64 - short_newlines.leading_zeros() as usize;
            }
            let mut coded = escaped & block.is(b'u');
            while coded != 0 {
                let start = block_start + coded.trailing_zeros() as usize;
                let end = start + CODED_NEWLINE.len();
                if bytes.get(start..end).is_some_and(|code| code.eq_ignore_ascii_case(CODED_NEWLINE)) {
                    newlines += 1;
                    last_line_start = last_line_start.max(end);
                }
                coded &= coded - 1;
            }
        },
    );
    let has_unfinished_line = last_line_start < bytes.len();
    newlines + u64::from(has_unfinished_line)
}

/// Counts the members of a class and their runs, across blocks.
#[derive(Default)]
struct Class {
    members: u32,
    runs: u32,
    /// 1 if the previous block ended in a member.
    carry: u64,
}

impl Class {
    #[inline(always)]
    fn add(&mut self, members: u64) {
        let after_a_member = (members << 1) | self.carry;
        self.members += members.count_ones();
        self.runs += (members & !after_a_member).count_ones();
        self.carry = members >> 63;
    }
}

#[inline(always)]
fn count<S: Simd>(simd: S, bytes: &[u8], backslash_mask: u64) -> Counts {
    let mut counts = Counts::default();
    let mut letters = Class::default();
    let mut digits = Class::default();
    let mut marks = Class::default();
    let mut spaces = Class::default();
    let mut escapes = Escapes::default();
    // Bytes that add no character: an escape's backslash and hex digits, and UTF-8's continuation bytes.
    let mut surplus_bytes = 0;
    each_block(
        simd,
        bytes,
        #[inline(always)]
        |_, block| {
            let EscapeBits { leads, escaped } = escapes.next(block.is(b'\\') & backslash_mask);
            let capital = block.within(b'A', b'Z');
            let digit = block.within(b'0', b'9');
            let alphabetic = capital | block.within(b'a', b'z');
            letters.add(alphabetic & !escaped);
            digits.add(digit);
            marks.add(block.within(b'!', b'~') & !(alphabetic | digit | leads));
            spaces.add(block.is(b' '));
            counts.capitals += capital.count_ones();
            counts.newlines += (escaped & block.is(b'n')).count_ones();
            counts.tabs += (escaped & block.is(b't')).count_ones();
            surplus_bytes += leads.count_ones();
            let coded = escaped & block.is(b'u');
            let high = block.within(0x80, 0xff);
            if coded | high != 0 {
                counts.high_bytes += high.count_ones();
                surplus_bytes += 4 * coded.count_ones() + block.within(0x80, 0xbf).count_ones();
            }
        },
    );
    Counts {
        chars: (bytes.len() as u32).saturating_sub(surplus_bytes),
        letters: letters.members,
        letter_runs: letters.runs,
        digits: digits.members,
        digit_runs: digits.runs,
        marks: marks.members,
        mark_runs: marks.runs,
        spaces: spaces.members,
        space_runs: spaces.runs,
        ends_in_newline: ends_in_escaped_newline(bytes),
        ..counts
    }
}

/// True for `a\n`, and false for `a\\n`, whose last backslash is itself escaped.
#[inline(always)]
fn ends_in_escaped_newline(bytes: &[u8]) -> bool {
    let Some(before) = bytes.strip_suffix(b"n") else { return false };
    let backslashes = before.iter().rev().take_while(|&&byte| byte == b'\\').count();
    backslashes % 2 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_that_crosses_blocks_counts_once() {
        let counts = Counts::of_escaped(&"a".repeat(200));
        assert_eq!(counts, Counts { chars: 200, letters: 200, letter_runs: 1, ..Counts::default() });
    }

    #[test]
    fn an_escape_is_one_character_of_a_string_and_several_of_source() {
        assert_eq!(Counts::of_escaped(r"\n\u001b").chars, 2);
        assert_eq!(Counts::of_source(r"\n\u001b").chars, 8);
    }

    #[test]
    fn both_ways_to_count_lines_agree_with_grep() {
        for (text, expected) in [("", 0), ("a", 1), (r"a\n", 1), (r"a\nb", 2), (r"a\n\\n", 2)] {
            assert_eq!(lines(text), expected, "{text}");
            assert_eq!(Counts::of_escaped(text).lines(), expected, "{text}");
        }
        assert_eq!(lines(r"a\u000Ab\u000a"), 2);
    }
}
