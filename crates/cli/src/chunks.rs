//! Splits input into runs of whole lines.

use std::io::{self, Read};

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

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives one piece for each read, as a pipe does. An empty piece is an end of the input.
    struct Pieces(Vec<Vec<u8>>);

    impl Read for Pieces {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let Some(piece) = self.0.first_mut() else { return Ok(0) };
            let count = piece.len().min(buffer.len());
            buffer[..count].copy_from_slice(&piece[..count]);
            piece.drain(..count);
            if piece.is_empty() {
                self.0.remove(0);
            }
            Ok(count)
        }
    }

    fn pieces(texts: &[&str]) -> Pieces {
        Pieces(texts.iter().map(|text| text.as_bytes().to_vec()).collect())
    }

    /// Each remaining chunk as `offset:text`.
    fn rest(mut chunks: Chunks<impl Read>) -> Vec<String> {
        let mut found = Vec::new();
        while let Some((offset, chunk)) = chunks.next_chunk().unwrap() {
            found.push(match chunk {
                Chunk::Lines(lines) => format!("{offset}:{}", str::from_utf8(lines).unwrap()),
                Chunk::TooLong => format!("{offset}:too long"),
            });
        }
        found
    }

    fn split(texts: &[&str], limit: usize) -> Vec<String> {
        rest(Chunks::new(pieces(texts), &mut Vec::new(), limit))
    }

    #[test]
    fn a_chunk_comes_as_soon_as_a_read_completes_a_line() {
        assert_eq!(split(&["a\nb\nc", "c", "c\nd\n"], 100), ["0:a\nb\n", "4:ccc\nd\n"]);
    }

    #[test]
    fn the_last_line_needs_no_newline_and_empty_input_has_no_chunk() {
        assert_eq!(split(&["a\nb"], 100), ["0:a\n", "2:b"]);
        assert!(split(&[], 100).is_empty());
    }

    #[test]
    fn the_limit_does_not_count_the_newline() {
        assert_eq!(split(&["1234\n"], 4), ["0:1234\n"]);
        assert_eq!(split(&["12345\n"], 4), ["0:too long"]);
    }

    #[test]
    fn a_line_over_the_limit_is_reported_once_and_its_neighbours_survive() {
        assert_eq!(split(&["a\n", &"x".repeat(20), "\nb\n"], 4), ["0:a\n", "2:too long", "23:b\n"]);
        assert_eq!(split(&["a\n", &"x".repeat(20)], 4), ["0:a\n", "2:too long"]);
    }

    #[test]
    fn the_buffer_grows_for_a_long_line_and_shrinks_for_the_next_input() {
        let line = "x".repeat(3 * READ_SIZE) + "\n";
        let mut buffer = Vec::new();
        assert_eq!(rest(Chunks::new(line.as_bytes(), &mut buffer, line.len())), [format!("0:{line}")]);
        assert_eq!(rest(Chunks::new(&b"a\n"[..], &mut buffer, 100)), ["0:a\n"]);
        assert_eq!(buffer.len(), READ_SIZE);
    }

    #[test]
    fn what_is_appended_after_the_end_was_seen_is_not_read() {
        assert_eq!(split(&["a\nhalf", "", " a line\n"], 100), ["0:a\n", "2:half"]);
    }

    #[test]
    fn offsets_count_a_skipped_first_line() {
        let mut buffer = Vec::new();
        let mut chunks = Chunks::new(pieces(&["xx", "x\na\n"]), &mut buffer, 100);
        assert!(chunks.skip_line(10).unwrap());
        assert_eq!(rest(chunks), ["4:a\n"]);
    }

    #[test]
    fn skipping_gives_up_at_the_offset_or_the_end() {
        assert!(!Chunks::new(pieces(&["xx", "xx", "\na\n"]), &mut Vec::new(), 100).skip_line(4).unwrap());
        assert!(!Chunks::new(pieces(&["xx"]), &mut Vec::new(), 100).skip_line(4).unwrap());
    }
}
