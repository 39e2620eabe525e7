"""The completions in zsh and fish themselves."""

import os
import pty
import subprocess
from pathlib import Path

import pytest
from support.program import BUILD, run

# What is typed, and the line after Tab.
CASES = [
    ("che", "check"),
    ("check --ignore stray-file,unresolved-l", "check --ignore stray-file,unresolved-library"),
    ("check --extend builtin:de", "check --extend builtin:default"),
    ("check --fail-on=w", "check --fail-on=warning"),
    ("check dem", "check demo.whl"),
    ("check --output json=dem", "check --output json=demo.whl"),
]


@pytest.fixture
def variables(tmp_path):
    Path("demo.whl").touch()
    return {"PATH": f"{BUILD}:/usr/bin:/bin", "HOME": tmp_path, "TERM": "xterm"}


def test_fish(tools, variables):
    script = "wheelgate completions fish | source; for line in $argv; complete -C $line; end"
    command = [tools / "fish", "--no-config", "-c", script, *(f"wheelgate {typed}" for typed, _ in CASES)]
    lines = subprocess.check_output(command, env=variables, text=True).splitlines()
    assert [line.split("\t")[0] for line in lines] == [line.split()[-1] for _, line in CASES]


@pytest.mark.parametrize(
    "setup", ["fpath+=$PWD; compinit -uD", 'compinit -uD; eval "$(wheelgate completions zsh)"'], ids=["file", "eval"]
)
def test_zsh(tools, variables, setup):
    Path("_wheelgate").write_text(run("completions", "zsh").stdout)
    # Ctrl-T saves the line in place of running it.
    save = "save() { print -r -- $BUFFER >>lines; BUFFER= }; zle -N save; bindkey -e '^T' save"
    Path(".zshrc").write_text(f"autoload compinit; {setup}; {save}; PS1=ready\n")
    ours, theirs = pty.openpty()
    os.write(ours, "".join(f"wheelgate {typed}\t\x14" for typed, _ in CASES).encode() + b"exit\n")
    subprocess.run([tools / "zsh", "-di"], stdin=theirs, stdout=theirs, stderr=theirs, env=variables, timeout=60)
    assert [line.strip() for line in Path("lines").read_text().splitlines()] == [f"wheelgate {x}" for _, x in CASES]
