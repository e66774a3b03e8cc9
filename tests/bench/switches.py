# SPDX-License-Identifier: GPL-2.0
"""What counting by cgroup adds to a context switch, and how right each cgroup's figures are."""

import json
from typing import NamedTuple

import switching
from switching import AS_FAST_AS_THEY_CAN, CPU, LEVEL_1

from machine.harness import Guest

from .lab import TIMEOUT
from .run import ACCESSES, INSTRUCTIONS

TMACTL = f"tmactl start --cpus {CPU} --by cgroup"
CGROUPS = ",".join(load.cgroup[1:] for load in AS_FAST_AS_THEY_CAN)
PERF = f"perf stat -C {CPU} -o /dev/null --for-each-cgroup {CGROUPS} -M TopdownL1 sleep 1000"
SECONDS = 1


class Switch(NamedTuple):
    """For each, on both CPUs; and how many there were."""

    instructions: float
    accesses: float
    switches: int


def run_loads(guest: Guest, tool: str) -> Switch:
    """The loads run only in the middle, so that the truth is of all that the tool counted."""
    guest.reset()
    switching.start(guest, AS_FAST_AS_THEY_CAN)
    guest.check("pkill -STOP pmu-load", timeout=TIMEOUT)
    guest.start(f"exec taskset -c 0 {tool or 'true'}")
    before, after, totals = guest.check(
        "taskset -c 0 sh -c 'loads=$(pgrep pmu-load); sleep 1; pmu-load --reset; "
        f"grep ctxt /proc/stat; kill -CONT $loads; sleep {SECONDS}; kill -STOP $loads; "
        "grep ctxt /proc/stat; pmu-load --stats'", timeout=TIMEOUT).splitlines()
    stats, count = json.loads(totals), int(after.split()[1]) - int(before.split()[1])
    instructions, accesses = (sum(sum(stats[field]) for field in fields) / count
                              for fields in (INSTRUCTIONS, ACCESSES))
    return Switch(instructions, accesses, count)


def worst_errors(guest: Guest) -> tuple[float, float]:
    """After run_loads(): of a cgroup's level 1 in points, and of its cycles in percent."""
    truths = switching.truths(AS_FAST_AS_THEY_CAN, guest.json("pmu-load --truth"))
    guest.check("tmactl stop")
    rows = {row["scope"]: row
            for row in guest.json("tmactl report --per cgroup --format json")["rows"]}
    cycles = sum(rows[cgroup]["cycles"] for cgroup in truths)
    scale = sum(truth.cycles for truth in truths.values()) / cycles
    return (max(abs(rows[cgroup]["metrics"][node]["value"] - share)
                for cgroup, truth in truths.items() for node, share in zip(LEVEL_1, truth.level_1)),
            max(100 * abs(scale * rows[cgroup]["cycles"] / truth.cycles - 1)
                for cgroup, truth in truths.items()))


def own_nanoseconds(guest: Guest) -> float:
    seconds: float = guest.json("tmactl status --format json")["own_seconds"]
    return 1e9 * seconds
