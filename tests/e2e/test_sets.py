"""Folders of packages, environments and images, judged as sets. pip is the judge of an environment's requirements."""

import json
import random
import re
import subprocess
import sys
import zipfile

from support.images import make_image
from support.packages import make_conda, make_sdist, make_wheel
from support.program import check, report, run
from support.toolchain import link_library

TAG = "cp312-cp312-manylinux_2_28_x86_64"
SITE = "lib/python{}.{}/site-packages".format(*sys.version_info)
CALLER = "int answer(void); int PyInit__core(void) { return answer(); }"


def install(venv, *wheels):
    for wheel in wheels:
        zipfile.ZipFile(wheel).extractall(venv / SITE)
    (venv / "pyvenv.cfg").write_text("home = /usr/bin\ninclude-system-site-packages = false\n")
    return venv


def project(folder, name, files=(), **fields):
    return make_wheel(folder, {f"{name}/__init__.py": "A = 1\n", **dict(files)}, name=name, **fields)


def with_library(folder, name, source, rpath="$ORIGIN", bundles=True, **fields):
    library = link_library(folder / "work" / name / "libfoo.so.1", source, link=["-soname=libfoo.so.1"])
    module = link_library(library.with_name("m.so"), CALLER, link=[library, f"-rpath={rpath}"])
    files = {f"{name}/_core.cpython-312-x86_64-linux-gnu.so": module} | (
        {f"{name}/libfoo.so.1": library} if bundles else {}
    )
    return project(folder / "dist", name, files, tag=TAG, **fields)


def test_missing_dependencies_are_those_of_pip_check(tmp_path):
    rng = random.Random(1)
    markers = [
        "",
        "",
        "",
        "; extra == 'x'",
        "; python_version < '3.4'",
        "; python_version >= '3.4'",
        "; os_name == 'nt'",
    ]
    wheels = [with_library(tmp_path, "native", "int answer;")]
    for number in range(40):
        others = rng.sample([other for other in range(48) if other != number], 3)
        requires = [
            f"P.{other}{rng.choice(['', '>=2', '<2', '==1.*', '!=3.0'])}{rng.choice(markers)}" for other in others
        ]
        wheels.append(project(tmp_path, f"p_{number}", version=rng.choice(["1.0", "2.0rc1", "3"]), requires=requires))
    venv = install(tmp_path / "venv", *wheels)
    runner = f"import sys; sys.path.insert(0, {str(venv / SITE)!r}); "
    runner += "from pip._internal.cli.main import main; main(['check'])"
    said = subprocess.run([sys.executable, "-c", runner], capture_output=True, text=True).stdout
    theirs = set(re.findall(r"(?im)^p[-_](\d+) \S+ (?:requires|has requirement) p.(\d+)", said))
    found = check(venv, "--select", "missing-dependency").findings("missing-dependency")
    ours = {(re.match(r"p_(\d+)", f["distribution"])[1], re.match(r"p-(\d+)", f["value"])[1]) for f in found}
    assert ours == theirs and len(ours) > 15


def test_lost_files_and_advice_by_distribution(tmp_path):
    files = {"a/core.py": "", "a/tests/test_a.py": ""}
    wheels = [
        project(tmp_path, "a", files),
        project(tmp_path, "b", {"b/notes.txt": ""}),
        with_library(tmp_path, "c", "int answer;", bundles=False),
    ]
    venv = install(tmp_path / "venv", *wheels)
    for path in "a/core.py", "a/tests/test_a.py", "b/notes.txt":
        (venv / SITE / path).unlink()
    found = check(venv).findings("missing-installed-file")
    assert [(f["detail"], f["severity"]) for f in found] == [
        ("a 1.0 has lost a/core.py", "error"),
        ("b 1.0 has lost b/notes.txt", "warning"),
    ]
    text = " ".join(run("check", venv).stdout.split())
    assert re.search(
        r"venv: a 1.0 .* venv: b 1.0 .* venv: c 1.0 .*libfoo.so.1 .* The fault came with c 1.0. Reinstall it", text
    )


def test_the_environments_of_an_image_are_kept_apart(tmp_path):
    def installed(root, name, requires="", record=""):
        info = f"{root}/{name}-1.0.dist-info"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{requires}"
        return {f"{info}/METADATA": metadata, f"{info}/RECORD": record}

    def faults(files):
        result = check(
            make_image(tmp_path / "image.tar", [files]), "--select", "missing-dependency,missing-installed-file"
        )
        return result.exit

    app = installed("usr/local/lib/python3.12/site-packages", "app", "Requires-Dist: lib\n")
    assert faults(app | installed("usr/lib/python3/dist-packages", "lib")) == 0
    assert faults(app | installed("usr/lib/python3.9/site-packages", "lib")) == 1
    assert faults(app | installed("opt/v/lib/python3.12/site-packages", "lib") | {"opt/v/pyvenv.cfg": ""}) == 1
    target = installed("var/task", "tool", record="../../bin/tool.py,,\n")
    assert faults(target | {"var/task/bin/tool.py": ""}) == 0
    assert faults(app | {"usr/local/lib/python3.12/site-packages/lib-1.0.dist-info/RECORD": ""}) == 2


def test_a_requirement_that_never_applies_brings_no_clash(tmp_path):
    project(tmp_path, "app", {"shared/x.py": "A = 1"}, requires=["other; os_name == 'nt'"], tag=TAG)
    project(tmp_path, "other", {"shared/x.py": "A = 2"})
    assert not check(tmp_path).findings("file-clash")


def test_a_conda_prefix(tmp_path):
    def record(name, digest, **fields):
        paths = {"paths": [{"_path": "bin/tool", "sha256": digest}]}
        described = {"name": name, "version": "1.0", "files": ["bin/tool"], "paths_data": paths, **fields}
        (tmp_path / f"conda-meta/{name}-1.0-0.json").write_text(json.dumps(described))

    for folder in "conda-meta", "bin":
        (tmp_path / folder).mkdir()
    (tmp_path / "bin/tool").write_text("#!/bin/sh\n")
    record("a", "aa", depends=["b >=1", "zlib", "__glibc >=2.17"], constrains=["absent <1"])
    record("b", "bb", constrains=["a >=2"])
    done = check(tmp_path)
    assert (done.values("missing-dependency"), done.values("file-clash")) == (["zlib", "a >=2"], ["bin/tool"])
    (tmp_path / "conda-meta/b-1.0-0.json").write_text("{")
    assert check(tmp_path, "--select", "missing-installed-file").exit == 2


def test_packages_in_a_folder_serve_each_other(tmp_path):
    library = link_library(tmp_path / "libfoo.so.1", link=["-soname=libfoo.so.1"])
    project(tmp_path / "dist", "provider", {"provider/libfoo.so.1": library}, tag=TAG)
    project(tmp_path / "dist", "middle", requires=["provider"])
    for rpath, expected in ("$ORIGIN/../provider", []), ("$ORIGIN", ["libfoo.so.1"]):
        with_library(tmp_path, "user", "int answer(void) { return 1; }", rpath, False, requires=["Middle[x]>=1"])
        for jobs in 1, 3:
            assert check(tmp_path / "dist", "--jobs", jobs).values("unresolved-library") == expected


def test_conda_packages_in_a_folder_serve_each_other(tmp_path):
    library = link_library(tmp_path / "libfoo.so.1", "int other;", link=["-soname=libfoo.so.1"])
    user = link_library(tmp_path / "libuser.so", CALLER, link=[library, "-rpath=$ORIGIN"])
    make_conda(tmp_path / "dist", {"lib/libfoo.so.1": library}, name="lib-foo")
    make_conda(tmp_path / "dist", {"lib/libuser.so": user}, depends=["lib-foo >=1"])
    assert check(tmp_path / "dist").values("unresolved-symbol") == ["answer"]


def test_two_libraries_under_one_name(tmp_path):
    source = "int answer(void) { return 1; }"
    first = with_library(tmp_path, "a", source)
    with_library(tmp_path, "b", source)
    assert check(tmp_path / "dist").status("soname-clash") == "passed"
    second = with_library(tmp_path, "b", source + "int more(void) { return 2; }")
    for path in tmp_path / "dist", install(tmp_path / "venv", first, second):
        assert check(path).values("soname-clash") == ["libfoo.so.1"]


def test_a_wheelhouse_is_no_set_of_releases(tmp_path):
    project(tmp_path, "a", tag="cp311-abi3-manylinux_2_28_x86_64")
    assert check(tmp_path).values("requires-python-mismatch") == ["3.10"]
    project(tmp_path, "b")
    assert check(tmp_path).values("requires-python-mismatch") == []


def test_an_sdist_of_another_version(tmp_path):
    make_sdist(tmp_path, version="1.0.0")
    make_wheel(tmp_path, version="1.1.0")
    assert (
        check(tmp_path).findings("mixed-versions")[0]["detail"]
        == "the sdist is of version 1.0.0, and the wheels of 1.1.0"
    )


def test_diff_joins_a_changed_pin_and_spares_what_is_vendored_or_required(tmp_path):
    def wheel(version, source, needs):
        vendored = link_library(tmp_path / "libgomp-a34b3233.so.1", source)
        stubs = [link_library(tmp_path / name, link=[f"-soname={name}"]) for name in needs]
        files = {f"demo/lib/{vendored.name}": vendored, "demo/libown.so": link_library(tmp_path / "own.so", link=stubs)}
        return make_wheel(tmp_path, files, version=version, tag=TAG, requires=[f"nvidia-cublas-cu12=={version}"])

    done = report("diff", wheel("1", "int a, b;", []), wheel("2", "int a;", ["libcublas.so.12"]))
    assert not done.failed & {"removed-exports", "new-library"}
    text = run("diff", *sorted(tmp_path.glob("*.whl"))).stdout
    assert "requirements: 1 changed\n    ~ nvidia-cublas-cu12==1 to ==2\n" in text and "exports" not in text


def test_only_the_extras_of_a_dependency_that_are_asked_for_come_along(tmp_path):
    folder = tmp_path / "dist"
    project(folder, "middle", requires=['tool; extra == "test"'])
    project(folder, "tool", {"shared.txt": "tool"})
    for name, requirement in ("plain", "middle"), ("testing", "middle[test]"):
        project(folder, name, {"shared.txt": name}, requires=[requirement])
    outcomes = check(folder, "--select=file-clash").json["outcomes"]
    assert [one["package"].partition("-")[0] for one in outcomes if one["status"] == "failed"] == ["testing"]
