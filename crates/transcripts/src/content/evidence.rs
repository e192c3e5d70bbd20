//! What a result's text shows about the file that was read.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};
use weighbridge_json::Counts;
use weighbridge_shunt::Denial;

/// Notices stand within this many bytes, or lines, of a result's ends.
const NOTICE_BYTES: usize = 600;
const NOTICE_LINES: usize = 16;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Notice {
    #[default]
    None,
    /// The file's newline count is stated.
    Length(u32),
    /// A hook like shunt's denied the call, giving the file's length or that it is over a length.
    Blocked {
        lines: u32,
        exact: bool,
    },
    /// The output is cut, by at least this many lines.
    Cut(u32),
    Missing,
    Unchanged,
}

#[derive(Clone, Copy, Default)]
pub struct Shown {
    pub notice: Notice,
    /// The number of the last row, if rows are numbered from 1.
    pub last_row: Option<u32>,
    pub newlines: u32,
    pub ends_in_newline: bool,
}

impl Shown {
    /// `text` is escaped.
    pub fn read(text: &str, counts: &Counts, is_error: bool) -> Self {
        // Claude Code appends reminders, which are not the file's.
        let reminder = Some(text).filter(|text| text.trim_end_matches("\\n").ends_with("</system-reminder>"));
        let output =
            reminder.and_then(|text| text.rsplit_once("<system-reminder>")).map(|(output, _)| output);
        let shown = output.map_or(*counts, |output| Counts::of_escaped(without_last_newlines(output)));
        Shown {
            notice: notice(text, is_error).unwrap_or_default(),
            last_row: last_row(text).filter(|row| (1..=counts.newlines + 1).contains(row)),
            newlines: shown.newlines,
            ends_in_newline: shown.ends_in_newline,
        }
    }
}

fn without_last_newlines(text: &str) -> &str {
    text.trim_end_matches("\\n").trim_end_matches('\\')
}

fn number_before(text: &str) -> Option<u32> {
    text[text.trim_end_matches(|c: char| c.is_ascii_digit()).len()..].parse().ok()
}

fn notice(text: &str, is_error: bool) -> Option<Notice> {
    static TRUNCATED: LazyLock<Finder> = LazyLock::new(|| Finder::new(" truncated] ..."));
    let head = &text[..text.floor_char_boundary(NOTICE_BYTES)];
    if is_error {
        match Denial::read(head) {
            Some(Denial::Exactly(lines)) => return Some(Notice::Blocked { lines, exact: true }),
            Some(Denial::Over(lines)) => return Some(Notice::Blocked { lines, exact: false }),
            None => {}
        }
        let missing = ["does not exist", "No such file", "EISDIR", "Is a directory", "ENOENT"];
        return missing.iter().any(|words| head.contains(words)).then_some(Notice::Missing);
    }
    let opening = head.trim_start_matches("<system-reminder>").trim_start_matches("\\n");
    if let Some(rest) = opening.strip_prefix("[Truncated: PARTIAL view") {
        let total = rest.split_once(" total").and_then(|(before, _)| number_before(before));
        return Some(total.map_or(Notice::Cut(0), |total| Notice::Length(total.saturating_sub(1))));
    }
    for (words, notice) in [
        ("Warning: the file exists but the contents are empty", Notice::Length(0)),
        ("File unchanged since last read", Notice::Unchanged),
        ("<persisted-output>", Notice::Cut(0)),
    ] {
        if opening.starts_with(words) {
            return Some(notice);
        }
    }
    let before = &text[..TRUNCATED.find(text.as_bytes())?];
    Some(Notice::Cut(before.strip_suffix(" lines").and_then(number_before).unwrap_or(0)))
}

/// The number of a line such as `   12→text` or `12\ttext`.
fn row_number(line: &str) -> Option<u32> {
    let line = line.trim_start_matches(' ');
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    (rest.starts_with("\\t") || rest.starts_with('→'))
        .then(|| line[..line.len() - rest.len()].parse().ok())?
}

fn last_row(text: &str) -> Option<u32> {
    let starts_line =
        |at: &usize| text[..*at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 0;
    let row_after = |at: usize| row_number(&text[at + 2..]);
    let first = match text.starts_with("<system-reminder>") {
        true => memmem::find_iter(text.as_bytes(), "\\n")
            .filter(starts_line)
            .take(NOTICE_LINES)
            .find_map(row_after),
        false => row_number(text),
    };
    first.filter(|&row| row == 1)?;
    memmem::rfind_iter(text.as_bytes(), "\\n")
        .filter(starts_line)
        .take(NOTICE_LINES)
        .find_map(row_after)
        .or(first)
}
