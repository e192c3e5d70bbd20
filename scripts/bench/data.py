"""Makes the benchmark's transcripts: ten copies of a sample of real sessions, spread over a year.

Each copy has fresh ids and dates of the same length as the old ones, so every tenth has the same bill.
"""

import itertools
import os
import random
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

TENTHS = 10
DAYS_PER_TENTH = 36
MILLISECONDS_PER_DAY = 86_400_000

# Each match ends in the four characters of an id that a copy replaces.
IDS = re.compile(
    rb'("(?:toolu|msg|req)_|(?:agent-|"agentId":"|<task-id>)a(?:[a-z_]+-)?(?=[0-9a-f]{6}))[0-9A-Za-z]{4}'
    rb"|(?<![0-9a-f])[0-9a-f]{4}(?=[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-)"
)
DATES = re.compile(rb'(?<="timestamp":")(\d{4}-\d\d-\d\d)')
COUNT_STARTS = re.compile(rb'(?<="startTime":)\d{13}')
# Stands for those characters until a copy is made. JSON cannot hold it.
BLANK = b"\0\0\0\0"


@dataclass
class Session:
    """A transcript with the files of its subagents."""

    project: Path
    files: list[Path]
    # How many times the sample has had this session before.
    lap: int = 0

    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files)


def sessions_in(folder: Path) -> Iterator[Session]:
    for file in sorted(folder.glob("*/*.jsonl")):
        beside = (file.with_suffix("") / "subagents").rglob("*")
        yield Session(file.parent, [file, *sorted(path for path in beside if path.is_file())])


def sample(sources: list[Path], size: int) -> list[Session]:
    """Sessions of `size` bytes in all, drawn evenly from the sources, and more than once if need be."""
    sessions = [session for source in sources for session in sessions_in(source)]
    if not any(session.size() for session in sessions):
        sys.exit("no transcripts: each folder must be laid out as ~/.claude/projects is")
    random.Random(1).shuffle(sessions)
    chosen: list[Session] = []
    for number, session in enumerate(itertools.cycle(sessions)):
        if size <= 0:
            break
        chosen.append(Session(session.project, session.files, number // len(sessions)))
        size -= session.size()
    return chosen


def with_blank_ids(text: bytes) -> bytes:
    return IDS.sub(lambda match: (match[1] or b"") + BLANK, text)


def last_day(files: list[Path]) -> date:
    days = (day for file in files for day in DATES.findall(file.read_bytes()))
    return date.fromisoformat(max(days, default=b"2026-01-01").decode())


def write_copy(parts: list[bytes], target: Path, tag: bytes, shift: timedelta) -> None:
    """Writes a file, given as the texts between its dates with those dates, and makes it as old as its last line."""
    moved = {day: (date.fromisoformat(day.decode()) + shift).isoformat().encode() for day in set(parts[1::2])}
    text = b"".join(moved[part] if number % 2 else part for number, part in enumerate(parts))
    text = COUNT_STARTS.sub(lambda start: b"%d" % (int(start[0]) + shift.days * MILLISECONDS_PER_DAY), text)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(text.replace(BLANK, tag))
    if moved:
        last = datetime.fromisoformat(max(moved.values()).decode()).replace(tzinfo=UTC)
        end = (last + timedelta(days=1)).timestamp()
        os.utime(target, (end, end))


def write_project(sessions: list[Session], number: int, year_end: date, data: Path) -> None:
    """Writes a project's ten copies. Its sessions move together, so that a fork stays after its parent."""
    latest = last_day([session.files[0] for session in sessions])
    for session in sessions:
        for file in session.files:
            parts = DATES.split(with_blank_ids(file.read_bytes()))
            name = with_blank_ids(os.fsencode(file.relative_to(session.project)))
            for tenth in range(TENTHS):
                tag = b"%03x%x" % (session.lap, tenth)
                age = timedelta(days=tenth * DAYS_PER_TENTH + (number * 7 + session.lap) % DAYS_PER_TENTH)
                folder = data / "projects" / f"{tenth}-{session.lap}-{number}"
                write_copy(parts, folder / os.fsdecode(name.replace(BLANK, tag)), tag, year_end - age - latest)


def make(sources: list[Path], megabytes: int, data: Path) -> None:
    """Fills `data`, unless it was made from the same. `data/tenth` is a folder like it with one of the ten copies.

    Whatever else is derived from the transcripts belongs in `data` too, and so goes when they change.
    """
    recipe = data / "made-from"
    wanted = "\n".join([str(megabytes), *map(str, sources)])
    if recipe.exists() and recipe.read_text() == wanted:
        return
    print(f"making {megabytes} MB of transcripts in {data}", file=sys.stderr)
    by_project: dict[Path, list[Session]] = {}
    for session in sample(sources, megabytes * 1_000_000 // TENTHS):
        by_project.setdefault(session.project, []).append(session)
    shutil.rmtree(data, ignore_errors=True)
    year_end = datetime.now(UTC).date() - timedelta(days=2)
    for number, sessions in enumerate(by_project.values()):
        write_project(sessions, number, year_end, data)
    for folder in (data / "projects").glob("0-*"):
        shutil.copytree(folder, data / "tenth" / "projects" / folder.name, copy_function=os.link)
    recipe.write_text(wanted)
