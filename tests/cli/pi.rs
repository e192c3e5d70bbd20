//! pi's sessions: their tree, forks, compactions, subagents, version 1, and damage.

use crate::support::*;

const FILE: &str = ".pi/agent/sessions/--work-shop--/2026-09-01_s.jsonl";
const START: u64 = 1_788_256_800_000;

/// A session under construction. Entry N has the id `eN`, and follows the one before it.
#[derive(Clone)]
struct Log {
    lines: Vec<Value>,
    parent: Value,
}

fn stamp(seconds: usize) -> String {
    jiff::Timestamp::from_millisecond(START as i64 + seconds as i64 * 1000).unwrap().to_string()
}

fn answer(content: Value, read: u64, written: u64) -> Value {
    json!({"role": "assistant", "content": content, "model": "claude-sonnet-4-5", "stopReason": "stop",
        "usage": {"input": 0, "output": 20, "cacheRead": read, "cacheWrite": written}})
}

fn done(read: u64, written: u64) -> Value {
    answer(json!([{"type": "text", "text": "All done."}]), read, written)
}

fn result(id: &str, tool: &str, text: &str) -> Value {
    json!({"role": "toolResult", "toolCallId": id, "toolName": tool, "content": [{"type": "text", "text": text}]})
}

impl Log {
    /// A prompt, a read of 3,000 tokens, and a reply: entries 1 to 4, billed 5,080 tokens.
    fn new() -> Log {
        let header =
            json!({"type": "session", "version": 3, "id": "s", "timestamp": stamp(0), "cwd": "/work/shop"});
        let mut log = Log { lines: vec![header], parent: Value::Null };
        log.prompt().call("c1", "read", json!({"path": "a.py"}), 1000);
        log.say(result("c1", "read", &words(3000))).say(done(1000, 3040));
        log
    }

    fn add(&mut self, mut entry: Value) -> &mut Log {
        entry["id"] = json!(format!("e{}", self.lines.len()));
        entry["parentId"] = std::mem::replace(&mut self.parent, entry["id"].clone());
        entry["timestamp"] = json!(stamp(self.lines.len()));
        self.lines.push(entry);
        self
    }

    fn say(&mut self, mut message: Value) -> &mut Log {
        message["timestamp"] = json!(START + self.lines.len() as u64 * 1000);
        self.add(json!({"type": "message", "message": message}))
    }

    fn prompt(&mut self) -> &mut Log {
        self.say(json!({"role": "user", "content": "Go on."}))
    }

    fn call(&mut self, id: &str, tool: &str, arguments: Value, prompt: u64) -> &mut Log {
        self.say(answer(
            json!([{"type": "toolCall", "id": id, "name": tool, "arguments": arguments}]),
            0,
            prompt,
        ))
    }

    fn go_to(&mut self, id: &str) -> &mut Log {
        self.parent = json!(id);
        self
    }

    fn compact(&mut self, first_kept: &str) -> &mut Log {
        self.add(json!({"type": "compaction", "summary": "We read a file.", "firstKeptEntryId": first_kept,
            "usage": {"input": 700, "output": 10}}))
    }

    fn version_1(&self) -> Vec<Value> {
        let mut lines = self.lines.clone();
        lines[0].as_object_mut().unwrap().remove("version");
        for entry in lines[1..].iter_mut().filter_map(Value::as_object_mut) {
            entry.remove("id");
            entry.remove("parentId");
            if let Some(id) = entry.remove("firstKeptEntryId") {
                let index: u64 = id.as_str().unwrap()[1..].parse().unwrap();
                entry.insert("firstKeptEntryIndex".into(), json!(index));
            }
        }
        lines
    }

    fn records(&self) -> Vec<Value> {
        let records = home_with(&self.lines).json("pair --agent pi");
        assert_one_bill(&records);
        records
    }
}

fn home_with(lines: &[Value]) -> Home {
    let home = Home::new();
    home.write(FILE, ndjson(lines));
    home
}

fn rereads(records: &[Value]) -> u64 {
    the(records, "tool", "read")["rereads"].as_u64().unwrap_or(0)
}

#[test]
fn a_session_is_found_by_its_folder_its_variables_or_its_content() {
    let home = home_with(&Log::new().lines);
    let records = home.json("pair --agent pi | classify");
    let call = the(&records, "kind", "call");
    assert_eq!(call["result"], words(3000));
    assert_eq!([&call["agent"], &call["project"], &call["family"]], ["pi", "/work/shop", "read"]);
    assert_eq!(sum(&records, "billed_tokens"), 5080.0);
    let expected = home.out("pair --agent all");
    home.out(&format!("mkdir -p moved/sessions && cp {FILE} moved/notes.txt && mv {FILE} moved/sessions"));
    for script in [
        "PI_CODING_AGENT_DIR='~/moved' pair --agent pi",
        "PI_CODING_AGENT_SESSION_DIR=moved/sessions pair --agent pi",
        "rm -r moved/sessions && pair moved",
    ] {
        assert_eq!(home.out(script), expected, "{script}");
    }
}

#[test]
fn a_fork_pays_only_for_what_it_adds_even_if_its_parent_has_no_ids() {
    let mut parent = Log::new();
    parent.compact("e4");
    let mut fork = parent.clone();
    fork.lines[0]["id"] = json!("fork");
    fork.lines[0]["timestamp"] = json!(stamp(5));
    fork.prompt().say(done(1000, 80));
    for lines in [parent.version_1(), parent.lines] {
        let home = home_with(&lines);
        home.write(".pi/agent/sessions/a/fork.jsonl", ndjson(&fork.lines));
        let records = home.json("pair --agent pi");
        assert_eq!(sum(&records, "billed_tokens"), 5080.0 + 710.0 + 1100.0);
        assert_eq!(sum(having(&records, "session", "fork"), "billed_tokens"), 1100.0);
        home.assert_each_session_is_as_in_the_whole("pair --agent pi");
    }
}

#[test]
fn a_compaction_keeps_its_last_entries_in_either_version_and_pays_for_its_summary() {
    for (first_kept, prompt, expected) in [("e2", 4100, 1), ("e4", 1100, 0)] {
        let mut log = Log::new();
        log.compact(first_kept).prompt().say(done(0, prompt));
        let records = log.records();
        assert_eq!(rereads(&records), expected);
        assert_eq!(the(&records, "purpose", "compaction")["input_tokens"], 700);
        assert!(sum(having(&records, "kind", "summary"), "billed_tokens") > 710.0);
        assert_eq!(home_with(&log.version_1()).json("pair --agent pi"), records);
    }
}

#[test]
fn a_result_costs_nothing_once_its_branch_is_left_or_it_is_edited_out() {
    let mut branched = Log::new();
    branched.go_to("e1").add(json!({"type": "branch_summary", "summary": "A dead end."}));
    let mut edited = Log::new();
    edited.add(json!({"type": "context_edit", "targetId": "e3", "replacement": null}));
    for mut log in [branched, edited] {
        let records = log.prompt().say(done(1000, 50)).records();
        assert!(sum(having(&records, "tool", "read"), "billed_tokens") < 3150.0);
        assert_eq!(sum(&records, "billed_tokens"), 5080.0 + 1070.0);
    }
}

#[test]
fn the_history_of_a_branch_that_is_taken_up_again_is_not_charged_to_the_next_prompt() {
    let mut log = Log::new();
    log.go_to("e1").say(done(1000, 0)).go_to("e4").prompt().say(done(4040, 30));
    let records = log.records();
    assert_eq!(sum(&records, "billed_tokens"), 5080.0 + 1020.0 + 4090.0);
    assert!(sum(having(&records, "kind", "prompt"), "billed_tokens") < 100.0);
    let ids: std::collections::HashSet<_> = records.iter().map(|record| record["id"].as_str()).collect();
    assert_eq!(ids.len(), records.len());
}

#[test]
fn a_subagent_in_a_results_details_has_its_own_window_and_is_billed_once() {
    let mut log = Log::new();
    let mut outcome = result("c2", "subagent", "All done.");
    let messages = json!([{"role": "user", "content": "Look around."}, done(0, 500)]);
    outcome["usage"] = json!({"cacheWrite": 500, "output": 20});
    outcome["details"] = json!({"results": [{"agent": "scout", "messages": messages}]});
    let records = log.call("c2", "subagent", json!({"agent": "scout"}), 4100).say(outcome).records();
    assert_eq!(sum(having(&records, "subagent_type", "scout"), "billed_tokens"), 520.0);
    assert_eq!(sum(&records, "billed_tokens"), 5080.0 + 4120.0 + 520.0);
}

#[test]
fn entries_beside_the_conversation_are_read() {
    let mut log = Log::new();
    log.add(json!({"type": "session_info", "name": "Cart"}));
    log.add(json!({"type": "thinking_level_change", "thinkingLevel": "high"}));
    log.add(json!({"type": "usage", "kind": "cache_warm", "model": "claude-sonnet-4-5", "usage": {"cacheRead": 4040}}));
    log.add(json!({"type": "custom_message", "customType": "todo", "content": "Two things are left."}));
    log.say(json!({"role": "bashExecution", "command": "ls", "output": "a.py"}));
    log.say(json!({"role": "bashExecution", "command": "env", "output": "x", "excludeFromContext": true}));
    log.say(json!({"role": "assistant", "content": [], "stopReason": "error", "usage": {"input": 0}}));
    log.call("c2", "bash", json!({"command": "false"}), 4100);
    log.lines.last_mut().unwrap()["message"]["usage"]["cacheWrite1h"] = json!(4000);
    let mut failure = result("c2", "bash", "Command exited with code 1");
    failure["isError"] = json!(true);
    let records = log.say(failure).records();
    assert_eq!(the(&records, "purpose", "side")["cache_read_tokens"], 4040);
    assert_eq!(the(&records, "cache_write_1h_tokens", 4000)["effort"], "high");
    assert_eq!(the(&records, "source", "shell")["text"], "ls\na.py");
    assert_eq!(the(&records, "source", "todo")["kind"], "injected");
    assert_eq!(the(&records, "tool", "bash")["is_error"], true);
    assert_eq!(sum(&records, "billed_tokens"), 5080.0 + 4040.0 + 4120.0);
    assert!(ndjson(&records).contains("Cart"));
}

#[test]
fn a_cut_torn_or_garbled_line_loses_only_itself() {
    // A last line without its newline may be one that is still being written, so another follows.
    let lines = Log::new().prompt().lines.clone();
    let billed_by_line = [0.0, 0.0, 1020.0, 0.0, 4060.0];
    let home = Home::new();
    for (at, lost) in billed_by_line.into_iter().enumerate() {
        let line = lines[at].to_string();
        let half = &line[..line.len() / 2];
        for damaged in [format!("{half}\n"), half.into(), format!("{half}\0\0\u{1}}}]\n")] {
            home.write(FILE, ndjson(&lines[..at]) + &damaged + &ndjson(&lines[at + 1..]));
            let ran = home.fails("pair --agent pi", 0, &format!("line {}", at + 1));
            let records: Vec<Value> =
                ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
            assert_eq!(sum(&records, "billed_tokens"), 5080.0 - lost, "{damaged}");
            assert_each(&records, |record| record["session"] == "s");
        }
    }
}

#[test]
fn a_member_of_the_wrong_type_loses_no_other_request() {
    for wrong in [json!(null), json!(-1.5), json!("x"), json!([[1]]), json!({"a": {}})] {
        let mut log = Log::new();
        for role in ["system", "user", "assistant", "toolResult"] {
            log.say(json!({"role": role, "content": wrong, "usage": wrong, "sections": wrong, "toolName": "subagent",
                "toolsAdded": wrong, "toolsRemoved": wrong, "details": {"results": wrong}}));
        }
        log.prompt().say(done(4040, 40));
        assert_eq!(sum(&log.records(), "billed_tokens"), 5080.0 + 4100.0, "{wrong}");
    }
}
