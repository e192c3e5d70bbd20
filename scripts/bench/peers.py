"""weighbridge beside other tools."""

import json
import shlex
from pathlib import Path

from timing import Bench, Program, agree, heading, row, speed_of

LATER_STAGES = "classify | intercept | aggregate"
CCUSAGE = "ccusage claude monthly --offline --json"
# Without a network of its own it would fetch prices, and that would be timed.
TOKSCALE = "unshare -rn tokscale models --json --no-spinner -c claude"
DUCKDB = f"duckdb -noheader -list -f {shlex.quote(str(Path(__file__).resolve().with_name('tables.sql')))}"
# tokscale takes no CLAUDE_CONFIG_DIR, and keeps its cache in the home folder.
NEW_HOME = "rm -rf home; mkdir -p home/.claude; ln -s ../../data/projects home/.claude/projects"


def pipeline(options: str = "") -> Program:
    command = f"pair {options}| {LATER_STAGES}"
    return Program(f"`{command}`", command.replace("pair", "pair -q"))


def check_totals(bench: Bench) -> None:
    # The peers read only responses' lines. A request that left none has no response's id within its own.
    responses = """pair -q --no-text | grep '"id":"request:[^"]*:' | aggregate --by agent --format json"""
    logged = sum(row["billed_tokens"] for row in bench.rows(responses))
    agree("responses' tokens, ours and ccusage's,", logged, json.loads(bench.shell(CCUSAGE))["totals"]["totalTokens"])
    bench.shell(NEW_HOME)
    for run in ["at first", "from its cache"]:
        totals = json.loads(bench.shell(TOKSCALE))
        theirs = sum(totals[name] for name in ["totalInput", "totalOutput", "totalCacheRead", "totalCacheWrite"])
        agree(f"responses' tokens, ours and tokscale's {run},", logged, theirs)
    report = bench.shell("weighbridge -q | cksum")
    for program in [pipeline(), pipeline("--no-text ")]:
        agree(f"reports of weighbridge and {program.name}", report, bench.shell(f"{program.command} | cksum"))


def peers(bench: Bench) -> None:
    """the whole report and the pipeline, beside ccusage and tokscale"""
    check_totals(bench)
    ccusage = Program("ccusage", CCUSAGE)
    first = Program("tokscale, first run", TOKSCALE, prepare=NEW_HOME)
    cached = Program("tokscale from its cache", TOKSCALE)
    whole = Program("`weighbridge`", "weighbridge -q")
    pipelines = [pipeline(), pipeline("--no-text ")]
    bench.take_turns([ccusage, first, cached, whole, *pipelines])
    heading("Beside ccusage and tokscale, which give only totals")
    for peer in [ccusage, first, cached]:
        row(peer)
    row(whole, f"{speed_of(whole, ccusage)}, {speed_of(whole, cached)}")
    for program in pipelines:
        row(program, speed_of(program, ccusage))


def duckdb(bench: Bench) -> None:
    """the pipeline beside a query that makes its simplest tables"""
    calls = sum(row["calls"] for row in bench.rows("weighbridge -q --by agent --format json"))
    agree("calls, ours and DuckDB's,", calls, int(bench.shell(DUCKDB).splitlines()[0]))
    query = Program("DuckDB", DUCKDB)
    ours = pipeline()
    bench.take_turns([query, ours], most_runs=3)
    heading("Beside DuckDB")
    row(query)
    row(ours, speed_of(ours, query))


def jq(bench: Bench) -> None:
    """each later stage beside jq, which only copies the records"""
    heading("Beside jq, on the records of a tenth of the input")
    bench.shell("pair -q data/tenth >records")
    for stage in LATER_STAGES.split(" | "):
        copy = Program("`jq -c .`", "jq -c . records")
        ours = Program(f"`{stage}`", f"{stage} records")
        bench.take_turns([copy, ours], most_runs=3)
        row(copy)
        row(ours, speed_of(ours, copy))
        bench.shell(f"{stage} records >partial; mv partial records")
    bench.shell("rm records")
