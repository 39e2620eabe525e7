"""Servers that fail: a fault that passes costs a retry, and one that lasts is exit 2 and never a finding."""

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
    ["/simple/demo/", "/pypi/demo/1.0/json", WHEEL, "/simple/dep/", "/files/dep-1.0-py3-none-any.whl.metadata"],
)
def test_faults_that_last(scripted, audit, path, fault):
    scripted.script[path] = [fault] * 5
    result = audit("--retries=0")
    assert (result.exit, result.json["verdict"], result.failed) == (2, "incomplete", set())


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
    page = b"<!-- <a href='demo-9.0.tar.gz'> --><BASE HREF=/files/><A rel HREF = 'demo-1.0-py3-none-any.whl'"
    scripted.script["/simple/demo/"] = [answer(200, page + b" data-requires-python='&#62;&#x3d;3.9'>wheel")]
    result = audit()
    assert (result.exit, result.status("index-metadata-mismatch")) == (0, "passed")


@pytest.mark.parametrize("refusal", [answer(501), answer(416), answer(206, b"x", Content_Range="bytes 7-7/9")])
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
