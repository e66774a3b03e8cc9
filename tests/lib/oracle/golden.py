# SPDX-License-Identifier: GPL-2.0
"""The committed expectations for each model, and the fixed inputs that they answer.

generate.py writes the files from the vendors' tables. Each is JSON, in these sections:

    tree          node: [level, parent, unit, own threshold, names of the events that locate it]
    events        name: "CONFIG CONFIG1 MODE ALTERNATIVE REGISTER COUNTERS PRECISE", for the events
                  of the vendor's formulas
    other events  the same, for those that only locate a node or serve a metric of our own
    values        node: [value in the first sample, fold() of all samples, bits() of its threshold]
    roofline      metric: [the same two values]
    steady        node: its value under loads.plausible_rates(), for the emulated CPUs
    bottleneck events   as events, for those that only the bottlenecks view needs
    bottlenecks   name: [bits() of the samples in which Intel's formula does not divide by zero, the
                  two values over those, threshold, value under bottleneck_rates()]

A section "NAME without SMT" holds the entries that differ then.
"""
from __future__ import annotations

import functools
import json
import math
import random
from pathlib import Path
from typing import Any, Iterable

from oracle import loads
from oracle.reference import Code, Event

FOLDER = Path(__file__).with_name("expected")
INTEL_CPUS = "intel-cpus"
SAMPLES = 60
CYCLES = Code(0x3c)


def models() -> list[str]:
    return sorted({file.stem for file in FOLDER.glob("*.json")} - {INTEL_CPUS})


@functools.cache
def count(code: Code, sample: int) -> float:
    """Far from any real load, so that branches, floors and thresholds are met on both sides."""
    decades = [0.3, 1, 2, 4][sample % 4]
    chance = random.Random(f"{sample} {code.config} {code.config1} {code.kernel_only}").random()
    return 1e12 if code == CYCLES else 1e12 * math.pow(10, -decades * chance)


def fold(values: Iterable[float]) -> float:
    """One number that an error in any sample moves: asinh keeps large values from hiding small."""
    return math.fsum(map(math.asinh, values))


def bits(flags: Iterable[bool]) -> str:
    return f"{sum(flag << n for n, flag in enumerate(flags)):x}"


def format_event(event: Event) -> str:
    return " ".join([f"{event.code.config:#x} {event.code.config1:#x}",
                     "kernel" if event.code.kernel_only else "all", f"{event.config_alt:#x}",
                     event.register or "-", "-" if event.counters is None else hex(event.counters),
                     "precise" if event.precise else "-"])


def parse_event(text: str) -> Event:
    config, config1, mode, alternative, register, counters, precise = text.split()
    return Event(Code(int(config, 16), int(config1, 16), mode == "kernel"), int(alternative, 16),
                 register.strip("-"), None if counters == "-" else int(counters, 16),
                 precise == "precise")


@functools.cache
def read(name: str) -> Any:
    return json.loads((FOLDER / f"{name}.json").read_text())


def section(model: str, title: str, smt: bool = True) -> dict[str, Any]:
    file = read(model)
    return {**file.get(title, {}), **({} if smt else file.get(f"{title} without SMT", {}))}


def events(model: str, smt: bool, title: str = "events") -> dict[str, Event]:
    return {name: parse_event(text) for name, text in section(model, title, smt).items()}


def bottleneck_events(model: str, smt: bool) -> dict[str, Event]:
    """All that are counted with the bottlenecks view."""
    return events(model, smt) | events(model, smt, "bottleneck events")


def bottleneck_rates(model: str, smt: bool) -> dict[Code, float]:
    return loads.plausible_rates(bottleneck_events(model, smt), loads.WIDTHS[model])


def steady_bottlenecks(model: str, smt: bool) -> dict[str, float]:
    return {name: entry[4] for name, entry in section(model, "bottlenecks", smt).items()}
