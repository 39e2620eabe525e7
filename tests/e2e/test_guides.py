"""Follows each guide of docs/guides with its own commands, against an index on loopback.

To put the real output into the guides, the README and the other samples, run
`WHEELGATE_REWRITE=1 scripts/test tests/e2e/test_guides.py`, and read whether the text around it still holds.
"""

import platform
import re
import subprocess
import sys
import zipfile
from email import message_from_bytes
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import pytest
from support.gpu import fatbin, fatbin_entry
from support.packages import make_sdist, make_wheel, make_zip
from support.program import BUILD, FIXTURES, ROOT, run
from support.servers import TOOLS, Handler, Scripted, Site, sealed
from support.toolchain import LINUX, MACOS, WINDOWS, compile_object, link_library
from support.transcripts import follow, hold_to

GUIDES = ROOT / "docs/guides"
OLD, NEW = "cp312-cp312-manylinux_2_17_x86_64", "cp312-cp312-manylinux_2_34_x86_64"
on_the_guides_system = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="the output shown is that of Linux x86-64"
)


class Uploads(Handler):
    """Also takes the form with which uv and twine upload a file."""

    def do_HEAD(self):
        """uv asks whether the server takes ranges. This answer makes it fetch the whole file."""
        self.answer(200)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        form = message_from_bytes(f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + body)
        (file,) = (part for part in form.get_payload() if part.get_filename())
        self.server.site.write(f"files/{file.get_filename()}", file.get_payload(decode=True))
        self.server.site.publish(self.server.site.files / file.get_filename())
        self.answer(200)


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path / "site")


@pytest.fixture
def follow_guide(site, tmp_path):
    Path("bin").mkdir()
    Path("bin/wheelgate").symlink_to(BUILD / "wheelgate")
    with Scripted(site) as server:
        server.RequestHandlerClass = Uploads
        environment = sealed(
            PATH=f"{tmp_path}/bin:{TOOLS}:/usr/bin:/bin",
            PIP_INDEX_URL=server.index,
            PIP_DISABLE_PIP_VERSION_CHECK=1,
            UV_DEFAULT_INDEX=server.index,
            UV_PUBLISH_URL=f"{server.address}/upload",
            UV_PUBLISH_TOKEN="none",
            UV_PYTHON_DOWNLOADS="never",
        )
        shown_as = {str(tmp_path): "/home/you", server.address: "https://index.invalid"}
        yield lambda name, **variables: follow(GUIDES / name, environment | variables, shown_as)


def assert_page_shows_the_report(name, command=("check", "dist/")):
    """The page's first `text` block is what the command prints."""
    done, page = run(*command, env=sealed()), ROOT / name
    assert done.returncode == 1
    hold_to(page, re.sub(r"(?s)(?<=```text\n).*?(?=```)", lambda _: done.stdout, page.read_text(), count=1))


def test_the_first_example_prints_what_the_readme_shows():
    subprocess.run([ROOT / "scripts/example"], check=True, capture_output=True)
    assert_page_shows_the_report("README.md")


def test_the_sample_about_python_code():
    make_wheel(Path("dist"), {"demo/__init__.py": "from demo import config\n", "demo/config.py": "import tomllib\n"})
    assert_page_shows_the_report("docs/python.md")


def test_the_sample_about_loading(tmp_path):
    foo = link_library(tmp_path / "libfoo.so.1", link=["-soname", "libfoo.so.1"])
    middle = link_library(tmp_path / "libmiddle.so", link=["-soname", "libmiddle.so", foo])
    rpath = ["--disable-new-dtags", "-rpath", "$ORIGIN/lib"]
    core = link_library(tmp_path / "_core.so", "int PyInit__core(void) { return 0; }", link=[middle, *rpath])
    files = {"demo/_core.so": core, "demo/lib/libmiddle.so": middle, "demo.libs/libfoo.so.1": foo}
    make_wheel(Path("dist"), {"demo/__init__.py": "", **files}, tag="cp312-cp312-manylinux_2_28_x86_64")
    assert_page_shows_the_report("docs/loading.md")


def test_the_sample_about_requirements(site):
    site.publish(make_wheel(site.files, name="web", requires=["fast>=2", "native==2.0", 'colors; os_name == "nt"']))
    for name in ("fast", "native"):
        site.publish(make_wheel(site.files, name=name, version="1.0", tag=OLD))
        site.publish(make_wheel(site.files, name=name, version="2.0", tag=NEW))
    site.publish(make_sdist(site.files, name="fast", version="2.0"))
    Path("requirements.txt").write_text("# the service\nweb\n")
    with Scripted(site) as server:
        command = ["deps", "requirements.txt", "--target", "rhel-8,rhel-9", "--python", "3.12", "-i", server.index]
        assert_page_shows_the_report("docs/deps.md", command)


@on_the_guides_system
def test_from_source_to_a_published_wheel(follow_guide, site):
    Path("fixtures").symlink_to(FIXTURES)
    # The pinned compiler and glibc stand in for the reader's, so that the tag is the same on every machine.
    sysroot = TOOLS.parent / "x86_64-conda-linux-gnu/sysroot"
    link = "-fuse-ld=lld -nostdlib -Qunused-arguments"
    Path("bin/cc").write_text(f'#!/bin/sh\nexec clang --no-default-config --sysroot={sysroot} {link} "$@" -lc\n')
    Path("bin/cc").chmod(0o755)
    # uv installs setuptools from the index, and this wheel leads it to the copy that the tests have.
    setuptools = distribution("setuptools")
    files = {"setuptools.pth": f"{setuptools.locate_file('')}\n"}
    files[f"setuptools-{setuptools.version}.dist-info/entry_points.txt"] = setuptools.read_text("entry_points.txt")
    site.publish(make_wheel(site.files, files, "setuptools", setuptools.version))
    assert follow_guide("first-wheel.md", CC="cc", LDSHARED="cc -shared", CFLAGS="-g0") == [1, 0, 0, 0]
    assert len(site.entries["greet"]) == 2


def test_a_release_of_many_wheels(follow_guide, site, tmp_path):
    cudart = link_library(
        tmp_path / "made/libcudart.so.12", "int cudaFree(void* p) { return 0; }", link=["-soname", "libcudart.so.12"]
    )
    runtime = {"nvidia/cuda_runtime/lib/libcudart.so.12": cudart}
    site.publish(
        make_wheel(site.files, runtime, "nvidia-cuda-runtime-cu12", "12.8.90", "py3-none-manylinux2014_x86_64")
    )

    @cache
    def module(target, gpus=()):
        output = tmp_path / "made" / "-".join([target, *gpus]) / "_core.so"
        if target != LINUX:
            export = ["/export:PyInit__core"] if target == WINDOWS else []
            return link_library(output, "int PyInit__core(void) { return 0; }", target, link=export)
        code = output.with_name("fatbin")
        code.parent.mkdir()
        code.write_bytes(fatbin(*(fatbin_entry(gpu, payload=40960) for gpu in gpus)))
        section = compile_object(
            code.with_suffix(".o"),
            f'.section .nv_fatbin,"a"\n.incbin "{code}"\n',
            LINUX,
            "assembler",
            ["-Qunused-arguments"],
        )
        source = "int cudaFree(void*); int PyInit__core(void) { return cudaFree(0); }"
        return link_library(output, source, link=[section, cudart, "-rpath", "$ORIGIN/../nvidia/cuda_runtime/lib"])

    def build(folder, version, gpus, requires):
        for python in ("312", "313"):
            for tag, suffix, binary in [
                ("manylinux_2_28_x86_64", f"cpython-{python}-x86_64-linux-gnu.so", module(LINUX, gpus)),
                ("macosx_11_0_arm64", f"cpython-{python}-darwin.so", module(MACOS)),
                ("win_amd64", f"cp{python}-win_amd64.pyd", module(WINDOWS)),
            ]:
                files = {"kernels/__init__.py": "from . import _core\n", f"kernels/_core.{suffix}": binary}
                fields = {"requires": requires, "requires_python": ">=3.12"}
                wheel = make_wheel(Path(folder), files, "kernels", version, f"cp{python}-cp{python}-{tag}", **fields)
                # Without compression, the sizes and shares that `size` shows do not vary from run to run.
                with zipfile.ZipFile(wheel) as packed:
                    members = {name: packed.read(name) for name in packed.namelist()}
                make_zip(wheel, members, method=zipfile.ZIP_STORED)

    requires = ['nvidia-cuda-runtime-cu12; sys_platform == "linux"']
    build("last-release", "1.9", ("sm_70", "sm_75", "sm_80", "sm_90"), requires)
    build("dist", "2.0", ("sm_80", "sm_90"), [])
    Path("dist/kernels-2.0-cp313-cp313-win_amd64.whl").unlink()
    build("rebuilt", "2.0", ("sm_75", "sm_80", "sm_90"), requires)
    assert follow_guide("many-wheels.md") == [1, 0, 0, 0, 0, 0]


@on_the_guides_system
def test_an_applications_dependencies(follow_guide, site):
    def publish(name, version, tag="py3-none-any", code="", **fields):
        site.publish(make_wheel(site.files, {f"{name}/__init__.py": code}, name, version, tag, **fields))

    publish("webapp", "3.1", code="import fastjson\n", requires=["fastjson"])
    publish("fastjson", "1.8", OLD)
    publish("fastjson", "2.0", NEW)
    site.publish(make_sdist(site.files, name="fastjson", version="2.0"))
    publish("imaging", "4.2", OLD, "import colornames\n")
    publish("imaging", "5.0", NEW)
    publish("colornames", "1.0")
    Path("requirements.txt").write_text("webapp\nimaging==5.0\n")
    assert follow_guide("application.md") == [1, 0, 1, 0, 0]
