//! Bytes in: files or stdin, compressed or not, as runs of whole lines.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

pub type Reader = Box<dyn Read + Send>;

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn display_name(path: &Path) -> String {
    if is_stdin(path) { "stdin".into() } else { path.display().to_string() }
}

/// Opens a file, or stdin for `-`, as UTF-8 bytes.
pub fn open(path: &Path) -> io::Result<Reader> {
    if is_stdin(path) { decode(io::stdin()) } else { decode(File::open(path)?) }
}

/// Undoes gzip or zstd, told by their magic numbers, and any encoding that a byte order mark declares.
pub fn decode(mut raw: impl Read + Send + 'static) -> io::Result<Reader> {
    let mut magic = Vec::with_capacity(4);
    raw.by_ref().take(4).read_to_end(&mut magic)?;
    let whole = Cursor::new(magic.clone()).chain(raw);
    let plain: Reader = match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(whole)),
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => Box::new(zstd::Decoder::new(whole)?),
        _ => Box::new(whole),
    };
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain)))
}

/// Small enough to stay in the processor's cache while it is parsed.
const READ_SIZE: usize = 128 << 10;

pub enum Chunk<'a> {
    /// Whole lines. Only the input's last can lack its newline.
    Lines(&'a [u8]),
    /// One line over the limit. The next chunk starts after it.
    TooLong,
}

/// Splits input at newlines, in memory bounded by the longest line allowed.
pub struct Chunks<'b, R> {
    reader: R,
    buffer: &'b mut Vec<u8>,
    limit: usize,
    start: usize,
    end: usize,
    /// No newline lies between `start` and here.
    searched: usize,
    skipping: bool,
    ended: bool,
    /// How far into the input `buffer[0]` is.
    base: u64,
}

impl<'b, R: Read> Chunks<'b, R> {
    pub fn new(reader: R, buffer: &'b mut Vec<u8>, limit: usize) -> Self {
        if buffer.len() != READ_SIZE {
            *buffer = vec![0; READ_SIZE];
        }
        Chunks {
            reader,
            buffer,
            limit,
            start: 0,
            end: 0,
            searched: 0,
            skipping: false,
            ended: false,
            base: 0,
        }
    }

    /// Passes over the first line. Returns whether another starts before `offset`.
    pub fn skip_line(&mut self, offset: u64) -> io::Result<bool> {
        while self.base < offset {
            self.end = self.reader.read(self.buffer)?;
            if let Some(at) = memchr::memchr(b'\n', &self.buffer[..self.end]) {
                self.start = at + 1;
                return Ok(true);
            }
            if self.end == 0 {
                break;
            }
            self.base += self.end as u64;
        }
        Ok(false)
    }

    /// The next chunk and its offset in the input. It returns as soon as a read has completed a line.
    pub fn next_chunk(&mut self) -> io::Result<Option<(u64, Chunk<'_>)>> {
        loop {
            if self.skipping {
                let newline = memchr::memchr(b'\n', &self.buffer[self.start..self.end]);
                self.start = newline.map_or(self.end, |at| self.start + at + 1);
                self.skipping = newline.is_none();
            }
            let (first, fresh) = (self.start, self.searched.max(self.start));
            self.searched = self.end;
            if let Some(at) = memchr::memrchr(b'\n', &self.buffer[fresh..self.end]) {
                self.start = fresh + at + 1;
                return Ok(Some((self.base + first as u64, Chunk::Lines(&self.buffer[first..self.start]))));
            }
            if first > 0 {
                self.buffer.copy_within(first..self.end, 0);
                self.base += first as u64;
                (self.start, self.end, self.searched) = (0, self.end - first, self.end - first);
            }
            if self.end > self.limit {
                (self.start, self.skipping) = (self.end, true);
                return Ok(Some((self.base, Chunk::TooLong)));
            }
            if self.fill()? == 0 {
                self.start = self.end;
                return Ok((self.end > 0).then_some((self.base, Chunk::Lines(&self.buffer[..self.end]))));
            }
        }
    }

    fn fill(&mut self) -> io::Result<usize> {
        if self.ended {
            return Ok(0);
        }
        let room = (self.end + READ_SIZE).min(self.limit + 1);
        if self.end == self.buffer.len() {
            self.buffer.resize(room, 0);
        }
        let room = room.min(self.buffer.len());
        let count = self.reader.read(&mut self.buffer[self.end..room])?;
        // A live file may grow after its end was seen, but then the rest of a line would pass for a line.
        (self.end, self.ended) = (self.end + count, count == 0);
        Ok(count)
    }
}

/// A line without its ending, trailing space, or the byte order mark that `cat` leaves between files.
#[inline]
pub fn trimmed(line: &[u8]) -> &[u8] {
    line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line).trim_ascii()
}
