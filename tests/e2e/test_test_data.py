"""Which files are taken for tests and examples, and that a lowered finding says why."""

import pytest
from support.credentials import token
from support.packages import MODULE, make_wheel
from support.program import check, report, run
from support.toolchain import link_library

LEAK = f"T = '{token()}'\n"
TAG = "cp312-cp312-manylinux_2_17_x86_64"


def severity(tmp_path, files):
    (finding,) = check(make_wheel(tmp_path, MODULE | files)).findings("leaked-secret")
    return finding["severity"]


@pytest.mark.parametrize(
    "path", ["sampler.py", "testbed/a.py", "mockingbird.py", "latest/a.py", "faker/a.py", "contest.py"]
)
def test_a_part_of_a_word_exempts_nothing(tmp_path, path):
    assert severity(tmp_path, {f"demo/{path}": LEAK}) == "error"


@pytest.mark.parametrize(
    "path", ["tests/a.py", "test_a.py", "a_test.go", "conftest.py", "examples/a/b.py", "docs/a.txt", "README"]
)
def test_conventions(tmp_path, path):
    assert severity(tmp_path, {f"demo/{path}": LEAK}) == "warning"


@pytest.mark.parametrize(
    "user",
    [
        {"demo/a.py": "from .samples import b"},
        {"demo/a.py": "def f():\n    import demo.samples.b"},
        {"demo/a.py": "from demo.samples import c", "demo/samples/c.py": "from . import b"},
        {"demo/a.py": "import importlib\nimportlib.import_module('demo.samples.b')"},
        {"demo-1.0.dist-info/entry_points.txt": "[console_scripts]\nb = demo.samples.b:main"},
    ],
)
def test_what_the_package_imports_is_not_exempt(tmp_path, user):
    files = {"demo/samples/b.py": LEAK, "demo/tests/test_b.py": "import demo.samples.b"}
    assert [severity(tmp_path, files), severity(tmp_path, files | user)] == ["warning", "error"]


def test_what_the_package_opens_is_not_exempt(tmp_path):
    code = "open(os.path.join(os.path.dirname(__file__), {}'a.json'))"
    files = [{"demo/samples/a.json": LEAK, "demo/a.py": code.format(folder)} for folder in ("", "'samples', ")]
    assert [severity(tmp_path, one) for one in files] == ["warning", "error"]


def test_what_the_package_opens_by_a_relative_path_is_not_exempt(tmp_path):
    assert severity(tmp_path, {"demo/samples/a.json": LEAK, "demo/a.py": "open('samples/a.json')"}) == "error"


def test_what_the_package_links_is_not_exempt(tmp_path):
    gone = link_library(tmp_path / "libgone.so", link=["-soname", "libgone.so"])
    helper = link_library(tmp_path / "libhelper.so", link=["-soname", "libhelper.so", "-z", "execstack", gone])
    for folder, is_used in ("other", False), ("samples", True):
        module = link_library(
            tmp_path / "_c.so", "void PyInit__c(void) {}", link=[helper, "-rpath", f"$ORIGIN/{folder}"]
        )
        wheel = make_wheel(tmp_path, MODULE | {"demo/_c.so": module, "demo/samples/libhelper.so": helper}, tag=TAG)
        assert ("executable-stack" in check(wheel).failed) == is_used


@pytest.mark.parametrize("form", ["text", "sarif", "junit", "github", "markdown", "html"])
def test_every_format_says_why(tmp_path, form):
    wheel = make_wheel(tmp_path, MODULE | {"demo/tests/a.py": LEAK})
    assert "Only a warning because the file is a test, an example" in run("check", wheel, "--format", form).stdout


def test_a_rule_of_ones_own_says_why(tmp_path):
    rule = '[rule.{}]\nfact = "path"\nforbid = ["**/*.py"]\nwarn-where = {{ type = "file" }}\n'
    (tmp_path / "wheelgate.toml").write_text(
        rule.format("plain") + rule.format("said") + 'warn-because = "it is small"'
    )
    done = check(make_wheel(tmp_path))
    reasons = [done.findings(rule)[0]["warning-because"] for rule in ("plain", "said")]
    assert reasons == ["it matches the rule's warn-where", "it is small"]


def test_a_rule_can_go_by_the_reason(tmp_path):
    (tmp_path / "wheelgate.toml").write_text('[rule.leaked-secret]\nwarn-where = { reason = "encrypted" }')
    assert report("check", make_wheel(tmp_path, MODULE | {"demo/tests/a.py": LEAK})).exit == 1


def test_what_a_helper_for_tests_opens_stays_test_data(tmp_path):
    code = "import os\nopen(os.path.join(os.path.dirname(__file__), 'test', 'token.txt'))\n"
    files = {"demo/test/token.txt": LEAK}
    assert [severity(tmp_path, files | {f"demo/{name}.py": code}) for name in ("testing", "web")] == [
        "warning",
        "error",
    ]
