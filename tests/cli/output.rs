//! `-o` destroys no file, and leaves none behind.

use std::io::Write;
use std::process::Stdio;

use crate::support::*;

fn home_with_records() -> Home {
    let home = Home::with(&[&ordinary("s")]);
    home.out("pair -o a; cp a b; ln -s a soft; ln a hard; weighbridge prices >prices");
    home
}

#[test]
fn no_input_is_replaced_under_any_name() {
    let home = home_with_records();
    home.write("rules", "[[rule]]\nname = 'a'\nrate = 1.0\nwhen = { tool = 'Read' }");
    home.write("families", "quiet = []");
    let before = home.out("cat a prices rules families");
    for script in [
        "aggregate a -o a",
        "aggregate b ./a -o soft",
        "aggregate soft -o a",
        "aggregate hard -o a",
        "aggregate -o a <a",
        "aggregate /dev/stdin -o a <a",
        "aggregate b --compare a -o a",
        "weighbridge --compare a -o a",
        "weighbridge --prices prices -o prices",
        "WEIGHBRIDGE_PRICES=prices pair -o prices",
        "intercept a --prices prices -o prices",
        "intercept a --rules rules -o rules",
        "classify a --families families -o families",
        "touch -t 202001010000 .claude/projects/p/s.jsonl; pair --since 2099-01-01 -o .claude/projects/p/s.jsonl",
        "pair - -o .claude/projects/p/s.jsonl <.claude/projects/p/s.jsonl",
    ] {
        home.fails(script, 2, "is one of the files being read");
        assert_eq!(home.out("cat a prices rules families"), before, "{script}");
    }
}

#[test]
fn a_filter_rewrites_its_own_records_in_place() {
    home_with_records().same("classify a -o a; intercept -o a <a; cat a", "classify b | intercept");
}

#[test]
fn a_descriptor_is_appended_to() {
    let home = home_with_records();
    let expected = format!("old\n{}", home.out("aggregate a"));
    home.out("ln -s /dev/stderr error; ln -s /dev/fd descriptors");
    let mut outputs = vec!["/dev/stderr 2", "/dev/stdout 1", "/dev/fd/7 7", "error 2", "descriptors/7 7"];
    if cfg!(target_os = "linux") {
        outputs.push("/proc/self/fd/7 7");
    }
    for output in outputs {
        assert_eq!(
            home.out(&format!("echo old >log; aggregate a -o {output}>>log; cat log")),
            expected,
            "{output}"
        );
    }
}

#[test]
fn an_interrupted_run_leaves_the_old_file_and_no_other() {
    let home = home_with_records();
    home.write("out/old", "old");
    let records = home.read("a");
    // INT is left out, because a test run in the background inherits it as ignored.
    for signal in ["TERM", "HUP", "KILL"] {
        let mut run = home.command("exec classify -o out/old").stdin(Stdio::piped()).spawn().unwrap();
        // More than a pipe holds, so the run has begun to write.
        let mut stdin = run.stdin.take().unwrap();
        stdin.write_all(records.repeat((4 << 20) / records.len()).as_bytes()).unwrap();
        assert_eq!(home.out("ls -A out"), "old\n");
        home.out(&format!("kill -{signal} {}", run.id()));
        run.wait().unwrap();
        assert_eq!(home.out("ls -A out; cat out/old"), "old\nold");
    }
}
