//! What a window's calls show about files: their length, and whether they were edited after a read.

use foldhash::HashMap;
use weighbridge_transcripts::{FileUse, Key, Notice, Outcome, View};

use crate::EntryId;

/// Read shows this many rows at most when it is given no limit.
const DEFAULT_ROWS: u32 = 2000;

/// Bounds on a file's newline count.
#[derive(Clone, Copy, Default)]
pub struct Length {
    pub min: Option<u32>,
    pub max: Option<u32>,
    pub missing: bool,
}

impl Length {
    fn exactly(lines: u32) -> Self {
        Length { min: Some(lines), max: Some(lines), missing: false }
    }

    fn at_least(lines: u32) -> Self {
        Length { min: Some(lines), ..Length::default() }
    }

    pub fn exact(&self) -> Option<u32> {
        self.min.filter(|_| self.min == self.max)
    }

    /// What this one result shows.
    pub fn shown_by(file: &FileUse, outcome: &Outcome) -> Length {
        let (&FileUse::Read(_, view), shown) = (file, &outcome.shown) else { return Length::default() };
        // Bash's output loses its last newline, so a file may have one more than its output shows.
        let most = shown.newlines + u32::from(!shown.ends_in_newline);
        match (shown.notice, view) {
            (Notice::Blocked { lines, exact: true }, _) => Length::exactly(lines),
            (Notice::Blocked { lines, .. }, _) => Length::at_least(lines.saturating_add(1)),
            (_, View::Unrelated) | (Notice::Missing, View::Among) => Length::default(),
            (Notice::Missing, _) => Length { missing: true, ..Length::default() },
            _ if outcome.is_error => Length::default(),
            (Notice::Length(lines), View::Rows | View::BoundedRows) => Length::exactly(lines),
            (_, View::Rows | View::BoundedRows) => shown.last_row.map_or_else(Length::default, |row| {
                let whole = view == View::Rows && row != DEFAULT_ROWS && shown.notice == Notice::None;
                if whole { Length::exactly(row - 1) } else { Length::at_least(row - 1) }
            }),
            (Notice::Cut(_), View::Among) => Length::default(),
            // The notice and its blank lines are not the file's.
            (Notice::Cut(lines), _) => {
                Length::at_least(shown.newlines.saturating_add(lines).saturating_sub(6))
            }
            (_, View::Among) => Length { max: Some(most), ..Length::default() },
            (_, View::End(lines)) if most >= lines => Length::at_least(shown.newlines),
            (_, View::Part) => Length::at_least(shown.newlines),
            _ => Length { min: Some(shown.newlines), max: Some(most), missing: false },
        }
    }
}

#[derive(Default)]
struct File {
    unedited_reads: Vec<EntryId>,
    /// Its length when last seen, and how many commands had run by then.
    length: Option<(Length, u64)>,
}

#[derive(Default)]
pub struct Files {
    files: HashMap<Key, File>,
    commands: u64,
}

impl Files {
    fn file(&mut self, path: &str, folder: &str) -> &mut File {
        let key = match path.starts_with('/') || path.contains(":\\") {
            true => Key::of(path),
            false => Key::of(&format!("{}/{}", folder.trim_end_matches('/'), path.trim_start_matches("./"))),
        };
        self.files.entry(key).or_default()
    }

    /// Notes a call, and returns the reads whose file it edits.
    pub fn called(&mut self, file: &FileUse, entry: EntryId, folder: &str) -> Vec<EntryId> {
        match file {
            FileUse::None => {}
            FileUse::Shell => self.commands += 1,
            FileUse::Read(path, _) => self.file(path, folder).unedited_reads.push(entry),
            FileUse::Edit(path) => return std::mem::take(self.file(path, folder)).unedited_reads,
        }
        Vec::new()
    }

    /// The file's length by this result, or by an earlier one if nothing since could have changed it.
    pub fn answered(&mut self, file: &FileUse, outcome: &Outcome, folder: &str) -> Length {
        let shown = Length::shown_by(file, outcome);
        let FileUse::Read(path, view) = file else { return shown };
        let commands = self.commands;
        self.commands += u64::from(matches!(view, View::Among | View::Unrelated));
        let file = self.file(path, folder);
        let still_holds = |(known, at): &(Length, u64)| {
            let agrees = known.min <= shown.max.or(known.min) && known.max >= shown.min;
            (*at == commands || outcome.shown.notice == Notice::Unchanged) && agrees && !shown.missing
        };
        let length = file
            .length
            .filter(|_| shown.exact().is_none())
            .filter(still_holds)
            .map_or(shown, |(known, _)| known);
        file.length = (length.min.is_some() && length.max.is_some()).then_some((length, commands));
        length
    }

    pub fn forget_reads(&mut self, mut is_gone: impl FnMut(EntryId) -> bool) {
        self.files.retain(|_, file| {
            file.unedited_reads.retain(|&read| !is_gone(read));
            !file.unedited_reads.is_empty()
        });
    }
}
