import tempfile
from pathlib import Path

import pytest
from support.packages import make_wheel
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
def other_site(nginx):
    """Makes one more site at each call."""
    return lambda: Site(Path(tempfile.mkdtemp(dir=nginx.root)))


@pytest.fixture
def publish(site):
    def publish(name, version="1.0", tag="py3-none-any", entry=None, **fields):
        return site.publish(make_wheel(site.files, name=name, version=version, tag=tag, **fields), **(entry or {}))

    return publish


@pytest.fixture
def scripted(site):
    with Scripted(site) as server:
        yield server
