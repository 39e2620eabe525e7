"""Makes wheelgate's own packages, for scripts/package, pip and the action. The same files give the same bytes."""

from __future__ import annotations

import gzip
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from builds import Build
from bundle import make_bundle
from environment import environment
from notices import make_notices
from tools import ROOT, ToolError
from wheels import run_backend, unpack_binaries, write_repaired

NOTICES = "THIRD-PARTY-NOTICES.txt"
MANUAL = "share/doc/wheelgate"


def write_wheel(build: Build, tree: Path, folder: Path) -> Path:
    """Also fills `tree`. The repair gives the wheel its tag, its SBOM and, on macOS, valid signatures."""
    notices = make_notices(build, make_bundle(build, tree))
    (tree / MANUAL / NOTICES).write_bytes(notices.encode())
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        shutil.copy(tree / MANUAL / NOTICES, project)
        shutil.copytree(ROOT / "packaging/python", project / "platlib")
        fields = f'license-files = ["{NOTICES}"]'
        if build.is_windows:
            # The DLLs must lie beside the program, and in Scripts/ they would be on every other program's PATH.
            shutil.copytree(tree / "bin", project / "platlib/wheelgate/bin")
            fields += '\nscripts.wheelgate = "wheelgate.__main__:main"'
        else:
            # An installer puts scripts in PREFIX/bin and data in PREFIX, so the tree keeps its shape.
            shutil.copytree(tree / "bin", project / "scripts")
            shutil.copytree(tree, project / "data", ignore=shutil.ignore_patterns("bin", "doc"))
        return write_repaired(build, project, folder, "--zip-compression-level=6", fields=fields)


def make_wheel(build: Build, folder: Path) -> Path:
    with tempfile.TemporaryDirectory() as tree:
        return write_wheel(build, Path(tree), folder)


def make_tree(build: Build, tree: Path) -> str:
    """Fills `tree` with the binaries of the finished wheel, and returns that wheel's name, less its suffix."""
    with tempfile.TemporaryDirectory() as scratch:
        wheel = write_wheel(build, tree, Path(scratch))
        unpack_binaries(wheel, tree)
        return wheel.stem


def without_origin(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.mode = 0o755 if entry.isdir() or "/bin/" in entry.name else 0o644
    entry.mtime, entry.uid, entry.gid, entry.uname, entry.gname = 315532800, 0, 0, "", ""  # 1980, as in the wheel
    return entry


def make_tarball(build: Build, folder: Path) -> Path:
    with tempfile.TemporaryDirectory() as tree:
        name, version, *_, tag = make_tree(build, Path(tree)).split("-")
        system = build.platform.replace("_", "-", 1) if tag.startswith("manylinux") else tag
        top = f"{name}-{version}-{system}"
        path = folder / f"{top}.tar.gz"
        with gzip.GzipFile(path, "wb", 6, mtime=0) as stream, tarfile.open(fileobj=stream, mode="w") as tar:
            tar.add(tree, top, filter=without_origin)
    return path


def make_sdist(folder: Path) -> Path:
    return folder / run_backend("build_sdist", ROOT, folder, {}).name


def make_conda(folder: Path, options: list[str]) -> Path:
    """It is built from the sdist, so that the recipe copies no build folder along with the sources."""
    work = ROOT / "build/conda"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    subprocess.run(["tar", "-xf", make_sdist(work), "-C", work], check=True)
    (recipe,) = work.glob("*/packaging/conda/recipe.yaml")
    builder = environment("packaging", ROOT / "packaging/environment.yml") / "bin/rattler-build"
    words = ["build", "--channel=conda-forge", f"--output-dir={work / 'output'}", f"--recipe={recipe}", *options]
    if subprocess.run([builder, *words]).returncode:
        raise ToolError("rattler-build failed")
    (package,) = work.glob("output/*/wheelgate-*.conda")
    return Path(shutil.copy(package, folder))
