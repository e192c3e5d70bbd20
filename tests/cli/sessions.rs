//! The costliest sessions and prompts, and the story of one session.

use crate::support::*;

const SECRET: &str = "hunter2-planted";
const TABLES: [&str; 5] = ["sessions", "reasons", "timeline", "largest", "turns"];

/// Three prompts: much work, a miss after a break, and a little work after a compaction.
fn long(id: &str) -> Session {
    let mut session = Session::new(id);
    session.fetch(30_000).fetch(20_000).fetch(10_000).fetch(5_000).fetch(5_000).reply();
    session.wait(2).user(json!(format!("\n=deploy <b>{SECRET}\u{1b}[2J\nsecond line")), PROMPT);
    session.fresh += std::mem::take(&mut session.cached);
    session.reply().compact().prompt().bash("ls", "a.rs").reply();
    session
        .lines
        .push(json!({"type": "custom-title", "customTitle": format!("Title {SECRET}"), "sessionId": id}));
    session
}

fn home() -> Home {
    let mut short = Session::new("short");
    short.reply();
    Home::with(&[&short, &long("long")])
}

#[test]
fn sessions_come_costliest_first_and_add_up_to_the_bill() {
    let home = home();
    let records = home.json("pair");
    let rows = home.json("weighbridge --table sessions -f json");
    assert_eq!(rows[0]["session"], "long");
    for (field, expected) in [("requests", 9), ("compactions", 1), ("misses", 1), ("peak_tokens", 80_620)] {
        assert_eq!(rows[0][field], expected, "{field}");
    }
    near(sum(&rows, "usd"), sum(&records, "usd"), 1e-6);
    let cut = home.json("weighbridge --table sessions -f json --limit 1");
    assert_eq!(the(&cut, "session", "other")["usd"], rows[1]["usd"]);
}

#[test]
fn each_split_of_a_session_adds_up_to_its_cost_whatever_the_limit() {
    let home = home();
    let cost = sum(&home.json("pair --session long"), "usd");
    for table in ["reasons", "timeline", "turns"] {
        for limit in [0, 1, 50] {
            let rows =
                home.json(&format!("weighbridge --session long --table {table} --limit {limit} -f json"));
            near(sum(&rows, "usd"), cost, 1e-6);
        }
    }
}

#[test]
fn the_timeline_gives_each_miss_and_compaction_its_cause_and_cost() {
    let home = home();
    let rows = home.json("weighbridge --session long --table timeline -f json");
    let miss = the(&rows, "event", "miss");
    assert_eq!(miss["miss"], "expired");
    // Opus 4.6 writes to the cache at $6.25 a million tokens, and reads from it at $0.50.
    near(miss["event_usd"].clone(), 80_510.0 * (6.25 - 0.5) / 1e6, 1e-6);
    let compaction = the(&rows, "event", "compaction");
    assert_eq!(compaction["before_tokens"], 80_620);
    assert_eq!(compaction["after_tokens"], 10_210);
    near(compaction["event_usd"].clone(), 10_210.0 * 6.25 / 1e6, 1e-6);

    let story = home.prose("weighbridge --session long --tz Asia/Kolkata");
    assert_each(
        [
            "Sep 01 15:30",
            "miss: cache expired, idle 2.0h",
            "compacted from 81k to 10k",
            "WebFetch example.com",
        ],
        |words| story.contains(words),
    );
}

#[test]
fn a_prompt_has_all_the_work_that_it_set_off() {
    let rows = home().json("weighbridge --session long --table turns -f json");
    assert_eq!(rows.len(), 3);
    assert_eq!(the(&rows, "calls", 5)["requests"], 6);
    assert_eq!(the(&rows, "misses", 1)["requests"], 1);
}

#[test]
fn one_session_is_a_story_for_people_and_the_whole_report_for_programs() {
    let home = home();
    let pipe = "pair --session long | classify | intercept | aggregate";
    for options in ["-f table", "-f markdown", "-f html", "--show-text"] {
        home.same(
            &format!("weighbridge --session long {options}"),
            &format!("{pipe} --table timeline {options}"),
        );
    }
    for options in ["-f json", "-f csv", "-f tsv", "--table tools", "--by tool"] {
        home.same(&format!("weighbridge --session long {options}"), &format!("{pipe} {options}"));
    }
    let report = home.json("weighbridge --session long -f json");
    assert!(!having(&report, "table", "tools").is_empty());
    assert!(having(&report, "table", "timeline").is_empty());
    assert_each(home.out("weighbridge --session long --show-text").lines(), |line| {
        line.chars().count() <= 100
    });
}

#[test]
fn a_timeline_of_several_sessions_is_of_the_costliest_and_says_so() {
    let home = home();
    let words = "Of 2 sessions, this shows only the costliest, long.";
    assert!(home.prose("weighbridge --table timeline").contains(words));
    home.fails("weighbridge --table timeline -f csv", 0, words);
    home.same("weighbridge --table timeline -f csv", "weighbridge --session long --table timeline -f csv");
}

#[test]
fn a_session_with_no_main_thread_shows_the_size_of_a_subagent() {
    let script = r#"pair --session long | sed 's/^{/{"subagent":"a",/' | aggregate --table timeline"#;
    let home = home();
    assert_eq!(home.json(&format!("{script} -f json"))[0]["context_tokens"], BASELINE + PROMPT);
    assert!(home.prose(script).contains("the costliest subagent stands in"));
}

#[test]
fn a_session_that_was_never_answered_is_no_error() {
    let home = Home::with(&[&Session::new("unanswered")]);
    assert!(home.prose("weighbridge --session unanswered").contains("No request was logged"));
}

#[test]
fn the_id_shown_selects_that_session_alone() {
    let ids = [
        "0199aaaa-1111-7222-8333-444444444444",
        "0199aaaa-2222-7222-8333-444444444444",
        "0199aaaa-2222-7999-8333-444444444444",
        "5b5b5b5b-1111-4222-8333-444444444444",
        "a-name-that-a-script-chose-1",
        "a-name-that-a-script-chose-10",
    ];
    let home = Home::new();
    ids.iter().for_each(|id| home.save(&long(id)));
    let table = home.out("weighbridge --table sessions");
    let rows = table.lines().skip_while(|line| !line.starts_with("session ")).skip(1);
    for (row, id) in rows.zip(ids) {
        let shown = row.split(' ').next().unwrap();
        let selected = home.json(&format!("weighbridge --session {shown} --table sessions -f json"));
        assert_eq!(selected.len(), 1, "{shown}");
        assert_eq!(selected[0]["session"], id);
    }
    assert!(table.contains("\n5b5b5b5b "));
}

#[test]
fn titles_and_prompts_appear_only_when_asked_for() {
    let home = home();
    let tables = TABLES.map(|table| format!("--table {table}"));
    for format in ["table", "markdown", "html", "json", "csv", "tsv"] {
        for what in tables.iter().map(String::as_str).chain([""]) {
            let report = home.out(&format!("pair | classify | intercept | aggregate -f {format} {what}"));
            assert!(!report.contains(SECRET), "{format} {what}");
        }
        for table in ["sessions", "turns"] {
            let report = home.out(&format!("weighbridge --table {table} -f {format} --show-text"));
            assert!(report.contains(SECRET), "{format} {table}");
            assert!(!report.contains('\u{1b}') && !report.contains("second line"), "{format} {table}");
        }
    }
    assert!(!home.out("weighbridge --session long --show-text -f html").contains("<b>hunter2"));
    assert!(home.out("weighbridge --table turns --show-text -f csv").contains("'=deploy"));
    assert!(
        !home.out("pair | classify --drop-text | aggregate --table timeline --show-text").contains(SECRET)
    );
}

#[test]
fn the_order_of_records_does_not_matter_and_one_given_twice_counts_once() {
    let home = home();
    home.out("pair | classify | intercept > records");
    for table in TABLES {
        for format in ["table", "json"] {
            let aggregate = format!("aggregate --table {table} -f {format} --show-text");
            home.same(&format!("{aggregate} records"), &format!("sort -r records records | {aggregate}"));
        }
    }
}

#[test]
fn rows_are_told_that_they_cannot_give_these_tables() {
    let home = home();
    for table in TABLES {
        let script = format!("weighbridge --by session -f json | aggregate --table {table}");
        home.fails(&script, 1, "needs request records");
    }
}

#[test]
fn large_requests_have_one_cost_in_the_story_and_in_the_table_of_contexts() {
    let home = Home::new();
    // The demo's long session has a compaction whose own request is large.
    let table = home.prose("weighbridge --demo --session demo-session-7 --table context");
    let story = home.prose("weighbridge --demo --session demo-session-7");
    let (_, after) = story.split_once("over 200k tokens cost ").unwrap();
    let cost = after.split(' ').next().unwrap().trim_end_matches([',', '.']);
    assert!(table.contains(&format!("of the bill ({cost})")), "{cost}: {table}");
}
