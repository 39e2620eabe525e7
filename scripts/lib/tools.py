"""Installs Python tools into wheelgate's cache, on demand and without root."""

from __future__ import annotations

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(
    os.environ.get("WHEELGATE_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "wheelgate")
).absolute()


class ToolError(Exception):
    """Says in one line what could not be installed or fetched."""


def find_pip(scratch: Path) -> list[str]:
    """The command that runs pip with this interpreter. Without the module, a new venv may still have it."""
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    if subprocess.run([sys.executable, "-m", "venv", scratch / "venv"], capture_output=True).returncode == 0:
        return [str(scratch / "venv" / ("Scripts" if sys.platform == "win32" else "bin") / "python"), "-m", "pip"]
    raise ToolError(f"{sys.executable} has neither pip nor venv: on Debian and Ubuntu, install python3-pip")


def install(requirement: str) -> Path:
    """The folder, for sys.path, that holds `requirement`. A system's own Python is left untouched."""
    folder = CACHE / "tools" / f"{requirement.replace('==', '-')}-{sys.implementation.cache_tag}"
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        target = Path(scratch, "target")
        options = ["--quiet", "--only-binary=:all:", "--no-warn-conflicts", f"--target={target}"]
        quiet = os.environ | {"PIP_ROOT_USER_ACTION": "ignore", "PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0"}
        if subprocess.run(
            [*find_pip(Path(scratch)), "install", *options, requirement], env=quiet, stdout=sys.stderr
        ).returncode:
            raise ToolError(f"pip could not install {requirement}")
        if not folder.exists():
            shutil.move(target, folder)
    return folder


def make_importable(requirement: str) -> None:
    """Installs NAME==VERSION unless this interpreter has it, as it does when pip has installed a build's needs."""
    from importlib import metadata  # It is slow to import.

    name, _, version = requirement.partition("==")
    if [distribution.version for distribution in metadata.distributions(name=name)][:1] != [version]:
        sys.path.insert(0, str(install(requirement)))


def module_command(requirement: str, module: str) -> list[str]:
    """The command that runs `module` of an installed tool."""
    return ["env", f"PYTHONPATH={install(requirement)}", sys.executable, "-m", module]
