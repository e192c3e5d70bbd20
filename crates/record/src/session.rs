//! How a user names a session.

/// The fewest characters that may stand for a session's id.
pub const MIN_PREFIX: usize = 8;
const UUID_LENGTH: usize = 36;
/// Where a UUID has its hyphens.
const GROUP_ENDS: [usize; 4] = [8, 13, 18, 23];

/// Whether a `name` that a user gave is the id `session`, or its first 8 characters or more. A serial
/// number at the end of an id is never cut: `nightly-1` does not name `nightly-10`.
pub fn names_session(name: &str, session: &str) -> bool {
    name == session
        || (name.len() >= MIN_PREFIX && session.starts_with(name) && !cuts_serial_number(name, session))
}

/// Whether `start`, with which `session` begins, ends within a number that is the last word of `session`.
fn cuts_serial_number(start: &str, session: &str) -> bool {
    let stem = session.trim_end_matches(|c: char| c.is_ascii_digit());
    !is_uuid(session) && stem.ends_with(['-', '_']) && start.len() > stem.len()
}

fn is_uuid(id: &str) -> bool {
    id.len() == UUID_LENGTH && GROUP_ENDS.iter().all(|&end| id.as_bytes()[end] == b'-')
}

/// As much of `session` as a report shows: enough to name it alone, among `others` and among sessions that the
/// report does not have. An id that is no UUID is shown whole.
///
/// A random UUID is told by its first group. One of version 7, as Codex has, starts with its time: sessions of
/// the same minute share the first group, and the second takes it to the millisecond.
pub fn short_id<'a>(session: &'a str, others: &[&str]) -> &'a str {
    const VERSION_POSITION: usize = 14;
    if !is_uuid(session) {
        return session;
    }
    let ends = if session.as_bytes()[VERSION_POSITION] == b'7' { &GROUP_ENDS[1..] } else { &GROUP_ENDS[..] };
    let names_another =
        |name: &str| others.iter().any(|&other| other != session && names_session(name, other));
    ends.iter().map(|&end| &session[..end]).find(|name| !names_another(name)).unwrap_or(session)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_uuid_that_starts_with_its_time_is_shown_to_the_millisecond() {
        assert_eq!(short_id("0a1b2c3d-1111-4222-8333-444444444444", &[]), "0a1b2c3d");
        assert_eq!(short_id("0a1b2c3d-1111-7222-8333-444444444444", &[]), "0a1b2c3d-1111");
        assert_eq!(short_id("nightly-build-17", &[]), "nightly-build-17");
    }

    #[test]
    fn a_short_id_grows_until_it_names_no_other_session() {
        let ids = ["0a1b2c3d-1111-7222-8333-444444444444", "0a1b2c3d-1111-7999-8333-444444444444"];
        assert_eq!(short_id(ids[0], &ids), "0a1b2c3d-1111-7222");
    }
}
