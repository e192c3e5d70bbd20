//! The one pass over every byte: where strings end, and whether their contents are sound.

use fearless_simd::{Level, Simd, dispatch};

use crate::block::{Escapes, each_block};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Eq, Ord)]
pub(crate) enum Condition {
    /// Escaped exactly where JSON requires it.
    Canonical,
    /// Valid, with escapes such as `\u00e9` or `\/` that a canonical writer leaves out.
    Ornate,
    /// Has a control character, a bad escape or a lone surrogate.
    Flawed,
}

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
    let mut rare = RareEscapes { bytes, checked: 0, condition: Condition::Canonical };
    let mut controls = 0;
    each_block(
        simd,
        bytes,
        #[inline(always)]
        |number, block| {
            let (quote, backslash) = (block.is(b'"'), block.is(b'\\'));
            let (_, escaped) = escapes.next(backslash);
            controls |= block.within(0, 0x1f);
            quotes.push(quote & !escaped);
            let unusual = escaped & !(quote | backslash | block.is(b'n') | block.is(b't'));
            if unusual != 0 {
                rare.check(number * 64, unusual);
            }
        },
    );
    Index { quotes, condition: if controls == 0 { rare.condition } else { Condition::Flawed } }
}

struct RareEscapes<'a> {
    bytes: &'a [u8],
    /// The second half of a surrogate pair is checked with the first.
    checked: usize,
    condition: Condition,
}

impl RareEscapes<'_> {
    #[cold]
    fn check(&mut self, base: usize, mut escaped: u64) {
        while escaped != 0 {
            let backslash = base + escaped.trailing_zeros() as usize - 1;
            escaped &= escaped - 1;
            if backslash < self.checked {
                continue;
            }
            let (meaning, length) = escape(&self.bytes[backslash..]);
            self.checked = backslash + length;
            self.condition = self.condition.max(match (meaning, length) {
                (None, _) => Condition::Flawed,
                (Some('\u{8}' | '\u{c}' | '\r'), 2) => Condition::Canonical,
                (Some('\0'..='\u{7}' | '\u{b}' | '\u{e}'..='\u{1f}'), _) => Condition::Canonical,
                _ => Condition::Ornate,
            });
        }
    }
}

/// What the escape that starts `bytes` means, if anything, and how many bytes it takes.
pub(crate) fn escape(bytes: &[u8]) -> (Option<char>, usize) {
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |unit, &digit| Some(unit * 16 + char::from(digit).to_digit(16)?))
    };
    let short = match bytes.get(1) {
        Some(b'n') => '\n',
        Some(b't') => '\t',
        Some(b'r') => '\r',
        Some(b'b') => '\u{8}',
        Some(b'f') => '\u{c}',
        Some(&byte @ (b'"' | b'\\' | b'/')) => char::from(byte),
        _ => {
            return match (unit(0), unit(6)) {
                (Some(high @ 0xd800..0xdc00), Some(low @ 0xdc00..0xe000)) => {
                    (char::from_u32(0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00)), 12)
                }
                (Some(unit), _) => (char::from_u32(unit), 6),
                (None, _) => (None, 1),
            };
        }
    };
    (Some(short), 2)
}
