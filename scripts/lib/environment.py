"""environment.py NAME FILE: prints the folder that holds FILE's dependencies, and first installs them if need be.

FILE is a conda environment file. A pin whose comment starts with a selector, such as `# [osx]` or `# [linux-64]`, is
only for the hosts whose conda subdir starts that way. CONDA_SUBDIR names another host than this one.
"""

from __future__ import annotations

import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tools import CACHE, ROOT, ToolError

HOSTS = {
    ("Linux", "x86_64"): "linux-64",
    ("Linux", "aarch64"): "linux-aarch64",
    ("Darwin", "arm64"): "osx-arm64",
    ("Windows", "AMD64"): "win-64",
}
# These packages are installed without their dependencies, and only the files that match are kept. Windows has a
# package's files under Library/.
PARTS = {"llvmdev": ["include/llvm/Demangle/*", "include/llvm/Config/llvm-config.h", "lib/*LLVMDemangle.*"]}


def this_host() -> str:
    """conda's name for this machine, which is also how the scripts name a host."""
    machine = (platform.system(), platform.machine())
    if machine not in HOSTS:
        raise ToolError(f"no toolchain is pinned for {' on '.join(machine)}; docs/install.md shows how to use your own")
    return HOSTS[machine]


def library_root(prefix: Path) -> Path:
    """The folder of an environment that has bin/, include/ and lib/."""
    return prefix / "Library" if (prefix / "Library").is_dir() else prefix


def read_pins(file: Path, host: str) -> list[str]:
    listed = file.read_text(encoding="utf-8").partition("\ndependencies:")[2]
    pins = re.findall(r"^  - (\S+)(?: +# \[([\w-]+)\])?", listed, re.MULTILINE)
    return [pin for pin, selector in pins if host.startswith(selector)]


def find_client() -> str | None:
    return next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)


def create_prefix(prefix: Path, pins: list[str], host: str, with_dependencies: bool = True) -> None:
    if client := find_client():
        options = ["--quiet", "--yes", "--override-channels", "--channel", "conda-forge"]
        options += [] if with_dependencies else ["--no-deps"]
        if subprocess.run([client, "create", "--prefix", prefix, *options, *pins], stdout=sys.stderr).returncode:
            raise ToolError(f"{Path(client).stem} could not install {' '.join(pins)}")
        return
    if sys.version_info < (3, 10):  # noqa: UP036
        raise ToolError("installing the dependencies takes micromamba, mamba, conda, or Python 3.10 or later with pip")
    import conda_forge  # It is slow to import, and most runs install nothing.

    try:
        conda_forge.create_prefix(prefix, pins, host, with_dependencies)
    except Exception as error:  # rattler's exceptions share no base class
        raise ToolError(f"py-rattler failed: {error}\nAnother way is to put micromamba on PATH.") from error


def install_part(prefix: Path, pin: str, host: str) -> None:
    """Leaves the chosen files, the licence and conda's record of the package in `prefix`, and nothing elsewhere."""
    name, start = pin.partition("=")[0], time.time()
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        whole = Path(scratch, name)
        create_prefix(whole, [pin], host, with_dependencies=False)
        (listing,) = whole.glob(f"conda-meta/{name}-*.json")
        record = json.loads(listing.read_bytes())
        cached = Path(record["extracted_package_dir"])
        kept = {path.relative_to(whole): path for glob in PARTS[name] for path in library_root(whole).glob(glob)}
        kept |= {Path("share/licenses", name, path.name): path for path in cached.glob("info/licenses/**/*.*")}
        for path, source in kept.items():
            (prefix / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, prefix / path)
    record |= {"files": sorted(path.as_posix() for path in kept), "depends": [], "paths_data": {"paths": []}}
    (prefix / "conda-meta" / listing.name).write_text(json.dumps(record), encoding="utf-8")
    # A copy that the client had before may be in use by the user's own environments, so it stays.
    if cached.stat().st_ctime >= start - 1:
        shutil.rmtree(cached)
        for suffix in (".conda", ".tar.bz2", ".lock"):
            cached.with_name(cached.name + suffix).unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    with open(path, "w") as file:
        if sys.platform == "win32":
            import msvcrt

            # Each call gives up after ten seconds.
            while True:
                with suppress(OSError):
                    msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
                    break
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def environment(name: str, file: Path) -> Path:
    """The folder is named after the pins, so checkouts share it and a changed pin starts afresh. Links are resolved."""
    host = os.environ.get("CONDA_SUBDIR") or this_host()
    pins = read_pins(file, host)
    digest = hashlib.sha256(f"{' '.join(pins)}\n".encode()).hexdigest()
    CACHE.mkdir(parents=True, exist_ok=True)
    prefix = (CACHE / f"{name}-{digest[:12]}").resolve()
    parts = {pin: PARTS[package] for pin in pins if (package := pin.partition("=")[0]) in PARTS}
    with locked(prefix.with_name(f"{prefix.name}.lock")):
        has_parts = all(any(library_root(prefix).glob(glob)) for globs in parts.values() for glob in globs)
        if has_parts and (prefix / ".complete").exists():
            return prefix
        print(f"Installing the {name} environment into {prefix}", file=sys.stderr, flush=True)
        shutil.rmtree(prefix, ignore_errors=True)
        create_prefix(prefix, [pin for pin in pins if pin not in parts], host)
        for pin in parts:
            install_part(prefix, pin, host)
        (prefix / ".complete").touch()
    return prefix


def build_environment() -> Path:
    return environment("build", ROOT / "environment.yml")


if __name__ == "__main__":
    try:
        print(environment(sys.argv[1], Path(sys.argv[2])))
    except (ToolError, OSError) as failure:
        sys.exit(f"error: {failure}")
