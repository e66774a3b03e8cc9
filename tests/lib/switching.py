# SPDX-License-Identifier: GPL-2.0
"""Cgroups whose loads take short turns on CPU 1, and what is true of each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from machine.harness import Guest, format_rates

CPU = 1
LEVEL_1 = ("tma_retiring", "tma_bad_speculation", "tma_frontend_bound", "tma_backend_bound")
COMPUTING, STALLING = (60, 5, 25, 10), (10, 15, 5, 70)
FIRST_MARK = 0x01f0  # each load makes one event of its own a cycle, which no plan counts


class Load(NamedTuple):
    cgroup: str
    level_1: tuple[int, ...]
    manner: str  # for pmu-load


class Truth(NamedTuple):
    cycles: float
    level_1: list[float]


AS_FAST_AS_THEY_CAN = (Load("/web", COMPUTING, "--yield 3000"),
                       Load("/db", STALLING, "--yield 2000"))


def start(guest: Guest, loads: Sequence[Load]) -> None:
    for number, load in enumerate(loads):
        fields = {0x8000 + 0x100 * field: 0.06 * share for field, share in enumerate(load.level_1)}
        rates = {0xc0: 1.0, 0x300: 1.0, 0x400: 6.0, FIRST_MARK + 0x100 * number: 1.0} | fields
        file = guest.write(f"turns{number}", format_rates(rates))
        folder = f"/sys/fs/cgroup{load.cgroup}"
        guest.start(f"mkdir -p {folder}; echo $$ >{folder}/cgroup.procs; exec taskset -c {CPU} "
                    f"pmu-load --announce {load.manner} {file} 1e6").wait_for("counting")


def truths(loads: Sequence[Load], totals: Any) -> dict[str, Truth]:
    """@totals is what pmu-load --truth printed."""
    found = {}
    for cgroup in {load.cgroup for load in loads}:
        own = [(totals[f"{FIRST_MARK + 0x100 * number:#06x} 0x0"][CPU], load.level_1)
               for number, load in enumerate(loads) if load.cgroup == cgroup]
        cycles = sum(part for part, _ in own)
        found[cgroup] = Truth(cycles, [sum(part * shares[field] for part, shares in own) / cycles
                                       for field in range(len(LEVEL_1))])
    return found
