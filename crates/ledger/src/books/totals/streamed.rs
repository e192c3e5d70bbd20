//! The totals that end each turn of a stream. They may carry on from processes that the log does not show,
//! and the saved transcripts of the same run may be read beside it.

use foldhash::{HashMap, HashSet};
use weighbridge_transcripts::{Key, TotalsForm, TurnTotals, WindowId};

use super::logged::{Logged, Requests, keep_distinct, tally_of};
use super::{Checkpoint, Excess, Tally};
use crate::books::seen::Seen;

/// One turn of a stream.
struct Turn<'a> {
    end: &'a Checkpoint,
    totals: &'a TurnTotals,
    /// The end of the session's turn before it in the same log.
    previous: Option<&'a Checkpoint>,
    /// Its requests in this log.
    requests: &'a [Logged],
}

/// The excess at each of `checkpoints`, but for those that one of the `saved` ones includes.
pub fn excesses<'a>(
    checkpoints: &[&'a Checkpoint],
    saved: &[&'a Checkpoint],
    requests: &'a Requests,
    seen: &Seen,
) -> Vec<Excess<'a>> {
    let mut by_session: HashMap<Key, Vec<&Checkpoint>> = HashMap::default();
    for &checkpoint in saved.iter().chain(checkpoints) {
        by_session.entry(checkpoint.session).or_default().push(checkpoint);
    }
    let mut last_of_thread: HashMap<WindowId, &Checkpoint> = HashMap::default();
    let mut booked = HashSet::default();
    let mut excesses = Vec::new();
    for &end in checkpoints {
        let TotalsForm::Streamed(totals) = &end.totals.form else { continue };
        let last = last_of_thread.insert(end.thread, end);
        let turn = Turn {
            end,
            totals,
            previous: last.filter(|last| last.session == end.session),
            requests: &requests.of_thread(end.thread)[last.map_or(0, |last| last.requests)..end.requests],
        };
        let of_session = &by_session[&end.session];
        if booked.insert(end.totals.key) && !of_session.iter().any(|other| turn.is_saved_in(other, requests))
        {
            excesses.push(turn.excess(of_session, requests, seen));
        }
    }
    excesses
}

impl<'a> Turn<'a> {
    /// Whether `other` is in the run's saved transcript, and its count includes this turn.
    fn is_saved_in(&self, other: &Checkpoint, requests: &Requests) -> bool {
        let theirs = &requests.of_thread(other.thread)[..other.requests];
        let witness = self.requests.iter().rfind(|request| request.is_main && request.usage.prompt() > 0);
        matches!(other.totals.form, TotalsForm::Saved { .. })
            && other.count.covers(&self.end.count)
            && witness.is_none_or(|witness| theirs.iter().rev().any(|request| request.key == witness.key))
    }

    fn excess(&self, of_session: &[&Checkpoint], all: &'a Requests, seen: &Seen) -> Excess<'a> {
        // The saved transcripts have compactions and subagents' last responses, which a stream leaves out.
        let start =
            self.requests.first().map(|first| first.time).or(self.previous.map(|end| end.totals.time));
        let times = start.unwrap_or(self.end.totals.time)..=self.end.totals.time;
        let streamed: HashSet<Key> =
            all.of_thread(self.end.thread).iter().map(|request| request.key).collect();
        let is_left_out =
            |request: &&Logged| times.contains(&request.time) && !streamed.contains(&request.key);
        let left_out = all.of_session(self.end.session).iter().filter(is_left_out);
        let mut requests: Vec<&Logged> = self.requests.iter().chain(left_out).collect();
        keep_distinct(&mut requests);
        let (main, others): (Vec<&Logged>, Vec<&Logged>) =
            requests.iter().partition(|request| request.is_main);

        let main_model = main.last().map_or("", |request| &request.model.name);
        let mut main_total = Tally::default();
        main_total.add(main_model, &self.totals.main_thread);
        let main_logged = tally_of(main.iter().copied(), seen);
        let main_shortfall = main_total.without(&main_logged);

        let Gain { tokens, may_hold_history } = self.gain(of_session, &main_total);
        let mut left = tokens.without(&tally_of(requests.iter().copied(), seen));
        if !self.end.totals.by_model.iter().any(|total| total.tells_lifetimes) {
            // Only the main thread's turn says how long its cache writes last.
            let hour_long = main_shortfall.usages().map(|(_, usage)| usage.cache_write_1h).sum();
            left.mark_hour_long(main_model, hour_long);
        }
        let mut beyond_main = left.without(&main_shortfall);
        let of_main = left.without(&beyond_main);
        if may_hold_history && others.is_empty() && !self.totals.may_hide_cached_requests {
            // The side requests of a headless run do not use the cache, so this is an earlier process's work.
            beyond_main.drop_cached_models();
        }
        let mut excess = Excess::new(self.end, self.end.totals.key, &beyond_main, &others);
        for (model, usage) in of_main.usages() {
            excess.understated.add(model, &usage);
        }
        excess
    }

    /// What the count gained in this turn. `main_total` is what the main thread alone was billed.
    fn gain(&self, of_session: &[&Checkpoint], main_total: &Tally) -> Gain {
        let count = &self.end.count;
        let certain = |tokens| Gain { tokens, may_hold_history: false };
        if let Some(since_last) = &self.totals.since_last {
            return certain(Tally::of_totals(since_last));
        }
        if count.is_empty() {
            return certain(main_total.clone());
        }
        let has_room = |base: &&Checkpoint| count.billed() >= base.count.billed() + main_total.billed();
        // A process that takes several turns reports running totals.
        if let Some(previous) = self.previous.filter(has_room) {
            return certain(count.without(&previous.count));
        }
        if !self.totals.may_carry_on {
            return certain(count.clone());
        }
        let is_earlier =
            |base: &&Checkpoint| base.count.billed() < count.billed() && count.covers(&base.count);
        let bases = of_session.iter().copied().filter(has_room).filter(is_earlier);
        let base = bases.max_by_key(|base| base.count.billed());
        Gain { tokens: base.map_or(count.clone(), |base| count.without(&base.count)), may_hold_history: true }
    }
}

/// What a count gained in one turn.
struct Gain {
    tokens: Tally,
    /// The count may have gone on from a process whose totals are in no file.
    may_hold_history: bool,
}
