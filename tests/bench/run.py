# SPDX-License-Identifier: GPL-2.0
"""What one measured run leaves: costs for each CPU, and each reported value beside its truth."""

import dataclasses
import math
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

ACCESSES = ("pmu_reads", "pmu_writes")
INSTRUCTIONS = ("kernel_instructions", "user_instructions")


class Reading(NamedTuple):
    """One node on one CPU over one window, in percent."""

    load: str
    window: int
    node: str
    truth: float
    value: float | None
    error: float | None = None  # the half-width of its interval


@dataclasses.dataclass
class Run:
    seconds: float
    stats: dict[str, list[int]]
    memory: int  # bytes in use by the kernel and by processes, at the end
    descriptors: int = 0  # that the measuring process kept open
    readings: list[Reading] = dataclasses.field(default_factory=list)
    scales: dict[str, float] = dataclasses.field(default_factory=dict)  # applied to the values

    def rate(self, fields: Collection[str], cpus: Collection[int]) -> float:
        """For one CPU and second."""
        total = sum(self.stats[field][cpu] for field in fields for cpu in cpus)
        return total / len(cpus) / self.seconds

    def select(self, nodes: Collection[str],
               load: Callable[[str], bool] = lambda name: True) -> list[Reading]:
        return [reading for reading in self.readings
                if reading.node in nodes and load(reading.load)]


def misses(readings: Iterable[Reading]) -> list[float]:
    return [abs(r.value - r.truth) for r in readings if r.value is not None]


def rms_error(readings: Iterable[Reading]) -> float:
    """In points, over the readings that have a value; NaN if none has."""
    errors = misses(readings)
    return math.sqrt(sum(error ** 2 for error in errors) / len(errors)) if errors else math.nan


def valued_share(readings: Collection[Reading]) -> float:
    return len(misses(readings)) / len(readings)
