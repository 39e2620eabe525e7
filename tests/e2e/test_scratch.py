"""GPU kernels stay out of the scratch file, and nothing can hide by looking like them."""

import os
import random
import resource
import struct
import subprocess

import pytest
import zstandard
from support.gpu import fatbin, fatbin_entry, library_with, padded
from support.packages import MODULE, make_wheel
from support.program import BUILD, check, inspect
from support.sanitizers import skip_if_sanitized
from support.toolchain import LINUX, WINDOWS, link_library

MIB = 1 << 20
TAG = "cp312-cp312-manylinux_2_28_x86_64"


def kernels(count):
    return b"".join(fatbin(fatbin_entry(f"sm_{80 + n % 2 * 10}", payload=MIB + 8 * n)) for n in range(count))


def bundle(processor, size, is_compressed=False):
    name = f"hipv4-amdgcn-amd-amdhsa--{processor}".encode()
    header = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<4Q", 1, 4096, size, len(name)) + name
    plain = padded(header) + random.Random(size).randbytes(size)
    if not is_compressed:
        return padded(plain)
    frame = zstandard.compress(plain)
    return padded(b"CCOB" + struct.pack("<HHQQ8x", 3, 1, 32 + len(frame), len(plain)) + frame)


def hip_library(path, section, content):
    return library_with(path, section, content, alignment=4096)


def bytes_written(*words):
    child = subprocess.Popen([BUILD / "wheelgate", *map(str, words)], stdout=subprocess.DEVNULL)
    os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    with open(f"/proc/{child.pid}/io") as counters:
        written = int(dict(line.split(": ") for line in counters)["wchar"])
    assert child.wait() == 0
    return written


@pytest.mark.parametrize(("target", "section"), [(LINUX, ".nv_fatbin"), (WINDOWS, ".nv_fatb")])
def test_kernels_are_counted_but_not_written(tmp_path, target, section):
    library = library_with(tmp_path / "gpu.bin", section, kernels(60), target)
    found = {value["value"]: value["containers"] for value in inspect(library, "gpu-arch")}
    assert found == {"sm_80": "30", "sm_90": "30"}
    assert bytes_written("inspect", library, "--fact", "gpu-arch") < 20 * MIB


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize("count", [1, 20])
def test_hip_kernels_are_counted_but_not_written(tmp_path, count, is_compressed):
    bundles = [bundle(name, 30 * MIB // count + 7, is_compressed) for name in ["gfx90a", "gfx942"]]
    library = hip_library(tmp_path / "libgpu.so", ".hip_fatbin", b"".join(bundles) * count)
    found = {value["value"]: value["containers"] for value in inspect(library, "gpu-arch")}
    assert found == {"gfx90a": str(count), "gfx942": str(count)}
    assert bytes_written("inspect", library, "--fact", "gpu-arch") < 25 * MIB


def test_a_string_among_hip_kernels_is_found(tmp_path):
    content = bytearray(bundle("gfx942", 20 * MIB))
    content[19 * MIB : 19 * MIB + 15] = b"\0hidden-marker\0"
    library = hip_library(tmp_path / "libgpu.so", ".rodata", content)
    assert "hidden-marker" in [value["value"] for value in inspect(library, "string")]


def test_padded_containers_among_data_are_written_once(tmp_path):
    library = library_with(tmp_path / "libgpu.so", ".rodata", (kernels(1) + bytes(8)) * 40)
    assert bytes_written("check", library) < 45 * MIB


def test_a_dll_with_containers_among_data_is_written_once(tmp_path):
    library = library_with(tmp_path / "gpu.dll", ".rdata", kernels(40), WINDOWS)
    assert bytes_written("check", library) < 45 * MIB


def test_a_string_among_kernels_is_found(tmp_path):
    hidden = fatbin(fatbin_entry("sm_90", payload=MIB)[: -MIB // 2] + b"needle".ljust(MIB // 2, b"\0"))
    library = library_with(tmp_path / "libgpu.so", ".rodata", kernels(20) + hidden)
    assert "needle" in [value["value"] for value in inspect(library, "string")]


@pytest.mark.parametrize("jobs", [1, 4])
def test_tables_dressed_as_a_kernel_are_read(tmp_path, jobs):
    """The last entry claims the sections that follow it, among them the list of needed libraries."""
    claim = 4 * MIB
    entry = fatbin_entry("sm_90", payload=claim)[:-claim]
    container = fatbin()[:8] + struct.pack("<Q", len(entry) + claim) + entry
    (tmp_path / "blob").write_bytes(kernels(20) + container + bytes(MIB))
    source = f'.section .rodata\n.incbin "{tmp_path}/blob"\n.data\n.zero {claim}\n'
    absent = link_library(tmp_path / "libabsent.so", link=["-soname", "libabsent.so"])
    library = link_library(
        tmp_path / "libgpu.so.1", source, language="assembler", flags=["-Qunused-arguments"], link=[absent]
    )
    assert [value["value"] for value in inspect(library, "library", "--jobs", jobs)] == ["libabsent.so"]
    wheel = make_wheel(tmp_path, {"demo/__init__.py": "", "demo/libgpu.so.1": library}, tag=TAG)
    assert check(wheel, "--jobs", jobs).values("unresolved-library") == ["libabsent.so"]


def test_a_container_inside_a_claimed_kernel_is_read(tmp_path):
    """An entry in .rodata claims the start of the kernels' own section as its payload."""
    entry = fatbin_entry("sm_90", payload=4 * MIB)[: -4 * MIB]
    (tmp_path / "data").write_bytes(kernels(20) + fatbin()[:8] + struct.pack("<Q", len(entry) + 4 * MIB) + entry)
    (tmp_path / "code").write_bytes(bytes(MIB) + fatbin("sm_75") + bytes(4 * MIB))
    source = f'.section .rodata\n.incbin "{tmp_path}/data"\n.section .nv_fatbin,"a"\n.incbin "{tmp_path}/code"\n'
    library = link_library(tmp_path / "libgpu.so", source, language="assembler", flags=["-Qunused-arguments"])
    assert [value["value"] for value in inspect(library, "gpu-arch")] == ["sm_75"]


def test_a_table_inside_the_kernels_own_section_is_read(tmp_path):
    """The dynamic segment is moved into the last kernel, where no section header shows it."""
    absent = link_library(tmp_path / "libabsent.so", link=["-soname", "libabsent.so"])
    (tmp_path / "blob").write_bytes(kernels(20))
    source = f'.section .nv_fatbin,"a"\n.incbin "{tmp_path}/blob"\n'
    library = link_library(
        tmp_path / "libgpu.so", source, language="assembler", flags=["-Qunused-arguments"], link=[absent]
    )
    file = bytearray(library.read_bytes())
    headers = range(64, 64 + 56 * struct.unpack_from("<H", file, 56)[0], 56)
    (dynamic,) = (at for at in headers if struct.unpack_from("<I", file, at) == (2,))
    offset, size = struct.unpack_from("<Q16xQ", file, dynamic + 8)
    # The first segment starts at address 0, so an offset in it is also an address.
    hidden = 19 * MIB + MIB // 2
    file[hidden : hidden + size] = file[offset : offset + size]
    struct.pack_into("<QQQ", file, dynamic + 8, hidden, hidden, hidden)
    library.write_bytes(file)
    assert [value["value"] for value in inspect(library, "library")] == ["libabsent.so"]


def test_many_jobs_under_a_limit_on_addresses(tmp_path):
    skip_if_sanitized("the program maps terabytes")
    library = link_library(tmp_path / "libbig.so", "const char data[20 << 20] = {1};")
    files = {f"demo/lib{number}.so": library.read_bytes() + bytes([number]) for number in range(16)}
    wheel = make_wheel(tmp_path, MODULE | files, tag="py3-none-linux_x86_64")
    limited = check(wheel, "-j16", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)))
    assert limited.json == check(wheel).json
