"""Runs `repair`, installs what it writes, and makes modules that report what their libraries return."""

import os
import sys
import zipfile
from pathlib import Path

from support.hosts import HOST
from support.program import run
from support.toolchain import tool

SEEDS = int(os.environ.get("WHEELGATE_REPAIRS", "10"))
# An extension module that needs no header. Its attribute `value` is what `graph_value` returns.
MODULE_CODE = """
void* PyModule_Create2(void*, int);
int PyModule_AddIntConstant(void*, const char*, long);
static struct { long long head[5]; const char *name, *doc; long long size, rest[5]; } definition = {{1}, "m", 0, -1};
void* PyInit_NAME(void) {
  void* module = PyModule_Create2(&definition, 3);
  PyModule_AddIntConstant(module, "value", graph_value());
  return module;
}"""
# Each argument is FOLDER:MODULE.
PRINT_VALUES = """
import importlib, sys
for folder, name in (argument.split(":") for argument in sys.argv[1:]):
    sys.path.insert(0, folder)
    print(importlib.import_module(name).value)
"""


def function(name, constant, callees):
    """C code for a function whose result shows which libraries its callees were bound to."""
    calls = "".join(f" + 3 * {callee}()" for callee in callees)
    return "".join(f"int {callee}(void);" for callee in callees) + f"int {name}(void) {{ return {constant}{calls}; }}"


def module_code(*callees, name="_core"):
    return function("graph_value", 0, callees) + MODULE_CODE.replace("NAME", name)


def attempt(*words, env=None, **options):
    return run("repair", *words, env=env or {}, **options)


def repair(wheel, *words, folder="out", **options):
    """Returns the new wheel."""
    done = attempt(wheel, "-w", folder, *words, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    assert HOST or "own readers" not in done.stdout
    return Path(done.stdout.splitlines()[-1].removeprefix("Wrote ")).absolute()


def install(folder, *wheels, platform=None):
    """With uv, which is the stricter reader of zips. Another platform's wheels go straight into the folder."""
    place = ["--target", folder, "--python-platform", platform] if platform else ["--prefix", folder]
    options = ["--quiet", "--offline", "--no-index", "--no-deps", "--no-cache", "--no-config"]
    tool("uv", "pip", "install", *options, "--python", sys.executable, *place, *wheels)
    return Path(folder) if platform else next(Path(folder).glob("lib/python*/site-packages"))


def members(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def unpack(wheel, folder):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return Path(folder)
