"""Answers without end, and small ones that unpack or parse to too much."""

import contextlib
import zlib

import pytest
import zstandard
from support.packages import make_wheel
from support.program import capped, run
from support.servers import JSON_PAGE, answer, sealed

PAGE, WHEEL, REPODATA = "/simple/demo/", "/files/demo-1.0-py3-none-any.whl", "/noarch/repodata.json"
GZIP_HEADER, EMPTY_BLOCK = b"\x1f\x8b\x08\0\0\0\0\0\0\3", b"\0\0\0\xff\xff"


def endless(status=200, start=b"", piece=b" ", **headers):
    def send(handler):
        handler.send_response(status)
        for name, value in ({"Content_Type": "text/html"} | headers).items():
            handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()
        with contextlib.suppress(OSError):
            handler.wfile.write(start)
            while True:
                handler.wfile.write(piece * 65536)

    return send


def packed(body, encoding="zstd", **headers):
    content = zstandard.compress(body) if encoding == "zstd" else zlib.compress(body, 1, wbits=31)
    return answer(200, content, Content_Encoding=encoding, **headers)


def failure(*words):
    done = run("release", "demo", "--retries=0", *words, env=sealed(), preexec_fn=capped)
    assert done.returncode == 2, done.stdout + done.stderr
    return done.stdout


PAGES = {
    "endless": (endless, "--limit response-size="),
    "endless and empty": (
        lambda: endless(200, GZIP_HEADER, EMPTY_BLOCK, Content_Encoding="gzip"),
        "--limit response-size=",
    ),
    "endless error": (lambda: endless(400), "answers 400"),
    "gzip": (lambda: packed(bytes(65 << 20), "gzip"), "--limit response-size="),
    "zstd": (lambda: packed(bytes(65 << 20)), "--limit response-size="),
    "twice": (lambda: answer(200, b"x", Content_Encoding="gzip, gzip"), "compressed more than once"),
    "lists": (lambda: packed(b"[" + b"[]," * 9_000_000, Content_Type=JSON_PAGE), "--limit parsed-size="),
    "depth": (lambda: packed(b"[" * 100_000, Content_Type=JSON_PAGE), "--limit nesting="),
    "links": (lambda: packed(b"<a href=demo-1.zip>" * 1_000_000), "--limit parsed-size="),
    "long base": (
        lambda: packed(b"<base href=%s/>" % (b"b" * 10**6) + b"<a href=/x>" * 999),
        "--limit parsed-size=",
    ),
    "attributes": (lambda: packed(b"<a " + b" ".join(b"a%d" % n for n in range(9999))), "--limit terms="),
    "long name": (lambda: packed(b"<a href=demo-1-%s-none-any.whl>" % (b"a." * 9999)), "--limit path-length="),
    "loop": (lambda: answer(307, Location=PAGE), "more than 10 redirects"),
}


@pytest.mark.parametrize("page", PAGES)
def test_a_page(scripted, page):
    scripted.script[PAGE] = [PAGES[page][0]()] * 20
    assert PAGES[page][1] in failure("--index-url", scripted.index)


def test_many_large_pages_at_once(scripted, site):
    site.publish(make_wheel(site.files, requires=[f"dep{n}" for n in range(8)]))
    bomb = packed(bytes(65 << 20))
    scripted.script = {f"/simple/dep{n}/": [bomb] for n in range(8)}
    assert "--limit response-size=" in failure("--index-url", scripted.index)


def test_a_file(scripted, site):
    site.publish(make_wheel(site.files))
    scripted.script[WHEEL] = [endless()]
    assert "--limit download-size=" in failure("--index-url", scripted.index, "--deep", "--limit=download-size=9MB")


def test_repodata(scripted):
    words = ["--channel", scripted.address, "--limit=repodata-size=20MB", "--limit=parsed-size=20MB"]
    records = b'{"packages": {' + b'"a-1-0": 0,' * 1_000_000
    scripted.script[REPODATA + ".zst"] = [answer(200, zstandard.compress(bytes(21_000_000)))]
    assert "--limit repodata-size=" in failure(*words)
    scripted.script[REPODATA] = [endless(), answer(200, records + b"}}")]
    assert "--limit repodata-size=" in failure(*words)
    assert "--limit parsed-size=" in failure(*words)


def test_dependencies(scripted, site):
    site.publish(make_wheel(site.files, requires=["a", "b", "c"]))
    assert "--limit dependencies=" in failure("--index-url", scripted.index, "--limit=dependencies=2")
