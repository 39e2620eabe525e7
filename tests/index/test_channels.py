"""`release` against a conda channel."""

import hashlib
import json
import subprocess
import sys

import pytest
import zstandard
from support.packages import make_conda
from support.servers import TOOLS, Site, release, sealed

FILES = {"share/demo/data.txt": "data\n"}


class Channel:
    def __init__(self, site, url):
        self.site, self.url, self.documents, self.is_packed = site, url, {}, False

    def publish(self, name="demo", version="1.0", subdir="linux-64", depends=(), suffix=".conda", patch=None):
        index = {"name": name, "version": version, "subdir": subdir, "depends": list(depends), "build": "0"}
        index["build_number"] = 0
        file = make_conda(self.site.root / subdir, FILES, suffix, **index)
        record = index | {"size": file.stat().st_size, "sha256": hashlib.sha256(file.read_bytes()).hexdigest()}
        document = self.documents.setdefault(subdir, {"info": {"subdir": subdir}, "packages": {}, "packages.conda": {}})
        record["license"] = 'a "}quoted\\" one'
        document["packages.conda" if suffix == ".conda" else "packages"][file.name] = record | (patch or {})
        text = json.dumps(document, indent=None if self.is_packed else 1).encode()
        if self.is_packed:
            self.site.write(f"{subdir}/repodata.json.zst", zstandard.compress(text))
        else:
            self.site.write(f"{subdir}/repodata.json", text)
        return file

    def audit(self, *words):
        return release(*words, "--channel", self.url)


@pytest.fixture
def channel(nginx, site):
    return Channel(site, nginx.url(site, path=""))


@pytest.mark.parametrize("is_packed", [False, True])
def test_the_latest_release_in_every_subdir(channel, is_packed):
    channel.is_packed = is_packed
    channel.publish("helper", subdir="noarch")
    channel.publish(version="1.9")
    channel.publish(version="1.10", depends=["helper >=1", "__glibc >=2.28"])
    channel.publish(version="1.10", subdir="osx-arm64", depends=["helper >=1"], suffix=".tar.bz2")
    shallow, deep = channel.audit("demo"), channel.audit("demo==1.10", "--deep")
    files = [package["file"] for package in shallow.json["packages"]]
    assert files == ["linux-64/demo-1.10-0.conda", "osx-arm64/demo-1.10-0.tar.bz2"]
    assert (shallow.exit, shallow.failed, deep.exit, deep.failed) == (0, set(), 0, set())
    assert shallow.status("index-metadata-mismatch") == shallow.status("uninstallable-dependency") == "passed"
    assert deep.status("index-hash-mismatch") == "passed"
    assert channel.audit("demo", "--target", "rhel-7").values("uninstallable-dependency") == ["__glibc >=2.28"]


def test_a_patch_is_shown_and_is_what_the_solver_gets(channel):
    channel.publish("helper", "2.0", depends=["absent"])
    channel.publish("helper", "1.0")
    channel.publish(depends=["helper"], patch={"depends": ["helper >=2"]})
    result = channel.audit("demo")
    assert result.values("index-metadata-mismatch") == ["helper", "helper >=2"]
    assert result.outcome("index-metadata-mismatch")["severity"] == "warning"
    assert (result.exit, result.values("uninstallable-dependency")) == (1, ["helper >=2"])


def test_hashes_against_the_channel_and_local_files(channel, tmp_path):
    channel.publish()
    make_conda(tmp_path / "dist", FILES | {"share/demo/new.txt": "new\n"})
    assert channel.audit("demo", "dist").values("index-hash-mismatch") == ["linux-64/demo-1.0-0.conda"]
    channel.publish(patch={"sha256": "0" * 64})
    assert channel.audit("demo", "--deep").failed == {"index-hash-mismatch"}


def test_a_cut_repodata_is_no_missing_package(channel):
    channel.publish("helper", subdir="noarch")
    channel.publish(depends=["helper"])
    channel.site.write("noarch/repodata.json", (channel.site.root / "noarch/repodata.json").read_bytes()[:-9])
    result = channel.audit("demo")
    assert (result.exit, result.failed) == (2, set())


@pytest.mark.parametrize(
    ("document", "status"),
    [
        ("", 0),
        ("{}\n", 0),
        ('{"info": {"base_url": "", "repodata_version": 2}, "packages": null, "later": 1}', 0),
        ('{"info": {"repodata_version": 3}}', 2),
        ('{"repodata_version": 3, "packages": {}}', 2),
        ('{"message": "back soon"}', 2),
        ('{"packages": {}} {"packages": {}}', 2),
        ('{"packages": {"demo-2\\u002f-0.conda": {"version": "2", "build": "0"}}}', 2),
    ],
)
def test_odd_repodata(channel, document, status):
    channel.publish()
    channel.site.write("noarch/repodata.json", document)
    assert channel.audit("demo").exit == status


def test_other_layouts_of_a_channel(channel, tmp_path):
    channel.publish(subdir="win-32")
    channel.publish(depends=["helper"])
    channel.publish("helper", subdir="noarch")
    channel.site.write("noarch/repodata.json.zst", "<!doctype html><title>Not here</title>")
    for place in (channel.url, channel.site.root.as_uri(), channel.site.root):
        result = release("demo", "--channel", place, "--deep")
        assert (result.exit, len(result.json["packages"])) == (0, 2)
    for subdir in ("linux-64", "win-32"):
        make_conda(tmp_path / "out" / subdir, FILES, subdir=subdir, depends=["helper"] * (subdir == "linux-64"))
    assert channel.audit("out/").status("index-hash-mismatch") == "passed"


# The record of demo, those of other packages, and whether demo installs on Linux with glibc 2.17.
SOLVED = {
    "own constraint": ({"depends": ["a"], "constrains": ["a >=2"]}, [("a", "1", {})], False),
    "unused constraint": ({"constrains": ["a >=2", "__osx >=11"]}, [("a", "1", {})], True),
    "deep constraint": (
        {"depends": ["a"], "constrains": ["b >=2"]},
        [("a", "1", {"depends": ["b"]}), ("b", "1", {})],
        False,
    ),
    "constraint on the system": ({"depends": ["a"]}, [("a", "1", {"constrains": ["__glibc >=2.28"]})], False),
    "constraint on the release": ({"depends": ["a"]}, [("a", "1", {"constrains": ["demo >=2"]})], False),
    "constraint on a sibling": (
        {"depends": ["a", "b >=2"]},
        [("a", "1", {"constrains": ["b <2"]}), ("b", "1", {}), ("b", "2", {})],
        False,
    ),
    "older build is free": ({"depends": ["a"]}, [("a", "2", {"constrains": ["demo >=2"]}), ("a", "1", {})], True),
}
# These follow the CEPs, as conda's solver does not take them in a package's dependencies.
SPECIFIED = {
    "build number": ({"depends": ["a[build_number='>=2']"]}, [("a", "1", {"build_number": 1})], False),
    "build number met": ({"depends": ["a[build_number=1]"]}, [("a", "1", {"build_number": 1})], True),
    "when here": ({"depends": ['absent[when="__unix and (__win or __linux)"]']}, [], False),
    "when elsewhere": ({"depends": ['absent[when="__win"]']}, [], True),
    "when it may be": ({"depends": ["a", 'absent[when="a<2"]']}, [("a", "1", {}), ("a", "2", {})], False),
    "when it cannot be": ({"depends": ["a >=2", 'absent[when="a<2"]']}, [("a", "1", {}), ("a", "2", {})], True),
    "extra": ({"depends": ["a[extras=[x]]"]}, [("a", "1", {"extra_depends": {"x": ["absent"]}})], False),
    "other extra": ({"depends": ["a[extras=[y]]"]}, [("a", "1", {"extra_depends": {"x": ["absent"], "y": []}})], True),
    "flags": ({"depends": ["a[flags=['cuda', 'blas:*']]"]}, [("a", "1", {"flags": ["blas:mkl", "cuda"]})], True),
    "flag is missing": ({"depends": ["a[flags=[cuda]]"]}, [("a", "1", {"flags": ["cpu"]})], False),
}
CONDA = """
import contextlib, io, json, sys
from conda.cli.main import main_subshell
def installs(words):
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            main_subshell("create", "--dry-run", "--quiet", "--prefix=env", *words, "demo")
    except Exception as end:
        assert type(end).__name__ != "CondaHTTPError", end
        return type(end).__name__ == "DryRunExit"
print(json.dumps([installs(words) for words in json.load(sys.stdin)]))
"""


def conda_installs(runs):
    variables = {"CONDA_OVERRIDE_GLIBC": "2.17", "CONDA_PKGS_DIRS": "pkgs", "CONDA_NUMBER_CHANNEL_NOTICES": 0}
    command = [sys.executable, "-c", CONDA]
    done = subprocess.run(command, input=json.dumps(runs), env=sealed(**variables), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.fixture
def new_channel(nginx, other_site):
    def make(*packages):
        channel = Channel(site := other_site(), nginx.url(site, path=""))
        site.write("noarch/repodata.json", "{}")
        for name, version, record in packages:
            channel.publish(name, version, patch=record)
        return channel

    return make


def test_constraints_conditions_extras_and_flags(new_channel):
    cases = SOLVED | SPECIFIED
    channels = {name: new_channel(("demo", "1", own), *others) for name, (own, others, _) in cases.items()}
    words = ["demo", "--select", "uninstallable-dependency", "--target", "rhel-7"]
    statuses = {name: channel.audit(*words).exit for name, channel in channels.items()}
    assert statuses == {name: 0 if case[-1] else 1 for name, case in cases.items()}
    truth = conda_installs([["--override-channels", "-c", channels[name].url] for name in SOLVED])
    assert dict(zip(SOLVED, truth, strict=True)) == {name: case[-1] for name, case in SOLVED.items()}


def test_a_name_for_several_channels_and_strict_priority(new_channel, tmp_path):
    first = new_channel(("demo", "1", {"depends": ["a >=2", "b >=2"]}), ("a", "1", {}), ("b", "1", {}))
    second, other = new_channel(("a", "2", {})), new_channel(("b", "2", {}))
    words = ["demo", "--select", "uninstallable-dependency"]
    settings = f"default_channels: [{first.url}, {second.url}]\nchannels: [defaults, {other.url}]\n"
    (tmp_path / ".condarc").write_text(settings)
    assert release(*words, "--channel", "defaults", PATH=TOOLS).values("uninstallable-dependency") == ["b >=2"]
    assert release(*words, "--conda", PATH=TOOLS).exit == 0
    (tmp_path / ".condarc").write_text(settings + "channel_priority: strict")
    assert release(*words, "--conda", PATH=TOOLS).values("uninstallable-dependency") == ["b >=2"]
    assert conda_installs([[], ["--no-channel-priority"]]) == [False, True]


def test_a_real_conda_names_the_channel_and_its_token(scripted, site, tmp_path):
    Channel(Site(site.root / "t/ab-12/private"), "").publish()
    (tmp_path / ".condarc").write_text(f"channels: [{scripted.address}/t/ab-12/private]")
    assert release("demo", "--conda", PATH=TOOLS).exit == 0


def test_channels_come_from_the_client(channel, tmp_path):
    channel.publish()
    client = tmp_path / "bin/micromamba"
    client.parent.mkdir()
    info = json.dumps({"channels": [f"{channel.url}/linux-64", f"{channel.url}/noarch"]})
    client.write_text(f"#!/bin/sh\n[ \"$*\" = 'info --json' ] && echo '{info}'\n")
    client.chmod(0o755)
    assert release("demo", "--conda").exit == release("demo", "--channel", channel.site.root.name).exit == 0
    assert release("demo", "--channel", f"{channel.site.root.name}/linux-64").exit == 0
    assert release("demo", "--channel", f"{channel.site.root.name}/osx-64").exit == 2
