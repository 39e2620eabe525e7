"""Random graphs of DLLs, imported by CPython for Windows under Wine. wheelgate must agree on each."""

import json
import os
import random
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from support.packages import make_wheel
from support.program import check
from support.toolchain import WINDOWS, compile_object, link_library
from support.windows import DELAY_HELPER, LOAD_CONFIG, import_library

GRAPHS = int(os.environ.get("WHEELGATE_GRAPHS", "60"))
COUNT = 3
FOLDERS = ["", "lib", "more"]
IMPORT_ALL = """
import importlib, json, os, sys
path, results = os.environ["PATH"], {}
for name in sys.argv[1:]:
    sys.path.insert(0, name)
    try:
        importlib.import_module(name)
    except SystemError:
        results[name] = "loads"
    except KeyError:
        results[name] = "delayed call fails"
    except ImportError as error:
        results[name] = "refused" if "DLL load failed" in str(error) else str(error)
    for handle in getattr(os, "handles", []):
        handle.close()
    os.environ["PATH"] = path
print(json.dumps(results))
"""


@dataclass
class Dll:
    number: int
    folder: str
    needs: list[int] = field(default_factory=list)
    forwards_to: int | None = None
    defines: bool = True


@dataclass
class Graph:
    name: str
    dlls: list[Dll]
    added: list[str]
    on_path: list[str]
    delayed: int | None


def random_graph(seed):
    """The module is number 0. Names differ between graphs, so that one process can import them all."""
    rng = random.Random(seed)
    dlls = [Dll(0, "", rng.sample(range(1, COUNT + 1), rng.randint(1, 2)))]
    for number in range(1, COUNT + 1):
        later = range(number + 1, COUNT + 1)
        dll = Dll(
            number, rng.choice(FOLDERS), [other for other in later if rng.random() < 0.3], None, rng.random() < 0.93
        )
        if later and rng.random() < 0.3:
            dll.forwards_to = rng.choice(later)
        dlls += [dll] if rng.random() < 0.95 else []
    added, on_path = ([folder for folder in FOLDERS[1:] if rng.random() < chance] for chance in (0.75, 0.4))
    return Graph(f"g{seed}", dlls, added, on_path, COUNT + 1 if rng.random() < 0.4 else None)


def build(graph, root):
    """The package's files. Its module sets KeyError if the delayed call fails, and else returns no module."""
    name, work = graph.name, root / "work"
    stubs = [import_library(work, f"{name}_{number}", f"f{number}") for number in range(1, COUNT + 2)]
    stubs += [
        import_library(work, "kernel32", "LoadLibraryExA"),
        import_library(work, "python312", "PyErr_SetNone", "PyExc_KeyError DATA"),
    ]
    files = {}
    for dll in graph.dlls:
        calls = [*dll.needs, *([graph.delayed] if dll.number == 0 and graph.delayed else [])]
        source = "".join(f"int f{number}(void);" for number in calls)
        source += "volatile int never;"
        total = " + ".join(["1", *(f"f{n}()" if n == graph.delayed else f"(never ? f{n}() : 0)" for n in calls)])
        link = [f"/implib:{work}/unused.lib", *stubs]
        if dll.number == 0:
            source += "__declspec(dllimport) void* PyExc_KeyError; void PyErr_SetNone(void*);" + DELAY_HELPER
            source += f"void* PyInit__core(void) {{ if ({total} < 0) PyErr_SetNone(PyExc_KeyError); return 0; }}"
            link += ["/export:PyInit__core", f"/delayload:{name}_{COUNT + 1}.dll"]
        else:
            source += f"int own(void) {{ return {total}; }}"
            target = f"{name}_{dll.forwards_to}.f{dll.forwards_to}" if dll.forwards_to else "own"
            link += ["/export:own", *([f"/export:f{dll.number}={target}"] if dll.defines else [])]
        path = Path(name, dll.folder, f"{name}_{dll.number}.dll" if dll.number else "_core.pyd")
        files[str(path)] = link_library(root / path, source, WINDOWS, link=link)
    if graph.delayed:
        path = f"{name}/{random.Random(name).choice(FOLDERS[1:])}/{name}_{graph.delayed}.dll"
        files[path] = link_library(
            root / path, f"__declspec(dllexport) int f{graph.delayed}(void) {{ return 1; }}", WINDOWS
        )
    here = "import os\nhere = os.path.abspath(os.path.dirname(__file__))\n"
    adds = ", ".join(f"os.add_dll_directory(os.path.join(here, {folder!r}))" for folder in graph.added)
    paths = "".join(f'os.environ["PATH"] += ";" + os.path.join(here, {folder!r})\n' for folder in graph.on_path)
    texts = {"_folders.py": f"{here}os.handles = [{adds}]\n", "_path.py": here + paths}
    texts["__init__.py"] = "from . import _folders, _path\nfrom . import _core\n"
    for folder in FOLDERS:
        (root / name / folder).mkdir(exist_ok=True)
    for file, text in texts.items():
        (root / name / file).write_text(text)
    return files | {f"{name}/{file}": text for file, text in texts.items()}


def test_verdicts_equal_wines(windows_python, tmp_path):
    graphs = [random_graph(seed) for seed in range(GRAPHS)]
    wheels = {
        graph.name: make_wheel(
            tmp_path / "dist", build(graph, tmp_path / graph.name), name=graph.name, tag="cp312-cp312-win_amd64"
        ).name
        for graph in graphs
    }
    done = windows_python("-c", IMPORT_ALL, *wheels, cwd=tmp_path)
    # Windows refuses a DLL with an import that it cannot bind. Wine loads it with a stub, and says so.
    stubbed = re.findall(r"No implementation for (g\d+)_", done.stderr)
    real = json.loads(done.stdout) | dict.fromkeys(stubbed, "refused")
    outcomes = check(tmp_path / "dist", "--select", "unresolved-*").json["outcomes"]
    ours = dict.fromkeys(wheels, "loads")
    for name, wheel in wheels.items():
        found = [v for o in outcomes if o["package"] == wheel for f in o["findings"] for v in f["values"]]
        if any(value["severity"] == "error" for value in found):
            ours[name] = "refused"
        elif any(value["attributes"]["reason"] == "delay-loaded" for value in found):
            ours[name] = "delayed call fails"
    assert ours == real
    assert min(Counter(real.values()).values()) >= 3 and len(set(real.values())) == 3


@pytest.mark.parametrize(
    ("flags", "is_found"), [("0", True), ("0x800", False), ("0x900", True), ("0x1000", False), ("0x2000", True)]
)
def test_dependent_load_flags_follow_microsofts_documents(flags, is_found, tmp_path):
    """Wine 8 does not read this field."""
    library = link_library(tmp_path / "foo.dll", "__declspec(dllexport) int f(void) { return 1; }", WINDOWS)
    config = compile_object(tmp_path / "config.o", LOAD_CONFIG, WINDOWS)
    source = "int f(void); __declspec(dllexport) int PyInit__core(void) { return f(); }"
    module = link_library(
        tmp_path / "_core.pyd",
        source,
        WINDOWS,
        link=[config, library.with_suffix(".lib"), f"/dependentloadflag:{flags}"],
    )
    wheel = make_wheel(tmp_path, {"demo/_core.pyd": module, "demo/foo.dll": library}, tag="cp312-cp312-win_amd64")
    assert check(wheel).values("unresolved-library") == ([] if is_found else ["foo.dll"])
