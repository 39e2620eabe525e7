"""What the rows of the benchmark share: the published packages, the peers, and how a figure is held to its target."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path

from published import fetch
from timing import Cost, compare, peer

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
    "old-torch": (
        "torch-2.2.0-cp311-cp311-manylinux1_x86_64.whl",
        "0d1c580e379c0d48f0f0a08ea28d8e373295aa254de4f9ad0631f9ed8bc04c24",
    ),
    "libtorch": (
        "linux-64/libtorch-2.10.0-cuda129_mkl_hd6d2a1f_303.conda",
        "6e6a0d47573bf30ccbab013ba89c00b80fbe8bf86d07aaa7f96e040f98b77e69",
    ),
    "vtk": (
        "linux-64/vtk-7.0.0-py27_1.tar.bz2",
        "67ce237b0dd0c5f5d9576b503f5d99408f6195beec8fbd0ca237ca99a62a4878",
    ),
    "rocm": (
        "cupy_rocm_7_0-14.2.0-cp312-cp312-manylinux2014_x86_64.whl",
        "4912fcd48491adc332ebc7ed6f1d7487545ee2b9cf6fcc906b7827dbe182fe7f",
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


def with_build_tag(file: str, number: int) -> str:
    name, version, tags = file.split("-", 2)
    return f"{name}-{version}-{number}-{tags}"
