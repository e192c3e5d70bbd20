//! Reads an SQLite database as it was at one moment, with no change to it and no file left beside it.
//!
//! An ordinary read-only connection would create a write-ahead log and its index, and leave them there.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

const MAGIC: &[u8] = b"SQLite format 3\0";
/// This byte of the header is 2 in a database with a write-ahead log.
const WRITE_VERSION_AT: usize = 18;
const LOG: &str = "-wal";
const LOG_INDEX: &str = "-shm";
/// How long to wait for a writer's lock.
const PATIENCE: Duration = Duration::from_secs(1);
/// How often a read is tried while writers come and go.
const ATTEMPTS: usize = 5;
/// SQLite's file system that takes no locks.
const NO_LOCKS: &str = if cfg!(windows) { "vfs=win32-none" } else { "vfs=unix-none" };

/// Where a database keeps a change until it is in the main file.
#[derive(Clone, Copy, PartialEq)]
pub enum Journal {
    /// In the main file at once, under a lock.
    Rollback,
    /// In a log beside it.
    WriteAhead,
}

impl Journal {
    /// That of the file which begins with `start`, if it is an SQLite database.
    pub fn of_header(start: &[u8]) -> Option<Journal> {
        let has_log = start.get(WRITE_VERSION_AT) == Some(&2);
        start.starts_with(MAGIC).then_some(if has_log { Journal::WriteAhead } else { Journal::Rollback })
    }

    /// That of the file at `path`, if it is an SQLite database.
    pub fn of_file(path: &Path) -> Option<Journal> {
        let mut start = [0; WRITE_VERSION_AT + 1];
        File::open(path).ok()?.read_exact(&mut start).ok()?;
        Journal::of_header(&start)
    }
}

/// The files that SQLite may keep beside `database`.
pub fn side_files(database: &Path) -> [PathBuf; 3] {
    [LOG, LOG_INDEX, "-journal"].map(|ending| beside(database, ending))
}

fn beside(database: &Path, ending: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

/// What any write to a file changes.
#[derive(PartialEq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
}

/// What there is of a database on disk.
#[derive(PartialEq)]
struct Files {
    main: Option<Stamp>,
    log: Option<Stamp>,
    has_index: bool,
}

impl Files {
    fn at(path: &Path) -> Files {
        let stamp = |path: &Path| {
            let file = fs::metadata(path).ok()?;
            Some(Stamp { length: file.len(), modified: file.modified().ok() })
        };
        Files {
            main: stamp(path),
            log: stamp(&beside(path, LOG)),
            has_index: beside(path, LOG_INDEX).exists(),
        }
    }
}

/// A connection in a read transaction.
struct Transaction {
    connection: Connection,
    /// Set if the connection holds no lock. What it reads is sound only while the files stay like this.
    unlocked: Option<Files>,
}

impl Transaction {
    fn begin(path: &Path, journal: Journal, files: Files) -> rusqlite::Result<Transaction> {
        // A program that has the database open keeps both the log and its index.
        let is_locked = journal == Journal::Rollback || (files.log.is_some() && files.has_index);
        let parameter = match &files.log {
            _ if is_locked => "readonly_shm=1",
            Some(log) if log.length > 0 => NO_LOCKS,
            _ => "immutable=1",
        };
        let mut address =
            url::Url::from_file_path(path).map_err(|()| rusqlite::Error::InvalidPath(path.into()))?;
        address.set_query(Some(parameter));
        let flags =
            OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(address.as_str(), flags)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.busy_timeout(PATIENCE)?;
        if parameter == NO_LOCKS {
            // In this mode SQLite builds the log's index in memory.
            connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
        }
        // With this, a file that was cut short gives the pages that it still has.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
        connection.execute_batch("BEGIN")?;
        // The first read is what fixes the transaction's moment.
        connection.query_row("SELECT count(*) FROM sqlite_master", [], |_| Ok(()))?;
        Ok(Transaction { connection, unlocked: (!is_locked).then_some(files) })
    }
}

/// One database, opened at the first read.
///
/// Nothing else in the process may open its files from then on: on Unix, closing one gives up SQLite's locks.
pub struct Snapshot {
    path: PathBuf,
    journal: Journal,
    transaction: Option<Transaction>,
}

impl Snapshot {
    /// The database at `path`. If that is a link, the log is beside its target.
    pub fn new(path: &Path, journal: Journal) -> io::Result<Self> {
        Ok(Snapshot { path: fs::canonicalize(path)?, journal, transaction: None })
    }

    /// Runs `query` in the one transaction. If the database was closed and a writer has come since, the result
    /// is thrown away, and `query` runs again in a new transaction.
    pub fn read<T>(&mut self, query: impl Fn(&Connection) -> T) -> io::Result<T> {
        for _ in 0..ATTEMPTS {
            let Some(transaction) = self.take_transaction()? else { continue };
            let result = query(&transaction.connection);
            if transaction.unlocked.as_ref().is_none_or(|files| *files == Files::at(&self.path)) {
                self.transaction = Some(transaction);
                return Ok(result);
            }
        }
        Err(io::Error::other("the database kept changing while it was read"))
    }

    /// `None` if a writer came or went at just that moment.
    fn take_transaction(&mut self) -> io::Result<Option<Transaction>> {
        if self.transaction.is_some() {
            return Ok(self.transaction.take());
        }
        let before = Files::at(&self.path);
        match Transaction::begin(&self.path, self.journal, Files::at(&self.path)) {
            Ok(transaction) => Ok(Some(transaction)),
            Err(_) if before != Files::at(&self.path) => Ok(None),
            Err(error) => Err(io::Error::other(error)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(path: &Path) -> Connection {
        let writer = Connection::open(path).unwrap();
        let sql = "PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS t (n); INSERT INTO t VALUES (1)";
        writer.execute_batch(sql).unwrap();
        writer
    }

    fn count(snapshot: &mut Snapshot) -> i64 {
        let query =
            |connection: &Connection| connection.query_row("SELECT count(*) FROM t", [], |row| row.get(0));
        snapshot.read(query).unwrap().unwrap()
    }

    #[test]
    fn a_writer_that_comes_to_a_closed_database_starts_one_new_transaction() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("what? 100% #1.db");
        drop(write(&path));
        let mut snapshot = Snapshot::new(&path, Journal::WriteAhead).unwrap();
        assert_eq!(count(&mut snapshot), 1);
        let writer = write(&path);
        assert_eq!(count(&mut snapshot), 2);
        writer.execute_batch("INSERT INTO t VALUES (1)").unwrap();
        assert_eq!(count(&mut snapshot), 2);
    }
}
