"""The Python parser, against CPython's own. support/python_syntax.py makes the same comparison at full size."""

import ast
import os
import random
import symtable
import sys
import sysconfig
from pathlib import Path

import pytest
from support.python_syntax import disagreements, mutant_of, parse, statements_of

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")

PIECES = [
    "import a.b as c, d . e",
    "from ... import(a,\n b)",
    "from .a.b import*; import \\\n c",
    "from.import a",
    "x: int = 1; import é",
    "if x: import a; import b\nelse:import c",
    "class A:\n\timport a\n  # comment\n\n\timport b",
    "def f():\n x = yield from a\n raise a from b; import c",
    "x = [\n  1,\n]; import a",
    "\fimport a",
    "match x:\n case 1: import a",
    "# it's not: import a \\",
    "x = 'import a\\\nimport b'",
    "x = r'\\''; import a",
    'x = """\nimport a\n\\""" "" """',
    "x = rb'{' if'{'else 1; import a",
    "x = f'{x['import']!r:#>{y}}{{' ; import a",
    'x = f"{x:\'^10}}}" ; import a',
    "x = f'''{x # ''' \n} import b'''; import a",
    "x = f'{f'{ {1: '}'}[1] }'}\\N{EM DASH}'; import a",
    "x = Rf'\\{x}\\{{' f'{(lambda: '#')()}{a != b}'; import a",
]

# The oldest minor version that compiles each. WHEELGATE_PYTHONS names more interpreters to hold this to.
CONSTRUCTS = [
    (6, "x: int = f'{a!r:>{b}}' + 1_000"),
    (6, "async def f(a, *, b=1, **c,):\n async with a as b, c: yield [x async for x in await y]"),
    (6, "with (a, b): match = type(match)[lazy]"),
    (6, "match[x]: int = 1"),
    (7, "from __future__ import annotations"),
    (8, "if (x := 1): pass"),
    (8, "def f(a, /, b): pass"),
    (8, "f'{x=}'"),
    (8, "def f(): return *a, b"),
    (8, "x: tuple = 1, 2"),
    (8, "for x in y:\n try: pass\n finally: continue"),
    (9, "@a[0].b\ndef f(): pass"),
    (9, "with (a as b, c as d,): pass"),
    (9, "for x in *a, *b: pass"),
    (9, "{x := 1, 2}"),
    (10, "a[x := 1]"),
    (10, "match a, *b:\n case {'a': [1, *_], **c} | A.B(c, x=-1+2j) if c: pass\n case (None | 'a') as b: pass"),
    (10, "match (x):\n case [a, (b, c)]: pass\n case _: pass"),
    (11, "try: pass\nexcept* (A, B) as e: pass"),
    (11, "a[*b]"),
    (11, "def f(*a: *T): pass"),
    (12, "type X[T: int, *U, **V] = list[T]"),
    (12, "class A[T](B): pass"),
    (12, "f'{a['b']}'"),
    (12, "f\"{'\\n'.join(a)}\""),
    (12, "f'{a +\n b}'"),
    (12, "f'''{a # b\n}'''"),
    (13, "def f[T = int](): pass"),
    (14, "t'{a}' rt'b'"),
    (14, "try: pass\nexcept A, B: pass"),
    (15, "lazy import a\nlazy from b import c"),
    (15, "[*a for a in b], {**a for a in b}"),
]


def parsed(source):
    tree = ast.parse(source)
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules = ["." * node.level + (node.module or "")]
        else:
            continue
        found += [(node.lineno, node not in tree.body, module) for module in modules]
    return sorted(found)


def scanned(sources):
    return [found.imports for found in parse(sources)]


@pytest.fixture(scope="module")
def library():
    top = Path(sysconfig.get_path("stdlib"))
    paths = sorted(path for folder in ["", "asyncio", "importlib", "email"] for path in (top / folder).glob("*.py"))
    assert len(paths) > 200
    return [path.read_bytes() for path in paths]


def test_agrees_on_the_standard_library(library):
    for source, ours in zip(library, parse(library), strict=True):
        assert not ours.fault, source[:200]
        assert ours.imports == parsed(source), source[:200]
        assigned = {one.get_name() for one in symtable.symtable(source, "x", "exec").get_symbols() if one.is_assigned()}
        # A name is left out if only code that never runs on import binds it.
        if b"__main__" not in source and b"TYPE_CHECKING" not in source and b"if 0" not in source:
            assert {name for name in assigned if b"del " not in source} <= ours.names, source[:200]


def test_agrees_on_mutants(library):
    choose = random.Random(3)
    pieces = [piece for source in library for piece in statements_of(source)]
    pieces += [source.encode() for minor, source in CONSTRUCTS if minor <= sys.version_info.minor] * 40
    sources = [mutant_of(choose.choice(pieces), choose) + b"\n" for _ in range(10_000)]
    ours = parse(sources)
    assert 2000 < sum(bool(found.fault) for found in ours) < 8000
    wrong = disagreements(sys.executable, sources, ours)
    assert [case for case in wrong if case[0].startswith("refused")] == []
    # The parser keeps no table of each function's names, and so misses a few faults about scope.
    assert len(wrong) <= 10, wrong


def test_knows_the_version_of_each_construct():
    sources = [source.encode() + b"\n" for _, source in CONSTRUCTS]
    ours = parse(sources)
    assert [(found.oldest, found.fault) for found in ours] == [(minor, "") for minor, _ in CONSTRUCTS]
    for python in [sys.executable, *os.environ.get("WHEELGATE_PYTHONS", "").split()]:
        assert disagreements(python, sources, ours) == [], python


def test_agrees_on_encodings():
    sources = [
        "x = 'é'".encode("latin-1"),
        "# coding: latin-1\nx = 'é'".encode("latin-1"),
        "#!/bin/python\n# -*- coding: koi8-r -*-\nя = 1".encode("koi8-r"),
        "x = 1\n# coding: latin-1\nx = 'é'".encode("latin-1"),
        "# coding: ascii\n# é".encode(),
        "# coding: shift_jis\nx = '表'".encode("shift_jis"),
        "\ufeff# coding: latin-1".encode(),
        "\ufeff# coding: utf-8".encode(),
        b"# coding: utf-9",
        "x = 1".encode("utf-16"),
        "x = b'é'".encode(),
        "x =\u00a01".encode(),
        "x = \u201ca\u201d".encode(),
    ]
    ours = parse(sources)
    assert sum(bool(found.fault) for found in ours) == 9
    assert disagreements(sys.executable, sources, ours) == []


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_agrees_on_awkward_source(start, newline):
    choose = random.Random(8)
    texts = ["\n".join(choose.sample(PIECES, 5)) + "\n" for _ in range(200)]
    sources = [(start + text.replace("\n", newline)).encode() for text in texts]
    for source, ours in zip(sources, scanned(sources), strict=True):
        assert ours == parsed(source), source


def test_broken_source_keeps_the_imports_before_the_fault():
    endings = [b"f'{" * 100_000, b"f'{x:" + b"{x:" * 100_000, b"(" * 100_000, b"'''", b"'\\", b"from", b"import", b"\\"]
    assert scanned([b"import a\n" + ending for ending in endings]) == [[(1, False, "a")]] * len(endings)
