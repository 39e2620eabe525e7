"""Holds wheelgate to its targets of time and memory, times its peers, and prints Markdown tables."""

import argparse
import functools
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import locks
import workloads
import zstandard
from published import fetch
from timing import BUILD, Cost, command, compare, floor, peer, wheelgate
from tools import CACHE, ToolError, install

PACKAGES = {
    "numpy": (
        "numpy-2.2.6-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl",
        "fd83c01228a688733f1ded5201c678f0c53ecc1006ffbc404db9f7a899ac6249",
    ),
    "scipy": (
        "scipy-1.15.3-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl",
        "271e3713e645149ea5ea3e97b57fdab61ce61333f97cfae392c28ba786f9bb49",
    ),
    "pyarrow": (
        "pyarrow-27.0.0-cp312-cp312-manylinux_2_28_x86_64.whl",
        "b7c4215d1230d7af4f53c88010bd94a30d91c5b6fc75b4e2dbc49dd366e9fd69",
    ),
    "torch": (
        "torch-2.5.0-cp311-cp311-manylinux1_x86_64.whl",
        "499a68a756d3b30d10f7e0f6214dc3767b130b797265db3b1c02e9094e2a07be",
    ),
    "libtorch": (
        "linux-64/libtorch-2.10.0-cuda129_mkl_hd6d2a1f_303.conda",
        "6e6a0d47573bf30ccbab013ba89c00b80fbe8bf86d07aaa7f96e040f98b77e69",
    ),
    "vtk": (
        "linux-64/vtk-7.0.0-py27_1.tar.bz2",
        "67ce237b0dd0c5f5d9576b503f5d99408f6195beec8fbd0ca237ca99a62a4878",
    ),
    "requests": (
        "requests-2.32.4-py3-none-any.whl",
        "27babd3cda2a6d50b30443204ee89830707d396671944c998b5975b031ac2b2c",
    ),
    "django": (
        "django-6.1.4-py3-none-any.whl",
        "941282c664a01ab88c5d895c53ddcd30bb171df880a8f21cae526823ee6ce57b",
    ),
    "sympy": (
        "sympy-1.14.0-py3-none-any.whl",
        "e091cc3e99d2141a0ba2847328f5479b05d94a6635cb96148ccb3f34671bd8f5",
    ),
    "cryptography": (
        "cryptography-46.0.3-cp311-abi3-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
        "01ca9ff2885f3acc98c29f1860552e37f6d7c7d013d7334ff2a9de43a449315d",
    ),
}
PEERS = {
    "auditwheel": ("auditwheel==6.8.2", "show"),
    "pydistcheck": ("pydistcheck==0.11.3",),
    "check-wheel-contents": ("check-wheel-contents==0.6.3",),
    "twine": ("twine==7.0.0", "check"),
    "abi3audit": ("abi3audit==0.0.26",),
}
PATCHELF = "patchelf==0.17.2.4"
RUFF = "ruff==0.17.8"
GPU_RULES = "*-gpu*,nccl-*,cudnn-*,cuda-*,component-version-skew"
COMPONENT_RULES = "undeclared-copyleft,sbom-mismatch,component-version-skew"
# A peer that takes longer than this runs once.
SLOW_SECONDS = 3

Cells = list[str]
Row = Callable[[int], Iterator[Cells]]


def package(name: str) -> Path:
    return fetch(*PACKAGES[name])


def title(name: str) -> str:
    return " ".join(package(name).name.split("-")[:2])


def seconds(cost: Cost) -> str:
    return f"{cost.seconds:.3g} s"


def judged(figure: str, holds: bool) -> str:
    return figure if holds else f"**{figure}: missed**"


def at_most(ours: Cost, other: Cost, what: str, limit: float) -> str:
    ratio = ours.seconds / other.seconds
    return judged(f"{ratio:.2f} of {what} ({seconds(other)}); target {limit}", ratio <= limit)


def faster(ours: Cost, other: Cost, what: str, least: float) -> str:
    ratio = other.seconds / ours.seconds
    return judged(f"{ratio:.3g} times as fast as {what} ({seconds(other)}); target {least}", ratio >= least)


def memory(ours: Cost, limit: float) -> str:
    return judged(f"{ours.mebibytes:.0f} MiB; target {limit:.0f}", ours.mebibytes <= limit)


@functools.cache
def peer_cost(tool: str, name: str, runs: int) -> Cost:
    work = peer(*PEERS[tool], package(name))
    first = work()
    return first if first.seconds > SLOW_SECONDS else compare(runs, work)[0]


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
        f"{ours.seconds / ruff.seconds:.2f} of ruff's syntax check ({seconds(ruff)})",
    ]
    yield [title(name), seconds(ours), "<br>".join(ratios), memory(ours, 128)]


def pytorch_pack(runs: int) -> Iterator[Cells]:
    torch = package("torch")
    ours, least = compare(runs, wheelgate("check", "--extend=builtin:pytorch", torch), floor(torch))
    yield ["torch with `builtin:pytorch`", seconds(ours), at_most(ours, least, "the floor", 1.25), memory(ours, 384)]


def gpu_facts(runs: int) -> Iterator[Cells]:
    torch = package("torch")
    ours, without = compare(runs, wheelgate("check", torch), wheelgate("check", f"--ignore={GPU_RULES}", torch))
    yield ["torch with the GPU rules", seconds(ours), at_most(ours, without, "the time without", 1.1), ""]


def secret_search(runs: int) -> Iterator[Cells]:
    torch = package("torch")
    ours, without = compare(runs, wheelgate("check", torch), wheelgate("check", "--ignore=leaked-secret", torch))
    yield ["torch with the secret search", seconds(ours), at_most(ours, without, "the time without", 1.1), ""]


def decoding(runs: int) -> Iterator[Cells]:
    for name, count in ("scipy", 3 * runs), ("torch", runs):
        wheel = package(name)
        ours, without = compare(
            count, wheelgate("check", wheel), wheelgate("check", "--ignore=cpu-level-too-high,fast-math", wheel)
        )
        yield [f"{name} with its code decoded", seconds(ours), at_most(ours, without, "the time without", 1.1), ""]


def components(runs: int) -> Iterator[Cells]:
    for name, count in ("scipy", 3 * runs), ("torch", runs):
        wheel = package(name)
        sbom, whole, without = compare(
            count,
            wheelgate("sbom", wheel),
            wheelgate("check", wheel),
            wheelgate("check", f"--ignore={COMPONENT_RULES}", wheel),
        )
        yield [
            f"{name} with its components found",
            seconds(whole),
            at_most(whole, without, "the time without", 1.03),
            "",
        ]
        yield [f"`sbom` of {name}", seconds(sbom), at_most(sbom, whole, "`check`", 1.25), f"{sbom.mebibytes:.0f} MiB"]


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


def with_build_tag(file: str, number: int) -> str:
    name, version, tags = file.split("-", 2)
    return f"{name}-{version}-{number}-{tags}"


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


def snapshots(runs: int) -> Iterator[Cells]:
    """The snapshot of the torch wheel under 200 file names, which its first frame holds."""
    torch = package("torch")
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        wheelgate("check", torch, "--snapshot", Path(folder, "0.snapshot"))()
        whole = Path(folder, "0.snapshot").read_bytes()
        magic, length, rest = whole.split(b"\n", 2)
        contents = json.loads(zstandard.decompress(rest[: int(length)]))
        readings = rest[int(length) :]
        for number in range(200):
            contents["packages"][0]["file"] = with_build_tag(torch.name, number)
            frame = zstandard.compress(json.dumps(contents).encode())
            Path(folder, f"{number}.snapshot").write_bytes(b"%s\n%d\n%s%s" % (magic, len(frame), frame, readings))
        (ours,) = compare(runs, wheelgate("check", folder))
    work = f"200 snapshots of torch, {len(whole) / 1024:.0f} KiB each"
    yield [work, seconds(ours), judged("target 5 s", ours.seconds < 5), f"{ours.mebibytes:.0f} MiB"]


def growth(label: str, scale: int, arguments: Callable[[int], list[str | Path]], runs: int) -> Iterator[Cells]:
    large, small = compare(runs, wheelgate("check", *arguments(scale)), wheelgate("check", *arguments(scale // 10)))
    times, peaks = large.seconds / small.seconds, large.mebibytes / small.mebibytes
    yield [
        label.format(scale),
        seconds(large),
        judged(f"{times:.1f} times that of a tenth ({seconds(small)}); target 10", times <= 10),
        judged(f"{large.mebibytes:.0f} MiB; {small.mebibytes:.0f} for a tenth", peaks <= 10),
    ]


def peers(runs: int) -> Iterator[Cells]:
    for name in "cryptography", "numpy", "scipy", "torch":
        wheel = package(name)
        (ours,) = compare(runs, wheelgate("check", wheel))
        costs = {tool: peer_cost(tool, name, runs) for tool in PEERS if tool != "abi3audit" or "-abi3-" in wheel.name}
        total = Cost(sum(cost.seconds for cost in costs.values()))
        cells = [seconds(costs[tool]) if tool in costs else "" for tool in PEERS]
        yield [title(name), seconds(ours), *cells, f"{seconds(total)}, {total.seconds / ours.seconds:.0f} times"]


def abicheck(runs: int) -> Iterator[Cells]:
    wheel = package("cryptography")
    (ours,) = compare(runs, wheelgate("diff", wheel, wheel))
    theirs = peer("abicheck==0.7.0", "compare", wheel, wheel)()
    ratio = f"{theirs.seconds / ours.seconds:.0f} times as fast as `abicheck compare` ({seconds(theirs)})"
    yield [f"`diff` of {title('cryptography')} with itself", seconds(ours), ratio, f"{ours.mebibytes:.0f} MiB"]


def dependencies(runs: int) -> Iterator[Cells]:
    targets = ["--target=rhel-8,ubuntu-24.04,alpine-3.22", "--python=3.12"]
    with locks.served_project(200) as (folder, index):
        for file in "uv.lock", "pyproject.toml":
            (ours,) = compare(runs, command(BUILD / "wheelgate", "deps", folder / file, "-i", index, *targets))
            work = f"`deps` of a {file} with 200 packages, on three targets"
            yield [work, seconds(ours), judged("target 2 s", ours.seconds < 2), f"{ours.mebibytes:.0f} MiB"]


def repair_costs(wheel: Path, libraries: Path | None, runs: int) -> tuple[Cost, Cost]:
    """auditwheel runs only once. It finds the libraries that are in the wheel by itself."""
    variables = [f"PATH={install(PATCHELF) / 'bin'}:{os.environ['PATH']}", f"LD_LIBRARY_PATH={libraries or ''}"]
    (ours,) = compare(runs, command("env", *variables, BUILD / "wheelgate", "repair", wheel))
    folder = install(PEERS["auditwheel"][0])
    return ours, command(
        "env", *variables, f"PYTHONPATH={folder}", sys.executable, "-m", "auditwheel", "repair", wheel
    )()


def repair_published(name: str, runs: int) -> Iterator[Cells]:
    ours, theirs = repair_costs(package(name), None, runs)
    yield [
        f"`repair` of {title(name)}",
        seconds(ours),
        faster(ours, theirs, "`auditwheel repair`", 10),
        memory(ours, 256),
    ]


def repair_large_library(runs: int) -> Iterator[Cells]:
    build = workloads.unrepaired_build(package("torch"))
    ours, theirs = repair_costs(next(build.glob("*.whl")), build, runs)
    ratio = faster(ours, theirs, "`auditwheel repair`", 3)
    yield ["`repair` that bundles 500 MB", seconds(ours), ratio, memory(ours, 256)]


def own_rules(count: int) -> list[str | Path]:
    return ["--config", workloads.many_rules(count), package("scipy")]


TARGETS: dict[str, Row] = {
    "numpy": functools.partial(linux_wheel, "numpy", 10, 1.25, 128),
    "scipy": functools.partial(linux_wheel, "scipy", 10, 1.25, 128),
    "torch": functools.partial(linux_wheel, "torch", 4, 1.0, 256),
    "pytorch": pytorch_pack,
    "gpu": gpu_facts,
    "secrets": secret_search,
    "decoding": decoding,
    "sbom": components,
    "conda": conda,
    "bzip2": bzip2,
    "macho": functools.partial(large_library, "macho", "Mach-O"),
    "pe": functools.partial(large_library, "pe", "PE"),
    "pure": pure_wheel,
    "django": functools.partial(python_source, "django"),
    "sympy": functools.partial(python_source, "sympy"),
    "folder": folder_of_wheels,
    "snapshots": snapshots,
    "abicheck": abicheck,
    "deps": dependencies,
    "repair-scipy": functools.partial(repair_published, "scipy"),
    "repair-pyarrow": functools.partial(repair_published, "pyarrow"),
    "repair-large": repair_large_library,
}
GROWTH: dict[str, Row] = {
    "members": functools.partial(growth, "{:,} members", 120_000, lambda n: [workloads.many_members(n)]),
    "symbols": functools.partial(growth, "{:,} exports", 5_000_000, lambda n: [workloads.many_symbols(n)]),
    "libraries": functools.partial(growth, "{:,} libraries in a graph", 2000, lambda n: [workloads.many_libraries(n)]),
    "rules": functools.partial(growth, "{:,} more rules, on scipy", 500, own_rules),
    "zip64": functools.partial(growth, "A ZIP64 wheel of {:,} MB", 6500, lambda n: [workloads.large_wheel(n)]),
}
TABLES: list[tuple[Cells, dict[str, Row]]] = [
    (["Work", "Time", "Ratio", "Peak memory"], TARGETS),
    (["Growth", "Time", "Ratio", "Peak memory"], GROWTH),
    (["Wheel", "wheelgate", *PEERS, "All of them"], {"peers": peers}),
]


def print_line(cells: Cells) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    names = [name for _, rows in TABLES for name in rows]
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--runs", type=int, default=3, help="a time is the median of at least so many (default: 3)")
    options = parser.parse_args()
    if unknown := [name for name in options.rows if name not in names]:
        parser.error(f"there is no row named {unknown[0]}")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    for heading, rows in TABLES:
        if chosen := [row for name, row in rows.items() if name in (options.rows or names)]:
            print_line(heading)
            print_line(["---"] * len(heading))
            for row in chosen:
                for cells in row(options.runs):
                    print_line(cells)
            print()


if __name__ == "__main__":
    try:
        main()
    except ToolError as error:
        sys.exit(str(error))
