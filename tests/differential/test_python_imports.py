"""The scan for import statements, against Python's own parser."""

import ast
import random
import subprocess
import sysconfig
from pathlib import Path

import pytest
from support.program import BUILD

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
    done = subprocess.run([BUILD / "probe-python-imports"], input=b"\0".join(sources), capture_output=True, check=True)
    found = [[] for _ in sources]
    for row in done.stdout.decode(errors="replace").splitlines():
        number, line, guarded, module = row.split(" ")
        found[int(number)].append((int(line), guarded == "1", module))
    return [sorted(imports) for imports in found]


def test_agrees_on_the_standard_library():
    library = Path(sysconfig.get_path("stdlib"))
    paths = sorted(
        path for folder in ["", "asyncio", "importlib", "email", "lib2to3"] for path in (library / folder).glob("*.py")
    )
    assert len(paths) > 200
    sources = [path.read_bytes() for path in paths]
    for path, source, ours in zip(paths, sources, scanned(sources), strict=True):
        assert ours == parsed(source), path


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
