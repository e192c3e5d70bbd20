//! The identities of a rollout's lines, and which of its counts are billed.

use serde_json::{Value, json};

use super::Codex;
use crate::agents::testing::{messages, read};
use crate::event::Event;
use crate::response::Response;
use crate::usage::{ServiceTier, Usage};

fn session(id: &str, forked_from: &str) -> Value {
    json!({"type": "session_meta", "payload": {"id": id, "forked_from_id": forked_from}})
}

fn reply() -> Value {
    json!({"type": "response_item", "payload": {"type": "message", "role": "assistant", "content": "yes"}})
}

#[test]
fn only_a_fork_shares_a_sessions_keys() {
    let original = messages(&Codex, &[session("a", ""), reply(), reply()]);
    let fork = messages(&Codex, &[session("b", "a"), session("a", ""), reply()]);
    let stranger = messages(&Codex, &[session("c", ""), reply()]);
    assert_eq!(original[0].key, fork[0].key);
    assert_ne!(original[0].key, original[1].key);
    assert_ne!(original[0].key, stranger[0].key);
}

#[test]
fn a_repeated_count_is_billed_once() {
    let usage = json!({"input_tokens": 10, "cached_input_tokens": 4});
    let info = json!({"last_token_usage": usage, "total_token_usage": usage});
    let count = json!({"type": "event_msg", "payload": {"type": "token_count", "info": info}});
    let sent = messages(&Codex, &[session("a", ""), reply(), count.clone(), count]);
    assert_eq!(sent.len(), 1);
    assert_eq!(sent[0].response.as_ref().unwrap().usage.input, 6);
}

fn event(payload: Value) -> Value {
    json!({"type": "event_msg", "payload": payload})
}

fn counts(input: u64, output: u64) -> Value {
    json!({"input_tokens": input, "output_tokens": output})
}

fn token_count(last: Value, total: Value) -> Value {
    event(json!({"type": "token_count", "info": {"last_token_usage": last, "total_token_usage": total}}))
}

fn record(id: &str, usage: Value) -> Value {
    json!({"type": "token_usage_record", "payload": {"response_id": id, "model": "served", "usage": usage}})
}

fn responses(lines: &[Value]) -> Vec<Response> {
    let all = messages(&Codex, lines).into_iter().filter_map(|message| Some(*message.response?));
    all.filter(|response| response.usage.billed() > 0).collect()
}

fn billed(lines: &[Value]) -> Vec<u64> {
    responses(lines).iter().map(|response| response.usage.billed()).collect()
}

#[test]
fn a_count_in_the_next_turn_is_still_its_records_twin() {
    let turn = json!({"type": "turn_context", "payload": {"turn_id": "next", "model": "asked"}});
    let count = token_count(counts(10, 1), counts(10, 1));
    let sent = responses(&[reply(), record("r", counts(10, 1)), turn, count]);
    assert_eq!(sent.len(), 1);
    assert_eq!(sent[0].model, "served");
}

#[test]
fn running_totals_alone_give_each_request() {
    let total = |input, output| token_count(Value::Null, counts(input, output));
    assert_eq!(billed(&[total(10, 1), total(10, 1), total(30, 3), total(5, 1)]), [11, 22, 6]);
}

#[test]
fn a_reused_response_id_loses_nothing_and_a_revision_keeps_its_key() {
    let lines = [counts(10, 1), counts(10, 1), counts(20, 1), counts(20, 7)].map(|usage| record("r", usage));
    assert_eq!(billed(&lines), [11, 21, 27]);
    assert_eq!(responses(&lines)[1].key, responses(&lines)[2].key);
}

#[test]
fn the_total_tells_whether_cached_and_reasoning_tokens_come_on_top() {
    for (total, input, output) in [(110, 60, 10), (117, 60, 17), (150, 100, 10), (157, 100, 17)] {
        let usage = json!({"input_tokens": 100, "cached_input_tokens": 40, "output_tokens": 10,
            "reasoning_output_tokens": 7, "total_tokens": total});
        let expected = Usage { input, cache_read: 40, output, ..Usage::default() };
        assert_eq!(responses(&[record("r", usage)])[0].usage, expected);
    }
}

#[test]
fn a_fork_does_not_bill_the_count_that_it_inherits() {
    let fork = json!({"type": "session_meta", "payload": {"id": "b", "history_base": {"thread_id": "a"}}});
    let inherited = token_count(counts(10, 1), counts(50, 5));
    assert_eq!(billed(&[fork, inherited, reply(), token_count(counts(20, 2), counts(70, 7))]), [22]);
}

#[test]
fn a_tier_holds_until_the_settings_are_stated_without_it() {
    let settings = |settings| event(json!({"type": "thread_settings_applied", "thread_settings": settings}));
    let sent = responses(&[
        settings(json!({"service_tier": "flex"})),
        json!({"type": "turn_context", "payload": {"turn_id": "t"}}),
        record("1", counts(10, 1)),
        settings(json!({})),
        record("2", counts(20, 1)),
    ]);
    assert_eq!(sent[0].usage.service_tier, ServiceTier::Flex);
    assert_eq!(sent[1].usage.service_tier, ServiceTier::Standard);
}

#[test]
fn only_a_search_has_a_fee() {
    let web = |kind| json!({"type": "response_item", "payload": {"type": "web_search_call", "action": {"type": kind}}});
    assert_eq!(
        responses(&[web("search"), web("open_page"), record("r", counts(10, 1))])[0].usage.web_searches,
        1
    );
}

#[test]
fn a_nested_member_does_not_overwrite_the_payloads_own() {
    let nested = json!({"id": "x", "type": "x", "model": "x", "parent_thread_id": "parent"});
    let meta = json!({"type": "session_meta", "payload": {"id": "own", "source": {"subagent": {"thread_spawn": nested}}}});
    let events = read(&Codex, &[meta]);
    let Event::Open { place, .. } = &events[0] else { panic!("no window") };
    assert_eq!([&place.session, &place.subagent], ["parent", "own"]);
}

#[test]
fn a_rollback_goes_to_before_the_turns_prompt() {
    let prompt =
        json!({"type": "response_item", "payload": {"type": "message", "role": "user", "content": "go"}});
    let rollback = event(json!({"type": "thread_rolled_back", "num_turns": 1}));
    let events =
        read(&Codex, &[prompt.clone(), reply(), record("r", counts(9, 1)), prompt, reply(), rollback]);
    assert!(
        events.iter().any(|event| matches!(event, Event::Rewind { after: Some(after), .. } if after.0 == 2))
    );
}
