"""The fact `hardening` against llvm-readelf and llvm-readobj, and the rules that use it."""

import json
import random
from pathlib import Path

import zstandard
from support.packages import make_wheel, make_zip
from support.program import check, inspect, report
from support.readobj import llvm
from support.toolchain import LINUX, MACOS, WINDOWS, compile_object, link_library, tool

SOURCE = "void use(char*); int main(void) { char buffer[64]; use(buffer); return 0; }"
LIBC = "void use(char* text) {} void __stack_chk_fail(void) {} long __stack_chk_guard;"
PROTECTED = ["-fstack-protector-strong"]


def elf_case(path, pick):
    target = pick([LINUX, "aarch64-linux-gnu", "i686-linux-gnu", "powerpc64-linux-gnu"])
    libc = link_library(Path("libc.so"), LIBC, target)
    code = compile_object(Path("a.o"), SOURCE, target, flags=pick([[], PROTECTED]))
    kind = pick(["-shared", "-pie", "-no-pie"])
    choices = [["relro", "norelro"], ["now", "lazy"], ["execstack", "noexecstack", "nognustack"]]
    tool("ld.lld", kind, "-e", "main", *(f"-z{pick(options)}" for options in choices), code, libc, "-o", path)
    shown = llvm("readelf", "--file-header", "--segments", "--dynamic", "--dyn-syms", path)
    stack = [line for line in shown.splitlines() if "GNU_STACK" in line]
    states = {"relro": "GNU_RELRO" in shown, "bind-now": "BIND_NOW" in shown, "nx": bool(stack) and " RW " in stack[0]}
    states["stack-protector"] = "__stack_chk_fail" in shown
    return states | ({} if kind == "-shared" else {"pie": "DYN (" in shown})


def macho_case(path, pick):
    target = "x86_64-apple-macos10.13"
    libc = link_library(Path("libc.dylib"), LIBC, target)
    code = compile_object(Path("a.o"), SOURCE, target, flags=pick([[], PROTECTED]))
    kind = pick(["-dylib", "-pie", "-no_pie"])
    machine = ["-arch", "x86_64", "-platform_version", "macos", "10.13", "10.13"]
    tool("ld64.lld", kind, *machine, "-undefined", "dynamic_lookup", code, libc, "-o", path)
    # lld has no -allow_stack_execute.
    data = bytearray(path.read_bytes())
    data[26] |= pick([0, 2])
    path.write_bytes(data)
    shown = llvm("readobj", "--file-header", "--symbols", path)
    states = {"nx": "MH_ALLOW_STACK_EXECUTION" not in shown, "stack-protector": "___stack_chk_fail" in shown}
    return states | ({} if kind == "-dylib" else {"pie": "MH_PIE" in shown})


def pe_case(path, pick):
    target = pick([WINDOWS, WINDOWS, "i686-pc-windows-msvc"])
    code = compile_object(Path("a.o"), "int main(void) { return 0; }", target)
    kind = pick([["/dll"], ["/subsystem:console"], ["/subsystem:console"]])
    choices = [
        ["/dynamicbase", "/dynamicbase", "/dynamicbase:no", "/fixed"],
        ["/nxcompat", "/nxcompat:no"],
        ["/guard:cf", "/guard:no"],
    ]
    options = [*map(pick, choices), *(pick([[], ["/highentropyva:no"]]) if target == WINDOWS else ["/safeseh:no"])]
    tool("lld-link", *kind, "/entry:main", "/nodefaultlib", *options, code, f"/out:{path}")
    shown = llvm("readobj", "--file-header", path)
    states = {"aslr": "DYNAMIC_BASE" in shown, "nx": "NX_COMPAT" in shown or target == WINDOWS}
    if target == WINDOWS and kind != ["/dll"]:
        states["high-entropy-aslr"] = states["aslr"] and "HIGH_ENTROPY_VA" in shown
    return states | {"cfg": "GUARD_CF" in shown, "authenticode": False}


def test_protections_agree_with_llvm():
    pick = random.Random(3).choice
    expected = {}
    for case, count in [(elf_case, 14), (macho_case, 8), (pe_case, 14)]:
        expected |= {f"{case.__name__}-{i}.bin": case(Path(f"{case.__name__}-{i}.bin"), pick) for i in range(count)}
    found = {}
    for value in inspect(make_zip(Path("all.zip"), {name: Path(name).read_bytes() for name in expected}), "hardening"):
        found.setdefault(value["file"], {})[value["value"]] = value["state"] == "on"
    assert found == expected
    seen = {state for states in expected.values() for state in states.items()}
    assert {name for name, is_on in seen if (name, not is_on) not in seen} == {"authenticode"}


def release(version, is_hardened, more=()):
    flags, link = (PROTECTED, ["-znow"]) if is_hardened else ([], [])
    library = link_library(Path("a.so"), SOURCE, flags=flags, link=link).read_bytes()
    names = [f"demo.libs/libz-0123abc{version}.so.1.{version}", "demo/tests/data/libsample.so", *more]
    files = {"demo/__init__.py": ""} | dict.fromkeys(names, library)
    return make_wheel(Path(), files, version=f"{version}.0", tag="py3-none-manylinux_2_28_x86_64")


def test_the_pack_is_opt_in_and_spares_test_data():
    soft, hard = release(1, False), release(2, True)
    pack = ["--extend", "builtin:hardening", "--select", "no-*"]
    found = check(soft, *pack)
    assert found.failed == {"no-bind-now", "no-stack-protector"}
    assert [finding["file"] for finding in found.findings("no-bind-now")] == ["demo.libs/libz-0123abc1.so.1.1"]
    assert (found.exit, check(hard, *pack).exit, check(soft).failed & found.failed) == (1, 0, set())


def test_diff_warns_of_a_lost_protection_and_not_of_a_new_file():
    hard, soft = release(1, True), release(2, False, ["demo/libnew.so"])
    lost = report("diff", hard, soft)
    assert (lost.exit, lost.outcome("lost-hardening")["severity"]) == (0, "warning")
    assert {(finding["file"], finding["value"]) for finding in lost.findings("lost-hardening")} == {
        ("demo.libs/libz-0123abc2.so.1.2", "bind-now"),
        ("demo.libs/libz-0123abc2.so.1.2", "stack-protector"),
    }
    assert report("diff", soft, hard).status("lost-hardening") == "passed"


def test_a_fat_file_is_compared_slice_by_slice():
    link = ["-undefined", "dynamic_lookup"]
    thin = link_library(Path("old/a.dylib"), SOURCE, MACOS, flags=PROTECTED, link=link)
    other = link_library(Path("other/a.dylib"), SOURCE, "x86_64-apple-macos11", link=link)
    llvm("lipo", "-create", thin, other, "-output", "a.dylib")
    assert report("diff", thin, "a.dylib").status("lost-hardening") == "passed"


def test_diff_skips_the_rule_for_a_snapshot_without_the_fact():
    hard, soft = release(1, True), release(2, False)
    check(hard, "--snapshot", "old.snapshot")
    assert report("diff", "old.snapshot", soft).status("lost-hardening") == "failed"
    magic, length, rest = Path("old.snapshot").read_bytes().split(b"\n", 2)
    listing = json.loads(zstandard.decompress(rest[: int(length)]))
    (package,) = listing["packages"]
    package["readings"] = [key.replace("hardening", "other") for key in package["readings"]]
    frame = zstandard.compress(json.dumps(listing).encode())
    Path("old.snapshot").write_bytes(b"%s\n%d\n%s%s" % (magic, len(frame), frame, rest[int(length) :]))
    older = report("diff", "old.snapshot", soft)
    assert (older.exit, older.status("lost-hardening")) == (0, "skipped")
