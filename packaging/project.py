"""What Cargo knows of the project, and the executables that it builds."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from platforms import GLIBC, Platform

ROOT = Path(__file__).resolve().parent.parent
NAME = "weighbridge"


@dataclass(frozen=True)
class Project:
    """The root package. Every package takes its version and description from here."""

    version: str
    description: str
    license: str
    keywords: list[str]
    programs: list[str]
    target_folder: Path


@dataclass(frozen=True)
class Build:
    """A folder of executables for one platform."""

    platform: Platform
    folder: Path

    def executable(self, program: str) -> Path:
        """The file that holds `program`."""
        return self.folder / self.platform.file_name(program)


def read_project() -> Project:
    """Asks Cargo about the root package."""
    command = ["cargo", "metadata", "--no-deps", "--format-version", "1"]
    metadata = json.loads(subprocess.check_output(command, cwd=ROOT))
    package = next(each for each in metadata["packages"] if each["name"] == NAME)
    return Project(
        version=package["version"],
        description=package["description"],
        license=package["license"],
        keywords=package["keywords"],
        programs=[target["name"] for target in package["targets"] if "bin" in target["kind"]],
        target_folder=Path(metadata["target_directory"]),
    )


def compile_for(project: Project, platform: Platform) -> Build:
    """Builds the release executables: with mingw-w64 for Windows, and with Zig's C compiler for the rest."""
    verb = "build" if platform.is_windows else "zigbuild"
    # cargo-zigbuild reads the glibc to link against from the end of the target.
    target = f"{platform.target}.{GLIBC}" if platform.os == "linux" else platform.target
    command = ["cargo", verb, "--release", "--locked", "--package", NAME, "--bins", "--target", target]
    subprocess.run(command, cwd=ROOT, check=True)
    return Build(platform, project.target_folder / platform.target / "release")
