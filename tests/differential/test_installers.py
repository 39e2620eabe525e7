"""If pip, uv, conda or micromamba refuses a package, `check` gives an error, and names only those that do refuse it.

WHEELGATE_WIDE=SEED runs every listed value through conda too, and many more random edits. WHEELGATE_NEW_UV gives the
path of uv 0.14, which refuses more than the uv of the test environment.
"""

import itertools
import os
import random
import re
from contextlib import suppress
from unittest import mock

import pytest
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from support.installers import NEW_UV, OLD_PIP, conda_clients, refusals, wheel_clients
from support.packages import make_conda, make_wheel
from support.program import check
from support.variations import variations
from support.varied_conda import CONDA_FIELDS, write_conda
from support.varied_wheels import WHEEL_FIELDS, write_wheel

from packaging import _manylinux, tags

WIDE = os.environ.get("WHEELGATE_WIDE")
SEED = WIDE or "installers"
CLIENT = rf"{OLD_PIP}|pip check|pip|uv(?: 0\.\d+)?|conda|micromamba(?: \d\.\d)?|Python"
NAMING = re.compile(rf"({CLIENT})(?: and ({CLIENT}))? (?:refuses?|fails|does not install)")
# A name with no version stands for any version of that client.
VERSIONS = {"pip": {"pip", OLD_PIP}, "uv": {"uv", NEW_UV}, "uv 0.12": {"uv"}}


def errors_in(report):
    failed = [o for o in report.json["outcomes"] if o["status"] == "failed" and o["severity"] == "error"]
    values = [value for outcome in failed for finding in outcome["findings"] for value in finding["values"]]
    said = [" ".join([v.get("detail") or "", *v.get("notes", [])]) for v in values if not v.get("warning-because")]
    return " | ".join(said)


def disagreement(path, kind, refused, clients):
    """`kind` is ordinary, odd or edited. An edit may make several faults, of which a client meets only the first."""
    report = check(path)
    said = errors_in(report)
    if kind == "ordinary":
        return f"is ordinary: {said}" if refused or report.exit else None
    if refused and report.exit != 1:
        return f"exits with {report.exit}"
    named = [VERSIONS.get(name, {name}) for pair in NAMING.findall(said) for name in pair if name]
    asked = {*clients, "pip check", "Python"}
    if kind == "odd" and refused and not any(names & refused.keys() or not names & asked for names in named):
        return f"names no one who refuses it: {said}"
    # pip check and Python have no say about a wheel that pip does not install.
    asked -= {"pip check", "Python"} if "pip" in refused else set()
    if (kind == "odd" or not refused) and any(names <= asked and not names & refused.keys() for names in named):
        return f"names one who takes it: {said}"
    return None


def assert_agreement(cases, installs, clients, folder):
    answers = refusals(clients, installs, folder)
    assert 0.2 < sum(map(bool, answers)) / len(answers) < 0.8
    wrong = []
    for (name, value, kind), files, refused in zip(cases, installs, answers, strict=True):
        if problem := disagreement(files[-1], kind, refused, clients):
            wrong.append(f"{name} = {value!r}, refused by {list(refused)}, {problem}")
    assert not wrong, "\n".join(wrong)


def is_for_another_python(name, value, kind):
    """An edit can make a sound wheel that this Python is not meant to install."""
    with suppress(InvalidSpecifier, InvalidWheelFilename):
        if kind == "edited" and name == "Requires-Python":
            return "3.12.5" not in SpecifierSet(value.splitlines()[0] if value else "")
        if kind == "edited" and name == "tag":
            return parse_wheel_filename(f"demo-1-{value}.whl")[3].isdisjoint(tags.sys_tags())
    return False


def test_wheels(tmp_path):
    cases = variations(WHEEL_FIELDS, random.Random(SEED), 2000 if WIDE else 60)
    cases = [case for case in cases if not is_for_another_python(*case)]
    installs = [[write_wheel(tmp_path / "in" / str(at), name, value)] for at, (name, value, _) in enumerate(cases)]
    assert_agreement(cases, installs, wheel_clients(), tmp_path)


def test_conda_packages(tmp_path):
    chance = random.Random(SEED)
    cases = variations(CONDA_FIELDS, chance, 100 if WIDE else 20)
    cases = cases if WIDE else chance.sample(cases, 50)
    # A noarch package needs a Python to be linked into, which need do nothing.
    program = "bin/python3.12"
    python = make_conda(tmp_path, {program: "#!/bin/sh\n"}, modes={program: 0o755}, name="python", version="3.12.0")
    installs = [
        [*[python] * (name == "link.json"), write_conda(tmp_path / "in" / str(at), name, value)]
        for at, (name, value, _) in enumerate(cases)
    ]
    assert_agreement(cases, installs, conda_clients(), tmp_path)


def test_ordinary_conda_packages_pass(tmp_path):
    for at, (name, value, kind) in enumerate(variations(CONDA_FIELDS, random.Random(SEED), 0)):
        if kind == "ordinary":
            assert check(write_conda(tmp_path / str(at), name, value)).exit == 0, (name, value)


def supported_platforms():
    """Those that `packaging` lists on the newest system of each kind, and on the last macOS 10."""
    found = {"any", "win32", "win_amd64", "win_arm64"}
    for machine in ["x86_64", "i686", "aarch64", "armv7l", "armv6l", "s390x", "riscv64", "sparc64"]:
        with (
            mock.patch.object(_manylinux, "_get_glibc_version", return_value=(2, 40)),
            mock.patch.multiple(_manylinux, _is_linux_armhf=bool, _is_linux_i686=bool),
        ):
            found |= {*_manylinux.platform_tags([machine])}
    for version, machine in itertools.product([(26, 0), (10, 16)], ["x86_64", "arm64", "i386", "ppc"]):
        found |= set() if version < (11, 0) and machine == "arm64" else {*tags.mac_platforms(version, machine)}
    for kind in ["arm64-iphoneos", "arm64-iphonesimulator", "x86_64-iphonesimulator"]:
        found |= {*tags.ios_platforms((26, 0), kind)}
    return found | {tag for abi in ["arm64_v8a", "x86_64"] for tag in tags.android_platforms(36, abi)}


def supported_pythons(platform):
    found = set()
    for minor in range(2, 16):
        flags = ["", "d", *["m"] * (minor < 8), *["t"] * (minor > 12)]
        for flag in flags:
            found |= {*tags.cpython_tags((3, minor), [f"cp3{minor}{flag}"], [platform])} if platform != "any" else set()
        found |= {*tags.compatible_tags((3, minor), f"cp3{minor}", [platform])}
    return {str(tag) for tag in found}


def platform_candidates():
    glibc = ["manylinux1", "manylinux2010", "manylinux2014", "manylinux2020", "manylinux", "manylinux_2"]
    glibc += [f"manylinux_{version}" for version in ["1_17", "2_4", "2_5", "2_16", "2_17", "2_017", "2_39"]]
    macos = [f"{name}_{v}" for name in ["macosx", "macos"] for v in ["9_0", "10_3", "10_9", "10_17", "11_0", "11_3"]]
    kinds = [
        (glibc, ["x86_64", "i686", "aarch64", "armv7l", "armv6l", "s390x", "sparc64", "amd64", "arm64"]),
        (macos, ["x86_64", "arm64", "universal2", "intel", "aarch64", "amd64"]),
        (["win", "windows"], ["amd64", "arm64", "x64", "x86", "x86_64", "32"]),
        (["ios_11_0", "ios_13_0", "ios_13"], ["arm64_iphoneos", "x86_64_iphoneos", "x86_64_iphonesimulator", "arm64"]),
        (["android_15", "android_24", "android"], ["arm64_v8a", "x86_64", "aarch64"]),
    ]
    return ["any", "all", "noarch", "win32", "win64", *(f"{a}_{b}" for s, m in kinds for a in s for b in m)]


@pytest.mark.parametrize("part", ["platform", "python"])
def test_a_tag_is_an_error_where_no_system_supports_it(tmp_path, part):
    if part == "platform":
        candidates = [f"py3-none-{platform}" for platform in platform_candidates()]
        supported = {f"py3-none-{platform}" for platform in supported_platforms()}
    else:
        pythons = ["py3", "py312", "py4", "py309", "cp3", "cp31", "cp37", "cp312", "cp313", "cp313t", "python3", "any"]
        abis = ["none", "abi3", "abi3t", "cp37m", "cp312", "cp312m", "cp312t", "cp312d", "cp313t", "any"]
        candidates = ["-".join(parts) for parts in itertools.product(pythons, abis, ["any", "win_amd64"])]
        supported = supported_pythons("any") | supported_pythons("win_amd64")
        supported |= {"cp31-none-any", "cp31-none-win_amd64"}
    files = {make_wheel(tmp_path, tag=tag).name: tag for tag in candidates}
    severities = check(tmp_path, "--select", "invalid-filename").severities()
    assert {tag for file, tag in files.items() if severities.get(file) != "error"} == supported & set(candidates)
