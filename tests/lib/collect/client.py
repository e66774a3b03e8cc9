# SPDX-License-Identifier: GPL-2.0
"""A steady load whose rates are known, and the raw counts that the collectors get from it."""

import functools
import json
from collections.abc import Callable
from typing import Any

from machine.harness import Guest

Code = tuple[int, int]
Json = Any

PATIENCE = 1.2e11  # cycles: a minute
SNOOPED_LOADS = (0x04d2, 0)
# Encodings from the vendors' event lists: restricted, unrestricted, offcore, fixed and metric ones.
RATES: dict[str, dict[Code, float]] = {
    "spr": {(0xc0, 0): 1.5, (0x300, 0): 0.8, SNOOPED_LOADS: 0.02, (0x10ad, 0): 0.07,
            (0x012a, 0x10003c0002): 0.003, (0x40ad, 7): 0.011, (0x400, 0): 6,
            (0x8000, 0): 1.2, (0x8100, 0): 0.4, (0x8200, 0): 2.0, (0x8300, 0): 2.4},
    "clx": {(0xc0, 0): 1.5, (0x300, 0): 0.8, SNOOPED_LOADS: 0.02,
            (0x01b7, 0x10003c0002): 0.003, (0x019c, 0): 0.9, (0x010e, 0): 1.7},
    "zen4": {(0xc0, 0): 1.5, (0xc1, 0): 1.8, (0x1000001a0, 0): 0.9, (0x100001ea0, 0): 2.4},
}


def rates_of(source: Json) -> dict[Code, float]:
    """Each event's count for each cycle in which it was counted."""
    sums: dict[Code, list[float]] = {}
    for tally in source["tallies"]:
        for name, count in tally["sums"].items():
            config, config1, *kernel_only = name.split()
            if not kernel_only:
                pair = sums.setdefault((int(config, 16), int(config1, 16)), [0, 0])
                pair[0] += count
                pair[1] += tally["weight"]
    return {code: count / cycles for code, (count, cycles) in sums.items() if cycles > 2e7}


class Driver:
    """tests/lib/collect/driver.c, running in the guest."""

    def __init__(self, guest: Guest, prefix: str = "") -> None:
        # A copy, since other users may not be able to reach the checkout.
        guest.check("test -e /run/test/driver || cp build/collect-driver /run/test/driver")
        self._guest = guest
        self.job = guest.start(f"cd /run/test; exec taskset -c 0 {prefix} ./driver")

    def ask(self, line: str) -> Json:
        self.job.send(line + "\n")
        return json.loads(self.job.read_line())

    def call(self, line: str) -> Json:
        """The counts of the only core type, if the call gives any."""
        reply = self.ask(line)
        assert isinstance(reply, list), reply
        return reply[0] if reply else None

    def until(self, line: str, condition: Callable[[Json], object]) -> Json:
        return self._guest.eventually(functools.partial(self.call, line), condition, pause=0.2)

    def rates(self, line: str, cpu: int, wanted: dict[Code, float]) -> dict[Code, float]:
        """Of the CPU, or for -1 the process. Other programs that ran there count cycles too, so
        this waits until the load has outweighed them, or has clearly had the time to."""
        def found(counts: Json) -> dict[Code, float]:
            rates = {code: rate for source in counts["sources"] if source["cpu"] == cpu
                     for code, rate in rates_of(source).items()}
            return {code: rates[code] for code in wanted.keys() & rates.keys()}

        def settled(counts: Json) -> bool:
            rates = found(counts)
            return all(abs(rates.get(code, 0) / rate - 1) < 0.02 for code, rate in wanted.items()
                       ) or any(source["weight"] > PATIENCE for source in counts["sources"])

        return found(self.until(line, settled))


def pin(guest: Guest, cpu: int, events: list[str]) -> Any:
    """Starts a perf stat that pins the events, and returns its job once they count."""
    job = guest.start(["perf", "stat", "-x,", "-C", str(cpu), *(f"-e{event}" for event in events),
                       "--", "sh", "-c", "echo pinned; read line; true"])
    job.wait_for("pinned")
    return job
