//! What a chat's lines do to its window.

use serde_json::{Value, json};

use super::GeminiCli;
use crate::agents::testing::read;
use crate::block::Block;
use crate::event::Event;

fn user(id: &str, text: &str) -> Value {
    json!({"id": id, "type": "user", "content": [{"text": text}]})
}

fn reply(id: &str, text: &str) -> Value {
    json!({"id": id, "type": "gemini", "content": text, "model": "m", "tokens": {"input": 100, "output": 5}})
}

fn response(call: &str, output: &str) -> Value {
    json!({"functionResponse": {"id": call, "response": {"output": output}}})
}

fn calling(id: &str, call: &str, result: Value) -> Value {
    let mut turn = reply(id, "");
    turn["toolCalls"] = json!([{"id": call, "name": "read_file", "args": {}, "result": result}]);
    turn
}

fn describe(block: &Block) -> String {
    match block {
        Block::Text { kind, body, .. } => format!("{} {}", kind.name(), body.json.as_deref().unwrap()),
        Block::Call(call) => format!("call {}", call.id),
        Block::Result(result) => {
            let status = if result.is_error { "error" } else { "result" };
            format!("{status} {}", result.body.json.as_deref().unwrap())
        }
    }
}

/// One line of text for each block and each other event. A compaction lists the blocks that stay.
fn story(lines: &[Value]) -> Vec<String> {
    let header = json!({"sessionId": "chat", "projectHash": "abc"});
    let mut told = Vec::new();
    let mut blocks = Vec::new();
    for event in read(&GeminiCli, &[&[header], lines].concat()) {
        match event {
            Event::Message { message, .. } => {
                told.extend(message.blocks.iter().map(describe));
                blocks.extend(message.blocks.iter().map(|block| (message.line, describe(block))));
            }
            Event::Compaction { preserved, .. } => {
                blocks.retain(|(line, _)| preserved.contains(line));
                let kept: Vec<&str> = blocks.iter().map(|(_, text)| text.as_str()).collect();
                told.push(format!("keep {}", kept.join(", ")));
            }
            Event::Clearing { calls, .. } => told.push(format!("clear {}", calls.len())),
            Event::Rewind { after, .. } => told.push(format!("rewind to {}", after.map_or(0, |it| it.0))),
            _ => {}
        }
    }
    told.iter().map(|line| line.replace('"', "")).collect()
}

#[test]
fn the_session_context_is_not_a_prompt() {
    let both =
        json!({"id": "1", "type": "user", "content": [{"text": "<session_context>x"}, {"text": "go"}]});
    assert_eq!(story(&[both]), ["injected <session_context>x", "prompt go"]);
}

#[test]
fn only_an_error_with_a_value_is_a_failure() {
    for (error, expected) in [(json!(null), "result ok"), (json!("bad"), "error bad\\nok")] {
        let result = json!([{"functionResponse": {"response": {"error": error, "output": "ok"}}}]);
        assert_eq!(story(&[calling("1", "c", result)])[1], expected);
    }
}

#[test]
fn a_result_is_what_the_next_turn_sent_and_counts_once() {
    let sent = json!({"id": "2", "type": "user", "content": [response("c", "sent")]});
    for logged in [json!(null), json!([response("c", "as the tool gave it")])] {
        assert_eq!(story(&[calling("1", "c", logged), sent.clone()]), ["call c", "result sent"]);
    }
}

#[test]
fn a_call_does_not_take_the_results_of_its_neighbours() {
    let both = json!([response("b", "other"), response("c", "own")]);
    assert_eq!(story(&[calling("1", "c", both)]), ["call c", "result own"]);
}

#[test]
fn a_patch_clears_a_result_only_if_it_masks_it() {
    let after = |output| {
        let update = json!({"id": "1", "toolCalls": [{"id": "c", "result": [response("c", output)]}]});
        story(&[calling("1", "c", json!([response("c", "a long text")])), json!({"$patch": update})])
    };
    assert_eq!(after("a long text"), ["call c", "result a long text"]);
    assert_eq!(after("gone"), ["call c", "result a long text", "clear 1"]);
}

#[test]
fn removing_the_last_turns_is_a_rewind() {
    let patch = json!({"$patch": {"removeIds": ["2", "a notice"]}});
    assert_eq!(story(&[user("1", "go"), reply("2", "no"), patch])[2..], ["rewind to 1"]);
}

#[test]
fn a_compression_keeps_what_it_copies_and_so_does_the_next() {
    let by_client = |id, content| json!({"id": id, "type": "gemini", "content": content});
    let call = json!([{"functionCall": {"id": "c"}}]);
    let told = story(&[
        user("0", "<session_context>"),
        user("1", "go"),
        reply("2", "old"),
        user("3", "go"),
        calling("4", "c", json!([response("c", "text")])),
        user("5", "so far"),
        by_client("6", json!("thanks")),
        user("7", "go"),
        by_client("8", call.clone()),
        json!({"id": "9", "type": "user", "content": [response("c", "cut")]}),
        json!({"$patch": {"removeIds": ["1", "2", "3", "4"]}}),
        reply("10", "new"),
        user("11", "in short"),
        by_client("12", call),
        json!({"$patch": {"removeIds": ["5", "6", "7", "8", "9", "10"]}}),
    ]);
    let expected = [
        "result text",
        "keep injected <session_context>, prompt go, call c, result text",
        "summary so far",
        "injected thanks",
        "reply new",
        "keep injected <session_context>, call c, result text",
        "summary in short",
    ];
    assert_eq!(told[5..], expected);
}

#[test]
fn a_compression_may_write_over_the_first_messages() {
    let updates = json!([{"id": "1", "content": "<state_snapshot>"}, {"id": "2", "content": "last"}]);
    let patch = json!({"$patch": {"updates": updates, "removeIds": ["3"]}});
    let told = story(&[user("1", "go"), reply("2", "first"), reply("3", "last"), patch]);
    assert_eq!(told[3..], ["keep reply last", "summary <state_snapshot>"]);
}
