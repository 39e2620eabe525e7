"""No Mac is at hand, so llvm-objdump reads the repaired files, and their signatures are checked here from scratch."""

import hashlib
import random
import re
import struct
from pathlib import Path

import pytest
from support.packages import make_wheel
from support.repairs import SEEDS, attempt, function, repair, unpack
from support.toolchain import link_library, tool

TARGETS = {"arm64": "arm64-apple-macos11", "x86_64": "x86_64-apple-macos10.15"}
# Chained fixups need no dyld_stub_binder, and so no libSystem.
CHAINED = "-fixup_chains"


def objdump(path, machine, *words):
    return tool("llvm-objdump", "--macho", f"--arch={machine}", *words, path)


def check_signature(path, machine):
    """Follows cs_blobs.h and the checks of XNU's ubc_subr.c."""
    tool("llvm-lipo", path, "-create", "-output", "fat")
    tool("llvm-lipo", "fat", "-thin", machine, "-output", "thin")
    data, commands = Path("thin").read_bytes(), objdump("thin", machine, "--private-headers")
    start, size = map(int, re.search(r"LC_CODE_SIGNATURE.*?dataoff (\d+)\s+datasize (\d+)", commands, re.S).groups())
    memory, offset, stored = re.search(
        r"__LINKEDIT.*?vmsize (\w+)\s+fileoff (\d+)\s+filesize (\d+)", commands, re.S
    ).groups()
    assert start % 16 == 0 and start + size == int(offset) + int(stored) == len(data) and int(memory, 16) >= int(stored)
    magic, length, count = struct.unpack_from(">III", data, start)
    assert magic == 0xFADE0CC0 and length <= size
    blobs = {}
    for slot, at in struct.iter_unpack(">II", data[start + 12 : start + 12 + 8 * count]):
        blobs[slot] = data[start + at :][: struct.unpack_from(">I", data, start + at + 4)[0]]
    fields = struct.unpack_from(">9I4B", blobs[0])
    magic, _, _, flags, hashes, name, special, pages, limit, hash_size, hash_type, _, page_bits = fields
    assert (magic, flags & 2, limit, hash_size, hash_type) == (0xFADE0C02, 2, start, 32, 2)
    assert blobs[0][name:].startswith(Path(path).name.encode() + b"\0")
    expected = [
        hashlib.sha256(data[:limit][at : at + (1 << page_bits)]).digest() for at in range(0, limit, 1 << page_bits)
    ]
    assert blobs[0][hashes:] == b"".join(expected) and pages == len(expected)
    assert special == 2 and blobs[0][hashes - 64 : hashes - 32] == hashlib.sha256(blobs[2]).digest()


def libraries_of(path, machine):
    """The file that dyld would open for each library, which must not depend on what loaded this one."""
    commands = objdump(path, machine, "--private-headers")
    rpaths = re.findall(r"LC_RPATH.*?path (\S+)", commands, re.S)
    assert all(rpath.startswith("@loader_path") for rpath in rpaths)
    for name in re.findall(r"LC_LOAD_DYLIB.*?name (\S+)", commands, re.S):
        spellings = [name.replace("@rpath", rpath) for rpath in rpaths] if name.startswith("@rpath") else [name]
        candidates = [Path(each.replace("@loader_path", str(path.parent))).resolve() for each in spellings]
        yield next(each for each in candidates if each.is_relative_to(Path("site").absolute()) and each.exists())


def code_of(path, machine):
    return objdump(path, machine, "--section=__TEXT,__text", "--exports-trie", "--syms").partition("\n")[2]


def assert_same_graph(path, machine, original, needs):
    assert code_of(path, machine) == code_of(original, machine)
    if machine == "arm64":
        check_signature(path, machine)
    for library, its_original in zip(libraries_of(path, machine), needs[original], strict=True):
        assert_same_graph(library, machine, its_original, needs)


@pytest.mark.parametrize("seed", range(max(SEEDS // 3, 1)))
def test_repaired_graphs_lead_to_the_same_code(seed, tmp_path):
    rng = random.Random(seed)
    machines = [["arm64", "x86_64"], ["arm64"], ["x86_64"]][seed % 3]
    needs, modules = {}, {}
    for machine in machines:
        folder, below = tmp_path / "build" / machine, []
        for number in 2, 1, 0:
            path = folder / f"lib{number}.dylib"
            needs[path] = below[-1:] + [other for other in below[:-1] if rng.random() < 0.5]
            name = rng.choice([path, f"@rpath/{path.name}"])
            link = [*needs[path], "-install_name", name, "-rpath", folder, "-headerpad", "100", CHAINED]
            source = function(f"f{number}", number, [f"f{other.stem[3:]}" for other in needs[path]])
            below.append(link_library(path, source, TARGETS[machine], link=link))
        modules[machine] = below[-1]
    tool("llvm-lipo", "-create", *modules.values(), "-output", "module")
    architecture = "universal2" if len(machines) == 2 else machines[0]
    files = {"demo/__init__.py": "", "demo/sub/libmain.dylib": Path("module")}
    wheel = make_wheel(tmp_path, files, tag=f"py3-none-macosx_10_9_{architecture}")
    repaired = repair(wheel, "--require-archs", ",".join(machines), "-v")
    assert repaired.name.endswith(f"macosx_{'11_0' if machines == ['arm64'] else '10_15'}_{architecture}.whl")
    site = unpack(repaired, tmp_path / "site")
    assert len(list(site.glob("demo/.dylibs/*"))) == 2 * len(machines)
    for machine, module in modules.items():
        assert_same_graph(site / "demo/sub/libmain.dylib", machine, module, needs)


def test_a_fat_library_keeps_only_the_slices_that_are_needed(tmp_path):
    thin = {name: link_library(tmp_path / name / "liba.dylib", target=target) for name, target in TARGETS.items()}
    tool("llvm-lipo", "-create", *thin.values(), "-output", "liba.dylib")
    source = function("f", 0, ["answer"])
    module = link_library(
        tmp_path / "m/libm.dylib", source, link=[thin["arm64"], "-headerpad", "100", CHAINED], target=TARGETS["arm64"]
    )
    wheel = make_wheel(tmp_path, {"libm.dylib": module}, tag="py3-none-macosx_11_0_arm64")
    (bundled,) = unpack(repair(wheel, env={"DYLD_LIBRARY_PATH": str(tmp_path)}), "site").glob("demo.dylibs/*")
    assert tool("llvm-lipo", "-archs", bundled).split() == ["arm64"]
    check_signature(bundled, "arm64")


def test_short_room_is_used_well_and_then_refused(tmp_path):
    target = TARGETS["arm64"]
    libraries = [
        link_library(tmp_path / f"b/lib{n}.dylib", function(f"f{n}", n, []), target, link=["-headerpad", "10"])
        for n in range(6)
    ]
    source = function("g", 0, [f"f{n}" for n in range(6)])
    path = "demo/a/b/c/d/e/f/libmain.dylib"
    outcomes = []
    for padding in "0", "b0", "200":
        flags = [*libraries, "-headerpad", padding, CHAINED]
        module = link_library(tmp_path / "libmain.dylib", source, target, link=flags)
        wheel = make_wheel(tmp_path, {"demo/__init__.py": "", path: module}, tag="py3-none-macosx_11_0_arm64")
        done = attempt(wheel, "-w", padding, "--library-path", "b")
        if done.returncode:
            assert "-headerpad_max_install_names" in done.stderr and not Path(padding).exists()
            outcomes.append("refused")
            continue
        repaired = unpack(next(Path(padding).iterdir()), tmp_path / "site") / path
        assert_same_graph(repaired, "arm64", module, {module: libraries} | {library: [] for library in libraries})
        outcomes.append(objdump(repaired, "arm64", "--dylibs-used").splitlines()[-1].split("/")[0].strip())
    assert outcomes == ["refused", "@rpath", "@loader_path"]
