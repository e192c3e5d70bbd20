//! Paths into fields, and fields as other tools write them back.

use crate::support::*;

const RECORDS: &str = r#"{"v":1,"id":"1","kind":"call","ts":"2026-09-01T09:00:20.000Z","day":"2026-09-01","session":"77","project":"/p","tool":"Read","is_error":true,"chars":9,"result_chars":8,"usd":0.5}
{"v":1,"id":"2","kind":"prompt","day":"2026-09-02","chars":4,"usd":0.25}
"#;
const FROM_PANDAS: &str = r#"{"v":1,"id":1,"kind":"call","ts":1788253220000,"day":1788220800000,"session":77.0,"project":"\/p","tool":"Read","is_error":1.0,"chars":9,"result_chars":8.0,"usd":0.5}
{"v":1,"id":2,"kind":"prompt","ts":null,"day":"2026-09-02T00:00:00.000","session":null,"project":null,"tool":null,"is_error":null,"chars":4,"result_chars":null,"usd":0.25}
"#;

#[test]
fn records_that_went_through_pandas_give_the_same_report() {
    let home = Home::new();
    home.write("ours", RECORDS);
    home.write("theirs", FROM_PANDAS);
    for options in ["", "--by id,ts,day,week,session,project,is_error -f json"] {
        let [ours, theirs] =
            ["ours", "theirs"].map(|file| format!("classify {file} | intercept | aggregate {options}"));
        home.same(&ours, &theirs);
    }
}

#[test]
fn a_row_that_went_through_pandas_joins_its_group() {
    let home = Home::new();
    home.write("ours", RECORDS.lines().next().unwrap());
    home.write("row", r#"{"v":1.0,"by":["is_error","session"],"is_error":1.0,"session":77.0,"calls":2.0,"usd":null,"other":0.0}"#);
    let rows = home.json("aggregate ours row --by is_error,session -f json");
    assert_eq!(the(&rows, "is_error", true)["calls"], 3);
}

#[test]
fn groups_take_paths_into_every_nested_field() {
    let home = Home::new();
    let record = json!({"v": 1, "tool": "Read", "chars": 9, "result_chars": 9, "unpriced": {"gpt-9.1": 5},
        "charges": [{"billed_tokens": 5, "day": "2026-09-01"}],
        "savings": {"shunt": {"calls": 1}}, "sweep": {"50": {"chars": 9}}});
    home.write("a", ndjson(&[record]));
    for (path, value) in [
        ("savings.shunt.calls", json!(1)),
        ("sweep.50.chars", json!(9)),
        ("unpriced.gpt-9.1", json!(5)),
        ("charges.0.day", json!("2026-09-01")),
    ] {
        assert_eq!(home.json(&format!("aggregate a --by {path} -f json"))[0][path], value);
    }
}

#[test]
fn a_rule_sees_the_savings_of_this_run() {
    let home = Home::new();
    let rule =
        "[[rule]]\nname = 'mine'\nrate = 1.0\nwhen = { 'savings.shunt.calls' = 1, 'sweep.350.calls' = 1 }";
    home.write("rules", rule);
    let records = home.json("pair --demo | classify | intercept --rules rules");
    let reached = |name: &str| records.iter().filter(|record| record["savings"][name].is_object()).count();
    assert!(reached("shunt") > 0);
    assert_eq!(reached("mine"), reached("shunt"));
}
