"""The rows of the benchmark about the other commands, and the options that add work to `check`."""

import functools
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import locks
import workloads
import zstandard
from bench_rows import (
    PEERS,
    Cells,
    Row,
    at_most,
    faster,
    judged,
    memory,
    package,
    seconds,
    title,
    with_build_tag,
)
from timing import BUILD, Cost, command, compare, peer, wheelgate
from tools import CACHE, install

PATCHELF = "patchelf==0.17.2.4"
MANY_EXPORTS = 800_000


def beside_check(name: str, runs: int) -> Iterator[Cells]:
    wheel = package(name)
    works = {
        "`--snapshot`": wheelgate("check", wheel, "--snapshot=out.snapshot"),
        "`builtin:pytorch`": wheelgate("check", wheel, "--extend=builtin:pytorch"),
        "`inspect`": wheelgate("inspect", wheel),
        "`sbom`": wheelgate("sbom", wheel),
    }
    plain, *costs = compare(runs, wheelgate("check", wheel), *works.values())
    for work, ours in zip(works, costs, strict=True):
        yield [f"{work} of {title(name)}", seconds(ours), at_most(ours, plain, "`check`", 1.25), memory(ours, 256)]


def html_diff(runs: int) -> Iterator[Cells]:
    old, new = package("old-torch"), package("torch")
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "diff.html")
        ours, *checks = compare(
            runs, wheelgate("diff", old, new, f"--output=html={page}"), wheelgate("check", old), wheelgate("check", new)
        )
        size = page.stat().st_size / 2**20
    ratios = [
        at_most(ours, Cost(sum(cost.seconds for cost in checks)), "two checks", 1.25),
        judged(f"a page of {size:.1f} MiB; target 3", size <= 3),
    ]
    yield ["`diff` of torch 2.2.0 and 2.5.0, as HTML", seconds(ours), "<br>".join(ratios), memory(ours, 256)]


def renamed_exports(_runs: int) -> Iterator[Cells]:
    """Only the memory has a target, so it runs once."""
    ours = wheelgate("diff", workloads.many_symbols(MANY_EXPORTS), workloads.renamed_symbols(MANY_EXPORTS))()
    yield [f"`diff` with {MANY_EXPORTS:,} renamed exports", seconds(ours), "", memory(ours, 400)]


def forbidden_exports(_runs: int) -> Iterator[Cells]:
    """`wheelgate` takes no audit that stopped at a limit."""
    ours = wheelgate("check", workloads.many_symbols(MANY_EXPORTS), "--config", workloads.many_waivers(0))()
    yield [f"A rule that forbids {MANY_EXPORTS:,} exports", seconds(ours), "", f"{ours.mebibytes:.0f} MiB"]


def folder_with_itself(runs: int) -> Iterator[Cells]:
    folder = workloads.many_conda_packages(193)
    ours, plain = compare(runs, wheelgate("check", folder, "--with", folder), wheelgate("check", folder))
    ratio = at_most(ours, plain, "`check DIR`", 1.5)
    yield ["`check DIR --with DIR`, 193 conda packages", seconds(ours), ratio, f"{ours.mebibytes:.0f} MiB"]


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


COMMANDS: dict[str, Row] = {
    "torch-commands": functools.partial(beside_check, "torch"),
    "diff": html_diff,
    "renamed": renamed_exports,
    "forbidden": forbidden_exports,
    "with": folder_with_itself,
    "snapshots": snapshots,
    "abicheck": abicheck,
    "deps": dependencies,
    "repair-scipy": functools.partial(repair_published, "scipy"),
    "repair-pyarrow": functools.partial(repair_published, "pyarrow"),
    "repair-large": repair_large_library,
}
