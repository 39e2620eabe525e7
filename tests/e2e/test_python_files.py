"""Faults of single files in a Python package, against what really happens when they are used."""

import subprocess
import sys

import pytest
from support.packages import MODULE, make_wheel
from support.program import check
from support.toolchain import tool

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:" + "ab" * 32 + "\nsize 120000\n"


def starts(command):
    try:
        return subprocess.run([command], capture_output=True).returncode == 0
    except OSError:
        return False


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "line", ["#!python", "#!/bin/sh", "#!/usr/bin/env sh", "#!/usr/bin/env -S sh", "#!/build/venv/bin/python"]
)
def test_a_command_is_refused_if_it_does_not_start(tmp_path, line, ending):
    wheel = make_wheel(tmp_path, MODULE | {"demo-1.0.data/scripts/run": f"{line}{ending}# Nothing.{ending}"})
    tool(sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", "site", wheel)
    (tmp_path / "site/bin/run").chmod(0o755)
    assert ("broken-shebang" in check(wheel).failed) != starts(tmp_path / "site/bin/run")


@pytest.mark.parametrize(
    ("text", "is_pointer"),
    [(POINTER, True), (POINTER.replace("\n", "\r\n"), True), (POINTER + "Notes.\n" * 200, False)],
)
def test_a_git_lfs_pointer(tmp_path, text, is_pointer):
    report = check(make_wheel(tmp_path, MODULE | {"demo/weights.bin": text}))
    assert (report.exit, report.values("lfs-pointer")) == ((1, ["demo/weights.bin"]) if is_pointer else (0, []))


@pytest.mark.parametrize(
    ("line", "is_found"),
    [("demo.hook:install", False), ("demo.hook:instal", True), ("demo.hok:install", True), ("demo.hook", True)],
)
def test_the_entry_points_of_a_start_file(tmp_path, line, is_found):
    files = {"demo/hook.py": "def install(): pass", "demo.start": f"\ufeff# A hook.\r\n{line}\r\n"}
    assert bool(check(make_wheel(tmp_path, MODULE | files)).findings("invalid-entry-point")) == is_found
