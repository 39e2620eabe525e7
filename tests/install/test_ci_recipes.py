"""The GitHub Action's script, run as a runner would run it, and the examples in packaging/examples."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.packages import MODULE, make_wheel
from support.program import BUILD, ROOT
from tools import install

EXAMPLES = ROOT / "packaging/examples"
FAULTY = {**MODULE, "tests/a.py": ""}


def step(name, paths="dist/", args="", command="check", executable=BUILD / "wheelgate"):
    """Runs the line of action.yml with bash, as a runner does."""
    (line,) = re.findall(rf"run: '(.* {name})'", (ROOT / "action.yml").read_text())
    runner = {"RUNNER_TEMP": Path.cwd(), "GITHUB_STEP_SUMMARY": "summary.md", "GITHUB_OUTPUT": Path.cwd() / "outputs"}
    inputs = {"PATHS": paths, "ARGS": args, "COMMAND": command, "EXECUTABLE": executable}
    variables = {**runner, "GITHUB_ACTION_PATH": ROOT, **{f"INPUT_{name}": value for name, value in inputs.items()}}
    return subprocess.run(["bash", "-ec", line], env=os.environ | variables, capture_output=True, text=True)


def test_actionlint_accepts_the_workflows_and_the_inputs_that_they_give(tools):
    # As a local action, so that actionlint reads action.yml too.
    for folder in (".git", ".github/workflows"):
        Path(folder).mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", ".")
    for example in [*EXAMPLES.glob("github*.yml"), ROOT / ".github/workflows/release.yml"]:
        workflow = example.read_text().replace("OWNER/wheelgate@REVISION", "./")
        Path(".github/workflows", example.name).write_text(workflow)
    subprocess.run([tools / "actionlint"], check=True)


def test_no_expression_is_pasted_into_a_script():
    scripts = re.findall(r"run: (.*)", (ROOT / "action.yml").read_text())
    assert len(scripts) == 3 and not any("${{" in script or "INPUT" in script for script in scripts)


def test_the_cache_key_is_stable():
    assert step("identify").returncode == step("identify").returncode == 0
    first, second = Path("outputs").read_text().splitlines()
    assert first == second and re.fullmatch("key=wheelgate-[0-9a-f]{64}", first)


def test_a_finding_fails_the_step_with_an_annotation_and_a_summary(tmp_path):
    make_wheel(tmp_path / "my dist", FAULTY)
    done = step("audit", paths="  my dist/*.whl\r\n\n")
    assert done.returncode == 1
    assert re.search("^::error .*stray-top-level", done.stdout, re.MULTILINE)
    assert "stray-top-level" in Path("summary.md").read_text()
    assert step("audit", paths="my dist", args="--all\n--ignore stray-*").returncode == 0


def test_the_program_that_the_action_builds_is_the_one_that_it_runs(tmp_path):
    make_wheel(tmp_path / "dist/deep/down", FAULTY)
    assert "::error::wheelgate could not be started" in step("audit", executable="").stdout
    built = step("build")
    assert built.returncode == 0, built.stdout + built.stderr
    assert "stray-top-level" in step("audit", paths="dist/**/*.whl", executable="").stdout


@pytest.mark.parametrize("name", ["paths", "args", "command"])
@pytest.mark.parametrize("value", ["$(touch ran)", "`touch ran`", "x; touch ran", "a[$(touch ran)]"])
def test_inputs_stay_text(tmp_path, name, value):
    make_wheel(tmp_path / "dist")
    assert (step("audit", **{name: value}).returncode, Path("ran").exists()) == (2, False)


@pytest.mark.parametrize("paths", ["", "dist/*.conda", "dist/\ngone/*.whl", "--help"])
def test_paths_that_name_nothing_are_no_pass(tmp_path, paths):
    make_wheel(tmp_path / "dist")
    assert step("audit", paths=paths).returncode == 2


def test_snapshots_carry_a_large_release_to_its_last_job(tmp_path):
    Path("snapshots").mkdir()
    for name, requires in [("py312", []), ("py313", ["numpy"])]:
        make_wheel(tmp_path / name, tag=f"{name}-none-any", requires=requires)
        assert step("audit", paths=name, args=f"--snapshot snapshots/{name}.snapshot").returncode == 0
    assert "metadata-mismatch" in step("audit", paths="snapshots/").stdout


def test_the_gitlab_job_leaves_its_artifacts(tmp_path):
    make_wheel(tmp_path / "dist", FAULTY)
    (script,) = re.findall(r"- (wheelgate .*)", (EXAMPLES / "gitlab.yml").read_text())
    assert subprocess.run(script, shell=True, env={"PATH": BUILD}).returncode == 1
    assert {"wheelgate.html", "wheelgate.xml"} <= set(os.listdir())


# cibuildwheel reads the project's options for each system, and takes its audit step with the last of them.
CIBUILDWHEEL = """
import json, os, pathlib, sys
from cibuildwheel.audit import run_audit
from cibuildwheel.options import CommandLineArguments, Options
for system, name in [("macos", "macosx_arm64"), ("windows", "win_amd64"), ("linux", "manylinux_aarch64")]:
    options = Options(system, CommandLineArguments.defaults(), os.environ).build_options(f"cp312-{name}")
    print(json.dumps([options.audit_requires, options.audit_command]))
for wheel in sys.argv[1:]:
    run_audit(tmp_dir=pathlib.Path.cwd(), build_options=options, wheel=pathlib.Path(wheel))
"""


def test_cibuildwheel_installs_wheelgate_and_stops_at_a_faulty_wheel(wheel, tmp_path):
    example = (EXAMPLES / "cibuildwheel.toml").read_text()
    Path("pyproject.toml").write_text(example.replace("git+REPOSITORY-URL@REVISION", wheel.as_uri()))
    wheels = [make_wheel(tmp_path / "a healthy one"), make_wheel(tmp_path / "faulty", FAULTY)]
    # With pip in place of uv, cibuildwheel would download virtualenv.
    variables = {"PYTHONPATH": install("cibuildwheel==4.4.0"), "CIBW_BUILD_FRONTEND": "build[uv]", "UV_NO_CACHE": "1"}
    command = [sys.executable, "-c", CIBUILDWHEEL, *wheels]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    read = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("[[")]
    assert read == [[[f"wheelgate @ {wheel.as_uri()}"], ['wheelgate check "{wheel}"']]] * 3, done.stderr
    assert re.findall("^(PASSED|FAILED)", done.stdout, re.MULTILINE) == ["PASSED", "FAILED"], done.stderr
    assert "AuditCommandFailedError" in done.stderr
