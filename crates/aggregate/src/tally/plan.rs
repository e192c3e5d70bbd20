//! What a tally is told of its report.

use super::{Keeping, RequestDetail, View};

/// What a tally must keep for the report that will be made of it.
pub struct Plan<'a> {
    /// The fields to group on. One may be named twice.
    pub fields: Vec<&'a str>,
    /// The view that the report is of. `None` if either will do: then it is the content's, if there is any.
    pub view: Option<View>,
    /// The label of records and rows that have none.
    pub label: Option<&'a str>,
    /// How many of the costliest results to keep, if the report names any.
    pub examples: Option<usize>,
    /// Rows may be printed, which need the marks of their records.
    pub keeps_marks: bool,
    /// What is needed of the requests.
    pub requests: RequestDetail,
    /// What is kept of content records one by one.
    pub contents: Keeping,
    /// Some table needs the overhead.
    pub keeps_overhead: bool,
    /// Savings may be printed or limited, or saved in rows together with the tools that can be turned off.
    pub keeps_savings: bool,
    /// What each session read of each file may be asked for.
    pub keeps_visits: bool,
}
