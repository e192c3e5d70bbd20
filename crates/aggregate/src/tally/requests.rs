//! Every request, in little room, for the tables that need them one by one or in order of time.

use indexmap::IndexSet;
use jiff::Timestamp;
use weighbridge_record::{Miss, Purpose, Record, Text, Usd, Word};
use xxhash_rust::xxh3::xxh3_64;

/// A text that many requests share, such as a session's id. [`Requests::text`] gives it back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(u32);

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
    id: Option<u64>,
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

/// The requests of one period.
#[derive(Default)]
pub struct Requests {
    /// After [`Requests::close`], in order of time and each once.
    pub all: Vec<Request>,
    names: IndexSet<Box<str>, foldhash::fast::RandomState>,
}

impl Requests {
    /// Keeps a request record.
    pub fn add(&mut self, record: &Record) {
        let request = Request {
            id: record.id.as_ref().map(|id| xxh3_64(id.as_bytes())),
            time: record.ts.as_ref().and_then(|ts| ts.parse().ok()).unwrap_or_default(),
            hour: self.name(&record.hour),
            day: self.name(&record.day),
            agent: self.name(&record.agent),
            project: self.name(&record.project),
            session: self.name(&record.session),
            subagent: self.name(&record.subagent),
            model: self.name(&record.model),
            branch: self.name(&record.branch),
            turn: self.name(&record.turn),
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
            held: self.held(record),
            after_compaction: record.after_compaction == Some(true),
            idle_seconds: record.idle_seconds,
            cache_ttl: record.cache_ttl,
            miss: record.miss.as_ref().map(|miss| miss.known().unwrap_or(Miss::Unknown)),
            missed_tokens: record.missed_tokens.unwrap_or(0),
            miss_usd: record.miss_usd.unwrap_or_default(),
            limit_hit: record.limit_hit == Some(true),
        };
        // Room that is never used costs nothing, and each move of the list does.
        if self.all.len() == self.all.capacity() {
            self.all.reserve(self.all.len() * 3);
        }
        self.all.push(request);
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
        let number = self.names.get_index_of(text).unwrap_or_else(|| self.names.insert_full(text.into()).0);
        Name(number as u32)
    }

    /// The text that `name` stands for, or "" for a field that was absent.
    pub fn text(&self, name: Option<Name>) -> &str {
        name.map_or("", |name| &self.names[name.0 as usize])
    }

    /// Ends the input. Of requests with one id, the one that was billed most stays. The order that is left
    /// does not depend on the order of the input.
    pub fn close(&mut self) {
        // A request is large, so its key is sorted in its place.
        self.all.sort_by_cached_key(|request| (request.id, std::cmp::Reverse(request.billed_tokens())));
        self.all.dedup_by(|later, kept| later.id.is_some() && later.id == kept.id);
        self.all.sort_by_cached_key(|request| (request.time, request.context_tokens, request.id));
    }
}
