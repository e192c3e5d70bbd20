"""Runs shell commands in turns, and prints their median times and peak memory."""

import json
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Program:
    """Something to time, and what its runs took."""

    name: str
    command: str
    # Runs before each run, and is not timed.
    prepare: str = ""
    seconds: list[float] = field(default_factory=list)
    # The most that any one of its processes held in any run.
    megabytes: float = 0

    def median(self) -> float:
        return statistics.median(self.seconds)


@dataclass
class Bench:
    """Where commands run, and how often."""

    work: Path
    environment: dict[str, str]
    runs: int

    def shell(self, command: str, under: tuple[str, ...] = (), output: int = subprocess.PIPE) -> str:
        """Runs a command in the work folder, and returns its output. If it fails, so does the benchmark."""
        ran = subprocess.run(
            [*under, "bash", "-e", "-o", "pipefail", "-c", command],
            cwd=self.work,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
        )
        if ran.returncode != 0:
            sys.exit(f"exit status {ran.returncode}: {command}\n{ran.stderr}")
        return ran.stdout or ""

    def rows(self, command: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.shell(command).splitlines()]

    def derive(self, name: str, command: str) -> None:
        """Saves the command's output as `name`, unless an earlier run has."""
        if not (self.work / name).exists():
            self.shell(f"({command}) >partial; mv partial {name}")

    def take_turns(self, programs: list[Program], most_runs: int | None = None) -> None:
        """Runs each program once, and then each again, so that a slow spell of the machine falls on all alike."""
        for _ in range(min(self.runs, most_runs or self.runs)):
            for program in programs:
                self.time_once(program)

    def time_once(self, program: Program) -> None:
        if program.prepare:
            self.shell(program.prepare)
        start = time.perf_counter()
        # Python's own measure of a child's peak would include Python's memory.
        self.shell(program.command, under=("time", "--format=%M", "--output=peak"), output=subprocess.DEVNULL)
        program.seconds.append(time.perf_counter() - start)
        kibibytes = int((self.work / "peak").read_text())
        program.megabytes = max(program.megabytes, kibibytes * 1024 / 1e6)


def heading(title: str) -> None:
    print(f"\n## {title}\n\n| | Time | Peak memory | |\n|---|--:|--:|---|")


def row(program: Program, remark: str = "") -> None:
    name = program.name.replace("|", "\\|")
    print(f"| {name} | {program.median():.3f} s | {program.megabytes:.0f} MB | {remark} |", flush=True)


def speed_of(program: Program, peer: Program) -> str:
    return f"{peer.median() / program.median():.2f}x as fast as {peer.name}"


def time_of(program: Program, base: Program) -> str:
    return f"{program.median() / base.median():.2f} of the time of {base.name}"


def agree(what: str, ours: object, theirs: object) -> None:
    """Ends the benchmark unless two programs gave the same answer."""
    if ours != theirs:
        sys.exit(f"{what} disagree: {ours} and {theirs}")
    print(f"{what} agree: {str(ours).strip()}", file=sys.stderr, flush=True)
