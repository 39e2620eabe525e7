"""Runs the examples in the README and the reference pages, and follows the links. test_guides.py has the guides."""

import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest
from support.gpu import fatbin, hip_bundle, library_with
from support.packages import MODULE, make_conda, make_wheel, tar_bytes
from support.program import BUILD, ROOT, run
from support.servers import Scripted, Site, sealed
from support.toolchain import link_library

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GUIDES = sorted((ROOT / "docs/guides").glob("*.md"))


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


def links(page):
    """Each link within the repository, as a path and an anchor."""
    text = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        yield (page.parent / target).resolve() if target else page, anchor


@cache
def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ (.*)", re.sub(r"(?ms)^```.*?^```", "", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).replace(" ", "-").lower() for title in headings}


def broken(links):
    return [(path, anchor) for path, anchor in links if not path.exists() or (anchor and anchor not in anchors(path))]


@pytest.mark.parametrize("page", [*PAGES, *GUIDES, ROOT / "CHANGELOG.md"], ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    assert broken(links(page)) == []


def test_the_contents_list_every_page():
    listed = {path for path, _ in links(ROOT / "docs/README.md")}
    assert {*PAGES, *GUIDES} - listed == {ROOT / "README.md", ROOT / "docs/README.md"}


def test_the_pages_that_the_sources_name_exist():
    files = [path for folder in ("src", "rules", "scripts", "packaging") for path in (ROOT / folder).rglob("*")]
    text = "".join(path.read_text(errors="replace") for path in files if path.is_file() and path.suffix != ".pyc")
    named = set(re.findall(r"(?<![\w/])(docs/[\w/-]+\.md)(?:#([\w-]+))?", text))
    assert named and broken((ROOT / path, anchor) for path, anchor in named) == []
