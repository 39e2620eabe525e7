"""The Python package of wheelgate's wheel, over the program that was built. tests/install checks how it is found."""

import pytest
import wheelgate
from support.packages import MODULE, make_wheel
from support.program import BUILD, check, run


@pytest.fixture(autouse=True)
def built_program(monkeypatch):
    monkeypatch.setattr("wheelgate._program.find_program", lambda: BUILD / "wheelgate")


def test_a_report_has_what_the_program_prints(tmp_path):
    make_wheel(tmp_path / "-my dist é", MODULE | {"tests/a.py": ""})
    report = wheelgate.check("-my dist é")
    assert (bool(report), report.verdict) == (False, "fail")
    assert [(f.rule, f.file, f.value, f.severity) for f in report.findings] == [
        ("stray-top-level", "tests/a.py", "tests", "error")
    ]
    assert (str(report), report.json) == (run("check", "./-my dist é").stdout, check("./-my dist é").json)
    assert repr(report).startswith("<Report FAILED: 1 error")
    assert wheelgate.check("-my dist é", options=["--ignore", "stray-*"])


def test_an_input_that_cannot_be_read_is_no_pass(tmp_path):
    report = wheelgate.check(tmp_path / "gone.whl")
    assert (bool(report), report.verdict) == (False, "incomplete")


def test_bad_usage_raises(tmp_path):
    with pytest.raises(wheelgate.WheelgateError, match="--no-such-flag"):
        wheelgate.check(make_wheel(tmp_path), options=["--no-such-flag"])
    with pytest.raises(TypeError):
        wheelgate.check(make_wheel(tmp_path), options="--all")


def test_diff(tmp_path):
    old, new = make_wheel(tmp_path), make_wheel(tmp_path, MODULE | {"extra/__init__.py": "A = 1\n"}, version="2")
    assert "new-top-level" in {finding.rule for finding in wheelgate.diff(old, new).findings}
