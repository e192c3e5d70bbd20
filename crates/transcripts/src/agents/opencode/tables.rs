//! The queries that give a session's rows as the lines that [`super::line`] describes.

use foldhash::HashMap;
use rusqlite::{Connection, Result, Row, params};
use weighbridge_json::quote;

use super::line::OPENING;
use crate::source::Rank;
use crate::sqlite::{Page, StoredSession, Tables};
use crate::time::Time;

/// Counts the columns that are read. Every version of the database has them all.
const KNOWN_COLUMNS: &str = "SELECT
    (SELECT count(*) FROM pragma_table_info('session')
        WHERE name IN ('id', 'parent_id', 'directory', 'title', 'time_created', 'time_updated')) = 6
    AND (SELECT count(*) FROM pragma_table_info('message')
        WHERE name IN ('id', 'session_id', 'time_created', 'data')) = 4
    AND (SELECT count(*) FROM pragma_table_info('part') WHERE name IN ('id', 'message_id', 'data')) = 3";
const SESSIONS: &str =
    "SELECT id, parent_id, directory, title, time_created, time_updated FROM session ORDER BY id";
const ACTIVITY: &str = "SELECT count(*), max(time_created) FROM message WHERE session_id = ?";
const MESSAGES: &str = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created, id LIMIT -1 OFFSET ?";
const PARTS: &str = "SELECT data FROM part WHERE message_id = ? ORDER BY id";

/// Subagents are followed this far up, which ends a loop of damaged links.
const DEEPEST_SUBAGENT: usize = 64;

/// The tables `session`, `message` and `part`.
pub struct OpenCodeTables;

struct SessionRow {
    id: String,
    parent: String,
    directory: String,
    title: String,
    created: Time,
    last_active: Time,
    messages: u64,
}

impl Tables for OpenCodeTables {
    fn sessions(&self, connection: &Connection) -> Result<Option<Vec<StoredSession>>> {
        if !connection.query_row(KNOWN_COLUMNS, [], |row| row.get::<_, bool>(0))? {
            return Ok(None);
        }
        let rows = session_rows(connection)?;
        let parents: HashMap<&str, &str> = rows.iter().map(|row| (&*row.id, &*row.parent)).collect();
        let mut last_active: HashMap<&str, Time> = HashMap::default();
        for row in &rows {
            let latest = last_active.entry(main_thread(&row.id, &parents)).or_default();
            *latest = row.last_active.max(*latest);
        }
        let stored = |row: &SessionRow| {
            let main = main_thread(&row.id, &parents);
            let [id, main_id, directory, title] = [&*row.id, main, &row.directory, &row.title].map(quote);
            StoredSession {
                id: row.id.clone(),
                rank: if row.parent.is_empty() { Rank::Main } else { Rank::Subagent },
                heading: format!(
                    r#"{OPENING}"session","id":{id},"main":{main_id},"directory":{directory},"title":{title}}}"#
                ),
                messages: row.messages,
                created: row.created,
                last_active: last_active[main],
            }
        };
        Ok(Some(rows.iter().map(stored).collect()))
    }

    fn fill(&self, connection: &Connection, session: &str, page: &mut Page) -> Result<()> {
        let mut select_messages = connection.prepare(MESSAGES)?;
        let mut select_parts = connection.prepare(PARTS)?;
        let mut messages = select_messages.query(params![session, page.next_message])?;
        while !page.is_full()
            && let Some(message) = messages.next()?
        {
            page.next_message += 1;
            let id = text(message, 0);
            let members = format!(r#""id":{},"created":{},"data":"#, quote(&id), number(message, 1));
            let line = |table: &str, data: &[u8]| {
                [OPENING.as_bytes(), table.as_bytes(), members.as_bytes(), data, b"}"].concat()
            };
            page.push(line(r#""message","#, bytes(message, 2)));
            let mut parts = select_parts.query([&id])?;
            while let Some(part) = parts.next()? {
                page.push(line(r#""part","#, bytes(part, 0)));
            }
        }
        Ok(())
    }
}

fn session_rows(connection: &Connection) -> Result<Vec<SessionRow>> {
    let mut select_activity = connection.prepare(ACTIVITY)?;
    let read = |row: &Row| {
        let mut session = SessionRow {
            id: text(row, 0),
            parent: text(row, 1),
            directory: text(row, 2),
            title: text(row, 3),
            created: number(row, 4),
            last_active: number(row, 5),
            messages: 0,
        };
        let activity = select_activity.query_row([&session.id], |row| Ok([number(row, 0), number(row, 1)]));
        // Damage here is reported when the session is read, and the other sessions are still wanted.
        let [messages, latest] = activity.unwrap_or_default();
        session.messages = messages as u64;
        session.last_active = session.last_active.max(latest);
        Ok(session)
    };
    connection.prepare(SESSIONS)?.query_map([], read)?.collect()
}

/// The session at the top of `id`'s line of parents.
fn main_thread<'a>(id: &'a str, parents: &HashMap<&'a str, &'a str>) -> &'a str {
    let parent = |id: &&str| parents.get(*id).copied().filter(|parent| !parent.is_empty());
    std::iter::successors(Some(id), parent).take(DEEPEST_SUBAGENT).last().unwrap_or(id)
}

/// A column's text. SQLite lets a column hold any type, and another type gives nothing.
fn bytes<'a>(row: &'a Row, column: usize) -> &'a [u8] {
    row.get_ref(column).ok().and_then(|value| value.as_bytes().ok()).unwrap_or_default()
}

fn text(row: &Row, column: usize) -> String {
    String::from_utf8_lossy(bytes(row, column)).into()
}

fn number(row: &Row, column: usize) -> i64 {
    row.get(column).unwrap_or(0).clamp(0, crate::time::END_OF_TIME)
}
