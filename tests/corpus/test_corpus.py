"""Audits the published packages of packages.toml, which describes its own format."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest
from published import fetch
from support.hosts import HOST
from support.program import BUILD, ROOT, inspect, report

CASES = tomllib.loads(Path(__file__).with_name("packages.toml").read_text())["case"]
KEYS = {"files", "with", "command", "flags", "small", "exit", "fails", "spares", "passes", "shows", "evidence"}


def pytest_generate_tests(metafunc):
    chosen = [case for case in CASES if case.get("small") or metafunc.config.getoption("corpus") == "all"]
    metafunc.parametrize("case", [pytest.param(case, id=next(iter(case["files"]))) for case in chosen])


def command_of(case):
    files = [fetch(*pin) for pin in case["files"].items()]
    alongside = [f"--with={fetch(*pin)}" for pin in case.get("with", {}).items()]
    return [case.get("command", "check"), *files, *alongside, *case.get("flags", [])]


@pytest.mark.skipif(not HOST, reason="it needs scripts/test --host=HOST")
def test_a_cross_build_prints_the_same_bytes(case):
    words = [*command_of(case), "--format=json"]
    native, cross = (
        subprocess.run([folder / "wheelgate", *words], capture_output=True) for folder in (ROOT / "build", BUILD)
    )
    assert native.stdout.startswith(b"{")
    assert cross.stdout.decode() == native.stdout.decode(), cross.stderr
    assert cross.returncode == native.returncode


def test_published_package(case):
    assert {"files", "evidence"} <= set(case) <= KEYS
    assert set(case) & {"exit", "fails", "spares", "passes", "shows"}
    words = command_of(case)

    result = report(*words)

    assert result.exit in ([case["exit"]] if "exit" in case else [0, 1]), (result.failed, result.stderr)
    for rule, text in case.get("fails", {}).items():
        assert rule in result.failed
        assert text in json.dumps(result.findings(rule), ensure_ascii=False)
    for rule, text in case.get("spares", {}).items():
        assert text not in json.dumps(result.findings(rule), ensure_ascii=False)
    for rule in case.get("passes", []):
        assert rule not in result.failed, result.findings(rule)
        assert any(outcome["rule"] == rule and outcome["status"] == "passed" for outcome in result.json["outcomes"])
    for fact, values in case.get("shows", {}).items():
        assert set(values) <= {found["value"] for found in inspect(words[1], fact)}
