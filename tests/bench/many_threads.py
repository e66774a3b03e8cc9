# SPDX-License-Identifier: GPL-2.0
"""What `why -p` takes on a process of many threads: time, descriptors, and time after a signal."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from waiting import WAITING

from machine.harness import SCRATCH, Guest
from machine.image import ROOT

from .lab import TIMEOUT

THREADS = 1000
GOAL_SECONDS = 1.3
WHY = f"{SCRATCH}/tmactl why --for 1s --format json -p"
ROOM = "prlimit --nofile=1000000"
NOBODY = f"{ROOM} setpriv --reuid 65534 --regid 65534 --clear-groups"
# Of an ordinary user's run, the moments of a signal: in opening, counting and closing.
MOMENTS = (0.2, 0.55, 0.85)

# What, tmactl's figure, perf's, the goal, and whether that is met.
Finding = tuple[str, str, str, str, bool | None]


def watch(guest: Guest, command: str, delay: float = 0) -> Any:
    run = guest.json(f"/usr/bin/python3 -IS {ROOT}/tests/bench/watch_tool.py {delay} {command}",
                     timeout=TIMEOUT, cwd=SCRATCH)
    if run["status"] or not run["signalled"]:
        raise RuntimeError(f"'{command}' failed, or ended before its signal: {run}")
    guest.wait_until("! pidof tmactl", TIMEOUT)
    return run


def prepare(guest: Guest) -> int:
    """One thread computes, and the others wait for work. The tools' files are read beforehand."""
    guest.reset()
    guest.check(f"cp $(which tmactl) {WAITING} {SCRATCH};"
                " echo 2 >/proc/sys/kernel/perf_event_paranoid; perf stat true;"
                f" {SCRATCH}/tmactl why --for 1s -- sleep 2", timeout=TIMEOUT)
    job = guest.start(f"exec {NOBODY} {SCRATCH}/waiting few-busy {THREADS - 2}")
    job.wait_for("running\n", TIMEOUT)
    return job.pid


def measure(guest: Guest, nodes: Sequence[str]) -> Iterator[Finding]:
    """perf counts the `nodes` of why's first round, and does none of its other steps."""
    pid = prepare(guest)
    why = f"{WHY} {pid}"
    runs = {"root": watch(guest, why)}
    after_signal = {"root": max(watch(guest, why, runs["root"]["seconds"] * moment)["seconds"]
                                for moment in MOMENTS[:2])}
    guest.check("rmmod tma")
    runs["root without the module"] = watch(guest, why)
    runs["a user"] = watch(guest, f"{NOBODY} {why}")
    after_signal["a user"] = max(
        watch(guest, f"{NOBODY} {why}", runs["a user"]["seconds"] * moment)["seconds"]
        for moment in MOMENTS)
    perf = watch(guest, f"{ROOM} perf stat -o /dev/null -p {pid}"
                        f" -M {','.join(nodes)} -- sleep 1")
    guest.discard()
    for who, run in runs.items():
        what = f"`why -p --for 1s` on {THREADS:,} threads, as {who}"
        said = json.loads(run["output"])["total_seconds"]
        yield (f"{what}: seconds", f"{run['seconds']:.2f} (it says {said:.2f})",
               f"{perf['seconds']:.1f}", f"at most {GOAL_SECONDS}", run["seconds"] <= GOAL_SECONDS)
        yield (f"{what}: descriptors", f"{run['descriptors']:,}", f"{perf['descriptors']:,}",
               "" if who == "a user" else "fewer than threads",
               None if who == "a user" else run["descriptors"] < THREADS)
    for who, seconds in after_signal.items():
        yield (f"The same, as {who}: most seconds from SIGTERM to the end", f"{seconds:.2f}", "",
               "under 1", seconds < 1)
