//! What a text is made of, counted without decoding it.

use fearless_simd::{Level, Simd, dispatch};

use crate::block::{Escapes, each_block};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    /// Unicode scalar values.
    pub chars: u32,
    pub letters: u32,
    pub letter_runs: u32,
    pub capitals: u32,
    pub digits: u32,
    pub digit_runs: u32,
    pub marks: u32,
    pub mark_runs: u32,
    pub spaces: u32,
    pub space_runs: u32,
    pub tabs: u32,
    pub newlines: u32,
    pub high_bytes: u32,
    pub ends_in_newline: bool,
}

impl Counts {
    /// Counts what the canonically escaped contents of a JSON string stand for.
    pub fn of_escaped(text: &str) -> Self {
        dispatch!(Level::new(), simd => count(simd, text.as_bytes(), u64::MAX))
    }

    /// Counts JSON source as it is written.
    pub fn of_source(json: &str) -> Self {
        dispatch!(Level::new(), simd => count(simd, json.as_bytes(), 0))
    }

    /// Lines, as `grep -c ''` counts them.
    pub fn lines(&self) -> u64 {
        u64::from(self.newlines) + u64::from(self.chars > 0 && !self.ends_in_newline)
    }
}

/// The lines of escaped text, however a newline is spelled, for when nothing else is wanted of it.
pub(crate) fn lines(text: &str) -> u64 {
    dispatch!(Level::new(), simd => count_lines(simd, text.as_bytes()))
}

#[inline(always)]
fn count_lines<S: Simd>(simd: S, bytes: &[u8]) -> u64 {
    let (mut escapes, mut newlines, mut last_end) = (Escapes::default(), 0, 0);
    each_block(
        simd,
        bytes,
        #[inline(always)]
        |number, block| {
            let (_, escaped) = escapes.next(block.is(b'\\'));
            let (short, mut coded) = (escaped & block.is(b'n'), escaped & block.is(b'u'));
            newlines += u64::from(short.count_ones());
            if short != 0 {
                last_end = number * 64 + 64 - short.leading_zeros() as usize;
            }
            while coded != 0 {
                let at = number * 64 + coded.trailing_zeros() as usize;
                if bytes.get(at..at + 5).is_some_and(|code| code.eq_ignore_ascii_case(b"u000a")) {
                    (newlines, last_end) = (newlines + 1, last_end.max(at + 5));
                }
                coded &= coded - 1;
            }
        },
    );
    newlines + u64::from(last_end < bytes.len())
}

/// Counts the members of a class and their runs, across blocks.
#[derive(Default)]
struct Class {
    members: u32,
    runs: u32,
    carry: u64,
}

impl Class {
    #[inline(always)]
    fn add(&mut self, bits: u64) {
        self.members += bits.count_ones();
        self.runs += (bits & !(bits << 1 | self.carry)).count_ones();
        self.carry = bits >> 63;
    }
}

#[inline(always)]
fn count<S: Simd>(simd: S, bytes: &[u8], honour_escapes: u64) -> Counts {
    let mut counts = Counts::default();
    let [mut letters, mut digits, mut marks, mut spaces] = <[Class; 4]>::default();
    let mut escapes = Escapes::default();
    let (mut leading, mut continuations, mut codes) = (0, 0, 0);
    each_block(
        simd,
        bytes,
        #[inline(always)]
        |_, block| {
            let (leads, escaped) = escapes.next(block.is(b'\\') & honour_escapes);
            let (capitals, digit) = (block.within(b'A', b'Z'), block.within(b'0', b'9'));
            let alphabetic = capitals | block.within(b'a', b'z');
            letters.add(alphabetic & !escaped);
            digits.add(digit);
            marks.add(block.within(b'!', b'~') & !(alphabetic | digit | leads));
            spaces.add(block.is(b' '));
            counts.capitals += capitals.count_ones();
            counts.newlines += (escaped & block.is(b'n')).count_ones();
            counts.tabs += (escaped & block.is(b't')).count_ones();
            leading += leads.count_ones();
            let (coded, high) = (escaped & block.is(b'u'), block.within(0x80, 0xff));
            if coded | high != 0 {
                codes += coded.count_ones();
                counts.high_bytes += high.count_ones();
                continuations += block.within(0x80, 0xbf).count_ones();
            }
        },
    );
    let backslashes = |head: &[u8]| head.iter().rev().take_while(|&&byte| byte == b'\\').count();
    Counts {
        chars: (bytes.len() as u32).saturating_sub(continuations + leading + 4 * codes),
        letters: letters.members,
        letter_runs: letters.runs,
        digits: digits.members,
        digit_runs: digits.runs,
        marks: marks.members,
        mark_runs: marks.runs,
        spaces: spaces.members,
        space_runs: spaces.runs,
        ends_in_newline: bytes.strip_suffix(b"n").is_some_and(|head| backslashes(head) % 2 == 1),
        ..counts
    }
}
