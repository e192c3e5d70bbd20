"""Each way of using weighbridge, beside its plain run."""

import json
import shlex
import statistics
from typing import Any

from data import TENTHS
from timing import Bench, Program, agree, heading, row, time_of

# A project counts as a small part up to this share of the requests.
SMALL_SHARE = 0.05
VALUES = 1_000_000
TABLES = "all tools sizes savings sweep top sessions turns cache overhead unused-tools hot-files advice compaction"
SESSION_TABLES = "reasons timeline largest"
NEW_SESSION = """
    rm -rf new; mkdir new; id=$(date +%s%N)
    jq -nc --arg id "$id" '{type: "user", sessionId: $id, timestamp: (now | todate), message: {content: "Hello"}}' \\
        >"new/$id.jsonl"
"""


def plain() -> Program:
    return Program("the plain run", "weighbridge -q")


def ours(options: str, shown: str = "") -> Program:
    return Program(f"`{shown or options}`", f"weighbridge -q {options}")


def beside_plain(bench: Bench, title: str, programs: list[Program], most_runs: int | None = None) -> None:
    base = plain()
    bench.take_turns([base, *programs], most_runs)
    heading(title)
    row(base)
    for program in programs:
        row(program, time_of(program, base))


def rows_by(bench: Bench, fields: str, options: str = "") -> list[dict[str, Any]]:
    return bench.rows(f"weighbridge -q --by {fields} --format json {options}")


def billed(bench: Bench, options: str = "") -> int:
    return sum(row["billed_tokens"] for row in rows_by(bench, "agent", options))


def largest_small(bench: Bench, field: str) -> str:
    """The option that selects the value of `field` with the most requests that is still a small part."""
    rows = rows_by(bench, field)
    total = sum(row["requests"] for row in rows)
    small = [row for row in rows if row["requests"] <= total * SMALL_SHARE] or rows
    chosen = max(small, key=lambda row: row["requests"])
    option = f"--{field} {shlex.quote(chosen[field])}"
    agree(f"tokens of one {field}, alone and among all,", billed(bench, option), chosen["billed_tokens"])
    return option


def filters(bench: Bench) -> None:
    """--session, --project and --since"""
    session = ours(largest_small(bench, "session"), "--session ID")
    project = ours(largest_small(bench, "project"), "--project NAME")
    title = f"Filters: the largest session and project with at most {SMALL_SHARE:.0%} of the requests"
    beside_plain(bench, title, [session, project, ours("--since 30d")])


def streams(bench: Bench) -> None:
    """stdin, and one zstd or gzip file"""
    # Main threads go before subagents, as they do when files are read. awk ends a last line that has no newline.
    files = "find data/projects -name '*.jsonl*' -printf '%d %T@ %p\\n' | sort -k1,2 | cut -d ' ' -f 3-"
    bench.derive("data/all.jsonl", f"{files} | xargs -d '\\n' awk 1")
    bench.derive("data/all.jsonl.zst", "zstd -c data/all.jsonl")
    bench.derive("data/all.jsonl.gz", "gzip -c data/all.jsonl")
    for source in ["- <data/all.jsonl", "data/all.jsonl.zst", "data/all.jsonl.gz"]:
        agree(f"tokens of the files and of {source}", billed(bench), billed(bench, source))
    base = plain()
    piped = [
        ours("- <data/all.jsonl", "- <FILE"),
        Program("`cat FILE | weighbridge -`", "cat data/all.jsonl | weighbridge -q -"),
    ]
    compressed = {ending: ours(f"data/all.jsonl.{ending}", f"FILE.{ending}") for ending in ["zst", "gz"]}
    # The gzip command is slower than the library in weighbridge, so to take off its time flatters weighbridge.
    alone = {
        "zst": Program("`zstd -t`", "zstd -qt data/all.jsonl.zst"),
        "gz": Program("`gzip -t`", "gzip -t data/all.jsonl.gz"),
    }
    bench.take_turns([base, *piped, *compressed.values(), *alone.values()], most_runs=5)
    heading("The same input as one stream")
    row(base)
    for program in piped:
        row(program, time_of(program, base))
    for ending, program in compressed.items():
        rest = (program.median() - alone[ending].median()) / base.median()
        row(alone[ending])
        beyond = f"{rest:.2f} without the time of" if rest > 0 else "less than the time of"
        row(program, f"{time_of(program, base)}; {beyond} {alone[ending].name}")


def archive(bench: Bench) -> None:
    """a year's archive: its first run, later runs, and reports on it"""
    update = "weighbridge archive -q archive.d"
    bench.shell(f"rm -rf archive.d; {update}")
    agree("tokens of the transcripts and of their archive", billed(bench), billed(bench, "archive.d"))
    months = len(list((bench.work / "archive.d").glob("*.ndjson.gz")))
    programs = [
        Program("`archive`, first run", update, prepare="rm -rf archive.d"),
        Program("`archive`, nothing new", update),
        Program("`archive`, one new session", f"{update} data/projects new", prepare=NEW_SESSION),
        ours("archive.d", "weighbridge ARCHIVE"),
        ours("archive.d --since $(date +%Y-%m)", "weighbridge ARCHIVE --since THIS_MONTH"),
        ours("archive.d --live", "weighbridge ARCHIVE --live"),
    ]
    beside_plain(bench, f"An archive of {months} months", programs, most_runs=5)
    bench.shell("rm -rf archive.d new")


def values(bench: Bench) -> None:
    """a million values of one --by field"""
    records = bench.work / "data" / "values.ndjson"
    if not records.exists():
        record = {"v": 1, "kind": "call", "tool": "Bash", "chars": 100, "tokens": 25, "billed_tokens": 250}
        lines = (
            json.dumps({**record, "usd": number % 997 / 1e4, "ticket": f"T-{number}"}, separators=(",", ":"))
            for number in range(VALUES)
        )
        (bench.work / "partial").write_text("\n".join(lines) + "\n")
        (bench.work / "partial").rename(records)
    few = Program("`aggregate --by tool`, one value", "aggregate --by tool --format json data/values.ndjson")
    many = Program(f"`aggregate --by ticket`, {VALUES:,} values", few.command.replace("tool", "ticket"))
    agree("rows and values", int(bench.shell(f"{many.command} | wc -l")), VALUES)
    table = Program("the same as a table", many.command.replace("json data", "table data"))
    bench.take_turns([few, many, table], most_runs=3)
    heading(f"{VALUES:,} records")
    for program in [few, many, table]:
        row(program)


def scale(bench: Bench) -> None:
    """ten times the input"""
    agree("tokens of the whole and ten times those of a tenth", billed(bench), TENTHS * billed(bench, "data/tenth"))
    tenth = Program("a tenth", "weighbridge -q data/tenth/projects")
    whole = Program("ten times that", "weighbridge -q data/projects")
    bench.take_turns([tenth, whole])
    heading("Ten times the input")
    row(tenth)
    row(whole, f"{whole.median() / tenth.median():.1f} times the time")


def reports(bench: Bench) -> None:
    """each table, the page and --split-at"""
    middle = statistics.median_low(row["day"] for row in rows_by(bench, "day"))
    session = largest_small(bench, "session")
    programs = [ours(f"--table {table}") for table in TABLES.split()]
    programs += [
        ours(f"{session} --table {table}", f"--session ID --table {table}") for table in SESSION_TABLES.split()
    ]
    programs += [ours("--format html"), ours(f"--split-at {middle}", "--split-at DAY")]
    beside_plain(bench, "Reports", programs, most_runs=3)
