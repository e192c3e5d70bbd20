//! Records that wait, so that a stage can do the slow work of many at once and still pass them on in order.

use weighbridge_cli::run::{Result, Stop};
use weighbridge_json::Spelling;

use crate::entry::{Fault, parse_fields};
use crate::{Entry, Line, Record};

/// Enough for hundreds of calls, and little enough to keep in memory.
const FULL_BYTES: usize = 4 << 20;

/// Lines of the pipe, kept as text because a record borrows from input that does not last.
#[derive(Default)]
pub struct Backlog {
    lines: Vec<u8>,
}

impl Backlog {
    /// Keeps a line that has been read.
    pub(crate) fn push_line(&mut self, line: &Line) {
        self.lines.extend_from_slice(line.text.as_bytes());
        self.lines.push(b'\n');
    }

    /// Keeps a record, as classify would print it.
    pub fn push(&mut self, record: &Record) {
        record.write_classified_line(&mut self.lines);
    }

    /// Whether it is time to work through it.
    pub fn is_full(&self) -> bool {
        self.lines.len() >= FULL_BYTES
    }

    /// Calls `visit` on a fresh copy of each record, in order.
    pub fn each_record(&self, mut visit: impl FnMut(&mut Record) -> Result<()>) -> Result<()> {
        self.each_entry(|entry, _| match entry {
            Entry::Record(record) => visit(record),
            Entry::Row(_) | Entry::TableLine { .. } => Ok(()),
        })
    }

    /// Calls `visit` on each line, in order.
    pub(crate) fn each_entry(&self, mut visit: impl FnMut(Entry, &Line) -> Result<()>) -> Result<()> {
        let mut mended_line = String::new();
        for bytes in self.lines.split(|&byte| byte == b'\n').filter(|bytes| !bytes.is_empty()) {
            let mut scanner = weighbridge_json::read_line(bytes, Spelling::Original, &mut mended_line);
            let mut fields = Record::default();
            parse_fields(&mut scanner, &mut fields)
                .map_err(|(Fault::Line(cause) | Fault::Input(cause))| Stop::Failed(cause))?;
            let line = Line { text: scanner.text(), is_spaced: scanner.spaced, is_last_at_hand: false };
            visit(Entry::of(line.text, &mut fields), &line)?;
        }
        Ok(())
    }
}
