"""Linux tags and --target, on files from a real linker."""

import re
import struct

import pytest
from support.packages import make_conda, make_wheel, make_zip
from support.program import check, inspect
from support.toolchain import LINUX, link_library, tool

ARM = "aarch64-linux-gnu"


def provider(folder, soname, versions, target=LINUX):
    """A stand-in for a system library, which defines each symbol at its version."""
    folder.mkdir(parents=True, exist_ok=True)
    script = folder / f"{soname}.map"
    script.write_text("".join(f"{version} {{ global: {name}; }};" for name, version in versions.items()))
    source = "".join(f"int {name}(void) {{ return 0; }}" for name in versions)
    options = [f"-soname={soname}", f"--version-script={script}"]
    return link_library(folder / soname, source, target, flags=["-fno-builtin"], link=options)


def user(folder, needs, target=LINUX, link=()):
    """A library that calls the symbols of `needs`, which maps sonames to symbols and those to versions."""
    libraries = [provider(folder / "system", soname, versions, target) for soname, versions in needs.items()]
    names = [name for versions in needs.values() for name in versions]
    calls = "".join(f"{name}();" for name in names)
    source = "".join(f"int {name}(void);" for name in names) + f"void run(void) {{ {calls} }}"
    return link_library(folder / "libdemo.so", source, target, flags=["-fno-builtin"], link=[*libraries, *link])


def wheel(folder, library, platform, python="cp312-cp312", more=None):
    return make_wheel(folder / "dist", {"demo/libdemo.so": library, **(more or {})}, tag=f"{python}-{platform}")


def test_names_the_symbols_who_breaks_and_the_tag_earned(tmp_path):
    library = user(tmp_path, {"libc.so.6": {"dlopen": "GLIBC_2.34", "stat": "GLIBC_2.33", "statx": "GLIBC_2.28"}})
    report = check(wheel(tmp_path, library, "manylinux_2_28_x86_64"))
    (finding,) = report.findings("symbol-version-too-new")
    assert report.exit == 1
    assert (finding["file"], finding["value"]) == ("demo/libdemo.so", "GLIBC_2.34")
    assert finding["detail"] == "needs a newer glibc (GLIBC_2.34) than the tag manylinux_2_28_x86_64 allows"
    assert finding["notes"] == [
        "needed for: dlopen",
        "also needs: GLIBC_2.33 (stat)",
        "fails on: Debian 10, Debian 11, RHEL 8, Ubuntu 20.04",
    ]
    assert finding["fix"].endswith("retag the wheel as manylinux_2_34_x86_64.")


def test_a_weak_version_need_is_optional(tmp_path):
    library = user(tmp_path, {"libc.so.6": {"dlopen": "GLIBC_2.34"}})
    table = int(re.search(r"\.gnu\.version_r +VERNEED +\w+ (\w+)", tool("readelf", "-SW", library))[1], 16)
    data = bytearray(library.read_bytes())
    data[table + 20] = 2  # VER_FLG_WEAK, in the first entry's vna_flags
    library.write_bytes(data)
    assert "Flags: WEAK" in tool("readelf", "-V", library)
    assert check(wheel(tmp_path, library, "manylinux_2_28_x86_64")).status("symbol-version-too-new") == "passed"


def test_a_bundled_runtime_supplies_its_own_versions(tmp_path):
    library = user(tmp_path, {"libstdc++.so.6": {"f": "GLIBCXX_3.4.30"}})
    runtime = {"demo/libstdc++.so.6": tmp_path / "system/libstdc++.so.6"}
    platform = "manylinux_2_28_x86_64"
    assert check(wheel(tmp_path, library, platform)).values("symbol-version-too-new") == ["GLIBCXX_3.4.30"]
    assert check(wheel(tmp_path, library, platform, more=runtime)).status("symbol-version-too-new") == "passed"


@pytest.mark.parametrize(
    ("needs", "tag", "by_symbols"),
    [
        ({"libc.so.6": {"f": "GLIBC_2.2.5"}}, "manylinux_2_5", "manylinux_2_5"),
        ({"libc.so.6": {"f": "GLIBC_2.14"}}, "manylinux_2_17", "manylinux_2_17"),
        ({"libc.so.6": {"f": "GLIBC_ABI_DT_RELR"}}, "manylinux_2_36", "manylinux_2_36"),
        ({"libc.so.6": {"f": "GLIBC_2.77"}}, "manylinux_2_77", "manylinux_2_77"),
        ({"libc.so.6": {"f": "GLIBC_PRIVATE"}}, "linux", "linux"),
        ({"libstdc++.so.6": {"f": "CXXABI_TM_1"}}, "manylinux_2_17", "manylinux_2_17"),
        ({"libmvec.so.1": {"f": "GLIBC_2.2.5"}}, "manylinux_2_24", "manylinux_2_5"),
        ({"libssl.so.3": {"f": "OPENSSL_3.0.0"}}, "linux", "manylinux_2_5"),
        ({"libc.musl-x86_64.so.1": {"f": "NONE"}}, "musllinux_1_2", "musllinux_1_2"),
    ],
)
def test_earned_tag(tmp_path, needs, tag, by_symbols):
    (earned,) = inspect(wheel(tmp_path, user(tmp_path, needs), "linux_x86_64"), "earned-tag")
    assert (earned["value"], earned["by-symbols"]) == (f"{tag}_x86_64", f"{by_symbols}_x86_64")


def test_a_target_judges_what_promises_nothing(tmp_path):
    library = user(tmp_path, {"libstdc++.so.6": {"f": "GLIBCXX_3.4.29"}, "libc.so.6": {"g": "GLIBC_2.17"}})
    for package in wheel(tmp_path, library, "linux_x86_64"), make_zip(tmp_path / "a.zip", {"libdemo.so": library}):
        assert check(package).status("symbol-version-too-new") == "not-applicable"
        assert check(package, "--target=rhel-9").status("symbol-version-too-new") == "passed"
        (finding,) = check(package, "--target=ubuntu-20.04").findings("symbol-version-too-new")
        assert finding["detail"] == "needs a newer libstdc++ (GLIBCXX_3.4.29) than Ubuntu 20.04 has (GLIBCXX_3.4.28)"
        assert check(package, "--target=alpine-3.21").values("wrong-libc") == ["glibc"]


@pytest.mark.parametrize(
    ("tag", "target", "expected"),
    [
        ("cp312-cp312-manylinux_2_34_x86_64", "ubuntu-20.04", "libc"),
        ("cp38-cp38-manylinux_2_28_x86_64", "ubuntu-20.04", "pip"),
        ("cp37-abi3-manylinux_2_17_x86_64", "ubuntu-20.04", "pip"),
        ("py3-none-manylinux2014_x86_64", "debian-10", "pip"),
        ("cp38-cp38-manylinux_2_17_x86_64.manylinux2014_x86_64", "ubuntu-20.04", "passed"),
        ("cp312-cp312-manylinux_2_28_x86_64", "ubuntu-20.04", "passed"),
        ("cp312-cp312-musllinux_1_2_x86_64", "alpine-3.21", "passed"),
        ("cp312-cp312-musllinux_1_2_x86_64", "ubuntu-20.04", "skipped"),
        ("cp312-cp312-manylinux_2_28_x86_64", "alpine-3.21", "skipped"),
        ("cp312-cp312-macosx_14_0_arm64", "ubuntu-20.04", "not-applicable"),
    ],
)
def test_whether_a_target_installs_a_tag(tmp_path, tag, target, expected):
    report = check(make_wheel(tmp_path, tag=tag, requires_python=">=3.6"), "--target", target)
    causes = [finding["attributes"]["cause"] for finding in report.findings("uninstallable-on-target")]
    assert (causes or [report.status("uninstallable-on-target")]) == [expected]


def test_a_target_is_served_by_the_twin_that_it_can_install(tmp_path):
    new = wheel(tmp_path, user(tmp_path, {"libc.so.6": {"f": "GLIBC_2.34"}}), "manylinux_2_34_x86_64")
    rules = {"uninstallable-on-target", "symbol-version-too-new"}
    wheel(tmp_path, user(tmp_path, {"libc.so.6": {"f": "GLIBC_2.17"}}, ARM), "manylinux2014_aarch64")
    assert rules <= check(new.parent, "--target=ubuntu-20.04").failed
    wheel(tmp_path, user(tmp_path, {"libc.so.6": {"f": "GLIBC_2.17"}}), "manylinux2014_x86_64")
    assert not rules & check(new.parent, "--target=ubuntu-20.04").failed


def test_a_target_that_no_input_is_built_for_does_not_pass(tmp_path):
    glibc = make_wheel(tmp_path, tag="cp312-cp312-manylinux_2_28_x86_64")
    words = ["--target=rhel-9", "--target=alpine-3.21", "--select=uninstallable-on-target"]
    report = check(glibc, *words)
    assert report.exit == 2 and "--target alpine-3.21" in report.outcome("uninstallable-on-target")["reason"]
    assert check(glibc, make_wheel(tmp_path, tag="cp312-cp312-musllinux_1_2_x86_64"), *words).exit == 0


def test_a_target_is_held_against_condas_glibc(tmp_path):
    package = make_conda(tmp_path, {"bin/demo": "#!/bin/sh\n"}, depends=["__glibc >=2.28,<3.0.a0"])
    report = check(package, "--target=amazonlinux-2", "--target=rhel-8")
    assert report.values("uninstallable-on-target") == ["amazonlinux-2"]


@pytest.mark.parametrize(("abi", "faults"), [("gnueabi", ["soft-float"]), ("gnueabihf", [])])
def test_arm_float_abi(tmp_path, abi, faults):
    library = user(tmp_path, {"libc.so.6": {"f": "GLIBC_2.4"}}, f"armv7-linux-{abi}")
    assert check(wheel(tmp_path, library, "manylinux_2_31_armv7l")).values("wrong-libc") == faults


def needs_level(level):
    """C that writes the note GNU_PROPERTY_X86_ISA_1_NEEDED, in a form that the linker passes through."""
    words = f"4, 16, 5, 0x554e47, 0xc0008002, 4, {1 << level - 1}, 0"
    return f'__asm__(".section .note.level,\\"a\\",@note; .balign 8; .long {words}; .text");'


def test_cpu_level(tmp_path):
    library = link_library(tmp_path / "libdemo.so", needs_level(3))
    package = wheel(tmp_path, library, "manylinux_2_34_x86_64")
    assert check(package).values("cpu-level-too-high") == ["x86-64-v3"]
    assert inspect(package, "earned-tag")[0]["value"] == "linux_x86_64"
    variant = make_wheel(
        tmp_path, {"demo/glibc-hwcaps/x86-64-v3/libdemo.so": library}, tag="py3-none-manylinux1_x86_64"
    )
    assert check(variant).status("cpu-level-too-high") == "passed"
    for level, status in (2, "failed"), (3, "passed"):
        conda = make_conda(tmp_path, {"lib/libdemo.so": library}, depends=[f"_x86_64-microarch-level >={level}"])
        assert check(conda).status("cpu-level-too-high") == status


@pytest.mark.parametrize(
    ("target", "platform", "page", "status"),
    [
        (ARM, "manylinux_2_28_aarch64", 4096, "failed"),
        (ARM, "musllinux_1_2_aarch64", 4096, "failed"),
        (ARM, "manylinux_2_28_aarch64", 65536, "passed"),
        (ARM, "android_24_arm64_v8a", 4096, "failed"),
        (ARM, "android_24_arm64_v8a", 16384, "passed"),
        (LINUX, "manylinux_2_28_x86_64", 4096, "passed"),
    ],
)
def test_page_alignment(tmp_path, target, platform, page, status):
    library = link_library(tmp_path / "libdemo.so", target=target, link=["-z", f"max-page-size={page}"])
    assert check(wheel(tmp_path, library, platform)).status("page-alignment") == status


def test_only_old_glibc_holds_a_segment_to_its_stated_alignment(tmp_path):
    data = bytearray(link_library(tmp_path / "libdemo.so").read_bytes())
    (table,), (count,) = struct.unpack_from("<Q", data, 32), struct.unpack_from("<H", data, 56)
    last_load = max(at for at in range(table, table + 56 * count, 56) if data[at : at + 4] == b"\1\0\0\0")
    struct.pack_into("<Q", data, last_load + 48, 0x200000)
    assert check(wheel(tmp_path, bytes(data), "manylinux_2_34_x86_64")).status("page-alignment") == "failed"
    assert check(wheel(tmp_path, bytes(data), "manylinux_2_35_x86_64")).status("page-alignment") == "passed"
