//! The scenarios that compare sessions: `unused-tools` and `hot-files`.

use crate::overhead::{attach, deferred, log_shape, reply_with, tool};
use crate::support::*;

const FILE_FIELDS: &str = "agent,project,session,family,command,target,read_shape,edited_later,is_error";

/// A session that carries these tools and skills, and calls only Bash.
fn equipped(number: usize) -> Session {
    let mut session = Session::new(&format!("s{number}"));
    let tools = [
        tool("Bash", 2000),
        tool("Write", 1000),
        tool("Workflow", 2000),
        tool("mcp__crm__find", 3000),
        deferred("CronCreate", 9000),
    ];
    log_shape(&mut session, "usual", &tools);
    let listing = "- slides: Make slides\n- kit:pdf: Read a PDF\n- kit:xls: Read a sheet";
    let names = ["slides", "kit:pdf", "kit:xls"];
    attach(&mut session, json!({"type": "skill_listing", "content": listing, "names": names}), listing);
    reply_with(&mut session, "usual");
    session.bash("ls", "a").wait(24).reply();
    session
}

fn home_of(sessions: &[Session]) -> Home {
    Home::with(&sessions.iter().collect::<Vec<_>>())
}

fn scenario(home: &Home, script: &str, name: &str) -> Option<Value> {
    let rows = home.json(&format!("{script} --table savings -f json"));
    rows.into_iter().find(|row| row["scenario"] == name)
}

fn unused_names(home: &Home, script: &str) -> Vec<String> {
    let rows = home.json(&format!("{script} --table unused-tools -f json"));
    let mut names: Vec<String> = rows.iter().map(|row| row["name"].as_str().unwrap().into()).collect();
    names.sort();
    names
}

#[test]
fn five_sessions_tell_what_to_turn_off_but_never_a_needed_or_a_deferred_tool() {
    let sessions: Vec<Session> = (0..5).map(equipped).collect();
    assert_eq!(scenario(&home_of(&sessions[..4]), "weighbridge", "unused-tools"), None);

    let home = home_of(&sessions);
    assert_eq!(unused_names(&home, "weighbridge"), ["Workflow", "crm", "kit:pdf", "kit:xls", "slides"]);
    let found = scenario(&home, "weighbridge", "unused-tools").unwrap();
    let records = home.json("pair");
    let cost = |tool: &str| sum(having(&records, "defines", tool), "usd");
    near(found["net_low_usd"].clone(), cost("Workflow") + cost("mcp__crm__find"), 1e-9);
    let action =
        "Turn off the MCP server crm (/mcp); add Workflow to permissions.deny; turn off the plugin kit";
    assert!(found["action"].as_str().unwrap().starts_with(action), "{found}");
    assert!(home.prose("weighbridge --table overhead").contains(action));
}

#[test]
fn rows_give_the_same_advice_and_a_use_in_one_cancels_the_others() {
    let mut sessions: Vec<Session> = (0..6).map(equipped).collect();
    sessions[5].call("Workflow", json!({}), "done").call("Skill", json!({"skill": "pdf"}), "done").reply();
    let home = home_of(&sessions);
    let whole = scenario(&home, "weighbridge", "unused-tools");
    assert!(whole.is_some());
    for by in ["session", "day", "kind,tool", "session --limit 2"] {
        let merged = format!("weighbridge --by {by} -f json | sort | aggregate");
        assert_eq!(unused_names(&home, &merged), ["crm", "slides"], "{by}");
        assert_eq!(scenario(&home, &merged, "unused-tools"), whole, "{by}");
    }
    let twice = "(pair; pair) | classify | intercept | sort | aggregate";
    assert_eq!(scenario(&home, twice, "unused-tools"), whole);
    let without_the_user = "weighbridge --by session -f json | grep -v '\"s5\"' | aggregate";
    assert!(unused_names(&home, without_the_user).contains(&"Workflow".into()));
}

#[test]
fn one_session_in_many_rows_is_still_one_session() {
    let mut session = equipped(0);
    for _ in 0..6 {
        session.prompt().wait(24).reply();
    }
    let home = home_of(&[session]);
    assert_eq!(scenario(&home, "weighbridge --by day -f json | aggregate", "unused-tools"), None);
}

#[test]
fn rows_that_do_not_say_what_they_used_leave_the_advice_out() {
    let home = home_of(&(0..5).map(equipped).collect::<Vec<_>>());
    home.write("old.ndjson", ndjson(&[json!({"v": 1, "by": [], "calls": 3, "savings": {}})]));
    let merged = "weighbridge --by session -f json | cat - old.ndjson | aggregate";
    assert_eq!(scenario(&home, merged, "unused-tools"), None);
    assert!(home.prose(&format!("{merged} --table savings")).contains("unused-tools is left out"));
}

/// Four sessions read a guide, a short note and some code. Two of them edit the code, and one the guide.
fn readers() -> Home {
    let reader = |number: usize| {
        let mut session = Session::new(&format!("s{number}"));
        for (path, tokens) in [("/p/guide.md", 5000), ("/p/note.md", 500), ("/p/main.rs", 5000)] {
            session.call_of("Read", json!({"file_path": path}), words(tokens), tokens);
        }
        if let Some(path) = ["/p/main.rs", "/p/main.rs", "/p/guide.md"].get(number) {
            session.compact().call("Edit", json!({"file_path": path}), "ok");
        }
        session.reply();
        session
    };
    home_of(&(0..4).map(reader).collect::<Vec<_>>())
}

#[test]
fn a_hot_file_saves_only_in_the_sessions_that_did_not_edit_it() {
    let home = readers();
    let files = home.json("weighbridge --table hot-files -f json");
    assert_eq!(files.len(), 1);
    let guide = the(&files, "file", "/p/guide.md");
    assert_eq!([&guide["sessions"], &guide["sessions_edited"]], [3, 1]);
    let records = home.json("pair | classify");
    let reads = having(&records, "target", "/p/guide.md");
    let cost = sum(reads.into_iter().filter(|read| read["session"] != "s2"), "result_usd");
    let found = scenario(&home, "weighbridge", "hot-files").unwrap();
    for (field, share) in [("usd", 1.0), ("net_high_usd", 0.8), ("net_usd", 0.4), ("net_low_usd", 0.2)] {
        near(found[field].clone(), cost * share, cost / 100.0);
    }
}

#[test]
fn rows_tell_hot_files_only_if_they_are_grouped_by_file_and_session() {
    let home = readers();
    let merged = format!("weighbridge --by {FILE_FIELDS} -f json | sort | aggregate");
    assert_eq!(scenario(&home, &merged, "hot-files"), scenario(&home, "weighbridge", "hot-files"));

    let rows = "weighbridge --by session -f json";
    assert!(!home.out(rows).contains("guide.md"));
    assert!(home.prose(&format!("{rows} | aggregate --table savings")).contains("hot-files is left out"));
}

#[test]
fn the_demo_has_both() {
    let home = Home::new();
    assert_eq!(
        unused_names(&home, "weighbridge --demo"),
        ["NotebookEdit", "WebSearch", "release-notes", "slides", "tickets"]
    );
    assert_eq!(
        home.json("weighbridge --demo --table hot-files -f json")[0]["file"],
        "/demo/shop/docs/api.md"
    );
}

#[test]
fn one_session_predicts_what_denying_a_tool_takes_off_the_bill() {
    let work = |tools: &[Value], fewer_tokens: u64| {
        let mut session = Session::new("s");
        session.fresh -= fewer_tokens;
        log_shape(&mut session, "usual", tools);
        reply_with(&mut session, "usual");
        for _ in 0..30 {
            session.bash("make", &words(900));
        }
        session.reply();
        home_of(&[session])
    };
    let plain = work(&[tool("Bash", 5000), tool("Workflow", 3000)], 0);
    let denied = work(&[tool("Bash", 5000)], 3000);
    let difference = sum(&plain.json("pair"), "usd") - sum(&denied.json("pair"), "usd");
    let unused = plain.json("weighbridge --table unused-tools -f json");
    let workflow = the(&unused, "name", "Workflow");
    near(workflow["usd"].clone(), difference, difference / 100.0);
    assert_eq!(workflow["advised"], false);
}
