"""The rows of the benchmark that compare a generated input with one of a tenth of its size."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path

import workloads
from bench_rows import (
    Cells,
    Row,
    judged,
    package,
    seconds,
)
from timing import Work, compare, wheelgate


def growth(label: str, scale: int, limit: int, work: Callable[[int], Work], runs: int) -> Iterator[Cells]:
    large, small = compare(runs, work(scale), work(scale // 10))
    times, peaks = large.seconds / small.seconds, large.mebibytes / small.mebibytes
    yield [
        label.format(scale),
        seconds(large),
        judged(f"{times:.1f} times that of a tenth ({seconds(small)}); target {limit}", times <= limit),
        judged(f"{large.mebibytes:.0f} MiB; {small.mebibytes:.0f} for a tenth", peaks <= limit),
    ]


def check_of(workload: Callable[[int], Path]) -> Callable[[int], Work]:
    return lambda scale: wheelgate("check", workload(scale))


def own_rules(count: int) -> Work:
    return wheelgate("check", "--config", workloads.many_rules(count), package("scipy"))


def with_itself(count: int) -> Work:
    folder = workloads.many_conda_packages(count)
    return wheelgate("check", folder, "--with", folder)


def diff_of_folders(count: int) -> Work:
    return wheelgate("diff", workloads.many_wheels(count), workloads.many_wheels(count))


def waivers(count: int) -> Work:
    return wheelgate("check", "--config", workloads.many_waivers(count), workloads.many_symbols(count))


GROWTH: dict[str, Row] = {
    "members": functools.partial(growth, "{:,} members", 120_000, 10, check_of(workloads.many_members)),
    "symbols": functools.partial(growth, "{:,} exports", 5_000_000, 10, check_of(workloads.many_symbols)),
    "libraries": functools.partial(growth, "{:,} libraries in a graph", 2000, 10, check_of(workloads.many_libraries)),
    "rules": functools.partial(growth, "{:,} more rules, on scipy", 500, 10, own_rules),
    "zip64": functools.partial(growth, "A ZIP64 wheel of {:,} MB", 6500, 10, check_of(workloads.large_wheel)),
    "packages": functools.partial(growth, "`check DIR --with DIR`, {:,} conda packages", 1930, 12, with_itself),
    "wheels": functools.partial(growth, "`diff` of {:,} wheels", 2000, 12, diff_of_folders),
    "waivers": functools.partial(growth, "{:,} waivers for as many findings", 20_000, 12, waivers),
}
