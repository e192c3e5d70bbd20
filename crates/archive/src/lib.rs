//! `weighbridge archive`: keeps records, without their text, after the agent has deleted its transcripts.
//!
//! The unit is the transcript file, and each record is tagged with the [`Part`](index::Part) that it belongs to.
//! While a file is there, each run replaces its records, since costs grow as a session goes on. Once it is gone
//! they stay, and the ledger is told what the file held, so that a fork's copy of it is not paid for again.

#![warn(missing_docs)]

mod folder;
mod fresh;
mod index;
mod months;
mod prices;
mod untracked;

use std::path::PathBuf;

use foldhash::HashSet;
use weighbridge_classify::Classifier;
use weighbridge_cli::input::is_stdin;
use weighbridge_cli::run::{Result, Status, Stop};
use weighbridge_ledger::PriceArgs;
use weighbridge_transcripts::Key;

use crate::folder::Folder;
use crate::fresh::{Fresh, Reader};
use crate::index::Index;
use crate::months::Changes;
use crate::prices::KeptPrices;

const EXAMPLES: &str = "Examples:
  weighbridge archive ~/weighbridge-archive --agent all
  intercept ~/weighbridge-archive/*.gz | aggregate --by month";

/// Keep each month's records, without their text, after the agent has deleted its transcripts
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("since", |arg| arg.hide(true)), mut_arg("until", |arg| arg.hide(true)))]
pub struct Args {
    /// The archive's folder, created if need be
    pub folder: PathBuf,
    /// What to read.
    #[command(flatten)]
    pub options: weighbridge_pair::Options,
    /// Prices to use, in this run and later ones.
    #[command(flatten)]
    pub prices: PriceArgs,
    /// How to classify.
    #[command(flatten)]
    pub classify: weighbridge_classify::Options,
}

/// Runs `weighbridge archive`. What could be read is kept even if the run is incomplete.
pub fn run(mut args: Args) -> Result<Status> {
    refuse_what_cannot_be_archived(&args.options)?;
    args.classify.drop_text = true;
    let classifier = Classifier::new(&args.classify)?;
    let folder = Folder::open(&args.folder)?;
    let prices = KeptPrices::load(&folder, &args.prices)?;
    let mut index = Index::read(&folder)?;
    let reader = Reader { folder: &folder, prices: &prices.prices, classifier: &classifier };

    // Only reading shows that a file has lost something. The ledger must then start again, knowing that.
    let mut set_aside = HashSet::default();
    let mut fresh = reader.read(&args.options, &index, &set_aside)?;
    let mut status = fresh.status;
    let mut changes = Changes::default();
    let untracked = untracked::compare(&folder, &index, &fresh)?;
    let mut must_read_again = !untracked.held.is_empty();
    must_read_again |= protect_losses(&mut index, &fresh, &mut set_aside)?;
    for memory in &untracked.held {
        index.hold(memory)?;
    }
    args.options.quiet = true;
    while must_read_again {
        fresh = reader.read(&args.options, &index, &set_aside)?;
        status = status.max(fresh.status);
        must_read_again = protect_losses(&mut index, &fresh, &mut set_aside)?;
    }

    changes.known_tags = index.tags();
    changes.months = untracked.months;
    changes.replaced_transcripts = untracked.replaced;
    let saved_months = folder.months()?;
    if prices.has_new {
        changes.months.extend(saved_months.keys().cloned());
    }
    for (&file, part) in &fresh.parts {
        let saved = index.part_of(file);
        let is_stored = part.months.iter().all(|month| saved_months.contains_key(month));
        if is_stored && saved.is_some_and(|saved| saved.digest == part.digest) {
            continue;
        }
        changes.months.extend(saved.into_iter().chain([part]).flat_map(|part| part.months.clone()));
        changes.replaced_tags.insert(part.tag.clone());
        index.put(file, part.clone());
    }
    months::rewrite(&folder, &changes, &fresh, &prices.prices)?;
    index.write_if_changed(&folder)?;
    folder.commit()?;
    Ok(status)
}

fn refuse_what_cannot_be_archived(options: &weighbridge_pair::Options) -> Result<()> {
    if options.since.is_some() || options.until.is_some() {
        return Err(Stop::Usage(
            "an archive keeps whole transcripts, so it takes no --since or --until".into(),
        ));
    }
    let is_stream = |path: &&PathBuf| is_stdin(path) || (path.exists() && !path.is_file() && !path.is_dir());
    match options.paths.iter().find(is_stream) {
        Some(path) => Err(Stop::Usage(format!("{}: save it to a file, and archive that", path.display()))),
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
