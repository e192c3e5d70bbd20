//! Finds the files that some sessions need: those that hold them, and all that are tied to those.
//!
//! Every file is searched from end to end, because neither its name nor its first lines say which sessions it
//! holds. That takes a small part of the time that it would take to parse and book it.

use foldhash::{HashMap, HashSet};
use weighbridge_cli::input::{self, Chunk, Chunks};
use weighbridge_cli::parallel;

use super::read::{MAX_LINE, open_raw};
use crate::key::Key;
use crate::source::{Access, Source};
use crate::ties::{Selection, Ties};
use crate::time::Time;

/// A subagent logs its first line within this long of the call that starts it: a minute.
const START_LAG: Time = 60_000;

/// A source, and what the search found in it.
struct Searched<'a> {
    source: &'a Source,
    ties: Ties,
    is_needed: bool,
}

impl Searched<'_> {
    /// A file that cannot be searched, or shows neither a folder nor a session, may hold anything.
    fn search(&mut self, selection: &dyn Selection, buffer: &mut Vec<u8>) {
        let is_searched = self.gather_ties(selection, buffer).is_some();
        let is_known = is_searched && !(self.ties.folders.is_empty() && self.ties.sessions.is_empty());
        // A session's lines may give no id, or no folder.
        let has_session = self.ties.has_fitting_session || selection.fits_session("");
        let has_folder = self.ties.has_fitting_folder || selection.fits_folder("");
        self.is_needed = !is_known || (has_session && has_folder);
    }

    fn gather_ties(&mut self, selection: &dyn Selection, buffer: &mut Vec<u8>) -> Option<()> {
        let source = self.source;
        let find_ties = source.find_ties?;
        let reader: input::Reader = match source.access {
            Access::Plain => Box::new(open_raw(source, 0).ok()?),
            _ => input::open(&source.path).ok()?,
        };
        self.ties.keys.extend(source.subagent.as_deref().map(Key::of));
        let mut chunks = Chunks::new(reader, buffer, MAX_LINE);
        while let Some((_, chunk)) = chunks.next_chunk().ok()? {
            if let Chunk::Lines(lines) = chunk {
                self.ties.search(lines, selection);
                find_ties(lines, &mut self.ties);
            }
        }
        Some(())
    }

    /// A file of several sessions is probably several files joined.
    fn may_be_a_subagents(&self) -> bool {
        self.source.subagent.is_some() || self.ties.sessions.len() > 1
    }
}

/// What all the files of a session tell about it.
struct Session {
    folders: HashSet<Key>,
    /// When the first of its main thread's files ended.
    first_end: Time,
}

fn sessions_of(files: &[Searched]) -> HashMap<Key, Session> {
    let mut sessions: HashMap<Key, Session> = HashMap::default();
    for file in files {
        for &key in &file.ties.sessions {
            let session =
                sessions.entry(key).or_insert(Session { folders: HashSet::default(), first_end: Time::MAX });
            session.folders.extend(&file.ties.folders);
            if let Some(times) = file.ties.times.filter(|_| file.source.subagent.is_none()) {
                session.first_end = session.first_end.min(times.last);
            }
        }
    }
    sessions
}

/// A subagent that outlives `/clear` is billed in the count of the next session in its folder, and no line of
/// either names the other. So a subagent is tied to every count that began in its session's folder while it ran.
fn tie_subagents_to_counts(files: &mut [Searched]) {
    let mut starts_by_folder: HashMap<Key, Vec<Time>> = HashMap::default();
    for Searched { ties, .. } in files.iter().filter(|file| !file.ties.count_starts.is_empty()) {
        for &folder in &ties.folders {
            starts_by_folder.entry(folder).or_default().extend(&ties.count_starts);
        }
    }
    starts_by_folder.values_mut().for_each(|starts| starts.sort_unstable());
    let sessions = sessions_of(files);
    for Searched { ties, .. } in files.iter_mut().filter(|file| file.may_be_a_subagents()) {
        let Some(times) = ties.times else { continue };
        for key in ties.sessions.clone() {
            let session = &sessions[&key];
            let from = times.first.min(session.first_end) - START_LAG;
            for starts in session.folders.iter().filter_map(|folder| starts_by_folder.get(folder)) {
                let later = &starts[starts.partition_point(|&start| start < from)..];
                for &start in later.iter().take_while(|&&start| start <= times.last) {
                    ties.add_time(start);
                }
            }
        }
    }
}

/// Marks as needed each file that shares a tie with a needed one, however long the chain between them.
fn follow_ties(files: &mut [Searched]) {
    let (needed, mut others): (Vec<_>, Vec<_>) = files.iter_mut().partition(|file| file.is_needed);
    let mut reached: HashSet<Key> = needed.iter().flat_map(|file| &file.ties.keys).copied().collect();
    loop {
        let count_before = others.len();
        others.retain_mut(|file| {
            file.is_needed = file.ties.keys.iter().any(|key| reached.contains(key));
            if file.is_needed {
                reached.extend(&file.ties.keys);
            }
            !file.is_needed
        });
        if others.len() == count_before {
            return;
        }
        // The files are in order of time, so one pass in each direction follows a whole chain of resumes.
        others.reverse();
    }
}

/// Takes out of `sources` those that cannot affect a record of the selected sessions. Both parts keep their order.
/// `None` if that would be all of them, or none.
pub fn take_unneeded(
    sources: &mut Vec<Source>,
    selection: &dyn Selection,
    threads: usize,
) -> Option<Vec<Source>> {
    // A stream can be read only once, and may be tied to any file.
    if sources.len() < 2 || sources.iter().any(|source| source.access == Access::Stream) {
        return None;
    }
    let mut files: Vec<Searched> =
        sources.iter().map(|source| Searched { source, ties: Ties::default(), is_needed: true }).collect();
    parallel::for_each(files.iter_mut(), threads, |file, buffer| file.search(selection, buffer));
    tie_subagents_to_counts(&mut files);
    follow_ties(&mut files);
    let needs: Vec<bool> = files.into_iter().map(|file| file.is_needed).collect();
    if !needs.contains(&true) || !needs.contains(&false) {
        return None;
    }
    let mut needs = needs.into_iter();
    Some(sources.extract_if(.., |_| needs.next() == Some(false)).collect())
}
