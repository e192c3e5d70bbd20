"""A scratch home and a made-up project, in which the client talks only to the mock."""

from __future__ import annotations

import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import time
import zlib
from pathlib import Path

import mock_api
from mock_api import Json, Scripts

HARNESS = Path(__file__).resolve().parent
ROOT = Path(os.environ["SCRATCH"])
REPO = Path(os.environ["PROJECT"])
CLAUDE = ROOT / "npm/node_modules/.bin/claude"
BIN = Path(os.environ["BIN"])
KEY = "sk-ant-made-up-key-for-the-mock-0000000000"


def source(name: str, lines: int) -> str:
    return "".join(f"def {name}_{n}(order, price): return order.total + price * {n}\n" for n in range(lines))


def png(width: int, height: int) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + bytes([y % 256, 90, 160]) * width for y in range(height))
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


class Stage:
    def __init__(self, name: str) -> None:
        assert [it for _, it in socket.if_nameindex() if it.startswith(("eth", "en", "wl"))] == [], "use run.sh"
        self.work, self.out = ROOT / "work" / name, ROOT / "out" / name
        for folder in (self.work, self.out):
            shutil.rmtree(folder, ignore_errors=True)
        self.home, self.project = self.work / "home", self.work / "shop"
        self.config = self.home / ".claude"
        for folder in (self.config, self.project, self.work / "tmp", self.work / "bin", self.out):
            folder.mkdir(parents=True)
        (self.work / "bin/claude").symlink_to(CLAUDE)
        self.scripts: Scripts = {}
        self.api = mock_api.Api(self.scripts, self.out / "requests")
        self.env = {
            "PATH": f"{self.work}/bin:{BIN}:/usr/bin:/bin", "HOME": str(self.home), "LANG": "C.UTF-8",
            "SHELL": "/bin/bash", "TERM": "xterm-256color", "CLAUDE_CONFIG_DIR": str(self.config),
            **dict.fromkeys(["TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"], str(self.work / "tmp")),
            "ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{mock_api.serve(self.api).server_port}",
            **dict.fromkeys(["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY",
                             "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER"], "1"),
        }
        for file, lines in {"small": 30, "edge350": 350, "edge351": 351, "long": 800, "huge": 3000}.items():
            self.write(f"{file}.py", source(file, lines))
        self.write("giant.py", source("giant", 9000))
        self.write("tall.txt", "".join(f"row {n}\n" for n in range(2600)))
        (self.project / "shot.png").write_bytes(png(800, 600))
        self.run("sh", "-c", "git init -qb feature/cart && git add . && git -c user.name=a -c user.email=a@b.invalid commit -qm first")

    def write(self, path: str | Path, text: str, mode: int = 0o644) -> Path:
        file = self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        file.chmod(mode)
        return file

    def settings(self, **settings: object) -> None:
        self.write(self.config / "settings.json", json.dumps(settings))

    def read(self, path: str, **more: object) -> Json:
        return call("Read", file_path=str(self.project / path), **more)

    def run(self, *command: str, stdin: str = "", **env: str) -> str:
        done = subprocess.run(command, cwd=self.project, env=self.env | env, input=stdin, text=True,
                              capture_output=True, timeout=600, check=False)
        with (self.out / "log.txt").open("a") as log:
            log.write(f"$ {' '.join(command)}\nstatus {done.returncode}\n{done.stdout[:1500]}{done.stderr[:1500]}\n")
        return done.stdout

    def play(self, name: str, turns: list[list[Json]], *flags: str, **env: str) -> str:
        self.scripts[name] = turns
        return self.ask(name, f"Please do the work. [[play:{name}]]", *flags, **env)

    def ask(self, step: str, prompt: str, *flags: str, **env: str) -> str:
        self.api.step = step
        tools = "Read,Bash,Edit,Write,Grep,Glob,Agent,Skill,WebSearch,mcp__depot"
        output = self.run("claude", "-p", prompt, "--permission-mode", "manual", "--allowedTools", tools, *flags, **env)
        if "stream-json" in flags:
            (self.out / f"stream-{step}.ndjson").write_text(output)
        return output

    def tmux(self, *args: str, wait: float = 0) -> str:
        output = self.run("tmux", "-S", str(self.work / "tmp/tmux"), *args)
        time.sleep(wait)
        return output

    def open_terminal(self, *flags: str) -> None:
        """Starts the interactive client in tmux, past its first-run questions."""
        self.write(self.config / ".claude.json", json.dumps({
            "hasCompletedOnboarding": True, "theme": "dark", "customApiKeyResponses": {"approved": [KEY[-20:]]},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}}}))
        self.tmux("new-session", "-d", "-x", "140", "-y", "50", " ".join(["claude", *flags]))
        deadline = time.monotonic() + 60
        while "Claude Code" not in self.tmux("capture-pane", "-p", wait=1) and time.monotonic() < deadline:
            pass
        time.sleep(3)

    def press(self, *keys: str) -> None:
        for key in keys:
            self.tmux("send-keys", key, wait=1.5)
        self.note_screen(" ".join(keys))

    def type(self, text: str, wait: float = 3) -> None:
        self.api.step = text[:30]
        self.tmux("send-keys", "-l", text, wait=0.7)
        self.tmux("send-keys", "Enter", wait=wait)
        self.note_screen(text)

    def note_screen(self, text: str) -> None:
        with (self.out / "screens.txt").open("a") as screens:
            screens.write(f"=== {text}\n{self.tmux('capture-pane', '-p').rstrip()}\n")

    def depot(self) -> str:
        return json.dumps({"mcpServers": {"depot": {"command": sys.executable, "args": [str(HARNESS / "mcp_server.py")]}}})

    def keep(self) -> None:
        if (self.config / "projects").exists():
            shutil.copytree(self.config / "projects", self.out / "projects")


def call(tool: str, **input: object) -> Json:
    return {"type": "tool_use", "name": tool, "input": input}


def bash(command: str) -> Json:
    return call("Bash", command=command, description="Run a made-up step")


def say(text: str) -> Json:
    return {"type": "text", "text": text}


THINK: Json = {"type": "thinking", "thinking": "", "signature": "bWFkZS11cA" * 30}
