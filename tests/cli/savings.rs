//! Verdicts in replay, and what each scenario saves.

use crate::support::*;

fn calls(session: &Session, options: &str) -> Vec<Value> {
    let records = Home::with(&[session]).json(&format!("pair | classify --drop-text | {options}"));
    having(&records, "kind", "call").into_iter().cloned().collect()
}

fn verdicts(session: &Session) -> Vec<String> {
    calls(session, "intercept").iter().map(|call| call["verdict"].as_str().unwrap().into()).collect()
}

/// What Bash shows for a file of this many lines.
fn printed(lines: usize) -> String {
    vec!["x"; lines].join("\n")
}

#[test]
fn a_read_is_judged_by_the_files_newlines() {
    let mut session = Session::new("s");
    let whole = |path| json!({"file_path": path});
    session.read("/edge", 350).read("/big", 351).call(
        "Read",
        json!({"file_path": "/big", "limit": 2000}),
        &numbered(351),
    );
    session.call("Read", whole("/stated"), "1\tx").last()["toolUseResult"] =
        json!({"file": {"totalLines": 352}});
    session.call(
        "Read",
        whole("/paged"),
        "<system-reminder>[Truncated: PARTIAL view — showing lines 1-1 of 900 total]</system-reminder>\n1\tx",
    );
    session.call(
        "Read",
        whole("/arrows"),
        &(numbered(400).replace('\t', "→") + "\n\n<system-reminder>\nNote\n</system-reminder>\n"),
    );
    session.call("Read", whole("/big"), "File unchanged since last read.");
    session
        .call("Read", whole("/huge"), "File content (90000 tokens) exceeds maximum allowed tokens")
        .failed();
    session.call("Read", whole("/gone"), "File does not exist.").failed();
    assert_eq!(
        verdicts(&session),
        ["pass", "block", "pass", "block", "block", "block", "block", "unknown", "pass"]
    );
}

#[test]
fn a_command_is_judged_with_the_hooks_quirks_and_only_by_what_is_shown() {
    for (command, lines, verdict) in [
        ("cat big", 400, "block"),
        ("cat -n 'big'", 400, "block"),
        ("cat edge", 350, "pass"),
        ("cat maybe-unterminated", 351, "unknown"),
        ("cat one two", 400, "unknown"),
        ("cat one && ls", 300, "pass"),
        ("head -5 file", 5, "unknown"),
        ("head -5 file", 3, "pass"),
        ("head -500 big", 500, "block"),
        ("head -n 500 big", 500, "pass"),
        ("cat big; ls", 400, "pass"),
        ("cat \"my big\"", 400, "pass"),
        ("cat $PWD/big", 400, "pass"),
        ("cat big 2>/dev/null", 400, "pass"),
        ("cat big || true", 400, "pass"),
        ("cd . && cat big", 400, "pass"),
        ("ls\ncat big", 400, "pass"),
    ] {
        assert_eq!(verdicts(Session::new("s").bash(command, &printed(lines))), [verdict], "{command}");
    }
    let reminded = printed(349) + "\n\n<system-reminder>\nNote\n</system-reminder>";
    assert_eq!(verdicts(Session::new("s").bash("cat edge", &reminded)), ["pass"]);
    let cut = printed(100) + "\n\n... [900 lines truncated] ...";
    assert_eq!(verdicts(Session::new("s").bash("cat big", &cut)), ["block"]);
}

#[test]
fn an_earlier_read_tells_the_length_until_something_could_change_it() {
    let mut session = Session::new("s");
    session
        .read("/work/shop/big", 400)
        .bash("head -5 big", &printed(5))
        .bash("make", "")
        .bash("head -5 big", &printed(5));
    assert_eq!(verdicts(&session), ["block", "block", "pass", "unknown"]);
}

#[test]
fn the_threshold_comes_from_the_flag_or_shunts_variable() {
    for (options, eligible) in [
        ("SHUNT_MIN_LINES=5 intercept", true),
        ("SHUNT_MIN_LINES=+5 intercept", false),
        ("SHUNT_MIN_LINES=5 intercept --min-lines 10", false),
    ] {
        assert_eq!(calls(Session::new("s").read("/f", 10), options)[0]["eligible"], eligible, "{options}");
    }
}

/// The session that docs/savings.md works through.
fn worked(edited: bool) -> Session {
    let mut session = Session::new("s");
    session.fresh = 20_000;
    session.call_of("Read", json!({"file_path": "/big.rs"}), numbered(1000), 10_000);
    session.call("Edit", json!({"file_path": if edited { "/big.rs" } else { "/other.rs" }}), "ok");
    (0..10).for_each(|_| _ = session.reply().prompt());
    session
}

#[test]
fn the_worked_session_nets_what_the_docs_derive() {
    for (edited, net, verdict) in
        [(false, 0.07075, "shunt is not worth the trouble"), (true, -0.0305, "shunt is not worth it")]
    {
        let home = Home::with(&[&worked(edited)]);
        let rows = home.json("weighbridge --table savings -f json");
        let shunt = the(&rows, "scenario", "shunt");
        for (field, usd) in [
            ("usd", 0.1125),
            ("saved_usd", 0.10125),
            ("requests_usd", 0.025),
            ("worker_usd", 0.0055),
            ("net_usd", net),
        ] {
            near(shunt[field].clone(), usd, 1e-9);
        }
        let report = home.prose("weighbridge --table all");
        assert!(
            report.starts_with(&format!("Granting it a 90% cut, {verdict}"))
                && report.contains("10 s to 30 s of waiting"),
            "{report}"
        );
    }
    let rows = Home::with(&[&worked(false)]).json("weighbridge --table savings -f json");
    near(the(&rows, "scenario", "shunt")["net_low_usd"].clone(), 0.05975, 1e-9);
    near(the(&rows, "scenario", "shunt")["net_high_usd"].clone(), 0.07625, 1e-9);
}

#[test]
fn the_sweep_equals_a_run_at_each_threshold_and_marks_the_best() {
    let home = Home::with(&[&worked(false), Session::new("small").read("/small", 60).reply()]);
    let sweep = home.json("weighbridge --table sweep -f json");
    for row in &sweep {
        let run = home.json(&format!("weighbridge --table savings -f json --min-lines {}", row["min_lines"]));
        assert_eq!(the(&run, "scenario", "shunt")["net_usd"], row["net_usd"]);
    }
    assert_eq!(the(&sweep, "best", true)["min_lines"], 750);
}

#[test]
fn reads_blocked_in_one_turn_share_its_extra_requests() {
    let read = |id| tool_use(id, "Read", json!({"file_path": id}));
    let results = json!([tool_result("toolu_a", numbered(400)), tool_result("toolu_b", numbered(500))]);
    let calls = calls(
        Session::new("s").respond(json!([read("toolu_a"), read("toolu_b")]), 150).user(results, 8000).reply(),
        "intercept",
    );
    assert_eq!(calls[0]["savings"]["shunt"]["requests_usd"], 0);
    near(
        calls[1]["savings"]["shunt"]["requests_usd"].clone(),
        2.0 * calls[1]["turn_usd"].as_f64().unwrap(),
        1e-12,
    );
}

#[test]
fn blocks_that_really_happened_are_counted_and_not_saved_again() {
    let mut session = Session::new("s");
    session
        .call(
            "Read",
            json!({"file_path": "/f"}),
            "PreToolUse:Read hook error: File is 900 lines (threshold: 350).",
        )
        .failed()
        .reply();
    let call = &calls(&session, "intercept")[0];
    assert_eq!(
        (&call["reason"], &call["file_lines"], call.get("savings")),
        (&json!("already-blocked"), &json!(900), None)
    );
    assert!(Home::with(&[&session]).prose("weighbridge --table all").contains("already blocked 1 call"));
}

#[test]
fn rtk_takes_each_commands_rate_once_and_leaves_some_alone() {
    let cases = [
        ("git log", 220),
        ("git diff | cat", 150),
        ("grep -rn a . | head -5", 100),
        ("npx jest 2>&1", 450),
        ("npx prisma", 150),
        ("npm run dev", 20),
    ];
    let alone = [
        "sed -n 1p f",
        "npm test",
        "ls > out",
        "rtk git status",
        "cat f",
        "git log | sort | head",
        "ls $(pwd)",
        "grep a <<END\na\nEND",
        "gh pr view --json title",
    ]
    .map(|command| (command, 0));
    for (command, saved) in cases.into_iter().chain(alone) {
        let call = &calls(Session::new("s").bash(command, &"x".repeat(1000)), "intercept")[0];
        assert_eq!(call["savings"]["rtk"]["saved_chars"].as_u64().unwrap_or(0), saved, "{command}");
    }
}

#[test]
fn caps_screenshots_and_repeats_save_their_part_of_the_result() {
    let image = json!([{"type": "image", "source": {"type": "base64", "data": "iVBORw0KGgoAAAANSUhEUgAAB4AAAAQ4CAIAAAAA"}}]);
    let mut session = Session::new("s");
    session.bash("make", &printed(200)).call_of(
        "mcp__playwright__browser_take_screenshot",
        json!({}),
        image,
        1600,
    );
    let calls = calls(session.read("/f", 30).read("/f", 30).reply(), "intercept --screenshot-tokens 400");
    for (call, scenario, part) in
        [(0, "cap-output", 0.75), (1, "screenshots", 0.75), (3, "repeat-reads", 1.0)]
    {
        near(
            calls[call]["savings"][scenario]["saved_usd"].clone(),
            part * calls[call]["result_usd"].as_f64().unwrap(),
            1e-9,
        );
    }
    assert_eq!(calls[2].get("savings"), None);
}

#[test]
fn a_users_rules_join_the_table() {
    let home = Home::with(&[&ordinary("s")]);
    let rules = "[[rule]]\r\nname = 'mine'\r\nrate = 0.5\r\n[rule.when]\r\ntool = ['Bash']\r\nresult = { pattern = '^M ' }\r\nlines = { at_least = 80 }\r\n\
                 [[rule]]\r\nname = 'typo'\r\nwhen = { toool = 'Bash' }\r\ncap = 1\r\n";
    home.write("rules.toml", format!("\u{feff}{rules}"));
    let rows = home.json("weighbridge --rules rules.toml --table savings -f json");
    assert_eq!(["calls", "saved_chars"].map(|field| &the(&rows, "scenario", "mine")[field]), [1, 280]);
    home.fails("weighbridge --rules rules.toml", 0, "scenario `typo` matched no record");
}

#[test]
fn a_mistake_in_a_rule_gets_its_file_line_and_cause() {
    let home = Home::new();
    for (rest, message) in [
        ("rate = 90", "line 3: `rate` must be from 0 to 1"),
        ("rate = 1\ncap = 5", "line 2: a rule needs exactly one of"),
        ("rat = 1", "line 3: unknown field `rat`"),
        ("cap = 1\nwhen = { tool = { pattern = '(' } }", "line 4: `tool`: bad pattern: unclosed group"),
        ("cap = 1\nwhen = { lines = { over = 5 } }", "line 4: `lines`: unknown test `over`"),
        ("cap = ", "line 3: "),
    ] {
        home.write("r.toml", format!("[[rule]]\nname = 'x'\n{rest}\n"));
        home.fails("intercept --rules r.toml", 2, &format!("r.toml: {message}"));
    }
}
