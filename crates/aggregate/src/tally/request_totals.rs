//! The sums of requests that the summary and the table of classes are made of. They need no request to be kept.

use std::cmp::Reverse;

use indexmap::IndexMap;
use jiff::Timestamp;
use weighbridge_record::Usd;

use super::sessions::short_ids;
use super::{ByClass, Name, Request, Requests, Spend};

/// When some requests began.
#[derive(Clone, Copy)]
pub struct Start {
    /// The time of the first.
    pub time: Timestamp,
    /// Its `hour`, which tells the time zone.
    pub hour: Option<Name>,
    /// What makes it the first of those with that time.
    tie: Tie,
}

/// Orders the requests of one moment, whatever the order of the input.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tie {
    context_tokens: u64,
    id: Option<u64>,
    billed_tokens: Reverse<u64>,
}

impl Tie {
    /// That of `request`.
    pub fn of(request: &Request) -> Self {
        Tie {
            context_tokens: request.context_tokens,
            id: request.id,
            billed_tokens: Reverse(request.billed_tokens()),
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Place {
    session: Option<Name>,
    project: Option<Name>,
}

#[derive(Clone, Copy)]
struct PlaceSums {
    spend: Spend,
    start: Start,
}

impl PlaceSums {
    fn add(&mut self, other: &PlaceSums) {
        self.spend.add(&other.spend);
        if (other.start.time, other.start.tie) < (self.start.time, self.start.tie) {
            self.start = other.start;
        }
    }
}

/// The sums of one session's requests.
pub struct SessionTotal<'a> {
    /// Its whole id.
    pub id: &'a str,
    /// Enough of the id for `--session`.
    pub short_id: &'a str,
    /// The project on which most was spent, or "" if no request has one.
    pub project: &'a str,
    /// The sums.
    pub spend: Spend,
    /// When it began.
    pub start: Start,
}

/// The sums of a period's requests.
#[derive(Default)]
pub struct RequestTotals {
    /// Of them all.
    pub spend: Spend,
    /// Their tokens.
    pub tokens: ByClass<u64>,
    /// The parts of their cost. Fees are in none of them.
    pub usd_by_class: ByClass<Usd>,
    /// Some request has no price.
    pub has_unpriced: bool,
    /// The time of the first.
    pub earliest: Option<Timestamp>,
    /// The time of the last.
    pub latest: Option<Timestamp>,
    by_place: IndexMap<Place, PlaceSums, foldhash::fast::RandomState>,
}

impl RequestTotals {
    /// Adds a request.
    pub fn add(&mut self, request: &Request) {
        let start = Start { time: request.time, hour: request.hour, tie: Tie::of(request) };
        let sums = PlaceSums { spend: Spend::of([request]), start };
        self.spend.add(&sums.spend);
        self.tokens.add(&request.tokens, u64::saturating_add);
        self.usd_by_class.add(&request.usd_by_class, |sum, usd| sum + usd);
        self.has_unpriced |= request.usd.is_none();
        self.earliest = Some(self.earliest.map_or(request.time, |time| time.min(request.time)));
        self.latest = self.latest.max(Some(request.time));
        let place = Place { session: request.session, project: request.project };
        self.by_place.entry(place).and_modify(|known| known.add(&sums)).or_insert(sums);
    }

    /// Every session that made a request, the costliest first. `names` are those of the requests.
    pub fn sessions<'a>(&self, names: &'a Requests) -> Vec<SessionTotal<'a>> {
        let mut places: Vec<(&Place, &PlaceSums)> = self.by_place.iter().collect();
        places.sort_by_key(|(place, _)| (names.text(place.session), place.session.is_some()));
        let mut sessions = Vec::new();
        for own in places.chunk_by(|(one, _), (next, _)| one.session == next.session) {
            let (first_place, first_sums) = own[0];
            let mut total = *first_sums;
            own[1..].iter().for_each(|(_, sums)| total.add(sums));
            // The text settles a tie, so that the order of the records does not.
            let projects = own.iter().filter(|(place, _)| place.project.is_some());
            let costliest =
                projects.map(|(place, sums)| (sums.spend.rank(), names.text(place.project))).max();
            let id = names.text(first_place.session);
            let project = costliest.map_or("", |(_, project)| project);
            sessions.push(SessionTotal { id, short_id: id, project, spend: total.spend, start: total.start });
        }
        let short_ids = short_ids(sessions.iter().map(|session| session.id).collect());
        for (session, short_id) in sessions.iter_mut().zip(short_ids) {
            session.short_id = short_id;
        }
        sessions.sort_by_key(|session| Reverse(session.spend.rank()));
        sessions
    }
}

#[cfg(test)]
mod tests {
    use weighbridge_record::Record;

    use super::*;
    use crate::tally::{Ids, RequestDetail, Session};

    #[test]
    fn sessions_come_out_as_they_do_from_the_requests_one_by_one() {
        let mut each = Requests::new(RequestDetail::Each, Ids::Unique);
        let mut totals = Requests::new(RequestDetail::Totals, Ids::Unique);
        for number in 0..60 {
            let mut record = Record::default();
            record.ts = Some(format!("2026-03-01T00:00:{:02}Z", number * 7 % 60).into());
            record.session = (number % 5 > 0).then(|| format!("s{}", number % 4).into());
            record.project = (number % 3 > 0).then(|| format!("p{}", number % 7).into());
            record.request_usd = (number % 4 > 0).then_some(Usd(number % 2));
            record.context_tokens = Some(number as u64);
            each.add(&record);
            totals.add(&record);
        }
        each.close();
        totals.close();
        let expected = Session::all(&each).into_iter().map(|session| {
            let project = session.chief(|request| request.project);
            (session.id, project, session.first().time, session.spend.usd, session.spend.peak_tokens)
        });
        let found = totals.totals.sessions(&totals).into_iter().map(|session| {
            (session.id, session.project, session.start.time, session.spend.usd, session.spend.peak_tokens)
        });
        assert_eq!(found.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
    }
}
