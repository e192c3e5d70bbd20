//! Tells which transcript a record is from, and counts the transcripts.

use foldhash::HashSet;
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

/// The fields that tell a transcript, and the id that they give.
struct Known {
    agent: Option<String>,
    session: Option<String>,
    subagent: Option<String>,
    id: TranscriptId,
}

/// The transcripts that records came from.
#[derive(Default)]
pub struct Transcripts {
    /// Those of main threads.
    pub main_threads: HashSet<TranscriptId>,
    /// Those of subagents.
    pub subagents: HashSet<TranscriptId>,
    /// The previous record's, which most records share.
    last: Option<Known>,
}

impl Transcripts {
    /// Counts the transcript of `record`, and returns it.
    pub fn note(&mut self, record: &Record) -> TranscriptId {
        if let Some(last) = &self.last
            && last.session.as_deref() == record.session.as_deref()
            && last.subagent.as_deref() == record.subagent.as_deref()
            && last.agent.as_deref() == record.agent.as_deref()
        {
            return last.id;
        }
        let id = TranscriptId::of(record);
        let set = if record.subagent.is_some() { &mut self.subagents } else { &mut self.main_threads };
        set.insert(id);
        self.last = Some(Known {
            agent: record.agent.as_deref().map(String::from),
            session: record.session.as_deref().map(String::from),
            subagent: record.subagent.as_deref().map(String::from),
            id,
        });
        id
    }
}
