"""A real crash inside a library costs the package that was being read, and no other."""

import os
import struct
import subprocess
from pathlib import Path

import pytest
from support.gpu import fatbin, library_with
from support.packages import MODULE, make_conda, make_wheel, make_zip
from support.program import BUILD, FIXTURES, check, run
from support.sanitizers import skip_if_sanitized
from support.toolchain import WINDOWS, link_library, tool

# A binary's GPU code is read only if something asks for it.
GPU = ["--output", "html=report.html"]


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    skip_if_sanitized("a crash is the sanitizer's to report")
    library = tmp_path_factory.mktemp("crash") / "crash.so"
    compiler = Path(os.environ["WHEELGATE_BUILD_PREFIX"]) / "bin/x86_64-conda-linux-gnu-gcc"
    tool(compiler, "-shared", "-fPIC", "-w", FIXTURES / "crash.c", "-o", library)
    return lambda sort="access", **more: os.environ | {"LD_PRELOAD": str(library), "FAULT": sort} | more


def gpu_libraries(folder, count):
    """Each has an entry that is flagged as compressed with zstd."""
    entries = (struct.pack("<HHIQI8xI8xQ8xQ", 2, 0x101, 64, 8, 8, 80 + n, 0x8000, 100) + bytes(8) for n in range(count))
    return {
        f"lib/lib{n}.so": library_with(folder / f"lib{n}.so", ".nv_fatbin", fatbin(entry))
        for n, entry in enumerate(entries)
    }


@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize("sort", ["access", "abort", "overflow"])
def test_a_crash_in_a_binarys_reader_costs_that_package(tmp_path, faulty, sort, jobs):
    stack = link_library(tmp_path / "libstack.so", link=["-z", "execstack"])
    others = [make_zip(tmp_path / f"other{n}.zip", {"libstack.so": stack, "pad": os.urandom(n**6)}) for n in range(9)]
    report = check(make_zip(tmp_path / "libs.zip", gpu_libraries(tmp_path, 2)), *others, "-j", jobs, env=faulty(sort))
    assert (report.exit, report.json["verdict"]) == (2, "incomplete")
    assert [finding["file"] for finding in report.findings("executable-stack")] == ["libstack.so"] * 9
    (error,) = report.json["errors"]
    how = "Aborted" if sort == "abort" else "Segmentation fault"
    assert (error["input"], error["message"]) == ("libs.zip", f"it makes wheelgate's worker process crash ({how})")


def test_a_crash_in_a_demangler_costs_that_package(tmp_path, faulty):
    source = "__declspec(dllexport) int leak(int) { return 0; }"
    files = {
        "a.dll": link_library(tmp_path / "a.dll", source, WINDOWS, "c++"),
        "b.dll": link_library(tmp_path / "b.dll", 'extern "C" ' + source, WINDOWS, "c++"),
    }
    (tmp_path / "wheelgate.toml").write_text('[rule.leak]\nfact = "export"\nforbid = ["leak*"]\n')
    report = check(*files.values(), env=faulty(FAULT_IN_DEMANGLER="1"))
    assert report.exit == 2
    assert [finding["file"] for finding in report.findings("leak")] == ["b.dll"]
    assert [error["input"] for error in report.json["errors"]] == ["a.dll"]


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_crash_in_a_stream_costs_that_package(tmp_path, faulty, jobs):
    packages = [make_conda(tmp_path, MODULE), make_wheel(tmp_path, MODULE | {"tests/a.py": ""}, name="other")]
    report = check(*packages, "--jobs", jobs, env=faulty())
    assert report.exit == 2
    assert [error["input"] for error in report.json["errors"]] == [packages[0].name]
    assert "tests" in report.values("stray-top-level")


def test_rules_from_a_pipe_outlast_a_crash(tmp_path, faulty):
    archives = make_zip(tmp_path / "libs.zip", gpu_libraries(tmp_path, 1)), make_zip(tmp_path / "b.zip", {"odd": ""})
    report = check(*archives, "--config=/dev/stdin", input="rule.mine = {fact = 'path', forbid = 'odd'}", env=faulty())
    assert (report.exit, report.values("mine")) == (2, ["odd"])


def test_a_crash_is_never_a_pass(tmp_path, faulty):
    archive = make_zip(tmp_path / "libs.zip", gpu_libraries(tmp_path, 1))
    assert check(archive, "--select", "unsafe-path", *GPU).exit == 0
    report = check(archive, "--select", "unsafe-path", *GPU, env=faulty())
    assert (report.exit, report.json["verdict"]) == (2, "incomplete")


@pytest.mark.parametrize("jobs", [1, 4])
def test_each_of_many_crashing_packages_is_named(tmp_path, faulty, jobs):
    libraries = list(gpu_libraries(tmp_path, 17).values())
    report = check(*libraries, make_wheel(tmp_path, MODULE | {"tests/a.py": ""}), "--jobs", jobs, env=faulty())
    assert sorted(error["input"] for error in report.json["errors"]) == sorted(path.name for path in libraries)
    assert (report.exit, report.values("stray-top-level")) == (2, ["tests"])


@pytest.mark.parametrize("words", [["inspect"], ["init"], ["check", "demo-1.0-py3-none-any.whl", "--with"]])
def test_a_crash_in_a_package_that_the_command_needs_ends_it(tmp_path, faulty, words):
    make_wheel(tmp_path)
    package = make_conda(tmp_path, MODULE)
    done = run(*words, package, env=faulty())
    assert (done.returncode, done.stdout) == (2, "")
    assert f"{package.name}: it makes wheelgate's worker process crash" in done.stderr


def test_the_worker_ends_with_the_program(tmp_path, faulty):
    """Standard output stays open for as long as either process lives."""
    command = [BUILD / "wheelgate", "check", make_conda(tmp_path, MODULE)]
    with subprocess.Popen(command, env=faulty("hang"), stdout=subprocess.PIPE, text=True) as program:
        assert program.stdout.readline() == "hanging\n"
        program.kill()
        assert program.communicate(timeout=20)[0] == ""
