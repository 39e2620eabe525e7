"""What llvm-readobj and llvm-objdump say about a binary, in the terms of build/probe-binary."""

import json
import re

from support.program import BUILD
from support.toolchain import tool

MACHINES = {"i386": "i686", "arm64": "aarch64", "thumb": "arm", "powerpc": "ppc", "powerpc64": "ppc64"}
MACHINES |= {"powerpc64le": "ppc64le", "sparcv9": "sparc64"}


def probe(*words):
    return json.loads(tool(BUILD / "probe-binary", *words))


def llvm(name, *words):
    return tool(f"llvm-{name}", *words, errors="replace")


def lines(pattern, output):
    return re.findall(pattern, output, re.MULTILINE)


def field(name, output):
    return "".join(lines(rf"^ *{name}:? +(.*)$", output)[:1])


def blocks(output, title):
    """The `Key: value` lines of each `title {` block."""
    found = re.findall(rf"^( *){title} {{\n(.*?)^\1}}", output, re.MULTILINE | re.DOTALL)
    return [dict(lines(r"^ *(\w+): ?(.*)$", body)) | {"text": body} for _, body in found]


def machine_of(output):
    return MACHINES.get(field("Arch", output), field("Arch", output))


def elf_symbols(output, needs):
    """Exports and imports. A variable that is copied into a program is defined there, and yet an import."""
    types = {"FUNC": "function", "IFUNC": "function", "OBJECT": "data", "TLS": "data", "COMMON": "data"}
    row = r"^ *\d+: \w+ +\w+ (\w+) +(GLOBAL|WEAK|UNIQUE) +(?:DEFAULT|PROTECTED) +(?:\[.*?\] +)?(\w+) ([^@\n]+)(@*)(.*)"
    exports, imports = set(), set()
    for kind, binding, section, name, at, version in lines(row, output):
        if name == version:
            continue
        symbol = (name, "strong" if binding == "GLOBAL" else "weak", types.get(kind, "other"), version)
        if section == "UND" or (at == "@" and version in needs):
            imports.add(symbol)
        else:
            exports.add((*symbol, at == "@"))
    return {"exports": exports, "imports": imports}


def of_elf(path):
    headers = llvm("readobj", "--file-headers", "--sections", "--program-headers", "--dynamic-table", path)
    kind = {"Rel": "object", "Exe": "executable", "Sha": "library"}.get(field("Type", headers)[:3], "other")
    symbols = "--symbols" if kind == "object" else "--dyn-syms"
    tables = llvm("readobj", "--elf-output-style=GNU", "--version-info", symbols, path)
    tags = lines(r"^ +0x\w+ (NEEDED|FILTER|SONAME|RPATH|RUNPATH) .*?\[(.*)\]$", headers)
    segments = {}
    for header in blocks(headers, "ProgramHeader"):
        segments.setdefault(header["Type"].partition(" ")[0], []).append(header)
    if lines(r"^ +0x\w+ FLAGS_1 .*PIE", headers) or ("PT_INTERP" in segments and lines(r"^ +0x\w+ DEBUG ", headers)):
        kind = "executable"
    sections = [section for section in blocks(headers, "Section") if not section["Type"].startswith("SHT_NULL")]
    if any("NOBITS" in section["Type"] and section["Name"].startswith(".text ") for section in sections):
        kind, segments = "debug", {}
    needs, library = [], None
    for file, version in lines(r"^ +0x\w+: +(?:Version: \d+ +File: (\S+)|Name: (\S+) +Flags)", tables):
        library = file or library
        needs += [[library, version]] if version else []
    defined = lines(r"^ +0x\w+: Rev: \d+ +Flags: (?!BASE)\S+ .* Name: (.*)", tables)
    stacks = ["PF_X" in stack["text"] for stack in segments.get("PT_GNU_STACK", [])]
    return elf_symbols(tables, {version for _, version in needs} - set(defined)) | {
        "kind": kind,
        "machine": machine_of(headers),
        "libraries": [[value, {"NEEDED": "needed"}.get(tag, "reexport")] for tag, value in tags if tag[0] in "NF"],
        "soname": "".join(value for tag, value in tags if tag == "SONAME"),
        "search_paths": sorted(
            [part, tag == "RUNPATH"] for tag, value in tags if tag.endswith("PATH") for part in value.split(":")
        ),
        "sections": [
            [s["Name"].rpartition(" (")[0], int(s["Offset"], 0), 0 if "NOBITS" in s["Type"] else int(s["Size"])]
            for s in sections
        ],
        "segments": [
            [int(load[key], 0) for key in ("Offset", "VirtualAddress", "Alignment")]
            for load in segments.get("PT_LOAD", [])
        ],
        "stack": "unmarked" if not stacks else "executable" if stacks[-1] else "not_executable",
        "version_needs": needs,
        "version_definitions": defined,
    }


def ours_of_elf(binary):
    return {
        "exports": {tuple(s[:5]) for s in binary["exports"]},
        "imports": {tuple(s[:4]) for s in binary["imports"]},
        "sections": [section[:3] for section in binary["sections"] if section[0]],
    }


def short_name(library):
    return library.rpartition("/")[2].partition(".")[0]


def macho_symbols(path, arch, commands):
    def objdump(*words):
        return llvm("objdump", "--macho", f"--arch={arch}", *words, path)

    def listed():
        output = llvm("nm", "--format=darwin", "--extern-only", f"--arch={arch}", path)
        return lines(r"^[\w ]+ \((.*?)\) (?:\[.*?\] )?(weak )?external _?(\S+)(?: \(from (.*)\))?", output)

    # llvm-objdump refuses the trie that Apple's linker writes when there is nothing to export.
    is_empty = lines(r"export_size 8$|LC_DYLD_EXPORTS_TRIE\n.*\n.*\n *datasize 8$", commands)
    trie = [] if is_empty else ["--exports-trie"]
    if "LC_DYLD_CHAINED_FIXUPS" in commands:
        output = objdump(*trie, "--chained-fixups")
        binds = lines(r"lib_ordinal = -?\d+ \((.*)\)\n.*\n +name_offset = \d+ \(_?(.*)\)", output)
    elif "LC_DYLD_INFO" in commands:
        output = objdump(*trie, "--bind", "--lazy-bind")
        binds = set(lines(r"^__\S* +\S+ +0x\w+ +(?:(?:pointer|text \w+) +-?\d+ )?(\S+) +_?(.*)", output))
        binds = [(library, name.removesuffix(" (weak_import)")) for library, name in binds]
    else:
        rows = [] if " DSYM " in commands else listed()
        return {
            "exports": {(name, "weak" if weak else "strong") for at, weak, name, _ in rows if "undefined" not in at},
            "imports": {(name, library) for at, _, name, library in rows if "undefined" in at},
        }
    exports = lines(r"^(?:0x\w+|\[re-export\]) +_?(.*?)(?: \[([^]]*)\])?(?: \((?:\S+ )?from .*\))?$", output)
    own = {name for name, _ in exports}
    unnamed = ("flat-namespace", "weak", "main-executable")
    view = {"exports": {(name, "weak" if "weak_def" in flags else "strong") for name, flags in exports}}
    if "IMPORT_ADDEND64" in output:
        # llvm-objdump 22 shows these without names. The linker's table has them all, and some that are never bound.
        return view | {"undefined": {(name, library) for at, _, name, library in listed() if "undefined" in at}}
    return view | {
        "imports": {
            (name, "" if library in unnamed else short_name(library))
            for library, name in binds
            if library != "this-image" and not (library in unnamed and name in own)
        },
    }


def of_macho(path, arch):
    commands = llvm("objdump", "--macho", f"--arch={arch}", "--private-headers", path)
    header = lines(r"^ *MH_MAGIC.*", commands)[0].split()
    kinds = {"OBJECT": "object", "EXECUTE": "executable", "DYLIB": "library", "BUNDLE": "library", "DSYM": "debug"}
    kind = next((kinds[word] for word in header if word in kinds), "other")
    named = lines(r"cmd LC_(\w+)\n.*\n +(?:name|path) (.*) \(offset", commands)
    links = {
        "LOAD": "needed",
        "LOAD_UPWARD": "needed",
        "LOAD_WEAK": "weak",
        "REEXPORT": "reexport",
        "LAZY_LOAD": "delay",
    }
    older = [
        (system.lower().replace("macosx", "macos").replace("iphoneos", "ios"), sdk, minimum)
        for system, minimum, sdk in lines(r"LC_VERSION_MIN_(\w+)\n.*\n +version (\S+)\n +sdk (\S+)", commands)
    ]
    stated = lines(r"^ +platform (\S+)\n +sdk (\S+)\n +minos (\S+)", commands) + older
    platform, sdk, minimum = min(stated, key=lambda build: build[0] != "macos", default=("", "", ""))
    sections = lines(r"^  sectname (.*)\n.*\n.*\n +size (\w+).*\n +offset (\d+).*\n.*\n.*\n.*\n +type (.*)", commands)
    return macho_symbols(path, arch, commands) | {
        "kind": kind,
        "machine": MACHINES.get(header[1].lower(), header[1].lower()),
        "libraries": [[name, links[command[:-6]]] for command, name in named if command[:-6] in links],
        "soname": "".join(name for command, name in named if command == "ID_DYLIB"),
        "search_paths": sorted([name, False] for command, name in named if command == "RPATH"),
        "sections": [
            [name, int(offset), 0 if "ZEROFILL" in kind or offset == "0" else int(size, 0)]
            for name, size, offset, kind in sections
        ],
        "platform": platform,
        "minimum_os": minimum,
        "sdk": sdk.replace("n/a", "0.0"),
        "is_flat_namespace": kind in ("executable", "library") and "TWOLEVEL" not in header,
    }


def ours_of_macho(binary):
    return {
        "exports": {(s[0], s[1]) for s in binary["exports"]},
        "imports": {(s[0], short_name(s[5])) for s in binary["imports"]},
    }


def of_pe(path):
    tables = ["--file-headers", "--sections", "--coff-imports"]
    try:
        output, has_exports = llvm("readobj", *tables, "--coff-exports", path), True
    except AssertionError as refusal:
        # LLVM cannot list the exports of a DLL in which none has a name, such as MFC's.
        assert "RVA 0x0 for export ordinal table" in str(refusal), refusal
        output, has_exports = llvm("readobj", *tables, path), False
    output = output.partition("\nHybridObject {")[0]
    dlls = re.findall(r"^(Delay)?Import {\n  Name: (.*?)\n(.*?)^}", output, re.MULTILINE | re.DOTALL)
    exports = {
        (export["Name"] or f"#{export['Ordinal']}", int(export["Ordinal"]), export.get("ForwardedTo", ""))
        for export in blocks(output, "Export")
        if export.get("RVA") != "0x0"
    }
    # llvm-readobj does not show the name of the DLL.
    table = llvm("objdump", "--private-headers", path) if int(field("ExportTableRVA", output) or "0", 0) else ""
    is_inert = "SUBSYSTEM_NATIVE" in output or not (exports or "IMAGE_SCN_MEM_EXECUTE" in output)
    sections = [
        (s["Name"].rpartition(" (")[0], int(s["PointerToRawData"], 0), int(s["RawDataSize"]), int(s["VirtualSize"], 0))
        for s in blocks(output, "Section")
    ]
    return {
        "kind": "other" if is_inert else "library" if "IMAGE_FILE_DLL " in output else "executable",
        "machine": "x86_64" if "ARM64EC" in field("Format", output) else machine_of(output),
        "soname": field("DLL name", table.partition("\nExport Table:")[2]),
        "libraries": [[dll, "delay" if delayed else "needed"] for delayed, dll, _ in dlls],
        "imports": {
            (name or f"#{number}", dll)
            for _, dll, body in dlls
            for name, number in lines(r"Symbol: (.*) \((\d+)\)", body)
        },
        **({"exports": exports} if has_exports else {}),
        "sections": [[name, at, min(stored, size or stored) if at else 0] for name, at, stored, size in sections],
        "linker_version": f"{field('MajorLinkerVersion', output)}.{field('MinorLinkerVersion', output)}",
    }


def ours_of_pe(binary):
    return {
        "imports": {(s[0], s[5]) for s in binary["imports"]},
        "exports": {(s[0], s[6], s[5]) for s in binary["exports"]},
    }


def llvm_views(path, format):
    """One for each slice."""
    if format != "macho":
        return [of_elf(path) if format == "elf" else of_pe(path)]
    return [of_macho(path, arch) for arch in llvm("lipo", "-archs", path).split()]


def differences(binary, theirs):
    """For each fact of one slice on which the two disagree: what only we say, and what only LLVM says."""
    ours = binary | {"search_paths": sorted(binary["search_paths"]), "sections": [s[:3] for s in binary["sections"]]}
    ours |= {"elf": ours_of_elf, "macho": ours_of_macho, "pe": ours_of_pe}[binary["format"]](binary)
    if "undefined" in theirs:
        listed = theirs["undefined"] | {(name, "") for name, _ in theirs["undefined"]}
        ours["undefined"] = theirs["undefined"] | (ours["imports"] - listed)

    def only(a, b):
        return sorted(a - b) if isinstance(a, set) else [x for x in a if x not in b] or a if isinstance(a, list) else a

    return {
        key: (only(ours[key], value), only(value, ours[key])) for key, value in theirs.items() if ours[key] != value
    }
