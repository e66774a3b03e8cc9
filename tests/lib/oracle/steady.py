"""Measures a steady load on one core of the emulated machine."""
from __future__ import annotations

import contextlib
import time
from typing import Any, Iterator, Mapping

import pytest

from machine.harness import Guest, Rates

POINTS = 0.5
# The info metrics that are not percentages, and the share by which they may be off.
RATIOS = dict.fromkeys(["ipc", "frequency", "itlb_mpki", "dtlb_mpki"], 0.03)
PATIENCE = 200  # seconds
WINDOWS = (0.5, 1, 2, 4, 8, 16, 32)  # seconds
WORKQUEUES = "/sys/devices/virtual/workqueue/cpumask"

# Two cores, the second for the load. Taking the second threads offline turns SMT off, but Skylake
# gets its eight counters only if it boots without them.
TWO_CORES = "4,threads=2"
WITH_SMT = [
    pytest.mark.machine(cpu=["skx", "clx", "icx", "spr", "emr"], kernel=["6.1", "6.12"],
                        smp=TWO_CORES),
    pytest.mark.machine(cpu="gnr", kernel="6.12", smp=TWO_CORES),
]
WITHOUT_SMT = [
    pytest.mark.machine(cpu=["clx", "spr"], kernel="6.1"),
    pytest.mark.machine(cpu="skx", kernel="6.12"),
]


@contextlib.contextmanager
def load(guest: Guest, rates: Rates, smt: bool) -> Iterator[str]:
    """Gives the last core to the load, and yields its CPUs. All else runs on CPU 0 meanwhile."""
    threads = guest.spec.topology()[2]
    cpus = list(guest.cpus[-threads:] if smt else guest.cpus[-threads::2])
    if threads == 2 and not smt:
        for cpu in guest.cpus[1::2]:
            guest.check(f"echo 0 >/sys/devices/system/cpu/cpu{cpu}/online")
    guest.check(f"taskset -pc 0 $PPID && echo 1 >{WORKQUEUES}")
    try:
        guest.load(rates, cpus)
        yield ",".join(map(str, cpus))
    finally:
        guest.check(f"taskset -pc 0-{guest.cpus[-1]} $PPID && "
                    f"echo {2 ** len(guest.cpus) - 1:x} >{WORKQUEUES}")


def options(guest: Guest, cpus: str) -> str:
    """Counts user mode only, but not on Skylake with SMT: there it is both threads' user mode."""
    core_slots = guest.spec.cpu in ("skx", "clx") and "," in cpus
    return f"--cpus {cpus}" if core_slots else f"--cpus {cpus} --user"


def differences(got: Mapping[str, Any], expected: Mapping[str, float]) -> dict[str, object]:
    def close(name: str, value: float) -> bool:
        limit = RATIOS[name] * value if name in RATIOS else POINTS
        return got.get(name) is not None and abs(got[name] - value) <= limit

    return {name: {"got": got.get(name), "expected": value} for name, value in expected.items()
            if not close(name, value)}


def report(guest: Guest, after: float) -> dict[str, Any]:
    row = guest.json(f"sleep {after}; tmactl report --all --format json")["rows"][0]
    return {name: entry["value"] for name, entry in {**row["metrics"], **row["info"]}.items()}


def measure(guest: Guest, arguments: str, expected: Mapping[str, float]) -> dict[str, Any]:
    """
    Collects until every set has had its turn, checks the values, and returns them.

    When a busy host stops the CPU inside a kernel thread, that thread gets many cycles and the load
    is not steady. --user shuts this out; without it, a longer try does. A wrong encoding, formula
    or scale fails every try.
    """
    for seconds in WINDOWS:
        guest.check(f"tmactl start {arguments}")
        deadline = time.monotonic() + PATIENCE
        values = report(guest, seconds)
        while any(values.get(name) is None for name in expected):
            assert time.monotonic() < deadline, differences(values, expected)
            values = report(guest, WINDOWS[0])
        guest.check("tmactl stop")
        if not differences(values, expected):
            return values
        print("disturbed:", differences(values, expected))
    raise AssertionError(differences(values, expected))
