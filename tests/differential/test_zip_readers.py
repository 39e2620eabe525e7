"""ambiguous-zip is an error exactly where Python's zipfile or uv fails or reads another name, and says which."""

import functools
import http.server
import subprocess
import sys
import threading
import zipfile

import pytest
from support.program import check
from support.zips import ODDITIES, odd_wheel


@pytest.fixture
def server(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def uv_installs(place, folder):
    alone = ["--no-index", "--no-deps", "--no-cache", "--no-config", "--no-python-downloads"]
    command = ["uv", "pip", "install", *alone, "--python", sys.executable, "--target", folder, place]
    return subprocess.run(command, capture_output=True, timeout=60).returncode == 0


def zipfile_reads(wheel):
    try:
        return zipfile.ZipFile(wheel).testzip() is None
    except (zipfile.BadZipFile, RuntimeError):
        return False


@pytest.mark.parametrize(("code", "changes"), ODDITIES, ids=[code for code, _ in ODDITIES])
def test_who_objects(tmp_path, server, monkeypatch, code, changes):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    wheel = odd_wheel(tmp_path, **changes)
    report = check(wheel, "--select", "ambiguous-zip")
    (note,) = report.findings("ambiguous-zip")[0]["notes"]
    # uv streams a wheel from a server, and seeks in a local one.
    uv_takes_it = uv_installs(f"{server}/{wheel.name}", "streamed") and uv_installs(wheel, "local")
    assert ("uv refuses" not in note) == uv_takes_it
    assert ("pip refuses" not in note) == zipfile_reads(wheel)
    only_newer_uv_refuses = code == "repeated-entry"
    assert (report.exit == 0) == (uv_takes_it and zipfile_reads(wheel) and not only_newer_uv_refuses)
