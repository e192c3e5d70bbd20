//! Checks on real transcripts, which are not part of the project. They run if WEIGHBRIDGE_SHARED names a
//! folder with `transcripts/transcripts.tar.xz`, `transcripts/expected.json` and `shunt-cases.jsonl`.

use std::path::PathBuf;

use crate::hook;
use crate::support::*;

fn shared(name: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("WEIGHBRIDGE_SHARED");
    if folder.is_none() {
        eprintln!("skipped: WEIGHBRIDGE_SHARED is not set");
    }
    Some(std::path::absolute(folder?).unwrap().join(name))
}

fn unpacked() -> Option<(Home, Value)> {
    let (home, folder) = (Home::new(), shared("transcripts")?);
    home.out(&format!(
        "tar xf '{}/transcripts.tar.xz'; for a in claude codex gemini; do mv $a .$a; done",
        folder.display()
    ));
    Some((home, serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap()))
}

fn entries(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object.as_object().unwrap().iter().map(|(name, value)| (name.as_str(), value))
}

#[test]
fn claude_code_counts_equal_the_expected_ones() {
    let Some((home, expected)) = unpacked() else { return };
    let expected = &expected["claude"];
    home.same("weighbridge", "pair | classify --drop-text | intercept | aggregate");
    let tools = home.json("weighbridge --by tool -f json");
    assert_eq!(tools.len() - 1, entries(&expected["tools"]).count());
    for (tool, counts) in entries(&expected["tools"]) {
        entries(counts).for_each(|(field, count)| {
            assert_eq!(&the(&tools, "tool", tool)[field], count, "{tool} {field}")
        });
    }
    let sizes = home.json("weighbridge --table sizes -f json");
    for (name, counts) in entries(&expected["sizes"]) {
        let row = sizes
            .iter()
            .find(|row| name == format!("{} >={}", row["results"].as_str().unwrap(), row["min_lines"]))
            .unwrap();
        entries(counts).for_each(|(field, count)| assert_eq!(&row[field], count, "{name} {field}"));
    }
    let models = home.json("weighbridge --by model -f json");
    entries(&expected["usd_by_model"]).for_each(|(model, usd)| {
        near(the(&models, "model", model)["usd"].clone(), usd.as_f64().unwrap(), 0.01)
    });

    let records = home.json("pair | classify | intercept");
    let (billed, calls) = (sum(&records, "billed_tokens"), having(&records, "kind", "call"));
    assert_eq!(expected["billed_tokens"], billed);
    assert_eq!(
        expected["calls_without_result"],
        calls.iter().filter(|call| call["result"].is_null()).count()
    );
    assert!(
        records.iter().flat_map(entries).all(|(_, value)| value.as_f64().is_none_or(|number| number >= 0.0))
    );
    assert!(sum(having(&records, "kind", "unlogged"), "billed_tokens") <= 0.03 * billed);
    let bash = || having(&records, "tool", "Bash").into_iter();
    assert!(
        sum(bash().filter(|call| call["family"] == "other"), "result_chars")
            < 0.05 * sum(bash(), "result_chars")
    );

    let lines = home.json("find .claude -name '*.jsonl' -exec grep -h '\"totalLines\"' {} + ");
    let proved = lines.iter().filter(|line| line["toolUseResult"]["file"]["totalLines"].as_u64() > Some(351));
    let proved = proved.map(|line| the(&records, "id", line["message"]["content"][0]["tool_use_id"].clone()));
    let proved: Vec<&Value> =
        proved.filter(|call| call["input"]["offset"].is_null() && call["input"]["limit"].is_null()).collect();
    assert_eq!(
        expected["shunt_reads_proved_by_totalLines"]["result_chars"],
        sum(proved.clone(), "result_chars")
    );
    assert!(proved.iter().all(|call| call["eligible"] == true));
}

#[test]
fn each_days_row_equals_a_run_limited_to_that_day() {
    let Some((home, _)) = unpacked() else { return };
    let days = home.json("pair --agent all | classify | aggregate --by day -f json");
    for row in days.iter().step_by(4) {
        let day: jiff::civil::Date = row["day"].as_str().unwrap().parse().unwrap();
        let period = format!("--since {day} --until {}", day.tomorrow().unwrap());
        assert_eq!(
            home.json(&format!("pair --agent all {period} | classify | aggregate --by day -f json")),
            std::slice::from_ref(row)
        );
    }
}

#[test]
fn other_agents_counts_equal_the_expected_ones() {
    let Some((home, expected)) = unpacked() else { return };
    let all =
        home.json("pair --agent all | grep -v '\"tool\":\"web_search\"' | aggregate --by agent -f json");
    for agent in ["codex", "gemini"] {
        assert_eq!(the(&all, "agent", agent)["calls"], expected[agent]["calls"]);
        assert_eq!(
            expected[agent]["billed_tokens"],
            sum(&home.json(&format!("pair --agent {agent}")), "billed_tokens")
        );
    }
    let sessions = home.json("weighbridge stream-json --by session -f json");
    assert_eq!(expected["stream-json"]["calls"], sum(&sessions, "calls"));
    for closing in home.json("grep -h '\"modelUsage\"' stream-json/*") {
        let models = || entries(&closing["modelUsage"]).map(|(_, usage)| usage);
        let counts = ["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"];
        let row = the(&sessions, "session", closing["session_id"].clone());
        assert_eq!(row["billed_tokens"], counts.map(|count| sum(models(), count)).iter().sum::<f64>());
    }
}

#[test]
fn shunts_verdicts_hold_live_and_are_never_contradicted_in_replay() {
    let Some(cases) = shared("shunt-cases.jsonl") else { return };
    let home = hook::files();
    for case in home.json(&format!("cat '{}'", cases.display())) {
        let (tool, input) = (case["tool"].as_str().unwrap(), &case["input"]);
        let variable = case["SHUNT_MIN_LINES"]
            .as_str()
            .map(|value| format!("SHUNT_MIN_LINES={value}"))
            .unwrap_or_default();
        assert_eq!(
            hook::denial(&home, &variable, tool, input).is_some(),
            case["verdict"] == "block",
            "{case}"
        );

        let mut session = Session::new("s");
        let ran = match input["command"].as_str() {
            Some(command) => home.run(&format!(
                "cd work; less() {{ cat \"$@\"; }}; {}",
                command.replace("tail -f", "tail").replace("more", "less")
            )),
            None => home.run(&format!("cd work; cat '{}'", input["file_path"].as_str().unwrap())),
        };
        let shown =
            if tool == "Read" { numbered(ran.out.matches('\n').count()) } else { ran.out.trim_end().into() };
        match ran.status {
            0 => session.call(tool, input.clone(), &shown),
            _ => session.call(tool, input.clone(), &ran.err).failed(),
        };
        home.save(&session);
        let records = home.json(&format!("pair | classify | {variable} intercept"));
        let verdict = &the(&records, "kind", "call")["verdict"];
        assert!(*verdict == case["verdict"] || verdict == "unknown" && tool == "Bash", "{case}: {verdict}");
    }
}
