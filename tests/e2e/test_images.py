"""Saved container images, in the layouts of `docker save` and of the OCI."""

import gzip
import hashlib
import io
import json
import tarfile

import pytest
import zstandard
from support.packages import tar_bytes
from support.program import check
from support.scan import refusal, scan

MODULE = "usr/lib/python3/dist-packages/demo.py"
LAYERS = [
    tar_bytes(
        {"etc/old": "1", "etc/kept": "1", "opt/a/x": "1", "opt/ab": "1", "var/x": "1", "srv/x": "1", MODULE: "1"},
        links={"etc/link": "/etc/kept"},
    ),
    tar_bytes(
        {"./etc/.wh.old": "", "opt/.wh.a": "", "var/-new": "2", "var/.wh..wh..opq": "", "srv": "2", MODULE: "22"}
    ),
]
SIZES = {"etc/kept": 1, "etc/link": 0, "opt/ab": 1, "srv": 1, MODULE: 2, "var/-new": 1}


def oci_files(layers=LAYERS, images=1):
    files = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}

    def blob(content, **more):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        files[f"blobs/sha256/{hashlib.sha256(content).hexdigest()}"] = content
        return {"digest": f"sha256:{hashlib.sha256(content).hexdigest()}", "size": len(content), **more}

    packed = [blob(gzip.compress(layers[0], mtime=0)), blob(zstandard.compress(layers[1]))]
    manifests = [blob({"config": blob({"number": number}), "layers": packed}) for number in range(images)]
    manifests.append(blob({"layers": [blob({"statement": 1})]}, platform={"os": "unknown"}))
    manifests.append({"digest": "sha256:" + "0" * 64, "platform": {"os": "linux", "architecture": "s390x"}})
    return files | {"index.json": json.dumps({"manifests": [blob({"manifests": manifests})]}).encode()}


def docker_tar():
    paths = [f"{digit * 64}/layer.tar" for digit in "123"]
    manifest = json.dumps([{"RepoTags": ["localhost:5000/demo:1.0"], "Layers": paths}])
    files = {paths[0]: LAYERS[0], paths[1]: LAYERS[1], "manifest.json": manifest, "repositories": "{}"}
    return tar_bytes(files, links={paths[2]: f"../{paths[1]}"})


@pytest.mark.parametrize("packing", ["tar", "tar.gz", "folder"])
@pytest.mark.parametrize("tar", [docker_tar(), tar_bytes(oci_files())], ids=["docker", "oci"])
def test_layers_and_whiteouts(tmp_path, tar, packing):
    path = tmp_path / f"image.{packing}"
    if packing == "folder":
        with tarfile.open(fileobj=io.BytesIO(tar)) as archive:
            archive.extractall(path, filter="data")
    else:
        path.write_bytes(gzip.compress(tar) if packing == "tar.gz" else tar)
    image = scan(path)
    assert image["format"] == "image"
    assert {name: member["size"] for name, member in image["members"].items()} == SIZES
    assert image["members"][MODULE]["site_path"] == "demo.py"
    assert check(path).failed == set()


def test_name_comes_from_the_tag(tmp_path):
    (tmp_path / "image.tar").write_bytes(docker_tar())
    assert [scan("image.tar")[key] for key in ("name", "version")] == ["localhost:5000/demo", "1.0"]


def test_layer_with_no_end_mark_that_writes_through_a_link(tmp_path):
    layers = [tar_bytes({"usr/lib/a": "1"}, links={"lib": "usr/lib"}), tar_bytes({"lib/b": "2"})[:1024]]
    (tmp_path / "image.tar").write_bytes(tar_bytes(oci_files(layers)))
    assert list(scan("image.tar")["members"]) == ["lib", "usr/lib/a", "usr/lib/b"]


def test_bad_images(tmp_path):
    def refusal_of(files):
        (tmp_path / "image.tar").write_bytes(tar_bytes(files))
        return refusal("image.tar")

    files = oci_files()
    layer = next(name for name, content in files.items() if content.startswith(b"\x1f\x8b"))
    assert "does not have that digest" in refusal_of(files | {layer: gzip.compress(LAYERS[1])})
    assert f"lacks {layer}" in refusal_of({name: content for name, content in files.items() if name != layer})
    assert "holds 2 images" in refusal_of(oci_files(images=2))
