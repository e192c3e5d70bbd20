"""The marketplace's two plugins, installed into the real client and used as their skills say."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass

from mock_api import Json, blocks_of, text_of
from stage import BIN, REPO, Stage, bash, call, source

# It keeps its prompt, and gives an answer that suits both commands.
WORKER = "#!/bin/sh\ncat >> prompts.txt\nprintf '```\\nworker_answer = 1\\n```\\n'\n"


@dataclass(frozen=True)
class Result:
    text: str
    is_error: bool


@dataclass(frozen=True)
class Seen:
    """What a conversation's last request showed the model."""

    text: str
    results: list[Result]


def converse(s: Stage, name: str, turns: list[list[Json]], **env: str) -> Seen:
    s.play(name, turns, **env)
    requests = [json.loads(it.read_text()) for it in sorted(s.api.folder.glob("*.json"))]
    last = [it for it in requests if it["kind"] == f"script:{name}"][-1]
    blocks = [block for message in last["body"]["messages"] for block in blocks_of(message["content"])]
    results = {it["tool_use_id"]: Result(text_of(it), it.get("is_error", False))
               for it in blocks if it["type"] == "tool_result"}
    in_order = [results[it["id"]] for it in blocks if it["type"] == "tool_use"]
    assert len(in_order) == sum(map(len, turns)), in_order
    return Seen("\n".join(map(text_of, blocks)), in_order)


@dataclass(frozen=True)
class Skill:
    plugin: str
    name: str

    def text(self) -> str:
        return (REPO / "plugins" / self.plugin / "skills" / self.name / "SKILL.md").read_text()

    def load(self) -> list[Json]:
        return [call("Skill", skill=f"{self.plugin}:{self.name}")]

    def commands(self) -> list[Json]:
        """The commands of its code blocks."""
        return [bash(it) for it in re.findall(r"^weighbridge .*", self.text(), re.MULTILINE)]

    def is_whole_in(self, seen: Seen) -> bool:
        return self.text().split("---\n", 2)[2].strip() in seen.text


def install(s: Stage) -> None:
    """Validates everything, and installs with the commands of docs/claude-code.md."""
    for folder in (REPO, REPO / "plugins/weighbridge", REPO / "plugins/delegate"):
        verdict = s.run("claude", "plugin", "validate", str(folder))
        assert verdict.rstrip().endswith("Validation passed"), verdict
    block = re.search(r"```sh\n(.*?)```", (REPO / "docs/claude-code.md").read_text(), re.DOTALL)
    assert block
    s.run("sh", "-ec", f'cd "$0"\n{block[1]}', str(REPO))
    installed = json.loads(s.run("claude", "plugin", "list", "--json"))
    assert {it["id"] for it in installed if it["enabled"]} >= {"weighbridge@weighbridge", "delegate@weighbridge"}, installed


def deny_and_delegate(s: Stage) -> None:
    worker = s.write(s.work / "bin/worker", WORKER, 0o755)
    for path in ("src/cart.py", "src/pricing.py", "tests/orders.py"):
        s.write(path, source(path.replace("/", "_").removesuffix(".py"), 400))
    bulk_read = Skill("delegate", "bulk-read")
    code_write = Skill("delegate", "code-write")
    seen = converse(s, "delegate", [
        [s.read("src/cart.py")], [bash("cat src/cart.py")], [s.read("small.py")],
        bulk_read.load(), bulk_read.commands(), code_write.load(), code_write.commands(),
    ], WEIGHBRIDGE_WORKER=str(worker))

    for denied in seen.results[:2]:
        assert denied.is_error and "weighbridge bulk-read" in denied.text, denied
    assert not any(it.is_error for it in seen.results[2:]), seen.results
    assert bulk_read.is_whole_in(seen) and code_write.is_whole_in(seen)
    assert "worker_answer" in seen.results[4].text, seen.results[4]
    assert (s.project / "tests/refunds.py").read_text() == "worker_answer = 1\n"
    prompts = (s.project / "prompts.txt").read_text()
    for last_function in ("src_cart_399", "src_pricing_399", "tests_orders_399"):
        assert last_function in prompts and last_function not in seen.text, last_function


def pass_without_weighbridge(s: Stage) -> None:
    path = s.env["PATH"].replace(f"{BIN}:", "")
    seen = converse(s, "missing", [[s.read("long.py")], [bash("command -v weighbridge || echo absent")]], PATH=path)
    assert "long_799" in seen.results[0].text, seen.results[0]
    assert seen.results[1].text.strip() == "absent", seen.results[1]


def report(s: Stage) -> None:
    """Reports on the conversations before it."""
    skill = Skill("weighbridge", "report")
    seen = converse(s, "report", [skill.load(), skill.commands()])
    assert skill.is_whole_in(seen)
    assert not any(it.is_error for it in seen.results), seen.results
    output = "\n".join(it.text for it in seen.results)
    for expected in ("agent,calls,usd", "\nclaude,", '{"table":"sessions"', '{"table":"cache"'):
        assert expected in output, output


def plugins(s: Stage) -> None:
    install(s)
    deny_and_delegate(s)
    pass_without_weighbridge(s)
    report(s)
