//! What a file's first bytes and its name say about its place among copies of one history. Nothing here
//! decides which lines count, so a search of the bytes is good enough.

use bstr::ByteSlice;

use super::places::{bare_name, is_usual};
use crate::key::Key;
use crate::period::{Time, parse_time};
use crate::sources::{Source, read_note};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    #[default]
    Main,
    Subagent,
    /// stream-json has placeholders where a saved transcript of the same run has final counts.
    Streamed,
}

#[derive(Default)]
pub struct Head {
    pub rank: Rank,
    pub time: Option<Time>,
    /// Set for Codex, whose forks can be told from their parents only by reading both.
    pub session: Option<Key>,
    pub forked_from: Option<Key>,
    /// A Gemini document, which is older than the log beside it.
    pub is_snapshot: bool,
    /// Found in a folder, with neither the name nor the look of a transcript.
    pub is_foreign: bool,
}

/// The string value of the member whose key ends at the start of `bytes`.
fn value_at(bytes: &[u8]) -> Option<&str> {
    let value = bytes.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start().strip_prefix(b"\"")?;
    value[..value.find_byte(b'"')?].to_str().ok()
}

fn value_of<'a>(bytes: &'a [u8], key: &str) -> Option<&'a str> {
    value_at(&bytes[bytes.find(key)? + key.len()..])
}

const TIMESTAMP: &str = "\"timestamp\"";

pub fn first_time(bytes: &[u8]) -> Option<Time> {
    parse_time(value_of(bytes, TIMESTAMP)?)
}

pub fn last_time(bytes: &[u8]) -> Option<Time> {
    bytes.rfind_iter(TIMESTAMP).find_map(|at| first_time(&bytes[at..]))
}

impl Head {
    /// Also fills in what the file's name says about a subagent.
    pub fn read(bytes: &[u8], source: &mut Source) -> Head {
        let (has, name) = (|text: &str| bytes.find(text).is_some(), bare_name(&source.path));
        // A Claude Code fork starts with its parent's first line, date and all.
        let time = first_time(bytes).map(|time| time + Time::from(has("\"forkedFrom\"")));
        let mut head = Head { time, is_snapshot: name.ends_with(".json"), ..Head::default() };
        if has("\"session_meta\"") {
            head.session = value_of(bytes, "\"id\"").map(Key::of);
            head.forked_from = value_of(bytes, "\"forked_from_id\"").map(Key::of);
        } else if has("\"session_id\"") && !has("\"sessionId\"") {
            head.rank = Rank::Streamed;
        } else if let Some(stem) = name.strip_suffix(".jsonl")
            && let Some(subagent) = stem.strip_prefix("agent-")
            && (has("\"agentId\"") || source.path.iter().any(|folder| folder == "subagents"))
        {
            let meta =
                read_note(&source.path.with_file_name(format!("{stem}.meta.json"))).unwrap_or_default();
            source.subagent_type = value_of(meta.as_bytes(), "\"agentType\"").unwrap_or_default().into();
            (source.subagent, head.rank) = (Some(subagent.into()), Rank::Subagent);
        } else if !source.is_named && !is_usual(&source.path) {
            head.is_foreign = !bytes.trim_ascii_start().starts_with(b"{") || !has("\"sessionId\"");
        }
        head
    }
}
