"""Runs fuzz targets one after another, each until it has had its time or shows a fault."""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fuzz.seeds import TARGETS, write_seeds
from support.program import BUILD, ROOT


def processor_seconds(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def run_for(command, seconds, log):
    """libFuzzer's own limit counts wall time, of which a busy machine gives it little."""
    spent = 0
    with log.open("w") as output, subprocess.Popen(command, stderr=output) as process:
        while spent < seconds and process.poll() is None:
            time.sleep(1)
            spent = processor_seconds(process)
        process.send_signal(signal.SIGUSR1)
    return spent, process.returncode


def fuzz(target, seconds):
    folder = ROOT / "build/fuzz" / target
    with tempfile.TemporaryDirectory() as scratch:
        write_seeds(target, folder / "corpus", Path(scratch))
    # ASan's default of 256 MiB in quarantine would take much of the memory that is allowed.
    os.environ.setdefault("ASAN_OPTIONS", "quarantine_size_mb=32:malloc_context_size=8")
    options = [
        "-rss_limit_mb=1024",
        "-timeout=10",
        "-print_final_stats=1",
        "-print_funcs=0",
        f"-artifact_prefix={folder}/",
    ]
    command = [BUILD / "wheelgate-fuzz", f"--target={target}", *options, folder / "corpus"]
    spent, status = run_for(command, seconds, folder / "log")
    tried = re.search(rb"number_of_executed_units: (\d+)", (folder / "log").read_bytes())
    verdict = f"1, see {folder / 'log'}" if status else "0"
    print(f"{target:<14}{spent:>8.0f}{int(tried[1]) if tried else 0:>14,}  {verdict}", flush=True)
    return status == 0


def main():
    parser = argparse.ArgumentParser("scripts/fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"by default all: {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=int, default=300, help="of processor time for each target (default: 300)")
    arguments = parser.parse_args()
    for target in set(arguments.targets) - set(TARGETS):
        parser.error(f"there is no target named {target}")
    print(f"{'target':<14}{'seconds':>8}{'inputs':>14}  crashes", flush=True)
    results = [fuzz(target, arguments.seconds) for target in arguments.targets or TARGETS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
