//! GitHub Copilot CLI sessions: one log of events for each, with its subagents' events among them.
//!
//! Every event has an id, which a fork's copy of it keeps. A resumed session goes on in the same file.

mod data;
mod line;
mod reader;
mod thread;
mod usage;

use std::path::{Path, PathBuf};

use weighbridge_json::{Result, Scanner};

use crate::agent::{Agent, Parsed, Reader, path_variable};
use crate::content::Bodies;
use crate::source::{Head, Source, find_string};
use crate::ties::only_ids;

const NAME: &str = "copilot";

/// GitHub's Copilot CLI.
pub struct CopilotCli;

impl Agent for CopilotCli {
    fn name(&self) -> &'static str {
        NAME
    }

    fn default_folders(&self, home: &Path) -> Vec<PathBuf> {
        vec![path_variable("COPILOT_HOME").unwrap_or(home.join(".copilot")).join("session-state")]
    }

    /// Its databases quote the conversation, and its snapshots are copies of the project's files.
    fn is_passed_over(&self, name: &str) -> bool {
        let database = name.trim_end_matches("-wal").trim_end_matches("-shm");
        matches!(database, "session.db" | "session-store.db") || name == "rewind-file-snapshots"
    }

    fn is_shared_name(&self, name: &str) -> bool {
        name == "events.jsonl"
    }

    fn describe(&self, start: &[u8], source: &mut Source) -> Option<Head> {
        let is_json = start.trim_ascii_start().starts_with(b"{");
        let first_event =
            find_string(start, "\"type\"").filter(|kind| is_json && line::is_event_type(kind))?;
        // Without this event, only the name of the file's folder tells its session.
        if first_event == "session.start" {
            source.find_ties = Some(only_ids);
        }
        Some(Head::default())
    }

    fn is_likely(&self, opening: &[u8]) -> bool {
        let Some(kind) = opening.strip_prefix(b"{\"type\":\"") else { return false };
        kind.iter().find(|byte| matches!(byte, b'.' | b'"')) == Some(&b'.')
    }

    fn parse(&self, scanner: &mut Scanner, bodies: Bodies) -> Result<Parsed> {
        line::parse(scanner, bodies)
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::new(reader::CopilotReader::default())
    }
}
