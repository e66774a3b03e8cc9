# SPDX-License-Identifier: GPL-2.0
"""Loads that move between calm and a lock storm, and their true values, worked out on paper."""

import bisect
import dataclasses
import itertools
import random
from collections.abc import Iterable
from typing import NamedTuple

from machine.harness import format_rates

Event = tuple[int, int]
Rates = dict[Event, float]

LEVEL_1 = ("tma_retiring", "tma_bad_speculation", "tma_frontend_bound", "tma_backend_bound")
CONTENTION = ("tma_contested_accesses", "tma_data_sharing", "tma_false_sharing",
              "tma_remote_cache", "tma_lock_latency", "tma_slow_pause")

CYCLES_PER_MS = 2_000_000
GHZ = 2.5  # reference cycles tick at 0.8 a cycle, and the machine's TSC at 2 GHz
CALM = 0.1  # of a storm's contention
BURSTS = 300  # before a load repeats


class Chip(NamedTuple):
    """Latencies are Intel's, less that of the cache level above."""

    model: str
    offcore: int  # the event code
    rfo_cycles: int  # the raw code of the cycles with a store's miss outstanding
    hitm_ns: float
    snoop_ns: float
    steal_ns: float
    remote_ns: float
    lock_percent: float  # of the rates below
    has_metrics: bool


CHIPS = {
    "clx": Chip("CLX", 0x01b7, 0x1000460, 44, 44, 47.5, 89.5,
                100 * (12 * 0.002 + 0.1 * (11 * 0.001 + 0.5)), False),
    "spr": Chip("SPR", 0x012a, 0x1000420, 76.6, 74.6, 81, 133, 20, True),
}


def storm_rates(chip: Chip) -> Rates:
    plain = {
        0x04d2: 0.0008, 0x01d2: 0.0001, 0x02d2: 0.0003,  # snoops: forwarded, missed, clean
        0x04d3: 0.0002, 0x08d3: 0.0001,  # lines from the other socket
        0x08d1: 0.01, 0x40d1: 0.01,  # for each L1 miss another load, which waits half as long
        0x21d0: 0.004, 0x82d0: 0.04, 0xe224: 0.002, 0xc224: 0.001,  # locks, stores and RFOs
        chip.rfo_cycles: 0.5,
        **({0x0242: 0.2, 0x40ec: 0.12} if chip.has_metrics else {0x40cc: 0.003}),
    }
    offcore = {
        0x10003c0001: 0.0003, 0x8003c0001: 0.0001,  # three in four forwarded lines were changed
        0x10003c0002: 0.001,  # stores that took a changed line; no prefetch or remote one did
        0x10003c0020: 0, 0x103b800002: 0, 0x103fc00002: 0, 0x103fc00020: 0,
    }
    return {**{(config, 0): rate for config, rate in plain.items()},
            **{(chip.offcore, value): rate for value, rate in offcore.items()}}


def storm_values(chip: Chip) -> dict[str, float]:
    cost = 100 * GHZ * 1.5
    return {
        "tma_contested_accesses": cost * (0.0006 * chip.hitm_ns + 0.0001 * chip.snoop_ns),
        "tma_data_sharing": cost * 0.0005 * chip.snoop_ns,
        "tma_false_sharing": 100 * GHZ * 0.001 * chip.steal_ns,
        "tma_remote_cache": cost * 0.0003 * chip.remote_ns,
        "tma_lock_latency": chip.lock_percent,
        "tma_slow_pause": 12,
    }


def slot_shares(storm: float) -> tuple[list[float], float]:
    """Percentages of the slots: PERF_METRICS' level 1, and dropped micro-operations."""
    def mixed(in_calm: float, in_storm: float) -> float:
        return in_calm + storm * (in_storm - in_calm)

    return ([mixed(48.7, 12.3), mixed(9.4, 3.1), mixed(21.1, 9.5), mixed(20.8, 75.1)],
            mixed(1.5, 0.3))


def phase_rates(chip: Chip, storm: float) -> Rates:
    """@storm is 0 in a calm and 1 in a storm. Rates and values are all linear in it."""
    rates = {event: rate * (CALM + storm * (1 - CALM)) for event, rate in storm_rates(chip).items()}
    if chip.has_metrics:
        fields, dropped = slot_shares(storm)
        for field, percent in enumerate([*fields, *(share / 2 for share in fields)]):
            rates[0x8000 + 0x100 * field, 0] = 0.06 * percent
        rates[0x10ad, 0] = 0.06 * dropped
    return rates


def true_values(chip: Chip, storm: float) -> dict[str, float]:
    values = {node: value * (CALM + storm * (1 - CALM))
              for node, value in storm_values(chip).items()}
    if chip.has_metrics:
        (retiring, bad, front, back), dropped = slot_shares(storm)
        values.update(zip(LEVEL_1, (retiring, bad + dropped, front - dropped, back)))
    return values


def background(events: Iterable[Event]) -> Rates:
    """So that the nodes that are not judged also have values to work out and print."""
    rates = {event: random.Random(str(event)).uniform(0.005, 0.05) for event in events
             if event[0] & 0xffff != 0x3c}
    return {**rates, (0x00c0, 0): 0.9, (0x0300, 0): 0.8, (0x0400, 0): 6}


@dataclasses.dataclass(frozen=True)
class Load:
    """Phases in milliseconds: storm, calm, storm and so on."""

    name: str
    phases: tuple[float, ...]

    def text(self, chip: Chip, others: Rates) -> str:
        storm = format_rates(phase_rates(chip, 1))
        lines = [format_rates({**others, **phase_rates(chip, 0)})]
        for number, length in enumerate(self.phases):
            lines.append(f"phase {length!r}\n{'' if number % 2 else storm}")
        return "".join(lines)

    def storm_share(self, first_cycle: float, last_cycle: float) -> float:
        """Between two moments of the load's own time."""
        starts = [0.0, *itertools.accumulate(self.phases)]

        def storm_until(ms: float) -> float:
            periods, within = divmod(ms, starts[-1])
            phase = bisect.bisect_right(starts, within) - 1
            return (periods * sum(self.phases[::2]) + sum(self.phases[:phase:2])
                    + (0 if phase % 2 else within - starts[phase]))

        first, last = first_cycle / CYCLES_PER_MS, last_cycle / CYCLES_PER_MS
        return (storm_until(last) - storm_until(first)) / (last - first)


STEADY = Load("steady", (1000,))


def bursts(ms: float) -> Load:
    """Storms of about that length, at random times, for a third of the time."""
    dice = random.Random(ms)
    pairs = [(dice.uniform(0.5, 1.5), 0.2 + dice.expovariate(1 / 1.8)) for _ in range(BURSTS)]
    return Load(f"bursts of {ms:g} ms",
                tuple(round(ms * length, 3) for pair in pairs for length in pair))


def periodic(name: str, period_ms: float) -> Load:
    return Load(name, (period_ms / 4, period_ms * 3 / 4))
