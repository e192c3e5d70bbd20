//! The members of a line's `payload`, as they were logged.
//!
//! Nested objects reuse names such as `id`, `type` and `model`, so each has a function of its own.

use std::borrow::Cow;

use crate::label::Label;
use weighbridge_json::{Result, Scanner, Str, member};

use super::item::{read_parts, tool_name};
use super::limits::{Allowance, read_error_info, read_rate_limits};
use super::script::Command;
use super::usage::read_usage;
use crate::agent::{read_list, read_string};
use crate::circumstances::Circumstances;
use crate::content::{Content, read_input};
use crate::event::Place;
use crate::shape::Definition;
use crate::time::Time;
use crate::usage::{ServiceTier, Usage};

/// The members of `payload`, whatever its type. Most have the name that they have there.
#[derive(Default)]
pub(super) struct Payload<'a> {
    pub kind: &'a str,
    pub id: &'a str,
    pub role: &'a str,
    pub name: &'a str,
    pub namespace: &'a str,
    pub call_id: &'a str,
    pub turn_id: &'a str,
    pub model: &'a str,
    pub service_tier: Option<ServiceTier>,
    /// The branch, entrypoint and effort, as far as the line states them.
    pub circumstances: Circumstances,
    pub forked_from: &'a str,
    /// The session whose file holds the start of this one's history.
    pub history_base: &'a str,
    pub response_id: &'a str,
    pub place: Place,
    pub is_subagent: bool,
    pub base_instructions: Option<Str<'a>>,
    /// A list of tools' definitions, as JSON.
    pub tools: &'a str,
    pub input: Option<Cow<'a, str>>,
    pub content: Content<'a>,
    /// The JSON that `content` was read from.
    pub content_json: &'a str,
    /// What Codex says that the content is, such as `user.text`.
    pub content_kinds: Vec<&'a str>,
    pub last: Option<Usage>,
    /// The reasoning tokens of `last`.
    pub reasoning: u64,
    pub total: Option<Usage>,
    pub allowance: Option<Allowance>,
    pub thread_name: Option<Str<'a>>,
    pub thread_id: &'a str,
    pub num_turns: u64,
    pub started_at: Option<Time>,
    pub command: RawCommand<'a>,
}

/// The `item` of an `item_completed` event, as far as a command needs it.
#[derive(Default)]
pub(super) struct RawCommand<'a> {
    kind: &'a str,
    source: &'a str,
    words: Cow<'a, str>,
    output: Option<Str<'a>>,
    failed: bool,
}

impl<'a> RawCommand<'a> {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        scanner.object(|scanner, key| {
            match key {
                "type" => self.kind = scanner.name()?,
                "source" => self.source = scanner.name()?,
                "command" => self.words = read_input(scanner)?,
                "aggregated_output" => self.output = scanner.string()?,
                "status" => self.failed |= matches!(scanner.name()?, "failed" | "declined"),
                "exit_code" => self.failed |= !matches!(scanner.raw()?.trim(), "0" | "null"),
                _ => scanner.skip()?,
            }
            Ok(())
        })
    }

    /// The command, if the item is one and the model started it.
    pub fn finish(self, started: Option<Time>) -> Option<Command> {
        let is_models = !matches!(self.source, "user_shell" | "unified_exec_interaction");
        (self.kind == "CommandExecution" && is_models && !self.words.is_empty()).then(|| Command {
            words: self.words.into(),
            output: self.output.map_or("", Str::json).into(),
            failed: self.failed,
            started,
        })
    }
}

fn read_label(scanner: &mut Scanner) -> Result<Option<Label>> {
    Ok(Label::of_json(scanner.string()?))
}

fn read_tier(scanner: &mut Scanner) -> Result<ServiceTier> {
    Ok(match scanner.name()? {
        "priority" | "fast" => ServiceTier::Priority,
        "flex" => ServiceTier::Flex,
        _ => ServiceTier::Standard,
    })
}

impl<'a> Payload<'a> {
    pub fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        scanner.object(|scanner, key| {
            match key {
                "type" => self.kind = scanner.name()?,
                "id" => self.id = scanner.name()?,
                "role" => self.role = scanner.name()?,
                "name" => self.name = scanner.name()?,
                "namespace" => self.namespace = scanner.name()?,
                "call_id" => self.call_id = scanner.name()?,
                "turn_id" => self.turn_id = scanner.name()?,
                "model" => self.model = scanner.name()?,
                "service_tier" => self.service_tier = Some(read_tier(scanner)?),
                "effort" => self.circumstances.effort = read_label(scanner)?,
                "originator" => self.circumstances.entrypoint = read_label(scanner)?,
                "git" => self.circumstances.branch = scanner.field("branch", read_label)?,
                "thread_settings" => self.read_settings(scanner)?,
                "forked_from_id" => self.forked_from = scanner.name()?,
                "history_base" => {
                    self.history_base = scanner.field("thread_id", Scanner::string)?.map_or("", Str::escaped)
                }
                "response_id" => self.response_id = scanner.name()?,
                "cwd" => self.place.project = read_string(scanner)?,
                "base_instructions" => self.base_instructions = scanner.field("text", Scanner::string)?,
                "tools" | "dynamic_tools" => self.tools = scanner.raw()?,
                "arguments" | "input" | "action" => self.input = Some(read_input(scanner)?),
                "content" | "output" | "summary" | "message" => {
                    let start = scanner.position();
                    read_parts(scanner, &mut |part| part.add_to(&mut self.content))?;
                    self.content_json = &scanner.text()[start..scanner.position()];
                }
                "internal_chat_message_metadata_passthrough" => self.read_content_kinds(scanner)?,
                "info" => self.read_info(scanner)?,
                "usage" => self.read_last(scanner)?,
                "rate_limits" => self.allowance = read_rate_limits(scanner)?,
                "codex_error_info" => self.allowance = read_error_info(scanner)?,
                "thread_name" => self.thread_name = scanner.string()?,
                "thread_id" => self.thread_id = scanner.name()?,
                "num_turns" => self.num_turns = scanner.count()?.unwrap_or(0),
                "started_at_ms" => self.started_at = scanner.count()?.and_then(|time| time.try_into().ok()),
                "item" => self.command.read(scanner)?,
                _ => self.read_origin(scanner, key)?,
            }
            Ok(())
        })
    }

    /// Reads a member that says who started the session. These may stand at any depth under `source`.
    fn read_origin(&mut self, scanner: &mut Scanner<'a>, key: &str) -> Result<()> {
        self.is_subagent |= key == "subagent";
        let is_string = scanner.peek()? == b'"';
        match key {
            "parent_thread_id" if is_string => self.place.session = read_string(scanner)?,
            "agent_role" | "subagent" if is_string => self.place.subagent_type = read_string(scanner)?,
            "source" | "subagent" | "thread_spawn" => {
                scanner.object(|scanner, key| self.read_origin(scanner, key))?
            }
            _ => scanner.skip()?,
        }
        Ok(())
    }

    /// The settings are stated whole, so no tier among them means the standard one.
    fn read_settings(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        self.service_tier = Some(ServiceTier::Standard);
        scanner.object(|scanner, key| match key {
            "model" => scanner.name().map(|model| self.model = model),
            "reasoning_effort" => read_label(scanner).map(|effort| self.circumstances.effort = effort),
            "service_tier" => read_tier(scanner).map(|tier| self.service_tier = Some(tier)),
            _ => scanner.skip(),
        })
    }

    fn read_last(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        if let Some(counts) = read_usage(scanner)? {
            self.last = Some(counts.usage);
            self.reasoning = counts.reasoning;
        }
        Ok(())
    }

    fn read_info(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        scanner.object(|scanner, key| match key {
            "last_token_usage" => self.read_last(scanner),
            "total_token_usage" => read_usage(scanner).map(|counts| self.total = counts.map(|it| it.usage)),
            _ => scanner.skip(),
        })
    }

    fn read_content_kinds(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        scanner.object(|scanner, key| match key {
            "content_item_kinds" => {
                scanner.array(|scanner| scanner.name().map(|kind| self.content_kinds.push(kind)))
            }
            _ => scanner.skip(),
        })
    }

    /// The tools that are sent with each request.
    pub fn definitions(&self) -> Vec<Definition> {
        let mut definitions = Vec::new();
        add_definitions(self.tools, "", &mut definitions);
        definitions
    }
}

/// Adds the tools of a JSON list, and those of its namespaces. A deferred tool is not sent.
fn add_definitions(list: &str, namespace: &str, definitions: &mut Vec<Definition>) {
    // The list has been scanned once, so only an absent one can fail.
    let _ = read_list(list, |scanner| {
        let tool = scanner.raw()?;
        let text = |key| member(tool, key).and_then(Str::of).map(Str::escaped);
        let name = text("name").or_else(|| text("type")).unwrap_or_default();
        let is_deferred =
            ["defer_loading", "deferLoading"].iter().any(|key| member(tool, key) == Some("true"));
        match member(tool, "tools") {
            _ if is_deferred || name.is_empty() => {}
            Some(tools) if namespace.is_empty() => {
                // A namespace's own name and description are sent too, and are no one tool's.
                let separator = if name.starts_with("mcp__") { "__" } else { "." };
                let label = format!("{}{separator}*", name.trim_end_matches('_'));
                definitions.push(Definition::new(&label, &tool.replacen(tools, "[]", 1)));
                add_definitions(tools, name, definitions);
            }
            _ => definitions.push(Definition::new(&tool_name(namespace, name), tool)),
        }
        Ok(())
    });
}
