//! Which lines are content, how calls meet their results, and what counts once.

use crate::support::*;

fn records(sessions: &[&Session]) -> Vec<Value> {
    Home::with(sessions).json("pair")
}

fn totals(records: &[Value]) -> [f64; 3] {
    [having(records, "kind", "call").len() as f64, sum(records, "chars"), sum(records, "billed_tokens")]
}

#[test]
fn a_result_may_come_late_early_or_never() {
    let mut session = Session::new("s");
    let call = |id| json!([tool_use(id, "Bash", json!({}))]);
    session.respond(call("toolu_late"), 50).prompt().reply().user(json!([tool_result("toolu_late", "1")]), 5);
    session.user(json!([tool_result("toolu_early", "22")]), 5).respond(call("toolu_early"), 50);
    session.user(json!([tool_result("toolu_far", "333")]), 5).reply().prompt().respond(call("toolu_far"), 50);
    session
        .respond(call("toolu_compacted"), 50)
        .compact()
        .user(json!([tool_result("toolu_compacted", "4444")]), 5);
    session.respond(call("toolu_never"), 50).user(json!([tool_result("toolu_orphan", "55555")]), 5).reply();
    let records = records(&[&session]);
    for (id, result) in [("late", "1"), ("early", "22"), ("far", "333"), ("compacted", "4444")] {
        assert_eq!(the(&records, "id", format!("toolu_{id}"))["result"], result);
    }
    assert_eq!(the(&records, "id", "toolu_never").get("result"), Some(&Value::Null));
    assert_eq!(the(&records, "text", "55555")["kind"], "injected");
    assert_eq!(sum(&records, "billed_tokens"), session.billed as f64);
}

#[test]
fn characters_are_scalar_values_plus_base64_plus_compact_input() {
    let image = json!({"type": "image", "source": {"type": "base64", "data": "AAAABBBB"}});
    let result = json!([{"type": "text", "text": "é😀"}, image, {"type": "tool_reference"}, {"type": "text", "text": "x\n"}]);
    let mut session = Session::new("s");
    session.call_of("Look", json!({"a": "é"}), result, 100);
    let home = Home::new();
    home.write("spaced.jsonl", session.text().replace("\":", "\": ").replace('é', "\\u00e9"));
    let records = home.json("pair spaced.jsonl | classify");
    let call = the(&records, "kind", "call");
    assert_eq!(call["result"], "é😀\nx\n");
    assert_eq!(["result_chars", "chars", "images", "lines"].map(|field| &call[field]), [13, 22, 1, 2]);
}

#[test]
fn only_the_top_level_type_makes_a_line_context() {
    let clean = ordinary("s");
    let mut noisy = clean.clone();
    let other = ordinary("other");
    for line in &other.lines {
        noisy.line(json!({"type": "progress", "data": {"message": line}}));
        noisy.line(json!({"type": "api-request-blob", "message": line["message"]}));
    }
    noisy.line(json!({"type": "attachment", "attachment": {"type": "hook_success", "content": "", "stdout": "unsent"}}));
    noisy.line(json!({"type": "attachment", "attachment": {"type": "new_thing", "content": "unknown"}}));
    noisy.user(json!([{"type": "hologram", "text": "unknown"}]), 0);
    assert_eq!(records(&[&noisy]), records(&[&clean]));
}

#[test]
fn each_other_kind_of_content_is_a_record() {
    let mut session = Session::new("s");
    session.user(json!("meta"), 2).last()["isMeta"] = json!(true);
    session.line(json!({"type": "attachment", "attachment": {"type": "skill_listing", "content": "skills"}}));
    session.line(
        json!({"type": "attachment", "attachment": {"type": "new"}, "rendered": [{"content": "exact"}]}),
    );
    session.respond(
        json!([{"type": "thinking", "thinking": "hm", "signature": "xyz"}, {"type": "text", "text": "hi"}]),
        9,
    );
    let records = records(&[session.compact()]);
    for (text, kind) in [
        ("meta", "injected"),
        ("skills", "injected"),
        ("exact", "injected"),
        ("hm", "thinking"),
        ("hi", "reply"),
    ] {
        assert_eq!(the(&records, "text", text)["kind"], kind);
    }
    assert_eq!(the(&records, "kind", "summary")["chars"], words(200).len());
}

#[test]
fn a_fork_counts_once_whatever_ids_its_copy_gets() {
    let parent = ordinary("parent");
    let alone = totals(&records(&[&parent]));
    let rewrites: [fn(&mut Value); 3] = [
        |_| {},
        |line| {
            line["sessionId"] = json!("a-fork");
            line["cwd"] = json!("/elsewhere");
        },
        |line| {
            line["forkedFrom"] = json!({"sessionId": "parent", "messageUuid": line["uuid"]});
            line["sessionId"] = json!("a-fork");
            line["uuid"] = json!(format!("new{}", line["uuid"]));
        },
    ];
    for rewrite in rewrites {
        let mut fork = parent.fork("a-fork");
        fork.lines.iter_mut().for_each(rewrite);
        fork.prompt().reply();
        let records = records(&[&parent, &fork]);
        assert_eq!(
            totals(&records),
            [
                alone[0],
                alone[1] + (words(PROMPT) + &words(OUTPUT)).len() as f64,
                alone[2] + fork.billed as f64
            ]
        );
        assert_eq!(sum(having(&records, "session", "parent"), "billed_tokens"), parent.billed as f64);
        assert_eq!(the(&records, "kind", "earlier")["session"], "a-fork");
    }
}

#[test]
fn history_written_again_in_one_file_counts_once() {
    let clean = ordinary("s");
    let mut twice = clean.clone();
    twice.lines.extend(clean.lines.clone());
    assert_eq!(records(&[&twice]), records(&[&clean]));
}

#[test]
fn a_result_that_only_a_fork_has_reaches_its_call() {
    let mut parent = Session::new("parent");
    parent.respond(json!([tool_use("toolu_1", "Bash", json!({}))]), 50);
    let mut fork = parent.fork("fork");
    fork.user(json!([tool_result("toolu_1", "done")]), 10).reply();
    let records = records(&[&parent, &fork]);
    assert_eq!(the(&records, "kind", "call")["result"], "done");
    assert_eq!(sum(&records, "billed_tokens"), (parent.billed + fork.billed) as f64);
}

#[test]
fn a_provider_may_reuse_call_and_message_ids() {
    let mut session = Session::new("s");
    for result in ["first", "second", "second"] {
        session.respond(json!([tool_use("search:0", "Grep", json!({}))]), 50).last()["message"]["id"] =
            json!("same");
        session.user(json!([tool_result("search:0", result)]), 10);
    }
    let records = records(&[&session, &session.fork("copy")]);
    let calls = having(&records, "kind", "call");
    assert_eq!(calls.iter().map(|call| &call["result"]).collect::<Vec<_>>(), ["first", "second", "second"]);
    assert!(calls.iter().all(|call| having(&records, "id", call["id"].clone()).len() == 1));
    assert_eq!(sum(&records, "billed_tokens"), session.billed as f64);
}

#[test]
fn a_response_over_several_lines_has_one_usage_with_the_largest_output() {
    let mut session = Session::new("s");
    let mut early = session.reply().last().clone();
    early["uuid"] = json!("early");
    early["message"]["stop_reason"] = Value::Null;
    early["message"]["usage"]["output_tokens"] = json!(1);
    early["message"]["content"][0]["text"] = json!("first");
    session.lines.insert(1, early);
    let records = records(&[&session]);
    assert_eq!(
        (having(&records, "kind", "reply").len(), sum(&records, "billed_tokens")),
        (2, session.billed as f64)
    );
}

#[test]
fn subagents_are_windows_of_their_own_in_either_form() {
    let mut main = ordinary("s");
    let mut helpers = [ordinary("one"), ordinary("two"), ordinary("filed")];
    for line in helpers.iter_mut().flat_map(|helper| &mut helper.lines) {
        line["sessionId"] = json!("s");
        line["isSidechain"] = json!(true);
        line["cwd"] = json!("/work/shop/src");
    }
    let interleaved =
        helpers[0].lines.iter().zip(&helpers[1].lines).flat_map(|(a, b)| [a.clone(), b.clone()]);
    main.lines.splice(2..2, interleaved);
    let home = Home::with(&[&main]);
    home.write(".claude/projects/p/s/subagents/deep/agent-a1.jsonl", helpers[2].text());
    home.write(".claude/projects/p/s/subagents/deep/agent-a1.meta.json", r#"{"agentType":"Explore"}"#);
    home.write(".claude/projects/p/s/tool-results/saved.jsonl", ordinary("unsent").text());
    let rows = home.json("weighbridge --by project,subagent,subagent_type -f json");
    assert_eq!(the(&rows, "subagent_type", "Explore")["subagent"], "a1");
    assert!(
        rows.len() == 4
            && rows.iter().all(|row| row["billed_tokens"] == main.billed && row["project"] == "/work/shop")
    );
}

#[test]
fn periods_go_by_each_lines_time_in_the_chosen_zone() {
    let mut session = Session::at("s", "2026-09-01T23:30:00Z".parse().unwrap());
    session.fetch(50).wait(1).fetch(50).wait(24).fetch(50);
    let home = Home::with(&[&session]);
    let calls = |options| having(&home.json(&format!("pair {options}")), "kind", "call").len();
    assert_eq!(calls("--since 2026-09-02"), 2);
    assert_eq!(calls("--since 2026-09-02 --tz +02:00"), 3);
    assert_eq!(calls("--until 2026-09-02 --tz -05:00"), 2);
    assert_eq!(calls("--since 2026-09 --until 2026-09-02T02:00:00+02:00"), 1);
    assert_eq!(home.json("pair --tz +02:00")[0]["day"], "2026-09-02");
    home.fails("pair --since 2026-09-02 --until 2026-09-02", 2, "give the day after");
}

#[test]
fn a_files_own_date_neither_hides_nor_adds_lines() {
    let mut recent = Session::at("recent", jiff::Timestamp::now() - jiff::SignedDuration::from_hours(48));
    let home = Home::with(&[
        recent.fetch(50),
        Session::at("old", "2020-01-01T00:00:00Z".parse().unwrap()).fetch(50),
    ]);
    home.same("pair --since 7d", "touch -t 202001020000 .claude/projects/p/*; pair --since 7d");
    assert_each(home.json("pair --since 7d"), |record| record["session"] == "recent");
}

#[test]
fn a_log_without_dates_is_named_on_stderr_and_in_the_report() {
    let mut session = ordinary("s");
    let home = Home::with(&[&session]);
    assert!(!home.prose("weighbridge --since 2026-01 2>&1").contains("no dates"));
    session.lines.iter_mut().for_each(|line| line["timestamp"] = Value::Null);
    home.write("log.jsonl", session.text());
    home.fails("pair log.jsonl --until 2020-01", 0, "no dates in 1 log");
    assert_each(home.json("pair - <log.jsonl"), |record| record["undated"] == true);
    for script in ["weighbridge log.jsonl", "pair log.jsonl | aggregate --by day -f json | aggregate"] {
        assert!(home.prose(script).contains("Some logs have no dates"), "{script}");
    }
}

#[test]
fn project_and_session_narrow_the_run() {
    let mut other = ordinary("0123456789");
    other.lines.iter_mut().for_each(|line| line["cwd"] = json!("/work/workshop"));
    let home = Home::with(&[&ordinary("a"), &other]);
    home.same("pair --project shop", "pair .claude/projects/p/a.jsonl");
    home.same("pair --project /work/workshop/", "pair --session 01234567");
    home.fails("pair --project typo", 0, "nothing in the period matches");
}

#[test]
fn edits_and_repeats_are_seen_only_within_the_window() {
    let mut session = Session::new("s");
    session.read("/work/shop/a", 5).read("/work/shop/b", 6).bash("cat a", "text").read("/work/shop/b", 6);
    session.call("Edit", json!({"file_path": "/work/shop/a"}), "ok").compact();
    session.read("/work/shop/b", 6).call("Write", json!({"file_path": "/work/shop/c"}), "done");
    let records = records(&[&session]);
    let flags =
        |field| having(&records, "kind", "call").iter().map(|call| call[field] == true).collect::<Vec<_>>();
    assert_eq!(flags("edited_later"), [true, false, true, false, false, false, false]);
    assert_eq!(flags("repeat"), [false, false, false, true, false, false, false]);
}

#[test]
fn a_stream_of_a_session_and_its_fork_equals_their_files() {
    let parent = ordinary("parent");
    let mut fork = parent.fork("the-fork");
    fork.lines.iter_mut().for_each(|line| line["sessionId"] = json!("the-fork"));
    let home = Home::with(&[&parent, fork.prompt().reply()]);
    home.same("weighbridge", "cat .claude/projects/p/* | weighbridge -");
}

#[test]
fn a_last_line_with_only_the_output_count_completes_its_response() {
    let mut session = Session::new("s");
    let mut last = session.reply().last().clone();
    last["uuid"] = json!("last");
    last["message"]["content"] = json!([]);
    last["message"]["usage"] = json!({"output_tokens": 700});
    session.lines.push(last);
    assert_eq!(sum(&records(&[&session]), "billed_tokens"), (BASELINE + PROMPT + 700) as f64);
}

#[test]
fn sessions_whose_gateway_numbers_its_calls_keep_their_own_results() {
    let sessions = ["first", "second"].map(|name| {
        let mut session = Session::new(name);
        session.respond(json!([tool_use("toolu_1", "Bash", json!({"command": "ls"}))]), OUTPUT);
        session.user(json!([tool_result("toolu_1", name)]), 10).reply();
        session
    });
    let records = Home::with(&[&sessions[0], &sessions[1]]).json("pair");
    let calls = having(&records, "kind", "call");
    assert_eq!(calls.iter().map(|call| &call["result"]).collect::<Vec<_>>(), ["first", "second"]);
    assert_ne!(calls[0]["id"], calls[1]["id"]);
}
