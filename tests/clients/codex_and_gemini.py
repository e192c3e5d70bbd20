"""Mocks of the Responses and Gemini APIs, and one short conversation against each.

A prompt is a quarter of its JSON's characters; what it shares with the previous prompt's start is cached.
"""

from __future__ import annotations

import json
import os
import shutil
import uuid

import mock_api
from mock_api import Json, compact_json
from stage import ROOT, Stage

BIN = ROOT / "npm/node_modules/.bin"
REASONING = 120


class Meter:
    def __init__(self, stage: Stage) -> None:
        self.stage, self.count = stage, 0
        self.previous: dict[str, str] = {}

    def bill(self, kind: str, model: str, body: Json, prompt: object, answer: object) -> tuple[int, int, int]:
        """Saves the request as the Messages mock does, and gives its prompt, cached and output tokens."""
        text = compact_json(prompt)
        cached = len(os.path.commonprefix([text, self.previous.get(model, "")])) // 4
        size, output = len(text) // 4, len(compact_json(answer)) // 4 + REASONING
        self.previous[model], self.count = text, self.count + 1
        usage = {"input_tokens": size - cached, "cache_read_input_tokens": cached,
                 "cache_creation_input_tokens": 0, "output_tokens": output}
        saved = {"step": self.stage.api.step, "kind": kind, "body": body, "response": {"model": model, "usage": usage}}
        (self.stage.out / f"requests/{self.count:03}.json").write_text(json.dumps(saved))
        return size, cached, output


def codex(s: Stage) -> None:
    meter, commands = Meter(s), ["cat long.py", "ls", None, "cat small.py", None, "echo forked"]

    def item(body: Json, command: str | None) -> Json:
        id = uuid.uuid4().hex
        if command is None:
            return {"type": "message", "id": f"msg_{id}", "role": "assistant",
                    "content": [{"type": "output_text", "text": "Done."}]}
        call, arguments = {"id": f"fc_{id}", "call_id": f"call_{id[:24]}"}, compact_json({"cmd": command})
        if '"name":"exec"' in compact_json(body):
            script = f"const r = await tools.exec_command({arguments}); text(r.output);"
            return call | {"type": "custom_tool_call", "name": "exec", "input": script}
        return call | {"type": "function_call", "name": "exec_command", "arguments": arguments}

    class Handler(mock_api.JsonHandler):
        def do_POST(self) -> None:
            body = self.read_body()
            answer = item(body, commands.pop(0) if commands else None)
            prompt = [body.get("instructions"), body.get("tools"), body["input"]]
            size, cached, output = meter.bill("script", body["model"], body, prompt, answer)
            id = f"resp_{uuid.uuid4().hex}"
            usage = {"input_tokens": size, "input_tokens_details": {"cached_tokens": cached}, "output_tokens": output,
                     "output_tokens_details": {"reasoning_tokens": REASONING}, "total_tokens": size + output}
            thought = {"type": "reasoning", "id": f"rs_{id}", "summary": [], "encrypted_content": "bWFkZS11cA" * 40}
            self.send_events(iter([
                {"type": "response.created", "response": {"id": id}},
                *({"type": "response.output_item.done", "item": it} for it in (thought, answer)),
                {"type": "response.completed", "response": {"id": id, "usage": usage}}]))

    home = s.home / ".codex"
    s.write(home / "config.toml", f"""model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ plugins = false, apps = false, remote_plugin = false, daemon_auto_start = false, daemon_updates = false }}
[model_providers.mock]
name = "mock"
base_url = "http://127.0.0.1:{mock_api.start(Handler).server_port}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
""")
    for words in (["Do the work."], ["resume", "--last", "Go on."]):
        s.run(str(BIN / "codex"), "exec", *words, CODEX_HOME=str(home), MOCK_KEY="made-up")
    first = next(home.glob("sessions/**/*.jsonl")).stem[-36:]
    s.run(str(BIN / "codex"), "exec", "fork", first, "Try another way.", CODEX_HOME=str(home), MOCK_KEY="made-up")
    shutil.copytree(home / "sessions", s.out / "projects")


def gemini(s: Stage) -> None:
    meter = Meter(s)
    calls = [("read_file", {"file_path": "long.py"}), ("run_shell_command", {"command": "ls"}), None,
             ("read_file", {"file_path": "small.py"})]

    class Handler(mock_api.JsonHandler):
        def do_POST(self) -> None:
            body = self.read_body()
            model, method = self.path.split("?")[0].rsplit("/", 1)[-1].split(":")
            if method == "countTokens":
                return self.send(json.dumps({"totalTokens": len(compact_json(body)) // 4}))
            is_main = method == "streamGenerateContent"
            routing = {"complexity_reasoning": "Plain.", "complexity_score": 60, "reasoning": "Plain.", "model_choice": "pro"}
            call = calls.pop(0) if is_main and calls else None
            part: Json = {"text": "Done." if is_main else json.dumps(routing)}
            if call:
                part = {"functionCall": {"name": call[0], "args": call[1]}, "thoughtSignature": "bWFkZS11cA=="}
            prompt = [body.get("systemInstruction"), body.get("tools"), body["contents"]]
            size, cached, output = meter.bill("script" if is_main else "side", model, body, prompt, part)
            response = json.dumps({
                "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
                "modelVersion": model, "responseId": uuid.uuid4().hex,
                "usageMetadata": {"promptTokenCount": size, "cachedContentTokenCount": cached, "thoughtsTokenCount": REASONING,
                                  "candidatesTokenCount": output - REASONING, "totalTokenCount": size + output}})
            self.send(*((f"data: {response}\n\n", "text/event-stream") if is_main else (response, "application/json")))

    s.write(s.home / ".gemini/settings.json", json.dumps({
        "security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False}, "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False}}))
    env = {"GEMINI_CLI_HOME": str(s.home), "GEMINI_API_KEY": "made-up",
           "GOOGLE_GEMINI_BASE_URL": f"http://127.0.0.1:{mock_api.start(Handler).server_port}"}
    for words in (["-p", "Do the work."], ["--resume", "latest", "-p", "Go on."]):
        s.run(str(BIN / "gemini"), "--skip-trust", "--allowed-tools", "run_shell_command", *words, **env)
    shutil.copytree(s.home / ".gemini/tmp", s.out / "projects")
