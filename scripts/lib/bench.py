"""Holds wheelgate to its targets of time and memory, times its peers, and prints Markdown tables."""

import argparse
import sys

from bench_check import CHECK, peers
from bench_commands import COMMANDS
from bench_growth import GROWTH
from bench_rows import PEERS, Cells, Row
from tools import ToolError

TABLES: list[tuple[Cells, dict[str, Row]]] = [
    (["Work", "Time", "Ratio", "Peak memory"], CHECK),
    (["Work", "Time", "Ratio", "Peak memory"], COMMANDS),
    (["Growth", "Time", "Ratio", "Peak memory"], GROWTH),
    (["Wheel", "wheelgate", *PEERS, "All of them"], {"peers": peers}),
]
# These have no target, and take minutes.
ON_REQUEST = {"peers"}


def print_line(cells: Cells) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    names = [name for _, rows in TABLES for name in rows]
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(names)}; by default, all but peers")
    parser.add_argument("--runs", type=int, default=3, help="a time is the median of at least so many (default: 3)")
    options = parser.parse_args()
    if unknown := [name for name in options.rows if name not in names]:
        parser.error(f"there is no row named {unknown[0]}")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    for heading, rows in TABLES:
        if chosen := [row for name, row in rows.items() if name in (options.rows or set(names) - ON_REQUEST)]:
            print_line(heading)
            print_line(["---"] * len(heading))
            for row in chosen:
                for cells in row(options.runs):
                    print_line(cells)
            print()


if __name__ == "__main__":
    try:
        main()
    except ToolError as error:
        sys.exit(str(error))
