//! Cost that a transcript shows and does not log is estimated, and stays outside the total.

use crate::support::*;

fn missing(home: &Home) -> f64 {
    sum(&home.json("pair"), "missing_usd")
}

fn compacted() -> Session {
    let mut session = Session::new("a");
    session.fetch(40_000).reply().compact().reply();
    session
}

fn delegating(details: Value) -> Session {
    let mut session = Session::new("a");
    session.call("Agent", json!({"prompt": "look"}), "found it").last()["toolUseResult"] = details;
    session.reply();
    session
}

fn save_subagent(home: &Home, id: &str) {
    let mut subagent = Session::new("sub");
    subagent.reply();
    for line in &mut subagent.lines {
        line["sessionId"] = json!("a");
        line["agentId"] = json!(id);
        line["isSidechain"] = json!(true);
    }
    home.write(&format!(".claude/projects/p/a/subagents/agent-{id}.jsonl"), subagent.text());
}

#[test]
fn a_compaction_with_no_usage_is_estimated_once_on_its_summary() {
    let session = compacted();
    let records = Home::with(&[&session, &session.fork("b")]).json("pair");
    let summary = the(&records, "missing_cause", "compaction");
    assert_eq!(summary["kind"], "summary");
    // 50,000 tokens read at $0.50 a million, and about 300 written at $25.
    near(summary["missing_usd"].clone(), 0.033, 0.003);
    assert_eq!(sum(&records, "billed_tokens"), session.billed as f64);
}

#[test]
fn a_compaction_that_ran_as_a_subagent_is_not_missing() {
    let home = Home::with(&[&compacted()]);
    save_subagent(&home, "acompact-1");
    assert_eq!(missing(&home), 0.0);
}

#[test]
fn a_sessions_own_totals_cover_what_came_before_them() {
    let mut session = compacted();
    let usage = json!({"claude-opus-4-6": {"inputTokens": 1, "outputTokens": 1}});
    session.lines.push(json!({"type": "cost-state", "sessionId": "a", "modelUsage": usage}));
    assert_eq!(missing(&Home::with(&[&session])), 0.0);
    session.wait(1).prompt().reply().compact().reply();
    let records = Home::with(&[&session]).json("pair");
    assert_eq!(having(&records, "missing_cause", "compaction").len(), 1);
}

#[test]
fn a_subagent_is_estimated_on_its_call_only_while_its_transcript_is_absent() {
    let home =
        Home::with(&[&delegating(json!({"agentId": "a1", "totalTokens": 52_000, "totalToolUseCount": 20}))]);
    save_subagent(&home, "another");
    let records = home.json("pair");
    // 52,000 written at $6.25 a million, 272,000 read at $0.50, and 3,000 generated at $25.
    near(the(&records, "tool", "Agent")["missing_usd"].clone(), 0.536, 0.001);
    save_subagent(&home, "a1");
    assert_eq!(missing(&home), 0.0);
}

#[test]
fn a_background_subagent_is_sized_by_the_notice_of_its_end() {
    let mut session = delegating(json!({"agentId": "a1", "status": "async_launched"}));
    let figures = "<subagent_tokens>52000</subagent_tokens><tool_uses>20</tool_uses>";
    session
        .user(json!(format!("<task-notification><task-id>a1</task-id><usage>{figures}</usage>")), 50)
        .reply();
    near(missing(&Home::with(&[&session])), 0.536, 0.005);
}

#[test]
fn a_placeholder_count_is_missing_until_a_copy_has_the_real_one() {
    let mut whole = Session::new("a");
    whole.respond(json!([{"type": "text", "text": words(2000)}]), 2000);
    let mut cut = whole.fork("0");
    cut.last()["message"]["stop_reason"] = Value::Null;
    cut.last()["message"]["usage"]["output_tokens"] = json!(1);
    near(missing(&Home::with(&[&cut])), 0.05, 0.015);
    assert_eq!(missing(&Home::with(&[&cut, &whole])), 0.0);
}

#[test]
fn the_report_says_so_once_and_saved_rows_keep_the_estimate() {
    let home = Home::with(&[&compacted()]);
    let sentence = "The bill is a lower bound, by about $0.03: compactions with no usage.";
    assert_eq!(home.prose("weighbridge").matches(sentence).count(), 1);
    for script in ["weighbridge -f json", "pair | aggregate --by day,model -f json | aggregate -f json"] {
        let summary = &home.json(script)[0];
        near(summary["missing_usd"].clone(), missing(&home), 1e-9);
        near(summary["missing_by_cause"]["compaction"].clone(), missing(&home), 1e-9);
        near(summary["usd"].clone(), sum(&home.json("pair"), "usd"), 1e-9);
    }
    assert_eq!(sum(&home.json("pair --since 2026-09-02"), "missing_usd"), 0.0);
}
