//! Tokens and dollars. Opus 4.6 costs $5 a million in, $25 out, $0.50 to read the cache and $6.25 to write it.

use crate::support::*;

const WRITE: f64 = 6.25e-6;
const READ: f64 = 0.5e-6;

fn records(session: &Session) -> Vec<Value> {
    let records = Home::with(&[session]).json("pair");
    assert_eq!(sum(&records, "billed_tokens"), session.billed as f64);
    records
}

/// The dollars of one request with this usage.
fn price(model: &'static str, usage: Value) -> Vec<Value> {
    let mut session = Session::new("s");
    session.model = model;
    session.reply().last()["message"]["usage"] = usage;
    Home::with(&[&session]).json("weighbridge --by model -f json")
}

#[test]
fn a_result_pays_for_its_write_and_every_reread() {
    let records = records(Session::new("s").fetch(2000).reply().prompt().reply().prompt().reply());
    let call = the(&records, "kind", "call");
    assert_eq!(["result_tokens", "tokens", "rereads"].map(|field| &call[field]), [2000, 2100, 2]);
    assert_eq!((&call["measured"], &call["billed_tokens"]), (&json!(true), &json!(OUTPUT + 3 * 2100)));
    near(call["result_usd"].clone(), 2000.0 * (WRITE + 2.0 * READ), 1e-12);
    near(call["usd"].clone(), 100.0 * 25e-6 + 2100.0 * (WRITE + 2.0 * READ), 1e-12);
    near(the(&records, "kind", "baseline")["tokens"].clone(), BASELINE as f64, 5.0);
    assert!(having(&records, "kind", "unlogged").is_empty());
}

#[test]
fn a_cache_miss_is_paid_by_what_lay_past_the_cached_prefix() {
    let mut session = Session::new("s");
    session.fetch(2000).reply().prompt();
    session.cached = BASELINE + PROMPT + OUTPUT + 500;
    session.fresh = 1500 + OUTPUT + PROMPT;
    let records = records(session.reply());
    near(the(&records, "kind", "call")["result_usd"].clone(), 3500.0 * WRITE + 500.0 * READ, 1e-12);
}

#[test]
fn growth_that_no_content_explains_is_unlogged() {
    let records = records(Session::new("s").call_of("Bash", json!({}), words(500), 20_000).reply());
    let call = the(&records, "kind", "call");
    assert_eq!(call["measured"], false);
    near(call["result_tokens"].clone(), 500.0, 250.0);
    near(the(&records, "kind", "unlogged")["tokens"].clone(), 19_500.0, 250.0);
}

#[test]
fn a_placeholder_output_count_measures_nothing() {
    let mut session = Session::new("s");
    session.fetch(2000).reply();
    session.lines[1]["message"]["stop_reason"] = Value::Null;
    session.lines[1]["message"]["usage"]["output_tokens"] = json!(1);
    session.billed -= OUTPUT - 1;
    assert_eq!(the(&records(&session), "kind", "call")["measured"], false);
}

#[test]
fn hidden_thinking_gets_the_output_that_the_reply_does_not_explain() {
    let blocks =
        json!([{"type": "thinking", "thinking": "", "signature": "x"}, {"type": "text", "text": "Yes."}]);
    let records = records(Session::new("s").respond(blocks, 3000).prompt().reply());
    near(the(&records, "kind", "thinking")["tokens"].clone(), 2998.0, 2.0);
}

#[test]
fn an_older_model_stops_paying_for_thinking_at_the_next_prompt() {
    let mut session = Session::new("s");
    session.model = "claude-sonnet-4-5";
    session.respond(json!([{"type": "thinking", "thinking": ""}]), 3000).fresh = 0;
    assert_eq!(the(&records(session.prompt().reply()), "kind", "thinking")["billed_tokens"], 3000);
}

#[test]
fn content_stops_costing_when_it_leaves_the_window() {
    let leaves: [fn(&mut Session); 4] = [
        |session| _ = session.compact(),
        |session| {
            let ids = json!([session.lines[3]["message"]["content"][0]["id"]]);
            session.line(json!({"type": "system", "subtype": "microcompact_boundary", "microcompactMetadata": {"compactedToolIds": ids}}));
            session.cached -= 8000;
        },
        // A rewind to the first reply, and a drop with no marker.
        |session| {
            session.parent = json!("s-1");
            session.cached = BASELINE + PROMPT + OUTPUT;
            session.fresh = 0;
        },
        |session| {
            session.fresh = session.cached + session.fresh - BASELINE - 8000;
            session.cached = BASELINE;
        },
    ];
    for leave in leaves {
        let mut session = Session::new("s");
        leave(session.reply().prompt().fetch(8000).reply());
        let records = records(session.prompt().reply().prompt().reply());
        near(the(&records, "kind", "call")["result_usd"].clone(), 8000.0 * WRITE, 1e-4);
        near(sum(having(&records, "kind", "unlogged"), "tokens"), 0.0, 10.0);
    }
}

#[test]
fn preserved_messages_go_on_costing_after_a_compaction() {
    let mut session = Session::new("s");
    session.fetch(2000).reply().compact().fresh += 2100;
    session.lines[4]["compactMetadata"] = json!({"preservedMessages": {"uuids": ["s-1", "s-2"]}});
    assert_eq!(the(&records(session.reply()), "kind", "call")["rereads"], 1);
}

#[test]
fn an_image_is_sized_by_its_pixels() {
    // The header of a 1920x1080 PNG.
    let data = format!("iVBORw0KGgoAAAANSUhEUgAAB4AAAAQ4CAIAAAAA{}", "A".repeat(400_000));
    for (model, tokens) in [("claude-opus-4-6", 1560.0), ("claude-opus-4-7", 2691.0)] {
        let mut session = Session::new("s");
        session.model = model;
        session.call_of(
            "Shot",
            json!({}),
            json!([{"type": "image", "source": {"type": "base64", "data": data}}]),
            0,
        );
        near(the(&records(&session), "kind", "call")["result_tokens"].clone(), tokens, 15.0);
    }
}

#[test]
fn lifetimes_tiers_speed_and_region_set_the_price() {
    let hour =
        json!({"cache_creation_input_tokens": 3000, "cache_creation": {"ephemeral_1h_input_tokens": 1000}});
    for (model, usage, usd) in [
        ("claude-opus-4-6", hour, 2000.0 * WRITE + 1000.0 * 10e-6),
        ("claude-sonnet-4-20250514", json!({"input_tokens": 200_000, "output_tokens": 1000}), 0.615),
        ("claude-sonnet-4-20250514", json!({"input_tokens": 200_001, "output_tokens": 1000}), 1.222506),
        ("claude-opus-4-6[1m]", json!({"input_tokens": 1000, "speed": "fast"}), 0.03),
        ("us.anthropic.claude-opus-4-6-v1", json!({"input_tokens": 1000, "inference_geo": "us"}), 0.0055),
        ("claude-fable-5-1", json!({"cache_read_input_tokens": 1_000_000}), 0.25),
    ] {
        near(sum(&price(model, usage), "usd"), usd, 1e-9);
    }
}

#[test]
fn iterations_are_priced_pass_by_pass_and_an_advisor_on_top() {
    let pass = json!({"type": "message", "input_tokens": 150_000, "output_tokens": 10});
    let advisor = json!({"type": "advisor_message", "model": "claude-opus-4-6", "input_tokens": 1000, "output_tokens": 100});
    let rows = price(
        "claude-sonnet-4",
        json!({"input_tokens": 300_000, "output_tokens": 20, "iterations": [pass, advisor, pass]}),
    );
    near(the(&rows, "model", "claude-sonnet-4")["usd"].clone(), 0.9003, 1e-9);
    near(the(&rows, "model", "claude-opus-4-6")["usd"].clone(), 0.0075, 1e-9);
}

#[test]
fn an_unknown_model_is_named_and_can_be_given_a_price() {
    let mut session = Session::new("s");
    session.model = "claude-opus-4-6-turbo";
    let home = Home::with(&[session.reply()]);
    assert!(home.prose("weighbridge").contains(
        "Unpriced, and so missing from every dollar figure: claude-opus-4-6-turbo (10,110 tokens)"
    ));
    let row = &home.json("weighbridge --by model -f json")[0];
    assert_eq!((row.get("usd"), &row["billed_tokens"]), (None, &json!(10_110)));
    home.write(
        "mine.toml",
        "\"claude-opus-4-6-turbo\" = { input = 1, output = 10, cache_read = 0.1, cache_write = 2 }",
    );
    near(sum(&home.json("pair --prices mine.toml"), "usd"), 0.02102, 1e-9);
    home.write("bad.toml", "\nm = { input = 0.000003, output = 1, cache_read = 1 }");
    home.fails("pair --prices bad.toml", 2, "bad.toml: line 2: prices are dollars per million");
}

#[test]
fn cost_falls_on_the_day_and_model_of_each_request() {
    let mut session = ordinary("s");
    session.model = "claude-haiku-4-5";
    let before = session.billed;
    let home = Home::with(&[session.prompt().reply()]);
    let by_model = home.json("weighbridge --by model -f json");
    assert_eq!(the(&by_model, "model", "claude-haiku-4-5")["billed_tokens"], session.billed - before);
    let row = "--by day -f json | grep 2026-09-02 | sed 's/,\"savings.*//'";
    home.same(&format!("weighbridge {row}"), &format!("weighbridge --since 2026-09-02 {row}"));
}

#[test]
fn the_articles_estimate_is_labelled_as_one() {
    let home = Home::with(&[Session::new("s").user(json!("x".repeat(3954)), 900)]);
    assert!(
        home.prose("weighbridge --chars-per-token 4")
            .contains("1,000 in all, are an estimate at 4 characters a token")
    );
}

#[test]
fn a_format_that_drifts_is_reported() {
    let mut session = Session::new("s");
    (0..9).for_each(|_| {
        _ = session.respond(json!([{"type": "new_call"}]), 900).user(json!([{"type": "new_result"}]), 9000)
    });
    assert!(Home::with(&[&session]).prose("weighbridge").contains("Little content was recognised"));
}

#[test]
fn usage_that_is_not_found_is_reported_and_gives_no_verdict_in_dollars() {
    let home = Home::new();
    home.write("t.jsonl", ordinary("s").text().replace("_input_tokens", "_in"));
    let report = home.prose("weighbridge t.jsonl");
    assert!(
        report.contains("No usage was found for 100.00% of the calls") && !report.contains("worth"),
        "{report}"
    );
}
