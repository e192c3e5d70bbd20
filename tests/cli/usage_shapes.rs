//! Usage that is not one count for one response: fallbacks, revisions, advisors and calls that ran twice.

use crate::support::*;

fn counts(input: u64, output: u64) -> Value {
    json!({"input_tokens": input, "output_tokens": output})
}

fn pass(kind: &str, model: &str, input: u64, output: u64) -> Value {
    json!({"type": kind, "model": model, "input_tokens": input, "output_tokens": output})
}

fn with_passes(input: u64, output: u64, passes: &[Value]) -> Value {
    json!({"input_tokens": input, "output_tokens": output, "iterations": passes})
}

/// Adds a line of the one response that these tests have.
fn say(session: &mut Session, block: Value, usage: Value, stop_reason: Option<&str>) {
    let message = json!({
        "id": "msg_1", "model": session.model, "content": [block], "usage": usage, "stop_reason": stop_reason,
    });
    session.line(json!({"type": "assistant", "message": message}));
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// The records of a session that is written twice in its own file, and once more in a fork's.
fn with_replays(session: &Session) -> Vec<Value> {
    let home = Home::with(&[&session.fork("z")]);
    home.write(".claude/projects/p/a.jsonl", session.text().repeat(2));
    let records = home.json("pair");
    assert_one_bill(&records);
    records
}

#[test]
fn a_declined_pass_is_billed_only_if_it_produced_output() {
    for (declined_output, billed) in [(0, 1040.0), (7, 2047.0)] {
        let mut session = Session::new("a");
        let declined = pass("message", "claude-sonnet-4-6", 1000, declined_output);
        let served = pass("fallback_message", session.model, 1000, 40);
        say(&mut session, text("done"), with_passes(1000, 40, &[declined, served]), Some("end_turn"));
        assert_eq!(sum(&with_replays(&session), "billed_tokens"), billed);
    }
}

#[test]
fn a_lone_pass_counts_once_whatever_its_type() {
    let cases = [
        (with_passes(1000, 40, &[pass("message", "", 1000, 40)]), 1040.0),
        (with_passes(1000, 40, &[pass("fallback_message", "", 1000, 40)]), 1040.0),
        (with_passes(0, 0, &[pass("message", "", 1000, 40)]), 1040.0),
        (with_passes(1000, 40, &[pass("advisor_message", "", 500, 5)]), 1545.0),
    ];
    for (usage, billed) in cases {
        let mut session = Session::new("a");
        say(&mut session, text("done"), usage, Some("end_turn"));
        assert_eq!(sum(&with_replays(&session), "billed_tokens"), billed);
    }
}

#[test]
fn revised_counts_are_one_request_whichever_lines_a_copy_has() {
    let mut session = Session::new("a");
    say(&mut session, text("first"), counts(9000, 1), None);
    let revised = json!({"input_tokens": 1000, "cache_read_input_tokens": 8000, "output_tokens": 60});
    say(&mut session, text("second"), revised, Some("end_turn"));
    assert_eq!(sum(&with_replays(&session), "billed_tokens"), 9060.0);
    for dropped in [1, 2] {
        for id in ["0", "z"] {
            let mut copy = session.fork(id);
            copy.lines.remove(dropped);
            assert_eq!(sum(&Home::with(&[&session, &copy]).json("pair"), "billed_tokens"), 9060.0);
        }
    }
}

#[test]
fn responses_that_share_an_id_across_a_prompt_are_two_requests() {
    let mut session = Session::new("a");
    say(&mut session, text("first"), counts(1000, 10), None);
    session.prompt();
    say(&mut session, text("second"), counts(2000, 10), None);
    assert_eq!(sum(&with_replays(&session), "billed_tokens"), 3020.0);
}

#[test]
fn each_advisors_pass_is_charged_on_its_own_call() {
    let mut session = Session::new("a");
    for id in ["srvtoolu_1", "srvtoolu_2"] {
        let call = json!({"type": "server_tool_use", "id": id, "name": "advisor", "input": {}});
        say(&mut session, call, counts(1000, 1), None);
    }
    let own = pass("message", "", 1000, 10);
    let advice = |input| pass("advisor_message", "claude-sonnet-4-6", input, 0);
    let passes = [own.clone(), advice(100_000), own.clone(), advice(150_000), own];
    say(&mut session, text("done"), with_passes(3000, 30, &passes), Some("end_turn"));
    let records = with_replays(&session);
    assert_eq!(sum(&records, "billed_tokens"), 253_030.0);
    let mut costs: Vec<f64> =
        having(&records, "tool", "advisor").iter().map(|call| sum([*call], "usd")).collect();
    costs.sort_by(f64::total_cmp);
    near(costs[0], 0.30, 0.01);
    near(costs[1], 0.45, 0.01);
}

#[test]
fn a_call_that_ran_twice_has_two_records_and_one_written_twice_has_one() {
    const ID: &str = "toolu_000000000000000000000042";
    for (second_result, calls) in [("two", 2), ("one", 1)] {
        let mut session = Session::new("a");
        for _ in 0..2 {
            say(
                &mut session,
                tool_use(ID, "Bash", json!({"command": "date"})),
                counts(1000, 20),
                Some("tool_use"),
            );
        }
        session
            .user(json!([tool_result(ID, "one")]), 5)
            .user(json!([tool_result(ID, second_result)]), 5)
            .reply();
        let records = with_replays(&session);
        assert_eq!(having(&records, "tool", "Bash").len(), calls);
        assert_eq!(the(&records, "id", ID)["result"], "one");
    }
}

#[test]
fn a_search_fee_is_paid_once_for_a_response_of_several_lines() {
    let mut session = Session::new("a");
    let usage =
        json!({"input_tokens": 2000, "output_tokens": 0, "server_tool_use": {"web_search_requests": 3}});
    say(&mut session, text("first"), usage.clone(), None);
    say(&mut session, text("second"), usage, Some("end_turn"));
    near(sum(&with_replays(&session), "usd"), 0.04, 1e-9);
}
