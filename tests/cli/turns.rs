//! What a record says of its circumstances: what its window held, and its turn, branch, pull request and title.

use std::collections::BTreeMap;

use crate::support::*;

const PAIR: &str = "pair";

fn requests(records: &[Value]) -> Vec<&Value> {
    let mut requests = having(records, "kind", "request");
    requests.sort_by_key(|request| request["ts"].as_str());
    requests
}

/// A field of each request, in order of time.
fn of_requests(records: &[Value], field: &str) -> Value {
    requests(records).iter().map(|request| request[field].clone()).collect()
}

/// The ids of the main threads' prompts, in order of time.
fn prompt_ids(records: &[Value]) -> Vec<&Value> {
    let mut prompts = having(records, "kind", "prompt");
    prompts.retain(|prompt| prompt["subagent"].is_null());
    prompts.sort_by_key(|prompt| prompt["ts"].as_str());
    prompts.iter().map(|prompt| &prompt["id"]).collect()
}

/// A subagent of `parent` that starts at the parent's present time.
fn subagent(parent: &Session, id: &str) -> Session {
    let mut subagent = Session::at(id, parent.time);
    subagent.envelope = json!({"sessionId": parent.id, "agentId": id, "isSidechain": true});
    let envelope = subagent.envelope.as_object().unwrap().clone();
    subagent.last().as_object_mut().unwrap().extend(envelope);
    subagent
}

fn save_subagent(home: &Home, subagent: &Session) {
    home.write(&format!(".claude/projects/p/s/subagents/agent-{}.jsonl", subagent.id), subagent.text());
}

fn synthetic(session: &mut Session, text: &str) {
    let message = json!({"model": "<synthetic>", "content": [{"type": "text", "text": text}]});
    session.line(json!({"type": "assistant", "error": "rate_limit", "message": message}));
}

#[test]
fn held_splits_each_prompt_by_sort() {
    let mut session = Session::new("s");
    session.reply().prompt().fetch(2000).reply().compact().reply();
    let records = Home::with(&[&session]).json(PAIR);
    let requests = requests(&records);
    let sorts = |at: usize| requests[at]["held"].as_object().unwrap();
    for (at, request) in requests.iter().enumerate() {
        let total: u64 = sorts(at).values().filter_map(Value::as_u64).sum();
        assert_eq!(request["context_tokens"], total);
    }
    assert_eq!(sorts(2)["results"], 2000);
    assert_eq!(sorts(2)["inputs"], OUTPUT);
    assert_eq!(sorts(2)["replies"], OUTPUT);
    assert_eq!(sorts(2).len(), 5, "with overhead and prompts");
    assert!(sorts(3).contains_key("summary") && !sorts(3).contains_key("results"));
}

#[test]
fn a_turn_outlasts_a_compaction_and_ends_at_the_next_prompt() {
    let mut session = Session::new("s");
    session.fetch(100).compact().reply().prompt().reply();
    let records = Home::with(&[&session]).json(PAIR);
    let prompts = prompt_ids(&records);
    assert_eq!(of_requests(&records, "turn"), json!([prompts[0], prompts[0], prompts[1]]));
    assert_eq!(the(&records, "kind", "summary")["turn"], *prompts[0]);
    assert_eq!(the(&records, "kind", "call")["turn"], *prompts[0]);
}

#[test]
fn an_interruption_begins_no_turn() {
    let mut session = Session::new("s");
    session.reply().user(json!("[Request interrupted by user]"), PROMPT).reply();
    let records = Home::with(&[&session]).json(PAIR);
    let first = prompt_ids(&records)[0];
    assert_eq!(of_requests(&records, "turn"), json!([first, first]));
}

#[test]
fn a_background_subagent_and_its_own_subagent_serve_the_prompt_that_started_them() {
    let mut session = Session::new("s");
    session.call("Agent", json!({}), "started");
    let mut child = subagent(&session, "child");
    session.wait(1).prompt().reply();
    child.reply().wait(2).call("Agent", json!({}), "done");
    let call = child.last()["message"]["content"][0]["tool_use_id"].clone();
    let mut grandchild = subagent(&child, "grandchild");
    grandchild.envelope["sessionId"] = json!("s");
    grandchild.last()["sessionId"] = json!("s");
    grandchild.reply();
    let home = Home::with(&[&session]);
    save_subagent(&home, &child);
    save_subagent(&home, &grandchild);
    home.write(
        ".claude/projects/p/s/subagents/agent-grandchild.meta.json",
        json!({"toolUseId": call}).to_string(),
    );
    let records = home.json(PAIR);
    let prompts = prompt_ids(&records);
    assert_eq!(
        of_requests(&records, "turn"),
        json!([prompts[0], prompts[0], prompts[1], prompts[0], prompts[0]])
    );
}

#[test]
fn requests_belong_to_the_next_pull_request_or_else_the_last() {
    let link = |number| json!({"type": "pr-link", "prNumber": number, "prRepository": "shop/cart"});
    let mut session = Session::new("s");
    session.reply();
    let mut child = subagent(&session, "child");
    child.reply();
    session.wait(1).compact().line(link(1)).reply().line(link(1)).line(link(2)).prompt().reply();
    let home = Home::with(&[&session]);
    save_subagent(&home, &child);
    assert_eq!(
        of_requests(&home.json(PAIR), "pr"),
        json!(["shop/cart#1", "shop/cart#1", "shop/cart#2", "shop/cart#2"])
    );
}

#[test]
fn only_the_last_request_before_a_plans_limit_is_marked() {
    let mut session = Session::new("s");
    synthetic(session.reply().prompt(), "API Error: Rate limit reached");
    synthetic(session.prompt().fetch(100), "You've hit your limit · resets 4am");
    synthetic(session.wait(3).prompt().reply().wait(30).prompt(), "You've hit your limit · resets 4am");
    assert_eq!(of_requests(&Home::with(&[&session]).json(PAIR), "limit_hit"), json!([null, true, null]));
}

#[test]
fn codex_marks_the_turn_in_which_its_plan_ran_out() {
    let line = |kind, payload| json!({"timestamp": "2026-09-01T10:00:00Z", "type": kind, "payload": payload});
    let meta = json!({"id": "c", "originator": "codex_exec", "git": {"branch": "fix"}});
    let mut lines = vec![line("session_meta", meta)];
    for (input, percent) in [(100, 99.0), (200, 100.0), (300, 100.0)] {
        lines.push(line("turn_context", json!({"model": "gpt-5", "effort": "high"})));
        lines.push(line("response_item", json!({"type": "message", "role": "assistant", "content": "yes"})));
        let info = json!({"last_token_usage": {"input_tokens": input}, "total_token_usage": {"input_tokens": input * 9}});
        let limits = json!({"primary": {"used_percent": percent}});
        lines.push(line("event_msg", json!({"type": "token_count", "info": info, "rate_limits": limits})));
    }
    let home = Home::new();
    home.write("rollout-c.jsonl", ndjson(&lines));
    let records = home.json(&format!("{PAIR} rollout-c.jsonl"));
    let marked = the(&records, "limit_hit", true);
    assert_eq!(marked["input_tokens"], 200);
    assert_eq!([&marked["branch"], &marked["entrypoint"], &marked["effort"]], ["fix", "codex_exec", "high"]);
}

#[test]
fn the_persons_title_is_on_the_first_prompt_until_text_is_dropped() {
    let mut session = Session::new("s");
    session.reply().compact().prompt().reply();
    session.lines.push(json!({"type": "custom-title", "customTitle": "Mine", "sessionId": "s"}));
    session.lines.push(json!({"type": "ai-title", "aiTitle": "The agent's", "sessionId": "s"}));
    let home = Home::with(&[&session]);
    let records = home.json(PAIR);
    assert_eq!(the(&records, "title", "Mine")["id"], *prompt_ids(&records)[0]);
    assert!(!home.out(&format!("{PAIR} | classify --drop-text")).contains("Mine"));
}

#[test]
fn another_sessions_summary_is_no_title() {
    let mut session = Session::new("s");
    let leaf = session.reply().last()["uuid"].clone();
    session.lines.insert(0, json!({"type": "summary", "summary": "Ours", "leafUuid": leaf}));
    session.lines.insert(1, json!({"type": "summary", "summary": "Theirs", "leafUuid": "elsewhere"}));
    assert_eq!(the(&Home::with(&[&session]).json(PAIR), "kind", "prompt")["title"], "Ours");
}

#[test]
fn content_and_requests_agree_by_branch_even_when_priced_afterwards() {
    let mut session = Session::new("s");
    session.model = "plain";
    for branch in ["main", "fix", "", "main"] {
        session.envelope = json!({"gitBranch": branch, "entrypoint": "cli"});
        session.prompt().fetch(1000).reply();
    }
    let totals = json!({"plain": {"inputTokens": 5000, "outputTokens": 5000}});
    session.lines.push(json!({"type": "cost-state", "sessionId": "s", "modelUsage": totals}));
    let home = Home::with(&[&session]);
    home.write("prices.toml", "plain = { input = 2, output = 9, cache_read = 0.3 }");
    for script in [
        format!("{PAIR} --prices prices.toml"),
        format!("{PAIR} | classify | intercept --prices prices.toml"),
    ] {
        let records = home.json(&script);
        let mut paid: BTreeMap<&str, f64> = BTreeMap::new();
        for request in requests(&records) {
            *paid.entry(request["branch"].as_str().unwrap()).or_default() +=
                request["request_usd"].as_f64().unwrap();
        }
        assert_eq!(paid.len(), 2);
        assert_eq!(the(&records, "purpose", "side")["entrypoint"], "cli");
        let rows = home.json(&format!("{script} | aggregate --by branch,tool -f json"));
        for (branch, usd) in paid {
            near(sum(having(&rows, "branch", branch), "usd"), usd, 1e-6);
        }
    }
}
