//! Which calls shunt blocks. The replay and the live hook differ only in where a file's length comes from.

use weighbridge_record::{ReadShape, Reason, Record, Verdict, Word};

use crate::claims;
use crate::command::shape_of_call;

/// The only agent that shunt runs in, as the `agent` field names it.
pub const AGENT: &str = "claude";
/// The environment variable that sets the threshold.
const THRESHOLD_VARIABLE: &str = "SHUNT_MIN_LINES";

/// A tool that shunt has a hook on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HookedTool {
    /// Claude Code's `Read`.
    Read,
    /// Claude Code's `Bash`.
    Bash,
}

impl HookedTool {
    /// The hooked tool with this name, if there is one.
    pub fn named(tool: &str) -> Option<HookedTool> {
        match tool {
            "Read" => Some(HookedTool::Read),
            "Bash" => Some(HookedTool::Bash),
            _ => None,
        }
    }
}

/// The threshold that shunt would use here: `SHUNT_MIN_LINES`, or its default.
pub fn threshold_from_environment() -> u64 {
    parse_threshold(&std::env::var(THRESHOLD_VARIABLE).unwrap_or_default())
}

/// Like shunt, this ignores a value that is not all digits.
fn parse_threshold(value: &str) -> u64 {
    if value.is_empty() || !value.bytes().all(|byte| byte.is_ascii_digit()) {
        return claims::MIN_LINES;
    }
    value.parse().unwrap_or(u32::MAX).into()
}

/// What is known of a file's length, as bounds on its count of newlines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Length {
    /// The file has at least this many.
    pub min: u64,
    /// The file has at most this many.
    pub max: u64,
}

/// What shunt would do with a call, and why.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ruling {
    /// What it would do.
    pub verdict: Verdict,
    /// Why.
    pub reason: Reason,
}

impl Length {
    /// The length of a file that was counted to its end.
    pub fn exactly(newlines: u64) -> Length {
        Length { min: newlines, max: newlines }
    }

    /// The length of a file that was counted only in part.
    pub fn at_least(newlines: u64) -> Length {
        Length { min: newlines, max: u64::MAX }
    }

    /// The length of the file that the hooks would have counted for this call, or why they would count none.
    pub fn of_call(record: &Record) -> Result<Length, Reason> {
        if record.agent.as_deref().is_some_and(|agent| agent != AGENT) {
            return Err(Reason::OtherAgent);
        }
        let tool = record.tool.as_deref().unwrap_or_default();
        if HookedTool::named(tool).is_none() {
            return Err(Reason::OtherTool);
        }
        let is_classified = record.read_shape.is_some() || record.family.is_some();
        let shape = if is_classified {
            record.read_shape.as_ref().and_then(Word::known)
        } else {
            record.parsed_input().and_then(|input| shape_of_call(tool, &input))
        };
        match shape.ok_or(Reason::NotARead)? {
            ReadShape::WholeFile if record.file_missing == Some(true) => Err(Reason::NoFile),
            ReadShape::WholeFile => Ok(Length {
                min: record.file_lines.or(record.file_lines_min).unwrap_or(0),
                max: record.file_lines.or(record.file_lines_max).unwrap_or(u64::MAX),
            }),
            ReadShape::Bounded => Err(Reason::Bounded),
            ReadShape::Piped => Err(Reason::Piped),
            ReadShape::Redirected => Err(Reason::Redirected),
            ReadShape::NoFile => Err(Reason::NoFile),
        }
    }

    /// The ruling on a whole read of a file of this length. At a threshold of 350, a file of 350 newlines
    /// passes, one of 351 is blocked, and one known only to have at least 100 is unknown.
    pub fn judge(self, threshold: u64) -> Ruling {
        if self.min > threshold {
            Ruling { verdict: Verdict::Block, reason: Reason::LongFile }
        } else if self.max <= threshold {
            Ruling { verdict: Verdict::Pass, reason: Reason::ShortFile }
        } else {
            Ruling { verdict: Verdict::Unknown, reason: Reason::LengthNotShown }
        }
    }

    /// Whether a whole read of a file of this length is sure to be blocked.
    pub fn is_blocked(self, threshold: u64) -> bool {
        self.judge(threshold).verdict == Verdict::Block
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_known_to_be_over_the_threshold_is_blocked() {
        assert_eq!(Length::exactly(350).judge(350).verdict, Verdict::Pass);
        assert_eq!(Length::at_least(350).judge(350).verdict, Verdict::Unknown);
        assert_eq!(Length::at_least(351).judge(350).verdict, Verdict::Block);
    }

    #[test]
    fn a_threshold_that_is_not_all_digits_is_ignored() {
        assert_eq!(parse_threshold("05"), 5);
        assert_eq!(parse_threshold("99999999999"), u64::from(u32::MAX));
        for value in ["", "+5", " 5", "5.0"] {
            assert_eq!(parse_threshold(value), claims::MIN_LINES);
        }
    }
}
