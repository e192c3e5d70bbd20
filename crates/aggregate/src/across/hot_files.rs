//! `hot-files`: the files that session after session reads and does not change.

use std::cmp::Reverse;

use weighbridge_record::{Evidence, Saving, Stage, Usd};

use super::{Found, LeftOut, in_words};
use crate::tally::Tally;
use crate::tally::visits::{FIELDS, Visit};

/// A file is hot once this many sessions have read much of it and left it as it was.
pub const HOT_SESSIONS: usize = 3;
/// What a session would still read at best: an index, or the one part that it needs.
pub const KEPT_TOKENS: u64 = 1000;
/// The part of the best case that is expected. This is an assumption: no trial has measured it.
const NET_SHARE: f64 = 0.5;
/// The same for the low end, which counts only whole reads: a split does not help whoever reads in parts.
const LOW_SHARE: f64 = 0.25;

/// One such file.
pub struct HotFile<'a> {
    /// Where it is.
    pub path: &'a str,
    /// The sessions that count towards the saving.
    pub sessions: u64,
    /// The sessions that read it and changed it. They had to read it, so they save nothing.
    pub sessions_edited: u64,
    /// The tokens that a session which counts read of it, on average.
    pub tokens: u64,
    /// What those sessions' reads cost, and what could be saved of that.
    pub saving: Saving<'static>,
}

/// What one session would save.
///
/// It read 5,000 tokens whole, for $1.00. At best it reads 1,000 and saves $0.80; the net is $0.40, and the
/// low end $0.20.
fn saving_of(visit: &Visit) -> Saving<'static> {
    let spare = (visit.tokens - KEPT_TOKENS) as f64 / visit.tokens as f64;
    let net_usd = visit.usd.scaled(spare * NET_SHARE);
    Saving {
        calls: visit.reads,
        chars: visit.chars,
        usd: visit.usd,
        saved_chars: (visit.chars as f64 * spare * NET_SHARE) as u64,
        saved_usd: net_usd,
        net_usd,
        net_low_usd: Some(visit.whole_usd.scaled(spare * LOW_SHARE)),
        net_high_usd: Some(visit.usd.scaled(spare)),
        agents: Some(visit.agents),
        ..Saving::default()
    }
}

fn could_read_less(visit: &&Visit) -> bool {
    !visit.is_edited && !visit.is_image && visit.tokens > KEPT_TOKENS
}

/// Every hot file, the one with most to save first.
pub fn all(tally: &Tally) -> Result<Vec<HotFile<'_>>, LeftOut> {
    if tally.visits.is_incomplete {
        return Err(format!(
            "hot-files is left out: these rows do not say which session read which file. Give records, or rows saved with --by {}",
            FIELDS.join(",")
        ));
    }
    tally.require_stage(Stage::Classify, "hot-files")?;
    let mut files = Vec::new();
    for (path, visits) in tally.visits.by_file() {
        let counted: Vec<&Visit> = visits.clone().filter(could_read_less).collect();
        if counted.len() < HOT_SESSIONS {
            continue;
        }
        let mut saving = Saving::default();
        counted.iter().for_each(|visit| saving.add(&saving_of(visit)));
        let sessions = counted.len() as u64;
        files.push(HotFile {
            path,
            sessions,
            sessions_edited: visits.filter(|visit| visit.is_edited).count() as u64,
            tokens: counted.iter().map(|visit| visit.tokens).fold(0, u64::saturating_add) / sessions,
            saving,
        });
    }
    files.sort_by_key(|file| (Reverse((file.saving.net_usd, file.saving.saved_chars)), file.path));
    Ok(files)
}

/// The scenario, unless no file is hot.
pub fn of(tally: &Tally) -> Result<Option<Found>, LeftOut> {
    let files = all(tally)?;
    let mut saving = Saving::default();
    files.iter().for_each(|file| saving.add(&file.saving));
    if saving.usd == Usd::ZERO && saving.chars == 0 {
        return Ok(None);
    }
    let paths: Vec<&str> = files.iter().map(|file| file.path).collect();
    Ok(Some(Found {
        saving,
        evidence: Evidence::Modelled,
        action: format!(
            "Split {} by topic, so that a session reads only the part it needs",
            in_words(&paths)
        ),
        deny: Vec::new(),
        skills: Vec::new(),
    }))
}
