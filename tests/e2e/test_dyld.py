"""dyld's checks of a header, its fallback and its order, on files from ld64.lld. The verdicts are from its source."""

import struct

import pytest
from support.packages import make_wheel
from support.program import check
from support.toolchain import compile_object, link_library, tool

TARGET = "x86_64-apple-macos11"
TAG = "cp312-cp312-macosx_11_0_x86_64"
MODULE = "demo/_core.cpython-312-darwin.so"
INIT = "int PyInit__core(void) { return 0; }"


def stub(folder, name="/usr/lib/libSystem.B.dylib"):
    path = folder / f"{name.rpartition('/')[2]}.tbd"
    path.write_text(
        f"--- !tapi-tbd\ntbd-version: 4\ntargets: [ x86_64-macos ]\ninstall-name: '{name}'\n"
        "exports:\n  - targets: [ x86_64-macos ]\n    symbols: [ dyld_stub_binder ]\n...\n"
    )
    return path


def dylib(folder, name, *link, source=INIT, sdk="15.0"):
    return link_library(folder / name, source, TARGET, link=[*link, stub(folder)], sdk=sdk)


def audit(folder, files):
    return check(make_wheel(folder, files, tag=TAG), "--select", "unresolved-*,unloadable-binary")


def changed(path, old, new):
    data = path.read_bytes()
    assert old in data
    return data.replace(old, new, 1)


def no_uuid(folder, sdk):
    return dylib(folder, "m", "-no_uuid", sdk=sdk)


def no_libraries(folder, sdk):
    return link_library(folder / "m", INIT, TARGET, sdk=sdk)


def linked_twice(folder, sdk):
    return changed(dylib(folder, "m", stub(folder, "/usr/lib/libSystem.C.dylib"), sdk=sdk), b"System.C", b"System.B")


def writable_constants(folder, sdk):
    module = dylib(folder, "m", source=INIT + "int (*const table)(void) = PyInit__core;", sdk=sdk)
    return changed(module, struct.pack("<4I", 3, 3, 1, 0x10), struct.pack("<4I", 3, 3, 1, 0))


def zero_fill_offset(folder, sdk):
    data = bytearray(dylib(folder, "m", source=INIT + "char zeros[64] = {0};", sdk=sdk).read_bytes())
    struct.pack_into("<I", data, data.index(b"__common") + 48, 4096)
    return bytes(data)


@pytest.mark.parametrize(
    ("make", "code", "spared", "refused"),
    [
        (no_uuid, "uuid", "11.3", "12.0"),
        (linked_twice, "duplicate-library", "14.5", "15.0"),
        (no_libraries, "no-libraries", "15.2", "15.4"),
        (writable_constants, "segment-protection", "15.5", "26.0"),
        (zero_fill_offset, "zero-fill-offset", "26.0", "0.0"),
    ],
)
def test_a_check_applies_from_some_sdk_on(make, code, spared, refused, tmp_path):
    assert audit(tmp_path, {MODULE: make(tmp_path, spared)}).exit == 0
    report = audit(tmp_path, {MODULE: make(tmp_path, refused)})
    assert (report.exit, report.values("unloadable-binary")) == (1, [code])


def test_a_bundle_has_no_install_name_and_cannot_be_linked(tmp_path):
    library = dylib(tmp_path, "libf.dylib", source="int f;")
    module = dylib(tmp_path, "m", library, "-rpath", "@loader_path")
    as_bundle = changed(library, struct.pack("<2I", 3, 6), struct.pack("<2I", 3, 8))
    report = audit(tmp_path, {MODULE: module, "demo/libf.dylib": as_bundle})
    assert sorted(report.values("unloadable-binary")) == ["install-name", "links-bundle"]


@pytest.mark.parametrize(
    ("name", "rpath", "sdk", "is_found"),
    [
        ("libc++.1.dylib", None, "13.3", True),
        ("libc++.1.dylib", None, "14.0", False),
        ("libc++.1.dylib", "/usr/lib", "15.0", True),
        ("libacme.dylib", "/usr/lib", "13.3", False),
        ("libswiftCore.dylib", None, "15.0", False),
        ("libswiftCore.dylib", "/usr/lib/swift", "15.0", True),
        ("Metal.framework/Metal", "/System/Library/Frameworks", "15.0", True),
    ],
)
def test_rpath_names_that_lead_into_the_system(name, rpath, sdk, is_found, tmp_path):
    module = dylib(tmp_path, "m", stub(tmp_path, f"@rpath/{name}"), *(["-rpath", rpath] if rpath else []), sdk=sdk)
    assert audit(tmp_path, {MODULE: module}).values("unresolved-library") == ([] if is_found else [f"@rpath/{name}"])


@pytest.mark.parametrize(("has_rpath", "exit"), [("deep", 0), ("second", 1)])
def test_the_first_library_is_finished_before_the_second(has_rpath, exit, tmp_path):
    end = dylib(tmp_path, "end")
    deep, second = (
        dylib(tmp_path, n, end, *(["-rpath", "@loader_path/x"] * (n == has_rpath))) for n in ("deep", "second")
    )
    first = dylib(tmp_path, "first", deep)
    module = dylib(tmp_path, "m", first, second, "-rpath", "@loader_path")
    files = {f"demo/{path.name}": path for path in (first, second, deep)}
    assert audit(tmp_path, {MODULE: module, "demo/x/end": end, **files}).exit == exit


def test_a_framework_excuses_only_names_like_its_own(tmp_path):
    source = "int mz_open(void), NSBeep(void), dgemm_(void);"
    source += "int PyInit__core(void) { return mz_open() + NSBeep() + dgemm_(); }"
    carbon = stub(tmp_path, "/System/Library/Frameworks/Carbon.framework/Versions/A/Carbon")
    module = dylib(tmp_path, "m", carbon, "-undefined", "dynamic_lookup", source=source)
    assert audit(tmp_path, {MODULE: module}).values("unresolved-symbol") == ["mz_open"]


def test_a_target_that_is_too_new_names_what_needs_it(tmp_path):
    system = stub(tmp_path)
    system.write_text(system.read_text().replace("dyld_stub_binder", "dyld_stub_binder, _mkfifoat, _getentropy"))
    code = compile_object(
        tmp_path / "m.o", "int mkfifoat(), getentropy(); int f(void) { return mkfifoat() + getentropy(); }", TARGET
    )
    tool("ld64.lld", "-dylib", "-arch", "x86_64", "-platform_version", "macos", "13.0", "13.0", "-o", "m", code, system)
    (finding,) = check(make_wheel(tmp_path, {"demo/libf.dylib": tmp_path / "m"}, tag=TAG)).findings(
        "macos-target-too-new"
    )
    assert "too new: mkfifoat (13.0)" in finding["notes"]
