//! Reads an archive's records as pair would have made them for a period, a selection and some prices.

use std::borrow::Cow;
use std::path::PathBuf;

use weighbridge_cli::parallel;
use weighbridge_cli::run::{Result, Status, Stop, holding_warnings, warn};
use weighbridge_ledger::{Period, Pricer, Prices};
use weighbridge_pair::Options;
use weighbridge_record::paths::project_of;
use weighbridge_record::{Entry, Record, read_entries};

use crate::clip::Clipper;
use crate::days::{Days, time_of};
use crate::folder::Folder;
use crate::months::Changes;
use crate::prices::KeptPrices;
use crate::sources::Visit;
use crate::survey::Survey;

/// The saved records that a report wants.
pub struct Saved<'a> {
    /// The archive.
    pub folder: &'a Folder,
    /// Which records are left out, because transcripts stand in for them.
    pub changes: &'a Changes,
    /// The period, projects and sessions.
    pub options: &'a Options,
    /// The prices for records that have none.
    pub prices: &'a Prices,
}

impl Saved<'_> {
    /// Calls `visit` on each. If they cannot tell what the options ask, it fails before the first call.
    pub fn each_record(&self, visit: Visit) -> Result<Status> {
        let period = weighbridge_pair::period(self.options)?;
        // The last reading tells of any damage.
        let days = holding_warnings(&mut Vec::new(), || self.survey(&period))?;
        let mut is_from_other_zone = false;
        let mut pricer = Pricer::new(self.prices);
        let mut clipper = Clipper::new(&period, &days);
        let status = self.each_selected(&self.paths()?, |record| {
            is_from_other_zone = is_from_other_zone || has_other_day(record, &period);
            pricer.price(record);
            if !clipper.clip(record)? {
                return Ok(());
            }
            record.extra.clear();
            visit(record)
        })?;
        clipper.into_earlier().try_for_each(|mut record| visit(&mut record))?;
        if is_from_other_zone && !self.options.quiet {
            warn(
                "the archive's days and hours are those of the time zone that it was made in; give that as --tz",
            );
        }
        Ok(status)
    }

    /// Finds which saved days are in the period, and checks that the period and the prices can be applied.
    fn survey<'p>(&self, period: &'p Period) -> Result<Days<'p>> {
        let mut survey = Survey::new(period);
        if survey.days.has_bounds() || self.prices.has_given() {
            let of_months = parallel::map(self.paths()?, self.options.threads(), |path| {
                let mut of_month = Survey::new(period);
                self.each_selected(&[path], |record| {
                    of_month.note(record);
                    Ok(())
                })?;
                Ok(of_month)
            });
            for of_month in of_months {
                survey.add(of_month?);
            }
        }
        let models = survey.priced_models()?;
        let kept_prices = KeptPrices::saved(self.folder)?;
        match models.iter().find(|model| self.prices.overrides(&kept_prices, model)) {
            Some(model) => Err(Stop::Usage(format!(
                "--prices changes the price of {model}, but the archive has saved its dollars and cannot work \
                 them out again; leave that model out of the file, or report on transcripts alone"
            ))),
            None => Ok(survey.days),
        }
    }

    /// The months' files, in order.
    fn paths(&self) -> Result<Vec<PathBuf>> {
        Ok(self.folder.months()?.values().filter_map(|name| self.folder.saved(name)).collect())
    }

    fn each_selected(
        &self,
        paths: &[PathBuf],
        mut visit: impl FnMut(&mut Record) -> Result<()>,
    ) -> Result<Status> {
        // With no path, stdin would be read.
        if paths.is_empty() {
            return Ok(Status::Success);
        }
        read_entries(paths, |entry, _| {
            let Entry::Record(record) = entry else {
                return Err(Stop::Failed("a month of the archive holds rows, and not records".into()));
            };
            let folder = record.project.as_deref().unwrap_or_default();
            let session = record.session.as_deref().unwrap_or_default();
            if self.changes.replaces(record) || !self.options.selects(folder, session) {
                return Ok(());
            }
            // 0.1.0 saved a worktree's own path.
            let project = project_of(folder);
            if project != folder {
                record.project = Some(Cow::Owned(project.into_owned()));
            }
            visit(record)
        })
    }
}

/// Whether `record` entered in the period, on another day than the period's time zone gives it.
fn has_other_day(record: &Record, period: &Period) -> bool {
    let Some(time) = time_of(record).filter(|&time| period.contains(time)) else { return false };
    record
        .day
        .as_deref()
        .and_then(|day| day.parse().ok())
        .is_some_and(|day: jiff::civil::Date| day != period.day(time))
}
