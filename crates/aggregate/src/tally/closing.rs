//! Ends a tally's input, and settles which view its report is of.

use weighbridge_cli::run::{Result, Stop};

use super::allows::ROWS_OF_REQUESTS;
use super::{Tally, View};
use crate::sums::Sums;

impl Tally {
    /// Ends the input: counts what was held, and works out the total. Fails if the input overlaps.
    pub fn close(mut self) -> Result<Self> {
        self.release_held().map_err(Stop::Failed)?;
        for row in std::mem::take(&mut self.saved_rows).release() {
            self.count_row(&row);
        }
        self.assign_blocks();
        self.content_cells.close();
        self.request_cells.close();
        self.view = self.choose_view()?;
        self.total = self.total_in(self.view);
        if let Some(examples) = &mut self.examples {
            examples.cut();
        }
        self.requests.close();
        self.contents.close(&self.requests);
        Ok(self)
    }

    fn choose_view(&self) -> Result<View> {
        let has_requests_alone =
            self.content_cells.is_empty() && !self.request_cells.is_empty() && !self.has_content_rows;
        let fitting = if has_requests_alone { View::Requests } else { View::Content };
        let view = self.planned_view.unwrap_or(fitting);
        if self.has_request_rows && (view == View::Content || self.has_content_rows) {
            return Err(Stop::Failed(ROWS_OF_REQUESTS.into()));
        }
        Ok(view)
    }

    /// The sums of the whole input, with the cost as `view` has it.
    pub fn total_in(&self, view: View) -> Sums {
        let mut total = self.content_cells.total.clone();
        match view {
            View::Content => total.add(&self.request_cells.total.without_cost()),
            View::Requests => {
                total.clear_cost();
                total.result_usd = self.content_cells.total.result_usd;
                total.clear_days();
                total.add(&self.request_cells.total);
            }
        }
        total
    }
}
