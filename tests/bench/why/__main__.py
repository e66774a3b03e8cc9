# SPDX-License-Identifier: GPL-2.0
"""Prints why's scorecard, in Markdown. A miss is a result; only a run that went wrong fails."""

import argparse
import contextlib
import dataclasses
import sys
from collections.abc import Sequence
from pathlib import Path

from machine.image import build_tool

from .loads import LOADS, Load
from .score import Verdict, fault
from .trials import DEFAULT_SECONDS, RESULTS, Record, Trials

MODELS = ("skx", "clx", "spr", "gnr", "zen4")
# why's --for, by the number of CPUs. They share a billion instructions a second.
SECONDS = {4: 0.3, 32: 0.6}
NO_VERDICT = ("too_little_data", "implausible", "busy")
COST = "cost"
COST_CPUS = 4


@dataclasses.dataclass(frozen=True)
class Outcome:
    machine: str
    load: Load
    error: str
    miss: str


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="make bench-why B=...", description="why's verdicts on loads whose truth is known",
        epilog=f"Runs are kept in {RESULTS}, and repeated only if the tool, the emulator or the "
               "load has changed.")
    listed = ", ".join(name for name, load in LOADS.items() if not load.held_out)
    parser.add_argument("loads", nargs="*", metavar="LOAD", help=f"of {listed}, {COST} (all)")
    parser.add_argument("--held-out", action="store_true", help="also the loads kept from tuning")
    parser.add_argument("--cpu", action="append", choices=MODELS, help="may be repeated (all)")
    parser.add_argument("--size", action="append", type=int, choices=list(SECONDS),
                        help="CPUs; may be repeated (all)")
    parser.add_argument("--for", dest="seconds", type=float, help="why's seconds (" + ", ".join(
        f"{seconds} on {cpus} CPUs" for cpus, seconds in SECONDS.items()) + ")")
    parser.add_argument("--tool", type=Path, metavar="PATH", help="(build/tmactl)")
    arguments = parser.parse_args()
    allowed = [name for name, load in LOADS.items() if arguments.held_out or not load.held_out]
    for name in set(arguments.loads) - {*allowed, COST}:
        parser.error(f"'{name}' runs only with --held-out" if name in LOADS else
                     f"no load '{name}': --help lists them")
    if arguments.seconds is not None and not arguments.seconds > 0:
        parser.error("--for must be more than 0")
    if arguments.tool and not arguments.tool.is_file():
        parser.error(f"no file '{arguments.tool}'")
    arguments.loads = list(dict.fromkeys(arguments.loads or [*allowed, COST]))
    return arguments


def one_line(text: str) -> str:
    return " ".join(text.split())


def judge(machine: str, load: Load, record: Record) -> Outcome:
    if "error" in record:
        return Outcome(machine, load, one_line(record["error"]), "")
    verdict = Verdict.of(record["why"])
    if not load.truth and verdict.kind in NO_VERDICT:
        return Outcome(machine, load, f"{verdict.kind}, which clears no load", "")
    wrong = fault(load.truth, verdict)
    return Outcome(machine, load, "", wrong and f'{wrong}: "{one_line(verdict.summary)}"')


def print_row(title: str, outcomes: Sequence[Outcome]) -> None:
    planted = [outcome for outcome in outcomes if outcome.load.truth]
    healthy = [outcome for outcome in outcomes if not outcome.load.truth and not outcome.error]
    found = sum(not outcome.miss and not outcome.error for outcome in planted)
    share = f" ({found / len(planted):.0%})" if planted else ""
    print(f"| {title} | {found} of {len(planted)}{share} "
          f"| {sum(bool(outcome.miss) for outcome in healthy)} of {len(healthy)} "
          f"| {sum(bool(outcome.error) for outcome in outcomes)} |")


def print_table(title: str, outcomes: Sequence[Outcome]) -> None:
    if not outcomes:
        return
    print(f"| {title} | The planted cause is the headline | Healthy loads accused "
          "| Errors |\n|---|---|---|---|")
    for machine in dict.fromkeys(outcome.machine for outcome in outcomes):
        print_row(machine, [outcome for outcome in outcomes if outcome.machine == machine])
    print_row("All", outcomes)
    print()
    if wrong := [outcome for outcome in outcomes if outcome.miss or outcome.error]:
        for outcome in wrong:
            print(f"- {outcome.machine}, {outcome.load.name}:",
                  outcome.miss or f"**error**: {outcome.error[:300]}")
        print()


def print_costs(costs: dict[str, Record]) -> None:
    if costs:
        print(f"| Emulated | `why`'s share of the watched CPUs' instructions, over "
              f"{DEFAULT_SECONDS} s |\n|---|---|")
    for machine, record in costs.items():
        print(f"| {machine} |", f"**error**: {one_line(record['error'])[:300]}"
              if "error" in record else f"{record['share']:.2%}", "|")


def main() -> int:
    arguments = parse_arguments()
    tool = arguments.tool.resolve() if arguments.tool else build_tool()
    loads = [LOADS[name] for name in arguments.loads if name != COST]
    outcomes: list[Outcome] = []
    costs: dict[str, Record] = {}
    for cpus in arguments.size or SECONDS:
        for cpu in arguments.cpu or MODELS:
            machine = f"`{cpu}`, {cpus} CPUs"
            trials = Trials(cpu, cpus, arguments.seconds or SECONDS[cpus], tool)
            with contextlib.closing(trials):
                if COST in arguments.loads and cpus == COST_CPUS:
                    costs[machine] = trials.cost()
                outcomes += [judge(machine, load, trials.investigate(load))
                             for load in sorted(loads, key=lambda load: load.append)]
    print_table("Emulated", [outcome for outcome in outcomes if not outcome.load.held_out])
    print_table("Emulated, held out", [outcome for outcome in outcomes if outcome.load.held_out])
    print_costs(costs)
    return int(any(outcome.error for outcome in outcomes)
               or any("error" in record for record in costs.values()))


if __name__ == "__main__":
    sys.exit(main())
