//! The months' files of records: reading them, and writing them anew.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashSet;
use weighbridge_cli::run::{Result, Status, Stop};
use weighbridge_cli::{Output, parallel};
use weighbridge_ledger::{Pricer, Prices};
use weighbridge_record::{Entry, Record, read_entries};
use weighbridge_transcripts::Key;

use crate::folder::{Folder, Month, new_name};
use crate::fresh::Fresh;
use crate::untracked::transcript_of;

/// The field that names a record's part.
pub const TAG: &str = "archive_part";

/// Which saved records give way to fresh ones.
#[derive(Default)]
pub struct Changes {
    /// The months that have such records, or get some.
    pub months: BTreeSet<Month>,
    /// The parts that are new or replaced.
    pub replaced_tags: HashSet<String>,
    /// The parts that the index had. A record of any other is untracked.
    pub known_tags: HashSet<String>,
    /// The transcripts whose untracked records go.
    pub replaced_transcripts: HashSet<Key>,
}

impl Changes {
    /// Whether this saved record gives way.
    pub fn replaces(&self, record: &Record) -> bool {
        match tag_of(record).filter(|tag| self.known_tags.contains(*tag)) {
            Some(tag) => self.replaced_tags.contains(tag),
            None => self.replaced_transcripts.contains(&transcript_of(record)),
        }
    }
}

/// The month in which a record entered. It is UTC's, so that no change of time zone moves a record.
pub fn month_of<'a>(record: &'a Record) -> &'a str {
    record.ts.as_deref().and_then(|time| time.get(.."2026-09".len())).unwrap_or_default()
}

/// The tag of a record's part.
pub fn tag_of<'a>(record: &Record<'a>) -> Option<&'a str> {
    record.extra(TAG).map(|json| json.trim_matches('"'))
}

/// Calls `visit` with each record of the file and its line. Fails if the file holds anything else.
pub fn each_saved(path: &Path, mut visit: impl FnMut(&mut Record, &str) -> Result<()>) -> Result<()> {
    let failed =
        || Stop::Failed(format!("{} could not be read whole, so the archive is unchanged", path.display()));
    let status = read_entries(&[path.into()], |entry, line| match entry {
        Entry::Record(record) => visit(record, line.text),
        _ => Err(failed()),
    })?;
    if status == Status::Success { Ok(()) } else { Err(failed()) }
}

/// Stages each month that changes. Saved records that lack a price get it from `prices`.
pub fn rewrite(
    folder: &Folder,
    changes: &Changes,
    fresh: &Fresh,
    prices: &Prices,
    threads: usize,
) -> Result<()> {
    let names = folder.months()?;
    let is_new = |file| fresh.parts.get(&file).is_some_and(|part| changes.replaced_tags.contains(&part.tag));
    let outputs = parallel::map(&changes.months, threads, |month| {
        let name = names.get(month).cloned().unwrap_or_else(|| new_name(month));
        let mut output = folder.stage(&name)?;
        if let Some(path) = folder.saved(&name) {
            copy_kept(&path, changes, prices, &mut output)?;
        }
        fresh.records.each_line(month, is_new, |line| write_line(&mut output, line))?;
        Ok(output)
    });
    // A file is finished with signals held, which takes the process's only thread.
    outputs.into_iter().try_for_each(|output: Result<Output>| output?.finish(Status::Success).map(drop))
}

/// Writes the records saved at `path` that do not give way.
fn copy_kept(path: &Path, changes: &Changes, prices: &Prices, output: &mut Output) -> Result<()> {
    let mut pricer = Pricer::new(prices);
    each_saved(path, |record, line| {
        if changes.replaces(record) {
            return Ok(());
        }
        pricer.price(record);
        if record.is_repriced { write_record(output, record) } else { write_line(output, line.as_bytes()) }
    })
}

fn write_record(output: &mut Output, record: &Record) -> Result<()> {
    let line = &mut output.buffer;
    record.write_classified_line(line);
    line.truncate(line.len() - "}\n".len());
    for (key, json) in &record.extra {
        line.extend_from_slice(format!(",\"{key}\":{json}").as_bytes());
    }
    line.extend_from_slice(b"}\n");
    output.flush_if_full()
}

fn write_line(output: &mut Output, line: &[u8]) -> Result<()> {
    output.buffer.extend_from_slice(line);
    output.buffer.push(b'\n');
    output.flush_if_full()
}
