"""Wheels, which hold `weighbridge` and no Python."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from project import NAME, ROOT, Build, Project


def pack(project: Project, build: Build, out: Path) -> Path:
    """Writes one platform's wheel to `out`."""
    name = f"{NAME}-{project.version}"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / name
        # An installer puts the files in this folder on the PATH as they are.
        scripts = folder / f"{name}.data" / "scripts"
        scripts.mkdir(parents=True)
        shutil.copy(build.executable(NAME), scripts)

        info = folder / f"{name}.dist-info"
        (info / "licenses").mkdir(parents=True)
        shutil.copy(ROOT / "LICENSE", info / "licenses")
        (info / "METADATA").write_text(metadata(project), encoding="utf-8")
        tags = "".join(f"Tag: py3-none-{tag}\n" for tag in build.platform.wheel_tags)
        (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: {NAME}\nRoot-Is-Purelib: false\n{tags}")

        command = [sys.executable, "-m", "wheel", "pack", name]
        subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        [wheel] = Path(scratch).glob("*.whl")
        return Path(shutil.copy(wheel, out))


def metadata(project: Project) -> str:
    """The wheel's core metadata, with the README as its long description."""
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    return (
        "Metadata-Version: 2.4\n"
        f"Name: {NAME}\n"
        f"Version: {project.version}\n"
        f"Summary: {project.description}\n"
        f"Keywords: {','.join(project.keywords)}\n"
        f"License-Expression: {project.license}\n"
        "License-File: LICENSE\n"
        "Description-Content-Type: text/markdown\n"
        f"\n{readme}"
    )
