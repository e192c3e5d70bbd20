//! Gemini CLI chats: one document, or a log in which a later line replaces an earlier one with its id.

mod history;
mod line;
mod parts;
mod reader;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use weighbridge_json::{Result, Scanner};

use crate::agent::{Agent, Line, Parsed, Reader, path_variable};
use crate::content::Bodies;
use crate::source::{Head, Rank, Source, find_string};

const NAME: &str = "gemini";

/// Google's Gemini CLI.
pub struct GeminiCli;

impl Agent for GeminiCli {
    fn name(&self) -> &'static str {
        NAME
    }

    fn default_folders(&self, home: &Path) -> Vec<PathBuf> {
        let home = path_variable("GEMINI_CLI_HOME").unwrap_or(home.into());
        // Under the macOS sandbox it writes to the second.
        vec![home.join(".gemini/tmp"), home.join(".cache/.gemini/tmp")]
    }

    fn is_transcript_name(&self, name: &str) -> bool {
        name.ends_with(".jsonl") || name.starts_with("session-") && name.ends_with(".json")
    }

    fn describe(&self, start: &[u8], _source: &mut Source) -> Option<Head> {
        let is_chat = start.trim_ascii_start().starts_with(b"{")
            && start.contains_str("\"sessionId\"")
            && start.contains_str("\"projectHash\"");
        let is_subagent = find_string(start, "\"kind\"") == Some("subagent");
        let rank = if is_subagent { Rank::Subagent } else { Rank::Main };
        is_chat.then(|| Head { rank, ..Head::default() })
    }

    fn parse_torn(&self, scanner: &mut Scanner, bodies: Bodies) -> Option<Line> {
        Some(Box::new(line::parse_torn(scanner, bodies)?))
    }

    fn parse(&self, scanner: &mut Scanner, bodies: Bodies) -> Result<Parsed> {
        line::parse(scanner, bodies)
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::new(reader::GeminiReader::default())
    }
}
