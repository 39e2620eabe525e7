"""Takes an installed tree into a wheel and out again. scikit-build-core writes the wheel, and wheelgate repairs it."""

from __future__ import annotations

import importlib
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

from builds import Build
from tools import ROOT, make_importable

PROJECT = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
(BACKEND,) = re.findall(r'"(scikit-build-core==[\d.]+)"', PROJECT)
# The folders of a wheel that stand for the tree's bin/ and libexec/.
TREE_FOLDERS = {r"[^/]+\.data/scripts/|wheelgate/bin/": "bin/", r"([^/]+\.data/data|wheelgate)/libexec/": "libexec/"}


def run_backend(hook: str, project: Path, folder: Path, settings: Mapping[str, str]) -> Path:
    make_importable(BACKEND)
    backend = importlib.import_module("scikit_build_core.build")
    folder, before = folder.absolute(), Path.cwd()
    os.chdir(project)
    try:
        return folder / str(getattr(backend, hook)(str(folder), dict(settings)))
    finally:
        os.chdir(before)


def write_repaired(build: Build, project: Path, folder: Path, *options: str | Path, fields: str = "") -> Path:
    """`project` has a folder for each part of the wheel. `fields` are more lines for pyproject.toml's [project]."""
    shutil.copy(ROOT / "CMakeLists.txt", project)
    (project / "pyproject.toml").write_text(PROJECT.replace("[project]\n", f"[project]\n{fields}\n"), encoding="utf-8")
    settings = {"wheel.tags": f"py3-none-{build.platform}"}
    for part in ("platlib", "scripts", "data"):
        if (project / part).exists():
            settings[f"wheel.force-include.{part}"] = f"${{SKBUILD_{part.upper()}_DIR}}"
    with tempfile.TemporaryDirectory() as scratch:
        wheel = run_backend("build_wheel", project, Path(scratch), settings)
        build.wheelgate("repair", wheel, "--wheel-dir", Path(scratch, "repaired"), *options)
        (repaired,) = Path(scratch, "repaired").iterdir()
        return Path(shutil.move(repaired, folder / repaired.name))


def unpack_binaries(wheel: Path, tree: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            for pattern, folder in TREE_FOLDERS.items():
                if match := re.match(pattern, name):
                    path = tree / folder / name[match.end() :]
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(archive.read(name))
