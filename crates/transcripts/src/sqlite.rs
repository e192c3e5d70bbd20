//! What must be known about an agent that keeps its sessions in an SQLite database.
//!
//! Each session is read as if it were a file of its own, and its rows as that file's lines. So parsing, damage,
//! periods and archives work as they do for any transcript.

use rusqlite::Connection;

use crate::source::Rank;
use crate::time::Time;

/// A page takes no further message once it has this many bytes.
const PAGE_BYTES: usize = 1 << 20;

/// The queries that turn an agent's tables into lines for [`Agent::parse`](crate::agent::Agent::parse).
pub trait Tables: Sync {
    /// Every session, or `None` if the database is another program's.
    fn sessions(&self, connection: &Connection) -> rusqlite::Result<Option<Vec<StoredSession>>>;

    /// Adds the lines of `session`'s messages, from [`Page::next_message`] on, until the page is full.
    fn fill(&self, connection: &Connection, session: &str, page: &mut Page) -> rusqlite::Result<()>;
}

/// A session in a database.
pub struct StoredSession {
    /// Its id.
    pub id: String,
    /// Whether it is a main thread or a subagent.
    pub rank: Rank,
    /// The line that comes before its messages.
    pub heading: String,
    /// How many messages it has.
    pub messages: u64,
    /// When it was created. A fork is younger than its parent.
    pub created: Time,
    /// When anything last happened to its main thread or to any subagent of that.
    pub last_active: Time,
}

/// Some consecutive lines of a session.
#[derive(Default)]
pub struct Page {
    /// The lines, each one JSON object.
    pub lines: Vec<Vec<u8>>,
    /// How many of the session's messages this page and those before it have begun.
    pub next_message: u32,
    bytes: usize,
}

impl Page {
    /// An empty page that starts at this message.
    pub fn starting_at(next_message: u32) -> Self {
        Page { next_message, ..Page::default() }
    }

    /// Adds a line.
    pub fn push(&mut self, line: Vec<u8>) {
        self.bytes += line.len();
        self.lines.push(line);
    }

    /// Whether the next message belongs on another page.
    pub fn is_full(&self) -> bool {
        self.bytes >= PAGE_BYTES
    }
}
