"""What the table generators share: fetching a package with pip, listing symbols, and writing a table."""

import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "rules" / "data"


@contextmanager
def installed(name: str) -> Iterator[tuple[Path, str]]:
    """The folder that holds the newest release of a package, and its version."""
    with tempfile.TemporaryDirectory() as folder:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--only-binary", ":all:"]
        subprocess.run([*pip, "--target", folder, name], check=True)
        (distribution,) = metadata.distributions(name=name, path=[folder])
        yield Path(folder), distribution.version


def exports(library: Path) -> set[str]:
    """The symbols that an ELF file defines for others, each with "@VERSION" if it has a version."""
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return {name for _, kind, name in map(str.split, listing.splitlines()) if kind != "A"}


def word_list(key: str, words: Iterable[str]) -> str:
    """A TOML key whose value is one string of words, which parses far faster than a list of them."""
    text = " ".join(words)
    if len(key) + len(text) <= 115:
        return f'{key} = "{text}"'
    return f'{key} = """\n{textwrap.fill(text, 117, break_on_hyphens=False)}"""'


def write_table(name: str, lines: Iterable[str]) -> None:
    (DATA / f"{name}.toml").write_text("\n".join(lines) + "\n")
