//! The notice with which a hook denies a read.

use crate::rule::Length;

const OPENING: &str = "File is ";
const OVER: &str = "over ";
const AFTER_COUNT: &str = " lines (threshold: ";
/// The advice of shunt, of its ports and of our hook has one of these.
const ADVICE: [&str; 2] = ["bulk-read", "offset"];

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
    /// `PreToolUse:Read hook error: File is 900 lines (threshold: 350).`
    ///
    /// A linter can print the same sentence. So it must open the result, after at most the client's words for a
    /// hook on a tool that reads. Where the client adds none, the hook's advice must follow.
    pub fn read(text: &str) -> Option<Denial> {
        let (before, after) = text.split_once(AFTER_COUNT)?;
        let (preamble, count) = before.rsplit_once(OPENING)?;
        let advice = after.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(')')?;
        let preamble = preamble.trim_start_matches("<tool_use_error>").trim_start_matches("Error: ");
        let has_advice = advice.starts_with(". ") && ADVICE.iter().any(|words| advice.contains(words));
        let is_denial = match hooked_tool(preamble) {
            Some("Read") => true,
            // A hook on the shell may be a linter that guards commits.
            Some("Bash" | "PowerShell") => advice.starts_with('.'),
            Some(_) => false,
            None => preamble.is_empty() && has_advice,
        };
        match count.strip_prefix(OVER) {
            _ if !is_denial => None,
            Some(lines) => lines.parse().ok().map(Denial::Over),
            None => count.parse().ok().map(Denial::Exactly),
        }
    }

    /// The sentence that opens a denial. It is worded as shunt's, so that reports count both hooks' denials.
    pub fn notice(self, threshold: u64) -> String {
        match self {
            Denial::Exactly(lines) => format!("{OPENING}{lines}{AFTER_COUNT}{threshold})."),
            Denial::Over(lines) => format!("{OPENING}{OVER}{lines}{AFTER_COUNT}{threshold})."),
        }
    }
}

/// The tool that a hook stopped, if `preamble` opens with a new or an old client's words for that.
fn hooked_tool(preamble: &str) -> Option<&str> {
    match preamble.trim_start_matches("Hook ").strip_prefix("PreToolUse:") {
        Some(rest) => rest.split(' ').next(),
        None => preamble.split_once(" operation blocked by hook").map(|(tool, _)| tool),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_written_notice_reads_back() {
        assert_eq!(Denial::Exactly(900).notice(350), "File is 900 lines (threshold: 350).");
        for denial in [Denial::Exactly(900), Denial::Over(5000)] {
            assert_eq!(
                Denial::read(&format!("PreToolUse:Read hook error: {}", denial.notice(350))),
                Some(denial)
            );
        }
    }

    #[test]
    fn a_denial_is_known_however_the_client_introduces_it() {
        let preambles = [
            "",
            "<tool_use_error>",
            "PreToolUse:Bash hook error: [check-read]: ",
            r"Read operation blocked by hook:\n- ",
        ];
        for preamble in preambles {
            let text = format!("{preamble}File is 900 lines (threshold: 350). Ask bulk-reader.");
            assert_eq!(Denial::read(&text), Some(Denial::Exactly(900)), "{text}");
        }
    }

    #[test]
    fn a_linter_with_the_same_words_is_no_denial() {
        for text in [
            "File is 620 lines (threshold: 500)",
            "File is 620 lines (threshold: 500). Split it.",
            r"Exit code 1\nFile is 620 lines (threshold: 500). Ask bulk-reader.",
            "a.py: File is 620 lines (threshold: 500).",
            "PreToolUse:Write hook error: File is 620 lines (threshold: 500).",
        ] {
            assert_eq!(Denial::read(text), None, "{text}");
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
