"""The scripted conversations. `plays.py NAME` plays one; with no name it lists them."""

from __future__ import annotations

import json
import re
import ssl
import sys
from collections.abc import Callable

import codex_and_gemini
import marketplace
import mock_api
import more_agents
import status_line
import trials
from mock_api import Json
from stage import REPO, THINK, Stage, bash, call, say

STREAM = ("--output-format", "stream-json", "--verbose")
PLAYS: dict[str, Callable[[Stage], None]] = {
    play.__name__: play for play in (codex_and_gemini.codex, codex_and_gemini.gemini, more_agents.pi, more_agents.opencode, more_agents.copilot)}
PLAYS |= trials.PLAYS
PLAYS["statusline"] = status_line.statusline
PLAYS["plugins"] = marketplace.plugins


def listed(play: Callable[[Stage], None]) -> Callable[[Stage], None]:
    PLAYS[play.__name__] = play
    return play


@listed
def tools(s: Stage) -> None:
    s.play("tools", [
        [THINK, say("I will read the files."), s.read("small.py")],
        [s.read("long.py")], [s.read("huge.py")], [s.read("giant.py")], [s.read("tall.txt")], [s.read("shot.png")],
        [bash("echo hello")], [bash("seq 1 40000")], [bash("cat edge351.py")], [bash("cat huge.py")],
        [bash("cat edge350.py; exit 3")],
        [call("Edit", file_path=str(s.project / "small.py"), old_string="small_3(", new_string="renamed(")],
        [THINK, s.read("edge350.py"), s.read("long.py", offset=10, limit=20), bash("ls"), s.read("missing.py")],
        [call("Grep", pattern="long_7", output_mode="content")],
        [s.read("edge350.py")], [bash("echo '# more' >> small.py")], [bash("true")],
        [call("Write", file_path=str(s.project / "new.py"), content="print('new')\n" * 40)],
    ], *STREAM)


def documented_hook() -> Json:
    block = re.search(r"```json\n(.*?)```", (REPO / "docs/hook.md").read_text(), re.DOTALL)
    assert block
    settings: Json = json.loads(block[1])
    return settings


def hook_settings(command: str, matcher: str = "Read|Bash") -> Json:
    return {"PreToolUse": [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]}


def reads(s: Stage) -> list[list[Json]]:
    return [[it] for it in (
        s.read("long.py"), s.read("small.py"), s.read("edge350.py"), s.read("edge351.py"),
        s.read("long.py", offset=5, limit=10), s.read("shot.png"), s.read("missing.py"), bash("cat long.py"),
        bash("head -5 long.py"), bash("cat long.py | head -3"), s.read("giant.py", allow_large=True))]


def furnish(s: Stage) -> None:
    s.write("CLAUDE.md", "# Shop rules\n" + "Keep every price in whole cents.\n" * 100)
    s.write("lib/CLAUDE.md", "Library code has no side effects.\n" * 30)
    s.write("lib/tax.py", "RATE = 20\n")
    s.write(".claude/skills/audit/SKILL.md",
            "---\nname: audit\ndescription: Audits the made-up shop.\n---\n" + "Count each crate twice.\n" * 150)


def agent(script: str, **more: object) -> Json:
    return call("Agent", description="Look around", prompt=f"Look around. [[play:{script}]]", **more)


@listed
def extras(s: Stage) -> None:
    furnish(s)
    s.play("extras", [
        [s.read("lib/tax.py")], [call("ToolSearch", query="select:mcp__depot__lookup,mcp__depot__dump")],
        [call("mcp__depot__lookup", label="a")], [call("mcp__depot__dump", label="b")],
        [call("Skill", skill="audit")], [bash("echo audited")],
    ], "--mcp-config", s.depot(), *STREAM)
    s.ask("slash", "/audit @small.py", "--continue", "--mcp-config", s.depot())


@listed
def search(s: Stage) -> None:
    s.play("search", [[call("ToolSearch", query="select:WebSearch")], [call("WebSearch", query="made-up crates")]], *STREAM)


@listed
def subagent(s: Stage) -> None:
    furnish(s)
    s.scripts |= {"sub1": [[s.read("long.py")], [bash("ls")], [say("It is long. " * 50)]],
                  "sub2": [[THINK, s.read("edge351.py")], [say("It has an edge.")]]}
    s.play("main", [[agent("sub1", subagent_type="Explore", run_in_background=False)],
                    [agent("sub2", subagent_type="general-purpose")], [bash("sleep 1")]], *STREAM)


@listed
def resume(s: Stage) -> None:
    first = json.loads(s.play("one", [[THINK, s.read("long.py")]], "--output-format", "json"))["session_id"]
    s.play("two", [[s.read("small.py")]], "--continue", *STREAM)
    s.play("three", [[s.read("edge350.py")]], "--resume", first, "--fork-session", *STREAM)
    s.play("four", [[bash("ls")]], "--resume", first, "--model", "sonnet", *STREAM)


@listed
def compact(s: Stage) -> None:
    furnish(s)
    s.play("one", [[THINK, s.read("long.py")], [s.read("small.py")], [call("Skill", skill="audit")]])
    s.ask("compact", "/compact", "--continue", *STREAM)
    s.play("two", [[s.read("edge350.py")], [bash("ls")]], "--continue")


def many_reads(s: Stage) -> list[list[Json]]:
    return [[s.read("giant.py", offset=1 + 700 * n, limit=700)] for n in range(10)]


@listed
def autocompact(s: Stage) -> None:
    s.settings(autoCompactWindow=120_000)
    s.play("auto", many_reads(s), *STREAM)


@listed
def hook(s: Stage) -> None:
    """As docs/hook.md has it. The worker `claude` is the scratch copy, and talks to the mock."""
    s.settings(**documented_hook())
    (s.work / "bin/bulk-read").symlink_to(REPO / "scripts/bulk-read")
    s.scripts["subworker"] = [[say("- long_7 computes the total")]]
    s.scripts["sub"] = [[s.read("long.py")]]
    ask = bash("bulk-read --question 'Where is the total? [[play:subworker]]' --paths long.py")
    s.play("hook", [*reads(s), [ask], [agent("sub", run_in_background=False)]], *STREAM)


@listed
def hook_mock_worker(s: Stage) -> None:
    worker = s.write(s.work / "bin/worker", "#!/bin/sh\necho \"- read $(wc -l) lines\"\n", 0o755)
    s.settings(hooks=documented_hook()["hooks"], env={"WEIGHBRIDGE_WORKER": str(worker), "SHUNT_MIN_LINES": "20"})
    (s.work / "bin/bulk-read").symlink_to(REPO / "scripts/bulk-read")
    s.write("lib/inner.py", "x = 1\n" * 500)
    s.play("hook", [[s.read("small.py")], [bash("bulk-read --question 'Where?' --paths long.py")],
                    [bash("cd lib")], [bash("cat inner.py")]])


@listed
def hook_failing(s: Stage) -> None:
    for step, command, env in [
        ("usage", "weighbridge intercept --hook --no-such-flag", {}),
        ("threshold", "weighbridge intercept --hook", {"SHUNT_MIN_LINES": "many"}),
        ("prices", "weighbridge intercept --hook", {"WEIGHBRIDGE_PRICES": "/no/such.toml"}),
        ("absent", "weighbridge-not-installed intercept --hook", {}),
        ("typo", "weighbridge intercept --hoook", {}),
    ]:
        s.settings(hooks=hook_settings(command), env=env)
        s.play(step, [[s.read("edge351.py")], [bash("echo fine")]])
    s.settings(**documented_hook())
    s.scripts["prompting"] = [[bash("touch made.txt")]]
    s.api.step = "prompting"
    s.run("claude", "-p", "[[play:prompting]]", "--permission-mode", "manual")


@listed
def rewrite(s: Stage) -> None:
    """A hook that rewrites the command, as rtk's does."""
    s.write(s.work / "bin/rtk", '#!/bin/sh\n"$@" | head -3\n', 0o755)
    s.settings(hooks=hook_settings("""jq -c '{hookSpecificOutput: {hookEventName: "PreToolUse",
        permissionDecision: "allow", updatedInput: (.tool_input | .command |= "rtk " + .)}}'""", "Bash"))
    s.play("rewrite", [[bash("git log --stat")], [bash("cat long.py")], [bash("ls -l")]], *STREAM)


@listed
def levers(s: Stage) -> None:
    loud = [[bash("seq 1 4000")]]
    delegate = [[agent("sub", subagent_type=it, run_in_background=False)] for it in ("general-purpose", "Explore")]
    trials: list[tuple[str, list[list[Json]], Json, dict[str, str]]] = [
        ("bash-default", loud, {}, {}),
        ("bash-env", loud, {}, {"BASH_MAX_OUTPUT_LENGTH": "5000"}),
        ("bash-setting", loud, {"bashOutputMaxChars": 5000}, {}),
        ("read-env", [[s.read("long.py")]], {}, {"CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS": "5000"}),
        ("sub-default", delegate, {}, {}),
        ("sub-env", delegate, {}, {"CLAUDE_CODE_SUBAGENT_MODEL": "haiku"}),
        ("sub-force", delegate, {}, {"CLAUDE_CODE_SUBAGENT_MODEL": "haiku", "CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1"}),
        ("ttl-setting", delegate[:1], {"promptCacheTtl": "1h"}, {}),
        ("ttl-sub-setting", delegate[:1], {"subagentPromptCacheTtl": "1h"}, {}),
        ("ttl-env", delegate[:1], {}, {"ENABLE_PROMPT_CACHING_1H": "1"}),
        ("ttl-env2", delegate[:1], {}, {"CLAUDE_CODE_PROMPT_CACHE_TTL": "1h"}),
        ("compact-default", many_reads(s), {}, {}),
        ("compact-env", many_reads(s), {}, {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "150000"}),
        ("compact-percent", many_reads(s), {}, {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "12"}),
        ("effort", [], {"effortLevel": "low"}, {}),
        ("effort-env", [], {}, {"CLAUDE_CODE_EFFORT_LEVEL": "low"}),
        ("deny-tools", [], {"permissions": {"deny": ["Workflow", "ScheduleWakeup", "ReportFindings"]}}, {}),
        *((f"model-{it}", [], {"model": it}, {}) for it in ("opus", "sonnet", "haiku", "fable")),
    ]
    for step, turns, settings, env in trials:
        s.settings(**settings)
        s.play(step, turns, **env)


@listed
def fetch(s: Stage) -> None:
    """WebFetch of a page of our own, with the setting for networks that cannot reach the domain check."""
    class Page(mock_api.JsonHandler):
        def do_GET(self) -> None:
            self.send("<html><body>" + "<p>Crates are stacked in fours.</p>" * 2000 + "</body></html>", "text/html")

    key, certificate = str(s.work / "key.pem"), str(s.work / "certificate.pem")
    s.run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate,
          "-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = mock_api.start(Page, context)
    s.settings(skipWebFetchPreflight=True, permissions={"allow": ["WebFetch"]})
    page = call("WebFetch", url=f"https://127.0.0.1:{server.server_port}/", prompt="How are crates stacked?")
    s.play("fetch", [[call("ToolSearch", query="select:WebFetch")], [page]], *STREAM, NODE_EXTRA_CA_CERTS=certificate)


@listed
def defaults(s: Stage) -> None:
    """No permission flags, and prompt suggestions on."""
    s.scripts |= {"one": [[s.read("long.py")], [bash("python3 -c 'print(1)'")]], "two": [[bash("ls")]]}
    for step, flags in [("one", []), ("two", ["--continue"])]:
        s.api.step = step
        s.run("claude", "-p", f"Work. [[play:{step}]]", "--prompt-suggestions", "true", *STREAM, *flags)


@listed
def interactive(s: Stage) -> None:
    furnish(s)
    s.settings(statusLine={"type": "command", "command": f"jq -c . >> {s.out}/statusline.ndjson; echo status"},
               permissions={"allow": ["Read", "Bash"], "defaultMode": "default"})
    s.scripts |= {"one": [[THINK, s.read("long.py")], [bash("ls")]], "two": [[s.read("small.py")]],
                  "three": [[s.read("edge350.py")]], "four": [[bash("ls")]], "five": [[bash("ls")]]}
    s.open_terminal()
    try:
        for text in ("Read the long file and tell me what it does [[play:one]]", "Go on [[play:two]]", "!ls",
                     "/context", "/btw what is a crate?", "", "/model sonnet", "", "More [[play:three]]", "/compact",
                     "Again [[play:four]]", "/clear", "Afresh [[play:five]]", "/exit"):
            s.type(text)
    finally:
        s.tmux("kill-server")


ALLOWED: Json = {"allow": ["Read", "Bash"], "defaultMode": "default"}


@listed
def rewind(s: Stage) -> None:
    """The second of two turns is taken back from the menu, and a third follows on from the first."""
    s.settings(permissions=ALLOWED)
    s.scripts |= {"one": [[s.read("small.py")]], "two": [[s.read("long.py")]], "three": [[bash("ls")]]}
    s.open_terminal()
    try:
        for text in ("Start [[play:one]]", "Read more [[play:two]]", "/rewind"):
            s.type(text)
        s.press("Up", "Enter", "Enter", "C-u")
        s.type("Another way [[play:three]]")
        s.type("/exit")
    finally:
        s.tmux("kill-server")


@listed
def interrupted(s: Stage) -> None:
    """Escape stops one response after a whole block, and another inside its first."""
    s.settings(permissions=ALLOWED)
    stalled = say(f"The total is the sum of {mock_api.STALL}")
    s.scripts |= {"one": [[s.read("small.py")], [THINK, stalled]], "two": [[stalled]], "three": [[bash("ls")]]}
    s.open_terminal()
    try:
        for text in ("Start [[play:one]]", "Again [[play:two]]"):
            s.type(text, wait=5)
            s.press("Escape", "C-u")
        s.type("Go on [[play:three]]")
        s.type("/exit")
    finally:
        s.tmux("kill-server")


@listed
def fork_after_side(s: Stage) -> None:
    """A fork's running totals start from its parent's, which hold a search, a compaction and a subagent."""
    s.scripts["sub"] = [[s.read("small.py")]]
    searching = [[call("ToolSearch", query="select:WebSearch")], [call("WebSearch", query="made-up crates")]]
    turns = [*searching, [s.read("long.py")], [agent("sub", run_in_background=False)]]
    first = json.loads(s.play("one", turns, "--output-format", "json"))["session_id"]
    s.ask("compact", "/compact", "--resume", first, *STREAM)
    s.play("fork", searching, "--resume", first, "--fork-session", *STREAM)
    s.play("parent", searching, "--resume", first, *STREAM)


def main(plays: dict[str, Callable[[Stage], None]]) -> None:
    if len(sys.argv) == 1:
        return print(*plays)
    stage = Stage(sys.argv[1])
    try:
        plays[sys.argv[1]](stage)
    finally:
        stage.keep()


if __name__ == "__main__":
    main(PLAYS)
