# /// script
# requires-python = ">=3.11"
# dependencies = ["cargo-zigbuild==0.24.1", "ziglang==0.17.1", "wheel==0.48.0"]
# ///
"""Builds weighbridge's wheels, npm packages and release archives. It publishes nothing."""

import argparse
import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path

import npm_package
import python_wheel
import release_archive
from platforms import BY_NAME, PLATFORMS, Platform, host
from project import ROOT, compile_for, read_project


def check_tools(platforms: list[Platform]) -> None:
    """Stops before the long builds if a program is missing."""
    remedies = {
        "cargo": "install Rust",
        "npm": "install Node.js",
        "cargo-zigbuild": "run this script with `uv run`",
    }
    if any(platform.is_windows for platform in platforms):
        remedies["x86_64-w64-mingw32-gcc"] = "install mingw-w64"
    for tool, remedy in remedies.items():
        if shutil.which(tool) is None:
            raise SystemExit(f"build.py: {tool} is not on the PATH: {remedy}")


def build_packages(platforms: list[Platform], out: Path) -> list[Path]:
    """Compiles once for each platform, so that its three packages hold the same executable."""
    project = read_project()
    native = compile_for(project, host())
    packages = [npm_package.pack_launcher(project, out)]
    with tempfile.TemporaryDirectory() as scratch:
        manuals = Path(scratch) / "manuals"
        release_archive.write_manuals(project, native, manuals)
        for platform in platforms:
            build = native if platform == native.platform else compile_for(project, platform)
            packages.append(python_wheel.pack(project, build, out))
            packages.append(npm_package.pack_executable(project, build, out))
            packages.append(release_archive.pack(project, build, manuals, out))
    return packages


def write_checksums(packages: list[Path], file: Path) -> None:
    """Writes the list that `sha256sum --check` reads."""
    lines = [f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in sorted(packages)]
    file.write_text("".join(lines))


def main() -> None:
    """Builds what the command line asks for, and prints the path of each package."""
    parser = argparse.ArgumentParser(description=__doc__)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--platform", nargs="+", choices=BY_NAME, help="build for these (default: this machine's)")
    which.add_argument("--all", action="store_true", help="build for every platform")
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="the packages' folder (default: dist)")
    args = parser.parse_args()

    names = args.platform or [host().name]
    platforms = [each for each in PLATFORMS if args.all or each.name in names]
    check_tools(platforms)
    out = args.out.resolve()
    try:
        out.mkdir(parents=True, exist_ok=True)
        # An interrupted run must not leave half a package among the finished ones.
        with tempfile.TemporaryDirectory(dir=out, prefix=".building-") as staging:
            packages = [path.replace(out / path.name) for path in build_packages(platforms, Path(staging))]
        write_checksums(packages, out / "SHA256SUMS")
    except (subprocess.CalledProcessError, OSError) as error:
        raise SystemExit(f"build.py: {error}") from error
    for path in packages:
        print(path)


if __name__ == "__main__":
    main()
