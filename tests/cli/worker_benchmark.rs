//! `scripts/bench-worker.sh`, with mock workers whose answers are known.

use crate::support::*;

/// Finds the planted facts in the prompt, and writes as many tests as the spec asks for.
const KEEPS: &str = r#"
prompt=$(cat)
last=$(echo "$prompt" | sed -n 's/.*refund1 to refund\([0-9]*\).*/\1/p')
if [ -z "$last" ]; then
    echo "$prompt" | awk 'marked || /throw|queue =/ { print } { marked = /@Deprecated|@Disabled/ }'
else
    echo '````'
    echo "$prompt" | grep -e '^package' -e '^class'
    for n in $(seq "$last"); do echo "  @Test void refund$n() {}"; done
    printf '}\n````\n'
fi
"#;

const SCRIPT: &str = "$ROOT/scripts/bench-worker.sh";
const READS: [&str; 3] = ["one-file", "source-and-test", "across-services"];

fn home() -> Home {
    let home = Home::new();
    home.write("keeps.sh", KEEPS);
    home
}

fn bench(worker: &str, options: &str) -> String {
    format!("WEIGHBRIDGE_WORKER='{worker}' {SCRIPT} {options}")
}

/// The cell of the printed table at a scenario's row and a column's heading.
fn cell<'a>(report: &'a str, scenario: &str, column: &str) -> &'a str {
    let row =
        |name: &str| report.lines().find(|line| line.starts_with(name)).expect(report).split_whitespace();
    let position = row("Scenario").position(|heading| heading == column).unwrap();
    row(scenario).nth(position).unwrap()
}

fn total(report: &str, scenarios: &[&str], column: &str) -> f64 {
    scenarios.iter().map(|scenario| cell(report, scenario, column).parse::<f64>().unwrap()).sum()
}

fn rate(report: &str) -> f64 {
    report.split_once("--rate ").expect(report).1.trim().parse().unwrap()
}

/// Asserts that the rate is what `saving` saved, as a share of all three reads, rounded down.
#[track_caller]
fn assert_rate_comes_from(report: &str, saving: &[&str]) {
    let saved = total(report, saving, "Without") - total(report, saving, "With");
    assert_eq!(rate(report), (100.0 * saved / total(report, &READS, "Without")).floor() / 100.0, "{report}");
}

#[test]
fn a_worker_that_keeps_the_facts_earns_its_rate_at_shunts_line_counts() {
    if !has("jq") {
        return;
    }
    let home = home();
    let report = home.out(&bench("sh keeps.sh", "-k kept"));
    for (scenario, lines, facts) in [
        ("one-file", "4014", "3/3"),
        ("source-and-test", "7408", "4/4"),
        ("across-services", "1281", "3/3"),
        ("code-write", "3667", "3/3"),
    ] {
        assert_eq!(cell(&report, scenario, "Lines"), lines);
        assert_eq!(cell(&report, scenario, "Facts"), facts);
    }
    assert_rate_comes_from(&report, &READS);
    assert!(rate(&report) > 0.95, "{report}");
    assert_eq!(home.read("kept/CartServiceTest.java").lines().count(), 3667);
    assert!(home.read("kept/one-file.answer").contains("FrozenLedgerException"));
    home.out(report.split_once("Use: ").unwrap().1.replace("--rate", "--demo --rate").as_str());
}

#[test]
fn a_short_answer_that_lost_the_facts_saves_nothing() {
    if !has("jq") {
        return;
    }
    // The prompt's last line is the question or the spec, so this also shows that they give no fact away.
    let report = home().out(&bench("tail -n 1", "-s 5"));
    for scenario in READS.into_iter().chain(["code-write"]) {
        assert!(cell(&report, scenario, "Facts").starts_with("0/"), "{report}");
        assert_eq!(cell(&report, scenario, "Saved"), "0%");
    }
    assert_eq!(rate(&report), 0.0);
}

#[test]
fn one_lost_fact_or_a_failure_takes_away_only_that_scenarios_saving() {
    if !has("jq") {
        return;
    }
    let ran = home().run(&bench("sh keeps.sh | grep -v -e emptyBasket -e queue", "-s 1"));
    assert_eq!(ran.status, 0, "{}", ran.err);
    assert_eq!(cell(&ran.out, "source-and-test", "Facts"), "3/4");
    assert_eq!(cell(&ran.out, "across-services", "Facts"), "failed");
    assert_rate_comes_from(&ran.out, &["one-file"]);
}

#[test]
fn answers_longer_than_the_files_give_a_rate_of_zero() {
    if !has("jq") {
        return;
    }
    let ran = home().run(&bench("sed p", "-s 2"));
    assert!(cell(&ran.out, "one-file", "Saved").starts_with('-'), "{}", ran.out);
    assert_eq!(rate(&ran.out), 0.0);
}

#[test]
fn a_broken_worker_or_a_bad_option_gives_an_error_and_no_rate() {
    if !has("jq") {
        return;
    }
    let home = home();
    let ran = home.run(&bench("false", "-s 1"));
    assert_eq!(ran.status, 1);
    assert!(ran.err.contains("no rate") && !ran.out.contains("--rate"), "{}", ran.err);
    home.fails(SCRIPT, 2, "set WEIGHBRIDGE_WORKER");
    for scale in ["0", "101", "0.5", "08"] {
        home.fails(&bench("cat", &format!("-s {scale}")), 2, "from 1 to 100");
    }
    home.write("mine/OrderService.java", "mine");
    home.fails(&bench("cat", "-k mine"), 1, "exists");
    assert_eq!(home.read("mine/OrderService.java"), "mine");
}
