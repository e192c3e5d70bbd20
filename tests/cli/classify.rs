//! Which command a result is credited to, and what it is called.

use crate::support::*;

fn classified(home: &Home, calls: &[(&str, Value)], options: &str) -> Vec<Value> {
    let record =
        |(tool, input): &(&str, Value)| json!({"v": 1, "kind": "call", "tool": tool, "input": input});
    home.write("calls", ndjson(&calls.iter().map(record).collect::<Vec<_>>()));
    let records = home.json(&format!("classify {options} calls"));
    assert_eq!(records.len(), calls.len(), "every call comes out");
    records
}

fn commands(commands: &[&str]) -> Vec<Value> {
    classified(
        &Home::new(),
        &commands.iter().map(|command| ("Bash", json!({"command": command}))).collect::<Vec<_>>(),
        "",
    )
}

#[test]
fn the_command_that_printed_is_found_past_its_wrapping() {
    let cases = [
        (
            "cd x && FOO='a b' sudo -u me time timeout -k 1 5 cargo test 2>&1 | tail -5",
            "test",
            "cargo",
            "cargo test",
        ),
        ("npx -y vitest@2 run", "test", "vitest", "vitest"),
        ("uv run --with x python -m pytest -q", "test", "pytest", "pytest"),
        ("git -C 'my repo' --no-pager diff HEAD~1", "vcs", "git", "git diff"),
        ("git add -A && git commit -m \"$(cat <<'EOF'\nit's (done; ls\nEOF\n)\"", "vcs", "git", "git commit"),
        ("cat > t.py <<EOF\nls | wc\nEOF\n/usr/bin/python3.12 t.py", "script", "python3", "python3"),
        ("cat > notes.txt <<EOF\nhello\nEOF", "edit", "cat", "cat"),
        ("sed -n '1,40p' \"src/a b.rs\"", "read", "sed", "src/a b.rs"),
        ("sed -i s/a/b/ x.rs", "edit", "sed", "x.rs"),
        ("echo '--- a; b'; head -n 5 log.txt | grep x", "read", "head", "log.txt"),
        ("for f in $(ls *.rs); do\n  # look\n  grep -c x \"$f\"\ndone", "search", "grep", "grep"),
        ("bash -lc 'cd x && npm run test:unit'", "test", "npm", "npm run test"),
        ("(cd x; \"./tools/gen.sh\" --all)", "script", "gen.sh", "gen.sh"),
        ("curl -H 'Auth: k' 'https://me:pw@api.example.com:8443/v1?key=k'", "web", "curl", "api.example.com"),
        ("frobnicate now", "other", "frobnicate", "frobnicate"),
    ];
    for (record, (command, family, program, target)) in commands(&cases.map(|case| case.0)).iter().zip(cases)
    {
        assert_eq!(
            ["family", "program", "target"].map(|field| &record[field]),
            [family, program, target],
            "{command}"
        );
    }
}

#[test]
fn pipes_and_redirections_are_the_shells_not_the_texts() {
    let records = commands(&["grep 'a|b>c' f || true", "ls | wc", "ls 2>&1", "ls > out"]);
    let flags = |field| records.iter().map(|record| record[field] == true).collect::<Vec<_>>();
    assert_eq!(flags("piped"), [false, true, false, false]);
    assert_eq!(flags("redirected"), [false, false, true, true]);
    assert_eq!(flags("to_file"), [false, false, false, true]);
}

#[test]
fn every_agents_tools_get_the_same_families() {
    let calls = [
        ("Read", json!({"file_path": "/a", "offset": 0})),
        ("read_file", json!({"file_path": "/a"})),
        ("exec_command", json!({"cmd": "cat /a"})),
        ("shell", json!({"command": ["bash", "-lc", "cat /a"]})),
        ("shell", json!({"command": ["cat", "/a"]})),
        ("exec", json!({"input": "await tools.exec_command({cmd:\"cat \\\"/a\\\"\"})"})),
        ("run_shell_command", json!({"command": "cat /a"})),
        ("PowerShell", json!({"command": "Get-Content /a"})),
    ];
    let records = classified(&Home::new(), &calls, "");
    assert_each(&records, |record| record["family"] == "read" && record["target"] == "/a");
    assert_eq!([&records[0]["bounded"], &records[1]["bounded"]], [true, false]);
}

#[test]
fn users_extend_the_table() {
    let home = Home::new();
    home.write(
        "mine.toml",
        "[commands]\ndeploy = [\"ship\", \"git push\"]\n[tools]\ntickets = [\"mcp__jira__*\"]\n",
    );
    let calls = [
        ("Bash", json!({"command": "ship it"})),
        ("Bash", json!({"command": "git push"})),
        ("mcp__jira__get", json!({})),
    ];
    let records = classified(&home, &calls, "--families mine.toml");
    assert_eq!(
        records.iter().map(|record| &record["family"]).collect::<Vec<_>>(),
        ["deploy", "deploy", "tickets"]
    );
    home.write("bad.toml", "\n[comands]\n");
    home.fails("classify --families bad.toml calls", 2, "bad.toml: line 2: unknown field `comands`");
}

#[test]
fn deep_nesting_and_unclosed_quotes_are_classified_like_anything_else() {
    let nested = format!("ls {}x{}", "\"$(echo ".repeat(100_000), ")\"".repeat(100_000));
    let records =
        commands(&[&nested, &format!("{}ls", "(".repeat(1_000_000)), "ls 'é", "ls \\", "ls <<", "ls $(é\\"]);
    assert_each(&records, |record| record["family"] == "list");
}
