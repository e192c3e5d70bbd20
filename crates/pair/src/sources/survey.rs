//! A glance at each file's ends: whether a period needs it, and where it stands among copies of the same
//! history. Nothing here decides what is counted, so a search of the bytes is good enough.

use std::convert::Infallible;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use bstr::ByteSlice;
use foldhash::HashSet;
use weighbridge_record::input;

use super::discover::{is_usual, plain_name};
use super::{Access, Source, ordered, read_note};
use crate::key::Key;
use crate::period::{DAY, Period, Time, parse_time};

const GLANCE: u64 = 4 << 10;
const LONG_LOOK: u64 = 128 << 10;
const FILES_PER_JOB: usize = 64;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    #[default]
    Main,
    Subagent,
    /// stream-json has placeholders where a saved transcript of the same run has final counts.
    Streamed,
}

#[derive(Default)]
struct Glance {
    source: Source,
    is_stale: bool,
    is_foreign: bool,
    rank: Rank,
    first_time: Option<Time>,
    last_time: Option<Time>,
    session: Option<Key>,
    forked_from: Option<Key>,
}

/// The string value of the member whose key ends at the start of `bytes`.
fn value_at(bytes: &[u8]) -> Option<&str> {
    let value = bytes.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start().strip_prefix(b"\"")?;
    value[..value.find_byte(b'"')?].to_str().ok()
}

fn value_of<'a>(bytes: &'a [u8], key: &str) -> Option<&'a str> {
    value_at(&bytes[bytes.find(key)? + key.len()..])
}

const TIMESTAMP: &str = "\"timestamp\"";

fn last_time(source: &Source) -> Option<Time> {
    let mut file = File::open(&source.path).ok()?;
    [GLANCE, LONG_LOOK].into_iter().find_map(|length| {
        let mut tail = vec![0; length.min(source.length) as usize];
        file.seek(SeekFrom::Start(source.length - tail.len() as u64))
            .and_then(|_| file.read_exact(&mut tail))
            .ok()?;
        tail.rfind_iter(TIMESTAMP).find_map(|at| parse_time(value_at(&tail[at + TIMESTAMP.len()..])?))
    })
}

impl Glance {
    /// A file that is not there to be read is reported when its turn comes.
    fn look_at_head(&mut self) -> Option<()> {
        let source = &mut self.source;
        let mut head = Vec::with_capacity(GLANCE as usize);
        let mut reader: input::Reader = Box::new(File::open(&source.path).ok()?);
        reader.by_ref().take(GLANCE).read_to_end(&mut head).ok()?;
        if head.starts_with(b"{\"") {
            source.access = Access::Plain;
        } else {
            reader = input::open(&source.path).ok()?;
            head.clear();
        }
        if value_of(&head, TIMESTAMP).is_none() {
            let _ = reader.take(LONG_LOOK).read_to_end(&mut head);
        }
        self.first_time = value_of(&head, TIMESTAMP).and_then(parse_time);
        let is_streamed = head.find("\"session_id\"").is_some() && head.find("\"sessionId\"").is_none();
        if head.find("\"session_meta\"").is_some() {
            self.session = value_of(&head, "\"id\"").map(Key::of);
            self.forked_from = value_of(&head, "\"forked_from_id\"").map(Key::of);
        } else if is_streamed {
            self.rank = Rank::Streamed;
        } else if !source.is_named && !is_usual(&source.path) {
            self.is_foreign =
                !head.trim_ascii_start().starts_with(b"{") || head.find("\"sessionId\"").is_none();
        }
        if let Some(stem) = plain_name(&source.path).strip_suffix(".jsonl")
            && let Some(name) = stem.strip_prefix("agent-")
            && self.rank == Rank::Main
            && (head.find("\"agentId\"").is_some() || source.path.iter().any(|folder| folder == "subagents"))
        {
            let meta =
                read_note(&source.path.with_file_name(format!("{stem}.meta.json"))).unwrap_or_default();
            source.subagent_type = value_of(meta.as_bytes(), "\"agentType\"").unwrap_or_default().into();
            (source.subagent, self.rank) = (Some(name.into()), Rank::Subagent);
        }
        // A fork starts with its parent's first line, date and all.
        if head.find("\"forkedFrom\"").is_some() {
            self.first_time = self.first_time.map(|time| time + 1);
        }
        Some(())
    }

    /// Both the file system and the last line must put the file before the period: either alone can mislead.
    fn take(&mut self, since: Option<Time>) {
        if self.source.access == Access::Stream {
            return;
        }
        let is_before = |time: Time| since.is_some_and(|since| time + DAY < since);
        self.is_stale = is_before(self.source.modified) && last_time(&self.source).is_some_and(is_before);
        if !self.is_stale {
            self.look_at_head();
        }
    }

    fn order(&self) -> (Rank, Time) {
        (self.rank, self.first_time.unwrap_or(Time::MAX))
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
    let mut family: HashSet<Key> = glances.iter().filter_map(|glance| glance.forked_from).collect();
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
            let ids = [glance.session, glance.forked_from].into_iter().flatten();
            if ids.clone().any(|id| family.contains(&id)) {
                glance.is_stale = false;
                family.extend(ids);
            }
        }
    }
}

/// The sources that the period needs: main threads first, and the earliest first. Also whether there were older ones.
pub fn survey(sources: Vec<Source>, period: &Period, threads: usize) -> (Vec<Source>, bool) {
    let mut glances: Vec<Glance> =
        sources.into_iter().map(|source| Glance { source, ..Glance::default() }).collect();
    for_each(&mut glances, threads, |glance| glance.take(period.since));
    recall_relatives(&mut glances, threads);
    let any_stale = glances.iter().any(|glance| glance.is_stale);
    glances.retain(|glance| !glance.is_stale && !glance.is_foreign);
    // Copies of one history start at the same time. Then the one that ends first is taken for the original.
    glances.sort_unstable_by_key(Glance::order);
    for twins in glances.chunk_by_mut(|a, b| a.order() == b.order()).filter(|twins| twins.len() > 1) {
        for_each(twins, threads, |glance| {
            glance.last_time =
                (glance.source.access == Access::Plain).then(|| last_time(&glance.source)).flatten();
        });
        // A Gemini chat's log is newer than the document beside it.
        let is_document = |glance: &Glance| plain_name(&glance.source.path).ends_with(".json");
        twins.sort_by_cached_key(|glance| {
            (is_document(glance), glance.last_time, glance.source.path.as_os_str().to_owned())
        });
    }
    (glances.into_iter().map(|glance| glance.source).collect(), any_stale)
}
