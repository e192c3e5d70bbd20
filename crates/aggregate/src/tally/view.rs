//! The two views of one bill, and which of them a field or a sum belongs to.

use weighbridge_record::Record;

use crate::sums::{Count, Metric};

/// The records that a cost is summed over. Each view adds up to the whole bill, so the two never add.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    /// What was paid for: every record but the requests.
    Content,
    /// When and why it was paid.
    Requests,
}

/// The fields that are summed over requests. Content has `skill` too, but there it is the cost of a listing
/// or an invocation, and not of the work that the skill set off.
const REQUEST_FIELDS: [&str; 29] = [
    "worlds",
    "hour",
    "block",
    "turn",
    "miss",
    "purpose",
    "entrypoint",
    "effort",
    "skill",
    "pr",
    "limit_hit",
    "input_tokens",
    "cache_write_tokens",
    "cache_write_1h_tokens",
    "cache_read_tokens",
    "output_tokens",
    "request_usd",
    "input_usd",
    "cache_write_usd",
    "cache_read_usd",
    "output_usd",
    "previous_tokens",
    "baseline_tokens",
    "held",
    "after_compaction",
    "idle_seconds",
    "cache_ttl",
    "missed_tokens",
    "miss_usd",
];

/// The record's fields that both views have.
const SHARED_FIELDS: [&str; 15] = [
    "v",
    "id",
    "ts",
    "day",
    "agent",
    "project",
    "session",
    "subagent",
    "subagent_type",
    "model",
    "branch",
    "demo",
    "undated",
    "context_tokens",
    "savings",
];

impl View {
    /// The view that `record` is in.
    pub fn of_record(record: &Record) -> View {
        if record.is_request() { View::Requests } else { View::Content }
    }

    /// The one view that has `field`. `None` if both have it, or may: a user's own field can be on either.
    pub fn of_field(field: &str) -> Option<View> {
        let outermost = field.split('.').next().unwrap_or(field);
        if REQUEST_FIELDS.contains(&outermost) {
            return Some(View::Requests);
        }
        let is_ours = Record::stage_of(outermost).is_some() || field == "role";
        (is_ours && !SHARED_FIELDS.contains(&outermost)).then_some(View::Content)
    }

    /// The view of the first of `fields` that only one view has.
    pub fn of_fields(fields: &[&str]) -> Option<View> {
        fields.iter().find_map(|field| View::of_field(field))
    }

    /// The one view that `metric` is counted in. `None` for the cost, which both have.
    pub fn of_metric(metric: Metric) -> Option<View> {
        match metric {
            Metric::Usd | Metric::Count(Count::BilledTokens) => None,
            Metric::MissUsd | Metric::Count(Count::Requests) => Some(View::Requests),
            Metric::ResultUsd | Metric::Count(_) => Some(View::Content),
        }
    }

    /// Fails, saying why, if `fields`, and the sum of that name if there is one, are not of one view.
    pub fn check_agreement(fields: &[&str], sum: Option<&str>) -> Result<(), String> {
        let only_in = |view| {
            let field = fields.iter().copied().find(|field| View::of_field(field) == Some(view));
            field.or(sum.filter(|sum| Metric::named(sum).and_then(View::of_metric) == Some(view)))
        };
        let Some(of_requests) = only_in(View::Requests) else { return Ok(()) };
        let Some(of_content) = only_in(View::Content) else { return Ok(()) };
        Err(format!(
            "`{of_requests}` is of requests and `{of_content}` is of content, so they cannot be combined. Both go with day, project, session, model and branch"
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_within_another_is_of_that_ones_view() {
        assert_eq!(View::of_field("input.command"), Some(View::Content));
        assert_eq!(View::of_field("held.call"), Some(View::Requests));
        assert_eq!(View::of_field("team.name"), None);
    }

    #[test]
    fn shared_fields_and_the_cost_go_with_either_view() {
        for field in ["hour", "tool"] {
            assert!(View::check_agreement(&["week", field, "label", "branch"], Some("usd")).is_ok());
        }
        assert!(View::check_agreement(&["skill", "kind"], None).is_err());
        assert!(View::check_agreement(&["tool"], Some("miss_usd")).is_err());
        assert!(View::check_agreement(&["hour"], Some("calls")).is_err());
    }
}
