//! Tells which transcript a record is from.

use weighbridge_record::Record;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A hash that stands for one transcript: a session's main thread, or one of its subagents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TranscriptId(pub u64);

impl TranscriptId {
    /// The transcript of `record`.
    pub fn of(record: &Record) -> Self {
        let mut hash = 0;
        for part in [&record.agent, &record.session, &record.subagent] {
            hash = xxh3_64_with_seed(part.as_deref().unwrap_or_default().as_bytes(), hash);
        }
        TranscriptId(hash)
    }
}
