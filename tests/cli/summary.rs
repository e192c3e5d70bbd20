//! The default report is short on any input, and leads with the decision.

use crate::support::*;

/// Asserts the limits, and returns the first screen as one line.
#[track_caller]
pub fn first_screen(home: &Home, script: &str) -> String {
    let report = home.run(script).out;
    assert!(report.lines().count() <= 80, "{script}: {report}");
    assert_each(report.lines(), |line| line.chars().count() <= 100);
    report.lines().take(24).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_first_screen_has_the_bill_the_changes_and_shunts_verdict() {
    let home = Home::new();
    let screen = first_screen(&home, "weighbridge --demo");
    let wanted =
        ["the bill is $", "What to change", "cheaper model", "Portal", "would reach", "of all characters"];
    assert_each(wanted, |words| screen.contains(words));
    let titles = ["Where it goes", "The costliest of", "The cache", "Result sizes"];
    for format in ["table", "markdown"] {
        let report = home.out(&format!("weighbridge --demo -f {format}"));
        assert_each(titles, |title| report.contains(title));
        assert!(!report.contains("Top offenders"));
    }
    assert!(home.out("weighbridge --demo --table all").contains("Top offenders"));
    assert!(home.out("weighbridge --demo -f html").contains("What to change"));
    for format in ["json", "csv", "tsv"] {
        home.same(
            &format!("weighbridge --demo -f {format}"),
            &format!("weighbridge --demo -f {format} --table all"),
        );
    }
}

#[test]
fn it_fits_with_rows_missing_stages_and_any_number_of_warnings() {
    let home = Home::new();
    home.out("pair --demo > paired; classify paired | intercept > all; aggregate all -f json > rows");
    let budgets = "--fail-if 'usd>1' --fail-if 'tool=*:calls>0' ".repeat(20);
    for input in ["paired", "rows", "all --compare all", "all --show-text", &format!("all {budgets}")] {
        assert!(first_screen(&home, &format!("aggregate {input}")).contains("What to change"), "{input}");
    }
    let records: Vec<Value> = (0..200)
        .map(|n| json!({"tool": "Read", "chars": 9, "billed_tokens": 9, "unpriced": {format!("model-{n}"): 9}}))
        .collect();
    home.write("unpriced", ndjson(&records));
    assert!(first_screen(&home, "aggregate all unpriced").contains("without the models that have no price"));
}

#[test]
fn a_tool_is_ranked_by_its_inputs_and_results_together() {
    let mut session = Session::new("writes");
    for tool in ["A", "B", "C", "D", "E", "F"] {
        session.call(tool, json!({}), &"result ".repeat(50));
    }
    let home = Home::with(&[session.reply()]);
    home.write("write", ndjson(&[json!({"kind": "call", "tool": "Write", "usd": 500.0, "result_usd": 0.0})]));
    let report = home.out("pair | aggregate - write");
    let mut rows = report.lines().skip_while(|line| !line.starts_with("Where it goes")).skip(2);
    assert!(rows.next().unwrap().starts_with("Write "), "{report}");
}

#[test]
fn shunts_saving_never_appears_without_its_premise() {
    let home = Home::new();
    for options in ["", "-f html", "-f json", "--table all", "--table savings", "--table savings -f markdown"]
    {
        let report = home.prose(&format!("weighbridge --demo {options}"));
        assert!(report.contains("Granting it a 90% cut, shunt is"), "{options}");
    }
    assert!(home.prose("weighbridge --demo --table sweep --rate 0.5").contains("grants it a 50% cut"));
}

#[test]
fn a_session_that_made_no_request_adds_no_day_and_lacks_no_price() {
    let idle = Session::at("idle", "2026-09-30T10:00:00Z".parse().unwrap());
    let mut earlier = Session::at("earlier", "2026-08-01T10:00:00Z".parse().unwrap());
    let home = Home::with(&[&ordinary("busy"), &idle, earlier.reply()]);
    home.out("weighbridge --until 2026-09 --by tool -f json > august");
    let compared = home.prose("weighbridge --since 2026-09 --by tool --compare august");
    assert!(compared.contains("1 day then, 2 now"), "{compared}");
    home.out("weighbridge --since 2026-09 --by tool -f json > september");
    for rows in ["cat september", "aggregate september --by tool -f json"] {
        let compared = home.prose(&format!("{rows} | aggregate --by tool --compare august"));
        assert!(compared.contains("1 day then, 2 now"), "{compared}");
    }
    let summary = home.prose("weighbridge --since 2026-09-30");
    assert!(summary.contains("No request was logged") && !summary.contains("priced"), "{summary}");
}

#[test]
fn a_narrow_terminal_gets_lines_that_fit_and_a_pipe_or_file_does_not_change() {
    if !(cfg!(target_os = "linux") && has("script")) {
        return;
    }
    let home = Home::new();
    let in_terminal = |command: &str| home.out(&format!("script -qec 'stty cols 80; {command}' /dev/null"));
    for options in ["", "--table all", "--table timeline --show-text"] {
        let report = in_terminal(&format!("weighbridge --demo {options}"));
        assert_each(report.lines(), |line| line.chars().count() <= 80);
    }
    assert!(in_terminal("weighbridge --demo").contains("system prompt and tool list"));
    assert!(in_terminal("weighbridge --demo --table savings").contains("low end  evidence"));
    let opening = |report: &str| {
        let (head, _) = report.split_once("Where it goes").unwrap();
        head.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(opening(&in_terminal("weighbridge --demo")), opening(&home.out("weighbridge --demo")));
    in_terminal("weighbridge --demo -o file; weighbridge --demo | cat > piped");
    home.same("weighbridge --demo; weighbridge --demo", "cat file piped");
}

#[test]
fn the_article_is_named_and_only_where_its_measure_applies() {
    assert!(Home::new().prose("weighbridge --demo").contains("Angel Cruz's article"));
    let short_reads = Home::with(&[Session::new("s").read("/work/shop/a.rs", 10).reply()]);
    assert!(!short_reads.out("weighbridge").contains("article"));
    let as_pi = r#"pair --demo | sed 's/"agent":"claude"/"agent":"pi"/' | classify | intercept | aggregate"#;
    let summary = Home::new().prose(as_pi);
    assert!(summary.contains("hooks only Claude Code") && !summary.contains("article"), "{summary}");
}

#[test]
fn rtk_gets_one_mention_whether_or_not_it_is_advised() {
    let mut session = Session::new("s");
    let home = Home::with(&[session.bash("git status", &"M a.rs\n".repeat(9000)).reply()]);
    let savings = home.json("weighbridge --table savings -f json");
    let net = sum(having(&savings, "scenario", "rtk"), "net_usd");
    let sentence = format!("rtk, which filters shell output, would save ${net:.2} (");
    assert!(
        home.prose("weighbridge").contains(&sentence) && home.out("weighbridge -f html").contains(&sentence)
    );
    let demo = home.prose("weighbridge --demo");
    assert!(demo.contains("Filter shell output with rtk") && !demo.contains("rtk, which"), "{demo}");
}

#[test]
fn dates_have_their_year_in_a_report_that_spans_years() {
    let mut old = Session::at("old", "2025-09-20T10:00:00Z".parse().unwrap());
    let home = Home::with(&[old.reply(), &ordinary("new")]);
    for options in ["", "--table sessions", "--table turns"] {
        let report = home.out(&format!("weighbridge {options}"));
        assert!(report.contains("  2026-09-01") || report.contains("\n2026-09-01 10:00"), "{report}");
        assert!(!report.contains("Sep "), "{report}");
    }
    assert!(home.out("weighbridge --since 2026-01 --table sessions").contains("Sep 01"));
}

#[test]
fn a_story_tells_its_main_threads_compactions_from_its_subagents() {
    let request = |second: u32, subagent: Option<&str>, after_compaction: bool| {
        json!({
            "v": 1, "kind": "request", "session": "s", "subagent": subagent, "context_tokens": 9000,
            "ts": format!("2026-09-01T10:00:0{second}Z"), "after_compaction": after_compaction,
        })
    };
    let home = Home::new();
    let records = [
        request(0, None, false),
        request(1, None, true),
        request(2, Some("a"), true),
        request(3, Some("b"), true),
    ];
    home.write("records", ndjson(&records));
    let story = home.prose("aggregate records --table timeline");
    assert!(
        story.contains("main thread's context reached 9k, with 1 compaction, and subagents had 2 more"),
        "{story}"
    );
}
