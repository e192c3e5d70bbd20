"""npm packages: a launcher, and one optional package for each platform. None has an install script."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from platforms import PLATFORMS, Platform
from project import NAME, ROOT, Build, Project

LAUNCHER = ROOT / "packaging" / "npm" / "weighbridge.js"


def package_name(platform: Platform) -> str:
    """The package that holds the executable for `platform`. The launcher looks for it by this name."""
    return f"{NAME}-{platform.name}"


def pack_launcher(project: Project, out: Path) -> Path:
    """Writes the package that users name. npm adds the one optional dependency that suits their machine."""
    fields: dict[str, object] = {
        "description": project.description,
        "keywords": project.keywords,
        "bin": {NAME: LAUNCHER.name},
        "engines": {"node": ">=18"},
        "optionalDependencies": {package_name(each): project.version for each in PLATFORMS},
    }
    return pack(project, NAME, fields, [LAUNCHER, ROOT / "README.md"], out)


def pack_executable(project: Project, build: Build, out: Path) -> Path:
    """Writes one platform's package to `out`."""
    platform = build.platform
    fields: dict[str, object] = {
        "description": f"The {NAME} executable for {platform.name}",
        "os": [platform.os],
        "cpu": [platform.cpu],
        # Yarn otherwise keeps a package zipped, and an executable cannot run from there.
        "preferUnplugged": True,
    }
    if platform.os == "linux":
        fields["libc"] = ["glibc"]
    return pack(project, package_name(platform), fields, [build.executable(NAME)], out)


def pack(project: Project, name: str, fields: dict[str, object], files: list[Path], out: Path) -> Path:
    """Runs `npm pack` on `files`, the licence, and a package.json that has `fields`."""
    manifest = {"name": name, "version": project.version, "license": project.license, **fields}
    with tempfile.TemporaryDirectory() as scratch:
        for file in [*files, ROOT / "LICENSE"]:
            shutil.copy(file, scratch)
        (Path(scratch) / "package.json").write_text(json.dumps(manifest, indent=2) + "\n")
        command = ["npm", "pack", "--loglevel", "error", "--pack-destination", str(out)]
        return out / subprocess.check_output(command, cwd=scratch, text=True).strip()
