//! What a tally's input allows: the stages that it went through, its fields, and its views.

use weighbridge_record::Stage;

use super::dimension::Dimension;
use super::{Coverage, Tally, View};
use crate::sums::{Count, Sums};

/// Why rows of requests cannot stand in for content.
pub(super) const ROWS_OF_REQUESTS: &str = "some rows are sums of requests, such as `--by hour` saves. They hold no content and cannot be added to any; group them with --by, apart from content";

impl Tally {
    /// Whether there was any request record, or any row that counts requests.
    pub fn has_requests(&self) -> bool {
        self.total[Count::Requests] > 0
    }

    /// Fails, saying why, if the bill cannot be summed in `view`. `subject` is what needs it.
    pub fn require_view(&self, view: View, subject: &str) -> Result<(), String> {
        let is_billed = |sums: &Sums| sums[Count::BilledTokens] > 0;
        match view {
            View::Content if self.has_request_rows => Err(ROWS_OF_REQUESTS.into()),
            View::Requests if self.has_content_rows => Err(format!(
                "{subject} is summed over requests, and some rows are sums of content; give records, or rows saved with the same --by"
            )),
            View::Requests
                if self.request_cells.is_empty() && self.cells(View::Content).sums.iter().any(is_billed) =>
            {
                Err(format!(
                    "{subject} needs request records, and there are none: 0.1.0 saved none, and a filter can drop them"
                ))
            }
            View::Content | View::Requests => Ok(()),
        }
    }

    /// How many calls went through `stage`, and how many did not.
    pub fn coverage(&self, stage: Stage) -> Coverage {
        self.stages[stage as usize]
    }

    /// Whether `stage` has run. It is taken to have, unless there are calls and none went through it.
    pub fn has_run(&self, stage: Stage) -> bool {
        !self.coverage(stage).is_missing()
    }

    /// Fails, saying that `subject` needs `stage`, unless that has run.
    pub fn require_stage(&self, stage: Stage, subject: &str) -> Result<(), String> {
        if self.has_run(stage) {
            return Ok(());
        }
        let name = stage.name();
        Err(format!("{subject} needs fields that `{name}` adds: pair | classify | intercept | aggregate"))
    }

    /// The place of `field` in the cells' keys, if it is in the plan.
    pub fn position_of(&self, field: &str) -> Option<usize> {
        self.dimensions.iter().position(|dimension| dimension.name == field)
    }

    /// Fails, saying why, if the input does not allow grouping on `field`, which is one of the plan's.
    pub fn require_field(&self, field: &str) -> Result<(), String> {
        let Some(position) = self.position_of(field) else { return Ok(()) };
        let dimension = &self.dimensions[position];
        if dimension.is_lost {
            return Err(format!("some rows were saved without `{field}`; save them with `--by {field}`"));
        }
        if View::of_field(field) == Some(View::Requests) {
            return self.require_view(View::Requests, &format!("`{field}`"));
        }
        if dimension.is_seen || self.is_empty() {
            return Ok(());
        }
        match dimension.stage() {
            Some(stage) => self.require_stage(stage, &format!("`{field}`")),
            None => Err(match Dimension::name_like(field) {
                Some(meant) => format!("no record has a field `{field}`; did you mean `{meant}`?"),
                None => format!("no record has a field `{field}`"),
            }),
        }
    }

    /// Whether `field`, which is one of the plan's, is no stage's and was met in no record or row.
    pub fn is_unknown_field(&self, field: &str) -> bool {
        let is_unknown = |dimension: &Dimension| dimension.stage().is_none() && !dimension.is_seen;
        self.position_of(field).is_some_and(|position| is_unknown(&self.dimensions[position]))
    }

    /// Whether `field` is in the plan, and the input allows grouping on it.
    pub fn can_group_on(&self, field: &str) -> bool {
        self.position_of(field).is_some() && self.require_field(field).is_ok()
    }
}
