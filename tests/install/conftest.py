import subprocess
from pathlib import Path

import pytest
from support.own_wheel import PIP
from support.program import ROOT


@pytest.fixture(scope="session")
def tools():
    """The programs of packaging/environment.yml."""
    command = ["bash", "-c", "source scripts/lib/environment.sh && packaging_environment"]
    return Path(subprocess.check_output(command, cwd=ROOT, text=True).strip(), "bin")


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """wheelgate's own wheel, as pip builds it."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([*PIP, "wheel", "--wheel-dir", folder, ROOT], check=True)
    return next(folder.iterdir())
