//! Numbers and texts in few bytes. They never leave the process, so nothing is checked when they are read back.

/// The first page grows to this size.
const FIRST_PAGE_BYTES: usize = 1 << 20;
/// The later ones are made this large. Room that is never written to costs nothing, and the report can reuse a
/// large block once it is freed, where small ones would stay scattered among the cells.
const PAGE_BYTES: usize = 120 << 20;
/// Room in a page for the record that fills it.
const SPARE_BYTES: usize = 64 << 10;

/// Bytes in pages, because one vector needs its memory twice while it grows.
#[derive(Default)]
pub struct Packer {
    full_pages: Vec<Vec<u8>>,
    page: Vec<u8>,
}

impl Packer {
    /// Call this between records. None of them is split over two pages.
    #[inline]
    pub fn start_record(&mut self) {
        if self.page.len() >= if self.full_pages.is_empty() { FIRST_PAGE_BYTES } else { PAGE_BYTES } {
            let next = Vec::with_capacity(PAGE_BYTES + SPARE_BYTES);
            self.full_pages.push(std::mem::replace(&mut self.page, next));
        }
    }

    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        self.page.push(byte);
    }

    /// Seven bits to a byte, the lowest first. A byte's top bit says that more follow.
    #[inline(always)]
    pub fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.byte(number as u8 | 0x80);
            number >>= 7;
        }
        self.byte(number as u8);
    }

    /// The sign goes in the lowest bit, so that a small number of either sign is short.
    #[inline(always)]
    pub fn signed(&mut self, number: i64) {
        self.number(((number << 1) ^ (number >> 63)) as u64);
    }

    /// A number that is as likely to be large as small.
    #[inline(always)]
    pub fn hash(&mut self, hash: u64) {
        self.page.extend_from_slice(&hash.to_le_bytes());
    }

    pub fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.page.extend_from_slice(text.as_bytes());
    }

    /// Calls `read` until all is read. Each call must read one whole record.
    pub fn each_record<'p>(&'p self, mut read: impl FnMut(&mut Unpacker<'p>)) {
        for page in self.full_pages.iter().chain([&self.page]) {
            let mut unpacker = Unpacker(page);
            while !unpacker.0.is_empty() {
                read(&mut unpacker);
            }
        }
    }
}

/// Reads what a [`Packer`]'s methods of the same names wrote.
pub struct Unpacker<'p>(&'p [u8]);

impl<'p> Unpacker<'p> {
    fn take(&mut self, length: usize) -> &'p [u8] {
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    pub fn byte(&mut self) -> u8 {
        self.take(1)[0]
    }

    pub fn number(&mut self) -> u64 {
        let mut number = 0;
        let mut shift = 0;
        loop {
            let byte = self.byte();
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return number;
            }
            shift += 7;
        }
    }

    pub fn signed(&mut self) -> i64 {
        let number = self.number();
        (number >> 1) as i64 ^ -((number & 1) as i64)
    }

    pub fn hash(&mut self) -> u64 {
        u64::from_le_bytes(self.take(8).try_into().expect("eight bytes were taken"))
    }

    pub fn text(&mut self) -> &'p str {
        let length = self.number() as usize;
        str::from_utf8(self.take(length)).expect("a text was packed here")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_of_each_range_come_back_from_each_page() {
        let signed = [0, -1, 1, 63, -64, 64, i64::MIN, i64::MAX];
        let mut packer = Packer::default();
        for number in signed.into_iter().cycle().take(100_000) {
            packer.start_record();
            packer.signed(number);
            packer.number(number as u64);
            packer.hash(number as u64);
            packer.text("é");
        }
        let mut read = Vec::new();
        packer.each_record(|unpacker| {
            let number = unpacker.signed();
            assert_eq!([unpacker.number(), unpacker.hash()], [number as u64; 2]);
            assert_eq!(unpacker.text(), "é");
            read.push(number);
        });
        assert!(!packer.full_pages.is_empty());
        assert!(read.into_iter().eq(signed.into_iter().cycle().take(100_000)));
    }
}
