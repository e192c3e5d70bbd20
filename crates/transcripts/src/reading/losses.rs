//! What could not be read, summed up once.

use std::io;
use std::path::Path;

use weighbridge_cli::input::display_name;
use weighbridge_cli::run::{Status, warn};
use weighbridge_cli::text::plural;
use weighbridge_json::{Error, MAX_DEPTH};

use super::formats::{has_transcript_name, titles};
use super::line::Holds;
use super::read::{Batch, Damage, MAX_DOCUMENT, MAX_LINE};
use super::settings::Settings;
use crate::source::{Access, Source};

/// What is known of the source being read.
struct Current {
    number: usize,
    name: String,
    is_named: bool,
    is_usual: bool,
    content: Holds,
    lines: u64,
    damaged: u64,
    first_damage: Option<(u64, Damage)>,
}

#[derive(Default)]
pub struct Losses {
    strict: bool,
    quiet: bool,
    folders: Vec<String>,
    current: Option<Current>,
    pub any_found: bool,
    failed: bool,
    lines: u64,
    files: u64,
    first: Option<String>,
}

impl Damage {
    fn describe(self) -> String {
        match self {
            Damage::Json(Error::Cut) => "cut short".into(),
            Damage::Json(Error::Syntax) => "not valid JSON".into(),
            Damage::Json(Error::TooDeep) => format!("nested deeper than the limit of {MAX_DEPTH} levels"),
            Damage::LongLine => format!("longer than the limit of {} MiB", MAX_LINE >> 20),
            Damage::LongDocument => format!("a document larger than the limit of {} MiB", MAX_DOCUMENT >> 20),
        }
    }
}

impl Losses {
    pub fn new(settings: &Settings) -> Self {
        Losses { strict: settings.strict, quiet: settings.quiet, ..Losses::default() }
    }

    pub fn looked_in(&mut self, folder: &Path) {
        self.folders.push(folder.display().to_string());
    }

    pub fn nothing_found(&self) -> String {
        format!("no transcripts in {}; name a folder, or try --demo", self.folders.join(", "))
    }

    pub fn unreadable(&mut self, path: &Path, error: &io::Error) {
        self.failed = true;
        warn(&format!("{}: {error}", display_name(path)));
    }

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
        let current = self.current.get_or_insert_with(|| Current {
            number: batch.source,
            name: display_name(&source.path),
            is_named: source.is_named,
            is_usual: has_transcript_name(&source.path) || source.access == Access::Stream,
            content: Holds::Nothing,
            lines: 0,
            damaged: 0,
            first_damage: None,
        });
        current.first_damage =
            current.first_damage.or(batch.first_damage.map(|(line, why)| (current.lines + line, why)));
        current.content = current.content.max(batch.content);
        (current.lines, current.damaged) =
            (current.lines + batch.line_count, current.damaged + batch.damaged);
    }

    fn close_source(&mut self) {
        let Some(current) = self.current.take() else { return };
        let is_transcript = current.content == Holds::Transcript;
        self.any_found |= is_transcript || current.is_named;
        let damage =
            current.first_damage.map(|(line, damage)| format!("line {}: {}", line.max(1), damage.describe()));
        let is_unknown = current.is_named && (current.content != Holds::Nothing || damage.is_some())
            || current.is_usual && current.content == Holds::ForeignUsage;
        if is_unknown && !is_transcript {
            self.failed = true;
            let detail = damage.map_or(String::new(), |damage| format!(" ({damage})"));
            warn(&format!("{}: not a transcript of any known format: {}{detail}", current.name, titles()));
        } else if let Some(damage) = damage.filter(|_| is_transcript || current.is_usual) {
            (self.lines, self.files) = (self.lines + current.damaged, self.files + 1);
            self.first.get_or_insert(format!("{}, {damage}", current.name));
        }
    }

    pub fn report(mut self) -> Status {
        self.close_source();
        if !self.any_found && !self.folders.is_empty() && !self.quiet {
            warn(&self.nothing_found());
        }
        if let Some(first) = self.first.as_ref().filter(|_| self.strict || !self.quiet) {
            let (lines, files) = (plural(self.lines, "damaged line"), plural(self.files, "file"));
            warn(&format!("skipped {lines} in {files}, keeping any whole record on them; first: {first}"));
        }
        if self.failed || self.strict && self.lines > 0 { Status::Incomplete } else { Status::Success }
    }
}
