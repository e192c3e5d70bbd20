//! What is given twice counts once or is refused, and saved rows say what their records would.

use crate::support::*;

/// One session with a call at each of eight times, twelve hours apart.
fn home() -> Home {
    let mut session = Session::new("long");
    for _ in 0..8 {
        session.prompt().bash("ls", &words(200)).reply().wait(12);
    }
    Home::with(&[&session])
}

fn total(files: &str) -> String {
    format!("aggregate {files} --by label -f tsv | cut -f2-5")
}

const PERIODS: &str = "save() { pair $2 > $1; aggregate $1 --by kind,tool -f json --label me > $1.rows; }
    save all; save head '--until 2026-09-03T05:00:00Z'; save tail '--since 2026-09-03T05:00:00Z'
    save wide '--since 2026-09-02T05:00:00Z'";

#[test]
fn periods_that_meet_add_up_however_often_each_is_given() {
    let home = home();
    home.out(PERIODS);
    for files in ["head tail", "head head tail", "head tail tail", "head.rows tail.rows head.rows"] {
        home.same(&total("all"), &total(files));
    }
}

#[test]
fn records_of_a_period_and_of_its_later_part_count_once() {
    let home = home();
    home.out(PERIODS);
    for files in ["all tail", "tail all tail", "all head"] {
        home.same(&total("all"), &total(files));
    }
    home.same(&total("wide"), &total("wide tail"));
}

#[test]
fn a_period_that_ends_within_a_response_counts_once_beside_a_longer_one() {
    let mut session = Session::new("cut");
    session.prompt().reply();
    let mut late_block = session.last().clone();
    late_block["uuid"] = json!("late");
    late_block["timestamp"] = json!("2026-09-05T00:00:00Z");
    late_block["message"]["content"] = json!([{"type": "text", "text": words(20)}]);
    session.lines.push(late_block);
    let home = Home::with(&[&session]);
    home.out("pair > all; pair --until 2026-09-04 > head; grep -q earlier head");
    home.same(&total("all"), &total("all head"));
}

#[test]
fn an_overlap_that_cannot_be_counted_once_is_named() {
    let home = home();
    home.out(PERIODS);
    home.fails("aggregate head wide", 1, "bill session long twice from 2026-09-02");
    home.fails("aggregate head.rows wide.rows", 1, "rows of `me` overlap");
    home.fails("aggregate all --by day -f json | aggregate - all", 1, "rows and records overlap");
}

#[test]
fn rows_that_look_alike_add_if_their_records_differ() {
    let home = Home::with(&[&ordinary("a"), &ordinary("b")]);
    for label in ["", "--label me"] {
        home.out(&format!(
            "for s in a b; do weighbridge --session $s --by tool -f json {label}; done > rows"
        ));
        home.same(&format!("pair | {}", total("")), &total("rows"));
    }
}

#[test]
fn rows_without_marks_count_once_if_a_whole_run_comes_twice() {
    let rows = "$ROOT/tests/cli/saved/v1-rows.ndjson";
    Home::new().same(&total(rows), &total(&format!("{rows} {rows}")));
}

#[test]
fn warnings_and_verdicts_hold_under_any_grouping_and_on_rows() {
    let home = Home::new();
    let call = json!({"v": 1, "id": "a", "tool": "shell", "chars": 9, "billed_tokens": 10, "verdict": "pass", "reason": "other-agent"});
    let unlogged = json!({"v": 1, "id": "b", "kind": "unlogged", "billed_tokens": 90});
    home.write("records", ndjson(&[call, unlogged]));
    let on_rows = "aggregate records --by tool -f json | aggregate";
    for script in ["aggregate records --by tool", on_rows] {
        assert!(home.prose(script).contains("90.00% of billed tokens are unlogged"), "{script}");
    }
    assert!(home.prose(on_rows).contains("hooks only Claude Code"));
}

#[test]
fn a_server_is_never_shown_without_its_standing_cost() {
    let home = Home::new();
    let call = json!({"v": 1, "id": "a", "tool": "mcp__jira__get", "lines": 1, "usd": 1});
    let definition = json!({"v": 1, "id": "b", "kind": "baseline", "server": "jira", "usd": 2});
    home.write("records", ndjson(&[call, definition]));
    home.fails("aggregate records --by tool -f json | aggregate --by server", 1, "saved without `server`");
    let servers = home.json("aggregate records -f json | aggregate --by server -f json");
    assert_eq!(the(&servers, "server", "jira")["usd"], 3);
    assert_eq!(the(&home.json("aggregate records --table top -f json"), "what", "server")["usd"], 3);
}
