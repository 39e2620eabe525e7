"""The hooks through which pip and uv build wheelgate. scripts/package does the work, with its own pinned tools."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[1] / "scripts/package"


def package(kind: str, folder: str) -> str:
    if sys.platform != "linux":
        sys.exit("wheelgate builds on Linux x86-64. It audits macOS and Windows packages from there.")
    # The scripts may need a Python with pip to fetch the toolchain, and pip's build isolation hides pip by PYTHONPATH.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    variables["PATH"] = os.pathsep.join([*os.get_exec_path(), os.path.dirname(sys.executable)])
    done = subprocess.run(["bash", SCRIPT, kind, folder], env=variables, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(done.returncode)
    return Path(done.stdout.strip()).name


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    return package("wheel", wheel_directory)


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    return package("sdist", sdist_directory)
