"""The JSON Schemas, held to real reports, the built-in rule files and what the program accepts."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from support.packages import MODULE, make_conda, make_sdist, make_wheel
from support.program import ROOT, check, report, run
from support.toolchain import link_library

REPORT, RULE_FILE = (json.loads((ROOT / f"schemas/{name}.schema.json").read_text()) for name in ("report", "rule-file"))
RULE = '[rule.x]\nfact = "path"\n'


def faults(schema, document):
    return [f"{error.json_path}: {error.message}" for error in Draft202012Validator(schema).iter_errors(document)]


def rule_file_faults(text):
    """Editors hand a TOML date to a schema as a string."""
    return faults(RULE_FILE, json.loads(json.dumps(tomllib.loads(text), default=str)))


def closed(schema):
    """Readers must let new keys through, but we may write none that the schema does not describe."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    more = {"additionalProperties": False} if schema.get("type") == "object" else {}
    return more | {key: closed(value) for key, value in schema.items()}


def test_the_schemas_are_schemas():
    Draft202012Validator.check_schema(REPORT)
    Draft202012Validator.check_schema(RULE_FILE)


def test_reports_fit(tmp_path):
    needed = link_library(tmp_path / "libgone.so", link=["-soname", "libgone.so"])
    files = MODULE | {"demo/libdemo.so": link_library(tmp_path / "libdemo.so", link=[needed]), "demo/a.orig": "x"}
    old = make_wheel(Path("old"), files, tag="py3-none-manylinux_2_28_x86_64")
    make_sdist(Path("old"), requires=["other"])
    make_conda(Path("old"), files)
    make_wheel(Path("new"), {"demo/__init__.py": "#" * 99}, version="2.0", tag="py3-none-manylinux_2_28_x86_64")
    make_wheel(Path("new"), version="2.0", tag="py3-none-win_amd64")
    Path("bad-1.0-py3-none-any.whl").write_text("no zip")
    waiver = '[[waiver]]\nrule = "{}"\nreason = "It is meant."\n'
    Path("waivers.toml").write_text(waiver.format("stray-file") + waiver.format("unsafe-path"))
    Path("kept.toml").write_text(RULE + 'change = "removed"\nforbid = "**"')
    reports = [
        check("old"),
        check(old, "--config", "waivers.toml", "--write-baseline", "known.json"),
        check("bad-1.0-py3-none-any.whl", "gone.whl"),
        report("diff", "old", "new", "--config", "kept.toml"),
    ]
    assert {each.json["verdict"] for each in reports} == {"pass", "fail", "incomplete"}
    assert [faults(closed(REPORT), each.json) for each in reports] == [[]] * len(reports)
    del reports[0].json["outcomes"][0]["status"]
    assert faults(REPORT, reports[0].json)


def test_the_built_in_rule_files_and_the_manuals_examples_fit():
    paths = [path for path in (ROOT / "rules").rglob("*.toml") if path.parent.name != "data"]
    texts = {path.name: path.read_text() for path in paths}
    manual = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("rule-files", "adopting", "releases"))
    texts |= dict(enumerate(re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)))
    assert len(texts) > 50
    assert {name: found for name, text in texts.items() if (found := rule_file_faults(text))} == {}
    tables = {path.stem: tomllib.loads(path.read_text()) for path in (ROOT / "rules/data").glob("*.toml")}
    assert faults(RULE_FILE, {"data": tables}) == []


@pytest.mark.parametrize(
    ("heading", "definition"),
    [("", None), ("[fact.x]", "derivation"), ("[[waiver]]", "waiver"), ("[[test]]", "test")],
)
def test_the_schema_has_the_keys_that_the_program_takes(heading, definition):
    Path("wheelgate.toml").write_text(f"{heading}\nqqqqqqqqqqqq = 1\n")
    listed = re.search(r"expected one of (.*)", run("rules", "list").stderr)[1].split(", ")
    assert set(listed) <= set((RULE_FILE["$defs"][definition] if definition else RULE_FILE)["properties"])


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        ('required-version = ">=0.1"\ntargets = "sm_90"\nignore = "stray-*"', True),
        ('[[waiver]]\nrule = "stray-file"\nreason = "Meant."\nexpires = 2999-01-01\nwhen.name = "demo"', True),
        ('[rule.x]\nfact = "file-size"\nchange = "growth"\nmax = ["5%", 1000]\nper = "package"', True),
        (RULE + "allow = []", True),
        (RULE + "forbid = []", False),
        (RULE + 'forbid = "a"\nallow = "b"', False),
        (RULE + 'forbid = "a"\nseverity = "fatal"', False),
        (RULE + 'forbid = "a"\nwhen.os = "linux"', False),
        (RULE + 'forbid = "a"\nwhen.python = 3.10', False),
        (RULE + "same-across = false", False),
        ('[[waiver]]\nrule = "stray-file"\nreason = " "', False),
        ('[fact.x]\nfrom = "line"\nextract = "(a)"', False),
    ],
)
def test_the_schema_and_the_program_agree(text, is_valid):
    Path("wheelgate.toml").write_text(text)
    assert (rule_file_faults(text) == [], run("rules", "list").returncode == 0) == (is_valid, is_valid)
