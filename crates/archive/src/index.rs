//! The archive's list of its parts: which file each is from, and what that file held.

use std::collections::BTreeSet;
use std::io::BufReader;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use weighbridge_cli::run::{Result, Status, Stop};
use weighbridge_cli::{input, parallel};
use weighbridge_ledger::Memory;
use weighbridge_transcripts::Key;

use crate::folder::{Folder, Month};

/// One [`Part`] to a line.
pub const NAME: &str = ".index.zst";

/// The records that came from one transcript file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Part {
    /// What its records have in their [`TAG`](crate::months::TAG) field.
    pub tag: String,
    /// The file that may replace it. `None` once the part is closed.
    pub file: Option<Key>,
    /// A hash of its records and its memory.
    pub digest: u64,
    /// The months that its records are in.
    pub months: BTreeSet<Month>,
    /// The sessions that its records are of.
    pub sessions: BTreeSet<String>,
    /// A [`Memory`]. Most runs need few of them, so it is parsed on demand.
    pub memory: Box<RawValue>,
}

impl Part {
    /// What the ledger needs to know of its file.
    pub fn memory(&self) -> Result<Memory> {
        serde_json::from_str(self.memory.get()).map_err(damaged)
    }
}

/// Every part of an archive.
#[derive(Default)]
pub struct Index {
    parts: Vec<Part>,
    /// The position of each file's open part.
    open: HashMap<Key, usize>,
    is_changed: bool,
}

/// `memory` as a part holds it.
pub fn to_json(memory: &Memory) -> Result<Box<RawValue>> {
    to_raw_value(memory).map_err(damaged)
}

fn damaged(cause: impl std::fmt::Display) -> Stop {
    Stop::Failed(format!(
        "the archive's {NAME}: {cause}; nothing was changed. Restore that file, or delete it"
    ))
}

impl Index {
    /// Reads the folder's index. It is empty if there is none.
    pub fn read(folder: &Folder, threads: usize) -> Result<Self> {
        let mut index = Index::default();
        let Some(path) = folder.saved(NAME) else { return Ok(index) };
        let text = std::io::read_to_string(BufReader::new(input::open(&path).map_err(damaged)?));
        for part in parallel::map(text.map_err(damaged)?.lines(), threads, serde_json::from_str::<Part>) {
            let part = part.map_err(damaged)?;
            index.open.extend(part.file.map(|file| (file, index.parts.len())));
            index.parts.push(part);
        }
        Ok(index)
    }

    /// Stages the index, unless it is as it was read.
    pub fn write_if_changed(&self, folder: &Folder) -> Result<()> {
        if !self.is_changed {
            return Ok(());
        }
        let mut output = folder.stage(NAME)?;
        for part in &self.parts {
            serde_json::to_writer(&mut output.buffer, part).map_err(damaged)?;
            output.buffer.push(b'\n');
            output.flush_if_full()?;
        }
        output.finish(Status::Success).map(drop)
    }

    /// The open part of `file`.
    pub fn part_of(&self, file: Key) -> Option<&Part> {
        self.open.get(&file).map(|&at| &self.parts[at])
    }

    /// The tags of all parts.
    pub fn tags(&self) -> HashSet<String> {
        self.parts.iter().map(|part| part.tag.clone()).collect()
    }

    /// The memories of the parts that none of `files` will replace.
    pub fn memories_beyond(&self, files: &HashSet<Key>) -> Result<Vec<Memory>> {
        let stays = |part: &&Part| part.file.is_none_or(|file| !files.contains(&file));
        self.parts.iter().filter(stays).map(Part::memory).collect()
    }

    /// Makes `part` the open part of `file`.
    pub fn put(&mut self, file: Key, part: Part) {
        self.is_changed = true;
        match self.open.get(&file) {
            Some(&at) => self.parts[at] = part,
            None => {
                self.open.insert(file, self.parts.len());
                self.parts.push(part);
            }
        }
    }

    /// Keeps the open part of `file` for good.
    pub fn close(&mut self, file: Key) {
        if let Some(at) = self.open.remove(&file) {
            self.parts[at].file = None;
            self.is_changed = true;
        }
    }

    /// Adds a closed part for history that untracked records have paid for.
    pub fn hold(&mut self, memory: &Memory) -> Result<()> {
        self.parts.push(Part { memory: to_json(memory)?, ..Part::default() });
        self.is_changed = true;
        Ok(())
    }
}
