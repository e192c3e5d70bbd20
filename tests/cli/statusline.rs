//! `weighbridge statusline`, fed events as Claude Code writes them.

use crate::support::*;

/// 2100-01-01 at 14:32 UTC.
const LATER: u64 = 4_102_444_800 + 14 * 3600 + 32 * 60;

/// A warm context on a model that costs $5, $0.50, $6.25 and $25 a million.
fn event(tokens: u64) -> Value {
    json!({
        "transcript_path": "session.jsonl",
        "model": {"id": "claude-opus-4-6"},
        "context_window": {"current_usage": {
            "input_tokens": 0, "cache_creation_input_tokens": 1000, "cache_read_input_tokens": tokens - 1000,
            "output_tokens": 100,
        }},
        "prompt_cache": {"warm": true, "caching_observed": true, "ttl": "5m", "expires_at": LATER},
        "fast_mode": false,
    })
}

fn line_of(home: &Home, event: &Value, command: &str) -> String {
    home.write("event.json", event.to_string());
    let ran = home.run(&format!("{command} < event.json"));
    assert_eq!(ran.status, 0, "{}", ran.err);
    ran.out.trim_end().into()
}

fn line(home: &Home, event: &Value) -> String {
    line_of(home, event, "weighbridge statusline")
}

/// A session whose first request has `first` tokens and whose last has `last`.
fn session(first: u64, last: u64) -> Session {
    let mut session = Session::at("live", jiff::Timestamp::now());
    session.fresh = first;
    session.reply().prompt();
    session.fresh = last - first;
    session.reply();
    session
}

#[test]
fn the_documented_line_is_what_its_context_gives() {
    let shown = line(&Home::new(), &event(200_000));
    assert_eq!(shown, "next $0.10 · $1.25 when cold at 14:32 · compacting pays back in 4 requests");
    assert!(std::fs::read_to_string(format!("{ROOT}/docs/claude-code.md")).unwrap().contains(&shown));
}

#[test]
fn the_next_request_costs_what_the_report_then_charges_for_the_same_context() {
    for (model, speed, geo) in [
        ("claude-opus-4-6", "standard", "global"),
        ("claude-opus-4-6", "fast", "global"),
        ("claude-opus-4-6", "standard", "us"),
        ("claude-sonnet-4", "standard", "global"),
        ("eu.anthropic.claude-sonnet-4-6", "standard", "global"),
    ] {
        let mut session = session(20_000, 400_000);
        // One request reads the whole context, and one writes it all again.
        session.prompt().fresh = 0;
        session.reply().prompt().fresh = 400_000;
        session.cached = 0;
        session.reply();
        for response in session.lines.iter_mut().filter(|line| line["type"] == "assistant") {
            response["message"]["model"] = json!(model);
            response["message"]["usage"]["speed"] = json!(speed);
            response["message"]["usage"]["inference_geo"] = json!(geo);
        }
        let home = Home::new();
        home.write("session.jsonl", session.text());
        let records = home.json("pair session.jsonl");
        let read = the(&records, "cache_read_tokens", 400_000)["cache_read_usd"].as_f64().unwrap();
        let written = the(&records, "cache_write_tokens", 400_000)["cache_write_usd"].as_f64().unwrap();
        let mut event = event(400_000);
        event["model"]["id"] = json!(model);
        event["fast_mode"] = json!(speed == "fast");
        let shown = line(&home, &event);
        assert!(shown.starts_with(&format!("next ${read:.2} · ${written:.2} when")), "{model}: {shown}");
    }
}

#[test]
fn the_cache_decides_the_next_requests_rate() {
    let home = Home::new();
    let cold = "next $1.25 · cache is cold · compacting pays back in 3 requests";
    for (cache, expected) in [
        (json!({"warm": false}), cold),
        (json!({"warm": true, "expires_at": 1000}), cold),
        (json!({"ttl": "1h"}), "next $0.10 · $2.00 when cold · compacting pays back in 4 requests"),
        (json!(null), "next $0.10 · $1.25 when cold · compacting pays back in 4 requests"),
        (json!({"caching_observed": false}), "next $1.00 · no cache · compacting pays back in 2 requests"),
    ] {
        let mut event = event(200_000);
        event["prompt_cache"] = cache;
        assert_eq!(line(&home, &event), expected);
    }
}

#[test]
fn a_change_of_model_makes_the_cache_cold() {
    let home = Home::new();
    let mut event = event(200_000);
    home.write("session.jsonl", session(20_000, 200_000).text());
    event["model"]["id"] = json!("claude-opus-4-6[1m]");
    assert!(line(&home, &event).starts_with("next $0.10 "));
    event["model"]["id"] = json!("claude-sonnet-4-6");
    assert!(line(&home, &event).starts_with("next $0.75 · cache is cold"));
    // The new model has answered, and the transcript does not show it yet.
    home.write("session.jsonl", session(20_000, 190_000).text());
    assert!(line(&home, &event).starts_with("next $0.06 "));
}

#[test]
fn compacting_cannot_remove_the_first_request_however_long_the_transcript() {
    let home = Home::new();
    let mut session = session(95_000, 100_000);
    session.user(json!("x".repeat(2_000_000)), 0);
    home.write("session.jsonl", session.text());
    assert_eq!(line(&home, &event(100_000)), "next $0.05 · $0.63 when cold at 14:32");
}

#[test]
fn a_model_with_no_price_gets_tokens_until_it_is_given_one() {
    let home = Home::new();
    home.write("prices.toml", "house = { input = 10, output = 50, cache_read = 1 }");
    let mut event = event(200_000);
    event["model"]["id"] = json!("house");
    assert_eq!(line(&home, &event), "next 200k tokens · cold at 14:32 · no price");
    for command in [
        "weighbridge statusline --prices prices.toml",
        "WEIGHBRIDGE_PRICES=prices.toml weighbridge statusline",
    ] {
        assert!(line_of(&home, &event, command).starts_with("next $0.20 · $2.50 "));
    }
}

#[test]
fn a_bad_price_file_is_not_replaced_by_list_prices() {
    let shown = line_of(&Home::new(), &event(200_000), "weighbridge statusline --prices absent.toml");
    assert_eq!(shown, "next 200k tokens · cold at 14:32 · bad price file");
}

#[test]
fn the_time_is_local() {
    assert!(line_of(&Home::new(), &event(200_000), "TZ=JST-9 weighbridge statusline").contains("at 23:32"));
}

#[test]
fn a_context_of_unknown_size_has_no_line() {
    for usage in [json!(null), json!({"input_tokens": 0, "cache_read_input_tokens": 0})] {
        let mut event = event(200_000);
        event["context_window"]["current_usage"] = usage;
        assert_eq!(line(&Home::new(), &event), "");
    }
}

#[test]
fn bad_input_and_usage_errors_exit_0_with_no_line() {
    let home = Home::new();
    for script in [
        "weighbridge statusline",
        "echo '[1' | weighbridge statusline",
        r"printf '\xff\x00' | weighbridge statusline",
        r#"echo '{"model": 7}' | weighbridge statusline"#,
        r#"echo '{"context_window": {"current_usage": {"input_tokens": 1e30}}}' | weighbridge statusline"#,
        "weighbridge statusline --no-such-flag",
        "weighbridge statusline --prices",
    ] {
        let ran = home.run(script);
        assert_eq!((ran.status, ran.out.as_str()), (0, ""), "{script}");
        assert!(!ran.err.is_empty(), "{script}");
    }
}

#[test]
fn text_in_the_event_never_reaches_the_line() {
    let home = Home::new();
    let mut event = event(200_000);
    event["model"]["id"] = json!("\u{1b}[2J\nhouse");
    event["session_name"] = json!("HALF");
    home.write("event.json", event.to_string().replace("HALF", r"\ud83d"));
    assert_eq!(
        home.out("weighbridge statusline < event.json"),
        "next 200k tokens · cold at 14:32 · no price\n"
    );
}

#[cfg(unix)]
#[test]
fn a_transcript_that_is_a_pipe_is_not_waited_for() {
    let home = Home::new();
    home.out("mkfifo session.jsonl");
    assert!(line(&home, &event(200_000)).starts_with("next $0.10 "));
}
