"""`release` against a conda channel."""

import hashlib
import json

import pytest
import zstandard
from support.packages import make_conda
from support.servers import TOOLS, Site, release

FILES = {"share/demo/data.txt": "data\n"}


class Channel:
    def __init__(self, site, url):
        self.site, self.url, self.documents, self.is_packed = site, url, {}, False

    def publish(self, name="demo", version="1.0", subdir="linux-64", depends=(), suffix=".conda", patch=None):
        index = {"name": name, "version": version, "subdir": subdir, "depends": list(depends), "build": "0"}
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
