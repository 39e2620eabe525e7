"""Random graphs of libraries are repaired, their originals deleted, and the wheels loaded by the real loaders.

All graphs use the same few sonames and are loaded into one process, so a name that is not unique gives a wrong value.
"""

import functools
import os
import random
import re
import shutil
import sys
from pathlib import Path

import pytest
from support.loaders import MACHINE, TARGET, aarch64_python, host_command, large_page_host, system_libc
from support.packages import make_wheel
from support.program import FIXTURES
from support.repairs import PRINT_VALUES, SEEDS, function, install, members, module_code, repair, unpack
from support.toolchain import compile_object, link_library, tool

COUNT = 4
# Where no CPython is at hand, a small host opens the modules.
SYSTEMS = {
    "python": (TARGET, f"linux_{MACHINE}", f"{MACHINE}-manylinux_2_28"),
    "musl": (TARGET, f"musllinux_1_2_{MACHINE}", f"{MACHINE}-unknown-linux-musl"),
    "python-aarch64": ("aarch64-linux-gnu", "linux_aarch64", "aarch64-manylinux_2_28"),
    "large-pages-aarch64": ("aarch64-linux-gnu", "linux_aarch64", "aarch64-manylinux_2_28"),
}


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")

    @functools.cache
    def compile_once(source, target):
        return compile_object(folder / f"{compile_once.cache_info().misses}.o", source, target, flags=["-g"])

    return compile_once


def link(rng, output, code, target, *words):
    linker = rng.choice(["ld.lld", "ld.bfd"] if target == TARGET else ["ld.lld"])
    style = [f"--hash-style={rng.choice(['gnu', 'sysv', 'both'])}", rng.choice(["--build-id", "--build-id=none"])]
    style += ["-z", rng.choice(["relro", "norelro"]), "-z", rng.choice(["separate-code", "noseparate-code"])]
    style += [rng.choice(["--enable-new-dtags", "--disable-new-dtags"])]
    output.parent.mkdir(parents=True, exist_ok=True)
    tool(linker, "-shared", *style, "-o", output, code, *words)
    return output


def build_graph(rng, name, system, compiled):
    """Returns the wheel, the options that find its libraries, and the value that its module must have."""
    target, platform, _ = SYSTEMS[system]
    root = Path("build", name).absolute()
    paths, values, files = {}, {}, {f"{name}/__init__.py": ""}
    # The last library is found only through --library-path, and one may be in the wheel already, out of reach.
    folders = {number: root / rng.choice(["a", "b"]) for number in range(1, COUNT)} | {COUNT: root / "given"}
    shipped = rng.choice([None, None, 2, 3])
    for number in range(COUNT, -1, -1):
        needs = [other for other in range(number + 1, COUNT + 1) if other == number + 1 or rng.random() < 0.3]
        callees, constant = [f"f{other}" for other in needs], rng.randint(1, 2) if number else 0
        values[number] = constant + 3 * sum(values[other] for other in needs)
        words = [paths[other] for other in needs]
        is_relative = number not in (0, shipped) and rng.random() < 0.7
        for folder in sorted({folders[other] for other in needs if other != COUNT}):
            words.append(f"-rpath=$ORIGIN/../{folder.name}" if is_relative else f"-rpath={folder}")
        if number == 0:
            code = compiled(
                module_code(*callees) if "python" in system else function("graph_value", 0, callees), target
            )
            files[f"{name}/sub/_core.abi3.so"] = link(rng, root / "_core.so", code, target, *words)
            break
        soname = f"lib{name}own.so.1" if number == shipped else f"libg{number}.so.1"
        if rng.random() < 0.5:
            Path("versions").write_text("G_1 { global: f*; };")
            words.append("--version-script=versions")
        code = compiled(function(f"f{number}", constant, callees), target)
        paths[number] = link(rng, folders[number] / f"{soname}.2", code, target, f"-soname={soname}", *words)
        (folders[number] / soname).symlink_to(f"{soname}.2")
        if number == shipped:
            files[f"{name}/lib/{soname}"] = paths[number]
    wheel = make_wheel(Path("dist"), files, name, tag=f"cp312-abi3-{platform}")
    return wheel, ["--library-path", folders[COUNT]], values[0]


def binaries_in(folder):
    return [path for path in Path(folder).rglob("*.so*") if path.is_file()]


@pytest.mark.parametrize("system", SYSTEMS)
def test_repaired_graphs_load_without_their_originals(system, compiled, tmp_path):
    command = {
        "python": lambda: [sys.executable],
        "python-aarch64": aarch64_python,
        "musl": lambda: [host_command("musl", tmp_path)],
        "large-pages-aarch64": lambda: large_page_host(tmp_path),
    }[system]()
    wheels, expected = [], []
    for seed in range(SEEDS):
        rng = random.Random(f"{system}{seed}")
        wheel, words, value = build_graph(rng, f"g{seed}", system, compiled)
        if seed % 3 == 0:
            # A second repair has to edit the files that the first one wrote.
            wheel = repair(wheel, "--exclude", f"libg{COUNT}*", *["--strip"] * (seed % 2), folder="half")
        wheels.append(repair(wheel, *words, *["--strip"] * (rng.random() < 0.3)))
        expected.append(str(value))
        assert repair(wheels[-1], folder="again").read_bytes() == wheels[-1].read_bytes()
    shutil.rmtree("build")
    install("site", *wheels, platform=SYSTEMS[system][2])
    assert str(tmp_path) not in tool("llvm-readelf", "--dynamic", *binaries_in("site"))
    assert "warning" not in tool("sh", "-c", 'llvm-readelf --all "$@" 2>&1', "sh", *binaries_in("site"))

    def values(site):
        if system.startswith("python"):
            return tool(*command, "-BSc", PRINT_VALUES, *(f"{site}:g{seed}.sub._core" for seed in range(SEEDS))).split()
        modules = [f"{site}/g{seed}/sub/_core.abi3.so" for seed in range(SEEDS)]
        return tool(*command, *modules, env={}).split()

    assert values("site") == expected
    for strip in ["llvm-strip"] if "aarch64" in system else ["llvm-strip", "strip"]:
        shutil.copytree("site", strip)
        assert tool("sh", "-c", f'{strip} "$@" 2>&1', "sh", *binaries_in(strip)) == ""
        assert values(strip) == expected


def test_one_library_over_two_different_ones_gets_two_names():
    wheels = []
    for number in 1, 2:
        folder = Path(f"build{number}").absolute()
        inner = link_library(folder / "libb.so", function("b", number, []), TARGET, link=["-soname=libb.so"])
        outer = link_library(folder / "liba.so", function("a", 0, ["b"]), TARGET, link=["-soname=liba.so", inner])
        module = link_library(folder / "_core.so", module_code("a"), TARGET, link=[outer])
        wheel = make_wheel(folder, {f"w{number}/_core.so": module}, f"w{number}", tag=f"cp312-abi3-linux_{MACHINE}")
        wheels.append(repair(wheel, env={"LD_LIBRARY_PATH": str(folder)}))
    assert Path("build1/liba.so").read_bytes() == Path("build2/liba.so").read_bytes()
    site = install("prefix", *wheels)
    assert tool(sys.executable, "-c", PRINT_VALUES, f"{site}:w1._core", f"{site}:w2._core").split() == ["9", "18"]


@pytest.mark.parametrize("linker", ["ld.lld", "ld.bfd"])
@pytest.mark.parametrize("kind", ["-pie", "-no-pie", "without section headers"])
def test_a_program_in_scripts_runs_from_where_it_is_installed(linker, kind, tmp_path):
    library = link_library(tmp_path / "build/libv.so", function("graph_value", 7, []), TARGET, link=["-soname=libv.so"])
    code = compile_object(tmp_path / "host.o", FIXTURES / "loading/host.c", TARGET)
    libc = [system_libc(), system_libc().with_name("libdl.so.2"), "--allow-shlib-undefined"]
    loader = re.search(r"/\S*/ld-linux\S*", tool("ldd", "/bin/sh"))[0]
    words = ["--dynamic-linker", loader, "--build-id", code, library, *libc, f"-rpath={library.parent}"]
    tool(linker, "-no-pie" if kind == "-no-pie" else "-pie", "-o", "tool", *words)
    if kind == "without section headers":
        tool("llvm-objcopy", "--strip-sections", "tool")
    path = "demo-1.0.data/scripts/tool"
    files = {"demo/__init__.py": "", path: Path("tool")}
    wheel = repair(make_wheel(tmp_path, files, tag=f"py3-none-linux_{MACHINE}", modes={path: 0o755}))
    shutil.rmtree("build")
    site = install("prefix", wheel)
    (bundled,) = os.listdir(site / "demo.libs")
    assert tool("prefix/bin/tool", bundled, env={"PYTHONPATH": str(site)}) == "7\n"
    if kind != "without section headers":
        for strip in "strip", "llvm-strip":
            tool(strip, "-o", site / "demo.scripts/stripped", site / "demo.scripts/tool")
            assert tool(site / "demo.scripts/stripped", bundled) == "7\n"
    assert os.fsencode(library.parent.parent) not in (site / "demo.scripts/tool").read_bytes()


def test_a_library_of_another_wheel_is_reached_by_a_relative_path(tmp_path):
    tag = f"py3-none-manylinux_2_17_{MACHINE}"
    library = link_library(tmp_path / "build/libp.so.1", function("p", 5, []), TARGET, link=["-soname=libp.so.1"])
    module = link_library(tmp_path / "_core.so", module_code("p"), TARGET, link=[library, f"-rpath={library.parent}"])
    provider = make_wheel(tmp_path / "deps", {"vendor/p/lib/libp.so.1": library}, "provider", tag=tag)
    wheel = make_wheel(tmp_path, {"demo/_core.so": module}, tag=f"cp312-abi3-linux_{MACHINE}", requires=["provider"])
    repaired = repair(wheel, "--exclude", "libp.so*", "--with", provider)
    assert "manylinux" in repaired.name and not any("libp" in name for name in members(repaired))
    shutil.rmtree("build")
    assert tool(sys.executable, "-c", PRINT_VALUES, f"{install('prefix', repaired, provider)}:demo._core") == "15\n"


@pytest.mark.parametrize(
    ("target", "platform", "kind"),
    [
        ("i686-linux-gnu", "linux_i686", "RPATH"),
        ("armv7-linux-gnueabihf", "linux_armv7l", "RPATH"),
        ("s390x-linux-gnu", "linux_s390x", "RPATH"),
        ("powerpc64le-linux-gnu", "linux_ppc64le", "RPATH"),
        ("aarch64-linux-android24", "android_24_arm64_v8a", "RUNPATH"),
    ],
)
def test_llvm_reads_the_edits_for_other_machines(target, platform, kind, tmp_path):
    Path("versions").write_text("V_1 { global: f; };")
    flags = ["-soname=libf.so", "--hash-style=gnu", "--version-script=versions"]
    library = link_library(tmp_path / "lib/libf.so", function("f", 1, []), target, link=flags)
    user = link_library(tmp_path / "libuser.so", function("g", 1, ["f"]), target, link=[library, "--hash-style=gnu"])
    wheel = make_wheel(tmp_path, {"demo/libuser.so": user}, tag=f"py3-none-{platform}")
    site = unpack(repair(wheel, "--ldpaths", library.parent), "site")
    (bundled,) = os.listdir(site / "demo.libs")
    shown = tool("sh", "-c", "llvm-readelf --all site/demo/libuser.so site/demo.libs/* 2>&1")
    assert "warning" not in shown
    assert re.search(rf"\({kind}\) .*\[\$ORIGIN/../demo.libs\]", shown)
    assert all(f in shown for f in (f"Shared library: [{bundled}]", f"soname: [{bundled}]", f"File: {bundled}"))
