//! What records and rows add to the sums that are kept apart from the cells.

use super::sizes::{self, Sizes};
use super::{Tally, overhead, parts, visits};

/// One such addition. It is found as its record comes, and counted unless that record is a repeat.
pub enum Finding {
    /// The length of a result.
    Size(sizes::Finding),
    /// What it means for the overhead.
    Overhead(overhead::Finding),
    /// What it carries or uses of a tool that can be turned off.
    Part(parts::Finding),
    /// The file that it reads or edits.
    Visit(visits::Finding),
}

impl Tally {
    pub(super) fn count_finding(&mut self, finding: &Finding) {
        match finding {
            Finding::Size(finding) => self.sizes.count(finding),
            Finding::Overhead(finding) => self.overhead.count(finding),
            Finding::Part(finding) => self.parts.count(finding),
            Finding::Visit(finding) => self.visits.count(finding),
        }
    }

    /// Undoes all counting of findings. Those that were found can be counted again.
    pub(super) fn clear_findings(&mut self) {
        self.sizes = Sizes::default();
        self.overhead.clear();
        self.parts.clear();
        self.visits.clear();
    }
}
