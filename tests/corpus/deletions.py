"""Deletes a module, a name or a data file from healthy wheels, and compares the verdict with a real import.

The wheels must hold each other's requirements, and suit the Python that runs this. Unlike wheelgate, this runs their
code. Usage, from tests/:  python -m corpus.deletions WHEEL... [--trials N] [--seed N]
"""

import argparse
import ast
import configparser
import json
import random
import re
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from support.program import check

RULES = "missing-module,missing-name,missing-data-file,undeclared-import,invalid-entry-point"
# Imports each "module" or "module:function", and prints those that fail.
IMPORTER = """
import json, os, pkgutil, sys, warnings
warnings.simplefilter("ignore")
folders, modules = json.load(sys.stdin)
sys.path += folders
result, sys.stdout, failed = sys.stdout, sys.stderr, []
for module in modules:
    try:
        pkgutil.resolve_name(module if ":" in module else module + ":")
    except BaseException:
        failed.append(module)
print(json.dumps(failed), file=result, flush=True)
os._exit(0)
"""
NOT_FOR_USERS = {"tests", "test", "testing", "examples", "benchmarks", "conftest", "setup", "__main__"}


@dataclass
class Trial:
    wheel: str
    deleted: str
    truth: str  # "dies" on importing a top-level name or a command, has a "broken" submodule, or "works"
    verdict: str  # "error", "warning" or "nothing", counting only what the whole wheel was not given
    is_dynamic: bool  # what was deleted belonged to a module with a __getattr__, which may supply it


def failing(folders: Sequence[Path], modules: Sequence[str]) -> set[str]:
    request = json.dumps([[str(folder) for folder in folders], modules])
    done = subprocess.run([sys.executable, "-I", "-S", "-c", IMPORTER], input=request, capture_output=True, text=True)
    return set(json.loads(done.stdout.splitlines()[-1])) if done.stdout else set(modules)


def findings(folder: Path) -> set[tuple[str, str, str]]:
    return {
        (value["severity"], finding["file"], value["value"])
        for outcome in check(folder, "--select", RULES).json["outcomes"]
        for finding in outcome["findings"]
        for value in finding["values"]
    }


def module_of(path: Path) -> str:
    return ".".join(path.with_suffix("").parts).removesuffix(".__init__")


def without_a_name(source: bytes, choose: random.Random) -> tuple[str, bytes] | None:
    """A top-level function, class or variable, and the source with `pass` in its place."""
    named = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign)]
    if not named:
        return None
    node = choose.choice(named)
    name = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else node.name
    first = min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", []))])
    lines = source.splitlines(keepends=True)
    return name, b"".join([*lines[: first - 1], b"pass\n", *lines[node.end_lineno :]])


def trials_of(wheel: Path, folder: Path, site: Path, count: int, choose: random.Random) -> Iterator[Trial]:
    zipfile.ZipFile(wheel).extractall(folder)
    paths = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    paths = [path for path in paths if "." not in path.parts[0] and not NOT_FOR_USERS & {*path.parts, path.stem}]
    sources = [path for path in paths if path.suffix == ".py"]
    data = [path for path in paths if path.suffix not in (".py", ".pyi", ".typed")]
    modules = sorted(module_of(path) for path in sources)
    tops = [module for module in modules if "." not in module and not module.startswith("_")]
    if not tops or len(sources) < 3 or failing([folder, site], tops):
        return
    # One module's failure can hide another's.
    while broken := failing([folder, site], modules):
        modules = sorted(set(modules) - broken)
    declared = configparser.ConfigParser(delimiters="=", default_section="", interpolation=None)
    declared.read(folder.glob("*.dist-info/entry_points.txt"))
    commands = (
        [target.split()[0] for target in declared["console_scripts"].values()] if "console_scripts" in declared else []
    )
    tops += sorted(set(commands) - failing([folder, site], commands))
    before = findings(folder)
    for _ in range(count):
        kind = choose.choice(["module", "module", "name", "name", "data"] if data else ["module", "name"])
        path = choose.choice(data if kind == "data" else sources)
        whole = (folder / path).read_bytes()
        change = without_a_name(whole, choose) if kind == "name" else None
        if module_of(path) in tops and not change:
            continue
        if change:
            (folder / path).write_bytes(change[1])
        else:
            (folder / path).unlink()
        rest = [module for module in modules if change or module != module_of(path)]
        truth = "dies" if failing([folder, site], tops) else "broken" if failing([folder, site], rest) else "works"
        severities = {severity for severity, *_ in findings(folder) - before}
        (folder / path).write_bytes(whole)
        deleted = f"{path}:{change[0]}" if change else str(path)
        asked = folder / (path if change else path.with_name("__init__.py"))
        is_dynamic = asked.exists() and re.search(rb"(?m)^(def )?__getattr__\b", asked.read_bytes()) is not None
        yield Trial(wheel.name, deleted, truth, min(severities, default="nothing"), is_dynamic)


def run_trials(wheels: Sequence[Path], count: int, seed: int, largest: int = 1 << 20) -> list[Trial]:
    """`count` trials for each wheel of at most `largest` bytes. The others only serve as requirements."""
    with tempfile.TemporaryDirectory() as scratch:
        site = Path(scratch, "site")
        for wheel in wheels:
            zipfile.ZipFile(wheel).extractall(site)
        return [
            trial
            for wheel in wheels
            if wheel.stat().st_size <= largest
            for trial in trials_of(wheel, Path(scratch, wheel.stem), site, count, random.Random(f"{seed}{wheel.name}"))
        ]


def is_wrong(trial: Trial) -> bool:
    allowed = {"dies": ["error"], "broken": ["error", "warning"], "works": ["warning", "nothing"]}
    return trial.verdict not in allowed[trial.truth]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wheels", nargs="+", type=Path)
    parser.add_argument("--trials", type=int, default=5, help="for each wheel (default: 5)")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    trials = run_trials(args.wheels, args.trials, args.seed)
    for trial in filter(is_wrong, trials):
        print(f"{trial.wheel} without {trial.deleted}: {trial.truth}, and wheelgate reports {trial.verdict}")
    for (truth, verdict), count in sorted(Counter((trial.truth, trial.verdict) for trial in trials).items()):
        print(f"{truth}, {verdict}: {count}")


if __name__ == "__main__":
    main()
