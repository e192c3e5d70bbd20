//! The scripts for cron, and those that delegate to a worker.

use crate::support::*;

const CRON: &str = "env -i HOME=$HOME WEIGHBRIDGE=$(command -v weighbridge)";
const ARCHIVED: &str = "aggregate archive/*.gz --by day -f tsv";
const LIVE: &str = "pair | classify | aggregate --by day -f tsv";

#[track_caller]
fn cron(home: &Home, script: &str) {
    let ran = home.run(&format!("{CRON} $ROOT/scripts/{script}"));
    assert_eq!((ran.status, ran.out + &ran.err), (0, String::new()));
}

#[test]
fn the_weekly_report_is_dated_and_against_the_week_before() {
    let mut session = Session::at("s", jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * 10));
    let home = Home::with(&[session.fetch(500).reply().wait(24 * 8).fetch(900).reply()]);
    cron(&home, "report.sh -f markdown -l 'the team' reports");
    let report = home.out("cat reports/weighbridge-20??-??-??.md");
    assert!(
        report.contains("the team, ") && report.contains("Against ") && report.contains("| change |"),
        "{report}"
    );
    home.fails("$ROOT/scripts/report.sh -f markdown reports missing.jsonl", 1, "missing.jsonl");
    assert_eq!(home.out("cat reports/weighbridge-20??-??-??.md"), report);
    home.fails("$ROOT/scripts/report.sh -b 'calls>0' reports", 3, "budget crossed");
    home.fails("weighbridge weekly -f csv reports", 2, "html, markdown or table");
    home.fails("weighbridge weekly reports --since 3d", 2, "its own period");
    let names = home.out("ls -A reports | sed 's/-20..-..-..//' | LC_ALL=C sort");
    assert_eq!(names, "weighbridge-partial.md\nweighbridge.html\nweighbridge.md\n");
}

#[test]
fn the_weekly_report_warns_of_a_filter_that_matches_nothing() {
    let mut session = Session::at("s", jiff::Timestamp::now() - jiff::SignedDuration::from_hours(48));
    let home = Home::with(&[session.reply()]);
    for filter in ["--project shpo", "--session t"] {
        home.fails(&format!("weighbridge weekly reports {filter} -b 'usd>1'"), 0, "matches");
    }
    cron(&home, "report.sh reports --project shop");
    cron(&home, "report.sh reports --project shpo -q");
}

#[test]
fn the_archive_catches_up_and_may_run_again_or_twice_at_once() {
    let mut session = ordinary("s");
    let home = Home::new();
    for hours in [0, 1, 24 * 100, 24 * 30] {
        home.save(session.wait(hours).fetch(100).reply());
        cron(&home, "archive.sh archive");
        home.same(LIVE, ARCHIVED);
    }
    home.out("$ROOT/scripts/archive.sh archive & first=$!; $ROOT/scripts/archive.sh archive; wait $first");
    home.same(LIVE, ARCHIVED);
    assert_eq!(home.out("ls archive"), "2026-09.ndjson.gz\n2026-12.ndjson.gz\n2027-01.ndjson.gz\n");
    assert!(!home.out("gzip -dc archive/*").contains("plain words"));
}

#[test]
fn the_archive_keeps_what_was_deleted_and_gains_what_is_new() {
    let old = ordinary("old");
    let mut live = ordinary("live");
    let home = Home::with(&[&old, &live]);
    cron(&home, "archive.sh archive");
    home.save(live.fetch(300).reply());
    let whole = home.out(LIVE);
    for deleted in ["old", "live"] {
        home.out(&format!("rm .claude/projects/p/{deleted}.jsonl"));
        cron(&home, "archive.sh archive");
        assert_eq!(home.out(ARCHIVED), whole);
    }
}

#[test]
fn the_archive_does_not_count_a_fork_again_once_its_parent_is_gone() {
    for renamed in [false, true] {
        let parent = ordinary("parent");
        let mut fork = parent.fork("fork");
        fork.lines.iter_mut().filter(|_| renamed).for_each(|line| line["sessionId"] = json!("fork"));
        let home = Home::with(&[&parent, fork.prompt().fetch(100).reply()]);
        cron(&home, "archive.sh archive");
        home.same(
            ARCHIVED,
            &format!("rm .claude/projects/p/parent.jsonl; $ROOT/scripts/archive.sh archive; {ARCHIVED}"),
        );
    }
}

#[test]
fn the_archive_survives_a_kill_at_any_point() {
    use std::os::unix::process::CommandExt;
    let mut session = ordinary("s");
    let home = Home::with(&[&session]);
    cron(&home, "archive.sh archive");
    let old = home.out(ARCHIVED);
    (0..300).for_each(|_| _ = session.fetch(100));
    home.save(&session);
    let new = home.out(LIVE);
    for milliseconds in (0..120).step_by(4) {
        let mut run =
            home.command("TMPDIR=$HOME $ROOT/scripts/archive.sh archive").process_group(0).spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(milliseconds));
        home.run(&format!("kill -KILL -- -{}", run.id()));
        run.wait().unwrap();
        assert!([&old, &new].contains(&&home.out(ARCHIVED)));
    }
    cron(&home, "archive.sh archive");
    assert_eq!(home.out(ARCHIVED), new);
}

#[test]
fn bulk_read_pipes_files_and_question_to_the_worker_as_text() {
    let home = Home::new();
    home.write("a b.txt", "first $(touch ran)");
    home.write("-c.txt", "second");
    let prompt = home.out("WEIGHBRIDGE_WORKER=cat $ROOT/scripts/bulk-read --paths 'a b.txt' -c.txt --question 'why `touch ran`'");
    assert!(
        ["first $(touch ran)", "second", "why `touch ran`"].iter().all(|part| prompt.contains(part))
            && !home.path("ran").exists()
    );
    home.fails(
        "WEIGHBRIDGE_WORKER=cat $ROOT/scripts/bulk-read --question q --paths gone",
        1,
        "cannot read gone",
    );
    home.fails("$ROOT/scripts/bulk-read --question q --paths 'a b.txt'", 2, "set WEIGHBRIDGE_WORKER");
}

#[test]
fn code_write_changes_its_target_only_if_the_worker_succeeds() {
    let home = Home::new();
    let write = "$ROOT/scripts/code-write --spec new --reference old --target old";
    home.write("old", "old\n");
    for (worker, message) in [("echo half; exit 4", "failed with status 4"), ("echo", "gave no answer")] {
        home.fails(&format!("WEIGHBRIDGE_WORKER='{worker}' {write}"), 1, message);
        assert_eq!(home.read("old"), "old\n");
    }
    home.write("answer", "\n```sh\nnew\n```\nDone.\n");
    assert_eq!(
        home.out(&format!("chmod +x old; WEIGHBRIDGE_WORKER='cat answer' {write}; test -x old")),
        "Wrote 1 lines to old\n"
    );
    assert_eq!(home.read("old"), "new\n");
}
