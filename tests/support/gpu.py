"""GPU containers, and libraries that hold them."""

import os
import struct

from support.toolchain import LINUX, link_library, tool

FATBIN_MAGIC = 0xBA55ED50


def fatbin_entry(code, kind=None, payload=64):
    """`code` is as nvcc spells it: sm_90a for SASS, compute_90 for PTX."""
    family, _, arch = code.partition("_")
    flags = {"a": 0x100000, "f": 0x200000}.get(arch[-1], 0)
    kind = kind or (2 if family == "sm" else 1)
    header = struct.pack("<HHIQ12xI8xQ16x", kind, 0x101, 64, payload, int(arch.rstrip("af")), flags)
    return header + b"\1" * payload


def fatbin(*entries):
    body = b"".join(fatbin_entry(entry) if isinstance(entry, str) else entry for entry in entries)
    return struct.pack("<IHHQ", FATBIN_MAGIC, 1, 16, len(body)) + body


def hip_bundle(folder, *processors, compressed_version=None):
    """Made by clang's bundler, and padded as the linker pads it."""
    code, output = folder / "code.bin", folder / "bundle.bin"
    code.write_bytes(bytes(range(256)) * 4)
    targets = ["host-x86_64-unknown-linux-gnu", *(f"hipv4-amdgcn-amd-amdhsa--{name}" for name in processors)]
    command = ["clang-offload-bundler", "-type=o", "-bundle-align=4096", f"-targets={','.join(targets)}"]
    command += ["-input=/dev/null", *[f"-input={code}"] * len(processors), f"-output={output}"]
    version = {"COMPRESSED_BUNDLE_FORMAT_VERSION": str(compressed_version)} if compressed_version else {}
    tool(*command, *(["-compress"] if compressed_version else []), env=os.environ | version)
    return padded(output.read_bytes())


def padded(bundle):
    return bundle + bytes(-len(bundle) % 4096)


def library_with(output, section, content, target=LINUX, alignment=1):
    blob = output.with_name(output.name + ".bin")
    blob.parent.mkdir(parents=True, exist_ok=True)
    blob.write_bytes(content)
    flags = "dr" if "windows" in target else "a"
    source = f'.text\nret\n.section {section},"{flags}"\n.balign {alignment}\n.incbin "{blob}"\n'
    return link_library(output, source, target, "assembler", flags=["-Qunused-arguments"])
