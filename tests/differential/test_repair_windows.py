"""Random graphs of DLLs are repaired, their originals deleted, and the wheels imported by CPython under Wine."""

import ast
import random
import shutil
import struct
from pathlib import Path

import pytest
from support.packages import make_wheel
from support.repairs import PRINT_VALUES, SEEDS, attempt, function, install, members, module_code, repair
from support.toolchain import WINDOWS, compile_object, link_library, tool
from support.windows import LOAD_CONFIG, import_library

TAG = "cp312-cp312-win_amd64"
COUNT = 3
# As Microsoft's helper does, it opens the DLL by its bare name. It is for the one function `f3`.
DELAY_HELPER = """
extern char __ImageBase;
void *LoadLibraryExA(const char*, void*, unsigned), *GetProcAddress(void*, const char*);
void* __delayLoadHelper2(const unsigned* entry, void** slot) {
  return GetProcAddress(LoadLibraryExA(&__ImageBase + entry[1], 0, 0), "f3");
}"""
SHARED_INIT = "__path__ = __import__('pkgutil').extend_path(__path__, __name__)\n"
# The module's path, and the __init__.py files. N stands for the graph's name.
LAYOUTS = [
    ("N/_core.pyd", {"N/__init__.py": '"""Text."""\r\nfrom __future__ import annotations\r\nfrom . import _core\r\n'}),
    ("N/sub/_core.pyd", {"N/sub/__init__.py": "from . import _core"}),
    ("N/_core.pyd", {}),
    ("N.pyd", {}),
    ("N/sub/_core.pyd", {"N/__init__.py": SHARED_INIT, "N/sub/__init__.py": ""}),
    ("N-1.0.data/platlib/N/_core.pyd", {"N-1.0.data/platlib/N/__init__.py": ""}),
    ("N/__init__.pyd", {}),
]


def build_graph(seed, stubs):
    """Returns the wheel, the name of its module and the value that the module must have."""
    rng, name = random.Random(seed), f"g{seed}"
    root = Path("build", name)
    path, inits = LAYOUTS[seed % len(LAYOUTS)]
    path = path.replace("N", name)
    dotted = path.rpartition("platlib/")[2].removesuffix(".pyd").removesuffix("/__init__").replace("/", ".")
    values = {}
    for number in range(COUNT, -1, -1):
        needs = [other for other in range(number + 1, COUNT + 1) if other == number + 1 or rng.random() < 0.4]
        callees, constant = [f"f{other}" for other in needs], rng.randint(1, 2) if number else 0
        values[number] = constant + 3 * sum(values[other] for other in needs)
        # /merge leaves no padding that the new names could use, and /debug:symtab adds an overlay.
        link = [
            *stubs,
            f"/implib:{root}/unused.lib",
            *rng.sample(["/merge:.rdata=.text", "/debug:symtab", "/release"], 2),
        ]
        if number:
            source = function(f"f{number}", constant, callees)
            # With these, the headers may have no room for another section.
            for extra in range(rng.choice([0, 12, 13, 14])):
                source += f'__attribute__((section(".w{extra}"))) int w{extra} = 1;'
            link_library(root / f"LIB{number}.dll", source, WINDOWS, link=[*link, f"/export:f{number}"])
            continue
        last = dotted.rpartition(".")[2]
        link += [f"/export:PyInit_{last}", *([f"/delayload:lib{COUNT}.dll"] if rng.random() < 0.6 else [])]
        module = link_library(root / "module.pyd", module_code(*callees, name=last) + DELAY_HELPER, WINDOWS, link=link)
    files = {path: module} | {init.replace("N", name): text for init, text in inits.items()}
    wheel = make_wheel(Path("dist"), files, name, tag=TAG)
    return repair(wheel, "--add-path", root, *["--strip"] * (seed % 2)), dotted, values[0]


def test_repaired_graphs_are_imported_without_their_originals(windows_python, tmp_path):
    stubs = [import_library(tmp_path, f"lib{number}", f"f{number}") for number in range(1, COUNT + 1)]
    stubs += [import_library(tmp_path, "python312", "PyModule_Create2", "PyModule_AddIntConstant")]
    stubs += [import_library(tmp_path, "kernel32", "LoadLibraryExA", "GetProcAddress")]
    wheels, modules, values = zip(*(build_graph(seed, stubs) for seed in range(SEEDS)), strict=True)
    shutil.rmtree("build")
    for wheel in wheels:
        assert repair(wheel, folder="again").read_bytes() == wheel.read_bytes()
    install("site", *wheels, platform="x86_64-pc-windows-msvc")
    # DLLs that one import has loaded would help the next.
    each = (
        "import subprocess, sys\nfor name in sys.argv[2:]: subprocess.run([sys.executable, '-SBc', sys.argv[1], name])"
    )
    alone = windows_python("-c", each, PRINT_VALUES, *(f"site:{name}" for name in modules), cwd=tmp_path)
    together = windows_python("-c", PRINT_VALUES, *(f"site:{name}" for name in modules), cwd=tmp_path)
    assert alone.stdout.split() == together.stdout.split() == [str(value) for value in values]
    assert Path("site/g4/__init__.py").read_text() == SHARED_INIT


def test_a_program_and_a_forwarder_find_their_dlls(windows_python, tmp_path):
    build = tmp_path / "build"
    link_library(build / "inner.dll", function("f", 7, []), WINDOWS, link=["/export:f"])
    link_library(build / "outer.dll", function("own", 0, []), WINDOWS, link=["/export:own", "/export:f=inner.f"])
    code = compile_object(
        build / "tool.o", "int f(void); void ExitProcess(int); void go(void) { ExitProcess(f()); }", WINDOWS
    )
    libraries = [build / "outer.lib", import_library(build, "kernel32", "ExitProcess")]
    tool("lld-link", "/entry:go", "/subsystem:console", "/out:tool.exe", code, *libraries)
    wheel = repair(
        make_wheel(tmp_path, {"demo-1.0.data/scripts/tool.exe": Path("tool.exe")}, tag=TAG), "--add-path", build
    )
    shutil.rmtree(build)
    install("site", wheel, platform="x86_64-pc-windows-msvc")
    call = "import subprocess; print(subprocess.call('site/bin/tool.exe'))"
    assert windows_python("-c", call, cwd=tmp_path).stdout.split() == ["7"]


def module_needing(dll, *link):
    link_library(Path("build", dll), function("f", 1, []), WINDOWS, link=["/export:f"])
    source = "int f(void); __declspec(dllexport) int PyInit__core(void) { return f(); }"
    return link_library(Path("_core.pyd"), source, WINDOWS, link=[Path("build", dll).with_suffix(".lib"), *link])


def test_the_runtime_is_bundled_and_the_headers_are_mended():
    config = compile_object(Path("config.o"), LOAD_CONFIG, WINDOWS)
    module = module_needing("msvcp140.dll", config, "/dependentloadflag:0x800", "/release")
    wheel = make_wheel(Path(), {"demo/__init__.py": "", "demo/_core.pyd": module}, tag=TAG)
    assert "msvcp140.dll" in attempt(wheel).stderr
    assert not any(".dll" in name for name in members(repair(wheel, "--exclude", "a.dll;MSVCP140.dll")))
    data = members(repair(wheel, "--add-path", "build"))["demo/_core.pyd"]
    Path("new.pyd").write_bytes(data)
    shown = tool("llvm-readobj", "--coff-load-config", "--coff-imports", "new.pyd")
    assert "DependentLoadFlags: 0x0\n" in shown and "Name: msvcp140-" in shown
    field = struct.unpack_from("<I", data, 60)[0] + 88
    words = struct.unpack(f"<{len(data) // 2}H", data[:field] + bytes(4) + data[field + 4 :])
    assert struct.unpack_from("<I", data, field)[0] == (sum(words) - 1) % 0xFFFF + 1 + len(data)


@pytest.mark.parametrize(
    "source",
    [
        b"",
        b"# only a comment",
        b"\xef\xbb\xbfx = 1\r\n",
        b"# coding: latin-1\n'''\xe9\n'''\nx = '\xe9'\n",
        b"('a'\n 'b')\nfrom __future__ import (\n  annotations,\n)\n"
        b"# note\nfrom __future__ import division;\n@id\ndef f(): pass",
        b"'a'.upper()\nx = 1\n",
        b"'doc'\rx = 1\r",
    ],
)
def test_the_hook_comes_first_and_changes_nothing_else(source):
    wheel = make_wheel(Path(), {"demo/__init__.py": source, "demo/_core.pyd": module_needing("a.dll")}, tag=TAG)
    patched = members(repair(wheel, "--add-path", "build"))["demo/__init__.py"]
    compile(patched, "__init__.py", "exec")
    old, new = ast.parse(source), ast.parse(patched)
    at = (ast.get_docstring(old) is not None) + sum(isinstance(node, ast.ImportFrom) for node in old.body)
    assert new.body[at].name == "_wheelgate_add_dll_folders"
    del new.body[at : at + 3]
    assert ast.dump(new) == ast.dump(old)
