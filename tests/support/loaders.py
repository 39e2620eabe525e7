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


def aarch64_python():
    """The command for CPython on an emulated aarch64 system."""
    prefix = Path(os.environ.get("WHEELGATE_AARCH64") or pytest.skip("scripts/test found no qemu-aarch64"))
    system = prefix / "aarch64-conda-linux-gnu/sysroot"
    return [qemu("aarch64"), "-L", system, prefix / "bin/python3"]


def large_page_host(folder):
    """As `host_command`, for aarch64 with pages of 64 KiB. conda's glibc does not start under those in qemu."""
    system = Path("/usr/aarch64-linux-gnu")
    if not system.exists():
        pytest.skip("libc6-arm64-cross is not installed")
    code = compile_object(folder / "host.o", FIXTURES / "loading/host.c", "aarch64-linux-gnu")
    libraries = [system / "lib/libc.so.6", "--allow-shlib-undefined"]
    tool("ld.lld", "-pie", "--dynamic-linker", "/lib/ld-linux-aarch64.so.1", "-o", folder / "host", code, *libraries)
    return [qemu("aarch64"), "-p", "65536", "-L", system, folder / "host"]
