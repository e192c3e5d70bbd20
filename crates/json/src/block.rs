//! Text as 64-byte blocks, with one bit per byte for each question asked of a block.

use fearless_simd::{prelude::*, u8x64};

/// 64 bytes of text. In each answer, bit 0 stands for the first byte.
#[derive(Clone, Copy)]
pub(crate) struct Block<S: Simd>(u8x64<S>);

impl<S: Simd> Block<S> {
    #[inline(always)]
    pub fn new(simd: S, bytes: &[u8; 64]) -> Self {
        Block(u8x64::from_slice(simd, bytes))
    }

    /// Which bytes equal `byte`.
    #[inline(always)]
    pub fn is(self, byte: u8) -> u64 {
        self.0.simd_eq(byte).to_bitmask()
    }

    /// Which bytes lie in `first..=last`.
    #[inline(always)]
    pub fn within(self, first: u8, last: u8) -> u64 {
        (self.0 - first).simd_le(last - first).to_bitmask()
    }
}

/// Calls `visit` with the number and contents of each block.
///
/// The last block is padded with DEL, which is in no class that anyone asks about.
#[inline(always)]
pub(crate) fn each_block<S: Simd>(simd: S, bytes: &[u8], mut visit: impl FnMut(usize, Block<S>)) {
    let (whole, rest) = bytes.as_chunks::<64>();
    let mut last = [0x7f; 64];
    last[..rest.len()].copy_from_slice(rest);
    for number in 0..=whole.len() {
        visit(number, Block::new(simd, whole.get(number).unwrap_or(&last)));
    }
}

/// The escapes of one block.
pub(crate) struct EscapeBits {
    /// The backslashes that start an escape.
    pub leads: u64,
    /// The bytes that follow those backslashes.
    pub escaped: u64,
}

/// Finds escapes, block after block.
#[derive(Default)]
pub(crate) struct Escapes {
    /// 1 if the previous block ended in a backslash that escapes this block's first byte.
    carry: u64,
}

impl Escapes {
    /// The escapes of the next block, given where its backslashes are.
    ///
    /// The subtraction ripples through each run of backslashes, which leaves alternate bits set from the
    /// run's first byte on (Langdale and Lemire, "Parsing Gigabytes of JSON per Second"):
    ///
    /// ```text
    /// text         a\\\"b\n
    /// backslashes  .111..1.
    /// leads        .1.1..1.
    /// escaped      ..1.1..1
    /// ```
    #[inline(always)]
    pub fn next(&mut self, backslashes: u64) -> EscapeBits {
        const ODD_BITS: u64 = 0xaaaa_aaaa_aaaa_aaaa;
        let candidates = backslashes & !self.carry;
        let rippled = ((candidates << 1) | ODD_BITS).wrapping_sub(candidates);
        let leads = (rippled ^ ODD_BITS) & candidates;
        let escaped = (leads << 1) | self.carry;
        self.carry = leads >> 63;
        EscapeBits { leads, escaped }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_other_backslash_of_a_run_leads_wherever_the_run_starts() {
        for shift in [0, 1] {
            let bits = Escapes::default().next(0b111 << shift);
            assert_eq!(bits.leads, 0b101 << shift);
            assert_eq!(bits.escaped, 0b1010 << shift);
        }
    }

    #[test]
    fn an_escape_carries_into_the_next_block() {
        let mut escapes = Escapes::default();
        escapes.next(1 << 63);
        let bits = escapes.next(0b11);
        assert_eq!(bits.leads, 0b10);
        assert_eq!(bits.escaped, 0b101);
    }
}
