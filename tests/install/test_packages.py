"""Builds the wheel as pip does, installs it away from the checkout, and uses it with an empty environment."""

import ctypes
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tarfile
from pathlib import Path
from urllib.parse import quote

import pytest
from support.own_wheel import PIP, notices_of
from support.packages import MODULE, make_wheel
from support.program import ROOT, run
from support.servers import Nginx, Site, sealed
from support.toolchain import WINDOWS, link_library, tool

GLIBC = re.compile(r"(ld-linux-x86-64|lib(c|dl|m|pthread|resolv|rt))\.so\.\d")


def alone(program, *words, **variables):
    return subprocess.run([program, *words], env=variables, capture_output=True, text=True)


@pytest.fixture(scope="module")
def program(wheel, tmp_path_factory):
    venv = tmp_path_factory.mktemp("a venv")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    subprocess.run([*PIP, "--python", venv, "install", "--no-index", wheel], check=True)
    return venv / "bin/wheelgate"


def test_the_wheel_passes_its_own_audit(program, wheel):
    assert "manylinux_2_17_x86_64" in wheel.name
    done = alone(program, "check", wheel, "--config", ROOT / "packaging/wheelgate.toml", "--fail-on", "warning")
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_installed_program_gives_the_same_report(program, tmp_path):
    faulty = make_wheel(tmp_path, {**MODULE, "tests/a.py": ""})
    done = alone(program, "check", faulty)
    assert (done.returncode, done.stdout) == (1, run("check", faulty).stdout)


def test_the_command_the_module_and_the_api_work(program):
    done = alone(program.with_name("python"), Path(__file__).with_name("try_installed.py"))
    assert done.returncode == 0, done.stderr


def test_no_python_starts_with_the_program(program):
    assert program.read_bytes().startswith(b"\x7fELF")


def test_the_notices_name_each_library_that_the_build_used(wheel):
    """The build's own lists of headers and linked files say what went into the program."""
    prefix = Path(os.environ["WHEELGATE_BUILD_PREFIX"])
    ninja = [prefix / "bin/ninja", "-C", ROOT / "build", "-t"]
    inputs = tool(*ninja, "inputs", "wheelgate").split()
    inputs += tool(*ninja, "deps", *(name for name in inputs if name.endswith(".o"))).split()
    used = {os.path.relpath(path, prefix) for path in inputs if re.match(f"{prefix}/(include/|lib/lib)", path)}
    records = [json.loads(path.read_bytes()) for path in prefix.glob("conda-meta/*.json")]
    names = {record["name"] for record in records if used.intersection(record["files"])}
    listed = set(re.findall(r"^(\S+) \S+ \S+: ", notices_of(wheel), re.MULTILINE))
    # conda-forge puts the shared library of zlib into a package of its own.
    assert {"libcapstone", "liblief"} <= names and names - listed <= {"zlib"} and {"libzlib", "libstdcxx"} <= listed
    assert "GCC RUNTIME LIBRARY EXCEPTION" in notices_of(wheel) and "Version 3, 29 June 2007" in notices_of(wheel)


def test_the_sdist_holds_all_that_the_build_reads():
    sdist = subprocess.check_output([ROOT / "scripts/package", "sdist"], text=True).strip()
    with tarfile.open(sdist) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    folders = ("cmake", "docs", "packaging", "rules", "scripts", "src")
    files = {path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file()}
    needed = {str(path.relative_to(ROOT)) for path in files if path.suffix != ".pyc"}
    assert needed | {"CMakeLists.txt", "environment.yml", "pyproject.toml", "PKG-INFO"} <= names
    assert not any(name.startswith(("build/", "dist/", ".git/")) for name in names)


def finds_its_module(program):
    dll = link_library(Path("signed.dll"), target=WINDOWS).read_bytes()
    directory = struct.unpack_from("<I", dll, 60)[0] + 168
    entry = struct.pack("<IHH8x", 16, 0x200, 2)
    Path("signed.dll").write_bytes(dll[:directory] + struct.pack("<II", len(dll), 16) + dll[directory + 8 :] + entry)
    done = alone(program, "check", "signed.dll", "--extend=builtin:hardening", "--select=broken-authenticode")
    return "not an Authenticode signature" in " ".join(done.stdout.split())


def test_the_installed_program_loads_its_own_lief(program):
    assert finds_its_module(program)
    needed = tool("ldd", program.parents[1] / "libexec/wheelgate/wheelgate-lief.so")
    loaded = dict(re.findall(r"(\S+) => (.*)", needed))
    assert "libLIEF.so" in loaded
    assert all(GLIBC.fullmatch(name) or path.startswith(str(program.parents[1])) for name, path in loaded.items())


def test_only_glibc_comes_from_the_host(program, tmp_path):
    (tmp_path / "libstdc++.so.6").write_text("another program's copy")
    trace = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_BIND_NOW": "1", "LD_WARN": "1", "LD_LIBRARY_PATH": tmp_path}
    done = alone(program, **trace)
    loaded = dict(re.findall(r"(\S+) => (.*)", done.stdout))
    assert ("libstdc++.so.6" in loaded, done.stderr) == (True, "")
    assert all(GLIBC.fullmatch(name) or path.startswith(str(program.parent)) for name, path in loaded.items()), loaded


def test_https_works_and_verifies_the_server(program, tmp_path):
    nginx = Nginx(tmp_path)
    site = Site(nginx.root / "site")
    site.publish(make_wheel(site.files))
    index = nginx.url(site, "private", login=f"{Nginx.USER}:{quote(Nginx.PASSWORD)}@")
    words = ["release", "demo==1.0", "--index-url", index]
    with nginx.running():
        refused = alone(program, *words, **sealed())
        trusted = alone(program, *words, **sealed(SSL_CERT_FILE=nginx.certificate))
    assert (refused.returncode, trusted.returncode) == (2, 0), trusted.stdout + trusted.stderr
    assert "not trusted" in refused.stdout + refused.stderr


def test_no_file_names_the_build_prefix(program):
    prefix = os.environb[b"WHEELGATE_BUILD_PREFIX"]
    files = [program, *program.parents[1].glob("libexec/wheelgate/*")]
    assert [file.name for file in files if prefix in file.read_bytes()] == []


def test_libpsl_works_without_icus_data(program):
    psl = ctypes.CDLL(program.parents[1] / "libexec/wheelgate/libpsl.so.5")
    psl.psl_builtin.restype = ctypes.c_void_p
    suffixes = ctypes.c_void_p(psl.psl_builtin())
    names = ["co.uk", "example.co.uk", "é.example.co.uk"]
    assert [psl.psl_is_public_suffix(suffixes, name.encode()) for name in names] == [1, 0, 0]


def test_pip_can_install_into_a_plain_folder(wheel):
    subprocess.run([*PIP, "install", "--no-index", "--target", "tools", wheel], check=True)
    assert alone("tools/bin/wheelgate", "--version").stdout == run("--version").stdout
    assert alone(sys.executable, "-m", "wheelgate", "--version", PYTHONPATH="tools").stdout == run("--version").stdout


def test_the_tarball_runs_from_any_folder_and_through_a_link(tmp_path):
    tarball = subprocess.check_output([ROOT / "scripts/package", "tarball"], text=True).strip()
    with tarfile.open(tarball) as archive:
        archive.extractall("unpacked", filter="data")
    shutil.move(next(Path("unpacked").iterdir()), "some where")
    Path("link").symlink_to("some where/bin/wheelgate")
    done = alone("./link", "check", tarball, "--config", ROOT / "packaging/wheelgate.toml", "--fail-on", "warning")
    assert done.returncode == 0, done.stdout + done.stderr
    assert finds_its_module("./link")


def test_cmake_installs_a_working_program(tmp_path):
    cmake = Path(os.environ["WHEELGATE_BUILD_PREFIX"], "bin/cmake")
    subprocess.run([cmake, "--install", ROOT / "build", "--prefix", tmp_path], check=True)
    script = alone(tmp_path / "bin/wheelgate", "completions", "zsh").stdout
    assert Path("share/zsh/site-functions/_wheelgate").read_text() == script != ""
    assert finds_its_module(tmp_path / "bin/wheelgate")


def test_the_conda_recipe_has_the_programs_version_and_libraries():
    recipe = (ROOT / "packaging/conda/recipe.yaml").read_text()
    assert f"  version: {run('--version').stdout.split()[1]}\n" in recipe
    pins = dict(re.findall(r"- (\S+)=(\S++)(?! # \[)", (ROOT / "environment.yml").read_text()))
    for name in ("cmake", "ninja", "ccache", "doctest"):
        del pins[name]
    assert dict(re.findall(r"- (\S+) (\S+)\.\*", recipe)) == pins
