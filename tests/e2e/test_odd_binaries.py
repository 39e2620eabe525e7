"""Files whose headers are changed, missing or wrong must give what the loader would see, or a finding."""

import ctypes
import os
import random
import struct
from pathlib import Path

import pytest
from support.crafted import ARM64, X86_64, command, fat, macho, patched, pe_with_exports
from support.gpu import fatbin, library_with
from support.packages import make_wheel
from support.program import FIXTURES, check
from support.readobj import probe
from support.toolchain import LINUX, MACOS, WINDOWS, link_library, tool

MODULE = """extern int puts(const char*) __attribute__((weak));
            const char* banner(void) { return "demo version 1"; }
            int PyInit_m(void) { return puts == 0; }"""


def read(data, *options):
    Path("file").write_bytes(data)
    return probe(*options, "file")[0]


def names(result, key):
    return sorted(row[0] for row in result["binaries"][0][key])


def with_sections(data, change):
    """`change` is given the fields of each section header, up to its size."""
    (table,), (count,) = struct.unpack_from("<Q", data, 40), struct.unpack_from("<H", data, 60)
    for at in range(table + 64, table + 64 * count, 64):
        fields = struct.unpack_from("<IIQQQQ", data, at)
        data = patched(data, at, "<IIQQQQ", *(change(*fields) if fields[2] & 2 else fields))
    return data


LIES = {
    "short": lambda data: with_sections(data, lambda *fields: (*fields[:5], min(fields[5], 4))),
    "no contents": lambda data: with_sections(data, lambda name, _, *rest: (name, 8, *rest)),
    "only the first": lambda data: patched(data, 60, "<HH", 1, 0),
    "none": lambda data: patched(data, 40, "<Q", 0),
}


@pytest.mark.parametrize("style", ["gnu", "sysv"])
@pytest.mark.parametrize("lie", LIES)
def test_section_headers_hide_nothing_from_the_loader_or_from_us(tmp_path, lie, style):
    path = link_library(tmp_path / "m.so", MODULE, link=[f"--hash-style={style}"])
    path.write_bytes(LIES[lie](path.read_bytes()))
    assert ctypes.CDLL(path).PyInit_m() == 0
    result = read(path.read_bytes(), "--strings", "* version 1")
    assert (names(result, "exports"), names(result, "imports")) == (["PyInit_m", "banner"], ["puts"])
    assert (result["binaries"][0]["kind"], len(result["binaries"][0]["strings"])) == ("library", 1)


def test_gpu_code_with_no_section_header_is_reported(tmp_path):
    library = library_with(tmp_path / "libdemo.so", ".nv_fatbin", fatbin("sm_90"))
    tool("llvm-objcopy", "--strip-sections", library)
    assert check(library).values("unreadable-gpu-code") == ["unknown container in a segment"]


def is_refused_by_glibc(path):
    """A crash is another matter: no header says whether the code can run with the permissions that it is given."""
    child = os.fork()
    if child == 0:
        os.close(2)
        try:
            ctypes.CDLL(path)
        except OSError:
            os._exit(3)
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3


def spared(copies, tag, suffix):
    """The numbers of the copies of a module against which there is no error."""
    files = {f"demo/p{number}/m.{suffix}": data for number, data in enumerate(copies)}
    report = check(make_wheel(Path(), files, tag=f"cp312-abi3-{tag}"))
    assert report.exit in (1, 2)
    findings = [finding for outcome in report.json["outcomes"] for finding in outcome["findings"]]
    blamed = {finding["file"] for finding in findings if any(v["severity"] == "error" for v in finding["values"])}
    return [number for number, path in enumerate(files) if path not in blamed]


def test_a_module_whose_headers_glibc_refuses_never_passes(tmp_path):
    data = link_library(tmp_path / "m.so", MODULE).read_bytes()
    rng = random.Random(1)
    changes = [(at, data[at] ^ bits) for at in range(64) for bits in (1, 2, rng.randrange(3, 256))]
    # The top bytes of each segment's address and size in memory.
    changes += [(64 + 56 * index + at, 1) for index in range(data[56]) for at in (23, 47)]
    copies = [data, *(patched(data, at, "B", value) for at, value in changes)]
    passed = spared(copies, "manylinux_2_28_x86_64", "abi3.so")
    assert passed[0] == 0
    for number in passed:
        (path := tmp_path / f"{number}.so").write_bytes(copies[number])
        assert not is_refused_by_glibc(path), changes[number - 1]


@pytest.mark.parametrize(
    ("target", "tag", "suffix"),
    [
        (LINUX, "manylinux_2_28_x86_64", "abi3.so"),
        (MACOS, "macosx_11_0_arm64", "abi3.so"),
        (WINDOWS, "win_amd64", "pyd"),
    ],
)
def test_a_module_that_is_cut_never_passes(tmp_path, target, tag, suffix):
    link = ["/export:PyInit_m"] if target == WINDOWS else []
    data = link_library(tmp_path / "m.bin", "int PyInit_m(void) { return 0; }", target, link=link).read_bytes()
    lengths = [*range(130), *random.Random(1).sample(range(len(data)), 200)]
    assert spared([data, *(data[:length] for length in lengths)], tag, suffix) == [0]


def test_a_signed_module_with_a_changed_header_never_passes(tmp_path):
    data = link_library(tmp_path / "m.bin", "int PyInit_m(void) { return 0; }", MACOS).read_bytes()
    rng = random.Random(1)
    end = 32 + struct.unpack_from("<I", data, 20)[0]
    copies = [patched(data, at, "B", data[at] ^ rng.randrange(1, 256)) for at in range(end)]
    assert spared([data, *copies], "macosx_11_0_arm64", "abi3.so") == [0]


def test_every_cut_of_a_fat_file_or_of_one_with_no_sections_is_malformed(tmp_path):
    source = FIXTURES / "binaries/provider.c"
    slices = [link_library(tmp_path / arch, source, f"{arch}-apple-macos11") for arch in ("x86_64", "arm64")]
    tool("llvm-lipo", "-create", *slices, "-output", "fat")
    tool("llvm-objcopy", "--strip-sections", link_library(tmp_path / "bare", source))
    assert probe("--cuts", "fat", "--cuts", "bare") == [[0, 1, 2, 3]] * 2


DYLIB = struct.pack("<I12x8s", 24, b"libA")
REFUSED_BY_DYLD = {
    "another machine": fat((ARM64, macho())),
    "two x86_64 slices": fat((X86_64, macho()), (X86_64, macho())),
    "does not start on a page": fat((ARM64, macho(cpu=ARM64)), alignment=4096),
    "unknown load command": macho(commands=[command(0x8000000C, DYLIB)]),
    "second load command": macho(commands=[command(0x80000033, bytes(8))] * 2),
    "no install name": patched(macho(), 12, "<I", 6),
}


@pytest.mark.parametrize("why", REFUSED_BY_DYLD)
def test_what_dyld_refuses_is_malformed(why):
    result = read(REFUSED_BY_DYLD[why])
    assert (result["content"], why in result["why"]) == ("malformed", True)


def test_a_slice_that_the_fat_header_hides():
    data = patched(fat((X86_64, macho()), (ARM64, macho(cpu=ARM64))), 4, ">I", 1)
    assert [binary["machine"] for binary in read(data)["binaries"]] == ["x86_64", "aarch64"]


def test_one_name_bound_in_two_libraries():
    binds = b"\x11\x40_f\0\x90\x12\x90"
    commands = [command(0xC, DYLIB), command(0xC, DYLIB.replace(b"A", b"B"))]
    start = len(macho(commands=commands)) + 48
    data = macho(commands=[*commands, command(0x80000022, struct.pack("<8x2I24x", start, len(binds)))]) + binds
    assert [(row[0], row[5]) for row in read(data)["binaries"][0]["imports"]] == [("f", "libA"), ("f", "libB")]


def test_over_65535_load_commands():
    data = macho(commands=[command(0xC, DYLIB)] * 66_000)
    assert len(read(data)["binaries"][0]["libraries"]) == 66_000


@pytest.mark.parametrize(("offset", "why"), [(86, "not marked as an image"), (120, "aligned"), (144, "past the end")])
def test_what_windows_does_not_map_is_malformed(offset, why):
    assert why in read(patched(pe_with_exports(b"a\0", [0]), offset, "<H", 0))["why"]


def test_pe_exports_that_share_an_address_or_have_long_names():
    data = pe_with_exports(b"a\0b\0" + b"c" * 5000 + b"\0", [0, 2, 4])
    assert names(read(data), "exports") == ["a", "b", "c" * 5000]


def test_pe_tables_are_where_windows_maps_them():
    data = pe_with_exports(b"a\0", [0])
    section = data.index(b".text")
    short_in_memory = patched(data, section + 8, "<I", 8)
    off_the_sector = patched(data, section + 20, "<I", 512 + 7)
    assert names(read(short_in_memory), "exports") == names(read(off_the_sector), "exports") == ["a"]


def wheel_with_library(folder, target, tag, change):
    """Its module links to a library whose bytes go through `change`."""
    is_macos = target == MACOS
    name = "libanswer.dylib" if is_macos else "libanswer.so"
    library = link_library(folder / name, target=target, link=[] if is_macos else ["-soname", name])
    source = "int answer(void); int (*call)(void) = answer; int PyInit_m(void) { return call(); }"
    link = [library, "-rpath", "@loader_path" if is_macos else "$ORIGIN"]
    module = link_library(folder / "m.abi3.so", source, target, link=link)
    library.write_bytes(change(library.read_bytes()))
    return make_wheel(folder, {f"demo/{file.name}": file.read_bytes() for file in (module, library)}, tag=tag)


@pytest.mark.parametrize(("number", "platform"), [(1, "macos"), (2, "ios"), (6, "maccatalyst"), (7, "iossimulator")])
def test_a_library_for_another_apple_system_is_not_loaded(tmp_path, number, platform):
    def retarget(data):
        return patched(data, data.index(struct.pack("<III", 0x32, 32, 1)) + 8, "<I", number)

    report = check(wheel_with_library(tmp_path, MACOS, "cp312-abi3-macosx_11_0_arm64", retarget))
    assert report.values("unresolved-library") == ([] if platform == "macos" else ["@rpath/libanswer.dylib"])
    assert platform == "macos" or f"the file there is for {platform}" in str(report.outcome("unresolved-library"))


@pytest.mark.parametrize("abi", [0, 3, 9])
def test_a_library_with_another_systems_abi_is_judged_as_glibc_does(tmp_path, abi):
    wheel = wheel_with_library(tmp_path, LINUX, "cp312-abi3-manylinux_2_28_x86_64", lambda d: patched(d, 7, "B", abi))
    assert ("unresolved-library" in check(wheel).failed) == is_refused_by_glibc(tmp_path / "m.abi3.so") == (abi == 9)
