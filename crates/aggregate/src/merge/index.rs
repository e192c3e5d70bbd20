//! What a file of records holds, and which saved transcripts a fresh run may replace.

use foldhash::{HashMap, HashSet};
use weighbridge_record::{Entry, Kind, Record, STRAY_RESULT};
use xxhash_rust::xxh3::xxh3_64;

use crate::tally::TranscriptId;

/// What it means when a saved record is not in the fresh run.
#[derive(Clone, Copy, PartialEq)]
enum Absence {
    /// Nothing: it was a result without its call, and goes when the two are joined.
    Harmless,
    /// It was an `earlier` record, so a fork has lost the parent that it carried history from.
    ParentLost,
    /// The transcript has lost content.
    ContentLost,
}

/// What merging needs to know of one line.
pub struct Stamp<'r> {
    /// A hash of its id, or of the whole line if it has none.
    id: u64,
    /// The transcript that it is from.
    pub transcript: TranscriptId,
    ts: Option<&'r str>,
    billed_tokens: u64,
    absence: Absence,
    is_request: bool,
    is_demo: bool,
}

impl<'r> Stamp<'r> {
    /// The stamp of `entry`, whose text is `line`. A line that is not a record is known by its text alone.
    pub fn of(entry: &'r Entry, line: &str) -> Self {
        static BLANK: std::sync::LazyLock<Record> = std::sync::LazyLock::new(Record::default);
        let record: &Record = match entry {
            Entry::Record(record) => record,
            Entry::Row(_) | Entry::TableLine { .. } => &BLANK,
        };
        let absence = if record.known_kind() == Some(Kind::Earlier) {
            Absence::ParentLost
        } else if record.source.as_deref() == Some(STRAY_RESULT) {
            Absence::Harmless
        } else {
            Absence::ContentLost
        };
        Stamp {
            id: xxh3_64(record.id.as_deref().unwrap_or(line).as_bytes()),
            transcript: TranscriptId::of(record),
            ts: record.ts.as_deref(),
            billed_tokens: record.billed_tokens.unwrap_or(0),
            absence,
            is_request: record.is_request(),
            is_demo: record.demo == Some(true),
        }
    }
}

struct IndexedRecord {
    transcript: TranscriptId,
    absence: Absence,
    is_request: bool,
}

#[derive(Default)]
struct IndexedTranscript {
    billed_tokens: u64,
    last_ts: String,
}

/// The records and transcripts of one file.
#[derive(Default)]
pub struct Index {
    records: HashMap<u64, IndexedRecord>,
    transcripts: HashMap<TranscriptId, IndexedTranscript>,
    /// Some record is not the demo's.
    has_real: bool,
}

impl Index {
    /// Whether one of the two files is the demo alone, and the other has real records.
    pub fn would_mix_demo_with(&self, other: &Index) -> bool {
        !self.records.is_empty() && !other.records.is_empty() && self.has_real != other.has_real
    }

    /// Adds one line.
    pub fn add(&mut self, stamp: &Stamp) {
        self.has_real |= !stamp.is_demo;
        self.records.insert(
            stamp.id,
            IndexedRecord {
                transcript: stamp.transcript,
                absence: stamp.absence,
                is_request: stamp.is_request,
            },
        );
        let transcript = self.transcripts.entry(stamp.transcript).or_default();
        transcript.billed_tokens = transcript.billed_tokens.saturating_add(stamp.billed_tokens);
        let ts = stamp.ts.unwrap_or_default();
        if transcript.last_ts.as_str() < ts {
            ts.clone_into(&mut transcript.last_ts);
        }
    }

    /// Whether the line is unknown here, and later than all that is here of its transcript. An older one
    /// with an unknown id is a replay whose original has been deleted.
    pub fn is_continued_by(&self, stamp: &Stamp) -> bool {
        let last_ts = self.transcripts.get(&stamp.transcript).map(|known| known.last_ts.as_str());
        !self.records.contains_key(&stamp.id) && last_ts < stamp.ts
    }
}

/// The transcripts whose fresh records replace the saved ones: those of which the fresh run has every
/// saved record, and has billed no less.
///
/// Say that the archive has records 1 and 2 of transcript A, and 3 and 4 of B, and that the fresh run has
/// 1, 2 and 5 of A, and only 4 of B. Then A is replaced. B is not, since it would lose 3.
pub fn replaceable(saved: &Index, fresh: &Index) -> HashSet<TranscriptId> {
    let mut whole = HashSet::default();
    for (id, transcript) in &fresh.transcripts {
        let saved_tokens = saved.transcripts.get(id).map_or(0, |saved| saved.billed_tokens);
        if transcript.billed_tokens >= saved_tokens {
            whole.insert(*id);
        }
    }

    let mut a_fork_lost_its_parent = false;
    for (id, record) in &saved.records {
        match fresh.records.get(id) {
            Some(again) if again.transcript == record.transcript => {}
            // The record has moved, so to replace either transcript would lose it or count it twice.
            Some(moved) => {
                whole.remove(&moved.transcript);
                whole.remove(&record.transcript);
            }
            None if record.absence == Absence::Harmless => {}
            None => {
                whole.remove(&record.transcript);
                if record.absence == Absence::ParentLost && fresh.transcripts.contains_key(&record.transcript)
                {
                    a_fork_lost_its_parent = true;
                }
            }
        }
    }

    // Such a fork's replay passes for its parent, and is charged what was saved as the fork's `earlier`.
    // So a higher bill is not enough: a transcript must have gained content. Requests do not show that,
    // since a file that was begun without them lacks even the old ones.
    if a_fork_lost_its_parent {
        let new_records =
            fresh.records.iter().filter(|(id, record)| !record.is_request && !saved.records.contains_key(id));
        let grown: HashSet<TranscriptId> = new_records.map(|(_, record)| record.transcript).collect();
        whole.retain(|transcript| grown.contains(transcript));
    }
    whole
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: TranscriptId = TranscriptId(1);
    const B: TranscriptId = TranscriptId(2);

    fn record(id: u64, transcript: TranscriptId, billed_tokens: u64) -> Stamp<'static> {
        Stamp {
            id,
            transcript,
            ts: None,
            billed_tokens,
            absence: Absence::ContentLost,
            is_request: false,
            is_demo: false,
        }
    }

    fn replaced(saved: &[Stamp], fresh: &[Stamp]) -> Vec<TranscriptId> {
        let index = |stamps: &[Stamp]| {
            let mut index = Index::default();
            stamps.iter().for_each(|stamp| index.add(stamp));
            index
        };
        replaceable(&index(saved), &index(fresh)).into_iter().collect()
    }

    #[test]
    fn a_transcript_that_grew_is_replaced_and_one_that_lost_a_record_is_not() {
        let saved = [record(1, A, 10), record(3, B, 10), record(4, B, 10)];
        assert_eq!(replaced(&saved, &[record(1, A, 20), record(5, A, 10), record(4, B, 50)]), [A]);
    }

    #[test]
    fn a_transcript_that_is_billed_less_is_not_replaced() {
        assert_eq!(replaced(&[record(1, A, 10)], &[record(1, A, 9)]), []);
    }

    #[test]
    fn a_record_that_moved_keeps_both_transcripts_as_saved() {
        assert_eq!(replaced(&[record(1, A, 10)], &[record(1, B, 10), record(2, A, 10)]), []);
    }

    #[test]
    fn a_stray_result_may_go() {
        let stray = Stamp { absence: Absence::Harmless, ..record(1, A, 10) };
        assert_eq!(replaced(&[stray], &[record(2, A, 10)]), [A]);
    }

    #[test]
    fn once_a_fork_has_lost_its_parent_only_a_new_record_counts_as_growth() {
        let saved = [record(1, A, 10), Stamp { absence: Absence::ParentLost, ..record(2, B, 5) }];
        assert_eq!(replaced(&saved, &[record(1, A, 15), record(3, B, 5)]), []);
        assert_eq!(replaced(&saved, &[record(1, A, 15), record(3, B, 5), record(4, A, 1)]), [A]);
    }
}
