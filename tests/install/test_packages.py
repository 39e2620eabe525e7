"""Builds the wheel as pip does, installs it away from the checkout, and uses it with an empty environment."""

import ctypes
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
from support.packages import MODULE, make_wheel
from support.program import ROOT, run
from support.servers import Nginx, Site, sealed
from support.toolchain import WINDOWS, link_library, tool

PIP = [sys.executable, "-m", "pip", "--quiet"]
GLIBC = re.compile(r"(ld-linux-x86-64|lib(c|dl|m|pthread|resolv|rt))\.so\.\d")


def alone(program, *words, **variables):
    return subprocess.run([program, *words], env=variables, capture_output=True, text=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([*PIP, "wheel", "--no-index", "--wheel-dir", folder, ROOT], check=True)
    return next(folder.iterdir())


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


def test_python_finds_the_program(program, tmp_path):
    python = program.with_name("python")
    assert alone(python, "-m", "wheelgate", "--version").stdout == run("--version").stdout
    script = "import sys, wheelgate; print(wheelgate.check(sys.argv[1]).verdict)"
    assert alone(python, "-c", script, make_wheel(tmp_path)).stdout == "pass\n"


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
