//! An agent's own running count of what a session was billed.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use weighbridge_record::Usd;

use crate::key::Key;
use crate::time::Time;
use crate::usage::Usage;

/// An agent's own count of what it was billed. It is true where its lines' usage is zero or a placeholder.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    /// The same for every copy of this count.
    pub key: Key,
    /// When it was logged.
    pub time: Time,
    /// The running count, subagents and side requests included, by model.
    pub by_model: Vec<ModelTotal>,
    /// Where it was logged, which decides what it covers.
    pub form: TotalsForm,
}

/// One model's part of some [`Totals`].
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelTotal {
    /// The model's name, as the totals give it.
    pub model: CompactString,
    /// Its tokens and web searches.
    pub usage: Usage,
    /// False if the count does not say how long cache writes last. `usage` then has them all as short ones.
    pub tells_lifetimes: bool,
    /// What the agent says that `usage` cost, searches included. `None` unless it knew the model's price.
    #[serde(skip)]
    pub logged_usd: Option<Usd>,
}

/// The two places in which an agent logs [`Totals`].
#[derive(Clone, Serialize, Deserialize)]
pub enum TotalsForm {
    /// In a saved transcript. The count carries on across resumes, and a fork's starts from its parent's.
    Saved {
        /// When the count began. A session and all its forks have the same.
        started: Option<Time>,
        /// The time of the session's next line, if it went on.
        resumed: Option<Time>,
    },
    /// At the end of a turn in the log of a stream.
    Streamed(TurnTotals),
}

/// What a stream tells of the turn that some [`Totals`] end.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TurnTotals {
    /// What the main thread alone was billed in this turn.
    pub main_thread: Usage,
    /// What the count has gained since the process began or last stated it, if that is logged.
    pub since_last: Option<Vec<ModelTotal>>,
    /// The count may have started from that of an earlier process, which the log does not show.
    pub may_carry_on: bool,
    /// The turn had a subagent or a compaction, whose requests use the cache and may leave no line.
    pub may_hide_cached_requests: bool,
    /// The turn did nothing but compact the window.
    pub is_only_compaction: bool,
}

impl Default for TotalsForm {
    fn default() -> Self {
        TotalsForm::Saved { started: None, resumed: None }
    }
}
