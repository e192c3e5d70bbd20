//! Claude Code: its transcripts, Cowork's, and `claude -p --output-format stream-json`.

mod attachment;
mod blocks;
mod circumstances;
mod dates;
mod files;
mod line;
mod listing;
mod model_calls;
mod notes;
mod parse;
mod reader;
mod shapes;
#[cfg(test)]
mod tests;
mod ties;
mod tool_details;
mod totals;
mod turns;
mod usage;
mod windows;

use std::path::{Path, PathBuf};

use weighbridge_json::{Result, Scanner};

use crate::agent::{Agent, Parsed, Reader};
use crate::content::Bodies;
use crate::source::{Head, Source};

const NAME: &str = "claude";

/// Anthropic's Claude Code.
pub struct ClaudeCode;

impl Agent for ClaudeCode {
    fn name(&self) -> &'static str {
        NAME
    }

    fn always_speaks_anthropic(&self) -> bool {
        true
    }

    fn default_folders(&self, home: &Path) -> Vec<PathBuf> {
        files::default_folders(home)
    }

    fn is_transcript_name(&self, name: &str) -> bool {
        name.ends_with(".jsonl") || name == model_calls::FILE_NAME
    }

    /// `tool-results` holds output that was not sent, and Cowork's audit log repeats its transcripts.
    fn is_passed_over(&self, name: &str) -> bool {
        matches!(name, "tool-results" | "audit.jsonl") || name.ends_with(".meta.json")
    }

    fn describe(&self, start: &[u8], source: &mut Source) -> Option<Head> {
        files::describe(start, source)
    }

    fn parse(&self, scanner: &mut Scanner, bodies: Bodies) -> Result<Parsed> {
        parse::parse(scanner, bodies)
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::new(reader::ClaudeReader::default())
    }
}
