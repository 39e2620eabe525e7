"""Installs published wheels, asks their libraries for their versions, and compares the answers with the bytes.

With -s it prints the counts, and syft's beside them if syft is on PATH.
"""

import json
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from published import fetch
from support.program import inspect, run
from support.toolchain import tool

SETS = tomllib.loads(Path(__file__).with_name("components.toml").read_text())
CYCLONEDX = """
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
for path in sys.argv[1:]:
    fault = JsonStrictValidator(SchemaVersion.V1_6).validate_str(open(path).read())
    assert fault is None, (path, fault)
"""
SPDX = """
from spdx_tools.spdx.parser.parse_anything import parse_file
from spdx_tools.spdx.validation.document_validator import validate_full_spdx_document
for path in sys.argv[1:]:
    faults = [fault.validation_message for fault in validate_full_spdx_document(parse_file(path))]
    assert not faults, (path, faults)
"""
VALIDATORS = {"cyclonedx": ("cyclonedx-python-lib==11.12.0", CYCLONEDX), "spdx": ("spdx-tools==0.8.5", SPDX)}


def pytest_generate_tests(metafunc):
    if "name" in metafunc.fixturenames:
        metafunc.parametrize("name", ["small"] if metafunc.config.getoption("corpus") == "small" else ["new", "old"])


def agree(ours, said):
    """A distribution's release may follow the version."""
    return ours == said or ours.startswith(f"{said}-")


def ask(folder, wheel):
    with zipfile.ZipFile(wheel) as archive:
        files = [file for file in archive.namelist() if ".so" in file]
    project = wheel.name.partition("-")[0].lower()
    return json.loads(tool(sys.executable, Path(__file__).with_name("ask_versions.py"), folder, project, *files))


def named_by_syft(wheel, folder):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    command = ["env", "SYFT_CHECK_FOR_APP_UPDATE=false", "syft", "-q", f"dir:{folder}", "-o", "json"]
    found = json.loads(subprocess.check_output(command))["artifacts"]
    return {(one["name"].lower().removeprefix("lib"), one["version"]) for one in found}


def test_versions_are_those_that_the_libraries_give(name, tmp_path):
    wheels = [fetch(*pin) for pin in SETS[name]["files"].items()]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--only-binary=:all:", "--target=site"]
    tool(*pip, *wheels, *SETS[name].get("requires", []))

    asked, named, wrong, by_syft = set(), set(), [], set()
    for wheel in wheels:
        found = inspect(wheel, "component-version")
        answers = ask(tmp_path / "site", wheel)
        assert answers
        theirs = named_by_syft(wheel, tmp_path / wheel.stem) if shutil.which("syft") else set()
        for file, component, said in answers:
            ours = [one["value"] for one in found if one["name"] == component and file in (None, one["file"])]
            key = wheel.name.partition("-")[0], component, said
            asked.add(key)
            if any(agree(version, said) for version in ours):
                named.add(key)
            elif ours:
                wrong.append((key, ours))
            if (component.lower().removeprefix("lib"), said) in theirs:
                by_syft.add(key)
    print(f"\n{name}: {len(named)} of {len(asked)}; not named: {sorted(asked - named)}")
    if shutil.which("syft"):
        print(f"syft: {len(by_syft)} of {len(asked)}: {sorted(by_syft)}")

    assert not wrong
    assert len(named) >= 0.95 * len(asked), asked - named


@pytest.mark.parametrize("standard", ["cyclonedx", "spdx"])
def test_sboms_are_valid(name, standard, tmp_path):
    """The standards' own libraries judge, and bring the schemas."""
    tool(sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target=site", VALIDATORS[standard][0])
    for pin in SETS[name]["files"].items():
        done = run("sbom", fetch(*pin), "--format", standard)
        assert done.returncode == 0, done.stderr
        (tmp_path / f"{pin[0]}.json").write_text(done.stdout)
    program = f"import sys; sys.path.insert(0, 'site')\n{VALIDATORS[standard][1]}"
    tool(sys.executable, "-c", program, *tmp_path.glob("*.json"))
