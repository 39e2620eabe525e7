"""Runs probe-scan, which prints what the reader makes of an input before any rule sees it."""

import json
import subprocess

from support.program import BUILD


def probe(path, *words, jobs=2, **options):
    command = [BUILD / "probe-scan", *map(str, [path, jobs, *words])]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def scan_all(path, *words, **options):
    """Each package, with its members by path and its flaws as (code, file)."""
    done = probe(path, *words, **options)
    assert done.returncode == 0, done.stderr
    packages = json.loads(done.stdout)
    for package in packages:
        package["members"] = {member["path"]: member for member in package["members"]}
        package["flaws"] = {(code, file) for code, file, _ in package["flaws"]}
    return packages


def scan(path, *words, **options):
    (package,) = scan_all(path, *words, **options)
    return package


def refusal(path, *words, **options):
    """The one line with which the input is refused."""
    done = probe(path, *words, **options)
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    return line
