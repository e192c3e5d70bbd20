//! A file or stream to read, and what a look at its ends tells about it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use crate::agents::AGENTS;
use crate::key::Key;
use crate::reading::SessionRows;
use crate::ties::FindTies;
use crate::time::{Time, parse_time};

/// How a source can be read.
#[derive(Clone, Default, PartialEq)]
pub enum Access {
    /// Once, from its start: stdin, or a pipe that the user named.
    Stream,
    /// From its start, because it is compressed or is not UTF-8.
    #[default]
    Encoded,
    /// In parts, on several threads.
    Plain,
    /// It is these bytes, and no file.
    Memory(Arc<[u8]>),
    /// It is one session of the database at its path.
    Rows(Arc<SessionRows>),
}

/// A file or stream that may hold transcripts.
#[derive(Clone, Default)]
pub struct Source {
    /// Its path, or `-` for stdin.
    pub path: PathBuf,
    /// How it can be read.
    pub access: Access,
    /// The user named it, so it must be a transcript.
    pub is_named: bool,
    /// Its size on disk, or 0 for a stream. A session in a database has a rough share of the file.
    pub length: u64,
    /// When it was last written. Lines with no date of their own fall back on this.
    pub modified: Time,
    /// The subagent's id, if the file's name says that it is a subagent's.
    pub subagent: Option<String>,
    /// What sort of subagent that is, if a file beside it says so.
    pub subagent_type: String,
    /// The key of the id of the call that started it, if that file says so.
    pub started_by: Option<Key>,
    /// Set if a search of its bytes can tell which sessions it holds, and which files it is tied to.
    pub find_ties: Option<FindTies>,
}

impl Source {
    /// Stands for the file's name, so it stays the same when the file is moved or compressed. Where an agent
    /// gives all its transcripts one name, that of the folder is a part of it.
    ///
    /// A session in a database goes by its id, so an archive keeps it when it alone is deleted.
    pub fn key(&self) -> Key {
        let name = weighbridge_cli::input::bare_name(&self.path);
        if AGENTS.iter().any(|agent| agent.is_shared_name(name))
            && let Some(folder) = self.path.parent().and_then(Path::file_name)
        {
            return Key::of(name).and(&folder.to_string_lossy());
        }
        match &self.access {
            Access::Rows(rows) => Key::of(&rows.session.id),
            _ => Key::of(weighbridge_cli::input::bare_name(&self.path)),
        }
    }
}

/// Which of several copies of one history gets the credit for it. The least is read first, and wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// A session's main thread.
    #[default]
    Main,
    /// A subagent, which may start with a copy of its parent's history.
    Subagent,
    /// A log of a stream. It has placeholders where a saved transcript of the same run has final counts.
    Streamed,
}

/// What a file's first bytes say about its place among copies of one history. Nothing here decides which
/// lines count, so a search of the bytes is good enough.
#[derive(Default)]
pub struct Head {
    /// What sort of file it is.
    pub rank: Rank,
    /// It is known to start with a copy of another file's first line, date and all.
    pub starts_with_copy: bool,
    /// Its session, for a format whose forks can be told from their parents only by reading both.
    pub session: Option<Key>,
    /// The session that it was forked from, for such a format.
    pub forked_from: Option<Key>,
    /// Set if it may hold running totals.
    pub find_count_start: Option<FindCountStart>,
}

/// Searches some lines for running totals, and gives the time at which their count began. Totals that need
/// nothing from before their own file give `Time::MAX`.
pub type FindCountStart = fn(&[u8]) -> Option<Time>;

/// The name under which most formats date a line.
pub const TIMESTAMP: &str = "\"timestamp\"";

/// The string after the first `quoted_key` in `bytes`, still escaped. The bytes may end anywhere.
pub fn find_string<'a>(bytes: &'a [u8], quoted_key: &str) -> Option<&'a str> {
    let after_key = &bytes[bytes.find(quoted_key)? + quoted_key.len()..];
    let value = after_key.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start().strip_prefix(b"\"")?;
    value[..value.find_byte(b'"')?].to_str().ok()
}

/// The first timestamp in `bytes`.
pub fn first_time(bytes: &[u8]) -> Option<Time> {
    parse_time(find_string(bytes, TIMESTAMP)?)
}

/// The last timestamp in `bytes`.
pub fn last_time(bytes: &[u8]) -> Option<Time> {
    bytes.rfind_iter(TIMESTAMP).find_map(|at| first_time(&bytes[at..]))
}

/// The text of a small file beside a transcript, if there is one.
pub fn read_side_file(path: &Path) -> Option<String> {
    // Opening a FIFO would hang.
    fs::metadata(path).ok().filter(|file| file.is_file() && file.len() < 1 << 20)?;
    std::io::read_to_string(weighbridge_cli::input::open(path).ok()?).ok()
}
