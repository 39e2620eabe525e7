"""Random graphs of libraries, given to the real glibc, the real musl and wheelgate, which must agree on each."""

import os
import random
import re
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from support.loaders import MACHINE, TARGET, host_command
from support.packages import make_wheel
from support.program import check
from support.toolchain import compile_object, tool

GRAPHS = int(os.environ.get("WHEELGATE_GRAPHS", "80"))
COUNT = 4  # libraries in a graph, beside the module
FOLDERS = ["demo", "demo/lib", "demo.libs"]
MODULE = "demo/_core.abi3.so"


@dataclass
class Library:
    number: int
    path: str
    soname: str | None = None
    needs: list[int] = field(default_factory=list)
    uses: list[int] = field(default_factory=list)  # the libraries whose variable it reads
    search: list[str] = field(default_factory=list)
    is_runpath: bool = False
    version: str | None = None
    defines: bool = True


def search_path(rng, folder, target):
    """Mostly a way from `folder` to `target`, and sometimes one of the ways to get that wrong."""
    step = os.path.relpath(target, folder)
    right = [f"$ORIGIN/{step}", f"${{ORIGIN}}/{step}/", f"$ORIGIN/../{Path(folder).name}/{step}"]
    wrong = [f"$ORIGIN/none/../{step}", step, "/nonexistent", "$ORIGIN/$LIB", f"$ORIGINAL/{step}"]
    return rng.choice(right if rng.random() < 0.9 else wrong)


def random_graph(rng):
    """The module first. A number may come twice, as two copies of a library that differ."""
    graph = [Library(0, MODULE)]
    for number in [*range(1, COUNT + 1), *rng.sample(range(1, COUNT + 1), rng.randint(0, 1))]:
        path = f"{rng.choice(FOLDERS)}/lib{number}.so"
        if rng.random() < 0.03 or any(library.path == path for library in graph):
            continue
        soname = rng.choices([f"lib{number}.so", None, f"lib{rng.randint(1, COUNT)}.so"], [8, 1, 1])[0]
        version = rng.choices(["V1", "V2"], [12, 1])[0] if number % 2 else None
        graph.append(Library(number, path, soname, version=version, defines=rng.random() < 0.95))
    for library in graph:
        others = [number for number in range(1, COUNT + 1) if number != library.number]
        library.needs = rng.sample(others, rng.randint(1, 2) if library.path == MODULE else rng.randint(0, 2))
        library.uses = [number for number in others if rng.random() < (0.8 if number in library.needs else 0.1)]
        targets = rng.sample(FOLDERS, 3 if library.path == MODULE else rng.choice([0, 0, 1, 2, 3]))
        library.search = [search_path(rng, os.path.dirname(library.path), target) for target in targets]
        library.is_runpath = rng.random() < 0.4
    return graph


class Workshop:
    """Links libraries against stand-ins, so that what is shipped can differ from what was built against."""

    def __init__(self, folder):
        self.folder = folder
        for version in ("V1", "V2"):
            (folder / version).write_text(f"{version} {{ global: value*; }};")
        for number in range(COUNT + 1):
            compile_object(folder / f"define{number}.o", f"int value{number} = 1;", TARGET)
            source = f"extern int value{number}; int* use{number} = &value{number};"
            compile_object(folder / f"use{number}.o", source, TARGET, flags=["-fvisibility=hidden"])
            self.link(folder / "stand-ins", Library(number, f"lib{number}.so", version="V1" if number % 2 else None))

    def link(self, root, library):
        output = root / library.path
        output.parent.mkdir(parents=True, exist_ok=True)
        words = [self.folder / f"define{library.number if library.defines else 0}.o"]
        words += [self.folder / f"use{number}.o" for number in library.uses]
        words += [f"-l{number}" for number in library.needs]
        words += [f"-soname={library.soname}"] if library.soname else []
        words += [f"--version-script={self.folder / library.version}"] if library.version else []
        words += [f"-rpath={path}" for path in library.search]
        tags = "--enable-new-dtags" if library.is_runpath else "--disable-new-dtags"
        tool("ld.bfd", "-shared", tags, "-L", self.folder / "stand-ins", "-o", output, *words)
        return output


@pytest.fixture(scope="module")
def graphs(tmp_path_factory):
    """The folder of each graph, with its files."""
    workshop = Workshop(tmp_path_factory.mktemp("graphs"))
    roots = {workshop.folder / f"g{seed}": random_graph(random.Random(seed)) for seed in range(GRAPHS)}
    return {root: {library.path: workshop.link(root, library) for library in graph} for root, graph in roots.items()}


def real_verdict(host, root):
    """The rule that must fail, and the value that it must find; both None if the module loads."""
    done = subprocess.run([host, root / MODULE], capture_output=True, text=True, env={})
    if done.returncode == 0:
        return None, None
    if found := re.search(r"(lib\d\.so): (cannot open shared object|No such file)", done.stdout):
        return "unresolved-library", found[1]
    found = re.search(r"undefined symbol: (value\d)|(value\d): symbol not found|version `V1' not found", done.stdout)
    assert found, done.stdout + done.stderr
    return "unresolved-symbol", found[1] or found[2]


@pytest.mark.parametrize(("libc", "tag"), [("glibc", "manylinux_2_28"), ("musl", "musllinux_1_2")])
def test_verdicts_equal_the_real_loaders(libc, tag, graphs, tmp_path):
    host = host_command(libc, tmp_path)
    wheels = {
        root: make_wheel(tmp_path / "dist", files, name=root.name, tag=f"cp312-abi3-{tag}_{MACHINE}")
        for root, files in graphs.items()
    }
    outcomes = check(tmp_path / "dist", "--select", "unresolved-*").json["outcomes"]
    errors = {
        (outcome["package"], outcome["rule"]): [
            value["value"] for finding in outcome["findings"] for value in finding["values"]
        ]
        for outcome in outcomes
        if outcome["status"] == "failed" and outcome["severity"] == "error"
    }
    tally, disagreements = Counter(), []
    for root, wheel in wheels.items():
        rule, value = real_verdict(host, root)
        tally[rule] += 1
        ours = {name: values for (package, name), values in errors.items() if package == wheel.name}
        if not (not ours if rule is None else rule in ours and value in [None, *ours[rule]]):
            disagreements.append(f"{root}: the loader says {rule} {value}, we say {ours}")
    assert not disagreements, "\n".join(disagreements)
    assert len(tally) == 3 and min(tally.values()) >= GRAPHS // 10, tally
