//! What all windows share.

use super::Done;
use super::item::Finished;
use super::links::Links;
use super::missing::Gaps;
use super::requests::BilledRequest;
use super::reused_ids::ResponseIds;
use super::seen::Seen;
use super::side::SideRequests;
use super::strays::Strays;
use super::totals::RunningTotals;
use super::turns::Timelines;
use crate::model::Models;
use crate::period::Period;
use crate::prices::Prices;

/// About how many bytes of transcript bring one response, at the least.
const BYTES_PER_RESPONSE: u64 = 10_000;
/// The most responses to make room for in advance.
const MAX_EXPECTED_RESPONSES: u64 = 300_000;

/// The part of the ledger that every window's booking reads or changes.
pub struct Shared<'a> {
    /// Only requests in it are charged.
    pub period: &'a Period,
    /// Each model met so far, with its price.
    pub models: Models<'a>,
    /// Everything met so far, so that a replay counts once.
    pub seen: Seen,
    /// Which requests have the same id.
    pub response_ids: ResponseIds,
    /// Calls and results that left their windows without their other half.
    pub strays: Strays,
    /// What seems to have been billed and not logged.
    pub gaps: Gaps,
    /// The agents' own totals, and the requests to set against them.
    pub totals: RunningTotals,
    /// Requests that carried no window, and the summaries that wait for theirs.
    pub side: SideRequests,
    /// What each window was working on when.
    pub(super) timelines: Timelines,
    /// What has been told of each session, and the records that wait for more.
    pub(super) links: Links,
    /// Entries that are ready to become records.
    pub finished: Vec<Finished>,
    /// Requests that are ready to become records.
    pub requests: Vec<BilledRequest>,
}

impl<'a> Shared<'a> {
    /// The state before any event.
    pub fn new(period: &'a Period, prices: &'a Prices, expected_bytes: u64) -> Self {
        let mut seen = Seen::default();
        seen.expect(expected_bytes);
        Shared {
            period,
            models: Models::new(prices),
            seen,
            response_ids: ResponseIds::expecting(
                (expected_bytes / BYTES_PER_RESPONSE).min(MAX_EXPECTED_RESPONSES) as usize,
            ),
            strays: Strays::default(),
            totals: RunningTotals::default(),
            side: SideRequests::default(),
            gaps: Gaps::default(),
            timelines: Timelines::default(),
            links: Links::default(),
            finished: Vec::new(),
            requests: Vec::new(),
        }
    }

    /// Hands over all that is ready to become a record.
    #[inline]
    pub fn take_done(&mut self) -> Done {
        Done { entries: std::mem::take(&mut self.finished), requests: std::mem::take(&mut self.requests) }
    }

    /// Takes an entry that has left its window.
    pub fn finish(&mut self, entry: Finished) {
        if !entry.counted {
            return;
        }
        if entry.content.lacks_other_half() {
            self.strays.offer(entry, &mut self.finished);
        } else if let Some(entry) = self.side.hold(entry) {
            self.release(entry);
        }
    }

    /// Takes an entry that no further request can be booked on.
    pub fn release(&mut self, entry: Finished) {
        self.finished.extend(self.gaps.hold(entry));
    }
}
