//! Saved records that belong to no part: those that 0.1.0 or `merge` wrote, or whose index was lost.
//!
//! Nothing says which keys they paid for, and their ids need not be today's. So they are compared by transcript
//! and time. If a transcript still has a message at each time that was saved of it, fresh records replace the
//! saved ones. If not, those stay, and whatever a file repeats of them is held: taken as paid for.
//!
//! Say that a deleted session has saved records at 10:00, 10:01 and 10:02, and that a fork's file has the same
//! call at 10:01, the same reply at 10:02, and its own prompt at 11:00. The call ties the fork to the session.
//! The reply is the last thing that they share, so the fork's file is held up to 10:02.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use weighbridge_cli::parallel;
use weighbridge_cli::run::Result;
use weighbridge_ledger::{FileNotes, Meeting, Memory};
use weighbridge_record::{Kind, Record};
use weighbridge_transcripts::time::{Time, parse_time};
use weighbridge_transcripts::{Key, Place};

use crate::folder::{Folder, Month};
use crate::fresh::Fresh;
use crate::index::Index;
use crate::months::{each_saved, tag_of};

/// What becomes of the untracked records.
#[derive(Default)]
pub struct Verdict {
    /// The transcripts whose records are replaced.
    pub replaced: HashSet<Key>,
    /// The months that have those.
    pub months: BTreeSet<Month>,
    /// What new files repeat of the others.
    pub held: Vec<Memory>,
}

/// What some records show of one transcript: a main thread, or a subagent.
#[derive(Default)]
struct Transcript {
    session: Key,
    /// Its content, without the ledger's own records.
    content: Vec<Content>,
    /// The keys of the ids that its records have or name.
    ids: Vec<Key>,
    months: BTreeSet<Month>,
    priced_models: HashSet<Key>,
    unpriced_models: HashSet<Key>,
    /// It is a subagent's or was compacted, so a fork's running totals include requests that the fork lacks.
    is_beyond_forks: bool,
}

/// One record, as far as it can be told in any release.
#[derive(Clone, Copy)]
struct Content {
    time: Time,
    id: Key,
    /// The key of its time and kind.
    moment: Key,
}

/// The key of the transcript that `record` is from.
pub fn transcript_of(record: &Record) -> Key {
    let parts = [&record.agent, &record.session, &record.subagent];
    parts.iter().fold(Key::default(), |key, part| key.and(part.as_deref().unwrap_or_default()))
}

fn transcript_at(place: &Place) -> Key {
    Key::default().and(place.agent).and(&place.session).and(&place.subagent)
}

impl Transcript {
    fn add(&mut self, record: &Record) {
        self.session = Key::of(record.session.as_deref().unwrap_or_default());
        self.is_beyond_forks |= record.subagent.is_some() || record.known_kind() == Some(Kind::Summary);
        // Older archives have no requests, and the content tells all that they would.
        if record.is_request() {
            return;
        }
        self.add_models(record);
        let Some(kind) = record.known_kind() else { return };
        let Some(time) = record.ts.as_deref().and_then(parse_time) else { return };
        let id = record.id.as_deref().unwrap_or_default();
        if !kind.is_from_ledger() {
            let id = Key::of(id).and_number(record.chars.unwrap_or(0));
            self.ids.push(id);
            self.content.push(Content { time, id, moment: Key::of(kind.name()).and_number(time as u64) });
        } else if let Some((response, _)) = id.strip_prefix("baseline:").and_then(|rest| rest.split_once(':'))
        {
            // The provider's id of the first response ties a fork to a parent that made no call.
            self.ids.push(Key::of(response).and_number(time as u64));
        }
    }

    /// Adds what the records of a later month show.
    fn append(&mut self, later: Transcript) {
        self.session = later.session;
        self.content.extend(later.content);
        self.ids.extend(later.ids);
        self.months.extend(later.months);
        self.priced_models.extend(later.priced_models);
        self.unpriced_models.extend(later.unpriced_models);
        self.is_beyond_forks |= later.is_beyond_forks;
    }

    fn add_models(&mut self, record: &Record) {
        let unpriced = record.unpriced.iter().flat_map(|models| &models.0);
        self.unpriced_models.extend(unpriced.map(|(model, _)| Key::of(model)));
        match &record.charges {
            Some(charges) => {
                let priced = charges.iter().filter(|charge| charge.usd.is_some());
                self.priced_models.extend(priced.filter_map(|charge| charge.model.as_deref()).map(Key::of));
            }
            None if record.unpriced.is_none() && record.billed_tokens > Some(0) => {
                self.priced_models.extend(record.model.as_deref().map(Key::of));
            }
            None => {}
        }
    }

    /// The time of the last of its content that repeats `saved`. `is_same` says that it has the same ids.
    fn last_shared_with(&self, saved: &Transcript, is_same: bool) -> Option<Time> {
        let ids: HashSet<Key> = saved.ids.iter().copied().collect();
        let moments: HashSet<Key> = saved.content.iter().map(|content| content.moment).collect();
        let end = saved.content.iter().map(|content| content.time).max().filter(|_| is_same);
        let is_shared = |content: &&Content| {
            ids.contains(&content.id) || moments.contains(&content.moment) || Some(content.time) <= end
        };
        self.content.iter().filter(is_shared).map(|content| content.time).max()
    }
}

/// Compares the untracked records with the files that the index does not know. The others have been compared.
pub fn compare(folder: &Folder, index: &Index, fresh: &Fresh, threads: usize) -> Result<Verdict> {
    let mut verdict = Verdict::default();
    let new_parts = fresh.parts.iter().filter(|(file, _)| index.part_of(**file).is_none());
    let new_files: HashMap<&str, Key> = new_parts.map(|(&file, part)| (part.tag.as_str(), file)).collect();
    let mut saved =
        if new_files.is_empty() { HashMap::default() } else { read_untracked(folder, index, threads)? };
    if saved.is_empty() {
        return Ok(verdict);
    }
    let mut found: HashMap<Key, HashMap<Key, Transcript>> = HashMap::default();
    each_saved(&fresh.records.path, |record, _| {
        if let Some(&file) = tag_of(record).and_then(|tag| new_files.get(tag)) {
            found.entry(file).or_default().entry(transcript_of(record)).or_default().add(record);
        }
        Ok(())
    })?;

    verdict.replaced = replaceable(&saved, &found, new_files.values().copied(), fresh);
    for id in &verdict.replaced {
        verdict.months.extend(saved.remove(id).into_iter().flat_map(|transcript| transcript.months));
    }
    let kept = Kept::new(saved);
    for (file, transcripts) in &found {
        verdict.held.extend(fresh.notes.files.get(file).and_then(|notes| kept.held_of(transcripts, notes)));
    }
    Ok(verdict)
}

fn read_untracked(folder: &Folder, index: &Index, threads: usize) -> Result<HashMap<Key, Transcript>> {
    let tags = index.tags();
    let read_month = |(month, name): (Month, String)| {
        let mut saved: HashMap<Key, Transcript> = HashMap::default();
        let Some(path) = folder.saved(&name) else { return Ok(saved) };
        each_saved(&path, |record, _| {
            if !tag_of(record).is_some_and(|tag| tags.contains(tag)) {
                let transcript = saved.entry(transcript_of(record)).or_default();
                transcript.add(record);
                transcript.months.insert(month.clone());
            }
            Ok(())
        })?;
        Ok(saved)
    };
    let mut saved: HashMap<Key, Transcript> = HashMap::default();
    for of_month in parallel::map(folder.months()?, threads, read_month) {
        for (id, transcript) in of_month? {
            saved.entry(id).or_default().append(transcript);
        }
    }
    Ok(saved)
}

/// The saved transcripts that `files` hold whole, and that would lose no price.
fn replaceable(
    saved: &HashMap<Key, Transcript>,
    found: &HashMap<Key, HashMap<Key, Transcript>>,
    files: impl Iterator<Item = Key>,
    fresh: &Fresh,
) -> HashSet<Key> {
    let meetings = files.filter_map(|file| fresh.notes.files.get(&file)).flat_map(|notes| &notes.meetings);
    let met: HashSet<Key> =
        meetings.map(|met| transcript_at(&met.place).and_number(met.time as u64)).collect();
    let mut unpriced: HashMap<Key, HashSet<Key>> = HashMap::default();
    for (&id, transcript) in found.values().flatten() {
        unpriced.entry(id).or_default().extend(&transcript.unpriced_models);
    }
    let is_replaceable = |(id, transcript): &(&Key, &Transcript)| {
        let is_there = |content: &Content| met.contains(&id.and_number(content.time as u64));
        let keeps_its_prices = match unpriced.get(*id) {
            Some(models) => models.is_disjoint(&transcript.priced_models),
            // It has no fresh records: another file has the credit for them, or else it is gone or left out.
            None => !fresh.is_filtered && !transcript.content.is_empty(),
        };
        keeps_its_prices && transcript.content.iter().all(is_there)
    };
    saved.iter().filter(is_replaceable).map(|(&id, _)| id).collect()
}

/// The untracked transcripts that stay, arranged for finding their copies.
struct Kept {
    transcripts: HashMap<Key, Transcript>,
    /// The transcript that has each id.
    owners: HashMap<Key, Key>,
    /// The sessions of those that are [beyond forks](Transcript::is_beyond_forks).
    beyond_forks: HashSet<Key>,
}

impl Kept {
    fn new(transcripts: HashMap<Key, Transcript>) -> Self {
        let mut owners = HashMap::default();
        let mut beyond_forks = HashSet::default();
        for (&owner, transcript) in &transcripts {
            owners.extend(transcript.ids.iter().map(|&id| (id, owner)));
            beyond_forks.extend(transcript.is_beyond_forks.then_some(transcript.session));
        }
        Kept { transcripts, owners, beyond_forks }
    }

    /// What one file, with these transcripts and notes, repeats of the kept ones.
    fn held_of(&self, found: &HashMap<Key, Transcript>, notes: &FileNotes) -> Option<Memory> {
        let mut ends: HashMap<Key, Time> = HashMap::default();
        // Records do not give tokens by class, so such a count cannot be set against them.
        let mut totals_overlap = false;
        for (&id, transcript) in found {
            let mut relatives: HashSet<Key> =
                transcript.ids.iter().filter_map(|id| self.owners.get(id)).copied().collect();
            relatives.insert(id);
            totals_overlap |= self.beyond_forks.contains(&transcript.session);
            for relative in relatives {
                let Some(saved) = self.transcripts.get(&relative) else { continue };
                totals_overlap |= self.beyond_forks.contains(&saved.session);
                if let Some(time) = transcript.last_shared_with(saved, relative == id) {
                    let end = ends.entry(id).or_insert(time);
                    *end = time.max(*end);
                }
            }
        }
        // A call's record has the time of the call, and covers the result that follows it.
        let mut follows_held = false;
        let is_held = |met: &&Meeting| {
            let is_early = ends.get(&transcript_at(&met.place)).is_some_and(|&end| met.time <= end);
            follows_held = is_early || (follows_held && met.is_result);
            follows_held
        };
        (totals_overlap || !ends.is_empty())
            .then(|| notes.part(notes.meetings.iter().filter(is_held), totals_overlap))
    }
}
