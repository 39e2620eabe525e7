"""Uses the wheelgate that is installed in this Python: the command, `python -m wheelgate` and the API.

It needs only the standard library, since it also runs under Wine and on each runner of the release workflow.
"""

import base64
import hashlib
import http.server
import os
import socketserver
import subprocess
import sys
import sysconfig
import tempfile
import threading
import zipfile
from importlib import metadata
from pathlib import Path

import wheelgate

INFO = "demo-1.0.dist-info"
FILES = {
    "demo/__init__.py": "",
    f"{INFO}/METADATA": "Metadata-Version: 2.4\nName: demo\nVersion: 1.0\nRequires-Python: >=3.9\n",
    f"{INFO}/WHEEL": "Wheel-Version: 1.0\nGenerator: test\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    f"{INFO}/LICENSE": "A test has no terms to state.\n",
}


def make_wheel(folder, files):
    folder.mkdir()
    path, record = folder / "demo-1.0-py3-none-any.whl", f"{INFO}/RECORD,,\n"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
            digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")
            record += f"{name},sha256={digest},{len(text)}\n"
        wheel.writestr(f"{INFO}/RECORD", record)
    return path


def run(*command):
    # With no PATH, the program finds only the libraries that it brought.
    variables = {**os.environ, "PATH": "", "PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": "1", "NO_PROXY": "127.0.0.1"}
    variables = {name: value for name, value in variables.items() if not name.endswith("FIND_LINKS")}
    done = subprocess.run(command, env=variables, capture_output=True, encoding="utf-8")
    print(ascii(done), file=sys.stderr)
    return done.returncode, done.stdout


def pages_asked_for(command):
    """Only an address makes the program load its module for libcurl."""
    asked = []

    class EmptyIndex(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with socketserver.TCPServer(("127.0.0.1", 0), EmptyIndex) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        run(command, "release", "demo==1.0", f"--index-url=http://127.0.0.1:{server.server_address[1]}/simple")
        server.shutdown()
    return asked


def try_everything(folder):
    healthy = make_wheel(folder / "healthy", FILES)
    faulty = make_wheel(folder / "a faulty café", {"tests/a.py": "", **FILES})
    report = wheelgate.check(faulty)
    assert (report.verdict, [finding.rule for finding in report.findings]) == ("fail", ["stray-top-level"]), report.text
    assert wheelgate.check(healthy).verdict == "pass"

    command = Path(sysconfig.get_path("scripts"), "wheelgate")
    for start in ([command], [sys.executable, "-m", "wheelgate"]):
        assert run(*start, "check", faulty) == (1, report.text)
        assert run(*start, "check", folder / "missing.whl")[0] == 2
    assert run(command, "rules", "test", "--builtin")[0] == 0
    assert pages_asked_for(command)[:1] == ["/simple/demo/"]
    assert list(command.parent.glob("*.dll")) == []

    # pip brings Windows programs to every host, and only LIEF reads their version resource.
    for launcher in Path(sysconfig.get_path("purelib")).glob("pip/_vendor/distlib/t64.exe"):
        has_lief = any("wheelgate-lief" in file.name for file in metadata.files("wheelgate"))
        status, shown = run(command, "inspect", launcher, "--fact", "version-resource")
        assert (status, "Simple Launcher" in shown) == ((0, True) if has_lief else (2, False))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        try_everything(Path(scratch))
    print(f"wheelgate works on {sysconfig.get_platform()}")
