"""The lists of components that compilers and distributions put into a binary."""

import json
import struct
import zlib


def cargo_record(crates):
    return zlib.compress(json.dumps({"packages": crates}).encode())


def go_string(data):
    size, length = len(data), b""
    while size >= 0x80:
        length += bytes([size & 0x7F | 0x80])
        size >>= 7
    return length + bytes([size]) + data


def go_record(toolchain, modules):
    mark = bytes(range(16))
    header = b"\xff Go buildinf:\x08\x02".ljust(32, b"\0")
    return header + go_string(toolchain.encode()) + go_string(mark + modules.encode() + mark)


def package_note(fields):
    body = json.dumps(fields).encode() + b"\0"
    return struct.pack("<III4s", 4, len(body), 0xCAFE1A7E, b"FDO") + body + b"\0" * (-len(body) % 4)


def with_section(section, data, name="record"):
    """C source that puts the bytes into that section, or with none among the writable data."""
    place = f', section("{section}")' if section else ""
    return f"__attribute__((used, aligned(16){place})) unsigned char {name}[] = {{{','.join(map(str, data))}}};\n"
