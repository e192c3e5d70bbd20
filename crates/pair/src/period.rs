//! Reads `--since`, `--until` and `--tz`.

use weighbridge_cli::run::{Result, Stop};
use weighbridge_ledger::Period;
use weighbridge_ledger::moment::{bound, now_in};

use crate::args::Options;

/// The period that the options ask for.
pub fn period(options: &Options) -> Result<Period> {
    let now = now_in(options.tz.as_deref())?;
    let zone = now.time_zone().clone();
    let since = bound("--since", options.since.as_deref(), &now)?.map(|moment| moment.as_millisecond());
    let until = bound("--until", options.until.as_deref(), &now)?.map(|moment| moment.as_millisecond());
    if since.zip(until).is_some_and(|(since, until)| since >= until) {
        let advice = "the period stops just before --until, so for one day give the day after";
        return Err(Stop::Usage(format!("--until must be later than --since: {advice}")));
    }
    Ok(Period { since, until, zone })
}
