//! OpenCode: one SQLite database, with a row for each session, message and part of a message.

mod line;
mod part;
mod reader;
mod tables;

use std::path::{Path, PathBuf};

use weighbridge_json::{Result, Scanner};

use crate::agent::{Agent, Parsed, Reader, path_variable};
use crate::content::Bodies;
use crate::source::{Head, Source};
use crate::sqlite::Tables;

const NAME: &str = "opencode";
const DATABASE: &str = "opencode.db";

/// OpenCode.
pub struct OpenCode;

impl Agent for OpenCode {
    fn name(&self) -> &'static str {
        NAME
    }

    /// The databases themselves, since their folder also holds whole work trees.
    fn default_folders(&self, home: &Path) -> Vec<PathBuf> {
        let folder = path_variable("XDG_DATA_HOME").unwrap_or(home.join(".local/share")).join(NAME);
        if let Some(database) = path_variable("OPENCODE_DB") {
            return vec![folder.join(database)];
        }
        // A build of another release channel writes to `opencode-CHANNEL.db`.
        let entries = std::fs::read_dir(&folder).into_iter().flatten().flatten();
        let mut names: Vec<String> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.retain(|name| name != DATABASE && self.is_transcript_name(name));
        names.sort();
        names.insert(0, DATABASE.into());
        names.iter().map(|name| folder.join(name)).collect()
    }

    fn is_transcript_name(&self, name: &str) -> bool {
        name.starts_with(NAME) && name.ends_with(".db")
    }

    fn tables(&self) -> Option<&'static dyn Tables> {
        Some(&tables::OpenCodeTables)
    }

    fn describe(&self, _start: &[u8], _source: &mut Source) -> Option<Head> {
        None
    }

    fn is_likely(&self, opening: &[u8]) -> bool {
        opening.starts_with(line::OPENING.as_bytes())
    }

    fn parse(&self, scanner: &mut Scanner, bodies: Bodies) -> Result<Parsed> {
        if !self.is_likely(&scanner.text().as_bytes()[scanner.position()..]) {
            scanner.skip()?;
            return Ok(Parsed::Foreign);
        }
        // A tool's input may look like such a line, so one that is found inside a damaged row does not count.
        Ok(line::parse(scanner, bodies)?.map_or(Parsed::Idle, |line| Parsed::Bare(Box::new(line))))
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::new(reader::OpenCodeReader::default())
    }
}
