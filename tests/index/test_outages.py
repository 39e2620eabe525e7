"""Servers that fail: a fault that passes costs a retry, and one that lasts is exit 2 and never a finding."""

import json
import threading

import pytest
from support.packages import make_wheel
from support.servers import JSON_PAGE, answer, cut, free_port, release, stall

WHEEL = "/files/demo-1.0-py3-none-any.whl"


@pytest.fixture(autouse=True)
def published(site):
    site.publish(make_wheel(site.files, requires=["dep"]))
    site.publish(make_wheel(site.files, name="dep"), with_metadata=True)
    site.describe("demo", "1.0", ["dep"])


@pytest.fixture
def audit(scripted):
    return lambda *words, name="demo": release(name, "--index-url", scripted.index, *words)


def test_faults_that_pass(scripted, audit):
    scripted.script = {"/simple/demo/": [answer(429, Retry_After="1")], "/simple/dep/": [answer(500)], WHEEL: [cut]}
    result = audit("--deep")
    assert (result.exit, result.failed, result.status("index-hash-mismatch")) == (0, set(), "passed")
    assert scripted.requests[1].time - scripted.requests[0].time >= 1


@pytest.mark.parametrize("fault", [answer(500), answer(429), cut], ids=["500", "429", "cut"])
@pytest.mark.parametrize(
    "path",
    ["/simple/demo/", WHEEL, "/simple/dep/", "/files/dep-1.0-py3-none-any.whl.metadata"],
)
def test_faults_that_last(scripted, audit, path, fault):
    scripted.script[path] = [fault] * 5
    result = audit("--retries=0")
    assert (result.exit, result.json["verdict"], result.failed) == (2, "incomplete", set())


@pytest.mark.parametrize("fault", [answer(500), cut, answer(204), answer(200, Content_Type="application/json")])
def test_installers_do_without_the_json_api(scripted, audit, fault):
    scripted.script["/pypi/demo/1.0/json"] = [fault] * 2
    result = audit("--retries=0")
    assert (result.exit, result.status("index-metadata-mismatch")) == (0, "skipped")
    assert audit("--retries=0", "--select", "index-metadata-mismatch").exit == 2


@pytest.mark.parametrize(("ending", "status"), [(b"", 2), (b"</body></html>", 0)])
def test_a_page_with_no_length_must_end_properly(scripted, audit, ending, status):
    page = b'HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<html><body><a href="dep-0.1.tar.gz">x</a>' + ending
    scripted.script["/simple/dep/"] = [lambda handler: handler.wfile.write(page)]
    assert audit().exit == status


def test_a_stall(scripted, audit):
    scripted.script["/simple/dep/"] = [stall]
    result = audit("--retries=0", "--timeout=1")
    assert result.exit == 2 and "timed out" in result.outcome("uninstallable-dependency")["reason"]


def test_nobody_listens():
    result = release("demo", "--index-url", f"http://127.0.0.1:{free_port()}/simple", "--retries=1")
    assert result.exit == 2 and "2 tries" in str(result.json)


def test_a_wheel_that_cannot_be_fetched_is_no_hole(scripted, site, audit):
    for python in ("cp311", "cp312", "cp313"):
        for platform in ("win_amd64", "win_arm64"):
            wheel = site.publish(make_wheel(site.files, version="2.0", tag=f"{python}-{python}-{platform}"))
    scripted.script[f"/files/{wheel.name}"] = [answer(503)]
    result = audit("--retries=0")
    assert (result.exit, result.failed) == (2, set())


PAGES = {
    "maintenance": answer(200, b"<html><body>Back soon. <a href='/status'>Status</a></body></html>"),
    "empty": answer(200),
    "cut in a tag": answer(200, b'<a href="../../files/dep-0.1.tar.gz">x</a><a href="../../fi'),
    "not HTML": answer(200, b"\0\1\2", Content_Type="application/octet-stream"),
    "not JSON": answer(200, b'{"files": [', Content_Type=JSON_PAGE),
    "no files": answer(200, b'{"message": "later"}', Content_Type=JSON_PAGE),
    "wrong types": answer(200, b'{"files": [{"filename": 1}]}', Content_Type=JSON_PAGE),
    "later API": answer(200, b'{"meta": {"api-version": "2.0"}, "files": []}', Content_Type=JSON_PAGE),
    "later API in HTML": answer(200, b'<meta name="pypi:repository-version" content="2.0"><a href="dep-1.0.zip">'),
    "cut in a comment": answer(200, b'<a href="dep-0.1.tar.gz">x</a><!-- '),
    "only a script": answer(200, b'<html><script src="/sign-in.js"></script></html>'),
    "no content": answer(204),
    "a part": answer(206, b'<a href="dep-0.1.tar.gz">x</a>', Content_Range="bytes 0-29/900"),
    "not modified": answer(304),
    "nowhere": answer(302),
    "refused": answer(403),
    "loop": answer(302, Location="/simple/dep/"),
}


@pytest.mark.parametrize("page", PAGES)
def test_a_bad_page_is_no_missing_dependency(scripted, audit, page):
    scripted.script["/simple/dep/"] = [PAGES[page]] * 20
    result = audit()
    assert (result.exit, result.status("uninstallable-dependency")) == (2, "error")


@pytest.mark.parametrize(
    "page", [answer(403, b"<Error><Code>AccessDenied</Code></Error>"), answer(200, b"<h1>Links for dep</h1>")]
)
def test_other_ways_to_say_that_there_is_nothing(scripted, audit, page):
    scripted.script["/simple/dep/"] = [page]
    assert audit().values("uninstallable-dependency") == ["dep"]


def test_loose_html(scripted, audit):
    page = b"<!-- <a href='demo-9.0.tar.gz'> --><SCRIPT>'<a href=demo-9.0.zip>'</SCRIPT>"
    page += b"<BASE HREF=/files/><base href=/other/><A rel HREF = 'demo-1.0-py3-none-any.whl'"
    scripted.script["/simple/demo/"] = [answer(200, page + b" data-requires-python='&#62;&#x3d;3.9'>wheel")]
    result = audit()
    assert (result.exit, result.status("index-metadata-mismatch")) == (0, "passed")


def test_a_hash_among_other_settings(scripted, audit):
    scripted.script["/simple/demo/"] = [answer(200, f"<a href='{WHEEL}#egg=demo&amp;sha256={'0' * 64}'>".encode())]
    assert audit("--deep").failed >= {"index-hash-mismatch"}


@pytest.mark.parametrize("file", ["dep-1.0.tar.xz", "dep-1.0-rc1.tar.gz", "Dep-1.0.tgz"])
def test_sdists_that_pip_takes(scripted, audit, file):
    page = {"meta": {"api-version": "1.99"}, "files": [{"filename": file, "url": file, "hashes": {}, "yanked": ""}]}
    scripted.script["/simple/dep/"] = [answer(200, json.dumps(page).encode(), Content_Type=JSON_PAGE)]
    assert audit().status("uninstallable-dependency") == "passed"


@pytest.mark.parametrize("reply", [answer(204), answer(200, Content_Type="application/json")])
def test_an_empty_document(scripted, audit, reply):
    scripted.script["/files/dep-1.0-py3-none-any.whl.metadata"] = [reply]
    result = audit()
    assert (result.exit, result.failed) == (2, set())


@pytest.mark.parametrize("is_changed", [False, True])
def test_a_file_whose_etag_changes_between_ranges(scripted, site, audit, is_changed):
    size = (site.root / WHEEL[1:]).stat().st_size
    first = b"X" if is_changed else b"P"
    scripted.script[WHEEL] = [answer(206, first, Content_Range=f"bytes 0-0/{size}", ETag='"old"')]
    result = audit()
    assert (result.exit, result.failed) == (2 if is_changed else 0, set())
    assert ("changed while it was read" in str(result.json)) == is_changed


@pytest.mark.parametrize(
    "refusal",
    [
        answer(501),
        answer(416),
        answer(204),
        answer(206, b"x", Content_Range="bytes 7-7/9"),
        answer(206, b"PK", Content_Range="bytes 0-1/9"),
        answer(206, b"P", Content_Range="bytes 0-0/*"),
        answer(206, b"P", Content_Range="bytes 0-0/0"),
        answer(200, b"P", Content_Range="bytes 0-0/9"),
    ],
)
def test_a_range_that_is_refused_or_wrong(scripted, audit, refusal):
    scripted.script[WHEEL] = [refusal]
    assert audit().exit == 0


def test_a_file_far_larger_than_listed_is_not_kept(nginx, site):
    site.write(WHEEL[1:], bytes(2 << 20))
    result = release("demo", "--index-url", nginx.url(site, "json"), "--deep")
    assert result.exit == 2 and "larger than" in str(result.json)


def test_wait(scripted, audit):
    scripted.script["/simple/demo/"] = [answer(404)]
    assert audit("--wait", "60").exit == 0
    assert audit("--wait", "1", name="demo==2.0").exit == 2


def test_requests_are_parallel_and_bounded(scripted, site, audit):
    names = [f"dep{number}" for number in range(9)]
    site.publish(make_wheel(site.files, version="2.0", requires=names))
    together, slots, excess = threading.Barrier(3, timeout=20), threading.Semaphore(3), []

    def meet(handler):
        excess.append(not slots.acquire(blocking=False))
        together.wait()
        slots.release()
        handler.answer(404)

    scripted.script = {f"/simple/{name}/": [meet] for name in names}
    assert audit("--jobs=3").values("uninstallable-dependency") == names
    assert not any(excess)
