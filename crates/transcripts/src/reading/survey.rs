//! A glance at each file's ends: whether a period needs it, and where it stands among copies of the same
//! history.

use std::convert::Infallible;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use foldhash::HashSet;
use weighbridge_cli::input;

use super::formats::{self, has_transcript_name};
use super::ordered::ordered;
use crate::key::Key;
use crate::source::{self, Access, Head, Rank, Source, first_time};
use crate::time::{DAY, Time};

/// How many bytes are read, look after look, until a time turns up.
const LOOKS: [u64; 3] = [4 << 10, 24 << 10, 128 << 10];
const FILES_PER_JOB: usize = 64;

#[derive(Default)]
struct Glance {
    source: Source,
    is_stale: bool,
    head: Head,
    /// Found in a folder, with neither the name nor the look of a transcript.
    is_foreign: bool,
    first_time: Option<Time>,
    has_twin: bool,
    last_time: Option<Time>,
}

fn last_time(source: &Source) -> Option<Time> {
    let mut file = File::open(&source.path).ok()?;
    LOOKS.into_iter().find_map(|length| {
        let mut tail = vec![0; length.min(source.length) as usize];
        file.seek(SeekFrom::Start(source.length - tail.len() as u64))
            .and_then(|_| file.read_exact(&mut tail))
            .ok()?;
        source::last_time(&tail)
    })
}

impl Glance {
    /// A file that is not there to be read is reported when its turn comes.
    fn look_at_head(&mut self) -> Option<()> {
        let source = &mut self.source;
        let mut head = Vec::with_capacity(LOOKS[0] as usize);
        let mut reader: input::Reader = Box::new(File::open(&source.path).ok()?);
        reader.by_ref().take(LOOKS[0]).read_to_end(&mut head).ok()?;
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
    fn take(&mut self, since: Option<Time>) {
        if matches!(self.source.access, Access::Stream | Access::Memory(_)) {
            return;
        }
        let is_before = |time: Time| since.is_some_and(|since| time + DAY < since);
        self.is_stale = is_before(self.source.modified) && last_time(&self.source).is_some_and(is_before);
        if !self.is_stale {
            self.look_at_head();
        }
    }

    fn order(&self) -> (Rank, Time) {
        (self.head.rank, self.first_time.unwrap_or(Time::MAX))
    }
}

fn for_each(glances: &mut [Glance], threads: usize, look: impl Fn(&mut Glance) + Sync) {
    if glances.len() <= FILES_PER_JOB {
        return glances.iter_mut().for_each(look);
    }
    let jobs = glances.chunks_mut(FILES_PER_JOB.max(glances.len() / threads / 4)).collect();
    let work = |job: &mut [Glance], _: &mut (), _: &mut dyn FnMut(()) -> bool| job.iter_mut().for_each(&look);
    let Ok(()) = ordered(jobs, threads, work, |()| Ok::<(), Infallible>(()));
}

/// A Codex fork replays its family's history under new dates, so the family must be read to recognise it.
fn recall_relatives(glances: &mut [Glance], threads: usize) {
    let mut family: HashSet<Key> = glances.iter().filter_map(|glance| glance.head.forked_from).collect();
    if family.is_empty() {
        return;
    }
    for_each(glances, threads, |glance| {
        if glance.is_stale {
            glance.look_at_head();
        }
    });
    let mut size = 0;
    while std::mem::replace(&mut size, family.len()) < family.len() {
        for glance in glances.iter_mut() {
            let ids = [glance.head.session, glance.head.forked_from].into_iter().flatten();
            if ids.clone().any(|id| family.contains(&id)) {
                glance.is_stale = false;
                family.extend(ids);
            }
        }
    }
}

/// The sources that the period needs: main threads first, and the earliest first.
/// Also whether there were older ones.
pub fn survey(sources: Vec<Source>, since: Option<Time>, threads: usize) -> (Vec<Source>, bool) {
    let mut glances: Vec<Glance> =
        sources.into_iter().map(|source| Glance { source, ..Glance::default() }).collect();
    for_each(&mut glances, threads, |glance| glance.take(since));
    recall_relatives(&mut glances, threads);
    let any_stale = glances.iter().any(|glance| glance.is_stale);
    glances.retain(|glance| !glance.is_stale && !glance.is_foreign);
    // Copies of one history start at the same time. Then the one that ends first is taken for the original.
    glances.sort_unstable_by_key(Glance::order);
    for twins in glances.chunk_by_mut(|a, b| a.order() == b.order()).filter(|twins| twins.len() > 1) {
        twins.iter_mut().for_each(|glance| glance.has_twin = true);
    }
    for_each(&mut glances, threads, |glance| {
        if glance.has_twin && glance.source.access == Access::Plain {
            glance.last_time = last_time(&glance.source);
        }
    });
    // A whole document is older than the log beside it.
    let is_document = |glance: &Glance| input::bare_name(&glance.source.path).ends_with(".json");
    let rank = |glance: &Glance| (glance.order(), is_document(glance), glance.last_time);
    glances.sort_by(|a, b| (rank(a), a.source.path.as_os_str()).cmp(&(rank(b), b.source.path.as_os_str())));
    (glances.into_iter().map(|glance| glance.source).collect(), any_stale)
}
