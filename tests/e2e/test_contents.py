"""The Contents rules on packages of each format: what is installed, and what was packed by accident."""

import random
import subprocess
import sys
import zipfile

import pytest
from support.packages import MODULE, make_conda, make_sdist, make_wheel, make_zip
from support.program import ROOT, check, inspect
from support.toolchain import compile_object, link_library, tool

SITE = "lib/python3.12/site-packages"


def test_top_level_names_are_those_that_pip_installs(tmp_path):
    paths = [
        "demo/__init__.py",
        "demo.libs/libz-1a2b.so",
        "demo-1.0.data/purelib/extra.py",
        "demo-1.0.data/platlib/space/part/__init__.py",
        "demo-1.0.data/scripts/tool.py",
        "_speed.cpython-312-x86_64-linux-gnu.so",
        "other-stubs/__init__.pyi",
        "hook.pth",
        "notes.txt",
    ]
    wheel = make_wheel(tmp_path, dict.fromkeys(paths, ""))
    found = {value["value"]: value["type"] for value in inspect(wheel, "top-level")}
    assert found == {
        "demo": "package",
        "demo.libs": "data",
        "extra": "module",
        "space": "namespace",
        "_speed": "extension",
        "other-stubs": "stubs",
        "hook.pth": "pth",
        "notes.txt": "file",
    }
    tool(sys.executable, "-m", "pip", "install", "--no-index", "--no-compile", "--target", "site", wheel)
    installed = {path.name for path in (tmp_path / "site").iterdir()} - {"bin", "demo-1.0.dist-info"}
    assert {name.split(".")[0] for name in installed} == {name.split(".")[0] for name in found}


@pytest.mark.parametrize("site", [SITE, "Lib/site-packages", "site-packages"])
def test_stray_top_level_in_conda(tmp_path, site):
    files = {f"{site}/{path}": "" for path in ("build/__init__.py", "tests/__init__.py", "build-1.0.dist-info/RECORD")}
    package = make_conda(tmp_path, files | {"share/docs/conf.py": ""}, name="python-build")
    assert check(package).values("stray-top-level") == ["tests"]


@pytest.mark.parametrize(
    ("index", "status"),
    [
        ({}, "failed"),
        ({"build": "py312h1234abc_0", "depends": ["python >=3.12", "libgcc >=14", "__glibc >=2.17"]}, "failed"),
        ({"depends": ["python-dateutil"]}, "passed"),
        ({"constrains": ["mkl <0.a0"]}, "passed"),
        ({"name": "mpi", "build": "openmpi"}, "passed"),
        ({"name": "_libgcc_mutex"}, "passed"),
    ],
)
def test_empty_conda_package(tmp_path, index, status):
    assert check(make_conda(tmp_path, {}, **index)).status("empty-package") == status


def test_empty_wheel_is_refused_unless_it_carries_requirements(tmp_path):
    report = check(make_wheel(tmp_path / "empty", {}))
    assert (report.exit, report.failed) == (1, {"empty-package"})
    meta = make_wheel(tmp_path / "meta", {}, requires=["demo-cuda; extra == 'cuda'"], fields=["Provides-Extra: cuda"])
    assert check(meta).failed == set()


def test_leftover_folder_is_one_finding(tmp_path):
    files = {f"demo/.git/objects/{number:02}/a": "" for number in range(50)} | {"demo/.gitignore": "", "demo/.gi": ""}
    (found,) = check(make_sdist(tmp_path, MODULE | files)).findings("stray-file")
    assert (found["value"], found["detail"]) == ("demo-1.0/demo/.git", "version control data, 50 files")


def test_only_copies_that_waste_space_are_duplicates(tmp_path):
    noise = random.Random(1).randbytes
    library, small = noise(100_000), noise(2_000)
    copies = {"demo/model.bin": library, "demo/old/model.bin": library, "demo/a.dat": small, "demo/b.dat": small}
    assert check(make_wheel(tmp_path / "a", MODULE | copies)).values("duplicate-file") == ["demo/old/model.bin"]
    dwarfed = make_wheel(tmp_path / "b", MODULE | copies | {"demo/big.bin": bytes(3_000_000)})
    assert check(dwarfed).status("duplicate-file") == "passed"
    apart = make_wheel(tmp_path / "c", {"demo/model.bin": library, "demo-1.0.data/data/share/model.bin": library})
    assert check(apart).status("duplicate-file") == "passed"
    assert check(make_conda(tmp_path, copies)).status("duplicate-file") == "passed"


def test_programs_without_the_execute_bit(tmp_path):
    program = tmp_path / "program"
    tool("ld.lld", "-o", program, compile_object(tmp_path / "start.o", "void _start(void) {}"))
    script = "#!/bin/sh\n"
    files = {"bin/run": script, "bin/ok": script, "bin/demovars.sh": script, "share/run": script}
    files |= {"libexec/helper": program, "lib/libdemo.so": link_library(tmp_path / "libdemo.so")}
    package = make_conda(tmp_path, files, modes={"bin/ok": 0o755})
    assert check(package).values("not-executable") == ["bin/run", "libexec/helper"]


def test_plain_archive_has_no_top_level(tmp_path):
    report = check(make_zip(tmp_path / "demo.zip", {"tests/__init__.py": "", "lib/.DS_Store": ""}))
    assert report.status("stray-top-level") == "not-applicable"
    assert report.failed == {"stray-file"}


def test_example_wheel_has_its_one_fault(tmp_path):
    wheel = subprocess.check_output([ROOT / "scripts/example", "my dist"], text=True).strip()
    assert zipfile.ZipFile(wheel).testzip() is None
    report = check(wheel)
    assert (report.exit, report.failed) == (1, {"stray-top-level"})
    assert report.values("stray-top-level") == ["benchmarks"]
