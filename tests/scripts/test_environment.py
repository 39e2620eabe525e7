"""scripts/lib/environment.py, with a stand-in for micromamba that makes packages of a few files."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from environment import HOSTS, read_pins
from support.program import ROOT

CLIENT = """
import json, pathlib, sys
prefix = pathlib.Path(sys.argv[3])
with open("calls", "a") as calls:
    print(*sys.argv[9:], file=calls)
(prefix / "conda-meta").mkdir(parents=True)
if "--no-deps" in sys.argv:
    cached = pathlib.Path("pkgs/llvmdev-22-0").absolute()
    names = ["include/llvm/Demangle/A.h", "include/llvm/Config/llvm-config.h", "lib/libLLVMDemangle.a", "lib/large.a"]
    in_cache = [cached / "info/licenses/LICENSE.TXT", cached.with_suffix(".conda")]
    for path in [*(prefix / name for name in names), *in_cache]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    (prefix / "conda-meta/llvmdev-22-0.json").write_text(json.dumps({"extracted_package_dir": str(cached)}))
sys.exit("broken" in sys.argv)
"""


@pytest.fixture
def make(tmp_path):
    Path("micromamba").write_text(f"#!{sys.executable}{CLIENT}")
    Path("micromamba").chmod(0o755)

    def make(*lines, host="linux-64"):
        Path("pins.yml").write_text("channels:\n  - other\ndependencies:\n" + "".join(f"  - {x}\r\n" for x in lines))
        variables = {"PATH": tmp_path, "WHEELGATE_CACHE": "cache", "CONDA_SUBDIR": host}
        command = [sys.executable, "-B", ROOT / "scripts/lib/environment.py", "demo", "pins.yml"]
        return subprocess.run(command, env=variables, capture_output=True, text=True)

    return make


def test_an_environment_is_made_once_for_each_set_of_pins(make):
    pins = ["zlib=1.3 # a comment", "gxx=15 # [linux]", "clang=22 # [win-64] and a comment"]
    folders = [make(*pins, host=host).stdout for host in ("linux-64", "win-64", "linux-64")]
    assert folders[0] == folders[2] != folders[1]
    assert Path("calls").read_text().splitlines() == ["zlib=1.3 gxx=15", "zlib=1.3 clang=22"]


def test_a_failed_installation_is_tried_again(make):
    assert [make("broken").stderr.splitlines()[-1] for _ in "12"] == ["error: micromamba could not install broken"] * 2


def test_only_the_demangler_and_the_licence_are_left_of_llvm(make):
    prefix = Path(make("zlib", "llvmdev=22").stdout.strip())
    kept = {path.name for path in prefix.parent.rglob("*") if path.is_file()} - {".complete", f"{prefix.name}.lock"}
    assert kept == {"A.h", "llvm-config.h", "libLLVMDemangle.a", "LICENSE.TXT", "llvmdev-22-0.json"}
    assert os.listdir("pkgs") == []


def test_each_host_has_one_compiler_and_the_same_libraries():
    pins = [set(read_pins(ROOT / "environment.yml", host)) for host in HOSTS.values()]
    shared = set.intersection(*pins)
    assert any(pin.startswith("libarchive=") for pin in shared)
    assert [sum(pin.startswith(("gxx", "clang")) for pin in own - shared) for own in pins] == [1] * len(HOSTS)
