"""Exit statuses, and the text and JSON reports."""

import os
import pty
import subprocess
from pathlib import Path

import pytest
from support.packages import MODULE, make_wheel
from support.program import BUILD, check, run
from support.toolchain import link_library

LINUX = "cp312-cp312-manylinux_2_28_x86_64"
NO_TEXT = '[rule.no-text]\nsummary = "a text file"\nfix = "Remove it."\nfact = "path"\nforbid = "**/*.txt"\n'


@pytest.mark.parametrize("words", [[], ["chek"], ["check"], ["check", "x", "--format", "xml"], ["rules"]])
def test_bad_usage(words):
    done = run(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.splitlines()[-1].startswith("wheelgate: ")


def test_a_healthy_wheel_takes_one_line(tmp_path):
    done = run("check", make_wheel(tmp_path))
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "PASSED: No problems found in 1 package.\n"


def test_bad_inputs_get_a_line_each_and_the_rest_is_audited(tmp_path):
    good = make_wheel(tmp_path)
    Path("empty-1-py3-none-any.whl").touch()
    Path("cut-1-py3-none-any.whl").write_bytes(good.read_bytes()[:-30])
    Path("page-1-py3-none-any.whl").write_text("<!DOCTYPE html><html>Not found</html>")
    bad = ["cut-1-py3-none-any.whl", "empty-1-py3-none-any.whl", "gone.whl", "page-1-py3-none-any.whl"]
    done = run("check", good, *bad)
    assert done.returncode == 2
    assert [line.split(": ")[1] for line in done.stdout.splitlines()[:-1]] == bad
    assert done.stdout.splitlines()[-1] == "INCOMPLETE: 4 inputs could not be read. No problems found in 1 package."
    report = check(good, *bad, "--ignore", "corrupt-archive")
    assert (report.exit, report.json["verdict"]) == (2, "incomplete")
    assert {o["package"] for o in report.json["outcomes"] if o["status"] == "passed"} <= {good.name, None}


def test_an_empty_folder_is_no_pass():
    Path("dist").mkdir()
    assert run("check", "dist").returncode == 2


def test_a_rule_never_passes_over_a_damaged_binary(tmp_path):
    cut = link_library(tmp_path / "lib.so").read_bytes()[:200]
    wheel = make_wheel(tmp_path, {**MODULE, "demo/lib.so": cut}, tag=LINUX)
    report = check(wheel)
    assert (report.exit, report.failed, report.status("executable-stack")) == (1, {"malformed-binary"}, "skipped")
    report = check(wheel, "--ignore", "malformed-binary")
    assert (report.exit, report.status("executable-stack")) == (2, "error")


def test_one_finding_in_many_wheels_prints_once(tmp_path):
    Path("wheelgate.toml").write_text('select = ["no-text"]\n' + NO_TEXT)
    for minor in range(5, 10):
        make_wheel(tmp_path / "dist", {f"demo/{n}.txt": "" for n in range(9)}, tag=f"py3{minor}-none-any")
    assert run("check", "dist").stdout.partition("\n\n")[2] == (
        "demo-1.0-py35-none-any.whl\ndemo-1.0-py36-none-any.whl\ndemo-1.0-py37-none-any.whl\nand 2 more packages\n\n"
        "error[no-text]: a text file\n  demo/0.txt\n  demo/1.txt\n  demo/2.txt\n  demo/3.txt\n  and in 5 more files\n"
        "  fix:    Remove it.\n\nnote: long lists are cut short; --all shows them whole\n"
        "FAILED: 5 errors in 5 packages.\n"
    )
    assert "demo/8.txt" in run("check", "dist", "--all").stdout


def test_the_json_report_depends_on_the_inputs_alone(tmp_path):
    wheels = [make_wheel(tmp_path, {**MODULE, "tests/a.py": ""}, tag=f"py3{n}-none-any") for n in range(4)]
    first = run("check", *wheels, "--format", "json", "--jobs", "1")
    second = run("check", *reversed(wheels), wheels[0], "--format", "json", "--jobs", "7", env={"LC_ALL": "C"})
    assert first.stdout == second.stdout != ""


def test_namesakes_are_told_apart(tmp_path):
    for folder in "ab":
        make_wheel(tmp_path / folder)
    assert [package["file"][:2] for package in check("a", "b").json["packages"]] == ["a/", "b/"]


def test_text_from_a_package_stays_text(tmp_path):
    Path("wheelgate.toml").write_text(NO_TEXT)
    names = ["demo/\x1b[2J.txt", "demo/a\n::error::x.txt", "::warning::/\u202e.txt", "demo/##[group]é.txt"]
    output = run("check", make_wheel(tmp_path, dict.fromkeys(names, "")), "--all").stdout
    assert not any(harmful in output for harmful in ("\x1b", "\u202e", "##["))
    assert not any(line.lstrip().startswith("::") for line in output.splitlines())
    assert "é.txt" in output


@pytest.mark.parametrize(
    ("variables", "words", "has_color"),
    [({}, [], True), ({"NO_COLOR": "1"}, [], False), ({"NO_COLOR": "1"}, ["--color=always"], True)],
)
def test_colour_on_a_terminal(tmp_path, variables, words, has_color):
    ours, theirs = pty.openpty()
    subprocess.run(
        [BUILD / "wheelgate", "check", make_wheel(tmp_path), *words], stdout=theirs, env=variables, check=True
    )
    assert (b"\x1b[" in os.read(ours, 4096)) == has_color


def test_a_lost_report_is_no_pass(tmp_path):
    with open("/dev/full", "w") as full:
        assert subprocess.run([BUILD / "wheelgate", "check", make_wheel(tmp_path)], stdout=full).returncode == 2
