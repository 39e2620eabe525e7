"""Binaries written field by field, with tables that no linker would make."""

import itertools
import struct

ELF_DATA = 0x1000
PE_DATA = 0x1000
ARM64, X86_64 = 0x100000C, 0x1000007


def patched(data, offset, layout, *values):
    return data[:offset] + struct.pack(layout, *values) + data[offset + struct.calcsize(layout) :]


def elf(tables, tags=(), sections=(), segments=()):
    """An x86-64 library. `tables` are by the tag that points at them, and `sections` are pairs of a name and bytes."""
    tables = {5: b"\0", 6: bytes(24)} | tables
    names = b"\0" + b"".join(name + b"\0" for name, _ in sections)
    parts = [part + bytes(-len(part) % 8) for part in (*tables.values(), *(data for _, data in sections), names)]
    *offsets, names_at, dynamic_at = itertools.accumulate(map(len, parts), initial=ELF_DATA)
    dynamic = b"".join(struct.pack("<QQ", *tag) for tag in (*zip(tables, offsets, strict=False), *tags, (0, 0)))
    end = dynamic_at + len(dynamic)
    listed = [(0, 0, 0, 0, 0, 0), (0, 3, 0, 0, names_at, len(names))]
    for (name, data), at in zip(sections, offsets[len(tables) :], strict=True):
        listed.append((names.index(name), 1, 2, at, at, len(data)))
    section_table = b"".join(struct.pack("<IIQQQQ24x", *section) for section in listed)
    rows = [(1, 0, end, 4096), (2, dynamic_at, len(dynamic), 8), (0x6474E551, 0, 0, 16), *segments]
    segment_table = b"".join(struct.pack("<II6Q", kind, 6, at, at, at, size, size, by) for kind, at, size, by in rows)
    fields = (3, 62, 1, 0, end + len(section_table), end, 0, 64, 56, len(rows), 64, len(listed), 1)
    header = b"\x7fELF\2\1\1" + struct.pack("<9xHHIQQQI6H", *fields)
    return b"".join([header.ljust(ELF_DATA, b"\0"), *parts, dynamic, section_table, segment_table])


def elf_symbol(name_offset, is_defined=True):
    return struct.pack("<IBBH16x", name_offset, 0x12, 0, is_defined)


def elf_with_symbols(strings, symbols, tables=None):
    count = len(symbols) // 24 + 1
    hashes = struct.pack("<II", 1, count) + bytes(4 + 4 * count)
    return elf({5: strings, 6: bytes(24) + symbols, 4: hashes} | (tables or {}))


def elf_with_names(names, is_defined=True):
    offsets = itertools.accumulate((len(name) + 1 for name in names[:-1]), initial=1)
    strings = "\0".join(["", *names, ""]).encode()
    return elf_with_symbols(strings, b"".join(elf_symbol(offset, is_defined) for offset in offsets))


def command(kind, body):
    body += bytes(-len(body) % 8)
    return struct.pack("<II", kind, 8 + len(body)) + body


def macho(tables=None, commands=(), cpu=X86_64):
    """A bundle. `tables` are by the type of the command that points at them."""
    tables = tables or {}
    size = 72 + 16 * len(tables) + sum(map(len, commands))
    *offsets, end = itertools.accumulate(map(len, tables.values()), initial=32 + size)
    listed = [command(0x19, struct.pack("<16s4Q4I", b"__TEXT", 0, end, 0, end, 5, 5, 0, 0)), *commands]
    for (kind, table), offset in zip(tables.items(), offsets, strict=True):
        listed.append(command(kind, struct.pack("<II", offset, len(table))))
    header = struct.pack("<8I", 0xFEEDFACF, cpu, 0, 8, len(listed), size, 0x80, 0)
    return b"".join([header, *listed, *tables.values()])


def fat(*slices, alignment=0x4000):
    """`slices` are pairs of a CPU type and bytes."""
    header, body = struct.pack(">II", 0xCAFEBABE, len(slices)), b""
    for cpu, data in slices:
        body += bytes(-len(body) % alignment)
        header += struct.pack(">5I", cpu, 0, alignment + len(body), len(data), alignment.bit_length() - 1)
        body += data
    return header.ljust(alignment, b"\0") + body


def pe(data, directories):
    """An x64 DLL whose one section holds `data` at PE_DATA. `directories` are offsets into that, by their index."""
    optional = struct.pack("<H30xII16xII4xH38xI", 0x20B, 4096, 512, PE_DATA + len(data), 512, 2, 16)
    for index in range(16):
        optional += struct.pack("<II", PE_DATA + directories[index], 40) if index in directories else bytes(8)
    coff = b"PE\0\0" + struct.pack("<HH12xHH", 0x8664, 1, len(optional), 0x2022)
    section = struct.pack("<8s4I12xI", b".text", len(data), PE_DATA, len(data), 512, 0x60000020)
    return (struct.pack("<60sI", b"MZ\x90\0\3\0", 64) + coff + optional + section).ljust(512, b"\0") + data


def pe_with_exports(strings, name_offsets):
    """All the names are of one address."""
    count = len(name_offsets)
    addresses, names, places, spellings = itertools.accumulate([4, 4 * count, 2 * count], initial=PE_DATA + 40)
    header = struct.pack("<16x6I", 1, 1, count, addresses, names, places)
    lists = struct.pack(f"<{count + 1}I{2 * count}x", addresses, *(spellings + offset for offset in name_offsets))
    return pe(header + lists + strings, {0: 0})
