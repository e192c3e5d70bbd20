//! The rules of the pipe.

use crate::support::*;

const FULL: &str = "pair | classify | intercept";

fn home() -> Home {
    Home::with(&[&ordinary("a"), &ordinary("b")])
}

#[test]
fn one_process_prints_the_bytes_of_four() {
    let home = home();
    for options in [
        "",
        "-f json",
        "-f csv",
        "-f html",
        "-f markdown",
        "-f folded",
        "--by day,tool -f tsv",
        "--by result",
    ] {
        home.same(&format!("weighbridge {options}"), &format!("{FULL} | aggregate {options}"));
    }
    home.same("weighbridge pair | weighbridge classify | weighbridge intercept", FULL);
}

/// One process drops bodies early unless something needs them, and these rules do.
#[test]
fn one_process_equals_the_pipe_with_rules_that_read_bodies() {
    let home = home();
    for condition in
        ["result = { pattern = '^M ' }", "'input.command' = 'git status'", "command = 'git status'"]
    {
        home.write("rules.toml", format!("[[rule]]\nname = 'mine'\nrate = 0.5\n[rule.when]\n{condition}\n"));
        let rows = home.json("weighbridge --rules rules.toml --table savings -f json");
        assert_eq!(the(&rows, "scenario", "mine")["calls"], 2, "{condition}");
        for format in ["table", "json", "html"] {
            home.same(
                &format!("weighbridge --rules rules.toml -f {format}"),
                &format!("{FULL} --rules rules.toml | aggregate -f {format}"),
            );
        }
    }
}

#[test]
fn one_process_equals_the_pipe_when_comparing() {
    let home = home();
    home.out("pair --until 2026-09-02 | classify | intercept > records; aggregate records -f json > rows");
    for saved in ["records", "rows"] {
        assert!(home.out(&format!("weighbridge --compare {saved}")).contains("Against 2026-09-01"));
        for format in ["table", "json", "html"] {
            let options = format!("--compare {saved} -f {format}");
            home.same(&format!("weighbridge {options}"), &format!("{FULL} | aggregate {options}"));
        }
    }
}

/// One process trusts that pair's ids are unique, while the pipe's aggregate drops repeats.
#[test]
fn one_process_equals_the_pipe_over_forks() {
    let parent = ordinary("parent");
    let mut fork = parent.fork("fork");
    fork.prompt().read("/work/shop/big.rs", 900).reply();
    let mut fork_of_fork = fork.fork("second");
    fork_of_fork.wait(24).prompt().fetch(300).reply();
    let home = Home::with(&[&parent, &fork, &fork_of_fork]);
    let total = &home.json("weighbridge -f json")[0];
    assert_eq!(total["billed_tokens"], parent.billed + fork.billed + fork_of_fork.billed);
    for period in ["", "--since 2026-09-03"] {
        for options in ["", "-f json", "--by session,kind -f csv"] {
            home.same(
                &format!("weighbridge {period} {options}"),
                &format!("pair {period} | classify | intercept | aggregate {options}"),
            );
        }
    }
}

#[test]
fn an_output_file_is_compressed_by_its_ending() {
    let home = home();
    home.same("pair", "pair -o records.gz; gzip -dc records.gz");
    home.out("pair -o records.zst");
    let unpacked = zstd::decode_all(std::fs::File::open(home.path("records.zst")).unwrap()).unwrap();
    assert_eq!(unpacked, home.out("pair").as_bytes());
}

#[test]
fn records_may_be_sorted_split_and_joined_between_stages() {
    let home = home();
    home.same("weighbridge", "pair | sort -r | classify | awk 'NR % 2 { print > \"odd\"; next } 1' > even; intercept even odd | aggregate");
}

#[test]
fn shares_are_of_the_records_that_arrive() {
    if has("jq") {
        let tools = home()
            .json("pair | jq -c 'select(.tool == \"Read\")' | classify | aggregate --table tools -f json");
        assert_eq!(tools.len(), 2);
        near(sum(&tools, "chars_pct"), 100.0, 1e-5);
    }
}

#[test]
fn unknown_fields_pass_untouched() {
    let home = home();
    let mine = r#""mine":{"z":1.10,"a":"\u00e9\/","n":123456789012345678901234567890}"#;
    home.write("records", home.out("pair").replace("{\"v\":1,", &format!("{{{mine},\"v\":1,")));
    let out = home.out("classify --drop-text records | intercept | classify");
    assert_eq!(out.lines().count(), home.read("records").lines().count());
    assert_each(out.lines(), |line| line.contains(mine));
}

#[test]
fn a_field_added_with_jq_can_be_grouped_on() {
    if has("jq") {
        let rows = home().json("pair | jq -c '.team = {name: (.session + \"-team\")}' | classify | aggregate --by team.name -f json");
        assert_eq!(the(&rows, "team.name", "a-team")["calls"], 5);
    }
}

#[test]
fn a_stage_run_twice_changes_nothing() {
    let home = home();
    home.same("pair | classify", "pair | classify | classify");
    home.same("pair | classify --drop-text", "pair | classify --drop-text | classify --drop-text");
    home.same(FULL, "pair | classify | intercept --min-lines 5 | intercept");
}

#[test]
fn dropping_text_changes_no_report() {
    let home = home();
    home.same(
        "weighbridge -f json",
        "pair | classify --drop-text | classify | intercept | aggregate -f json",
    );
    assert!(!home.out("pair | classify --drop-text").contains("let x"));
}

#[test]
fn plain_sums_give_the_bill_and_all_content() {
    let home = home();
    let session = ordinary("a");
    let records = home.json("pair");
    let total = &home.json("weighbridge -f json")[0];
    assert_eq!(sum(&records, "billed_tokens"), 2.0 * session.billed as f64);
    near(total["usd"].clone(), sum(&records, "usd"), 1e-9);
    near(total["chars"].clone(), sum(&records, "chars"), 0.0);
    let with_awk =
        home.out("pair | aggregate --by kind -f tsv | awk -F'\\t' 'NR > 1 { n += $5 } END { print n }'");
    assert_eq!(with_awk.trim(), (2 * session.billed).to_string());
}

#[test]
fn the_thread_count_changes_no_byte() {
    let mut long = Session::new("long");
    (0..300).for_each(|_| _ = long.fetch(10_000).compact());
    let home = Home::with(&[&long, &ordinary("a"), long.fork("fork").reply()]);
    home.same("pair -j 1 | cksum", "pair -j 7 | cksum");
    home.same("pair .claude/projects/p/long.jsonl | cksum", "pair - < .claude/projects/p/long.jsonl | cksum");
}

#[test]
fn inputs_are_the_default_folder_files_folders_or_stdin() {
    let home = home();
    for same in ["pair .claude", "pair .claude/projects/p/*", "cat .claude/projects/p/* | pair -"] {
        home.same("pair", same);
    }
    home.same("pair", "mv .claude other; CLAUDE_CONFIG_DIR=missing,other pair");
    home.same("pair other | classify", "pair other > records; classify records");
}

#[test]
fn a_stage_explains_itself_on_a_terminal() {
    if cfg!(target_os = "linux") && has("script") {
        let ran = Home::new().run("script -qec classify /dev/null");
        assert!(ran.status == 2 && ran.out.contains("pair --since 30d | classify"), "{}", ran.out);
    }
}

#[test]
fn exit_statuses_say_what_happened() {
    let home = home();
    assert!(home.out("weighbridge --since 2030-01-01").contains("no records in this period"));
    assert_eq!(home.out("pair --since 2030-01-01 | classify | intercept | aggregate -f json"), "");
    assert!(home.fails("weighbridge .claude missing.jsonl", 1, "missing.jsonl").out.contains("10 calls"));
    home.fails("pair --since soon", 2, "expected 30d");
    home.fails("pair --tz Mars/Olympus", 2, "not a known time zone");
    home.fails("aggregate --nonsense", 2, "--nonsense");
    assert!(
        home.fails("weighbridge --fail-if 'usd>0.01'", 3, "budget crossed: usd>0.01")
            .out
            .contains("Where it goes")
    );
}

#[test]
fn a_closed_pipe_is_success() {
    let mut session = Session::new("s");
    (0..200).for_each(|_| _ = session.fetch(5000));
    let home = Home::with(&[&session]);
    for script in ["pair | classify | intercept | head -c 1", "weighbridge --by id,result -f csv | head -c 1"]
    {
        let ran = home.run(script);
        assert_eq!((ran.status, ran.err.as_str()), (0, ""), "{script}");
    }
}

#[test]
fn aggregate_makes_the_tables_that_the_fields_allow() {
    let home = home();
    let after_pair = home.out("pair | aggregate --table all");
    assert!(after_pair.contains("Where it goes") && !after_pair.contains("Result sizes"));
    assert!(home.out("pair | classify | aggregate").contains("Result sizes"));
    assert!(!home.out("pair | intercept | aggregate --table savings -f tsv").contains("rtk"));
    home.fails("pair | aggregate --table sizes", 1, "`classify` adds");
    home.fails("pair | aggregate --by family", 1, "`classify` adds");
    home.fails("pair | classify | aggregate --table savings", 1, "`intercept` adds");
    home.fails("pair | aggregate --by toool", 2, "no record has a field `toool`");
}

#[test]
fn transcripts_are_only_read() {
    home().fails("pair -o .claude/projects/p/a.jsonl", 2, "one of the files being read");
    let home = home();
    let listing = "find . -type f | sort | xargs cksum";
    home.same(listing, &format!("weighbridge > /dev/null; {listing}"));
}

#[test]
fn with_no_transcripts_it_says_where_it_looked() {
    let home = Home::new();
    home.fails("weighbridge", 1, ".claude/projects");
    home.fails("mkdir empty; weighbridge empty", 0, "no transcripts in empty");
}

#[test]
fn the_demo_is_labelled_and_help_ends_with_pipelines() {
    let home = Home::new();
    assert!(home.out("weighbridge --demo").contains("made-up sample"));
    home.same("weighbridge --demo", "pair --demo | classify | intercept | aggregate");
    for program in ["weighbridge", "pair", "classify", "intercept", "aggregate"] {
        assert!(home.out(&format!("{program} --help | tail -n 1")).contains(" | "));
        assert!(home.out(&format!("weighbridge man {program}")).contains(&format!(".TH {program}")));
        assert!(home.out(&format!("weighbridge completions bash {program}")).contains("--output"));
    }
}

#[test]
fn records_without_text_give_the_same_report_and_still_tell_of_a_result_that_never_came() {
    let mut session = ordinary("a");
    session.read("/work/long.rs", 900).bash("cat notes.md", "one\ntwo").reply();
    session.respond(json!([tool_use("toolu_never_answered_000", "Bash", json!({"command": "make"}))]), 50);
    let home = Home::with(&[&session]);
    let records = home.json("pair --no-text");
    assert_each(&records, |record| record.get("text").is_none() && record["result"].is_null());
    let with_result: Vec<&Value> = records.iter().filter(|record| record.get("result").is_some()).collect();
    assert_eq!(with_result, [the(&records, "id", "toolu_never_answered_000")]);
    assert_eq!(the(&records, "input", json!({"command": "cat notes.md"}))["body_lines"], 2);
    for stages in
        ["classify | intercept | aggregate -f json", "intercept | aggregate", "aggregate --by tool -f csv"]
    {
        home.same(&format!("pair | {stages}"), &format!("pair --no-text | {stages}"));
    }
}
