"""action.py identify|build|audit: the steps of ../action.yml, for Linux, macOS and Windows runners."""

from __future__ import annotations

import glob
import hashlib
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parents[1]
HOME = Path(os.environ["RUNNER_TEMP"], "wheelgate")
SOURCES = ["CMakeLists.txt", "environment.yml", "pyproject.toml", "cmake", "packaging", "rules", "scripts", "src"]


def refuse(message: str) -> NoReturn:
    print(f"::error::{message}")
    sys.exit(2)


def given(name: str) -> str:
    """An input of the action. Windows may drop a variable that is empty."""
    return os.environ.get(f"INPUT_{name}", "")


def identify() -> None:
    """Names the cached program after its host and its sources, since a branch or tag may move."""
    digest = hashlib.sha256(f"{platform.system()} {platform.machine()} {platform.libc_ver()[0]}".encode())
    for path in sorted(path for name in SOURCES for path in [ROOT / name, *(ROOT / name).glob("**/*")]):
        if path.is_file() and path.suffix != ".pyc":
            digest.update(path.relative_to(ROOT).as_posix().encode() + hashlib.sha256(path.read_bytes()).digest())
    with open(os.environ["GITHUB_OUTPUT"], "ab") as outputs:
        outputs.write(f"key=wheelgate-{digest.hexdigest()}\n".encode())


def build() -> None:
    if sys.version_info < (3, 10):
        refuse("Building wheelgate takes Python 3.10 or later. Run actions/setup-python before this action.")
    sys.path.insert(0, str(ROOT / "scripts/lib"))
    from builds import make_build
    from packages import make_tree
    from tools import ToolError

    try:
        make_tree(make_build(), HOME)
    except ToolError as error:
        refuse(f"wheelgate could not be built: {error}")


def audit() -> None:
    command = given("COMMAND")
    if command not in ("check", "release", "diff"):
        refuse("The input 'command' must be check, release or diff.")
    lines = filter(None, map(str.strip, given("PATHS").splitlines()))
    # A glob that matches nothing stays, and the program reports it.
    paths = [path for line in lines for path in sorted(glob.glob(line, recursive=True)) or [line]]
    program = given("EXECUTABLE") or str(HOME / "bin/wheelgate")
    # Windows would otherwise look for a bare name in the checkout, before PATH.
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    reports = Path(tempfile.mkdtemp(dir=os.environ["RUNNER_TEMP"]))
    annotations, summary = reports / "annotations", reports / "summary"
    flags = [f"--output=github={annotations}", f"--output=markdown={summary}", *given("ARGS").split()]
    try:
        status = subprocess.call([program, command, *flags, "--", *paths])
    except OSError as error:
        refuse(f"wheelgate could not be started: {error.strerror}. Check the input 'executable'.")
    if annotations.exists():
        sys.stdout.buffer.write(annotations.read_bytes())
    if summary.exists():
        with open(os.environ["GITHUB_STEP_SUMMARY"], "ab") as page:
            page.write(summary.read_bytes())
    sys.exit(status)


if __name__ == "__main__":
    {"identify": identify, "build": build, "audit": audit}[sys.argv[1]]()
