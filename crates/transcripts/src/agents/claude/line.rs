//! One line of a Claude Code transcript. Only its top-level `type` says whether it is context.

use std::cell::RefCell;
use std::sync::Arc;

use compact_str::CompactString;
use weighbridge_json::{Result, Scanner, Str};
use weighbridge_record::Kind;

use super::attachment::Attachment;
use super::blocks::read_blocks;
use super::usage::{Logged, read_totals};
use crate::agent::Parsed;
use crate::block::{Block, Blocks};
use crate::content::Bodies;
use crate::content::evidence::Notice;
use crate::event::{Response, Totals};
use crate::key::Key;
use crate::time::{Time, parse_time};

/// A line that is not context, but that a later line may name as its parent.
pub struct Link {
    pub uuid: Key,
    pub parent: Key,
}

pub struct Line {
    pub uuid: Option<Key>,
    /// The id of the line that this is a copy of, or else its own.
    pub origin: Option<Key>,
    /// Stands in for a missing id.
    pub fingerprint: Key,
    pub parent: Option<Key>,
    pub time: Option<Time>,
    pub session: Arc<str>,
    pub cwd: Arc<str>,
    pub is_sidechain: bool,
    pub is_streamed: bool,
    pub subagent: CompactString,
    pub subagent_type: CompactString,
    pub what: What,
}

#[expect(clippy::large_enum_variant, reason = "nearly every event is a message, and events are boxed")]
pub enum What {
    Message(Option<Response>, Blocks),
    /// With the lines that it preserves.
    Compaction(Vec<Key>),
    ClearedResults(Vec<Key>),
    Start,
    Totals(Totals),
}

impl Line {
    /// A turn that the person began. Only these can rewind: parallel calls fork the chain all the time.
    pub fn is_prompt(&self) -> bool {
        let What::Message(None, blocks) = &self.what else { return false };
        let has_prompt = blocks.iter().any(|block| matches!(block, Block::Text { kind: Kind::Prompt, .. }));
        has_prompt && !blocks.iter().any(|block| matches!(block, Block::Result(_)))
    }
}

#[derive(Default)]
struct Fields<'a> {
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
    is_bookkeeping: bool,
    has_message: bool,
    message_id: &'a str,
    model: &'a str,
    is_final: bool,
    usage: Logged<'a>,
    blocks: Blocks,
    attachment: Attachment<'a>,
    total_lines: Option<u64>,
    listed: Vec<Key>,
    model_totals: &'a str,
    turn_totals: &'a str,
}

fn read_keys(scanner: &mut Scanner) -> Result<Option<Vec<Key>>> {
    let mut keys = Vec::new();
    scanner.array(|scanner| scanner.name().map(|id| keys.extend(Key::of_id(id))))?;
    Ok(Some(keys))
}

fn read_preserved(scanner: &mut Scanner) -> Result<Option<Vec<Key>>> {
    if scanner.peek()? == b'[' { read_keys(scanner) } else { scanner.field("uuids", read_keys) }
}

impl<'a> Fields<'a> {
    #[inline(always)]
    fn read_member(&mut self, scanner: &mut Scanner<'a>, key: &str, bodies: Bodies) -> Result<()> {
        match key {
            "type" => self.kind = scanner.name()?,
            "subtype" => self.subtype = scanner.name()?,
            "uuid" => self.uuid = scanner.name()?,
            "parentUuid" => self.parent = scanner.name()?,
            "forkedFrom" => self.forked_from = scanner.field("messageUuid", Scanner::string)?,
            "timestamp" => self.timestamp = scanner.name()?,
            "sessionId" => (self.session, self.is_streamed) = (scanner.name()?, false),
            "session_id" if self.session.is_empty() => {
                (self.session, self.is_streamed) = (scanner.name()?, true)
            }
            "cwd" => self.cwd = scanner.string()?,
            "agentId" | "parent_tool_use_id" => self.subagent = scanner.name()?,
            "attributionAgent" | "subagent_type" => self.subagent_type = scanner.name()?,
            "isSidechain" => self.is_sidechain = scanner.flag()?,
            "isMeta" | "isSynthetic" => self.is_meta = scanner.flag()?,
            "isCompactSummary" => self.is_summary = scanner.flag()?,
            "message" => self.read_message(scanner, bodies)?,
            "attachment" => self.attachment.read(scanner)?,
            "rendered" => self.attachment.read_rendered(scanner)?,
            "toolUseResult" | "tool_use_result" => {
                self.total_lines = scanner.field("file", |file| file.field("totalLines", Scanner::count))?;
            }
            "compactMetadata" => {
                self.listed = scanner.field("preservedMessages", read_preserved)?.unwrap_or_default()
            }
            "microcompactMetadata" => {
                self.listed = scanner.field("compactedToolIds", read_keys)?.unwrap_or_default()
            }
            "modelUsage" => self.model_totals = scanner.raw()?,
            "usage" => self.turn_totals = scanner.raw()?,
            "leafUuid" | "messageId" => self.is_bookkeeping = scanner.skip().map(|()| true)?,
            _ => scanner.skip()?,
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
                "usage" => self.usage = Logged::read(scanner)?,
                "content" => self.blocks = read_blocks(scanner, bodies)?,
                _ => scanner.skip()?,
            }
            Ok(())
        })
    }

    fn response(&mut self) -> Option<Response> {
        let (id, usage) = (self.message_id, self.usage.usage);
        // `<synthetic>` marks text that Claude Code wrote in the model's place.
        (self.model != "<synthetic>").then(|| {
            let written = usage.cache_write + usage.cache_write_1h;
            let name = if id.is_empty() { Key::of(self.uuid).and(self.timestamp) } else { Key::of(id) };
            let key = name.and_number(usage.input).and_number(written).and_number(usage.cache_read);
            let (id, model, is_final) = (id.into(), self.model.into(), self.is_final);
            let mut response = Response { id, key, model, is_final, ..Response::default() };
            std::mem::take(&mut self.usage).fill(&mut response);
            response
        })
    }

    fn what(&mut self, bodies: Bodies) -> Option<What> {
        let (mut blocks, mut response) = (std::mem::take(&mut self.blocks), None);
        let text_kind = match (self.kind, self.subtype) {
            ("assistant", _) if self.has_message => {
                response = self.response();
                Some(Kind::Reply)
            }
            ("user", _) if self.is_summary => Some(Kind::Summary),
            ("user", _) => self.is_meta.then_some(Kind::Injected),
            ("attachment", _) => {
                blocks = [std::mem::take(&mut self.attachment).block(bodies)?].into();
                None
            }
            ("system", "compact_boundary") => {
                return Some(What::Compaction(std::mem::take(&mut self.listed)));
            }
            ("system", "microcompact_boundary") => {
                return Some(What::ClearedResults(std::mem::take(&mut self.listed)));
            }
            ("system", "init") => return Some(What::Start),
            ("result", _) => return Some(What::Totals(read_totals(self.model_totals, self.turn_totals))),
            _ => return None,
        };
        let results = blocks.iter().filter(|block| matches!(block, Block::Result(_))).count();
        for block in &mut blocks {
            match (block, text_kind, self.total_lines) {
                (Block::Text { kind, .. }, Some(real), _) if *kind != Kind::Thinking => *kind = real,
                (Block::Result(outcome), _, Some(total)) if results == 1 => {
                    outcome.shown.notice =
                        Notice::Length(u32::try_from(total.saturating_sub(1)).unwrap_or(u32::MAX));
                }
                _ => {}
            }
        }
        Some(What::Message(response, blocks))
    }
}

thread_local! {
    static LAST_SESSION: RefCell<Arc<str>> = RefCell::default();
    static LAST_CWD: RefCell<Arc<str>> = RefCell::default();
}

/// Nearly every line repeats the session and folder of the one before.
fn shared(last: &'static std::thread::LocalKey<RefCell<Arc<str>>>, text: &str) -> Arc<str> {
    last.with_borrow_mut(|last| {
        if **last != *text {
            *last = text.into();
        }
        last.clone()
    })
}

pub fn parse(scanner: &mut Scanner, bodies: Bodies) -> Result<Parsed> {
    let (start, mut fields) = (scanner.position(), Fields::default());
    scanner.object(|scanner, key| fields.read_member(scanner, key, bodies))?;
    let is_message = fields.has_message && matches!(fields.kind, "user" | "assistant");
    let has_envelope = !fields.session.is_empty() && !fields.kind.is_empty();
    if !(has_envelope
        || is_message
        || !fields.kind.is_empty() && (fields.is_bookkeeping || !fields.uuid.is_empty()))
    {
        return Ok(Parsed::Foreign);
    }
    let (uuid, parent) = (Key::of_id(fields.uuid), Key::of_id(fields.parent));
    let line: crate::agent::Line = match fields.what(bodies) {
        None => match uuid {
            Some(uuid) => Box::new(Link { uuid, parent: parent.unwrap_or_default() }),
            None => return Ok(Parsed::Idle),
        },
        Some(what) => Box::new(Line {
            uuid,
            origin: fields.forked_from.map(|uuid| Key::of(uuid.escaped())).or(uuid),
            fingerprint: uuid.unwrap_or_else(|| Key::of(&scanner.text()[start..scanner.position()])),
            parent,
            time: parse_time(fields.timestamp),
            session: shared(&LAST_SESSION, fields.session),
            cwd: shared(&LAST_CWD, &fields.cwd.map(Str::text).unwrap_or_default()),
            is_sidechain: fields.is_sidechain || !fields.subagent.is_empty(),
            is_streamed: fields.is_streamed,
            subagent: fields.subagent.into(),
            subagent_type: fields.subagent_type.into(),
            what,
        }),
    };
    Ok(if has_envelope { Parsed::Line(line) } else { Parsed::Bare(line) })
}
