# SPDX-License-Identifier: GPL-2.0
"""Runs the guest's `patterns` for a moment at a time, and finds its symbols."""

import signal
import subprocess
from collections.abc import Sequence

from .harness import Guest


def rest(guest: Guest) -> None:
    """Lets the model stop, which makes the next program faster. Counted time skips the wait."""
    if guest.spec.counted_time:
        guest.check("sleep 0.5")


def start(guest: Guest, pattern: str, cpus: Sequence[int], moments: int = 1) -> tuple[str, str]:
    """Returns perf's target, and the command that lets the pattern run for a moment."""
    rest(guest)
    job = guest.start(["patterns", pattern, *map(str, cpus)])
    job.wait_for("ready\n" * len(cpus))
    job.kill(signal.SIGSTOP)
    seconds = moments * (0.01 if guest.spec.counted_time else 0.5)
    return f"-p {job.pid}", f"kill -CONT {job.pid}; sleep {seconds}; kill -STOP {job.pid}"


def program(guest: Guest) -> str:
    return guest.check("readlink -f $(which patterns)").strip()


def symbol_table(guest: Guest) -> str:
    return subprocess.check_output(["nm", "-S", program(guest)], text=True)


def symbol(guest: Guest, name: str) -> range:
    """Its addresses; a label has one."""
    [words] = [line.split() for line in guest.once(symbol_table).splitlines()
               if line.endswith(f" {name}")]
    return range(int(words[0], 16), int(words[0], 16) + (int(words[1], 16) if words[3:] else 1))
