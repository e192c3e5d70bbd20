//! Text as 64-byte blocks, with one bit per byte for each question asked of a block.

use fearless_simd::{prelude::*, u8x64};

#[derive(Clone, Copy)]
pub(crate) struct Block<S: Simd>(u8x64<S>);

impl<S: Simd> Block<S> {
    #[inline(always)]
    pub fn is(self, byte: u8) -> u64 {
        self.0.simd_eq(byte).to_bitmask()
    }

    #[inline(always)]
    pub fn within(self, first: u8, last: u8) -> u64 {
        (self.0 - first).simd_le(last - first).to_bitmask()
    }
}

/// The last block is padded with DEL, which is in no class that anyone asks about.
#[inline(always)]
pub(crate) fn each_block<S: Simd>(simd: S, bytes: &[u8], mut visit: impl FnMut(usize, Block<S>)) {
    let (whole, rest) = bytes.as_chunks::<64>();
    let mut last = [0x7f; 64];
    last[..rest.len()].copy_from_slice(rest);
    for number in 0..=whole.len() {
        visit(number, Block(u8x64::from_slice(simd, whole.get(number).unwrap_or(&last))));
    }
}

/// Tells, block after block, which backslashes lead an escape and which bytes they escape.
#[derive(Default)]
pub(crate) struct Escapes {
    carry: u64,
}

impl Escapes {
    /// Returns `(leading backslashes, escaped bytes)`. The subtraction ripples through each run of
    /// backslashes, which leaves alternate bits set from the run's first byte on (Langdale and Lemire).
    #[inline(always)]
    pub fn next(&mut self, backslashes: u64) -> (u64, u64) {
        const ODD: u64 = 0xaaaa_aaaa_aaaa_aaaa;
        let free = backslashes & !self.carry;
        let leads = (((free << 1) | ODD).wrapping_sub(free) ^ ODD) & free;
        let escaped = leads << 1 | self.carry;
        self.carry = leads >> 63;
        (leads, escaped)
    }
}
