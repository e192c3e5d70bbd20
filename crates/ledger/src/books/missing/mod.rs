//! Cost that a transcript shows happened, and does not log. It is estimated, and stays outside every total.
//!
//! Any later file may supply what seems to be missing: a subagent's transcript, a compaction's usage, or the
//! session's own totals. So each *gap* is only noted when it is met, and all are judged when the run ends.

mod estimate;
mod noting;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
pub(super) use noting::Trail;
use weighbridge_record::{Kind, MissingCause, Usd, tools};
use weighbridge_transcripts::time::{HOUR, Time};
use weighbridge_transcripts::{Key, Place, RANDOM_ID, SubagentReport};

use super::item::{Finished, Item};
use super::responses::new_request;
use super::shared::Shared;
use crate::{Account, Model};

/// The most bytes that finished entries may hold while they wait for their gaps to be judged. Past it, an
/// estimate gets a record of its own.
const MAX_HELD_WEIGHT: u64 = 16 << 20;
/// A compaction's usage is logged no further than this from its summary.
const COMPACTION_LAG: u64 = HOUR as u64;

/// An estimate of cost that was not logged.
#[derive(Clone, Copy)]
pub struct Missing {
    /// What the log lacks.
    pub cause: MissingCause,
    /// What that probably cost.
    pub usd: Usd,
}

/// Something billed, whose usage has not been met.
struct Gap {
    time: Time,
    place: Arc<Place>,
    model: Arc<Model>,
    lacks: Lack,
}

enum Lack {
    /// The usage of a compaction, which would have cost this.
    Compaction(Usd),
    /// The transcript of a subagent. Its answer had this many tokens.
    Subagent { report: Box<SubagentReport>, call_id: Key, answer_tokens: u64 },
    /// The final output count of a response, estimated at this many tokens.
    Output { tokens: u64, rate: Usd },
}

/// How far a session's own totals reach.
struct Totalled {
    until: Time,
    /// Its main thread made a request after them.
    went_on: bool,
}

/// The gaps of a run, and what may close them. Sessions go by the key of their id.
#[derive(Default)]
pub struct Gaps {
    /// By the key of the summary, call or response.
    open: IndexMap<Key, Gap, foldhash::fast::RandomState>,
    totalled: HashMap<Key, Totalled>,
    /// When each session's compactions logged their usage.
    logged_compactions: HashMap<Key, Vec<Time>>,
    /// The subagents that made a request, by [`subagent_key`], and when each session's did so first.
    subagents: HashSet<Key>,
    subagent_starts: HashMap<Key, Vec<(Time, Key)>>,
    /// The call that started each subagent, by [`subagent_key`].
    callers: HashMap<Key, Key>,
    held: IndexMap<Key, Finished>,
    held_weight: u64,
}

/// Short ids collide between sessions. Long ones do not, and a resumed session may run under a new id.
fn subagent_key(session: &str, id: &str) -> Key {
    if id.len() >= RANDOM_ID * 3 / 4 { Key::of(id) } else { Key::of(session).and(id) }
}

impl Gaps {
    /// A session stated its totals, which cover all that it was billed until then.
    pub fn note_totals(&mut self, session: &str, time: Time) {
        let totalled =
            self.totalled.entry(Key::of(session)).or_insert(Totalled { until: time, went_on: false });
        if time >= totalled.until {
            *totalled = Totalled { until: time, went_on: false };
        }
    }

    /// The usage of one of a session's compactions was booked.
    pub fn note_logged_compaction(&mut self, session: &str, time: Time) {
        self.logged_compactions.entry(Key::of(session)).or_default().push(time);
    }

    /// Keeps an entry that caused a gap until the run ends, and gives any other back.
    pub fn hold(&mut self, entry: Finished) -> Option<Finished> {
        let item = &entry.content;
        let starts_subagent = item.call.as_ref().is_some_and(|call| tools::starts_subagent(&call.tool));
        let may_be_cause =
            (starts_subagent || item.kind == Kind::Summary) && self.held_weight < MAX_HELD_WEIGHT;
        if !may_be_cause || !self.open.contains_key(&item.key) {
            return Some(entry);
        }
        self.held_weight += item.weight();
        self.held.insert(item.key, entry)
    }

    fn is_totalled(&self, gap: &Gap) -> bool {
        // Totals have no time of their own, and a subagent may have worked on after the line before them.
        let covers = |totalled: &Totalled| {
            gap.time <= totalled.until || (!totalled.went_on && !gap.place.subagent.is_empty())
        };
        self.totalled.get(&Key::of(&gap.place.session)).is_some_and(covers)
    }

    /// The compactions whose usage was logged elsewhere. Each such usage stands for the nearest one.
    fn compactions_with_usage(&self) -> HashSet<Key> {
        let mut by_session: HashMap<Key, Vec<(Key, Time)>> = HashMap::default();
        for (key, gap) in self.open.iter().filter(|(_, gap)| matches!(gap.lacks, Lack::Compaction(_))) {
            by_session.entry(Key::of(&gap.place.session)).or_default().push((*key, gap.time));
        }
        let mut closed = HashSet::default();
        for (session, compactions) in by_session {
            for &logged in self.logged_compactions.get(&session).into_iter().flatten() {
                let distances = compactions.iter().map(|&(key, time)| (key, time.abs_diff(logged)));
                let nearest = distances.filter(|(key, _)| !closed.contains(key)).min_by_key(|&(_, lag)| lag);
                closed.extend(nearest.filter(|&(_, lag)| lag <= COMPACTION_LAG).map(|(key, _)| key));
            }
        }
        closed
    }

    /// Whether the subagent of a call was met. A stream names a subagent for its call. Where the result names
    /// none, the call takes the next subagent of its session that no other call has.
    fn meets_subagent(&mut self, gap: &Gap, id: &str, call_id: Key) -> bool {
        let session = &gap.place.session;
        if self.subagents.contains(&call_id) {
            return true;
        }
        if !id.is_empty() {
            return self.subagents.contains(&subagent_key(session, id));
        }
        let Some(starts) = self.subagent_starts.get_mut(&Key::of(session)) else { return false };
        let free = starts
            .iter()
            .enumerate()
            .filter(|(_, (time, key))| *time >= gap.time && !self.callers.contains_key(key));
        let next = free.min_by_key(|(_, (time, _))| *time).map(|(at, _)| at);
        next.map(|at| starts.swap_remove(at)).is_some()
    }

    /// What a gap cost, unless its usage has been met or its model has no price.
    fn estimate(&mut self, key: Key, gap: &Gap, shared: &mut Shared) -> Option<Missing> {
        match &gap.lacks {
            Lack::Compaction(usd) => Some(Missing { cause: MissingCause::Compaction, usd: *usd }),
            Lack::Subagent { report, call_id, answer_tokens } => {
                if self.meets_subagent(gap, &report.id, *call_id) {
                    return None;
                }
                let usage = estimate::subagent_usage(report, *answer_tokens);
                let rates = new_request(&gap.model.name, usage, gap.time, shared).rates(&usage)?;
                Some(Missing { cause: MissingCause::Subagent, usd: rates.cost(&usage) })
            }
            Lack::Output { tokens, rate } => {
                // A count near the estimate is real, whatever its line says. A copy may have had the real one.
                let booked = shared.seen.output(key);
                (booked < tokens / 2)
                    .then(|| Missing { cause: MissingCause::Output, usd: rate.times(tokens - booked) })
            }
        }
    }
}

/// Judges every gap, and finishes the entries that waited for that.
///
/// An estimate goes on the summary or call that caused it. The others go on `unlogged` entries: one for each
/// window, day, model and cause.
pub fn settle(shared: &mut Shared) {
    let mut gaps = std::mem::take(&mut shared.gaps);
    let with_usage = gaps.compactions_with_usage();
    let mut own_entries: IndexMap<Key, Finished> = IndexMap::new();
    for (key, gap) in std::mem::take(&mut gaps.open) {
        let Some(missing) = gaps.estimate(key, &gap, shared) else { continue };
        let is_covered = with_usage.contains(&key) || gaps.is_totalled(&gap);
        if is_covered || missing.usd == Usd::ZERO || !shared.period.contains(gap.time) {
            continue;
        }
        let entry = gaps.held.get_mut(&key).unwrap_or_else(|| {
            let window = Key::of(&gap.place.session).and(&gap.place.subagent);
            let day = shared.period.day(gap.time).to_string();
            let group = window.and(&day).and(&gap.model.name).and(missing.cause.name());
            own_entries.entry(group).or_insert_with(|| own_entry(key, &gap))
        });
        entry.content.missing.get_or_insert(Missing { usd: Usd::ZERO, ..missing }).usd += missing.usd;
    }
    shared.finished.extend(gaps.held.into_values().chain(own_entries.into_values()));
}

/// An entry with no content and no cost, named for the first gap that it stands for.
fn own_entry(key: Key, gap: &Gap) -> Finished {
    let content = Item::new(Kind::Unlogged, key.and("missing"), gap.time, &gap.place);
    let account = Account { model: Some(gap.model.clone()), ..Account::default() };
    Finished { id: 0, content, counted: true, present: false, account, kind: None }
}
