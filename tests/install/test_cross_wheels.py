"""The wheels of the cross builds. scripts/package fails unless wheelgate's audit of the wheel passes."""

import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pip
import pytest
from support.own_wheel import PIP, notices_of
from support.packages import MODULE, make_wheel
from support.program import ROOT, run
from support.toolchain import tool

INSTALL_AND_TRY = """
import subprocess, sys, venv
pip, wheel, script = sys.argv[1:]
venv.create("a venv")
for words in ([pip, "install", "--no-index", wheel], [script]):
    subprocess.call([r"a venv\\Scripts\\python.exe", *words], stderr=subprocess.STDOUT)
"""


def package(host):
    return Path(tool(ROOT / "scripts/package", "wheel", f"--host={host}").strip()).absolute()


def names_in(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return archive.namelist()


def test_the_windows_wheel_installs_and_runs_under_wine(windows_python, tmp_path):
    wheel = package("win-64")
    assert wheel.name.endswith("-py3-none-win_amd64.whl")
    assert {name.rpartition("/")[0] for name in names_in(wheel) if name.endswith((".dll", ".exe"))} == {"wheelgate/bin"}
    assert "wheelgate/bin/vcruntime140.dll" in names_in(wheel)
    assert all(f"\n{name}" in notices_of(wheel) for name in ("vc14_runtime ", "libiconv ", "mingw-w64", "capstone "))
    # A conda client on Linux puts this Python's pip where it does not look, and the tests' own pip is pure Python too.
    paths = [Path(pip.__path__[0], "__pip-runner__.py"), wheel, Path(__file__).with_name("try_installed.py")]
    done = windows_python("-c", INSTALL_AND_TRY, *(f"Z:{path}" for path in paths), cwd=tmp_path)
    assert "\nwheelgate works on win-amd64\n" in done.stdout, done.stdout[-5000:]


def test_the_macos_wheel_brings_its_libraries():
    wheel = package("osx-arm64")
    assert wheel.name.endswith("_arm64.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall("unpacked")
    (program,), (libraries,) = Path().glob("unpacked/*.data/scripts/*"), Path().glob("unpacked/*/data/libexec/*")
    needed = [line.split()[0] for line in tool("llvm-otool", "-L", program).splitlines()[1:]]
    own = [name for name in needed if not name.startswith(("/usr/lib/", "/System/"))]
    assert own and set(own) <= {f"@loader_path/../libexec/wheelgate/{path.name}" for path in libraries.iterdir()}
    assert "\nlibiconv " in notices_of(wheel) and "GCC" not in notices_of(wheel).partition("=====")[0]


def test_the_aarch64_wheel_runs_under_qemu(tmp_path):
    qemu = shutil.which("qemu-aarch64-static") or shutil.which("qemu-aarch64")
    if not qemu or not Path("/usr/aarch64-linux-gnu").exists():
        pytest.skip("it takes qemu and libc6-arm64-cross")
    wheel = package("linux-aarch64")
    tag = re.findall(r"manylinux_\w+", wheel.name)[0]
    tool(*PIP, "install", "--no-index", "--no-deps", f"--platform={tag}", "--target=tools", wheel)
    faulty = make_wheel(tmp_path, {**MODULE, "tests/a.py": ""})
    command = [qemu, "-L", "/usr/aarch64-linux-gnu", "tools/bin/wheelgate", "check", faulty]
    done = subprocess.run(command, env={}, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, run("check", faulty).stdout), done.stderr
