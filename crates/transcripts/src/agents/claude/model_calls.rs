//! `<session>/subagents/model-calls/calls.jsonl.record`: requests that leave no assistant line, such as a
//! compaction's. Its lines look like a subagent's, but they are no context window.

use compact_str::CompactString;
use foldhash::HashMap;
use weighbridge_json::{Result, Scanner};

use super::usage::RawUsage;
use crate::agent::read_string;
use crate::event::{Place, Purpose, SideRequest};
use crate::key::Key;
use crate::time::{Time, parse_time};
use crate::usage::Usage;

/// The file's name.
pub const FILE_NAME: &str = "calls.jsonl.record";
/// The `agentId` of its lines.
pub const AGENT_ID: &str = "model-calls";

/// A line of the file. A request has one with `sent`, some with its messages, and one with `came`.
#[derive(Default)]
pub struct CallLine {
    uuid: Key,
    parent: Key,
    time: Option<Time>,
    session: String,
    cwd: String,
    is_compaction: bool,
    sent_to: Option<CompactString>,
    usage: Option<Usage>,
}

impl CallLine {
    /// Reads a whole line.
    pub fn read(json: &str) -> Result<Self> {
        let mut line = CallLine::default();
        Scanner::new(json).object(|scanner, key| {
            match key {
                "uuid" => line.uuid = Key::of(scanner.name()?),
                "parentUuid" => line.parent = Key::of(scanner.name()?),
                "timestamp" => line.time = parse_time(scanner.name()?),
                "sessionId" => line.session = scanner.name()?.into(),
                "cwd" => line.cwd = read_string(scanner)?,
                "attachment" => line.read_attachment(scanner)?,
                _ => scanner.skip()?,
            }
            Ok(())
        })?;
        Ok(line)
    }

    fn read_attachment(&mut self, scanner: &mut Scanner) -> Result<()> {
        scanner.object(|scanner, key| {
            match key {
                "source" => self.is_compaction = scanner.name()?.contains("compact"),
                "sent" => self.sent_to = scanner.field("model", |model| Ok(Some(model.name()?.into())))?,
                "came" => {
                    self.usage = scanner.field("usage", |usage| Ok(Some(RawUsage::read(usage)?.counts)))?
                }
                _ => scanner.skip()?,
            }
            Ok(())
        })
    }
}

/// The start of a request.
#[derive(Clone)]
struct Sent {
    model: CompactString,
    time: Time,
}

/// Joins each request's lines.
#[derive(Default)]
pub struct ModelCalls {
    /// Requests that await their usage, by the id of their latest line.
    waiting: HashMap<Key, Sent>,
    /// Stands in where the lines do not name their parents.
    latest: Option<Sent>,
}

impl ModelCalls {
    /// Takes the next line, and returns the request that it completes. `fallback` dates an undated line.
    pub fn add(&mut self, line: CallLine, fallback: Time) -> Option<SideRequest> {
        let time = line.time.unwrap_or(fallback);
        let sent = match line.sent_to {
            Some(model) => Some(self.latest.insert(Sent { model, time }).clone()),
            None => self.waiting.remove(&line.parent).or_else(|| self.latest.clone()),
        };
        let Some(usage) = line.usage else {
            self.waiting.insert(line.uuid, sent?);
            return None;
        };
        // Without its model the request cannot be priced. The session's totals still include it.
        let sent = sent?;
        Some(SideRequest {
            key: line.uuid.and_number(time as u64),
            place: Place {
                agent: super::NAME,
                project: line.cwd,
                session: line.session,
                is_undated: line.time.is_none(),
                ..Place::default()
            },
            sent: sent.time,
            time,
            model: sent.model,
            usage,
            purpose: if line.is_compaction { Purpose::Compaction } else { Purpose::Side },
        })
    }
}
