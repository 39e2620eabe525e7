"""Compares the Python parser with real interpreters. `python -m support.python_syntax --help` runs it at full size."""

import argparse
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from support.program import BUILD

# Runs on every Python from 3.6 on. It compiles each source and runs none.
JUDGE = r"""
import sys, warnings
warnings.simplefilter("ignore")
print(sys.version_info[1])
for size in sys.stdin.buffer:
    try:
        compile(sys.stdin.buffer.read(int(size)), "x.py", "exec", dont_inherit=True)
        print()
    except Exception as error:
        print(ascii(getattr(error, "msg", None) or repr(error)))
"""
TOKEN = re.compile(rb"\w+|\n[ \t]*|[^\w\s]")
INSERTS = [
    *b"( ) [ ] { } , : ; . = := * ** / -> @ ! ' \" ''' f' f\" b' t' \\ # 0 1_ 0x 1e ... - < | _ x".split(),
    *b"if else for in is not lambda yield await async def class del from import as return with match case".split(),
    *b"try except finally global raise break continue type lazy None print".split(),
    *(b"\n", b"\n ", b"\t", b"\x0c", b"\r", b"\xe9", b"\xc2\xa0", b"\xc3\xa9"),
]


@dataclass
class Parsed:
    oldest: int
    fault_line: int
    valid_before: int
    fault: str
    imports: list[tuple[int, bool, str]]
    names: set[str]

    def compiles_on(self, minor: int) -> bool:
        return minor >= self.oldest and (not self.fault or minor < self.valid_before)


def framed(sources: Iterable[bytes]) -> bytes:
    return b"".join(b"%d\n%s" % (len(source), source) for source in sources)


def parse(sources: Sequence[bytes], probe: Path = BUILD / "probe-python") -> list[Parsed]:
    done = subprocess.run([probe], input=framed(sources), capture_output=True, check=True)
    lines = iter(done.stdout.decode(errors="replace").split("\n"))
    found = []
    for verdict, imports, names in zip(lines, lines, lines, strict=False):
        oldest, line, before, fault = verdict.split(" ", 3)
        rows = [(int(a), b == "1", c) for a, b, c in (row.split(":") for row in imports.split(" ") if row)]
        found.append(Parsed(int(oldest), int(line), int(before), fault, sorted(rows), set(names.split())))
    assert len(found) == len(sources)
    return found


def compile_with(python: str | Path, sources: Sequence[bytes]) -> tuple[int, list[str]]:
    """The interpreter's minor version, and its error for each source, which is empty if the source compiles."""
    done = subprocess.run([python, "-I", "-c", JUDGE], input=framed(sources), capture_output=True, check=True)
    minor, *errors = done.stdout.decode().splitlines()
    return int(minor), errors


def statements_of(source: bytes) -> list[bytes]:
    """Pieces that start in the first column, most of which are whole statements."""
    return [piece for piece in re.split(rb"\n\n+(?=[a-zA-Z@])", source) if 8 < len(piece) < 1500]


def mutant_of(source: bytes, choose: random.Random) -> bytes:
    """The source with one token deleted, replaced or put in."""
    tokens = list(TOKEN.finditer(source))
    if not tokens:
        return source
    start, end = choose.choice(tokens).span()
    other = choose.choice([choose.choice(INSERTS), choose.choice(tokens)[0]])
    new = choose.choice([b"", other, other + b" " + source[start:end], source[start:end] + other])
    return source[:start] + new + source[end:]


def disagreements(python: str | Path, sources: Sequence[bytes], ours: Sequence[Parsed]) -> list[tuple[str, bytes]]:
    """Each source that only one side refuses, after "refused: " and our reason or "accepted: " and Python's."""
    minor, errors = compile_with(python, sources)
    return [
        (f"accepted: {error}" if error else f"refused: {parsed.fault or parsed.oldest}", source)
        for source, parsed, error in zip(sources, ours, errors, strict=True)
        if parsed.compiles_on(minor) == bool(error)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="where the .py files are")
    parser.add_argument("--python", action="append", required=True, help="an interpreter; may be repeated")
    parser.add_argument("--mutants", type=int, default=0, help="compare this many seeded mutants, not the files")
    parser.add_argument("--probe", type=Path, default=BUILD / "probe-python")
    args = parser.parse_args()
    sources = sorted({path.read_bytes() for top in args.folders for path in top.rglob("*.py") if path.is_file()})
    if args.mutants:
        choose = random.Random(1)
        pieces = [piece for source in sources for piece in statements_of(source)]
        sources = [mutant_of(choose.choice(pieces), choose) + b"\n" for _ in range(args.mutants)]
    ours = parse(sources, args.probe)
    for python in args.python:
        found = disagreements(python, sources, ours)
        refused = sum(reason.startswith("refused") for reason, _ in found)
        print(f"{python}: {len(sources)} sources, {refused} wrongly refused, {len(found) - refused} wrongly accepted")
        for reason, count in Counter(reason for reason, _ in found).most_common():
            print(f"  {count} {reason}: {min((text for why, text in found if why == reason), key=len)[:300]!r}")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
