//! The closing `result` line of stream-json. Its totals are true where the lines' own usage may be zero or
//! a placeholder, so what they hold beyond the lines is booked too.

use compact_str::CompactString;
use foldhash::HashMap;
use weighbridge_transcripts::{Key, Response, Totals, Usage};

use super::seen::Seen;
use crate::plain_name;

/// Input, cache read, cache write, output.
type Counts = [u64; 4];

fn counts(usage: &Usage) -> Counts {
    [usage.input, usage.cache_read, usage.cache_write + usage.cache_write_1h, usage.output]
}

/// Takes as much of `owed` out of `from` as there is.
fn offset(from: &mut Counts, owed: &mut Counts) {
    for (from, owed) in from.iter_mut().zip(owed) {
        let both = (*from).min(*owed);
        (*from, *owed) = (*from - both, *owed - both);
    }
}

fn sum(totals: &Totals) -> u64 {
    totals.by_model.iter().map(|(_, usage)| usage.billed()).sum()
}

fn by_model(totals: &Totals) -> Vec<(CompactString, Counts)> {
    totals.by_model.iter().map(|(model, usage)| (model.clone(), counts(usage))).collect()
}

/// What one session's lines have logged since its last closing line.
#[derive(Default)]
pub struct Run {
    responses: HashMap<Key, Response>,
    main_model: CompactString,
    closed: Option<Totals>,
}

impl Run {
    pub fn note(&mut self, response: &Response, is_main: bool) {
        if is_main {
            self.main_model.clone_from(&response.model);
        }
        self.responses.insert(response.key, response.clone());
    }

    /// What the totals hold beyond the responses, which must all have been booked.
    pub fn excess(&mut self, totals: Totals, seen: &Seen) -> Vec<(CompactString, Usage)> {
        let mut logged: Vec<(CompactString, Counts)> = Vec::new();
        let mut hours_left = totals.turn.cache_write_1h;
        let mut responses: Vec<_> = self.responses.drain().map(|(_, response)| response).collect();
        responses.sort_by(|a, b| a.model.cmp(&b.model));
        for response in responses {
            let own = Usage { output: seen.output(response.key), ..response.usage };
            let later = response.later_passes.iter().map(|pass| Usage { output: 0, ..*pass });
            let own = std::iter::once(own).chain(later).map(|usage| (response.model.clone(), usage));
            for (model, usage) in own.chain(response.asides.clone()) {
                hours_left = hours_left.saturating_sub(usage.cache_write_1h);
                logged.push((model, counts(&usage)));
            }
        }
        // A process that takes several turns reports running totals; a resumed one starts again.
        if let Some(closed) =
            self.closed.take().filter(|closed| sum(&totals) >= sum(closed) + totals.turn.billed())
        {
            logged.extend(by_model(&closed));
        }
        let mut excess = by_model(&totals);
        if excess.is_empty() {
            excess.push((self.main_model.clone(), counts(&totals.turn)));
        }
        // A gateway may name a model one way in responses and another in the totals.
        let is_listed =
            |model: &str| totals.by_model.iter().any(|(name, _)| plain_name(name) == plain_name(model));
        for (model, owed) in &mut logged {
            let listed = is_listed(model);
            for (_, left) in
                excess.iter_mut().filter(|(name, _)| !listed || plain_name(name) == plain_name(model))
            {
                offset(left, owed);
            }
        }
        self.closed = Some(totals);
        let usage = |(model, [input, cache_read, written, output]): (CompactString, Counts)| {
            let cache_write_1h =
                if plain_name(&model) == plain_name(&self.main_model) { written.min(hours_left) } else { 0 };
            let cache_write = written - cache_write_1h;
            (
                model,
                Usage {
                    input,
                    cache_read,
                    cache_write,
                    cache_write_1h,
                    output,
                    is_total: true,
                    ..Usage::default()
                },
            )
        };
        excess.into_iter().map(usage).collect()
    }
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
            let by_model = by_model.iter().map(|&(model, usage)| (model.into(), usage)).collect();
            let excess = self.run.excess(Totals { by_model, turn, ..Totals::default() }, &self.seen);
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
