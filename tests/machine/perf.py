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
