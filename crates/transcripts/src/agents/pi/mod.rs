//! pi's sessions: a header, and then a tree of entries, in which each names its parent.
//!
//! A fork copies entries. Those of version 1 have no ids, and get random ones when pi next opens the file. So
//! an entry's identity is its time and content, and its id serves only to follow the tree.

mod entry;
mod message;
mod prompt;
mod reader;
mod ties;
mod tree;

use std::path::{Path, PathBuf};

use weighbridge_json::{Result, Scanner};

use crate::agent::{Agent, Parsed, Reader, path_variable};
use crate::content::Bodies;
use crate::source::{Head, Source, find_string};

const NAME: &str = "pi";

/// The pi coding agent.
pub struct Pi;

impl Agent for Pi {
    fn name(&self) -> &'static str {
        NAME
    }

    fn default_folders(&self, home: &Path) -> Vec<PathBuf> {
        // pi itself expands a leading `~` in these variables.
        let folder = |variable| {
            let path = path_variable(variable)?;
            Some(path.strip_prefix("~").map_or(path.clone(), |rest| home.join(rest)))
        };
        let agent = folder("PI_CODING_AGENT_DIR").unwrap_or(home.join(".pi/agent"));
        vec![folder("PI_CODING_AGENT_SESSION_DIR").unwrap_or(agent.join("sessions"))]
    }

    fn describe(&self, start: &[u8], source: &mut Source) -> Option<Head> {
        let is_header = start.trim_ascii_start().starts_with(b"{")
            && find_string(start, "\"type\"") == Some("session")
            && find_string(start, "\"cwd\"").is_some();
        if !is_header {
            return None;
        }
        source.find_ties = Some(ties::find_ties);
        Some(Head::default())
    }

    fn is_likely(&self, opening: &[u8]) -> bool {
        opening.starts_with(br#"{"type":"message""#) || opening.starts_with(br#"{"type":"compaction""#)
    }

    fn parse(&self, scanner: &mut Scanner, bodies: Bodies) -> Result<Parsed> {
        entry::parse(scanner, bodies)
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::new(reader::PiReader::default())
    }
}
