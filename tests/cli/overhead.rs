//! What every request carries before any work: the system prompt, tools, servers, skills and instructions.

use crate::support::*;

/// The fixtures are billed a token for every three characters.
const CHARS_PER_TOKEN: u64 = 3;

/// A definition that is billed as `tokens`.
pub fn tool(name: &str, tokens: u64) -> Value {
    let with = |text: &str| json!({"name": name, "description": text, "input_schema": {"type": "object"}});
    let length = (tokens * CHARS_PER_TOKEN) as usize - with("").to_string().len();
    with(&words(tokens)[..length])
}

pub fn deferred(name: &str, tokens: u64) -> Value {
    let mut tool = tool(name, tokens);
    tool["defer_loading"] = json!(true);
    tool
}

/// With a system prompt of 2,000 tokens, these fill the [`BASELINE`].
fn usual_tools() -> Vec<Value> {
    vec![tool("Bash", 5000), tool("mcp__crm__find", 3000), deferred("mcp__crm__rare", 9000)]
}

pub fn log_shape(session: &mut Session, hash: &str, tools: &[Value]) {
    let system = json!([{"type": "text", "text": &words(2000)[..6000]}]);
    let shape = json!({"system": system, "tools": tools});
    session.lines.push(
        json!({"type": "api-request-shape", "sessionId": session.id, "shapeHash": hash, "shape": shape}),
    );
}

/// A reply to a request that had the shape `hash`.
pub fn reply_with(session: &mut Session, hash: &str) {
    let id = format!("request-{}", session.lines.len());
    session.lines.push(json!({"type": "api-request", "sessionId": session.id, "id": id, "shapeHash": hash}));
    session.reply().last()["requestRef"] = json!(id);
    session.prompt();
}

fn shaped(id: &str) -> Session {
    let mut session = Session::new(id);
    log_shape(&mut session, "usual", &usual_tools());
    reply_with(&mut session, "usual");
    session
}

pub fn attach(session: &mut Session, attachment: Value, rendered: &str) {
    session.fresh += rendered.len() as u64 / CHARS_PER_TOKEN;
    session
        .line(json!({"type": "attachment", "attachment": attachment, "rendered": [{"content": rendered}]}));
}

fn records(sessions: &[&Session]) -> Vec<Value> {
    let records = Home::with(sessions).json("pair");
    let billed: u64 = sessions.iter().map(|session| session.billed).sum();
    assert_eq!(sum(&records, "billed_tokens"), billed as f64);
    assert_each(&records, |record| having(&records, "id", record["id"].clone()).len() == 1);
    records
}

#[track_caller]
fn assert_billed(records: &[Value], field: &str, value: &str, tokens: f64) {
    near(sum(having(records, field, value), "billed_tokens"), tokens, tokens / 100.0);
}

#[test]
fn the_baseline_is_split_by_the_first_requests_count_and_a_deferred_tool_is_free() {
    let mut session = shaped("s");
    session.compact();
    reply_with(&mut session, "usual");
    let records = records(&[&session]);
    assert_billed(&records, "defines", "Bash", 10_000.0);
    assert_billed(&records, "server", "crm", 6000.0);
    assert_billed(&records, "source", "system_prompt", 4000.0);
    assert_billed(&records, "kind", "baseline", 20_000.0);
    assert_eq!(having(&records, "kind", "baseline").len(), 3);
    assert_eq!(the(&records, "defines", "Bash")["rereads"], 1);
}

#[test]
fn a_tool_costs_only_while_the_shape_has_it() {
    let mut session = shaped("s");
    log_shape(&mut session, "other", &[tool("Bash", 5000), tool("Grep", 1000)]);
    session.fresh += session.cached - 2000;
    session.cached = 0;
    reply_with(&mut session, "other");
    // The first shape is not written again.
    session.fresh += session.cached + 2000;
    session.cached = 0;
    reply_with(&mut session, "usual");
    let records = records(&[&session]);
    assert_billed(&records, "defines", "Bash", 15_000.0);
    assert_billed(&records, "defines", "Grep", 1000.0);
    assert_billed(&records, "defines", "mcp__crm__find", 6000.0);
    assert!(having(&records, "kind", "unlogged").is_empty());
}

#[test]
fn a_fork_pays_for_its_own_tools_though_its_copied_history_has_no_shape() {
    let parent = shaped("parent");
    let mut fork = parent.fork("fork");
    fork.lines.retain(|line| line["uuid"].is_string());
    log_shape(&mut fork, "usual", &usual_tools());
    reply_with(&mut fork, "usual");
    let records = records(&[&parent, &fork]);
    assert_eq!(having(&records, "defines", "Bash").len(), 2);
    assert_billed(&records, "defines", "Bash", 10_000.0);
}

#[test]
fn a_tools_size_and_cost_add_up_over_adjacent_periods() {
    let mut session = shaped("s");
    reply_with(session.wait(24), "usual");
    let home = Home::with(&[&session]);
    let whole = home.json("pair");
    let halves = home.json("pair --until 2026-09-01T20:00:00Z; pair --since 2026-09-01T20:00:00Z");
    assert_eq!(having(&halves, "defines", "Bash").len(), 2);
    for field in ["tokens", "billed_tokens", "usd"] {
        let of_bash = |records| sum(having(records, "defines", "Bash"), field);
        near(of_bash(&halves), of_bash(&whole), 1e-9);
    }
}

#[test]
fn a_blanked_shape_leaves_the_baseline_whole() {
    for blank in ["", "[redacted]"] {
        let mut session = Session::new("s");
        log_shape(
            &mut session,
            "h",
            &["Bash", "Read"].map(|name| json!({"name": name, "description": blank})),
        );
        reply_with(&mut session, "h");
        let records = records(&[&session]);
        let baseline = the(&records, "kind", "baseline");
        assert!(baseline["defines"].is_null() && baseline["source"].is_null());
    }
}

#[test]
fn history_that_was_not_logged_does_not_swell_the_tools() {
    let mut session = Session::new("s");
    session.fresh += 30_000;
    log_shape(&mut session, "usual", &usual_tools());
    reply_with(&mut session, "usual");
    let records = records(&[&session]);
    near(the(&records, "defines", "Bash")["tokens"].clone(), 5000.0, 2000.0);
    assert_billed(&records, "kind", "baseline", 40_000.0);
}

#[test]
fn listings_are_split_by_skill_server_and_file_and_lose_no_character() {
    let mut session = Session::new("s");
    let skills = "Skills:\n- pdf: Reads “PDFs”.\n- csv: Reads\ntables.\n</system-reminder>";
    attach(&mut session, json!({"type": "skill_listing"}), skills);
    let names = "Later:\nWebFetch\nmcp__my_crm__a\nmcp__wiki__b\nmcp__my_crm__c\n";
    attach(&mut session, json!({"type": "deferred_tools_delta"}), names);
    let advice = "Servers:\n## my crm\nAsk first.";
    let servers =
        json!({"type": "mcp_instructions_delta", "addedNames": ["my crm"], "addedBlocks": [&advice[9..]]});
    attach(&mut session, servers, advice);
    let rules = "Contents of /a.md:\nUse tabs.\nContents of /b.md:\nUse cents.";
    let files =
        json!([{"path": "/a.md", "content": "Use tabs."}, {"path": "/b.md", "content": "Use cents."}]);
    attach(&mut session, json!({"type": "instructions", "files": files}), rules);
    attach(&mut session, json!({"type": "nested_memory", "path": "/lib/c.md"}), "Be pure.");
    session.reply();

    let records = records(&[&session]);
    let sent = [skills, names, advice, rules, "Be pure."].concat();
    assert_eq!(sum(having(&records, "kind", "injected"), "chars"), sent.chars().count() as f64);
    assert_eq!(the(&records, "skill", "csv")["text"], "- csv: Reads\ntables.\n");
    assert_eq!(the(&records, "file", "/b.md")["text"], "Contents of /b.md:\nUse cents.");
    let home = Home::with(&[&session]);
    let rows = home.json("weighbridge --by server -f json");
    assert_eq!(the(&rows, "server", "my_crm")["chars"], "mcp__my_crm__a\n".len() * 2 + advice[9..].len());
    let dropped = home.json("pair | classify --drop-text | classify");
    assert_eq!(the(&dropped, "target", "/lib/c.md")["source"], "nested_memory");
}

#[test]
fn a_loaded_definition_sizes_the_result_that_loaded_it() {
    let mut session = Session::new("s");
    let reference = json!([{"type": "tool_reference", "tool_name": "Small"}]);
    // The growth is too large to measure anything, so the estimate shows.
    session.call_of("ToolSearch", json!({}), reference, 50_000);
    let record = json!({"type": "deferred_tools_record", "entries": [deferred("Small", 200)]});
    session.line(json!({"type": "attachment", "attachment": record})).reply();
    near(the(&records(&[&session]), "tool", "ToolSearch")["result_tokens"].clone(), 200.0, 70.0);
}

#[test]
fn a_logged_thinking_count_is_used_unless_it_is_zero() {
    for (logged, least, most) in [(350, 350, 350), (0, 380, 420)] {
        let mut session = Session::new("s");
        session
            .respond(json!([{"type": "thinking", "thinking": ""}, {"type": "text", "text": words(90)}]), 500);
        session.last()["message"]["usage"]["output_tokens_details"] = json!({"thinking_tokens": logged});
        let tokens = the(&records(&[&session]), "kind", "thinking")["tokens"].as_u64().unwrap();
        assert!((least..=most).contains(&tokens), "{tokens}");
    }
}

#[test]
fn a_command_is_classified_as_a_hook_rewrote_it() {
    let mut session = Session::new("s");
    session.respond(json!([tool_use("toolu_1", "Bash", json!({"command": "git diff"}))]), OUTPUT);
    let stdout = json!({"hookSpecificOutput": {"updatedInput": {"command": "rtk git diff"}}}).to_string();
    let hook =
        json!({"type": "hook_success", "hookEvent": "PreToolUse", "toolUseID": "toolu_1", "stdout": stdout});
    session.line(json!({"type": "attachment", "attachment": hook}));
    session.user(json!([tool_result("toolu_1", words(50))]), 50).reply();
    let home = Home::with(&[&session]);
    let records = home.json("pair | classify");
    let call = the(&records, "via", "rtk");
    assert_eq!(call["input"]["command"], "git diff");
    assert!(!home.out("pair | classify --drop-text").contains("rtk git diff"));
}

#[test]
fn only_what_the_person_said_to_the_model_is_a_prompt() {
    let mut session = Session::new("s");
    session.user(json!("<bash-input>ls</bash-input>"), 10).user(json!("<bash-stdout>a.rs</bash-stdout>"), 10);
    for (mode, text) in [("prompt", "and the tests"), ("task-notification", "done")] {
        attach(&mut session, json!({"type": "queued_command", "commandMode": mode, "prompt": text}), text);
    }
    let records = records(&[session.reply()]);
    assert_eq!(the(&records, "text", "and the tests")["kind"], "prompt");
    assert_eq!(having(&records, "kind", "prompt").len(), 2);
    assert_eq!(the(&records, "source", "bash_output")["kind"], "injected");
}

#[test]
fn a_skill_is_named_however_it_is_invoked() {
    let mut session = Session::new("s");
    session.user(json!("<command-message>pdf</command-message>\n<command-name>/pdf</command-name>"), 20);
    session.call("Skill", json!({"skill": "csv"}), "Started").reply();
    let records = records(&[&session]);
    assert_eq!(the(&records, "skill", "pdf")["kind"], "prompt");
    assert_eq!(the(&records, "skill", "csv")["kind"], "call");
}

#[test]
fn the_count_of_unused_servers_says_that_it_is_of_the_listed_ones() {
    let home = Home::new();
    let listed =
        json!({"v": 1, "kind": "injected", "source": "mcp_instructions_delta", "server": "idle", "usd": 1});
    let called = json!({"v": 1, "kind": "call", "tool": "mcp__unlisted__get", "usd": 1});
    home.write("records", ndjson(&[listed, called]));
    let report = home.prose("aggregate records --table overhead");
    assert!(report.contains("Never used: 1 of 1 MCP server that the transcripts list"), "{report}");
    assert!(report.contains("called and never listed has no row here"), "{report}");
}
