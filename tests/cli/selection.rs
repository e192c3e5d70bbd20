//! `--session` and `--project` read only the files that they need, and give the records of a whole run.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use weighbridge_ledger::{PriceArgs, Prices};
use weighbridge_pair::{Job, Options};

use crate::support::*;

/// A session that starts on the given day of September, in `/work/FOLDER`.
fn session_in(folder: &str, id: &str, day: u8) -> Session {
    let mut session = Session::at(id, format!("2026-09-{day:02}T10:00:00Z").parse().unwrap());
    session.envelope = json!({"cwd": format!("/work/{folder}")});
    session.lines[0]["cwd"] = session.envelope["cwd"].clone();
    session.reply();
    session
}

fn relabel(session: &mut Session, member: &str, value: impl Fn(usize) -> String) {
    for (number, line) in session.lines.iter_mut().enumerate() {
        line[member] = json!(value(number));
    }
}

/// A fork whose copies have its own session's id, and new line ids.
fn disguised_fork(parent: &Session, id: &str) -> Session {
    let mut fork = parent.fork(id);
    relabel(&mut fork, "sessionId", |_| id.into());
    relabel(&mut fork, "uuid", |number| format!("{id}-copy{number}"));
    fork
}

/// Adds a damaged file that is tied to no other, and asserts that `options` leave it unread
/// unless the run is strict.
#[track_caller]
fn assert_skips_a_stranger(home: &Home, options: &str) {
    home.write(".claude/projects/q/stranger.jsonl", session_in("far", "stranger", 1).text() + "oops\n");
    home.fails(&format!("pair --strict {options}"), 1, "stranger.jsonl");
    assert!(home.run("pair").err.contains("stranger.jsonl"));
    let ran = home.run(&format!("pair {options}"));
    assert!(!ran.out.is_empty() && !ran.err.contains("stranger.jsonl"), "{}", ran.err);
}

#[track_caller]
fn check(home: &Home, session: &str) {
    assert_skips_a_stranger(home, &format!("--session {session}"));
    home.assert_each_session_is_as_in_the_whole("pair");
}

#[test]
fn damage_is_reported_in_a_file_that_is_read_and_not_in_one_that_is_not() {
    let home = Home::with(&[&ordinary("a")]);
    assert_skips_a_stranger(&home, "--project shop");
    home.fails("pair --strict --project far", 1, "stranger.jsonl, line 3");
}

#[test]
fn a_session_is_found_in_the_middle_of_a_file_of_another_name_compressed_or_not() {
    let mut outer = session_in("shop", "outer", 1);
    outer.lines.extend(session_in("till", "inner", 20).lines);
    outer.prompt().reply();
    let home = Home::with(&[&outer, &session_in("till", "other", 5)]);
    for _ in 0..2 {
        check(&home, "inner");
        assert_eq!(having(&home.json("pair --project till"), "kind", "request").len(), 2);
        home.out("gzip -r .claude/projects/p");
    }
}

#[test]
fn a_fork_in_another_project_needs_its_parent_whatever_ids_and_dates_its_copies_have() {
    let parent = session_in("shop", "long-enough-to-be-random", 1);
    let mut fork = disguised_fork(&parent, "fork");
    relabel(&mut fork, "cwd", |_| "/work/till".into());
    relabel(&mut fork, "timestamp", |_| "2026-09-20T10:00:00Z".into());
    fork.wait(500).prompt().reply();
    let home = Home::with(&[&parent, &fork]);
    check(&home, "fork");
    assert_eq!(sum(&home.json("pair --project till"), "billed_tokens"), fork.billed as f64);
}

#[test]
fn a_parent_needs_the_fork_that_has_the_result_of_its_last_call() {
    let mut parent = session_in("shop", "parent", 1);
    parent.fetch(500);
    let fork = disguised_fork(&parent, "fork");
    parent.lines.pop();
    let home = Home::with(&[&parent, &fork, &session_in("shop", "other", 2)]);
    check(&home, "parent");
    assert!(the(&home.json("pair --session parent"), "kind", "call")["result"].is_string());
}

#[test]
fn a_fork_that_copied_only_a_summary_needs_the_original() {
    let mut parent = session_in("shop", "parent", 1);
    parent.compact();
    let mut fork = disguised_fork(&parent, "fork");
    fork.lines.drain(..3);
    fork.prompt().reply();
    let home = Home::with(&[&parent, &fork]);
    check(&home, "fork");
    assert!(having(&home.json("pair --session fork"), "kind", "summary").is_empty());
}

#[test]
fn a_fork_that_shares_no_line_needs_the_count_that_it_went_on_from() {
    let mut parent = Counted::new("parent");
    parent.turn().side(700).exit();
    let mut fork = parent.fork("fork");
    fork.main.lines.clear();
    fork.turn().side(30).exit();
    let home = Home::new();
    parent.save(&home);
    fork.save(&home);
    check(&home, "fork");
    assert_eq!(the(&home.json("pair --session fork"), "source", "side")["billed_tokens"], 30);
}

#[test]
fn a_project_has_its_subagents_wherever_they_worked() {
    let mut subagent = session_in("elsewhere", "sub", 1);
    relabel(&mut subagent, "sessionId", |_| "a".into());
    relabel(&mut subagent, "agentId", |_| "sub".into());
    let home = Home::with(&[&session_in("shop", "a", 1)]);
    home.write(".claude/projects/other/agent-sub.jsonl", subagent.text());
    check(&home, "a");
    assert_eq!(having(&home.json("pair --project shop"), "kind", "request").len(), 2);
}

#[test]
fn the_session_after_a_clear_needs_the_subagent_that_outlived_the_one_before() {
    let mut old = Counted::new("old");
    old.subagent().exit();
    let mut new = Counted::at("new", old.main.time + jiff::SignedDuration::from_secs(5));
    old.work_on_in(&mut new);
    new.turn().side(30).exit();
    let home = Home::new();
    old.save(&home);
    new.save(&home);
    check(&home, "new");
    assert_eq!(the(&home.json("pair --session new"), "source", "side")["billed_tokens"], 30);
}

#[test]
fn a_missing_subagent_is_sized_by_a_notice_in_another_session() {
    let id = "a0123456789abcdef";
    let mut caller = session_in("shop", "caller", 1);
    caller.call("Agent", json!({}), "started").last()["toolUseResult"] = json!({"agentId": id});
    caller.reply();
    let mut next = session_in("shop", "next", 2);
    let figures = "<usage><subagent_tokens>90000</subagent_tokens></usage>";
    next.user(json!(format!("<task-notification><task-id>{id}</task-id>{figures}")), 50).reply();
    let home = Home::with(&[&caller, &next]);
    check(&home, "caller");
    assert!(sum(&home.json("pair --session caller"), "missing_usd") > 0.5);
}

#[test]
fn sessions_behind_a_gateway_that_has_one_id_for_all_responses_need_each_other() {
    let mut sessions = [session_in("shop", "a", 1), session_in("till", "b", 20)];
    for session in &mut sessions {
        let reply = json!([{"type": "text", "text": session.id}]);
        session.last()["message"]["id"] = json!("msg_00000000000000000000000");
        session.last()["message"]["content"] = reply;
    }
    check(&Home::with(&[&sessions[0], &sessions[1]]), "b");
}

#[test]
fn a_stream_beside_files_may_be_a_copy_of_any_of_them() {
    let parent = session_in("shop", "parent", 1);
    let home = Home::with(&[&parent, &session_in("shop", "other", 2)]);
    home.write("fork.jsonl", disguised_fork(&parent, "fork").prompt().reply().text());
    home.assert_each_session_is_as_in_the_whole("cat fork.jsonl | pair .claude -");
}

#[test]
fn when_nothing_is_selected_the_message_tells_of_all_the_files() {
    let home = Home::with(&[&session_in("shop", "a", 1), &session_in("till", "b", 20)]);
    for options in ["--session nobody", "--session a --project till", "--session a --since 2026-09-10"] {
        home.fails(&format!("pair {options}"), 0, "nothing in the period matches --project or --session");
    }
    home.fails("pair --session a --since 2026-09-25", 0, "the latest data is from 2026-09-20");
}

/// Each step is what happens, and to which session.
fn history(steps: &[(u8, usize)]) -> Vec<Counted> {
    let mut sessions = vec![Counted::new("s0")];
    for &(what, which) in steps {
        let id = format!("s{}", sessions.len());
        let now = sessions.iter().map(|session| session.main.time).max().unwrap();
        let at = which % sessions.len();
        let session = &mut sessions[at];
        session.main.time = now;
        let mut new = Counted::at(&id, now + jiff::SignedDuration::from_secs(5));
        match what {
            0 => _ = session.side(which as u64).turn(),
            1 => _ = session.turn().subagent(),
            2 => _ = session.turn().compact(),
            3 => _ = session.exit().main.wait(which as i64),
            4 => session.main.envelope = json!({"cwd": format!("/work/folder{}", which % 3)}),
            5 => {
                _ = session
                    .main
                    .respond(json!([tool_use(&format!("toolu_{}", which % 2), "Bash", json!({}))]), 9)
            }
            6 => _ = session.main.user(json!([tool_result(&format!("toolu_{}", which % 2), "ok")]), 9),
            7 => new = session.exit().fork(&id),
            // A resume under a new id, whose copies keep the old one.
            8 => new.main = session.main.fork(&id),
            9 => new.main = disguised_fork(&session.main, &id),
            10 => session.subagent().exit().work_on_in(&mut new),
            _ => new.main = session_in(&format!("folder{}", which % 3), &id, 1 + which as u8 % 28),
        }
        if what >= 7 {
            new.turn().side(20).exit();
            sessions.push(new);
        }
    }
    sessions
}

/// One record, and what it can be selected by.
#[derive(Debug, PartialEq)]
struct Written {
    session: String,
    project: String,
    line: String,
}

fn records(options: &Options, prices: &Prices) -> Vec<Written> {
    let mut records = Vec::new();
    weighbridge_pair::each_record(options, prices, Job::default(), &mut |record| {
        let mut line = Vec::new();
        record.write_classified_line(&mut line);
        records.push(Written {
            session: record.session.as_deref().unwrap().into(),
            project: record.project.as_deref().unwrap().into(),
            line: String::from_utf8(line).unwrap(),
        });
        Ok(())
    })
    .unwrap();
    records
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 120, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_session_or_project_has_the_records_that_it_has_in_a_whole_run(
        steps in prop::collection::vec((0..14_u8, 0..100_usize), 1..25), deleted in 0..12_usize
    ) {
        let home = Home::new();
        let mut sessions = history(&steps);
        sessions.retain(|session| session.main.id != format!("s{deleted}") || steps.len() < 10);
        sessions.iter().for_each(|session| session.save(&home));
        let prices = Prices::load(&PriceArgs::default()).unwrap();
        let all = Options { paths: vec![home.path("")], quiet: true, ..Options::default() };
        let whole = records(&all, &prices);
        let by_session = sessions.iter().map(|it| Options { session: vec![it.main.id.clone()], ..all.clone() });
        let by_project = ["shop", "folder0", "folder1"].map(|it| Options { project: vec![it.into()], ..all.clone() });
        for options in by_session.chain(by_project) {
            let expected: Vec<_> = whole.iter().filter(|it| options.selects(&it.project, &it.session)).collect();
            let selected = records(&options, &prices);
            prop_assert_eq!(selected.iter().collect::<Vec<_>>(), expected);
        }
    }
}
