# SPDX-License-Identifier: GPL-2.0
"""Loads for pmu-load whose level 1 is known."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from machine.harness import Guest, Job, format_rates


def rates(shares: Sequence[float]) -> dict[int, float]:
    """For Sapphire Rapids, from the percentages of front end, speculation, back end, retiring."""
    fields = zip([0x8200, 0x8100, 0x8300, 0x8000], shares)
    return {0xc0: 1, 0x300: 1, 0x400: 6, **{code: 0.06 * share for code, share in fields}}


def load_in(guest: Guest, cgroup: str, shares: Sequence[float], cpu: int = 1,
            more: Mapping[Any, float] | None = None) -> Job:
    """Such a load, with more events if any are given, in a cgroup that is made if need be."""
    return rates_in(guest, cgroup, {**rates(shares), **(more or {})}, cpu)


def rates_in(guest: Guest, cgroup: str, given: Mapping[Any, float], cpu: int = 1) -> Job:
    file = guest.write(f"load{zlib.crc32(repr(given).encode())}", format_rates(given))
    job = guest.start(["sh", "-c", 'mkdir -p "$0" && echo $$ >"$0"/cgroup.procs && '
                       f"exec taskset -c {cpu} pmu-load --announce {file} 3600",
                       f"/sys/fs/cgroup/{cgroup}"])
    job.wait_for("counting")
    return job
