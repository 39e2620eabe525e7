"""GPU containers: what is in them, the GPUs that they serve, and damage."""

import struct
import zlib

import pytest
from support.gpu import fatbin, fatbin_entry, hip_bundle, library_with, padded
from support.packages import make_wheel
from support.program import check, inspect
from support.toolchain import LINUX, WINDOWS

TAG = "py3-none-manylinux_2_28_x86_64"


def cuda_library(path, containers):
    """`containers` is like "sm_80 compute_80 | sm_90a"."""
    return library_with(path, ".nv_fatbin", b"".join(fatbin(*one.split()) for one in containers.split("|")))


def support(path, *gpus):
    found = inspect(path, "gpu-coverage", *(f"--target={gpu}" for gpu in gpus))
    return {one["value"]: one["support"] for one in found}


def verdict(path, *gpus):
    report = check(path, "--select=unsupported-gpu", *(f"--target={gpu}" for gpu in gpus))
    outcome = report.outcome("unsupported-gpu")
    return outcome["severity"] if outcome["status"] == "failed" else outcome["status"]


@pytest.mark.parametrize(("target", "section"), [(LINUX, ".nv_fatbin"), (WINDOWS, ".nv_fatb")])
def test_fatbins(tmp_path, target, section):
    content = fatbin("sm_80", "sm_90a", "compute_90") + bytes(8) + fatbin() + fatbin("sm_80", "sm_100f")
    found = inspect(library_with(tmp_path / "demo.bin", section, content, target), "gpu-arch")
    assert {(one["value"], one["kind"], int(one["containers"]), int(one["bytes"])) for one in found} == {
        ("sm_80", "sass", 2, 256),
        ("sm_90", "ptx", 1, 128),
        ("sm_90a", "sass", 1, 128),
        ("sm_100f", "sass", 1, 128),
    }


@pytest.mark.parametrize(
    ("target", "section", "version"),
    [(LINUX, ".hip_fatbin", None), (LINUX, ".hip_fatbin", 2), (LINUX, ".hip_fatbin", 3), (WINDOWS, ".hip_fat", 3)],
)
def test_hip_bundles(tmp_path, target, section, version):
    content = hip_bundle(tmp_path, "gfx90a:xnack-", "gfx942", compressed_version=version)
    content += hip_bundle(tmp_path, "gfx942", "gfx11-generic", compressed_version=version)
    assert content.startswith(b"CCOB") == bool(version)
    library = library_with(tmp_path / "demo.bin", section, content, target)
    found = {one["value"]: (one["kind"], int(one["containers"])) for one in inspect(library, "gpu-arch")}
    assert found == {"gfx90a:xnack-": ("amd", 1), "gfx942": ("amd", 2), "gfx11-generic": ("amd", 1)}
    assert support(library, "gfx942", "gfx90a", "gfx90a:xnack+", "gfx1101", "gfx1030") == {
        "gfx942": "native",
        "gfx90a": "partial",
        "gfx90a:xnack+": "none",
        "gfx1101": "partial",
        "gfx1030": "none",
    }


def test_first_compressed_format_with_zlib(tmp_path):
    """Today's bundler no longer writes it."""
    bundle = hip_bundle(tmp_path, "gfx908")
    compressed = padded(b"CCOB" + struct.pack("<HHIQ", 1, 0, len(bundle), 0) + zlib.compress(bundle))
    (found,) = inspect(library_with(tmp_path / "libdemo.so", ".hip_fatbin", compressed * 2), "gpu-arch")
    assert (found["value"], int(found["containers"])) == ("gfx908", 2)


@pytest.mark.parametrize(
    ("code", "served"),
    [
        ("sm_86", {"sm_86": "native", "sm_87": "native"}),
        ("sm_90a", {"sm_90": "native"}),
        ("compute_90a", {"sm_90": "jit"}),
        ("sm_100a", {"sm_100": "native"}),
        ("sm_100f", {"sm_100": "native", "sm_103": "native"}),
        ("compute_100f", {"sm_100": "jit", "sm_103": "jit"}),
        ("sm_100 compute_90", {"sm_90": "jit", "sm_100": "native", "sm_103": "native", "sm_120": "jit"}),
    ],
)
def test_compatibility(tmp_path, code, served):
    gpus = ["sm_80", "sm_86", "sm_87", "sm_90", "sm_100", "sm_103", "sm_120"]
    assert support(cuda_library(tmp_path / "libdemo.so", code), *gpus) == dict.fromkeys(gpus, "none") | served


@pytest.mark.parametrize(
    ("containers", "gpu", "expected"),
    [
        ("sm_80", "sm_90", "error"),
        ("sm_80 sm_90 | sm_80", "sm_90", "error"),
        ("sm_70 sm_80 sm_90 | sm_70 sm_80", "sm_90", "error"),
        ("sm_80 sm_90 | sm_80 compute_80", "sm_90", "passed"),
        ("sm_80 sm_90 sm_100 | sm_90a", "sm_100", "passed"),
        ("sm_80 sm_90 | sm_90", "sm_80", "passed"),
        ("sm_70 | sm_80 | sm_90", "sm_90", "passed"),
        ("sm_70 | sm_80 | sm_90 | sm_80 compute_80", "sm_100", "warning"),
        ("sm_70 sm_80 sm_90 | sm_80 sm_90", "sm_70", "warning"),
        ("sm_90a", "sm_100", "error"),
    ],
)
def test_container_by_container(tmp_path, containers, gpu, expected):
    assert verdict(cuda_library(tmp_path / "libdemo.so", containers), gpu) == expected


def test_package_of_several_libraries(tmp_path):
    general, hopper = cuda_library(tmp_path / "a.so", "sm_80 sm_90"), cuda_library(tmp_path / "b.so", "sm_90a")
    wheel = make_wheel(tmp_path, {"demo/libgeneral.so": general, "demo/libhopper.so": hopper}, tag=TAG)
    assert verdict(wheel, "sm_80") == "passed"
    assert verdict(wheel, "sm_80", "gfx942") == "passed"
    assert verdict(wheel, "gfx942") == "error"
    assert verdict(wheel) == verdict(wheel, "ubuntu-20.04") == "skipped"
    assert verdict(make_wheel(tmp_path / "pure"), "sm_80") == "not-applicable"
    assert {one["value"] for one in inspect(wheel, "gpu-coverage")} == {"sm_80", "sm_90"}


def with_field(content, offset, value):
    return content[:offset] + value + content[offset + len(value) :]


HUGE = struct.pack("<Q", 2**64 - 8)
BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"


@pytest.mark.parametrize(
    ("bad", "severity"),
    [
        pytest.param(fatbin("sm_90")[:-8], "error", id="cut short"),
        pytest.param(with_field(fatbin("sm_90"), 8, HUGE), "error", id="container size"),
        pytest.param(with_field(fatbin("sm_90"), 20, bytes(12)), "error", id="empty entry"),
        pytest.param(with_field(fatbin("sm_90"), 24, HUGE), "error", id="entry size"),
        pytest.param(BUNDLE + HUGE, "error", id="bundle count"),
        pytest.param(BUNDLE + struct.pack("<4Q", 1, 60, 2**64 - 1, 4) + b"-gfx", "error", id="bundle entry"),
        pytest.param(b"CCOB" + struct.pack("<HHIIQ", 2, 1, 0, 99, 0), "error", id="compressed size"),
        pytest.param(b"CCOB" + struct.pack("<HHIIQ", 2, 1, 32, 99, 0) + b"not zstd", "error", id="compressed data"),
        pytest.param(b"CCOB" + struct.pack("<HH", 9, 1), "warning", id="compressed version"),
        pytest.param(with_field(fatbin("sm_90"), 4, b"\2"), "warning", id="fatbin version"),
        pytest.param(fatbin(fatbin_entry("sm_90", kind=0x4000)), "warning", id="entry kind"),
        pytest.param(b"something else", "warning", id="magic"),
    ],
)
def test_bad_container_is_reported_with_its_offset(tmp_path, bad, severity):
    good = fatbin("sm_80")
    library = library_with(tmp_path / "libdemo.so", ".nv_fatbin", good + bad)
    report = check(library, "--select=unreadable-gpu-code")
    assert (report.failed, report.outcome("unreadable-gpu-code")["severity"]) == ({"unreadable-gpu-code"}, severity)
    (found,) = inspect(library, "unreadable-gpu-code")
    assert int(found["offset"]) == library.read_bytes().index(good) + len(good)
    assert [one["value"] for one in inspect(library, "gpu-arch")] == ["sm_80"]


def test_other_offloading_matters_only_with_a_target(tmp_path):
    library = library_with(tmp_path / "libdemo.so", ".llvm.offloading", b"\x10\xff\x10\xad")
    assert "unreadable-gpu-code" not in check(library).failed
    assert "unreadable-gpu-code" in check(library, "--target=sm_90").failed
