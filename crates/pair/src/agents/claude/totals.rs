//! The closing `result` line of stream-json. Its totals are true where the lines' own usage may be zero or
//! a placeholder, so what they hold beyond the lines is booked too.

use compact_str::CompactString;
use foldhash::HashMap;
use weighbridge_json::Scanner;
use weighbridge_ledger::{Usage, plain_name};

use super::usage::Logged;
use crate::agents::tokens;
use crate::context::Books;
use crate::key::Key;
use crate::message::Response;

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

pub struct Totals {
    /// Since the process began, subagents included.
    by_model: Vec<(CompactString, Counts)>,
    /// The main thread's last turn.
    turn: Usage,
}

impl Totals {
    pub fn read(model_usage: &str, usage: &str) -> Self {
        let mut by_model = Vec::new();
        let _ = Scanner::new(model_usage).object(|scanner, model| {
            let mut counts = Counts::default();
            let keys = ["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens"];
            scanner.object(|scanner, key| match keys.iter().position(|name| *name == key) {
                Some(at) => tokens(scanner).map(|count| counts[at] = count),
                None => scanner.skip(),
            })?;
            by_model.push((model.into(), counts));
            Ok(())
        });
        Totals { by_model, turn: Logged::read(&mut Scanner::new(usage)).unwrap_or_default().usage }
    }

    fn sum(&self) -> u64 {
        self.by_model.iter().flat_map(|(_, counts)| counts).sum()
    }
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
    pub fn excess(&mut self, totals: Totals, books: &Books) -> Vec<(CompactString, Usage)> {
        let mut logged: Vec<(CompactString, Counts)> = Vec::new();
        let mut hours_left = totals.turn.cache_write_1h;
        let mut responses: Vec<_> = self.responses.drain().map(|(_, response)| response).collect();
        responses.sort_by(|a, b| a.model.cmp(&b.model));
        for response in responses {
            let own = Usage { output: books.seen.output(response.key), ..response.usage };
            let later = response.later_passes.iter().map(|pass| Usage { output: 0, ..*pass });
            let own = std::iter::once(own).chain(later).map(|usage| (response.model.clone(), usage));
            for (model, usage) in own.chain(response.asides.clone()) {
                hours_left = hours_left.saturating_sub(usage.cache_write_1h);
                logged.push((model, counts(&usage)));
            }
        }
        // A process that takes several turns reports running totals; a resumed one starts again.
        if let Some(closed) =
            self.closed.take().filter(|closed| totals.sum() >= closed.sum() + totals.turn.billed())
        {
            logged.extend(closed.by_model);
        }
        let mut excess = totals.by_model.clone();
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
