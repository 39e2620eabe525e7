"""A secret in a package reaches no output, though no rule about secrets runs."""

import base64
import json
import random
import re
from pathlib import Path

import pytest
import zstandard
from support.credentials import drawn
from support.images import make_image
from support.packages import MODULE, make_conda, make_wheel
from support.program import capped, check, inspect, report, run
from support.toolchain import link_library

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


def snapshot_text(path):
    rest, stored = path.read_bytes().removeprefix(b"wheelgate-snapshot 1\n"), ""
    while length := re.match(rb"(\d+)\n", rest):
        end = length.end() + int(length[1])
        rest, stored = rest[end:], stored + zstandard.decompress(rest[length.end() : end]).decode()
    return stored


def test_a_snapshot(wheel):
    check(wheel, "--snapshot", "s.snapshot")
    stored = snapshot_text(Path("s.snapshot"))
    assert "ci:***@" in stored and not [secret for secret in SECRETS if secret in stored]

    (change,) = report("diff", "s.snapshot", wheel).json["changes"]
    assert not [topic for topic in change["topics"] if topic["differences"]]
    twin = make_wheel(Path("twin"), tag="py2-none-any", requires=[REQUIREMENT], fields=[f"Summary: {TOKEN}"])
    assert check("s.snapshot", twin).status("metadata-mismatch") == "passed"


def test_a_line_full_of_secrets(tmp_path):
    wheel = make_wheel(tmp_path, MODULE | {"demo/urls.txt": " ".join(f"a://b:{n}x@c" for n in range(200_000))})
    done = run("inspect", wheel, "--fact", "line", "--files", "demo/urls.txt", preexec_fn=capped)
    assert done.returncode == 0 and "1x@" not in done.stdout


# No server is asked: `check` takes a URL for a path, and nothing listens on port 9.
FORMS = [
    "ghp_{}",
    "http://ci:{}@127.0.0.1:9/a",
    "http://ci@corp.invalid:{}@127.0.0.1:9/a",
    "http://ci:a@{}@127.0.0.1:9/a",
    "http://ci:{}/b@127.0.0.1:9/a",
    "git+http://{}@127.0.0.1:9/a.git",
    "http://{}:x-oauth-basic@127.0.0.1:9/a",
    "http://127.0.0.1:9/t/{}/channel",
    "http://127.0.0.1:9/a.whl?private_token={}",
    "http://[::1]:9/a(1),b.whl?a=1;token={}",
    "http://127.0.0.1:9/eyJhbGciOiJI.{}.c2ln/a.whl",
    "http://ci:123/{}@localhost:9",
]
FIELDS = [
    "Name",
    "Version",
    "Requires-Dist",
    "Requires-Python",
    "Project-URL",
    "License-File",
    "Provides-Extra",
    "Other",
]
FORMATS = ["text", "json", "sarif", "junit", "github", "markdown", "html"]


def packages_with(value, folder, chance):
    """Each has `value` in some places, chosen by chance."""
    link = chance.choice([["-rpath", value], ["-soname", value], ["-rpath", f"$ORIGIN:{value}"]])
    needed = link_library(folder / "libneeded.so", link=["-soname", chance.choice([value, "libneeded.so"])])
    module = link_library(folder / "_c.so", f'char *url = "{value}"; void PyInit__c(void) {{}}', link=[*link, needed])
    places = {
        "demo/_c.so": module,
        f"demo/{value}.orig": "",
        "demo/a.pc": f"Libs: -L/build/{value}",
        "demo-1.0.data/scripts/tool": f"#!/opt/{value}\n",
        "demo-1.0.dist-info/entry_points.txt": f"[console_scripts]\na = {value}\n{value}",
        "demo-1.0.dist-info/WHEEL": f"Wheel-Version: {value}\nTag: {value}\n",
        "a.pth": f"import os; os.system('{value}')",
    }
    files = MODULE | dict(chance.sample(sorted(places.items()), 4))
    fields = [f"{field}: {value}" for field in chance.sample(FIELDS, 3)]
    yield make_wheel(folder, files, tag="cp312-cp312-manylinux_2_17_x86_64", requires=[f"a @ {value}"], fields=fields)
    index = {chance.choice(["license", "noarch", "channel", "subdir"]): value}
    yield make_conda(folder, {"lib/_c.so": module}, links={"lib/link": f"/{value}"}, depends=[f"{value}::a"], **index)
    yield make_image(folder / "image.tar", [{"usr/bin/a": module}], [f"LD_LIBRARY_PATH={value}"], [f"RUN curl {value}"])


def everything_from(*words):
    done = run(*words)
    written = [*Path().glob("out.*")]
    stored = [snapshot_text(path) if path.suffix == ".snapshot" else path.read_text() for path in written]
    for path in written:
        path.unlink()
    return "".join([done.stdout, done.stderr, *stored]).lower()


@pytest.mark.parametrize("seed", range(2 * len(FORMS)))
def test_a_credential_in_any_field_is_in_no_output(tmp_path, seed):
    secret = drawn(36, seed=seed)
    value = FORMS[seed % len(FORMS)].format(secret)
    outputs = [
        "--all",
        "--show-waivers",
        "--write-baseline",
        "out.baseline",
        *(f"--output={name}=out.{name}" for name in FORMATS),
    ]
    facts = "path,line,string,metadata,requirement,rpath,library,soname,dependency,unresolved-library,secret"
    plain = make_wheel(tmp_path / "plain", version="0.9", tag="cp312-cp312-manylinux_2_17_x86_64")
    commands = []
    for package in packages_with(value, tmp_path, random.Random(seed)):
        commands += [["check", package, *outputs, "--snapshot", "out.snapshot"], ["diff", plain, package, *outputs]]
        commands += [["inspect", package, "--all"], ["inspect", package, "--fact", facts, "--format", "json"]]
    for flag in (
        "--config",
        "--extend",
        "--select",
        "--target",
        "--with",
        "--baseline",
        "--limit",
        "--output",
        "--unknown",
    ):
        commands.append(["check", plain, flag, value])
    commands += [[value], ["check", value, *outputs], ["explain", value], ["inspect", plain, "--fact", value]]
    commands += [
        ["release", "demo", "--retries=0", flag, value] for flag in ("--index-url", "--channel") if "://" in value
    ]

    quoted = json.dumps(value)
    rule = f'[rule.own]\nfact = "path"\nrequire = [{quoted}]\nwhy = {quoted}\nfix = {quoted}\nlink = {quoted}\n'
    waiver = f'[[waiver]]\nrule = "own"\nreason = {quoted}\n'
    settings = [f"{key} = [{quoted}]" for key in ("extend", "select", "targets")] + [f"{quoted} = 1", f"a = {value}"]
    for number, content in enumerate([rule, rule + waiver, *settings]):
        Path(f"{number}.toml").write_text(content)
        for words in ["check", plain, *outputs], ["explain", "own"], ["rules", "list", "--format", "json"]:
            commands.append([*words, "--config", f"{number}.toml"])

    for words in commands:
        shown = everything_from(*words)
        assert shown and secret[:12].lower() not in shown and secret[-12:].lower() not in shown, words


@pytest.mark.parametrize("login", ['ci:{}"x', "ci:{} x", "{}.abc:x"])
def test_a_login_that_makes_no_valid_url(tmp_path, login):
    wheel = make_wheel(tmp_path, requires=[f"a @ https://{login.format(drawn(20))}@host.invalid/a.whl"])
    assert drawn(20).lower() not in everything_from("check", wheel, "--all") + everything_from("inspect", wheel)


@pytest.mark.parametrize(
    "place",
    [
        "NVIDIA/TensorRT-LLM-Backend",
        "whl/cp312-cp312-manylinux2014_x86_64/a.whl",
        "t/pep-600-future-manylinux/2414",
        "search?keywords=foo&design=flat&passive=1",
    ],
)
def test_names_are_not_hidden(tmp_path, place):
    wheel = make_wheel(tmp_path, fields=[f"Project-URL: A, https://host.invalid/{place}"])
    assert place in run("inspect", wheel, "--fact", "metadata").stdout
