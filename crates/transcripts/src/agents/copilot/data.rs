//! The members of an event's `data`, as they were logged.

use std::borrow::Cow;

use weighbridge_json::{Result, Scanner, Str};

use super::usage::Bill;
use crate::block::Call;
use crate::content::read_input;
use crate::key::Key;

/// The members of `data`, whatever the event's type.
#[derive(Default)]
pub(super) struct Data<'a> {
    pub session_id: &'a str,
    pub folder: Option<Str<'a>>,
    pub branch: Option<Str<'a>>,
    pub model: &'a str,
    pub role: &'a str,
    pub source: &'a str,
    pub agent_name: &'a str,
    pub error_type: &'a str,
    pub call_id: &'a str,
    pub parent_call: &'a str,
    pub response_id: &'a str,
    /// A message, a result, a summary or a title.
    pub text: Option<Str<'a>>,
    /// A prompt as it was sent, with what Copilot put around it.
    pub sent_text: Option<Str<'a>>,
    pub error_text: Option<Str<'a>>,
    pub reasoning: Option<Str<'a>>,
    pub has_hidden_reasoning: bool,
    pub calls: Vec<Call>,
    /// What the event itself holds, if it is a `session.binary_asset`.
    pub asset: Binary<'a>,
    /// What goes with a result or a prompt.
    pub binaries: Vec<Binary<'a>>,
    pub bill: Option<Bill>,
    pub success: Option<bool>,
    pub exit_code: Option<&'a str>,
    pub is_user_requested: bool,
    pub is_autopilots: bool,
}

/// An image or other file. It has its bytes, or else the id of the asset that has them.
#[derive(Default)]
pub(super) struct Binary<'a> {
    pub asset_id: Option<Key>,
    pub media_type: &'a str,
    pub base64: &'a str,
}

impl<'a> Binary<'a> {
    fn read_member(&mut self, scanner: &mut Scanner<'a>, key: &str) -> Result<()> {
        match key {
            "assetId" => self.asset_id = Key::of_id(scanner.name()?),
            "mimeType" => self.media_type = scanner.name()?,
            "data" => self.base64 = scanner.name()?,
            _ => scanner.skip()?,
        }
        Ok(())
    }
}

impl<'a> Data<'a> {
    pub fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        scanner.object(|scanner, key| {
            match key {
                "sessionId" => self.session_id = scanner.name()?,
                "context" => scanner.object(|scanner, key| self.read_context(scanner, key))?,
                "cwd" | "branch" => self.read_context(scanner, key)?,
                "model" | "selectedModel" | "newModel" => self.model = scanner.name()?,
                "role" => self.role = scanner.name()?,
                "source" => self.source = scanner.name()?,
                "agentName" => self.agent_name = scanner.name()?,
                "errorType" => self.error_type = scanner.name()?,
                "toolCallId" => self.call_id = scanner.name()?,
                "parentToolCallId" => self.parent_call = scanner.name()?,
                "apiCallId" => self.response_id = scanner.name()?,
                "content" | "summaryContent" | "title" => self.text = scanner.string()?,
                "transformedContent" => self.sent_text = scanner.string()?,
                "error" => self.error_text = scanner.field("message", Scanner::string)?,
                "reasoningText" => self.reasoning = scanner.string()?,
                "reasoningOpaque" | "encryptedContent" => {
                    self.has_hidden_reasoning |= !scanner.name()?.is_empty();
                }
                "toolRequests" => scanner.array(|it| read_call(it).map(|call| self.calls.push(call)))?,
                "result" => self.read_result(scanner)?,
                "attachments" => self.read_binaries(scanner)?,
                "usage" | "compactionTokensUsed" => self.bill = Bill::read(scanner)?,
                "success" => self.success = scanner.boolean()?,
                "shellExecution" => self.exit_code = scanner.field("exitCode", |it| it.raw().map(Some))?,
                "isUserRequested" => self.is_user_requested = scanner.flag()?,
                "isAutopilotContinuation" => self.is_autopilots = scanner.flag()?,
                _ => self.asset.read_member(scanner, key)?,
            }
            Ok(())
        })
    }

    fn read_context(&mut self, scanner: &mut Scanner<'a>, key: &str) -> Result<()> {
        match key {
            "cwd" => scanner.string().map(|text| self.folder = text),
            "branch" => scanner.string().map(|text| self.branch = text),
            _ => scanner.skip(),
        }
    }

    /// `detailedContent` and `contents` are for the screen, and are not sent.
    fn read_result(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        scanner.object(|scanner, key| match key {
            "content" => scanner.string().map(|text| self.text = text),
            "binaryResultsForLlm" => self.read_binaries(scanner),
            _ => scanner.skip(),
        })
    }

    fn read_binaries(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        scanner.array(|scanner| {
            let mut binary = Binary::default();
            scanner.object(|scanner, key| binary.read_member(scanner, key))?;
            self.binaries.push(binary);
            Ok(())
        })
    }
}

/// Reads one of `toolRequests`. An MCP tool is named `mcp__SERVER__TOOL`, as it is for every agent.
fn read_call(scanner: &mut Scanner) -> Result<Call> {
    let mut id = "";
    let mut name = "";
    let mut server = "";
    let mut servers_tool = "";
    let mut input = Cow::Borrowed("{}");
    scanner.object(|scanner, key| {
        match key {
            "toolCallId" => id = scanner.name()?,
            "name" => name = scanner.name()?,
            "mcpServerName" => server = scanner.name()?,
            "mcpToolName" => servers_tool = scanner.name()?,
            "arguments" => input = read_input(scanner)?,
            _ => scanner.skip()?,
        }
        Ok(())
    })?;
    // A custom tool, such as `apply_patch`, takes free text.
    if !input.starts_with('{') {
        input = format!("{{\"input\":{input}}}").into();
    }
    if server.is_empty() {
        return Ok(Call::new(id, name, &input));
    }
    let tool = if servers_tool.is_empty() { name } else { servers_tool };
    Ok(Call::new(id, &format!("mcp__{server}__{tool}"), &input))
}
