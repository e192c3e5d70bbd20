//! `weighbridge weekly`: a dated report of the last seven days against the seven before.

use std::fs;
use std::mem::replace;
use std::path::{Path, PathBuf};

use weighbridge_aggregate::Format;
use weighbridge_cli::run::{Result, Status, Stop, holding_warnings, warn};
use weighbridge_ledger::moment::{bound, now_in};

use crate::report::{Options, Pipe};

const EXAMPLES: &str = "Examples:
  weighbridge weekly ~/reports
  weighbridge weekly -f markdown -l 'the team' -b 'usd>200' ~/reports --agent all

For a table with a row for each week, use `weighbridge --by week`.";

/// What the week before is saved by: every field that the report compares.
const COMPARED_FIELDS: [&str; 6] = ["kind", "tool", "family", "command", "target", "project"];

/// Write FOLDER/weighbridge-DATE.html: the last seven days against the seven before. Silent on success
#[derive(clap::Args)]
#[command(
    after_help = EXAMPLES,
    mut_arg("format", |arg| arg.help("html, markdown or table [default: html]").hide_possible_values(true)),
    mut_arg("label", |arg| arg.short('l')),
    mut_arg("fail_if", |arg| arg.short('b')),
    mut_arg("since", |arg| arg.hide(true)),
    mut_arg("until", |arg| arg.hide(true)),
    mut_arg("compare", |arg| arg.hide(true)),
    mut_arg("split_at", |arg| arg.hide(true)),
    mut_arg("output", |arg| arg.hide(true)),
)]
pub struct Args {
    /// The folder of reports, created if need be
    folder: PathBuf,
    #[command(flatten)]
    options: Options,
}

/// Runs `weighbridge weekly`. Cron mails all that is said, so it says nothing unless it fails, a budget is
/// crossed, or `--project` or `--session` matches nothing. A mistyped name would keep any budget for ever.
pub fn run(args: Args) -> Result<Status> {
    let mut warnings = Vec::new();
    let has_filter = !args.options.pair.project.is_empty() || !args.options.pair.session.is_empty();
    let outcome = holding_warnings(&mut warnings, || write_report(&args.folder, args.options));
    let is_silent =
        |written: &Written| written.status == Status::Success && !(has_filter && written.is_empty);
    if !outcome.as_ref().is_ok_and(is_silent) {
        for (position, warning) in warnings.iter().enumerate() {
            // Both weeks meet the same unreadable files.
            if !warnings[..position].contains(warning) {
                warn(warning);
            }
        }
    }
    outcome.map(|written| written.status)
}

/// How the writing of a period went.
struct Written {
    status: Status,
    /// The period had no record.
    is_empty: bool,
}

fn write_report(folder: &Path, mut options: Options) -> Result<Written> {
    refuse_what_is_fixed(&options)?;
    let ending = match options.aggregate.format.get_or_insert(Format::Html) {
        Format::Html => "html",
        Format::Markdown => "md",
        Format::Table => "txt",
        _ => return Err(Stop::Usage("a weekly report's format is html, markdown or table".into())),
    };
    weighbridge_archive::create_private(folder).map_err(|error| Stop::writing(folder.display(), &error))?;

    // Both weeks count back from one moment, so that they meet exactly. An archive has only whole days.
    let now = now_in(options.pair.tz.as_deref())?;
    let is_by_day = weighbridge_archive::names_archive(&options.pair);
    let ago = |span| -> Result<Option<String>> {
        let Some(moment) = bound("--since", Some(span), &now)? else { return Ok(None) };
        let date = now.time_zone().to_datetime(moment).date();
        Ok(Some(if is_by_day { date.to_string() } else { moment.to_string() }))
    };
    let run = format!(".weighbridge-{}-{}", std::process::id(), now.timestamp().as_nanosecond());
    let rows = Transient(folder.join(format!("{run}.ndjson")));
    let draft = Transient(folder.join(format!("{run}.{ending}")));

    options.pair.since = ago("14d")?;
    options.pair.until = ago("7d")?;
    options.output.output = Some(rows.0.clone());
    let status_before = save_rows(&mut options)?;

    options.pair.since = options.pair.until.take();
    options.aggregate.compare = Some(rows.0.clone());
    options.output.output = Some(draft.0.clone());
    let pipe = Pipe::new(&options)?;
    drop(rows);
    let written = write_what_can_be_read(pipe)?;
    let status = written.status.max(status_before);

    let mut report = folder.join(format!("weighbridge-{}.{ending}", now.date()));
    // A part must not replace a report that is already there.
    if status == Status::Incomplete && report.exists() {
        report = folder.join(format!("weighbridge-{}-partial.{ending}", now.date()));
    }
    fs::rename(&draft.0, &report).map_err(|error| Stop::writing(report.display(), &error))?;
    Ok(Written { status, ..written })
}

fn refuse_what_is_fixed(options: &Options) -> Result<()> {
    let has_period = options.pair.since.is_some() || options.pair.until.is_some();
    let has_comparison = options.aggregate.compare.is_some() || options.aggregate.split_at.is_some();
    if has_period || has_comparison || options.output.output.is_some() {
        let rule = "weekly sets its own period and file, so it takes no --since, --until, --compare, --split-at or -o";
        return Err(Stop::Usage(rule.into()));
    }
    Ok(())
}

/// Writes the period as rows for `--compare`, without the options that shape or judge a report.
fn save_rows(options: &mut Options) -> Result<Status> {
    let mut for_rows = options.aggregate.clone();
    if for_rows.by.is_empty() {
        for_rows.by = COMPARED_FIELDS.map(String::from).into();
    }
    for_rows.format = Some(Format::Json);
    for_rows.table = None;
    for_rows.limit = None;
    for_rows.label = None;
    for_rows.fail_if.clear();
    let for_report = replace(&mut options.aggregate, for_rows);

    let mut warnings = Vec::new();
    let outcome = holding_warnings(&mut warnings, || write_what_can_be_read(Pipe::new(options)?));
    let outcome = outcome.map(|written| written.status);
    // That the week before was empty, say, has no bearing on a budget that this week crosses.
    if outcome != Ok(Status::Success) {
        warnings.iter().for_each(|warning| warn(warning));
    }
    options.aggregate = for_report;
    outcome
}

fn write_what_can_be_read(mut pipe: Pipe) -> Result<Written> {
    pipe.show_progress = false;
    let status = pipe.read()?;
    let is_empty = pipe.is_empty();
    Ok(Written { status: status.max(pipe.finish(Status::Success)?), is_empty })
}

/// The path of a file that is written whole and used at once, so that a killed run is unlikely to leave it.
struct Transient(PathBuf);

impl Drop for Transient {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
