//! Tokens by model, as an agent's totals count them, and the arithmetic on them.

use compact_str::CompactString;
use weighbridge_transcripts::{ModelTotal, Usage};

use crate::names::plain_name;

/// One model's counts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Counts {
    input: u64,
    cache_read: u64,
    /// Cache writes of either lifetime, since not all totals tell the two apart.
    cache_write: u64,
    /// The part of `cache_write` that is known to last an hour.
    hour_long: u64,
    output: u64,
    web_searches: u64,
}

impl Counts {
    fn of(usage: &Usage) -> Self {
        Counts {
            input: usage.input,
            cache_read: usage.cache_read,
            cache_write: usage.cache_write + usage.cache_write_1h,
            hour_long: usage.cache_write_1h,
            output: usage.output,
            web_searches: usage.web_searches,
        }
    }

    fn combine(self, other: Counts, operation: fn(u64, u64) -> u64) -> Counts {
        Counts {
            input: operation(self.input, other.input),
            cache_read: operation(self.cache_read, other.cache_read),
            cache_write: operation(self.cache_write, other.cache_write),
            hour_long: operation(self.hour_long, other.hour_long),
            output: operation(self.output, other.output),
            web_searches: operation(self.web_searches, other.web_searches),
        }
    }

    /// Takes what both have out of both.
    fn cancel(&mut self, other: &mut Counts) {
        let common = self.combine(*other, u64::min);
        *self = self.combine(common, u64::saturating_sub);
        *other = other.combine(common, u64::saturating_sub);
    }

    fn usage(&self) -> Usage {
        let cache_write_1h = self.hour_long.min(self.cache_write);
        Usage {
            input: self.input,
            cache_read: self.cache_read,
            cache_write: self.cache_write - cache_write_1h,
            cache_write_1h,
            output: self.output,
            web_searches: self.web_searches,
            is_total: true,
            ..Usage::default()
        }
    }
}

/// The counts under one name.
#[derive(Clone, Debug)]
struct Row {
    name: CompactString,
    /// The name without its decorations, which is the same for every spelling of the model.
    plain: CompactString,
    counts: Counts,
}

/// Counts for each of several models, in the order in which they were first added.
#[derive(Clone, Debug, Default)]
pub struct Tally(Vec<Row>);

impl Tally {
    /// The tally of an agent's list of totals.
    pub fn of_totals(totals: &[ModelTotal]) -> Self {
        let mut tally = Tally::default();
        for total in totals {
            tally.add(&total.model, &total.usage);
        }
        tally
    }

    /// Adds `usage` under the name `model`.
    pub fn add(&mut self, model: &str, usage: &Usage) {
        let counts = self.counts_of(model);
        *counts = counts.combine(Counts::of(usage), u64::saturating_add);
    }

    /// Raises each count to `other`'s, where that is higher.
    pub fn raise_to(&mut self, other: &Tally) {
        for row in &other.0 {
            let counts = self.counts_of(&row.name);
            *counts = counts.combine(row.counts, u64::max);
        }
    }

    fn counts_of(&mut self, model: &str) -> &mut Counts {
        let at = self.0.iter().position(|row| row.name == model).unwrap_or(self.0.len());
        if at == self.0.len() {
            self.0.push(Row {
                name: model.into(),
                plain: plain_name(model).into(),
                counts: Counts::default(),
            });
        }
        &mut self.0[at].counts
    }

    /// All its tokens.
    pub fn billed(&self) -> u64 {
        self.0.iter().map(|row| row.counts.usage().billed()).sum()
    }

    /// Whether it lists no model at all.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each model's name and usage.
    pub fn usages(&self) -> impl Iterator<Item = (&str, Usage)> {
        self.0.iter().map(|row| (row.name.as_str(), row.counts.usage()))
    }

    /// What it holds beyond `other`. No count goes below zero.
    ///
    /// Say it gives Opus 100 in and 40 out, and Haiku 30 in and 5 out, and `other` gives Opus 100 in and 1
    /// out. That leaves Opus's 39 out, and all of Haiku's.
    pub fn without(&self, other: &Tally) -> Tally {
        let mut left = self.clone();
        left.cancel(&mut other.clone());
        left
    }

    /// What both have under the same names.
    pub fn common_with(&self, other: &Tally) -> Tally {
        let mut common = self.clone();
        for row in &mut common.0 {
            let theirs = other.0.iter().find(|theirs| theirs.name == row.name);
            row.counts = row.counts.combine(theirs.map_or_else(Counts::default, |row| row.counts), u64::min);
        }
        common
    }

    /// Whether it holds all of `other`'s tokens.
    pub fn covers(&self, other: &Tally) -> bool {
        let mut uncovered = other.clone();
        self.clone().cancel(&mut uncovered);
        uncovered.billed() == 0
    }

    /// Takes what both have out of both: first under the same name, then under any spelling of it.
    ///
    /// A gateway may name a model one way in responses and another in the totals. So a model that this tally
    /// does not list is set against whatever the listed ones have left.
    fn cancel(&mut self, other: &mut Tally) {
        let listed: Vec<CompactString> = self.0.iter().map(|row| row.plain.clone()).collect();
        self.cancel_where(other, |ours, theirs| ours.name == theirs.name);
        self.cancel_where(other, |ours, theirs| ours.plain == theirs.plain);
        self.cancel_where(other, |_, theirs| !listed.contains(&theirs.plain));
    }

    fn cancel_where(&mut self, other: &mut Tally, matches: impl Fn(&Row, &Row) -> bool) {
        for theirs in &mut other.0 {
            for ours in &mut self.0 {
                if matches(ours, theirs) {
                    ours.counts.cancel(&mut theirs.counts);
                }
            }
        }
    }

    /// Marks up to `tokens` of `model`'s cache writes as lasting an hour, over all its spellings together.
    pub fn mark_hour_long(&mut self, model: &str, mut tokens: u64) {
        let plain = plain_name(model);
        for row in self.0.iter_mut().filter(|row| row.plain == plain) {
            row.counts.hour_long = row.counts.cache_write.min(tokens);
            tokens -= row.counts.hour_long;
        }
    }

    /// Empties the models that read or wrote the cache.
    pub fn drop_cached_models(&mut self) {
        for row in &mut self.0 {
            if row.counts.cache_read + row.counts.cache_write > 0 {
                row.counts = Counts::default();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPUS: &str = "claude-opus-4-6";
    const HAIKU: &str = "claude-haiku-4-5";

    fn tally(rows: &[(&str, Usage)]) -> Tally {
        let mut tally = Tally::default();
        for (model, usage) in rows {
            tally.add(model, usage);
        }
        tally
    }

    fn used(input: u64, output: u64) -> Usage {
        Usage { input, output, is_total: true, ..Usage::default() }
    }

    fn usages(tally: &Tally) -> Vec<Usage> {
        tally.usages().map(|(_, usage)| usage).collect()
    }

    #[test]
    fn each_model_owes_what_its_own_lines_did_not_log() {
        let logged = tally(&[("claude-opus-4-6-20260101", used(120, 1))]);
        let left = tally(&[(HAIKU, used(30, 5)), (OPUS, used(100, 40))]).without(&logged);
        assert_eq!(usages(&left), [used(30, 5), used(0, 39)]);
    }

    #[test]
    fn an_unlisted_name_takes_only_what_the_listed_ones_leave() {
        let logged = tally(&[("a-gateway-name", used(100, 1)), (HAIKU, used(30, 5))]);
        let left = tally(&[(HAIKU, used(30, 5)), (OPUS, used(100, 40))]).without(&logged);
        assert_eq!(usages(&left), [used(0, 0), used(0, 39)]);
    }

    #[test]
    fn a_model_under_two_names_gets_its_hour_long_writes_once() {
        let written = |cache_write, cache_write_1h| Usage { cache_write, cache_write_1h, ..used(0, 0) };
        let mut left = tally(&[
            (OPUS, written(50, 0)),
            ("claude-opus-4-6[1m]", written(50, 0)),
            (HAIKU, written(50, 0)),
        ]);
        left.mark_hour_long(OPUS, 60);
        assert_eq!(usages(&left), [written(0, 50), written(40, 10), written(50, 0)]);
    }
}
