//! One line of a session: its header, or an entry of its tree.

use compact_str::CompactString;
use weighbridge_json::{Result, Scanner, Str};
use weighbridge_record::Kind;

use super::message::{RawMessage, Turn};
use super::prompt::Prompt;
use super::tree::{Parent, place_key};
use crate::agent::{Parsed, read_count};
use crate::block::Block;
use crate::content::estimate::Estimate;
use crate::content::{Bodies, Content};
use crate::key::Key;
use crate::note::{SessionNote, TitleAuthor};
use crate::time::{Time, parse_time};
use crate::usage::Usage;

/// Roughly the tokens of the words that pi puts around a summary, and does not log.
const SUMMARY_FRAME: u32 = 25;

/// One parsed line.
pub struct Entry {
    /// The key of its id. Version 1 has none.
    pub id: Option<Key>,
    /// The entry that it follows on from.
    pub parent: Parent,
    /// When it was logged.
    pub time: Option<Time>,
    /// What it says.
    pub change: Change,
}

/// What an entry does to its session.
pub enum Change {
    /// A session begins.
    Header {
        /// Its id.
        session: String,
        /// Its working folder.
        project: String,
    },
    /// Content enters the window.
    Turn(Turn),
    /// The system prompt or the tools change.
    Prompt(Prompt),
    /// A summary replaces the older history.
    Compaction(Compaction),
    /// The summary of a branch that was left enters the window.
    BranchSummary {
        /// The summary.
        summary: Turn,
        /// What it was billed to write.
        usage: Usage,
    },
    /// A request was made outside the conversation, such as one that keeps the cache warm.
    Usage {
        /// The model that served it.
        model: CompactString,
        /// What it was billed.
        usage: Usage,
    },
    /// The content of the entry with this id is left out from here on, or replaced.
    Edit(Key),
    /// Another model is chosen.
    Model(CompactString),
    /// Another thinking level is chosen.
    Effort(CompactString),
    /// The person names the session.
    Title(SessionNote),
    /// Nothing, though a later entry may follow on from it.
    Nothing,
}

/// A `compaction` entry.
pub struct Compaction {
    /// The summary.
    pub summary: Turn,
    /// The id of the oldest entry that stays.
    pub first_kept: Option<Key>,
    /// What the summary was billed to write. Older versions do not say.
    pub usage: Usage,
    /// The whole system prompt and tools from here on, if they are logged.
    pub prompt: Option<Prompt>,
}

/// The members of a line, as they were logged.
#[derive(Default)]
struct RawEntry<'a> {
    kind: &'a str,
    id: Option<Str<'a>>,
    parent: Parent,
    timestamp: &'a str,
    cwd: Option<Str<'a>>,
    name: Option<Str<'a>>,
    summary: Option<Str<'a>>,
    /// The entry that a compaction keeps from, or that an edit changes.
    target: Option<Key>,
    prompt: Option<Prompt>,
    message: RawMessage<'a>,
}

impl<'a> RawEntry<'a> {
    fn read_member(&mut self, scanner: &mut Scanner<'a>, key: &str, bodies: Bodies) -> Result<()> {
        match key {
            "type" => self.kind = scanner.name()?,
            "id" => self.id = scanner.string()?,
            "parentId" => self.parent = Key::of_id(scanner.name()?).map_or(Parent::Root, Parent::Entry),
            "timestamp" => self.timestamp = scanner.name()?,
            "cwd" => self.cwd = scanner.string()?,
            "name" => self.name = scanner.string()?,
            "summary" => self.summary = scanner.string()?,
            "firstKeptEntryId" | "targetId" => self.target = Key::of_id(scanner.name()?),
            "firstKeptEntryIndex" => self.target = read_count(scanner)?.map(place_key),
            "message" => self.message.read(scanner, bodies)?,
            "systemMessage" if scanner.peek()? == b'{' => {
                let mut system = RawMessage::default();
                system.read(scanner, bodies)?;
                self.prompt = Some(system.into_prompt());
            }
            _ => self.message.read_member(scanner, key, bodies)?,
        }
        Ok(())
    }

    fn framed_summary(&self) -> Content<'a> {
        let mut content = Content::of(self.summary);
        content.add_unseen(Estimate::about(SUMMARY_FRAME));
        content
    }

    /// `None` if it is no line of pi's.
    fn into_change(mut self, bodies: Bodies) -> Option<Change> {
        let usage = self.message.usage;
        let is_message = !self.message.role.is_empty();
        Some(match self.kind {
            // `--mode json` prints each finished message as a `message_end`.
            "message" | "message_end" if is_message && self.message.role == "system" => {
                Change::Prompt(self.message.into_prompt())
            }
            "message" | "message_end" if is_message => {
                self.message.into_turn(bodies).map_or(Change::Nothing, Change::Turn)
            }
            _ if self.timestamp.is_empty() => return None,
            "session" => Change::Header { session: self.id?.text().into(), project: self.cwd?.text().into() },
            "custom_message" => {
                self.message.role = "custom";
                Change::Turn(self.message.into_turn(bodies)?)
            }
            "compaction" if self.summary.is_some() => Change::Compaction(Compaction {
                summary: Turn::of(Block::text(Kind::Summary, self.framed_summary(), bodies)),
                first_kept: self.target,
                usage,
                prompt: self.prompt,
            }),
            "branch_summary" => {
                let summary = Turn::of(Block::injected(self.framed_summary(), "branch_summary", bodies));
                Change::BranchSummary { summary, usage }
            }
            "usage" if self.id.is_some() => Change::Usage { model: self.message.model.into(), usage },
            "context_edit" => self.target.map_or(Change::Nothing, Change::Edit),
            "model_change" => Change::Model(self.message.model.into()),
            "thinking_level_change" => Change::Effort(self.message.effort.into()),
            "session_info" => {
                let title = self.name.and_then(|name| SessionNote::title(name, TitleAuthor::Person, bodies));
                title.map_or(Change::Nothing, Change::Title)
            }
            "custom" | "label" if self.id.is_some() => Change::Nothing,
            _ => return None,
        })
    }
}

/// Reads one line as an [`Entry`].
pub fn parse(scanner: &mut Scanner, bodies: Bodies) -> Result<Parsed> {
    let mut raw = RawEntry::default();
    scanner.object(|scanner, key| raw.read_member(scanner, key, bodies))?;
    let id = raw.id.and_then(|id| Key::of_id(id.escaped()));
    let parent = raw.parent;
    let time = parse_time(raw.timestamp);
    Ok(match raw.into_change(bodies) {
        Some(change) => Parsed::Line(Box::new(Entry { id, parent, time, change })),
        None => Parsed::Foreign,
    })
}
