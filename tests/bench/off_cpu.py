# SPDX-License-Identifier: GPL-2.0
"""What tracing the scheduler costs: instructions for each switch, and memory for many threads."""

import contextlib
import json
import re
import signal
from collections.abc import Iterator

from waiting import start

from machine.harness import Guest, Job
from machine.spec import Spec

from .lab import TIMEOUT

TMACTL = "tmactl waits --for 1h --format json"
OFFCPUTIME = "offcputime"
THREADS = 10_000
KERNEL_MEMORY = ("SUnreclaim", "VmallocUsed", "Percpu")
SWITCHES = "grep ctxt /proc/stat"
# Prints the most that a command had resident, its mapped buffers included, in KiB.
PEAK = ("/usr/bin/python3 -IS -c 'import os, signal, sys; "
        "signal.signal(signal.SIGTERM, lambda *_: None); "
        "print(os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss, "
        "file=sys.stderr)'")


@contextlib.contextmanager
def machine(cpu: str, kernel: str) -> Iterator[Guest]:
    guest = Guest(Spec(cpu, kernel=kernel, counted_time=True))
    try:
        yield guest
    finally:
        guest.server.stop()


def attach(guest: Guest, tool: str) -> Job:
    job = guest.start(f"exec taskset -c 0 {tool}")
    guest.wait_until("bpftool link list | grep -q 'raw_tracepoint\\|tracing'", TIMEOUT)
    guest.check("sleep 0.5", timeout=TIMEOUT)
    return job


def instructions_a_switch(guest: Guest, tool: str) -> float:
    """Of both CPUs, so with the tool's own. Two threads pass a byte to and fro on the second."""
    guest.reset()
    start(guest, "switch", "exec taskset -c 1")
    if tool:
        attach(guest, tool)
    before, after, totals = guest.check(
        f"taskset -c 0 sh -c 'pmu-load --reset; {SWITCHES}; sleep 1; {SWITCHES}; pmu-load --stats'",
        timeout=TIMEOUT).splitlines()
    stats = json.loads(totals)
    instructions: int = sum(stats["kernel_instructions"] + stats["user_instructions"])
    return instructions / (int(after.split()[1]) - int(before.split()[1]))


def kernel_kibibytes(guest: Guest) -> int:
    fields = dict(re.findall(r"(\w+): +(\d+) kB", guest.check("cat /proc/meminfo")))
    return sum(int(fields[field]) for field in KERNEL_MEMORY)


def mebibytes(guest: Guest) -> float:
    """The tool's peak and the kernel's growth, while all threads take turns at one lock."""
    guest.reset()
    start(guest, f"brief {THREADS}")
    before = kernel_kibibytes(guest)
    job = attach(guest, f"{PEAK} {TMACTL}")
    guest.check("sleep 5", timeout=TIMEOUT)
    grown = kernel_kibibytes(guest) - before
    job.kill(signal.SIGTERM)
    done = job.wait(TIMEOUT)
    threads = json.loads(done.stdout)["waits"][0]["threads"]
    if threads != THREADS:
        raise RuntimeError(f"waits saw {threads} threads, not {THREADS}")
    return (int(done.stderr.split()[-1]) + grown) / 1024
