//! Searches a file for the start of its running totals.

use std::io::Read;

use weighbridge_cli::input::{self, Chunk, Chunks};

use super::read::{MAX_LINE, open_raw};
use crate::source::{Access, FindCountStart, Source};
use crate::time::Time;

/// Totals are written at exit, so they are nearly always within this many bytes of the end.
const TAIL_BYTES: u64 = 16 << 10;

/// When the count of the file's totals began. `None` if it has none, or cannot be read.
pub fn count_start(source: &Source, find: FindCountStart) -> Option<Time> {
    let mut buffer = Vec::new();
    if source.access == Access::Plain {
        let tail = open_raw(source, source.length.saturating_sub(TAIL_BYTES)).ok()?;
        tail.take(TAIL_BYTES).read_to_end(&mut buffer).ok()?;
        if let Some(start) = find(&buffer) {
            return Some(start);
        }
        buffer.clear();
    }
    let mut chunks = Chunks::new(input::open(&source.path).ok()?, &mut buffer, MAX_LINE);
    while let Some((_, chunk)) = chunks.next_chunk().ok()? {
        if let Chunk::Lines(lines) = chunk
            && let Some(start) = find(lines)
        {
            return Some(start);
        }
    }
    None
}
