//! How a user names a session.

/// The fewest characters that may stand for a session's id.
const MIN_PREFIX: usize = 8;

/// Whether a `name` that a user gave is the id `session`, or its first 8 characters or more.
pub fn names_session(name: &str, session: &str) -> bool {
    name == session || (name.len() >= MIN_PREFIX && session.starts_with(name))
}

/// As much of `session` as a report shows: enough to name it alone, among `others` and among sessions that the
/// report does not have. An id that is no UUID is shown whole.
///
/// A random UUID is told by its first group. One of version 7, as Codex has, starts with its time: sessions of
/// the same minute share the first group, and the second takes it to the millisecond.
pub fn short_id<'a>(session: &'a str, others: &[&str]) -> &'a str {
    const UUID_LENGTH: usize = 36;
    const GROUP_ENDS: [usize; 4] = [8, 13, 18, 23];
    const VERSION_POSITION: usize = 14;
    let bytes = session.as_bytes();
    if bytes.len() != UUID_LENGTH || GROUP_ENDS.iter().any(|&end| bytes[end] != b'-') {
        return session;
    }
    let ends = if bytes[VERSION_POSITION] == b'7' { &GROUP_ENDS[1..] } else { &GROUP_ENDS[..] };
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
