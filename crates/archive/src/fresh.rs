//! Reads the transcripts that are there, and puts their records in a scratch file.

use foldhash::{HashMap, HashSet};
use weighbridge_classify::Classifier;
use weighbridge_cli::parallel;
use weighbridge_cli::run::{Result, Status};
use weighbridge_ledger::{Notes, Prices};
use weighbridge_pair::{Bodies, Job, Options, each_record_beyond};
use weighbridge_transcripts::Key;
use xxhash_rust::xxh3::xxh3_64;

use crate::folder::Folder;
use crate::index::{Index, Part, to_json};
use crate::months::{TAG, month_of};
use crate::scratch::{Scratch, ScratchWriter};

/// What the transcripts give today.
pub struct Fresh {
    /// The records.
    pub records: Scratch,
    /// The transcript files that were read, and not set aside.
    pub files: HashSet<Key>,
    /// The part that each of them makes, if it gave anything.
    pub parts: HashMap<Key, Part>,
    /// What the ledger met in them.
    pub notes: Notes,
    /// `--project` or `--session` may have left records out.
    pub is_filtered: bool,
    /// Whether all could be read.
    pub status: Status,
}

/// What every reading of one run has in common.
pub struct Reader<'a> {
    /// The archive.
    pub folder: &'a Folder,
    /// The prices to charge.
    pub prices: &'a Prices,
    /// Labels the records and drops their text.
    pub classifier: &'a Classifier,
    /// Whether a long reading may show its progress on the terminal.
    pub show_progress: bool,
}

impl Reader<'_> {
    /// Reads the transcripts, with what `index` holds of absent files and of `set_aside` taken as paid for.
    pub fn read(&self, options: &Options, index: &Index, set_aside: &HashSet<Key>) -> Result<Fresh> {
        let mut scratch = ScratchWriter::create(self.folder.scratch("fresh.ndjson"))?;
        let now = jiff::Timestamp::now().as_nanosecond() as u64;
        let new_part = |file: Key| {
            // The time sets a file's new part apart from its closed ones.
            let tag =
                index.part_of(file).map_or_else(|| file.and_number(now).to_string(), |part| part.tag.clone());
            Part { tag, file: Some(file), ..Part::default() }
        };
        let is_wanted = |file: Key| file != Key::default() && !set_aside.contains(&file);

        let mut files = HashSet::default();
        let mut recall = |found: Vec<Key>| {
            files.extend(found.into_iter().filter(|&file| is_wanted(file)));
            index.memories_beyond(&files)
        };
        let mut parts: HashMap<Key, Part> = HashMap::default();
        let mut line = Vec::new();
        let job = Job { bodies: Bodies::Drop, show_progress: self.show_progress, output: None };
        let outcome = each_record_beyond(options, self.prices, job, &mut recall, &mut |file, record| {
            if !is_wanted(file) {
                return Ok(());
            }
            self.classifier.classify(record);
            line.clear();
            record.write_classified_line(&mut line);
            let part = parts.entry(file).or_insert_with(|| new_part(file));
            part.digest = part.digest.wrapping_add(xxh3_64(&line));
            if !part.months.contains(month_of(record)) {
                part.months.insert(month_of(record).into());
            }
            if let Some(session) = record.session.as_deref().filter(|id| !part.sessions.contains(*id)) {
                part.sessions.insert(session.into());
            }
            line.truncate(line.len() - "}\n".len());
            for text in [",\"", TAG, "\":\"", &part.tag, "\"}\n"] {
                line.extend_from_slice(text.as_bytes());
            }
            scratch.add(month_of(record), file, &line)
        })?;
        let records = scratch.finish()?;

        let is_filtered = options.is_filtered();
        // What a filter left out has not been paid for, so it must not be remembered.
        let is_paid_for = |file: Key| is_wanted(file) && (!is_filtered || parts.contains_key(&file));
        let paid_for = outcome.notes.files.iter().filter(|(file, _)| is_paid_for(**file));
        let memories =
            parallel::map(paid_for, options.threads(), |(&file, notes)| (file, to_json(&notes.memory)));
        for (file, memory) in memories {
            let part = parts.entry(file).or_insert_with(|| new_part(file));
            part.memory = memory?;
            part.digest = part.digest.wrapping_add(xxh3_64(part.memory.get().as_bytes()));
        }
        for part in parts.values_mut().filter(|part| part.memory.get() == "null") {
            part.memory = to_json(&weighbridge_ledger::Memory::default())?;
        }
        Ok(Fresh { records, files, parts, notes: outcome.notes, is_filtered, status: outcome.status })
    }
}
