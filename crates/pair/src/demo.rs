//! A made-up fortnight of Claude Code use, written as a transcript and read like any other.

use serde_json::{Value, json};
use weighbridge_transcripts::time::{DAY, Time, timestamp};

/// 2026-09-01T09:00:00Z.
const START: Time = 1_788_253_200_000;
/// The day of each session, counted from the start.
const DAYS: [Time; 10] = [0, 1, 2, 3, 6, 7, 8, 9, 10, 13];
/// The tokens of the system prompt and the tools' definitions.
const BASELINE_TOKENS: usize = 18_000;
const SCREENSHOT_TOKENS: usize = 1370;

struct File {
    path: &'static str,
    lines: usize,
}

const FILES: [File; 6] = [
    File { path: "src/checkout.rs", lines: 620 },
    File { path: "src/cart.rs", lines: 180 },
    File { path: "src/pricing.rs", lines: 410 },
    File { path: "src/routes.rs", lines: 95 },
    File { path: "docs/api.md", lines: 880 },
    File { path: "tests/orders.rs", lines: 240 },
];
/// The base64 header of a 1280x800 PNG.
const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAABQAAAAMgCAIAAAAA";

/// Writes a transcript's lines, with usage that follows the window's growth.
#[derive(Default)]
struct Writer {
    out: String,
    session: String,
    project: &'static str,
    time: Time,
    lines: u64,
    /// Tokens that the next request reads from the cache.
    cached: usize,
    /// Tokens that have entered since the last request, which the next writes to the cache.
    fresh: usize,
}

/// `count` lines, each made from its number, starting at 1.
fn rows(count: usize, row: impl Fn(usize) -> String) -> String {
    (1..=count).map(row).collect::<Vec<_>>().join("\n")
}

impl Writer {
    fn line(&mut self, kind: &str, message: Value) {
        self.lines += 1;
        self.time += 20_000;
        let line = json!({
            "type": kind, "uuid": format!("demo-{}", self.lines), "sessionId": self.session, "cwd": self.project,
            "timestamp": timestamp(self.time).to_string(), "message": message,
        });
        self.out.push_str(&line.to_string());
        self.out.push('\n');
    }

    fn user(&mut self, content: Value, tokens: usize) {
        self.fresh += tokens;
        self.line("user", json!({"role": "user", "content": content}));
    }

    fn respond(&mut self, block: Value) {
        let output = block.to_string().len() / 3 + 60;
        let usage = json!({
            "input_tokens": 0, "cache_read_input_tokens": self.cached, "cache_creation_input_tokens": self.fresh,
            "output_tokens": output,
        });
        let content = json!([{"type": "thinking", "thinking": ""}, block]);
        let id = format!("msg_demo_{}", self.lines);
        let message = json!({
            "id": id, "model": "claude-opus-4-6", "content": content, "stop_reason": "end_turn", "usage": usage,
        });
        self.line("assistant", message);
        self.cached += self.fresh;
        self.fresh = output;
    }

    fn call(&mut self, tool: &str, input: Value, result: Value) {
        let id = format!("toolu_demo_{:010}", self.lines);
        let tokens = result.as_str().map_or(SCREENSHOT_TOKENS, |text| text.len() * 100 / 285 + 25);
        self.respond(json!({"type": "tool_use", "id": id, "name": tool, "input": input}));
        self.user(json!([{"type": "tool_result", "tool_use_id": id, "content": result}]), tokens);
    }

    fn bash(&mut self, command: &str, output: String) {
        self.call("Bash", json!({"command": command}), output.into());
    }

    fn read(&mut self, file: &File) {
        let File { path, lines } = file;
        let text =
            rows(lines + 1, |n| format!("{n}\t    let line_{n} = order.item({lines}).price() * rate;"));
        self.call("Read", json!({"file_path": format!("{}/{path}", self.project)}), text.into());
    }

    /// One prompt and the work on it. `number` varies the files and the lengths of the output.
    fn task(&mut self, number: usize) {
        self.user("Find out why the order total is wrong, and fix it.".into(), 14);
        self.bash(
            "rg -n total src",
            rows(12 + number % 40, |n| format!("src/cart.rs:{n}:    let total = subtotal + tax({n});")),
        );
        let edited = &FILES[number % FILES.len()];
        self.read(edited);
        self.read(&FILES[number * 5 / 3 % FILES.len()]);
        let path = format!("{}/{}", self.project, edited.path);
        let edit = json!({"file_path": path, "old_string": "price()", "new_string": "net_price()"});
        self.call("Edit", edit, "The file has been updated.".into());
        self.bash(
            "cargo test 2>&1",
            rows(30 + number * 37 % 160, |n| format!("test orders::case_{n} ... ok")),
        );
        self.bash(
            "git diff",
            rows(20 + number * 13 % 70, |n| format!("+    let line_{n} = item.net_price();")),
        );
        if number.is_multiple_of(3) {
            let data = format!("{PNG}{number:A>40000}");
            let image = json!([{"type": "image", "source": {"type": "base64", "data": data}}]);
            self.call("mcp__browser__screenshot", json!({}), image);
        }
        self.respond(json!({"type": "text", "text": "The total used the gross price. It now uses the net one, and the tests pass."}));
    }
}

/// The whole sample, the same on every run.
pub fn transcript() -> String {
    let mut writer = Writer::default();
    for (number, day) in DAYS.into_iter().enumerate() {
        writer.session = format!("demo-session-{}", number + 1);
        writer.project = if number % 3 == 2 { "/demo/billing" } else { "/demo/shop" };
        writer.time = START + day * DAY;
        writer.cached = 0;
        writer.fresh = BASELINE_TOKENS;
        let tasks = 2 + number * 3 % 5;
        for task in 0..tasks {
            writer.task(number * 7 + task);
        }
    }
    writer.out
}
