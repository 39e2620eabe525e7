"""Gathers the licences of all that a bundle holds, and refuses a licence that is not vetted."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from builds import Build
from tools import ToolError

# A header of each library that some host compiles into the program. The shared libraries are known by their files.
HEADERS = ["CLI/CLI.hpp", "archive.h", "bzlib.h", "fmt/base.h", "nlohmann/json.hpp", "toml++/toml.h"]
# The same, for those that a cross build compiles from source: the folder of the sources, and the licence.
CROSS_HEADERS = {
    "capstone/capstone.h": ("capstone", "BSD-3-Clause"),
    "isa-l/igzip_lib.h": ("libisal", "BSD-3-Clause"),
    "llvm/Demangle/Demangle.h": ("llvm", "Apache-2.0 WITH LLVM-exception"),
    "re2/re2.h": ("re2", "BSD-3-Clause"),
}
# The packages of the cross compilers whose runtimes are linked statically.
CROSS_RUNTIMES = re.compile(r"gcc_impl_win-64|mingw-w64-.*-(crt|winpthreads)-git|zig_impl_.*")

PERMISSIVE = {
    *["0BSD", "Apache-2.0", "Apache-2.0 WITH LLVM-exception", "BSD-2-Clause", "BSD-3-Clause", "BSD-3-Clause-Clear"],
    *["ICU", "MIT", "Public-Domain", "Unicode-3.0", "ZPL-2.1", "Zlib", "bzip2-1.0.6", "curl"],
}
GCC_RUNTIME = "GPL-3.0-only WITH GCC-exception-3.1"
# These are accepted only for a shared library, which a user can replace.
SHARED_ONLY = {
    *["LGPL-2.1-only", "LGPL-2.1-or-later", "LGPL-3.0-or-later"],
    "LicenseRef-MicrosoftVisualCpp2015-2022Runtime",
}
# Alpine states the licences of a whole source package, programs included. These are the libraries' own, model-labelled.
ALPINE_LIBRARIES = {
    "acl-libs": "LGPL-2.1-or-later",
    "libgcc": GCC_RUNTIME,
    "libidn2": "LGPL-3.0-or-later",
    "libstdc++": GCC_RUNTIME,
    "libunistring": "LGPL-3.0-or-later",
    "lz4-libs": "BSD-2-Clause",
    "xz-libs": "0BSD",
}

INTRODUCTION = """\
wheelgate is distributed with the libraries below.
They are {origin}.
Each build's recipe names its source code and patches. Shared libraries may be stripped, have new search paths and have
their build prefix blanked. ICU's data is left out.
"""


@dataclass
class Package:
    name: str
    version: str
    licence: str
    texts: list[Path]
    files: list[str] = field(default_factory=list)


def conda_packages(prefix: Path) -> Iterator[Package]:
    """conda keeps most licences in its package cache, and not in the environment."""
    prefix = prefix.parent if prefix.name == "Library" else prefix
    for path in sorted(prefix.glob("conda-meta/*.json")):
        record = json.loads(path.read_bytes())
        files = [name.replace("\\", "/") for name in record["files"]]
        texts = [prefix / name for name in files if name.startswith("share/licenses/")]
        texts = texts or sorted(Path(record["extracted_package_dir"], "info/licenses").rglob("*"))
        yield Package(record["name"], f"{record['version']} {record['build']}", record["license"], texts, files)


def alpine_packages(system: Path) -> Iterator[Package]:
    """Few of them come with a licence file, so the others get the standard texts from spdx-licenses-text."""
    for paragraph in (system / "lib/apk/db/installed").read_text(encoding="utf-8").strip().split("\n\n"):
        fields: dict[str, str] = {}
        files = []
        for line in paragraph.splitlines():
            fields[line[0]] = line[2:]
            files += [f"{fields['F']}/{fields['R']}"] if line[0] == "R" else []
        licence = ALPINE_LIBRARIES.get(fields["P"], fields.get("L", ""))
        texts = sorted(system.glob(f"usr/share/licenses/{fields.get('o', fields['P'])}/*"))
        texts = texts or [system / f"usr/share/spdx/text/{word}.txt" for word in re.findall(r"[\w.-]+", licence)]
        yield Package(fields["P"], fields["V"], licence, texts, files)


def owner_of(ending: str, packages: list[Package]) -> Package:
    for package in packages:
        if any(f"/{file}".lower().endswith(f"/{ending.lower()}") for file in package.files):
            return package
    raise ToolError(f"no package of the build has {ending}, so its licence is not known")


def expect_vetted(package: Package, is_shared: bool) -> None:
    accepted = {*PERMISSIVE, GCC_RUNTIME, *(SHARED_ONLY if is_shared else [])}
    if not any(accepted.issuperset(choice.split(" AND ")) for choice in package.licence.split(" OR ")):
        raise ToolError(f"the program links {package.name}, whose licence is {package.licence}: see docs/install.md")


def section(title: str, files: list[Path]) -> str:
    files = [path for path in files if path.is_file() and path.suffix.lower() not in (".docx", ".rtf")]
    if not files:
        raise ToolError(f"the licence text of {title} is missing; delete wheelgate's cache and build again")
    texts = [path.read_text(encoding="utf-8", errors="replace") for path in files]
    return "\n".join(["=" * 79, title, "=" * 79, *texts])


def render(origin: str, compiled_in: list[Package], shared: list[Package], more: list[str]) -> str:
    for package in compiled_in + shared:
        expect_vetted(package, is_shared=package in shared)
    titled = sorted({f"{p.name} {p.version}: {p.licence}": p.texts for p in compiled_in + shared}.items())
    index = [title for title, _ in titled]
    return "\n".join([INTRODUCTION.format(origin=origin), *index, "", *(section(*item) for item in titled), *more])


def alpine_notices(libraries: list[str], system: Path = Path("/")) -> str:
    packages = list(alpine_packages(system))
    compiled_in = [owner_of(f"include/{header}", packages) for header in [*HEADERS, *CROSS_HEADERS]]
    return render("Alpine Linux's builds", compiled_in, [owner_of(name, packages) for name in libraries], [])


def make_notices(build: Build, libraries: list[str]) -> str:
    if not build.native.prefix:
        return alpine_notices(libraries)
    # A cross build takes the libraries that are only headers from the native environment.
    own = [package for prefix in build.prefixes for package in conda_packages(prefix)]
    packages = [*own, *conda_packages(build.native.prefix)]
    compiled_in = [owner_of(f"include/{header}", packages) for header in HEADERS]
    if build.sources:
        for name, licence in CROSS_HEADERS.values():
            compiled_in.append(Package(name, "from source", licence, sorted(build.sources.glob(f"{name}/LICENSE*"))))
        # zig's wrappers lie in a folder beside its environment.
        compiler = Path(re.sub(r"(/bin|-tools)/[^/]*$", "", build.setting("CMAKE_CXX_COMPILER")))
        compiled_in += [package for package in conda_packages(compiler) if CROSS_RUNTIMES.fullmatch(package.name)]
    else:
        compiled_in += [owner_of(f"include/{header}", packages) for header in CROSS_HEADERS]
    shared = [owner_of(name, own) for name in libraries]
    more = []
    if any(package.licence == GCC_RUNTIME for package in compiled_in + shared):
        # GCC's packages hold the exception alone.
        gpl = [path for package in packages for path in package.texts if path.name == "COPYING3"]
        more.append(section("The licence to which GCC's runtime exception is added", gpl[:1]))
    origin = "conda-forge's builds" + (", or were compiled from the source releases" if build.sources else "")
    return render(origin, compiled_in, shared, more)
