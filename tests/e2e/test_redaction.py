"""A secret in a package reaches no output, though no rule about secrets runs."""

import base64
import random
import re
from pathlib import Path

import pytest
import zstandard
from support.packages import MODULE, make_wheel
from support.program import capped, check, inspect, report, run

TOKEN = "ghp_" + "aZ3kQ9" * 6
REQUIREMENT = "private @ https://ci:hunter2@example.invalid/private.whl"
KEY_LINES = base64.encodebytes(random.Random(1).randbytes(130)).decode().split()
SECRETS = [TOKEN[4:], "hunter2", *KEY_LINES]


@pytest.fixture
def wheel(tmp_path):
    label = "PRIVATE KEY-----"
    key = "\n".join([f"-----BEGIN {label}", *KEY_LINES, f"-----END {label}", "after"])
    files = MODULE | {"demo/settings.py": f"TOKEN = '{TOKEN}'", "demo/key.pem": key}
    return make_wheel(tmp_path, files, requires=[REQUIREMENT], fields=[f"Summary: {TOKEN}"])


@pytest.mark.parametrize("form", ["text", "json"])
def test_inspect(wheel, form):
    shown = run("inspect", wheel, "--fact", "line,metadata,requirement", "--format", form).stdout
    assert "ci:***@" in shown and not [secret for secret in SECRETS if secret in shown]
    lines = inspect(wheel, "line", "--files", "demo/key.pem")
    assert [line["value"][:8] for line in lines] == ["-----BEG", "***", "***", "***", "-----END", "after"]


def test_a_snapshot(wheel):
    check(wheel, "--snapshot", "s.snapshot")
    rest, stored = Path("s.snapshot").read_bytes().removeprefix(b"wheelgate-snapshot 1\n"), ""
    while length := re.match(rb"(\d+)\n", rest):
        end = length.end() + int(length[1])
        rest, stored = rest[end:], stored + zstandard.decompress(rest[length.end() : end]).decode()
    assert "ci:***@" in stored and not [secret for secret in SECRETS if secret in stored]

    (change,) = report("diff", "s.snapshot", wheel).json["changes"]
    assert not [topic for topic in change["topics"] if topic["differences"]]
    twin = make_wheel(Path("twin"), tag="py2-none-any", requires=[REQUIREMENT], fields=[f"Summary: {TOKEN}"])
    assert check("s.snapshot", twin).status("metadata-mismatch") == "passed"


def test_a_line_full_of_secrets(tmp_path):
    wheel = make_wheel(tmp_path, MODULE | {"demo/urls.txt": " ".join(f"a://b:{n}x@c" for n in range(200_000))})
    done = run("inspect", wheel, "--fact", "line", "--files", "demo/urls.txt", preexec_fn=capped)
    assert done.returncode == 0 and "1x@" not in done.stdout
