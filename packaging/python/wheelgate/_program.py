"""Finds the program that came with this package, and runs its commands."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from wheelgate._report import Report, report_from


class WheelgateError(Exception):
    """The program gave no report, as for an unknown option or a rule file that is not valid."""


def find_program() -> Path:
    """The path of the program that was installed with this package. PATH is not searched."""
    site = Path(__file__).resolve().parents[1]
    # On Windows it lies in this package, with its DLLs. Elsewhere it is the command itself, which
    # `pip install --target` puts beside the packages, leaving RECORD to name another place.
    candidates = [site / "wheelgate/bin/wheelgate.exe", site / "bin/wheelgate"]
    for distribution in metadata.distributions(name="wheelgate", path=[os.fspath(site)]):
        candidates += [site / file for file in distribution.files or [] if file.parts[-2:] == ("bin", "wheelgate")]
    for candidate in candidates:
        if candidate.is_file():
            return candidate.resolve()
    raise WheelgateError(f"the program is missing from the installation in {site}; install wheelgate again")


def _run(command: str, operands: Sequence[str | os.PathLike[str]], options: Sequence[str]) -> Report:
    if isinstance(options, str):
        raise TypeError('`options` is a list of words, such as ["--target", "rhel-8"]')
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "report.json")
        words = [command, f"--output=json={output}", *options, "--", *(os.fspath(operand) for operand in operands)]
        done = subprocess.run([find_program(), *words], capture_output=True, encoding="utf-8", errors="replace")
        if not output.exists():
            raise WheelgateError(
                done.stderr.strip() or f"the program ended with status {done.returncode} and no report"
            )
        return report_from(json.loads(output.read_bytes()), done.stdout)


def check(*paths: str | os.PathLike[str], options: Sequence[str] = ()) -> Report:
    """Audits packages or folders. `options` are the command's flags."""
    return _run("check", paths, options)


def diff(old: str | os.PathLike[str], new: str | os.PathLike[str], *, options: Sequence[str] = ()) -> Report:
    """Compares two packages, folders, snapshots or releases such as "demo==1.0"."""
    return _run("diff", [old, new], options)


def release(*operands: str | os.PathLike[str], options: Sequence[str] = ()) -> Report:
    """Audits what the index serves. The operands are those of `wheelgate release`."""
    return _run("release", operands, options)
