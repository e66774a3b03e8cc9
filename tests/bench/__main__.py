# SPDX-License-Identifier: GPL-2.0
"""Prints the table, in Markdown. A goal that is missed is a result, and no failure."""

import argparse
import contextlib
import os

from .loads import CHIPS
from .rows import ROWS, Bench, Line

HEADINGS = ("tmactl", "perf", "perf at 125 ms", "Goal")
VERDICTS = {None: "", True: ": met", False: ": **missed**"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="make bench B=...", description="tmactl and perf side by side in the emulated machine")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)} (all)")
    parser.add_argument("--cpu", action="append", choices=list(CHIPS), help="may be repeated (all)")
    parser.add_argument("--kernel", default="6.1", choices=["6.1", "6.12"], help="(6.1)")
    parser.add_argument("--windows", type=int, default=20, help="seconds behind an error (20)")
    arguments = parser.parse_args()
    if unknown := [row for row in arguments.rows if row not in ROWS]:
        parser.error(f"no row '{unknown[0]}': name some of {', '.join(ROWS)}")
    if arguments.windows < 1:
        parser.error("--windows must be 1 or more")
    return arguments


def print_cells(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_line(line: Line) -> None:
    print_cells(line.what, line.tmactl, line.perf, line.slow_perf, line.goal + VERDICTS[line.met])


def main() -> None:
    arguments = parse_arguments()
    for cpu in arguments.cpu or CHIPS:
        print_cells(f"Emulated `{cpu}`", *HEADINGS)
        print("|---" * (1 + len(HEADINGS)) + "|")
        with contextlib.closing(Bench(cpu, arguments.kernel, arguments.windows)) as bench:
            for name, row in ROWS.items():
                for line in row(bench) if name in (arguments.rows or ROWS) else ():
                    print_line(line)
        print()
    print("Costs are for one CPU and second. The host's load averages: "
          + ", ".join(f"{load:.1f}" for load in os.getloadavg()))


if __name__ == "__main__":
    main()
