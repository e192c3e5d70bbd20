//! Routing, dates and usage, from lines to events.

use serde_json::{Value, json};

use super::ClaudeCode;
use crate::agents::testing::{messages, read};
use crate::event::Event;

fn prompt(session: &str, uuid: &str, parent: &str) -> Value {
    json!({"type": "user", "sessionId": session, "uuid": uuid, "parentUuid": parent, "message": {"content": "hi"}})
}

fn with(mut line: Value, key: &str, value: impl Into<Value>) -> Value {
    line[key] = value.into();
    line
}

/// The events in brief, each with its window's number.
fn route(lines: &[Value]) -> String {
    let brief = |event| match event {
        Event::Open { window, may_follow, .. } if may_follow.is_empty() => format!("open{}", window.0),
        Event::Open { window, may_follow, .. } => format!("open{}<{}", window.0, may_follow[0].0),
        Event::Message { window, .. } => format!("in{}", window.0),
        Event::Rewind { after: Some(after), .. } => format!("after{}", after.0),
        Event::Rewind { .. } => "restart".into(),
        Event::Move { place, .. } => format!("move:{}", place.session),
        Event::Close { window } => format!("close{}", window.0),
        _ => "other".into(),
    };
    read(&ClaudeCode, lines).into_iter().map(brief).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_prompt_rewinds_to_its_parent_or_to_the_start() {
    let lines = [prompt("s", "a", ""), prompt("s", "b", "a"), prompt("s", "c", "a"), prompt("s", "d", "")];
    assert_eq!(route(&lines), "open1 in1 after1 in1 after1 in1 restart in1 close1");
}

#[test]
fn a_named_subagent_keeps_its_window() {
    let named = |uuid, name: &str| with(prompt("s", uuid, ""), "agentId", name);
    let lines = [named("a", "x"), named("b", "y"), named("c", "x")];
    assert_eq!(route(&lines), "open1 in1 open2 in2 in1 close2 close1");
}

#[test]
fn unnamed_subagents_are_told_apart_by_their_parents() {
    let unnamed = |uuid, parent| with(prompt("s", uuid, parent), "isSidechain", true);
    let lines = [unnamed("a", ""), unnamed("b", ""), unnamed("c", "a")];
    assert_eq!(route(&lines), "open1 in1 open2 in2 after1 in1 close2 close1");
}

#[test]
fn a_new_session_takes_over_its_parents_window_or_else_may_follow_one() {
    assert_eq!(route(&[prompt("s", "a", ""), prompt("t", "b", "a")]), "open1 in1 move:t after1 in1 close1");
    assert_eq!(route(&[prompt("s", "a", ""), prompt("t", "b", "")]), "open1 in1 open2<1 in2 close1 close2");
}

#[test]
fn idle_subagents_close_before_their_main_thread() {
    let mut lines = vec![prompt("s", "a", "")];
    lines.extend((0..64).map(|number| with(prompt("s", "", ""), "agentId", number.to_string())));
    assert!(route(&lines).contains("in65 close2 close1 close3"));
}

#[test]
fn an_undated_line_takes_its_sessions_nearest_date_or_else_the_files() {
    let times =
        |lines: &[Value]| messages(&ClaudeCode, lines).iter().map(|message| message.time).collect::<Vec<_>>();
    let undated = |session| prompt(session, "", "");
    let dated = |session, second| with(undated(session), "timestamp", format!("1970-01-01T00:00:0{second}Z"));
    assert_eq!(times(&[dated("s", 1), undated("s"), undated("s"), dated("s", 2)]), [1000, 1000, 2000, 2000]);
    assert_eq!(times(&[dated("s", 1), undated("t"), dated("t", 2)]), [1000, 2000, 2000]);
    assert_eq!(times(&[undated("s")]), [7]);
}

#[test]
fn passes_replace_the_top_level_only_if_they_add_up_to_it() {
    let response = |total: u64| {
        let advisor = json!({"type": "advisor_message", "input_tokens": 99});
        let passes = json!([{"input_tokens": 10}, advisor, {"input_tokens": 20}]);
        let usage = json!({"input_tokens": total, "iterations": passes});
        let line = json!({"type": "assistant", "sessionId": "s", "message": {"usage": usage}});
        messages(&ClaudeCode, &[line]).remove(0).response.unwrap()
    };
    assert_eq!(response(30).usage.input, 10);
    assert_eq!(response(30).later_passes[0].input, 20);
    assert_eq!(response(30).asides[0].usage.input, 99);
    assert_eq!(response(31).usage.input, 31);
    assert!(response(31).later_passes.is_empty());
}
