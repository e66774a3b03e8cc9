# SPDX-License-Identifier: GPL-2.0
"""Machines with memory controllers, and loads whose traffic is known."""

import contextlib
import json
from collections.abc import Iterator

import pytest

from machine.harness import Guest
from machine.spec import TSC_KHZ

TWO_SOCKETS = {"uncore": True, "smp": "4,sockets=2", "counted_time": True}
SKYLAKE = pytest.mark.machine(cpu="clx", **TWO_SOCKETS)
ZEN3 = pytest.mark.machine(cpu="zen3", **TWO_SOCKETS)
ZEN4 = pytest.mark.machine(cpu="zen4", kernel="6.12", **TWO_SOCKETS)

HZ = TSC_KHZ * 1000
GB = 1e9
READ, WRITE = 0x9000, 0x9100


def lines_per_cycle(gb_per_second: float) -> float:
    return gb_per_second * GB / 64 / HZ


def traffic(socket: int, read: float, write: float = 0) -> dict[tuple[int, int], float]:
    """For pmu-load, from GB/s."""
    return {(READ, socket): lines_per_cycle(read), (WRITE, socket): lines_per_cycle(write)}


@contextlib.contextmanager
def ceilings(guest: Guest, gb_per_second: float) -> Iterator[None]:
    """On the Skylake machine, as if roofline had measured that for each socket."""
    memory = 1024 * int(guest.check("grep MemTotal /proc/meminfo").split()[1])
    stepping = guest.check("grep -m 1 stepping /proc/cpuinfo").split()[-1]
    guest.check("mkdir -p /var/cache/tmactl")
    guest.write("/var/cache/tmactl/memory-ceilings.json", json.dumps({
        "cpu": f"GenuineIntel family 6 model 85 stepping {stepping}", "memory_bytes": memory,
        "sockets": [{"socket": n, "bytes_per_second": gb_per_second * GB} for n in (0, 1)]}))
    try:
        yield
    finally:
        guest.check("rm -r /var/cache/tmactl")
