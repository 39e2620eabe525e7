"""Completion, through bash itself, and the examples in --help. tests/install tries zsh and fish."""

import shlex
import subprocess
from pathlib import Path

import pytest
from support.program import BUILD, run

PRESS_TAB = """
eval "$(wheelgate completions bash)"
COMP_LINE=$1 COMP_POINT=${#1}
_wheelgate wheelgate "${1##*[ =:]}"
printf '%s\n' "${COMPREPLY[@]}"
"""


def offered(line):
    command = ["/bin/bash", "-c", PRESS_TAB, "bash", f"wheelgate {line}"]
    return subprocess.run(command, env={"PATH": BUILD}, capture_output=True, text=True, check=True).stdout.split()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("ch", ["check"]),
        ("rules ", ["list", "test"]),
        ("rules test --bu", ["--builtin"]),
        ("check dist --fail-on ", ["error", "warning"]),
        ("check --fail-on=w", ["warning"]),
        ("check --all --fail", ["--fail-on"]),
        ("check --ignore stray-file,unresolved-l", ["stray-file,unresolved-library"]),
        ("check --extend builtin:de", ["default"]),
        ("check --target ubuntu-20", ["ubuntu-20.04"]),
        ("deps --python 3.12", ["3.12"]),
        ("deps --machine aa", ["aarch64"]),
        ("check --output js", ["json="]),
        ("inspect --fact sona", ["soname", "soname-clash"]),
        ("explain oversi", ["oversized-package"]),
        ("completions ", ["bash", "fish", "zsh"]),
        # Nothing on offer makes the shell complete file names.
        ("check ", []),
        ("check --all ", []),
        ("check --config ", []),
        ("check --output json=", []),
    ],
)
def test_bash(line, words):
    assert offered(line) == words


def test_the_projects_own_rules_are_offered_and_a_broken_file_does_no_harm():
    Path("wheelgate.toml").write_text('[rule.no-text]\nsummary = "text"\nfact = "path"\nforbid = "**/*.txt"\n')
    assert offered("check --select no-t") == ["no-text"]
    Path("wheelgate.toml").write_text("[rule.")
    assert offered("check --select oversi") == ["oversized-package"]


def test_an_unknown_shell_is_refused():
    done = run("completions", "csh")
    assert (done.returncode, done.stdout) == (2, "")


def test_every_command_shows_examples_with_flags_that_it_has():
    for command in ["", *offered(""), *(f"rules {inner}" for inner in offered("rules "))]:
        examples = run(*command.split(), "--help").stdout.partition("Examples:\n")[2].partition("\n\n")[0]
        assert f"wheelgate {command}" in examples, command
        flags = {word for word in shlex.split(examples) if word.startswith("--")}
        assert flags <= set(offered(f"{command} --")), command
