"""The Binaries rules and the plain binary facts, on packages of real binaries."""

import pytest
from support.packages import make_conda, make_wheel, make_zip
from support.program import check, inspect
from support.toolchain import LINUX, MACOS, WINDOWS, link_library, tool

TAG = "cp312-cp312-manylinux_2_28_x86_64"


@pytest.fixture
def library(tmp_path):
    return lambda **options: link_library(tmp_path / "made/libdemo.so", **options).read_bytes()


def verdict(package, rule):
    report = check(package, "--select", rule)
    outcome = report.outcome(rule)
    return (outcome["severity"] if outcome["status"] == "failed" else outcome["status"], report.values(rule))


@pytest.mark.parametrize(
    ("target", "link", "platform", "expected"),
    [
        (LINUX, "noexecstack", "manylinux_2_28_x86_64", ("passed", [])),
        (LINUX, "execstack", "manylinux_2_28_x86_64", ("error", ["GNU_STACK RWE"])),
        (LINUX, "execstack", "musllinux_1_2_x86_64", ("warning", ["GNU_STACK RWE"])),
        (LINUX, "nognustack", "manylinux_2_28_x86_64", ("error", ["no GNU_STACK"])),
        ("aarch64-linux-gnu", "nognustack", "manylinux_2_28_aarch64", ("passed", [])),
    ],
)
def test_executable_stack(tmp_path, library, target, link, platform, expected):
    files = {"demo/libdemo.so": library(target=target, link=["-z", link])}
    assert verdict(make_wheel(tmp_path, files, tag=f"py3-none-{platform}"), "executable-stack") == expected


@pytest.mark.parametrize(("path", "severity"), [("demo/libdemo.so", "error"), ("demo/tests/cut.so", "warning")])
def test_truncated_binary(tmp_path, library, path, severity):
    wheel = make_wheel(tmp_path, {path: library()[:-9]}, tag=TAG)
    assert verdict(wheel, "malformed-binary") == (severity, ["damaged"])


def test_debug_symbols(tmp_path, library):
    assert verdict(make_wheel(tmp_path, {"demo/a.so": library()}, tag=TAG), "debug-symbols") == ("passed", [])
    wheel = make_wheel(tmp_path, {"demo/a.so": library(flags=["-g"])}, tag=TAG)
    assert verdict(wheel, "debug-symbols") == ("passed", [])
    source = "".join(f"struct type_{n} {{ int field_{n}; }} value_{n};" for n in range(2000))
    wheel = make_wheel(tmp_path, {"demo/a.so": library(source=source, flags=["-g"])}, tag=TAG)
    assert verdict(wheel, "debug-symbols") == ("warning", ["DWARF"])


def test_libstdcxx_copies_and_overloads(tmp_path, library):
    source = """struct Own; namespace std {
                  void __throw_length_error(const char*) {}
                  __attribute__((weak)) void __throw_bad_alloc() {}
                  void to_string(const Own&) {}
                }"""
    wheel = make_wheel(tmp_path, {"demo/libdemo.so": library(source=source, language="c++")}, tag=TAG)
    assert verdict(wheel, "exported-libstdcxx") == ("warning", ["std::__throw_length_error(char const*)"])


def test_conda_placeholder_is_no_absolute_rpath(tmp_path, library):
    files = {"lib/libdemo.so": library(link=["-rpath=/build/env_placehold/lib:/build/work"])}
    paths = {"lib/libdemo.so": {"prefix_placeholder": "/build/env_placehold", "file_mode": "binary"}}
    assert verdict(make_conda(tmp_path, files, paths=paths), "absolute-rpath") == ("warning", ["/build/work"])


def test_binaries_of_another_system(tmp_path, library):
    files = {"demo/libdemo.so": library(target=MACOS)}
    assert verdict(make_wheel(tmp_path, files, tag=TAG), "wrong-architecture") == ("error", ["Mach-O aarch64"])
    bundle = {"linux-x86-64/libdemo.so": library(), "darwin-aarch64/libdemo.dylib": library(target=MACOS)}
    bundle["win32-x86-64/demo.dll"] = library(target=WINDOWS)
    assert verdict(make_zip(tmp_path / "demo-linux-x86_64.jar", bundle), "wrong-architecture") == ("passed", [])


def test_facts_tell_slices_apart(tmp_path):
    source = "namespace demo { int twice(int n) { return 2 * n; } }"
    slices = [link_library(tmp_path / arch, source, f"{arch}-apple-macos11", "c++") for arch in ("x86_64", "arm64")]
    tool("llvm-lipo", "-create", *slices, "-output", "fat")
    exports = [(export["value"], export["raw"], export["machine"]) for export in inspect("fat", "export")]
    assert sorted(exports) == [("demo::twice(int)", "_ZN4demo5twiceEi", machine) for machine in ("aarch64", "x86_64")]
    assert [(name["value"], name.get("machine")) for name in inspect("arm64", "soname")] == [("@rpath/arm64", None)]


def test_rules_reach_hidden_symbols_and_strings(tmp_path, library):
    source = 'namespace llvm { const char* name() { return "built in /home/ci"; } }'
    code = library(source=source, language="c++", flags=["-fvisibility=hidden"])
    rules = {"symbol": "llvm::*", "export": "llvm::*", "string": "*/home/*"}
    text = "".join(f'[rule.no-{fact}]\nfact = "{fact}"\nforbid = ["{glob}"]\n' for fact, glob in rules.items())
    (tmp_path / "wheelgate.toml").write_text(text)
    report = check(make_wheel(tmp_path, {"demo/libdemo.so": code}, tag=TAG), "--select", "no-*")
    assert [report.values(f"no-{fact}") for fact in rules] == [["llvm::name()"], [], ["built in /home/ci"]]
