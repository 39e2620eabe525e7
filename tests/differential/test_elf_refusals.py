"""ELF files that are found, and that the real glibc or musl may still refuse. wheelgate must agree on each."""

import random
import struct
import sys

import pytest
from support.loaders import MACHINE, TARGET, host_command, loads, system_libc
from support.packages import make_wheel
from support.program import check
from support.toolchain import link_library

MODULE = "demo/_core.abi3.so"
INIT = "int PyInit__core(void) { return 0; }\n"
TAGS = {"glibc": "manylinux_2_28", "musl": "musllinux_1_2"}


def tls(size, model="initial-exec", storage="", name="big"):
    variable = f'{storage} __thread char {name}[{size}] __attribute__((tls_model("{model}")));'
    return f"{variable} char* get_{name}(void) {{ return {name}; }}"


def refused_by_us(folder, cases, tag, rules="unloadable-binary"):
    wheels = {
        name: make_wheel(folder / "dist", files, name=f"case{index}", tag=f"cp312-abi3-{tag}_{MACHINE}").name
        for index, (name, files) in enumerate(cases.items())
    }
    severities = check(folder / "dist", "--select", rules).severities()
    return {name for name, wheel in wheels.items() if severities.get(wheel) == "error"}


@pytest.mark.parametrize("libc", TAGS)
def test_thread_local_variables_and_flags(libc, tmp_path):
    host = host_command(libc, tmp_path)
    uses = 'extern __thread char big[] __attribute__((tls_model("initial-exec"))); char* use(void) { return big; }'
    sources = {  # the module's source and flags, then its library's
        "nothing": ("", [], "", []),
        **{f"{size} bytes": (tls(size), [], "", []) for size in (8, 1600, 1800, 100_000)},
        "hidden": (tls(4000, storage="static"), [], "", []),
        "dynamic": (tls(100_000, "global-dynamic"), [], "", []),
        "in the library": ("", [], tls(4000), []),
        "half in each": (tls(1000, name="own"), [], tls(1000), []),
        "the library's, from the module": (uses, [], tls(4000, "global-dynamic"), []),
        "nodlopen": ("", ["-z", "nodlopen"], "", []),
        "nodlopen in the library": ("", [], "", ["-z", "nodlopen"]),
    }
    cases = {}
    for index, (name, (source, flags, other, other_flags)) in enumerate(sources.items()):
        root = tmp_path / str(index)
        library = link_library(root / "demo/libf.so", other, TARGET, link=["-soname=libf.so", *other_flags])
        module = link_library(root / MODULE, INIT + source, TARGET, link=[library, "-rpath=$ORIGIN", *flags])
        cases[name] = {MODULE: module, "demo/libf.so": library}
    refused = {name for name, files in cases.items() if not loads(host, files[MODULE])}
    assert refused_by_us(tmp_path, cases, TAGS[libc]) == refused
    assert 3 < len(refused) < len(cases) - 1


@pytest.mark.parametrize(("code", "exit"), [("from . import a, b", 1), ("from . import a", 0)])
def test_the_modules_of_one_import_share_the_room(code, exit, tmp_path):
    files = {"demo/__init__.py": code + "\n"}
    for name in "ab":
        source = INIT.replace("_core", name) + tls(1200, name=name)
        files[f"demo/{name}.abi3.so"] = link_library(tmp_path / f"{name}.so", source, TARGET)
    opener = "import ctypes, sys; [ctypes.CDLL(path) for path in sys.argv[1:]]"
    assert loads(sys.executable, "-c", opener, *list(files.values())[1 : 2 + exit]) == (exit == 0)
    assert check(make_wheel(tmp_path, files, tag=f"cp312-abi3-manylinux_2_28_{MACHINE}")).exit == exit


def test_packed_relocations(tmp_path):
    host = host_command("glibc", tmp_path)
    source = INIT + "int getpid(void); __attribute__((constructor)) static void start(void) { getpid(); }"
    flags = {"plain": [], "relr": ["--pack-dyn-relocs=relr"], "android": ["--pack-dyn-relocs=android"]}
    cases = {
        name: {MODULE: link_library(tmp_path / name / MODULE, source, TARGET, link=[system_libc(), *words])}
        for name, words in flags.items()
    }
    assert {name for name, files in cases.items() if not loads(host, files[MODULE])} == {"relr", "android"}
    assert refused_by_us(tmp_path, cases, "manylinux_2_36") == {"relr", "android"}


def test_each_changed_byte_of_the_headers_that_stops_glibc_is_an_error(tmp_path):
    host = host_command("glibc", tmp_path)
    source = INIT + "int getpid(void), id; __attribute__((constructor)) static void start(void) { id = getpid(); }"
    sound = link_library(
        tmp_path / MODULE, source + tls(8, "global-dynamic"), TARGET, link=[system_libc(), "--build-id"]
    ).read_bytes()
    (count,) = struct.unpack_from("<H", sound, 56)
    rng, cases, refused = random.Random(1), {}, set()
    for offset in range(4, 64 + 56 * count):
        for value in {sound[offset] ^ 1 << rng.randrange(8), sound[offset] ^ 0xFF}:
            name = f"{value:#04x} at {offset}" + (
                f" ({(offset - 64) // 56}+{(offset - 64) % 56})" if offset >= 64 else ""
            )
            cases[name] = {MODULE: sound[:offset] + bytes([value]) + sound[offset + 1 :]}
            (tmp_path / "changed.so").write_bytes(cases[name][MODULE])
            if not loads(host, tmp_path / "changed.so"):
                refused.add(name)
    rules = "malformed-binary,unloadable-binary,page-alignment,wrong-architecture,unresolved-*,missing-module-init"
    ours = refused_by_us(tmp_path, cases, "manylinux_2_36", rules)
    assert not refused - ours, ", ".join(name for name in cases if name in refused - ours)
    assert len(refused) > 100
