//! Cuts a source that can only be read from its start into pieces, so that several threads can parse it.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use weighbridge_cli::input;

use super::read::{MAX_LINE, is_pretty};

/// About how much one piece holds. A larger one would leave the processor's cache before it is parsed.
const PIECE_BYTES: usize = 1 << 20;
/// Room for the end of a piece's last line, which spares nearly every piece a move.
const SPARE_BYTES: usize = 128 << 10;

/// Consecutive lines of a stream.
#[derive(Default)]
pub struct Lines {
    /// Whole lines. Only the stream's last can lack its newline.
    pub text: Vec<u8>,
    /// One more line came after them, and was over the limit.
    pub ends_in_long_line: bool,
    /// What stopped the reading after them.
    pub error: Option<io::Error>,
}

/// What a thread takes from a stream in one turn.
pub enum Piece {
    /// The next lines.
    Lines(Lines),
    /// All of the stream, which is one indented document and cannot be cut.
    Document(input::Reader),
}

impl Piece {
    fn failed(error: io::Error) -> Piece {
        Piece::Lines(Lines { error: Some(error), ..Lines::default() })
    }
}

/// The pieces of one stream. There is at least one, even if the stream is empty or could not be opened.
pub struct Pieces {
    /// `None` once it has ended. A live file may grow after that, but then the rest of a line would pass for a line.
    reader: Option<io::Result<BufReader<input::Reader>>>,
    is_at_start: bool,
    piece_bytes: usize,
    max_line: usize,
}

impl Pieces {
    /// The pieces of what `opened` gives.
    pub fn new(opened: io::Result<input::Reader>) -> Self {
        let reader = Some(opened.map(BufReader::new));
        Pieces { reader, is_at_start: true, piece_bytes: PIECE_BYTES, max_line: MAX_LINE }
    }

    /// Reads on to the end of the last line. Returns whether more may follow.
    fn finish_line(&self, reader: &mut impl BufRead, lines: &mut Lines) -> io::Result<bool> {
        let text = &mut lines.text;
        let last_line = end_of_whole_lines(text);
        if last_line == text.len() {
            return Ok(true);
        }
        // One byte past the limit is enough to tell a line that fits from one that does not.
        let limit = last_line + self.max_line + 1;
        reader.by_ref().take((limit - text.len()) as u64).read_until(b'\n', text)?;
        if text.ends_with(b"\n") {
            return Ok(true);
        }
        if text.len() < limit {
            return Ok(false);
        }
        text.truncate(last_line);
        lines.ends_in_long_line = true;
        reader.skip_until(b'\n')?;
        Ok(true)
    }
}

/// The index just past the last newline.
fn end_of_whole_lines(text: &[u8]) -> usize {
    memchr::memrchr(b'\n', text).map_or(0, |newline| newline + 1)
}

impl Iterator for Pieces {
    type Item = Piece;

    fn next(&mut self) -> Option<Piece> {
        let mut reader = match self.reader.take()? {
            Ok(reader) => reader,
            Err(error) => return Some(Piece::failed(error)),
        };
        let mut text = Vec::with_capacity(self.piece_bytes + SPARE_BYTES);
        let count = reader.by_ref().take(self.piece_bytes as u64).read_to_end(&mut text);
        let is_full = text.len() == self.piece_bytes;
        if std::mem::take(&mut self.is_at_start) && is_pretty(&text) {
            return Some(match count {
                Ok(_) if is_full => Piece::Document(Box::new(Cursor::new(text).chain(reader))),
                Ok(_) => Piece::Document(Box::new(Cursor::new(text))),
                Err(error) => Piece::failed(error),
            });
        }
        let mut lines = Lines { text, ..Lines::default() };
        let may_have_more = match count {
            Ok(_) if is_full => self.finish_line(&mut reader, &mut lines),
            Ok(_) => Ok(false),
            Err(error) => Err(error),
        };
        match may_have_more {
            Ok(true) => self.reader = Some(Ok(reader)),
            Ok(false) => {}
            Err(error) => {
                lines.text.truncate(end_of_whole_lines(&lines.text));
                lines.error = Some(error);
            }
        }
        Some(Piece::Lines(lines))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Broken;

    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("broken"))
        }
    }

    fn describe(piece: Piece) -> String {
        match piece {
            Piece::Document(reader) => format!("<document>{}", io::read_to_string(reader).unwrap()),
            Piece::Lines(lines) => {
                let long_line = if lines.ends_in_long_line { "<long>" } else { "" };
                let error = lines.error.map_or(String::new(), |error| format!("<{error}>"));
                format!("{}{long_line}{error}", str::from_utf8(&lines.text).unwrap())
            }
        }
    }

    /// Pieces of 4 bytes, with lines of at most 6.
    fn cut(reader: impl Read + Send + 'static) -> Vec<String> {
        let pieces = Pieces { piece_bytes: 4, max_line: 6, ..Pieces::new(Ok(Box::new(reader))) };
        pieces.map(describe).collect()
    }

    #[test]
    fn a_piece_goes_on_to_the_end_of_its_last_line() {
        assert_eq!(cut("a\nbbb\nccc\ndd".as_bytes()), ["a\nbbb\n", "ccc\n", "dd"]);
        assert_eq!(cut("a\nbbb".as_bytes()), ["a\nbbb"]);
    }

    #[test]
    fn the_limit_does_not_count_the_newline() {
        assert_eq!(cut("a\n123456\nb".as_bytes()), ["a\n123456\n", "b"]);
        assert_eq!(cut("a\n123456".as_bytes()), ["a\n123456"]);
    }

    #[test]
    fn a_line_over_the_limit_is_reported_once_and_its_neighbours_survive() {
        assert_eq!(cut("a\n1234567\nb".as_bytes()), ["a\n<long>", "b"]);
        assert_eq!(cut("123456789 123456789\nb".as_bytes()), ["<long>", "b"]);
    }

    #[test]
    fn the_whole_lines_before_an_error_are_kept() {
        assert_eq!(cut("aaa\nb\nc".as_bytes().chain(Broken)), ["aaa\n", "b\n<broken>"]);
    }

    #[test]
    fn a_stream_that_is_empty_or_cannot_be_opened_has_one_piece() {
        assert_eq!(cut(io::empty()), [""]);
        let pieces = Pieces::new(Err(io::Error::other("gone")));
        assert_eq!(pieces.map(describe).collect::<Vec<_>>(), ["<gone>"]);
    }

    #[test]
    fn only_a_document_at_the_start_stays_whole() {
        assert_eq!(cut("{\n \"a\":\n 1\n}".as_bytes()), ["<document>{\n \"a\":\n 1\n}"]);
        assert_eq!(cut("aaa\n{\n 1\n}".as_bytes()), ["aaa\n", "{\n 1\n", "}"]);
    }
}
