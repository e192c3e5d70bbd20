//! Cuts the sources into jobs of similar size, and parses each into batches of lines.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;

use bstr::ByteSlice;
use weighbridge_cli::input::{self, Chunk, Chunks};
use weighbridge_cli::run::Result;
use weighbridge_json::Error;

use super::formats::AgentLine;
use super::line::{self, Holds};
use super::ordered::ordered;
use crate::content::Bodies;
use crate::source::{Access, Source};

/// The API refuses requests over 32 MB, and a line may hold its content twice.
pub const MAX_LINE: usize = 64 << 20;
pub const MAX_DOCUMENT: usize = 256 << 20;
const JOB_BYTES: u64 = 4 << 20;
/// Opening a file costs about as much as parsing this many bytes.
const OPEN_BYTES: u64 = 16 << 10;
const COMPRESSION_RATIO: u64 = 5;

#[derive(Clone, Copy)]
pub enum Damage {
    Json(Error),
    LongLine,
    LongDocument,
}

/// Consecutive lines of one source.
#[derive(Default)]
pub struct Batch {
    pub source: usize,
    pub lines: Vec<AgentLine>,
    pub bytes: u64,
    pub line_count: u64,
    pub content: Holds,
    pub damaged: u64,
    /// With its line's number in this batch.
    pub first_damage: Option<(u64, Damage)>,
    pub error: Option<io::Error>,
}

impl Batch {
    fn note_damage(&mut self, damage: Damage) {
        self.damaged += 1;
        self.first_damage.get_or_insert((self.line_count, damage));
    }
}

/// The lines of a source that start within `bytes`.
struct Span {
    source: usize,
    bytes: Range<u64>,
}

fn jobs(sources: &[Source]) -> Vec<Vec<Span>> {
    let (mut jobs, mut load) = (Vec::<Vec<Span>>::new(), JOB_BYTES);
    for (number, source) in sources.iter().enumerate() {
        let (parts, size) = match source.access {
            Access::Plain => (source.length.div_ceil(JOB_BYTES).max(1), source.length),
            Access::Encoded => (1, source.length.saturating_mul(COMPRESSION_RATIO)),
            Access::Stream | Access::Memory(_) => (1, JOB_BYTES),
        };
        let step = size / parts;
        for part in 0..parts {
            if load + step > JOB_BYTES {
                jobs.push(Vec::new());
                load = 0;
            }
            load += step + OPEN_BYTES;
            // The last part takes whatever a live file has gained.
            let end = if part + 1 == parts { u64::MAX } else { (part + 1) * step };
            if let Some(job) = jobs.last_mut() {
                job.push(Span { source: number, bytes: part * step..end });
            }
        }
    }
    jobs
}

#[derive(Default)]
struct Scratch {
    buffer: Vec<u8>,
    spare: String,
}

struct Worker<'a> {
    bodies: Bodies,
    spare: &'a mut String,
    batch: Batch,
    done: Vec<Batch>,
    send: &'a mut dyn FnMut(Vec<Batch>) -> bool,
}

/// Calls `consume` with every source's batches, in order.
pub fn read(
    sources: &[Source],
    threads: usize,
    bodies: Bodies,
    mut consume: impl FnMut(Batch) -> Result<()> + Send,
) -> Result<()> {
    let work = |job: Vec<Span>, scratch: &mut Scratch, send: &mut dyn FnMut(Vec<Batch>) -> bool| {
        let mut worker =
            Worker { bodies, spare: &mut scratch.spare, batch: Batch::default(), done: Vec::new(), send };
        for span in job {
            worker.batch.source = span.source;
            worker.batch.error =
                worker.read_span(&sources[span.source], span.bytes, &mut scratch.buffer).err();
            worker.done.push(std::mem::take(&mut worker.batch));
        }
        worker.done
    };
    ordered(jobs(sources), threads, work, |batches| batches.into_iter().try_for_each(&mut consume))
}

fn open(source: &Source, at: u64) -> io::Result<input::Reader> {
    match &source.access {
        Access::Memory(bytes) => Ok(Box::new(Cursor::new(bytes.clone()))),
        Access::Stream | Access::Encoded => input::open(&source.path),
        Access::Plain => {
            let mut file = File::open(&source.path)?;
            if at > 0 {
                file.seek(SeekFrom::Start(at))?;
            }
            Ok(Box::new(file))
        }
    }
}

/// Reads in small steps past `end`, where only the rest of one line is wanted.
struct Tapered<R>(R, u64);

impl<R: Read> Read for Tapered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.1.saturating_add(16 << 10).min(buffer.len() as u64) as usize;
        self.0.read(&mut buffer[..wanted]).inspect(|&count| self.1 = self.1.saturating_sub(count as u64))
    }
}

impl Worker<'_> {
    fn read_span(&mut self, source: &Source, bytes: Range<u64>, buffer: &mut Vec<u8>) -> io::Result<()> {
        // From the byte before, so that a line which starts exactly at the span's start is not skipped.
        let from = bytes.start.saturating_sub(1);
        let mut chunks = Chunks::new(Tapered(open(source, from)?, bytes.end - from), buffer, MAX_LINE);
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
                self.batch.line_count += 1;
                self.batch.note_damage(Damage::LongLine);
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
            for line in lines.lines_with_terminator() {
                if at >= bytes.end {
                    return Ok(());
                }
                at += line.len() as u64;
                self.parse(line, !line.ends_with(b"\n"));
            }
            if at >= bytes.end || self.batch.bytes > JOB_BYTES && !self.hand_over() {
                break;
            }
        }
        if let Some(document) = document {
            self.parse(&document, false);
        }
        Ok(())
    }

    /// A last line that stops short is what a live transcript looks like.
    fn parse(&mut self, line: &[u8], is_last: bool) {
        let batch = &mut self.batch;
        (batch.line_count, batch.bytes) = (batch.line_count + 1, batch.bytes + line.len() as u64);
        let (content, error) = line::parse(input::trimmed(line), self.bodies, self.spare, &mut batch.lines);
        batch.content = batch.content.max(content);
        if let Some(error) = error.filter(|&error| !(is_last && error == Error::Cut)) {
            batch.note_damage(Damage::Json(error));
        }
    }

    fn hand_over(&mut self) -> bool {
        let next = Batch { source: self.batch.source, ..Batch::default() };
        self.done.push(std::mem::replace(&mut self.batch, next));
        (self.send)(std::mem::take(&mut self.done))
    }
}

/// A lone `{` opens a pretty-printed document, unless it is a torn line with a whole record after it.
fn is_pretty(start: &[u8]) -> bool {
    let mut lines = start.trim_ascii_start().lines();
    lines.next().is_some_and(|line| line.trim_ascii() == b"{")
        && lines.next().is_none_or(|line| !line.starts_with(b"{"))
}
