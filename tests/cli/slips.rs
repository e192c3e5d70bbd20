//! What people type when they have not read the manual.

use crate::support::*;

fn home() -> Home {
    Home::with(&[Session::new("one").read("/work/shop/a.rs", 10).bash("ls", "a.rs").reply()])
}

#[test]
fn a_mistyped_field_or_another_tools_command_gets_a_suggestion() {
    let home = home();
    home.fails("weighbridge --by sesion", 2, "did you mean `session`?");
    home.fails("pair | aggregate --by modle,day", 2, "did you mean `model`?");
    home.fails("weighbridge daily", 1, "did you mean `weighbridge --by day`?");
    home.fails("weighbridge session", 1, "did you mean `weighbridge --table sessions`?");
    home.fails("weighbridge agregate", 1, "did you mean `weighbridge aggregate`?");
    assert!(!home.run("weighbridge elsewhere").err.contains("did you mean"));
    home.same("weighbridge", "cp -r .claude/projects daily; weighbridge daily");
}

#[test]
fn cost_is_a_sum_to_sort_by_and_a_format_may_be_in_capitals() {
    let home = home();
    home.same("weighbridge --by day,kind --sort cost", "weighbridge --by day,kind --sort usd");
    home.same("weighbridge --format HTML", "weighbridge --format html");
}

#[test]
fn the_name_of_the_output_chooses_the_format_unless_one_is_given() {
    let home = home();
    home.same("weighbridge -f html", "weighbridge -o x.html; cat x.html");
    home.same("weighbridge -f csv", "weighbridge -o x.CSV.gz; gzip -dc x.CSV.gz");
    home.same("weighbridge --session one -f json", "weighbridge --session one -o x.json; cat x.json");
    home.same("weighbridge", "weighbridge -f table -o x.html; cat x.html");
    home.same("weighbridge", "weighbridge -o x.txt; cat x.txt");
}

#[test]
fn an_empty_period_says_when_the_latest_data_is() {
    let home = home();
    let words = "the latest data is from 2026-09-01";
    home.fails("weighbridge --since 2030-01-01", 0, words);
    home.fails("pair --until 2020-01-01", 0, words);
    // Files that are too old to be read count too.
    home.fails("touch -d 2026-09-01 .claude/projects/p/*; weighbridge --since 2026-12", 0, words);
    assert_eq!(home.run("weighbridge --since 2030-01-01 -q; weighbridge --since 2026-09").err, "");
}

#[test]
fn a_sort_that_a_table_cannot_make_is_never_ignored_in_silence() {
    let home = home();
    for options in
        ["--table sessions --sort calls", "--table turns --sort tokens", "--session one --sort chars"]
    {
        home.fails(&format!("weighbridge {options}"), 2, "one of usd, requests, billed_tokens, miss_usd");
    }
    home.fails("weighbridge --table tools --sort requests", 2, "a sum of requests");
    home.fails("weighbridge --table savings --sort calls", 0, "has a fixed order");
    for options in ["--table sessions --sort cost", "--table top --sort calls", "--sort calls"] {
        assert_eq!(home.run(&format!("weighbridge {options}")).err, "");
    }
}

#[test]
fn saved_output_in_the_wrong_place_is_sent_to_the_right_one() {
    let home = home();
    for save in ["pair", "weighbridge --by day -f json", "weighbridge -f json"] {
        home.fails(
            &format!("{save} -o saved.gz; weighbridge saved.gz"),
            1,
            "`weighbridge aggregate saved.gz`",
        );
    }
    let ran =
        home.fails("weighbridge --by day -f json | aggregate --table sessions", 1, "rows hold only sums");
    assert!(!ran.err.contains("0.1.0"));
}

#[test]
fn another_tools_option_gets_ours_where_the_command_has_it() {
    let home = home();
    home.fails("weighbridge --json", 2, "did you mean '--format json'?");
    home.fails("weighbridge aggregate --model opus", 2, "did you mean '--by model'?");
    home.fails("weighbridge --sinc 3d", 2, "'--since'");
    for command in ["pair --json", "weighbridge pair --json", "weighbridge --nonsense"] {
        assert!(!home.fails(command, 2, "unexpected argument").err.contains("tip"), "{command}");
    }
}

#[test]
fn a_sheet_given_as_rows_gets_one_error_that_says_how_to_save_rows() {
    let home = home();
    for options in ["--by day -f csv", "-f tsv", "--table sessions -f csv"] {
        let ran = home.fails(&format!("weighbridge {options} -o sheet; aggregate sheet"), 1, "--format json");
        assert_eq!(ran.err.lines().count(), 1);
    }
}

#[test]
fn a_window_may_be_written_as_reports_write_it() {
    let home = Home::new();
    let sweep = |window: &str| format!("weighbridge --demo --table compaction --compact-window {window}");
    for window in ["250k", "250K", "250,000"] {
        home.same(&sweep(window), &sweep("250000"));
    }
    for window in ["250", "2M", "250kk", "k"] {
        home.fails(&sweep(window), 2, "such as 200k");
    }
}

#[test]
fn a_session_that_is_not_found_may_be_too_short_or_another_agents() {
    let home = home();
    home.fails("weighbridge --session on", 0, "first 8 characters");
    home.fails("weighbridge archive saved; weighbridge saved --session on", 0, "first 8 characters");
    let ran = home.fails("pair --session 0a1b2c3d", 0, "nothing in the period matches");
    assert!(!ran.err.contains("8 characters") && !ran.err.contains("--agent"), "{}", ran.err);
    home.write(".codex/sessions/rollout.jsonl", "{}\n");
    home.fails("pair --session 0a1b2c3d", 0, "Codex has some: use --agent codex");
    assert!(!home.run("pair .claude --session 0a1b2c3d").err.contains("--agent"));
}
