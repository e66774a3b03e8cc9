"""A load with round rates, and its values worked out on paper, so that it needs no tables."""
from __future__ import annotations

from typing import NamedTuple

Rates = dict[tuple[int, int], float]

GHZ = 2.5  # reference cycles tick at 0.8 a cycle, and the machine's TSC at 2 GHz


class Chip(NamedTuple):
    width: int
    offcore: int  # the event code
    hitm_ns: float  # a load of another core's changed line, less an L2 hit
    steal_ns: float  # a store to such a line


CHIPS = {
    "skx": Chip(4, 0x01b7, 44, 47.5),
    "clx": Chip(4, 0x01b7, 44, 47.5),
    "icx": Chip(5, 0x01b7, 44, 48),
    "spr": Chip(6, 0x012a, 76.6, 81),
    "emr": Chip(6, 0x012a, 76.6, 81),
    "gnr": Chip(6, 0x012a, 76.6, 81),
}


def level_1(*percents: float) -> dict[str, float]:
    names = ["tma_retiring", "tma_bad_speculation", "tma_frontend_bound", "tma_backend_bound"]
    return dict(zip(names, percents))


def skylake(smt: bool) -> tuple[Rates, dict[str, float]]:
    """With SMT, both threads run the load, and each has two of the core's four slots."""
    slots = 2 if smt else 4
    rates = {
        0x02c2: 0.25 * slots,  # retired
        0x010e: 0.31 * slots,  # issued
        0x019c: 0.15 * slots,  # not delivered
        0x20010d if smt else 0x010d: 0.04,  # the core's cycles of recovery: 4% of its slots
    }
    return {(config, 0): rate for config, rate in rates.items()}, level_1(25, 10, 15, 50)


def perf_metrics(width: int) -> tuple[Rates, dict[str, float]]:
    """Fifteenths of the slots are whole steps of PERF_METRICS."""
    rates = {0x8000 + 0x100 * field: width * fifteenths / 15
             for field, fifteenths in enumerate([3, 1, 4, 7])}
    rates[0x0400] = width
    # Dropped micro-operations move 2% of the slots from the front end to bad speculation.
    rates[0x100d if width == 5 else 0x10ad] = 0.02 * width
    # On Ice Lake each clear moves five slots from there to the back end: 1% of them.
    moved = 1 if width == 5 else 0
    if moved:
        rates[0x0104010d] = 0.01
    return ({(config, 0): rate for config, rate in rates.items()},
            level_1(20, 100 / 15 + 2 - moved, 400 / 15 - 2, 700 / 15 + moved))


def load(cpu: str, smt: bool) -> tuple[Rates, dict[str, float]]:
    chip = CHIPS[cpu]
    rates, values = skylake(smt) if chip.width == 4 else perf_metrics(chip.width)
    rates.update({
        (0x00c0, 0): 0.9,
        (0x0300, 0): 0.8,
        (0x04d2, 0): 0.001,  # loads that another core answered,
        (chip.offcore, 0x10003c0001): 0.0003,  # three in four with a changed line,
        (chip.offcore, 0x8003c0001): 0.0001,
        (0x08d1, 0): 0.01,  # and for each L1 miss another load, that waits half as long
        (0x40d1, 0): 0.01,
        (chip.offcore, 0x10003c0002): 0.001,  # stores that took a changed line
    })
    values["tma_contested_accesses"] = 100 * 0.001 * 0.75 * 1.5 * chip.hitm_ns * GHZ
    values["tma_false_sharing"] = 100 * 0.001 * chip.steal_ns * GHZ
    values.update(ipc=0.9, frequency=GHZ)
    return rates, values
