//! The fresh records, in a file that ends with the run. A list of where each month's are spares parsing them again.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::ops::Range;
use std::path::PathBuf;

use weighbridge_cli::run::{Result, Stop};
use weighbridge_transcripts::Key;

use crate::folder::Month;

const BUFFER_BYTES: usize = 128 << 10;

/// Consecutive lines that are of one month and one transcript file.
struct Stretch {
    file: Key,
    bytes: Range<u64>,
}

/// A file of records, one to a line.
pub struct Scratch {
    /// Where it is.
    pub path: PathBuf,
    /// Each month's, in order.
    stretches: BTreeMap<Month, Vec<Stretch>>,
}

/// A [`Scratch`] that is being written.
pub struct ScratchWriter {
    scratch: Scratch,
    writer: BufWriter<File>,
    length: u64,
}

impl ScratchWriter {
    /// Creates the file, or empties it.
    pub fn create(path: PathBuf) -> Result<Self> {
        let file = File::create(&path).map_err(|error| Stop::writing(path.display(), &error))?;
        let scratch = Scratch { path, stretches: BTreeMap::new() };
        Ok(ScratchWriter { scratch, writer: BufWriter::with_capacity(BUFFER_BYTES, file), length: 0 })
    }

    /// Adds a record of `month` that came from `file`. Its line ends in a newline.
    pub fn add(&mut self, month: &str, file: Key, line: &[u8]) -> Result<()> {
        let bytes = self.length..self.length + line.len() as u64;
        self.length = bytes.end;
        let stretches = &mut self.scratch.stretches;
        match stretches.get_mut(month).and_then(|of_month| of_month.last_mut()) {
            Some(last) if last.file == file && last.bytes.end == bytes.start => last.bytes.end = bytes.end,
            _ => stretches.entry(month.into()).or_default().push(Stretch { file, bytes }),
        }
        self.writer.write_all(line).map_err(|error| Stop::writing(self.scratch.path.display(), &error))
    }

    /// Ends the writing.
    pub fn finish(mut self) -> Result<Scratch> {
        self.writer.flush().map_err(|error| Stop::writing(self.scratch.path.display(), &error))?;
        Ok(self.scratch)
    }
}

impl Scratch {
    /// Calls `visit` with each line of `month` whose file `is_wanted`, without its newline.
    pub fn each_line(
        &self,
        month: &str,
        is_wanted: impl Fn(Key) -> bool,
        mut visit: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let failed = |cause: &dyn std::fmt::Display| {
            Stop::Failed(format!("{}: {cause}; the archive is unchanged", self.path.display()))
        };
        let mut reader = BufReader::new(File::open(&self.path).map_err(|error| failed(&error))?);
        let mut position = 0;
        let mut line = Vec::new();
        for stretch in self.stretches.get(month).into_iter().flatten().filter(|it| is_wanted(it.file)) {
            reader.seek_relative((stretch.bytes.start - position) as i64).map_err(|error| failed(&error))?;
            position = stretch.bytes.start;
            while position < stretch.bytes.end {
                line.clear();
                position += reader.read_until(b'\n', &mut line).map_err(|error| failed(&error))? as u64;
                visit(line.strip_suffix(b"\n").ok_or_else(|| failed(&"cut short"))?)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_month_gives_the_lines_of_the_wanted_files_in_order() {
        let folder = tempfile::tempdir().unwrap();
        let mut writer = ScratchWriter::create(folder.path().join("fresh")).unwrap();
        for line in ["may a 1", "may a 2", "may b 3", "jun a 4", "may a 5", "jun a 6", "may a 7"] {
            writer.add(&line[..3], Key::of(&line[4..5]), format!("{line}\n").as_bytes()).unwrap();
        }
        let mut numbers = Vec::new();
        let note = |line: &[u8]| {
            numbers.push(line[6]);
            Ok(())
        };
        writer.finish().unwrap().each_line("may", |file| file == Key::of("a"), note).unwrap();
        assert_eq!(numbers, b"1257");
    }
}
