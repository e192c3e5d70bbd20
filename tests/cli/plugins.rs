//! The plugins' skills and hook work as they are written. `tests/clients/marketplace.py` tries them in the real client.

use crate::support::*;

fn file(path: &str) -> String {
    std::fs::read_to_string(format!("{ROOT}/{path}")).unwrap()
}

fn json_file(path: &str) -> Value {
    serde_json::from_str(&file(path)).unwrap()
}

/// Every weighbridge command that a skill gives, in a code block or between backticks.
fn commands(plugin: &str, skill: &str) -> Vec<String> {
    let text = file(&format!("plugins/{plugin}/skills/{skill}/SKILL.md"));
    let pieces = text.split(['\n', '`']);
    pieces.filter(|piece| piece.starts_with("weighbridge ")).map(str::to_owned).collect()
}

/// The command on the demo, whose two weeks end on 2026-09-14.
fn on_the_demo(command: &str) -> String {
    command.replace(" 7d", " 2026-09-08").replace(" 14d", " 2026-09-01") + " --demo"
}

#[test]
fn every_command_of_the_report_skill_gives_a_short_answer_on_the_demo() {
    let home = Home::new();
    let sessions = home.json(&on_the_demo("weighbridge --since 7d --table sessions -f json"));
    let costliest = sessions[0]["session"].as_str().unwrap();
    assert_each(commands("weighbridge", "report"), |command| {
        let output = home.out(&on_the_demo(command).replace("SESSION_ID", costliest));
        (100..10_000).contains(&output.len())
    });
}

#[test]
fn the_report_skill_and_its_first_commands_fit_a_few_thousand_tokens() {
    let home = Home::new();
    let skill = file("plugins/weighbridge/skills/report/SKILL.md");
    let first_commands = skill.lines().filter(|line| line.starts_with("weighbridge "));
    let output: String = first_commands.map(|command| home.out(&on_the_demo(command))).collect();
    assert!(output.contains(r#""table":"advice""#));
    assert!(skill.len() + output.len() < 12_000, "{} + {}", skill.len(), output.len());
}

#[test]
fn the_delegating_skills_commands_reach_the_worker() {
    let home = Home::new();
    for path in ["src/cart.py", "src/pricing.py", "tests/orders.py"] {
        home.write(path, "total = 1\n");
    }
    home.write("worker", "grep -c 'total = 1'");
    let run = |command: &str| home.out(&format!("WEIGHBRIDGE_WORKER='sh worker' {command}"));
    assert_each(commands("delegate", "bulk-read"), |command| run(command).trim() == "2");
    assert_each(commands("delegate", "code-write"), |command| {
        run(command);
        home.read("tests/refunds.py") == "1\n"
    });
}

#[test]
fn the_hook_denies_a_long_read_and_passes_it_if_weighbridge_is_missing() {
    let home = Home::new();
    home.write("long.py", "total = 1\n".repeat(400));
    let event = json!({"tool_name": "Read", "tool_input": {"file_path": home.path("long.py")}});
    home.write("event.json", event.to_string());
    let hook = &json_file("plugins/delegate/hooks/hooks.json")["hooks"]["PreToolUse"][0];
    assert_eq!(hook["matcher"], "Read|Bash|PowerShell");
    let command = hook["hooks"][0]["command"].as_str().unwrap();
    // The client's shell does not stop at a command that fails.
    let script = format!("set +e; exec <event.json; {command}");

    assert_eq!(home.json(&script)[0]["hookSpecificOutput"]["permissionDecision"], "deny");
    let missing = home.run(&format!("PATH=$HOME; {script}"));
    assert_eq!(missing.status, 0);
    assert_eq!(missing.out, "");
}

/// The client updates an installed plugin only when its version changes.
#[test]
fn each_plugin_is_listed_as_it_describes_itself_and_has_the_packages_version() {
    let marketplace = json_file(".claude-plugin/marketplace.json");
    assert_each(marketplace["plugins"].as_array().unwrap(), |listed| {
        let own = json_file(&format!("{}/.claude-plugin/plugin.json", listed["source"].as_str().unwrap()));
        own["name"] == listed["name"]
            && own["description"] == listed["description"]
            && own["version"] == env!("CARGO_PKG_VERSION")
    });
}
