"""Extension modules built against the running Python's headers, and judged beside what that Python makes of them."""

import subprocess
import sys
import sysconfig

import pytest
from support.packages import make_wheel
from support.program import check
from support.toolchain import MACOS, WINDOWS, link_library, tool

PYTHON = "cp{}{}".format(*sys.version_info)
PLATFORM = f"manylinux_2_28_{sysconfig.get_platform().partition('-')[2]}"
SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")
MODULE = """
#include <Python.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "core"};
%s(void) { %s; return PyModule_Create(&definition); }
"""


def build(path, entry="PyMODINIT_FUNC PyInit_core", body="", language="c", flags=()):
    path.parent.mkdir(parents=True, exist_ok=True)
    options = ["-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld", "-fno-stack-protector", *flags]
    headers = f"-I{sysconfig.get_path('include')}"
    tool("clang", *options, headers, "-x", language, "-", "-o", path, input=MODULE % (entry, body))
    return path


def python_imports(library):
    done = subprocess.run([sys.executable, "-c", "import core"], cwd=library.parent, capture_output=True)
    return done.returncode == 0


def audit(library, tag=f"{PYTHON}-{PYTHON}-{PLATFORM}"):
    return check(make_wheel(library.parent / "dist", {f"demo/{library.name}": library}, tag=tag))


def test_suffixes_agree_with_python(tmp_path):
    code = build(tmp_path / "built.so").read_bytes()
    wrong = [SUFFIX.replace(PYTHON[2:], "39"), SUFFIX.replace("gnu", "musl"), SUFFIX.replace("-linux", "x-linux")]
    for number, suffix in enumerate([SUFFIX, ".abi3.so", ".so", ".abi3t.so", ".pyd", *wrong]):
        library = tmp_path / str(number) / f"core{suffix}"
        library.parent.mkdir()
        library.write_bytes(code)
        assert audit(library).values("extension-suffix-mismatch") == ([] if python_imports(library) else [suffix])


@pytest.mark.parametrize(
    ("entry", "language", "flags", "detail"),
    [
        ("PyMODINIT_FUNC PyInit_core", "c", ["-fvisibility=hidden"], None),
        ("PyMODINIT_FUNC PyInit_old", "c", [], "the file exports PyInit_old"),
        ("PyObject* PyInit_core", "c", ["-fvisibility=hidden"], "does not export this function"),
        ("PyObject* PyInit_core", "c++", [], "a mangled C++ name"),
    ],
)
def test_entry_points_agree_with_python(tmp_path, entry, language, flags, detail):
    library = build(tmp_path / f"core{SUFFIX}", entry, language=language, flags=flags)
    findings = audit(library).findings("missing-module-init")
    assert python_imports(library) == (detail is None)
    assert [detail in finding["detail"] for finding in findings] == ([True] if detail else [])


@pytest.mark.parametrize(("python", "violations"), [("cp311", ["PyObject_VectorcallMethod"]), ("cp312", [])])
def test_newer_headers_let_a_later_symbol_in(tmp_path, python, violations):
    body = "PyObject_VectorcallMethod(0, 0, 0, 0); Py_XDECREF(PyLong_FromLong(1))"
    library = build(tmp_path / "core.abi3.so", body=body, flags=["-DPy_LIMITED_API=0x030c0000", "-O0"])
    assert audit(library, f"{python}-abi3-{PLATFORM}").values("abi3-violation") == violations


CALLER = """
void PyCode_NewEmpty(void), PyLong_FromLong(void);
void PyInit_core(void) { PyCode_NewEmpty(); PyLong_FromLong(); }
"""


def test_abi3_on_macos(tmp_path):
    library = link_library(tmp_path / "core.abi3.so", CALLER, MACOS, link=["-undefined", "dynamic_lookup"])
    assert audit(library, "cp39-abi3-macosx_11_0_arm64").values("abi3-violation") == ["PyCode_NewEmpty"]


@pytest.mark.parametrize(
    ("dll", "violations"),
    [("python3", ["PyCode_NewEmpty"]), ("python39", ["PyCode_NewEmpty", "python39.dll"]), ("pyside6", [])],
)
def test_abi3_on_windows(tmp_path, dll, violations):
    exports = "__declspec(dllexport) void PyCode_NewEmpty(void) {} __declspec(dllexport) void PyLong_FromLong(void) {}"
    provider = link_library(tmp_path / f"{dll}.dll", exports, WINDOWS).with_suffix(".lib")
    library = link_library(tmp_path / "core.pyd", CALLER, WINDOWS, link=[provider, "/export:PyInit_core"])
    assert audit(library, "cp39-abi3-win_amd64").values("abi3-violation") == violations


def test_numpy_1_build(tmp_path):
    body = 'PyObject_GetAttrString(PyImport_ImportModule("numpy.core._multiarray_umath"), "_ARRAY_API")'
    files = {f"demo/core{SUFFIX}": build(tmp_path / f"core{SUFFIX}", body=body)}
    for requirement, found in ("numpy>=1.26", ["numpy-1-build"]), ("numpy~=1.26", []), ("numpy<2.0.0", []):
        package = make_wheel(tmp_path, files, tag=f"{PYTHON}-{PYTHON}-{PLATFORM}", requires=[requirement])
        assert check(package).values("numpy-abi-mismatch") == found
