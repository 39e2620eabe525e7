"""--help, usage errors, and the commands that `explain`, `rules`, `init` and `repair` print.

After a change of wording, rewrite tests/help and read the difference:

    WHEELGATE_REWRITE=1 scripts/test tests/e2e/test_help.py
"""

import json
import os
import re
import shlex
from pathlib import Path

import pytest
from support.packages import MODULE, make_wheel
from support.program import ROOT, run
from support.toolchain import link_library

SNAPSHOTS = ROOT / "tests/help"
TAG = "cp312-cp312-manylinux_2_17_x86_64"
PACKS = [f"--extend=builtin:{path.stem}" for path in sorted((ROOT / "rules").glob("*.toml"))]
OWN_TERMS = re.compile(r"(?<!--)\b(values?|facts?|earn(s|ed)?|promis(es?|ed)|claims|pro(of|ve))\b", re.IGNORECASE)


def helps(*words):
    """The help of a command and of all below it, by the command's words."""
    done = run(*words, "--help")
    assert (done.returncode, done.stderr) == (0, "")
    found = {words: done.stdout}
    for name in re.findall(r"^  (\S+)", done.stdout.partition("Commands:\n")[2].partition("\n\n")[0], re.MULTILINE):
        found |= helps(*words, name)
    return found


def paste(command, **blanks):
    program, *words = (blanks.get(word, word) for word in shlex.split(command))
    done = run(*words)
    assert (program, done.returncode, done.stderr) == ("wheelgate", 0, ""), f"{command}\n{done.stdout}"
    return done.stdout


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return link_library(tmp_path_factory.mktemp("library") / "libdemo.so")


def test_each_help_is_plain_and_as_in_its_snapshot():
    real = {"-".join(["wheelgate", *words]) + ".txt": text for words, text in helps().items()}
    if os.environ.get("WHEELGATE_REWRITE"):
        SNAPSHOTS.mkdir(exist_ok=True)
        for name, text in real.items():
            (SNAPSHOTS / name).write_text(text)
    assert real == {path.name: path.read_text() for path in SNAPSHOTS.iterdir()}
    for name, text in real.items():
        assert all(len(line) <= 100 and line == line.rstrip() for line in text.splitlines()), name
        assert not OWN_TERMS.findall(text), name
    for words, text in helps().items():
        options = re.findall(r"^(--\S+)", run("__complete", *words, "--").stdout, re.MULTILINE)
        assert sorted(re.findall(r"^  (?:-\w, |    )(--\S+)", text, re.MULTILINE)) == options
    assert run("help", "rules", "list").stdout == real["wheelgate-rules-list.txt"]


def test_the_examples_are_accepted():
    """They name files that are not there and indexes that are not set, so only their words are tried."""
    for text in helps().values():
        for example in re.findall(r"^  wheelgate ([^>|\n]*)", text.partition("Examples:")[2], re.MULTILINE):
            done = run(*shlex.split(example), "--limit=no-such-limit=1")
            assert re.search("no limit 'no-such-limit'|no option --limit|Usage:", done.stderr + done.stdout), example


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        ("chek dist", "unknown command 'chek'; did you mean 'check'? See `wheelgate --help`."),
        ("chek --help", "unknown command 'chek'; did you mean 'check'?"),
        ("rules lst", "unknown command 'lst'; did you mean 'list'? See `wheelgate rules --help`."),
        ("dist/", "'dist/' is not a command; to check a package, put `check` before its path."),
        ("check", "PATH is missing from `wheelgate check [OPTIONS] PATH...`. See `wheelgate check --help`."),
        ("diff a", "NEW is missing from `wheelgate diff [OPTIONS] OLD NEW`."),
        ("size a b", "'b' is one argument too many for `wheelgate size [OPTIONS] PACKAGE`."),
        ("check --forma=json", "there is no option --forma; did you mean '--format'?"),
        ("inspect a --format xml", "--format: 'xml' is not one of text, json."),
        ("check a --format json --format text", "--format may be given only once."),
        ("check a --jobs", "--jobs needs a value, as in --jobs N."),
        ("check a -j many", "--jobs: 'many' is not a whole number from 1 to 1024."),
        ("release a --conda -i b", "--index-url cannot be used with --conda."),
    ],
)
def test_a_usage_error_says_what_is_wrong(words, fault):
    done = run(*words.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"wheelgate: {fault}") and done.stderr.count("\n") == 1


def test_what_explain_prints_can_be_pasted(library):
    wheel = make_wheel(Path("dist"), MODULE | {"demo/libdemo.so": library}, tag=TAG)
    listed = json.loads(run("rules", "list", "--format=json", *PACKS).stdout)
    commands = set()
    one_for_each_command = {rule["see"]: rule["id"] for rule in listed["rules"] if rule["see"]}
    # One fact is about a release, which inspect cannot show, and one comes with a pack.
    for name in [*one_for_each_command.values(), "rpath", "index-hash-difference", "any-stack-protector"]:
        commands.update(re.findall(r"^How to see it.*\n  (.*)", run("explain", name).stdout, re.MULTILINE))
    assert len(commands) > 5 and any("--extend" in command for command in commands)
    for command in commands:
        assert paste(command, PACKAGE=wheel, FILE="demo/libdemo.so")


def test_explain_says_how_to_turn_a_rule_on():
    listed = json.loads(run("rules", "list", "--format=json", *PACKS).stdout)["rules"]
    for name in (next(rule["id"] for rule in listed if not rule["enabled"]), "upload-refused"):
        advice = " ".join(run("explain", name).stdout.split())
        Path("wheelgate.toml").write_text("\n".join(re.findall(r"[Pp]ut (\S+ = \S+) in wheelgate.toml", advice)))
        rules = json.loads(run("rules", "list", "--format=json").stdout)["rules"]
        assert [rule["selected"] for rule in rules if rule["id"] == name] == [True]
        Path("wheelgate.toml").unlink()


def test_what_rules_init_and_repair_print_can_be_pasted(library):
    assert "Why it matters" in paste(re.search("`(wheelgate .*)`", run("rules", "list").stdout.splitlines()[-1])[1])
    make_wheel(Path("my dist"), MODULE | {"demo/libdemo.so": library}, tag=TAG)
    assert not OWN_TERMS.findall(run("inspect", "my dist").stdout)
    assert "PASSED" in paste(run("init", "my dist").stdout.splitlines()[-1])
    rule = '[rule.mine]\ngroup = "Loading"\nseverity = "warning"\nfact = "machine"\nforbid = "*"\n'
    Path("wheelgate.toml").write_text(rule)
    repaired = run("repair", "my dist", "-w", "new wheels").stdout
    assert "warning[mine]" in paste(re.search("run: (.*)", repaired)[1])
