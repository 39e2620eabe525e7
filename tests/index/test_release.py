"""`release` and `diff` against real servers."""

import random
import sys

import pytest
import tools
from support.packages import MODULE, core_metadata, make_sdist, make_wheel
from support.program import check, report, run
from support.servers import free_port, release, sealed, serving

LINUX, MAC = "cp312-cp312-manylinux_2_28_x86_64", "cp312-cp312-macosx_11_0_arm64"
TRITON = 'triton==2.0.0; platform_system == "Linux"'
forms = pytest.mark.parametrize("form", ["html", "json"])


def files_of(result):
    return [package["file"] for package in result.json["packages"]]


def noise(size):
    return random.Random(1).randbytes(size)


def test_pypiserver_serves_a_healthy_release(tmp_path):
    make_wheel(tmp_path / "dist", requires=["helper>=1"])
    make_sdist(tmp_path / "dist", requires=["helper>=1"])
    make_wheel(tmp_path / "dist", name="helper")
    port = free_port()
    server = ["env", f"PYTHONPATH={tools.install('pypiserver==2.4.0')}", sys.executable, "-m", "pypiserver", "run"]
    with serving([*server, "-i", "127.0.0.1", "-p", str(port), "--disable-fallback", tmp_path / "dist"], port):
        index = ["--index-url", f"http://127.0.0.1:{port}/simple/"]
        shallow, deep = release("Demo", *index), release("demo==1.0", "dist", *index, "--deep")
        absent = release("other", *index)
    assert (shallow.exit, shallow.failed, deep.exit, deep.failed) == (0, set(), 0, set())
    assert files_of(shallow) == ["demo-1.0-py3-none-any.whl", "demo-1.0.tar.gz"]
    assert shallow.status("uninstallable-dependency") == "passed"
    assert (shallow.status("index-hash-mismatch"), deep.status("index-hash-mismatch")) == ("skipped", "passed")
    assert absent.exit == 2


@forms
def test_a_large_wheel_is_barely_fetched(nginx, site, form):
    wheel = site.publish(make_wheel(site.files, MODULE | {"demo/a.bin": noise(8 << 20)}), with_metadata=True)
    result = release("demo", "--index-url", nginx.url(site, form))
    assert (result.exit, result.status("invalid-metadata"), result.status("stray-top-level")) == (0, "passed", "passed")
    assert 0 < nginx.sent(site)[f"files/{wheel.name}"] < wheel.stat().st_size / 100


@pytest.mark.parametrize("kind", ["html", "no_ranges"])
def test_no_rule_passes_on_what_was_not_read(nginx, site, kind):
    files = MODULE | {"tests/__init__.py": ""}
    wheel = site.publish(make_wheel(site.files, files, after={"demo/__init__.py": "VALUE = 2\n"}))
    local, index = check(wheel), ["--index-url", nginx.url(site, kind)]
    shallow, deep = release("demo", *index), release("demo", *index, "--deep")
    assert {"record-mismatch", "stray-top-level"} == local.failed == deep.failed
    assert shallow.failed == {"stray-top-level"}
    for rule in ["record-mismatch", "malformed-binary", "corrupt-archive", "ambiguous-zip", "leaked-secret"]:
        assert (shallow.status(rule), shallow.outcome(rule)["reason"]) == ("skipped", "needs --deep")
    assert release("demo", *index, "--select", "record-mismatch").exit == 2


def test_a_large_sdist_is_not_fetched_and_the_wheels_are_still_compared(nginx, site):
    sdist = site.publish(make_sdist(site.files, {"data": noise(2 << 20)}))
    site.publish(make_wheel(site.files, tag=LINUX))
    site.publish(make_wheel(site.files, tag=MAC))
    assert release("demo", "--index-url", nginx.url(site)).status("metadata-mismatch") == "skipped"
    site.publish(make_wheel(site.files, tag=MAC, requires=["filelock"]))
    assert release("demo", "--index-url", nginx.url(site)).status("metadata-mismatch") == "failed"
    assert nginx.sent(site)[f"files/{sdist.name}"] < 10


@forms
def test_the_latest_release_is_final_and_not_yanked(nginx, site, form):
    for version, yanked in [("1.9", False), ("1.10+cpu", False), ("1.10+cu12", False), ("2.0", True), ("3rc1", False)]:
        site.publish(make_wheel(site.files, version=version), yanked=yanked)
    gone = site.publish(make_wheel(site.files, version="1.10+rocm"), yanked="wrong <build>")
    index = ["--index-url", nginx.url(site, form)]
    assert files_of(release("demo", *index)) == [f"demo-1.10+{local}-py3-none-any.whl" for local in ("cpu", "cu12")]
    assert f"{gone.name} is yanked (wrong <build>)" in run("release", "demo", *index, env=sealed()).stdout
    assert files_of(release("demo==2", *index)) == ["demo-2.0-py3-none-any.whl"]
    absent = release("demo==4", *index)
    assert absent.exit == 2 and "the newest is 3rc1" in str(absent.json)


def test_the_json_api_shows_only_the_first_upload(nginx, site):
    site.publish(make_wheel(site.files, tag=MAC, requires=["filelock"]))
    linux = site.publish(make_wheel(site.files, tag=LINUX, requires=["filelock", TRITON]))
    words = ["demo==1.0", "--index-url", nginx.url(site, "json"), "--select", "index-metadata-mismatch"]
    site.describe("demo", "1.0", ["filelock"])
    result = release(*words)
    assert (result.exit, result.values("index-metadata-mismatch")) == (1, [TRITON])
    assert linux.name in result.findings("index-metadata-mismatch")[0]["detail"]
    site.publish(make_wheel(site.files, tag=MAC, requires=[TRITON, "filelock"]))
    site.describe("demo", "1.0", ["triton (==2.0.0) ; platform_system=='Linux'", "FileLock"], ">= 3.9")
    assert release(*words).status("index-metadata-mismatch") == "passed"


@forms
def test_the_page_and_the_metadata_file_must_agree_with_the_wheel(nginx, site, form):
    wheel = site.publish(make_wheel(site.files), with_metadata=True, requires_python=">=3.8,<4")
    site.write(f"files/{wheel.name}.metadata", core_metadata(requires=["stale"]))
    result = release("demo", "--index-url", nginx.url(site, form))
    assert result.values("index-metadata-mismatch") == ["Requires-Python", "stale"]
    assert result.values("index-hash-mismatch") == [f"{wheel.name}.metadata"]
    (site.files / f"{wheel.name}.metadata").unlink()
    assert ".metadata" in release("demo", "--index-url", nginx.url(site, form)).values("index-metadata-mismatch")


@pytest.mark.parametrize("hashes", [{"sha256": "0" * 64}, {"md5": "0" * 32}])
def test_deep_verifies_hashes(nginx, site, hashes):
    wheel = site.publish(make_wheel(site.files), hashes=hashes)
    result = release("demo", "--index-url", nginx.url(site), "--deep")
    assert (result.exit, result.values("index-hash-mismatch")) == (1, [wheel.name])


def test_bytes_that_are_no_wheel_at_all_fail_their_hash(nginx, site):
    wheel = site.publish(make_wheel(site.files))
    wheel.write_bytes(b"gone")
    assert release("demo", "--index-url", nginx.url(site), "--deep").values("index-hash-mismatch") == [wheel.name]


def test_the_files_published_are_the_files_tested(nginx, site, tmp_path):
    tags = {name: f"cp312-cp312-{name}" for name in ("win32", "win_amd64", "win_arm64")}
    for tag in (LINUX, tags["win32"], tags["win_amd64"]):
        site.publish(make_wheel(site.files, tag=tag))
        make_wheel(tmp_path / "dist", tag=tag)
    make_wheel(tmp_path / "dist", version="0.9")
    words = ["demo", "dist", "--index-url", nginx.url(site)]
    assert release(*words).status("index-hash-mismatch") == "passed"
    rebuilt = make_wheel(tmp_path / "dist", {"demo/__init__.py": ""}, tag=tags["win32"])
    untested = tmp_path / f"dist/demo-1.0-{tags['win_amd64']}.whl"
    untested.unlink()
    unpublished = make_wheel(tmp_path / "dist", tag=tags["win_arm64"])
    assert set(release(*words).values("index-hash-mismatch")) == {rebuilt.name, untested.name, unpublished.name}


def test_the_files_may_name_the_release(nginx, site, tmp_path):
    for version in ("1.0", "2.0"):
        site.publish(make_wheel(site.files, version=version))
    wheel = make_wheel(tmp_path / "dist")
    index = ["--index-url", nginx.url(site)]
    for path in ("dist/", "dist", wheel):
        result = release(path, *index)
        assert (files_of(result), result.status("index-hash-mismatch")) == ([wheel.name], "passed")
    (tmp_path / "demo").mkdir()
    assert files_of(release("demo", *index)) == ["demo-2.0-py3-none-any.whl"]
    make_sdist(tmp_path / "dist", version="2.0")
    done = run("release", "dist/", *index, env=sealed())
    assert done.returncode == 2 and "demo==1.0" in done.stderr and "demo==2.0" in done.stderr


def test_deep_compares_the_listed_size(nginx, site):
    wheel = site.publish(make_wheel(site.files), size=12345)
    assert release("demo", "--index-url", nginx.url(site, "json"), "--deep").values("index-hash-mismatch") == [
        wheel.name
    ]


def test_check_has_no_index_to_ask(tmp_path):
    result = check(make_wheel(tmp_path, requires=["absent"]))
    rules = ["index-metadata-mismatch", "index-hash-mismatch", "uninstallable-dependency"]
    assert {result.status(rule) for rule in rules} == {"not-applicable"}


def test_diff_takes_releases_on_an_index(nginx, site):
    modules = {f"demo/m{number}.py": f"VALUE = {number}\n" for number in range(40)}
    site.publish(make_wheel(site.files, MODULE | modules))
    site.publish(make_wheel(site.files, MODULE | modules, version="1.1"))
    emptied = site.publish(make_wheel(site.files, version="1.2"))

    def diff(*sides):
        return report("diff", *sides, "--index-url", nginx.url(site), env=sealed())

    healthy = diff("demo==1.0", "demo==1.1")
    assert (healthy.exit, healthy.status("removed-files"), healthy.status("removed-exports")) == (
        0,
        "passed",
        "skipped",
    )
    assert diff("demo==1.1", "demo==1.2").failed == diff("demo==1.1", emptied, "--deep").failed == {"removed-files"}
    assert diff("demo==0.9", emptied).exit == 2
