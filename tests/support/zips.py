"""Writes zips byte by byte, to make the oddities that no library will."""

import bz2
import struct
import zipfile
import zlib
from dataclasses import dataclass, field, replace

import zstandard

from support.packages import MODULE, make_wheel

PACKERS = {0: bytes, 8: lambda data: zlib.compress(data, wbits=-15), 12: bz2.compress, 93: zstandard.compress}


@dataclass
class Entry:
    name: bytes
    data: bytes
    method: int = 8
    flags: int = 0
    extra: bytes = b""
    comment: bytes = b""
    mode: int = 0o100644
    system: int = 3  # Unix; 0 is DOS and Windows
    zip64: bool = False
    listed: bool = True
    before: bytes = b""
    packed: bytes = b""  # the compressed data, if the test writes that itself
    padding: bytes = b""  # after the compressed data, and counted in its size
    descriptor: str = "<4sIII"  # written if flag bit 3 is set
    local: dict = field(default_factory=dict)  # false values for one header or the other
    central: dict = field(default_factory=dict)


def entry_bytes(entry, offset):
    """The entry itself, and its header in the directory."""
    packed = (entry.packed or PACKERS.get(entry.method, bytes)(entry.data)) + entry.padding
    sums = {"crc": zlib.crc32(entry.data), "packed": len(packed), "size": len(entry.data)}
    true = {"name": entry.name, "flags": entry.flags, "method": entry.method, "offset": offset, **sums}
    true |= {"version": 45, "time": 0, "date": 33, "extra": entry.extra}

    def header(values):
        extra = values["extra"]
        if entry.zip64:
            extra += struct.pack("<HHQQ", 1, 16, values["size"], values["packed"])
            values = values | {"size": 0xFFFFFFFF, "packed": 0xFFFFFFFF}
        numbers = [values[key] for key in ("version", "flags", "method", "time", "date", "crc", "packed", "size")]
        return struct.pack("<5H3I2H", *numbers, len(values["name"]), len(extra)), values["name"] + extra

    streamed = entry.flags & 8
    body = b"PK\3\4" + b"".join(header(true | (dict.fromkeys(sums, 0) if streamed else {}) | entry.local)) + packed
    if streamed:
        body += struct.pack(entry.descriptor, b"PK\7\10", *sums.values())
    central = true | entry.central
    fixed, names = header(central)
    place = struct.pack("<3H2I", len(entry.comment), 0, 0, entry.mode << 16, central["offset"])
    return body, b"PK\1\2\x2d" + bytes([entry.system]) + fixed + place + names + entry.comment


def zip_bytes(entries, prefix=b"", comment=b"", suffix=b"", zip64=None, miscount=0, disk=0):
    """`zip64` is the ZIP64 end record's extensible data; with None there is no such record."""
    body, directory = b"", b""
    for entry in entries:
        body += entry.before
        data, header = entry_bytes(entry, len(body))
        body += data
        directory += header if entry.listed else b""
    count = sum(entry.listed for entry in entries) + miscount
    totals, end = [count, count, len(directory), len(body)], b""
    if zip64 is not None:
        end = struct.pack("<4sQ2H2I4Q", b"PK\6\6", 44 + len(zip64), 45, 45, 0, 0, *totals) + zip64
        end += struct.pack("<4sIQI", b"PK\6\7", 0, len(body) + len(directory), 1)
        totals = [0xFFFF, 0xFFFF, 0xFFFFFFFF, 0xFFFFFFFF]
    end += struct.pack("<4s4H2IH", b"PK\5\6", 0, disk, *totals, len(comment))
    return prefix + body + directory + end + comment + suffix


def rewrite(path, first=None, more=(), first_index=0, **archive):
    """Changes the `first` entry of a zip, adds `more` after it, and applies the options of zip_bytes."""
    with zipfile.ZipFile(path) as healthy:
        entries = [Entry(name.encode(), healthy.read(name)) for name in healthy.namelist()]
    changed = replace(entries.pop(first_index), **first or {})
    path.write_bytes(zip_bytes([changed, *more, *entries], **archive))
    return path


def odd_wheel(folder, files=MODULE, **changes):
    return rewrite(make_wheel(folder, files), **changes)


def second_name(name):
    return struct.pack("<HHBI", 0x7075, 5 + len(name), 1, zlib.crc32(NAME)) + name


NAME = b"demo/__init__.py"

# Each value of ambiguous-zip, with the options of odd_wheel that cause it.
ODDITIES = [
    ("duplicate-name", {"more": [Entry(NAME, b"VALUE = 1\n")], "first": {"data": b"VALUE = 2\n"}}),
    ("repeated-entry", {"more": [Entry(NAME, b"VALUE = 1\n")]}),
    ("repeated-entry", {"more": [Entry(b"demo/", b"", method=0, mode=0o40755)] * 2}),
    ("names-disagree", {"first": {"local": {"name": b"demo/__main__.py"}}}),
    ("headers-disagree", {"first": {"local": {"crc": 1}}}),
    ("headers-disagree", {"first": {"local": {"size": 3}}}),
    ("headers-disagree", {"first": {"local": {"method": 0}}}),
    ("unlisted-entry", {"more": [Entry(b"demo/hidden.py", b"pass\n", listed=False)]}),
    ("unlisted-bytes", {"first": {"method": 0}, "more": [Entry(b"demo/", b"", method=0, before=b"filler")]}),
    ("leading-bytes", {"prefix": b"#!/bin/sh\n"}),
    ("leading-bytes", {"first": {"before": b"#!/bin/sh\n"}}),
    ("trailing-bytes", {"suffix": b"signature"}),
    ("trailing-zeros", {"suffix": bytes(100)}),
    ("binary-comment", {"comment": b"PK\3\4"}),
    ("wrong-entry-count", {"miscount": -1}),
    ("zip64-extensible-data", {"zip64": bytes(8)}),
    ("data-descriptor", {"first": {"flags": 8}}),
    ("data-descriptor", {"first": {"flags": 8, "zip64": True, "descriptor": "<4sIQQ"}}),
    ("data-descriptor", {"first": {"flags": 8, "descriptor": "<0sIII"}}),
    ("odd-descriptor", {"first": {"flags": 8, "descriptor": "<4sIQQ"}}),
    ("odd-descriptor", {"first": {"flags": 8, "local": {"crc": 1}}}),
    ("odd-descriptor", {"more": [Entry(b"demo/", b"", flags=8, mode=0o40755)]}),
    ("odd-end-record", {"disk": 1}),
    ("needless-zip64-field", {"first": {"central": {"extra": struct.pack("<HHQQ", 1, 16, 10, 12)}}}),
    ("empty-deflate", {"more": [Entry(b"demo/", b"", method=0, local={"method": 8}, central={"method": 8})]}),
    ("unknown-feature", {"first": {"flags": 32}}),
    ("unknown-version", {"first": {"central": {"version": 64}}}),
    ("headers-disagree", {"first": {"local": {"flags": 64}}}),
    ("odd-minor-field", {"first": {"extra": struct.pack("<HHBI", 0x5455, 5, 1, 0) * 2}}),
    ("broken-extra-field", {"first": {"extra": second_name(b"\xff")}}),
    ("entry-comment", {"first": {"comment": b"hello"}}),
    ("rare-compression", {"first": {"method": 12}}),
    ("unknown-compression", {"first": {"method": 93}}),
    ("encrypted", {"first": {"flags": 1}}),
    ("broken-extra-field", {"first": {"extra": struct.pack("<HH", 0x5455, 9)}}),
    ("repeated-extra-field", {"first": {"extra": second_name(NAME) * 2}}),
    ("odd-extra-field", {"first": {"extra": bytes(2)}}),
    ("second-name", {"first": {"extra": second_name(b"demo/other.py")}}),
    ("unmarked-utf8-name", {"files": {"demo/é.py": "pass\n", **MODULE}}),
    ("name-not-utf8", {"more": [Entry(b"demo/\xe9.py", b"pass\n")]}),
    ("control-character", {"files": {"demo/a\tb.py": "pass\n", **MODULE}}),
]
