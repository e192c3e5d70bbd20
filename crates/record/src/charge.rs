//! A part of a record's cost.

use crate::field::object;
use crate::{Text, Usd};

object! {
    /// The part of a record's cost that fell on one day, model and branch.
    Charge {
        always {
            /// Tokens paid for on that day and model.
            billed_tokens: u64,
        }
        optional {
            /// The day of the requests that paid.
            day: Text<'a>,
            /// The model of those requests.
            model: Text<'a>,
            /// The git branch that they were made on.
            branch: Text<'a>,
            /// What they paid. Absent if the model has no price.
            usd: Usd,
            /// The result's part of `usd`.
            result_usd: Usd,
            /// `usd` comes from the agent's own logged cost.
            agent_priced: bool,
        }
    }
}
