//! Codex CLI rollouts.
//!
//! A fork replays its parent with new timestamps, and most lines have no id. So a line's identity is its
//! content, within its family of forks and its turn.

mod line;
mod thread;

pub use line::{Line, parse};
pub use thread::Thread;
