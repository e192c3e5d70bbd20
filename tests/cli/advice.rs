//! The recommended changes, and that they do not depend on how the input was sorted, cut up or saved.

use crate::support::*;

/// A session that grows by `steps` results of 10,000 tokens. After every `every` of them comes a break of twenty
/// minutes, which loses the cache.
fn long(id: &str, project: &str, steps: u64, every: u64) -> Session {
    let mut session = Session::new(id);
    for step in 1..=steps {
        session.call_of("WebFetch", json!({}), words(10_000), 10_000).reply().prompt().reply().prompt();
        if step % every == 0 {
            session.time += jiff::SignedDuration::from_mins(20);
            session.fresh += std::mem::take(&mut session.cached);
        }
    }
    session.reply();
    session.lines.iter_mut().for_each(|line| line["cwd"] = json!(format!("/work/{project}")));
    session
}

fn home() -> Home {
    Home::with(&[&long("a", "shop", 45, 2), &long("b", "api", 30, 3)])
}

fn names(advice: &[Value]) -> Vec<&str> {
    advice.iter().map(|line| line["scenario"].as_str().unwrap()).collect()
}

fn net(line: &Value) -> f64 {
    line["net_usd"].as_f64().unwrap()
}

#[test]
fn settings_together_save_more_than_either_and_less_than_their_sum() {
    let home = home();
    let advice = home.json("weighbridge --table advice -f json");
    let [window, hour, together] =
        ["compact-earlier", "cache-1h", "together"].map(|name| the(&advice, "scenario", name));
    assert!(net(together) > net(window).max(net(hour)) && net(together) < net(window) + net(hour));
    assert_eq!(window["evidence"], "verified");
    assert!(!names(&advice).contains(&"cheaper-model") && !names(&advice).contains(&"cache-5m"));

    let sweep = home.json("weighbridge --table compaction -f json");
    let recommended = the(&sweep, "recommended", true);
    assert_eq!(recommended["compactions"], window["compactions"]);
    let settings: Value = serde_json::from_str(together["settings"].as_str().unwrap()).unwrap();
    assert_eq!(settings, json!({"autoCompactWindow": recommended["window"], "promptCacheTtl": "1h"}));

    let summary = &home.json("weighbridge -f json")[0]["advice"];
    assert_eq!(summary["together"]["net_usd"], together["net_usd"]);
    assert_eq!(summary["settings"], together["settings"]);
    for format in ["table", "csv", "tsv", "markdown", "html"] {
        assert!(home.out(&format!("weighbridge --table advice -f {format}")).contains("autoCompactWindow"));
    }
}

#[test]
fn sorted_filtered_and_merged_input_gives_the_advice_of_one_process() {
    let home = home();
    home.out("pair | classify | intercept > records");
    home.out("weighbridge --by project,day -f json > rows");
    let inputs = [
        ("", "sort -r records"),
        ("", "cat records records"),
        ("", "sort -r rows"),
        ("", "weighbridge -f json"),
        ("", "aggregate rows --by day -f json"),
        ("", "for p in shop api; do weighbridge --project $p --label $p --by tool -f json; done"),
        ("", "{ grep /work/api records; grep /work/shop rows; }"),
        ("--project api", "grep /work/api records"),
        ("--project api", "grep /work/api rows"),
    ];
    for (filter, input) in inputs {
        for table in ["advice", "compaction"] {
            let options = format!("--table {table} -f json");
            home.same(&format!("weighbridge {filter} {options}"), &format!("{input} | aggregate {options}"));
        }
    }
}

#[test]
fn a_pinned_window_is_the_one_advised_and_survives_rows() {
    let home = home();
    let advice =
        home.json("weighbridge --compact-window 180000 --by day -f json | aggregate --table advice -f json");
    assert_eq!(the(&advice, "scenario", "compact-earlier")["settings"], r#"{ "autoCompactWindow": 180000 }"#);
}

#[test]
fn a_lifetime_that_was_set_during_the_period_is_not_advised_again() {
    let home = home();
    let mut later = Session::at("later", "2026-09-05T10:00:00Z".parse().unwrap());
    let usage = &mut later.reply().last()["message"]["usage"];
    usage["cache_creation"] = json!({"ephemeral_1h_input_tokens": usage["cache_creation_input_tokens"]});
    home.save(&later);
    assert!(net(the(&home.json("weighbridge --table savings -f json"), "scenario", "cache-1h")) > 3.0);
    for input in ["pair | classify | intercept", "weighbridge -f json"] {
        let advice = home.json(&format!("{input} | aggregate --table advice -f json"));
        assert!(names(&advice).contains(&"compact-earlier") && !names(&advice).contains(&"cache-1h"));
    }
}

#[test]
fn no_setting_of_claude_code_is_advised_to_another_agents_user() {
    let as_codex = r#"pair | classify | intercept | sed 's/"agent":"claude"/"agent":"codex"/'"#;
    let text = home().prose(&format!("{as_codex} | aggregate --table advice"));
    assert!(text.contains("No change is recommended"), "{text}");
}

#[test]
fn a_small_bill_gets_no_advice() {
    let text = Home::with(&[&ordinary("a")]).prose("weighbridge --table advice");
    assert!(text.contains("No change is recommended") && !text.contains("settings.json"), "{text}");
}

#[test]
fn a_users_rule_ranks_by_its_low_end_and_a_claim_is_never_advised() {
    let home = home();
    let rule = |name, effect| {
        format!("[[rule]]\nname = '{name}'\naction = 'Do it'\nwhen = {{ tool = 'WebFetch' }}\n{effect}\n")
    };
    home.write("rules.toml", rule("boast", "rate = 0.99\nclaim = '99%'") + &rule("trim", "size = 500"));
    let savings = home.json("weighbridge --rules rules.toml --table savings -f json");
    assert_eq!(the(&savings, "scenario", "boast")["evidence"], "claimed");
    let ranked = savings.iter().take_while(|line| line["scenario"] != "shunt-unknown");
    assert!(ranked.map(|line| line["net_low_usd"].as_f64().unwrap()).is_sorted_by(|one, next| one >= next));
    let advice = home.json("weighbridge --rules rules.toml --table advice -f json");
    assert_eq!(the(&advice, "scenario", "trim")["action"], "Do it");
    assert!(!names(&advice).contains(&"boast"));
}

#[test]
fn budgets_hold_against_the_what_ifs() {
    let home = home();
    let budget = |budget| format!("weighbridge --table tools --fail-if 'scenario={budget}'");
    home.fails(&budget("compact-earlier:net_low_usd>3"), 3, "budget crossed");
    home.fails(&budget("cache-1h:net_pct>5"), 3, "budget crossed");
    home.out(&budget("cache-5m-subagents:net_usd>0"));
    home.out(&budget("unused-tools:net_usd>0"));
}

#[test]
fn what_the_first_release_saved_opens_and_its_rtk_stays_a_claim() {
    let home = Home::new();
    for file in ["v1-records", "v1-rows"] {
        let aggregate = format!("aggregate $ROOT/tests/cli/saved/{file}.ndjson");
        assert!(home.prose(&format!("{aggregate} --table advice")).contains("No change is recommended"));
        let savings = home.json(&format!("{aggregate} --table savings -f json"));
        assert_eq!(the(&savings, "scenario", "rtk")["evidence"], "claimed");
        home.fails(
            &format!("{aggregate} --fail-if 'scenario=cache-1h:net_usd>1'"),
            1,
            "need request records",
        );
    }
}

#[test]
fn what_a_filter_left_of_a_bill_gets_no_advice_and_no_verdict() {
    let home = home();
    home.out("pair | classify | intercept > records");
    let filters = [
        r#"grep '"miss":'"#,
        r#"grep '"tool":"WebFetch"'"#,
        r#"grep -v '"miss":'"#,
        r#"grep -v '"kind":"baseline"'"#,
    ];
    for filter in filters {
        let aggregate = format!("{filter} records | aggregate");
        let summary = home.prose(&aggregate);
        assert!(summary.contains("this part of the bill is $") && summary.contains("No advice"), "{summary}");
        assert_eq!(home.json(&format!("{aggregate} -f json"))[0]["advice"], json!({"changes": []}));
        let through_rows = format!("{aggregate} --by kind,tool -f json | aggregate --table advice");
        assert!(home.prose(&through_rows).contains("a filter kept only part"), "{filter}");
        for options in ["", "--table all", "-f html"] {
            let report = home.prose(&format!("{aggregate} {options}"));
            let advice = ["worth it", "settings.json", "needs no plugin", "promptCacheTtl of"];
            assert_each(advice, |words| !report.contains(words));
        }
    }
}

#[test]
fn records_of_the_first_release_do_not_make_a_bill_partial() {
    let script = "pair | classify | intercept | aggregate - $ROOT/tests/cli/saved/v1-records.ndjson";
    let summary = home().prose(script);
    assert!(summary.contains(": the bill is $") && summary.contains("autoCompactWindow"), "{summary}");
}

#[test]
fn a_what_if_on_requests_is_a_share_of_the_requests() {
    let home = home();
    home.out(r#"pair | classify | intercept | grep -v '"tool":"WebFetch"' > part"#);
    home.same(
        "weighbridge --table compaction -f csv | cut -d, -f1-3",
        "aggregate part --table compaction -f csv | cut -d, -f1-3",
    );
    let whole = home.json("weighbridge --table savings -f json");
    let part = home.json("aggregate part --table savings -f json");
    for name in ["compact-earlier", "cache-1h", "cheaper-model"] {
        assert_eq!(the(&part, "scenario", name), the(&whole, "scenario", name));
    }
    let budget = "--fail-if 'scenario=*:net_pct>100'";
    home.out(&format!("aggregate part {budget}"));
    home.fails(&format!("aggregate part -f json | aggregate {budget}"), 3, "cannot be checked");
}

#[test]
fn a_sessions_story_gives_the_best_change_for_that_session_alone() {
    let home = home();
    let best = &home.json("weighbridge --session a --table advice -f json")[0];
    let saving = format!("${:.2} (verified)", sum([best], "net_high_usd"));
    let story = home.prose("weighbridge --session a");
    assert!(story.contains(&saving) && story.contains(best["action"].as_str().unwrap()), "{story}");
    assert!(home.out("weighbridge --session a -f html").contains(&saving));
    assert!(!home.prose("weighbridge --table timeline").contains("best change"));
}

#[test]
fn a_window_that_seems_set_already_is_said_to_be() {
    let home = home();
    let mut later = Session::at("later", "2026-09-05T10:00:00Z".parse().unwrap());
    for _ in 0..4 {
        for _ in 0..15 {
            later.fetch(10_000);
        }
        // Most requests are made in a window that is nearly full.
        for _ in 0..40 {
            later.reply().prompt();
        }
        later.compact();
    }
    home.save(later.reply());
    assert!(!home.prose("weighbridge --until 2026-09-05").contains("already"));
    let reason = "the latest sessions already compact near a window of 200,000";
    for options in ["", "--table advice", "--table compaction"] {
        let report = home.prose(&format!("weighbridge --compact-window 200000 {options}"));
        assert!(report.contains(reason) && !report.contains("\"autoCompactWindow\""), "{report}");
    }
    for options in ["", "--table advice"] {
        let report = home.prose(&format!("weighbridge --since 2026-09-05 --compact-window 150000 {options}"));
        assert!(report.contains("150000. Sessions seem to compact near 200,000 already"), "{report}");
    }
}

#[test]
fn another_agents_user_is_told_which_tables_are_for_claude_code() {
    let home = home();
    assert!(home.prose("weighbridge --table context").contains("set autoCompactWindow"));
    home.out(r#"pair | sed 's/"agent":"claude"/"agent":"codex"/' | classify | intercept > codex"#);
    let context = home.prose("aggregate codex --table context");
    assert!(context.contains("or compact sooner.") && !context.contains("Claude Code"), "{context}");
    let compaction = home.prose("aggregate codex --table compaction");
    assert!(compaction.starts_with("The compaction table is empty. It is for Claude Code's"), "{compaction}");
    let small = Home::with(&[&ordinary("a")]).prose("weighbridge --table compaction");
    assert!(small.contains("No request was large enough"), "{small}");
}
