//! A month with the totals of Angel Cruz's article gives the article's percentages.

use std::io::Write;

use crate::support::*;

const ALL_CHARS: usize = 131_964_208;

/// Tool, command, calls, characters and lines of each result. The long results are the article's 0.174%,
/// 0.193% and 4.4% of Bash.
const MONTH: [(&str, &str, usize, usize, usize); 11] = [
    ("mcp__claude-in-chrome__computer", "", 548, 41_268_505, 1),
    ("mcp__claude-in-chrome__browser_batch", "", 170, 27_147_578, 1),
    ("Read", "", 10, 229_300, 400),
    ("Read", "", 335, 3_844_410 - 229_300, 45),
    ("Bash", "cat notes", 13, 254_200, 400),
    ("Bash", "cat notes", 771, 1_910_000 - 254_200, 14),
    ("Bash", "make", 33, 868_000 - 254_200, 400),
    ("Bash", "make", 15_419 - 817, 19_564_983 - 1_910_000 - (868_000 - 254_200), 10),
    ("WebFetch", "", 317, 766_126, 1),
    ("WebSearch", "", 100, 285_261, 1),
    ("Edit", "", 1136, 208_867, 1),
];

#[test]
fn the_articles_month_gives_the_articles_figures() {
    let home = Home::new();
    let mut file = std::io::BufWriter::new(std::fs::File::create(home.path("month.jsonl")).unwrap());
    let mut write = |kind: &str, content: Value| {
        let line =
            json!({"type": kind, "timestamp": "2026-08-20T12:00:00Z", "message": {"content": content}});
        writeln!(file, "{line}").unwrap();
    };
    let mut written = 0;
    for (row, (tool, command, calls, chars, lines)) in MONTH.into_iter().enumerate() {
        for call in 0..calls {
            let id = format!("toolu_{row}_{call}");
            let input = json!({"command": command});
            let size = chars / calls + usize::from(call < chars % calls);
            written += size + input.to_string().len();
            write("assistant", json!([tool_use(&id, tool, input)]));
            write("user", json!([tool_result(&id, "\n".repeat(lines - 1) + &"x".repeat(size + 1 - lines))]));
        }
    }
    write("user", json!("x".repeat(ALL_CHARS - written)));
    file.flush().unwrap();

    let report = home.json("weighbridge month.jsonl -f json");
    assert_eq!(report[0]["chars"], ALL_CHARS);
    let tools: Vec<Value> = having(&report, "table", "tools").into_iter().cloned().collect();
    near(the(&tools, "tool", "mcp__claude-in-chrome__computer")["chars_pct"].clone(), 31.27, 0.005);
    near(the(&tools, "tool", "Read")["chars_pct"].clone(), 2.91, 0.005);
    for (scenario, reach, saved, within) in
        [("article", 0.366, 0.330, 0.0005), ("article-any-bash", 0.83, 0.75, 0.005)]
    {
        let row = the(&report, "scenario", scenario);
        near(row["chars_pct"].clone(), reach, within);
        near(row["saved_chars_pct"].clone(), saved, within);
    }
}
