"""Holds the CUDA facts to nvcc, cuobjdump and an sm_90 GPU, wherever those are present."""

import functools
import os
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from support.program import FIXTURES, inspect
from support.toolchain import tool


def nvcc_is_recent():
    return shutil.which("nvcc") and "sm_103" in tool("nvcc", "--list-gpu-code")


def has_sm_90():
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    return shutil.which("nvidia-smi") and subprocess.run(query, capture_output=True).stdout.startswith(b"9.0")


pytestmark = pytest.mark.skipif(not nvcc_is_recent(), reason="needs the nvcc of CUDA 12.9 or later")

# The code in each container of a library, and what that makes of it on sm_90.
LIBRARIES = {
    "sm_90a": "native",
    "sm_80 sm_89": "none",
    "compute_80": "jit",
    "compute_90a": "jit",
    "compute_100 sm_100f sm_120a": "none",
    "sm_80 sm_90 compute_90": "native",
    "sm_80 sm_90 compute_90 | sm_80 sm_89": "partial",
    "sm_90a | compute_80": "jit",
    "rdc sm_80": "none",
    "rdc sm_80 compute_80": "jit",
    "rdc sm_90": "native",
}


def gencode(container):
    codes = [word for word in container.split() if word != "rdc"]
    flags = [f"-gencode=arch={code.replace('sm_', 'compute_')},code={code}" for code in codes]
    return [*flags, "-Xcompiler=-fPIC", *(["-rdc=true"] if "rdc" in container else [])]


def entry(container):
    return "run_" + "_".join(container.split())


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cuda")

    @functools.cache
    def compiled(container):
        output = folder / f"{entry(container)}.o"
        tool("nvcc", *gencode(container), f"-DENTRY={entry(container)}", "-c", FIXTURES / "gpu/kernel.cu", "-o", output)
        return output

    @functools.cache
    def linked(library):
        output = folder / f"lib{entry(library.replace('|', 'and'))}.so"
        # With no architecture, this adds an empty container for the default one.
        flags = gencode(library) if "rdc" in library else []
        tool("nvcc", "-shared", *flags, *map(compiled, library.split(" | ")), "-o", output)
        return output

    return linked


@pytest.mark.skipif(not shutil.which("cuobjdump"), reason="needs cuobjdump")
@pytest.mark.parametrize("library", [library for library in LIBRARIES if "rdc" not in library])
def test_architectures_are_those_of_cuobjdump(build, library):
    dump = tool("cuobjdump", build(library))
    listed = Counter(re.findall(r"Fatbin (elf|ptx) code:\n=+\narch = (\w+)", dump))
    found = inspect(build(library), "gpu-arch")
    assert {(one["kind"].replace("sass", "elf"), one["value"]): int(one["containers"]) for one in found} == listed


@pytest.mark.parametrize("library", LIBRARIES)
def test_coverage(build, library):
    (found,) = inspect(build(library), "gpu-coverage", "--target", "sm_90")
    assert found["support"] == LIBRARIES[library]


@pytest.mark.skipif(not has_sm_90(), reason="needs an sm_90 GPU")
@pytest.mark.parametrize("library", LIBRARIES)
def test_coverage_is_what_the_driver_does(build, library):
    def runs(container, **environment):
        launch = f"import ctypes; print(ctypes.CDLL({str(build(library))!r}).{entry(container)}())"
        error = int(tool(sys.executable, "-c", launch, env=os.environ | environment | {"CUDA_CACHE_DISABLE": "1"}))
        no_image, no_jit = 209, 223
        assert error in (0, no_image, no_jit)
        return error == 0

    containers = library.split(" | ")
    with_jit = [runs(container) for container in containers]
    if all(with_jit):
        seen = "native" if all(runs(container, CUDA_DISABLE_PTX_JIT="1") for container in containers) else "jit"
    else:
        seen = "partial" if any(with_jit) else "none"
    assert seen == LIBRARIES[library]
