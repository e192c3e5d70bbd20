//! Writes one thread of a Claude Code transcript, with usage counts that follow its window and its cache.

use serde_json::{Value, json};
use weighbridge_transcripts::time::{Time, timestamp};

use super::setup::{self, prose_tokens};

/// One minute.
pub const MINUTE: Time = 60_000;
const CACHE_LIFETIME: Time = 5 * MINUTE;
/// The time that a response takes, and that a call takes.
const STEP: Time = 9_000;
/// The tokens that frame a message.
const FRAME_TOKENS: usize = 25;
const SUBAGENT_MODEL: &str = "claude-haiku-4-5";

/// Where a thread runs.
#[derive(Clone)]
pub struct Place {
    /// The session's id.
    pub session: String,
    /// The folder.
    pub project: &'static str,
    /// The git branch.
    pub branch: &'static str,
    /// The subagent's id, unless it is the main thread.
    pub subagent: Option<String>,
}

/// A thread that is being written.
pub struct Writer {
    /// Where it runs.
    pub place: Place,
    out: String,
    model: &'static str,
    time: Time,
    /// What its ids are made from. Each thread has its own.
    name: String,
    lines: usize,
    last_uuid: Option<String>,
    prompt_id: Option<String>,
    /// The tokens of the system prompt and the tools' definitions.
    baseline: usize,
    /// Tokens that the next request reads from the cache.
    cached: usize,
    /// Tokens that the next request writes to the cache.
    fresh: usize,
    /// The window has yet to get its skills and instructions.
    needs_opening: bool,
    /// The files that [`Writer::is_first_reading`] was asked about in this window.
    files_read: Vec<&'static str>,
}

/// The tokens of code, or of a program's output.
fn code_tokens(text: &str) -> usize {
    text.len() * 100 / 285
}

fn usage(read: usize, written: usize, output: usize) -> Value {
    json!({
        "input_tokens": 0, "cache_read_input_tokens": read, "cache_creation_input_tokens": written,
        "cache_creation": {"ephemeral_5m_input_tokens": written, "ephemeral_1h_input_tokens": 0},
        "output_tokens": output,
    })
}

impl Writer {
    /// Starts a thread, and logs the shape of its requests.
    pub fn new(place: Place, model: &'static str, time: Time) -> Self {
        let is_main = place.subagent.is_none();
        let shape = if is_main { setup::main_shape() } else { setup::subagent_shape() };
        let baseline = prose_tokens(&shape.to_string());
        let mut writer = Writer {
            name: place.subagent.as_ref().unwrap_or(&place.session).replace('-', "_"),
            place,
            out: String::new(),
            model,
            time,
            lines: 0,
            last_uuid: None,
            prompt_id: None,
            baseline,
            cached: 0,
            fresh: baseline,
            needs_opening: is_main,
            files_read: Vec::new(),
        };
        writer.write(json!({"type": "api-request-shape", "shapeHash": writer.name, "shape": shape}));
        writer
    }

    /// The thread's lines.
    pub fn finish(self) -> String {
        self.out
    }

    /// The size of the next request.
    pub fn context_tokens(&self) -> usize {
        self.cached + self.fresh
    }

    /// Whether the window does not hold the file yet. It is taken to from here on.
    pub fn is_first_reading(&mut self, path: &'static str) -> bool {
        let is_first = !self.files_read.contains(&path);
        if is_first {
            self.files_read.push(path);
        }
        is_first
    }

    /// An id that no other line has.
    fn id(&self, prefix: &str) -> String {
        format!("{prefix}_{}_{:05}", self.name, self.lines)
    }

    /// Writes a line that is no part of the conversation.
    fn write(&mut self, mut line: Value) {
        line["sessionId"] = json!(self.place.session);
        self.out.push_str(&line.to_string());
        self.out.push('\n');
        self.lines += 1;
    }

    /// Writes the conversation's next line.
    fn append(&mut self, mut line: Value) {
        let uuid = self.id("line");
        line["uuid"] = json!(uuid);
        line["parentUuid"] = json!(self.last_uuid.replace(uuid));
        line["timestamp"] = json!(timestamp(self.time).to_string());
        line["cwd"] = json!(self.place.project);
        line["gitBranch"] = json!(self.place.branch);
        line["entrypoint"] = json!("cli");
        if let Some(subagent) = &self.place.subagent {
            line["isSidechain"] = json!(true);
            line["agentId"] = json!(subagent);
            line["attributionAgent"] = json!("Explore");
        }
        self.write(line);
    }

    fn user_line(&self, content: Value) -> Value {
        json!({"type": "user", "promptId": self.prompt_id, "message": {"role": "user", "content": content}})
    }

    /// Gives the session a title.
    pub fn title(&mut self, title: &str) {
        self.write(json!({"type": "ai-title", "aiTitle": title}));
    }

    fn lose_cache(&mut self) {
        self.fresh += std::mem::take(&mut self.cached);
    }

    /// Lets time pass with no request.
    pub fn wait(&mut self, time: Time) {
        self.time += time;
        if time > CACHE_LIFETIME {
            self.lose_cache();
        }
    }

    /// Changes the model, whose cache starts empty.
    pub fn switch_model(&mut self, model: &'static str) {
        self.model = model;
        self.lose_cache();
    }

    /// The person writes `text`.
    pub fn prompt(&mut self, text: &str) {
        self.wait(MINUTE);
        if self.place.subagent.is_none() {
            self.prompt_id = Some(self.id("prompt"));
        }
        self.fresh += prose_tokens(text);
        self.append(self.user_line(text.into()));
        if std::mem::take(&mut self.needs_opening) {
            for attachment in setup::opening(self.place.project) {
                self.fresh += prose_tokens(&attachment.text);
                let rendered = json!([{"content": attachment.text}]);
                self.append(
                    json!({"type": "attachment", "attachment": attachment.details, "rendered": rendered}),
                );
            }
        }
    }

    /// A request, and a response of some thinking and then `block`, which has this many tokens.
    fn respond(&mut self, block: Value, tokens: usize) {
        let request = self.id("request");
        let sent = timestamp(self.time).to_string();
        let params = json!({"model": self.model});
        self.write(json!({
            "type": "api-request", "id": request, "timestamp": sent, "shapeHash": self.name, "params": params,
        }));
        self.wait(STEP);
        let thinking = 30 + self.lines * 53 % 240;
        let output = thinking + tokens;
        let mut usage = usage(self.cached, self.fresh, output);
        usage["output_tokens_details"] = json!({"thinking_tokens": thinking});
        let stop_reason = if block["type"] == "tool_use" { "tool_use" } else { "end_turn" };
        let message = json!({
            "id": self.id("msg"), "role": "assistant", "model": self.model, "stop_reason": stop_reason,
            "content": [{"type": "thinking", "thinking": ""}, block], "usage": usage,
        });
        self.append(json!({
            "type": "assistant", "message": message, "requestRef": request, "promptCacheRequested": "5m",
            "effort": "medium",
        }));
        self.cached += self.fresh;
        self.fresh = output;
    }

    /// The model ends its turn with `text`.
    pub fn reply(&mut self, text: &str) {
        self.respond(json!({"type": "text", "text": text}), prose_tokens(text));
    }

    /// The model calls a tool. Returns the call's id.
    pub fn start_call(&mut self, tool: &str, input: Value) -> String {
        let id = self.id("toolu");
        let tokens = code_tokens(&input.to_string()) + FRAME_TOKENS;
        self.respond(json!({"type": "tool_use", "id": id, "name": tool, "input": input}), tokens);
        id
    }

    fn result_line(&mut self, call: &str, result: Value, tokens: usize) -> Value {
        self.wait(STEP);
        self.fresh += tokens + FRAME_TOKENS;
        self.user_line(json!([{"type": "tool_result", "tool_use_id": call, "content": result}]))
    }

    /// The call with this id gets a result of this many tokens.
    pub fn answer(&mut self, call: &str, result: Value, tokens: usize) {
        let line = self.result_line(call, result, tokens);
        self.append(line);
    }

    /// A call, and its result.
    pub fn call(&mut self, tool: &str, input: Value, result: String) {
        let id = self.start_call(tool, input);
        let tokens = code_tokens(&result);
        self.answer(&id, result.into(), tokens);
    }

    /// A subagent does `work`, and answers the call with this id with its `findings`.
    pub fn run_subagent(&mut self, call: &str, findings: &str, work: impl FnOnce(&mut Writer)) {
        let id = self.id("agent");
        let place = Place { subagent: Some(id.clone()), ..self.place.clone() };
        let mut subagent = Writer::new(place, SUBAGENT_MODEL, self.time - MINUTE);
        subagent.prompt_id.clone_from(&self.prompt_id);
        work(&mut subagent);
        subagent.reply(findings);
        self.wait(subagent.time - self.time);
        self.out.push_str(&subagent.finish());
        let mut line = self.result_line(call, findings.into(), prose_tokens(findings));
        line["toolUseResult"] = json!({"status": "completed", "agentId": id});
        self.append(line);
    }

    /// One line of the log of requests that leave no response in the conversation.
    fn log_model_call(&mut self, attachment: Value) {
        self.write(json!({
            "type": "attachment", "agentId": "model-calls", "uuid": self.id("line"), "attachment": attachment,
            "timestamp": timestamp(self.time).to_string(), "cwd": self.place.project,
        }));
    }

    /// Replaces the conversation with `summary`. The system prompt and tools stay in the cache.
    pub fn compact(&mut self, summary: &str) {
        let tokens = prose_tokens(summary);
        self.log_model_call(
            json!({"type": "model_call", "source": "compact", "sent": {"model": self.model}}),
        );
        self.wait(MINUTE);
        let came = json!({"usage": usage(self.cached, self.fresh, tokens)});
        self.log_model_call(json!({"type": "model_call", "source": "compact", "came": came}));

        self.last_uuid = None;
        let details = json!({"trigger": "auto", "preTokens": self.context_tokens()});
        self.append(json!({"type": "system", "subtype": "compact_boundary", "compactMetadata": details}));
        let mut line = self.user_line(summary.into());
        line["isCompactSummary"] = json!(true);
        self.append(line);
        self.cached = self.baseline;
        self.fresh = tokens;
        self.needs_opening = true;
        self.files_read.clear();
    }
}
