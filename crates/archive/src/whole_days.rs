//! An archive has costs by day, and cannot tell a period that begins or ends within one. `30d` counts back from
//! the present moment, so it would be refused on some days and not on others.

use weighbridge_cli::run::{Result, warn};
use weighbridge_ledger::moment::{bound, now_in};
use weighbridge_pair::Options;

use crate::folder::is_archive;

/// Whether one of the paths is an archive's folder.
pub fn names_archive(options: &Options) -> bool {
    options.paths.iter().any(|path| is_archive(path))
}

/// Replaces each bound that is given in days or weeks with the date that it falls on, and says so.
/// At noon on 10 September, `--since 3d` becomes `--since 2026-09-07`.
pub fn round_period(options: &mut Options) -> Result<()> {
    let now = now_in(options.tz.as_deref())?;
    let mut changes = Vec::new();
    for (flag, given) in [("--since", &mut options.since), ("--until", &mut options.until)] {
        let Some(span) = given.as_deref().filter(|text| text.ends_with(['d', 'w'])) else { continue };
        let Some(moment) = bound(flag, Some(span), &now)? else { continue };
        let date = now.time_zone().to_datetime(moment).date().to_string();
        changes.push(format!("{flag} {span} is the start of {date}"));
        *given = Some(date);
    }
    if !changes.is_empty() && !options.quiet {
        warn(&format!("an archive has whole days, so {}", changes.join(", and ")));
    }
    Ok(())
}
