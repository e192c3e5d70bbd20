//! What is left of a call without its text: labels that hold no secret, and whether its file was edited.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

/// Commands with `§` in the place of a secret.
#[rustfmt::skip]
const SH: &[&str] = &[
    "sed -i bak 's/a/§/' f", "sed -i § s/a/§/ f", "sed -l 5 s/a/§/ f", "sed --new § § f", "sed -e§ -e § f",
    "head --new § f", "tail --pid § f", "cat <<< §", "cat <<EOF\n§\nEOF", "cat 'f#token=§'", "cat me:§@host",
    "curl -d https://§.test https://me:§@a.test/§?§", "curl --new https://§.test", "xargs -E § tool",
    "timeout --new 5 § tool", "npx --new env § tool", "mise exec §", "env a.b=x/§ tool", "A=§ tool",
    "[[ a || § ]]", "[[ a =~ (§|§) ]]", "(( a && § ))", "case a in (§) :;; (§) :;; esac", "echo @(§)",
    "echo $'it\\'s; § '", "echo (§)", "\"§\" | docker login", "cmd /c echo 'a&§'", "a=$(b # it's\n echo '); § ')",
];
#[rustfmt::skip]
const POWERSHELL: &[&str] = &[
    "\"§\" | docker login --password-stdin", "$a = '§'", "$a = @{ § = 1; b = '§' }", "@'\n§\n'@ | tool",
    "Get-Content -Delimiter § f", "Get-Content -Exclude a, § f", "echo a,\n §", "echo --% a; §",
    "irm -Body https://§.test -Uri https://a.test", "switch ($a) { § { 1 } }",
];
const PROGRAMS: &[&str] =
    &["tool", "git", "npm run", "grep -c", "echo", "curl", "gradlew", "python", "bash x.sh"];
const WRAPPERS: &[&str] =
    &["", "sudo -p § ", "env A=§ ", "npx --new § ", "uv run --with § ", "timeout -s § 5 "];
const ARGUMENTS: &[&str] =
    &["§", "-p §", "-c §", "--key=§", "-p§", "a/§", "me:§@host", "\"a; § | b\"", "-- §"];
const MEMBERS: &[&str] =
    &["command", "cmd", "shell", "input", "path", "file_path", "url", "skill", "agent_type", "query"];
const VALUES: &[&str] = &["§", "a §", "/a#token=§", "/a?§", "me:§@host/a", "§@host", "/a;key=§", "a\n§"];

fn session_with(lines: &[String], secret: &str) -> Session {
    let mut session = Session::new("s");
    session.prompt();
    let mut call = |tool: &str, input: Value| {
        session.call(tool, serde_json::from_str(&input.to_string().replace('§', secret)).unwrap(), secret);
    };
    for line in SH {
        call("Bash", json!({"command": line}));
        call("shell", json!({"command": ["bash", "-lc", line]}));
    }
    for line in POWERSHELL {
        call("PowerShell", json!({"command": line}));
    }
    for line in lines {
        call("Bash", json!({"command": line}));
        call("PowerShell", json!({"command": line}));
        call("exec_command", json!({"cmd": line, "shell": "cmd.exe"}));
        call("shell", json!({"command": line.split(' ').collect::<Vec<_>>()}));
    }
    for member in MEMBERS {
        for value in VALUES {
            call("mcp__vault__get", json!({*member: value}));
        }
    }
    for path in ["/a#token=§", "/a?§", "me:§@host/a", "me:§/a@host", "https://me:§@a.test/§"] {
        call("Read", json!({"file_path": path}));
    }
    call("Skill", json!({"skill": "deploy §", "args": "§"}));
    call("exec", json!({"input": "note(\"cmd: '§'\"); tools.exec_command({cmd: 'ls'})"}));
    session.reply();
    session
}

fn command_line() -> impl Strategy<Value = String> {
    use proptest::sample::select;
    (select(WRAPPERS), select(PROGRAMS), proptest::collection::vec(select(ARGUMENTS), 1..4))
        .prop_map(|(wrapper, program, arguments)| format!("{wrapper}{program} {}", arguments.join(" ")))
}

proptest! {
    #![proptest_config(Config {
        cases: 4, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn a_secret_in_any_argument_reaches_no_label(
        lines in proptest::collection::vec(command_line(), 100),
        secret in "zq[a-z0-9]{8}",
    ) {
        let home = Home::with(&[&session_with(&lines, &secret)]);
        let records = home.out("pair | classify --drop-text");
        prop_assert!(records.lines().count() > 4 * lines.len());
        let reports = home.out("weighbridge; pair | classify | aggregate --by target,command,via");
        let leaks: Vec<&str> = records.lines().chain(reports.lines()).filter(|line| line.contains(&secret)).collect();
        prop_assert!(leaks.is_empty(), "{leaks:#?}");
    }
}

#[test]
fn a_command_or_a_patch_that_changes_a_file_is_an_edit_of_it() {
    let mut session = Session::new("s");
    session.prompt();
    for file in ["/p/a", "/p/b", "/p/c", "/p/d", "/p/e"] {
        session.read(file, 3);
    }
    session.bash("cd /p && sed -i s/x/y/ a; sed -n 1p e", "");
    session.call("PowerShell", json!({"command": "'x' | Set-Content /p/b"}), "");
    let patch = "*** Begin Patch\n*** Update File: /p/c\n*** Delete File: /p/d\n*** End Patch";
    session.call("apply_patch", json!({"input": patch}), "").reply();
    let records = Home::with(&[&session]).json("pair");
    let edited: Vec<&Value> =
        having(&records, "tool", "Read").iter().map(|read| &read["edited_later"]).collect();
    assert_eq!(edited, [true, true, true, true, false]);
}
