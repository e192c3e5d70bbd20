//! What a request costs: fees, passes without a price, and models that the table lacks.

use crate::support::*;

const NEW_MODEL: &str = "claude-opus-99";

/// A session of one reply by a model that the table lacks.
fn on_new_model(id: &str) -> Session {
    let mut session = Session::new(id);
    session.model = NEW_MODEL;
    session.reply();
    session
}

/// Logs the session's running totals, as Claude Code does when it exits.
fn log_cost(session: &mut Session, usd: f64, is_trusted: bool) {
    let total = |count| sum(session.lines.iter().map(|line| &line["message"]["usage"]), count) as u64;
    let usage = json!({
        "inputTokens": 0, "outputTokens": total("output_tokens"), "costUSD": usd,
        "cacheReadInputTokens": total("cache_read_input_tokens"),
        "cacheCreationInputTokens": total("cache_creation_input_tokens"),
    });
    session.lines.push(json!({
        "type": "cost-state", "sessionId": session.id, "startTime": 1_000, "totalCostUSD": usd,
        "modelUsage": {NEW_MODEL: usage}, "hasUnknownModelCost": !is_trusted,
    }));
}

#[test]
fn a_new_model_costs_what_the_agent_logged_and_is_labelled() {
    let mut session = on_new_model("s");
    session.fetch(500).compact().reply();
    log_cost(&mut session, 0.75, true);
    let home = Home::with(&[&session]);
    near(sum(&home.json("pair"), "usd"), 0.75, 1e-8);
    assert!(sum(&home.json("pair"), "turn_usd") > 0.0);
    let row = &home.json("pair | aggregate --by model -f json | aggregate --by model -f json")[0];
    assert_eq!(row["agent_priced"], json!({NEW_MODEL: session.billed}));
    assert_eq!(row.get("unpriced"), None);
    assert!(home.prose("weighbridge").contains("Priced from the agent's own logged cost"));
}

#[test]
fn requests_share_a_logged_cost_to_the_last_digit_until_a_list_price_is_known() {
    let mut parent = on_new_model("a");
    parent.fetch(777).compact().fetch(1313).reply();
    let mut fork = parent.fork("b");
    log_cost(&mut parent, 0.7, true);
    fork.prompt().fetch(91).reply();
    log_cost(&mut fork, 1.01, true);
    let home = Home::with(&[&parent, &fork]);
    let records = home.json("pair");
    assert_one_bill(&records);
    near(sum(having(&records, "session", "a"), "request_usd"), 0.7, 1e-8);
    assert_each(having(&records, "kind", "request"), |request| request["agent_priced"].is_object());
    assert_one_bill(&home.json("pair --since 2026-09-01T10:00:05Z"));

    home.write("p.toml", format!("{NEW_MODEL:?} = {{ input = 4, output = 9, cache_read = 1 }}"));
    let repriced = home.json("pair | intercept --prices p.toml");
    assert_one_bill(&repriced);
    assert_each(&repriced, |record| record.get("agent_priced").is_none());
}

#[test]
fn a_fork_pays_only_what_it_added_to_the_logged_cost() {
    let mut parent = on_new_model("a");
    let mut fork = parent.fork("b");
    log_cost(&mut parent, 1.0, true);
    fork.wait(1).prompt().reply();
    log_cost(&mut fork, 1.02, true);
    let records = Home::with(&[&parent, &fork]).json("pair");
    near(sum(&records, "usd"), 1.02, 1e-8);
}

#[test]
fn a_cost_that_the_agent_does_not_trust_is_not_used() {
    let mut session = on_new_model("s");
    log_cost(&mut session, 0.75, false);
    let row = &Home::with(&[&session]).json("weighbridge --by model -f json")[0];
    assert_eq!(row.get("usd"), None);
    assert_eq!(row["unpriced"], json!({NEW_MODEL: session.billed}));
}

#[test]
fn search_fees_fall_on_the_search_calls() {
    let search =
        |id| json!({"type": "server_tool_use", "id": id, "name": "web_search", "input": {"query": id}});
    let mut session = Session::new("s");
    session.respond(json!([search("srvtoolu_1"), search("srvtoolu_2")]), OUTPUT);
    let without_fees = Home::with(&[&session]).json("pair");
    session.last()["message"]["usage"]["server_tool_use"] = json!({"web_search_requests": 2});
    let with_fees = Home::with(&[&session]).json("pair");
    near(sum(&with_fees, "usd") - sum(&without_fees, "usd"), 0.02, 1e-9);
    let first_call = |records: &[Value]| sum([having(records, "tool", "web_search")[0]], "usd");
    near(first_call(&with_fees) - first_call(&without_fees), 0.01, 1e-9);
}

#[test]
fn only_the_tokens_without_a_cache_price_are_unpriced() {
    let mut session = Session::new("s");
    session.model = "mine";
    session.reply().last()["message"]["usage"] = json!({
        "input_tokens": 1010, "cache_read_input_tokens": 1000, "output_tokens": 30,
        "iterations": [
            {"type": "message", "input_tokens": 1000, "output_tokens": 10},
            {"type": "message", "input_tokens": 10, "cache_read_input_tokens": 1000, "output_tokens": 20},
        ],
    });
    let home = Home::with(&[&session]);
    home.write("mine.toml", "mine = { input = 1, output = 10, cache_read = 'unknown' }");
    let row = &home.json("weighbridge --prices mine.toml --by model -f json")[0];
    near(row["usd"].clone(), 0.00131, 1e-9);
    assert_eq!(row["unpriced"], json!({"mine": 1000}));
    assert_eq!(row["billed_tokens"], 2040);
}
