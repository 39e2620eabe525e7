"""native_build.py [--sanitize=KIND] [TARGET...]: builds wheelgate for this machine, for scripts/build and for pip."""

from __future__ import annotations

import os
import platform
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from environment import build_environment, environment, library_root, this_host
from tools import CACHE, ROOT, ToolError

OLDEST_MACOS = "11.0"


@dataclass
class Toolchain:
    """How CMake is run. `prefix` is None where the compiler and the libraries are the system's."""

    prefix: Path | None
    definitions: dict[str, str | Path] = field(default_factory=dict)

    def run(self, *command: str | Path, quiet: bool = False) -> None:
        """Runs CMake, or a program that it has built, which on Windows finds its libraries through PATH."""
        variables = {"CCACHE_DIR": str(CACHE / "ccache"), **os.environ, "CCACHE_BASEDIR": str(ROOT)}
        if self.prefix:
            tools = library_root(self.prefix) / "bin"
            variables["PATH"] = os.pathsep.join([str(tools), *os.get_exec_path()])
            # Windows looks for the program on the PATH of this process, and not on the new one.
            command = (tools / "cmake", *command[1:]) if command[0] == "cmake" else command
        done = subprocess.run(command, env=variables, stdout=subprocess.PIPE if quiet else None)
        if done.returncode:
            sys.stderr.write((done.stdout or b"").decode(errors="replace"))
            raise ToolError(f"{Path(command[0]).stem} {command[1]} ended with status {done.returncode}")

    def build(self, folder: Path, targets: list[str]) -> None:
        """CMAKE_ARGS gives more options. A folder that was configured with other options starts afresh."""
        values = {name: v.as_posix() if isinstance(v, Path) else v for name, v in self.definitions.items()}
        options = [f"-D{name}={value}" for name, value in values.items()] + shlex.split(os.getenv("CMAKE_ARGS", ""))
        stamp, wanted = folder / "options.txt", "\n".join([str(ROOT), *options])
        if not (stamp.exists() and (folder / "build.ninja").exists() and stamp.read_text("utf-8") == wanted):
            stamp.unlink(missing_ok=True)
            self.run("cmake", "--fresh", "--log-level=WARNING", "-S", ROOT, "-B", folder, "-G", "Ninja", *options)
            stamp.write_text(wanted, "utf-8")
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(cores)
        self.run("cmake", "--build", folder, "--parallel", jobs, "--target", *targets)


def is_musl() -> bool:
    return sys.platform == "linux" and platform.libc_ver()[0] != "glibc"


def native_toolchain() -> Toolchain:
    if is_musl():
        # conda-forge has nothing for musl, and Alpine has no LIEF. Its libarchive does not load lzo.
        return Toolchain(None, {"WHEELGATE_LIEF": "OFF", "WHEELGATE_SHARED_LIBARCHIVE": "ON", "WHEELGATE_TESTS": "OFF"})
    host, prefix = this_host(), build_environment()
    root = library_root(prefix)
    definitions: dict[str, str | Path] = {
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CMAKE_PREFIX_PATH:PATH": root,
        "CMAKE_BUILD_RPATH": root / "lib",
    }
    if host == "win-64":
        # clang-cl and lld-link find Visual Studio's headers and libraries by themselves.
        definitions |= {"CMAKE_CXX_COMPILER": root / "bin/clang-cl.exe", "CMAKE_LINKER_TYPE": "LLD"}
        definitions |= {"CMAKE_BUILD_TYPE": "Release", "WHEELGATE_TESTS": "OFF"}
    elif host == "osx-arm64":
        # conda-forge's libc++ goes with the program, so it does not matter what the system's copy lacks.
        definitions |= {"CMAKE_CXX_COMPILER": root / "bin/clang++", "CMAKE_CXX_FLAGS": "-D_LIBCPP_DISABLE_AVAILABILITY"}
        definitions |= {"CMAKE_OSX_SYSROOT": "macosx", "CMAKE_OSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    else:
        definitions["CMAKE_CXX_COMPILER"] = root / f"bin/{platform.machine()}-conda-linux-gnu-g++"
        definitions["CMAKE_COMPILE_WARNING_AS_ERROR"] = "ON"
    return Toolchain(prefix, definitions)


def sanitizing_toolchain(kind: str) -> Toolchain:
    """The libraries were built against GCC's libstdc++, so Clang gets that and not the one beside it."""
    toolchain = native_toolchain()
    sysroot = f"{toolchain.prefix}/{platform.machine()}-conda-linux-gnu/sysroot"
    toolchain.definitions |= {
        "CMAKE_CXX_COMPILER": environment("test", ROOT / "tests/environment.yml") / "bin/clang++",
        "CMAKE_CXX_FLAGS": f"--no-default-config --sysroot={sysroot} --gcc-toolchain={toolchain.prefix}",
        "CMAKE_COMPILE_WARNING_AS_ERROR": "OFF",
        "CMAKE_LINKER_TYPE": "LLD",
        "WHEELGATE_SANITIZE": kind,
    }
    return toolchain


def main(words: list[str]) -> None:
    option, _, kind = (words.pop(0) if words and words[0].startswith(("--sanitize=", "--host=")) else "").partition("=")
    if option == "--host":
        # cross.sh has chosen the compiler and the libraries, and gives them as -DNAME=VALUE.
        given = [word[2:].partition("=") for word in words if word.startswith("-D")]
        toolchain = Toolchain(build_environment(), {name: value for name, _, value in given})
        words = words[len(given) :]
    else:
        toolchain = sanitizing_toolchain(kind) if kind else native_toolchain()
    toolchain.build(ROOT / "build" / kind, words or ["wheelgate"])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (ToolError, OSError) as failure:
        sys.exit(f"error: {failure}")
