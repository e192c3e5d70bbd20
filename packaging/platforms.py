"""The systems that weighbridge is built for, and what each kind of package calls them."""

import platform
from dataclasses import dataclass

# The oldest glibc that Rust supports. The wheels' manylinux tags promise it.
GLIBC = "2.17"


@dataclass(frozen=True)
class Platform:
    """One operating system on one kind of processor."""

    target: str
    """Rust's target triple."""
    os: str
    """Node's `process.platform`."""
    cpu: str
    """Node's `process.arch`."""
    wheel_tags: tuple[str, ...]
    """The platform tags under which Python's installers take the wheel."""

    @property
    def name(self) -> str:
        """The name on build.py's command line and in the npm package, such as `linux-x64`."""
        return f"{self.os}-{self.cpu}"

    @property
    def is_windows(self) -> bool:
        """Whether executables end in `.exe`, and archives are zip files."""
        return self.os == "win32"

    def file_name(self, program: str) -> str:
        """The name of the file that holds `program`."""
        return f"{program}.exe" if self.is_windows else program


# Zig, at the version that build.py names, builds for macOS 15 and later. Change that version and these tags together.
PLATFORMS = (
    Platform("x86_64-unknown-linux-gnu", "linux", "x64", ("manylinux_2_17_x86_64", "manylinux2014_x86_64")),
    Platform("aarch64-unknown-linux-gnu", "linux", "arm64", ("manylinux_2_17_aarch64", "manylinux2014_aarch64")),
    Platform("aarch64-apple-darwin", "darwin", "arm64", ("macosx_15_0_arm64",)),
    Platform("x86_64-apple-darwin", "darwin", "x64", ("macosx_15_0_x86_64",)),
    Platform("x86_64-pc-windows-gnu", "win32", "x64", ("win_amd64",)),
)

BY_NAME = {each.name: each for each in PLATFORMS}


def host() -> Platform:
    """The platform of this machine."""
    cpu = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    name = f"{platform.system().lower()}-{cpu}"
    if name not in BY_NAME:
        raise SystemExit(f"packages are built on Linux or macOS, on x86-64 or aarch64, and this is {name}")
    return BY_NAME[name]
