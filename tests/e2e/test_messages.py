"""The whole message of every built-in rule, as `check` prints it for each of the rule's own failing examples.

After a change of wording, rewrite tests/messages and read the difference:

    WHEELGATE_REWRITE=1 scripts/test tests/e2e/test_messages.py
"""

import json
import os
import re
from collections import defaultdict
from functools import cache

import pytest
from support.program import ROOT, run

SNAPSHOTS = ROOT / "tests/messages"
PACKS = [f"--extend=builtin:{path.stem}" for path in sorted((ROOT / "rules").glob("*.toml"))]
# The terms of the rule language, and those that only this project uses.
OWN_TERMS = re.compile(r"(?<!--)\b(values?|facts?|earn(s|ed)?|promis(es?|ed)|mitigation|harm)\b", re.IGNORECASE)


@cache
def rules():
    return json.loads(run("rules", "list", "--format=json", *PACKS).stdout)["rules"]


@cache
def reports():
    """By rule. The verdict is left out, since it says the same for all."""
    done = run("rules", "test", "--builtin", "--show")
    assert done.returncode == 0, done.stdout + done.stderr
    found = defaultdict(list)
    for rule, report in re.findall(r"^--- (\S+)\n(.*?)^(?:PASSED|FAILED): ", done.stdout, re.DOTALL | re.MULTILINE):
        if report not in found[rule]:
            found[rule].append(report)
    return {rule: "---\n".join(each).rstrip() + "\n" for rule, each in found.items()}


def test_each_message_is_as_in_its_snapshot():
    stored = {path.stem: path.read_text() for path in SNAPSHOTS.glob("*.txt")}
    if os.environ.get("WHEELGATE_REWRITE"):
        SNAPSHOTS.mkdir(exist_ok=True)
        for rule in stored:
            (SNAPSHOTS / f"{rule}.txt").unlink()
        for rule, text in reports().items():
            (SNAPSHOTS / f"{rule}.txt").write_text(text)
        return
    for rule in sorted(stored.keys() | reports().keys()):
        assert reports().get(rule) == stored.get(rule), f"{rule}: see the top of {__file__}"


def test_every_rule_has_a_snapshot_that_says_who_is_hurt_and_what_to_do():
    assert len(rules()) > 100
    for rule in rules():
        text = (SNAPSHOTS / f"{rule['id']}.txt").read_text()
        blocks = re.findall(r"^(?:error|warning)\[.*?\n\n", text + "\n", re.DOTALL | re.MULTILINE)
        assert blocks, f"{rule['id']} needs a failing [[test]]"
        for block in blocks:
            if "correct 'files'" not in block:
                assert "  effect: " in block and " fix: " in block, block


@pytest.mark.parametrize("part", ["summary", "why", "fix", "report"])
def test_our_own_terms_stay_off_the_screen(part):
    texts = {rule["id"]: reports()[rule["id"]] if part == "report" else rule[part] for rule in rules()}
    assert {rule: OWN_TERMS.search(text)[0] for rule, text in texts.items() if OWN_TERMS.search(text)} == {}


def test_no_placeholder_is_left_unfilled():
    assert re.findall(r"(?<!\$)\{(?:value|detail|file|package)[\w.]*\}", "".join(reports().values())) == []
