//! The one pass over every byte: where strings end, and whether their contents are sound.

use fearless_simd::{Level, Simd, dispatch};

use crate::block::{Escapes, each_block};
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
pub(crate) struct Index {
    /// One bit for each quotation mark that is not escaped.
    pub quotes: Vec<u64>,
    pub condition: Condition,
}

impl Index {
    pub fn new(bytes: &[u8]) -> Self {
        dispatch!(Level::new(), simd => build(simd, bytes))
    }
}

#[inline(always)]
fn build<S: Simd>(simd: S, bytes: &[u8]) -> Index {
    let mut quotes = Vec::with_capacity(bytes.len() / 64 + 1);
    let mut escapes = Escapes::default();
    let mut rare = RareEscapes { bytes, checked_to: 0, condition: Condition::Canonical };
    let mut controls = 0;
    each_block(
        simd,
        bytes,
        #[inline(always)]
        |number, block| {
            let quote = block.is(b'"');
            let backslash = block.is(b'\\');
            let escaped = escapes.next(backslash).escaped;
            controls |= block.within(0, 0x1f);
            quotes.push(quote & !escaped);
            let unusual = escaped & !(quote | backslash | block.is(b'n') | block.is(b't'));
            if unusual != 0 {
                rare.check(number * 64, unusual);
            }
        },
    );
    let condition = if controls == 0 { rare.condition } else { Condition::Flawed };
    Index { quotes, condition }
}

/// Checks, one at a time, the escapes other than `\"`, `\\`, `\n` and `\t`.
struct RareEscapes<'a> {
    bytes: &'a [u8],
    /// The end of the last escape checked. The second half of a surrogate pair is checked with the first.
    checked_to: usize,
    /// The worst found so far.
    condition: Condition,
}

impl RareEscapes<'_> {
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
