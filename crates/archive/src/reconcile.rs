//! Sets the transcripts that are there against the archive: which of its records do they stand in for?

use std::path::PathBuf;

use foldhash::HashSet;
use weighbridge_cli::input::is_stdin;
use weighbridge_cli::run::{Result, Status, Stop};
use weighbridge_pair::Options;
use weighbridge_transcripts::Key;

use crate::fresh::{Fresh, Reader};
use crate::index::Index;
use crate::months::Changes;
use crate::untracked;

/// How transcripts and an archive fit together.
pub struct Plan {
    /// What the transcripts give, beyond what the archive has paid for.
    pub fresh: Fresh,
    /// The untracked records that give way. The caller adds the parts that do.
    pub changes: Changes,
    /// Whether all could be read.
    pub status: Status,
}

/// Reads the transcripts, and tells `index` of the history that they have lost or that they repeat.
pub fn reconcile(reader: &Reader, mut options: Options, index: &mut Index) -> Result<Plan> {
    // Only reading shows that a file has lost something. The ledger must then start again, knowing that.
    let mut set_aside = HashSet::default();
    let mut fresh = reader.read(&options, index, &set_aside)?;
    let mut status = fresh.status;
    let untracked = untracked::compare(reader.folder, index, &fresh, options.threads())?;
    let mut must_read_again = !untracked.held.is_empty();
    must_read_again |= protect_losses(index, &fresh, &mut set_aside)?;
    for memory in &untracked.held {
        index.hold(memory)?;
    }
    options.quiet = true;
    while must_read_again {
        fresh = reader.read(&options, index, &set_aside)?;
        status = status.max(fresh.status);
        must_read_again = protect_losses(index, &fresh, &mut set_aside)?;
    }
    let changes = Changes {
        months: untracked.months,
        replaced_tags: HashSet::default(),
        known_tags: index.tags(),
        replaced_transcripts: untracked.replaced,
    };
    Ok(Plan { fresh, changes, status })
}

/// Fails if a path can be read only once, since [`reconcile`] may read it again.
pub fn refuse_streams(options: &Options) -> Result<()> {
    let is_stream = |path: &&PathBuf| is_stdin(path) || (path.exists() && !path.is_file() && !path.is_dir());
    match options.paths.iter().find(is_stream) {
        Some(path) => Err(Stop::Usage(format!(
            "{}: an archive goes with files; save it to a file, and give that",
            path.display()
        ))),
        None => Ok(()),
    }
}

/// Keeps the saved records of each file that has less than it had, and returns whether there was such a file.
///
/// One that gave nothing, or whose sessions were filtered out, is set aside for this run. One that was cut or
/// overwritten has its part closed, and what is new in it begins another.
fn protect_losses(index: &mut Index, fresh: &Fresh, set_aside: &mut HashSet<Key>) -> Result<bool> {
    let mut any_lost = false;
    for &file in &fresh.files {
        let Some(saved) = index.part_of(file) else { continue };
        match fresh.parts.get(&file) {
            Some(part) if part.digest == saved.digest => continue,
            Some(part) if !fresh.is_filtered || part.sessions.is_superset(&saved.sessions) => {
                if fresh.notes.still_has(file, &saved.memory()?) {
                    continue;
                }
                index.close(file);
            }
            _ => _ = set_aside.insert(file),
        }
        any_lost = true;
    }
    Ok(any_lost)
}
