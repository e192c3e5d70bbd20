//! Every request, in little room, for the tables that need them one by one or in order of time.

use std::cmp::Reverse;

use jiff::Timestamp;
use weighbridge_record::time::parse_timestamp;
use weighbridge_record::{Miss, Purpose, Record, Text, Usd, Word};
use xxhash_rust::xxh3::xxh3_64;

use super::held::{Ids, has_repeats};
use super::request_totals::{RequestTotals, Tie};
use crate::names::{Name, Names};
use crate::paged::Paged;

/// A context above this is large: it is the whole window of many models.
pub const LARGE_CONTEXT: u64 = 200_000;

/// One value for each way in which a token is billed.
#[derive(Clone, Copy, Default)]
pub struct ByClass<T> {
    /// Prompt tokens that were read from the cache.
    pub cache_read: T,
    /// Those that were written to it.
    pub cache_write: T,
    /// Those that were neither.
    pub input: T,
    /// Generated tokens.
    pub output: T,
}

impl<T: Copy> ByClass<T> {
    /// Adds each of `other`'s values with `add`.
    pub fn add(&mut self, other: &Self, add: impl Fn(T, T) -> T) {
        self.cache_read = add(self.cache_read, other.cache_read);
        self.cache_write = add(self.cache_write, other.cache_write);
        self.input = add(self.input, other.input);
        self.output = add(self.output, other.output);
    }
}

/// The part of a prompt that was one sort of content.
#[derive(Clone, Copy)]
pub struct HeldTokens {
    /// The sort.
    pub sort: Option<Name>,
    /// Its tokens.
    pub tokens: u64,
}

/// What a request record says. Each field is described at the record's field of its name.
pub struct Request {
    /// A hash of the record's id.
    pub id: Option<u64>,
    pub time: Timestamp,
    pub hour: Option<Name>,
    pub day: Option<Name>,
    pub agent: Option<Name>,
    pub project: Option<Name>,
    pub session: Option<Name>,
    pub subagent: Option<Name>,
    pub model: Option<Name>,
    pub branch: Option<Name>,
    pub turn: Option<Name>,
    pub purpose: Option<Purpose>,
    pub tokens: ByClass<u64>,
    /// `None` if it has no price.
    pub usd: Option<Usd>,
    /// The parts of `usd`. Fees are in none of them.
    pub usd_by_class: ByClass<Usd>,
    pub context_tokens: u64,
    /// The record has no `context_tokens`: it is what is left of a total, and not one request.
    pub is_remainder: bool,
    /// Empty unless a chart shows it.
    pub held: Box<[HeldTokens]>,
    pub after_compaction: bool,
    pub idle_seconds: Option<u64>,
    pub cache_ttl: Option<u64>,
    pub miss: Option<Miss>,
    pub missed_tokens: u64,
    pub miss_usd: Usd,
    pub limit_hit: bool,
}

impl Request {
    /// Whether its prompt is known, and is over [`LARGE_CONTEXT`]. A side request's record may stand for several.
    pub fn has_large_context(&self) -> bool {
        self.purpose != Some(Purpose::Side) && self.context_tokens > LARGE_CONTEXT
    }

    /// Whether it is a response in a window, so that its `context_tokens` are that window's size.
    pub fn is_in_window(&self) -> bool {
        matches!(self.purpose, Some(Purpose::Turn) | None)
    }

    /// All its tokens, in and out.
    pub fn billed_tokens(&self) -> u64 {
        let ByClass { cache_read, cache_write, input, output } = self.tokens;
        [cache_read, cache_write, input, output].into_iter().fold(0, u64::saturating_add)
    }
}

/// How much a report needs to know of its requests, from the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RequestDetail {
    /// Only what the tally's cells have.
    Nothing,
    /// [`Requests::totals`].
    Totals,
    /// [`Requests::all`] too.
    Each,
    /// And what each of those held.
    EachWithHeld,
}

/// The requests of one period.
pub struct Requests {
    /// After [`Requests::close`], their sums.
    pub totals: RequestTotals,
    detail: RequestDetail,
    /// Each is kept, for the report or until it is known not to be a repeat. Otherwise only the last is.
    keeps_each: bool,
    /// In the order in which they came. A request is large, so none is ever moved.
    kept: Paged<Request>,
    /// The last, if it is not among those.
    last: Option<Request>,
    /// After [`Requests::close`], the positions of those that count, in order of time.
    order: Vec<u32>,
    names: Names,
}

impl Requests {
    /// No requests yet.
    pub fn new(detail: RequestDetail, ids: Ids) -> Self {
        Requests {
            totals: RequestTotals::default(),
            detail,
            keeps_each: detail >= RequestDetail::Each || ids == Ids::MayRepeat,
            kept: Paged::default(),
            last: None,
            order: Vec::new(),
            names: Names::default(),
        }
    }

    /// After [`Requests::close`], each request once, in order of time.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Request> + ExactSizeIterator + Clone {
        debug_assert!(self.detail >= RequestDetail::Each, "the plan must ask for each request");
        self.order.iter().map(|&position| &self.kept[position as usize])
    }

    /// After [`Requests::close`], whether there are none.
    pub fn is_empty(&self) -> bool {
        self.totals.spend.requests == 0
    }

    /// Adds a request record, if the report needs any.
    pub fn add(&mut self, record: &Record) {
        if self.detail == RequestDetail::Nothing {
            return;
        }
        let request = self.request_of(record);
        if self.keeps_each {
            self.kept.push(request);
        } else {
            self.totals.add(&request);
            self.last = Some(request);
        }
    }

    #[inline]
    fn request_of(&mut self, record: &Record) -> Request {
        let held =
            if self.detail == RequestDetail::EachWithHeld { self.held(record) } else { Box::default() };
        let last = self.kept.last().or(self.last.as_ref());
        let mut name = |text: &Option<Text>, field: fn(&Request) -> Option<Name>| {
            Some(self.names.intern_likely(text.as_deref()?, last.and_then(field)))
        };
        Request {
            id: record.id.as_ref().map(|id| xxh3_64(id.as_bytes())),
            time: record.ts.as_deref().and_then(parse_timestamp).unwrap_or_default(),
            hour: name(&record.hour, |last| last.hour),
            day: name(&record.day, |last| last.day),
            agent: name(&record.agent, |last| last.agent),
            project: name(&record.project, |last| last.project),
            session: name(&record.session, |last| last.session),
            subagent: name(&record.subagent, |last| last.subagent),
            model: name(&record.model, |last| last.model),
            branch: name(&record.branch, |last| last.branch),
            turn: name(&record.turn, |last| last.turn),
            purpose: record.purpose.as_ref().and_then(Word::known),
            tokens: ByClass {
                cache_read: record.cache_read_tokens.unwrap_or(0),
                cache_write: record.cache_write_tokens.unwrap_or(0),
                input: record.input_tokens.unwrap_or(0),
                output: record.output_tokens.unwrap_or(0),
            },
            usd: record.request_usd,
            usd_by_class: ByClass {
                cache_read: record.cache_read_usd.unwrap_or_default(),
                cache_write: record.cache_write_usd.unwrap_or_default(),
                input: record.input_usd.unwrap_or_default(),
                output: record.output_usd.unwrap_or_default(),
            },
            context_tokens: record.context_tokens.unwrap_or(0),
            is_remainder: record.context_tokens.is_none(),
            held,
            after_compaction: record.after_compaction == Some(true),
            idle_seconds: record.idle_seconds,
            cache_ttl: record.cache_ttl,
            miss: record.miss.as_ref().map(|miss| miss.known().unwrap_or(Miss::Unknown)),
            missed_tokens: record.missed_tokens.unwrap_or(0),
            miss_usd: record.miss_usd.unwrap_or_default(),
            limit_hit: record.limit_hit == Some(true),
        }
    }

    fn held(&mut self, record: &Record) -> Box<[HeldTokens]> {
        let parts = record.held.as_ref().map_or(&[][..], |held| &held.0);
        parts
            .iter()
            .map(|(sort, tokens)| HeldTokens { sort: Some(self.intern(sort)), tokens: *tokens })
            .collect()
    }

    /// The name for a field's text, if it has any.
    pub(super) fn name(&mut self, text: &Option<Text>) -> Option<Name> {
        Some(self.intern(text.as_deref()?))
    }

    /// The name for `text`.
    pub(super) fn intern(&mut self, text: &str) -> Name {
        self.names.intern(text.as_bytes())
    }

    /// The text that `name` stands for, or "" for a field that was absent.
    pub fn text(&self, name: Option<Name>) -> &str {
        name.map_or("", |name| self.names.text(name))
    }

    /// Ends the input. Of requests with one id, the one that was billed most stays. The order that is left
    /// does not depend on the order of the input.
    pub fn close(&mut self) {
        let request = |position: u32| &self.kept[position as usize];
        let mut positions: Vec<u32> = (0..self.kept.len() as u32).collect();
        if has_repeats(self.kept.iter().filter_map(|request| request.id)) {
            positions.sort_by_cached_key(|&position| {
                (request(position).id, Reverse(request(position).billed_tokens()))
            });
            positions.dedup_by(|later, kept| {
                request(*later).id.is_some() && request(*later).id == request(*kept).id
            });
        }
        for &position in &positions {
            self.totals.add(request(position));
        }
        if self.detail < RequestDetail::Each {
            return;
        }
        // The millisecond settles nearly every comparison, with no look at the requests.
        let mut timed: Vec<(i64, u32)> = positions
            .into_iter()
            .map(|position| (request(position).time.as_millisecond(), position))
            .collect();
        timed.sort_unstable_by_key(|&(millisecond, _)| millisecond);
        for tied in timed.chunk_by_mut(|(one, _), (next, _)| one == next) {
            tied.sort_unstable_by_key(|&(_, at)| (request(at).time, Tie::of(request(at)), at));
        }
        self.order = timed.into_iter().map(|(_, position)| position).collect();
    }
}
