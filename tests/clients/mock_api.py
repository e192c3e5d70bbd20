"""A scripted Messages API that bills by a fixed rule and keeps every request.

A prompt that holds `[[play:NAME]]` starts script NAME; each later request gets the script's next turn.
Anything else (a title, a summary, a search) is a side request and gets a short stock answer.

Billing: text is ceil(chars / 3), a call 65 more, a result 4 more, an image one token for each 28-pixel patch.
The cache holds prefixes that ended at a `cache_control` mark, for each model, and never expires.
"""

from __future__ import annotations

import base64
import hashlib
import itertools
import json
import math
import re
import ssl
import struct
import threading
import time
import uuid
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Scripts = dict[str, list[list[Json]]]
PLAY = re.compile(r"\[\[play:([\w-]+)\]\]")
THINKING_TOKENS = 200
# A response whose last block ends with this stops before that block's end, and waits to be interrupted.
STALL = "[[stall]]"
STALL_SECONDS = 20
SIDE_KINDS = {
    "compaction": "create a detailed summary of",
    "suggestion": "SUGGESTION MODE",
    "web-search": "Perform a web search for",
    "web-fetch": "Web page content:",
}


def compact_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def text_tokens(text: str) -> int:
    return -(-len(text) // 3)


def blocks_of(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_of(block: Json) -> str:
    if block["type"] == "tool_result":
        return "\n".join(it["text"] for it in blocks_of(block.get("content", [])) if it["type"] == "text")
    return compact_json(block["input"]) if block["type"] == "tool_use" else block.get("text", "")


def block_tokens(block: Json, tools: dict[str, Json]) -> int:
    match block["type"]:
        case "text":
            return text_tokens(block["text"])
        case "thinking":
            return THINKING_TOKENS
        case "tool_use":
            return 65 + text_tokens(compact_json(block["input"]))
        case "tool_result":
            return 4 + sum(block_tokens(it, tools) for it in blocks_of(block.get("content", [])))
        case "tool_reference":
            return text_tokens(compact_json(tools.get(block["tool_name"], {})))
        case "image":
            data = base64.b64decode(block["source"]["data"])
            width, height = struct.unpack(">II", data[16:24]) if data[1:4] == b"PNG" else (1000, 1000)
            return math.ceil(int(width) / 28) * math.ceil(int(height) / 28)
    return text_tokens(compact_json(unmarked(block)))


def unmarked(block: Json) -> Json:
    return {key: value for key, value in block.items() if key != "cache_control"}


@dataclass
class Piece:
    """One block of a prompt."""

    place: str
    kind: str
    id: str
    text: str
    tokens: int
    ttl: str | None
    digest: str


def pieces_of(body: Json) -> Iterator[Piece]:
    tools = {tool["name"]: unmarked(tool) for tool in body.get("tools", [])}

    def piece(place: str, kind: str, id: str, text: str, tokens: int, block: Json) -> Piece:
        ttl = block["cache_control"].get("ttl", "5m") if block.get("cache_control") else None
        digest = hashlib.sha1(f"{place}|{kind}|{id}|{tokens}|{text}".encode()).hexdigest()
        return Piece(place, kind, id, text, tokens, ttl, digest)

    for tool in body.get("tools", []):
        if not tool.get("defer_loading"):
            text = compact_json(unmarked(tool))
            yield piece("tools", "tool", tool["name"], text, text_tokens(text), tool)
    for block in blocks_of(body.get("system", [])):
        if not block["text"].startswith("x-anthropic-billing-header"):
            yield piece("system-prompt", "text", "", block["text"], text_tokens(block["text"]), block)
    for message in body["messages"]:
        for block in blocks_of(message["content"]):
            id = block.get("id") or block.get("tool_use_id") or ""
            yield piece(message["role"], block["type"], id, text_of(block), block_tokens(block, tools), block)


class Cache:
    def __init__(self) -> None:
        self.prefixes: set[str] = set()

    def bill(self, model: str, pieces: list[Piece]) -> Json:
        chain = list(itertools.accumulate(
            (it.digest for it in pieces), lambda a, b: hashlib.sha1((a + b).encode()).hexdigest(), initial=model))[1:]
        marks = [at for at, it in enumerate(pieces) if it.ttl]
        cached = marks[-1] + 1 if marks else 0
        hit = max((at + 1 for at in range(cached) if chain[at] in self.prefixes), default=0)
        hour = max([hit] + [at + 1 for at in marks if pieces[at].ttl == "1h"])
        self.prefixes.update(chain[at] for at in marks)

        def span(start: int, end: int) -> int:
            return sum(it.tokens for it in pieces[start:end])

        return {
            "input_tokens": span(cached, len(pieces)),
            "cache_read_input_tokens": span(0, hit),
            "cache_creation_input_tokens": span(hit, cached),
            "cache_creation": {"ephemeral_5m_input_tokens": span(hour, cached),
                               "ephemeral_1h_input_tokens": span(hit, hour)},
        }


def stalls(blocks: list[Json]) -> bool:
    return text_of(blocks[-1]).endswith(STALL)


class Api:
    def __init__(self, scripts: Scripts, folder: Path) -> None:
        self.scripts, self.folder = scripts, folder
        self.cache, self.lock = Cache(), threading.Lock()
        self.count, self.step = 0, ""
        self.played: dict[str, int] = {}
        self.script_of_call: dict[str, str] = {}
        self.current = ""
        folder.mkdir(parents=True)

    def choose(self, body: Json, pieces: list[Piece]) -> tuple[str, list[Json]]:
        last = max((at for at, it in enumerate(pieces) if it.place == "assistant"), default=-1)
        fresh = [it for it in pieces[last + 1:] if it.place in ("user", "system")]
        said = "\n".join(it.text for it in fresh if it.kind == "text")
        for kind, phrase in SIDE_KINDS.items():
            if phrase in said:
                summary = "<summary>\n" + "The made-up work went well. " * 500 + "\n</summary>"
                return kind, [{"type": "text", "text": summary if kind == "compaction" else "run the tests"}]
        if not body.get("tools"):
            is_title = "title" in compact_json([body.get("system"), body.get("output_config")])
            text = '{"title":"Made-up work"}' if is_title else "Noted."
            return "title" if is_title else "other-side", [{"type": "text", "text": text}]
        names = PLAY.findall(said) or [self.script_of_call[it.id] for it in pieces if it.id in self.script_of_call]
        name = names[-1] if names else self.current
        self.current = self.current if name.startswith("sub") else name
        turns, at = self.scripts.get(name, []), self.played.get(name, 0)
        self.played[name] = at + 1
        blocks = [dict(it) for it in turns[at]] if at < len(turns) else [{"type": "text", "text": "Done."}]
        for block in blocks:
            if block["type"] == "tool_use":
                block["id"] = "toolu_01" + uuid.uuid4().hex[:22]
                self.script_of_call[block["id"]] = name
        return f"script:{name}", blocks

    def answer(self, body: Json, headers: Json) -> Json:
        with self.lock:
            pieces = list(pieces_of(body))
            kind, blocks = self.choose(body, pieces)
            usage = self.cache.bill(body["model"], pieces)
            usage |= {"output_tokens": sum(block_tokens(it, {}) for it in blocks), "service_tier": "standard"}
            message = {
                "id": "msg_01" + uuid.uuid4().hex[:22], "type": "message", "role": "assistant",
                "model": body["model"], "content": blocks, "stop_sequence": None, "usage": usage,
                "stop_reason": "tool_use" if blocks[-1]["type"] == "tool_use" else "end_turn",
            }
            self.count += 1
            saved = {"step": self.step, "kind": kind, "headers": headers, "body": body, "response": message,
                     "pieces": [asdict(it) for it in pieces]}
            (self.folder / f"{self.count:03}.json").write_text(json.dumps(saved))
            return message


def events_of(message: Json) -> Iterator[Json]:
    opening = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message | opening}
    for index, block in enumerate(message["content"]):
        empty: Json
        if block["type"] == "tool_use":
            empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": compact_json(block["input"])}]
        elif block["type"] == "thinking":
            empty, deltas = {"signature": ""}, [{"type": "signature_delta", "signature": block["signature"]}]
        else:
            empty, deltas = {"text": ""}, [{"type": "text_delta", "text": block["text"]}]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": it} for it in deltas)
        yield {"type": "content_block_stop", "index": index}
    counts = {key: value for key, value in message["usage"].items() if key.endswith("_tokens")}
    yield {"type": "message_delta", "usage": counts,
           "delta": {"stop_reason": message["stop_reason"], "stop_sequence": None}}
    yield {"type": "message_stop"}


def event_stream(events: Iterator[Json]) -> str:
    return "".join(f"event: {it['type']}\ndata: {json.dumps(it)}\n\n" for it in events)


class JsonHandler(BaseHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass

    def read_body(self) -> Json:
        body: Json = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        return body

    def send(self, text: str, kind: str = "application/json", status: int = 200) -> None:
        data = text.encode()
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(data)))
        self.send_header("request-id", "req_01" + uuid.uuid4().hex[:22])
        self.end_headers()
        self.wfile.write(data)

    def send_events(self, events: Iterator[Json]) -> None:
        self.send(event_stream(events), "text/event-stream")

    def send_events_and_stall(self, events: Iterator[Json]) -> None:
        """Sends all but the ends of the last block and of the message, and keeps the connection open."""
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("request-id", "req_01" + uuid.uuid4().hex[:22])
        self.end_headers()
        self.wfile.write(event_stream(iter(list(events)[:-3])).encode())
        self.wfile.flush()
        time.sleep(STALL_SECONDS)

    def do_GET(self) -> None:
        self.send("{}", status=404)


def start(handler: type[BaseHTTPRequestHandler], tls: ssl.SSLContext | None = None) -> ThreadingHTTPServer:
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def serve(api: Api) -> ThreadingHTTPServer:
    class Handler(JsonHandler):
        def do_POST(self) -> None:
            body, path = self.read_body(), self.path.split("?")[0]
            if path == "/v1/messages/count_tokens":
                return self.send(json.dumps({"input_tokens": sum(it.tokens for it in pieces_of(body))}))
            if path != "/v1/messages":
                return self.send("{}", status=404)
            message = api.answer(body, {"anthropic-beta": self.headers.get("anthropic-beta", "")})
            if stalls(message["content"]):
                return self.send_events_and_stall(events_of(message))
            if body.get("stream"):
                return self.send_events(events_of(message))
            self.send(json.dumps(message))

    return start(Handler)
