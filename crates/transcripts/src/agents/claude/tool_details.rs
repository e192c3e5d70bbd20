//! A line's `toolUseResult`: what a tool returned beside the text that the model was sent.

use weighbridge_json::{Result, Scanner};

use crate::agent::read_tokens;
use crate::subagent::SubagentReport;

/// The details that matter here.
#[derive(Default)]
pub struct ToolDetails {
    /// The rows of the file that was read: its newlines, plus one.
    pub total_lines: Option<u64>,
    /// It is only a message, as for a call that failed.
    pub is_message: bool,
    /// What a subagent did.
    pub subagent: Option<Box<SubagentReport>>,
}

impl ToolDetails {
    /// Reads the member's value, which may be of any type.
    pub fn read(scanner: &mut Scanner) -> Result<Self> {
        let mut details = ToolDetails { is_message: scanner.peek()? == b'"', ..ToolDetails::default() };
        scanner.object(|scanner, key| {
            match key {
                "file" => details.total_lines = scanner.field("totalLines", Scanner::count)?,
                "agentId" | "agent_id" => details.report().id = scanner.name()?.into(),
                "resolvedModel" => details.report().model = scanner.name()?.into(),
                "totalTokens" => details.report().last_request_tokens = read_tokens(scanner)?,
                "totalToolUseCount" => details.report().calls = read_tokens(scanner)?,
                "usage" => {
                    let usage = super::usage::RawUsage::read(scanner)?.counts;
                    let report = details.report();
                    report.last_output = usage.output;
                    report.last_request_tokens = report.last_request_tokens.max(usage.billed());
                }
                _ => scanner.skip()?,
            }
            Ok(())
        })?;
        Ok(details)
    }

    fn report(&mut self) -> &mut SubagentReport {
        self.subagent.get_or_insert_default()
    }
}
