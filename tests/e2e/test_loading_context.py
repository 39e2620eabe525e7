"""What the rest of a package, and the packages given with --with, change about a library that is not found."""

import pytest
from support.packages import make_conda, make_wheel
from support.program import check
from support.toolchain import WINDOWS, link_library, tool

TAG = "cp312-cp312-manylinux_2_28_x86_64"
WINDOWS_TAG = "cp312-cp312-win_amd64"
MODULE = "demo/_core.cpython-312-x86_64-linux-gnu.so"
CALLER = "int answer(void); int PyInit__core(void) { return answer(); }"
EXPORTED = "__declspec(dllexport) int answer(void) { return 1; }"
RULE = "unresolved-library"


def library(folder, name):
    return link_library(folder / name, link=[f"-soname={name}"])


def needing(folder, name, rpath="$ORIGIN"):
    return link_library(folder / "needing.so", CALLER, link=[library(folder, name), f"-rpath={rpath}"])


def severity(*words):
    return next(iter(check(*words).severities(RULE).values()), None)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import importlib\nimportlib.import_module('demo._core')", "error"),
        ("import importlib\ndef later():\n    importlib.import_module('demo._core')", "warning"),
        ("try:\n    from ._core import f\nexcept ImportError:\n    f = None\n__all__ = ['f']", "warning"),
        ("try:\n    from ._core import f\nexcept ImportError:\n    print('oh')\n__all__ = ['f']", "error"),
        ("try:\n    from . import _core\nexcept ImportError:\n    pass\nfrom . import user", "error"),
    ],
)
def test_a_failure_that_stops_import_is_an_error(code, expected, tmp_path):
    files = {
        MODULE: needing(tmp_path, "libgone.so"),
        "demo/__init__.py": code + "\n",
        "demo/user.py": "from . import _core\n",
    }
    assert severity(make_wheel(tmp_path, files, tag=TAG)) == expected


def test_the_only_library_of_a_wheel_must_load(tmp_path):
    opened = link_library(tmp_path / "libown.so", "int gone(void); int f(void) { return gone(); }")
    files = {
        "demo/__init__.py": "",
        "demo/ffi.py": "import ctypes\nctypes.CDLL('libown.so')\n",
        "demo/libown.so": opened,
    }
    assert check(make_wheel(tmp_path, files, tag=TAG)).outcome("unresolved-symbol")["severity"] == "error"
    files["demo/ffi.py"] = "import ctypes\ntry:\n    ctypes.CDLL('libown.so')\nexcept OSError:\n    pass\n"
    assert check(make_wheel(tmp_path, files, tag=TAG)).outcome("unresolved-symbol")["severity"] == "warning"


@pytest.mark.parametrize(
    ("name", "expected"), [("libacme.so.1", "error"), ("libEGL.so.1", "warning"), ("libz.so.1", None)]
)
def test_an_unrelated_package_changes_no_verdict(name, expected, tmp_path):
    wheel = make_wheel(tmp_path, {MODULE: needing(tmp_path, name, "$ORIGIN/../other")}, tag=TAG)
    assert severity(wheel) == expected
    for folder in ("other", "elsewhere"):
        other = make_wheel(tmp_path / folder, {f"{folder}/{name}": tmp_path / name}, name="other", tag=TAG)
        assert severity(wheel, "--with", other) == expected


def test_users_do_not_have_a_folder_of_bare_libraries(tmp_path):
    wheel = make_wheel(tmp_path, {MODULE: needing(tmp_path, "libacme.so.1")}, tag=TAG)
    (finding,) = check(wheel, "--with", library(tmp_path / "libs", "libacme.so.1").parent).findings(RULE)
    assert (finding["severity"], finding["detail"]) == (
        "error",
        "is only in libs, which users of the package do not get",
    )


def test_a_damaged_test_file_is_not_the_library(tmp_path):
    module = needing(tmp_path, "libacme.so.1")
    files = {MODULE: module, "demo/tests/data/libacme.so.1": module.read_bytes()[:100]}
    assert severity(make_wheel(tmp_path, files, tag=TAG)) == "error"


def test_a_program_that_a_launcher_starts(tmp_path):
    program = tmp_path / "tool"
    needing(tmp_path, "libacme.so.1")
    tool("ld.lld", "-pie", "-e", "PyInit__core", "-o", program, tmp_path / "needing.so.o", tmp_path / "libacme.so.1")
    files = {"demo/bin/tool": program, "demo/lib/libacme.so.1": tmp_path / "libacme.so.1"}
    assert severity(make_wheel(tmp_path, files, tag=TAG)) == "warning"


def test_modules_for_other_pythons_are_one_finding(tmp_path):
    files = {}
    for version in ("310", "311", "312"):
        python = link_library(tmp_path / f"python{version}.dll", EXPORTED, WINDOWS).with_suffix(".lib")
        for name in ("one", "two"):
            path = f"demo/{name}.cp{version}-win_amd64.pyd"
            files[path] = link_library(
                tmp_path / path, CALLER.replace("_core", name), WINDOWS, link=[python, f"/export:PyInit_{name}"]
            )
    report = check(make_wheel(tmp_path, files, tag=WINDOWS_TAG))
    assert (report.exit, report.failed) == (0, {"extension-suffix-mismatch"})
    assert "4 modules" in report.findings("extension-suffix-mismatch")[0]["detail"]


def test_a_plug_in_of_another_library_is_no_module(tmp_path):
    path = "demo/plugin/libh5x.cpython-312-x86_64-linux-gnu.so"
    files = {"demo/__init__.py": "A = 1\n", path: library(tmp_path, "libh5x.so")}
    assert check(make_wheel(tmp_path, files, tag=TAG)).status("missing-module-init") == "passed"


def test_a_conda_library_that_is_opened_by_name_is_optional_and_a_use(tmp_path):
    opener = link_library(tmp_path / "libfront.so", 'const char* names[] = {"libback.so", "libsdl3.so.0"};')
    files = {"lib/libfront.so": opener, "lib/libback.so": needing(tmp_path, "libmpi.so.12")}
    sdl3 = make_conda(tmp_path, {"lib/libsdl3.so.0": library(tmp_path, "libsdl3.so.0")}, name="sdl3")
    report = check(make_conda(tmp_path, files, depends=["sdl3"]), "--with", sdl3)
    assert (report.outcome(RULE)["severity"], report.status("unused-dependency")) == ("warning", "passed")


def test_a_forwarder_is_a_use(tmp_path):
    front = link_library(tmp_path / "libblas.dll", "", WINDOWS, link=["/export:answer=mkl_rt.2.dll.answer"])
    back = link_library(tmp_path / "mkl_rt.2.dll", EXPORTED, WINDOWS)
    mkl = make_conda(tmp_path, {"Library/bin/mkl_rt.2.dll": back}, name="mkl", subdir="win-64")
    package = make_conda(tmp_path, {"Library/bin/libblas.dll": front}, depends=["mkl"], subdir="win-64")
    assert check(package, "--with", mkl).status("unused-dependency") == "passed"


def test_arm64ec_does_not_run_on_x86_64(tmp_path):
    config = """
    extern char __chpe_metadata[]; char __chpe_metadata[128];
    const struct { unsigned long long size, before[24]; void* chpe; } _load_config_used = {208, {0}, __chpe_metadata};
    """
    module = link_library(tmp_path / "_core.pyd", config + EXPORTED.replace("answer", "PyInit__core"), WINDOWS)
    assert check(make_wheel(tmp_path, {"demo/_core.pyd": module}, tag=WINDOWS_TAG)).values("unloadable-binary") == [
        "arm64ec"
    ]


def test_soft_float_code_that_names_no_libc(tmp_path):
    soft = link_library(tmp_path / "libsoft.so", target="armv7-linux-gnueabi")
    wheel = make_wheel(tmp_path, {"demo/libsoft.so": soft}, tag="py3-none-manylinux_2_31_armv7l")
    assert check(wheel).values("wrong-libc") == ["soft-float"]


def test_an_empty_placeholder_hides_no_absolute_rpath(tmp_path):
    paths = {"lib/liba.so": {"prefix_placeholder": "", "file_mode": "binary"}}
    package = make_conda(tmp_path, {"lib/liba.so": needing(tmp_path, "libm.so.6", "/build/lib")}, paths=paths)
    assert check(package).values("absolute-rpath") == ["/build/lib"]
