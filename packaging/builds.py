"""Builds the program for a package, and says where the build and its libraries lie."""

from __future__ import annotations

import os
import platform
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from environment import this_host
from native_build import OLDEST_MACOS, Toolchain, is_musl, native_toolchain
from tools import ROOT, ToolError

# The tag of a wheel that has not been repaired yet.
PLATFORMS = {
    "linux-64": "linux_x86_64",
    "linux-aarch64": "linux_aarch64",
    "osx-arm64": f"macosx_{OLDEST_MACOS.replace('.', '_')}_arm64",
    "win-64": "win_amd64",
}


@dataclass
class Build:
    platform: str
    folder: Path
    native: Toolchain
    sources: Path | None = None  # of the libraries that a cross build compiles for itself

    @property
    def is_windows(self) -> bool:
        return self.platform.startswith("win")

    @property
    def libraries(self) -> str:
        """Their folder in an installed tree. It is not lib/, which `pip install --target` would drop."""
        return "bin" if self.is_windows else "libexec/wheelgate"

    @property
    def prefixes(self) -> list[Path]:
        """The folders with bin/, include/ and lib/ that the libraries come from."""
        if not self.native.prefix:
            return [Path("/usr")]
        return [Path(folder) for folder in self.setting("CMAKE_PREFIX_PATH").split(";")]

    def setting(self, name: str) -> str:
        cache = (self.folder / "CMakeCache.txt").read_text(encoding="utf-8")
        return str(re.findall(rf"^{name}:\w+=(.*)", cache, re.MULTILINE)[0])

    def wheelgate(self, command: str, *words: str | Path, quiet: bool = True) -> None:
        """Runs this machine's build, with the rules for wheelgate's own packages."""
        rules = ROOT / "packaging/wheelgate.toml"
        self.native.run(ROOT / "build/wheelgate", command, "--config", rules, *words, quiet=quiet)


def make_build(cross_host: str | None = None) -> Build:
    """A cross build's package is repaired and audited by the native build, so that is made in any case."""
    native, folder = native_toolchain(), ROOT / "build"
    if not cross_host:
        native.build(folder, ["wheelgate", "placeholders"])
        return Build(f"linux_{platform.machine()}" if is_musl() else PLATFORMS[this_host()], folder, native)
    script = 'CMAKE_ARGS="" scripts/build >&2 && scripts/build --host="$0" wheelgate placeholders >&2 && '
    script += "source scripts/lib/environment.sh && source scripts/lib/cross.sh && cross_sources"
    done = subprocess.run(["bash", "-c", script, cross_host], cwd=ROOT, stdout=subprocess.PIPE)
    if done.returncode:
        raise ToolError(f"the build for {cross_host} failed")
    return Build(PLATFORMS[cross_host], folder / cross_host, native, Path(os.fsdecode(done.stdout.strip())))
