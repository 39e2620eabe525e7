"""The number of threads changes no report, and a lack of disk is no verdict."""

import random
import resource

import pytest
from support.packages import MODULE, make_conda, make_wheel
from support.program import inspect, run
from support.toolchain import link_library

TAG = "cp312-cp312-manylinux_2_28_x86_64"


@pytest.fixture
def files(tmp_path):
    """A library too large to be held in memory, and many faults for the threads to find in any order."""
    source = "char table[9000000] = {1}; int absent(void); int answer(void) { return absent(); }"
    large = link_library(tmp_path / "build/libbig.so", source, link=["-rpath", "/opt/build"])
    small = link_library(tmp_path / "build/libsmall.so", link=["-z", "execstack"])
    many = {f"demo/part{n}/libsmall.so": small for n in range(20)} | {f"tests/t{n}.py": f"n = {n}" for n in range(50)}
    return MODULE | many | {"demo/libbig.so": large}


@pytest.mark.parametrize("format", ["text", "json", "sarif", "junit", "github", "markdown", "html"])
def test_reports_are_the_same_for_any_jobs(tmp_path, files, format):
    make_wheel(tmp_path / "dist", files, tag=TAG)
    make_conda(tmp_path / "dist", files)
    for n in range(3):
        make_wheel(tmp_path / "dist", MODULE | {"tests/a.py": ""}, tag=f"py3{n}-none-any")
    first, *others = (run("check", "dist", "--all", "--format", format, "--jobs", jobs) for jobs in (1, 2, 16))
    assert first.returncode == 1 and "executable-stack" in first.stdout
    assert [(other.returncode, other.stdout) for other in others] == [(1, first.stdout)] * 2


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_full_scratch_disk_is_an_incomplete_audit(tmp_path, files, jobs):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    for package in make_wheel(tmp_path, files, tag=TAG), make_conda(tmp_path, files):
        done = run("check", package, "--jobs", jobs, preexec_fn=small_disk)
        assert done.returncode == 2
        assert "cannot write a scratch file" in done.stdout and "set TMPDIR" in " ".join(done.stdout.split())


@pytest.mark.parametrize("jobs", [1, 4])
def test_strings_are_found_whole_however_the_search_is_divided(tmp_path, jobs):
    generator = random.Random(7)
    lengths = [generator.choice([1, 10, 5000, 300_000]) for _ in range(200)] + [2_000_000, 3]
    strings = [f"mark{n}{'-' * length}" for n, length in enumerate(lengths)]
    (tmp_path / "data").write_text("\0".join(strings))
    library = link_library(tmp_path / "libdemo.so", r'__asm__(".section .rodata\n.incbin \"data\"");')
    found = [value["value"] for value in inspect(library, "string", "--jobs", jobs)]
    assert sorted(text for text in found if text.startswith(("mark", "-"))) == sorted(strings)
