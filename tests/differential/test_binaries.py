"""The binary readers, on files from real linkers, against LLVM's and GNU's tools."""

import ctypes
import os
import random
import re
import struct
from pathlib import Path

import pytest
from support.crafted import fat, macho
from support.program import FIXTURES
from support.readobj import differences, llvm_views, probe
from support.toolchain import LINUX, MACOS, WINDOWS, compile_object, link_library, tool

PROVIDER = FIXTURES / "binaries/provider.c"
CONSUMER = FIXTURES / "binaries/consumer.c"
MACHINES = {
    LINUX: "x86_64",
    "i686-linux-gnu": "i686",
    "armv7-linux-gnueabihf": "arm",
    "aarch64-linux-gnu": "aarch64",
    "powerpc-linux-gnu": "ppc",
    "powerpc64le-linux-gnu": "ppc64le",
    "s390x-linux-gnu": "s390x",
    "riscv64-linux-gnu": "riscv64",
    MACOS: "aarch64",
    "arm64-apple-macos14": "aarch64",
    "x86_64-apple-macos10.12": "x86_64",
    WINDOWS: "x86_64",
    "i686-pc-windows-msvc": "i686",
    "aarch64-pc-windows-msvc": "aarch64",
}
FORMATS = [LINUX, "arm64-apple-macos14", MACOS, WINDOWS]


def consumer(folder, target, link=(), flags=()):
    if "windows" in target:
        exports = ["/export:provided", "/export:optional", "/export:provided_by_ordinal,@9,NONAME"]
        link_library(folder / "provider.dll", PROVIDER, target, link=exports)
        link = [folder / "provider.lib", "/export:passed_on=other.real", *link]
    elif "apple" in target:
        link = [link_library(folder / "libprovider.dylib", PROVIDER, target), "-rpath", "@loader_path", *link]
        link += ["-U", "dyld_stub_binder"]
    else:
        (folder / "versions").write_text("DEMO_1.0 { provided*; answer; }; DEMO_2.0 { optional; };")
        script = ["--version-script", folder / "versions", "--undefined-version"]
        provider = link_library(folder / "p.so", PROVIDER, target, link=["-soname=libprovider.so.1", *script])
        link = [provider, "-soname=libconsumer.so.2", "-rpath=$ORIGIN:/opt/lib", *script, *link]
    return link_library(folder / "consumer.bin", CONSUMER, target, flags=flags, link=link)


def read(path, *options):
    (result,) = probe(*options, path)
    assert result["content"] == "binary", result
    (binary,) = result["binaries"]
    return binary


def by_name(symbols):
    return {name: rest for name, *rest in symbols}


def content_of(folder, data):
    (folder / "file").write_bytes(data)
    return probe(folder / "file")[0]["content"]


@pytest.mark.parametrize("target", MACHINES)
def test_agrees_with_llvm(tmp_path, target):
    path = consumer(tmp_path, target)
    binary = read(path, "--strings", "demo version *")
    assert not differences(binary, *llvm_views(path, binary["format"]))
    assert (binary["machine"], binary["kind"]) == (MACHINES[target], "library")
    exports, imports = by_name(binary["exports"]), by_name(binary["imports"])
    assert (exports["answer"][:2], exports["banner"][:2]) == (["strong", "function"], ["strong", "data"])
    assert "internal" not in exports
    assert "provider" in imports["provided"][4]
    if "windows" not in target:
        assert exports["replaceable"][0] == imports["optional"][0] == "weak"
        assert "replaceable" not in imports
    assert binary["strings"] == [[path.read_bytes().index(b"demo version"), "demo version 1.2.3"]]


@pytest.mark.parametrize("target", [LINUX, "powerpc-linux-gnu", "s390x-linux-gnu"])
@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_elf_without_section_headers_reads_the_same(tmp_path, target, style):
    path = consumer(tmp_path, target, [f"--hash-style={style}"])
    tool("llvm-objcopy", "--strip-sections", path, "bare")
    whole, bare = (read(file, "--strings", "demo version*") for file in (path, "bare"))
    assert whole.pop("sections") != bare.pop("sections")
    assert whole == bare


def test_gcc_and_gnu_ld(tmp_path):
    tools = Path(os.environ["WHEELGATE_BUILD_PREFIX"]) / "bin"
    gcc, readelf = (tools / f"x86_64-conda-linux-gnu-{name}" for name in ("gcc", "readelf"))
    library = ["-shared", "-fPIC", "-x", "c++", "-"]
    tool(gcc, *library, "-o", "unique.so", "-Wl,-z,x86-64-v3", input="inline int one = 1; int* get() { return &one; }")
    assert re.search(r"UNIQUE .* one$", tool(readelf, "--dyn-syms", "-W", "unique.so"), re.MULTILINE)
    assert "ISA needed: x86-64-v3" in tool(readelf, "--notes", "unique.so")
    binary = read("unique.so")
    assert (by_name(binary["exports"])["one"][0], binary["x86_64_level"]) == ("weak", 3)

    source = '#include <stdio.h>\nint main() { return fputs("hi", stdout); }'
    for options in ["-pie", "-fPIE"], ["-no-pie", "-fno-PIE"]:
        tool(gcc, *options, "-x", "c", "-", "-o", "program", input=source)
        binary = read("program")
        assert (binary["kind"], binary["interpreter"]) == ("executable", "/lib64/ld-linux-x86-64.so.2")
        assert by_name(binary["imports"])["stdout"][2] == "GLIBC_2.2.5"
        needs = re.findall(r"Name: (\S+) +Flags", tool(readelf, "--version-info", "program"))
        assert [version for _, version in binary["version_needs"]] == needs

    # With no exports, its GNU hash table says nothing of the imports.
    source = 'extern "C" int used(); static int start = used();'
    tool(gcc, *library, "-nostdlib", "-Wl,--hash-style=gnu", "-o", "quiet.so", input=source)
    tool("llvm-objcopy", "--strip-sections", "quiet.so")
    assert list(by_name(read("quiet.so")["imports"])) == ["used"]


def test_tables_may_lie_past_a_segment_on_its_last_page(tmp_path):
    path = link_library(tmp_path / "lib.so")
    data = bytearray(path.read_bytes())
    load = next(at for at in range(64, 1024, 56) if data[at : at + 4] == b"\1\0\0\0")
    data[load + 32 : load + 48] = struct.pack("<2Q", 64, 64)
    path.write_bytes(data)
    assert ctypes.CDLL(path).answer() == 42
    assert list(by_name(read(path)["exports"])) == ["answer"]


@pytest.mark.parametrize("gap", [0, 4096])
def test_a_table_may_run_on_into_the_next_segment(tmp_path, gap):
    name = "a" * 20_000
    path = link_library(tmp_path / "lib.so", f"int {name}(void) {{ return 42; }}")
    data = bytearray(path.read_bytes())
    headers, load = 64, 120
    assert (data[headers], data[load]) == (6, 1)
    (size,) = struct.unpack_from("<Q", data, load + 32)
    # The entry for the headers, which a library can do without, makes room to cut the first segment in two.
    for at, start, end in (headers, 0, 4096), (load, 4096 + gap, size):
        struct.pack_into("<2I6Q", data, at, 1, 4, start, start, start, end - start, end - start, 4096)
    path.write_bytes(data)
    if gap:
        assert "the dynamic string table" in str(probe(path))
    else:
        assert ctypes.CDLL(path)[name]() == 42
        assert list(by_name(read(path)["exports"])) == [name]


def test_hidden_versions(tmp_path):
    source = """int old(void) { return 1; } int new(void) { return 2; }
                __asm__(".symver old, f@V1; .symver new, f@@V2");"""
    (tmp_path / "versions").write_text("V1 { global: f; local: *; }; V2 { global: f; } V1;")
    binary = read(link_library(tmp_path / "lib.so", source, link=["--version-script=versions"]))
    assert sorted((s[0], s[3], s[4]) for s in binary["exports"]) == [("f", "V1", True), ("f", "V2", False)]
    assert binary["version_definitions"] == ["V1", "V2"]


@pytest.mark.parametrize("target", [LINUX, "aarch64-linux-gnu", MACOS, WINDOWS])
def test_symbols_include_locals_until_stripped(tmp_path, target):
    path = consumer(tmp_path, target, ["/debug:symtab"] if target == WINDOWS else [])
    assert not read(path)["symbols"]
    names = [name for name, *_ in read(path, "--symbols")["symbols"]]
    assert (names.count("internal"), names.count("answer")) == (1, 1)
    assert not any(name.startswith("$") for name in names)
    tool("llvm-strip", path)
    names = by_name(read(path, "--symbols")["symbols"])
    assert "answer" in names and "internal" not in names


@pytest.mark.parametrize("target", [LINUX, MACOS])
def test_objects(tmp_path, target):
    binary = read(compile_object(tmp_path / "a.o", CONSUMER, target))
    assert binary["kind"] == "object"
    assert set(by_name(binary["exports"])) == {"answer", "banner", "replaceable"}
    assert set(by_name(binary["imports"])) == {"provided", "provided_by_ordinal", "optional"}


def test_split_debug_files(tmp_path):
    tool("llvm-objcopy", "--only-keep-debug", consumer(tmp_path, LINUX, flags=["-g"]), "lib.debug")
    assert (read("lib.debug")["kind"], read("lib.debug")["libraries"]) == ("debug", [])
    path = consumer(tmp_path, MACOS, flags=["-g"])
    assert read(path)["debug_map_size"] > 0
    tool("dsymutil", "--flat", path, "-o", "lib.dwarf")
    assert read("lib.dwarf")["kind"] == "debug"


def test_kinds_of_dylib(tmp_path):
    weak, shown = (link_library(tmp_path / f"{name}.dylib", f"int {name};", MACOS) for name in ("weak", "shown"))
    path = consumer(tmp_path, MACOS, ["-weak_library", weak, "-reexport_library", shown])
    binary = read(path)
    assert {("@rpath/weak.dylib", "weak"), ("@rpath/shown.dylib", "reexport")} < set(map(tuple, binary["libraries"]))
    assert (binary["platform"], binary["is_flat_namespace"]) == ("macos", False)

    # No open linker writes the newer form of the command, with flags.
    data = bytearray(path.read_bytes())
    command = data.index(b"@rpath/libprovider.dylib") - 24
    data[command + 8 : command + 37] = struct.pack("<5I", 28, 0x1A741800, 0, 0, 1) + b"@rpath/p\0"
    path.write_bytes(data)
    assert ["@rpath/p", "weak"] in read(path)["libraries"]


def test_code_signature(tmp_path):
    assert read(consumer(tmp_path, "x86_64-apple-macos11"))["signature"] == "absent"
    path = consumer(tmp_path, MACOS)
    assert read(path)["signature"] == "valid"
    path.write_bytes(path.read_bytes().replace(b"1.2.3", b"1.2.4"))
    assert read(path)["signature"] == "invalid"
    assert "changed after signing" in read(path)["signature_fault"]


def test_fat_files(tmp_path):
    slices = [consumer(tmp_path / arch, f"{arch}-apple-macos11") for arch in ("x86_64", "arm64")]
    for options in [], ["-fat64"]:
        tool("llvm-lipo", "-create", *options, *slices, "-output", "fat")
        assert probe("fat")[0]["binaries"] == [read(path) for path in slices]


@pytest.mark.parametrize("target", [WINDOWS, "i686-pc-windows-msvc"])
def test_delay_imports_ordinals_and_forwarders(tmp_path, target):
    path = consumer(tmp_path, target, ["/delayload:provider.dll"])
    binary = read(path)
    assert not differences(binary, *llvm_views(path, binary["format"]))
    assert binary["libraries"] == [["provider.dll", "delay"]]
    assert by_name(binary["imports"])["#9"][4:] == ["provider.dll", 9]
    assert [s[5] for s in binary["exports"] if s[5]] == ["other.real"]
    assert "#9" in by_name(read("provider.dll")["exports"])


def test_hybrid_and_portable_dlls(tmp_path):
    def dll(target, table, directory):
        path = link_library(tmp_path / "a.dll", f"unsigned table[] = {{{table}}}; int f() {{ return 1; }}", target)
        data = bytearray(path.read_bytes())
        address = int(re.search(r"Name: \.data.*?VirtualAddress: (\w+)", tool("llvm-readobj", "-S", path), re.S)[1], 0)
        at = data.index(b"PE\0\0") + (136 if target == WINDOWS else 120) + 8 * directory
        data[at : at + 8] = struct.pack("<II", address, 72)
        path.write_bytes(data)
        return read(path)

    for flags, expected in {1: True, 0x20003: True, 3: False, 0: False}.items():
        assert dll("i686-pc-windows-msvc", f"72, 0, 0, 0, {flags}", 14)["is_any_cpu"] == expected
    assert [dll(WINDOWS, f"0x140, [50] = {pointer}, [79] = 0", 10)["is_hybrid"] for pointer in (0, 8)] == [False, True]


def test_look_alikes(tmp_path):
    for target in "bpf", "amdgcn-amd-amdhsa", "hexagon", "wasm32":
        code = compile_object(tmp_path / "a.o", "int f;", target, flags=["-nogpulib"])
        assert probe(code)[0]["content"] == "foreign_code", target
    tool("llvm-ar", "rc", "a.a", compile_object(tmp_path / "a.o", "int f;", MACOS))
    archive = Path("a.a").read_bytes()
    expected = {
        archive: "static_archive",
        fat((0x100000C, archive)): "static_archive",
        fat((0x1000017, b"MTLB")): "foreign_code",
        fat((0x100000C, b"nonsense")): "malformed",
        b"\xca\xfe\xba\xbe\0\0\0\x41" + bytes(40): "foreign_code",
        b"\xca\xfe\xba\xbe\0\3\0\x2d" + bytes(40): "foreign_code",
        b"MZ\x20\0\1\0" + bytes(90): "foreign_code",
        b"MZ,Mozambique\n": "none",
        b"MZ,Mozambique\n" * 50: "none",
    }
    assert {data: content_of(tmp_path, data) for data in expected} == expected


@pytest.mark.parametrize("target", FORMATS)
def test_every_cut_is_malformed(tmp_path, target):
    (passed,) = probe("--cuts", consumer(tmp_path, target))
    assert max(passed) < 6, "only a file that has lost its magic is something else"


@pytest.mark.parametrize("target", FORMATS)
def test_damage_ends_in_a_verdict(tmp_path, target):
    data = consumer(tmp_path, target).read_bytes()
    rng = random.Random(target)
    used = [at for at in range(8, len(data) - 4) if any(data[at : at + 4])]
    for number in range(300):
        damaged = bytearray(data)
        for at in rng.sample(used, 3):
            damaged[at : at + 4] = rng.choice([b"\xff\xff\xff\x7f", b"\xff" * 4, bytes(4), rng.randbytes(4)])
        Path(f"{number}.bad").write_bytes(damaged)
    results = probe("--symbols", "--strings", "*", *Path().glob("*.bad"))
    assert len(results) == 300
    assert {"binary", "malformed"} <= {result["content"] for result in results}


def test_a_reexport_from_no_library_is_no_export(tmp_path):
    defined = b"\2\0\0\0"
    undefined = b"\x0c\x08\xfe" + b"\xff" * 8 + b"\1\0\0"  # from library -2, as -undefined dynamic_lookup leaves it
    root = b"\0\2_a\0\x0a_b\0\x0e"
    (tmp_path / "lib.dylib").write_bytes(macho({0x80000033: root + defined + undefined}))
    assert list(by_name(read(tmp_path / "lib.dylib")["exports"])) == ["a"]


def test_cyclic_export_trie(tmp_path):
    path = consumer(tmp_path, MACOS)
    offset = int(re.search(r"export_off (\d+)", tool("llvm-objdump", "--macho", "-p", path))[1])
    data = bytearray(path.read_bytes())
    data[offset : offset + 5] = b"\0\1_\0\0"
    assert content_of(tmp_path, data) == "malformed"


def test_both_abis_have_one_spelling(tmp_path):
    def spellings(target):
        code = compile_object(tmp_path / "a.o", FIXTURES / "binaries/names.cpp", target, "c++", ["-fno-rtti"])
        raw = tool("llvm-nm", "--defined-only", "--extern-only", "--format=just-symbols", code).split()
        return set(probe(*(word for name in raw for word in ("--demangle", name))))

    itanium = spellings(LINUX)
    assert itanium <= spellings(WINDOWS)
    assert {"demo::nccl::version()", "demo::Widget::get(int, char const*) const", "vtable for demo::Widget"} < itanium
