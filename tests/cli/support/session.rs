//! Writes a Claude Code transcript whose usage counts are true to what entered its window.

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Session {
    pub id: String,
    pub lines: Vec<Value>,
    pub model: &'static str,
    pub time: jiff::Timestamp,
    /// Members that every further line gets.
    pub envelope: Value,
    pub parent: Value,
    /// The window: what the last request carried, and what has entered since.
    pub cached: u64,
    pub fresh: u64,
    pub billed: u64,
}

pub const BASELINE: u64 = 10_000;
/// The tokens of a prompt, and of a response.
pub const PROMPT: u64 = 10;
pub const OUTPUT: u64 = 100;

/// Prose of about this many tokens.
pub fn words(tokens: u64) -> String {
    "some plain words here, ".repeat(tokens as usize / 5)
}

/// What Read shows for a file with this many newlines.
pub fn numbered(newlines: usize) -> String {
    let row = |number| format!("{number}\t{}", if number > newlines { "" } else { "let x = 1;" });
    (1..=newlines + 1).map(row).collect::<Vec<_>>().join("\n")
}

pub fn tool_use(id: &str, tool: &str, input: Value) -> Value {
    json!({"type": "tool_use", "id": id, "name": tool, "input": input})
}

pub fn tool_result(id: &str, content: impl Into<Value>) -> Value {
    json!({"type": "tool_result", "tool_use_id": id, "content": content.into()})
}

impl Session {
    /// A session that has had its first prompt.
    pub fn new(id: &str) -> Self {
        Self::at(id, "2026-09-01T10:00:00Z".parse().unwrap())
    }

    pub fn at(id: &str, time: jiff::Timestamp) -> Self {
        let mut session = Session {
            id: id.to_owned(),
            lines: Vec::new(),
            model: "claude-opus-4-6",
            time,
            envelope: json!({"cwd": "/work/shop"}),
            parent: Value::Null,
            cached: 0,
            fresh: BASELINE,
            billed: 0,
        };
        session.prompt();
        session
    }

    /// A new session that starts with a copy of this one.
    pub fn fork(&self, id: &str) -> Session {
        let mut fork = Session { id: id.into(), billed: 0, ..self.clone() };
        fork.wait(1);
        fork
    }

    pub fn wait(&mut self, hours: i64) -> &mut Self {
        self.time += jiff::SignedDuration::from_hours(hours);
        self
    }

    pub fn text(&self) -> String {
        super::ndjson(&self.lines)
    }

    pub fn last(&mut self) -> &mut Value {
        self.lines.last_mut().unwrap()
    }

    pub fn line(&mut self, mut line: Value) -> &mut Self {
        self.time += jiff::SignedDuration::from_secs(1);
        let uuid = json!(format!("{}-{}", self.id, self.lines.len()));
        line["parentUuid"] = std::mem::replace(&mut self.parent, uuid.clone());
        line["uuid"] = uuid;
        line["sessionId"] = json!(self.id);
        line["timestamp"] = json!(self.time.to_string());
        line.as_object_mut().unwrap().extend(self.envelope.as_object().unwrap().clone());
        self.lines.push(line);
        self
    }

    pub fn user(&mut self, content: Value, tokens: u64) -> &mut Self {
        self.fresh += tokens;
        self.line(json!({"type": "user", "message": {"role": "user", "content": content}}))
    }

    pub fn prompt(&mut self) -> &mut Self {
        self.user(json!(words(PROMPT)), PROMPT)
    }

    pub fn respond(&mut self, blocks: Value, output: u64) -> &mut Self {
        let usage = json!({
            "input_tokens": 0, "cache_read_input_tokens": self.cached, "cache_creation_input_tokens": self.fresh,
            "output_tokens": output,
        });
        self.billed += self.cached + self.fresh + output;
        self.cached += self.fresh;
        self.fresh = output;
        let id = format!("msg_{}_{}", self.id, self.lines.len());
        let message = json!({"id": id, "model": self.model, "content": blocks, "stop_reason": "end_turn", "usage": usage});
        self.line(json!({"type": "assistant", "message": message}))
    }

    pub fn reply(&mut self) -> &mut Self {
        self.respond(json!([{"type": "text", "text": words(OUTPUT)}]), OUTPUT)
    }

    pub fn call_of(&mut self, tool: &str, input: Value, result: impl Into<Value>, tokens: u64) -> &mut Self {
        let id = format!("toolu_{}_{:020}", self.id, self.lines.len());
        self.respond(json!([tool_use(&id, tool, input)]), OUTPUT)
            .user(json!([tool_result(&id, result)]), tokens)
    }

    pub fn call(&mut self, tool: &str, input: Value, result: &str) -> &mut Self {
        self.call_of(tool, input, result, result.len() as u64 * 4 / 10 + 10)
    }

    /// A call whose result is `tokens` of prose.
    pub fn fetch(&mut self, tokens: u64) -> &mut Self {
        self.call_of("WebFetch", json!({"url": "https://example.com/"}), words(tokens), tokens)
    }

    pub fn bash(&mut self, command: &str, output: &str) -> &mut Self {
        self.call("Bash", json!({"command": command}), output)
    }

    pub fn read(&mut self, path: &str, newlines: usize) -> &mut Self {
        self.call("Read", json!({"file_path": path}), &numbered(newlines))
    }

    /// Marks the last result as an error.
    pub fn failed(&mut self) -> &mut Self {
        self.last()["message"]["content"][0]["is_error"] = json!(true);
        self
    }

    pub fn compact(&mut self) -> &mut Self {
        self.cached = 0;
        self.fresh = BASELINE;
        self.parent = Value::Null;
        self.line(json!({"type": "system", "subtype": "compact_boundary"})).user(json!(words(200)), 200);
        self.last()["isCompactSummary"] = json!(true);
        self
    }
}

/// A few calls of several sorts, over two days.
pub fn ordinary(id: &str) -> Session {
    let mut session = Session::new(id);
    session
        .read("/work/shop/big.rs", 900)
        .read("/work/shop/small.rs", 20)
        .bash("git status", &"M a.rs\n".repeat(80));
    session.reply().wait(24).prompt().bash("cargo test", &"ok\n".repeat(30)).fetch(500).reply();
    session
}
