//! The live hook.

use crate::support::*;

pub fn files() -> Home {
    let home = Home::new();
    for (name, lines) in [
        ("big.txt", 351),
        ("edge.txt", 350),
        ("small.txt", 10),
        ("src/big.rs", 900),
        ("my big.txt", 500),
        ("big.zz.PNG", 900),
        ("big.zz.ipynb", 900),
    ] {
        home.write(&format!("work/{name}"), "x\n".repeat(lines));
    }
    home.write("work/unterminated.txt", "x\n".repeat(350) + "x");
    home
}

/// The reason for the denial, if the call is denied.
pub fn denial(home: &Home, environment: &str, tool: &str, input: &Value) -> Option<String> {
    home.write(
        "event",
        json!({"tool_name": tool, "tool_input": input, "cwd": home.path("work")}).to_string(),
    );
    let answer = home.json(&format!("{environment} intercept --hook < event")).pop()?;
    let decision = &answer["hookSpecificOutput"];
    assert_eq!([&decision["hookEventName"], &decision["permissionDecision"]], ["PreToolUse", "deny"]);
    decision["permissionDecisionReason"].as_str().map(Into::into)
}

#[test]
fn it_denies_whole_reads_of_long_files_and_prints_nothing_otherwise() {
    let home = files();
    for (path, denied) in [
        ("big.txt", true),
        ("edge.txt", false),
        ("unterminated.txt", false),
        ("gone", false),
        ("big.zz.PNG", false),
        ("big.zz.ipynb", false),
    ] {
        assert_eq!(denial(&home, "", "Read", &json!({"file_path": path})).is_some(), denied, "{path}");
    }
    for (command, denied) in
        [("tail -3 src/*.rs", true), ("tail -n 3 src/big.rs", false), ("cat src/big.rs | wc", false)]
    {
        assert_eq!(denial(&home, "", "Bash", &json!({"command": command})).is_some(), denied, "{command}");
    }
    assert_eq!(denial(&home, "", "Read", &json!({"file_path": "big.txt", "limit": 9})), None);
}

#[test]
fn it_denies_powershells_whole_reads_and_passes_its_bounded_ones() {
    let home = files();
    home.write("work/it's [id].tsx", "x\n".repeat(400));
    let denial_of =
        |command| denial(&home, "WEIGHBRIDGE_WORKER=llm", "PowerShell", &json!({"command": command}));
    for command in [r"Get-Content .\src\big.rs", "gc -Raw 'my big.txt'", r"type src\*.rs", "cat big.txt"] {
        assert!(denial_of(command).is_some(), "{command}");
    }
    for command in ["gc edge.txt", "gc gone", "gc big.txt -Tail 9", "cat big.txt | select -First 9"] {
        assert_eq!(denial_of(command), None, "{command}");
    }
    assert!(denial_of("gc -LiteralPath \"it's [id].tsx\"").unwrap().ends_with("it''s [id].tsx'"));
}

#[test]
fn its_denial_says_what_to_do_instead() {
    let home = files();
    let input = json!({"file_path": "my big.txt"});
    let plain = denial(&home, "", "Read", &input).unwrap();
    assert!(
        plain.starts_with("File is 500 lines (threshold: 350)")
            && plain.contains("offset")
            && !plain.contains("bulk-read")
    );
    let offer = denial(&home, "WEIGHBRIDGE_WORKER=llm", "Read", &input).unwrap();
    assert!(offer.contains(": weighbridge bulk-read --question") && offer.ends_with("my big.txt'"));
    home.write("work/long", "x\n".repeat(2_000_000));
    let too_long = denial(&home, "WEIGHBRIDGE_WORKER=llm", "Read", &json!({"file_path": "long"})).unwrap();
    assert!(too_long.starts_with("File is over ") && !too_long.contains("bulk-read"));
}

#[test]
fn it_never_waits_on_a_pipe_or_a_device() {
    let home = files();
    home.out("mkfifo work/pipe");
    for path in ["pipe", "/dev/zero", "src"] {
        assert_eq!(denial(&home, "", "Read", &json!({"file_path": path})), None);
    }
}

#[test]
fn a_read_goes_through_when_the_hook_cannot_judge_it() {
    for script in [
        "intercept --hook",
        "echo '{\"tool' | intercept --hook",
        "intercept --hook --min-lines x",
        "weighbridge intercept --oops --hook",
    ] {
        let ran = Home::new().run(script);
        assert_eq!((ran.status, ran.out.as_str(), ran.err.is_empty()), (0, "", false), "{script}");
    }
}

#[test]
fn nothing_else_fails_open() {
    for script in ["pair intercept.jsonl --hookz", "weighbridge pair intercept --hook", "intercept --hookz"] {
        Home::new().fails(script, 2, "--hook");
    }
}
