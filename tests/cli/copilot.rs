//! GitHub Copilot CLI's sessions.

use crate::support::*;

/// A session's events, with ids that start with its own.
#[derive(Clone)]
struct Log {
    id: String,
    events: Vec<Value>,
    subagent: Option<&'static str>,
    billed: u64,
}

impl Log {
    fn new(id: &str) -> Self {
        let mut log = Log { id: id.into(), events: Vec::new(), subagent: None, billed: 0 };
        let context = json!({"cwd": "/work/shop", "branch": "cart"});
        log.add(
            "session.start",
            json!({"sessionId": id, "selectedModel": "claude-sonnet-4.5", "context": context}),
        );
        log.add("user.message", json!({"content": "Go", "transformedContent": "<date>Monday</date>\nGo"}));
        log
    }

    fn add(&mut self, kind: &str, data: Value) {
        let number = self.events.len();
        let time = format!("2026-03-02T10:{number:02}:00Z");
        let id = format!("{}-{number}", self.id);
        self.events
            .push(json!({"type": kind, "data": data, "id": id, "timestamp": time, "agentId": self.subagent}));
    }

    fn counts(&mut self, prompt: u64) -> Value {
        self.billed += prompt + 50;
        json!({"model": "claude-sonnet-4.5", "inputTokens": prompt, "cacheReadTokens": 600, "cacheWriteTokens": 300, "outputTokens": 50})
    }

    fn respond(&mut self, prompt: u64, message: Value) {
        let usage = self.counts(prompt);
        self.add("session.usage_record", json!({"usage": usage}));
        self.add("assistant.message", message);
    }

    fn ask(&mut self, prompt: u64, id: &str, tool: &str, input: Value) {
        self.respond(prompt, json!({"toolRequests": [{"toolCallId": id, "name": tool, "arguments": input}]}));
    }

    fn answer(&mut self, id: &str, text: &str) {
        let result = json!({"content": text, "detailedContent": "for the screen"});
        self.add("tool.execution_complete", json!({"toolCallId": id, "success": true, "result": result}));
    }

    fn save(&self, home: &Home) {
        home.write(&format!(".copilot/session-state/{}/events.jsonl", self.id), ndjson(&self.events));
    }
}

fn working(id: &str) -> Log {
    let mut log = Log::new(id);
    log.ask(1000, "read", "view", json!({"path": "/work/shop/a.py"}));
    log.answer("read", "x = 1\n");
    log.ask(1100, "run", "bash", json!({"command": "cargo test"}));
    log.answer("run", "no\n<exited with exit code 101>");
    log.respond(1200, json!({"content": "Done."}));
    log
}

fn records_of(log: &Log) -> Vec<Value> {
    let home = Home::new();
    log.save(&home);
    let records = home.json("pair --agent copilot | classify");
    assert_eq!(sum(&records, "billed_tokens"), log.billed as f64);
    records
}

#[test]
fn a_session_gives_its_calls_and_its_bill() {
    let records = records_of(&working("one"));
    near(sum(&records, "usd"), (600.0 * 3.0 + 1800.0 * 0.3 + 900.0 * 3.75 + 150.0 * 15.0) / 1e6, 1e-6);
    let read = the(&records, "tool", "view");
    assert_eq!(read["result"], "x = 1\n");
    assert_eq!(read["family"], "read");
    assert_eq!(read["project"], "/work/shop");
    assert_ne!(read["is_error"], true);
    assert_eq!(the(&records, "tool", "bash")["is_error"], true);
    assert_eq!(the(&records, "kind", "prompt")["text"], "Go");
}

#[test]
fn a_side_request_with_a_turns_id_gives_records_with_ids_of_their_own() {
    let mut log = working("one");
    log.respond(9000, json!({"content": "Much that is not logged came before this."}));
    let mut copy = log.events[log.events.len() - 2].clone();
    copy["data"]["usage"]["interactionType"] = json!("title");
    log.events.push(copy);
    let home = Home::new();
    log.save(&home);
    let records = home.json("pair --agent copilot");
    let ids: std::collections::HashSet<_> = records.iter().map(|record| record["id"].as_str()).collect();
    assert_eq!(the(&records, "source", "side")["billed_tokens"], 9050);
    assert_eq!(ids.len(), records.len());
}

#[test]
fn a_subagent_has_a_window_of_its_own() {
    let mut log = Log::new("one");
    log.ask(1000, "start", "task", json!({"agent_type": "explore"}));
    log.subagent = Some("scout");
    log.add("subagent.started", json!({"toolCallId": "start", "agentName": "explore"}));
    log.ask(5000, "look", "grep", json!({"pattern": "x"}));
    log.answer("look", "a.py");
    log.subagent = None;
    log.answer("start", "Found.");
    log.respond(1100, json!({"content": "Done."}));
    let records = records_of(&log);
    assert_eq!(the(&records, "tool", "grep")["subagent"], "scout");
    assert_eq!(the(&records, "tool", "grep")["session"], "one");
    assert_eq!(the(&records, "tool", "task")["result"], "Found.");
}

#[test]
fn a_compaction_is_billed_and_keeps_what_came_while_it_ran() {
    let mut log = working("one");
    log.add("session.compaction_start", json!({}));
    log.ask(1300, "late", "glob", json!({"pattern": "*"}));
    log.answer("late", "a.py");
    let usage = log.counts(1400);
    log.add(
        "session.compaction_complete",
        json!({"success": true, "summaryContent": "So far", "compactionTokensUsed": usage}),
    );
    log.respond(1000, json!({"content": "On."}));
    log.respond(1100, json!({"content": "And on."}));
    let records = records_of(&log);
    assert_eq!(the(&records, "kind", "summary")["text"], "So far");
    assert_eq!(the(&records, "tool", "bash")["rereads"], 1);
    assert_eq!(the(&records, "tool", "glob")["rereads"], 1);
}

#[test]
fn a_fork_counts_only_what_it_adds() {
    let home = Home::new();
    let parent = working("one");
    let mut fork = Log { id: "two".into(), ..parent.clone() };
    fork.events[0]["data"]["sessionId"] = json!("two");
    fork.respond(2000, json!({"content": "More."}));
    parent.save(&home);
    fork.save(&home);
    let records = home.json("pair --agent all");
    assert_eq!(sum(&records, "billed_tokens"), fork.billed as f64);
    assert_eq!(sum(having(&records, "session", "one"), "billed_tokens"), parent.billed as f64);
    home.assert_each_session_is_as_in_the_whole("pair --agent all");
}

#[test]
fn a_session_with_no_usage_is_not_shown_as_free() {
    let home = Home::new();
    let mut log = working("old");
    log.events.retain(|event| event["type"] != "session.usage_record");
    log.save(&home);
    home.fails("pair --agent copilot", 0, "responses with no usage in 1 log");
    assert!(home.out("weighbridge --agent copilot --quiet").contains("the bill is unknown"));
}

#[test]
fn the_other_files_of_its_folder_are_passed_over_in_silence() {
    let home = Home::new();
    working("one").save(&home);
    let quoting = "SQLite format 3\0\n{\"sessionId\":\"x\",\"type\":\"user\",\"input_tokens\":1}\n";
    for name in ["session-store.db", "session-store.db-wal", "session-state/one/session.db"] {
        home.write(&format!(".copilot/{name}"), quoting);
    }
    home.write(".copilot/config.json", "// settings\n{\"model\": \"m\"}\n");
    home.same("pair --strict .copilot 2>&1", "COPILOT_HOME=.copilot HOME=/nowhere pair --agent copilot");
}

#[test]
fn damage_loses_only_the_damaged_event() {
    let home = Home::new();
    let log = working("one");
    for (number, event) in log.events.iter().enumerate() {
        let line = event.to_string();
        let lost = event["data"]["usage"]["inputTokens"].as_u64().map_or(0, |prompt| prompt + 50);
        let cut = &line[..line.len() / 2];
        for damaged in [format!("{cut}\n"), cut.to_owned(), line.replace(':', "\0") + "\n"] {
            let text = [ndjson(&log.events[..number]), damaged, ndjson(&log.events[number + 1..])].concat();
            home.write("one/events.jsonl", &text);
            let records = home.json("pair --quiet one");
            assert_eq!(sum(&records, "billed_tokens"), (log.billed - lost) as f64, "{text}");
        }
    }
}

#[test]
fn an_empty_default_folder_points_to_an_agent_that_has_transcripts() {
    let home = Home::new();
    home.fails("weighbridge", 1, "name a folder, or try --demo");
    working("one").save(&home);
    home.fails("weighbridge", 1, "Copilot CLI has some: use --agent copilot");
    home.write(".codex/sessions/rollout.jsonl", "{}\n");
    home.fails("mkdir -p .claude/projects; pair", 0, "Codex and Copilot CLI have some: use --agent all");
}
