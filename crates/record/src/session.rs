//! How a user names a session.

/// The fewest characters that may stand for a session's id.
const MIN_PREFIX: usize = 8;

/// Whether a `name` that a user gave is the id `session`, or its first 8 characters or more.
pub fn names_session(name: &str, session: &str) -> bool {
    name == session || (name.len() >= MIN_PREFIX && session.starts_with(name))
}
