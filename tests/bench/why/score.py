# SPDX-License-Identifier: GPL-2.0
"""Holds a verdict against a load's truth."""

import dataclasses
import fnmatch
import re
from collections.abc import Mapping
from typing import Any

from .loads import Truth

ACCUSATIONS = ("contention", "lock", "blocked")


@dataclasses.dataclass(frozen=True)
class Verdict:
    """All that scoring reads. A member that is null is ''."""

    kind: str
    node: str
    line: str
    sharing: str
    summary: str

    @classmethod
    def of(cls, why: Mapping[str, Any]) -> "Verdict":
        return cls(*(why["verdict"].get(field.name) or "" for field in dataclasses.fields(cls)))


def names(text: str, identifier: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(identifier)}(?!\w)", text))


def fault(truth: Truth | None, verdict: Verdict) -> str:
    """The first thing that is wrong, or ''."""
    if not truth:
        return f"called {verdict.kind}" if verdict.kind in ACCUSATIONS else ""
    if verdict.kind != truth.kind:
        return f"{verdict.kind}, not {truth.kind}"
    if truth.nodes and not any(fnmatch.fnmatchcase(verdict.node, f"tma_{node}")
                               for node in truth.nodes):
        return f"node {verdict.node or 'missing'}, not {' or '.join(truth.nodes)}"
    if truth.kind == "contention" and not verdict.line:
        return "no line"
    if truth.symbol and not names(verdict.line, truth.symbol):
        return f"line {verdict.line}, not {truth.symbol}"
    if truth.sharing and verdict.sharing not in truth.sharing:
        return f"sharing {verdict.sharing or 'missing'}, not {truth.sharing[0]}"
    wanted = (truth.symbol,) if truth.symbol else truth.functions
    if wanted and not any(names(verdict.summary, name) for name in wanted):
        return f"the summary lacks {' or '.join(wanted)}"
    if lacking := [word for word in truth.words if not names(verdict.summary, word)]:
        return f"the summary lacks {lacking[0]}"
    return ""
