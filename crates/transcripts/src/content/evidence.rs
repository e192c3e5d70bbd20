//! What a result's text shows about the file that was read.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};
use weighbridge_json::Counts;
use weighbridge_shunt::Denial;

/// Notices stand within this many bytes, or lines, of a result's ends.
const NOTICE_BYTES: usize = 600;
const NOTICE_LINES: usize = 16;

/// What the agent, or a hook, says in a result about the read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Notice {
    /// Nothing.
    #[default]
    None,
    /// The file's newline count is stated.
    Length(u32),
    /// A hook like shunt's denied the call, giving the file's length or that it is over a length.
    Blocked {
        /// The length that it gives.
        lines: u32,
        /// That is the file's length, and not only a limit that the file is over.
        exact: bool,
    },
    /// The output is cut, by at least this many lines.
    Cut(u32),
    /// There is no such file, or it is a folder.
    Missing,
    /// The file is as it was at the last read, and is not shown again.
    Unchanged,
}

/// The evidence in a result from which a file's length can be worked out.
#[derive(Clone, Copy, Default)]
pub struct ReadEvidence {
    /// What the result says about the read.
    pub notice: Notice,
    /// The number of the last row, if rows are numbered from 1.
    pub last_row: Option<u32>,
    /// The newlines in the output, without any reminder after it.
    pub newlines: u32,
    /// That output ends in a newline.
    pub ends_in_newline: bool,
    /// The call was not allowed to run, so nothing was read.
    pub is_denial: bool,
    /// It is an error that does not say how a command ended.
    pub lacks_status: bool,
}

impl ReadEvidence {
    /// Reads a result's escaped `text`, whose counts are `counts`. For example, `1→a\n2→b` has one newline,
    /// 2 for its last row, and no notice.
    pub fn read(text: &str, counts: &Counts, is_error: bool) -> Self {
        let shown = before_reminder(text).map_or(*counts, Counts::of_escaped);
        ReadEvidence {
            notice: notice(text, is_error).unwrap_or_default(),
            last_row: last_row(text).filter(|row| (1..=counts.newlines + 1).contains(row)),
            newlines: shown.newlines,
            ends_in_newline: shown.ends_in_newline,
            is_denial: super::refusal::is_denial(text, is_error),
            lacks_status: is_error && !super::refusal::tells_of_a_run(text),
        }
    }
}

/// The output without the reminder that Claude Code appended to it, if there is one.
fn before_reminder(text: &str) -> Option<&str> {
    if !text.trim_end_matches("\\n").ends_with("</system-reminder>") {
        return None;
    }
    let output = &text[..text.rfind("<system-reminder>")?];
    Some(output.trim_end_matches("\\n").trim_end_matches('\\'))
}

/// The number that `text` ends with.
fn number_before(text: &str) -> Option<u32> {
    text[text.trim_end_matches(|c: char| c.is_ascii_digit()).len()..].parse().ok()
}

fn notice(text: &str, is_error: bool) -> Option<Notice> {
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
    cut(text)
}

/// The client's mark of a cut: a paragraph that is just `... [12 lines truncated] ...`, or characters.
fn cut(text: &str) -> Option<Notice> {
    const ENDING: &str = " truncated] ...";
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(ENDING));
    FINDER.find_iter(text.as_bytes()).find_map(|at| {
        let after = &text[at + ENDING.len()..];
        let of_lines = text[..at].strip_suffix(" lines");
        let before_unit = of_lines.or_else(|| text[..at].strip_suffix(" characters"))?;
        let count = number_before(before_unit)?;
        let opens_paragraph =
            before_unit.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with(r"\n\n... [");
        let ends_line = after.is_empty() || after.starts_with(r"\n");
        (opens_paragraph && ends_line).then_some(Notice::Cut(if of_lines.is_some() { count } else { 0 }))
    })
}

/// The number of a line such as `   12→text` or `12\ttext`.
fn row_number(line: &str) -> Option<u32> {
    let line = line.trim_start_matches(' ');
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    if !rest.starts_with("\\t") && !rest.starts_with('→') {
        return None;
    }
    line[..line.len() - rest.len()].parse().ok()
}

/// The number of the last row, if the first is row 1. Notices may stand before and after the rows.
fn last_row(text: &str) -> Option<u32> {
    let first = if text.starts_with("<system-reminder>") {
        nearest_row(text, memmem::find_iter(text.as_bytes(), "\\n"))
    } else {
        row_number(text)
    };
    if first != Some(1) {
        return None;
    }
    nearest_row(text, memmem::rfind_iter(text.as_bytes(), "\\n")).or(first)
}

/// The number of the first row that follows one of the first few `newlines`, which are offsets of `\n`.
fn nearest_row(text: &str, newlines: impl Iterator<Item = usize>) -> Option<u32> {
    // In `\\n` the backslash is itself escaped, and there is no newline.
    let is_newline = |at: &usize| {
        let backslashes = text[..*at].bytes().rev().take_while(|&byte| byte == b'\\').count();
        backslashes % 2 == 0
    };
    newlines.filter(is_newline).take(NOTICE_LINES).find_map(|at| row_number(&text[at + 2..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, is_error: bool) -> ReadEvidence {
        ReadEvidence::read(text, &Counts::of_escaped(text), is_error)
    }

    #[test]
    fn rows_count_only_when_numbered_from_one() {
        assert_eq!(read(r"  1→a\n  2→b", false).last_row, Some(2));
        assert_eq!(read(r"2\ta\n3\tb", false).last_row, None);
    }

    #[test]
    fn a_reminder_adds_no_lines() {
        assert_eq!(read(r"a\nb\n\n<system-reminder>\nx\n</system-reminder>", false).newlines, 1);
    }

    #[test]
    fn output_that_only_mentions_a_cut_is_whole() {
        for text in [
            "log: [body truncated] ...",
            r"1\t\n2\t... [12 lines truncated] ...",
            r"a\n\n... [12 lines truncated] ... is the mark",
            r#"mark = \"\\n\\n... [12 lines truncated] ...\""#,
        ] {
            assert_eq!(read(text, false).notice, Notice::None, "{text}");
        }
    }

    #[test]
    fn notices_tell_of_cut_output_and_missing_files() {
        assert_eq!(read(r"a\n\n... [12 lines truncated] ...", false).notice, Notice::Cut(12));
        assert_eq!(read(r"a\n\n... [90 characters truncated] ...\n\nb", false).notice, Notice::Cut(0));
        assert_eq!(read("ENOENT", true).notice, Notice::Missing);
        assert_eq!(read("ENOENT", false).notice, Notice::None);
    }
}
