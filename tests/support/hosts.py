"""Runs the tests against a cross build, under qemu or Wine. `scripts/test --host=HOST` sets this up."""

import os
import subprocess
import tomllib
from fnmatch import fnmatch
from pathlib import Path

import pytest

from support.program import BUILD, capped

HOST = os.environ.get("WHEELGATE_HOST")
NOT_EMULATED = tomllib.loads(Path(__file__).with_name("not_emulated.toml").read_text())["skip"]


def pytest_collection_modifyitems(items):
    for entry in (entry for entry in NOT_EMULATED if HOST in entry["hosts"]):
        for item in items:
            if any(fnmatch(item.nodeid, f"tests/*/test_{pattern}*") for pattern in entry["tests"]):
                item.add_marker(pytest.mark.skip(f"for {HOST}, {entry['reason']}"))


@pytest.fixture(scope="session", autouse=bool(HOST))
def emulator():
    start = subprocess.Popen.__init__

    def start_without_caps(self, *words, **options):
        """The caps would count the emulator's own memory and time."""
        start(self, *words, **options | ({"preexec_fn": None} if options.get("preexec_fn") is capped else {}))

    # Wine's services would otherwise start and stop with each run, and hold its pipes open meanwhile.
    wine = {**os.environ, "WINEPREFIX": f"{os.environ['WHEELGATE_CACHE']}/wine", "LC_ALL": "C.UTF-8"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": wine}
    if HOST == "win-64":
        Path(wine["WINEPREFIX"]).mkdir(exist_ok=True)
        subprocess.run(["wineserver", "--persistent=60"], **quiet)
        subprocess.run([BUILD / "wheelgate", "--version"], check=True, **quiet)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subprocess.Popen, "__init__", start_without_caps)
        yield
