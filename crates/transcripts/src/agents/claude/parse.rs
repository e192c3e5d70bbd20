//! Reads a line from its JSON. Only its top-level `type` says whether it is context.

use std::mem::take;
use std::sync::Arc;

use crate::label::Label;
use weighbridge_json::{Result, Scanner, Str};
use weighbridge_record::Kind;

use super::attachment::Attachment;
use super::blocks::read_blocks;
use super::circumstances::RawCircumstances;
use super::line::{Entry, Line, Link};
use super::model_calls::{self, CallLine};
use super::notes::{self, NoteLine};
use super::shapes::{RequestLine, read_shape};
use super::tool_details::ToolDetails;
use super::totals::RawTotals;
use super::turns::counts_from_zero;
use super::usage::RawUsage;
use crate::agent::Parsed;
use crate::block::{Block, Blocks};
use crate::content::Bodies;
use crate::content::evidence::Notice;
use crate::key::Key;
use crate::response::Response;
use crate::time::parse_time;

/// The model of a text that Claude Code wrote in the model's place.
const SYNTHETIC: &str = "<synthetic>";

/// A line's members as they were logged. They come in any order, so they are judged once all are read.
#[derive(Default)]
struct RawLine<'a> {
    kind: &'a str,
    subtype: &'a str,
    uuid: &'a str,
    forked_from: Option<Str<'a>>,
    parent: &'a str,
    timestamp: &'a str,
    session: &'a str,
    cwd: Option<Str<'a>>,
    subagent: &'a str,
    subagent_type: &'a str,
    is_sidechain: bool,
    is_streamed: bool,
    is_meta: bool,
    is_summary: bool,
    is_denial: bool,
    is_bookkeeping: bool,
    has_message: bool,
    message_id: &'a str,
    model: &'a str,
    is_final: bool,
    usage: RawUsage<'a>,
    blocks: Blocks,
    attachment: Attachment<'a>,
    details: ToolDetails,
    request_id: &'a str,
    listed_ids: Vec<Key>,
    request: &'a str,
    shape_hash: &'a str,
    shape: &'a str,
    totals: RawTotals<'a>,
    version: &'a str,
    circumstances: RawCircumstances<'a>,
}

/// Whether this version of Claude Code opens the result of every failed command with its exit code.
fn logs_exit_codes(version: &str) -> bool {
    version.split('.').map_while(|part| part.parse::<u32>().ok()).ge([2, 1])
}

fn read_keys(scanner: &mut Scanner) -> Result<Option<Vec<Key>>> {
    let mut keys = Vec::new();
    scanner.array(|scanner| scanner.name().map(|id| keys.extend(Key::of_id(id))))?;
    Ok(Some(keys))
}

fn read_preserved(scanner: &mut Scanner) -> Result<Option<Vec<Key>>> {
    if scanner.peek()? == b'[' { read_keys(scanner) } else { scanner.field("uuids", read_keys) }
}

impl<'a> RawLine<'a> {
    #[inline(always)]
    fn read_member(&mut self, scanner: &mut Scanner<'a>, key: &str, bodies: Bodies) -> Result<()> {
        match key {
            "type" => self.kind = scanner.name()?,
            "subtype" => self.subtype = scanner.name()?,
            "uuid" => self.uuid = scanner.name()?,
            "parentUuid" => self.parent = scanner.name()?,
            "forkedFrom" => self.forked_from = scanner.field("messageUuid", Scanner::string)?,
            "timestamp" => self.timestamp = scanner.name()?,
            "sessionId" => {
                self.session = scanner.name()?;
                self.is_streamed = false;
            }
            "session_id" if self.session.is_empty() => {
                self.session = scanner.name()?;
                self.is_streamed = true;
            }
            "cwd" => self.cwd = scanner.string()?,
            "agentId" | "parent_tool_use_id" => self.subagent = scanner.name()?,
            "attributionAgent" | "subagent_type" => self.subagent_type = scanner.name()?,
            "isSidechain" => self.is_sidechain = scanner.flag()?,
            "isMeta" | "isSynthetic" => self.is_meta = scanner.flag()?,
            "isCompactSummary" => self.is_summary = scanner.flag()?,
            "toolDenialKind" => self.is_denial = !scanner.name()?.is_empty(),
            "message" => self.read_message(scanner, bodies)?,
            "id" | "requestRef" => self.request = scanner.name()?,
            "shapeHash" => self.shape_hash = scanner.name()?,
            "shape" => self.shape = scanner.raw()?,
            "attachment" => self.attachment.read(scanner)?,
            "rendered" => self.attachment.read_rendered(scanner)?,
            "toolUseResult" | "tool_use_result" => self.details = ToolDetails::read(scanner)?,
            "requestId" | "request_id" => self.request_id = scanner.name()?,
            "compactMetadata" => {
                self.listed_ids = scanner.field("preservedMessages", read_preserved)?.unwrap_or_default()
            }
            "microcompactMetadata" => {
                self.listed_ids = scanner.field("compactedToolIds", read_keys)?.unwrap_or_default()
            }
            "claude_code_version" | "version" => self.version = scanner.name()?,
            "gitBranch" => self.circumstances.branch = scanner.string()?,
            "entrypoint" => self.circumstances.entrypoint = scanner.string()?,
            "effort" => self.circumstances.effort = scanner.string()?,
            "attributionSkill" => self.circumstances.skill = scanner.string()?,
            "promptCacheRequested" => self.circumstances.cache_lifetime = scanner.name()?,
            "leafUuid" | "messageId" => {
                scanner.skip()?;
                self.is_bookkeeping = true;
            }
            _ => self.totals.read_member(scanner, key)?,
        }
        Ok(())
    }

    fn read_message(&mut self, scanner: &mut Scanner<'a>, bodies: Bodies) -> Result<()> {
        self.has_message = scanner.peek()? == b'{';
        scanner.object(|scanner, key| {
            match key {
                "id" => self.message_id = scanner.name()?,
                "model" => self.model = scanner.name()?,
                "stop_reason" => self.is_final = !scanner.name()?.is_empty(),
                "usage" => self.usage = RawUsage::read(scanner)?,
                "diagnostics" => self.circumstances.read_diagnostics(scanner)?,
                "content" => self.blocks = read_blocks(scanner, bodies)?,
                _ => scanner.skip()?,
            }
            Ok(())
        })
    }

    fn take_response(&mut self) -> Option<Box<Response>> {
        if self.model == SYNTHETIC {
            return None;
        }
        let usage = self.usage.counts;
        let written = usage.cache_write + usage.cache_write_1h;
        let name = Key::of_id(self.message_id).unwrap_or_else(|| Key::of(self.uuid).and(self.timestamp));
        // The output count grows from one line of a response to the next, so it is no part of the key.
        let key = name.and_number(usage.input).and_number(written).and_number(usage.cache_read);
        let mut response = Box::new(Response {
            id: self.message_id.into(),
            key,
            model: self.model.into(),
            thinking_tokens: self.usage.thinking_tokens,
            is_final: self.is_final,
            request_id: Key::of_id(self.request_id),
            circumstances: self.circumstances.finish(),
            ..Response::default()
        });
        take(&mut self.usage).fill(&mut response);
        Some(response)
    }

    /// `None` for a line that does nothing to a window.
    fn take_entry(&mut self, bodies: Bodies) -> Option<Entry> {
        let entry = match (self.kind, self.subtype) {
            ("assistant", _) if self.has_message => {
                Entry::Message { response: self.take_response(), blocks: self.take_blocks(Some(Kind::Reply)) }
            }
            ("user", _) => Entry::Message { response: None, blocks: self.take_blocks(self.user_text_kind()) },
            ("attachment", _) => self.attachment.take_entry(bodies)?,
            ("system", "compact_boundary") => Entry::Compaction(take(&mut self.listed_ids)),
            ("system", "microcompact_boundary") => Entry::ClearedResults(take(&mut self.listed_ids)),
            ("system", "init") => Entry::Start { counts_from_zero: counts_from_zero(self.version) },
            ("result", _) => Entry::Totals(self.totals.streamed()),
            ("cost-state", _) => Entry::Totals(self.totals.saved()),
            _ => return None,
        };
        Some(entry)
    }

    /// What the line says about a request, if that is its job.
    fn request_line(&self) -> Option<RequestLine> {
        let hash = Key::of_id(self.shape_hash)?;
        match self.kind {
            "api-request" => Some(RequestLine::Request { id: Key::of_id(self.request)?, hash }),
            "api-request-shape" => {
                Some(RequestLine::Shape { hash, shape: Arc::new(read_shape(self.shape).ok()?) })
            }
            _ => None,
        }
    }

    /// What a user line's text is, if the line says that the person did not write it.
    fn user_text_kind(&self) -> Option<Kind> {
        if self.is_summary { Some(Kind::Summary) } else { self.is_meta.then_some(Kind::Injected) }
    }

    /// The message's blocks, completed with what the rest of the line says about them.
    fn take_blocks(&mut self, text_kind: Option<Kind>) -> Blocks {
        let mut blocks = take(&mut self.blocks);
        let results = blocks.iter().filter(|block| matches!(block, Block::Result(_))).count();
        for block in &mut blocks {
            match block {
                Block::Text { kind, .. } if *kind != Kind::Thinking => *kind = text_kind.unwrap_or(*kind),
                // With several results, nothing says which one the file's length belongs to.
                Block::Result(outcome) if results == 1 => {
                    outcome.body.subagent = self.details.subagent.take();
                    outcome.shown.is_denial |= self.is_denial && outcome.is_error;
                    outcome.no_command_ran = outcome.shown.lacks_status
                        && self.details.is_message
                        && logs_exit_codes(self.version);
                    if let Some(total) = self.details.total_lines {
                        let lines = u32::try_from(total.saturating_sub(1)).unwrap_or(u32::MAX);
                        outcome.shown.notice = Notice::Length(lines);
                    }
                }
                _ => {}
            }
        }
        blocks
    }

    fn has_envelope(&self) -> bool {
        !self.session.is_empty() && !self.kind.is_empty()
    }

    fn is_claude_codes(&self) -> bool {
        let is_message = self.has_message && matches!(self.kind, "user" | "assistant");
        let has_id = self.is_bookkeeping || !self.uuid.is_empty();
        self.has_envelope() || is_message || (has_id && !self.kind.is_empty())
    }
}

/// Reads one line as a [`Line`], a [`Link`], a [`RequestLine`] or a [`NoteLine`].
pub fn parse(scanner: &mut Scanner, bodies: Bodies) -> Result<Parsed> {
    let start = scanner.position();
    let mut raw = RawLine::default();
    scanner.object(|scanner, key| raw.read_member(scanner, key, bodies))?;
    if !raw.is_claude_codes() {
        return Ok(Parsed::Foreign);
    }
    if let Some(line) = raw.request_line() {
        return Ok(Parsed::Line(Box::new(line)));
    }
    let text = &scanner.text()[start..scanner.position()];
    if notes::KINDS.contains(&raw.kind)
        && let Some(note) = NoteLine::read(raw.kind, text, bodies)?
    {
        return Ok(if raw.has_envelope() {
            Parsed::Line(Box::new(note))
        } else {
            Parsed::Bare(Box::new(note))
        });
    }
    if raw.subagent == model_calls::AGENT_ID {
        return Ok(Parsed::Line(Box::new(CallLine::read(text)?)));
    }
    let uuid = Key::of_id(raw.uuid);
    let parent = Key::of_id(raw.parent);
    let line: crate::agent::Line = match raw.take_entry(bodies) {
        None => match uuid {
            Some(uuid) => Box::new(Link {
                uuid,
                parent: parent.unwrap_or_default(),
                snapshot: raw.attachment.snapshot(),
            }),
            None => return Ok(Parsed::Idle),
        },
        Some(entry) => Box::new(Line {
            uuid,
            origin: raw.forked_from.map(|uuid| Key::of(uuid.escaped())).or(uuid),
            fingerprint: uuid.unwrap_or_else(|| Key::of(text)),
            parent,
            time: parse_time(raw.timestamp),
            is_undated: false,
            session: Label::of(raw.session),
            cwd: Label::of_json(raw.cwd),
            branch: Label::of_json(raw.circumstances.branch),
            tells_of_limit: raw.model == SYNTHETIC && notes::tells_of_limit(text),
            is_sidechain: raw.is_sidechain || !raw.subagent.is_empty(),
            is_streamed: raw.is_streamed,
            subagent: Label::of(raw.subagent),
            subagent_type: Label::of(raw.subagent_type),
            request: Key::of_id(raw.request),
            shape: None,
            entry,
        }),
    };
    Ok(if raw.has_envelope() { Parsed::Line(line) } else { Parsed::Bare(line) })
}
