//! Makes a source of each session in an agent's database.

use std::io;
use std::sync::{Arc, Mutex};

use weighbridge_cli::lock;

use super::snapshot::{Journal, Snapshot};
use crate::agents::AGENTS;
use crate::source::{Access, Source};
use crate::sqlite::{Page, StoredSession, Tables};

/// The rows of one session.
pub struct SessionRows {
    /// Which session it is.
    pub session: StoredSession,
    tables: &'static dyn Tables,
    /// All the sessions of a database share one transaction. Threads take turns to copy rows out of it.
    snapshot: Arc<Mutex<Snapshot>>,
}

impl PartialEq for SessionRows {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.snapshot, &other.snapshot) && self.session.id == other.session.id
    }
}

impl SessionRows {
    /// Calls `take` with each line until it returns false. A message that cannot be read is an error, which is
    /// given once those after it have been tried.
    pub fn each_line(&self, mut take: impl FnMut(&[u8]) -> bool) -> io::Result<()> {
        let id = &self.session.id;
        let mut first_error = None;
        let mut next_message = 0;
        let mut is_wanted = take(self.session.heading.as_bytes());
        while is_wanted {
            // The lock must not be held during `take`, which may wait for a thread that needs it.
            let (page, outcome) = lock(&self.snapshot).read(|connection| {
                let mut page = Page::starting_at(next_message);
                let outcome = self.tables.fill(connection, id, &mut page);
                (page, outcome)
            })?;
            let may_have_more = page.is_full() || (outcome.is_err() && page.next_message > next_message);
            is_wanted = page.lines.iter().all(|line| take(line)) && may_have_more;
            next_message = page.next_message;
            first_error = first_error.or(outcome.err());
        }
        first_error.map_or(Ok(()), |error| Err(io::Error::other(format!("session {id}: {error}"))))
    }
}

/// A source for each session in `file`, or `None` if it is no agent's database.
pub fn sessions(file: &Source, journal: Journal) -> io::Result<Option<Vec<Source>>> {
    let mut snapshot = Snapshot::new(&file.path, journal)?;
    for tables in AGENTS.iter().filter_map(|agent| agent.tables()) {
        let found = snapshot.read(|connection| tables.sessions(connection))?.map_err(io::Error::other)?;
        let Some(sessions) = found else { continue };
        let snapshot = Arc::new(Mutex::new(snapshot));
        let messages: u64 = sessions.iter().map(|session| session.messages).sum();
        let source = |session: StoredSession| Source {
            length: file.length / messages.max(1) * session.messages,
            access: Access::Rows(Arc::new(SessionRows { session, tables, snapshot: snapshot.clone() })),
            ..file.clone()
        };
        return Ok(Some(sessions.into_iter().map(source).collect()));
    }
    Ok(None)
}
