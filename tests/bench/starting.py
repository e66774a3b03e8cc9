# SPDX-License-Identifier: GPL-2.0
"""How long starting takes, where CPUs work side by side as those of the machine cannot."""

import json
from typing import NamedTuple

from machine.harness import Guest
from machine.spec import Spec

from .lab import TIMEOUT
from .run import INSTRUCTIONS

COMMANDS = {"`start`": "start", "A re-plan": "report --for 1ms --level 2"}
SIZES = (8, 64)


class Start(NamedTuple):
    longest_path: int  # the instructions of the tool's CPU, and then of the busiest other one
    all_instructions: int
    ipis: float  # for each other CPU


def measure(cpu: str, kernel: str, cpus: int) -> dict[str, Start]:
    """The second command takes the counters from the collection of the first, and returns them."""
    guest, found = Guest(Spec(cpu, f"{cpus},threads=2", kernel=kernel, memory=4096,
                              counted_time=True)), {}
    try:
        guest.check("cp $(command -v tmactl) /run; /run/tmactl start; /run/tmactl stop",
                    timeout=TIMEOUT)
        for name, words in COMMANDS.items():
            stats = json.loads(guest.check(
                f"taskset -c 0 sh -c 'pmu-load --reset; /run/tmactl {words} >/dev/null; "
                "pmu-load --stats'", timeout=TIMEOUT))
            own, *others = map(sum, zip(*(stats[field] for field in INSTRUCTIONS)))
            found[name] = Start(own + max(others), own + sum(others),
                                sum(stats["ipis"][1:]) / len(others))
    finally:
        guest.server.stop()
    return found
