"""Turns build/wheelgate into a tree that runs from any folder, on any Linux x86-64 with glibc 2.17 or later."""

import os
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOL = "x86_64-conda-linux-gnu-"
# Not lib/, which `pip install --target` drops from a wheel's data.
LIBRARIES = "libexec/wheelgate"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def needed_libraries(binaries: list[Path], prefix: Path) -> list[Path]:
    """What `binaries` load from the build environment, directly or not. The rest is glibc."""
    found = list(binaries)
    for binary in found:
        needed = [prefix / "lib" / name for name in output_of("patchelf", "--print-needed", binary).split()]
        found += [library for library in needed if library.exists() and library not in found]
    return sorted(found[len(binaries) :])


def write_empty_icu_data(library: Path, version: str) -> None:
    """libcurl needs libpsl, which needs ICU only for host names that are not ASCII, and those it cannot resolve.

    ICU reports missing data as an error to its caller, so its 33 MB of tables can be left out.
    """
    source, compiled = library.with_suffix(".c"), library.with_suffix(".o")
    source.write_text(f"_Alignas(16) const char icudt{version}_dat[256] = {{0}};\n")
    output_of(TOOL + "gcc", "-fPIC", "-c", source, "-o", compiled)
    output_of(TOOL + "ld", "-shared", "-z", "noexecstack", "-soname", library.name, compiled, "-o", library)
    source.unlink()
    compiled.unlink()


def forget_prefix(binary: Path, prefix: Path) -> None:
    """OpenSSL and Kerberos load settings and plug-ins from their prefix, which on a user's machine anyone might own."""
    old = os.fsencode(prefix)
    binary.write_bytes(binary.read_bytes().replace(old, b"/nonexistent".ljust(len(old), b"/")))


def make_bundle(tree: Path, prefix: Path) -> list[Path]:
    """Fills `tree`, and returns the libraries that it took from `prefix`."""
    output_of("cmake", "--install", ROOT / "build", "--prefix", tree, "--strip")
    binaries = [tree / "bin/wheelgate", *(tree / LIBRARIES).iterdir()]
    # Unlike a RUNPATH, an RPATH is searched before LD_LIBRARY_PATH. conda's libraries have $ORIGIN as theirs.
    for binary in binaries:
        folder = os.path.relpath(tree / LIBRARIES, binary.parent)
        output_of("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/{folder}", binary)
        forget_prefix(binary, prefix)

    libraries = needed_libraries(binaries, prefix)
    for library in libraries:
        copy = tree / LIBRARIES / library.name
        if icu := re.fullmatch(r"libicudata\.so\.(\d+)", library.name):
            write_empty_icu_data(copy, icu[1])
            continue
        shutil.copyfile(library, copy)
        output_of(TOOL + "strip", "--strip-unneeded", copy)
        forget_prefix(copy, prefix)
    return libraries
