//! Records in, for the stages after pair.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use weighbridge_json::{Error, MAX_DEPTH, Scanner, Spelling};

use crate::{Record, VERSION};
use weighbridge_cli::input::{self, Chunk, Chunks};
use weighbridge_cli::run::{Result, Status, Stop, warn};
use weighbridge_cli::text::plural;

/// Room for a call and its result, each from a transcript line of the longest kind.
const MAX_LINE: usize = 129 << 20;
const MAX_COMPLAINTS: u64 = 5;

/// The line that a record came from.
pub struct Source<'a> {
    pub line: &'a str,
    pub(crate) spaced: bool,
    /// No more input is at hand, so a filter should flush.
    pub(crate) last_at_hand: bool,
}

enum Fault {
    /// Only this line is lost.
    Line(String),
    /// The input is of the wrong sort, so every line would fail.
    Input(String),
}

/// Calls `visit` on each record of the files, or of stdin if none is named. A bad record is reported with
/// its line and makes the run incomplete; so does a file that cannot be read.
/// A usage error from `visit` is taken to be about the record, and ends the run with its line.
pub fn read_records(
    paths: &[PathBuf],
    mut visit: impl FnMut(&mut Record, &Source) -> Result<()>,
) -> Result<Status> {
    if paths.is_empty() && io::stdin().is_terminal() {
        let advice =
            "reads records from files or a pipe, as in `pair --since 30d | classify | intercept | aggregate`";
        return Err(Stop::Usage(format!("{advice}; see --help")));
    }
    let stdin = [PathBuf::from("-")];
    let mut faults = 0;
    let mut complain = |message: String| {
        faults += 1;
        if faults <= MAX_COMPLAINTS {
            warn(&message);
        }
    };
    for path in if paths.is_empty() { &stdin } else { paths } {
        read_file(path, &mut visit, &mut complain)?;
    }
    if faults > MAX_COMPLAINTS {
        warn(&format!("and {}", plural(faults - MAX_COMPLAINTS, "more error")));
    }
    Ok(if faults == 0 { Status::Success } else { Status::Incomplete })
}

fn read_file(
    path: &Path,
    visit: &mut impl FnMut(&mut Record, &Source) -> Result<()>,
    complain: &mut impl FnMut(String),
) -> Result<()> {
    let name = input::display_name(path);
    let (mut buffer, mut spare, mut number) = (Vec::new(), String::new(), 0);
    let mut chunks = match input::open(path) {
        Ok(reader) => Chunks::new(reader, &mut buffer, MAX_LINE),
        Err(error) => {
            complain(format!("{name}: {error}"));
            return Ok(());
        }
    };
    loop {
        let lines = match chunks.next_chunk() {
            Ok(Some((_, Chunk::Lines(lines)))) => lines,
            Ok(Some((_, Chunk::TooLong))) => {
                let limit = MAX_LINE >> 20;
                return Err(Stop::Failed(format!(
                    "{name}: line {}: longer than the limit of {limit} MiB",
                    number + 1
                )));
            }
            Ok(None) => return Ok(()),
            Err(error) => {
                complain(format!("{name}: after line {number}: {error}"));
                return Ok(());
            }
        };
        let mut unread = lines.trim_ascii_end().len();
        for line in lines.lines_with_terminator() {
            number += 1;
            unread = unread.saturating_sub(line.len());
            let line = input::trimmed(line);
            if line.is_empty() {
                continue;
            }
            let mut scanner = weighbridge_json::read_line(line, Spelling::Original, &mut spare);
            let mut record = Record::default();
            let place = |cause| format!("{name}: line {number}: {cause}");
            match parse(&mut scanner, &mut record) {
                Ok(()) => {
                    let source =
                        Source { line: scanner.text(), spaced: scanner.spaced, last_at_hand: unread == 0 };
                    visit(&mut record, &source).map_err(|stop| match stop {
                        Stop::Usage(cause) => Stop::Failed(place(cause)),
                        other => other,
                    })?;
                }
                Err(Fault::Line(cause)) => complain(place(cause)),
                Err(Fault::Input(cause)) => return Err(Stop::Failed(place(cause))),
            }
        }
    }
}

fn parse<'a>(scanner: &mut Scanner<'a>, record: &mut Record<'a>) -> std::result::Result<(), Fault> {
    let line = scanner.text();
    let mut mistyped = None;
    let parsed = scanner.object(|scanner, key| {
        if let Some(expected) = record.read_member(scanner, key)? {
            mistyped = Some((key, expected));
        } else if key == "v" {
            mistyped = record.read_in_order(scanner)?.or(mistyped);
        }
        Ok(())
    });
    let (whole, bad) =
        (|cause: &str| Err(Fault::Input(cause.into())), |cause: &str| Err(Fault::Line(cause.into())));
    match parsed {
        Err(_) if line == "{" => {
            return whole("pretty-printed JSON; put each record on one line with `jq -c .`");
        }
        _ if line == "[" || line.starts_with("[{") => {
            return whole("a JSON array; put each record on a line of its own with `jq -c '.[]'`");
        }
        _ if !line.starts_with('{') => return bad("not a JSON object"),
        Err(Error::Cut) => return bad("the record is cut short"),
        Err(Error::TooDeep) => return bad(&format!("nested deeper than the limit of {MAX_DEPTH} levels")),
        Err(Error::Syntax) => return bad(&format!("invalid JSON at byte {}", scanner.position() + 1)),
        Ok(()) if scanner.position() < line.len() => return bad("more follows the record on its line"),
        Ok(()) => {}
    }
    if let Some(version) = record.v.filter(|&version| version > VERSION) {
        return whole(&format!(
            "format version {version} is newer than this program's {VERSION}; upgrade weighbridge"
        ));
    }
    let has = |name| record.extra(name).is_some();
    if record.v.is_none() && record.id.as_ref().and(record.kind.as_ref()).is_none() && record.tool.is_none() {
        if has("type") || has("sessionId") {
            return whole("this is a transcript, not records; pass it through `pair` first");
        }
        if !record.had.contains(&true) && !has("table") {
            return bad("not a record: it has none of a record's fields");
        }
    }
    mistyped.map_or(Ok(()), |(key, expected)| bad(&format!("`{key}` must be {expected}")))
}
