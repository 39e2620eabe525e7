"""Measures the time and peak memory of commands."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tools import ROOT, ToolError, install

BUILD = ROOT / "build"
# Short work is repeated until it has taken this long, as noise weighs more on it.
LEAST_SECONDS = 1.5


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float = 0


Work = Callable[[], Cost]


def command(*words: str | Path, statuses: tuple[int, ...] = (0,)) -> Work:
    """Runs in an empty folder, where no tool finds any settings. `statuses` are those of a run that went through."""

    def run() -> Cost:
        with tempfile.TemporaryDirectory() as folder:
            done = subprocess.run([BUILD / "probe-cost", *words], cwd=folder, capture_output=True, check=True)
        status, seconds, kibibytes = map(float, done.stdout.split())
        if status not in statuses:
            last_words = done.stderr[-800:].decode(errors="replace")
            raise ToolError(f"{' '.join(map(str, words))} ended with status {status:.0f}:\n{last_words}")
        return Cost(seconds, kibibytes / 1024)

    return run


def wheelgate(*words: str | Path, launcher: tuple[str, ...] = ()) -> Work:
    """Status 2, an audit that left something out, is no result."""
    return command(*launcher, BUILD / "wheelgate", *words, statuses=(0, 1))


def bytes_written(*words: str | Path) -> int:
    """By wheelgate and its worker. Linux keeps the count until the process has been waited for."""
    with subprocess.Popen([BUILD / "wheelgate", *words], stdout=subprocess.DEVNULL) as child:
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        counters = dict(line.split(": ") for line in Path(f"/proc/{child.pid}/io").read_text().splitlines())
    if child.returncode not in (0, 1):
        raise ToolError(f"wheelgate {' '.join(map(str, words))} ended with status {child.returncode}")
    return int(counters["wchar"])


def peer(requirement: str, *words: str | Path, statuses: tuple[int, ...] = (0, 1)) -> Work:
    folder = install(requirement)
    script = folder / "bin" / requirement.partition("==")[0]
    return command("env", f"PYTHONPATH={folder}", sys.executable, script, *words, statuses=statuses)


def floor(wheel: Path) -> Work:
    return lambda: Cost(float(subprocess.check_output([BUILD / "probe-floor", wheel])))


def compare(runs: int, *works: Work) -> list[Cost]:
    """The median time and the highest peak of each. Taking turns spreads a noisy neighbour over all."""
    works[0]()  # fills the page cache
    rounds: list[list[Cost]] = []
    while len(rounds) < runs or sum(cost.seconds for costs in rounds for cost in costs) < LEAST_SECONDS:
        rounds.append([work() for work in works])
    return [
        Cost(statistics.median(cost.seconds for cost in costs), max(cost.mebibytes for cost in costs))
        for costs in zip(*rounds, strict=True)
    ]
