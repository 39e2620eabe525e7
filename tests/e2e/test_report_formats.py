"""SARIF, JUnit, GitHub annotations and Markdown, each read back by a parser of that format."""

import json
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from support.hostile import PAYLOADS, hostile_wheel
from support.packages import MODULE, make_wheel
from support.program import run

FORMATS = ["text", "json", "sarif", "junit", "github", "markdown", "html"]
RULES = """
select = ["no-*"]

[rule.no-logs]
summary = "a log was packed"
why = "Logs name the build machine."
fix = "Delete 100% of them."
link = "https://example.invalid/logs"
fact = "path"
forbid = ["**/*.log"]

[rule.no-notes]
severity = "warning"
fact = "path"
forbid = ["**/*.txt"]

[rule.no-conda]
when = { format = "conda" }
fact = "path"
forbid = ["*"]

[rule.no-lost-module]
fact = "path"
require = ["demo/__init__.py"]

[rule.no-removal]
fact = "path"
change = "removed"
forbid = ["**"]
"""


@pytest.fixture(autouse=True)
def rule_file(in_own_folder):
    Path("wheelgate.toml").write_text(RULES)


def wheel_with(*names, **fields):
    return make_wheel(Path("dist"), MODULE | dict.fromkeys(names, "x"), **fields)


def render(form, *words):
    return run("check", *words, "--format", form).stdout


def sarif(*words):
    (only,) = json.loads(render("sarif", *words))["runs"]
    return only


def place_of(result):
    return result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]


def junit(*words):
    return ElementTree.fromstring(render("junit", *words))


def marks(suites):
    return {case.get("name"): "".join(child.tag for child in case) for case in suites.iter("testcase")}


def annotations(*words):
    """As the runner reads them: any line that starts with "::" or holds "##[" is a command."""
    output = render("github", *words)
    assert "##[" not in output
    commands = [line.strip() for line in output.splitlines() if line.strip().startswith("::")]
    parts = [re.fullmatch(r"::(error|warning) title=([^,:]*)::(.*)", command).groups() for command in commands]
    return [(level, title, unquote(message)) for level, title, message in parts]


def as_html(markdown):
    """By GitHub's own parser, with raw HTML let through so that any would show."""
    html = cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE)
    return ElementTree.fromstring(f"<body>{html}</body>")


def texts(page, tag):
    return ["".join(element.itertext()) for element in page.iter(tag)]


@pytest.mark.parametrize(("names", "more", "status"), [([], [], 0), (["a.log"], [], 1), (["a.log"], ["gone.whl"], 2)])
def test_each_format_has_the_same_exit_status_and_the_same_bytes_in_a_file(names, more, status):
    inputs = [wheel_with(*names), *more]
    outputs = [word for form in FORMATS for word in ("--output", f"{form}=out.{form}")]
    assert run("check", *inputs, *outputs, "--jobs", "1").returncode == status
    for form in FORMATS:
        done = run("check", *inputs, "--format", form, "--color", "never" if form == "text" else "always")
        assert (done.returncode, done.stdout) == (status, Path(f"out.{form}").read_text()), form


@pytest.mark.parametrize("cause", ["absent", "damaged", "skipped"])
def test_an_incomplete_audit_is_no_pass_in_any_format(cause):
    Path("bad-1.0-py3-none-any.whl").write_text("no zip")
    run("check", wheel_with(), "--snapshot", "one.snapshot")
    words, named = {
        "absent": ([wheel_with(), "gone.whl"], "gone.whl"),
        "damaged": (["bad-1.0-py3-none-any.whl"], "bad-1.0"),
        "skipped": (["one.snapshot", "--select", "no-logs"], "not its snapshot"),
    }[cause]

    log = sarif(*words)
    assert log["invocations"][0]["executionSuccessful"] is False
    assert (log["results"][0]["ruleId"], log["results"][0]["level"]) == ("incomplete-audit", "error")
    assert named in log["results"][0]["message"]["text"]
    suites = junit(*words)
    assert int(suites.get("errors")) > 0
    assert named in suites.find(".//testcase[@name='complete-audit']/error").text
    level, title, message = annotations(*words)[0]
    assert (level, title) == ("error", "wheelgate is incomplete") and named in message
    page = as_html(render("markdown", *words))
    assert texts(page, "h2") == ["wheelgate: INCOMPLETE"] and named in texts(page, "pre")[0]
    assert "<title>wheelgate: INCOMPLETE</title>" in render("html", *words)


def test_sarif_has_help_and_folds_packages():
    wheels = [wheel_with("demo/a.log", "demo/b.txt", tag=f"{python}-none-any") for python in ("py311", "py312")]
    log = sarif(*wheels)
    assert log["invocations"][0]["executionSuccessful"] is True
    assert [(result["level"], place_of(result)) for result in log["results"]] == [
        ("error", "demo/a.log"),
        ("warning", "demo/b.txt"),
    ]
    assert log["results"][0]["properties"]["packages"] == [wheel.name for wheel in wheels]
    rule = log["tool"]["driver"]["rules"][log["results"][0]["ruleIndex"]]
    assert (rule["id"], rule["helpUri"]) == ("no-logs", "https://example.invalid/logs")
    assert "Logs name the build machine." in rule["help"]["text"] and "Delete 100%" in rule["help"]["text"]


def test_sarif_identities_survive_a_version_bump_and_tell_findings_apart():
    def identities(version, name="demo"):
        wheel = wheel_with(f"demo-{version}.data/data/a.log", "demo/b.log", version=version, name=name)
        return [(place_of(result), *result["partialFingerprints"].values()) for result in sarif(wheel)["results"]]

    assert identities("1.0") == identities("2.5.1")
    assert len({fingerprint for _, fingerprint in identities("1.0") + identities("1.0", "other")}) == 4


def test_sarif_suppresses_what_is_waived_or_known_under_the_same_fingerprint():
    before = sarif(wheel_with("a.log", "b.log"), "--write-baseline", "known.json")
    wheel = wheel_with("a.log", "b.log", "c.log")
    plain = {place_of(result): result for result in sarif(wheel)["results"]}
    Path("wheelgate.toml").write_text(RULES + '[[waiver]]\nrule = "no-logs"\nfiles = "a.log"\nreason = "A sample."\n')
    results = {place_of(result): result for result in sarif(wheel, "--baseline", "known.json")["results"]}
    assert before["properties"]["verdict"] == "pass"
    assert results["a.log"]["suppressions"] == [
        {"kind": "external", "status": "accepted", "justification": "A sample."}
    ]
    assert "baseline" in results["b.log"]["suppressions"][0]["justification"]
    assert "suppressions" not in results["c.log"]
    assert [results[name]["level"] for name in sorted(results)] == ["note", "note", "error"]
    assert all(results[name]["partialFingerprints"] == plain[name]["partialFingerprints"] for name in plain)


def test_sarif_bounds_a_rules_results_and_never_at_the_cost_of_an_open_one():
    names = [f"demo/{number}.log" for number in range(300)]
    run("check", wheel_with(*names), "--write-baseline", "known.json")
    wheel = wheel_with(*names, "demo/z.log")
    results = sarif(wheel, "--baseline", "known.json")["results"]
    assert [place_of(result) for result in results if "suppressions" not in result] == ["demo/z.log"]
    assert len(results) == 201 and "101 more findings" in results[-1]["message"]["text"]
    assert sarif(wheel)["results"][-1]["level"] == "error"
    assert len(sarif(wheel, "--all")["results"]) == 301


def test_junit_has_a_case_for_each_rule_and_fails_as_the_exit_status_does():
    wheel = wheel_with("a.log", "b.txt")
    suites = junit(wheel)
    assert [suite.get("name") for suite in suites] == ["wheelgate", wheel.name]
    expected = {"complete-audit": "", "no-lost-module": "", "no-conda": "skipped", "no-logs": "failure"}
    assert marks(suites) == expected | {"no-notes": "system-out"}
    assert [suites.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["5", "1", "0", "1"]
    assert "a.log" in suites.find(".//failure").text
    assert marks(junit(wheel, "--fail-on", "warning")) == expected | {"no-notes": "failure"}


def test_annotations_put_errors_first_and_say_when_warnings_fail():
    warned, failed = wheel_with("b.txt", name="a"), wheel_with("a.log", name="b")
    found = annotations(warned, failed)
    assert [part[:2] for part in found] == [("error", "wheelgate no-logs"), ("warning", "wheelgate no-notes")]
    assert found[0][2].splitlines()[:4] == [
        "a log was packed",
        failed.name,
        "  a.log",
        "  fix:    Delete 100% of them.",
    ]
    assert [level for level, *_ in annotations(warned, "--fail-on", "warning")] == ["error", "warning"]
    assert annotations(wheel_with()) == []


def test_markdown_shows_findings_and_changes():
    old, new = wheel_with("demo/gone.py"), wheel_with("a.log", version="2.0")
    page = as_html(render("markdown", new))
    assert texts(page, "h2") + texts(page, "h3") == ["wheelgate: FAILED", "error no-logs: a log was packed"]
    changes = as_html(run("diff", old, new, "--format", "markdown").stdout)
    assert "Changes" in texts(changes, "h3") and any("demo/gone.py" in block for block in texts(changes, "pre"))


def test_markdown_stays_within_a_job_summary():
    rules = "".join(f'[rule.many-{number}]\nfact = "path"\nforbid = ["**/*.log"]\n' for number in range(30))
    Path("wheelgate.toml").write_text('select = ["many-*"]\n' + rules)
    markdown = render("markdown", wheel_with(*(f"demo/{'é' * 99}{number}.log" for number in range(400))), "--all")
    assert len(markdown.encode()) < 1024 * 1024
    page = as_html(markdown)
    assert texts(page, "strong") == [f"No room for {30 - len(texts(page, 'h3'))} more findings."]


def test_hostile_names_stay_text(tmp_path):
    words = [hostile_wheel(tmp_path), "--all"]
    for form in FORMATS:
        output = render(form, *words, "gone\x1b\n::error::forged")
        assert not re.search("[\0-\x08\x0b-\x1f\u202e\u2028\ufffe]", output), form
        assert not re.search(r"##\w*\[", output), form
        assert form == "github" or not re.search(r"^\s*::", output, re.MULTILINE), form

    results = sarif(*words)["results"]
    assert {result["properties"]["value"] for result in results} >= set(PAYLOADS)
    for result in results:
        assert re.fullmatch(r"[\w.~+*%/-]+", place_of(result)) and urlsplit(place_of(result)).path == place_of(result)
        assert not re.search(r"\]\(|[{}]", result["message"]["text"].replace("{{", "").replace("}}", ""))

    suites = junit(*words)
    assert marks(suites) == {"complete-audit": "", "any-export": "failure", "any-path": "failure"}
    assert all(PAYLOADS[3] in failure.text and PAYLOADS[4] in failure.text for failure in suites.iter("failure"))

    found = annotations(*words)
    assert [title for _, title, _ in found] == ["wheelgate any-export", "wheelgate any-path"]
    assert PAYLOADS[2] in found[0][2] and r"bad\xff\xc0\xed\xa0\x80" in found[0][2]

    page = as_html(render("markdown", *words))
    assert {element.tag for element in page.iter()} == {"body", "h2", "h3", "p", "code", "pre", "details", "summary"}
    assert texts(page, "h3")[1] == "error any-path: a <b>path</b> & *more*"
    assert all(PAYLOADS[7] in block and "````" in block for block in texts(page, "pre")[-3:-1])
