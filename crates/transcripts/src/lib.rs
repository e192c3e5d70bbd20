//! Finds agents' transcripts and turns them into [`Event`]s.
//!
//! Everything that is particular to an agent's format ends here. An event owns its data and says only what
//! the transcript says: whether it is a replay, and what it cost, is for the ledger to work out.
//!
//! Threads read and parse lines in parallel (`reading`), and then take turns, in a fixed order, to give them
//! to their agent's reader (`agents`). So the events never depend on the number of threads.

#![warn(missing_docs)]

mod agent;
mod agents;
mod block;
mod circumstances;
mod content;
mod event;
mod key;
mod label;
mod note;
mod reading;
mod response;
mod shape;
mod sink;
mod source;
mod sqlite;
mod subagent;
mod ties;
pub mod time;
mod totals;
mod usage;

pub use agents::agent_names;
pub use block::{Block, Blocks, Call, EMPTY_WEIGHT, Identity, Outcome, RANDOM_ID, is_anthropics};
pub use circumstances::{CacheDiagnosis, Circumstances};
pub use content::estimate::{Estimate, FEATURES, Form, Tokenizer, features};
pub use content::evidence::{Notice, ReadEvidence};
pub use content::file_use::{FileUse, View};
pub use content::{Bodies, Body, Subject};
pub use event::{Event, Message, MessageNumber, Place, Purpose, SideRequest, WindowId};
pub use key::{Key, Occurrences};
pub use label::Label;
pub use note::{PullRequest, SessionNote, Title, TitleAuthor};
pub use reading::{Input, Settings, Transcripts, hint_of_other_agents};
pub use response::{Aside, AsideCause, LineMarks, Response};
pub use shape::{Definition, Loads, Shape};
pub use subagent::SubagentReport;
pub use ties::Selection;
pub use totals::{ModelTotal, Totals, TotalsForm, TurnTotals};
pub use usage::{ServiceTier, Usage};
