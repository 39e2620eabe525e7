import tempfile
from pathlib import Path

import pytest
from support.servers import Nginx, Scripted, Site


@pytest.fixture(scope="session")
def nginx(tmp_path_factory):
    server = Nginx(tmp_path_factory.mktemp("nginx"))
    with server.running():
        yield server


@pytest.fixture
def site(nginx):
    return Site(Path(tempfile.mkdtemp(dir=nginx.root)))


@pytest.fixture
def scripted(site):
    with Scripted(site) as server:
        yield server
