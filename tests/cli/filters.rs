//! Savers by measurement: rules with a `filter`, the ends of a saving, and calls that were denied.

use crate::support::*;

/// Runs records through one rule for Bash, whose other keys are in `rest`.
fn home(session: &Session, rest: &str) -> Home {
    let home = Home::with(&[session]);
    home.write("r.toml", format!("[[rule]]\nname = 'mine'\nwhen = {{ tool = 'Bash' }}\n{rest}\n"));
    home
}

fn calls(home: &Home, options: &str) -> Vec<Value> {
    let records = home.json(&format!("pair | classify | intercept {options}"));
    having(&records, "kind", "call").into_iter().cloned().collect()
}

fn rows(count: usize) -> String {
    "row é\n".repeat(count)
}

#[cfg(unix)]
mod programs {
    use super::*;

    #[test]
    fn a_filter_saves_what_its_program_removes() {
        let home = home(
            Session::new("s").bash("make", &rows(40)).reply(),
            "filter = 'head -n 10'\naction = 'Be brief'",
        );
        let call = &calls(&home, "--rules r.toml")[0];
        let saving = &call["savings"]["mine"];
        assert_eq!(saving["saved_chars"], 180);
        near(saving["net_usd"].clone(), 0.75 * call["result_usd"].as_f64().unwrap(), 1e-9);
        assert_eq!(saving["evidence"], "replayed");
        assert_eq!(saving["action"], "Be brief");
    }

    #[test]
    fn a_filter_that_adds_text_costs_money() {
        let home = home(Session::new("s").bash("make", &rows(40)).reply(), "filter = 'sed p'");
        let call = &calls(&home, "--rules r.toml")[0];
        near(call["savings"]["mine"]["net_usd"].clone(), -call["result_usd"].as_f64().unwrap(), 1e-9);
    }

    #[test]
    fn records_keep_their_order_and_one_process_agrees_with_the_pipe() {
        let mut session = Session::new("s");
        for count in 1..30 {
            session.bash("make", &rows(count));
        }
        let home = home(session.reply(), "filter = 'head -n 7'");
        let ids = |script| home.json(script).iter().map(|record| record["id"].clone()).collect::<Vec<_>>();
        assert_eq!(ids("pair | classify | intercept --rules r.toml"), ids("pair"));
        home.same(
            "weighbridge --rules r.toml -f json",
            "pair | classify | intercept --rules r.toml | aggregate -f json",
        );
    }

    #[test]
    fn filters_run_side_by_side() {
        // Neither ends before both have begun.
        let meet = "filter = 'read name; touch $name; until [ -e one ] && [ -e two ]; do sleep 0.1; done'\ntimeout = 60";
        let mut session = Session::new("s");
        session.bash("a", "one\n").bash("b", "two\n").reply();
        for script in
            ["weighbridge --rules r.toml", "pair > records; intercept --rules r.toml records | aggregate"]
        {
            let rows = home(&session, meet).json(&format!("{script} --table savings -f json"));
            assert_eq!(the(&rows, "scenario", "mine")["saved_chars"], 8);
        }
    }

    #[test]
    fn transcript_text_is_only_ever_input() {
        let home = home(
            Session::new("s").bash("touch ran", "$(touch ran)\n`touch ran`; touch ran").reply(),
            "filter = 'cat > seen'",
        );
        home.out("weighbridge --rules r.toml");
        assert!(home.read("seen").starts_with("$(touch ran)"));
        assert!(!home.path("ran").exists());
    }

    #[test]
    fn a_filter_that_cannot_measure_saves_nothing_and_is_reported() {
        for (rest, option, words) in [
            (
                "filter = 'exit 3'",
                "",
                "nothing is saved on 1 result: the filter `exit 3` failed with status 3",
            ),
            ("filter = 'sleep 60'\ntimeout = 0.05", "", "failed to answer within 0.05 seconds"),
            ("filter = 'true'", "--drop-text", "had no text to read"),
        ] {
            let home = home(Session::new("s").bash("make", &rows(9)).reply(), rest);
            home.fails(&format!("pair | classify {option} | intercept --rules r.toml > out"), 0, words);
            assert!(!home.read("out").contains("\"mine\""), "{rest}");
            home.fails(&format!("weighbridge {option} --rules r.toml"), 0, words);
        }
    }
}

#[test]
fn a_mistake_in_a_filter_or_a_range_is_named() {
    for (rest, words) in [
        ("filter = ' '", "`filter` needs a command"),
        ("filter = 'cat'\nrate = 1", "exactly one of"),
        ("filter = 'cat'\ntimeout = -1", "`timeout` must be"),
        ("rate = 1\ntimeout = 1", "`timeout` needs a `filter`"),
        ("rate = 0.2\nrate_low = 0.5", "need a `rate` between them"),
        ("cap = 2\nredone = 5", "`redone` must be from 0 to 1"),
    ] {
        home(&Session::new("s"), rest).fails("intercept --rules r.toml", 2, words);
    }
}

#[test]
fn no_scenario_saves_on_a_denial() {
    let mut session = Session::new("s");
    for opening in ["PreToolUse:Bash hook error: no", "The user doesn't want to proceed with this tool use."]
    {
        session.bash("grep a b", &format!("{opening}\n{}", rows(400))).failed();
    }
    session.bash("grep a b", &rows(400)).failed().last()["toolDenialKind"] = json!("permission-rule");
    for opening in ["A hook's own words", "Exit code 1"] {
        let line = session.bash("grep a b", &format!("{opening}\n{}", rows(400))).failed().last();
        line["version"] = json!("2.1.39");
        line["toolUseResult"] = json!("Error");
    }
    let calls = calls(&home(session.reply(), "rate = 1"), "--rules r.toml");
    assert_each(&calls[..4], |call| call["denied"] == true && call.get("savings").is_none());
    assert!(calls[4].get("denied").is_none() && calls[4]["savings"]["rtk"].is_object());
}

#[test]
fn a_cap_spares_deliberate_reads_and_its_low_end_pays_for_asking_again() {
    let mut session = Session::new("s");
    for command in ["make", "cat f", "sed -n 1,200p f", "git diff"] {
        session.bash(command, &rows(200));
    }
    let calls = calls(&Home::with(&[session.reply()]), "");
    let saving = &calls[0]["savings"]["cap-output"];
    let low = (saving["net_usd"].as_f64().unwrap() - calls[0]["turn_usd"].as_f64().unwrap()) / 2.0;
    near(saving["net_low_usd"].clone(), low, 1e-9);
    assert_each(&calls[1..], |call| call["savings"].get("cap-output").is_none());
}

#[test]
fn a_rule_that_tests_text_saves_nothing_on_records_without_it_and_says_so() {
    let mut session = Session::new("a");
    session.bash("make", &format!("{}keep", rows(400))).reply();
    for (unless, stage) in [
        ("result = { pattern = 'keep' }", "pair --no-text | classify"),
        ("result = { pattern = 'keep' }", "pair | classify --drop-text"),
        ("'input.command' = 'make'", "pair | classify --drop-text"),
    ] {
        let home = home(&session, &format!("unless = {{ {unless} }}\nrate = 0.9"));
        let ran = home.run(&format!("{stage} | intercept --rules r.toml"));
        assert!(ran.out.contains(r#""tool":"Bash""#) && !ran.out.contains(r#""mine""#), "{}", ran.out);
        assert!(ran.err.contains("had no text to read"), "{}", ran.err);
    }
}
