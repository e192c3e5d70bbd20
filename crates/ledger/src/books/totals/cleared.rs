//! A background subagent can outlive `/clear`. Its file stays with the old session, but what it is billed from
//! then on goes into the count of the new one.

use foldhash::HashMap;

use super::Checkpoint;
use super::logged::{Logged, Requests, keep_distinct, tally_of};
use crate::books::seen::Seen;

/// Moves such requests to the session that counted them. No line names that session. It is the next to begin
/// in the same folder, and the sums must agree: the old count lacks the requests, and the new one has room.
pub fn hand_over(saved: &[&Checkpoint], requests: &mut Requests, seen: &Seen) {
    let mut by_project: HashMap<&str, Vec<&Checkpoint>> = HashMap::default();
    for &checkpoint in saved {
        by_project.entry(&checkpoint.place.project).or_default().push(checkpoint);
    }
    for checkpoints in by_project.values_mut() {
        checkpoints.sort_by_key(|checkpoint| (checkpoint.started(), checkpoint.totals.time));
    }
    // The earliest first, as a subagent may outlive several sessions.
    let mut in_order = saved.to_vec();
    in_order.sort_by_key(|checkpoint| checkpoint.totals.time);
    for old in in_order {
        let neighbours = &by_project[old.place.project.as_str()];
        let first_later = neighbours.partition_point(|new| new.started() < Some(old.totals.time));
        if let Some(heir) = heir(old, &neighbours[first_later..], requests, seen) {
            let of_old = requests.by_session.entry(old.session).or_default();
            let late: Vec<Logged> = of_old.extract_if(.., |request| is_late(request, old, heir)).collect();
            requests.by_session.entry(heir.session).or_default().extend(late);
        }
    }
}

/// Whether a request that would be set against `old` came after `new`'s count began.
fn is_late(request: &Logged, old: &Checkpoint, new: &Checkpoint) -> bool {
    !request.is_apart && old.follows(request) && new.started().is_some_and(|started| request.time >= started)
}

/// The first of the `later` checkpoints that counted requests which `old` did not.
fn heir<'a>(
    old: &Checkpoint,
    later: &[&'a Checkpoint],
    requests: &Requests,
    seen: &Seen,
) -> Option<&'a Checkpoint> {
    let late_for = |new: &Checkpoint| -> Vec<&Logged> {
        requests.of_session(old.session).iter().filter(|request| is_late(request, old, new)).collect()
    };
    if late_for(later.first()?).is_empty() || has_room(old, &[], requests, seen) {
        return None;
    }
    for &new in later.iter().filter(|new| new.session != old.session) {
        let mut late = late_for(new);
        if late.is_empty() {
            break;
        }
        // The subagent may have outlived this session too, so only its first request is sure to be here.
        late.sort_by_key(|request| request.time);
        if has_room(new, &late[..1], requests, seen) {
            return Some(new);
        }
    }
    None
}

/// Whether a checkpoint's count holds all that its session logged since the count began, and `more`.
fn has_room(checkpoint: &Checkpoint, more: &[&Logged], requests: &Requests, seen: &Seen) -> bool {
    let in_thread = &requests.of_thread(checkpoint.thread)[..checkpoint.requests];
    let in_other_files =
        requests.of_session(checkpoint.session).iter().filter(|request| checkpoint.follows(request));
    let mut logged: Vec<&Logged> = in_thread.iter().chain(in_other_files).collect();
    logged.retain(|request| Some(request.time) >= checkpoint.started());
    logged.extend(more);
    keep_distinct(&mut logged);
    checkpoint.count.covers(&tally_of(logged, seen))
}
