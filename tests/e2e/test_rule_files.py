"""Finding, combining and checking rule files."""

import json
import tomllib
import zipfile
from pathlib import Path

import pytest
from support.packages import make_wheel
from support.program import ROOT, check, report, run
from support.toolchain import tool

NO_INIT = '[rule.mine]\nfact = "path"\nforbid = ["**/__init__.py"]\n'


@pytest.fixture
def wheel(tmp_path):
    return make_wheel(tmp_path / "dist")


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def selected(*words):
    return {rule["id"] for rule in report("rules", "list", *words).json["rules"] if rule["selected"]}


def test_the_nearest_wheelgate_toml_wins(wheel):
    write("pyproject.toml", NO_INIT.replace("rule.mine", "tool.wheelgate.rule.project"))
    write("sub/pyproject.toml", "[project]\nname = 'x'\n")
    assert check(wheel, cwd="sub").failed == {"project"}
    write("wheelgate.toml", NO_INIT)
    assert check(wheel, cwd="sub").failed == {"mine"}
    assert check(wheel, "--config", "../pyproject.toml", cwd="sub").failed == {"project"}


def test_a_package_cannot_bring_its_own_rules(wheel):
    zipfile.ZipFile(wheel).extractall("tree")
    write("wheelgate.toml", NO_INIT)
    write("tree/wheelgate.toml", 'select = ["case-collision"]')
    assert "mine" in check(".", cwd="tree").failed


def test_extend_is_relative_and_overrides_keep_other_keys(wheel):
    write("shared/base.toml", NO_INIT + 'summary = "inherited"')
    write("conf/rules.toml", 'extend = ["../shared/base.toml"]\n[rule.mine]\nseverity = "warning"')
    outcome = check(wheel, "--config", "conf/rules.toml").outcome("mine")
    assert (outcome["status"], outcome["severity"], outcome["summary"]) == ("failed", "warning", "inherited")


def test_a_built_in_rule_takes_a_new_limit(wheel):
    write("wheelgate.toml", "[rule.oversized-package]\nmax = 10")
    assert check(wheel).failed == {"oversized-package"}


def test_select_and_ignore():
    write("wheelgate.toml", 'ignore = ["oversized-*"]\n' + NO_INIT + "enabled = false")
    assert not {"mine", "oversized-package"} & selected()
    assert "mine" not in selected("--select", "*")
    assert selected("--select", "mine,oversized-package") == {"mine", "oversized-package"}
    assert selected("--select", "{case,unsafe}-*", "--ignore", "case-*") == {"unsafe-path"}
    assert run("rules", "list", "--ignore", "*").returncode == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nignor = []", "2: unknown key 'ignor'; did you mean 'ignore'?"),
        ('ignore = ["unsafe-pth"]', "1: unknown rule 'unsafe-pth'; did you mean 'unsafe-path'?"),
        ('extend = ["builtin:defualt"]', "1: unknown pack 'builtin:defualt'; did you mean 'builtin:default'?"),
        ('extend = ["wheelgate.toml"]', "1: 'wheelgate.toml' extends itself"),
        ('extend = ["gone.toml"]', "1: cannot read gone.toml: No such file or directory"),
        (NO_INIT + "fils = []", "4: unknown key 'fils'; did you mean 'files'?"),
        (NO_INIT + "allow = ['x']", "4: rule 'mine' has two verbs, 'forbid' and 'allow'; write a rule for each"),
        (NO_INIT + "at-least = 2", "4: 'at-least' only goes with 'require'"),
        (NO_INIT + "where = { mod = '755' }", "4: unknown attribute of 'path': 'mod'; did you mean 'mode'?"),
        (NO_INIT + "when = { format = 'whel' }", "4: unknown format 'whel'; did you mean 'wheel'?"),
        (NO_INIT + "when = { version = 1.10 }", "4: put this number in quotes: TOML reads 3.10 as 3.1"),
        (NO_INIT + "if-present = 'yes'", "4: expected true or false, found a string"),
        (
            NO_INIT + r"files = ['demo\lib']",
            r"4: 'demo\lib' can match no file: paths are written with '/' on every platform",
        ),
        ("[rule.x]\nfact = 'exprt'\nforbid = 'x'", "2: unknown fact 'exprt'; did you mean 'export'?"),
        ("[rule.x]\nfact = 'path'\nforbid = []", "3: the list of patterns is empty"),
        ("[rule.x]\nfact = 'path'\nforbid = ['re:(']", "3: the pattern 're:(' is not valid: missing ): ("),
        ("[fact.a]\nfrom = 'a'", "2: the fact 'a' is derived from itself"),
        (
            "[rule.oversized-pakage]\nmax = 1",
            "1: rule 'oversized-pakage' has no 'fact', and is not an inherited rule; did you mean 'oversized-package'?",
        ),
        (
            "[rule.oversized-package]\nmax = '1,5 GB'",
            """2: '1,5 GB' is not a size; write it like "850 MiB", "1.5 GB" or a count of bytes""",
        ),
    ],
)
def test_a_mistake_is_reported_with_its_line_before_any_package(text, message):
    write("wheelgate.toml", text)
    done = run("check", "absent.whl")
    assert (done.returncode, done.stdout, done.stderr) == (2, "", f"wheelgate: wheelgate.toml:{message}\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[rule.x]\nfact = 'export'\nforbid = ['*', '!demo_*']", "3: '!demo_*': a leading '!' excludes only in"),
        ("[rule.x]\nfact = 'path'\nforbid = '**/*.py[co]'", "3: '**/*.py[co]': globs have no [classes]"),
        ("[rule.x]\nfact = 'path'\nforbid = 'tests/'", "3: 'tests/' can match no file"),
        ("[rule.x]\nfact = 'export'\nforbid = '*'\nwhere.binding = 'global'", "4: unknown binding 'global'"),
        ("[rule.x]\nfact = 'symbol-version'\nmax = 'GLIBC 2.28'", "3: 'GLIBC 2.28' is not a version"),
        (NO_INIT + "when.python = '3.12'", "4: '3.12' can match no tag"),
        (NO_INIT + "when.platform = 'linux'", "4: 'linux' can match no platform"),
        ("[data.wheel-matrix]\nexclude = ['x']", "2: unknown key 'exclude'"),
        ("[data.wheel-matrix]\npythons = [3.10]", "2: put this number in quotes"),
        ("[data.systems.ours]\nlibc-verison = '2.28'", "2: unknown key 'libc-verison'; did you mean 'libc-version'?"),
        ("[data.secrets.token.ours]\npattern = ['re:x(.)']", "2: unknown key 'pattern'; did you mean 'patterns'?"),
        ("[data.contents.duplicate]\nleast-wast = '1 MB'", "2: unknown key 'least-wast'; did you mean 'least-waste'?"),
        ("[data.gpu.component.nccl-verison]\nname = 'x'", "1: unknown key 'nccl-verison'"),
        ("[data.gpu.component.nccl-version.flors]\nx = '1'", "1: unknown key 'flors'"),
        ("[data.manylinux.glibc.'2.99']\nlibaries = 'x'", "2: unknown key 'libaries'"),
        ("[data.systems.ours]\nversions.GLIBCX = '3.4'", "2: unknown family 'GLIBCX'; did you mean 'GLIBCXX'?"),
        ("[data.systems.ours]\nversions.GLIBCXX = 3.4", "2: put this number in quotes"),
        ("[data.libraries.wheel.acme]\nnames = 'x'", "1: 'libraries.wheel.acme' must not be a table"),
        ("[[data.overview.diff]]\ntitle = 'x'\nfact = 'path'\nfile = 'x'", "4: unknown key 'file'"),
        ("[data.libraries.wheel]\ntargets = ['sm_90']", "2: 'targets' belongs at the top of the file"),
        ("[tool.wheelgat]\nignore = []", "1: unknown key 'tool'"),
    ],
)
def test_a_mistake_that_would_check_nothing_is_refused(text, message):
    write("wheelgate.toml", text)
    done = run("check", "absent.whl")
    assert done.stderr.startswith(f"wheelgate: wheelgate.toml:{message}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[tool.wheelgate]\n" + NO_INIT, "write it as tool.wheelgate.rule"),
        ("[tool.wheel-gate]\nignore = []", "write [tool.wheelgate], not [tool.wheel-gate]"),
    ],
)
def test_rules_in_the_wrong_table_of_a_project_are_refused(wheel, text, message):
    write("pyproject.toml", text)
    assert message in run("check", wheel).stderr


def test_a_file_saved_on_windows_reads_the_same(wheel):
    text = NO_INIT + 'fix = """\nFirst line\nsecond line."""\n'
    write("wheelgate.toml", text)
    clean = check(wheel).json
    Path("wheelgate.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert check(wheel).json == clean
    Path("wheelgate.toml").write_text(text, encoding="utf-16")
    assert "save it as UTF-8" in run("check", wheel).stderr


def test_each_data_table_is_a_valid_change_to_itself():
    tables = {path.stem: tomllib.loads(path.read_text()) for path in (ROOT / "rules/data").glob("*.toml")}

    def inline(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{json.dumps(key)} = {inline(item)}" for key, item in value.items()) + "}"
        return f"[{', '.join(map(inline, value))}]" if isinstance(value, list) else json.dumps(value)

    write("wheelgate.toml", f"data = {inline(tables)}")
    assert run("rules", "list").stderr == ""


def test_the_expressions_of_the_data_tables_are_valid():
    """A run does not parse them before it needs them."""

    def expressions(value):
        if isinstance(value, str):
            return [value] if value.startswith("re:") else []
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
        return [found for item in items for found in expressions(item)]

    found = expressions([tomllib.loads(path.read_text()) for path in (ROOT / "rules/data").glob("*.toml")])
    assert len(found) > 50
    write("wheelgate.toml", f'[rule.all]\nfact = "line"\nforbid = {json.dumps(found)}\n')
    assert run("rules", "list").stderr == ""


def test_rules_test_runs_the_users_examples():
    example = '[[test]]\nrule = "mine"\ngiven."a/__init__.py" = {}\nexpect = "%s"\n'
    write("wheelgate.toml", NO_INIT + example % "failed" + example % "passed")
    done = run("rules", "test")
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        'FAILED wheelgate.toml:8: mine: expected passed, got failed: ["a/__init__.py"]',
        "1 passed, 1 failed",
    ]
    write("wheelgate.toml", NO_INIT)
    assert run("rules", "test").returncode == 2


def test_built_in_rules_are_documented_and_tested():
    packs = [f"--extend=builtin:{path.stem}" for path in (ROOT / "rules").glob("*.toml")]
    for rule in report("rules", "list", *packs).json["rules"]:
        assert all(rule[key] for key in ("group", "summary", "why", "fix")), rule["id"]
        assert {"passed", "failed"} <= set(rule["tests"]), rule["id"]
    done = run("rules", "test", "--builtin")
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_reference_is_up_to_date():
    assert tool(ROOT / "scripts/generate-docs", "--check") == ""


def test_explain():
    assert 'max = "100 MiB"' in run("explain", "oversized-package").stdout
    assert "oversized-package" in run("explain", "package-size").stdout
    assert "did you mean 'export'?" in run("explain", "exports").stderr


@pytest.mark.parametrize(
    "table", ["classifiers.current = ['A :: B']", "systems.ours.title = 'Ours'", "pypi.file-size = ''"]
)
def test_a_value_that_no_rule_needs_does_not_stop_the_audit(wheel, table):
    write("wheelgate.toml", f"data.{table}")
    assert check(wheel).exit == 0


def test_a_wrong_value_stops_the_rule_that_needs_it(wheel):
    write("wheelgate.toml", "data.pypi.file-size = 'much'")
    done = run("check", wheel, "--extend", "builtin:pypi")
    assert done.returncode == 2 and "'much' is not a size" in done.stdout + done.stderr


def test_a_file_in_a_folder_named_rules_is_checked_like_any_other(tmp_path):
    (tmp_path / "rules/data").mkdir(parents=True)
    (tmp_path / "rules/data/own.toml").write_text("[data.secrets.token.own]\npatterns = ['re:acme_([a-z]{32}']\n")
    done = run("check", make_wheel(tmp_path), "--config", "rules/data/own.toml")
    assert done.returncode == 2 and "rules/data/own.toml:2" in done.stderr
