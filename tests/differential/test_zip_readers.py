"""ambiguous-zip is an error exactly where Python's zipfile or uv fails or reads another name, and says which.

The same goes for conda and rattler, the library behind pixi, on a .conda.
"""

import functools
import http.server
import subprocess
import sys
import threading
import zipfile

import conda_package_handling.api
import pytest
import rattler.package_streaming
import zstandard
from support.packages import make_conda, tar_bytes
from support.program import check
from support.zips import ODDITIES, Entry, odd_wheel, rewrite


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
    (note,) = next(finding for finding in report.findings("ambiguous-zip") if finding["value"] == code)["notes"]
    # uv streams a wheel from a server, and seeks in a local one.
    uv_takes_it = uv_installs(f"{server}/{wheel.name}", "streamed") and uv_installs(wheel, "local")
    assert ("uv refuses" not in note) == uv_takes_it
    assert ("pip refuses" not in note) == zipfile_reads(wheel)
    only_newer_uv_refuses = code == "repeated-entry"
    assert (report.exit == 0) == (uv_takes_it and zipfile_reads(wheel) and not only_newer_uv_refuses)


def unpacks_as_listed(extract, folder):
    try:
        extract(folder)
    except Exception:
        return False
    return sorted(path.name for path in folder.iterdir()) == ["a", "info"]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"comment": b"PK\3\4"},
        {"prefix": b"#!/bin/sh\n"},
        {"first": {"local": {"name": b"pkg-other.tar.zst"}}},
        {"first": {"local": {"crc": 1}}},
        {"first": {"flags": 32}},
        {"first": {"central": {"version": 64}}},
        {"first": {"method": 12}},
        {"first": {"method": 93}},
        {"more": [Entry(b"x.tar.zst", zstandard.compress(tar_bytes({"hidden": "x"})), listed=False)]},
    ],
)
def test_who_objects_to_a_conda(tmp_path, changes):
    package = rewrite(make_conda(tmp_path, {"a": "1"}), first_index=1, **changes)
    report = check(package)
    note = "".join(finding["notes"][0] for finding in report.findings("ambiguous-zip"))
    conda = unpacks_as_listed(lambda to: conda_package_handling.api.extract(str(package), str(to)), tmp_path / "conda")
    pixi = unpacks_as_listed(lambda to: rattler.package_streaming.extract(package, to), tmp_path / "pixi")
    assert ("conda " not in note, "pixi " not in note, report.exit == 0) == (conda, pixi, conda and pixi)
