//! One event: `{type, data, id, timestamp, agentId}`.

use crate::label::Label;
use compact_str::CompactString;
use weighbridge_json::{Result, Scanner, Str};
use weighbridge_record::Kind;

use super::data::{Binary, Data};
use super::usage::Bill;
use crate::agent::Parsed;
use crate::block::{Block, Blocks, Outcome};
use crate::content::estimate::Form;
use crate::content::{Bodies, Body, Content};
use crate::key::Key;
use crate::note::{SessionNote, TitleAuthor};
use crate::shape::Shape;
use crate::time::{Time, parse_time};

/// What stands before the dot in the types of the events that are saved.
#[rustfmt::skip]
const TOPICS: [&str; 11] = [
    "session", "assistant", "tool", "user", "system", "subagent", "model", "hook", "skill", "permission",
    "external_tool",
];

/// An event that bears on a context window or its bill.
pub struct Line {
    /// The same for every copy of the event.
    pub key: Key,
    /// When it was logged.
    pub time: Option<Time>,
    /// The id of the subagent whose event it is, or empty.
    pub subagent: CompactString,
    /// The id of the call that started that subagent. Older versions give only this.
    pub parent_call: CompactString,
    /// The model that it names, or empty.
    pub model: CompactString,
    /// What it says.
    pub entry: Entry,
}

/// What an event says.
pub enum Entry {
    /// The session with this id begins.
    Start(String, Surroundings),
    /// The session was resumed, or has moved to another folder or branch.
    Moved(Surroundings),
    /// Nothing but [`Line::model`].
    ModelChange,
    /// A subagent of this sort begins.
    Subagent(String),
    /// The system prompt was stated.
    System(Shape),
    /// The model was given these blocks. The last of them also has these assets.
    Input(Blocks, Vec<Key>),
    /// The model made these blocks, in the response with this id.
    Output(Blocks, Option<Key>),
    /// Later events refer to an image or document with these measures by this id.
    Asset(Key, Body),
    /// A request was billed.
    Usage(Bill),
    /// A summary of the history so far is being written. The thread may go on meanwhile.
    CompactionStart,
    /// That has ended.
    CompactionEnd {
        /// What replaces the history, unless the compaction failed.
        summary: Option<Block>,
        /// What it was billed.
        bill: Option<Bill>,
    },
    /// The history was dropped.
    Cleared,
    /// The plan's quota is used up.
    LimitHit,
    /// The session was named.
    Named(SessionNote),
}

/// Where a session works.
#[derive(Default)]
pub struct Surroundings {
    /// The working folder.
    pub folder: Option<Label>,
    /// The git branch.
    pub branch: Option<Label>,
}

/// Whether Copilot gives its events types such as `kind`.
pub fn is_event_type(kind: &str) -> bool {
    kind == "abort" || kind.split_once('.').is_some_and(|(topic, _)| TOPICS.contains(&topic))
}

/// Whether events of this type only repeat others. They are many, so their data is not looked into.
fn is_repetition(kind: &str) -> bool {
    kind == "tool.execution_start" || kind.starts_with("model.")
}

/// Whether a shell's result ends as `<shellId: 0 completed with exit code 1>`, or with another code but 0.
fn ends_in_failure(text: &str) -> bool {
    let Some(rest) = text.strip_suffix('>') else { return false };
    let before_code = rest.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '-');
    before_code.ends_with(" with exit code ") && &rest[before_code.len()..] != "0"
}

/// Adds the files that have their bytes to `content`, and returns the ids of the assets that have the others.
fn attach(binaries: &[Binary], content: &mut Content) -> Vec<Key> {
    let mut assets = Vec::new();
    for binary in binaries {
        if binary.base64.is_empty() {
            assets.extend(binary.asset_id);
        } else if binary.media_type.starts_with("image") {
            content.add_image(binary.base64);
        } else if binary.media_type.ends_with("pdf") {
            content.add_document(binary.base64);
        }
    }
    assets
}

impl Data<'_> {
    fn surroundings(&self) -> Surroundings {
        Surroundings { folder: Label::of_json(self.folder), branch: Label::of_json(self.branch) }
    }

    /// What the person typed is the prompt. What Copilot put around it, such as the date, is injected.
    fn into_prompt(self, is_subagents: bool, bodies: Bodies) -> Entry {
        let is_task = is_subagents && self.source.starts_with("agent-");
        let is_prompt = (matches!(self.source, "" | "user") || is_task) && !self.is_autopilots;
        let mut content = Content::of(self.sent_text.or(self.text));
        let mut blocks = Blocks::new();
        if is_prompt
            && let (Some(typed), Some(sent)) = (self.text, self.sent_text)
            && let Some((before, after)) = sent.text().rsplit_once(&*typed.text())
        {
            let around = [before, after].concat();
            if !around.is_empty() {
                blocks.push(Block::injected(Content::of_plain(&around), "prompt_context", bodies));
            }
            content = Content::of(self.text);
        }
        let assets = attach(&self.binaries, &mut content);
        // A source goes on with a name or an id, as in `skill-pdf`.
        let source = self.source.split('-').next().unwrap_or_default();
        blocks.push(match is_prompt {
            true => Block::text(Kind::Prompt, content, bodies),
            false => Block::injected(content, source, bodies),
        });
        Entry::Input(blocks, assets)
    }

    fn into_output(self, bodies: Bodies) -> Entry {
        let is_said = |text: Option<Str>| text.is_some_and(|text| !text.escaped().is_empty());
        let mut blocks = Blocks::new();
        if self.has_hidden_reasoning || is_said(self.reasoning) {
            blocks.push(Block::text(Kind::Thinking, Content::of(self.reasoning), bodies));
        }
        if is_said(self.text) {
            blocks.push(Block::text(Kind::Reply, Content::of(self.text), bodies));
        }
        blocks.extend(self.calls.into_iter().map(Block::Call));
        Entry::Output(blocks, Key::of_id(self.response_id))
    }

    fn into_result(self, bodies: Bodies) -> Entry {
        let mut content = Content::of(self.text.or(self.error_text));
        let assets = attach(&self.binaries, &mut content);
        if self.is_user_requested {
            return Entry::Input([Block::injected(content, "user_command", bodies)].into(), assets);
        }
        // `success` says only that the tool ran, and stays true when its command fails.
        let has_failed = match self.exit_code {
            Some(code) => !matches!(code.trim(), "0" | "null"),
            None => ends_in_failure(content.escaped()),
        };
        let is_error = has_failed || self.success == Some(false);
        Entry::Input([Block::Result(Outcome::new(self.call_id, content, is_error, bodies))].into(), assets)
    }

    fn into_entry(self, kind: &str, is_subagents: bool, bodies: Bodies) -> Option<Entry> {
        let notice = |source| {
            Entry::Input([Block::injected(Content::of(self.text), source, bodies)].into(), Vec::new())
        };
        Some(match kind {
            "session.start" => Entry::Start(self.session_id.into(), self.surroundings()),
            "session.resume" | "session.context_changed" => Entry::Moved(self.surroundings()),
            "session.model_change" => Entry::ModelChange,
            "subagent.started" => Entry::Subagent(self.agent_name.into()),
            "system.message" if self.role == "developer" => notice("developer"),
            "system.message" => {
                let mut shape = Shape::default();
                shape.add_system(self.text?);
                Entry::System(shape)
            }
            "system.notification" => notice("notification"),
            "skill.context_delivered" => notice("skill"),
            "user.message" => self.into_prompt(is_subagents, bodies),
            "assistant.message" => self.into_output(bodies),
            "tool.execution_complete" => self.into_result(bodies),
            "session.binary_asset" => {
                let id = self.asset.asset_id?;
                let mut content = Content::default();
                attach(&[self.asset], &mut content);
                Entry::Asset(id, content.finish(Form::Plain, Bodies::Drop))
            }
            "session.usage_record" => Entry::Usage(self.bill?),
            "session.compaction_start" => Entry::CompactionStart,
            "session.compaction_complete" => {
                let text = self.text.filter(|_| self.success != Some(false));
                let summary = text.map(|text| Block::text(Kind::Summary, Content::of(Some(text)), bodies));
                Entry::CompactionEnd { summary, bill: self.bill }
            }
            "session.context_cleared" => Entry::Cleared,
            "session.error" if self.error_type == "quota" => Entry::LimitHit,
            "session.title_changed" => {
                Entry::Named(SessionNote::title(self.text?, TitleAuthor::Agent, bodies)?)
            }
            _ => return None,
        })
    }
}

/// Reads one event as a [`Line`].
pub fn parse(scanner: &mut Scanner, bodies: Bodies) -> Result<Parsed> {
    let start = scanner.position();
    let mut kind = "";
    let mut id = "";
    let mut timestamp = "";
    let mut subagent = "";
    let mut data: Option<Data> = None;
    scanner.object(|scanner, key| match key {
        "type" => scanner.name().map(|text| kind = text),
        "id" => scanner.name().map(|text| id = text),
        "timestamp" => scanner.name().map(|text| timestamp = text),
        "agentId" => scanner.name().map(|text| subagent = text),
        "data" => {
            let data = data.get_or_insert_default();
            if is_repetition(kind) { scanner.skip() } else { data.read(scanner) }
        }
        _ => scanner.skip(),
    })?;
    let Some(data) = data.filter(|_| is_event_type(kind)) else { return Ok(Parsed::Foreign) };
    let parent_call: CompactString = match &data.bill {
        Some(bill) => bill.parent_call.clone(),
        None if kind == "subagent.started" => data.call_id.into(),
        None => data.parent_call.into(),
    };
    let model = data.model.into();
    let is_subagents = !subagent.is_empty() || !parent_call.is_empty();
    let Some(entry) = data.into_entry(kind, is_subagents, bodies) else { return Ok(Parsed::Idle) };
    let key = Key::of_id(id).unwrap_or_else(|| Key::of(&scanner.text()[start..scanner.position()]));
    let time = parse_time(timestamp);
    Ok(Parsed::Line(Box::new(Line { key, time, subagent: subagent.into(), parent_call, model, entry })))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_closing_exit_code_other_than_zero_is_a_failure() {
        assert!(ends_in_failure("no\\n<exited with exit code 10>"));
        assert!(ends_in_failure("<shellId: 3 completed with exit code -1>"));
        assert!(!ends_in_failure("<exited with exit code 1>\\n<exited with exit code 0>"));
        assert!(!ends_in_failure("<h1>"));
    }
}
