//! What a parent's transcript says of a subagent's work. It is all there is when the subagent's own is absent.

use compact_str::CompactString;

/// A subagent's figures, from its call's result or from the notice that it has finished. What is not given is
/// empty or zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SubagentReport {
    /// The subagent's id.
    pub id: CompactString,
    /// The model that it ran on.
    pub model: CompactString,
    /// The prompt and output of its last request. The agent calls this a total, but it is not one.
    pub last_request_tokens: u64,
    /// The output of its last request.
    pub last_output: u64,
    /// How many calls it made.
    pub calls: u64,
}

impl SubagentReport {
    /// Reads the notice that Claude Code injects when a subagent ends in the background.
    pub(crate) fn of_notice(text: &str) -> Option<Box<Self>> {
        let notice = text.strip_prefix("<task-notification>")?;
        // The subagent's answer comes before the figures, and may hold any text.
        let (_, figures) = notice.rsplit_once("<usage>")?;
        let count = |name| number_after(figures, name);
        let (_, from_id) = notice.split_once("<task-id>")?;
        let (id, _) = from_id.split_once('<')?;
        Some(Box::new(SubagentReport {
            id: id.into(),
            last_request_tokens: count("subagent_tokens").or_else(|| count("total_tokens"))?,
            calls: count("tool_uses").unwrap_or(0),
            ..SubagentReport::default()
        }))
    }
}

/// The 12 of `<name>12</name>` or of `name: 12`.
fn number_after(text: &str, name: &str) -> Option<u64> {
    let (_, rest) = text.split_once(name)?;
    let digits = rest.trim_start_matches(['>', ':', ' ']).split(|c: char| !c.is_ascii_digit()).next()?;
    digits.parse::<u32>().ok().map(u64::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_notice_gives_its_figures_in_either_spelling() {
        for figures in [
            "<subagent_tokens>900</subagent_tokens><tool_uses>4</tool_uses>",
            r"total_tokens: 900\ntool_uses: 4",
        ] {
            let notice = format!("<task-notification><task-id>a1</task-id><usage>{figures}</usage>");
            let report = SubagentReport::of_notice(&notice).unwrap();
            assert_eq!((report.id.as_str(), report.last_request_tokens, report.calls), ("a1", 900, 4));
        }
    }

    #[test]
    fn a_background_commands_notice_is_no_report() {
        assert_eq!(SubagentReport::of_notice("<task-notification><task-id>b1</task-id>"), None);
    }
}
