"""Holds what `size` estimates to what really stripping, cutting and packing again saves."""

import json
import random
import re
import struct
import zipfile
import zlib

import jsonschema
import pytest
from support.gpu import fatbin, hip_bundle, library_with
from support.packages import MODULE, make_conda, make_sdist, make_wheel, make_zip
from support.program import ROOT, run
from support.toolchain import LINUX, MACOS, link_library, tool

TAG = "cp312-cp312-manylinux_2_28_x86_64"
SCHEMA = json.loads((ROOT / "schemas/size.schema.json").read_text())


def size(*words):
    done = run("size", *words, "--format", "json")
    assert done.returncode == 0, done.stderr
    sizes = json.loads(done.stdout)
    jsonschema.validate(sizes, SCHEMA)
    return sizes


def by_name(rows):
    return {row["name"]: row for row in rows}


def saved(sizes, *actions, name=None):
    rows = [row for row in sizes["savings"] if row["action"] in actions and row["name"] == name]
    return sum(row["packed"] for row in rows), sum(row["unpacked"] for row in rows)


def noise(count, bits=8, seed=0):
    """Bytes that compress to about `bits` eighths of their size."""
    return random.Random(seed).randbytes(count).translate(bytes(byte % (1 << bits) for byte in range(256)))


def many_functions():
    """Code, names and debug information, which compress far better than the table beside them."""
    chance = random.Random(1)
    names = [f"a_rather_long_name_{chance.getrandbits(40):x}" for _ in range(1500)]
    lines = [
        f"__attribute__((used)) static int {name}(int x) {{ return x * {len(name) + i}; }}"
        for i, name in enumerate(names)
    ]
    table = ",".join(map(str, noise(100_000)))
    return "\n".join([*lines, f"const unsigned char table[] = {{{table}}};", "int answer(void) { return 42; }"])


@pytest.fixture(scope="module")
def unstripped(tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("unstripped"), many_functions()
    mingw = ["/export:answer", "/debug:dwarf"]
    return {
        "elf": link_library(folder / "demo.so", source, LINUX, flags=["-g"]),
        "macho": link_library(folder / "demo.dylib", source, MACOS, flags=["-g"]),
        "pe": link_library(folder / "demo.dll", source, "x86_64-w64-windows-gnu", flags=["-gdwarf"], link=mingw),
    }


@pytest.mark.parametrize(
    ("kind", "flags", "actions"),
    [
        ("elf", ["-S"], ["strip-debug"]),
        ("elf", ["--strip-unneeded"], ["strip-debug", "strip-symbols"]),
        ("pe", ["--strip-all"], ["strip-debug", "strip-symbols"]),
        ("macho", ["-S", "-x"], ["strip-symbols"]),
    ],
)
def test_stripping_saves_what_was_said(tmp_path, unstripped, kind, flags, actions):
    original, stripped = unstripped[kind], tmp_path / "stripped"
    tool("llvm-strip", *flags, original, "-o", stripped)
    before, after = (make_zip(tmp_path / f"{path.name}.zip", {"demo/lib": path}) for path in (original, stripped))
    packed, unpacked = saved(size(before), *actions)
    assert unpacked == pytest.approx(original.stat().st_size - stripped.stat().st_size, rel=0.03)
    assert packed == pytest.approx(before.stat().st_size - after.stat().st_size, rel=0.06)


def sections_of_three_densities(tmp_path, length):
    source = ".text\nret\n"
    for bits in (1, 8, 4):
        (tmp_path / f"{bits}.bin").write_bytes(noise(length, bits, bits))
        source += f'.section .bits{bits},"a"\n.incbin "{tmp_path}/{bits}.bin"\n'
    return link_library(tmp_path / "demo.so", source, language="assembler", flags=["-Qunused-arguments"])


def test_each_section_gets_its_own_packed_size_in_every_container(tmp_path):
    length = 3 << 19
    files = {"lib/demo.so": sections_of_three_densities(tmp_path, length)}
    # bzip2 compresses 900 kB at a time, and nothing can be told apart within that.
    packages = {
        make_zip(tmp_path / "deflate.zip", files): 0.02,
        make_sdist(tmp_path, files): 0.02,
        make_conda(tmp_path, files): 0.07,
        make_conda(tmp_path, files, suffix=".tar.bz2"): 0.25,
    }
    for package, slack in packages.items():
        sizes = size(package)
        sections = by_name(sizes["sections"])
        assert sizes["total"]["packed"] == package.stat().st_size
        assert sum(row["packed"] for row in sizes["files"]) == pytest.approx(package.stat().st_size, rel=0.01)
        for bits in (1, 8, 4):
            alone = len(zlib.compress(noise(length, bits, bits)))
            assert sections[f".bits{bits}"]["unpacked"] == length
            assert sections[f".bits{bits}"]["packed"] == pytest.approx(alone, abs=slack * length), package.name


def test_a_zip_s_files_and_folders_are_exact_and_add_up(tmp_path, unstripped):
    files = MODULE | {"demo/lib/demo.so": unstripped["elf"], "demo/data/a/b.bin": noise(50_000), "demo/empty": ""}
    wheel = make_wheel(tmp_path, files, tag=TAG)
    sizes, entries = size(wheel), zipfile.ZipFile(wheel).infolist()
    assert {row["name"]: (row["packed"], row["unpacked"], row["estimate"]) for row in sizes["files"]} == {
        entry.filename: (entry.compress_size, entry.file_size, False) for entry in entries
    }
    assert list(by_name(sizes["folders"])) == ["demo/lib/", "demo/data/a/", "demo-1.0.dist-info/", "demo/ (the rest)"]
    for key in ("packed", "unpacked"):
        assert sum(row[key] for row in sizes["folders"]) == sum(row[key] for row in sizes["files"])
        assert sum(row[key] for row in sizes["sections"]) == sizes["files"][0][key]
    assert size(wheel, "--files", "**/*.bin")["total"]["unpacked"] == 50_000


def test_removing_copies_saves_what_was_said(tmp_path):
    content = noise(400_000, 6)
    one = MODULE | {"lib/libdemo.so.1": content}
    three = one | {"lib/libdemo.so": content, "lib/libdemo.so.1.0": content}
    # zstd finds the repeats, so the copies in a conda package cost next to nothing.
    for make, slack in ((make_wheel, 1000), (make_conda, 70_000)):
        before, after = make(tmp_path / "before", three), make(tmp_path / "after", one)
        packed, unpacked = saved(size(before), "remove-copies")
        assert unpacked == 2 * len(content)
        assert packed == pytest.approx(before.stat().st_size - after.stat().st_size, abs=slack)


def entry_with(code, payload):
    family, _, arch = code.partition("_")
    return struct.pack("<HHIQ12xI8xQ16x", 2 if family == "sm" else 1, 0x101, 64, len(payload), int(arch), 0) + payload


def test_dropping_a_gpu_architecture_saves_what_was_said(tmp_path):
    densities = {"sm_80": 8, "sm_90": 4, "compute_90": 2}

    def wheel_without(dropped):
        kept = {code: bits for code, bits in densities.items() if code != dropped}
        content = b"".join(
            fatbin(*(entry_with(code, noise(40_000, bits, 10 * unit + bits)) for code, bits in kept.items()))
            for unit in range(10)
        )
        library = library_with(tmp_path / "libdemo.so", ".nv_fatbin", content)
        return make_wheel(tmp_path / dropped, MODULE | {"demo/libdemo.so": library}, tag=TAG)

    whole = wheel_without("none")
    sizes = size(whole)
    for code, name in {"sm_80": "sm_80", "sm_90": "sm_90", "compute_90": "sm_90 PTX"}.items():
        packed, unpacked = saved(sizes, "drop-gpu", name=name)
        assert unpacked == by_name(sizes["gpus"])[name]["unpacked"] == 10 * (40_000 + 64)
        # Deflate's blocks straddle the images, and code each of them a little worse than it would be alone.
        assert packed == pytest.approx(whole.stat().st_size - wheel_without(code).stat().st_size, rel=0.15)


def test_hip_bundles_and_universal_files_are_divided(tmp_path):
    hip = library_with(tmp_path / "libhip.so", ".hip_fatbin", hip_bundle(tmp_path, "gfx90a", "gfx942"))
    thin = [link_library(tmp_path / f"{cpu}.dylib", target=f"{cpu}-apple-macos11") for cpu in ("x86_64", "arm64")]
    tool("llvm-lipo", "-create", *thin, "-output", tmp_path / "fat.dylib")
    sizes = size(make_zip(tmp_path / "demo.zip", {"libhip.so": hip, "fat.dylib": tmp_path / "fat.dylib"}))
    assert {row["name"]: row["unpacked"] for row in sizes["gpus"]} == {"gfx90a": 1024, "gfx942": 1024}
    assert saved(sizes, "drop-machine", name="x86_64")[1] == thin[0].stat().st_size


def test_the_text_marks_estimates_and_says_what_to_do(tmp_path, unstripped):
    wheel = make_wheel(tmp_path, MODULE | {"demo/\x1b[31m.so": unstripped["elf"]}, tag=TAG)
    text = run("size", wheel).stdout
    assert re.search(r"\n +\d+\.\d KiB .* demo/\\x1b\[31m.so\n", text) and "\x1b" not in text
    assert re.search(r"\n +~\d+\.\d KiB .* Strip the debug sections from 1 binary.\n", text)
    assert "~ marks an estimate" in text
    bare = run("size", unstripped["elf"]).stdout
    assert "Strip the symbol table" in bare and "~" not in bare and " packed" not in bare


def test_a_damaged_binary_is_counted_and_the_answer_is_incomplete(tmp_path, unstripped):
    done = run("size", make_wheel(tmp_path, MODULE | {"demo/cut.so": unstripped["elf"].read_bytes()[:5000]}, tag=TAG))
    assert done.returncode == 2 and "could not read demo/cut.so" in done.stderr and "demo/cut.so" in done.stdout
