"""What `repair` writes and refuses. tests/differential loads its results with the real loaders."""

import hashlib
import json
import os
import random
import resource
import signal
import struct
import subprocess
import time
import zipfile
from pathlib import Path

import pytest
from support.packages import make_wheel, make_zip
from support.program import BUILD, check
from support.repairs import attempt, function, install, members, module_code, repair
from support.toolchain import link_library, tool

TAG = "cp312-abi3-linux_x86_64"


def wheel_needing(library, files=None, link=(), **fields):
    module = link_library(Path("_core.so"), module_code("f"), link=[library, *link])
    return make_wheel(
        Path("dist"), {"demo/__init__.py": "", "demo/_core.abi3.so": module} | (files or {}), tag=TAG, **fields
    )


def library_at(path, source=None, link=()):
    path = Path(path).absolute()
    return link_library(path, source or function("f", 1, []), link=[f"-soname={path.name}", *link])


@pytest.fixture
def wheel():
    library = library_at("build/libf.so.1")
    return wheel_needing(library, link=[f"-rpath={library.parent}"])


def refused(done, status, *words):
    assert done.returncode == status, done.stdout + done.stderr
    assert all(word in done.stdout + done.stderr for word in words), done.stdout + done.stderr
    assert not list(Path().glob("wheelhouse/*")) and not list(Path().glob("wheelhouse/.*"))


def test_a_dry_run_prints_the_plan_that_the_real_run_follows(wheel):
    before = wheel.read_bytes()
    dry = attempt(wheel, "--dry-run")
    assert dry.returncode == 0 and not Path("wheelhouse").exists()
    assert f"from {Path('build/libf.so.1').absolute()}" in dry.stdout
    assert "manylinux1_x86_64.manylinux_2_5_x86_64" in dry.stdout
    assert attempt(wheel).stdout == dry.stdout.replace("Would write", "Wrote")
    assert wheel.read_bytes() == before
    assert check("wheelhouse", "--extend", "builtin:pypi").exit == 0


def test_the_bytes_depend_on_nothing_but_the_inputs():
    words = random.Random(0).choices([b"alpha", b"beta", b"gamma", b"\0\1"], k=700_000)
    Path("blob").write_bytes(b"".join(words))
    library = library_at("build/libf.so", function("f", 1, []) + '__asm__(".data\\n.incbin \\"blob\\"");')
    wheel = wheel_needing(library)
    one = repair(wheel, "--library-path", "build", "-j1", folder="one")
    Path("build").rename("elsewhere")
    os.utime("elsewhere/libf.so", (1, 1))
    assert repair(wheel, "--library-path", "elsewhere", "-j7", folder="seven").read_bytes() == one.read_bytes()
    assert any(b"".join(words) in content for content in members(one).values())
    dated = repair(wheel, "--library-path", "elsewhere", env={"SOURCE_DATE_EPOCH": "1700000000", "TZ": "Asia/Tokyo"})
    assert {info.date_time for info in zipfile.ZipFile(dated).infolist()} == {(2023, 11, 14, 22, 13, 20)}
    refused(attempt(wheel, env={"SOURCE_DATE_EPOCH": "yesterday"}), 2, "SOURCE_DATE_EPOCH")


def test_members_are_copied_still_compressed_unless_pypi_would_refuse_them(wheel):
    files = members(wheel) | {'demo/a,"é".txt': "text " * 999, "demo/run.sh": "", "demo-1.0.dist-info/RECORD.jws": "{}"}
    for method, kept in (zipfile.ZIP_STORED, zipfile.ZIP_STORED), (zipfile.ZIP_BZIP2, zipfile.ZIP_DEFLATED):
        repaired = repair(make_zip(wheel, files, {"demo/run.sh": 0o700}, method))
        with zipfile.ZipFile(repaired) as archive:
            assert archive.getinfo('demo/a,"é".txt').compress_type == kept
            assert archive.getinfo("demo/run.sh").external_attr >> 16 == 0o100755
            assert archive.namelist()[-1].endswith("/RECORD") and archive.testzip() is None
        assert not check(repaired, "--select", "record-mismatch,ambiguous-zip").failed


def test_more_members_than_a_plain_zip_can_count():
    files = {f"demo/{number}": "" for number in range(66_000)}
    repaired = repair(make_wheel(Path(), files), "--allow-pure-python-wheel")
    end = repaired.read_bytes()[-98:]
    assert (
        end.startswith(b"PK\6\6")
        and struct.unpack_from("<Q", end, 32)[0] == len(zipfile.ZipFile(repaired).namelist()) > 66_000
    )


@pytest.mark.parametrize(
    ("words", "environment", "platforms"),
    [
        (["--plat", "manylinux2014_x86_64"], {}, "manylinux2014_x86_64.manylinux_2_17_x86_64"),
        (
            [],
            {"AUDITWHEEL_PLAT": "manylinux_2_28_x86_64"},
            "manylinux1_x86_64.manylinux_2_28_x86_64.manylinux_2_5_x86_64",
        ),
        (["--only-plat"], {"AUDITWHEEL_PLAT": "manylinux_2_28_x86_64"}, "manylinux_2_28_x86_64"),
        (["--no-update-tags", "-z", "9", "-L", "/.libs"], {}, "linux_x86_64"),
    ],
)
def test_tags(words, environment, platforms, wheel):
    repaired = repair(wheel, *words, env=environment)
    assert repaired.name == f"demo-1.0-cp312-abi3-{platforms}.whl"
    lines = members(repaired)["demo-1.0.dist-info/WHEEL"].decode().splitlines()
    assert [line for line in lines if "Tag" in line] == [f"Tag: cp312-abi3-{tag}" for tag in platforms.split(".")]


def test_a_bundled_librarys_needs_decide_the_tag():
    Path("versions").write_text("GLIBC_2.34 { global: dlopen; };")
    libc = library_at("stub/libc.so.6", "int dlopen(void) { return 0; }", ["--version-script=versions"])
    wheel = wheel_needing(library_at("build/libf.so", function("f", 0, ["dlopen"]), [libc]))
    refused(attempt(wheel, "--library-path", "build", "--plat", "manylinux_2_28_x86_64"), 1, "symbol-version-too-new")
    refused(attempt(wheel, "--plat", "manylinux_2_28_aarch64"), 2, "not a tag for")
    assert repair(wheel, "--library-path", "build").name.endswith("-manylinux_2_34_x86_64.whl")


def test_a_missing_library_comes_with_the_places_searched():
    wheel = wheel_needing(library_at("build/libf.so"), link=["-rpath=/nonexistent/lib"])
    link_library(Path("arm/libf.so"), target="aarch64-linux-gnu")
    for words in [], ["--dry-run"]:
        refused(
            attempt(wheel, "--library-path", "arm", *words), 1, "needs libf.so", "arm, /nonexistent/lib", "--exclude"
        )
    assert "manylinux" in repair(wheel, "--exclude", "libf.*").name


def test_a_library_that_lacks_a_symbol_fails_the_proof():
    wheel = wheel_needing(library_at("build/libf.so"))
    library_at("old/libf.so", function("g", 1, []))
    refused(attempt(wheel, "--library-path", "old"), 1, "unresolved-symbol", "Nothing was written")
    repair(wheel, "--library-path", "old", "--ignore", "unresolved-symbol")


@pytest.mark.parametrize("fault", ["no such library", "no such symbol", "not required"])
def test_an_exclusion_is_proved_against_the_provider(fault):
    wheel = wheel_needing(library_at("build/libf.so"), requires=[] if fault == "not required" else ["other"])
    shipped = library_at(
        "p/libg.so" if fault == "no such library" else "p/libf.so",
        function("g" if fault == "no such symbol" else "f", 1, []),
    )
    provider = make_wheel(
        Path("deps"), {f"other/{shipped.name}": shipped}, "other", tag="py3-none-manylinux_2_17_x86_64"
    )
    refused(attempt(wheel, "--exclude", "libf.so", "--with", provider), 1, "error[unresolved-")


def test_libpython_is_unlinked_and_the_driver_left_out():
    others = [library_at(f"build/{name}", "int x;") for name in ("libpython3.12.so.1.0", "libcuda.so.1")]
    repaired = repair(wheel_needing(library_at("build/libf.so"), link=others), "--library-path", "build")
    site = install("prefix", repaired)
    assert len(os.listdir(site / "demo.libs")) == 1
    shown = tool("llvm-readelf", "--needed-libs", site / "demo/_core.abi3.so")
    assert "libcuda.so.1" in shown and "libpython" not in shown


def test_a_file_that_changed_after_record_was_written_is_not_passed_off():
    wheel = wheel_needing(library_at("build/libf.so"), after={"demo/__init__.py": "changed = 1"})
    done = attempt(wheel, "--library-path", "build", "-w", "out")
    assert done.returncode == 2 and "has changed since RECORD" in done.stderr and not Path("out").exists()


def test_a_folder_that_installers_treat_apart_is_refused(wheel):
    assert [attempt(wheel, f"--lib-sdir={name}").returncode for name in (".data", "-1.0.dist-info/x")] == [2, 2]


def test_tags_for_both_c_libraries_stay():
    files = {"demo/__init__.py": "", "demo/libf.so": library_at("build/libf.so")}
    wheel = make_wheel(Path("dist"), files, tag="py3-none-manylinux_2_28_x86_64.musllinux_1_2_x86_64")
    assert repair(wheel).name == wheel.name


def test_strip_removes_debug_information():
    library = link_library(Path("build/libf.so"), function("f", 1, []), flags=["-g"], link=["-soname=libf.so"])
    wheel = wheel_needing(library)
    for words in [], ["--strip"]:
        site = install(f"prefix{len(words)}", repair(wheel, "--library-path", "build", *words))
        shown = tool("llvm-readelf", "--sections", *site.glob("demo.libs/*"))
        assert (".debug_info" in shown) == (".symtab" in shown) == (not words)


def write(files):
    for path, content in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(content)


@pytest.mark.parametrize("manager", ["dpkg", "apk", "rpm", "conda", "brew"])
def test_a_sysroot_is_searched_as_its_loader_would_and_gives_licences(manager):
    real = "/opt/Cellar/eff/1.2/lib/libf.so.1.0" if manager == "brew" else "/opt/f/lib/libf.so.1.0"
    library = link_library(Path(f"root{real}"), function("f", 1, []), link=["-soname=libf.so.1"])
    write({"root/etc/ld.so.conf": "include /etc/ld.so.conf.d/*.conf\n", "root/etc/ld.so.conf.d/f.conf": "/links\n"})
    Path("root/links").mkdir()
    Path("root/links/libf.so.1").symlink_to(real)
    record = {"name": "eff", "version": "1.2", "files": ["lib/libf.so.1.0"], "extracted_package_dir": "cache"}
    records = {
        "dpkg": {
            "root/var/lib/dpkg/info/eff:amd64.list": f"/opt\n{real}\n",
            "root/var/lib/dpkg/status": "Package: other\nVersion: 9\n\nPackage: eff\nVersion: 1.2\n",
            "root/usr/share/doc/eff/copyright": "See /usr/share/common-licenses/Terms-1.0.",
            "root/usr/share/common-licenses/Terms-1.0": "the terms",
        },
        "apk": {
            "root/lib/apk/db/installed": "P:eff\nV:1.2\nL:MIT\nF:opt/f/lib\nR:libf.so.1.0\n\n",
            "root/usr/share/licenses/eff/COPYING": "the terms",
        },
        "rpm": {
            "root/var/lib/rpm/Packages": "",
            "root/usr/share/licenses/eff/COPYING": "the terms",
            "bin/rpm": f"#!/bin/sh\nprintf 'eff\\n1.2\\nMIT\\n{real}\\n/usr/share/licenses/eff/COPYING\\n'",
        },
        "conda": {"root/opt/f/conda-meta/eff.json": json.dumps(record), "cache/info/licenses/COPYING": "the terms"},
        "brew": {"root/opt/Cellar/eff/1.2/COPYING": "the terms"},
    }
    write(records[manager] | {"root/etc/os-release": 'ID="unix"\n'})
    if manager == "rpm":
        Path("bin/rpm").chmod(0o755)
    first = repair(wheel_needing(library), "--sysroot", "root", env={"PATH": "bin"})
    # A second repair has no build machine to ask, and must keep what the first one found.
    files = members(repair(first, "--strip", folder="again") if manager in ("dpkg", "conda") else first)
    assert b"the terms" in [content for name, content in files.items() if "/licenses/bundled/eff/" in name]
    components = json.loads(files["demo-1.0.dist-info/sboms/wheelgate.cdx.json"])["components"]
    ecosystem = {"dpkg": "deb/unix", "apk": "apk/unix", "rpm": "rpm/unix"}.get(manager, manager)
    assert f"pkg:{ecosystem}/eff@1.2" in [component.get("purl") for component in components]
    hashes = {each["name"]: each["hashes"][0]["content"] for each in components if each["type"] == "file"}
    assert hashes == {name: hashlib.sha256(content).hexdigest() for name, content in files.items() if ".so" in name}


def test_it_says_which_files_lief_has_not_read(wheel):
    assert "own readers" not in attempt(wheel).stdout
    assert attempt(wheel, "--limit", "reread-size=100").stdout.count("own readers") == 2


def test_the_input_is_never_replaced(wheel):
    before = wheel.read_bytes()
    refused(attempt(wheel, "-w", "dist", "--no-update-tags"), 2, "it is an input")
    assert wheel.read_bytes() == before


def test_a_full_disk_leaves_nothing(wheel):
    size = repair(wheel).stat().st_size
    refused(
        attempt(wheel, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size - 1, size - 1))),
        2,
        "too large",
    )


def test_a_signal_leaves_the_whole_wheel_or_nothing(wheel):
    make_zip(wheel, members(wheel) | {"demo/data": bytes(40 << 20)}, method=zipfile.ZIP_STORED)
    process = subprocess.Popen([BUILD / "wheelgate", "repair", wheel], stdout=subprocess.DEVNULL, env={})
    while process.poll() is None and not Path("wheelhouse").exists():
        time.sleep(0.001)
    process.send_signal(signal.SIGTERM)
    process.wait()
    for path in Path("wheelhouse").iterdir():
        assert path.suffix == ".whl" and zipfile.ZipFile(path).testzip() is None


def test_one_bad_wheel_does_not_cost_the_others(wheel):
    Path("dist/bad-1.0-py3-none-linux_x86_64.whl").write_bytes(wheel.read_bytes()[:-40])
    make_wheel(Path("dist"), name="pure")
    make_wheel(Path("dist"), name="phone", tag="py3-none-ios_13_0_arm64_iphoneos")
    make_wheel(Path("dist"), name="lost", tag=TAG, after={"demo/__init__.py": None})
    done = attempt("dist")
    assert done.returncode == 2 and len(done.stderr.splitlines()) == 4, done.stderr
    assert [name.split("-")[0] for name in os.listdir("wheelhouse")] == ["demo"]


@pytest.mark.parametrize(
    "words", ["--patcher patchelf", "--ignore-missing-dependencies", "--include a.dll", "-d", "--custom-patch"]
)
def test_other_tools_options_are_refused_by_name(words):
    refused(attempt("demo.whl", *words.split()), 2, words.split()[0], "is not supported: ")
