"""A generated index behind nginx on loopback, and a project that uv has locked against it."""

import hashlib
import json
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

VERSIONS = 30
PYTHONS = ["cp310", "cp311", "cp312", "cp313"]
PLATFORMS = [
    "manylinux_2_17_x86_64.manylinux2014_x86_64",
    "manylinux_2_28_aarch64",
    "musllinux_1_2_x86_64",
    "macosx_11_0_arm64",
    "win_amd64",
]
NGINX = """
user {user} {group}; daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; scgi_temp_path tmp; uwsgi_temp_path tmp;
  types {{ application/vnd.pypi.simple.v1+json json; }}
  access_log off;
  server {{
    listen 127.0.0.1:{port}; root .; index index.json;
    rewrite ^/files/([^-]+-[^-]+)-.*\\.metadata$ /metadata/$1;
  }}
}}
"""


def write_index(root: Path, count: int) -> None:
    """Each project requires up to four later ones, and every fourth is compiled. Only pages and metadata are there."""
    rng = random.Random(1)
    (root / "metadata").mkdir()
    for number in range(count):
        name, files = f"p{number}", []
        others = rng.sample(range(number + 1, count), min(4, count - number - 1))
        native = [f"{python}-{python}-{platform}" for python in PYTHONS for platform in PLATFORMS]
        for version in range(1, VERSIONS + 1):
            bounds = [rng.choice(["", ">=5", f"<{VERSIONS - rng.randrange(3)}"]) for _ in others]
            lines = [f"Requires-Dist: p{other}{bound}\n" for other, bound in zip(others, bounds, strict=True)]
            metadata = f"Metadata-Version: 2.4\nName: {name}\nVersion: {version}\n{''.join(lines)}"
            (root / f"metadata/{name}-{version}").write_text(metadata)
            for tag in native if number % 4 == 0 else ["py3-none-any"]:
                file = f"{name}-{version}-{tag}.whl"
                entry = {"filename": file, "url": f"/files/{file}", "requires-python": ">=3.10", "core-metadata": True}
                files.append(entry | {"hashes": {"sha256": hashlib.sha256(file.encode()).hexdigest()}})
        (root / "simple" / name).mkdir(parents=True)
        (root / "simple" / name / "index.json").write_text(json.dumps({"name": name, "files": files}))


@contextmanager
def served_project(count: int) -> Iterator[tuple[Path, str]]:
    """The folder with pyproject.toml and uv.lock, and the address of the index."""
    with tempfile.TemporaryDirectory() as scratch:
        root, prefix = Path(scratch), Path(sys.prefix)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        write_index(root, count)
        (root / "nginx.conf").write_text(NGINX.format(user=root.owner(), group=root.group(), port=port))
        names = [f"p{number}" for number in range(count)]
        project = f'[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.10"\ndependencies = {names}\n'
        (root / "pyproject.toml").write_text(project)
        with subprocess.Popen([prefix / "sbin/nginx", "-p", root, "-c", "nginx.conf", "-e", "error.log"]) as server:
            try:
                while server.poll() is None and not (root / "nginx.pid").exists():
                    time.sleep(0.02)
                index = f"http://127.0.0.1:{port}/simple"
                lock = ["lock", "-q", "--no-cache", "--python", sys.executable, "--default-index", index]
                subprocess.run([prefix / "bin/uv", *lock], cwd=root, env={"HOME": scratch}, check=True)
                yield root, index
            finally:
                server.terminate()
