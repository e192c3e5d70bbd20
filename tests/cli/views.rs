//! The two views of one bill: content, and requests.

use crate::support::*;

/// Requests at 10:00, 13:00, 15:00 and on the next day. Each wait lets the cache expire.
fn session(id: &str) -> Session {
    let mut session = Session::new(id);
    session.envelope["gitBranch"] = json!("main");
    session.read("/work/shop/big.rs", 900).reply();
    for hours in [3, 2, 24] {
        session.wait(hours).prompt().fetch(500);
        // The next request carries the whole window as a write.
        session.fresh += std::mem::take(&mut session.cached);
        session.time += jiff::SignedDuration::from_mins(10);
        session.reply();
        session.envelope["gitBranch"] = json!("fix");
    }
    session
}

fn home() -> Home {
    Home::with(&[&session("a")])
}

/// Saves the records as `file`, with a saving on each request and a limit hit in the hour from 13:00.
fn save_marked(home: &Home, options: &str, file: &str) {
    let mut records = home.json(&format!("pair {options} | classify | intercept"));
    for record in records.iter_mut().filter(|record| record["kind"] == "request") {
        record["savings"] = json!({"sooner": {"calls": 0, "chars": 0, "usd": 1, "saved_chars": 0, "saved_usd": 0.5, "net_usd": 0.25}});
        record["limit_hit"] = json!(record["hour"].as_str().unwrap().starts_with("2026-09-01T13"));
    }
    home.write(file, ndjson(&records));
}

#[test]
fn every_grouping_of_requests_adds_up_to_the_bill() {
    let home = home();
    let bill = &home.json("weighbridge -f json")[0];
    assert_eq!(bill["requests"], 8);
    assert!(bill["miss_usd"].as_f64().unwrap() > 0.0);
    for field in ["hour", "block", "turn", "miss", "purpose", "entrypoint", "effort", "skill", "pr", "branch"]
    {
        let rows = home.json(&format!("weighbridge --by {field},model,session -f json"));
        for name in ["usd", "billed_tokens", "requests", "miss_usd"] {
            near(bill[name].clone(), sum(&rows, name), 1e-8);
        }
    }
}

#[test]
fn an_hours_row_equals_a_run_limited_to_that_hour() {
    let home = home();
    let rows = home.json("weighbridge --tz +05:30 --by hour -f json");
    assert!(rows.len() >= 4);
    for row in rows {
        let since = row["hour"].as_str().unwrap();
        let until = since.parse::<jiff::Timestamp>().unwrap() + jiff::SignedDuration::from_hours(1);
        let limited = &home.json(&format!("weighbridge --since {since} --until {until} -f json"))[0];
        for name in ["usd", "billed_tokens", "requests", "miss_usd"] {
            near(limited[name].clone(), row[name].as_f64().unwrap(), 1e-8);
        }
    }
}

#[test]
fn a_block_is_five_hours_and_shows_where_a_limit_was_hit() {
    let home = home();
    save_marked(&home, "", "all");
    let expected = "block\trequests\tlimit_hit\tuntil
2026-09-01T10:00+00:00\t4\ttrue\t2026-09-01T15:00+00:00
2026-09-01T15:00+00:00\t2\tfalse\t2026-09-01T20:00+00:00
2026-09-02T15:00+00:00\t2\tfalse\t2026-09-02T20:00+00:00
";
    for input in ["tac all", "aggregate all --by hour -f json", "aggregate all --by block,model -f json"] {
        assert_eq!(
            home.out(&format!("{input} | aggregate --by block -f tsv | cut -f1,2,8,9")),
            expected,
            "{input}"
        );
    }
    let limited =
        home.json("weighbridge --since 2026-09-01T10:00+00:00 --until 2026-09-01T15:00+00:00 -f json");
    assert_eq!(limited[0]["usd"], home.json("weighbridge --by block -f json")[0]["usd"]);
}

#[test]
fn each_person_and_agent_has_blocks_of_their_own() {
    let home = Home::new();
    let request = |hour: &str, label, agent| json!({"v": 1, "kind": "request", "hour": format!("2026-09-01T{hour}:00+00:00"), "label": label, "agent": agent});
    let requests = [
        request("10", "a", "claude"),
        request("11", "b", "claude"),
        request("12", "a", "codex"),
        request("13", "a", "claude"),
    ];
    home.write("records", ndjson(&requests));
    assert_eq!(home.out("aggregate records --by block -f tsv | cut -f2"), "requests\n2\n1\n1\n");
}

#[test]
fn a_cost_falls_on_the_branch_of_the_request_that_paid() {
    let home = home();
    let of_content = home.json("weighbridge --by branch,tool -f json");
    for row in home.json("weighbridge --by branch,purpose -f json") {
        near(row["usd"].clone(), sum(having(&of_content, "branch", row["branch"].clone()), "usd"), 1e-8);
    }
    assert_eq!(having(&of_content, "tool", "Read").len(), 2);
    home.same(
        "weighbridge --by branch -f tsv",
        "weighbridge --by branch,tool -f json | aggregate --by branch -f tsv",
    );
}

#[test]
fn the_two_views_do_not_combine() {
    let home = home();
    for options in
        ["--by hour,tool", "--by kind,skill", "--by miss --sort calls", "--fail-if 'tool=Read:requests>1'"]
    {
        home.fails(&format!("weighbridge {options}"), 2, "cannot be combined");
    }
    home.out(
        "weighbridge --by hour,model -f json > hours; weighbridge --by model -f json --label b > models",
    );
    home.same("weighbridge --by model -f tsv | cut -f1,3", "aggregate hours --by model -f tsv | cut -f1,3");
    home.same("weighbridge --by day -f tsv | cut -f1,3", "aggregate hours hours --by day -f tsv | cut -f1,3");
    for script in [
        "aggregate hours models --by model",
        "aggregate hours",
        "aggregate hours --by model -f json | aggregate - models --by model",
        "weighbridge --by model --compare hours",
    ] {
        home.fails(script, 1, "rows are sums of requests");
    }
    home.fails("aggregate models --by hour", 1, "saved without `hour`");
}

#[test]
fn team_rows_carry_the_requests_sums_and_savings() {
    let home = Home::with(&[&session("a"), &session("b")]);
    save_marked(&home, "--session a", "a");
    save_marked(&home, "--session b", "b");
    let whole = home.json("aggregate a b a -f json");
    assert_eq!(whole[0]["requests"], 16);
    for saved in ["--by kind,tool,day", "--by kind,tool --limit 2", ""] {
        let team = home.json(&format!(
            "for who in a b a; do aggregate $who {saved} --label $who -f json; done | aggregate -f json"
        ));
        for name in ["usd", "billed_tokens", "requests", "miss_usd"] {
            assert_eq!(team[0][name], whole[0][name], "{name} of {saved}");
        }
        assert_eq!(the(&team, "scenario", "sooner")["net_usd"], 4);
    }
}

#[test]
fn requests_change_no_table_of_content() {
    let home = home();
    home.out("pair | classify | intercept > all; grep -v '\"kind\":\"request\"' all > content");
    for options in
        ["--by kind", "--by tool,day", "--by kind --limit 5", "--by model", "--table tools", "-f folded"]
    {
        home.same(&format!("aggregate all {options}"), &format!("aggregate content {options}"));
    }
    home.same("aggregate all --by kind -f tsv", "aggregate content --by kind -f tsv");
    home.same(
        "aggregate all --by kind -f tsv",
        "aggregate all --by kind,tool,day -f json | aggregate --by kind -f tsv",
    );
    assert!(home.out("aggregate all --by day -f tsv").contains("\tunpriced_tokens\trequests\tmiss_usd\n"));
}

#[test]
fn requests_and_misses_can_be_sorted_on_and_budgeted() {
    let home = home();
    assert_eq!(home.json("weighbridge --by day --sort requests --reverse -f json")[0]["day"], "2026-09-02");
    for (budget, status) in [
        ("requests>8", 0),
        ("requests>7", 3),
        ("miss_usd>0.01", 3),
        ("session=a:miss_usd>0.01", 3),
        ("miss=expired:requests>3", 0),
        ("miss=expired:requests>2", 3),
        ("block=*:usd_pct>99", 0),
        ("tool=Read:calls>0", 3),
    ] {
        for by in ["tool", "hour"] {
            assert_eq!(
                home.run(&format!("weighbridge --by {by} --fail-if '{budget}'")).status,
                status,
                "{budget}"
            );
        }
    }
}

#[test]
fn a_filter_that_parts_the_views_is_told() {
    let home = home();
    let filtered = "pair | grep -v '\"tool\":\"Read\"' | aggregate";
    assert!(home.prose(&format!("{filtered} --by hour")).contains("Each table is of its own view"));
    assert!(!home.prose("pair | aggregate --by hour").contains("own view"));
    home.same(&format!("{filtered} --by hour -f tsv"), "weighbridge --by hour -f tsv");
    let misses = home.json("pair | grep '\"miss\":' | aggregate --by session -f json");
    assert_eq!(misses[0]["usd"], the(&home.json("weighbridge --by miss -f json"), "miss", "expired")["usd"]);
    assert_eq!(home.json("pair | grep '\"miss\":' | aggregate -f json")[0]["usd"], misses[0]["usd"]);
}

#[test]
fn requests_of_overlapping_periods_count_once() {
    let home = home();
    home.out(
        "pair > all; pair --since 2026-09-01T12:00:00Z > tail; grep -v '\"kind\":\"request\"' all > old",
    );
    for files in ["all all", "tail all", "old all tail"] {
        home.same("aggregate all --by hour -f tsv", &format!("aggregate {files} --by hour -f tsv"));
        home.same("aggregate all --by day -f tsv", &format!("aggregate {files} --by day -f tsv"));
    }
    home.fails(
        "for file in all tail; do aggregate $file --by block -f json; done | aggregate --by block",
        1,
        "rows overlap",
    );
}

#[test]
fn a_users_rule_does_not_take_a_request_for_content() {
    let home = home();
    home.write("rules.toml", "[[rule]]\nname = \"half\"\nwhen = { session = \"a\" }\nrate = 0.5\n");
    let records = home.json("pair | classify | intercept --rules rules.toml");
    assert_each(having(&records, "kind", "request"), |request| request["savings"]["half"].is_null());
    assert_each(having(&records, "kind", "prompt"), |prompt| prompt["savings"]["half"].is_object());
}

#[test]
fn what_the_first_release_saved_says_what_it_is_too_old_for() {
    let home = home();
    for file in ["v1-records", "v1-rows"] {
        let aggregate = format!("aggregate $ROOT/tests/cli/saved/{file}.ndjson");
        assert!(home.prose(&aggregate).contains("it is too old"));
        assert!(home.prose(&aggregate).contains("needed for the tables sessions"));
        assert!(home.json(&format!("{aggregate} -f json"))[0]["requests"].is_null());
        home.fails(&format!("{aggregate} --by hour"), 1, "`hour`");
        home.fails(&format!("{aggregate} --fail-if 'miss_usd>1'"), 3, "cannot be checked");
    }
    let mixed = "weighbridge -f json | aggregate - $ROOT/tests/cli/saved/v1-rows.ndjson";
    assert!(home.prose(mixed).contains("`requests` and `miss_usd` leave them out"));
}
