//! The totals in saved transcripts. A count carries on across resumes, and a fork's starts from its parent's.
//!
//! Each checkpoint is compared with its *base*: the checkpoint that its count went on from. Say a session exits
//! at 1,000 tokens with 900 logged, and its fork logs 500 more and exits at 1,530. The session's excess is 100
//! and the fork's 30. With the session's file gone the fork has no base, and its excess is 130.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;
use weighbridge_transcripts::time::Time;
use weighbridge_transcripts::{Key, TotalsForm, WindowId};

use super::logged::{Logged, Requests, keep_distinct, tally_of};
use super::{Checkpoint, Excess, Tally};
use crate::books::seen::Seen;

/// How many checkpoints are tried as the one that a count went on from, the nearest first. Without a limit
/// each of a thread's counts, and each of a session's forks, would be set against all the others.
const MAX_CANDIDATES: usize = 32;
/// How many threads are noted as having one request. The first are the ones that the others forked from.
const MAX_HOLDERS: usize = 32;

/// Where a thread has a request.
struct Holder {
    thread: WindowId,
    position: usize,
}

/// Most requests are in one thread.
type Holders = SmallVec<[Holder; 1]>;

/// What a checkpoint's count went on from, and the logged requests that it has taken in since.
struct Stretch<'a> {
    base: Option<&'a Checkpoint>,
    requests: Vec<&'a Logged>,
}

/// The checkpoints and requests of a run, arranged for finding relatives.
struct Relatives<'a, 's> {
    requests: &'a Requests,
    seen: &'s Seen,
    /// By the key of each request of a thread that has a checkpoint.
    holders: HashMap<Key, Holders>,
    /// By [`Checkpoint::family`], the largest count first.
    families: HashMap<Key, Vec<&'a Checkpoint>>,
    /// Positions in a family, by the family's key and that of the last request before the checkpoint.
    by_last_request: HashMap<Key, Vec<usize>>,
    /// The requests in each session's other files, in order of time.
    by_session: HashMap<Key, Vec<&'a Logged>>,
}

impl Checkpoint {
    /// When its count began, if it is a saved one and says so.
    pub(super) fn started(&self) -> Option<Time> {
        match self.totals.form {
            TotalsForm::Saved { started, .. } => started,
            TotalsForm::Streamed { .. } => None,
        }
    }

    /// The same for a session and all its forks, which keep its start.
    fn family(&self) -> Key {
        self.started().map_or(self.session, |time| Key::default().and_number(time as u64))
    }

    /// Whether a request in another of the session's files came before the checkpoint.
    pub(super) fn follows(&self, request: &Logged) -> bool {
        request.time <= self.exit(request.is_apart)
    }

    /// When the session is taken to have exited, which was somewhere between the two lines around the
    /// checkpoint. `is_apart` is that of the request in question.
    fn exit(&self, is_apart: bool) -> Time {
        let TotalsForm::Saved { resumed: Some(resumed), .. } = self.totals.form else { return Time::MAX };
        // A subagent can work on after the line before. A compaction ends just ahead of the line after.
        if is_apart { self.totals.time.midpoint(resumed) } else { resumed - 1 }
    }
}

/// The excess at each of `checkpoints`, which are in the order of their files.
pub fn excesses<'a>(checkpoints: &[&'a Checkpoint], requests: &'a Requests, seen: &Seen) -> Vec<Excess<'a>> {
    if checkpoints.is_empty() {
        return Vec::new();
    }
    let relatives = Relatives::new(checkpoints, requests, seen);
    let mut by_thread: HashMap<WindowId, Vec<&Checkpoint>> = HashMap::default();
    let mut stretches = Vec::new();
    for &checkpoint in checkpoints {
        let earlier = by_thread.entry(checkpoint.thread).or_default();
        stretches.push((checkpoint, relatives.stretch(checkpoint, earlier)));
        earlier.push(checkpoint);
    }
    // The earliest books what several have in common, so that later lines never change a record.
    stretches.sort_by_key(|(checkpoint, _)| checkpoint.totals.time);

    let mut booked = HashSet::default();
    let mut left_by_opening: HashMap<Key, Tally> = HashMap::default();
    let mut excesses = Vec::new();
    for (checkpoint, stretch) in stretches {
        let key = relatives.identity(checkpoint);
        if !booked.insert(key) {
            continue;
        }
        let left = gain(checkpoint, stretch.base).without(&tally_of(stretch.requests.iter().copied(), seen));
        // Two stretches that open alike parted where no count was logged. Nothing tells how much each
        // inherited, so all that both have left is taken for the same requests.
        let mut inherited = Tally::default();
        for opening in relatives.openings(checkpoint, &stretch) {
            let common = left_by_opening.entry(opening).or_default();
            inherited.raise_to(common);
            common.raise_to(&left);
        }
        let own = left.without(&left.common_with(&inherited));
        excesses.push(Excess::new(checkpoint, key, &own, &stretch.requests));
    }
    excesses
}

fn gain(checkpoint: &Checkpoint, base: Option<&Checkpoint>) -> Tally {
    base.map_or_else(|| checkpoint.count.clone(), |base| checkpoint.count.without(&base.count))
}

fn keys_of<'a>(requests: impl IntoIterator<Item = &'a Logged>) -> HashSet<Key> {
    requests.into_iter().map(|request| request.key).collect()
}

impl<'a, 's> Relatives<'a, 's> {
    fn new(checkpoints: &[&'a Checkpoint], requests: &'a Requests, seen: &'s Seen) -> Self {
        let with_checkpoints: HashSet<WindowId> =
            checkpoints.iter().map(|checkpoint| checkpoint.thread).collect();
        let asked_for = with_checkpoints.iter().flat_map(|&thread| requests.of_thread(thread));
        let mut holders: HashMap<Key, Holders> =
            asked_for.map(|request| (request.key, Holders::new())).collect();
        let threads: BTreeMap<_, _> = requests.by_thread.iter().collect();
        for (&thread, logged) in threads {
            for (position, request) in logged.iter().enumerate() {
                if let Some(holders) = holders.get_mut(&request.key)
                    && holders.len() < MAX_HOLDERS
                {
                    holders.push(Holder { thread, position });
                }
            }
        }
        let mut by_session = HashMap::default();
        for (&session, logged) in &requests.by_session {
            let mut logged: Vec<&Logged> = logged.iter().collect();
            logged.sort_by_key(|request| request.time);
            by_session.insert(session, logged);
        }
        let mut families: HashMap<Key, Vec<&Checkpoint>> = HashMap::default();
        for &checkpoint in checkpoints {
            families.entry(checkpoint.family()).or_default().push(checkpoint);
        }
        let mut by_last_request: HashMap<Key, Vec<usize>> = HashMap::default();
        for (key, family) in &mut families {
            family.sort_by_cached_key(|checkpoint| std::cmp::Reverse(checkpoint.count.billed()));
            for (at, checkpoint) in family.iter().enumerate() {
                if let Some(last) = requests.of_thread(checkpoint.thread)[..checkpoint.requests].last() {
                    by_last_request.entry(key.and_key(last.key)).or_default().push(at);
                }
            }
        }
        Relatives { requests, seen, holders, families, by_last_request, by_session }
    }

    /// The requests of a checkpoint's thread that came before it.
    fn before(&self, checkpoint: &Checkpoint) -> &'a [Logged] {
        &self.requests.of_thread(checkpoint.thread)[..checkpoint.requests]
    }

    /// The same for a checkpoint that is written again, in its own file or a copy. Sessions that only
    /// happen to start together differ in their last request.
    fn identity(&self, checkpoint: &Checkpoint) -> Key {
        let last = self.before(checkpoint).last().map_or(checkpoint.session, |request| request.key);
        checkpoint.family().and_key(last).and_number(checkpoint.count.billed())
    }

    /// Keys that a stretch has in common with any other that shares its beginning.
    fn openings(&self, checkpoint: &Checkpoint, stretch: &Stretch) -> impl Iterator<Item = Key> {
        let base = stretch.base.map_or(checkpoint.family(), |base| self.identity(base));
        let first_request =
            stretch.requests.iter().find(|request| request.is_main).map(|request| request.key);
        let first_message = checkpoint.first_message.filter(|_| stretch.base.is_none());
        first_request.into_iter().chain(first_message).map(move |first| base.and_key(first))
    }

    /// `earlier` has the checkpoints before this one in its thread.
    fn stretch(&self, checkpoint: &'a Checkpoint, earlier: &[&'a Checkpoint]) -> Stretch<'a> {
        let Some(&previous) = earlier.last() else { return self.first_stretch(checkpoint) };
        // Two processes can resume one session at once, and both go on from the same count.
        let goes_on_from =
            |base: &&Checkpoint| base.family() == checkpoint.family() && checkpoint.count.covers(&base.count);
        if let Some(base) = earlier.iter().copied().rev().take(MAX_CANDIDATES).find(goes_on_from) {
            return Stretch { base: Some(base), requests: self.between(base, checkpoint) };
        }
        // The count has started again, unless it holds all that came before.
        let requests = self.between(previous, checkpoint);
        Stretch { base: Some(previous).filter(|base| self.adds_up(base, &requests, checkpoint)), requests }
    }

    /// Whether the checkpoint's count holds both `base`'s and `requests`.
    fn adds_up(&self, base: &Checkpoint, requests: &[&Logged], checkpoint: &Checkpoint) -> bool {
        checkpoint.count.covers(&base.count)
            && gain(checkpoint, Some(base)).covers(&tally_of(requests.iter().copied(), self.seen))
    }

    /// The requests between two checkpoints of one thread.
    fn between(&self, from: &Checkpoint, to: &Checkpoint) -> Vec<&'a Logged> {
        let is_between =
            |request: &&Logged| to.follows(request) && (from.session != to.session || !from.follows(request));
        let mut nearby = self.by_session.get(&to.session).map_or(&[][..], Vec::as_slice);
        let end = to.exit(true).max(to.exit(false));
        nearby = &nearby[..nearby.partition_point(|request| request.time <= end)];
        if from.session == to.session {
            let start = from.exit(true).min(from.exit(false));
            nearby = &nearby[nearby.partition_point(|request| request.time <= start)..];
        }
        let in_other_files = nearby.iter().copied().filter(is_between);
        let mut requests = self.before(to)[from.requests..].iter().chain(in_other_files).collect();
        keep_distinct(&mut requests);
        requests
    }

    /// The stretch up to a thread's first checkpoint, which may go on from a relative's.
    fn first_stretch(&self, checkpoint: &'a Checkpoint) -> Stretch<'a> {
        let mut requests = self.history(checkpoint);
        let base = self.parents_checkpoint(checkpoint);
        if let Some(base) = base {
            let counted = keys_of(self.history(base));
            requests.retain(|request| !counted.contains(&request.key));
        } else if let Some(started) = checkpoint.started()
            && !checkpoint.count.covers(&tally_of(requests.iter().copied(), self.seen))
        {
            // The session is older than its count: it began under a version that kept none, or crashed.
            requests.retain(|request| request.time >= started);
        }
        Stretch { base, requests }
    }

    /// The largest count in another thread of the family that this one can have gone on from.
    fn parents_checkpoint(&self, checkpoint: &Checkpoint) -> Option<&'a Checkpoint> {
        let ours = self.before(checkpoint);
        let our_keys = keys_of(ours);
        let is_base = |base: &&Checkpoint| {
            let is_smaller = base.count.billed() < checkpoint.count.billed();
            let is_earlier = is_smaller || base.thread < checkpoint.thread;
            if base.thread == checkpoint.thread || !is_earlier || !checkpoint.count.covers(&base.count) {
                return false;
            }
            let theirs = self.before(base);
            if theirs.last().is_some_and(|last| our_keys.contains(&last.key)) {
                return true;
            }
            // A fork copies nothing from before a compaction or after a rewind, so times and sums must tell.
            let their_keys = keys_of(theirs);
            // Its copy of a response that a compaction preserved has no usage.
            let is_new = |request: &&Logged| request.usage.billed() > 0 && !their_keys.contains(&request.key);
            let new: Vec<&Logged> = ours.iter().filter(is_new).collect();
            new.iter().all(|request| request.time >= base.totals.time) && self.adds_up(base, &new, checkpoint)
        };
        let family = self.families.get(&checkpoint.family())?;
        let first = family.partition_point(|other| other.count.billed() > checkpoint.count.billed());
        // The nearest in size, and those that came straight after one of our own requests.
        let mut candidates: Vec<usize> = (first..family.len()).take(MAX_CANDIDATES).collect();
        for request in ours {
            if let Some(after) = self.by_last_request.get(&checkpoint.family().and_key(request.key)) {
                candidates
                    .extend(after[after.partition_point(|&at| at < first)..].iter().take(MAX_CANDIDATES));
            }
        }
        candidates.sort_unstable();
        candidates.dedup();
        candidates.into_iter().map(|at| family[at]).find(is_base)
    }

    /// Every logged request that led up to a checkpoint. A fork copies neither its parent's subagents nor
    /// what was compacted away, so those come from the threads that it shares a request with.
    fn history(&self, checkpoint: &Checkpoint) -> Vec<&'a Logged> {
        let ours = self.before(checkpoint);
        let mut last_shared = BTreeMap::new();
        for holder in ours.iter().filter_map(|request| self.holders.get(&request.key)).flatten() {
            let position = last_shared.entry(holder.thread).or_insert(0);
            *position = holder.position.max(*position);
        }
        let in_other_files = self.requests.of_session(checkpoint.session).iter();
        let mut history: Vec<&Logged> =
            ours.iter().chain(in_other_files.filter(|request| checkpoint.follows(request))).collect();
        for (thread, position) in last_shared {
            let shared = &self.requests.of_thread(thread)[..=position];
            let last = &shared[position];
            history.extend(shared);
            history.extend(
                self.requests.of_session(last.session).iter().filter(|other| other.time <= last.time),
            );
        }
        keep_distinct(&mut history);
        history
    }
}
