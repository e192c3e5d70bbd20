//! Codex CLI, Gemini CLI, stream-json, Cowork, and compressed input.

use std::io::Write;

use crate::support::*;

fn meta(id: &str, parent: Option<&str>) -> Value {
    json!({"type": "session_meta", "payload": {"id": id, "forked_from_id": parent, "cwd": "/work/shop"}})
}

/// One turn of a rollout: a prompt, a call, its usage twice over, and its output.
fn turn(number: u64, name: &str) -> Vec<Value> {
    let item = |payload| json!({"type": "response_item", "payload": payload});
    let usage = |times| json!({"input_tokens": 1000 * times, "cached_input_tokens": 400 * times, "output_tokens": 50 * times});
    let count = json!({"type": "event_msg", "payload": {"type": "token_count", "info": {"total_token_usage": usage(number), "last_token_usage": usage(1)}}});
    vec![
        json!({"type": "turn_context", "payload": {"turn_id": name, "model": "gpt-5.5"}}),
        item(
            json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": "go on"}]}),
        ),
        json!({"type": "event_msg", "payload": {"type": "user_message", "message": "go on"}}),
        item(
            json!({"type": "function_call", "name": "exec_command", "call_id": name, "arguments": "{\"cmd\": \"make big\"}"}),
        ),
        json!({"type": "token_usage_record", "payload": {"response_id": name, "usage": usage(1)}}),
        count.clone(),
        item(json!({"type": "function_call_output", "call_id": name, "output": "x\n".repeat(400)})),
        json!({"type": "event_msg", "payload": {"type": "token_count", "info": null}}),
        count,
    ]
}

fn save_rollout(home: &Home, name: &str, day: &str, mut lines: Vec<Value>) {
    lines.iter_mut().for_each(|line| line["timestamp"] = json!(format!("{day}T12:00:00Z")));
    home.write(&format!(".codex/sessions/rollout-{name}.jsonl"), ndjson(&lines));
    home.out(&format!("touch -t {}1200 .codex/sessions/rollout-{name}.jsonl", day.replace('-', "")));
}

fn codex_family(home: &Home) {
    let history = [vec![meta("parent", None)], turn(1, "first"), turn(2, "second")].concat();
    save_rollout(home, "parent", "2026-01-01", history.clone());
    for (name, day) in [("elder", "2026-02-01"), ("younger", "2026-03-01")] {
        let mut own = turn(3, name);
        own.retain(|line| line["type"] != "token_usage_record" || name == "elder");
        let own = serde_json::from_str::<Vec<Value>>(
            &json!(own).to_string().replace(":50", if name == "elder" { ":51" } else { ":50" }),
        );
        save_rollout(
            home,
            name,
            day,
            [vec![meta(name, Some("parent"))], history.clone(), own.unwrap()].concat(),
        );
    }
}

#[test]
fn codex_history_counts_once_with_or_without_its_original() {
    let home = Home::new();
    codex_family(&home);
    for _ in 0..2 {
        let records = home.json("pair --agent codex | classify | intercept");
        let calls = having(&records, "kind", "call");
        assert_eq!(
            (calls.len(), having(&records, "kind", "prompt").len(), sum(&records, "billed_tokens")),
            (4, 4, 4201.0)
        );
        assert!(
            calls
                .iter()
                .all(|call| call["reason"] == "other-agent" && call["savings"]["cap-output"].is_object())
        );
        near(sum(&records, "usd"), 4.0 * (600.0 * 5e-6 + 400.0 * 0.5e-6) + 201.0 * 30e-6, 1e-9);
        assert_eq!(sum(&home.json("pair --agent codex --since 2026-02-20"), "billed_tokens"), 1050.0);
        home.assert_each_session_is_as_in_the_whole("pair --agent codex");
        home.out("rm -f .codex/sessions/rollout-parent.jsonl");
    }
}

fn gemini_chat() -> (Value, Vec<Value>) {
    let header = json!({"sessionId": "chat", "projectHash": "abc"});
    let call = json!({"id": "c", "name": "read_file", "args": {"file_path": "/a"}, "resultDisplay": "unsent",
        "result": [{"functionResponse": {"response": {"output": "one\ntwo"}}}]});
    let tokens = json!({"input": 1000, "cached": 400, "output": 30, "thoughts": 60, "tool": 10});
    let message =
        |id, kind| json!({"id": id, "type": kind, "timestamp": "2026-09-01T10:00:00Z", "content": "text"});
    let mut answer = message("2", "gemini");
    answer["model"] = json!("gemini-2.5-flash");
    answer["tokens"] = tokens;
    answer["toolCalls"] = json!([call]);
    (header, vec![message("1", "user"), answer, message("3", "info")])
}

fn save_gemini(home: &Home) {
    let (mut document, messages) = gemini_chat();
    let draft = json!({"id": "2", "type": "gemini", "timestamp": "2026-09-01T10:00:00Z", "content": "draft"});
    let log = [
        document.clone(),
        messages[0].clone(),
        draft,
        json!({"$set": {"lastUpdated": "x"}}),
        messages[1].clone(),
        json!({"$rewindTo": "2"}),
    ];
    document["messages"] = json!(messages);
    home.write(".gemini/tmp/p/chats/session-1.json", format!("{document:#}"));
    home.write(".gemini/tmp/p/chats/session-1.jsonl", ndjson(&log));
}

#[test]
fn a_gemini_chat_is_the_same_in_either_form_or_both() {
    let home = Home::new();
    save_gemini(&home);
    ["json", "jsonl"].into_iter().for_each(|form| {
        home.same("pair --agent gemini", &format!("pair - < .gemini/tmp/p/chats/session-1.{form}"))
    });
    let records = home.json("pair --agent gemini");
    assert_eq!(
        (&the(&records, "kind", "call")["result"], sum(&records, "billed_tokens")),
        (&json!("one\ntwo"), 1100.0)
    );
    near(sum(&records, "usd"), 610.0 * 0.3e-6 + 400.0 * 0.03e-6 + 90.0 * 2.5e-6, 1e-10);
}

#[test]
fn all_agents_together_equal_each_alone() {
    let home = Home::with(&[&ordinary("s")]);
    codex_family(&home);
    save_gemini(&home);
    let each = "for agent in claude codex gemini; do weighbridge --agent $agent --by agent -f json; done";
    home.same(each, "pair --agent all | classify | intercept | aggregate --by agent --sort agent -f json");
    home.same("weighbridge", "weighbridge --agent claude");
}

#[test]
fn stream_json_is_billed_at_its_closing_totals() {
    let message = |id, content| json!({"id": id, "model": "claude-opus-4-6", "content": content, "usage": {"input_tokens": 100, "output_tokens": 1}});
    let closing = |uuid, input, turn| json!({"type": "result", "uuid": uuid, "usage": {"input_tokens": turn}, "modelUsage": {"claude-opus-4-6[1m]": {"inputTokens": input, "outputTokens": input / 10}}});
    let mut lines = vec![
        json!({"type": "system", "subtype": "init", "cwd": "/work/shop"}),
        json!({"type": "assistant", "message": message("m1", json!([tool_use("toolu_1", "Agent", json!({}))]))}),
        json!({"type": "assistant", "parent_tool_use_id": "toolu_1", "message": message("m2", json!("inner"))}),
        json!({"type": "user", "timestamp": "2026-05-05T05:00:00Z", "message": {"content": [tool_result("toolu_1", "done")]}}),
        closing("r1", 500, 100),
        json!({"type": "assistant", "message": message("m3", json!("second turn"))}),
        closing("r2", 650, 100),
    ];
    lines.iter_mut().for_each(|line| line["session_id"] = json!("run"));
    let home = Home::new();
    home.write("logs/run.log", ndjson(&lines));
    for script in ["pair - < logs/run.log", "pair logs logs/run.log"] {
        let records = home.json(script);
        assert_eq!(
            (sum(&records, "billed_tokens"), &the(&records, "text", "inner")["subagent"]),
            (715.0, &json!("toolu_1"))
        );
        assert!(
            records.iter().all(|record| record["day"] == "2026-05-05" && record["project"] == "/work/shop")
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn cowork_is_read_without_its_audit_log() {
    let home = Home::new();
    let folder = ".config/Claude/local-agent-mode-sessions/a/b";
    home.write(&format!("{folder}/.claude/projects/p/s.jsonl"), ordinary("s").text());
    home.write(&format!("{folder}/audit.jsonl"), ordinary("audit").text());
    assert_eq!(sum(&home.json("pair"), "billed_tokens"), ordinary("s").billed as f64);
}

#[test]
fn any_input_may_be_compressed_in_several_pieces() {
    let home = Home::with(&[&ordinary("s")]);
    let gzip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(bytes).map(|()| encoder.finish().unwrap()).unwrap()
    };
    for compress in [gzip, |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap()] {
        for (name, text) in [("transcript", ordinary("s").text()), ("records", home.out("pair"))] {
            home.write(name, text.as_bytes().chunks(5000).flat_map(compress).collect::<Vec<_>>());
        }
        home.same("pair", "pair transcript");
        home.same("pair", "pair - < transcript");
        home.same("weighbridge", "classify < records | intercept | aggregate");
    }
}

#[test]
fn a_gemini_document_that_is_cut_keeps_its_whole_messages() {
    let home = Home::new();
    save_gemini(&home);
    let (mut chat, messages) = gemini_chat();
    chat["turns"] = json!(messages);
    let text = format!("{chat:#}").replace("turns", "messages");
    home.write("cut.json", &text[..text.len() - 30]);
    assert_eq!(home.fails("pair cut.json", 0, "cut.json, line 1").out, home.out("pair --agent gemini"));
}

#[test]
fn shunt_is_said_not_to_apply_to_other_agents() {
    let home = Home::new();
    codex_family(&home);
    assert!(
        home.prose("weighbridge --agent codex --table all")
            .starts_with("shunt would save you nothing, because it hooks only Claude Code")
    );
}

#[test]
fn an_archive_does_not_gain_a_codex_replay_when_its_parent_is_deleted() {
    let home = Home::new();
    let totals = "$ROOT/scripts/archive.sh a --agent codex; gzip -dc a/*.gz | sort";
    codex_family(&home);
    home.same(totals, &format!("rm .codex/sessions/rollout-parent.jsonl; {totals}"));
}

fn item(payload: Value) -> Value {
    json!({"type": "response_item", "payload": payload})
}

fn said(role: &str, text: &str) -> Value {
    item(json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}))
}

fn usage_record(id: &str, input: u64) -> Value {
    let usage = json!({"input_tokens": input, "output_tokens": 40});
    json!({"type": "token_usage_record", "payload": {"response_id": id, "model": "gpt-5.5", "usage": usage}})
}

#[test]
fn each_command_of_a_codex_script_is_a_call_with_its_own_output_and_status() {
    let ran = |line, output, code| {
        let command = json!({"type": "CommandExecution", "command": ["bash", "-lc", line], "aggregated_output": output, "exit_code": code});
        json!({"type": "event_msg", "payload": {"type": "item_completed", "item": command}})
    };
    let script = "for (const cmd of list) text((await tools.exec_command({cmd})).output)";
    let printed =
        ["Script completed\nOutput:\n", "fn main() {}", "1 test failed"].map(|text| json!({"text": text}));
    let start = [
        meta("s", None),
        item(json!({"type": "custom_tool_call", "name": "exec", "call_id": "c", "input": script})),
    ];
    let run = [
        ran("cat main.rs", "fn main() {}\n", 0),
        ran("cargo test", "1 test failed\n", 101),
        item(json!({"type": "custom_tool_call_output", "call_id": "c", "output": printed})),
    ];
    let usage = [usage_record("r", 1000)];
    for lines in [[&start[..], &usage, &run].concat(), [&start[..], &run, &usage].concat()] {
        let home = Home::new();
        save_rollout(&home, "s", "2026-01-01", lines);
        let records = home.json("pair --agent codex | classify");
        let read = the(&records, "family", "read");
        let test = the(&records, "family", "test");
        assert_eq!(read["result"], "Script completed\nOutput:\n\nfn main() {}\n");
        assert_eq!(read["input"]["input"], script);
        assert_ne!(read["is_error"], true);
        assert_eq!(test["result"], "1 test failed");
        assert_eq!(test["is_error"], true);
        assert_eq!(sum(&records, "billed_tokens"), 1040.0);
    }
}

#[test]
fn another_codex_agents_message_enters_the_window() {
    let home = Home::new();
    let message = item(json!({"type": "agent_message", "content": [{"text": "found it"}]}));
    let lines = vec![meta("s", None), message, said("assistant", "good"), usage_record("r", 1000)];
    save_rollout(&home, "s", "2026-01-01", lines);
    assert_eq!(the(&home.json("pair --agent codex"), "source", "agent_message")["text"], "found it");
}

#[test]
fn a_gemini_subagent_belongs_to_its_parent_in_the_sandboxs_folder_too() {
    let home = Home::new();
    let (header, messages) = gemini_chat();
    let folder = ".cache/.gemini/tmp/p";
    home.write(&format!("{folder}/.project_root"), "/work/shop");
    home.write(&format!("{folder}/chats/session-1.jsonl"), ndjson(&[header, messages[0].clone()]));
    let header = json!({"sessionId": "helper", "projectHash": "abc", "kind": "subagent"});
    home.write(&format!("{folder}/chats/chat/helper.jsonl"), ndjson(&[header, messages[1].clone()]));
    let records = home.json("pair --agent gemini");
    let call = the(&records, "kind", "call");
    assert_eq!([&call["session"], &call["subagent"], &call["project"]], ["chat", "helper", "/work/shop"]);
}

#[test]
fn a_codex_fork_that_replays_nothing_has_its_parents_baseline_and_the_rest_is_earlier() {
    let home = Home::new();
    let system = "Work with care. ".repeat(200);
    let session = |id, base: Value| json!({"type": "session_meta", "payload": {"id": id, "forked_from_id": base["thread_id"], "history_base": base, "base_instructions": {"text": system}}});
    let tool = json!({"name": "lookup", "description": "Finds a word. ".repeat(100)});
    let tools = json!([{"name": "mcp__words", "tools": [tool, {"name": "idle", "defer_loading": true}]}]);
    let turn = |id, input| vec![said("user", "go"), said("assistant", "done"), usage_record(id, input)];
    let start =
        vec![session("parent", Value::Null), item(json!({"type": "additional_tools", "tools": tools}))];
    save_rollout(&home, "parent", "2026-01-01", [start, turn("r1", 1170)].concat());
    for name in ["elder", "younger"] {
        let start = vec![session(name, json!({"thread_id": "parent"}))];
        save_rollout(&home, name, "2026-02-01", [start, turn(name, 5000)].concat());
    }
    let records = home.json("pair --agent codex");
    assert_eq!(sum(&records, "billed_tokens"), 1210.0 + 2.0 * 5040.0);
    home.assert_each_session_is_as_in_the_whole("pair --agent codex");
    let definitions = having(&records, "defines", "mcp__words__lookup");
    assert_eq!(definitions.len(), 3);
    assert_each(definitions, |definition| definition["tokens"].as_u64().unwrap().abs_diff(358) < 30);
    assert!(having(&records, "defines", "mcp__words__idle").is_empty());
    near(sum(having(&records, "kind", "earlier"), "billed_tokens"), 2.0 * (5000.0 - 1170.0), 10.0);
}

#[test]
fn a_codex_compaction_with_a_usage_record_is_billed_and_not_estimated_too() {
    let home = Home::new();
    let turn = [meta("s", None), said("user", "go"), said("assistant", "done"), usage_record("r1", 9000)];
    let compaction = [usage_record("r2", 9100), json!({"type": "compacted", "payload": {"message": ""}})];
    save_rollout(&home, "s", "2026-01-01", [&turn[..], &compaction].concat());
    let records = home.json("pair --agent codex");
    assert_eq!(sum(&records, "billed_tokens"), 18_180.0);
    assert_eq!(sum(&records, "missing_usd"), 0.0);
    assert_eq!(the(&records, "kind", "summary")["billed_tokens"], 9140);
}
