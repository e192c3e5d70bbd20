//! Reads the pipe's lines from files or stdin, for the stages after pair.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use weighbridge_cli::input::{self, Chunk, Chunks};
use weighbridge_cli::run::{Result, Status, Stop, warn};
use weighbridge_cli::text::plural;
use weighbridge_json::{Spelling, read_line, read_usual_line};

use crate::Record;
use crate::entry::{Entry, Fault, parse_fields};

/// Room for a call and its result, each from a transcript line of the longest kind.
const MAX_LINE: usize = 129 << 20;
/// Errors past this many are only counted.
const MAX_ERRORS_SHOWN: u64 = 5;

/// The line that an entry came from.
pub struct Line<'a> {
    /// The line, without its newline.
    pub text: &'a str,
    /// It has spaces between its members, so it cannot be copied as compact JSON.
    pub(crate) is_spaced: bool,
    /// No more input is at hand, so a filter should flush.
    pub(crate) is_last_at_hand: bool,
}

/// Reports the errors that a run goes on after.
#[derive(Default)]
struct ErrorLog {
    count: u64,
}

impl ErrorLog {
    fn report(&mut self, message: &str) {
        self.count += 1;
        if self.count <= MAX_ERRORS_SHOWN {
            warn(message);
        }
    }

    fn close(self) -> Status {
        if self.count > MAX_ERRORS_SHOWN {
            warn(&format!("and {}", plural(self.count - MAX_ERRORS_SHOWN, "more error")));
        }
        if self.count == 0 { Status::Success } else { Status::Incomplete }
    }
}

/// Calls `visit` on each line of the files, or of stdin if none is named.
///
/// A bad line is reported with its number and makes the run incomplete; so does a file that cannot be read.
/// A usage error from `visit` is taken to be about the line, and ends the run with its number.
pub fn read_entries(paths: &[PathBuf], mut visit: impl FnMut(Entry, &Line) -> Result<()>) -> Result<Status> {
    let mut errors = ErrorLog::default();
    if paths.is_empty() {
        if io::stdin().is_terminal() {
            let example = "pair --since 30d | classify | intercept | aggregate";
            let advice = format!("reads records from files or a pipe, as in `{example}`; see --help");
            return Err(Stop::Usage(advice));
        }
        read_file(Path::new("-"), &mut visit, &mut errors)?;
    }
    for path in paths {
        read_file(path, &mut visit, &mut errors)?;
    }
    Ok(errors.close())
}

fn read_file(
    path: &Path,
    visit: &mut impl FnMut(Entry, &Line) -> Result<()>,
    errors: &mut ErrorLog,
) -> Result<()> {
    let name = input::display_name(path);
    let mut buffer = Vec::new();
    let mut chunks = match input::open(path) {
        Ok(reader) => Chunks::new(reader, &mut buffer, MAX_LINE),
        Err(error) => {
            errors.report(&format!("{name}: {error}"));
            return Ok(());
        }
    };
    let mut mended_line = String::new();
    let mut index_room = Vec::new();
    let mut number = 0;
    loop {
        let mut lines = match chunks.next_chunk() {
            Ok(Some((_, Chunk::Lines(lines)))) => lines,
            Ok(Some((_, Chunk::TooLong))) => {
                let cause = format!("longer than the limit of {} MiB", MAX_LINE >> 20);
                return Err(Stop::Failed(format!("{name}: line {}: {cause}", number + 1)));
            }
            Ok(None) => return Ok(()),
            Err(error) => {
                errors.report(&format!("{name}: after line {number}: {error}"));
                return Ok(());
            }
        };
        loop {
            number += input::skip_blank_lines(&mut lines);
            if lines.is_empty() {
                break;
            }
            number += 1;
            let mut scanner = match read_usual_line(lines, Spelling::Original, &mut index_room) {
                Some(scanner) => {
                    lines = &lines[scanner.text().len() + 1..];
                    scanner
                }
                None => match take_line(&mut lines) {
                    [] => continue,
                    bytes => read_line(bytes, Spelling::Original, &mut mended_line),
                },
            };
            let with_place = |cause| format!("{name}: line {number}: {cause}");
            let mut fields = Record::default();
            match parse_fields(&mut scanner, &mut fields) {
                Ok(()) => {}
                Err(Fault::Input(cause)) => return Err(Stop::Failed(with_place(cause))),
                Err(Fault::Line(cause)) => {
                    errors.report(&with_place(cause));
                    continue;
                }
            }
            let is_last_at_hand = lines.trim_ascii_start().is_empty();
            let line = Line { text: scanner.text(), is_spaced: scanner.spaced, is_last_at_hand };
            match visit(Entry::of(line.text, &mut fields), &line) {
                Err(Stop::Usage(cause)) => return Err(Stop::Failed(with_place(cause))),
                other => other?,
            }
        }
    }
}

/// Takes the first line off `lines`, and gives it without the space around it.
fn take_line<'a>(lines: &mut &'a [u8]) -> &'a [u8] {
    let line = lines.lines_with_terminator().next().unwrap_or_default();
    *lines = &lines[line.len()..];
    input::trimmed(line)
}
