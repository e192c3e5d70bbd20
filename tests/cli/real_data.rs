//! Checks on real transcripts, which are not part of the project.
//!
//! Run them with `cargo test --test cli real_data -- --ignored`. WEIGHBRIDGE_SHARED must name a folder with
//! `transcripts/transcripts.tar.xz`, `transcripts/expected.json` and `shunt-cases.jsonl`.

use std::path::PathBuf;

use crate::hook;
use crate::support::*;

fn shared(name: &str) -> PathBuf {
    let folder =
        std::env::var_os("WEIGHBRIDGE_SHARED").expect("WEIGHBRIDGE_SHARED must name the data's folder");
    std::path::absolute(folder).unwrap().join(name)
}

/// A home with each agent's transcripts in their usual place.
pub fn unpacked() -> Home {
    let home = Home::new();
    let archive = shared("transcripts/transcripts.tar.xz");
    home.out(&format!("tar xf '{}'; for a in claude codex gemini; do mv $a .$a; done", archive.display()));
    home
}

fn expected() -> Value {
    serde_json::from_slice(&std::fs::read(shared("transcripts/expected.json")).unwrap()).unwrap()
}

fn entries(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object.as_object().unwrap().iter().map(|(name, value)| (name.as_str(), value))
}

#[test]
#[ignore = "needs WEIGHBRIDGE_SHARED"]
fn claude_code_counts_equal_the_expected_ones() {
    let home = unpacked();
    let expected = expected();
    let expected = &expected["claude"];
    home.same("weighbridge", "pair | classify --drop-text | intercept | aggregate");
    home.same("weighbridge --table all", "pair | classify --drop-text | intercept | aggregate --table all");
    assert!(crate::summary::first_screen(&home, "weighbridge").contains("Portal"));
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
    let billed = sum(&records, "billed_tokens");
    let calls = having(&records, "kind", "call");
    assert_eq!(expected["billed_tokens"], billed);
    assert_eq!(
        expected["calls_without_result"],
        calls.iter().filter(|call| call["result"].is_null()).count()
    );
    assert_each(records.iter().flat_map(entries).filter_map(|(_, value)| value.as_f64()), |number| {
        *number >= 0.0
    });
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
    assert_each(proved, |call| call["eligible"] == true);
}

#[test]
#[ignore = "needs WEIGHBRIDGE_SHARED"]
fn requests_add_up_to_the_bill_and_their_misses_agree_with_the_api() {
    let home = unpacked();
    for options in ["--agent all", "--agent all --since 2025-09-20T04:45:00Z --until 2026-06", "stream-json"]
    {
        assert_one_bill(&home.json(&format!("pair {options} | classify --drop-text")));
    }
    let requests = home.json("pair | grep '\"kind\":\"request\"'");
    assert_eq!(requests.iter().filter(|request| request.get("context_tokens").is_some()).count(), 8673);
    for (cause, count, usd) in [("expired", 65, 62.0), ("model", 7, 1.3)] {
        let misses = having(&requests, "miss", cause);
        assert_eq!(misses.len(), count);
        near(sum(misses, "miss_usd"), usd, 0.03 * usd);
    }
    near(requests.iter().filter(|request| request.get("miss").is_some()).count(), 157.0, 2.0);

    let lines = home.json("find .claude -name '*.jsonl' -exec grep -h '\"cache_miss_reason\":{' {} +");
    assert_each(&lines, |line| {
        let start = format!("request:{}:", line["message"]["id"].as_str().unwrap());
        let request = requests.iter().find(|request| request["id"].as_str().unwrap().starts_with(&start));
        let Some(cause) = request.unwrap()["miss"].as_str() else { return true };
        match line["message"]["diagnostics"]["cache_miss_reason"]["type"].as_str().unwrap() {
            "unavailable" => true,
            "previous_message_not_found" => cause == "expired",
            reason => reason == format!("{cause}_changed"),
        }
    });
}

#[test]
#[ignore = "needs WEIGHBRIDGE_SHARED"]
fn each_days_row_equals_a_run_limited_to_that_day() {
    let home = unpacked();
    let rows_of = |period: &str| {
        let mut rows =
            home.json(&format!("pair --agent all {period} | classify | aggregate --by day -f json"));
        // Marks name the records that paid, and a period has its own `earlier` record for what came before it.
        rows.iter_mut().for_each(|row| row["marks"] = Value::Null);
        rows
    };
    let days = rows_of("");
    assert!(!days.is_empty());
    for row in days.iter().step_by(4) {
        let day: jiff::civil::Date = row["day"].as_str().unwrap().parse().unwrap();
        let period = format!("--since {day} --until {}", day.tomorrow().unwrap());
        let [mut limited] = <[Value; 1]>::try_from(rows_of(&period)).unwrap();
        let mut whole = row.clone();
        let (limited_parts, whole_parts) = (limited["parts"].take(), whole["parts"].take());
        // Unlogged content and listings from before the period are in `earlier` too, so they may cost less there.
        let number = |sums: &Value, name: &str| sums[name].as_f64().unwrap_or(0.0);
        assert!(number(&limited, "unlogged_tokens") <= number(&whole, "unlogged_tokens"), "{day}");
        limited["unlogged_tokens"] = Value::Null;
        whole["unlogged_tokens"] = Value::Null;
        assert_eq!(limited, whole);
        let names = [&limited_parts, &whole_parts].into_iter().filter_map(Value::as_object).flatten();
        for (name, _) in names {
            let (limited, whole) = (&limited_parts[name], &whole_parts[name]);
            assert_eq!(number(limited, "uses"), number(whole, "uses"), "{day} {name}");
            assert!(number(limited, "usd") <= number(whole, "usd"), "{day} {name}");
        }
    }
}

#[test]
#[ignore = "needs WEIGHBRIDGE_SHARED"]
fn other_agents_counts_equal_the_expected_ones() {
    let home = unpacked();
    let expected = expected();
    let all =
        home.json("pair --agent all | grep -v '\"tool\":\"web_search\"' | aggregate --by agent -f json");
    for agent in ["codex", "gemini"] {
        assert_eq!(the(&all, "agent", agent)["calls"], expected[agent]["calls"]);
        assert_eq!(
            expected[agent]["billed_tokens"],
            sum(&home.json(&format!("pair --agent {agent}")), "billed_tokens")
        );
    }
    // Its tokens cost $26.390853, and its two searches a cent each.
    let models = home.json("weighbridge --agent codex --by model -f json");
    near(the(&models, "model", "gpt-5.5")["usd"].clone(), 26.410853, 1e-6);
    let sessions = home.json("weighbridge stream-json --by session -f json");
    assert_eq!(expected["stream-json"]["calls"], sum(&sessions, "calls"));
    for closing in home.json("grep -h '\"modelUsage\"' stream-json/*") {
        let models = || entries(&closing["modelUsage"]).map(|(_, usage)| usage);
        let counts = ["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"];
        let row = the(&sessions, "session", closing["session_id"].clone());
        assert_eq!(row["billed_tokens"], counts.map(|count| sum(models(), count)).iter().sum::<f64>());
    }
}

/// Commands whose output does not show their file's length, so that a replay cannot give their verdict.
const LENGTH_NOT_SHOWN: [&str; 9] = [
    "cat big.txt small.txt",
    "cat small.txt big.txt",
    "cat bi*",
    "cat big.txt && ls",
    "cat big.txt\nls",
    "head -5 big.txt",
    "head --lines=5 big.txt",
    "tail -f big.txt",
    "more big.txt",
];

/// Commands that show all 351 lines of big.txt. The Bash tool trims the last newline, so the file could
/// have 350 newlines or 351, which lie on either side of the threshold. With a longer file they are known.
const AT_THE_THRESHOLD: [&str; 5] =
    ["cat big.txt", "cat \"big.txt\"", "cat 'big.txt'", "cat   big.txt", "less big.txt"];

/// One call, and what shunt's own hooks said of it.
struct Case {
    tool: String,
    input: Value,
    /// An assignment to put before a command, or nothing.
    environment: String,
    verdict: String,
}

impl Case {
    fn all() -> Vec<Case> {
        let text = std::fs::read_to_string(shared("shunt-cases.jsonl")).unwrap();
        text.lines().map(Case::parse).collect()
    }

    fn parse(line: &str) -> Case {
        let case: Value = serde_json::from_str(line).unwrap();
        let min_lines = case["SHUNT_MIN_LINES"].as_str();
        Case {
            tool: case["tool"].as_str().unwrap().into(),
            input: case["input"].clone(),
            environment: min_lines.map(|value| format!("SHUNT_MIN_LINES={value}")).unwrap_or_default(),
            verdict: case["verdict"].as_str().unwrap().into(),
        }
    }

    fn is_one_of(&self, commands: &[&str]) -> bool {
        commands.iter().any(|command| self.input["command"] == *command)
    }

    /// Makes the call on the files of `home`, and returns intercept's verdict on the transcript of that.
    fn replayed_verdict(&self, home: &Home) -> Value {
        let script = match self.input["command"].as_str() {
            // Pagers and `tail -f` would wait.
            Some(command) => command.replace("tail -f", "tail").replace("more", "less"),
            None => format!("cat '{}'", self.input["file_path"].as_str().unwrap()),
        };
        let ran = home.run(&format!("cd work; less() {{ cat \"$@\"; }}; {script}"));
        let mut session = Session::new("s");
        if ran.status != 0 {
            session.call(&self.tool, self.input.clone(), &ran.err).failed();
        } else if self.tool == "Read" {
            session.call(&self.tool, self.input.clone(), &numbered(ran.out.matches('\n').count()));
        } else {
            session.call(&self.tool, self.input.clone(), ran.out.trim_end());
        }
        home.save(&session);
        let records = home.json(&format!("pair | classify | {} intercept", self.environment));
        the(&records, "kind", "call")["verdict"].clone()
    }
}

#[test]
#[ignore = "needs WEIGHBRIDGE_SHARED"]
fn shunts_verdicts_hold_live_and_in_replay_wherever_the_length_is_shown() {
    let home = hook::files();
    let cases = Case::all();
    let mut unknown = 0;
    for case in &cases {
        let denial = hook::denial(&home, &case.environment, &case.tool, &case.input);
        assert_eq!(denial.is_some(), case.verdict == "block", "{}", case.input);
        if case.is_one_of(&LENGTH_NOT_SHOWN) || case.is_one_of(&AT_THE_THRESHOLD) {
            assert_eq!(case.replayed_verdict(&home), "unknown", "{}", case.input);
            unknown += 1;
        } else {
            assert_eq!(case.replayed_verdict(&home), case.verdict, "{}", case.input);
        }
    }
    assert_eq!(unknown, LENGTH_NOT_SHOWN.len() + AT_THE_THRESHOLD.len());

    home.write("work/big.txt", "x\n".repeat(352));
    for case in cases.iter().filter(|case| case.is_one_of(&AT_THE_THRESHOLD)) {
        assert_eq!(case.replayed_verdict(&home), "block", "{}", case.input);
    }
}

#[test]
#[ignore = "needs WEIGHBRIDGE_SHARED"]
fn every_small_case_gives_its_right_value() {
    let home = Home::new();
    let folder = shared("cases");
    let mut wrong = Vec::new();
    let cases = home.json(&format!("cat '{}'", folder.join("cases.jsonl").display()));
    assert!(!cases.is_empty());
    for case in &cases {
        let input = folder.join(case["folder"].as_str().unwrap());
        let found = home.json(&format!("cd '{}'; {}", input.display(), case["command"].as_str().unwrap()));
        if found != [case["expected"].clone()] {
            wrong.push(format!("{}: {} is not {}", case["folder"], json!(found), case["expected"]));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[ignore = "needs WEIGHBRIDGE_SHARED"]
fn each_codex_session_is_selected_alone_by_the_id_that_is_shown() {
    let home = unpacked();
    let sessions = home.json("weighbridge --agent codex --table sessions -f json");
    let table = home.out("weighbridge --agent codex --table sessions --limit 1000");
    let rows = table.lines().skip_while(|line| !line.starts_with("session ")).skip(1);
    assert_each(rows.zip(&sessions), |(row, session)| {
        let shown = row.split(' ').next().unwrap();
        let alone =
            home.json(&format!("weighbridge --agent codex --session {shown} --table sessions -f json"));
        alone.len() == 1 && alone[0]["session"] == session["session"] && alone[0]["usd"] == session["usd"]
    });
}

/// The expected savings are those of a separate model, which leaves out Sonnet 4's long-context premium.
#[test]
#[ignore = "needs WEIGHBRIDGE_SHARED"]
fn compacting_earlier_saves_what_a_separate_model_found() {
    let home = unpacked();
    home.write("flat.toml", "\"claude-sonnet-4\" = { input = 3, output = 15, cache_read = 0.3 }");
    home.out("pair --prices flat.toml | grep '\"kind\":\"request\"' > requests");
    for (window, expected) in [(150_000, 266.0), (200_000, 186.0), (300_000, 107.0), (400_000, 53.0)] {
        let requests = home.json(&format!("intercept --prices flat.toml --compact-window {window} requests"));
        let savings = requests.iter().filter_map(|request| request["savings"].get("compact-earlier"));
        near(sum(savings, "net_usd"), expected, expected * 0.05);
    }
}
