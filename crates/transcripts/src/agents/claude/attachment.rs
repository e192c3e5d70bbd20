//! `attachment` lines: text that Claude Code adds to the conversation.

use std::sync::Arc;

use weighbridge_json::{Result, Scanner, Str, member};
use weighbridge_record::Kind;

use super::blocks::is_injected;
use super::line::Entry;
use super::listing;
use super::shapes::{read_loaded, read_shape};
use crate::block::{Block, Blocks};
use crate::content::estimate::{Estimate, Form};
use crate::content::{Bodies, Content, Subject, within_reach_of_jq};
use crate::key::Key;
use crate::shape::Shape;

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
        | "instructions"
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
    /// All of it. The few types that have more to say are read again from this.
    json: &'a str,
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
        scanner.peek()?;
        let start = scanner.position();
        scanner.object(|scanner, key| match key {
            "type" => scanner.name().map(|name| self.kind = name),
            "hookEvent" => scanner.name().map(|name| self.hook_event = name),
            _ => gather_member(scanner, key, &mut self.content),
        })?;
        self.json = &scanner.text()[start..scanner.position()];
        Ok(())
    }

    /// Reads the line's `rendered` member.
    pub fn read_rendered(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        if scanner.peek()? != b'[' {
            return scanner.skip();
        }
        gather(scanner, self.rendered.get_or_insert_default())
    }

    /// The system prompt and tools, if it is a snapshot of both.
    pub fn snapshot(&self) -> Option<Arc<Shape>> {
        if self.kind != "prompt_snapshot" {
            return None;
        }
        read_shape(self.json).ok().filter(|shape| !shape.tools.is_empty()).map(Arc::new)
    }

    /// What it does to its window, or `None` if nothing.
    pub fn take_entry(&mut self, bodies: Bodies) -> Option<Entry> {
        if let Some(blocks) = self.take_blocks(bodies) {
            return Some(Entry::Message { response: None, blocks });
        }
        match self.kind {
            "deferred_tools_record" => read_loaded(member(self.json, "entries")?).ok().map(Entry::Loaded),
            "hook_success" if self.hook_event == "PreToolUse" => self.rewrite(),
            _ => None,
        }
    }

    /// The input that a hook printed for its call to run with.
    fn rewrite(&self) -> Option<Entry> {
        let stdout = Str::of(member(self.json, "stdout")?)?.text();
        let input = member(member(&stdout, "hookSpecificOutput")?, "updatedInput")?;
        // A hook may print anything, and a record must be valid JSON.
        serde_json::from_str::<serde_json::Map<_, _>>(input).ok()?;
        let call = Key::of(Str::of(member(self.json, "toolUseID")?)?.escaped());
        Some(Entry::Rewrite { call, input: within_reach_of_jq(&weighbridge_json::compact(input)) })
    }

    /// Whether the person typed it while the agent was at work. Notifications wait in the same queue.
    fn is_queued_prompt(&self) -> bool {
        if self.kind != "queued_command" {
            return false;
        }
        let origin = member(self.json, "origin").and_then(|origin| member(origin, "kind"));
        matches!(member(self.json, "commandMode"), None | Some("\"prompt\""))
            && matches!(origin, None | Some("\"human\""))
            && member(self.json, "isMeta") != Some("true")
            && !is_injected(self.content.escaped())
    }

    /// The text that was sent to the model, with a block for each subject, or `None` if there was none.
    fn take_blocks(&mut self, bodies: Bodies) -> Option<Blocks> {
        let wording = if self.rendered.is_some() { 0 } else { wording_tokens(self.kind, self.hook_event)? };
        let kind = if self.is_queued_prompt() { Kind::Prompt } else { Kind::Injected };
        let mut whole = self.rendered.take().unwrap_or_else(|| std::mem::take(&mut self.content));
        whole.add_unseen(Estimate::about(wording));
        let block = |content: Content, subject: Option<Subject>| {
            let mut body = content.finish(Form::Plain, bodies);
            body.subject = subject.map(Box::new);
            (body.chars > 0 || wording > 0).then(|| Block::Text { kind, body, source: self.kind.into() })
        };
        if !listing::has_subjects(self.kind) {
            return block(whole, None).map(|block| [block].into());
        }
        let parts = listing::cut(self.kind, self.json, &whole.take_plain());
        let mut parts = parts.into_iter().filter(|(_, text)| !text.is_empty());
        // The first part takes the wording that was not logged.
        let (subject, text) = parts.next().unwrap_or_default();
        whole.append(&Content::of_plain(&text));
        let mut blocks: Blocks = [block(whole, subject)?].into();
        blocks.extend(parts.filter_map(|(subject, text)| block(Content::of_plain(&text), subject)));
        Some(blocks)
    }
}
