"""The GitHub Action's script, run as a runner would run it, and the examples in packaging/examples."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.packages import MODULE, make_wheel
from support.program import BUILD, ROOT

EXAMPLES = ROOT / "packaging/examples"
FAULTY = {**MODULE, "tests/a.py": ""}


def step(name, paths="dist/", args="", command="check"):
    runner = {"RUNNER_TEMP": Path.cwd(), "GITHUB_STEP_SUMMARY": "summary.md", "GITHUB_OUTPUT": Path.cwd() / "outputs"}
    inputs = {"PATHS": paths, "ARGS": args, "COMMAND": command, "EXECUTABLE": BUILD / "wheelgate"}
    variables = {"PATH": "/usr/bin:/bin", **runner, **{f"INPUT_{name}": value for name, value in inputs.items()}}
    return subprocess.run([ROOT / "packaging/action.sh", name], env=variables, capture_output=True, text=True)


def test_actionlint_accepts_the_workflows_and_the_inputs_that_they_give(tools):
    # As a local action, so that actionlint reads action.yml too.
    for folder in (".git", ".github/workflows", "action"):
        Path(folder).mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", "action")
    for example in EXAMPLES.glob("github*.yml"):
        workflow = example.read_text().replace("OWNER/wheelgate@REVISION", "./action")
        Path(".github/workflows", example.name).write_text(workflow)
    subprocess.run([tools / "actionlint"], check=True)


def test_no_expression_is_pasted_into_a_script():
    scripts = re.findall(r"run: (.*)", (ROOT / "action.yml").read_text())
    assert scripts and all(re.fullmatch(r"""'"\$GITHUB_ACTION_PATH/packaging/action.sh" \w+'""", s) for s in scripts)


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
