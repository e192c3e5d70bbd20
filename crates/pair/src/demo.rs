//! A made-up fortnight of Claude Code use, written as a transcript and read like any other.

use serde_json::{Value, json};
use weighbridge_transcripts::time::{DAY, Time, timestamp};

/// 2026-09-01T09:00:00Z.
const START: Time = 1_788_253_200_000;
const FILES: [(&str, usize); 6] = [
    ("src/checkout.rs", 620),
    ("src/cart.rs", 180),
    ("src/pricing.rs", 410),
    ("src/routes.rs", 95),
    ("docs/api.md", 880),
    ("tests/orders.rs", 240),
];
/// The base64 header of a 1280x800 PNG.
const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAABQAAAAMgCAIAAAAA";

#[derive(Default)]
struct Writer {
    out: String,
    session: String,
    project: &'static str,
    time: Time,
    lines: u64,
    cached: usize,
    fresh: usize,
}

fn rows(count: usize, row: impl Fn(usize) -> String) -> String {
    (1..=count).map(row).collect::<Vec<_>>().join("\n")
}

impl Writer {
    fn line(&mut self, kind: &str, message: Value) {
        (self.lines, self.time) = (self.lines + 1, self.time + 20_000);
        let line = json!({
            "type": kind, "uuid": format!("demo-{}", self.lines), "sessionId": self.session, "cwd": self.project,
            "timestamp": timestamp(self.time).to_string(), "message": message,
        });
        self.out.extend([&line.to_string(), "\n"]);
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
        self.line("assistant", json!({"id": id, "model": "claude-opus-4-6", "content": content, "stop_reason": "end_turn", "usage": usage}));
        (self.cached, self.fresh) = (self.cached + self.fresh, output);
    }

    fn call(&mut self, tool: &str, input: Value, result: Value) {
        let id = format!("toolu_demo_{:010}", self.lines);
        let tokens = result.as_str().map_or(1370, |text| text.len() * 100 / 285 + 25);
        self.respond(json!({"type": "tool_use", "id": id, "name": tool, "input": input}));
        self.user(json!([{"type": "tool_result", "tool_use_id": id, "content": result}]), tokens);
    }

    fn bash(&mut self, command: &str, output: String) {
        self.call("Bash", json!({"command": command}), output.into());
    }

    fn task(&mut self, number: usize) {
        self.user("Find out why the order total is wrong, and fix it.".into(), 14);
        self.bash(
            "rg -n total src",
            rows(12 + number % 40, |n| format!("src/cart.rs:{n}:    let total = subtotal + tax({n});")),
        );
        let [first, second] = [number, number * 5 / 3].map(|at| FILES[at % FILES.len()]);
        for (file, length) in [first, second] {
            let text =
                rows(length + 1, |n| format!("{n}\t    let line_{n} = order.item({length}).price() * rate;"));
            self.call("Read", json!({"file_path": format!("{}/{file}", self.project)}), text.into());
        }
        let edit = json!({"file_path": format!("{}/{}", self.project, first.0), "old_string": "price()", "new_string": "net_price()"});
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
            let image = json!([{"type": "image", "source": {"type": "base64", "data": format!("{PNG}{:A>1$}", number, 40_000)}}]);
            self.call("mcp__browser__screenshot", json!({}), image);
        }
        self.respond(json!({"type": "text", "text": "The total used the gross price. It now uses the net one, and the tests pass."}));
    }
}

pub fn transcript() -> String {
    let mut writer = Writer::default();
    for (number, day) in [0, 1, 2, 3, 6, 7, 8, 9, 10, 13].into_iter().enumerate() {
        writer.session = format!("demo-session-{}", number + 1);
        writer.project = ["/demo/shop", "/demo/billing"][number % 3 / 2];
        (writer.time, writer.cached, writer.fresh) = (START + day * DAY, 0, 18_000);
        (0..2 + number * 3 % 5).for_each(|task| writer.task(number * 7 + task));
    }
    writer.out
}
