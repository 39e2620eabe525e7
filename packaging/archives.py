"""Writes wheelgate's wheel, tarball or sdist for scripts/package. The same files always give the same bytes."""

import argparse
import base64
import gzip
import hashlib
import io
import re
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path
from typing import NamedTuple

from bundle import ROOT, make_bundle
from notices import make_notices

VERSION = re.findall(r"project\(wheelgate VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
STEM = f"wheelgate-{VERSION}"
PLATFORMS = ["manylinux_2_17_x86_64", "manylinux2014_x86_64"]
NOTICES = "THIRD-PARTY-NOTICES.txt"
SOURCES = ["CMakeLists.txt", "README.md", "action.yml", "environment.yml", "pyproject.toml"]
SOURCES += ["cmake", "docs", "fixtures", "packaging", "rules", "scripts", "src", "tests"]
ZIP_EPOCH = 315532800  # 1980, the earliest that a zip can state


class Member(NamedTuple):
    content: bytes
    mode: int = 0o644


Members = dict[str, Member]


def read_members(base: Path, names: list[str]) -> Members:
    paths = sorted(path for name in names for path in [base / name, *(base / name).rglob("*")])
    return {
        str(path.relative_to(base)): Member(path.read_bytes(), 0o755 if path.stat().st_mode & 0o100 else 0o644)
        for path in paths
        if path.is_file() and path.suffix != ".pyc"
    }


def read_bundle(prefix: Path) -> tuple[Members, Member]:
    """The relocatable tree, and its licence notices."""
    with tempfile.TemporaryDirectory() as tree:
        libraries = make_bundle(Path(tree), prefix)
        return read_members(Path(tree), ["."]), Member(make_notices(libraries, prefix).encode())


def as_lines(*lines: str) -> Member:
    return Member("".join(f"{line}\n" for line in lines).encode())


def core_metadata(*more: str) -> Member:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return as_lines(
        "Metadata-Version: 2.4",
        f"Name: {project['name']}",
        f"Version: {VERSION}",
        f"Summary: {project['description']}",
        f"Requires-Python: {project['requires-python']}",
        *(f"Classifier: {classifier}" for classifier in project["classifiers"]),
        *more,
    )


def record_line(name: str, member: Member) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(member.content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(member.content)}"


def write_wheel(folder: Path, prefix: Path) -> Path:
    """An installer puts scripts in PREFIX/bin and data in PREFIX, so the tree keeps its shape and no Python starts."""
    tree, notices = read_bundle(prefix)
    info = f"{STEM}.dist-info"
    members = {f"{STEM}.data/scripts/wheelgate": tree.pop("bin/wheelgate")}
    members |= {f"{STEM}.data/data/{name}": tree[name] for name in tree if not name.startswith("share/doc/")}
    members |= read_members(ROOT / "packaging/python", ["wheelgate"])
    members[f"{info}/licenses/{NOTICES}"] = notices
    members[f"{info}/METADATA"] = core_metadata(f"License-File: {NOTICES}")
    tags = [f"Tag: py3-none-{platform}" for platform in PLATFORMS]
    members[f"{info}/WHEEL"] = as_lines("Wheel-Version: 1.0", "Generator: wheelgate", "Root-Is-Purelib: false", *tags)
    members[f"{info}/RECORD"] = as_lines(*(record_line(*item) for item in members.items()), f"{info}/RECORD,,")

    path = folder / f"{STEM}-py3-none-{'.'.join(sorted(PLATFORMS))}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, member in members.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100000 | member.mode) << 16
            wheel.writestr(entry, member.content, zipfile.ZIP_DEFLATED)
    return path


def write_tar(folder: Path, top: str, members: Members) -> Path:
    path = folder / f"{top}.tar.gz"
    with gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) as stream, tarfile.open(fileobj=stream, mode="w") as tar:
        for name, member in members.items():
            entry = tarfile.TarInfo(f"{top}/{name}")
            entry.size, entry.mode, entry.mtime = len(member.content), member.mode, ZIP_EPOCH
            tar.addfile(entry, io.BytesIO(member.content))
    return path


def write_tarball(folder: Path, prefix: Path) -> Path:
    tree, notices = read_bundle(prefix)
    return write_tar(folder, f"{STEM}-linux-x86_64", tree | {f"share/doc/wheelgate/{NOTICES}": notices})


def write_sdist(folder: Path) -> Path:
    return write_tar(folder, STEM, read_members(ROOT, SOURCES) | {"PKG-INFO": core_metadata()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["wheel", "tarball", "sdist"])
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--prefix", type=Path, help="the build environment")
    given = parser.parse_args()
    if given.kind == "sdist":
        print(write_sdist(given.folder))
    else:
        print((write_wheel if given.kind == "wheel" else write_tarball)(given.folder, given.prefix))


if __name__ == "__main__":
    main()
