"""What the terminal report shows of findings, and what it leaves out."""

import subprocess
import zipfile
from pathlib import Path

import pytest
from support.packages import MODULE, make_conda, make_sdist, make_wheel
from support.program import check, run
from support.toolchain import link_library

DIST = Path("dist")
SOURCE = {"demo/__init__.py": "\ufeffimport os\r\nimport sys\rif os:\n\tpass\nfrom . import gone  # \x1b[2J\n"}


def unpacked(wheel):
    zipfile.ZipFile(wheel).extractall("tree")
    return "tree"


@pytest.mark.parametrize(
    "make",
    [
        lambda: make_wheel(DIST, SOURCE),
        lambda: unpacked(make_wheel(DIST, SOURCE)),
        lambda: make_sdist(DIST, SOURCE),
        lambda: make_conda(DIST, {f"site-packages/{path}": text for path, text in SOURCE.items()}, noarch="python"),
    ],
    ids=["wheel", "folder", "sdist", "conda"],
)
def test_a_python_finding_shows_its_line_as_text(make):
    assert "demo/__init__.py:5\n    | from . import gone  # \\x1b[2J\n" in run("check", make()).stdout


def test_a_source_line_shows_no_credential():
    password = "k7Tq2mVx" + "9LwZr4"
    key = "-----BEGIN RSA " + 'PRIVATE KEY-----"\nMIIEow IBAAKCAQEAk7Tq2mVx\n'
    line = f"from . import gone  # https://me:{password}@host.invalid/\n"
    wheel = make_wheel(DIST, {"demo/__init__.py": line, "demo/key.py": f'KEY = "{key}'})
    for form in ["text", "json", "sarif"]:
        report = run("check", wheel, "--format", form, "--all").stdout
        assert "from . import gone  # https://" in report and "invalid-python" in report
        assert password not in report and "IBAAKCAQEA" not in report


@pytest.mark.parametrize("code", ['password = "{}"', "env['API_TOKEN'] = 'ab' '{}'", 'login(passwd="{}")'])
def test_a_line_that_sets_a_password_is_not_quoted(code):
    wheel = make_wheel(DIST, {"demo/__init__.py": f"from . import gone; {code.format('hunter2')}\n"})
    report = run("check", wheel).stdout
    assert "demo/__init__.py:1" in report and "hunter2" not in report


def test_packages_share_a_block_only_if_it_is_true_of_each(tmp_path):
    module = link_library(tmp_path / "core.so", "int PyInit_other(void) { return 0; }")
    for python in ["310", "311", "312"]:
        files = {"demo/__init__.py": f"__version__ = '0.{python}'\n"}
        files[f"demo/_core.cpython-{python}-x86_64-linux-gnu.so"] = module
        make_wheel(DIST, files, tag=f"cp{python}-cp{python}-manylinux_2_17_x86_64")
    for form in ["text", "markdown", "github", "sarif"]:
        report = run("check", DIST, "--format", form, "--select", "missing-module-init,version-mismatch").stdout
        assert report.count("PyInit__core is missing") == 1
        assert "demo/_core.*.so" in report and "in demo/_core.cpython" not in report
        assert [report.count(f"is 0.{python},") for python in ["310", "311", "312"]] == [1, 1, 1]


def test_many_packages_open_with_a_table_and_each_error_counts():
    for name in ["a", "b"]:
        make_wheel(DIST, {f"{name}.py": ""}, name, requires=["six>=1.*"])
    make_wheel(DIST, {"c.py": ""}, "c", requires_python=None)
    make_wheel(DIST, {"d.py": ""}, "d")
    lines = run("check", DIST).stdout.splitlines()
    assert lines[:6] == [
        "package                 errors  warnings  rules",
        "a-1.0-py3-none-any.whl       1         0  invalid-requirement",
        "b-1.0-py3-none-any.whl       1         0  invalid-requirement",
        "c-1.0-py3-none-any.whl       0         1  missing-requires-python",
        "d-1.0-py3-none-any.whl       0         0",
        "",
    ]
    assert lines[-1] == "FAILED: 2 errors and 1 warning in 3 of 4 packages."


def test_what_was_skipped_stands_above_the_verdict(tmp_path):
    files = {"lib/libdemo.so": link_library(tmp_path / "libdemo.so")}
    assert run("check", make_conda(DIST, files)).stdout.splitlines() == [
        "skipped: unused-dependency: needs --with and the package's dependencies",
        "PASSED: No problems found in 1 package.",
    ]


def test_a_minor_warning_is_counted_and_shown_only_on_request():
    wheel = make_wheel(DIST, {**MODULE, "demo/tests/a.py~": ""})
    assert run("check", wheel).stdout.splitlines() == [
        "hidden: 1 minor warning (stray-file); --all shows it",
        "PASSED: No problems found in 1 package.",
    ]
    assert [finding["minor"] for finding in check(wheel).findings("stray-file")] == [True]
    for words, status in [(["--all"], 0), (["--select", "stray-file"], 0), (["--fail-on", "warning"], 1)]:
        done = run("check", wheel, *words)
        assert done.returncode == status and "warning[stray-file]" in done.stdout
    Path("wheelgate.toml").write_text("rule.stray-file.severity = 'error'\n")
    assert "error[stray-file]" in run("check", wheel).stdout


def test_a_large_symbol_table_is_named_and_stripping_removes_it(tmp_path):
    source = "".join(f"__attribute__((used)) static void f{n}_{'x' * 200}(void) {{}}" for n in range(300))
    library = link_library(tmp_path / "libdemo.so", source)
    Path("wheelgate.toml").write_text("data.binaries.debug.symbol-table-size = '50 KiB'\n")

    def found():
        wheel = make_wheel(DIST, {"demo/libdemo.so": library}, tag="py3-none-manylinux_2_17_x86_64")
        return check(wheel).values("debug-symbols")

    assert found() == ["symbol table"]
    subprocess.run(["llvm-strip", "--strip-unneeded", library], check=True)
    assert found() == []


CASES = """
[rule.mine]
fact = "path"
forbid = ["**/*.{log,tmp}"]
message = "{file.name} has mode {mode} in {package.name} {{1}}"
fix = "Delete {it}."
[[rule.mine.case]]
files = "**/*.log"
fix = "Rotate {file}."
"""


def test_a_rule_file_words_its_findings():
    Path("wheelgate.toml").write_text(CASES + '[rule.stray-file]\nfix = "Ask the release team."\n')
    report = check(make_wheel(DIST, {**MODULE, "demo/a.log": "", "demo/b.tmp": "", "demo/c.py~": ""}))
    assert [(finding["message"], finding["fix"]) for finding in report.findings("mine")] == [
        ("a.log has mode 644 in demo {1}", "Rotate demo/a.log."),
        ("b.tmp has mode 644 in demo {1}", "Delete {it}."),
    ]
    assert [finding["fix"] for finding in report.findings("stray-file")] == ["Ask the release team."]


def test_a_mistyped_placeholder_is_refused_with_its_line():
    Path("wheelgate.toml").write_text(CASES.replace("{mode}", "{mod}"))
    done = run("rules", "list")
    assert done.returncode == 2
    assert "wheelgate.toml:5" in done.stderr and "did you mean 'mode'" in done.stderr


def test_diff_counts_slight_changes_of_size_and_lists_them_only_on_request():
    old = make_wheel(Path("old"), {"demo/__init__.py": "", "demo/a.txt": "a", "demo/b.txt": ""})
    new = make_wheel(Path("new"), {"demo/__init__.py": "", "demo/a.txt": "a" * 1024, "demo/b.txt": "b" * 1024})
    brief, whole = run("diff", old, new).stdout, run("diff", old, new, "--all").stdout
    assert ", about the same\n" in brief and " by less than 1 KiB)" in brief
    assert "demo/b.txt" in brief and "demo/a.txt" not in brief
    assert "+1023 B  demo/a.txt" in whole and "less than" not in whole


def test_the_rules_that_a_snapshot_leaves_out_are_named_only_on_request():
    run("check", make_wheel(DIST, MODULE), "--snapshot", "one.snapshot")
    assert run("check", "one.snapshot").stdout.startswith("note: snapshots are checked only as a release")
    assert "needs the package, not its snapshot" in run("check", "one.snapshot", "--all").stdout
