"""Imports that carry no version, against the real C libraries and the real Python, and the tag that a wheel earns."""

import ctypes
import platform
import random
import sys
import tomllib

import pytest
from support.loaders import MACHINE, TARGET, host_command, loads, system_libc
from support.packages import make_wheel
from support.program import ROOT, check, inspect
from support.toolchain import link_library

MODULE = "demo/_core.so"
PYTHON = "cp{0}{1}-cp{0}{1}".format(*sys.version_info)


def table(name):
    return tomllib.loads((ROOT / f"rules/data/{name}.toml").read_text())


def importer(path, names, target=TARGET, link=(), flags=(), more=""):
    source = "".join(
        f'extern char import{i} __asm__("{name}"); void* use{i} = &import{i};' for i, name in enumerate(names)
    )
    return link_library(path, f"{source} int PyInit__core(void) {{ return 0; }} {more}", target, flags=flags, link=link)


def unresolved(folder, names, tag, link=()):
    wheel = make_wheel(folder, {MODULE: importer(folder / MODULE, names, link=link)}, tag=f"{tag}_{MACHINE}")
    findings = check(wheel, "--select", "unresolved-symbol").findings("unresolved-symbol")
    return {finding["value"]: finding["detail"] for finding in findings if finding["severity"] == "error"}


def test_pythons_symbols_are_those_of_the_running_python(tmp_path):
    names = [name for words in table("python-exports").values() for name in words.split() if name.startswith("Py")]
    names = [name for name in names if not name.startswith(("PyFPE_", "PyUnicodeUCS2_"))]  # they depend on the build
    missing = {name for name in names if not hasattr(ctypes.pythonapi, name)}
    assert set(unresolved(tmp_path, [*names, "PyArray_API"], f"{PYTHON}-manylinux_2_28")) == missing | {"PyArray_API"}
    assert len(missing) > 200


def test_the_finding_says_which_python_has_the_symbol(tmp_path):
    assert unresolved(tmp_path, ["PyErr_GetRaisedException", "PyString_FromString"], "cp311-cp311-manylinux_2_28") == {
        "PyErr_GetRaisedException": "came with Python 3.12, and the package is for 3.11",
        "PyString_FromString": "was removed after Python 2.7, and the package is for 3.11",
    }
    assert unresolved(tmp_path, ["PyUnheardOf_Get", "PyLong_AsInt"], "cp330-cp330-manylinux_2_28") == {}


@pytest.mark.parametrize("libc", ["glibc", "musl"])
def test_the_c_librarys_symbols_are_those_of_the_real_one(libc, tmp_path):
    host, symbols = host_command(libc, tmp_path), table("libc-symbols")
    names = [
        "strlcpy",
        "arc4random",
        "__cxa_thread_atexit_impl",
        "inet_net_pton",
        "fmtmsg",
        "__isoc23_strtol",
        "qsort_r",
    ]
    names += random.Random(1).sample(symbols["musl"].split(), 20) + ["backtrace", "mallinfo", "__printf_chk"]
    # The host links no libm, which every Python does.
    libm = [system_libc().with_name("libm.so.6"), "--no-as-needed"] if libc == "glibc" else []
    preload = link_library(tmp_path / "libfirst.so", target=TARGET, link=libm)
    missing = {name for name in names if not loads(host, importer(tmp_path / "one.so", [name], link=[preload]))}
    tag = "musllinux_1_2" if libc == "musl" else "manylinux_" + platform.libc_ver()[1].replace(".", "_")
    assert set(unresolved(tmp_path, names, f"{PYTHON}-{tag}")) == missing != set()


def test_a_symbol_that_moved_into_libc(tmp_path):
    librt = link_library(tmp_path / "librt.so.1", link=["-soname=librt.so.1"], target=TARGET)
    assert unresolved(tmp_path, ["shm_open"], f"{PYTHON}-manylinux_2_28") == {
        "shm_open": "is in librt.so.1 before glibc 2.34, which the file does not link"
    }
    assert unresolved(tmp_path, ["shm_open"], f"{PYTHON}-manylinux_2_28", [librt]) == {}
    assert unresolved(tmp_path, ["shm_open"], f"{PYTHON}-manylinux_2_34") == {}


def random_wheel(rng, folder):
    """The files and the Python of a wheel that has no fault but, perhaps, its platform tag."""
    architecture, target, triplet = rng.choice(
        [("x86_64", "x86_64-linux-gnu", "x86_64-linux-{}")] * 3
        + [
            ("aarch64", "aarch64-linux-gnu", "aarch64-linux-{}"),
            ("armv7l", "armv7-linux-gnueabihf", "arm-linux-{}eabihf"),
        ]
        + [
            ("armv6l", "armv6-linux-gnueabihf", "arm-linux-{}eabihf"),
            ("armv7l", "armv7-linux-gnueabi", "arm-linux-{}eabihf"),
        ]
    )
    libc, python = rng.choice(["gnu", "gnu", "musl"]), rng.choice(["36m", "312", "312"])
    pool = ["malloc", "getrandom", "shm_open", "gettid"] + (
        ["strlcpy", "arc4random", "backtrace"] if libc == "gnu" else []
    )
    names = rng.sample(pool, rng.randint(0, 2)) + ["PyFPE_jbuf"] * (python == "36m" and rng.random() < 0.3)
    link = ["--eh-frame-hdr", *rng.choice([[], [], [], ["--pack-dyn-relocs=relr"]])]
    # No tag helps a file with both DT_RELR and a version of glibc, which lld 22 does not mark.
    if libc == "gnu" and len(link) == 1 and rng.random() < 0.5:
        (folder / "versions").write_text(f"GLIBC_2.{rng.choice([17, 27, 33, 38])} {{ answer; }};")
        link += [
            link_library(
                folder / "libc.so.6", target=target, link=["-soname=libc.so.6", f"--version-script={folder}/versions"]
            )
        ]
        names += ["answer"]
    if rng.random() < 0.15:
        link += [link_library(folder / "libacme.so", "", target, link=["-soname=libacme.so"])]
    flags = (
        ["-fasynchronous-unwind-tables", "-march=skylake-avx512"]
        if architecture == "x86_64" and rng.random() < 0.2
        else []
    )
    more = "static int a; int* p = &a; double convert(unsigned long a) { return a; }" if "arm" not in target else ""
    module = importer(folder / "module.so", names, target, link, flags, more)
    return (
        {f"demo/_core.cpython-{python}-{triplet.format(libc)}.so": module},
        f"cp{python.rstrip('m')}-cp{python}",
        architecture,
    )


def test_a_wheel_passes_with_the_tag_that_it_earns(tmp_path):
    tags = set()
    for seed in range(60):
        folder = tmp_path / str(seed)
        folder.mkdir()
        files, python, architecture = random_wheel(random.Random(seed), folder)
        fields = {"name": f"demo{seed}", "requires_python": ">=3.6"}
        (earned,) = inspect(make_wheel(folder, files, tag=f"{python}-linux_{architecture}", **fields), "earned-tag")
        make_wheel(tmp_path / "dist", files, tag=f"{python}-{earned['value']}", **fields)
        tags.add(earned["value"])
    outcomes = check(tmp_path / "dist").json["outcomes"]
    assert [(o["package"], o["rule"]) for o in outcomes if o["status"] == "failed" and o["severity"] == "error"] == []
    assert {tag.partition("_")[0] for tag in tags} == {"linux", "manylinux", "musllinux"} and len(tags) > 10
    assert {tag for tag in tags if "armv6l" in tag} == {"linux_armv6l"}
