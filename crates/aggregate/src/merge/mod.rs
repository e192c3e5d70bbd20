//! `weighbridge merge`: folds a fresh run over a period into the saved records of that period, so that the
//! file gains what is new and never loses what it had.
//!
//! The unit is the transcript. If the fresh run has all that was saved of one, it replaces it, since costs
//! grow as a session goes on. If not, the saved records stay and only later ones are added.

mod index;

use std::fs::File;
use std::path::{Path, PathBuf};

use weighbridge_cli::run::{Result, Status, Stop};
use weighbridge_cli::{Output, OutputArgs};
use weighbridge_record::read_entries;

use self::index::{Index, Stamp, replaceable};

/// Fold fresh records into an archive file of the same period, which never ends up with less than it had
#[derive(clap::Args)]
pub struct Args {
    /// The archive, created if need be. It is compressed if its name ends in .gz or .zst
    pub archive: PathBuf,
    /// A file of records from `pair` over the same period
    pub fresh: PathBuf,
}

/// Runs `weighbridge merge`. The archive is replaced in one step, or not at all.
pub fn run(args: Args) -> Result<Status> {
    if !args.fresh.is_file() {
        let name = args.fresh.display();
        return Err(Stop::Failed(format!("{name}: not a file; the fresh records are read twice")));
    }
    let failed = |error: std::io::Error| Stop::writing(args.archive.display(), &error);
    let archive = std::path::absolute(&args.archive).map_err(failed)?;
    // The lock is the folder's, and ends with the process however that ends.
    let folder = File::open(archive.parent().unwrap_or(&archive)).map_err(failed)?;
    folder.lock().map_err(failed)?;

    let archive_exists = archive.try_exists().map_err(failed)?;
    let saved = if archive_exists { index_of(&archive)? } else { Index::default() };
    let fresh = index_of(&args.fresh)?;
    if saved.would_mix_demo_with(&fresh) {
        return Err(Stop::Usage(
            "one file is the demo and the other has real records; keep them apart".into(),
        ));
    }
    let replaced = replaceable(&saved, &fresh);

    let mut output = Output::open(&OutputArgs { output: Some(archive.clone()) })?;
    if archive_exists {
        copy(&archive, &mut output, |stamp| !replaced.contains(&stamp.transcript))?;
    }
    copy(&args.fresh, &mut output, |stamp| {
        replaced.contains(&stamp.transcript) || saved.is_continued_by(stamp)
    })?;
    output.finish(Status::Success)
}

/// Calls `visit` with each line of the file, and fails if any could not be read.
fn read_whole(path: &Path, mut visit: impl FnMut(&Stamp, &str) -> Result<()>) -> Result<()> {
    let status = read_entries(&[path.into()], |entry, line| visit(&Stamp::of(&entry, line.text), line.text))?;
    if status != Status::Success {
        let name = path.display();
        return Err(Stop::Failed(format!("{name} could not be read whole, so the archive is unchanged")));
    }
    Ok(())
}

fn index_of(path: &Path) -> Result<Index> {
    let mut index = Index::default();
    read_whole(path, |stamp, _| {
        index.add(stamp);
        Ok(())
    })?;
    Ok(index)
}

fn copy(path: &Path, output: &mut Output, is_wanted: impl Fn(&Stamp) -> bool) -> Result<()> {
    read_whole(path, |stamp, line| {
        if is_wanted(stamp) {
            output.buffer.extend_from_slice(line.as_bytes());
            output.buffer.push(b'\n');
        }
        output.flush_if_full()
    })
}
