//! What a window's calls show about files: their length, and whether they were edited after a read.

use foldhash::HashMap;
use weighbridge_record::paths;
use weighbridge_transcripts::{FileUse, Key, Notice, Outcome, View};

use crate::EntryId;

/// Read shows this many rows at most when it is given no limit.
const DEFAULT_ROWS: u32 = 2000;
/// The lines that a notice of cut output takes, with the blank ones around it.
const CUT_NOTICE_LINES: u32 = 6;

/// Bounds on a file's newline count.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Length {
    /// The file has at least this many newlines.
    pub min: Option<u32>,
    /// The file has at most this many newlines.
    pub max: Option<u32>,
    /// The file does not exist.
    pub missing: bool,
}

impl Length {
    fn exactly(lines: u32) -> Self {
        Length::between(lines, lines)
    }

    fn between(min: u32, max: u32) -> Self {
        Length { min: Some(min), max: Some(max), missing: false }
    }

    fn at_least(lines: u32) -> Self {
        Length { min: Some(lines), ..Length::default() }
    }

    /// The newline count, if the bounds meet.
    pub fn exact(&self) -> Option<u32> {
        self.min.filter(|_| self.min == self.max)
    }

    /// What this one result shows.
    ///
    /// `head -50 a.rs` that prints 50 lines shows only a lower bound. If it prints 20, it reached the file's
    /// end, and the file has 19 or 20 newlines: Bash's output loses its last one.
    pub(super) fn shown_by(file: &FileUse, outcome: &Outcome) -> Length {
        let &FileUse::Read { view, .. } = file else { return Length::default() };
        match outcome.shown.notice {
            Notice::Blocked { lines, exact: true } => Length::exactly(lines),
            Notice::Blocked { lines, exact: false } => Length::at_least(lines.saturating_add(1)),
            _ if view == View::Unrelated => Length::default(),
            // Another part of the command may have been the one to miss its file.
            Notice::Missing if view == View::Among => Length::default(),
            Notice::Missing => Length { missing: true, ..Length::default() },
            _ if outcome.is_error => Length::default(),
            _ if matches!(view, View::Rows | View::BoundedRows) => Length::of_numbered_rows(view, outcome),
            _ => Length::of_command_output(view, outcome),
        }
    }

    /// Read numbers its rows, and shows one more than the file has newlines.
    fn of_numbered_rows(view: View, outcome: &Outcome) -> Length {
        let shown = &outcome.shown;
        if let Notice::Length(lines) = shown.notice {
            return Length::exactly(lines);
        }
        let Some(row) = shown.last_row else { return Length::default() };
        let reached_end = view == View::Rows && row != DEFAULT_ROWS && shown.notice == Notice::None;
        if reached_end { Length::exactly(row - 1) } else { Length::at_least(row - 1) }
    }

    fn of_command_output(view: View, outcome: &Outcome) -> Length {
        let shown = &outcome.shown;
        if let Notice::Cut(lines_cut) = shown.notice {
            if view == View::Among {
                return Length::default();
            }
            let uncut = shown.newlines.saturating_add(lines_cut);
            return Length::at_least(uncut.saturating_sub(CUT_NOTICE_LINES));
        }
        // Bash's output loses its last newline, so a file may have one more than its output shows.
        let most = shown.newlines + u32::from(!shown.ends_in_newline);
        match view {
            View::Among => Length { max: Some(most), ..Length::default() },
            View::End(lines_asked) if most >= lines_asked => Length::at_least(shown.newlines),
            View::Part => Length::at_least(shown.newlines),
            _ => Length::between(shown.newlines, most),
        }
    }

    /// Whether one file could fit both these bounds, which must both be known, and `other`.
    fn agrees_with(&self, other: &Length) -> bool {
        let is_too_long = other.max.is_some() && self.min > other.max;
        let is_too_short = self.max < other.min;
        !is_too_long && !is_too_short && !other.missing
    }
}

/// A file's length when it was last seen. Both bounds are known.
#[derive(Clone, Copy)]
struct KnownLength {
    length: Length,
    /// How many commands had run by then.
    commands: u64,
}

#[derive(Default)]
struct File {
    unedited_reads: Vec<EntryId>,
    known: Option<KnownLength>,
}

/// The files that one window's calls have read or edited.
#[derive(Default)]
pub struct Files {
    files: HashMap<Key, File>,
    /// How many commands have run. Any of them could have changed any file.
    commands: u64,
}

impl Files {
    fn file(&mut self, path: &str, folder: &str) -> &mut File {
        let key = Key::of(&paths::identity(path, folder));
        self.files.entry(key).or_default()
    }

    /// Notes a call, and returns the reads whose file it edits.
    pub fn called(&mut self, file: &FileUse, entry: EntryId, folder: &str) -> Vec<EntryId> {
        let mut edited_reads = Vec::new();
        for path in file.edited() {
            if let Some(edited) = self.files.remove(&Key::of(&paths::identity(path, folder))) {
                edited_reads.extend(edited.unedited_reads);
            }
        }
        match file {
            FileUse::None | FileUse::Edit(_) => {}
            FileUse::Shell(_) => self.commands += 1,
            FileUse::Read { path, .. } => self.file(path, folder).unedited_reads.push(entry),
        }
        edited_reads
    }

    /// The file's length by this result, or by an earlier one if nothing since could have changed it.
    pub fn answered(&mut self, file: &FileUse, outcome: &Outcome, folder: &str) -> Length {
        let shown = Length::shown_by(file, outcome);
        let FileUse::Read { path, view, .. } = file else { return shown };
        let commands = self.commands;
        if matches!(view, View::Among | View::Unrelated) {
            // The call may have done more than read.
            self.commands += 1;
        }
        let file = self.file(path, folder);
        let mut length = shown;
        if shown.exact().is_none()
            && let Some(known) = file.known
        {
            let is_unchanged = known.commands == commands || outcome.shown.notice == Notice::Unchanged;
            if is_unchanged && known.length.agrees_with(&shown) {
                length = known.length;
            }
        }
        let is_bounded = length.min.is_some() && length.max.is_some();
        file.known = is_bounded.then_some(KnownLength { length, commands });
        length
    }

    /// Forgets the reads that have left the window, and the files that have no other.
    pub fn forget_reads(&mut self, mut is_gone: impl FnMut(EntryId) -> bool) {
        self.files.retain(|_, file| {
            file.unedited_reads.retain(|&read| !is_gone(read));
            !file.unedited_reads.is_empty()
        });
    }
}

#[cfg(test)]
mod tests {
    use weighbridge_transcripts::Body;

    use super::*;

    /// A result of `lines` lines, with no newline after the last.
    fn length(view: View, lines: u32, notice: Notice) -> Length {
        let mut outcome = Outcome {
            no_command_ran: false,
            call_id: String::new(),
            is_error: false,
            body: Body::default(),
            shown: Default::default(),
            loads: Default::default(),
        };
        outcome.shown.notice = notice;
        outcome.shown.newlines = lines - 1;
        outcome.shown.last_row = Some(lines);
        Length::shown_by(&FileUse::Read { path: "a.rs".into(), view, edited: Box::default() }, &outcome)
    }

    #[test]
    fn rows_give_the_length_only_if_they_reach_the_end() {
        assert_eq!(length(View::Rows, 41, Notice::None), Length::exactly(40));
        assert_eq!(length(View::BoundedRows, 41, Notice::None), Length::at_least(40));
        assert_eq!(length(View::Rows, 2000, Notice::None), Length::at_least(1999));
        assert_eq!(length(View::BoundedRows, 41, Notice::Length(900)), Length::exactly(900));
    }

    #[test]
    fn head_bounds_a_file_above_only_if_it_ran_out() {
        assert_eq!(length(View::End(50), 20, Notice::None), Length::between(19, 20));
        assert_eq!(length(View::End(50), 50, Notice::None), Length::at_least(49));
    }

    #[test]
    fn cut_lines_count_and_their_notice_does_not() {
        assert_eq!(length(View::Whole, 101, Notice::Cut(300)), Length::at_least(394));
    }

    #[test]
    fn mixed_output_gives_an_upper_bound_at_most() {
        assert_eq!(length(View::Among, 20, Notice::None), Length { max: Some(20), ..Length::default() });
        assert_eq!(length(View::Among, 20, Notice::Cut(5)), Length::default());
        assert!(!length(View::Among, 1, Notice::Missing).missing);
        assert!(length(View::Whole, 1, Notice::Missing).missing);
    }

    #[test]
    fn a_hooks_denial_gives_the_length_that_it_states() {
        let denied = |exact| length(View::Unrelated, 1, Notice::Blocked { lines: 350, exact });
        assert_eq!(denied(true), Length::exactly(350));
        assert_eq!(denied(false), Length::at_least(351));
    }
}
