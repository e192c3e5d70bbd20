//! pair's record of each request: its price, its place in its window, and why it missed the cache.

use crate::support::*;

/// The request records of a run, in order of time. The run's two views must agree.
#[track_caller]
fn requests_of(home: &Home, script: &str) -> Vec<Value> {
    let mut records = home.json(script);
    assert_one_bill(&records);
    records.retain(|record| record["kind"] == "request");
    records.sort_by_key(|record| record["ts"].to_string());
    records
}

#[track_caller]
fn requests(session: &Session) -> Vec<Value> {
    requests_of(&Home::with(&[session]), "pair")
}

#[track_caller]
fn last_request(session: &Session) -> Value {
    requests(session).pop().unwrap()
}

/// A session whose one request has put 10,010 tokens in the cache.
fn warm() -> Session {
    let mut session = Session::new("s");
    session.reply().prompt();
    session
}

/// Replies to a request that read only `tokens` from the cache, and returns the response's line.
fn reply_reading(session: &mut Session, tokens: u64) -> &mut Value {
    session.fresh += session.cached - tokens;
    session.cached = tokens;
    session.reply().last()
}

fn make_writes_last_an_hour(line: &mut Value) {
    let usage = &mut line["message"]["usage"];
    usage["cache_creation"] = json!({"ephemeral_1h_input_tokens": usage["cache_creation_input_tokens"]});
}

fn diagnose(line: &mut Value, reason: &str) {
    line["message"]["diagnostics"] = json!({"cache_miss_reason": {"type": reason}});
}

/// Replies, reading nothing from the cache, to a request with this system prompt and this one tool.
fn reply_shaped(session: &mut Session, system: &str, tool: &str) {
    let id = format!("request-{}", session.lines.len());
    let shape = json!({"system": [{"type": "text", "text": system}], "tools": [{"name": tool, "description": "Runs."}]});
    session
        .lines
        .push(json!({"type": "api-request-shape", "sessionId": "s", "shapeHash": id, "shape": shape}));
    session.lines.push(json!({"type": "api-request", "sessionId": "s", "id": id, "shapeHash": id}));
    reply_reading(session, 0)["requestRef"] = json!(id);
    session.prompt();
}

#[test]
fn a_request_has_its_usage_its_price_and_its_place() {
    let mut session = warm();
    session.reply().last()["message"]["usage"]["input_tokens"] = json!(20);
    session.last()["gitBranch"] = json!("topic");
    let requests = requests_of(&Home::with(&[&session]), "pair --tz +05:30");
    let expected = json!({
        "purpose": "turn", "session": "s", "model": "claude-opus-4-6", "branch": "topic",
        "hour": "2026-09-01T15:00+05:30", "day": "2026-09-01",
        "input_tokens": 20, "cache_write_tokens": 110, "cache_read_tokens": 10_010, "output_tokens": 100,
        "input_usd": 0.0001, "cache_write_usd": 0.0006875, "cache_read_usd": 0.005005, "output_usd": 0.0025,
        "request_usd": 0.0082925, "context_tokens": 10_140, "previous_tokens": 10_010,
        "idle_seconds": 2, "cache_ttl": 300, "miss": null,
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&requests[1][field], value, "{field}");
    }
    near(requests[1]["baseline_tokens"].clone(), BASELINE as f64, 10.0);
    assert_each(["previous_tokens", "idle_seconds", "miss"], |field| requests[0].get(field).is_none());
}

#[test]
fn a_break_longer_than_the_cache_lasts_is_an_expiry() {
    let mut session = warm();
    reply_reading(session.wait(1), 0);
    let request = last_request(&session);
    assert_eq!(request["miss"], "expired");
    assert_eq!(request["missed_tokens"], 10_010);
    // Written at $6.25 a million, where a read is $0.50.
    near(request["miss_usd"].clone(), 10_010.0 * 5.75e-6, 1e-12);
}

#[test]
fn the_lifetime_that_counts_is_that_of_the_earlier_write() {
    for (was_long, cause) in [(true, "unknown"), (false, "expired")] {
        let mut session = Session::new("s");
        session.reply();
        if was_long {
            make_writes_last_an_hour(session.last());
        }
        session.time += jiff::SignedDuration::from_mins(20);
        let line = reply_reading(session.prompt(), 0);
        if !was_long {
            make_writes_last_an_hour(line);
        }
        assert_eq!(last_request(&session)["miss"], cause);
    }
}

#[test]
fn a_miss_is_over_2000_tokens_and_over_five_percent() {
    for (context, missed, is_miss) in
        [(10_000, 2000, false), (10_000, 2001, true), (100_000, 5000, false), (100_000, 5001, true)]
    {
        let mut session = Session::new("s");
        session.fresh = context;
        reply_reading(session.reply().prompt(), context - missed);
        assert_eq!(last_request(&session)["missed_tokens"].as_u64(), is_miss.then_some(missed));
    }
}

#[test]
fn a_change_of_model_comes_before_an_expiry_and_a_change_of_spelling_is_none() {
    for (model, cause) in [("claude-sonnet-4-6", "model"), ("claude-opus-4-6-20260101", "expired")] {
        let mut session = warm();
        session.model = model;
        reply_reading(session.wait(1), 0);
        assert_eq!(last_request(&session)["miss"], cause);
    }
}

#[test]
fn the_apis_diagnosis_names_the_cause_and_makes_no_miss_by_itself() {
    for (reason, cause) in [
        ("model_changed", "model"),
        ("tools_changed", "tools"),
        ("system_changed", "system"),
        ("messages_changed", "messages"),
        ("unavailable", "unknown"),
    ] {
        let mut session = warm();
        diagnose(reply_reading(&mut session, 0), reason);
        diagnose(session.prompt().reply().last(), reason);
        let requests = requests(&session);
        assert_eq!(requests[1]["miss"], cause);
        assert_eq!(requests[2].get("miss"), None);
    }
}

#[test]
fn a_changed_shape_names_the_cause() {
    let mut session = Session::new("s");
    reply_shaped(&mut session, "Be brief.", "Bash");
    reply_shaped(&mut session, "Be brief.", "Bash");
    reply_shaped(&mut session, "Be very brief.", "Bash");
    reply_shaped(&mut session, "Be brief.", "Grep");
    let causes: Vec<Value> = requests(&session).iter().map(|request| request["miss"].clone()).collect();
    assert_eq!(json!(causes), json!([null, "unknown", "system", "tools"]));
}

#[test]
fn a_change_of_effort_or_speed_is_one_of_settings() {
    let mut session = Session::new("s");
    session.reply().last()["effort"] = json!("low");
    reply_reading(session.prompt(), 0)["effort"] = json!("high");
    reply_reading(session.prompt(), 0)["message"]["usage"]["speed"] = json!("fast");
    assert_each(&requests(&session)[1..], |request| request["miss"] == "settings");
}

#[test]
fn a_gateway_that_never_caches_is_uncached_however_long_the_wait() {
    let mut session = Session::new("s");
    for _ in 0..2 {
        session.wait(1).prompt().reply().last()["message"]["usage"] =
            json!({"input_tokens": 10_000, "output_tokens": 100});
    }
    let request = last_request(&session);
    assert_eq!(request["miss"], "uncached");
    near(request["miss_usd"].clone(), 10_000.0 * 4.5e-6, 1e-12);
}

#[test]
fn the_request_after_a_compaction_is_no_miss() {
    let mut session = warm();
    session.reply().compact().reply().prompt().reply();
    let requests = requests(&session);
    let first = the(&requests, "after_compaction", true);
    assert_eq!(first, &requests[2]);
    assert_each(["previous_tokens", "miss"], |field| first.get(field).is_none());
    assert_eq!(requests[3]["previous_tokens"], first["context_tokens"]);
}

#[test]
fn a_request_is_set_against_one_that_is_replayed_or_before_the_period() {
    let parent = warm();
    let mut fork = parent.fork("t");
    reply_reading(&mut fork, 0);
    let home = Home::with(&[&parent, &fork]);
    let whole = requests_of(&home, "pair");
    assert_eq!(whole.len(), 2);
    assert_eq!(whole[1]["miss"], "expired");
    let limited = requests_of(&home, "pair --since 2026-09-01T11:00:00Z");
    assert_eq!(limited.len(), 1);
    assert_each(["id", "miss", "miss_usd", "idle_seconds"], |field| limited[0][field] == whole[1][field]);
}

#[test]
fn history_that_a_transcript_lacks_is_no_part_of_the_baseline() {
    let mut session = Session::new("s");
    session.last()["parentUuid"] = json!("in-another-file");
    session.fresh = 150_000;
    session.reply();
    assert_eq!(last_request(&session).get("baseline_tokens"), None);
}

#[test]
fn each_pass_has_a_record_with_its_own_model_and_purpose() {
    let pass = |kind: &str, model: &str, input: u64| json!({"type": kind, "model": model, "input_tokens": input, "output_tokens": 40});
    let mut session = Session::new("s");
    let passes = [
        pass("message", session.model, 1000),
        pass("advisor_message", "claude-fable-5", 700),
        pass("message", session.model, 1200),
    ];
    session.reply().last()["message"]["usage"] = json!({
        "input_tokens": 2200, "output_tokens": 80, "iterations": passes,
        "server_tool_use": {"web_search_requests": 2},
    });
    let requests = requests(&session);
    assert_eq!(requests.len(), 3);
    assert_eq!(the(&requests, "purpose", "advisor")["model"], "claude-fable-5");
    assert_eq!(the(&requests, "context_tokens", 1200)["previous_tokens"], 1000);
    let parts = sum(&requests, "input_usd") + sum(&requests, "output_usd");
    near(sum(&requests, "request_usd") - parts, 0.02, 1e-9);
}

#[test]
fn a_request_with_no_price_gets_its_miss_priced_afterwards() {
    let mut session = Session::new("s");
    session.model = "new-model";
    reply_reading(session.reply().prompt(), 0);
    let home = Home::with(&[&session]);
    let unpriced = requests_of(&home, "pair").pop().unwrap();
    assert_eq!(unpriced["missed_tokens"], 10_010);
    assert_each(["request_usd", "cache_write_usd", "miss_usd"], |field| unpriced.get(field).is_none());

    home.write("p.toml", "new-model = { input = 4, output = 9, cache_read = 1 }");
    let priced = requests_of(&home, "pair | intercept --prices p.toml").pop().unwrap();
    near(priced["miss_usd"].clone(), 10_010.0 * 4e-6, 1e-12);
    assert_eq!(priced.get("to_price"), None);
}

#[test]
fn a_subagent_that_only_compacts_is_the_sessions_compaction() {
    let mut main = Session::new("s");
    main.fetch(5000).reply();
    let mut compacting = Session::at("c", main.time);
    compacting.reply();
    for line in &mut compacting.lines {
        line["sessionId"] = json!("s");
        line["agentId"] = json!("acompact-1");
    }
    main.wait(1).compact().reply();
    let home = Home::with(&[&main]);
    home.write(".claude/projects/p/s/subagents/agent-acompact-1.jsonl", compacting.text());
    assert_eq!(the(&home.json("pair"), "purpose", "compaction")["subagent"], "acompact-1");
    assert_eq!(home.json("weighbridge --table sessions -f json")[0]["compactions"], 1);
}
