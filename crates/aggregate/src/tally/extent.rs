//! Whether the input is a whole bill, or what a filter left of one.

use weighbridge_record::{Kind, Record};

use super::Tally;
use crate::sums::Count;

/// What records show of the release that wrote them. 0.1.0 wrote neither requests nor turns.
#[derive(Default)]
pub struct Writers {
    /// Some record was written together with requests.
    is_any_later: bool,
    /// Some record was written by 0.1.0.
    is_any_first: bool,
}

impl Writers {
    /// Takes note of one record. Only a prompt is sure to have a turn.
    pub fn note(&mut self, record: &Record) {
        if record.turn.is_some() {
            self.is_any_later = true;
        } else if record.known_kind() == Some(Kind::Prompt) {
            self.is_any_first = true;
        }
    }
}

impl Tally {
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
            return false;
        }
        let lacks_content =
            self.content_cells.total[Count::BilledTokens] < self.request_cells.total[Count::BilledTokens];
        lacks_content || (self.writers.is_any_later && !self.writers.is_any_first)
    }
}
