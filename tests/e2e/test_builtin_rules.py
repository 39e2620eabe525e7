"""How the built-in rules are laid out and tested."""

import tomllib

import pytest
from support.program import ROOT

RULES = {path.stem: tomllib.loads(path.read_text()) for path in sorted((ROOT / "rules/default").glob("*.toml"))}
CHECKS = {path: path.read_text() for path in (ROOT / "src/checks").rglob("*.cpp")}


def checks_behind(name):
    """The files of src/checks that work out the rule's fact."""
    registration = f'.name = "{RULES[name]["rule"][name].get("fact")}"'
    return [path for path, source in CHECKS.items() if registration in source]


CHECKED = [name for name, file in RULES.items() if name in file.get("rule", {}) and checks_behind(name)]


@pytest.mark.parametrize("name", CHECKED)
def test_a_rules_id_leads_to_its_check(name):
    assert [path.stem for path in checks_behind(name)] == [name.replace("-", "_")]


@pytest.mark.parametrize("name", CHECKED)
def test_some_failing_example_leaves_the_verdict_to_the_check(name):
    fact = RULES[name]["rule"][name]["fact"]
    failing = [test for test in RULES[name]["test"] if test["expect"] == "failed"]
    assert any(all(fact not in facts for facts in test.get("given", {}).values()) for test in failing)
