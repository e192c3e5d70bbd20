//! Requests gathered by session, with each session's compactions and the id to show for it.

use std::cmp::Reverse;

use foldhash::HashMap;
use weighbridge_record::session::short_id;
use weighbridge_record::{Purpose, Usd};

use super::{Name, Request, Requests};

/// The sums of some requests.
#[derive(Clone, Copy, Default)]
pub struct Spend {
    /// How many there were.
    pub requests: u64,
    /// What they cost. `None` if none has a price.
    pub usd: Option<Usd>,
    /// All their tokens, in and out.
    pub billed_tokens: u64,
    /// How many missed the cache.
    pub misses: u64,
    /// What those misses cost beyond cache reads.
    pub miss_usd: Usd,
    /// The largest prompt.
    pub peak_tokens: u64,
}

impl Spend {
    /// Adds up `requests`.
    pub fn of<'a>(requests: impl IntoIterator<Item = &'a Request>) -> Self {
        let mut spend = Spend::default();
        for request in requests {
            spend.add(&Spend {
                requests: 1,
                usd: request.usd,
                billed_tokens: request.billed_tokens(),
                misses: request.miss.is_some().into(),
                miss_usd: request.miss_usd,
                peak_tokens: if request.is_in_window() { request.context_tokens } else { 0 },
            });
        }
        spend
    }

    /// Adds the sums of other requests.
    #[inline]
    pub fn add(&mut self, other: &Spend) {
        self.requests += other.requests;
        if let Some(usd) = other.usd {
            *self.usd.get_or_insert_default() += usd;
        }
        self.billed_tokens = self.billed_tokens.saturating_add(other.billed_tokens);
        self.misses += other.misses;
        self.miss_usd += other.miss_usd;
        self.peak_tokens = self.peak_tokens.max(other.peak_tokens);
    }

    /// Greater for what cost more. Tokens decide where there are no prices.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.usd, self.billed_tokens)
    }
}

/// One session's requests, those of its subagents included.
pub struct Session<'a> {
    /// Its whole id.
    pub id: &'a str,
    /// Enough of the id for `--session`.
    pub short_id: &'a str,
    /// In order of time. There is at least one.
    pub requests: Vec<&'a Request>,
    /// Their sums.
    pub spend: Spend,
    /// The subagent that stands in for the main thread, if that made no request: the one that cost most.
    pub stand_in: Option<Name>,
    names: &'a Requests,
}

/// A window's history was replaced by a summary.
pub struct Compaction {
    /// The place among the session's requests of the one for the summary, or else of the first one after it.
    pub position: usize,
    /// The window's last prompt before it, if that is in the period.
    pub before_tokens: Option<u64>,
    /// Its first prompt after it, if there was one.
    pub after_tokens: Option<u64>,
    /// The summary's request, if that is logged, and the part of the next prompt that was not in the cache.
    pub usd: Usd,
}

/// What is known of a window, part of the way through its session.
#[derive(Default)]
struct Window {
    last_tokens: Option<u64>,
    /// A summary was asked for, and no request of the window has followed.
    pending: Option<Compaction>,
}

impl<'a> Session<'a> {
    /// Every session that made a request, the costliest first.
    pub fn all(requests: &'a Requests) -> Vec<Session<'a>> {
        let mut by_name: HashMap<Option<Name>, Vec<&Request>> = HashMap::default();
        for request in requests.all() {
            by_name.entry(request.session).or_default().push(request);
        }
        let mut sessions = Vec::new();
        for (name, own) in by_name {
            let id = requests.text(name);
            let spend = Spend::of(own.iter().copied());
            let has_main_thread =
                own.iter().any(|request| request.is_in_window() && request.subagent.is_none());
            let mut session =
                Session { id, short_id: id, requests: own, spend, stand_in: None, names: requests };
            if !has_main_thread {
                session.stand_in = session.costliest(|request| request.subagent);
            }
            sessions.push(session);
        }
        sessions.sort_unstable_by_key(|session| session.id);
        let short_ids = short_ids(sessions.iter().map(|session| session.id).collect());
        for (session, short_id) in sessions.iter_mut().zip(short_ids) {
            session.short_id = short_id;
        }
        sessions.sort_by_key(|session| Reverse(session.spend.rank()));
        sessions
    }

    /// Its first request.
    pub fn first(&self) -> &'a Request {
        self.requests[0]
    }

    /// The time from its first request to its last.
    pub fn seconds(&self) -> u64 {
        seconds_spanned(&self.requests)
    }

    /// Whether `request` is a response in the main thread's window, or in its stand-in's.
    pub fn is_in_main_thread(&self, request: &Request) -> bool {
        request.is_in_window() && request.subagent == self.stand_in
    }

    /// The requests of the main thread's window, in order. Their `context_tokens` are the session's curve.
    pub fn main_thread(&self) -> impl Iterator<Item = &'a Request> {
        self.requests.iter().copied().filter(|request| self.is_in_main_thread(request))
    }

    /// The value of `field`, such as the model, on which most was spent. It is "" if no request has one.
    pub fn chief(&self, field: fn(&Request) -> Option<Name>) -> &'a str {
        self.names.text(self.costliest(field))
    }

    fn costliest(&self, field: fn(&Request) -> Option<Name>) -> Option<Name> {
        let mut by_value: HashMap<Name, Vec<&Request>> = HashMap::default();
        for request in &self.requests {
            if let Some(value) = field(request) {
                by_value.entry(value).or_default().push(request);
            }
        }
        // The text settles a tie, so that the order of the records does not.
        let costliest = by_value.into_iter().max_by_key(|(value, own)| {
            (Spend::of(own.iter().copied()).rank(), self.names.text(Some(*value)))
        });
        costliest.map(|(value, _)| value)
    }

    /// The compactions of all its windows, in order.
    ///
    /// One compaction shows as up to two requests: that for the summary, which many transcripts do not log, and
    /// the window's next, which is missing if the session ended there.
    pub fn compactions(&self) -> Vec<Compaction> {
        let mut windows: HashMap<Option<Name>, Window> = HashMap::default();
        let mut compactions = Vec::new();
        for (position, request) in self.requests.iter().enumerate() {
            // Some versions write the main thread's summary in a subagent that does nothing else.
            let is_for_main_thread =
                request.purpose == Some(Purpose::Compaction) && !windows.contains_key(&request.subagent);
            let window = windows.entry(request.subagent.filter(|_| !is_for_main_thread)).or_default();
            let new = Compaction {
                position,
                before_tokens: window.last_tokens,
                after_tokens: None,
                usd: Usd::ZERO,
            };
            if request.purpose == Some(Purpose::Compaction) {
                window.pending.get_or_insert(new).usd += request.usd.unwrap_or_default();
            } else if request.is_in_window() {
                let pending = window.pending.take();
                if request.after_compaction {
                    let mut compaction = pending.unwrap_or(new);
                    compaction.after_tokens = Some(request.context_tokens);
                    compaction.usd += request.usd_by_class.cache_write + request.usd_by_class.input;
                    compactions.push(compaction);
                }
                window.last_tokens = Some(request.context_tokens);
            }
        }
        compactions.extend(windows.into_values().filter_map(|window| window.pending));
        compactions.sort_unstable_by_key(|compaction| compaction.position);
        compactions
    }
}

/// Enough of each of `ids` for `--session`. They must be sorted, so that the id most like each is next to it.
pub fn short_ids(ids: Vec<&str>) -> impl Iterator<Item = &str> {
    (0..ids.len()).map(move |at| short_id(ids[at], &ids[at.saturating_sub(1)..ids.len().min(at + 2)]))
}

/// The time from the first of `requests`, which are in order, to the last.
pub fn seconds_spanned(requests: &[&Request]) -> u64 {
    match (requests.first(), requests.last()) {
        (Some(first), Some(last)) => last.time.duration_since(first.time).as_secs().unsigned_abs(),
        _ => 0,
    }
}
