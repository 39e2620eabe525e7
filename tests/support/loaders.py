"""The real loaders: glibc's and musl's, with or without an emulated processor."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.program import FIXTURES
from support.toolchain import compile_object, tool

MACHINE = platform.machine()
TARGET = f"{MACHINE}-linux-gnu"


def system_libc():
    return Path(re.search(r"/\S*/libc\.so\.6", tool("ldd", "/bin/sh"))[0])


def host_command(libc, folder):
    """A program that opens a library with the real loader."""
    if libc == "musl":
        if not os.environ.get("WHEELGATE_MUSL"):
            pytest.skip("scripts/test found neither musl nor apt")
        loader = os.environ["WHEELGATE_MUSL"]
        libraries = ["-L", os.path.dirname(os.path.realpath(loader)), f"-l:{Path(loader).resolve().name}"]
    else:
        loader = re.search(r"/\S*/ld-linux\S*", tool("ldd", "/bin/sh"))[0]
        libc_path = system_libc()
        libraries = [libc_path, libc_path.with_name("libdl.so.2"), "--allow-shlib-undefined"]
    code = compile_object(folder / "host.o", FIXTURES / "loading/host.c", TARGET)
    tool("ld.lld", "-pie", "--dynamic-linker", loader, "-o", folder / "host", code, *libraries)
    return folder / "host"


def loads(*command):
    return subprocess.run(command, capture_output=True, env={}, timeout=60).returncode == 0


def qemu(machine):
    found = shutil.which(f"qemu-{machine}-static") or shutil.which(f"qemu-{machine}")
    return found or pytest.skip(f"qemu-{machine} is not installed")
