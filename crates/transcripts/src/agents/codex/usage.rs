//! A rollout's token counts: how they are spelled, and which of them stand for a new request.

use foldhash::HashMap;
use weighbridge_json::{Result, Scanner};

use crate::agent::read_tokens;
use crate::key::{Key, Occurrences};
use crate::usage::Usage;

/// A line that states usage. Newer files have one of each sort for a request, but a compaction has only a record.
pub enum Count {
    /// A `token_count` event. It is written again whenever the rate limits change.
    Event {
        /// The latest request's counts.
        last: Option<Usage>,
        /// The thread's running total.
        total: Option<Usage>,
    },
    /// A `token_usage_record`.
    Record {
        /// The request's counts.
        usage: Usage,
        /// The provider's id for the response.
        response: Option<Key>,
    },
}

/// A request to book.
pub struct Bill {
    /// The same for every replay of it.
    pub key: Key,
    /// A second identity, which does not depend on the turn.
    pub alias: Option<Key>,
    /// Its counts.
    pub usage: Usage,
}

/// Where in a rollout a count stands.
#[derive(Clone, Copy)]
pub struct Position {
    /// The first session of the family of forks.
    pub root: Key,
    /// The turn's id.
    pub turn: Key,
    /// The model has made something that no count has covered yet.
    pub has_output: bool,
}

/// Follows one session's counts, and gives each request once.
#[derive(Default)]
pub struct Meter {
    /// The latest running total.
    pub total: Option<Usage>,
    /// The session goes on from another's total, and has made no request of its own yet.
    pub is_inherited: bool,
    previous_last: Option<Usage>,
    /// By counts: how many more records than events have had them. Below zero, the events are ahead.
    records_ahead: HashMap<Key, i64>,
    /// By the response's id and its prompt.
    recorded: HashMap<Key, Recorded>,
    occurrences: Occurrences,
    latest_key: Key,
}

struct Recorded {
    key: Key,
    output: u64,
}

/// `key` with the counts of `usage` as further parts.
pub fn key_with_counts(key: Key, usage: &Usage) -> Key {
    key.and_number(usage.prompt()).and_number(usage.cache_read).and_number(usage.output)
}

impl Meter {
    /// The request that `count` stands for, unless another line has given it.
    pub fn bill(&mut self, count: Count, at: Position) -> Option<Bill> {
        match count {
            Count::Event { last, total } => self.bill_event(last, total, at),
            Count::Record { usage, response } => self.bill_record(usage, response, at),
        }
    }

    fn bill_event(&mut self, last: Option<Usage>, total: Option<Usage>, at: Position) -> Option<Bill> {
        let previous_total = self.total;
        self.total = total.or(self.total);
        let is_repeat = match total {
            Some(_) => total == previous_total,
            None => last == self.previous_last && !at.has_output,
        };
        self.previous_last = last;
        if is_repeat || (self.is_inherited && !at.has_output) {
            return None;
        }
        self.is_inherited = false;
        let usage = last.or_else(|| Some(growth(previous_total.unwrap_or_default(), total?)))?;
        if usage.billed() == 0 || !self.is_first_of_pair(&usage, Told::InEvent) {
            return None;
        }
        let alias = total.map(|total| key_with_counts(key_with_counts(at.root, &total), &usage));
        Some(Bill { key: self.next_key(&usage, at), alias, usage })
    }

    fn bill_record(&mut self, usage: Usage, response: Option<Key>, at: Position) -> Option<Bill> {
        if usage.billed() == 0 {
            return None;
        }
        self.is_inherited = false;
        // Some providers give every response the same id.
        let alias =
            response.map(|id| at.root.and_key(id).and_number(usage.prompt()).and_number(usage.cache_read));
        if let Some(earlier) = alias.and_then(|alias| self.recorded.get_mut(&alias)) {
            // A revised count keeps its key, so the ledger books only the further output.
            let key = earlier.key;
            let is_revised = usage.output > earlier.output;
            earlier.output = earlier.output.max(usage.output);
            return (is_revised && self.is_first_of_pair(&usage, Told::InRecord)).then_some(Bill {
                key,
                alias: None,
                usage,
            });
        }
        let is_first = self.is_first_of_pair(&usage, Told::InRecord);
        let key = if is_first { self.next_key(&usage, at) } else { self.latest_key };
        self.recorded.extend(alias.map(|alias| (alias, Recorded { key, output: usage.output })));
        is_first.then_some(Bill { key, alias, usage })
    }

    /// The nth event with some counts is the nth record with them.
    fn is_first_of_pair(&mut self, usage: &Usage, told: Told) -> bool {
        let step = if told == Told::InRecord { 1 } else { -1 };
        let ahead = self.records_ahead.entry(key_with_counts(Key::default(), usage)).or_default();
        *ahead += step;
        ahead.signum() == step
    }

    fn next_key(&mut self, usage: &Usage, at: Position) -> Key {
        self.latest_key = self.occurrences.identify(key_with_counts(at.root.and_key(at.turn), usage));
        self.latest_key
    }
}

/// The two sorts of line that tell a request's usage.
#[derive(Clone, Copy, PartialEq)]
enum Told {
    InRecord,
    InEvent,
}

/// What a running total has gained. One that fell has started again from nothing.
fn growth(before: Usage, after: Usage) -> Usage {
    if after.billed() < before.billed() {
        return after;
    }
    Usage {
        input: after.input.saturating_sub(before.input),
        cache_read: after.cache_read.saturating_sub(before.cache_read),
        cache_write: after.cache_write.saturating_sub(before.cache_write),
        output: after.output.saturating_sub(before.output),
        ..after
    }
}

/// An object of counts.
pub struct Counts {
    /// What was billed.
    pub usage: Usage,
    /// The part of the output that was reasoning.
    pub reasoning: u64,
}

/// Reads an object of counts. Any other value gives `None`.
pub fn read_usage(scanner: &mut Scanner) -> Result<Option<Counts>> {
    let is_object = scanner.peek()? == b'{';
    let mut usage = Usage::default();
    let mut reasoning = 0;
    let mut total = 0;
    scanner.object(|scanner, key| {
        match key {
            "input_tokens" => usage.input = read_tokens(scanner)?,
            "cached_input_tokens" | "cache_read_input_tokens" => {
                usage.cache_read = usage.cache_read.max(read_tokens(scanner)?);
            }
            "cache_write_input_tokens" => usage.cache_write = read_tokens(scanner)?,
            "output_tokens" => usage.output = read_tokens(scanner)?,
            "reasoning_output_tokens" => reasoning = read_tokens(scanner)?,
            "total_tokens" => total = read_tokens(scanner)?,
            _ => scanner.skip()?,
        }
        Ok(())
    })?;
    // OpenAI's input includes the cached tokens, and its output the reasoning. Another provider's need not,
    // and then its total is larger by just that much.
    let beyond = total.saturating_sub(usage.input + usage.output);
    let cached = usage.cache_read + usage.cache_write;
    if beyond == reasoning || beyond == reasoning + cached {
        usage.output += reasoning;
    }
    if beyond != cached && beyond != reasoning + cached {
        usage.cache_read = usage.cache_read.min(usage.input);
        usage.cache_write = usage.cache_write.min(usage.input - usage.cache_read);
        usage.input -= usage.cache_read + usage.cache_write;
    }
    Ok(is_object.then_some(Counts { usage, reasoning }))
}
