//! Looks at each file's ends, to learn whether a period needs it and where it stands among copies of the
//! same history.

use std::io::{self, Read};
use std::path::PathBuf;

use foldhash::HashSet;
use weighbridge_cli::{input, parallel};

use super::counts::count_start;
use super::database;
use super::formats::{self, has_transcript_name};
use super::losses::Losses;
use super::read::open_raw;
use super::snapshot::{Journal, side_files};
use crate::key::Key;
use crate::source::{self, Access, Head, Rank, Source, first_time};
use crate::time::{DAY, Time};

/// How many bytes are read, look after look, until a time turns up.
const LOOKS: [u64; 3] = [4 << 10, 24 << 10, 128 << 10];
const FILES_PER_JOB: usize = 64;

/// A source that may be read, with what its ends tell.
#[derive(Default)]
struct Candidate {
    source: Source,
    /// It ended before the period.
    is_stale: bool,
    /// The time of its last line, if that is well before the period.
    ended_early: Option<Time>,
    head: Head,
    /// Set if it is an SQLite database.
    journal: Option<Journal>,
    /// Found in a folder, with neither the name nor the look of a transcript.
    is_foreign: bool,
    first_time: Option<Time>,
    /// Another file has the same [`Start`], so one may be a copy of the other.
    shares_start: bool,
    last_time: Option<Time>,
    /// When the count of its running totals began, if that was looked for.
    count_start: Option<Time>,
}

fn last_time(source: &Source) -> Option<Time> {
    for look in LOOKS {
        let length = look.min(source.length);
        let mut tail = vec![0; length as usize];
        open_raw(source, source.length - length).ok()?.read_exact(&mut tail).ok()?;
        if let Some(time) = source::last_time(&tail) {
            return Some(time);
        }
    }
    None
}

fn is_well_before(time: Time, since: Option<Time>) -> bool {
    since.is_some_and(|since| time + DAY < since)
}

impl Candidate {
    /// The candidate for a session in a database, whose rows tell what a file's ends would.
    fn of_session(source: Source, since: Option<Time>) -> Candidate {
        let mut candidate = Candidate::default();
        if let Access::Rows(rows) = &source.access {
            let session = &rows.session;
            candidate.head.rank = session.rank;
            candidate.first_time = Some(session.created);
            candidate.last_time = Some(session.last_active);
            candidate.ended_early = candidate.last_time.filter(|&time| is_well_before(time, since));
            candidate.is_stale = candidate.ended_early.is_some();
        }
        Candidate { source, ..candidate }
    }

    /// A file that is not there to be read is reported when its turn comes.
    fn look_at_head(&mut self) -> Option<()> {
        let source = &mut self.source;
        let mut head = Vec::with_capacity(LOOKS[0] as usize);
        let mut reader: input::Reader = Box::new(open_raw(source, 0).ok()?);
        reader.by_ref().take(LOOKS[0]).read_to_end(&mut head).ok()?;
        self.journal = Journal::of_header(&head);
        if self.journal.is_some() {
            return Some(());
        }
        if input::is_plain(&head) {
            source.access = Access::Plain;
        } else {
            reader = input::open(&source.path).ok()?;
            head.clear();
        }
        for length in LOOKS {
            if first_time(&head).is_none() {
                head.reserve(length as usize);
                let _ = reader.by_ref().take(length).read_to_end(&mut head);
            }
        }
        let described = formats::describe(&head, source);
        self.is_foreign = described.is_none() && !source.is_named && !has_transcript_name(&source.path);
        self.head = described.unwrap_or_default();
        // A copy has the date of its original, and must come after it.
        self.first_time = first_time(&head).map(|time| time + Time::from(self.head.starts_with_copy));
        Some(())
    }

    /// Both the file system and the last line must put the file before the period: either alone can mislead.
    fn inspect(&mut self, since: Option<Time>) {
        if matches!(self.source.access, Access::Stream | Access::Memory(_)) {
            return;
        }
        let ended = is_well_before(self.source.modified, since).then(|| last_time(&self.source)).flatten();
        // A database's end tells nothing, and its latest rows may be in a file beside it.
        self.ended_early = ended
            .filter(|&time| is_well_before(time, since) && Journal::of_file(&self.source.path).is_none());
        self.is_stale = self.ended_early.is_some();
        if !self.is_stale {
            self.look_at_head();
        }
    }

    fn start(&self) -> Start {
        Start { rank: self.head.rank, time: self.first_time.unwrap_or(Time::MAX) }
    }

    fn reading_order(&self) -> ReadingOrder<'_> {
        ReadingOrder {
            start: self.start(),
            is_document: input::bare_name(&self.source.path).ends_with(".json"),
            last_time: self.last_time,
            path: self.source.path.as_os_str(),
        }
    }
}

/// What copies of one history have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Start {
    rank: Rank,
    time: Time,
}

/// Files are read in the order of these fields.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ReadingOrder<'a> {
    start: Start,
    /// A whole document is older than the log beside it, which is read first.
    is_document: bool,
    /// Of two copies, the one that ends first is taken for the original.
    last_time: Option<Time>,
    path: &'a std::ffi::OsStr,
}

/// Runs `look` on every file, on several threads if there are many.
fn for_each(candidates: &mut [Candidate], threads: usize, look: impl Fn(&mut Candidate) + Sync) {
    parallel::for_each(candidates.chunks_mut(FILES_PER_JOB), threads, |job, _: &mut ()| {
        job.iter_mut().for_each(&look)
    });
}

/// A Codex fork replays its family's history under new dates, so the family must be read to recognise it.
fn recall_relatives(candidates: &mut [Candidate], threads: usize) {
    let mut family: HashSet<Key> =
        candidates.iter().filter_map(|candidate| candidate.head.forked_from).collect();
    if family.is_empty() {
        return;
    }
    for_each(candidates, threads, |candidate| {
        if candidate.is_stale {
            candidate.look_at_head();
        }
    });
    while add_relatives(&mut family, candidates) {}
}

/// Marks the files of `family` as needed, and adds their sessions and parents to it. Returns whether it grew.
fn add_relatives(family: &mut HashSet<Key>, candidates: &mut [Candidate]) -> bool {
    let size_before = family.len();
    for candidate in candidates {
        let ids = [candidate.head.session, candidate.head.forked_from];
        if ids.iter().flatten().any(|id| family.contains(id)) {
            candidate.is_stale = false;
            family.extend(ids.into_iter().flatten());
        }
    }
    family.len() > size_before
}

/// Running totals include requests in the files of subagents and forks. If those were skipped, their requests
/// would seem to have left no line. None of them can have ended before the count began.
fn recall_counted(candidates: &mut [Candidate], threads: usize) {
    if !candidates.iter().any(|candidate| candidate.is_stale) {
        return;
    }
    for_each(candidates, threads, |candidate| {
        if let Some(find) = candidate.head.find_count_start.filter(|_| !candidate.is_stale) {
            let start = count_start(&candidate.source, find);
            candidate.count_start = start.map(|start| start.min(candidate.first_time.unwrap_or(start)));
        }
    });
    let Some(earliest) = candidates.iter().filter_map(|candidate| candidate.count_start).min() else {
        return;
    };
    for_each(candidates, threads, |candidate| {
        if candidate.is_stale && candidate.ended_early.is_some_and(|time| time >= earliest) {
            candidate.is_stale = false;
            candidate.look_at_head();
        }
    });
}

/// Puts each database's sessions in the place of its files. No file may be looked at after this.
fn open_databases(candidates: &mut Vec<Candidate>, since: Option<Time>, losses: &mut Losses) {
    let databases: Vec<Candidate> =
        candidates.extract_if(.., |candidate| candidate.journal.is_some()).collect();
    let beside: HashSet<PathBuf> = databases.iter().flat_map(|file| side_files(&file.source.path)).collect();
    if !beside.is_empty() {
        candidates.retain(|candidate| !beside.contains(&candidate.source.path));
    }
    for Candidate { source: file, journal, .. } in databases {
        let Some(journal) = journal else { continue };
        match database::sessions(&file, journal) {
            Ok(Some(sessions)) => {
                candidates.extend(sessions.into_iter().map(|source| Candidate::of_session(source, since)));
            }
            Ok(None) if file.is_named => {
                losses.unreadable(&file.path, &io::Error::other("not a database of any known agent"));
            }
            Err(error) if file.is_named || has_transcript_name(&file.path) => {
                losses.unreadable(&file.path, &error)
            }
            // Another program's, as far as can be told.
            Ok(None) | Err(_) => {}
        }
    }
}

/// Puts originals before their copies. Only files that start alike need their ends read.
fn sort_for_reading(candidates: &mut [Candidate], threads: usize) {
    candidates.sort_unstable_by_key(Candidate::start);
    for alike in candidates.chunk_by_mut(|a, b| a.start() == b.start()) {
        let shares_start = alike.len() > 1;
        for candidate in alike {
            candidate.shares_start = shares_start;
        }
    }
    for_each(candidates, threads, |candidate| {
        if candidate.shares_start && candidate.source.access == Access::Plain {
            candidate.last_time = last_time(&candidate.source);
        }
    });
    candidates.sort_by(|a, b| a.reading_order().cmp(&b.reading_order()));
}

/// The sources that a period needs.
pub struct Survey {
    /// Main threads first, and the earliest first.
    pub sources: Vec<Source>,
    /// The files that ended before the period.
    pub stale: Vec<PathBuf>,
    /// When the last of those ended.
    pub stale_until: Option<Time>,
}

/// Chooses and orders the sources for the period that starts at `since`.
pub fn survey(sources: Vec<Source>, since: Option<Time>, threads: usize, losses: &mut Losses) -> Survey {
    let mut candidates: Vec<Candidate> =
        sources.into_iter().map(|source| Candidate { source, ..Candidate::default() }).collect();
    for_each(&mut candidates, threads, |candidate| candidate.inspect(since));
    recall_counted(&mut candidates, threads);
    recall_relatives(&mut candidates, threads);
    open_databases(&mut candidates, since, losses);
    let stale = candidates.iter().filter(|candidate| candidate.is_stale);
    let stale_until = stale.clone().filter_map(|candidate| candidate.ended_early).max();
    let stale = stale.map(|candidate| candidate.source.path.clone()).collect();
    candidates.retain(|candidate| !candidate.is_stale && !candidate.is_foreign);
    sort_for_reading(&mut candidates, threads);
    Survey { sources: candidates.into_iter().map(|candidate| candidate.source).collect(), stale, stale_until }
}
