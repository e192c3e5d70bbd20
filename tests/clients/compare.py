"""Writes out/truth.json from the mocks' saved requests, and checks weighbridge's records against it."""

from __future__ import annotations

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from mock_api import Json, stalls
from stage import BIN, ROOT

OUT = ROOT / "out"
COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
# Input, output and cache read, per million. They reproduce the client's own `costUSD`.
RATES = {"claude-opus-5-6": (4, 20, 0.2), "claude-sonnet-5-6": (2, 10, 0.1)}

# Requests that a client makes and does not log, by play.
NOT_LOGGED = {"gemini": ["side"], "opencode": ["title"]}


def requests_of(folder: Path) -> list[Json]:
    return [json.loads(it.read_text()) for it in sorted(folder.glob("requests/*.json"))]


def billed(request: Json) -> int:
    return sum(request["response"]["usage"][key] for key in COUNTS)


def usd(request: Json) -> float:
    usage = request["response"]["usage"]
    fresh, output, read = RATES[request["response"]["model"]]
    hour = usage["cache_creation"]["ephemeral_1h_input_tokens"]
    written = 1.25 * (usage["cache_creation_input_tokens"] - hour) + 2 * hour
    per_million: float = (fresh * (usage["input_tokens"] + written) + read * usage["cache_read_input_tokens"]
                          + output * usage["output_tokens"])
    return per_million / 1e6


def records_of(path: Path) -> list[Json]:
    done = subprocess.run([BIN / "pair", path], capture_output=True, text=True, check=False,
                          env={"HOME": str(ROOT / "work")})
    if done.stderr:
        print("  stderr:", done.stderr.strip())
    return [json.loads(it) for it in done.stdout.splitlines()]


def truth_of(requests: list[Json]) -> Json:
    by_model: dict[str, Counter[str]] = {}
    by_kind: Counter[str] = Counter()
    by_step: Counter[str] = Counter()
    for request in requests:
        response = request["response"]
        by_model.setdefault(response["model"], Counter()).update({key: response["usage"][key] for key in COUNTS})
        by_kind[request["kind"].split(":")[0]] += billed(request)
        by_step[request["step"]] += billed(request)
    dollars = round(sum(map(usd, requests)), 6) if by_model.keys() <= RATES.keys() else None
    return {"requests": len(requests), "billed_tokens": sum(by_kind.values()), "usd": dollars,
            "by_model": by_model, "by_kind": by_kind, "by_step": by_step}


def compare_calls(requests: list[Json], records: list[Json]) -> Counter[str]:
    scripted = [it for it in requests if it["kind"].startswith("script")]
    sent = [piece for it in scripted for piece in it.get("pieces", []) if piece["kind"] == "tool_result"]
    first, carried = {it["id"]: it for it in reversed(sent)}, Counter(it["id"] for it in sent)
    calls = {it["id"]: it for it in records if it["kind"] == "call"}
    tally: Counter[str] = Counter()
    for id, piece in first.items():
        call = calls.get(id, {})
        checks = {"text": call.get("result") == piece["text"], "rereads": call.get("rereads", 0) == carried[id] - 1,
                  "size": abs(call.get("result_tokens", 0) - piece["tokens"]) <= max(10, piece["tokens"] / 20)}
        tally.update(["calls", *(name for name, holds in checks.items() if holds)])
        if not all(checks.values()):
            print(f"  {call.get('tool')}: chars {len(call.get('result') or '')} (sent {len(piece['text'])}),"
                  f" tokens {call.get('result_tokens')} ({piece['tokens']}), measured {call.get('measured')},"
                  f" rereads {call.get('rereads', 0)} ({carried[id] - 1})")
    return tally


def compare(folder: Path, requests: list[Json], truth: Json) -> bool:
    """Prints one play's figures, and says whether its tokens are exact and its dollars right to the cent."""
    records = records_of(folder / "projects")
    tokens = sum(it.get("billed_tokens", 0) for it in records)
    dollars = sum(it.get("usd", 0) for it in records)
    logged = truth["billed_tokens"] - sum(truth["by_kind"][kind] for kind in NOT_LOGGED.get(folder.name, []))
    # An interrupted response's output count never reaches the client, which logs an estimate of its own.
    unseen = sum(it["response"]["usage"]["output_tokens"] for it in requests
                 if "content" in it["response"] and stalls(it["response"]["content"]))
    is_to_the_cent = truth["usd"] is None or abs(dollars - truth["usd"]) < 0.005
    is_right: bool = logged - unseen <= tokens <= logged and is_to_the_cent
    print(f"{'ok' if is_right else 'WRONG'} {folder.name}: billed {logged} (${truth['usd']}) {dict(truth['by_kind'])},"
          f" weighbridge {tokens} (${dollars:.6f})")
    for stream in sorted(folder.glob("stream-*.ndjson")):
        total = sum(it.get("billed_tokens", 0) for it in records_of(stream))
        billed_then = truth["by_step"][stream.stem.removeprefix("stream-")]
        if total != billed_then:
            print(f"  {stream.name}: weighbridge {total}, billed {billed_then}")
    print("  calls, and how many match:", dict(compare_calls(requests, records)))
    return is_right


def main(names: list[str]) -> int:
    truths: Json = {}
    verdicts = []
    for folder in sorted(it.parent for it in OUT.glob("*/requests")):
        requests = requests_of(folder)
        truths[folder.name] = truth_of(requests)
        if folder.name in names or not names:
            verdicts.append(compare(folder, requests, truths[folder.name]))
    (OUT / "truth.json").write_text(json.dumps(truths, indent=1) + "\n")
    print(f"{sum(verdicts)} of {len(verdicts)} plays are right")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
