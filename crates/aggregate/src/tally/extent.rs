//! How much of a bill the input is: all of it or what a filter left, and over which days.

use weighbridge_record::time::parse_day;
use weighbridge_record::{Kind, Record, Row};

use super::Tally;
use crate::sums::{Count, Days};

/// What records and rows show of it, beyond their sums.
#[derive(Default)]
pub struct Extent {
    /// Some record was written after 0.1.0, which wrote neither turns nor requests.
    is_any_later: bool,
    /// Some record was written by 0.1.0.
    is_any_first: bool,
    /// Some row was saved from a part of a bill.
    has_partial_rows: bool,
    /// The days on which rows were billed.
    days_of_rows: Option<Days>,
}

impl Extent {
    /// Takes note of one record. Only a prompt is sure to have a turn.
    pub fn note_record(&mut self, record: &Record) {
        if record.turn.is_some() {
            self.is_any_later = true;
        } else if record.known_kind() == Some(Kind::Prompt) {
            self.is_any_first = true;
        }
    }

    /// Takes note of one row.
    pub fn note_row(&mut self, row: &Row) {
        let origin = &row.origin;
        self.has_partial_rows |= origin.partial;
        let first = origin.first_billed_day.as_deref().or(origin.first_day.as_deref()).and_then(parse_day);
        let last = origin.last_billed_day.as_deref().or(origin.last_day.as_deref()).and_then(parse_day);
        let days =
            first.zip(last).filter(|_| row.sums.billed_tokens > 0).map(|(first, last)| Days { first, last });
        self.days_of_rows = spanning(self.days_of_rows.into_iter().chain(days));
    }
}

/// From the first of all these days to the last.
fn spanning(periods: impl Iterator<Item = Days>) -> Option<Days> {
    periods.reduce(|one, other| Days { first: one.first.min(other.first), last: one.last.max(other.last) })
}

impl Tally {
    /// The first and last day on which anything was billed. A session that made no request adds no day.
    pub fn billed_days(&self) -> Option<Days> {
        let of_requests = self.request_cells.total.days();
        if self.has_rows {
            return spanning(self.extent.days_of_rows.into_iter().chain(of_requests));
        }
        if self.do_views_agree() {
            return of_requests;
        }
        let billed = self.cells(self.view).sums.iter().filter(|sums| sums[Count::BilledTokens] > 0);
        spanning(billed.filter_map(|sums| sums.days()))
    }

    /// Whether the content and the requests come to the same tokens and dollars.
    pub fn do_views_agree(&self) -> bool {
        let content = &self.content_cells.total;
        let requests = &self.request_cells.total;
        content[Count::BilledTokens] == requests[Count::BilledTokens]
            && (content.usd - requests.usd).dollars().abs() < 0.005
    }

    /// Whether a filter can be seen to have kept only a part of the bill. A change that pays on that part may
    /// lose on the rest: a shorter cache saves on every miss, and costs on the requests that it turns into misses.
    ///
    /// A filter by project or session keeps both views whole. A row has the cost of one view only, and 0.1.0's
    /// records have no requests, so with those it is no sign if the requests come to less.
    pub fn is_partial(&self) -> bool {
        if self.has_rows || self.do_views_agree() {
            return self.extent.has_partial_rows;
        }
        let lacks_content =
            self.content_cells.total[Count::BilledTokens] < self.request_cells.total[Count::BilledTokens];
        lacks_content || (self.extent.is_any_later && !self.extent.is_any_first)
    }
}
