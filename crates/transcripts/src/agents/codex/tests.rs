//! The identities of a rollout's lines.

use serde_json::{Value, json};

use super::Codex;
use crate::agents::testing::messages;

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
