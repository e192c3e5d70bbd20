"""Predicts each trial's bill from its plain conversation's transcript alone, and sets the real bill beside it."""

from __future__ import annotations

import json
import subprocess
import sys

from mock_api import Json
from stage import BIN, ROOT
from trials import CONVERSATIONS, Conversation

OUT = ROOT / "out"
# The largest error allowed, as a share of the real effect: on the first conversation, and on the others.
FIRST, OTHERS = 0.05, 0.10


def table(play: str, *options: str) -> list[Json]:
    command = [str(BIN / "weighbridge"), str(OUT / play / "projects"), "--format", "json", *options]
    done = subprocess.run(command, capture_output=True, text=True, check=True, env={"HOME": str(ROOT / "work")})
    return [json.loads(line) for line in done.stdout.splitlines()]


def net_saving(play: str, scenario: str, *options: str) -> float:
    rows = table(play, "--table", "savings", *options)
    return float(next(row["net_usd"] for row in rows if row.get("scenario") == scenario))


def predicted_saving(play: str, settings: Json) -> float:
    if "autoCompactWindow" in settings:
        return net_saving(play, "compact-earlier", "--compact-window", str(settings["autoCompactWindow"]))
    if "promptCacheTtl" in settings:
        return net_saving(play, "cache-1h")
    if "model" in settings:
        return net_saving(play, "cheaper-model", "--swap-model", "claude-opus-5-6=claude-sonnet-5-6")
    # One session is too few to call a tool unused, so its cost is taken from the table that the scenario sums.
    parts = table(play, "--table", "overhead", "--limit", "1000")
    return float(sum(part["usd"] for part in parts if part["name"] in settings["permissions"]["deny"]))


def check(conversation: Conversation, truth: Json, allowed: float) -> list[bool]:
    """Prints a row for each trial that has been played, and says whether each is within `allowed`."""
    plain, *changed = conversation.settings()
    verdicts = []
    for play in changed:
        if plain in truth and play in truth:
            real = truth[plain]["usd"] - truth[play]["usd"]
            predicted = predicted_saving(plain, conversation.settings()[play])
            error = (predicted - real) / abs(real)
            print(f"| {play} | {predicted:.3f} | {real:.3f} | {error:+.1%} |")
            verdicts.append(abs(error) <= allowed)
    return verdicts


def main() -> int:
    truth = json.loads((OUT / "truth.json").read_text())
    first, *others = CONVERSATIONS
    verdicts = check(first, truth, FIRST)
    for conversation in others:
        verdicts += check(conversation, truth, OTHERS)
    print(f"{sum(verdicts)} of {len(verdicts)} predictions came true")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
