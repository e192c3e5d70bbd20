//! The tables of the cache and of the overhead.

use crate::support::*;

/// Opus 4.6 writes a token to the cache for this much more than it reads one.
const EXTRA_PER_TOKEN: f64 = (6.25 - 0.5) / 1e6;

/// A window that grows past 200,000 tokens, expires once, and then changes its model.
fn long_session() -> Session {
    let mut session = Session::new("long");
    session.fetch(60_000).fetch(160_000).reply().wait(2).prompt();
    session.fresh += std::mem::take(&mut session.cached);
    session.reply().prompt();
    session.model = "claude-sonnet-4-6";
    session.fresh += std::mem::take(&mut session.cached);
    session.reply();
    session
}

fn table(lines: &[Value], name: &str) -> Vec<Value> {
    having(lines, "table", name).into_iter().cloned().collect()
}

#[test]
fn the_classes_and_the_context_sizes_each_add_up_to_the_bill() {
    let mut session = long_session();
    session.last()["message"]["usage"]["server_tool_use"] = json!({"web_search_requests": 3});
    let home = Home::with(&[&session]);
    let bill = sum(&home.json("pair"), "usd");
    let lines = home.json("weighbridge --table cache -f json");
    let classes = table(&lines, "cache");
    near(sum(&classes, "usd"), bill, 1e-9);
    assert_eq!(sum(&classes, "billed_tokens"), session.billed as f64);
    near(the(&classes, "class", "fees")["usd"].clone(), 0.03, 1e-9);
    let sizes = table(&lines, "context");
    near(sum(&sizes, "usd"), bill, 1e-9);
    assert_eq!(the(&sizes, "over_tokens", 200_000)["requests"], 3);
}

#[test]
fn a_prompt_of_exactly_a_bands_limit_is_in_that_band() {
    let mut session = Session::new("s");
    session.fresh = 200_000;
    let lines = Home::with(&[session.reply()]).json("weighbridge --table context -f json");
    assert_eq!(the(&lines, "up_to_tokens", 200_000)["requests"], 1);
}

#[test]
fn each_miss_has_its_cause_its_extra_cost_and_its_place() {
    let home = Home::with(&[&long_session()]);
    let lines = home.json("weighbridge --table cache -f json");
    let misses = table(&lines, "misses");
    let expired = the(&misses, "miss", "expired");
    let tokens = BASELINE + PROMPT + 220_000 + 2 * OUTPUT;
    assert_eq!(expired["missed_tokens"], tokens);
    near(expired["miss_usd"].clone(), tokens as f64 * EXTRA_PER_TOKEN, 1e-9);
    assert_eq!(the(&misses, "miss", "model")["misses"], 1);
    let worst = table(&lines, "worst-misses");
    assert_eq!(worst[0]["miss"], "expired");
    assert_eq!(worst[0]["session"], "long");
    let text = home.prose("weighbridge --table cache");
    assert!(
        text.contains("2 of 5 requests missed the cache") && text.contains("before a long break"),
        "{text}"
    );
    assert!(home.out("weighbridge --table cache -f csv").starts_with("table,class,"));
}

#[test]
fn a_longer_cache_is_advised_only_where_it_avoids_more_than_it_adds() {
    for (breaks, verdict) in [(1, "\"1h\" would have cost"), (3, "\"1h\" would have saved")] {
        let mut session = Session::new("s");
        session.reply();
        for _ in 0..breaks {
            session.time += jiff::SignedDuration::from_mins(20);
            session.fresh += std::mem::take(&mut session.cached);
            session.prompt().reply();
        }
        session.prompt().fetch(10_000).reply();
        let text = Home::with(&[&session]).prose("weighbridge --table misses");
        assert!(text.contains(verdict), "{text}");
    }
}

#[test]
fn a_model_with_no_price_shows_no_dollars() {
    let mut session = Session::new("s");
    session.model = "unheard-of";
    let home = Home::with(&[session.reply()]);
    for name in ["cache", "overhead"] {
        assert_each(home.json(&format!("weighbridge --table {name} -f json")), |line| line["usd"].is_null());
    }
}

#[test]
fn a_comparison_shows_a_cause_that_has_gone() {
    let home = Home::with(&[&long_session()]);
    home.out("pair > before");
    home.write("after.jsonl", Session::new("after").reply().text());
    let misses = home.json("weighbridge after.jsonl --compare before --table misses -f json");
    let expired = the(&misses, "miss", "expired");
    assert_eq!(expired["misses"], 0);
    assert!(expired["miss_usd_change"].as_f64().unwrap() < -1.0);
}

#[test]
fn repeated_and_reordered_records_give_the_same_tables() {
    let home = Home::new();
    home.out("pair --demo | classify --drop-text > records");
    for name in ["cache", "overhead"] {
        home.same(
            &format!("weighbridge --demo --table {name} -f json"),
            &format!("sort -r records records | aggregate --table {name} -f json"),
        );
    }
}

#[test]
fn the_overhead_says_what_each_part_cost_and_what_was_never_used() {
    let home = Home::new();
    let records = home.json("pair --demo | classify --drop-text");
    let parts = home.json("weighbridge --demo --table overhead -f json");
    let tickets = the(&parts, "name", "tickets");
    near(tickets["usd"].clone(), sum(having(&records, "server", "tickets"), "usd"), 1e-6);
    near(tickets["tokens"].clone(), 7300.0, 300.0);
    assert_eq!(tickets["sessions"], 10);
    assert_eq!(tickets["uses"], 0);
    assert_eq!(
        the(&parts, "name", "browser")["uses"],
        having(&records, "tool", "mcp__browser__screenshot").len()
    );
    assert_eq!(the(&parts, "name", "review")["sessions_used"], 3);
    assert_eq!(the(&parts, "name", "/demo/billing/CLAUDE.md")["sessions"], 3);
    let cut = home.json("weighbridge --demo --table overhead --limit 1 -f json");
    near(sum(&cut, "usd"), sum(&parts, "usd"), 1e-6);
    assert!(home.prose("weighbridge --demo --table overhead").contains("Never used: 1 of 2 MCP servers"));
}

fn list_skills(session: &mut Session) {
    let listing = json!({"type": "skill_listing", "content": format!("- kit:pdf: {}", words(500))});
    session.fresh += 540;
    session.line(json!({"type": "attachment", "attachment": listing}));
}

#[test]
fn a_listing_that_enters_again_after_a_compaction_is_no_larger() {
    let mut session = Session::new("s");
    list_skills(&mut session);
    session.call("Skill", json!({"skill": "pdf"}), "Started").reply().compact();
    list_skills(&mut session);
    let home = Home::with(&[session.reply()]);
    let parts = home.json("weighbridge --table overhead -f json");
    let skill = the(&parts, "name", "kit:pdf");
    near(skill["tokens"].clone(), 600.0, 250.0);
    assert_eq!(skill["uses"], 1);
    assert!(home.prose("weighbridge --table overhead").contains("do not log their system prompt"));
}

#[test]
fn a_loaded_definition_counts_for_its_server_and_is_no_use_of_it() {
    let mut session = Session::new("s");
    let reference = json!([{"type": "tool_reference", "tool_name": "mcp__crm__find"}]);
    session.call_of("ToolSearch", json!({}), reference, 400).reply();
    let home = Home::with(&[&session]);
    let parts = home.json("weighbridge --table overhead -f json");
    let server = the(&parts, "name", "crm");
    assert_eq!(server["usd"], the(&home.json("pair"), "loads_server", "crm")["result_usd"]);
    assert_eq!(server["uses"], 0);
}

#[test]
fn the_demo_has_a_long_session_a_break_a_model_switch_and_a_compaction() {
    let records = Home::new().json("pair --demo | classify --drop-text");
    let requests: Vec<Value> = having(&records, "kind", "request").into_iter().cloned().collect();
    assert!(requests.iter().any(|request| request["context_tokens"].as_u64() > Some(300_000)));
    assert_eq!(having(&requests, "miss", "expired").len(), 5);
    assert_eq!(having(&requests, "miss", "model").len(), 1);
    assert_eq!(requests.iter().filter(|request| request["miss"].is_string()).count(), 6);
    assert_eq!(having(&requests, "purpose", "compaction").len(), 1);
    assert!(!having(&requests, "branch", "new-checkout").is_empty());
    assert!(requests.iter().any(|request| request["subagent"].is_string()));
    near(sum(&requests, "request_usd"), sum(&records, "usd"), 1e-6);
    assert_eq!(sum(&records, "missing_usd"), 0.0);
}

#[test]
fn a_part_that_only_the_earlier_period_had_does_not_blank_the_others_uses() {
    let mut session = Session::new("s");
    list_skills(&mut session);
    let home = Home::with(&[session.reply()]);
    home.out("pair > before");
    let parts = home.json("weighbridge --demo --compare before --table overhead --limit 2 -f json");
    let skills: Vec<Value> = having(&parts, "what", "skill").into_iter().cloned().collect();
    assert_eq!(the(&skills, "name", "other")["uses"], 3);
}

#[test]
fn misses_of_unknown_cause_after_a_long_break_have_a_remedy() {
    let miss = |idle_seconds: u64| json!({"v": 1, "kind": "request", "agent": "codex", "session": "s", "miss": "unknown", "idle_seconds": idle_seconds});
    let home = Home::new();
    home.write("breaks", ndjson(&[miss(12), miss(3600), miss(3601), miss(9000)]));
    home.write("none", ndjson(&[miss(12), miss(3600)]));
    for table in ["misses", "timeline"] {
        let report = home.prose(&format!("aggregate breaks --table {table}"));
        assert!(report.contains("2 came after a break of over an hour"), "{report}");
        assert!(report.contains("cause not logged") && !report.contains("nothing to change"), "{report}");
        assert!(home.prose(&format!("aggregate none --table {table}")).contains("nothing to change"));
    }
}
