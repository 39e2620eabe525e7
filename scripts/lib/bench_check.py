"""The rows of the benchmark about `check`."""

import functools
import os
import subprocess
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import workloads
from bench_rows import (
    PEERS,
    Cells,
    Row,
    at_most,
    faster,
    judged,
    memory,
    package,
    peer_cost,
    seconds,
    title,
    with_build_tag,
)
from timing import BUILD, Cost, bytes_written, command, compare, floor, peer, wheelgate
from tools import CACHE, install

RUFF = "ruff==0.17.8"
# A larger binary goes through a scratch file.
SPOOLED_SIZE = 8 << 20
# Each costly search, the rules without which it is not made, and how much longer `check` may take with it.
SEARCHES = {
    "the GPU rules": ("*-gpu*,nccl-*,cudnn-*,cuda-*,component-version-skew", 1.1),
    "the secret search": ("leaked-secret", 1.1),
    "its code decoded": ("cpu-level-too-high,fast-math", 1.1),
    "its components found": ("undeclared-copyleft,sbom-mismatch,component-version-skew", 1.03),
}


def linux_wheel(name: str, speed_up: int, of_floor: float, mebibytes: int, runs: int) -> Iterator[Cells]:
    ours, least = compare(runs, wheelgate("check", package(name)), floor(package(name)))
    ratios = [
        at_most(ours, least, "the floor", of_floor),
        faster(ours, peer_cost("auditwheel", name, runs), "`auditwheel show`", speed_up),
    ]
    yield [title(name), seconds(ours), "<br>".join(ratios), memory(ours, mebibytes)]


def python_source(name: str, runs: int) -> Iterator[Cells]:
    """The whole audit of a wheel that is nearly all Python, and the parser alone."""
    wheel = package(name)
    with zipfile.ZipFile(wheel) as archive, tempfile.TemporaryDirectory() as folder:
        files = [file for file in archive.namelist() if file.endswith(".py")]
        archive.extractall(folder, files)
        # No rule applies to the files, so ruff only parses them.
        syntax_check = command(
            install(RUFF) / "bin/ruff", "check", "--no-cache", "--isolated", "--quiet", "--select=E902", folder
        )
        ours, ruff = compare(runs, wheelgate("check", wheel), syntax_check)
        sources = b"".join(b"%d\n%s" % (len(source), source) for source in map(archive.read, files))
    speed = float(subprocess.check_output([BUILD / "probe-python", "--speed"], input=sources).split()[0])
    ratios = [
        judged(f"parsed at {speed:.0f} MB/s on one core; target 150", speed >= 150),
        faster(ours, ruff, "ruff's syntax check", 2),
    ]
    yield [title(name), seconds(ours), "<br>".join(ratios), memory(ours, 128)]


def searches(name: str, runs: int) -> Iterator[Cells]:
    wheel = package(name)
    narrower = (wheelgate("check", f"--ignore={rules}", wheel) for rules, _ in SEARCHES.values())
    whole, *costs = compare(runs, wheelgate("check", wheel), *narrower)
    for (search, (_, limit)), without in zip(SEARCHES.items(), costs, strict=True):
        yield [f"{name} with {search}", seconds(whole), at_most(whole, without, "the time without", limit), ""]


def more_cores(runs: int) -> Iterator[Cells]:
    """No number of cores takes less time than the largest member, which is one stream that two cores keep busy."""
    torch = package("torch")
    alone = workloads.largest_member(torch)
    one, stream, least = compare(
        runs, wheelgate("check", "--jobs=1", torch), wheelgate("check", "--jobs=2", alone), floor(torch)
    )
    ratios = [
        f"{max(one.seconds / cores, stream.seconds) / least.seconds:.2f} of the floor at best on {cores} cores"
        for cores in (4, 16)
    ]
    ratios += [f"estimated from {seconds(one)} for the whole wheel on one"]
    yield [f"The largest member of {title('torch')}", seconds(stream), "<br>".join(ratios), ""]


def hip_kernels(runs: int) -> Iterator[Cells]:
    wheel = package("rocm")
    ours, least = compare(runs, wheelgate("check", wheel), floor(wheel))
    with zipfile.ZipFile(wheel) as archive:
        large = sum(entry.file_size for entry in archive.infolist() if entry.file_size > SPOOLED_SIZE)
    written = bytes_written("check", wheel)
    figure = f"{written / 1e6:.0f} of its large files' {large / 1e6:.0f} MB go to scratch files; target a third"
    ratios = [
        f"{ours.seconds / least.seconds:.2f} of the floor ({seconds(least)})",
        judged(figure, written <= large / 3),
    ]
    yield [f"{title('rocm')}, with HIP kernels", seconds(ours), "<br>".join(ratios), memory(ours, 128)]


def conda(runs: int) -> Iterator[Cells]:
    libtorch = package("libtorch")
    with zipfile.ZipFile(libtorch) as archive, tempfile.TemporaryDirectory(dir=CACHE) as folder:
        payload = archive.extract(f"pkg-{libtorch.stem}.tar.zst", folder)
        os.sync()
        ours, zstd = compare(runs, wheelgate("check", libtorch), command("zstd", "-t", payload))
    yield [f"conda {title('libtorch')} CUDA", seconds(ours), at_most(ours, zstd, "`zstd -t`", 1.3), memory(ours, 384)]


def bzip2(runs: int) -> Iterator[Cells]:
    ours, theirs = compare(runs, wheelgate("check", package("vtk")), command("bzip2", "-t", package("vtk")))
    ratio = f"{ours.seconds / theirs.seconds:.2f} of `bzip2 -t` ({seconds(theirs)})"
    yield [f"conda {title('vtk')}, a `.tar.bz2`", seconds(ours), ratio, f"{ours.mebibytes:.0f} MiB"]


def large_library(kind: str, label: str, runs: int) -> Iterator[Cells]:
    wheel = workloads.large_library(kind, package("torch"))
    ours, least = compare(runs, wheelgate("check", wheel), floor(wheel))
    yield [f"A {label} library of 1 GB", seconds(ours), at_most(ours, least, "the floor", 1.25), memory(ours, 256)]


def pure_wheel(runs: int) -> Iterator[Cells]:
    tool = "check-wheel-contents"
    wheel = package("requests")
    ours, theirs = compare(3 * runs, wheelgate("check", wheel), peer(*PEERS[tool], wheel))
    yield [title("requests"), seconds(ours), faster(ours, theirs, tool, 10), memory(ours, 32)]


def folder_of_wheels(runs: int) -> Iterator[Cells]:
    numpy = package("numpy")
    cores = [str(core) for core in sorted(os.sched_getaffinity(0))]
    on_one, on_two = (("taskset", "-c", ",".join(cores[:count])) for count in (1, 2))
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        wheels = [Path(folder, with_build_tag(numpy.name, number)) for number in range(50)]
        for wheel in wheels:
            wheel.hardlink_to(numpy)
        two, one, few = compare(
            runs,
            wheelgate("check", "--jobs=2", folder, launcher=on_two),
            wheelgate("check", "--jobs=1", folder, launcher=on_one),
            wheelgate("check", "--jobs=2", *wheels[:10], launcher=on_two),
        )
    peaks = judged(f"{two.mebibytes:.0f} MiB; {few.mebibytes:.0f} for 10", two.mebibytes <= 1.5 * few.mebibytes)
    yield ["50 copies of numpy, on two cores", seconds(two), faster(two, one, "on one", 1.7), peaks]


def peers(runs: int) -> Iterator[Cells]:
    for name in "cryptography", "numpy", "scipy", "torch":
        wheel = package(name)
        (ours,) = compare(runs, wheelgate("check", wheel))
        costs = {tool: peer_cost(tool, name, runs) for tool in PEERS if tool != "abi3audit" or "-abi3-" in wheel.name}
        total = Cost(sum(cost.seconds for cost in costs.values()))
        cells = [seconds(costs[tool]) if tool in costs else "" for tool in PEERS]
        yield [title(name), seconds(ours), *cells, f"{seconds(total)}, {total.seconds / ours.seconds:.0f} times"]


CHECK: dict[str, Row] = {
    "numpy": functools.partial(linux_wheel, "numpy", 10, 1.0, 128),
    "scipy": functools.partial(linux_wheel, "scipy", 10, 1.0, 128),
    "torch": functools.partial(linux_wheel, "torch", 4, 0.7, 128),
    "cores": more_cores,
    "rocm": hip_kernels,
    "scipy-searches": functools.partial(searches, "scipy"),
    "torch-searches": functools.partial(searches, "torch"),
    "conda": conda,
    "bzip2": bzip2,
    "macho": functools.partial(large_library, "macho", "Mach-O"),
    "pe": functools.partial(large_library, "pe", "PE"),
    "pure": pure_wheel,
    "django": functools.partial(python_source, "django"),
    "sympy": functools.partial(python_source, "sympy"),
    "folder": folder_of_wheels,
}
