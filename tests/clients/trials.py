"""Fixed conversations under several settings, so that the difference of two bills is a setting's true effect."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from mock_api import Json
from stage import Stage, bash

DENIED = ["Workflow", "ScheduleWakeup", "ReportFindings"]


@dataclass(frozen=True)
class Conversation:
    """Reads of one long file: `requests` of them, of about `lines` lines each."""

    name: str
    requests: int
    lines: int
    windows: tuple[int, ...]

    def turns(self, s: Stage) -> list[list[Json]]:
        starts = [1 + 8500 // self.requests * n for n in range(self.requests)]
        return [[s.read("giant.py", offset=start, limit=self.lines * 17 // 30) if n % 4 == 0 else
                 bash(f"sed -n '{start},{start + self.lines - 1}p' giant.py")] for n, start in enumerate(starts)]

    def settings(self) -> dict[str, Json]:
        """The settings to try, by the name of their play. The first changes nothing."""
        changes: dict[str, Json] = {
            "plain": {},
            **{f"window_{it // 1000}k": {"autoCompactWindow": it} for it in self.windows},
            "hour": {"promptCacheTtl": "1h"},
            "sonnet": {"model": "sonnet"},
            "deny": {"permissions": {"deny": DENIED}},
        }
        return {f"{self.name}_{change}": settings for change, settings in changes.items()}


# The method was worked out on the first three. The others are there to check it, so do not tune to them.
CONVERSATIONS = [
    Conversation("trial", requests=100, lines=150, windows=(150_000,)),
    Conversation("trial_long", requests=170, lines=90, windows=(120_000, 200_000)),
    Conversation("trial_large", requests=50, lines=320, windows=(130_000, 250_000)),
    Conversation("trial_short", requests=60, lines=200, windows=(140_000, 180_000)),
    Conversation("trial_wide", requests=64, lines=260, windows=(125_000, 220_000)),
]


def play(conversation: Conversation, settings: Json, s: Stage) -> None:
    s.settings(**settings)
    s.play("work", conversation.turns(s))


PLAYS: dict[str, Callable[[Stage], None]] = {
    name: partial(play, it, settings) for it in CONVERSATIONS for name, settings in it.settings().items()}
