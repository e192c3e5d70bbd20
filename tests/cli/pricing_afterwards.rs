//! Records that were made without a price get the same dollars once there is one.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

const PRICES: &str = r#"
plain = { input = 2, output = 9, cache_read = 0.3, web_search = 0.02, fast = 3 }
no-cache = { input = 1, output = 7, cache_read = "unknown" }
dated = { from = 2026-09-02, input = 3, output = 5, cache_read = 1, off_peak = { factor = 0.5, peak_hours = [10, 11, 15] } }
tiered = { input = 1, output = 2, cache_read = 0.1, long = { above = 32000, input = 4, output = 8, cache_read = 0.7 } }
"#;
const MODELS: [&str; 6] = ["plain", "no-cache", "dated", "tiered", "no-price", "claude-opus-4-6"];

fn session(steps: &[(u8, u64)]) -> Session {
    let mut session = Session::new("s");
    session.model = "tiered";
    session.reply();
    for &(what, size) in steps {
        match what {
            0 => _ = session.fetch(size * 4),
            1 => _ = session.read("/f", size as usize / 4),
            2 => _ = session.compact().reply(),
            3 => _ = session.wait(size as i64 % 30).prompt(),
            4 | 5 => session.model = MODELS[size as usize % MODELS.len()],
            6 => session.reply().last()["message"]["usage"]["speed"] = json!("fast"),
            7 => session.reply().last()["message"]["usage"]["input_tokens"] = json!(size),
            _ => {
                let searches = json!({"web_search_requests": size % 4});
                session.reply().last()["message"]["usage"]["server_tool_use"] = searches;
            }
        }
    }
    session
}

/// The records, with their lists in one order, and without the estimates of cost that was not logged.
fn comparable(home: &Home, script: &str) -> Vec<Value> {
    let mut records = home.json(script);
    for record in &mut records {
        record.as_object_mut().unwrap().retain(|key, _| !key.starts_with("missing_"));
        for list in ["charges", "to_price"] {
            if let Some(Value::Array(items)) = record.get_mut(list) {
                items.sort_by_key(Value::to_string);
            }
        }
    }
    records.sort_by_key(|record| record["id"].to_string());
    records
}

fn has_dollars(record: &Value) -> bool {
    record.get("usd").or(record.get("request_usd")).is_some()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24, max_shrink_iters: 20, rng_seed: RngSeed::Fixed(1), failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn pricing_afterwards_equals_pricing_at_once(steps in prop::collection::vec((0..9_u8, 1..4000_u64), 1..30)) {
        let home = Home::with(&[&session(&steps)]);
        home.write("p.toml", PRICES);
        home.out("pair | classify | intercept --prices p.toml > later");
        let at_once = comparable(&home, "pair --prices p.toml | classify | intercept --prices p.toml");
        let later = comparable(&home, "cat later");
        assert_one_bill(&later);
        prop_assert_eq!(later.len(), at_once.len());
        for (later, at_once) in later.iter().zip(&at_once) {
            prop_assert_eq!(later, at_once);
        }
        home.same("intercept --prices p.toml later", "cat later");
        // Without the file the what-ifs must go by the rates that a request shows, but no price is lost.
        let without_what_ifs = |script| {
            let mut records = home.json(script);
            for request in records.iter_mut().filter(|record| record["kind"] == "request") {
                request["savings"] = Value::Null;
                request["worlds"] = Value::Null;
            }
            records
        };
        prop_assert_eq!(without_what_ifs("intercept later"), without_what_ifs("cat later"));
    }
}

#[test]
fn the_built_in_table_prices_a_model_that_it_has_gained() {
    let home = Home::with(&[&session(&[(0, 100)])]);
    let records = home.json("pair | sed s/tiered/claude-opus-4-6/g | intercept");
    assert_each(&records, |record| record.get("unpriced").is_none() && has_dollars(record));
}

#[test]
fn tokens_stay_unpriced_where_their_size_does_not_tell_the_tier() {
    let home = Home::with(&[&session(&[])]);
    home.write("p.toml", PRICES.replace("32000", "5000"));
    assert_each(home.json("pair | intercept --prices p.toml"), |record| !has_dollars(record));
}
