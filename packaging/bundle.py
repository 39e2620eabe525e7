"""Turns a build into a tree that runs from any folder, with all its libraries but the system's own."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

from builds import Build
from wheels import unpack_binaries, write_repaired

# repair leaves these out, since the Linux tags promise them or Python for Windows brings them. But the program needs a
# newer C++ library than the oldest systems have, writes the same bytes everywhere only with one zlib, and does not run
# from Python's folder.
PROMISED = ["libgcc_s.so.1", "libstdc++.so.6", "libz.so.1", "vcruntime140.dll", "vcruntime140_1.dll"]


def binaries_in(tree: Path) -> list[Path]:
    return sorted([*tree.glob("bin/*"), *tree.glob("libexec/wheelgate/*")])


def add_libraries(build: Build, tree: Path) -> None:
    """repair puts libraries only into site-packages, so the tree goes there for a moment. Its paths are relative."""
    folders = [prefix / ("bin" if build.is_windows else "lib") for prefix in build.prefixes]
    options = ["--no-mangle-all", f"--lib-sdir=/{build.libraries}", "--zip-compression-level=0"]
    options += [f"--library-path={folder}" for folder in folders]
    options += [] if build.platform.startswith("macosx") else ["--strip"]
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "project")
        shutil.copytree(tree, project / "platlib/wheelgate", ignore=shutil.ignore_patterns("share"))
        libraries = project / "platlib/wheelgate" / build.libraries
        libraries.mkdir(parents=True, exist_ok=True)
        for library in (folder / name for name in PROMISED for folder in reversed(folders)):
            if library.exists():
                shutil.copyfile(library, libraries / library.name)
        unpack_binaries(write_repaired(build, project, Path(scratch), *options), tree)


def forget_prefix(binary: Path, prefix: Path) -> None:
    """OpenSSL and Kerberos load settings and plug-ins from their prefix, which on a user's machine anyone might own."""
    old = os.fsencode(prefix)
    binary.write_bytes(binary.read_bytes().replace(old, b"/nonexistent".ljust(len(old), b"/")[: len(old)]))


def make_bundle(build: Build, tree: Path) -> list[str]:
    """Fills `tree`, and returns the names of the shared libraries that are other projects' work."""
    build.native.run("cmake", "--install", build.folder, "--prefix", tree, quiet=True)
    own = binaries_in(tree)
    add_libraries(build, tree)
    for placeholder in build.folder.glob("placeholders/*"):
        if (real := tree / build.libraries / placeholder.name).exists():
            shutil.copyfile(placeholder, real)
            own.append(real)
    for binary in binaries_in(tree):
        for prefix in build.prefixes if build.native.prefix else []:
            forget_prefix(binary, prefix)
    return [binary.name for binary in binaries_in(tree) if binary not in own]
