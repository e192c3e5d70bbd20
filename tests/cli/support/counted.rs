//! Writes all the files of a session, with running totals that are true to them.

use std::fs::File;
use std::time::{Duration, SystemTime};

use super::{Home, Session, Value, json, ndjson};

/// Tokens of one model, as totals count them.
#[derive(Clone, Copy, Default)]
pub struct Count {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

impl Count {
    pub fn add(&mut self, usage: &Value) {
        let tokens = |name: &str| usage[name].as_u64().unwrap_or(0);
        self.input += tokens("input_tokens");
        self.cache_read += tokens("cache_read_input_tokens");
        self.cache_write += tokens("cache_creation_input_tokens");
        self.output += tokens("output_tokens");
    }

    pub fn billed(&self) -> u64 {
        self.input + self.cache_read + self.cache_write + self.output
    }

    pub fn json(&self) -> Value {
        json!({"claude-opus-4-6": {
            "inputTokens": self.input, "cacheReadInputTokens": self.cache_read,
            "cacheCreationInputTokens": self.cache_write, "outputTokens": self.output,
        }})
    }
}

/// A session with all its files, and Claude Code's running count of it.
#[derive(Clone)]
pub struct Counted {
    pub main: Session,
    pub subagents: Vec<Session>,
    pub model_calls: Vec<Value>,
    pub started: i64,
    pub count: Count,
    /// What the count held when the session was forked.
    pub inherited: u64,
}

impl Counted {
    pub fn new(id: &str) -> Self {
        Self::of(Session::new(id))
    }

    pub fn at(id: &str, time: jiff::Timestamp) -> Self {
        Self::of(Session::at(id, time))
    }

    fn of(main: Session) -> Self {
        let started = main.time.as_millisecond() - 1000;
        Counted {
            main,
            subagents: vec![],
            model_calls: vec![],
            started,
            count: Count::default(),
            inherited: 0,
        }
    }

    pub fn billed(&self) -> u64 {
        self.count.billed() - self.inherited
    }

    pub fn turn(&mut self) -> &mut Self {
        self.count.add(&self.main.prompt().reply().last()["message"]["usage"]);
        self
    }

    pub fn side(&mut self, tokens: u64) -> &mut Self {
        self.count.add(&json!({"input_tokens": tokens}));
        self
    }

    pub fn subagent(&mut self) -> &mut Self {
        let id = format!("{}-sub{}", self.main.id, self.subagents.len());
        let mut subagent = Session::at(&id, self.main.time);
        self.count.add(&subagent.reply().last()["message"]["usage"]);
        for line in &mut subagent.lines {
            line["sessionId"] = json!(self.main.id);
            line["agentId"] = json!(id);
        }
        self.main.time = subagent.time;
        self.subagents.push(subagent);
        self.turn()
    }

    /// The latest subagent makes one more request, after `/clear` has begun the session `next`.
    pub fn work_on_in(&mut self, next: &mut Counted) {
        let subagent = self.subagents.last_mut().unwrap();
        subagent.time = next.main.time;
        subagent.envelope = json!({"sessionId": self.main.id, "agentId": subagent.id});
        next.count.add(&subagent.reply().last()["message"]["usage"]);
    }

    /// A compaction that is billed 5,000 tokens in and 1,000 out.
    pub fn compact(&mut self) -> &mut Self {
        let usage = json!({"input_tokens": 5000, "output_tokens": 1000});
        self.count.add(&usage);
        let sent = json!({"sent": {"model": self.main.model}});
        self.model_call(sent);
        self.main.compact();
        self.model_call(json!({"came": {"usage": usage}}));
        self
    }

    fn model_call(&mut self, mut attachment: Value) {
        attachment["type"] = json!("model_call");
        attachment["source"] = json!("compact");
        self.model_calls.push(json!({
            "type": "attachment", "attachment": attachment, "agentId": "model-calls", "isSidechain": true,
            "uuid": format!("{}-call{}", self.main.id, self.model_calls.len()), "cwd": "/work/shop/src",
            "sessionId": self.main.id, "timestamp": self.main.time.to_string(),
        }));
    }

    pub fn exit(&mut self) -> &mut Self {
        self.main.lines.push(json!({
            "type": "cost-state", "sessionId": self.main.id, "startTime": self.started,
            "modelUsage": self.count.json(),
        }));
        self
    }

    /// A fork copies the main thread since its last compaction, under its own session id.
    pub fn fork(&self, id: &str) -> Self {
        let mut main = self.main.fork(id);
        main.lines.retain(|line| line["type"] != "cost-state");
        let boundary = main.lines.iter().rposition(|line| line["subtype"] == "compact_boundary");
        main.lines.drain(..boundary.unwrap_or(0));
        main.lines.iter_mut().for_each(|line| line["sessionId"] = json!(id));
        Counted { main, subagents: vec![], model_calls: vec![], inherited: self.count.billed(), ..*self }
    }

    /// Each file is as old as its last line.
    pub fn save(&self, home: &Home) {
        let write = |name: String, lines: &[Value]| {
            let Some(time) = lines.iter().rev().find_map(|line| line["timestamp"].as_str()) else { return };
            let name = format!(".claude/projects/p/{}{name}", self.main.id);
            home.write(&name, ndjson(lines));
            let seconds = time.parse::<jiff::Timestamp>().unwrap().as_second();
            let modified = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds as u64);
            File::open(home.path(&name)).unwrap().set_modified(modified).unwrap();
        };
        write(".jsonl".into(), &self.main.lines);
        write("/subagents/model-calls/calls.jsonl.record".into(), &self.model_calls);
        for subagent in &self.subagents {
            write(format!("/subagents/agent-{}.jsonl", subagent.id), &subagent.lines);
        }
    }
}
