"""Compares what wheelgate reads from each ELF, Mach-O and PE file with what LLVM's tools read."""

import argparse
import hashlib
import json
import sys
import tempfile
import tomllib
import zipfile
from collections import Counter
from pathlib import Path

from conda_package_streaming.package_streaming import stream_conda_component
from published import fetch
from support.readobj import differences, llvm, llvm_views, machine_of, probe

THIN = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xfe\xed\xfa\xcf", b"\xfe\xed\xfa\xce")
FAT = (b"\xca\xfe\xba\xbe\0\0\0", b"\xca\xfe\xba\xbf\0\0\0")


def format_of(head):
    is_fat = head.startswith(FAT) and head[7:] < b"\x2d"  # from there on it is a Java class
    if is_fat or head.startswith(THIN):
        return "macho"
    return "elf" if head.startswith(b"\x7fELF") else "pe" if head.startswith(b"MZ") else None


def members(path):
    """The name and stream of each file in a package. Any other file is its own member."""
    if path.name.endswith((".conda", ".tar.bz2")):
        for tar, member in stream_conda_component(path):
            if member.isfile():
                yield member.name, tar.extractfile(member)
    elif path.suffix in (".whl", ".zip", ".jar"):
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                with archive.open(member) as stream:
                    yield member.filename, stream
    else:
        with path.open("rb") as stream:
            yield "", stream


def copy(head, stream, path):
    digest = hashlib.sha256()
    with path.open("wb") as output:
        while head:
            digest.update(head)
            output.write(head)
            head = stream.read(1 << 20)
    return digest.hexdigest()


def compare(path, format, counts):
    """What differs, for each slice that does."""
    (ours,) = probe(path)
    try:
        if ours["content"] != "binary":
            machine = machine_of(llvm("readobj", "--file-headers", path))
            counts[f"{format}: {ours['content']} for {machine or 'no machine'}"] += 1
            return [ours] if "why" in ours else []
        theirs = llvm_views(path, format)
    except AssertionError as refusal:
        counts[f"{format}: {ours['content']}, refused by LLVM"] += 1
        return [{"LLVM": str(refusal)[-300:]}] if ours["content"] == "binary" else []
    counts[f"{format}: files"] += 1
    for view in theirs:
        counts[f"{format}: slices"] += 1
        counts[f"{format}: symbols"] += sum(len(view.get(key, ())) for key in ("exports", "imports", "undefined"))
    if len(theirs) != len(ours["binaries"]):
        return [{"slices": (len(ours["binaries"]), len(theirs))}]
    return list(filter(None, map(differences, ours["binaries"], theirs)))


def corpus():
    cases = tomllib.loads(Path(__file__).with_name("packages.toml").read_text())["case"]
    return sorted({fetch(*pin) for case in cases for pin in (case["files"] | case.get("with", {})).items()})


def main():
    parser = argparse.ArgumentParser("scripts/compare-binaries", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="packages, binaries or folders; by default the corpus")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="where to leave the files that differ")
    options = parser.parse_args()
    paths = [file for path in options.paths for file in sorted([path, *path.rglob("*")]) if file.is_file()]
    counts, seen = Counter(), set()
    with tempfile.TemporaryDirectory(dir=options.keep) as folder:
        file = Path(folder, "binary")
        for path in paths if options.paths else corpus():
            for name, stream in members(path):
                format = format_of(head := stream.read(8))
                if not format or (digest := copy(head, stream, file)) in seen:
                    continue
                seen.add(digest)
                if found := compare(file, format, counts):
                    counts["differ"] += 1
                    print(path.name, name, digest[:12], json.dumps(found)[:800], flush=True)
                    if options.keep:
                        file.rename(options.keep / digest[:12])
    for label, count in sorted(counts.items()):
        print(f"{count:10} {label}")
    return 1 if counts["differ"] or not seen else 0


if __name__ == "__main__":
    sys.exit(main())
