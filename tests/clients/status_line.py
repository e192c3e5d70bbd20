"""The status line, set up as docs/claude-code.md has it, on the real client's screen."""

from __future__ import annotations

import json
import re
import time

from stage import REPO, Stage

WARM = r"next \$[\d.]+ · \$[\d.]+ when cold at \d\d:\d\d · compacting pays back in \d+ requests"
COLD = r"next \$[\d.]+ · cache is cold"


def expect_on_screen(s: Stage, pattern: str) -> None:
    deadline = time.monotonic() + 30
    while not re.search(pattern, screen := s.tmux("capture-pane", "-p", wait=0.5)):
        assert time.monotonic() < deadline, f"the screen never showed {pattern}:\n{screen}"
    s.note_screen(pattern)


def statusline(s: Stage) -> None:
    """A long read makes compacting worth while, and a change of model leaves the cache cold."""
    block = re.search(r"```json\n(.*?)```", (REPO / "docs/claude-code.md").read_text(), re.DOTALL)
    assert block
    s.settings(**json.loads(block[1]), permissions={"allow": ["Read"], "defaultMode": "default"})
    s.scripts["one"] = [[s.read("long.py")]]
    s.open_terminal()
    try:
        s.type("Read the long file [[play:one]]")
        expect_on_screen(s, WARM)
        s.type("/model sonnet")
        s.type("")
        expect_on_screen(s, COLD)
        s.type("/exit")
    finally:
        s.tmux("kill-server")
