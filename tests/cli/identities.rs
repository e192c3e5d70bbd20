//! What is a copy, and what only looks like one.

use crate::support::*;

const CONSTANT_IDS: [&str; 2] = ["msg_0", "chatcmpl-5f1c9a7e3b2d4c6e8a0b"];

/// The session as a gateway with one message id would have logged it.
fn behind_gateway(session: &Session, id: &str) -> Session {
    let mut session = session.clone();
    for line in session.lines.iter_mut().filter(|line| line["type"] == "assistant") {
        line["message"]["id"] = json!(id);
    }
    session
}

/// A fork whose lines have new ids, and do not name their originals.
fn unmarked_fork(parent: &Session) -> Session {
    let mut fork = parent.fork("z-fork");
    let rename = |id: &mut Value| *id = id.as_str().map_or(Value::Null, |id| json!(format!("new-{id}")));
    for line in &mut fork.lines {
        line["sessionId"] = json!("z-fork");
        rename(&mut line["uuid"]);
        rename(&mut line["parentUuid"]);
    }
    rename(&mut fork.parent);
    fork
}

fn later(id: &str) -> Session {
    Session::at(id, "2026-09-01T15:00:00Z".parse().unwrap())
}

fn records(sessions: &[&Session]) -> Vec<Value> {
    Home::with(sessions).json("pair")
}

fn count(records: &[Value], kind: &str) -> usize {
    having(records, "kind", kind).len()
}

#[test]
fn sessions_with_one_message_id_are_all_billed_and_their_forks_once() {
    for id in CONSTANT_IDS {
        let one = behind_gateway(Session::new("one").fetch(50).reply(), id);
        let two = behind_gateway(later("two").fetch(50).reply(), id);
        let unmarked = behind_gateway(unmarked_fork(&two).prompt().reply(), id);
        let records = records(&[&one, &two, &unmarked, &one.fork("z-copy")]);
        assert_eq!(sum(&records, "billed_tokens") as u64, one.billed + two.billed + unmarked.billed, "{id}");
        assert_eq!([count(&records, "prompt"), count(&records, "reply")], [3, 3], "{id}");
    }
}

#[test]
fn sessions_of_one_request_with_one_message_id_are_both_billed() {
    for id in CONSTANT_IDS {
        let one = behind_gateway(Session::new("one").reply(), id);
        let two = behind_gateway(later("two").respond(json!([{"type": "text", "text": "no"}]), OUTPUT), id);
        assert_eq!(sum(&records(&[&one, &two]), "billed_tokens") as u64, one.billed + two.billed, "{id}");
    }
}

#[test]
fn two_equal_requests_in_one_session_are_both_billed() {
    let mut session = Session::new("s");
    let message = session.reply().last()["message"].clone();
    let once = session.billed;
    session.prompt().reply().last()["message"] = message;
    let records = records(&[&session, &unmarked_fork(&session)]);
    assert_eq!(sum(&records, "billed_tokens") as u64, 2 * once);
    assert_eq!([count(&records, "prompt"), count(&records, "reply")], [2, 2]);
}

#[test]
fn a_result_between_the_lines_of_a_response_does_not_make_it_two() {
    let mut session = Session::new("s");
    let mut second = session.respond(json!([tool_use("call_0", "Bash", json!({}))]), 50).last().clone();
    second["message"]["content"][0]["id"] = json!("call_1");
    session.user(json!([tool_result("call_0", "a")]), 5).line(second);
    assert_eq!(sum(&records(&[&session]), "billed_tokens") as u64, session.billed);
}

#[test]
fn texts_that_a_fork_copies_under_new_ids_count_once() {
    let mut parent = ordinary("parent");
    for _ in 0..2 {
        parent.user(json!("a reminder"), 3).last()["isMeta"] = json!(true);
    }
    parent.prompt().reply().compact().prompt();
    let alone = records(&[&parent]);
    assert_eq!(count(&alone, "injected"), 2);
    let boundary = parent.lines.iter().position(|line| line["subtype"] == "compact_boundary").unwrap();
    for start in [0, boundary] {
        let mut fork = unmarked_fork(&parent);
        fork.lines.drain(..start);
        let both = records(&[&parent, fork.reply()]);
        for kind in ["prompt", "injected", "summary"] {
            assert_eq!(count(&both, kind), count(&alone, kind), "{kind} from {start}");
        }
        assert_eq!(sum(&both, "billed_tokens") as u64, parent.billed + fork.billed);
    }
}

#[test]
fn the_same_words_typed_twice_count_twice() {
    let together = records(&[Session::new("one").reply(), Session::new("two").reply()]);
    assert_eq!(count(&together, "prompt"), 2);

    let mut parent = Session::new("parent");
    let mut fork = unmarked_fork(parent.reply());
    assert_eq!(count(&records(&[parent.prompt().reply(), fork.prompt().reply()]), "prompt"), 3);
}
