//! Requests that leave no assistant line: `cost-state`, the model-calls file and stream-json's totals.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use weighbridge_ledger::{PriceArgs, Prices};
use weighbridge_pair::{Job, Options};

use crate::support::*;

fn home_with(sessions: &[&Counted]) -> Home {
    let home = Home::new();
    sessions.iter().for_each(|session| session.save(&home));
    home
}

fn billed(home: &Home, script: &str) -> u64 {
    sum(&home.json(script), "billed_tokens") as u64
}

#[test]
fn a_side_request_is_booked_once_and_is_no_sign_of_drift() {
    let mut session = Counted::new("s");
    session.subagent().side(900_000).exit().exit().turn().exit();
    let home = home_with(&[&session]);
    let records = home.json("pair");
    let side = the(&records, "source", "side");
    assert_eq!((&side["kind"], &side["billed_tokens"]), (&json!("unlogged"), &json!(900_000)));
    near(side["usd"].clone(), 4.5, 1e-9);
    assert_eq!(billed(&home, "pair .claude .claude"), session.billed());
    assert!(!home.prose("weighbridge --since 2026-01 2>&1").contains("format has changed"));
}

#[test]
fn a_compactions_request_is_on_its_summary_with_or_without_totals() {
    let mut session = Counted::new("s");
    session.turn().compact().turn();
    for _ in 0..2 {
        let home = home_with(&[&session]);
        let records = home.json("pair");
        let summary = the(&records, "kind", "summary");
        assert_eq!(summary["billed_tokens"], 6000 + summary["tokens"].as_u64().unwrap());
        assert_eq!(sum(&records, "billed_tokens") as u64, session.billed());
        assert_each(&records, |record| record["subagent"].is_null() && record["missing_usd"].is_null());
        home.same("pair", "pair .claude/projects");
        session.exit();
    }
}

#[test]
fn forks_of_an_absent_parent_inherit_its_side_requests_once() {
    let mut parent = Counted::new("parent");
    parent.subagent().side(700).exit();
    let mut one = parent.fork("one");
    one.turn().side(30).exit();
    let mut two = parent.fork("two");
    two.turn().turn().exit();
    assert_eq!(billed(&home_with(&[&one, &two]), "pair"), parent.billed() + one.billed() + two.billed());
}

#[test]
fn a_fork_of_a_running_session_shares_what_that_had_not_yet_stated() {
    let mut parent = Counted::new("parent");
    parent.turn().side(50).exit().turn().subagent().side(700);
    let mut fork = parent.fork("fork");
    fork.turn().exit();
    parent.turn().side(20).exit();
    assert_eq!(billed(&home_with(&[&parent, &fork]), "pair"), parent.billed() + fork.billed());
}

#[test]
fn a_compaction_that_opens_a_resumed_session_is_not_billed_again_by_it_or_its_fork() {
    let mut parent = Counted::new("parent");
    parent.turn().side(50);
    let mut preserved = parent.main.last().clone();
    parent.exit().main.wait(1);
    let before_boundary = parent.main.time.to_string();
    parent.compact().exit().model_calls[1]["timestamp"] = json!(before_boundary);
    let mut fork = parent.fork("fork");
    preserved["sessionId"] = json!("fork");
    preserved["message"]["usage"] = json!({});
    fork.main.lines.push(preserved);
    fork.turn().side(30).exit();
    let records = home_with(&[&parent, &fork]).json("pair");
    assert_eq!(sum(&records, "billed_tokens") as u64, parent.billed() + fork.billed());
    assert_eq!(sum(having(&records, "source", "side"), "billed_tokens"), 80.0);
}

#[test]
fn history_from_before_the_count_began_hides_no_side_request() {
    let mut session = Counted::new("s");
    let before = session.turn().billed();
    session.count = Count::default();
    session.started = session.main.wait(1).time.as_millisecond();
    session.count.add(&json!({"cache_read_input_tokens": 40, "output_tokens": 7}));
    session.turn().exit();
    assert_eq!(billed(&home_with(&[&session]), "pair"), before + session.billed());
}

#[test]
fn totals_are_set_against_revised_counts_though_a_copy_has_only_the_first() {
    let mut parent = Counted::new("parent");
    let mut first = parent.turn().main.last().clone();
    first["uuid"] = json!("first");
    first["message"]["stop_reason"] = Value::Null;
    first["message"]["usage"] = json!({"input_tokens": 9000, "output_tokens": 1});
    parent.main.lines.insert(2, first);
    parent.side(700).exit();
    let mut fork = parent.fork("z-fork");
    fork.main.lines.remove(3);
    fork.turn().side(30).exit();
    let records = home_with(&[&parent, &fork]).json("pair");
    assert_eq!(sum(&records, "billed_tokens") as u64, parent.billed() + fork.billed());
    assert_eq!(sum(having(&records, "source", "side"), "billed_tokens"), 730.0);
}

#[test]
fn a_subagent_that_outlives_a_clear_is_no_side_request_of_the_next_session() {
    let mut old = Counted::new("old");
    old.subagent().side(50).exit();
    let mut new = Counted::at("new", old.main.time + jiff::SignedDuration::from_secs(5));
    old.work_on_in(&mut new);
    new.turn().side(30).exit();
    let records = home_with(&[&old, &new]).json("pair");
    assert_eq!(sum(&records, "billed_tokens") as u64, old.billed() + new.billed());
    assert_eq!(sum(having(&records, "source", "side"), "billed_tokens"), 80.0);
}

/// Takes a turn with a side request of 300 tokens in a new process, and returns its stream's lines.
fn streamed_turn(session: &mut Counted, states_gain: bool) -> Vec<Value> {
    let mut response = session.turn().side(300).main.last().clone();
    let usage = response["message"]["usage"].clone();
    response["message"]["usage"]["output_tokens"] = json!(1);
    let mut result = json!({
        "type": "result", "uuid": format!("result-{}", response["uuid"]), "usage": usage,
        "modelUsage": session.exit().count.json(),
    });
    if states_gain {
        let mut gain = Count { input: 300, ..Count::default() };
        gain.add(&usage);
        result["model_usage_since_last_result"] = gain.json();
    }
    let start = json!({"type": "system", "subtype": "init", "claude_code_version": "2.1.320"});
    let response =
        json!({"type": "assistant", "message": response["message"], "timestamp": response["timestamp"]});
    let mut lines = vec![start, response, result];
    lines.iter_mut().for_each(|line| line["session_id"] = json!(session.main.id));
    lines
}

#[test]
fn a_resumed_stream_does_not_bill_its_history_again() {
    for states_gain in [true, false] {
        let mut session = Counted::new("s");
        let first = streamed_turn(&mut session, states_gain);
        let history = session.billed();
        let second = streamed_turn(&mut session, states_gain);
        let home = home_with(&[&session]);
        home.write("logs/b.ndjson", ndjson(&first));
        home.write("logs/a.ndjson", ndjson(&second));
        assert_eq!(billed(&home, "pair logs"), session.billed());
        assert_eq!(billed(&home, "pair logs .claude"), session.billed());
        // Without the gain, nothing tells this turn's side request from the history.
        let untold = if states_gain { 0 } else { 300 };
        assert_eq!(billed(&home, "pair logs/a.ndjson"), session.billed() - history - untold);
    }
}

/// Each step is what happens and how large it is. Every session ends with an exit.
fn family(steps: &[(u8, u64)]) -> Vec<Counted> {
    let mut sessions = vec![Counted::new("s0")];
    sessions[0].turn();
    for &(what, size) in steps {
        let fork = format!("s{}", sessions.len());
        let now = sessions.iter().map(|session| session.main.time).max().unwrap();
        let at = size as usize % sessions.len();
        let session = &mut sessions[at];
        session.main.time = now;
        match what {
            0 => _ = session.turn(),
            1 => _ = session.side(size).turn(),
            2 => _ = session.turn().subagent(),
            3 => _ = session.turn().compact(),
            4 => _ = session.main.wait(size as i64 % 100),
            5 => _ = session.exit(),
            _ => {
                let mut fork = session.exit().fork(&fork);
                fork.turn();
                sessions.push(fork);
            }
        }
    }
    sessions.iter_mut().for_each(|session| _ = session.exit());
    sessions
}

/// What some records add up to.
#[derive(Default)]
struct Bill {
    tokens: u64,
    usd: i64,
    /// The id and tokens of each record of side requests.
    side: Vec<(String, u64)>,
}

fn bill(home: &Home, prices: &Prices, since: Option<&str>, until: Option<&str>) -> Bill {
    let options = Options {
        paths: vec![home.path(".claude")],
        since: since.map(Into::into),
        until: until.map(Into::into),
        quiet: true,
        ..Options::default()
    };
    let mut bill = Bill::default();
    let mut views = Views::default();
    weighbridge_pair::each_record(&options, prices, Job::default(), &mut |record| {
        views.add(record);
        let tokens = record.billed_tokens.unwrap_or(0);
        bill.tokens += tokens;
        bill.usd += record.usd.unwrap_or_default().0;
        if record.source.as_deref() == Some("side") {
            bill.side.push((record.id.as_deref().unwrap().into(), tokens));
        }
        Ok(())
    })
    .unwrap();
    views.assert_equal();
    bill
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_familys_records_sum_to_its_bill_in_any_two_periods_and_as_it_grows(
        steps in prop::collection::vec((0..7_u8, 0..5000_u64), 1..25), cut in 0..200_i64
    ) {
        let mut sessions = family(&steps);
        let prices = Prices::load(&PriceArgs::default()).unwrap();
        let home = home_with(&sessions.iter().collect::<Vec<_>>());
        let whole = bill(&home, &prices, None, None);
        prop_assert_eq!(whole.tokens, sessions.iter().map(Counted::billed).sum::<u64>());

        let cut = Session::new("clock").wait(cut).time.to_string();
        let before = bill(&home, &prices, None, Some(&cut));
        let after = bill(&home, &prices, Some(&cut), None);
        prop_assert_eq!((before.tokens + after.tokens, before.usd + after.usd), (whole.tokens, whole.usd));

        let last = sessions.last_mut().unwrap();
        prop_assert_eq!(bill(&home_with(&[last]), &prices, None, None).tokens, last.count.billed());

        last.main.wait(3000);
        last.turn().subagent().side(40).exit().save(&home);
        let grown = bill(&home, &prices, None, None);
        prop_assert!(whole.side.iter().all(|record| grown.side.contains(record)));
    }
}
