"""A vendor's formulas in one shape, and their values for given counts."""
from __future__ import annotations

import functools
from dataclasses import dataclass, field
from types import CodeType
from typing import Callable, Mapping, NamedTuple


class Code(NamedTuple):
    """What the PMU is told to count."""
    config: int
    config1: int = 0
    kernel_only: bool = False


class Event(NamedTuple):
    code: Code
    config_alt: int = 0
    register: str = ""  # "offcore" or "frontend"
    counters: int | None = None  # None for an event that the tables give a fixed counter
    precise: bool = False


@dataclass(frozen=True)
class Host:
    smt: bool
    tsc_hz: float = 2.1e9
    seconds: float = 3.0


@dataclass
class Node:
    level: int
    parent: str | None
    formula: str  # in Python, giving percent
    events: dict[str, str]  # the formula's variables that are counts, and their events
    constants: dict[str, Callable[[Host], float]] = field(default_factory=dict)
    domain: str = "Slots"
    threshold: str | None = None  # in Python, over the nodes' names
    locate: list[str] = field(default_factory=list)


@functools.cache
def compiled(formula: str) -> CodeType:
    code: CodeType = compile(formula.strip(), "<formula>", "eval")
    return code


def calculate(formula: str, variables: Mapping[str, object]) -> float:
    functions = {"__builtins__": {}, "min": min, "max": max, "d_ratio": lambda a, b: a / b}
    return float(eval(compiled(formula), functions, variables))


@dataclass
class Reference:
    """One CPU. Nodes go by the tool's names, events by the vendor's."""
    nodes: dict[str, Node]
    event: Callable[[str, bool], Event]  # by name, with SMT on or off
    info: dict[str, Node] = field(default_factory=dict)
    # The events of our metrics that the vendor has no formula for.
    others: list[str] = field(default_factory=list)
    roofline: dict[str, Node] = field(default_factory=dict)  # in 10^9 a second
    bottlenecks: dict[str, Node] = field(default_factory=dict)

    def events(self, smt: bool) -> dict[str, Event]:
        nodes = [*self.nodes.values(), *self.info.values()]
        names = {name for node in nodes for name in node.events.values()}
        return {name: self.event(name, smt) for name in sorted(names)}

    def value(self, node: Node, counts: Mapping[Code, float], host: Host) -> float:
        variables = {alias: counts[self.event(name, host.smt).code]
                     for alias, name in node.events.items()}
        variables.update((alias, get(host)) for alias, get in node.constants.items())
        return calculate(node.formula, variables)

    def values(self, counts: Mapping[Code, float], host: Host) -> dict[str, float]:
        return {name: self.value(node, counts, host)
                for name, node in {**self.nodes, **self.info}.items()}

    def over_threshold(self, values: Mapping[str, float]) -> dict[str, bool]:
        return {name: bool(calculate(node.threshold, values))
                for name, node in self.nodes.items() if node.threshold}
