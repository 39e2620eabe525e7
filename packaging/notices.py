"""Gathers the licences of all that a bundle holds from conda's records, and refuses a licence that is not vetted."""

import json
import os
import sys
from pathlib import Path
from typing import Any

Record = dict[str, Any]

# Static libraries and headers. The shared libraries are found from the program itself.
COMPILED_IN = ["bzip2", "cli11", "libarchive", "llvmdev", "nlohmann_json", "tomlplusplus"]

GCC_RUNTIME = "GPL-3.0-only WITH GCC-exception-3.1"
PERMISSIVE = {
    "0BSD",
    "Apache-2.0",
    "Apache-2.0 WITH LLVM-exception",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "MIT",
    "Zlib",
    "bzip2-1.0.6",
    "curl",
}
# These stay shared libraries, which a user can replace.
COPYLEFT = {"keyutils": "LGPL-2.1-or-later", "libgcc": GCC_RUNTIME, "libstdcxx": GCC_RUNTIME}

INTRODUCTION = """\
wheelgate is distributed with the conda-forge builds of the libraries below. Each build's recipe, in conda-forge's
feedstock and in the info/recipe folder of the package, names its source code and patches. Shared libraries are stripped
and have their build prefix blanked, and ICU's data is left out.
"""


def read_records(prefix: Path) -> dict[str, Record]:
    records = [json.loads(path.read_bytes()) for path in prefix.glob("conda-meta/*.json")]
    return {record["name"]: record for record in records}


def licence_files(record: Record, prefix: Path) -> list[Path]:
    """conda keeps most of them in its package cache, and not in the environment."""
    cached = Path(record["extracted_package_dir"], "info/licenses").rglob("*")
    installed = [prefix / name for name in record["files"] if name.startswith("share/licenses/")]
    files = sorted(path for path in [*cached, *installed] if path.is_file())
    if not files:
        sys.exit(f"The package cache has lost the licence of {record['name']}. Delete {prefix} and build again.")
    return files


def section(title: str, files: list[Path]) -> str:
    texts = [path.read_text(encoding="utf-8", errors="replace") for path in files]
    return "\n".join(["=" * 79, title, "=" * 79, *texts])


def make_notices(libraries: list[Path], prefix: Path) -> str:
    records = read_records(prefix)
    owners = {file: name for name, record in records.items() for file in record["files"]}
    shared = {owners[os.path.relpath(library.resolve(), prefix.resolve())] for library in libraries}
    index, sections = [], []
    for name in sorted(shared.union(COMPILED_IN)):
        record = records[name]
        if record["license"] not in PERMISSIVE and COPYLEFT.get(name) != record["license"]:
            sys.exit(f"The program links {name}, whose licence is {record['license']}: see docs/install.md.")
        index.append(f"{name} {record['version']} {record['build']}: {record['license']}")
        sections.append(section(index[-1], licence_files(record, prefix)))
    # GCC's packages hold the exception alone.
    gpl = [path for path in licence_files(records["binutils_impl_linux-64"], prefix) if path.name == "COPYING3"]
    sections.append(section("The licence to which GCC's runtime exception is added", gpl))
    return "\n".join([INTRODUCTION, *index, "", *sections])
