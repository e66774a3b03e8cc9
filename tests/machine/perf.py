# SPDX-License-Identifier: GPL-2.0
"""The real perf, as the machine's own tests use it."""

from collections.abc import Sequence

from .harness import Guest


def count(guest: Guest, events: Sequence[str], target: str, command: str = "sleep 0.2",
          modifier: str = "") -> list[int]:
    """The counts of one group of events, in order, while a shell command runs."""
    group = "{" + ",".join(events) + "}" + (f":{modifier}" if modifier else "")
    result = guest.run(["perf", "stat", "-x", ";", *target.split(), "-e", group,
                        "--", "sh", "-c", command])
    assert result.status == 0, result.stderr
    return [int(line.split(";")[0]) for line in result.stderr.splitlines() if line[:1] != ";"]


def per_cycle(guest: Guest, events: Sequence[str], target: str, command: str = "sleep 0.2",
              modifier: str = "") -> list[float]:
    cycles, *counts = count(guest, ["cycles", *events], target, command, modifier)
    return [number / cycles for number in counts]


def per_socket(guest: Guest, events: Sequence[str], seconds: float = 0.3) -> list[float]:
    """The sum of some uncore events on each socket, for each second, scaled as perf scales it."""
    result = guest.run(["perf", "stat", "-x", ";", "-a", "--per-socket", "-e", ",".join(events),
                        "-I", str(round(seconds * 1000)), "--interval-count", "3"])
    assert result.status == 0, result.stderr
    rows = [line.split(";") for line in result.stderr.splitlines()]
    # The first interval includes the time in which perf enables one event after another.
    first, last = float(rows[0][0]), float(rows[-1][0])
    rates = [0.0] * guest.spec.topology()[0]
    for time, socket, _, number, *_ in rows:
        if float(time) > first and number[0] != "<":
            rates[int(socket[1:])] += float(number) / (last - first)
    return rates
