"""Servers on 127.0.0.1, the files of a static index or channel, and a way to run the program against only those."""

import hashlib
import html
import json
import socket
import subprocess
import sys
import threading
import time
import zipfile
from contextlib import contextmanager
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote

from support.program import report

JSON_PAGE = "application/vnd.pypi.simple.v1+json"
TOOLS = Path(sys.executable).parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def sealed(**variables):
    """An environment with no clients and no settings, in which any other host is behind a proxy that is not there."""
    nowhere = f"http://127.0.0.1:{free_port()}"
    base = {"HOME": Path.cwd(), "PATH": Path.cwd() / "bin", "PIP_CONFIG_FILE": "/dev/null", "UV_NO_CONFIG": "1"}
    base |= {"all_proxy": nowhere, "no_proxy": "127.0.0.1,localhost"}
    return {name: str(value) for name, value in (base | variables).items() if value is not None}


def release(*words, **variables):
    return report("release", *words, env=sealed(**variables))


def deps(*words, **variables):
    """The report of `deps`, with `table`: for each target, each distribution's cell."""
    result = report("deps", *words, env=sealed(**variables))
    result.table = {target["name"]: {} for target in result.json["targets"]}
    for row in result.json["distributions"]:
        for cell in row["targets"]:
            result.table[cell["target"]][row["name"]] = cell
    return result


PIP_RUNS = """
import json, sys
from pip._internal.cli.main import main
quiet = ["-qqq", "--no-cache-dir", "--disable-pip-version-check", "--retries=0"]
print(json.dumps([main(["download", *quiet, *words]) == 0 for words in json.load(sys.stdin)]))
"""


def pip_downloads(runs, **variables):
    """Whether `pip download` succeeds with each list of arguments. One process serves all, as pip is slow to start."""
    command, words = [sys.executable, "-c", PIP_RUNS], json.dumps(runs, default=str)
    done = subprocess.run(command, input=words, env=sealed(**variables), capture_output=True, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def uv(*words, **variables):
    environment = sealed(PATH=TOOLS, UV_PYTHON_DOWNLOADS="never", UV_NO_CACHE=1, UV_HTTP_RETRIES=0, **variables)
    return subprocess.run([TOOLS / "uv", *map(str, words)], env=environment, capture_output=True, text=True)


def uv_pins(*words, **variables):
    """The versions that `uv pip compile` chooses, or None if it fails."""
    done = uv("pip", "compile", "--no-header", "--no-annotate", *words, **variables)
    return None if done.returncode else dict(line.split("==") for line in done.stdout.split())


@contextmanager
def serving(command, port):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.02)
            assert server.poll() is None, f"{command} did not start"
            yield
        finally:
            server.terminate()


def metadata_of(wheel):
    with zipfile.ZipFile(wheel) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith(".dist-info/METADATA"))
        return archive.read(name)


class Site:
    """A folder laid out as an index: files/, simple/NAME/index.{html,json} and pypi/NAME/VERSION/json."""

    def __init__(self, root):
        self.root = root
        self.files = root / "files"
        self.entries = {}

    def write(self, path, content):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(content.encode() if isinstance(content, str) else content)

    def publish(self, file, with_metadata=False, **changes):
        """`file` lies in `files`. `changes` replace keys of its entry, with "_" for "-"."""
        with file.open("rb") as content:
            hashes = {"sha256": hashlib.file_digest(content, "sha256").hexdigest()}
        entry = {"filename": file.name, "url": f"../../files/{quote(file.name)}", "hashes": hashes}
        entry["size"] = file.stat().st_size
        if file.suffix == ".whl" and zipfile.is_zipfile(file):
            entry["requires-python"] = message_from_bytes(metadata_of(file))["Requires-Python"]
        if with_metadata:
            self.write(f"files/{file.name}.metadata", metadata_of(file))
            entry["core-metadata"] = {"sha256": hashlib.sha256(metadata_of(file)).hexdigest()}
        name = file.name.split("-")[0].replace("_", "-")
        entries = self.entries.setdefault(name, {})
        entries[file.name] = entry | {key.replace("_", "-"): value for key, value in changes.items()}
        page = {"meta": {"api-version": "1.1"}, "name": name, "files": list(entries.values())}
        self.write(f"simple/{name}/index.json", json.dumps(page))
        self.write(f"simple/{name}/index.html", f"<html><body>{''.join(map(link, entries.values()))}</body></html>")
        return file

    def describe(self, name, version, requires_dist, requires_python=None):
        info = {"requires_dist": requires_dist, "requires_python": requires_python}
        urls = [{"filename": file, "digests": entry["hashes"]} for file, entry in self.entries[name].items()]
        self.write(f"pypi/{name}/{version}/json", json.dumps({"info": info, "urls": urls}))


def link(entry):
    attributes = {"href": entry["url"] + "".join(f"#{name}={digest}" for name, digest in entry["hashes"].items())}
    if entry.get("requires-python"):
        attributes["data-requires-python"] = entry["requires-python"]
    if entry.get("core-metadata"):
        attributes["data-core-metadata"] = "sha256=" + entry["core-metadata"]["sha256"]
    if entry.get("yanked"):
        attributes["data-yanked"] = "" if entry["yanked"] is True else entry["yanked"]
    written = " ".join(f'{name}="{html.escape(value)}"' for name, value in attributes.items())
    return f"<a {written}>{entry['filename']}</a><br/>\n"


NGINX = """
user {user} {group}; daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; scgi_temp_path tmp; uwsgi_temp_path tmp;
  types {{ text/html html; {json_page} json; }}
  default_type application/octet-stream;
  log_format sent '$body_bytes_sent $uri';
  access_log access.log sent;
  root {root};
  gzip on; gzip_min_length 1;
  server {{ listen 127.0.0.1:{html}; index index.html; }}
  server {{ listen 127.0.0.1:{json}; index index.json; }}
  server {{ listen 127.0.0.1:{no_ranges}; index index.html; max_ranges 0; }}
  server {{
    listen 127.0.0.1:{private} ssl; index index.html;
    ssl_certificate certificate.pem; ssl_certificate_key key.pem;
    auth_basic private; auth_basic_user_file users;
  }}
}}
"""


class Nginx:
    """Serves `root` four times: as HTML, as JSON, without ranges, and with TLS and a password."""

    USER, PASSWORD = "builder", "s3cr@t"

    def __init__(self, folder):
        self.folder, self.root, self.certificate = folder, folder / "www", folder / "certificate.pem"
        self.ports = {kind: free_port() for kind in ("html", "json", "no_ranges", "private")}
        self.root.mkdir()
        (folder / "users").write_text(f"{self.USER}:{{PLAIN}}{self.PASSWORD}\n")
        owner = {"user": folder.owner(), "group": folder.group()}
        (folder / "nginx.conf").write_text(NGINX.format(**owner, root=self.root, json_page=JSON_PAGE, **self.ports))
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out certificate.pem"
        names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run([TOOLS / "openssl", *request.split(), *names], cwd=folder, check=True, capture_output=True)

    def running(self):
        command = [TOOLS.parent / "sbin/nginx", "-p", self.folder, "-c", "nginx.conf", "-e", "error.log"]
        return serving(command, self.ports["private"])

    def url(self, site, kind="html", path="/simple", login=""):
        return (
            f"{'https' if kind == 'private' else 'http'}://{login}127.0.0.1:{self.ports[kind]}/{site.root.name}{path}"
        )

    def sent(self, site):
        """The bytes sent for each path of the site."""
        totals = {}
        for line in (self.folder / "access.log").read_text().splitlines():
            size, _, path = line.partition(" ")
            if path.startswith(f"/{site.root.name}/"):
                path = path.removeprefix(f"/{site.root.name}/")
                totals[path] = totals.get(path, 0) + int(size)
        return totals


class Scripted(ThreadingHTTPServer):
    """Serves a site, except that `script[path]` lists what to do for that path's next requests."""

    def __init__(self, site):
        super().__init__(("127.0.0.1", 0), Handler)
        self.site, self.script, self.requests = site, {}, []
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.index = f"{self.address}/simple"
        self.stopping = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def paths(self):
        return [request.path for request in self.requests]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.time = time.monotonic()
        self.server.requests.append(self)
        steps = self.server.script.get(self.path)
        (steps.pop(0) if steps else Handler.serve)(self)

    def answer(self, status, body=b"", length=None, **headers):
        self.send_response(status)
        for name, value in ({"Content_Type": "text/html", "Content_Length": length or len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def serve(self, is_cut=False):
        # A proxy is sent the whole address.
        path = unquote(self.path.split("/", 3)[3] if "://" in self.path else self.path[1:])
        file = self.server.site.root / (path + "index.html" if path.endswith("/") else path)
        if not file.is_file():
            return self.answer(404)
        body, status, headers = file.read_bytes(), 200, {}
        if wanted := self.headers["Range"]:
            first, last = map(int, wanted.removeprefix("bytes=").split("-"))
            body, status, headers = body[first : last + 1], 206, {"Content_Range": f"bytes {first}-{last}/{len(body)}"}
        self.answer(status, body[: len(body) // 2] if is_cut else body, len(body), **headers)

    def log_message(self, *_):
        pass


def answer(status, body=b"", **headers):
    return lambda handler: handler.answer(status, body, **headers)


def cut(handler):
    handler.serve(is_cut=True)


def stall(handler):
    handler.server.stopping.wait()
