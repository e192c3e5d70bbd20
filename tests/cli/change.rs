//! `--split-at` and `--compare`: a change is claimed when there is one, and seldom when there is none.

use std::collections::BTreeMap;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::real_data::unpacked;
use crate::support::*;

/// Every session here begins before this, and is moved past it to be "after".
const SPLIT: &str = "2028-01-01";

/// The request records of one session.
type Requests = Vec<Value>;

fn random(seed: u8) -> TestRng {
    TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32])
}

/// Between 0 and 1.
fn uniform(random: &mut TestRng) -> f64 {
    f64::from(random.next_u32()) / f64::from(u32::MAX)
}

/// Around 1, with a long tail upwards. The sum of twelve uniform numbers is nearly normal.
fn log_normal(random: &mut TestRng, spread: f64) -> f64 {
    (((0..12).map(|_| uniform(random)).sum::<f64>() - 6.0) * spread).exp()
}

/// A session of `count` like requests, five to a prompt, on a day of its own in March 2026.
fn session(number: usize, count: usize, model: &str, usd: f64) -> Requests {
    let day = format!("2026-03-{:02}", number % 28 + 1);
    let request = |position: usize| {
        json!({
            "v": 1, "kind": "request", "purpose": "turn", "id": format!("r{number}-{position}"),
            "session": format!("s{number}"), "turn": format!("t{number}-{}", position / 5), "model": model,
            "ts": format!("{day}T12:00:00Z"), "day": day,
            "input_tokens": 1000, "context_tokens": 1000, "request_usd": usd,
        })
    };
    (0..count).map(request).collect()
}

fn alike(sessions: usize, model: &str, usd: f64) -> Vec<Value> {
    (0..sessions).flat_map(|number| session(number, 10, model, usd)).collect()
}

/// Sessions of very different lengths, on three models, with misses that come in clusters.
fn varied(count: usize, random: &mut TestRng) -> Vec<Requests> {
    let mut sessions = Vec::new();
    for number in 0..count {
        let length = (10.0 * log_normal(random, 1.0)).ceil() as usize;
        let (model, price) = [("small", 0.02), ("middle", 0.08), ("large", 0.25)][number % 3];
        let size = log_normal(random, 0.35);
        let miss_rate = 0.04 * log_normal(random, 1.0);
        let mut requests = session(number, length, model, price * size);
        for request in &mut requests {
            request["context_tokens"] = json!((50_000.0 * size) as u64);
            if uniform(random) < miss_rate {
                request["miss"] = json!("expired");
            }
        }
        sessions.push(requests);
    }
    sessions
}

/// The same request four years later, at `factor` times the cost, in a session of another name.
fn later(request: &Value, factor: f64) -> Value {
    let mut moved = request.clone();
    for field in ["ts", "day"] {
        let (year, rest) = request[field].as_str().unwrap().split_at(4);
        moved[field] = json!(format!("{}{rest}", year.parse::<u32>().unwrap() + 4));
    }
    for field in ["id", "session", "turn"] {
        moved[field] = json!(request[field].as_str().map(|name| format!("{name}-later")));
    }
    moved["request_usd"] = json!(request["request_usd"].as_f64().map(|usd| usd * factor));
    moved
}

/// `before`, and `after` moved past the split.
fn sides(before: &[Value], after: &[Value], factor: f64) -> Vec<Value> {
    before.iter().cloned().chain(after.iter().map(|request| later(request, factor))).collect()
}

fn shuffled(sessions: &[Requests], random: &mut TestRng) -> Vec<Requests> {
    let mut sessions = sessions.to_vec();
    sessions.sort_by_cached_key(|_| random.next_u64());
    sessions
}

fn halves(sessions: &[Requests], factor: f64, random: &mut TestRng) -> Vec<Value> {
    let sessions = shuffled(sessions, random);
    let (before, after) = sessions.split_at(sessions.len() / 2);
    sides(&before.concat(), &after.concat(), factor)
}

fn home_with(records: &[Value]) -> Home {
    let home = Home::new();
    home.write("records", ndjson(records));
    home
}

fn change(records: &[Value]) -> Vec<Value> {
    home_with(records).json(&format!("aggregate records --split-at {SPLIT} -f json"))
}

fn prose(records: &[Value]) -> String {
    home_with(records).prose(&format!("aggregate records --split-at {SPLIT}"))
}

fn claims_any(rows: &[Value]) -> bool {
    rows.iter().any(|row| row["verdict"] != "cannot tell")
}

fn finds_cut(rows: &[Value]) -> bool {
    the(rows, "measure", "usd_per_request")["verdict"] == "lower"
}

fn count_trials(trials: usize, mut holds: impl FnMut() -> bool) -> usize {
    (0..trials).filter(|_| holds()).count()
}

#[test]
fn each_measure_is_a_sides_sum_over_its_count() {
    let mut before = alike(6, "m", 0.10);
    before[0]["miss"] = json!("expired");
    let rows = change(&sides(&before, &alike(6, "m", 0.07), 1.0));
    for (measure, before, after, verdict) in [
        ("usd_per_request", 0.1, 0.07, "lower"),
        ("usd_per_prompt", 0.5, 0.35, "lower"),
        ("usd_per_active_day", 1.0, 0.7, "lower"),
        ("context_tokens", 1000.0, 1000.0, "cannot tell"),
        ("miss_rate_pct", 100.0 / 60.0, 0.0, "cannot tell"),
    ] {
        let row = the(&rows, "measure", measure);
        near(row["before"].clone(), before, 1e-6);
        near(row["after"].clone(), after, 1e-6);
        near(row["change_pct"].clone(), (after / before - 1.0) * 100.0, 1e-4);
        assert_eq!(row["verdict"], verdict, "{measure}");
    }
}

#[test]
fn a_remainder_is_no_request_and_an_unpriced_request_is_not_free() {
    let mut after = alike(6, "m", 0.10);
    after[0]["context_tokens"] = Value::Null;
    after[0]["request_usd"] = json!(6.0);
    after[1]["request_usd"] = Value::Null;
    let rows = change(&sides(&alike(6, "m", 0.10), &after, 1.0));
    near(the(&rows, "measure", "usd_per_request")["after"].clone(), 0.1, 1e-9);
    near(the(&rows, "measure", "context_tokens")["after"].clone(), 1000.0, 1e-9);
    near(the(&rows, "measure", "usd_per_active_day")["after"].clone(), (5.8 + 6.0) / 6.0, 1e-6);
}

#[test]
fn random_halves_seldom_differ_however_few_the_sessions() {
    let mut random = random(1);
    for count in [10, 20, 80] {
        let claims =
            count_trials(30, || claims_any(&change(&halves(&varied(count, &mut random), 1.0, &mut random))));
        assert!(claims <= 3, "{claims} of 30 with {count} sessions");
    }
}

#[test]
fn a_cut_in_a_random_half_is_found() {
    let mut random = random(2);
    let found = count_trials(20, || finds_cut(&change(&halves(&varied(120, &mut random), 0.7, &mut random))));
    assert!(found >= 16, "{found} of 20");
}

#[test]
fn few_sessions_cannot_tell_and_a_dominant_one_decides_nothing() {
    let few = sides(&alike(4, "m", 0.1), &alike(4, "m", 0.1), 0.1);
    assert!(!claims_any(&change(&few)));
    assert!(prose(&few).contains("rests on too few sessions"));

    let before = [alike(12, "m", 0.1), session(20, 3000, "m", 0.5)].concat();
    assert!(!claims_any(&change(&sides(&before, &alike(12, "m", 0.1), 1.0))));
}

#[test]
fn a_session_that_spans_the_split_is_set_against_itself() {
    let before = varied(30, &mut random(3)).concat();
    let mut records = sides(&before, &before, 0.9);
    for (moved, original) in records[before.len()..].iter_mut().zip(&before) {
        moved["session"] = original["session"].clone();
    }
    assert!(finds_cut(&change(&records)));
    assert!(prose(&records).contains("On both sides: 30 sessions."));
    assert!(!finds_cut(&change(&sides(&before, &before, 0.9))));
}

#[test]
fn a_day_or_prompt_that_the_split_cuts_is_not_two_cheap_ones() {
    let mut records = alike(1, "m", 0.1);
    records[9]["ts"] = json!("2026-03-01T18:00:00Z");
    let rows = home_with(&records).json("aggregate records --split-at 2026-03-01T15:00 -f json");
    assert_each(&rows[..4], |row| row["change_pct"].as_f64().unwrap().abs() < 1e-6);
}

#[test]
fn another_mix_of_models_is_named() {
    let records = sides(&alike(8, "large", 0.3), &alike(8, "small", 0.1), 1.0);
    assert!(prose(&records).contains("The mix of models differs"));
    let rows = change(&records);
    assert_eq!(rows[0]["models_differ"], true);
    assert_eq!(rows[0]["basis"], "overall");
    assert!(rows[0]["same_model_pct"].is_null());
    assert!(!prose(&sides(&alike(8, "m", 0.3), &alike(8, "m", 0.1), 1.0)).contains("mix of models"));
}

#[test]
fn every_format_has_the_verdict_whatever_the_order_of_the_records() {
    let sessions = varied(90, &mut random(4)).concat();
    let home = home_with(&sides(&sessions, &sessions, 0.5));
    for format in ["table", "markdown", "html", "json", "csv", "tsv"] {
        let report = format!("aggregate --split-at {SPLIT} -f {format}");
        home.same(&format!("{report} records"), &format!("sort -r records | {report}"));
        let is_for_people = ["table", "markdown", "html"].contains(&format);
        let words = if is_for_people { "Cost per request is lower after the split" } else { "lower" };
        assert!(home.prose(&format!("{report} records")).contains(words), "{format}");
    }
}

#[test]
fn the_split_is_read_in_the_zone_in_one_process_and_in_the_pipe() {
    let mut session = Session::at("late", "2026-03-01T23:00:00Z".parse().unwrap());
    session.reply();
    let home = Home::with(&[&session]);
    let east = "--split-at 2026-03-02 --tz +02:00";
    home.same(
        &format!("weighbridge {east}"),
        &format!("pair --tz +02:00 | classify | intercept | aggregate {east}"),
    );
    assert!(home.prose(&format!("weighbridge {east}")).contains("no request before the split"));
    assert!(home.prose("weighbridge --split-at 2026-03-02").contains("no request after the split"));
}

#[test]
fn a_split_that_cannot_be_made_is_refused() {
    let home = Home::new();
    home.fails("weighbridge --demo --split-at soon", 2, "--split-at soon: expected 30d");
    home.fails("weighbridge --demo --table change", 2, "needs --split-at");
    home.fails("weighbridge --demo --split-at 7d --table sizes", 2, "no other table");
    home.fails("weighbridge --demo --by tool -f json | aggregate --split-at 7d", 1, "needs request records");
}

#[test]
fn compare_says_when_length_or_work_differs_for_records_and_rows() {
    let home = Home::new();
    home.write("then", ndjson(&alike(8, "m", 0.100)));
    home.write("now", ndjson(&alike(5, "m", 0.084)));
    home.out("aggregate then --by model -f json > rows");
    for earlier in ["then", "rows"] {
        let report = home.prose(&format!("aggregate now --by model --compare {earlier}"));
        assert!(
            report.contains("The periods differ in length, from first cost to last: 8 days then, 5 now."),
            "{report}"
        );
        assert!(report.contains("The workloads differ: 80 requests then, 50 now (-38%)."), "{report}");
        assert!(report.contains("and cost per request by -16%."), "{report}");
        assert!(!home.prose(&format!("aggregate then --by model --compare {earlier}")).contains(" differ"));
    }
    assert!(home.run("aggregate now --by model --compare rows -f csv").err.contains("workloads differ"));
}

fn real_sessions() -> Vec<Requests> {
    let kept = "id ts day session turn model purpose request_usd context_tokens miss kind v";
    let mut sessions = BTreeMap::<String, Requests>::new();
    for record in having(&unpacked().json("pair | classify --drop-text"), "kind", "request") {
        let request = kept.split(' ').map(|field| (field, record[field].clone())).collect();
        sessions.entry(record["session"].to_string()).or_default().push(request);
    }
    sessions.into_values().collect()
}

#[test]
#[ignore = "needs WEIGHBRIDGE_SHARED"]
fn real_data_halves_seldom_differ_and_a_planted_cut_is_found() {
    let sessions = real_sessions();
    let mut random = random(5);
    let claims = count_trials(100, || claims_any(&change(&halves(&sessions, 1.0, &mut random))));
    let found = count_trials(100, || finds_cut(&change(&halves(&sessions, 0.7, &mut random))));
    eprintln!(
        "{} sessions. Of 100 trials: {claims} claim a difference, {found} find the cut",
        sessions.len()
    );
    assert!(claims <= 10);
    assert!(found >= 60);

    let all = sessions.concat();
    let rows = change(&sides(&all, &all, 0.7));
    assert!(finds_cut(&rows));
    near(the(&rows, "measure", "usd_per_request")["change_pct"].clone(), -30.0, 1e-3);
}
