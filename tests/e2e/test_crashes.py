"""A real crash inside a library costs the member, or else the package, that was being read."""

import os
import struct
from pathlib import Path

import pytest
from support.gpu import fatbin, library_with
from support.packages import MODULE, make_conda, make_wheel, make_zip
from support.program import FIXTURES, check, run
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
def test_a_crash_in_a_binarys_reader_costs_that_member(tmp_path, faulty, sort, jobs):
    files = gpu_libraries(tmp_path, 2) | {
        "lib/libstack.so": link_library(tmp_path / "libstack.so", link=["-z", "execstack"])
    }
    report = check(make_zip(tmp_path / "libs.zip", files), "--jobs", jobs, env=faulty(sort))
    assert (report.exit, report.json["verdict"]) == (2, "incomplete")
    assert [finding["file"] for finding in report.findings("executable-stack")] == ["lib/libstack.so"]
    assert "lib/lib0.so" in report.outcome("malformed-binary")["reason"]
    assert "crash" in report.outcome("malformed-binary")["reason"]


def test_a_crash_in_a_demangler_costs_that_member(tmp_path, faulty):
    source = "__declspec(dllexport) int leak(int) { return 0; }"
    files = {
        "a.dll": link_library(tmp_path / "a.dll", source, WINDOWS, "c++"),
        "b.dll": link_library(tmp_path / "b.dll", 'extern "C" ' + source, WINDOWS, "c++"),
    }
    (tmp_path / "wheelgate.toml").write_text('[rule.leak]\nfact = "export"\nforbid = ["leak*"]\n')
    report = check(make_zip(tmp_path / "libs.zip", files), env=faulty(FAULT_IN_DEMANGLER="1"))
    assert report.exit == 2
    assert [finding["file"] for finding in report.findings("leak")] == ["b.dll"]
    assert "a.dll" in report.outcome("leak")["reason"]


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_crash_in_a_stream_costs_that_package(tmp_path, faulty, jobs):
    packages = [make_conda(tmp_path, MODULE), make_wheel(tmp_path, MODULE | {"tests/a.py": ""}, name="other")]
    report = check(*packages, "--jobs", jobs, env=faulty())
    assert report.exit == 2
    assert [error["input"] for error in report.json["errors"]] == [packages[0].name]
    assert "tests" in report.values("stray-top-level")


def test_rules_from_a_pipe_outlast_a_crash(tmp_path, faulty):
    archive = make_zip(tmp_path / "libs.zip", gpu_libraries(tmp_path, 1) | {"odd": ""})
    report = check(archive, "--config=/dev/stdin", input="rule.mine = {fact = 'path', forbid = 'odd'}", env=faulty())
    assert (report.exit, report.values("mine")) == (2, ["odd"])


def test_a_crash_is_never_a_pass(tmp_path, faulty):
    archive = make_zip(tmp_path / "libs.zip", gpu_libraries(tmp_path, 1))
    assert check(archive, "--select", "unsafe-path", *GPU).exit == 0
    report = check(archive, "--select", "unsafe-path", *GPU, env=faulty())
    assert (report.exit, report.json["verdict"]) == (2, "incomplete")


def test_endless_crashes_end_the_audit(tmp_path, faulty):
    done = run(
        "check", make_zip(tmp_path / "libs.zip", gpu_libraries(tmp_path, 17)), "--output=json=a.json", env=faulty()
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert "crashed" in done.stderr and not (tmp_path / "a.json").exists()
