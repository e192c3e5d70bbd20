//! `weighbridge merge`: folds a fresh run over a period into the saved records of that period, so that the
//! file gains what is new and never loses what it had.
//!
//! The unit is the transcript. If the fresh run has all that was saved of one, it replaces it, since costs
//! grow as a session goes on. If not, the saved records stay and only later ones are added.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use foldhash::HashMap;
use weighbridge_cli::run::{Result, Status, Stop};
use weighbridge_cli::{Output, OutputArgs};
use weighbridge_record::{Kind, Record, STRAY_RESULT, read_records};
use xxhash_rust::xxh3::xxh3_64;

use crate::tally::transcript_of;

/// Fold fresh records into an archive file of the same period, which never ends up with less than it had
#[derive(clap::Args)]
pub struct Args {
    /// The archive, created if need be. It is compressed if its name ends in .gz
    pub archive: PathBuf,
    /// A file of records from `pair` over the same period
    pub fresh: PathBuf,
}

type Id = u64;
type Transcript = u64;

fn identify(record: &Record, line: &str) -> (Id, Transcript) {
    (xxh3_64(record.id.as_deref().unwrap_or(line).as_bytes()), transcript_of(record))
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Earlier,
    /// A result without its call. It goes when the two are joined.
    Stray,
    Other,
}

#[derive(Default)]
struct Index {
    ids: HashMap<Id, (Transcript, Sort)>,
    billed: HashMap<Transcript, u64>,
    /// The time of each transcript's last record.
    last: HashMap<Transcript, String>,
}

fn read(
    path: &Path,
    visit: impl FnMut(&mut Record, &weighbridge_record::Source) -> Result<()>,
) -> Result<()> {
    match read_records(&[path.into()], visit)? {
        Status::Success => Ok(()),
        _ => Err(Stop::Failed(format!(
            "{} could not be read whole, so the archive is unchanged",
            path.display()
        ))),
    }
}

fn index(path: &Path) -> Result<Index> {
    let mut index = Index::default();
    read(path, |record, source| {
        let (id, transcript) = identify(record, source.line);
        let sort = match (record.known_kind(), record.source.as_deref()) {
            (Some(Kind::Earlier), _) => Sort::Earlier,
            (_, Some(STRAY_RESULT)) => Sort::Stray,
            _ => Sort::Other,
        };
        index.ids.insert(id, (transcript, sort));
        let (last, ts) =
            (index.last.entry(transcript).or_default(), record.ts.as_deref().unwrap_or_default());
        if **last < *ts {
            ts.clone_into(last);
        }
        let billed = index.billed.entry(transcript).or_default();
        *billed = billed.saturating_add(record.billed_tokens.unwrap_or(0));
        Ok(())
    })?;
    Ok(index)
}

/// The transcripts whose fresh records replace the saved ones.
fn replaceable(saved: &Index, fresh: &Index) -> foldhash::HashSet<Transcript> {
    let has_no_less =
        |(transcript, billed): &(&Transcript, &u64)| saved.billed.get(transcript) <= Some(billed);
    let mut whole: foldhash::HashSet<Transcript> =
        fresh.billed.iter().filter(has_no_less).map(|(it, _)| *it).collect();
    let mut fork_lost_parent = false;
    for (id, &(transcript, sort)) in &saved.ids {
        match fresh.ids.get(id) {
            Some(&(now, _)) if now == transcript => {}
            Some((now, _)) => {
                whole.remove(now);
                whole.remove(&transcript);
            }
            None if sort == Sort::Stray => {}
            None => {
                fork_lost_parent |= sort == Sort::Earlier && fresh.billed.contains_key(&transcript);
                whole.remove(&transcript);
            }
        }
    }
    // Such a fork's replay passes for its parent, and is charged what was saved as the fork's `earlier`.
    if fork_lost_parent {
        let grown = fresh.ids.iter().filter(|(id, _)| !saved.ids.contains_key(id)).map(|(_, (it, _))| *it);
        whole = grown.filter(|transcript| whole.contains(transcript)).collect();
    }
    whole
}

pub fn run(args: Args) -> Result<Status> {
    let failed = |error: std::io::Error| Stop::writing(args.archive.display(), &error);
    if !args.fresh.is_file() {
        return Err(Stop::Failed(format!(
            "{}: not a file; the fresh records are read twice",
            args.fresh.display()
        )));
    }
    // The lock is the folder's, and ends with the process however that ends.
    let archive = std::path::absolute(&args.archive).map_err(failed)?;
    let folder = File::open(archive.parent().unwrap_or(&archive)).map_err(failed)?;
    folder.lock().map_err(failed)?;
    let exists = archive.try_exists().map_err(failed)?;
    let (saved, fresh) = (if exists { index(&archive)? } else { Index::default() }, index(&args.fresh)?);
    let replaced = replaceable(&saved, &fresh);

    let mut output = Output::open(&OutputArgs { output: Some(archive.clone()) })?;
    let copy = |sink: &mut dyn Write| {
        for (path, is_fresh) in
            [(&archive, false), (&args.fresh, true)].into_iter().skip(usize::from(!exists))
        {
            read(path, |record, source| {
                let (id, transcript) = identify(record, source.line);
                // An older record with an unknown id is a replay whose original has been deleted.
                let is_later = || saved.last.get(&transcript).map(String::as_str) < record.ts.as_deref();
                let wanted = replaced.contains(&transcript) == is_fresh
                    || is_fresh && !saved.ids.contains_key(&id) && is_later();
                if wanted { writeln!(sink, "{}", source.line).map_err(failed) } else { Ok(()) }
            })?;
        }
        Ok(())
    };
    if archive.extension().is_some_and(|ending| ending == "gz") {
        let mut encoder = GzEncoder::new(&mut output, Compression::default());
        copy(&mut encoder)?;
        encoder.finish().map_err(failed)?;
    } else {
        copy(&mut output)?;
    }
    output.finish(Status::Success)
}
