"""What llvm-readobj and llvm-objdump say about a binary, in the terms of build/probe-binary."""

import json
import re

from support.program import BUILD
from support.toolchain import tool


def probe(*words):
    return json.loads(tool(BUILD / "probe-binary", *words))


def blocks(output, title):
    """The `Key: value` lines of each `title {` block."""
    found = re.findall(rf"^( *){title} {{\n(.*?)^\1}}", output, re.MULTILINE | re.DOTALL)
    return [dict(re.findall(r"^ *(\w+): ?(.*)$", body, re.MULTILINE)) for _, body in found]


def of_elf(path):
    output = tool("llvm-readobj", "--dyn-syms", "--dynamic-table", "--program-headers", path, errors="replace")
    tags = re.findall(r"^ +0x\w+ (NEEDED|FILTER|SONAME|RPATH|RUNPATH) .*?\[(.*)\]$", output, re.MULTILINE)
    symbols = set()
    for symbol in blocks(output, "Symbol"):
        name, _, version = symbol["Name"].rpartition(" (")[0].replace("@@", "@").partition("@")
        binding = symbol["Binding"].split()[0]
        if name and binding != "Local" and name != version:
            symbols.add((name, version, "strong" if binding == "Global" else "weak", "Undefined" in symbol["Section"]))
    loads = [header for header in blocks(output, "ProgramHeader") if header["Type"].startswith("PT_LOAD")]
    return {
        "libraries": [value for tag, value in tags if tag in ("NEEDED", "FILTER")],
        "soname": "".join(value for tag, value in tags if tag == "SONAME"),
        "paths": sorted(part for tag, value in tags if tag.endswith("PATH") for part in value.split(":")),
        "symbols": {symbol[:3] for symbol in symbols},
        "exports": {symbol[0] for symbol in symbols if not symbol[3]},
        "segments": [[int(load[key], 0) for key in ("Offset", "VirtualAddress", "Alignment")] for load in loads],
    }


def ours_of_elf(binary):
    return {
        "symbols": {(s[0], s[3], s[1]) for s in binary["exports"] + binary["imports"]},
        "segments": binary["segments"],
    }


def short_name(library):
    return library.rpartition("/")[2].partition(".")[0]


def of_macho(path, machine):
    def objdump(*words):
        arch = {"aarch64": "arm64", "i686": "i386"}.get(machine, machine)
        return tool("llvm-objdump", "--macho", f"--arch={arch}", *words, path, errors="replace")

    commands = objdump("--private-headers")
    named = re.findall(r"cmd (LC_\w+)\n.*\n +(?:name|path) (.*) \(offset", commands)
    minimum = re.search(r"minos (\S+)|LC_VERSION_MIN.*\n.*\n +version (\S+)", commands)
    trie = objdump("--exports-trie")
    exports = re.findall(r"^(?:0x\w+|\[re-export\]) +_?(\S+)(.*)", trie, re.MULTILINE)
    if "LC_DYLD_CHAINED_FIXUPS" in commands:
        pattern = r"lib_ordinal = -?\d+ \((.*)\)\n.*\n +name_offset = \d+ \(_?(.*)\)"
        binds = re.findall(pattern, objdump("--chained-fixups"))
    else:
        pattern = r"^__.* 0x\w+ .*?(\S+) +_?(\S+)(?: \(weak_import\))?$"
        binds = re.findall(pattern, objdump("--bind", "--lazy-bind"), re.MULTILINE)
    own = {name for name, _ in exports}
    unnamed = ("flat-namespace", "weak", "main-executable")
    return {
        "libraries": [name for kind, name in named if kind.endswith("DYLIB") and kind != "LC_ID_DYLIB"],
        "soname": "".join(name for kind, name in named if kind == "LC_ID_DYLIB"),
        "paths": sorted(name for kind, name in named if kind == "LC_RPATH"),
        "minimum_os": minimum[1] or minimum[2] if minimum else "",
        "exports": {(name, "weak" if "weak_def" in rest else "strong") for name, rest in exports},
        "imports": {
            (name, "" if library in unnamed else short_name(library))
            for library, name in binds
            if library != "this-image" and not (library in unnamed and name in own)
        },
    }


def ours_of_macho(binary):
    return {
        "minimum_os": binary["minimum_os"],
        "exports": {(s[0], s[1]) for s in binary["exports"]},
        "imports": {(s[0], short_name(s[5])) for s in binary["imports"]},
    }


def of_pe(path):
    output = tool("llvm-readobj", "--coff-imports", "--coff-exports", path, errors="replace")
    dlls = re.findall(r"^(?:Delay)?Import {\n  Name: (.*?)\n(.*?)^}", output, re.MULTILINE | re.DOTALL)
    return {
        "libraries": [dll for dll, _ in dlls],
        "imports": {
            (name or f"#{number}", dll)
            for dll, body in dlls
            for name, number in re.findall(r"Symbol: (.*) \((\d+)\)", body)
        },
        "exports": {
            (export["Name"] or f"#{export['Ordinal']}", int(export["Ordinal"]), export.get("ForwardedTo", ""))
            for export in blocks(output, "Export")
            if export.get("RVA") != "0x0"
        },
    }


def ours_of_pe(binary):
    return {
        "imports": {(s[0], s[5]) for s in binary["imports"]},
        "exports": {(s[0], s[6], s[5]) for s in binary["exports"]},
    }


def both_views(path, binary):
    """Ours and LLVM's, of one slice."""
    ours = {
        "libraries": [name for name, _ in binary["libraries"]],
        "soname": binary["soname"],
        "paths": sorted(path for path, _ in binary["search_paths"]),
    }
    if binary["format"] == "elf":
        theirs = of_elf(path)
        # A variable that is copied into a program is defined there, and yet an import.
        theirs["exports"] -= {s[0] for s in binary["imports"] if s[5]} - {s[0] for s in binary["exports"]}
        ours |= ours_of_elf(binary) | {"exports": {s[0] for s in binary["exports"]}}
    elif binary["format"] == "macho":
        theirs = of_macho(path, binary["machine"])
        ours |= ours_of_macho(binary)
    else:
        theirs = of_pe(path)
        ours |= ours_of_pe(binary)
    return {key: ours[key] for key in theirs}, theirs
