import subprocess
from pathlib import Path

import pytest
from support.program import ROOT


@pytest.fixture(scope="session")
def tools():
    """The programs of packaging/environment.yml."""
    command = ["bash", "-c", "source scripts/lib/environment.sh && packaging_environment"]
    return Path(subprocess.check_output(command, cwd=ROOT, text=True).strip(), "bin")
