"""Wheels for Android, iOS and Pyodide, with modules from clang and lld."""

import pytest
from support.packages import make_wheel
from support.program import check, inspect
from support.toolchain import WASM, compile_object, link_library, tool

CALLS_PYTHON = "int PyLong_FromLong(int); int PyInit__core(void) { return PyLong_FromLong(1); }"
CALLS_ANSWER = "int answer(void); int PyInit__core(void) { return answer(); }"
INIT = {"demo/__init__.py": "from . import _core\n"}


def errors(folder, files, tag):
    """Each value of an error, by rule. No rule may be skipped."""
    report = check(make_wheel(folder, INIT | files, tag=tag, requires_python=">=3.12"))
    assert not [outcome["rule"] for outcome in report.json["outcomes"] if outcome["status"] == "skipped"]
    found = {rule: [f["value"] for f in report.findings(rule) if f["severity"] == "error"] for rule in report.failed}
    return {rule: values for rule, values in found.items() if values}


def android(folder, name, source="", *link, flags=()):
    words = [f"-soname={name}", "-z", "max-page-size=16384", *link]
    return link_library(folder / name, source, "aarch64-linux-android24", flags=flags, link=words)


def android_errors(folder, module, level=24, files=()):
    members = {"demo/_core.cpython-313-aarch64-linux-android.so": module, **dict(files)}
    return errors(folder, members, f"cp313-cp313-android_{level}_arm64_v8a")


@pytest.mark.parametrize(
    ("source", "link", "code", "last_refused"),
    [
        ("", ["--hash-style=gnu"], "gnu-hash", 22),
        ("static int a; int* p = &a;", ["--pack-dyn-relocs=android"], "android-relocations", 22),
        ("static int a; int* p = &a;", ["--pack-dyn-relocs=relr"], "relr", 29),
        ("__thread int own; int get(void) { return own; }", [], "elf-tls", 28),
    ],
)
def test_android_features_by_level(source, link, code, last_refused, tmp_path):
    python = android(tmp_path, "libpython3.13.so")
    module = android(tmp_path, "m.so", CALLS_PYTHON + source, python, *link, flags=["-fno-emulated-tls"])
    assert android_errors(tmp_path, module, last_refused) == {"unloadable-binary": [code]}
    assert android_errors(tmp_path, module, last_refused + 1) == {}


def test_android_libraries_and_symbols_by_level(tmp_path):
    (tmp_path / "versions").write_text("LIBC_P { getrandom; };")
    libc = android(tmp_path, "libc.so", "int getrandom(void) { return 0; }", f"--version-script={tmp_path}/versions")
    libraries = [android(tmp_path, name) for name in ("libpython3.13.so", "libaaudio.so", "libssl_python.so")]
    module = android(tmp_path, "m.so", CALLS_PYTHON + "int getrandom(void); void* use = getrandom;", libc, *libraries)
    assert android_errors(tmp_path, module) == {
        "unresolved-library": ["libaaudio.so"],
        "unloadable-binary": ["getrandom"],
    }
    assert android_errors(tmp_path, module, 28) == {}


@pytest.mark.parametrize(
    ("python", "source", "link", "code"),
    [
        (None, "", [], "python-library"),
        ("libpython3.12.so", "", [], "python-library"),
        ("libpython3.13.so", '__asm__(".text; here: .quad here");', ["-z", "notext"], "text-relocations"),
        ("libpython3.13.so", '__asm__(".section .both, \\"awx\\"; nop");', [], "writable-code"),
    ],
)
def test_android_refuses_at_any_level(python, source, link, code, tmp_path):
    module = android(tmp_path, "m.so", CALLS_PYTHON + source, *link, *([android(tmp_path, python)] if python else []))
    assert android_errors(tmp_path, module, 35) == {"unloadable-binary": [code]}


@pytest.mark.parametrize(
    ("tags", "level", "is_found"), [("enable", 24, True), ("enable", 23, False), ("disable", 24, False)]
)
def test_android_reads_only_a_runpath(tags, level, is_found, tmp_path):
    library = android(tmp_path, "libf.so", "int answer(void) { return 1; }")
    module = android(tmp_path, "m.so", CALLS_ANSWER, library, f"--{tags}-new-dtags", "-rpath=$ORIGIN")
    expected = {} if is_found else {"unresolved-library": ["libf.so"]}
    assert android_errors(tmp_path, module, level, {"demo/libf.so": library}) == expected


@pytest.mark.parametrize(
    ("platform", "kind", "links_python", "code"),
    [
        ("ios", "-dylib", True, None),
        ("ios-simulator", "-dylib", True, "platform"),
        ("ios", "-bundle", True, "bundle"),
        ("ios", "-dylib", False, "python-library"),
    ],
)
def test_ios(platform, kind, links_python, code, tmp_path):
    def link(name, source, *words):
        target = "arm64-apple-ios13" + platform.removeprefix("ios")
        machine = ["-arch", "arm64", "-platform_version", platform, "13.0", "17.5", "-undefined", "dynamic_lookup"]
        tool("ld64.lld", *machine, "-o", tmp_path / name, compile_object(tmp_path / "a.o", source, target), *words)
        return tmp_path / name

    python = link(
        "Python",
        "int PyLong_FromLong(int a) { return a; }",
        "-dylib",
        "-install_name",
        "@rpath/Python.framework/Python",
    )
    module = link("m", CALLS_PYTHON, kind, *[python] * links_python)
    found = errors(tmp_path, {"demo/_core.cpython-313-iphoneos.so": module}, "cp313-cp313-ios_13_0_arm64_iphoneos")
    assert found == ({"unloadable-binary": [code]} if code else {})


def side_module(path, source=CALLS_PYTHON, link=(), flags=(), language="c"):
    return link_library(path, source, WASM, language, flags=["-fvisibility=default", *flags], link=link)


def pyodide_errors(folder, module, year=2025, files=()):
    python = f"3{year - 2012}"
    members = {f"demo/_core.cpython-{python}-wasm32-emscripten.so": module, **dict(files)}
    return errors(folder, members, f"cp{python}-cp{python}-pyemscripten_{year}_0_wasm32")


def test_a_side_module_is_read_as_llvm_reads_it(tmp_path):
    library = side_module(tmp_path / "libf.so", "int answer(void) { return 1; }")
    source = (
        CALLS_ANSWER
        + "extern int data; __attribute__((weak)) int maybe(void); int use(void) { return maybe ? maybe() : data; }"
    )
    module = side_module(tmp_path / "m.so", source, [library, "-rpath", "$ORIGIN"])
    listed = [line.split()[-2:] for line in tool("llvm-nm", module).splitlines()]
    exported = {value["value"] for value in inspect(module, "export")}
    assert {"PyInit__core", "use"} <= exported <= {name for kind, name in listed if kind in "TD"}
    assert {v["value"]: v["binding"] for v in inspect(module, "import")} == {
        "answer": "strong",
        "data": "strong",
        "maybe": "weak",
    }
    assert [value["value"] for fact in ("library", "rpath") for value in inspect(module, fact)] == [
        "libf.so",
        "$ORIGIN",
    ]


def test_pyodide_needs_a_side_module_for_its_python(tmp_path):
    assert pyodide_errors(tmp_path, side_module(tmp_path / "m.so")) == {}
    tool("wasm-ld", "--no-entry", "--export-all", "--allow-undefined", "-o", "main.wasm", "m.so.o")
    assert pyodide_errors(tmp_path, tmp_path / "main.wasm") == {"malformed-binary": ["not a library"]}
    tool("llvm-ar", "rc", "m.a", "m.so.o")
    assert pyodide_errors(tmp_path, tmp_path / "m.a") == {"malformed-binary": ["not a binary"]}
    old = side_module(tmp_path / "old.so", CALLS_PYTHON.replace("PyLong_FromLong", "PyUnicode_AsUnicode"))
    assert pyodide_errors(tmp_path, old) == {"unresolved-symbol": ["PyUnicode_AsUnicode"]}


def test_a_damaged_side_module(tmp_path):
    sound = side_module(tmp_path / "m.so").read_bytes()
    for damaged in sound[:-3], sound[:8] + b"\xff" * 99:
        wheel = make_wheel(tmp_path, {"demo/_core.so": damaged}, tag="cp313-cp313-pyodide_2025_0_wasm32")
        assert check(wheel).values("malformed-binary") == ["damaged"]


def test_pyodide_has_no_threads(tmp_path):
    module = side_module(tmp_path / "m.so", link=["--shared-memory"], flags=["-matomics", "-mbulk-memory"])
    assert pyodide_errors(tmp_path, module) == {"unloadable-binary": ["threads"]}


@pytest.mark.parametrize(
    ("flags", "year"), [(["-fwasm-exceptions"], 2025), (["-mllvm", "-enable-emscripten-cxx-exceptions"], 2024)]
)
def test_each_abi_has_one_kind_of_exceptions(flags, year, tmp_path):
    source = 'extern "C" { int run(); int PyInit__core() { try { return run(); } catch (int) { return 0; } } }'
    module = side_module(tmp_path / "m.so", source, flags=flags, language="c++")
    assert pyodide_errors(tmp_path, module, year) == {}
    assert pyodide_errors(tmp_path, module, 2024 + 2025 - year) == {"unloadable-binary": ["exceptions"]}


@pytest.mark.parametrize(
    ("year", "has_rpath", "is_found"), [(2024, False, True), (2025, False, False), (2025, True, True)]
)
def test_pyodide_finds_bundled_libraries(year, has_rpath, is_found, tmp_path):
    library = side_module(tmp_path / "libf.so", "int answer(void) { return 1; }")
    module = side_module(tmp_path / "m.so", CALLS_ANSWER, [library, *["-rpath", "$ORIGIN/../demo.libs"] * has_rpath])
    expected = {} if is_found else {"unresolved-library": ["libf.so"]}
    assert pyodide_errors(tmp_path, module, year, {"demo.libs/libf.so": library}) == expected


def test_a_side_module_elsewhere_is_a_file_for_a_browser(tmp_path):
    report = check(
        make_wheel(tmp_path, {"demo/__init__.py": "A = 1\n", "demo/static/m.wasm": side_module(tmp_path / "m.so")})
    )
    assert report.failed == set()
