//! The one pass over every byte: where strings end, and whether their contents are sound.

use std::borrow::Cow;

use fearless_simd::{Level, Simd, dispatch};

use crate::block::{Block, Escapes, each_block};
use crate::escape::Escape;

/// How well a line's strings are spelled, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Eq, Ord)]
pub(crate) enum Condition {
    /// Escaped exactly where JSON requires it.
    Canonical,
    /// Valid, with escapes such as `\u00e9` or `\/` that a canonical writer leaves out.
    Ornate,
    /// Has a control character, a bad escape or a lone surrogate.
    Flawed,
}

/// What the pass found in one line.
pub(crate) struct Index<'a> {
    /// One bit for each quotation mark that is not escaped, and then a word of none.
    quotes: Cow<'a, [u64]>,
    pub condition: Condition,
}

impl<'a> Index<'a> {
    pub fn new(bytes: &[u8]) -> Self {
        dispatch!(Level::new(), simd => build(simd, bytes))
    }

    /// The index of the bytes before the first control character, and how many those are. It is kept in `room`.
    ///
    /// `None` if the whole blocks of 64 bytes have no such character.
    pub fn up_to_control(bytes: &[u8], room: &'a mut Vec<u64>) -> Option<(Self, usize)> {
        let words = bytes.len() / 64 + 1;
        if room.len() < words {
            room.resize(words, 0);
        }
        dispatch!(Level::new(), simd => build_up_to_control(simd, bytes, room))
    }

    /// The offset of the first quotation mark from `from` on.
    ///
    /// It looks at the next 64 bytes at once, wherever they start. Most strings are shorter, but whether one
    /// crosses into another word is something that the processor cannot predict.
    #[inline(always)]
    pub fn next_quote(&self, from: usize) -> Option<usize> {
        let &[low, high] = self.quotes.get(from / 64..)?.first_chunk()?;
        let both = u128::from(high) << 64 | u128::from(low);
        match (both >> (from % 64)) as u64 {
            0 => self.first_quote_from_word(from / 64 + 1),
            near => Some(from + near.trailing_zeros() as usize),
        }
    }

    #[inline(never)]
    fn first_quote_from_word(&self, first: usize) -> Option<usize> {
        let word = first + self.quotes[first..].iter().position(|&bits| bits != 0)?;
        Some(word * 64 + self.quotes[word].trailing_zeros() as usize)
    }
}

#[inline(always)]
fn build<S: Simd>(simd: S, bytes: &[u8]) -> Index<'static> {
    let mut quotes = Vec::with_capacity(bytes.len() / 64 + 2);
    let mut escapes = Escapes::default();
    let mut rare = RareEscapes::new(bytes);
    let mut controls = 0;
    each_block(
        simd,
        bytes,
        #[inline(always)]
        |number, block| {
            let marks = Marks::of(block, &mut escapes);
            controls |= marks.controls;
            quotes.push(marks.quotes);
            if marks.rare_escapes != 0 {
                rare.check(number * 64, marks.rare_escapes);
            }
        },
    );
    quotes.push(0);
    let condition = if controls == 0 { rare.condition } else { Condition::Flawed };
    Index { quotes: quotes.into(), condition }
}

#[inline(always)]
fn build_up_to_control<'a, S: Simd>(
    simd: S,
    bytes: &[u8],
    room: &'a mut [u64],
) -> Option<(Index<'a>, usize)> {
    let mut escapes = Escapes::default();
    let mut rare = RareEscapes::new(bytes);
    for (number, (block, quotes)) in bytes.as_chunks().0.iter().zip(&mut *room).enumerate() {
        let marks = Marks::of(Block::new(simd, block), &mut escapes);
        *quotes = marks.quotes;
        if marks.controls | marks.rare_escapes == 0 {
            continue;
        }
        // The bits below the first control character, or all of them if there is none.
        let before_control = marks.controls.wrapping_sub(1) & !marks.controls;
        *quotes &= before_control;
        if marks.rare_escapes & before_control != 0 {
            rare.check(number * 64, marks.rare_escapes & before_control);
        }
        if marks.controls != 0 {
            room[number + 1] = 0;
            let index = Index { quotes: room[..number + 2].into(), condition: rare.condition };
            return Some((index, number * 64 + marks.controls.trailing_zeros() as usize));
        }
    }
    None
}

/// What one block holds, with a bit for each byte.
struct Marks {
    /// The quotation marks that are not escaped.
    quotes: u64,
    controls: u64,
    /// The bytes that follow the backslash of an escape that [`RareEscapes`] must check.
    rare_escapes: u64,
}

impl Marks {
    #[inline(always)]
    fn of<S: Simd>(block: Block<S>, escapes: &mut Escapes) -> Marks {
        let quote = block.is(b'"');
        let backslash = block.is(b'\\');
        let escaped = escapes.next(backslash).escaped;
        Marks {
            quotes: quote & !escaped,
            controls: block.within(0, 0x1f),
            rare_escapes: escaped & !(quote | backslash | block.is(b'n') | block.is(b't')),
        }
    }
}

/// Checks, one at a time, the escapes other than `\"`, `\\`, `\n` and `\t`.
struct RareEscapes<'a> {
    bytes: &'a [u8],
    /// The end of the last escape checked. The second half of a surrogate pair is checked with the first.
    checked_to: usize,
    /// The worst found so far.
    condition: Condition,
}

impl<'a> RareEscapes<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        RareEscapes { bytes, checked_to: 0, condition: Condition::Canonical }
    }

    /// `escaped` has a bit for each byte after a backslash, in the block that starts at `block_start`.
    #[cold]
    fn check(&mut self, block_start: usize, mut escaped: u64) {
        while escaped != 0 {
            let backslash = block_start + escaped.trailing_zeros() as usize - 1;
            escaped &= escaped - 1;
            if backslash < self.checked_to {
                continue;
            }
            let escape = Escape::read(&self.bytes[backslash..]);
            self.checked_to = backslash + escape.length;
            self.condition = self.condition.max(condition_of(&escape));
        }
    }
}

fn condition_of(rare: &Escape) -> Condition {
    match rare.meaning {
        None => Condition::Flawed,
        Some('\u{8}' | '\u{c}' | '\r') if rare.length == 2 => Condition::Canonical,
        // These control characters have no short escape.
        Some('\0'..='\u{7}' | '\u{b}' | '\u{e}'..='\u{1f}') => Condition::Canonical,
        Some(_) => Condition::Ornate,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lines_condition_is_that_of_its_worst_escape() {
        for (text, condition) in [
            (r#""\n\r\"\u001b""#, Condition::Canonical),
            (r#""\r\u000d""#, Condition::Ornate),
            (r#""\ud83d\ude00\/""#, Condition::Ornate),
            (r#""\ud83d\/""#, Condition::Flawed),
            ("\"\t\"", Condition::Flawed),
        ] {
            assert_eq!(Index::new(text.as_bytes()).condition, condition, "{text}");
        }
    }
}
