"""One short conversation with each of pi, OpenCode and GitHub Copilot CLI, against the Messages mock."""

from __future__ import annotations

import json
import shutil

from mock_api import Json
from stage import KEY, ROOT, THINK, Stage, call, say

BIN = ROOT / "npm/node_modules/.bin"
MODEL = "claude-sonnet-5-5"


def pi(s: Stage) -> None:
    home = s.home / ".pi/agent"
    s.write(home / "models.json", json.dumps({"providers": {"anthropic": {"baseUrl": s.env["ANTHROPIC_BASE_URL"]}}}))
    s.scripts |= {"one": [[THINK, say("I will read it."), call("read", path="long.py")], [call("bash", command="ls")]],
                  "two": [[call("read", path="small.py"), call("bash", command="cat missing.py")]],
                  "fork": [[call("bash", command="echo forked")]]}
    env = {"PATH": f"{ROOT / 'node/bin'}:{s.env['PATH']}", "PI_OFFLINE": "1", "PI_TELEMETRY": "0",
           "PI_SKIP_VERSION_CHECK": "1"}

    def ask(step: str, *flags: str) -> None:
        s.api.step = step
        s.run(str(BIN / "pi"), "--model", f"anthropic/{MODEL}", *flags, "-p", f"Work. [[play:{step}]]", **env)

    ask("one")
    ask("two", "--continue")
    first = str(next(home.glob("sessions/*/*.jsonl")))
    ask("fork", "--fork", first)
    s.write(home / "settings.json", json.dumps({"compaction": {"reserveTokens": 985_000, "keepRecentTokens": 100}}))
    ask("compact", "--session", first)
    shutil.copytree(home / "sessions", s.out / "projects")


def opencode(s: Stage) -> None:
    def shell(command: str) -> Json:
        return call("bash", command=command, description="Run a made-up step")

    def read(path: str) -> Json:
        return call("read", filePath=str(s.project / path))

    s.write(s.home / ".config/opencode/opencode.json", json.dumps({
        "model": f"anthropic/{MODEL}", "autoupdate": False, "share": "disabled",
        "provider": {"anthropic": {"options": {"baseURL": s.env["ANTHROPIC_BASE_URL"] + "/v1", "apiKey": KEY}}}}))
    task = call("task", description="Look around", subagent_type="general", prompt="Look. [[play:sub]]")
    s.scripts |= {"one": [[THINK, say("I will read it."), read("long.py")], [shell("ls")]],
                  "two": [[read("small.py"), shell("cat missing.py")], [task]], "sub": [[read("edge350.py")]],
                  "fork": [[shell("echo forked")]]}
    off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE")
    env = {f"OPENCODE_DISABLE_{it}": "1" for it in off} | {"PWD": str(s.project), "npm_config_offline": "true"}
    for step, flags in [("one", []), ("two", ["--continue"]), ("fork", ["--continue", "--fork"])]:
        s.api.step = step
        s.run(str(BIN / "opencode"), "run", "--pure", *flags, f"Work. [[play:{step}]]", **env)
    s.api.step = "compact"
    tight = {"provider": {"anthropic": {"models": {MODEL: {"limit": {"context": 24_000, "output": 2_000}}}}}}
    s.run(str(BIN / "opencode"), "run", "--pure", "--continue", "Work. [[play:compact]]",
          OPENCODE_CONFIG_CONTENT=json.dumps(tight), **env)
    shutil.copytree(s.home / ".local/share/opencode", s.out / "projects",
                    ignore=shutil.ignore_patterns("log", "snapshot", "repos"))


def copilot(s: Stage) -> None:
    def shell(command: str) -> Json:
        return call("bash", command=command, description="Run a made-up step")

    def view(path: str) -> Json:
        return call("view", path=str(s.project / path))

    home = s.home / ".copilot"
    task = call("task", name="look", description="Look around", agent_type="general-purpose", mode="sync",
                prompt="Look. [[play:sub]]")
    s.scripts |= {"one": [[THINK, say("I will read it."), view("long.py")], [shell("ls")]],
                  "two": [[view("small.py"), shell("cat missing.py")], [task]], "sub": [[view("small.py")]],
                  "three": [[shell("cat edge351.py")]]}
    env = {"COPILOT_HOME": str(home), "COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_MODEL": MODEL,
           "COPILOT_PROVIDER_TYPE": "anthropic", "COPILOT_PROVIDER_API_KEY": KEY,
           "COPILOT_PROVIDER_BASE_URL": s.env["ANTHROPIC_BASE_URL"]}
    # After /compact the client sometimes waits a minute before it exits.
    for step, words in [("one", ["-p", "Work. [[play:one]]"]), ("two", ["--continue", "-p", "Go on. [[play:two]]"]),
                        ("compact", ["--continue", "-p", "/compact"]),
                        ("three", ["--continue", "-p", "Again. [[play:three]]"])]:
        s.api.step = step
        s.run(str(BIN / "copilot"), "--disable-client-telemetry", "--allow-all-tools", *words, **env)
    shutil.copytree(home, s.out / "projects", ignore=shutil.ignore_patterns("logs"))
