//! Gemini CLI chats: one document, or a log in which a later line replaces an earlier one with its id.

mod line;
mod thread;

pub use line::{Line, parse, parse_torn};
pub use thread::Thread;
