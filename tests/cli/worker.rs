//! `bulk-read` and `code-write`, with a shell command as the worker.

use crate::support::*;

const WRITE: &str = "WEIGHBRIDGE_WORKER='cat answer' weighbridge code-write --spec new --reference old";

#[test]
fn a_target_gets_only_the_file_and_never_a_part_of_one() {
    let home = Home::new();
    home.write("old", "old\n");
    home.write("answer", "Here is the file:\n\n```rust\nfn new() {");
    home.fails(&format!("{WRITE} --target old"), 1, "code-write: the worker's answer is cut off");
    assert_eq!(home.read("old"), "old\n");
    home.write("answer", "Here is the file:\n\n```rust\nfn new() {}\n```\n\nRun:\n```sh\ncargo test\n```\n");
    home.out(&format!(
        "ln -s old link; {WRITE} --target link; test -L link; umask 022; {WRITE} --target a/b.rs"
    ));
    assert_eq!([home.read("old"), home.read("a/b.rs"), home.out(WRITE)], ["fn new() {}\n"; 3]);
    assert!(home.out("ls -l a/b.rs").starts_with("-rw-r--r--"));
}

#[test]
fn the_scripts_work_through_a_link() {
    let home = Home::new();
    home.write("a", "words");
    home.out("ln -s $ROOT/scripts/bulk-read $ROOT/scripts/code-write .");
    assert!(home.out("WEIGHBRIDGE_WORKER=cat ./bulk-read --question q --paths a").contains("words"));
    assert_eq!(home.out("WEIGHBRIDGE_WORKER='echo b' ./code-write --spec s --reference a"), "b\n");
    home.fails("./bulk-read --paths a", 2, "bulk-read: usage: bulk-read --question");
}

#[test]
fn a_prompt_over_the_limit_is_not_sent() {
    let home = Home::new();
    home.write("a", "x".repeat(400_000));
    home.fails(
        "WEIGHBRIDGE_WORKER='touch ran' weighbridge bulk-read --question q --paths a",
        1,
        "over the limit",
    );
    assert!(!home.path("ran").exists());
}

#[test]
fn the_worker_and_its_children_end_with_us() {
    for signal in ["TERM", "KILL"] {
        let home = Home::new();
        home.write("a", "words");
        // The pipe stays open for as long as any part of the worker lives.
        let said = home.out(&format!(
            "exec 2>/dev/null; mkfifo life
            WEIGHBRIDGE_WORKER='(echo up; sleep 20; echo survived) >life | cat' $ROOT/scripts/bulk-read --question q --paths a &
            {{ read -r up; kill -{signal} $!; cat; }} <life"
        ));
        assert_eq!(said, "");
    }
}
