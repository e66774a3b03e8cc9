# SPDX-License-Identifier: GPL-2.0
"""A plan that uses every kind of counter of the stressed CPU, and a load whose rates it counts."""
import dataclasses
from collections.abc import Sequence
from typing import Any

from stress.scale import CPU

from .wire import METRICS, Event, Plan, Sums

LOW, ANY = 0x0f, 0xff
OFFCORE, SECOND_OFFCORE = {"spr": (0x012a, 0x012b), "icx": (0x01b7, 0x01bb)}[CPU]
CYCLES, INSTRUCTIONS, SLOTS = Event(0x3c), Event(0xc0), Event(0x400, flags=METRICS)
UNUSED = Event()
L1_HIT, L2_HIT = Event(0x01d1, 0, LOW), Event(0x02d1, 0, LOW)
BRANCHES, MISSES = Event(0x00c4, 0, ANY), Event(0x00c5, 0, ANY)
HITM, RFO = Event(OFFCORE, 0x10003c0001, LOW), Event(OFFCORE, 0x10003c0002, LOW)
DSB_MISS, ITLB_MISS = Event(0x01c6, 0x11, ANY), Event(0x01c6, 0x14, ANY)
LANES = (HITM, L1_HIT, DSB_MISS, BRANCHES)
SETS = ((HITM, L1_HIT, DSB_MISS, BRANCHES), (L2_HIT, RFO, MISSES, ITLB_MISS),
        (UNUSED, MISSES, UNUSED, UNUSED))
# With the watchdog's fixed counter, every counter of the CPU and an offcore register.
EVERYTHING = (INSTRUCTIONS, SLOTS, HITM, L1_HIT, L1_HIT, L1_HIT, DSB_MISS, *[BRANCHES] * 3)
ALL_GRANTED = (1 << len(EVERYTHING)) - 1

FIELDS = (1.2, 0.4, 2.0, 2.4, *{"spr": (0.2, 0.3, 1.6, 1.8), "icx": (0, 0, 0, 0)}[CPU])
RATES = {
    (0xc0, 0): 1.5, (0x300, 0): 1.0, (0x400, 0): 6.0,
    **{(0x8000 + 0x100 * field, 0): rate for field, rate in enumerate(FIELDS)},
    **{(event.config, event.config1): rate for event, rate in {
        L1_HIT: 0.4, L2_HIT: 0.05, BRANCHES: 0.25, MISSES: 0.01, HITM: 0.002, RFO: 0.02,
        DSB_MISS: 0.1, ITLB_MISS: 0.004}.items()},
}


def plan(cpus: Sequence[int], **changes: Any) -> Plan:
    whole = Plan(cpus, (CYCLES, INSTRUCTIONS, SLOTS), LANES, SETS, (), 8000, (BRANCHES,))
    return dataclasses.replace(whole, **changes)


def wrong_rates(sums: Sums, sets: Sequence[Sequence[Event]] = SETS) -> list[str]:
    """What in the sums is not as the load has it.

    Other tasks get some of the CPU's cycles, and many if the host stalls it just then. That lowers
    all that was counted together by one factor, and raises nothing.
    """
    groups = [([INSTRUCTIONS, SLOTS], sums.always),
              *(([event for event in sets[index] if event != UNUSED], got.columns)
                for index, got in sums.sets.items())]
    wrong = []
    for events, (cycles, *counts) in groups:
        factors = [count / cycles / RATES[event.config, event.config1]
                   for event, count in zip(events, counts, strict=True)]
        if not 0.55 < min(factors) <= max(factors) < min(1.01, 1.05 * min(factors)):
            wrong.append(f"{events} counted {factors} times their rates")
    return wrong
