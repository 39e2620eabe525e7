"""Writes healthy packages around given files, for a test to break in one way."""

import base64
import csv
import hashlib
import io
import json
import tarfile
import zipfile
from pathlib import Path

import zstandard

MODULE = {"demo/__init__.py": "VALUE = 1\n"}
TERMS = "The terms of a test.\n"


def as_bytes(content):
    """A member's content is text, bytes, or the path of a file to copy."""
    if isinstance(content, Path):
        return content.read_bytes()
    return content.encode() if isinstance(content, str) else content


def core_metadata(name="demo", version="1.0", requires=(), requires_python=">=3.9", fields=()):
    lines = ["Metadata-Version: 2.4", f"Name: {name}", f"Version: {version}"]
    lines += [f"Requires-Python: {requires_python}"] if requires_python else []
    lines += [f"Requires-Dist: {requirement}" for requirement in requires]
    return "\n".join([*lines, *fields, ""])


def record(files, path):
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(as_bytes(content)).digest()).rstrip(b"=").decode()
        writer.writerow([name, f"sha256={digest}", len(as_bytes(content))])
    writer.writerow([path, "", ""])
    return text.getvalue()


def make_zip(path, files, modes=None, method=zipfile.ZIP_DEFLATED):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = (0o100000 | (modes or {}).get(name, 0o644)) << 16
            archive.writestr(info, as_bytes(content), method)
    return path


def tar_bytes(files, modes=None, links=None, codec=""):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{codec}") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size, info.mode = len(as_bytes(content)), (modes or {}).get(name, 0o644)
            archive.addfile(info, io.BytesIO(as_bytes(content)))
        for name, target in (links or {}).items():
            info = tarfile.TarInfo(name)
            info.type, info.linkname = tarfile.SYMTYPE, target
            archive.addfile(info)
    return data.getvalue()


def make_wheel(folder, files=MODULE, name="demo", version="1.0", tag="py3-none-any", modes=None, after=None, **fields):
    """`files` may replace METADATA or WHEEL. `after` is laid over the files once RECORD is written; None removes."""
    stem = f"{name.replace('-', '_')}-{version}"
    pythons, abis, platforms = (part.split(".") for part in tag.split("-"))
    tags = "".join(f"Tag: {python}-{abi}-{platform}\n" for python in pythons for abi in abis for platform in platforms)
    purelib = str(platforms == ["any"]).lower()
    members = dict(files)
    members.setdefault(f"{stem}.dist-info/METADATA", core_metadata(name, version, **fields))
    members.setdefault(f"{stem}.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: {purelib}\n{tags}")
    members.setdefault(f"{stem}.dist-info/LICENSE", TERMS)
    members[f"{stem}.dist-info/RECORD"] = record(members, f"{stem}.dist-info/RECORD")
    members = {path: content for path, content in (members | (after or {})).items() if content is not None}
    return make_zip(folder / f"{stem}-{tag}.whl", members, modes)


def make_sdist(folder, files=MODULE, name="demo", version="1.0", **fields):
    stem = f"{name.replace('-', '_')}-{version}"
    project = f'[project]\nname = "{name}"\nversion = "{version}"\n'
    members = {"PKG-INFO": core_metadata(name, version, **fields), "pyproject.toml": project, "LICENSE": TERMS, **files}
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{stem}.tar.gz"
    path.write_bytes(tar_bytes({f"{stem}/{key}": content for key, content in members.items()}, codec="gz"))
    return path


def make_conda(folder, files, suffix=".conda", modes=None, links=None, paths=None, after=None, **index):
    """`index` adds to index.json, and `paths` to the entries of paths.json. `after` is as in make_wheel."""
    index = {"name": "demo", "version": "1.0", "build": "0", "build_number": 0, "subdir": "linux-64"} | index
    index.setdefault("depends", [])
    entries = [{"_path": path, "path_type": "softlink", "size_in_bytes": 0} for path in links or {}]
    for path, content in files.items():
        digest, size = hashlib.sha256(as_bytes(content)).hexdigest(), len(as_bytes(content))
        entry = {"_path": path, "path_type": "hardlink", "sha256": digest, "size_in_bytes": size}
        entries.append(entry | (paths or {}).get(path, {}))
    info = {"info/index.json": json.dumps(index), "info/paths.json": json.dumps({"paths": entries, "paths_version": 1})}
    info["info/licenses/LICENSE"] = TERMS
    members = {path: content for path, content in (info | files | (after or {})).items() if content is not None}
    stem = "{name}-{version}-{build}".format(**index)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{stem}{suffix}"
    if suffix == ".tar.bz2":
        path.write_bytes(tar_bytes(members, modes, links, "bz2"))
        return path
    info = {key: members.pop(key) for key in list(members) if key.startswith("info/")}
    parts = {
        "metadata.json": '{"conda_pkg_format_version": 2}',
        f"pkg-{stem}.tar.zst": zstandard.compress(tar_bytes(members, modes, links)),
        f"info-{stem}.tar.zst": zstandard.compress(tar_bytes(info)),
    }
    return make_zip(path, parts, method=zipfile.ZIP_STORED)
