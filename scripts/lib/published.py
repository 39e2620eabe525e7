"""Fetches a published package by its file name, once, and holds it to a SHA-256."""

import hashlib
import subprocess
import tempfile
from pathlib import Path

import conda_forge
from tools import CACHE, ToolError, module_command

# From 24.1 on, pip refuses even to download a wheel whose requirements are invalid.
TOLERANT_PIP = "pip==24.0"


def download_wheel(file: str, folder: Path) -> None:
    name, version, *_, pythons, abis, platforms = file.removesuffix(".whl").split("-")
    python = pythons.split(".")[-1]
    tags = [f"--implementation={python[:2]}", f"--python-version={python[2:]}", f"--abi={abis.split('.')[0]}"]
    tags += [f"--platform={platform}" for platform in platforms.split(".")]
    options = ["--quiet", "--no-deps", "--no-cache-dir", "--ignore-requires-python", "--only-binary=:all:"]
    command = [*module_command(TOLERANT_PIP, "pip"), "download", *options, *tags, f"--dest={folder}"]
    done = subprocess.run([*command, f"{name}=={version}"], capture_output=True, text=True)
    if not (folder / file).exists():
        raise ToolError(f"pip did not fetch {file}: {done.stderr.strip() or 'it chose another file'}")


def fetch(name: str, sha256: str) -> Path:
    """`name` is a wheel's file name, or SUBDIR/FILE for a package of conda-forge."""
    subdir, _, file = name.rpartition("/")
    path = CACHE / "published" / sha256 / file
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        folder = Path(scratch)
        if subdir:
            conda_forge.download(subdir, file, folder)
        else:
            download_wheel(file, folder)
        with open(folder / file, "rb") as stream:
            actual = hashlib.file_digest(stream, "sha256").hexdigest()
        if actual != sha256:
            raise ToolError(f"{name} has the SHA-256 {actual}, not the pinned {sha256}")
        return (folder / file).rename(path)
