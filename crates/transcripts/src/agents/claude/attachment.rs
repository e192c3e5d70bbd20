//! `attachment` lines: text that Claude Code adds to the conversation.

use weighbridge_json::{Result, Scanner};
use weighbridge_record::Kind;

use crate::block::Block;
use crate::content::estimate::{Estimate, Form};
use crate::content::{Bodies, Content};

/// The types that are sent, each with a rough count of the tokens of fixed wording around the logged text.
fn wording_tokens(kind: &str, hook_event: &str) -> Option<u32> {
    Some(match kind {
        "hook_success" if matches!(hook_event, "SessionStart" | "UserPromptSubmit") => 0,
        "task_reminder" | "todo_reminder" => 130,
        "plan_mode" | "auto_mode" => 400,
        "edited_text_file"
        | "file"
        | "compact_file_reference"
        | "deferred_tools_delta"
        | "queued_command"
        | "plan_mode_exit"
        | "task_status" => 80,
        "nested_memory"
        | "relevant_memories"
        | "skill_listing"
        | "invoked_skills"
        | "mcp_instructions_delta"
        | "agent_listing_delta"
        | "hook_additional_context"
        | "hook_blocking_error"
        | "diagnostics"
        | "directory"
        | "selected_lines_in_ide"
        | "opened_file_in_ide"
        | "date_change"
        | "plan_file_reference" => 40,
        _ if kind.contains("reminder") => 40,
        _ => return None,
    })
}

/// What a line says about its attachment.
#[derive(Default)]
pub struct Attachment<'a> {
    kind: &'a str,
    hook_event: &'a str,
    content: Content<'a>,
    /// Newer lines give the exact text that was sent.
    rendered: Option<Content<'a>>,
}

/// Gathers the strings under the keys that hold sent text. A hook's `stdout` is not one of them.
fn gather<'a>(scanner: &mut Scanner<'a>, content: &mut Content<'a>) -> Result<()> {
    match scanner.peek()? {
        b'[' => scanner.array(|scanner| gather(scanner, content)),
        b'{' => scanner.object(|scanner, key| gather_member(scanner, key, content)),
        _ => scanner.string().map(|text| content.add_text(text)),
    }
}

fn gather_member<'a>(scanner: &mut Scanner<'a>, key: &str, content: &mut Content<'a>) -> Result<()> {
    match key {
        "content" | "snippet" | "prompt" | "text" | "addedLines" | "addedBlocks" | "skills" | "file"
        | "files" | "memories" | "diagnostics" | "message" | "subject" | "planContent" | "blockingError" => {
            gather(scanner, content)
        }
        "source" => scanner.field("data", Scanner::string).map(|data| {
            if let Some(data) = data {
                content.add_image(data.escaped());
            }
        }),
        "base64" => scanner.name().map(|data| content.add_image(data)),
        _ => scanner.skip(),
    }
}

impl<'a> Attachment<'a> {
    /// Reads the line's `attachment` member.
    pub fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        scanner.object(|scanner, key| match key {
            "type" => scanner.name().map(|name| self.kind = name),
            "hookEvent" => scanner.name().map(|name| self.hook_event = name),
            _ => gather_member(scanner, key, &mut self.content),
        })
    }

    /// Reads the line's `rendered` member.
    pub fn read_rendered(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        if scanner.peek()? != b'[' {
            return scanner.skip();
        }
        gather(scanner, self.rendered.get_or_insert_default())
    }

    /// The text that was sent to the model, or `None` if there was none.
    pub fn into_block(mut self, bodies: Bodies) -> Option<Block> {
        let wording = if self.rendered.is_some() { 0 } else { wording_tokens(self.kind, self.hook_event)? };
        self.content.add_unseen(Estimate::about(wording));
        let body = self.rendered.unwrap_or(self.content).finish(Form::Plain, bodies);
        (body.chars > 0 || wording > 0).then(|| Block::Text {
            kind: Kind::Injected,
            body,
            source: self.kind.into(),
        })
    }
}
