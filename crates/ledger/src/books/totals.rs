//! An agent's own totals, such as the closing `result` line of stream-json. They are true where the lines'
//! usage may be zero or a placeholder, so what they hold beyond the lines is booked too.

use compact_str::CompactString;
use foldhash::HashMap;
use weighbridge_transcripts::{Key, Response, Totals, TotalsForm, Usage};

use super::seen::Seen;
use crate::names::plain_name;

/// One model's tokens, as totals count them: with the two kinds of cache write together.
struct Tally {
    model: CompactString,
    input: u64,
    cache_read: u64,
    cache_write: u64,
    output: u64,
}

impl Tally {
    fn new(model: &str, usage: &Usage) -> Self {
        Tally {
            model: model.into(),
            input: usage.input,
            cache_read: usage.cache_read,
            cache_write: usage.cache_write + usage.cache_write_1h,
            output: usage.output,
        }
    }

    fn of_each_model(totals: &Totals) -> Vec<Tally> {
        totals.by_model.iter().map(|total| Tally::new(&total.model, &total.usage)).collect()
    }

    /// Takes the tokens that both tallies have out of both.
    fn cancel(&mut self, other: &mut Tally) {
        let cancel = |ours: &mut u64, theirs: &mut u64| {
            let common = (*ours).min(*theirs);
            *ours -= common;
            *theirs -= common;
        };
        cancel(&mut self.input, &mut other.input);
        cancel(&mut self.cache_read, &mut other.cache_read);
        cancel(&mut self.cache_write, &mut other.cache_write);
        cancel(&mut self.output, &mut other.output);
    }

    /// The tally as usage, with up to `hour_long` of its cache writes lasting an hour.
    fn usage(&self, hour_long: u64) -> Usage {
        let cache_write_1h = self.cache_write.min(hour_long);
        Usage {
            input: self.input,
            cache_read: self.cache_read,
            cache_write: self.cache_write - cache_write_1h,
            cache_write_1h,
            output: self.output,
            is_total: true,
            ..Usage::default()
        }
    }
}

/// The tokens that are booked already.
#[derive(Default)]
struct Logged {
    tallies: Vec<Tally>,
    hour_long_writes: u64,
}

impl Logged {
    fn add(&mut self, model: &str, usage: &Usage) {
        self.tallies.push(Tally::new(model, usage));
        self.hour_long_writes = self.hour_long_writes.saturating_add(usage.cache_write_1h);
    }
}

/// What one session's lines have logged since its last totals.
#[derive(Default)]
pub struct Run {
    responses: HashMap<Key, Response>,
    main_model: CompactString,
    last_totals: Option<Totals>,
}

impl Run {
    /// Notes a response that the next totals will include. `is_main` is false for a subagent's.
    pub fn note(&mut self, response: &Response, is_main: bool) {
        if is_main {
            self.main_model.clone_from(&response.model);
        }
        self.responses.insert(response.key, response.clone());
    }

    /// What the totals hold beyond the noted responses, by model. The responses must all have been booked.
    ///
    /// Say the lines logged 100 tokens in and a placeholder of 1 out for Opus. The totals give Opus 100 in
    /// and 40 out, and Haiku, which wrote no line, 30 in and 5 out. The excess is Opus's 39 out, and all
    /// of Haiku's.
    pub fn excess(&mut self, totals: Totals, seen: &Seen) -> Vec<(CompactString, Usage)> {
        let TotalsForm::Streamed { turn, .. } = totals.form else { return Vec::new() };
        let mut logged = self.take_logged(seen);
        // A process that takes several turns reports running totals; a resumed one starts again.
        if let Some(last) = &self.last_totals
            && billed(&totals) >= billed(last) + turn.billed()
        {
            logged.tallies.extend(Tally::of_each_model(last));
        }

        let mut remaining = Tally::of_each_model(&totals);
        if remaining.is_empty() {
            remaining.push(Tally::new(&self.main_model, &turn));
        }
        for booked in &mut logged.tallies {
            // A gateway may name a model one way in responses and another in the totals.
            let is_listed = totals.by_model.iter().any(|total| is_same_model(&total.model, &booked.model));
            for total in &mut remaining {
                if !is_listed || is_same_model(&total.model, &booked.model) {
                    total.cancel(booked);
                }
            }
        }

        // Only the main thread's turn says how long its cache writes last.
        let unlogged_hour_long = turn.cache_write_1h.saturating_sub(logged.hour_long_writes);
        self.last_totals = Some(totals);
        let mut excess = Vec::new();
        for tally in remaining {
            let is_main = is_same_model(&tally.model, &self.main_model);
            let usage = tally.usage(if is_main { unlogged_hour_long } else { 0 });
            excess.push((tally.model, usage));
        }
        excess
    }

    /// Tallies the noted responses, and forgets them.
    fn take_logged(&mut self, seen: &Seen) -> Logged {
        let mut responses: Vec<Response> = self.responses.drain().map(|(_, response)| response).collect();
        responses.retain(|response| !seen.is_superseded(response.key));
        responses.sort_by(|a, b| a.model.cmp(&b.model));
        let mut logged = Logged::default();
        for response in responses {
            // The booked output covers every pass.
            logged.add(&response.model, &Usage { output: seen.output(response.key), ..response.usage });
            for pass in &response.later_passes {
                logged.add(&response.model, &Usage { output: 0, ..*pass });
            }
            for aside in &response.asides {
                logged.add(&aside.model, &aside.usage);
            }
        }
        logged
    }
}

fn billed(totals: &Totals) -> u64 {
    totals.by_model.iter().map(|total| total.usage.billed()).sum()
}

fn is_same_model(one: &str, other: &str) -> bool {
    plain_name(one) == plain_name(other)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPUS: &str = "claude-opus-4-6";
    const HAIKU: &str = "claude-haiku-4-5";

    #[derive(Default)]
    struct Session {
        run: Run,
        seen: Seen,
    }

    impl Session {
        fn log(&mut self, id: &str, model: &str, usage: Usage) {
            let response = Response { key: Key::of(id), model: model.into(), usage, ..Response::default() };
            self.seen.raise_output(response.key, usage.output);
            self.run.note(&response, true);
        }

        fn close(&mut self, by_model: &[(&str, Usage)], turn: Usage) -> Vec<Usage> {
            let by_model = by_model
                .iter()
                .map(|&(model, usage)| weighbridge_transcripts::ModelTotal {
                    model: model.into(),
                    usage,
                    ..Default::default()
                })
                .collect();
            let excess = self.run.excess(
                Totals {
                    by_model,
                    form: TotalsForm::Streamed { turn, since_last: None },
                    ..Totals::default()
                },
                &self.seen,
            );
            excess.into_iter().map(|(_, usage)| usage).collect()
        }
    }

    fn used(input: u64, output: u64) -> Usage {
        Usage { input, output, is_total: true, ..Usage::default() }
    }

    #[test]
    fn each_model_owes_what_its_own_lines_did_not_log() {
        let mut session = Session::default();
        session.log("a", "claude-opus-4-6-20260101", used(120, 1));
        let excess = session.close(&[(HAIKU, used(30, 5)), (OPUS, used(100, 40))], used(100, 40));
        assert_eq!(excess, [used(30, 5), used(0, 39)]);
    }

    #[test]
    fn a_model_under_another_name_is_set_against_any_total() {
        let mut session = Session::default();
        session.log("a", "gateway-large", used(100, 1));
        assert_eq!(session.close(&[(OPUS, used(100, 40))], used(100, 40)), [used(0, 39)]);
    }

    #[test]
    fn running_totals_count_each_turn_once() {
        let mut session = Session::default();
        session.close(&[(OPUS, used(100, 40))], used(100, 40));
        assert_eq!(session.close(&[(OPUS, used(250, 50))], used(150, 10)), [used(150, 10)]);
    }

    #[test]
    fn a_resumed_process_counts_from_zero() {
        let mut session = Session::default();
        session.close(&[(OPUS, used(100, 40))], used(100, 40));
        assert_eq!(session.close(&[(OPUS, used(250, 50))], used(250, 50)), [used(250, 50)]);
    }

    #[test]
    fn the_turn_stands_in_where_no_model_is_listed() {
        let mut session = Session::default();
        session.log("a", OPUS, used(100, 1));
        assert_eq!(session.close(&[], used(100, 40)), [used(0, 39)]);
    }

    #[test]
    fn unlogged_hour_long_writes_go_to_the_main_model() {
        let written = |cache_write, cache_write_1h| Usage { cache_write, cache_write_1h, ..used(0, 0) };
        let mut session = Session::default();
        session.log("a", OPUS, written(0, 10));
        let excess = session.close(&[(OPUS, written(100, 0)), (HAIKU, written(50, 0))], written(30, 70));
        assert_eq!(excess, [written(30, 60), written(50, 0)]);
    }
}
