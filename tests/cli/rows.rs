//! Grouping, merging, comparing and budgets.

use crate::support::*;

fn home() -> Home {
    let mut other = ordinary("b");
    other.wait(24 * 40).call("mcp__jira__get", json!({}), "ticket").reply();
    other.lines.iter_mut().for_each(|line| line["cwd"] = json!("/work/api"));
    Home::with(&[&ordinary("a"), &other])
}

#[test]
fn rows_by_project_merge_into_the_whole() {
    let home = home();
    home.out(
        "for p in shop api; do weighbridge --project $p --label $p --by kind,tool,day -f json; done > rows",
    );
    for options in ["--by tool -f json", "--by month,server", "--table savings", "--table tools -f csv"] {
        // These rows have no file paths, so their report says that it lacks one scenario.
        let scope = "sed '/^2026.*calls/,/\\$/d; /^hot-files is left out/,/is_error/d'";
        home.same(
            &format!("weighbridge {options} | {scope}"),
            &format!("aggregate rows {options} | {scope}"),
        );
    }
    let by_label = home.json("aggregate rows --by label -f json");
    assert_eq!(
        ["first_day", "last_day"].map(|end| &the(&by_label, "label", "shop")[end]),
        ["2026-09-01", "2026-09-02"]
    );
    assert!(!home.out("aggregate rows").contains("median"));
    home.fails("aggregate rows --by model", 1, "saved without `model`");
    home.fails("aggregate rows --table sizes", 1, "cannot be merged from rows");
}

#[test]
fn a_whole_json_report_can_be_merged_but_a_single_table_cannot() {
    let home = home();
    home.same("weighbridge --by tool -f json", "weighbridge -f json | aggregate --by tool -f json");
    home.fails(
        "weighbridge --table tools -f json | aggregate",
        1,
        "line 1: a table's rows cannot be added up again",
    );
}

#[test]
fn a_record_or_row_given_twice_counts_once() {
    let home = home();
    home.out("pair --until 2026-09-02 | classify | intercept > early; pair | classify | intercept > all");
    home.same("aggregate all", "aggregate early all all");
    home.same("aggregate all --by day", "aggregate all early --by day");
    assert_eq!(
        sum(
            &home.json("aggregate all --by tool -f json > rows; aggregate rows rows --by tool -f json"),
            "calls"
        ),
        11.0
    );
}

#[test]
fn weeks_months_and_servers_are_fields_too() {
    let home = home();
    assert_eq!(
        home.out("weighbridge --by week,month -f tsv | cut -f1-3"),
        "week\tmonth\tcalls\n2026-W36\t2026-09\t10\n2026-W42\t2026-10\t1\n"
    );
    assert_eq!(the(&home.json("weighbridge --by server -f json"), "server", "jira")["calls"], 1);
}

#[test]
fn what_a_limit_cuts_becomes_one_other_row() {
    let home = home();
    assert_eq!(
        home.out("weighbridge --by tool --sort calls --limit 2 -f tsv | cut -f1,2"),
        "tool\tcalls\nRead\t4\nBash\t4\nother\t3\n"
    );
    for field in ["eligible", "lines", "tool"] {
        let script = format!("weighbridge --by {field} --limit 1 -f json | aggregate --by {field} -f json");
        assert_eq!(sum(&home.json(&script), "calls"), 11.0);
    }
    home.fails("weighbridge --sort size", 2, "expected a --by field or one of usd");
}

#[test]
fn compare_shows_each_row_against_saved_records_or_rows() {
    let home = home();
    home.out("pair --until 2026-10 > records; weighbridge --until 2026-10 --by tool -f json > rows");
    for saved in ["records", "rows"] {
        let rows = home.json(&format!("weighbridge --since 2026-10 --by tool --compare {saved} -f json"));
        let gone = the(&rows, "tool", "Read");
        let then = home.json("cat rows");
        assert_eq!(
            [&gone["calls"], &gone["calls_before"], &gone["usd_before"]],
            [&json!(0), &json!(4), &the(&then, "tool", "Read")["usd"]]
        );
        assert_eq!(
            the(&rows, "tool", "mcp__jira__get")["usd_change"],
            the(&rows, "tool", "mcp__jira__get")["usd"]
        );
        assert!(
            home.out(&format!("weighbridge --since 2026-10 --compare {saved}"))
                .contains("Against 2026-09-01 to 2026-09-02")
        );
    }
}

#[test]
fn budgets_may_be_on_a_total_a_share_or_a_scenario() {
    let home = home();
    for (budget, status) in [
        ("calls>11", 0),
        ("calls>=11", 3),
        ("tool=Read:chars_pct>50", 3),
        ("tool=Bash:usd>50%", 0),
        ("scenario=rtk:net_usd>0", 3),
    ] {
        assert_eq!(home.run(&format!("weighbridge --fail-if '{budget}'")).status, status, "{budget}");
    }
    home.fails("weighbridge --fail-if 'tool=read:usd>1'", 1, "the records spell it `Read`");
    home.fails("weighbridge --fail-if 'money>1'", 2, "`money` is not a sum");
}

#[test]
fn a_saved_other_row_is_no_tool_and_no_family() {
    let home = Home::with(&[ordinary("s").bash("frobnicate", &words(9000)).reply()]);
    let rows =
        home.json("weighbridge --by family --sort chars --limit 1 -f json | aggregate --by family -f json");
    assert_eq!(rows.iter().map(|row| &row["calls"]).collect::<Vec<_>>(), [1, 5]);
    assert!(
        !home
            .out("weighbridge --by kind,tool --limit 0 -f json | aggregate --table tools")
            .contains("tool inputs")
    );
}

/// The files in `saved` were written by the release of their version, and never change.
#[test]
fn records_and_rows_saved_as_version_1_open_whole() {
    for file in ["v1-records", "v1-rows"] {
        let report = Home::new().json(&format!("aggregate $ROOT/tests/cli/saved/{file}.ndjson -f json"));
        assert_eq!([&report[0]["calls"], &report[0]["billed_tokens"]], [2, 431272]);
        near(report[0]["usd"].clone(), 0.39494875, 1e-8);
        near(the(&report, "scenario", "shunt")["net_usd"].clone(), -0.02990315, 1e-8);
    }
}
