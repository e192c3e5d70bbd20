//! Parses the sources into batches of lines, a job at a time on each thread.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;

use bstr::ByteSlice;
use weighbridge_cli::input::{self, Chunk, Chunks};
use weighbridge_cli::run::Result;
use weighbridge_json::{Error, Spelling, read_line, read_usual_line};

use super::database::SessionRows;
use super::formats::AgentLine;
use super::jobs::{JOB_BYTES, Job, Jobs};
use super::line::{self, Finding, FormatMatch};
use super::ordered::ordered;
use super::pieces::Piece;
use crate::content::Bodies;
use crate::source::{Access, Source};

/// The API refuses requests over 32 MB, and a line may hold its content twice.
pub const MAX_LINE: usize = 64 << 20;
/// The limit for an indented document, which is held whole.
pub const MAX_DOCUMENT: usize = 256 << 20;
/// How far one read goes past the end of a span.
const OVERRUN_BYTES: u64 = 16 << 10;

/// Why a line could not be read.
#[derive(Clone, Copy)]
pub enum Damage {
    /// It is not valid JSON.
    Json(Error),
    /// It is longer than [`MAX_LINE`].
    LongLine,
    /// It is a document longer than [`MAX_DOCUMENT`].
    LongDocument,
}

/// Where a line was lost, and why.
#[derive(Clone, Copy)]
pub struct DamagedLine {
    /// Counted from 1.
    pub number: u64,
    /// What was wrong with it.
    pub damage: Damage,
}

/// Consecutive lines of one source.
#[derive(Default)]
pub struct Batch {
    /// The source's position in the run.
    pub source: usize,
    /// The records that a reader needs.
    pub lines: Vec<AgentLine>,
    /// How many bytes were parsed.
    pub bytes: u64,
    /// How many physical lines were seen.
    pub line_count: u64,
    /// The best match of any of them.
    pub format: FormatMatch,
    /// How many of them were damaged.
    pub damaged: u64,
    /// The first of those, numbered within this batch.
    pub first_damage: Option<DamagedLine>,
    /// What stopped the reading after these lines.
    pub error: Option<io::Error>,
}

impl Batch {
    fn note_line(&mut self, length: usize, finding: Finding) {
        self.line_count += 1;
        self.bytes += length as u64;
        self.format = self.format.max(finding.format);
        if let Some(error) = finding.damage {
            self.note_damage(Damage::Json(error));
        }
    }

    fn note_long_line(&mut self) {
        self.line_count += 1;
        self.note_damage(Damage::LongLine);
    }

    fn note_damage(&mut self, damage: Damage) {
        self.damaged += 1;
        self.first_damage.get_or_insert(DamagedLine { number: self.line_count, damage });
    }
}

/// Memory that a thread keeps from job to job.
#[derive(Default)]
struct Scratch {
    buffer: Vec<u8>,
    line_buffers: LineBuffers,
}

/// Room for opening one line.
#[derive(Default)]
struct LineBuffers {
    index: Vec<u64>,
    mended: String,
}

/// One job in progress: `batch` is being filled, and those in `done` wait to be sent.
struct Worker<'a> {
    bodies: Bodies,
    line_buffers: &'a mut LineBuffers,
    batch: Batch,
    done: Vec<Batch>,
    send: &'a mut dyn FnMut(Vec<Batch>) -> bool,
}

/// Calls `consume` with every source's batches, in order, and `between_turns` outside the turns.
pub fn read(
    sources: &[Source],
    threads: usize,
    bodies: Bodies,
    mut consume: impl FnMut(Batch) -> Result<()> + Send,
    between_turns: impl Fn() + Sync,
) -> Result<()> {
    let work = |job: Job, scratch: &mut Scratch, send: &mut dyn FnMut(Vec<Batch>) -> bool| {
        let mut worker = Worker {
            bodies,
            line_buffers: &mut scratch.line_buffers,
            batch: Batch::default(),
            done: Vec::new(),
            send,
        };
        match job {
            Job::Spans(spans) => {
                for span in spans {
                    worker.batch.source = span.source;
                    let source = &sources[span.source];
                    let outcome = match &source.access {
                        Access::Rows(rows) => worker.read_rows(rows),
                        _ => worker.read_span(source, span.bytes, &mut scratch.buffer),
                    };
                    worker.end_batch(outcome);
                }
            }
            Job::Piece { source, piece } => {
                worker.batch.source = source;
                let outcome = worker.read_piece(piece, &mut scratch.buffer);
                worker.end_batch(outcome);
            }
        }
        worker.done
    };
    let consume_all = |batches: Vec<Batch>| batches.into_iter().try_for_each(&mut consume);
    ordered(Jobs::new(sources), threads, work, consume_all, between_turns)
}

fn open(source: &Source, at: u64) -> io::Result<input::Reader> {
    match &source.access {
        Access::Memory(bytes) => Ok(Box::new(Cursor::new(bytes.clone()))),
        Access::Plain => Ok(Box::new(open_raw(source, at)?)),
        _ => input::open(&source.path),
    }
}

/// The source's bytes as they are on disk, from `offset` on.
pub fn open_raw(source: &Source, offset: u64) -> io::Result<File> {
    let mut file = File::open(&source.path)?;
    if offset > 0 {
        file.seek(SeekFrom::Start(offset))?;
    }
    Ok(file)
}

/// Reads in small steps past a span's end, where only the rest of one line is wanted.
struct SpanReader {
    inner: input::Reader,
    left_in_span: u64,
}

impl Read for SpanReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.left_in_span.saturating_add(OVERRUN_BYTES).min(buffer.len() as u64) as usize;
        let count = self.inner.read(&mut buffer[..wanted])?;
        self.left_in_span = self.left_in_span.saturating_sub(count as u64);
        Ok(count)
    }
}

impl Worker<'_> {
    fn end_batch(&mut self, outcome: io::Result<()>) {
        self.batch.error = outcome.err();
        self.done.push(std::mem::take(&mut self.batch));
    }

    /// Parses what this thread took from a stream.
    fn read_piece(&mut self, piece: Piece, buffer: &mut Vec<u8>) -> io::Result<()> {
        let lines = match piece {
            Piece::Lines(lines) => lines,
            Piece::Document(reader) => return self.read_opened(reader, 0..u64::MAX, buffer),
        };
        self.parse_lines(&lines.text, u64::MAX);
        if lines.ends_in_long_line {
            self.batch.note_long_line();
        }
        lines.error.map_or(Ok(()), Err)
    }

    /// Parses a session in a database, each row as a line.
    fn read_rows(&mut self, rows: &SessionRows) -> io::Result<()> {
        rows.each_line(|line| {
            if line.len() > MAX_LINE {
                self.batch.note_long_line();
            } else {
                self.parse(line, false);
            }
            self.batch.bytes <= JOB_BYTES || self.hand_over()
        })
    }

    /// Parses the lines that start within `bytes`. If lines start at 0, 90 and 130, the span `0..100` reads
    /// the first two, up to byte 130, and the span `100..200` skips to the third.
    fn read_span(&mut self, source: &Source, bytes: Range<u64>, buffer: &mut Vec<u8>) -> io::Result<()> {
        // From the byte before, so that a line which starts exactly at the span's start is not skipped.
        self.read_opened(open(source, bytes.start.saturating_sub(1))?, bytes, buffer)
    }

    /// [`Self::read_span`] with a reader that stands at the byte before `bytes`, or at the source's start.
    fn read_opened(
        &mut self,
        inner: input::Reader,
        bytes: Range<u64>,
        buffer: &mut Vec<u8>,
    ) -> io::Result<()> {
        let from = bytes.start.saturating_sub(1);
        let reader = SpanReader { inner, left_in_span: bytes.end - from };
        let mut chunks = Chunks::new(reader, buffer, MAX_LINE);
        if bytes.start > 0 && !chunks.skip_line(bytes.end - from)? {
            return Ok(());
        }
        let mut document: Option<Vec<u8>> = None;
        while let Some((offset, chunk)) = chunks.next_chunk()? {
            let mut at = from + offset;
            let Chunk::Lines(lines) = chunk else {
                if at >= bytes.end {
                    break;
                }
                self.batch.note_long_line();
                continue;
            };
            if at == 0 && is_pretty(lines) {
                document = Some(Vec::new());
            }
            if let Some(document) = &mut document {
                if document.len() + lines.len() > MAX_DOCUMENT {
                    self.batch.note_damage(Damage::LongDocument);
                    return Ok(());
                }
                // As one line it has no control characters, and so needs no mending.
                document.extend(
                    lines.iter().map(|&byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { byte }),
                );
                continue;
            }
            at += self.parse_lines(lines, bytes.end.saturating_sub(at));
            if at >= bytes.end {
                break;
            }
            if self.batch.bytes > JOB_BYTES && !self.hand_over() {
                break;
            }
        }
        if let Some(document) = document {
            self.parse(&document, false);
        }
        Ok(())
    }

    /// Parses the lines that start in the first `limit` bytes, and returns the bytes that they take.
    fn parse_lines(&mut self, lines: &[u8], limit: u64) -> u64 {
        let limit = limit.min(lines.len() as u64) as usize;
        let mut at = 0;
        while at < limit {
            if let Some(mut scanner) =
                read_usual_line(&lines[at..], Spelling::Canonical, &mut self.line_buffers.index)
            {
                let length = scanner.text().len() + 1;
                let finding = line::parse(&mut scanner, self.bodies, &mut self.batch.lines);
                self.batch.note_line(length, finding);
                at += length;
                continue;
            }
            let mut rest = &lines[at..limit];
            self.batch.line_count += input::skip_blank_lines(&mut rest);
            self.batch.bytes += (limit - rest.len() - at) as u64;
            at = limit - rest.len();
            if at < limit
                && let Some(line) = lines[at..].lines_with_terminator().next()
            {
                at += line.len();
                self.parse(line, !line.ends_with(b"\n"));
            }
        }
        at as u64
    }

    /// A last line that stops short is what a live transcript looks like.
    fn parse(&mut self, line: &[u8], is_last: bool) {
        let mut scanner = read_line(input::trimmed(line), Spelling::Canonical, &mut self.line_buffers.mended);
        let mut finding = line::parse(&mut scanner, self.bodies, &mut self.batch.lines);
        if is_last && finding.damage == Some(Error::Cut) {
            finding.damage = None;
        }
        self.batch.note_line(line.len(), finding);
    }

    /// Sends the batches so far, which bounds memory on a long stream. Returns whether more are wanted.
    fn hand_over(&mut self) -> bool {
        let next = Batch { source: self.batch.source, ..Batch::default() };
        self.done.push(std::mem::replace(&mut self.batch, next));
        (self.send)(std::mem::take(&mut self.done))
    }
}

/// A lone `{` opens a pretty-printed document, unless it is a torn line with a whole record after it.
pub fn is_pretty(start: &[u8]) -> bool {
    let mut lines = start.trim_ascii_start().lines();
    lines.next().is_some_and(|line| line.trim_ascii() == b"{")
        && lines.next().is_none_or(|line| !line.starts_with(b"{"))
}
