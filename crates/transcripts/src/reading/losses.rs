//! What could not be read, summed up once.

use std::io;
use std::path::Path;

use weighbridge_cli::input::display_name;
use weighbridge_cli::run::{Status, warn};
use weighbridge_cli::text::plural;
use weighbridge_json::{Error, MAX_DEPTH};

use super::elsewhere;
use super::formats::{has_transcript_name, titles};
use super::line::FormatMatch;
use super::read::{Batch, Damage, DamagedLine, MAX_DOCUMENT, MAX_LINE};
use super::settings::{Input, Settings};
use crate::agent::MAX_PARTS;
use crate::source::{Access, Source};

/// What is known of the source being read.
struct SourceTally {
    number: usize,
    name: String,
    is_named: bool,
    /// It has a transcript's name, or is a stream, so damage in it is worth a report.
    is_expected: bool,
    format: FormatMatch,
    lines: u64,
    damaged: u64,
    first_damage: Option<DamagedLine>,
}

/// Collects what went wrong in a run, for one summary at its end.
#[derive(Default)]
pub struct Losses {
    strict: bool,
    quiet: bool,
    folders: Vec<String>,
    /// The one agent whose default folders those are.
    only_agent: Option<String>,
    current: Option<SourceTally>,
    /// There was a transcript, even if it was too old to be read.
    pub any_found: bool,
    failed: bool,
    damaged_lines: u64,
    damaged_files: u64,
    undated_files: u64,
    first_undated: Option<String>,
    files_missing_usage: u64,
    first_missing_usage: Option<String>,
    first_damage: Option<String>,
}

impl Damage {
    fn describe(self) -> String {
        match self {
            Damage::Json(Error::Cut) => "cut short".into(),
            Damage::Json(Error::Syntax) => "not valid JSON".into(),
            Damage::Json(Error::TooDeep) => format!("nested deeper than the limit of {MAX_DEPTH} levels"),
            Damage::Json(Error::TooMany) => format!("more than the limit of {MAX_PARTS} blocks"),
            Damage::LongLine => format!("longer than the limit of {} MiB", MAX_LINE >> 20),
            Damage::LongDocument => format!("a document larger than the limit of {} MiB", MAX_DOCUMENT >> 20),
        }
    }
}

impl Losses {
    /// Starts with nothing lost.
    pub fn new(settings: &Settings) -> Self {
        let only_agent = match settings.input {
            Input::DefaultFolders(agent) => agent.map(String::from),
            _ => None,
        };
        Losses { strict: settings.strict, quiet: settings.quiet, only_agent, ..Losses::default() }
    }

    /// Remembers a folder, to name it if nothing is found.
    pub fn looked_in(&mut self, folder: &Path) {
        self.folders.push(folder.display().to_string());
    }

    /// The message for a search that found no transcript.
    pub fn nothing_found(&self) -> String {
        let hint = self.only_agent.as_deref().and_then(elsewhere::hint);
        let next_step = hint.as_deref().unwrap_or("name a folder, or try --demo");
        format!("no transcripts in {}; {next_step}", self.folders.join(", "))
    }

    /// Reports at once a file or folder that cannot be read, and makes the run incomplete.
    pub fn unreadable(&mut self, path: &Path, error: &io::Error) {
        self.failed = true;
        warn(&format!("{}: {error}", display_name(path)));
    }

    /// Counts a source whose lines had to be dated from outside it.
    pub fn undated(&mut self, source: &Source) {
        self.undated_files += 1;
        self.first_undated.get_or_insert_with(|| display_name(&source.path));
    }

    /// Counts a source that has responses with no usage.
    pub fn missing_usage(&mut self, source: &Source) {
        self.files_missing_usage += 1;
        self.first_missing_usage.get_or_insert_with(|| display_name(&source.path));
    }

    /// Counts the next batch. Batches must come in order.
    pub fn note(&mut self, source: &Source, batch: &Batch) {
        if self.current.as_ref().is_some_and(|current| current.number != batch.source) {
            self.close_source();
        }
        // Claude Code deletes old transcripts as it runs.
        if let Some(error) =
            batch.error.as_ref().filter(|error| source.is_named || error.kind() != io::ErrorKind::NotFound)
        {
            self.unreadable(&source.path, error);
        }
        let current = self.current.get_or_insert_with(|| SourceTally {
            number: batch.source,
            name: match &source.access {
                Access::Rows(rows) => format!("{}, session {}", display_name(&source.path), rows.session.id),
                _ => display_name(&source.path),
            },
            is_named: source.is_named,
            is_expected: has_transcript_name(&source.path) || source.access == Access::Stream,
            format: FormatMatch::Nothing,
            lines: 0,
            damaged: 0,
            first_damage: None,
        });
        if current.first_damage.is_none()
            && let Some(first) = batch.first_damage
        {
            current.first_damage = Some(DamagedLine { number: current.lines + first.number, ..first });
        }
        current.format = current.format.max(batch.format);
        current.lines += batch.line_count;
        current.damaged += batch.damaged;
    }

    fn close_source(&mut self) {
        let Some(current) = self.current.take() else { return };
        let is_transcript = current.format == FormatMatch::Transcript;
        self.any_found |= is_transcript || current.is_named;
        let damage = current
            .first_damage
            .map(|line| format!("line {}: {}", line.number.max(1), line.damage.describe()));
        let is_unknown_format = match current.format {
            FormatMatch::Transcript => false,
            FormatMatch::ForeignUsage => current.is_named || current.is_expected,
            FormatMatch::Foreign => current.is_named,
            FormatMatch::Nothing => current.is_named && damage.is_some(),
        };
        if is_unknown_format {
            self.failed = true;
            let detail = damage.map_or(String::new(), |damage| format!(" ({damage})"));
            warn(&format!("{}: not a transcript of any known format: {}{detail}", current.name, titles()));
        } else if let Some(damage) = damage
            && (is_transcript || current.is_expected)
        {
            self.damaged_lines += current.damaged;
            self.damaged_files += 1;
            self.first_damage.get_or_insert(format!("{}, {damage}", current.name));
        }
    }

    /// Prints the summary on stderr, and says whether the run is complete.
    pub fn report(mut self) -> Status {
        self.close_source();
        if !self.any_found && !self.folders.is_empty() && !self.quiet {
            warn(&self.nothing_found());
        }
        if let Some(first) = self.first_undated.as_ref().filter(|_| !self.quiet) {
            let logs = plural(self.undated_files, "log");
            warn(&format!(
                "no dates in {logs}: used the file's modification time, or the present for a pipe; first: {first}"
            ));
        }
        if let Some(first) = self.first_missing_usage.as_ref().filter(|_| !self.quiet) {
            let logs = plural(self.files_missing_usage, "log");
            warn(&format!(
                "responses with no usage in {logs}: their cost is unknown, and in no total; first: {first}"
            ));
        }
        if let Some(first) = &self.first_damage
            && (self.strict || !self.quiet)
        {
            let lines = plural(self.damaged_lines, "damaged line");
            let files = plural(self.damaged_files, "file");
            warn(&format!("skipped {lines} in {files}, keeping any whole record on them; first: {first}"));
        }
        if self.failed || (self.strict && self.damaged_lines > 0) {
            Status::Incomplete
        } else {
            Status::Success
        }
    }
}
