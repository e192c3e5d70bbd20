//! Windows' shells and paths, shells inside shells, and worktrees.

use crate::support::*;

/// Checks the family and the target of each input, as a call of `tool` in `project`.
fn check(project: &str, tool: &str, cases: &[(Value, &str, &str)]) {
    let call = |input| json!({"v": 1, "kind": "call", "project": project, "tool": tool, "input": input});
    let home = Home::new();
    home.write("calls", ndjson(&cases.iter().map(|case| call(&case.0)).collect::<Vec<_>>()));
    let records = home.json("classify calls");
    assert_eq!(records.len(), cases.len());
    for (record, (input, family, target)) in records.iter().zip(cases) {
        let found = ["family", "target"].map(|field| record[field].as_str().unwrap_or_default());
        assert_eq!(found, [*family, *target], "{input}");
    }
}

fn run(command: impl Into<Value>) -> Value {
    json!({"command": command.into()})
}

#[test]
fn powershell_is_read_by_its_own_rules() {
    let cases = [
        (run(r"Get-Content lib\auth\x.ts"), "read", r"lib\auth\x.ts"),
        (run(r"GC -Encoding utf8 -LiteralPath '.\a b/x.ts' | select -First 5"), "read", r"a b\x.ts"),
        (run(r"$l = type -Raw c:/app/x.ts; $l[1..9]"), "read", r"C:\app\x.ts"),
        (run("(cat a.ts).Count"), "read", "a.ts"),
        (run("(cat a.ts) -replace 'a','b' | Set-Content a.ts"), "edit", "a.ts"),
        (run("@'\nit's; ls\n'@ | Out-File a.ts"), "edit", "Out-File"),
        (run("cat a.ts > $null"), "read", "a.ts"),
        (run("npm.cmd test"), "test", "npm test"),
        (run(r#"$env:CI="1"; npm test"#), "test", "npm test"),
        (run(r".\gradlew.bat test"), "test", "gradlew test"),
        (run(r#"cd "C:\app\"; & "C:\Program Files\nodejs\NPM.CMD" test 2>&1"#), "test", "npm test"),
        (run("if(Test-Path a){ cargo `\n test } else { throw 'no' }"), "test", "cargo test"),
        (run("<# ls #> npm install | Out-Null; py -m pytest"), "test", "pytest"),
        (run(r".\test.ps1"), "script", "test.ps1"),
        (run(r#""secret" | docker login --password-stdin"#), "infra", "docker"),
        (run("switch ($a) { secret { 1 } }; $b = @{ secret = 1 }"), "shell", ""),
    ];
    check(r"C:\app", "PowerShell", &cases);
}

#[test]
fn codex_on_windows_runs_powershell_unless_it_names_a_shell() {
    let cases = [
        (run(r"cat lib\x.ts"), "read", r"lib\x.ts"),
        (json!({"cmd": "CI=1 npm test", "shell": r"C:\Git\bin\bash.exe"}), "test", "npm test"),
        (run(["powershell.exe", "-Command", r"gc lib\x.ts"]), "read", r"lib\x.ts"),
        (run(["pwsh", "-NoProfile", "-ep", "Bypass", "-c", "$env:A=1; npm test"]), "test", "npm test"),
        (run(["pwsh", "-File", "a.ps1"]), "script", "pwsh"),
        (run(["cmd.exe", "/d", "/c", "type", r"a b\x.ts"]), "read", r"a b\x.ts"),
        (run(["cmd", "/C", r"@echo it's ^& a & cd /d C:\a\ && call npm.cmd test"]), "test", "npm test"),
        (run(["cmd", "/c", "if not exist a (md a) else (TYPE b >NUL & dir)"]), "list", "dir"),
        (run(["git", "-C", "app", "diff"]), "vcs", "git diff"),
        (run(["grep", "-c", "secret"]), "search", "grep"),
    ];
    check(r"c:\app", "shell", &cases);
}

#[test]
fn where_the_project_is_a_hash_the_command_tells_its_shell() {
    let cases = [
        (run("(Get-Command node).Source"), "system", "Get-Command"),
        (run(r"type lib\x.ts"), "read", r"lib\x.ts"),
        (run("$env:CI=1; npm test"), "test", "npm test"),
        (run(r"CI=1 cat a\ b"), "read", "a b"),
        (run("powershell -c '[IO.File]::Delete($a)'"), "script", "powershell"),
    ];
    check("5c9f", "run_shell_command", &cases);
}

#[test]
fn git_bash_reaches_windows_programs_and_paths() {
    let cases = [
        (run("cat /c/app/x.ts"), "read", r"C:\app\x.ts"),
        (run("cmd //c gradlew.bat test"), "test", "gradlew test"),
        (run(r#"powershell -NoProfile "Get-Content lib\x.ts""#), "read", r"lib\x.ts"),
    ];
    check(r"C:\app", "Bash", &cases);
}

#[test]
fn discarded_output_is_no_edit_and_a_shells_options_do_not_hide_its_script() {
    let cases = [
        (run("cat f >/dev/null"), "read", "f"),
        (run("cat f &> '/dev/null'"), "read", "f"),
        (run("pushd a >/dev/null; mkdir b"), "files", "mkdir"),
        (run("bash -o pipefail -c 'cargo test'"), "test", "cargo test"),
        (run("bash --norc -euo pipefail -cl -- 'cargo test'"), "test", "cargo test"),
        (run("bash run.sh -c secret"), "script", "bash"),
    ];
    check("/app", "Bash", &cases);
}

/// A transcript that starts in `folder`, and calls each tool on its path.
fn transcript(session: &str, folder: &str, calls: &[(&str, &str)]) -> String {
    let mut lines = Vec::new();
    for (number, (tool, path)) in calls.iter().enumerate() {
        let id = format!("{session}-{number}");
        let call = json!({"type": "tool_use", "id": id, "name": tool, "input": {"file_path": path}});
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": "1\ta"});
        for (role, block) in [("assistant", call), ("user", result)] {
            lines.push(json!({
                "type": role, "uuid": format!("{role}-{id}"), "sessionId": session, "cwd": folder,
                "timestamp": "2026-09-01T10:00:00Z", "message": {"role": role, "content": [block]},
            }));
        }
    }
    ndjson(&lines)
}

#[test]
fn a_worktree_and_another_spelling_are_the_same_project_and_file() {
    let home = Home::new();
    let calls = [("Read", r"C:\w\shop\lib\x.ts"), ("Edit", "c:/w/shop/src/../Lib/x.ts")];
    home.write("a.jsonl", transcript("a", "c:/w/shop", &calls));
    home.write("b.jsonl", transcript("b", r"C:\w\shop\.claude\worktrees\fix", &[("Write", "y.ts")]));
    let records = home.json("pair a.jsonl b.jsonl --project /c/w/shop");
    assert_eq!(having(&records, "kind", "call").len(), 3);
    assert_each(&records, |record| record["project"] == r"C:\w\shop");
    assert_eq!(the(&records, "tool", "Read")["edited_later"], true);
    assert_eq!(the(&home.json("pair a.jsonl b.jsonl --project fix"), "kind", "call")["tool"], "Write");
}
