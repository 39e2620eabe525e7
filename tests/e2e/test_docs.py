"""Runs the examples in the README and the manual."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.gpu import fatbin, hip_bundle, library_with
from support.packages import MODULE, make_conda, make_wheel, tar_bytes
from support.program import BUILD, ROOT, run
from support.servers import Scripted, Site, sealed
from support.toolchain import link_library

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    """Each fenced block in that language, with its page and line."""
    for page in PAGES:
        text = page.read_text()
        for block in re.finditer(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            if block[1] == language:
                yield f"{page.name}:{text.count(chr(10), 0, block.start()) + 1}", block[2]


def commands(block):
    return [line for line in block.splitlines() if line.startswith("wheelgate ")]


COMMANDS = {place: commands(block) for place, block in blocks("sh") if commands(block)}
RULE_FILES = {place: block for place, block in blocks("toml") if not block.startswith(("[[case]]", "[tool.cibuild"))}


@pytest.fixture
def workspace(tmp_path):
    """What the examples name, and an environment whose only index is on loopback."""
    files = {**MODULE, "demo/libdemo.so": link_library(tmp_path / "libdemo.so")}
    files["demo/libcuda_kernels.so"] = library_with(tmp_path / "cuda.so", ".nv_fatbin", fatbin("sm_75", "compute_75"))
    files["demo/libhip_kernels.so"] = library_with(tmp_path / "hip.so", ".hip_fatbin", hip_bundle(tmp_path, "gfx942"))
    site = Site(tmp_path / "site")
    for name, version in [("demo", "1.3.0"), ("demo", "1.4.0"), ("torch", "2.2.0")]:
        site.publish(make_wheel(site.files, files, name, version, "py3-none-manylinux_2_17_x86_64"))
    for folder, version in [("last-release", "1.3.0"), ("dist", "1.4.0")]:
        Path(folder).mkdir()
        shutil.copy(next(site.files.glob(f"demo-{version}-*")), folder)
    shutil.copy(next(Path("dist").iterdir()), "demo.whl")
    make_wheel(Path("deps"), {"helper/__init__.py": ""}, "helper")
    Path("requirements.txt").write_text("helper\n")
    site.publish(make_wheel(site.files, {"helper/__init__.py": ""}, "helper"))
    Path("demo.tar").write_bytes(tar_bytes(MODULE))
    Path("snapshots").mkdir()
    run("check", "dist", "--snapshot", "snapshots/first.snapshot")
    conda = make_conda(site.root / "channel/linux-64", {"share/demo": "x"}, version="1.4.0")
    record = f'"{conda.name}": {{"name": "demo", "version": "1.4.0", "build": "0", "depends": []}}'
    site.write("channel/linux-64/repodata.json", f'{{"packages.conda": {{{record}}}}}')
    site.write("channel/noarch/repodata.json", '{"packages": {}}')
    Path("bin").mkdir()
    Path("bin/wheelgate").symlink_to(BUILD / "wheelgate")
    with Scripted(site) as server:
        yield sealed(PIP_INDEX_URL=server.index, CHANNEL=f"{server.address}/channel", GITHUB_STEP_SUMMARY="summary.md")


@pytest.mark.parametrize("place", COMMANDS)
def test_commands(place, workspace):
    for command in COMMANDS[place]:
        done = subprocess.run(["/bin/sh", "-c", command], env=workspace, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, ""), f"{command}\n{done.stdout}"


def test_no_command_hides_in_an_unmarked_block():
    assert [place for place, block in blocks("") if commands(block)] == []


@pytest.mark.parametrize("place", RULE_FILES)
def test_rule_files(place):
    Path("wheelgate.toml").write_text(RULE_FILES[place])
    done = run("rules", "test" if "[[test]]" in RULE_FILES[place] else "list")
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_first_example_prints_what_the_readme_shows():
    subprocess.run([ROOT / "scripts/example"], check=True, capture_output=True)
    shown = next(block for place, block in blocks("text") if place.startswith("README"))
    assert run("check", "dist/").stdout.startswith(shown.removesuffix("...\n"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-").lower() for title in headings]
