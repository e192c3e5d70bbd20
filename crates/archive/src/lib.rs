//! `weighbridge archive`: keeps records, without their text, after the agent has deleted its transcripts.
//!
//! The unit is the transcript file, and each record is tagged with the [`Part`](index::Part) that it belongs to.
//! While a file is there, each run replaces its records, since costs grow as a session goes on. Once it is gone
//! they stay, and the ledger is told what the file held, so that a fork's copy of it is not paid for again.
//!
//! [`Sources`] reads an archive back for a report, alone or beside transcripts.

#![warn(missing_docs)]

mod clip;
mod days;
mod demo;
mod folder;
mod fresh;
mod index;
mod months;
mod prices;
mod reconcile;
mod saved;
mod scratch;
mod sources;
mod survey;
mod untracked;
mod whole_days;

use std::path::PathBuf;

use weighbridge_classify::Classifier;
use weighbridge_cli::run::{Result, Status, Stop};
use weighbridge_ledger::PriceArgs;

use crate::folder::Folder;
pub use crate::folder::create_private;
use crate::fresh::Reader;
use crate::index::Index;
use crate::prices::KeptPrices;
use crate::reconcile::{Plan, reconcile, refuse_streams};
pub use crate::sources::{Sources, Visit, run_pair};
pub use crate::whole_days::names_archive;

const EXAMPLES: &str = "Examples:
  weighbridge archive ~/weighbridge-archive --agent all
  weighbridge ~/weighbridge-archive --live --by month";

/// Keep each month's records, without their text, after the agent has deleted its transcripts
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("paths", |arg| arg.help("Transcripts, or folders of them [default: the agent's own folder]")))]
#[command(mut_arg("since", |arg| arg.hide(true)), mut_arg("until", |arg| arg.hide(true)))]
#[command(mut_arg("live", |arg| arg.hide(true)))]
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
    demo::refuse_to_mix(&folder, args.options.demo)?;
    let prices = KeptPrices::load(&folder, &args.prices)?;
    let threads = args.options.threads();
    let mut index = Index::read(&folder, threads)?;
    let reader =
        Reader { folder: &folder, prices: &prices.prices, classifier: &classifier, show_progress: true };
    let Plan { fresh, mut changes, status } = reconcile(&reader, args.options, &mut index)?;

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
    months::rewrite(&folder, &changes, &fresh, &prices.prices, threads)?;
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
    refuse_streams(options)
}
