//! Where a report's records come from: transcripts, an archive, or both with each thing counted once.
//!
//! Beside transcripts, the archive is [reconciled](crate::reconcile) with them just as for an update, and nothing
//! is saved. The records that an update would keep are read from it. The others come from the transcripts,
//! which are read once more, for the period and with their text.

use std::path::PathBuf;

use weighbridge_classify::Classifier;
use weighbridge_cli::run::{Result, Status, Stop, warn};
use weighbridge_ledger::{PriceArgs, Prices};
use weighbridge_pair::{Job, Options, each_record_beyond};
use weighbridge_record::Record;

use crate::folder::{Folder, is_archive};
use crate::fresh::Reader;
use crate::index::Index;
use crate::months::Changes;
use crate::prices::KeptPrices;
use crate::reconcile::{reconcile, refuse_streams};
use crate::saved::Saved;
use crate::whole_days::round_period;

/// Is given each record, one at a time and on any thread.
pub type Visit<'a> = &'a mut (dyn FnMut(&mut Record) -> Result<()> + Send);

/// All that pair's options name.
pub struct Sources {
    /// The options, without the archive's path.
    options: Options,
    prices: Prices,
    archive: Option<Folder>,
}

impl Sources {
    /// Loads the prices. If a path is an archive's, it waits for any update of it to end.
    pub fn open(options: &Options, prices: &PriceArgs) -> Result<Self> {
        let (archives, paths): (Vec<PathBuf>, _) =
            options.paths.iter().cloned().partition(|path| is_archive(path));
        let mut options = Options { paths, ..options.clone() };
        match &archives[..] {
            [] => Ok(Sources { options, prices: Prices::load(prices)?, archive: None }),
            [path] => {
                refuse_streams(&options)?;
                round_period(&mut options)?;
                let folder = Folder::view(path)?;
                let prices = KeptPrices::load(&folder, prices)?.prices;
                Ok(Sources { options, prices, archive: Some(folder) })
            }
            _ => Err(Stop::Usage(
                "two archives may hold the same history, so give one at a time; `aggregate` adds up their rows".into(),
            )),
        }
    }

    /// The built-in prices, under the archive's, under those that were given.
    pub fn prices(&self) -> &Prices {
        &self.prices
    }

    /// Calls `visit` on every record. The archive's have been classified, and have no text.
    pub fn each_record(&self, job: Job, visit: Visit) -> Result<Status> {
        let Some(folder) = &self.archive else {
            return weighbridge_pair::each_record(&self.options, &self.prices, job, visit);
        };
        let mut is_empty = true;
        let visit: Visit = &mut |record| {
            is_empty = false;
            visit(record)
        };
        let status = if self.options.live || !self.options.paths.is_empty() {
            self.read_both(folder, job, visit)?
        } else {
            self.saved(folder, &Changes::default()).each_record(visit)?
        };
        if is_empty && !self.options.quiet {
            let hint = self.options.hint_on_short_id();
            warn(&format!(
                "no record matches; see what there is with `--by month,project,session` and no other option{hint}"
            ));
        }
        Ok(status)
    }

    fn saved<'a>(&'a self, folder: &'a Folder, changes: &'a Changes) -> Saved<'a> {
        Saved { folder, changes, options: &self.options, prices: &self.prices }
    }

    fn read_both(&self, folder: &Folder, job: Job, visit: Visit) -> Result<Status> {
        // Only whole transcripts show which saved records they stand in for.
        let whole = Options {
            since: None,
            until: None,
            project: Vec::new(),
            session: Vec::new(),
            ..self.options.clone()
        };
        let classifier = Classifier::new(&weighbridge_classify::Options { drop_text: true, families: None })?;
        let reader = Reader {
            folder,
            prices: &self.prices,
            classifier: &classifier,
            show_progress: job.show_progress,
        };
        let mut index = Index::read(folder, self.options.threads())?;
        let mut plan = reconcile(&reader, whole, &mut index)?;
        plan.changes.replaced_tags = plan.fresh.parts.values().map(|part| part.tag.clone()).collect();
        let saved_status = self.saved(folder, &plan.changes).each_record(visit)?;

        // The first reading has told of any damage.
        let options = Options { quiet: true, ..self.options.clone() };
        let files = &plan.fresh.files;
        let mut recall = |_| index.memories_beyond(files);
        let live = each_record_beyond(&options, &self.prices, job, &mut recall, &mut |file, record| {
            if files.contains(&file) { visit(record) } else { Ok(()) }
        })?;
        Ok(plan.status.max(saved_status).max(live.status))
    }
}

/// Runs the `pair` command, whose paths may include an archive.
pub fn run_pair(args: weighbridge_pair::Args) -> Result<Status> {
    let sources = Sources::open(&args.options, &args.prices)?;
    weighbridge_pair::write_records(&args, |job, visit| sources.each_record(job, visit))
}
