//! Splits input into runs of whole lines.

use std::io::{self, Read};

/// Small enough to stay in the processor's cache while it is parsed.
const READ_SIZE: usize = 128 << 10;

/// A buffer that long lines have grown keeps this much room for the next file's.
const KEPT_SIZE: usize = 2 << 20;

/// A piece of the input.
pub enum Chunk<'a> {
    /// Whole lines. Only the input's last can lack its newline.
    Lines(&'a [u8]),
    /// One line over the limit. The next chunk starts after it.
    TooLong,
}

/// Splits input at newlines, in memory bounded by the longest line allowed.
///
/// ```
/// use weighbridge_cli::input::{Chunk, Chunks};
///
/// let mut buffer = Vec::new();
/// let mut chunks = Chunks::new(&b"one\nfar too long\ntwo"[..], &mut buffer, 5);
/// assert!(matches!(chunks.next_chunk()?, Some((0, Chunk::Lines(b"one\n")))));
/// assert!(matches!(chunks.next_chunk()?, Some((4, Chunk::TooLong))));
/// assert!(matches!(chunks.next_chunk()?, Some((17, Chunk::Lines(b"two")))));
/// assert!(chunks.next_chunk()?.is_none());
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Chunks<'b, R> {
    reader: R,
    buffer: &'b mut Vec<u8>,
    /// How far into the input `buffer[0]` is.
    buffer_offset: u64,
    max_line: usize,
    /// `buffer[start..end]` has been read and not yet handed out.
    start: usize,
    end: usize,
    /// No newline lies between `start` and here, so a long line is searched only once.
    searched: usize,
    /// The bytes up to the next newline belong to a line that was reported as too long.
    in_long_line: bool,
    input_ended: bool,
}

impl<'b, R: Read> Chunks<'b, R> {
    /// Reads lines of at most `max_line` bytes, not counting the newline.
    ///
    /// `buffer` is scratch space. Passing the same one for many files spares an allocation for each.
    pub fn new(reader: R, buffer: &'b mut Vec<u8>, max_line: usize) -> Self {
        buffer.resize(READ_SIZE, 0);
        buffer.shrink_to(KEPT_SIZE);
        Chunks {
            reader,
            buffer,
            buffer_offset: 0,
            max_line,
            start: 0,
            end: 0,
            searched: 0,
            in_long_line: false,
            input_ended: false,
        }
    }

    /// Passes over the first line, for a reader that starts in the middle of a file. Call it first, or never.
    ///
    /// Returns whether a newline was found. The search stops once `offset` bytes have been read.
    pub fn skip_line(&mut self, offset: u64) -> io::Result<bool> {
        while self.buffer_offset < offset {
            self.end = read_once(&mut self.reader, self.buffer)?;
            if self.end == 0 {
                break;
            }
            if let Some(newline) = memchr::memchr(b'\n', &self.buffer[..self.end]) {
                self.start = newline + 1;
                return Ok(true);
            }
            self.buffer_offset += self.end as u64;
        }
        Ok(false)
    }

    /// The offset in the input of the next chunk, and the chunk. `None` at the end.
    ///
    /// It returns as soon as a read has completed a line, so a slow pipe is not kept waiting.
    pub fn next_chunk(&mut self) -> io::Result<Option<(u64, Chunk<'_>)>> {
        loop {
            if self.in_long_line {
                self.discard_through_newline();
            }
            if let Some(lines_end) = self.end_of_whole_lines() {
                return Ok(Some(self.hand_out(lines_end)));
            }
            self.move_partial_line_to_front();
            if self.end > self.max_line {
                self.start = self.end;
                self.in_long_line = true;
                return Ok(Some((self.buffer_offset, Chunk::TooLong)));
            }
            if self.fill()? == 0 {
                return Ok(if self.end == 0 { None } else { Some(self.hand_out(self.end)) });
            }
        }
    }

    fn discard_through_newline(&mut self) {
        match memchr::memchr(b'\n', &self.buffer[self.start..self.end]) {
            Some(newline) => {
                self.start += newline + 1;
                self.in_long_line = false;
            }
            None => self.start = self.end,
        }
    }

    /// The index just past the last newline that has not been handed out.
    fn end_of_whole_lines(&mut self) -> Option<usize> {
        let unsearched = self.searched.max(self.start);
        self.searched = self.end;
        let newline = memchr::memrchr(b'\n', &self.buffer[unsearched..self.end])?;
        Some(unsearched + newline + 1)
    }

    fn hand_out(&mut self, lines_end: usize) -> (u64, Chunk<'_>) {
        let offset = self.buffer_offset + self.start as u64;
        let lines = &self.buffer[self.start..lines_end];
        self.start = lines_end;
        (offset, Chunk::Lines(lines))
    }

    fn move_partial_line_to_front(&mut self) {
        if self.start == 0 {
            return;
        }
        self.buffer.copy_within(self.start..self.end, 0);
        self.buffer_offset += self.start as u64;
        self.end -= self.start;
        self.searched = self.end;
        self.start = 0;
    }

    /// Reads once, and returns how many bytes came.
    fn fill(&mut self) -> io::Result<usize> {
        // A live file may grow after its end was seen, but then the rest of a line would pass for a line.
        if self.input_ended {
            return Ok(0);
        }
        // One byte past the limit is enough to tell a line that fits from one that does not.
        let wanted_end = (self.end + READ_SIZE).min(self.max_line + 1);
        if self.end == self.buffer.len() {
            self.buffer.resize(wanted_end, 0);
        }
        let read_end = wanted_end.min(self.buffer.len());
        let count = read_once(&mut self.reader, &mut self.buffer[self.end..read_end])?;
        self.end += count;
        self.input_ended = count == 0;
        Ok(count)
    }
}

/// One read, tried again if a signal interrupts it.
fn read_once(reader: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    loop {
        match reader.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome,
        }
    }
}

/// Takes the blank lines off the start of `lines`, and returns how many there were.
///
/// A small compressed file can hold billions, so they are not taken one at a time.
#[inline]
pub fn skip_blank_lines(lines: &mut &[u8]) -> u64 {
    if !lines.first().is_some_and(u8::is_ascii_whitespace) {
        return 0;
    }
    let mut rest = *lines;
    while let Some(after) = rest.strip_prefix(&[b'\n'; 1024]) {
        rest = after;
    }
    let newlines_end = lines.len() - rest.len();
    let space = &rest[..rest.len() - rest.trim_ascii_start().len()];
    let end = newlines_end + memchr::memrchr(b'\n', space).map_or(0, |newline| newline + 1);
    *lines = &lines[end..];
    (newlines_end + memchr::memchr_iter(b'\n', space).count()) as u64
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

    /// Fails every other read, as if by a signal.
    struct Interrupted {
        pieces: Pieces,
        fails: bool,
    }

    impl Read for Interrupted {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.fails = !self.fails;
            if self.fails { Err(io::ErrorKind::Interrupted.into()) } else { self.pieces.read(buffer) }
        }
    }

    #[test]
    fn an_interrupted_read_is_tried_again() {
        let mut buffer = Vec::new();
        let reader = Interrupted { pieces: pieces(&["x\n", "a", "b\n"]), fails: false };
        let mut chunks = Chunks::new(reader, &mut buffer, 100);
        assert!(chunks.skip_line(10).unwrap());
        assert_eq!(rest(chunks), ["2:ab\n"]);
    }

    #[test]
    fn blank_lines_are_counted_and_the_next_line_keeps_its_indent() {
        let text = "\n".repeat(3000) + " \r\n\t\n  a\n\n";
        let mut lines = text.as_bytes();
        assert_eq!(skip_blank_lines(&mut lines), 3002);
        assert_eq!(skip_blank_lines(&mut lines), 0);
        assert_eq!(lines, b"  a\n\n");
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
