//! Codex CLI rollouts.
//!
//! A fork may replay its parent with new timestamps, and most lines have no id. So a line's identity is its
//! content, within its family of forks and its turn. A fork with a `history_base` replays nothing.

mod item;
mod limits;
mod line;
mod payload;
mod reader;
mod script;
#[cfg(test)]
mod tests;
mod usage;

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use weighbridge_json::{Result, Scanner};

use crate::agent::{Agent, Parsed, Reader, path_variable};
use crate::content::Bodies;
use crate::key::Key;
use crate::source::{Head, Source, find_string};
use crate::ties::only_ids;

const NAME: &str = "codex";

/// OpenAI's Codex CLI.
pub struct Codex;

impl Agent for Codex {
    fn name(&self) -> &'static str {
        NAME
    }

    fn logs_compaction_as_response(&self) -> bool {
        true
    }

    fn default_folders(&self, home: &Path) -> Vec<PathBuf> {
        let codex = path_variable("CODEX_HOME").unwrap_or(home.join(".codex"));
        vec![codex.join("sessions"), codex.join("archived_sessions")]
    }

    fn describe(&self, start: &[u8], source: &mut Source) -> Option<Head> {
        if !start.contains_str("\"session_meta\"") {
            return None;
        }
        source.find_ties = Some(only_ids);
        Some(Head {
            session: find_string(start, "\"id\"").map(Key::of),
            forked_from: find_string(start, "\"forked_from_id\"").map(Key::of),
            ..Head::default()
        })
    }

    fn is_likely(&self, opening: &[u8]) -> bool {
        opening.starts_with(b"{\"timestamp\"")
    }

    fn parse(&self, scanner: &mut Scanner, bodies: Bodies) -> Result<Parsed> {
        line::parse(scanner, bodies)
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::new(reader::CodexReader::default())
    }
}
