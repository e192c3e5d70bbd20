//! What a row says of one tool, MCP server or skill.

use crate::field::object;
use crate::{Agents, Text, Usd};

object! {
    /// What one tool, MCP server or skill cost by being there, and how often it was used.
    PartSums {
        always {
            /// What carrying it cost.
            usd: Usd,
            /// Its calls or invocations.
            uses: u64,
        }
        optional {
            /// Hashes of a few of the sessions that carried it. A count would not add up over rows that
            /// share a session.
            sessions: Vec<Text<'a>>,
            /// The agents that carried it.
            agents: Agents,
        }
    }
}
