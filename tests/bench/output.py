# SPDX-License-Identifier: GPL-2.0
"""Reads what the two tools print."""

import csv
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .loads import Event


class Window(NamedTuple):
    """The values, and their intervals' half-widths, by CPU and node."""

    end: float  # in seconds since the tool began
    values: dict[tuple[int, str], tuple[float, float | None]]


def json_documents(text: str) -> Iterator[Any]:
    decoder, at = json.JSONDecoder(), 0
    while text[at:at + 1]:
        document, end = decoder.raw_decode(text, at)
        at = end + 1
        yield document


def tmactl_values(report: Any) -> dict[tuple[int, str], tuple[float, float | None]]:
    return {(int(row["scope"].removeprefix("cpu")), node): (metric["value"], metric["error"])
            for row in report["rows"] if row["scope"].startswith("cpu")
            for node, metric in row["metrics"].items() if metric["value"] is not None}


def nodes_to_level(report: str, level: int) -> list[str]:
    """From `tmactl report --all --format csv`."""
    return [row["node"] for row in csv.DictReader(report.splitlines())
            if 1 <= int(row["level"]) <= level]


def perf_windows(text: str) -> list[Window]:
    """From `perf stat -A -I -x ';'`, where a line ends with a metric's value and name.

    Less the last window, which the end of the run cuts short.
    """
    windows: dict[float, Window] = {}
    for fields in (line.split(";") for line in text.splitlines() if ";CPU" in line):
        window = windows.setdefault(float(fields[0]), Window(float(fields[0]), {}))
        node = fields[-1].strip("% ")
        if node.startswith("tma_") and re.fullmatch(r"-?[\d.]+", fields[-2]):
            window.values[int(fields[1].removeprefix("CPU")), node] = float(fields[-2]), None
    return list(windows.values())[:-1]


def perf_groups(log: str) -> int:
    """How many groups of the core PMU `perf stat -vv` left open on one CPU."""
    leaders: dict[str, bool] = {}
    for attempt in log.split("perf_event_attr:")[1:]:
        if opened := re.search(r"group_fd (-?\d+) +flags \w+ = (\d+)", attempt):
            kind = re.search(r"^ +type +(\d+)", attempt, re.MULTILINE)
            leaders[opened[2]] = opened[1] == "-1" and (not kind or kind[1] == "4")
    return sum(leaders.values())


def raw_events(perf_command: str) -> list[Event]:
    """From `tmactl explain --perf-command`."""
    return [(int(config, 16), int(config1 or "0", 16)) for config, config1
            in re.findall(r"config=(\w+)(?:,config1=(\w+))?", perf_command)]
