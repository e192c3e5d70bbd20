//! aggregate counts records as they come, and counts them anew if an id repeats or a row comes.

use crate::support::*;

fn home() -> Home {
    let home = Home::new();
    home.out("pair --demo | classify --drop-text > classified; intercept classified > records");
    home
}

#[test]
fn every_table_is_the_same_when_each_record_also_comes_less_complete() {
    let home = home();
    for options in ["", "--table all", "-f json", "-f html", "--by day,model -f json"] {
        let once = format!("aggregate {options} records");
        home.same(&once, &format!("aggregate {options} classified records"));
        home.same(&once, &format!("aggregate {options} records classified records"));
    }
}

#[test]
fn rows_add_to_records_whether_they_come_before_between_or_after_them() {
    let home = home();
    home.out("aggregate --by kind,tool --label other -f json records > rows");
    let bill = |files: &str| home.json(&format!("aggregate -f json {files}"))[0]["usd"].clone();
    near(bill("records rows"), 2.0 * bill("records").as_f64().unwrap(), 1e-8);
    for files in ["rows records", "records rows records"] {
        home.same("aggregate -f json records rows", &format!("aggregate -f json {files}"));
    }
}

#[test]
fn a_table_of_thousands_of_rows_has_each_once_and_in_order_in_every_format() {
    let home = Home::new();
    let record = |chars: u64| json!({"v": 1, "id": format!("n{chars}"), "tool": "Read", "chars": chars});
    home.write("records", ndjson(&(0..5000).map(record).collect::<Vec<_>>()));
    let expected: Vec<String> = (0..5000).rev().map(|chars| format!("n{chars}")).collect();
    for format in ["table", "csv", "tsv"] {
        let printed = home.out(&format!("aggregate --by id -f {format} records"));
        let first_cells = printed.lines().filter_map(|line| line.split([' ', ',', '\t']).next());
        let ids: Vec<&str> = first_cells.filter(|cell| cell.starts_with('n') && *cell != "no").collect();
        assert_eq!(ids, expected, "{format}");
    }
    let rows = home.json("aggregate --by id -f json records");
    assert!(rows.iter().map(|row| &row["id"]).eq(&expected));
    let marks: std::collections::BTreeSet<&str> =
        rows.iter().filter_map(|row| row["marks"].as_str()).collect();
    assert_eq!(marks.len(), expected.len());
}
