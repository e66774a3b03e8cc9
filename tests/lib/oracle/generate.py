# SPDX-License-Identifier: GPL-2.0
"""Writes the files that golden.py reads, from the vendors' tables alone. `make golden` runs it."""
from __future__ import annotations

import contextlib
import json
import re
import sys
from typing import Any

from machine.spec import TSC_KHZ
from oracle import golden, intel, linux, loads, on_paper
from oracle.reference import Event, Host, Node, Reference

Sections = dict[str, dict[str, Any]]

UNITS = {"Slots": "slots", "Stalls": "stalls", "Clocks": "cycles", "Uops": "uops",
         "Slots_Estimated": "slots_estimate",
         **dict.fromkeys(["Core_Clocks", "Core_Execution", "Core_Utilization"], "core_cycles"),
         **dict.fromkeys(["Clocks_Estimated", "Clocks_Calculated", "Clocks_Retired"],
                         "cycles_estimate")}


def own_threshold(name: str, node: Node) -> float | None:
    """The term of the vendor's condition that is about the node itself, in percent."""
    if not node.threshold:
        return None
    [(scale, limit)] = re.findall(name + r"( / 100)? *> *([\d.]+)", node.threshold)[:1]
    return round(float(limit) * (100 if scale else 1), 6)


def summary(values: list[float]) -> list[float]:
    return [float(f"{values[0]:.8g}"), round(golden.fold(values), 7)]


def sampled(reference: Reference, host: Host) -> Sections:
    codes = {event.code for event in reference.events(host.smt).values()} | {
        reference.event(name, host.smt).code
        for node in reference.roofline.values() for name in node.events.values()}
    samples = [{code: golden.count(code, n) for code in codes} for n in range(golden.SAMPLES)]
    values = [reference.values(counts, host) for counts in samples]
    over = [reference.over_threshold(sample) for sample in values]
    per_cycle = 1e9 * host.seconds / golden.count(golden.CYCLES, 0)
    return {
        "values": {name: [*summary([sample[name] for sample in values]),
                          golden.bits(flags[name] for flags in over) if name in over[0] else None]
                   for name in values[0]},
        "roofline": {name: summary([per_cycle * reference.value(node, counts, host)
                                    for counts in samples])
                     for name, node in reference.roofline.items()},
    }


def steady(model: str, reference: Reference, smt: bool) -> dict[str, float]:
    if model.lower() not in on_paper.CHIPS:
        return {}
    rates = loads.plausible_rates(reference.events(smt), on_paper.CHIPS[model.lower()].width)
    values = reference.values({code: 1e12 * rate for code, rate in rates.items()},
                              Host(smt, tsc_hz=1000 * TSC_KHZ))
    return {name: round(value, 4) for name, value in values.items()}


def bottlenecks(model: str, reference: Reference, smt: bool) -> Sections:
    nodes, known = reference.bottlenecks, reference.events(smt)
    more = {name: reference.event(name, smt) for node in nodes.values()
            for name in node.events.values() if name not in known}
    events: dict[str, Event] = {**known, **dict(sorted(more.items()))}
    samples = [{event.code: golden.count(event.code, n) for event in events.values()}
               for n in range(golden.SAMPLES)]

    def entry(name: str, node: Node) -> list[Any]:
        values = {}
        for n, counts in enumerate(samples):
            with contextlib.suppress(ZeroDivisionError):
                values[n] = reference.value(node, counts, Host(smt))
        rates = loads.plausible_rates(events, loads.WIDTHS[model])
        under_load = reference.value(node, {code: 1e12 * rate for code, rate in rates.items()},
                                     Host(smt, tsc_hz=1000 * TSC_KHZ))
        return [golden.bits(n in values for n in range(golden.SAMPLES)),
                *summary(list(values.values())), own_threshold(name, node), round(under_load, 4)]

    return {
        "bottleneck events": {name: golden.format_event(more[name]) for name in sorted(more)},
        "bottlenecks": {name: entry(name, node) for name, node in nodes.items()},
    }


def sections(model: str, reference: Reference, smt: bool) -> Sections:
    events = reference.events(smt)
    others = {*reference.others, *(e for node in reference.nodes.values() for e in node.locate)}
    return {
        "tree": {name: [node.level, node.parent, UNITS[node.domain], own_threshold(name, node),
                        node.locate] for name, node in reference.nodes.items()},
        "events": {name: golden.format_event(event) for name, event in events.items()},
        "other events": {name: golden.format_event(reference.event(name, smt))
                         for name in sorted(others - events.keys())},
        **sampled(reference, Host(smt)),
        "steady": steady(model, reference, smt),
        **bottlenecks(model, reference, smt),
    }


def as_text(file: Sections) -> str:
    """An entry a line, so that a diff names what changed."""
    def lines(entries: dict[str, Any]) -> str:
        return ",\n".join(f" {json.dumps(name)}: {json.dumps(entry)}"
                          for name, entry in entries.items())

    return "{\n" + ",\n".join(f'"{title}": {{\n{lines(entries)}\n}}'
                              for title, entries in file.items() if entries) + "\n}\n"


def text(name: str) -> str:
    if name == golden.INTEL_CPUS:
        return as_text({"cpus": intel.models_by_cpu()})
    reference = intel.reference(name) if name in intel.FILES else linux.reference(name)
    file = sections(name, reference, smt=True)
    for title, entries in sections(name, reference, smt=False).items():
        file[f"{title} without SMT"] = {key: entry for key, entry in entries.items()
                                        if entry != file[title][key]}
    return as_text(file)


def main(names: list[str]) -> None:
    from_intel = [*intel.FILES, golden.INTEL_CPUS]
    known = [*from_intel, *linux.FILES]
    names = names or known
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"no tables for {unknown[0]}: name them in FILES of intel.py or linux.py")
    if set(names) & set(from_intel):
        if not intel.TABLES.is_dir():
            sys.exit(f"{intel.ABSENT}: docs/internals/models.md says where to get them")
        names = [*names, golden.INTEL_CPUS]
    for name in dict.fromkeys(names):
        (golden.FOLDER / f"{name}.json").write_text(text(name))


if __name__ == "__main__":
    main(sys.argv[1:])
