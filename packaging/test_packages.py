"""Packs the debug build, and uses the packages as a user would. Run `cargo build` first."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import unittest
import zipfile
from pathlib import Path

import npm_package
import python_wheel
import release_archive
from platforms import PLATFORMS, Platform, host
from project import NAME, Build, read_project

PROJECT = read_project()
DEBUG = Build(host(), PROJECT.target_folder / "debug")


def scratch_folder(test: unittest.TestCase) -> Path:
    """An empty folder that is removed when `test` ends."""
    return Path(test.enterContext(tempfile.TemporaryDirectory()))


def shell_build(platform: Platform, folder: Path) -> Build:
    """A build whose executables are shell scripts that run their first argument."""
    build = Build(platform, folder)
    for program in PROJECT.programs:
        build.executable(program).write_text('#!/bin/sh\neval "$1"\n')
        build.executable(program).chmod(0o755)
    return build


def npm_install(tarballs: list[Path], folder: Path) -> Path:
    """Installs `tarballs` without a registry, and returns the `weighbridge` command."""
    options = ["--offline", "--silent", "--prefix", str(folder), "--cache", str(folder / "cache")]
    subprocess.run(["npm", "install", *options, *map(str, tarballs)], check=True)
    return folder / "node_modules" / ".bin" / NAME


class Installed(unittest.TestCase):
    """The real executable works from each installer's folder."""

    def assert_prints_the_demo(self, command: Path, home: Path) -> None:
        env = {"PATH": os.environ["PATH"], "HOME": str(home)}
        expected = subprocess.check_output([DEBUG.executable(NAME), "--demo"], env=env)
        self.assertEqual(subprocess.check_output([command, "--demo"], env=env, cwd=home), expected)

    def test_the_wheel_installs_only_weighbridge(self) -> None:
        folder = scratch_folder(self)
        wheel = python_wheel.pack(PROJECT, DEBUG, folder)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--target", str(folder / "site")]
        subprocess.run([*pip, str(wheel)], check=True)
        self.assertEqual(os.listdir(folder / "site" / "bin"), [NAME])
        self.assert_prints_the_demo(folder / "site" / "bin" / NAME, folder)

    def test_the_npm_packages_install_only_weighbridge(self) -> None:
        folder = scratch_folder(self)
        tarballs = [npm_package.pack_launcher(PROJECT, folder), npm_package.pack_executable(PROJECT, DEBUG, folder)]
        command = npm_install(tarballs, folder)
        self.assertEqual(os.listdir(command.parent), [NAME])
        self.assert_prints_the_demo(command, folder)


class Archives(unittest.TestCase):
    """What a release archive holds."""

    def test_every_program_is_where_binstall_looks_and_has_its_manuals(self) -> None:
        folder = scratch_folder(self)
        release_archive.write_manuals(PROJECT, DEBUG, folder / "manuals")
        for platform in PLATFORMS:
            archive = release_archive.pack(PROJECT, shell_build(platform, folder), folder / "manuals", folder)
            top = f"weighbridge-{platform.target}-v{PROJECT.version}"
            if platform.is_windows:
                with zipfile.ZipFile(archive) as zipped:
                    names = zipped.namelist()
            else:
                with tarfile.open(archive) as tar:
                    names = tar.getnames()
                    self.assertEqual(tar.getmember(f"{top}/pair").mode, 0o755)
            for program in ("weighbridge", "pair", "classify", "intercept", "aggregate"):
                self.assertIn(f"{top}/{platform.file_name(program)}", names)
                self.assertIn(f"{top}/man/man1/{program}.1", names)
                self.assertIn(f"{top}/completions/zsh/_{program}", names)


class Launcher(unittest.TestCase):
    """The npm launcher, in front of a shell script."""

    folder: Path
    command: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        executable = npm_package.pack_executable(PROJECT, shell_build(host(), cls.folder), cls.folder)
        cls.command = npm_install([npm_package.pack_launcher(PROJECT, cls.folder), executable], cls.folder)

    def start(self, script: str) -> subprocess.Popen[bytes]:
        """Starts the launcher, and waits until the executable has run `script` and is idle."""
        idle = f"{script}; echo ready; while kill -0 $PPID; do sleep 0.05; done"
        process = self.enterContext(subprocess.Popen([self.command, idle], stdout=subprocess.PIPE))
        self.addCleanup(process.kill)
        assert process.stdout is not None
        process.stdout.readline()
        return process

    def test_arguments_streams_and_the_status_pass_through(self) -> None:
        script = 'cat; printf %s "$2" >&2; exit 3'
        done = subprocess.run([self.command, script, "a  $b *"], input=b"\xff\n", capture_output=True, check=False)
        self.assertEqual(done.stdout, b"\xff\n")
        self.assertEqual(done.stderr, b"a  $b *")
        self.assertEqual(done.returncode, 3)

    def test_a_signal_reaches_the_executable_which_may_clean_up(self) -> None:
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            process = self.start(f"trap 'exit 7' {stop.value}")
            process.send_signal(stop)
            self.assertEqual(process.wait(), 7)

    def test_the_launcher_dies_of_the_signal_that_stopped_the_executable(self) -> None:
        process = self.start("true")
        process.terminate()
        self.assertEqual(process.wait(), -signal.SIGTERM)

    def test_a_killed_executable_is_not_a_success(self) -> None:
        self.assertEqual(subprocess.call([self.command, "kill -KILL $$"]), 137)

    def test_a_missing_platform_package_is_named(self) -> None:
        alone = shutil.copytree(self.command.resolve().parent, scratch_folder(self) / NAME)
        done = subprocess.run([alone / "weighbridge.js"], capture_output=True, text=True, check=False)
        self.assertIn(f"weighbridge-{host().name}@{PROJECT.version}, which holds the executable", done.stderr)
        self.assertEqual(done.returncode, 127)

    def test_the_launcher_asks_for_its_own_version_of_every_platform(self) -> None:
        manifest = json.loads((self.command.resolve().parent / "package.json").read_text())
        names = ("linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64")
        self.assertEqual(manifest["optionalDependencies"], {f"weighbridge-{name}": PROJECT.version for name in names})
