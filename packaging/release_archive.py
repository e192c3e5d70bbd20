"""Release archives: every executable, with its man page and completions."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from project import NAME, ROOT, Build, Project

# The name under which each shell looks for a program's completions.
COMPLETION_FILES = {"bash": "{}", "zsh": "_{}", "fish": "{}.fish", "powershell": "_{}.ps1"}


def write_manuals(project: Project, native: Build, folder: Path) -> None:
    """Fills `folder` with `man/` and `completions/`, as printed by a build that runs on this machine."""

    def save(path: Path, *arguments: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(subprocess.check_output([native.executable(NAME), *arguments]))

    for program in project.programs:
        save(folder / "man" / "man1" / f"{program}.1", "man", program)
        for shell, pattern in COMPLETION_FILES.items():
            save(folder / "completions" / shell / pattern.format(program), "completions", shell, program)


def pack(project: Project, build: Build, manuals: Path, out: Path) -> Path:
    """Writes one platform's archive to `out`.

    The archive and its one folder are named NAME-TARGET-vVERSION, and the executables are at the top of that folder.
    That is the first layout that cargo-binstall tries.
    """
    name = f"{NAME}-{build.platform.target}-v{project.version}"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / name
        shutil.copytree(manuals, folder)
        shutil.copytree(ROOT / "docs", folder / "docs")
        for page in ("README.md", "CHANGELOG.md", "LICENSE"):
            shutil.copy(ROOT / page, folder)
        for program in project.programs:
            shutil.copy(build.executable(program), folder)
        kind = "zip" if build.platform.is_windows else "gztar"
        return Path(shutil.make_archive(str(out / name), kind, scratch, name, owner="root", group="root"))
