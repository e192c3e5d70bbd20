//! Damaged, live and huge input.

use std::io::Write;

use crate::support::*;

/// Asserts that `damage` done to a transcript's lines changes no record, and returns what pair said.
#[track_caller]
fn survives(damage: impl Fn(Vec<Vec<u8>>) -> Vec<u8>) -> String {
    let home = Home::new();
    let text = ordinary("s").text();
    home.write("clean.jsonl", &text);
    home.write("t.jsonl", damage(text.split_inclusive('\n').map(Into::into).collect()));
    home.same("pair clean.jsonl", "pair t.jsonl");
    home.run("pair t.jsonl").err
}

fn before_third_line(junk: &[u8]) -> String {
    survives(|lines| [&lines[..2].concat(), junk, &lines[2..].concat()].concat())
}

#[test]
fn a_bom_crlf_blank_lines_and_joined_records_lose_nothing_and_say_nothing() {
    let crlf = |lines: Vec<Vec<u8>>| {
        format!("\u{feff}{}", String::from_utf8(lines.concat()).unwrap().replace('\n', "\r\n\r\n"))
            .into_bytes()
    };
    assert_eq!(survives(crlf), "");
    assert_eq!(survives(|lines| lines.concat().into_iter().filter(|&byte| byte != b'\n').collect()), "");
    assert_eq!(
        survives(|lines| [&lines.concat(), &lines[2][..40]].concat()),
        "",
        "a live transcript's last line"
    );
}

#[test]
fn whole_records_on_a_damaged_line_are_recovered() {
    let nested = json!({"type": "progress", "data": {"message": {"type": "user", "uuid": "n", "message": {"content": "copy"}}}}).to_string();
    let junk: [&[u8]; 7] = [
        b"\0\0\0\0",
        br#"{"type":"user","message":{"content":"torn in a string"#,
        br#"{"type":"user","message":{"content":"torn in an escape\"#,
        br#"{"type":"user","message":"#,
        &nested.as_bytes()[..nested.len() - 22],
        b"{\"type\":\"user\",\"mess\n",
        b"\x7fELF\xff\xfe\x01\n",
    ];
    for junk in junk {
        assert!(before_third_line(junk).contains(
            "skipped 1 damaged line in 1 file, keeping any whole record on them; first: t.jsonl, line 3"
        ));
    }
}

#[test]
fn a_lone_surrogate_or_a_bad_byte_costs_one_character() {
    let home = Home::new();
    let text = Session::new("s").bash("ls", "a@b#c\u{2028}d").text().replace('@', "\\ud83d");
    home.write(
        "t.jsonl",
        text.bytes().map(|byte| if byte == b'#' { 0xff } else { byte }).collect::<Vec<_>>(),
    );
    let records = home.json("pair t.jsonl --strict | classify");
    let call = the(&records, "kind", "call");
    assert_eq!(
        [&call["result"], &call["result_chars"], &call["lines"]],
        [&json!("a\u{fffd}b\u{fffd}c\u{2028}d"), &json!(7), &json!(1)]
    );
}

#[test]
fn odd_shapes_are_passed_over() {
    let spread: Value = (0..5000).map(|n| (n.to_string(), json!("x"))).collect();
    let odd = [
        json!({"type": "assistant", "message": spread, "sessionId": "other"}),
        json!({"type": 7}),
        json!({"type": "user", "message": null}),
    ];
    assert_eq!(survives(|lines| [lines.concat(), ndjson(&odd).into()].concat()), "");
}

#[test]
fn loss_is_one_line_on_stderr_that_strict_makes_a_failure() {
    let home = Home::new();
    ["a", "b"]
        .into_iter()
        .for_each(|id| home.write(&format!("p/{id}.jsonl"), format!("oops\n{}oops\n", ordinary(id).text())));
    assert_eq!(home.fails("pair p", 0, "4 damaged lines in 2 files").err.lines().count(), 1);
    assert!(home.fails("weighbridge p --strict", 1, "p/a.jsonl, line 1").out.contains("10 calls"));
    assert_eq!(home.run("pair p --quiet").err, "");
}

#[test]
fn lines_past_a_limit_are_refused_and_the_rest_is_read() {
    assert!(
        before_third_line(format!("{}\n", "{".repeat(1_000_000)).as_bytes())
            .contains("line 3: not valid JSON")
    );
    assert!(
        before_third_line(format!("{}\n", "{\"a\":".repeat(200_000)).as_bytes())
            .contains("limit of 1000 levels")
    );
    assert!(
        before_third_line(format!("{{\"a\":\"{}\"}}\n", "x".repeat(65 << 20)).as_bytes())
            .contains("line 3: longer than the limit of 64 MiB")
    );
    Home::new().fails("classify /dev/zero", 1, "line 1: longer than the limit");
}

#[test]
fn long_lines_and_deep_inputs_below_the_limits_go_through_jq_too() {
    let deep = format!("{}1{}", "{\"a\":".repeat(300), "}".repeat(300));
    let home = Home::new();
    let mut session = Session::new("s");
    session.call("Bash", json!({"command": "ls", "deep": "DEEP"}), &"x".repeat(7_000_000));
    home.write("t.jsonl", session.text().replace("\"DEEP\"", &deep));
    let jq = if has("jq") { "jq -c ." } else { "cat" };
    let rows = home.json(&format!(
        "pair t.jsonl --strict | {jq} | classify | intercept | aggregate --by family -f json"
    ));
    assert_eq!(
        the(&rows, "family", "list")["chars"],
        7_000_000 + deep.len() + r#"{"command":"ls","deep":}"#.len()
    );
}

#[test]
fn a_window_that_is_never_compacted_still_adds_up() {
    let mut session = Session::new("s");
    (0..50).for_each(|_| _ = session.fetch(200_000));
    let report = &Home::with(&[&session]).json("weighbridge -f json")[0];
    assert_eq!([&report["calls"], &report["billed_tokens"]], [50, session.billed]);
}

#[test]
fn links_and_pipes_in_the_folder_neither_hang_nor_fail() {
    let home = Home::with(&[&ordinary("s")]);
    let clean = home.out("pair");
    home.out("cd .claude; mv projects real; ln -s real projects; cd real/p; mkfifo f.jsonl; ln -s .. up; ln -s gone d.jsonl; ln -s self self");
    let ran = home.run("pair");
    assert_eq!((ran.status, ran.out, ran.err), (0, clean, String::new()));
}

#[test]
fn a_file_that_changes_during_the_run_is_read_as_far_as_it_goes() {
    let mut first = Session::at("first", "2026-01-01T00:00:00Z".parse().unwrap());
    (0..12).for_each(|_| _ = first.fetch(400_000).compact());
    let home = Home::with(&[&first, &ordinary("grows"), &ordinary("shrinks"), &ordinary("vanishes")]);
    home.write("more", ordinary("more").text());
    // pair waits on the full pipe, still within the first file, while the others change.
    let changes = "cd .claude/projects/p; cat ~/more >> grows.jsonl; : > shrinks.jsonl; rm vanishes.jsonl";
    let pass_on = format!(r#"read -r first; {changes}; printf '%s\n' "$first"; cat"#);
    let rows = home.json(&format!("pair -j 1 | {{ {pass_on}; }} | aggregate --by session -f json"));
    assert_eq!((rows.len(), sum(&rows, "calls")), (3, 22.0));
}

#[test]
fn a_file_that_cannot_be_read_fails_the_run_but_not_the_rest() {
    let home = Home::with(&[&ordinary("s")]);
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(ordinary("cut").text().as_bytes()).unwrap();
    home.write(".claude/projects/p/cut.jsonl.gz", &gzip.finish().unwrap()[..30]);
    assert!(home.fails("weighbridge", 1, "cut.jsonl.gz").out.contains("5 calls"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let home = Home::with(&[&ordinary("s")]);
    for script in ["pair", "pair | classify", "weighbridge", "weighbridge -f csv", "weighbridge -o /dev/full"]
    {
        home.fails(&format!("{script} > /dev/full"), 1, "No space left");
    }
}

#[test]
fn records_that_other_tools_rewrote_give_the_same_tables() {
    let home = Home::with(&[&ordinary("s")]);
    let mut records = home.json("pair | classify");
    for record in &mut records {
        record
            .as_object_mut()
            .unwrap()
            .values_mut()
            .filter(|value| value.is_u64())
            .for_each(|value| *value = json!(value.as_f64()));
        for absent in ["subagent", "file_lines", "charges", "result", "verdict", "savings"] {
            record[absent] = record[absent].clone();
        }
    }
    let rewritten = format!(
        "\u{feff}{}",
        ndjson(&records).replace("\"v\":1.0", "\"v\" : 10e-1").replace('\n', "\r\n\r\n")
    );
    home.write("utf8", &rewritten);
    home.write("utf16", rewritten.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for file in ["utf8", "utf16"] {
        home.same("weighbridge", &format!("intercept {file} | aggregate"));
    }
}

#[test]
fn a_bad_record_is_an_error_with_its_line_and_the_others_go_on() {
    let home = Home::new();
    let good = "{\"v\":1,\"kind\":\"prompt\",\"chars\":1}\n";
    for (bad, message) in [
        ("{\"v\":1,\"kind", "the record is cut short"),
        ("hello", "not a JSON object"),
        ("{\"v\":1,\"chars\":\"many\"}", "`chars` must be a whole number"),
        ("{\"colour\":1}", "not a record"),
    ] {
        home.write("records", format!("{good}{bad}\n{good}"));
        for stage in ["classify", "intercept"] {
            assert_eq!(
                home.fails(&format!("{stage} records"), 1, &format!("records: line 2: {message}"))
                    .out
                    .lines()
                    .count(),
                2
            );
        }
        home.fails("aggregate < records", 1, "stdin: line 2");
    }
}

#[test]
fn input_of_the_wrong_sort_names_the_fix() {
    let home = Home::with(&[&ordinary("s")]);
    home.write("pretty", format!("{:#}", json!({"v": 1, "kind": "prompt"})));
    home.fails("aggregate pretty", 1, "jq -c .");
    home.fails("classify .claude/projects/p/s.jsonl", 1, "pass it through `pair` first");
    home.fails("echo '{\"v\":2,\"kind\":[]}' | intercept", 1, "upgrade weighbridge");
    for other in ["pair > file", "echo hello > file", "cp pretty file"] {
        home.fails(&format!("{other}; pair file"), 1, "file: not a transcript of any known format");
    }
}

#[test]
fn a_file_with_usage_in_an_unknown_format_is_not_passed_over_in_silence() {
    let home = Home::with(&[&ordinary("s")]);
    home.write(".claude/projects/p/notes.jsonl", "{\"display\":\"hello\"}\n");
    home.fails("pair", 0, "");
    home.write(".claude/projects/p/new.jsonl", "{\"event\":{\"input_tokens\":5}}\n");
    home.fails("pair", 1, "new.jsonl: not a transcript of any known format");
}
