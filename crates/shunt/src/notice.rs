//! The notice with which a hook denies a read.

use crate::rule::Length;

const OPENING: &str = "File is ";
const OPENING_OVER: &str = "File is over";
const AFTER_COUNT: &str = " lines (threshold: ";

/// What a denial says about the file's length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Denial {
    /// The file has exactly this many newlines.
    Exactly(u32),
    /// The file has more newlines than this. The hook stopped counting.
    Over(u32),
}

impl Denial {
    /// The denial of a file of this length.
    pub fn of(length: Length) -> Denial {
        let lines = u32::try_from(length.min).unwrap_or(u32::MAX);
        if length.min == length.max { Denial::Exactly(lines) } else { Denial::Over(lines.saturating_sub(1)) }
    }

    /// Reads a denial from the start of a failed call's result, such as
    /// `hook error: File is 900 lines (threshold: 350).`
    pub fn read(text: &str) -> Option<Denial> {
        let (before, _) = text.split_once(AFTER_COUNT)?;
        if !text.contains(OPENING) {
            return None;
        }
        let digits_start = before.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        let lines = before[digits_start..].parse().ok()?;
        Some(if before.contains(OPENING_OVER) { Denial::Over(lines) } else { Denial::Exactly(lines) })
    }

    /// The sentence that opens a denial. It is worded as shunt's, so that reports count both hooks' denials.
    pub fn notice(self, threshold: u64) -> String {
        match self {
            Denial::Exactly(lines) => format!("{OPENING}{lines}{AFTER_COUNT}{threshold})."),
            Denial::Over(lines) => format!("{OPENING_OVER} {lines}{AFTER_COUNT}{threshold})."),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_written_notice_reads_back() {
        assert_eq!(Denial::Exactly(900).notice(350), "File is 900 lines (threshold: 350).");
        for denial in [Denial::Exactly(900), Denial::Over(5000)] {
            assert_eq!(Denial::read(&format!("hook error: {}", denial.notice(350))), Some(denial));
        }
    }

    #[test]
    fn other_errors_are_not_denials() {
        assert_eq!(Denial::read("File is missing"), None);
        assert_eq!(Denial::read("Function has 90 lines (threshold: 50)"), None);
    }

    #[test]
    fn an_unfinished_count_is_a_lower_bound() {
        assert_eq!(Denial::of(Length::at_least(400)), Denial::Over(399));
    }
}
