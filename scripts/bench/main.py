"""The benchmark. scripts/bench.sh builds the executables and installs the peers, and then runs this."""

import argparse
import os
from pathlib import Path

import data
import paths
import peers
from timing import Bench

GROUPS = {
    group.__name__: group
    for group in [
        peers.peers,
        paths.filters,
        paths.streams,
        paths.archive,
        paths.values,
        paths.scale,
        paths.reports,
        peers.duckdb,
        peers.jq,
    ]
}


def group_names(text: str) -> list[str]:
    names = text.split(",")
    for name in names:
        if name not in GROUPS:
            raise argparse.ArgumentTypeError(f"no group is named {name}; see --help")
    return names


def folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is no folder")
    return Path(text).resolve()


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be 1 or more")
    return int(text)


def options() -> argparse.Namespace:
    groups = "\n".join(f"  {name:9}{group.__doc__}" for name, group in GROUPS.items())
    parser = argparse.ArgumentParser(
        prog="scripts/bench.sh", epilog=f"groups:\n{groups}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sources", nargs="+", type=folder, metavar="PROJECTS_FOLDER", help="Claude Code transcripts")
    parser.add_argument("--only", type=group_names, default=list(GROUPS), metavar="GROUP,GROUP", help="default: all")
    parser.add_argument("--megabytes", type=count, default=1100, metavar="N", help="the input's size; default: 1100")
    parser.add_argument("--runs", type=count, default=7, metavar="N", help="default: 7, and fewer in slow groups")
    parser.add_argument("--work", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--bin", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--check-options", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> None:
    given = options()
    if given.check_options:
        return
    work = given.work.resolve()
    data.make(given.sources, given.megabytes, work / "data")
    (work / "home").mkdir(exist_ok=True)
    # Nothing else is passed on, so that no program sees the user's own transcripts or settings.
    environment = {
        "PATH": f"{given.bin.resolve()}:{work / 'peers' / 'direct'}:{os.environ['PATH']}",
        "HOME": str(work / "home"),
        "CLAUDE_CONFIG_DIR": str(work / "data"),
        "TZ": "UTC",
        "DO_NOT_TRACK": "1",
        "TOKSCALE_PRICING_CACHE_ONLY": "1",
    }
    bench = Bench(work, environment, given.runs)
    files = list((work / "data" / "projects").rglob("*.jsonl*"))
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    print(f"{megabytes:,.0f} MB in {len(files):,} files, on {len(os.sched_getaffinity(0))} cores")
    for name in given.only:
        GROUPS[name](bench)


if __name__ == "__main__":
    main()
